//! The algorithms for one team.
//!
//! A nested loop writes only at its own index, so each of these gathers where its counterpart for a space scatters.

pub(crate) mod counting;
pub(crate) mod searching;
pub(crate) mod selecting;
pub(crate) mod sorting;
