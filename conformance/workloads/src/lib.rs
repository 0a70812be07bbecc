//! The patterns at full size and real applications, each checked and timed.
//!
//! They are the last cases of `einkorn-conformance`, and a crate of their own so that their command builds quickly.

#![forbid(unsafe_code)]

pub mod align;
mod check;
pub mod gp;
#[cfg(feature = "suite")]
pub mod large;
mod near;
mod need;
mod patterns;
#[cfg(feature = "suite")]
mod promises;
pub mod snap;

use anyhow::{Result, ensure};
use einkorn::{AnySpace, Error};

use self::Need::F64;
pub use self::align::Pairs;
pub use self::check::Speed;
use self::check::{noise, require, timed};
use self::near::require_near;
pub use self::need::Need;

/// A case's name, what it asks of a device, and its code.
pub type Entry<F> = (&'static str, &'static [Need], F);

/// Panics at a wrong answer.
pub type Assertions = fn(&AnySpace) -> einkorn::Result<()>;

/// Checks some answers, and may give a speed.
pub type Workload = fn(&AnySpace, &Inputs) -> Result<Option<Speed>>;

/// One for each pattern.
static PATTERNS: &[Entry<Workload>] = &[
    ("for", &[], patterns::triad),
    ("for-3d", &[], patterns::stencil),
    ("reduce", &[], patterns::reduce),
    ("reduce-location", &[], patterns::location),
    ("scan", &[], patterns::scan),
    ("atomics", &[], patterns::histogram),
    ("teams", &[], patterns::gemv),
];

const SMITH_WATERMAN: Entry<Workload> = ("smith-waterman", &[], |space, inputs| inputs.proteins.time(space));

/// What this crate's command runs.
pub fn overview() -> Vec<Entry<Workload>> {
    let applications: &[Entry<Workload>] = &[
        SMITH_WATERMAN,
        ("snap", &[F64], |space, _| snap::tungsten(space)),
        ("gaussian-process", &[F64], |space, _| gp::diabetes(space)),
    ];
    [PATTERNS, applications].concat()
}

/// What the conformance suite runs.
#[cfg(feature = "suite")]
pub fn suite() -> Vec<Entry<Workload>> {
    let others: &[Entry<Workload>] = &[
        ("fault", &[], promises::fault),
        ("same-bits-integer", &[], promises::integer_bits),
        ("same-bits-f32", &[Need::ExactF32], promises::f32_bits),
        ("same-bits-f64", &[F64], promises::f64_bits),
        SMITH_WATERMAN,
        ("snap-switchinner", &[F64], |space, _| snap::inner_switch(space)),
        ("snap-twojmax14", &[F64], |space, _| snap::twojmax_14(space)),
        ("gp-rbf_n257", &[F64], |space, _| gp::rbf_257(space)),
    ];
    [PATTERNS, others].concat()
}

/// Opens the machine's backends. One that is absent goes to `absent`, and one that is broken gives an error.
pub fn open_backends(mut absent: impl FnMut(&Error)) -> Vec<einkorn::Result<AnySpace>> {
    let mut spaces: Vec<_> =
        einkorn::devices().into_iter().map(|device| einkorn::open(&device?.backend)).collect();
    let is_absent = |space: &mut einkorn::Result<_>| matches!(space, Err(Error::Unavailable { .. }));
    spaces.extract_if(.., is_absent).filter_map(Result::err).for_each(|error| absent(&error));
    spaces
}

/// What the workloads work on.
pub struct Inputs {
    /// The indices in a pattern's case. It is odd, so that the last block, wave and vector are partial.
    len: usize,
    proteins: Pairs,
}

impl Inputs {
    /// The patterns get about `2^log2n` indices.
    pub fn new(log2n: u32, proteins: Pairs) -> Result<Self> {
        ensure!((8..=28).contains(&log2n), "log2n is {log2n}, but must be from 8 to 28");
        Ok(Self { len: (1 << log2n) + 37, proteins })
    }

    /// Small enough for a debug build or an emulator.
    pub fn small() -> &'static Self {
        static SMALL: std::sync::LazyLock<Inputs> = std::sync::LazyLock::new(|| {
            Pairs::proteins()
                .and_then(|proteins| Inputs::new(12, proteins.sample(8)))
                .expect("the built-in inputs are valid")
        });
        &SMALL
    }
}
