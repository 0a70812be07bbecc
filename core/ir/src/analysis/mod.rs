//! Analyses: what passes and backends ask of a program. None changes it.

mod collectives;
mod effects;
pub(crate) mod mutation;
pub(crate) mod waits;

pub use collectives::Collectives;
pub use effects::{EffectAnalysis, Effects, Traffic};
