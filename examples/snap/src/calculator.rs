//! Energies and forces of one structure.

use einkorn::prelude::*;

use crate::error::require;
use crate::neighbours::Neighbours;
use crate::snap::Snap;
use crate::vector::Vector;
use crate::zbl::Repulsion;
use crate::{Array, Cell, Error, Model, Result, Structure};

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

/// In Å. Closer atoms are one that a file has twice, as on opposite faces of its cell.
const CLOSEST: f64 = 0.01;

/// A model and a structure on a device.
///
/// Its results repeat bit for bit there, and are the same on `Serial` and `Rayon`.
pub struct Calculator {
    pub(crate) space: AnySpace,
    pub(crate) positions: Array<Vector, 1>,
    pub(crate) forces: Array<Vector, 1>,
    pub(crate) neighbours: Neighbours,
    /// The atoms whose energies it finds. Those after them are ghosts: copies of other ranks' atoms.
    pub(crate) owned: usize,
    pub(crate) model: Model,
    snap: Snap,
    /// By the two elements. It is empty without the overlay.
    repulsions: Array<Repulsion, 2>,
    /// By owned atom and slot: the derivative of the atom's SNAP energy by the vector to that neighbour.
    gradients: Array<Vector, 2>,
    snap_energies: Array<f64, 1>,
    energies: Array<f64, 1>,
    /// Whether `snap_energies` are those of the present positions.
    pub(crate) has_energies: bool,
}

impl std::fmt::Debug for Calculator {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let backend = &self.space.info().backend;
        let atoms = self.positions.len();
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

/// For an atom that is counted from 0.
pub(crate) fn not_finite(atom: usize) -> Error {
    Error::Invalid(format!(
        "the energy or the force of atom {} is not finite; is another in its place?",
        atom + 1
    ))
}

impl Calculator {
    /// Copies both to the space, and builds the neighbour lists there.
    pub fn new(space: &(impl Clone + Into<AnySpace>), model: &Model, structure: &Structure) -> Result<Self> {
        let mut calculator = Self::empty(space.clone().into(), model)?;
        calculator.set_structure(structure).map(|()| calculator)
    }

    pub(crate) fn empty(space: AnySpace, model: &Model) -> Result<Self> {
        require!(space.info().f64, "SNAP needs double precision, which {} lacks", space.info().backend);
        let (side, pairs) = model
            .zbl
            .as_ref()
            .map_or((0, Vec::new()), |zbl| (model.potential.species.len(), zbl.repulsions()));
        Ok(Self {
            model: model.clone(),
            snap: Snap::new(&space, &model.potential)?,
            repulsions: View::from_slice(&space, "repulsions", [side, side], &pairs)?,
            forces: View::zeros(&space, "forces", [0])?,
            gradients: View::zeros(&space, "gradients", [0, 0])?,
            snap_energies: View::zeros(&space, "SNAP energies", [0])?,
            energies: View::zeros(&space, "energies", [0])?,
            has_energies: false,
            positions: View::zeros(&space, "positions", [0])?,
            neighbours: Neighbours::new(&space, &Cell::OPEN, &[], model.range())?,
            owned: 0,
            space,
        })
    }

    /// Takes another structure, as a minimiser or a fit does, and keeps the potential's tables. If the structure is
    /// refused, the old one stays.
    pub fn set_structure(&mut self, structure: &Structure) -> Result<()> {
        structure.check()?;
        let elements = structure.atoms.iter().map(|atom| self.model.potential.place_of(&atom.symbol));
        let elements = elements.collect::<Result<Vec<_>>>()?;
        let positions: Vec<_> = structure.atoms.iter().map(|atom| Vector(atom.position)).collect();
        self.set_atoms(&structure.cell, &elements, &positions, positions.len())
    }

