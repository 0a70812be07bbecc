//! Energies and forces of one structure.

use einkorn::prelude::*;

use crate::error::require;
use crate::neighbours::Neighbours;
use crate::snap::Snap;
use crate::text::quoted;
use crate::vector::Vector;
use crate::zbl::Repulsion;
use crate::{Array, Atom, Error, Model, Result, Structure};

/// What a [`Calculator`] finds, with the atoms in the structure's order.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// The potential energy, in eV.
    pub energy: f64,
    /// Each atom's part of it.
    pub energies: Vec<f64>,
    /// In eV/Å.
    pub forces: Vec<[f64; 3]>,
    /// The parts xx, yy, zz, xy, xz and yz, in eV. They are positive under repulsion.
    pub virial: [f64; 6],
}

/// A model and a structure on a device.
///
/// Its results repeat bit for bit there, and are the same on `Serial` and `Rayon`.
pub struct Calculator {
    pub(crate) space: AnySpace,
    pub(crate) positions: Array<Vector, 1>,
    pub(crate) forces: Array<Vector, 1>,
    pub(crate) neighbours: Neighbours,
    model: Model,
    snap: Snap,
    /// By the two elements. It is empty without the overlay.
    repulsions: Array<Repulsion, 2>,
    /// By atom and slot: the derivative of the atom's SNAP energy by the vector to that neighbour.
    gradients: Array<Vector, 2>,
    snap_energies: Array<f64, 1>,
    energies: Array<f64, 1>,
    /// Whether `snap_energies` are those of the present positions.
    has_energies: bool,
}

impl std::fmt::Debug for Calculator {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (backend, atoms) = (&self.space.info().backend, self.positions.len());
        out.debug_struct("Calculator")
            .field("backend", backend)
            .field("atoms", &atoms)
            .finish_non_exhaustive()
    }
}

/// A pair's ZBL energy, and its derivative by the vector `d`.
#[device]
fn repel(repulsions: &Array<Repulsion, 2>, elements: [usize; 2], d: Vector) -> (f64, Vector) {
    if repulsions.is_empty() || d.square() >= repulsions[elements].outer.powi(2) {
        return (0.0, Vector::ZERO);
    }
    let (energy, slope) = repulsions[elements].at(d.length());
    (energy, d * slope)
}

/// A structure's positions on a space, and their neighbour lists.
fn place(space: &AnySpace, model: &Model, structure: &Structure) -> Result<(Array<Vector, 1>, Neighbours)> {
    structure.check()?;
    let (symbols, atoms) = (model.potential.symbols(), &structure.atoms);
    let element = |atom: &Atom| {
        let unknown =
            || format!("the potential has no element {}, only {}", quoted(&atom.symbol), symbols.join(", "));
        let place = symbols.iter().position(|&symbol| symbol == atom.symbol);
        place.map(|place| place as u32).ok_or_else(|| Error::Invalid(unknown()))
    };
    let elements = atoms.iter().map(element).collect::<Result<Vec<_>>>()?;
    let positions = View::from_fn(space, "positions", [atoms.len()], |[atom]| Vector(atoms[atom].position))?;
    let mut neighbours = Neighbours::new(space, &structure.cell, &elements, model.cutoff() + model.skin)?;
    neighbours.build(space, &positions)?;
    Ok((positions, neighbours))
}

impl Calculator {
    /// Copies both to the space, and builds the neighbour lists there.
    pub fn new(space: &(impl Clone + Into<AnySpace>), model: &Model, structure: &Structure) -> Result<Self> {
        let space: AnySpace = space.clone().into();
        require!(space.info().f64, "SNAP needs double precision, which {} lacks", space.info().backend);
        let (positions, neighbours) = place(&space, model, structure)?;
        let (side, pairs) =
            model.zbl.as_ref().map_or((0, &[][..]), |zbl| (model.potential.species.len(), &zbl.pairs));
        let atoms = positions.len();
        Ok(Self {
            model: model.clone(),
            snap: Snap::new(&space, &model.potential)?,
            repulsions: View::from_slice(&space, "repulsions", [side, side], pairs)?,
            forces: View::zeros(&space, "forces", [atoms])?,
            gradients: View::zeros(&space, "gradients", [atoms, neighbours.capacity()])?,
            snap_energies: View::zeros(&space, "SNAP energies", [atoms])?,
            energies: View::zeros(&space, "energies", [atoms])?,
            has_energies: false,
            positions,
            neighbours,
            space,
        })
    }

