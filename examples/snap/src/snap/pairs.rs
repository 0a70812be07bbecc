//! The neighbours within the cutoff, and their points on the 3-sphere.

use std::f64::consts::{FRAC_PI_2, PI};

use einkorn::prelude::*;

use super::Chunk;
use super::lanes::{Complexes, Reals};
use super::tables::upload;
use super::wigner::Rotation;
use crate::neighbours::Lists;
use crate::potential::Parameters;
use crate::{Array, Potential, Result};

/// As in LAMMPS, an atom does not see another in its own place.
const LEAST_SQUARE: f64 = 1e-20;
/// The channel of a slot that is empty, or whose neighbour is in the skin.
pub const NO_CHANNEL: u32 = u32::MAX;

/// What depends on a pair's two elements, by rows.
pub struct Bonds {
    elements: usize,
    cutoffs: Array<f64, 1>,
    weights: Array<f64, 1>,
    /// The inner switch's middle and half its width.
    middles: Array<f64, 1>,
    widths: Array<f64, 1>,
}

impl Bonds {
    pub fn new(space: &AnySpace, Potential { parameters, species }: &Potential) -> Result<Self> {
        let elements = species.len();
        let table = |label, value: &dyn Fn(usize, usize) -> f64| {
            let values: Vec<_> =
                (0..elements * elements).map(|pair| value(pair / elements, pair % elements)).collect();
            upload(space, label, &values)
        };
        let inner = |element: usize| parameters.inner.as_ref().map_or((0.0, 0.0), |inner| inner[element]);
        Ok(Self {
            elements,
            cutoffs: table("cutoffs", &|i, k| parameters.rcutfac * (species[i].radius + species[k].radius))?,
            weights: table("weights", &|_, k| species[k].weight)?,
            middles: table("sinner", &|i, k| 0.5 * (inner(i).0 + inner(k).0))?,
            widths: table("dinner", &|i, k| 0.5 * (inner(i).1 + inner(k).1))?,
        })
    }
}

/// A neighbour at the vector `d`, whose parameters are `a = cosine - i g z` and `b = g (y - i x)`.
#[derive(Clone, Copy, Data)]
pub struct Point {
    pub d: [Reals; 3],
    pub cosine: Reals,
    pub g: Reals,
    pub weight: Reals,
    /// The derivatives of those three by the distance, each divided by the distance.
    pub slopes: [Reals; 3],
}

pub const POINT_FIELDS: usize = 9;

#[device]
impl Point {
    pub fn load(points: &Array<f64, 5>, [tile, channel, slot]: [usize; 3], atom: Lanes<f64>) -> Self {
        let mut fields = [Reals::ZERO; POINT_FIELDS];
        #[unroll]
        for field in 0..POINT_FIELDS {
            fields[field] = points[[tile, channel, slot, field, atom]];
        }
        let [x, y, z, cosine, g, weight, of_cosine, of_g, of_weight] = fields;
        Self { d: [x, y, z], cosine, g, weight, slopes: [of_cosine, of_g, of_weight] }
    }

    fn fields(self) -> [Reals; POINT_FIELDS] {
        let ([x, y, z], [of_cosine, of_g, of_weight]) = (self.d, self.slopes);
        [x, y, z, self.cosine, self.g, self.weight, of_cosine, of_g, of_weight]
    }

    pub fn rotation(self) -> Rotation {
        let ([x, y, z], g) = (self.d, self.g);
        Rotation { a: Complexes { re: self.cosine, im: -(g * z) }, b: Complexes { re: g * y, im: -(g * x) } }
    }
}

/// `(1 + cos(phase)) / 2`, held at 1 before the phase is 0 and at 0 after π; and its derivative by the phase.
#[device]
fn fade(phase: Reals) -> (Reals, Reals) {
    let held = phase.max(0.0).min(PI);
    (0.5 * held.cos() + 0.5, phase.simd_eq(held).select(-0.5 * held.sin(), 0.0))
}