    pub(crate) fn set_atoms(
        &mut self,
        cell: &Cell,
        elements: &[u32],
        positions: &[Vector],
        owned: usize,
    ) -> Result<()> {
        let space = &self.space;
        let atoms = positions.len();
        let positions = View::from_slice(space, "positions", [atoms], positions)?;
        let mut neighbours = Neighbours::new(space, cell, elements, self.model.range())?;
        neighbours.build(space, &positions)?;
        (self.positions, self.neighbours, self.owned, self.has_energies) =
            (positions, neighbours, owned, false);
        self.forces.realloc([atoms])?;
        self.snap_energies.realloc([owned])?;
        self.energies.realloc([owned])?;
        self.fit_gradients()
    }

    fn fit_gradients(&mut self) -> Result<()> {
        let extents = [self.owned, self.neighbours.capacity()];
        if self.gradients.extents() != extents {
            // The old go first, since they are most of the memory.
            self.gradients.realloc([0, 0])?;
            self.gradients.realloc(extents)?;
        }
        Ok(())
    }

    /// Frees what is kept for each pair, until the next [`set_atoms`](Self::set_atoms).
    pub(crate) fn drop_pairs(&mut self) -> Result<()> {
        self.neighbours = Neighbours::new(&self.space, &Cell::OPEN, &[], self.model.range())?;
        Ok(self.gradients.realloc([0, 0])?)
    }

    /// The energies, forces and virial.
    pub fn evaluate(&mut self) -> Result<Evaluation> {
        let (energy, virial) = self.totals()?;
        if let Some(atom) = self.broken_atoms()?.first() {
            return Err(not_finite(*atom));
        }
        require!(
            virial.iter().all(|part| (energy + part).is_finite()),
            "the energy or the virial is not finite"
        );
        let forces = self.forces.to_vec()?.into_iter().map(|force| force.0).collect();
        Ok(Evaluation { energy, energies: self.energies.to_vec()?, forces, virial })
    }

    /// Those whose energy or force is not finite, after [`totals`](Self::totals).
    pub(crate) fn broken_atoms(&self) -> Result<Vec<usize>> {
        let energies = self.energies.to_vec()?;
        let forces = self.forces.to_vec()?;
        let is_finite =
            |atom: usize| energies[atom].is_finite() && forces[atom].0.iter().all(|part| part.is_finite());
        Ok((0..self.owned).filter(|&atom| !is_finite(atom)).collect())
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
        self.fit_gradients()
    }

    /// Each atom gathers its force from both ends of its pairs. Unlike atomic additions, that has a fixed order.
    /// A ghost gets only the part that is due to the energies of this rank's atoms.
    pub(crate) fn compute(&mut self, with_energies: bool) -> Result<()> {
        let Self { space, forces, neighbours, snap, repulsions, gradients, snap_energies, .. } = self;
        let lists = &neighbours.lists;
        let returns = &neighbours.returns;
        let owned = self.owned;
        snap.compute(space, lists, owned, gradients, with_energies.then_some(snap_energies))?;
        let gather = kernel!(|atom| {
            let mut force = Vector::ZERO;
            for slot in 0..lists.counts[atom] as usize {
                let back = [lists.neighbours[[atom, slot]].atom as usize, returns[[atom, slot]] as usize];
                let own = if atom < owned { gradients[[atom, slot]] } else { Vector::ZERO };
                let other = if back[0] < owned { gradients[back] } else { Vector::ZERO };
                force = force + (own - other);
            }
            if !repulsions.is_empty() && atom < owned {
                for slot in 0..lists.counts[atom] as usize {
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
        let owned = energies.len();
        let tally = kernel!(|atom| {
            let mut energy = snap_energies[atom];
            let mut diagonal = Vector::ZERO;
            let mut mixed = Vector::ZERO;
            for slot in 0..lists.counts[atom] as usize {
                let (d, other) = lists.reach(atom, slot);
                let (repulsion, slope) = repel(&repulsions, [lists.sites[atom].element as usize, other], d);
                let [x, y, z] = d.0;
                let g = (gradients[[atom, slot]] + slope * 0.5).0;
                energy += if d.square() < CLOSEST * CLOSEST { f64::NAN } else { 0.5 * repulsion };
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
            space.parallel_reduce("tally", 0..owned, sums, tally)?;
        Ok((energy, [xx, yy, zz, xy, xz, yz]))
    }
}