    /// Takes another structure, as a minimiser or a fit does, and keeps the potential's tables. If the structure is
    /// refused, the old one stays.
    pub fn set_structure(&mut self, structure: &Structure) -> Result<()> {
        (self.positions, self.neighbours) = place(&self.space, &self.model, structure)?;
        let atoms = self.positions.len();
        self.has_energies = false;
        self.forces.realloc([atoms])?;
        self.snap_energies.realloc([atoms])?;
        self.energies.realloc([atoms])?;
        Ok(self.gradients.realloc([atoms, self.neighbours.capacity()])?)
    }

    /// The energies, forces and virial.
    pub fn evaluate(&mut self) -> Result<Evaluation> {
        let (energy, virial) = self.totals()?;
        let (energies, forces) = (self.energies.to_vec()?, self.forces.to_vec()?);
        let finite = |(energy, force): (&f64, &Vector)| {
            energy.is_finite() && force.0.iter().all(|part| part.is_finite())
        };
        if let Some(atom) = energies.iter().zip(&forces).position(|atom| !finite(atom)) {
            let atom = atom + 1;
            return Err(Error::Invalid(format!(
                "the energy or the force of atom {atom} is not finite; is another in its place?"
            )));
        }
        require!(
            virial.iter().all(|part| (energy + part).is_finite()),
            "the energy or the virial is not finite"
        );
        Ok(Evaluation { energy, energies, forces: forces.into_iter().map(|force| force.0).collect(), virial })
    }

    /// Each atom's bispectrum components, in the order of the potential's coefficients.
    pub fn bispectrum(&mut self) -> Result<Vec<Vec<f64>>> {
        self.snap.bispectrum(&self.space, &self.neighbours.lists)
    }

    /// Takes in new positions, with new neighbour lists or with the old.
    pub(crate) fn locate(&mut self, rebuild: bool) -> Result<()> {
        self.has_energies = false;
        if !rebuild {
            return self.neighbours.follow(&self.space, &self.positions);
        }
        self.neighbours.build(&self.space, &self.positions)?;
        let extents = [self.positions.len(), self.neighbours.capacity()];
        if self.gradients.extents() != extents {
            self.gradients.realloc(extents)?;
        }
        Ok(())
    }

    /// Each atom gathers its force from both ends of its pairs. Unlike atomic additions, that has a fixed order.
    pub(crate) fn compute(&mut self, with_energies: bool) -> Result<()> {
        let Self { space, forces, neighbours, snap, repulsions, gradients, snap_energies, .. } = self;
        let (lists, returns) = (&neighbours.lists, &neighbours.returns);
        snap.compute(space, lists, gradients, with_energies.then_some(snap_energies))?;
        let gather = kernel!(|atom| {
            let mut force = Vector::ZERO;
            for slot in 0..lists.counts[atom] as usize {
                let back = [lists.neighbours[[atom, slot]].atom as usize, returns[[atom, slot]] as usize];
                force = force + (gradients[[atom, slot]] - gradients[back]);
                if !repulsions.is_empty() {
                    let (d, other) = lists.reach(atom, slot);
                    force = force + repel(&repulsions, [lists.sites[atom].element as usize, other], d).1;
                }
            }
            forces[atom] = force;
        });
        space.parallel_for("gather", 0..lists.counts.len(), gather)?;
        self.has_energies = with_energies;
        Ok(())
    }

    /// The energy and the virial.
    pub(crate) fn totals(&mut self) -> Result<(f64, [f64; 6])> {
        if !self.has_energies {
            self.compute(true)?;
        }
        let Self {
            space,
            neighbours: Neighbours { lists, .. },
            repulsions,
            gradients,
            snap_energies,
            energies,
            ..
        } = self;
        let lists = &*lists;
        let tally = kernel!(|atom| {
            let (mut energy, mut diagonal, mut mixed) = (snap_energies[atom], Vector::ZERO, Vector::ZERO);
            for slot in 0..lists.counts[atom] as usize {
                let (d, other) = lists.reach(atom, slot);
                let (repulsion, slope) = repel(&repulsions, [lists.sites[atom].element as usize, other], d);
                let ([x, y, z], g) = (d.0, (gradients[[atom, slot]] + slope * 0.5).0);
                energy += 0.5 * repulsion;
                diagonal = diagonal - Vector([x * g[0], y * g[1], z * g[2]]);
                mixed = mixed - Vector([x * g[1], x * g[2], y * g[2]]);
            }
            energies[atom] = energy;
            (energy, diagonal, mixed)
        });
        let sums = reducer!((0.0, Vector::ZERO, Vector::ZERO), |a: (f64, Vector, Vector), b| (
            a.0 + b.0,
            a.1 + b.1,
            a.2 + b.2
        ));
        let (energy, Vector([xx, yy, zz]), Vector([xy, xz, yz])) =
            space.parallel_reduce("tally", 0..lists.counts.len(), sums, tally)?;
        Ok((energy, [xx, yy, zz, xy, xz, yz]))
    }
}
