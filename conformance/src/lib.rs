//! Runs the same kernels on any execution space, and checks each answer against plain Rust or a
//! known result.
//!
//! ```no_run
//! use einkorn_conformance::{Inputs, Proteins, cases};
//!
//! let space = einkorn::open("opencl:0")?;
//! let inputs = Inputs::new(20, Proteins::built_in()?)?;
//! for case in cases() {
//!     println!("{}: {:?}", case.name(), case.run(&space, &inputs));
//! }
//! # anyhow::Ok(())
//! ```

#![forbid(unsafe_code)]

mod cases;
mod check;
mod proteins;

use std::fmt;

use anyhow::{Result, ensure};
use einkorn::{DeviceInfo, ExecutionSpace};

pub use cases::cases;
pub use proteins::Proteins;

/// What the cases work on.
pub struct Inputs {
    /// The indices in a pattern's case. It is odd, so that the last block, wave and vector are partial.
    len: usize,
    proteins: Proteins,
}

impl Inputs {
    /// The patterns get about `2^log2n` indices.
    ///
    /// # Errors
    /// Unless `log2n` is from 8 to 28.
    pub fn new(log2n: u32, proteins: Proteins) -> Result<Self> {
        ensure!((8..=28).contains(&log2n), "log2n is {log2n}, but must be from 8 to 28");
        Ok(Self { len: (1 << log2n) + 37, proteins })
    }
}

/// One check of a space.
pub struct Case<E> {
    name: &'static str,
    /// The capability that the case needs and the device lacks, if there is one.
    lacks: fn(&DeviceInfo) -> Option<&'static str>,
    check: fn(&E, &Inputs) -> Result<Option<Speed>>,
}

impl<E: ExecutionSpace> Case<E> {
    /// The name in the table.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Runs the case. An error from the space is a failure like a wrong answer.
    pub fn run(&self, space: &E, inputs: &Inputs) -> Verdict {
        if let Some(capability) = (self.lacks)(space.info()) {
            return Verdict::Unsupported(capability);
        }
        (self.check)(space, inputs).map_or_else(|error| Verdict::Fail(format!("{error:#}")), Verdict::Pass)
    }
}

/// How a case ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The answer was right. A case that is about an error has no speed.
    Pass(Option<Speed>),
    /// What was wrong.
    Fail(String),
    /// The device says that it lacks this capability, so the case did not run.
    Unsupported(&'static str),
}

/// A rate of work, compilation excluded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Speed {
    /// Thousands of millions a second.
    pub value: f64,
    /// Such as `GB/s` or `GCUPS`.
    pub unit: &'static str,
}

impl fmt::Display for Speed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:8.2} {}", self.value, self.unit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_float_cases_need_a_capability() {
        let mut info = einkorn::Serial::new().info().clone();
        let unsupported = |info: &DeviceInfo| {
            let cases = cases::<einkorn::Serial>().into_iter();
            cases.filter(|case| (case.lacks)(info).is_some()).map(|case| case.name).collect::<Vec<_>>()
        };
        assert!(unsupported(&info).is_empty());
        (info.f64, info.exact_f32, info.atomics_64) = (false, false, false);
        assert_eq!(unsupported(&info), ["same-bits-f32", "same-bits-f64"]);
    }
}
