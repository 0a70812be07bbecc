//! The top of the ladder: the patterns at full size and real applications, each checked and timed.

mod check;
mod near;
mod patterns;
mod promises;

use anyhow::{Result, ensure};

pub(crate) use self::check::{noise, require, timed};
pub(crate) use self::near::require_near;
use crate::Need::{ExactF32, F64};
use crate::align::Pairs;
use crate::case::{Entry, Workload};

pub(crate) static ALL: &[Entry<Workload>] = &[
    ("for", &[], patterns::triad),
    ("for-3d", &[], patterns::stencil),
    ("reduce", &[], patterns::reduce),
    ("reduce-location", &[], patterns::location),
    ("scan", &[], patterns::scan),
    ("atomics", &[], patterns::histogram),
    ("teams", &[], patterns::gemv),
    ("fault", &[], promises::fault),
    ("same-bits-integer", &[], promises::integer_bits),
    ("same-bits-f32", &[ExactF32], promises::f32_bits),
    ("same-bits-f64", &[F64], promises::f64_bits),
    ("smith-waterman", &[], |space, inputs| inputs.proteins.time(space)),
    ("snap-switchinner", &[F64], |space, _| crate::snap::inner_switch(space)),
    ("snap-twojmax14", &[F64], |space, _| crate::snap::twojmax_14(space)),
    ("gp-rbf_n257", &[F64], |space, _| crate::gp::rbf_257(space)),
];

/// What the workloads work on.
pub(crate) struct Inputs {
    /// The indices in a pattern's case. It is odd, so that the last block, wave and vector are partial.
    len: usize,
    proteins: Pairs,
}

impl Inputs {
    /// The patterns get about `2^log2n` indices.
    pub(crate) fn new(log2n: u32, proteins: Pairs) -> Result<Self> {
        ensure!((8..=28).contains(&log2n), "log2n is {log2n}, but must be from 8 to 28");
        Ok(Self { len: (1 << log2n) + 37, proteins })
    }

    /// Small enough for a debug build or an emulator.
    pub(crate) fn small() -> &'static Self {
        static SMALL: std::sync::LazyLock<Inputs> = std::sync::LazyLock::new(|| {
            Pairs::proteins()
                .and_then(|proteins| Inputs::new(12, proteins.sample(8)))
                .expect("the built-in inputs are valid")
        });
        &SMALL
    }
}
