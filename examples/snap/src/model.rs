//! The forces between atoms.

use crate::error::require;
use crate::potential::MAX_CUTOFF;
use crate::zbl::Zbl;
use crate::{Potential, Result};

/// A SNAP potential, and perhaps the ZBL repulsion on top of it.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) potential: Potential,
    pub(crate) zbl: Option<Zbl>,
    pub(crate) skin: f64,
}

impl Model {
    /// The potential alone, with a skin of 1 Å.
    pub fn new(potential: Potential) -> Self {
        Self { potential, zbl: None, skin: 1.0 }
    }

    /// Adds the ZBL repulsion, which fades out between these distances. The symbols give the nuclear charges.
    pub fn with_zbl(self, inner: f64, outer: f64) -> Result<Self> {
        Ok(Self { zbl: Some(Zbl::new(&self.potential.symbols(), inner, outer)?), ..self })
    }

    /// Sets how far past the cutoff the neighbour lists reach. They are built again once an atom has moved half
    /// of that, and only speed and rounding depend on it.
    pub fn with_skin(self, skin: f64) -> Result<Self> {
        require!(
            (0.0..=MAX_CUTOFF).contains(&skin),
            "the skin must be from 0 to {MAX_CUTOFF} Å, but is {skin}"
        );
        Ok(Self { skin, ..self })
    }

    /// The SNAP part.
    pub fn potential(&self) -> &Potential {
        &self.potential
    }

    /// The greatest distance at which two atoms interact.
    pub fn cutoff(&self) -> f64 {
        self.zbl.as_ref().map_or(0.0, |zbl| zbl.outer).max(self.potential.cutoff())
    }

    /// How far the neighbour lists reach.
    pub(crate) fn range(&self) -> f64 {
        self.cutoff() + self.skin
    }
}
