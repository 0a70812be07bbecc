//! The constants of LAMMPS' `metal` units, with its digits.

/// The eV in one g/mol Å²/ps².
pub const MASS_ENERGY: f64 = 1.036_426_9e-4;
/// In eV/K.
pub const BOLTZMANN: f64 = 8.617_343e-5;
/// The bars in one eV/Å³.
pub const BARS: f64 = 1.602_176_5e6;
/// In eV Å, for two elementary charges.
pub const COULOMB: f64 = 14.399_645;
/// The Å/ps in ASE's unit of velocity.
pub const ASE_VELOCITY: f64 = 98.226_947_88;

/// The temperature of atoms with this kinetic energy. As in LAMMPS, their centre's motion is not a degree of freedom.
pub fn temperature(kinetic_energy: f64, atoms: usize) -> f64 {
    if atoms < 2 { 0.0 } else { 2.0 * kinetic_energy / (3.0 * (atoms - 1) as f64 * BOLTZMANN) }
}