impl Chunk {
    /// Packs each atom's neighbours within the cutoff, channel by channel. Only the count runs along an atom's list,
    /// since a few thousand atoms cannot fill a GPU.
    pub fn select(&mut self, space: &AnySpace, bonds: &Bonds, lists: &Lists) -> Result<()> {
        let tiles = self.tiles();
        let width = self.width;
        let first = self.atoms.start;
        let end = self.atoms.end;
        let packed = self.slots();
        let Self { elements, counts, channels, places, origins, kinds, separations, .. } = self;
        let classify = kernel!(|[tile, slot, lane]| {
            let atom = first + tile * width + lane;
            let mut channel = NO_CHANNEL;
            if atom < end && slot < lists.counts[atom] as usize {
                let (d, other) = lists.reach(atom, slot);
                let cutoff = bonds.cutoffs[lists.sites[atom].element as usize * bonds.elements + other];
                if d.square() > LEAST_SQUARE && d.square() < cutoff.powi(2) {
                    channel = if counts.extent(1) == 1 { 0 } else { other as u32 };
                }
            }
            channels[[tile, slot, lane]] = channel;
        });
        space.parallel_for("select", [0..tiles, packed[2].clone(), 0..width], classify)?;

        let count = kernel!(|[tile, lane]| {
            let atom = first + tile * width + lane;
            elements[[tile, lane]] = if atom < end { lists.sites[atom].element } else { 0 };
            for channel in 0..counts.extent(1) {
                let mut count = 0_u32;
                #[unroll(8)]
                for slot in 0..channels.extent(1) {
                    if channels[[tile, slot, lane]] as usize == channel {
                        // The minimum changes nothing, and spares a check.
                        origins[[tile, channel, slot.min(count as usize), lane]] = slot as u32;
                        places[[tile, slot, lane]] = count;
                        count += 1;
                    }
                }
                counts[[tile, channel, lane]] = count;
            }
        });
        space.parallel_for("select", [0..tiles, 0..width], count)?;

        let pack =
            kernel!(|[tile, channel, place, lane]| if place < counts[[tile, channel, lane]] as usize {
                let slot = origins[[tile, channel, place, lane]] as usize;
                let (d, other) = lists.reach(first + tile * width + lane, slot);
                kinds[[tile, channel, place, lane]] =
                    (elements[[tile, lane]] as usize * bonds.elements + other) as u32;
                for axis in 0..3 {
                    separations[[tile, channel, place, axis, lane]] = d.0[axis];
                }
            });
        Ok(space.parallel_for("select", packed, pack)?)
    }

    /// Maps each onto the 3-sphere. A lane whose atom has fewer than others gets a point of no weight.
    pub fn project(&mut self, space: &AnySpace, parameters: &Parameters, bonds: &Bonds) -> Result<()> {
        let slots = self.slots();
        let &Parameters { rfac0, rmin0, switchflag, .. } = parameters;
        let Self { counts, kinds, separations, points, .. } = self;
        let inner = parameters.inner.is_some();
        let project = kernel!(|(tile, channel, slot, atom): (usize, usize, usize, Lanes<f64>)| {
            let live = counts[[tile, channel, atom]].simd_gt(slot as u32).cast::<f64>();
            if !live.any() {
                return;
            }
            let mut d = [Reals::ZERO; 3];
            for axis in 0..3 {
                d[axis] = live.select(separations[[tile, channel, slot, axis, atom]], 1.0);
            }
            let r = (d[0] * d[0] + d[1] * d[1] + d[2] * d[2]).sqrt();
            let kind = kinds[[tile, channel, slot, atom]];
            let inverse = 1.0 / r;
            let pace = PI / (Simd::gather(&bonds.cutoffs, kind) - rmin0);

            let mut weight = live.select(Simd::gather(&bonds.weights, kind), 0.0);
            let mut slope = Reals::ZERO;
            if switchflag {
                let (factor, derivative) = fade(pace * (r - rmin0));
                (weight, slope) = (weight * factor, weight * derivative * pace);
            }
            if inner {
                let pace = FRAC_PI_2 / Simd::gather(&bonds.widths, kind);
                let (factor, derivative) = fade(pace * (Simd::gather(&bonds.middles, kind) - r) + FRAC_PI_2);
                (weight, slope) = (weight * factor, slope * factor - weight * derivative * pace);
            }

            let kappa = rfac0 * pace;
            let (sine, cosine) = ((kappa * (r - rmin0)).sin(), (kappa * (r - rmin0)).cos());
            let g = sine.abs() * inverse;
            let cosine = sine.simd_lt(0.0).select(-cosine, cosine);
            let slopes = [-(kappa * g), (kappa * cosine - g) * inverse * inverse, slope * inverse];
            let fields = Point { d, cosine, g, weight, slopes }.fields();
            #[unroll]
            for field in 0..POINT_FIELDS {
                points[[tile, channel, slot, field, atom]] = fields[field];
            }
        });
        Ok(space.parallel_for("project", slots, project)?)
    }
}
