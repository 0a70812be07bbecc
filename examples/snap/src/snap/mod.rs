//! SNAP's kernels.
//!
//! Atoms go through them a chunk at a time, which bounds the memory. Within a chunk they lie in tiles, with one
//! atom in each lane of a vector or thread of a wave. So all lanes share their loops and tables, and read neighbouring
//! elements.

mod coupling;
mod density;
mod gradient;
mod lanes;
mod pairs;
mod results;
mod tables;
mod wigner;

use std::ops::Range;

use einkorn::prelude::*;
use einkorn::tuning::Tunables;
use einkorn::{DeviceInfo, DeviceKind};

use self::pairs::{Bonds, POINT_FIELDS};
use self::tables::Tables;
use self::wigner::level_start;
use crate::neighbours::Lists;
use crate::vector::Vector;
use crate::{Array, Potential, Result};

/// The KiB of a chunk for each compute unit, and the waves or vectors in a tile.
const TUNABLES: Tunables<2> = Tunables::new(
    "einkorn/snap",
    [
        ("chunk_kib", &[256, 512, 1 << 10, 2 << 10, 4 << 10, 8 << 10, 16 << 10, 32 << 10]),
        ("tile_waves", &[1, 2, 4]),
    ],
);
/// What a processor's last cache can hold for each thread.
const CPU_KIB: usize = 4 << 10;
/// What gives each kernel enough threads on a GPU.
const GPU_KIB: usize = 8 << 10;

/// The arrays for some atoms. Each is by tile first and by lane last.
struct Chunk {
    atoms: Range<usize>,
    /// The atoms in a tile.
    width: usize,
    elements: Array<u32, 2>,
    /// By channel: the neighbours within the cutoff.
    counts: Array<u32, 3>,
    /// By slot in the lists: the neighbour's channel, and its place among that channel's.
    channels: Array<u32, 3>,
    places: Array<u32, 3>,
    /// By channel and neighbour: its slot in the lists, its pair of elements, its vector, its point and its gradient.
    origins: Array<u32, 4>,
    kinds: Array<u32, 4>,
    separations: Array<f64, 5>,
    points: Array<f64, 5>,
    gradients: Array<f64, 5>,
    /// By channel and column: the sums of the neighbours' polynomials.
    columns: Array<f64, 5>,
    /// By entry and part.
    u: Array<f64, 4>,
    y: Array<f64, 4>,
    /// By component.
    b: Array<f64, 3>,
    slopes: Array<f64, 3>,
    /// By coupling.
    weights: Array<f64, 3>,
}

impl Chunk {
    fn new(space: &AnySpace, tables: &Tables, [tiles, width]: [usize; 2], slots: usize) -> Result<Self> {
        let (channels, twojmax) = (tables.parameters.channels, tables.parameters.twojmax);
        macro_rules! array {
            ($label:literal $(, $extent:expr)*) => { View::zeros(space, $label, Shape::right([tiles, $($extent,)* width]))? };
        }
        Ok(Self {
            atoms: 0..0,
            width,
            elements: array!("elements"),
            counts: array!("counts", channels),
            channels: array!("channels", slots),
            places: array!("places", slots),
            origins: array!("origins", channels, slots),
            kinds: array!("kinds", channels, slots),
            separations: array!("separations", channels, slots, 3),
            points: array!("points", channels, slots, POINT_FIELDS),
            gradients: array!("gradients", channels, slots, 3),
            columns: array!("columns", channels, twojmax / 2 + 1, 2 * level_start(twojmax + 1)),
            u: array!("U", tables.unfoldings.len(), 2),
            y: array!("Y", tables.targets.len(), 2),
            b: array!("B", tables.components.len()),
            slopes: array!("slopes", tables.components.len()),
            weights: array!("weights", tables.couplings.len()),
        })
    }

    /// The largest that fits the space's budget, of those that divide the atoms evenly.
    fn fitted(space: &AnySpace, tables: &Tables, atoms: usize, slots: usize) -> Result<Self> {
        let info = space.info();
        let gpu = is_gpu(space.info());
        let [kib, waves] = TUNABLES.get(space, atoms, [if gpu { GPU_KIB } else { CPU_KIB }, 1])?;
        let wave = info.wave_width.unwrap_or(if gpu { 32 } else { 8 });
        let width = waves * wave.max(Lanes::<f64>::width_on(space));
        let one = Self::new(space, tables, [1, width], slots)?;
        let pairs = one.places.len()
            + one.origins.len()
            + one.separations.len()
            + one.points.len()
            + one.gradients.len();
        let words =
            pairs + one.columns.len() + one.u.len() + one.y.len() + 2 * one.b.len() + one.weights.len();
        let room = info.memory.filter(|_| gpu).map_or(usize::MAX, |memory| memory as usize / 8);
        let budget = room.min((kib << 10) * info.compute_units);
        let tiles = atoms.div_ceil(one.width);
        let most = (budget / (8 * words)).max(1);
        Self::new(space, tables, [tiles.div_ceil(tiles.div_ceil(most)), width], slots)
    }

    fn tiles(&self) -> usize {
        self.atoms.len().div_ceil(self.width)
    }

    /// A policy over this many items of each atom.
    fn each(&self, items: usize) -> [Range<usize>; 3] {
        [0..self.tiles(), 0..items, 0..self.width]
    }

    /// A policy over each atom's channels and neighbours.
    fn slots(&self) -> [Range<usize>; 4] {
        let [_, channels, slots, _] = self.origins.extents();
        [0..self.tiles(), 0..channels, 0..slots, 0..self.width]
    }
}

fn is_gpu(info: &DeviceInfo) -> bool {
    info.kind == DeviceKind::Gpu
}

/// A potential on a device.
pub struct Snap {
    tables: Tables,
    bonds: Bonds,
    chunk: Option<Chunk>,
}

impl Snap {
    pub fn new(space: &AnySpace, potential: &Potential) -> Result<Self> {
        Ok(Self { tables: Tables::new(space, potential)?, bonds: Bonds::new(space, potential)?, chunk: None })
    }

    /// Finds U for each chunk of the first `atoms` in turn, and hands it to `rest`.
    fn each_chunk(
        &mut self,
        space: &AnySpace,
        lists: &Lists,
        atoms: usize,
        mut rest: impl FnMut(&mut Chunk, &Tables) -> Result<()>,
    ) -> Result<()> {
        if atoms == 0 {
            return Ok(());
        }
        let Self { tables, bonds, chunk } = self;
        let slots = lists.neighbours.extent(1);
        let kept = chunk.take().filter(|chunk| chunk.origins.extent(2) == slots && chunk.atoms.end == atoms);
        let chunk = chunk.insert(kept.map_or_else(|| Chunk::fitted(space, tables, atoms, slots), Ok)?);
        let size = chunk.elements.len();
        for first in (0..atoms).step_by(size) {
            chunk.atoms = first..atoms.min(first + size);
            chunk.select(space, bonds, lists)?;
            chunk.project(space, &tables.parameters, bonds)?;
            chunk.expand(space, tables.parameters.twojmax)?;
            chunk.unfold(space, tables)?;
            rest(chunk, tables)?;
        }
        Ok(())
    }

    /// The derivative of each of the first atoms' energies by the vector to each neighbour, and on request those energies.
    pub fn compute(
        &mut self,
        space: &AnySpace,
        lists: &Lists,
        atoms: usize,
        gradients: &mut Array<Vector, 2>,
        mut energies: Option<&mut Array<f64, 1>>,
    ) -> Result<()> {
        self.each_chunk(space, lists, atoms, |chunk, tables| {
            if tables.parameters.quadraticflag {
                chunk.bispectrum(space, tables)?;
            }
            chunk.weigh(space, tables)?;
            chunk.adjoint(space, tables)?;
            chunk.differentiate(space, tables.parameters.twojmax)?;
            chunk.store_gradients(space, gradients)?;
            energies.as_mut().map_or(Ok(()), |energies| chunk.store_energies(space, tables, energies))
        })
    }

    pub fn bispectrum(&mut self, space: &AnySpace, lists: &Lists) -> Result<Vec<Vec<f64>>> {
        let mut all = Vec::new();
        self.each_chunk(space, lists, lists.counts.len(), |chunk, tables| {
            chunk.bispectrum(space, tables)?;
            all.extend(chunk.read_bispectrum()?);
            Ok(())
        })?;
        Ok(all)
    }
}
