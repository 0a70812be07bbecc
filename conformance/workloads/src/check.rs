//! What the workloads share: data, timing and comparison.

use std::fmt::{self, Debug};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use einkorn::ExecutionSpace;

/// A rate of work, compilation excluded.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Speed {
    /// Thousands of millions a second.
    pub value: f64,
    /// Such as `GB/s` or `GCUPS`.
    pub unit: String,
}

impl Speed {
    /// So many of a unit.
    pub fn new(value: f64, unit: &str) -> Self {
        Self { value, unit: unit.to_owned() }
    }
}

impl fmt::Display for Speed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:8.2} {}", self.value, self.unit)
    }
}

/// Well-mixed bits, the same on every run.
pub(crate) fn noise(index: usize) -> u64 {
    let bits = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ (bits >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93);
    bits ^ (bits >> 32)
}

/// Runs `work` once to compile it, then up to five times for its best speed, and returns its result.
///
/// `amount` is the work in one run. Every run must return the same, as einkorn promises on one device.
pub(crate) fn timed<T: PartialEq>(
    space: &impl ExecutionSpace,
    amount: usize,
    unit: &'static str,
    mut work: impl FnMut() -> Result<T>,
) -> Result<(T, Option<Speed>)> {
    let first = work()?;
    space.fence()?;
    let begun = Instant::now();
    let mut best = Duration::MAX;
    for _ in 0..5 {
        let start = Instant::now();
        let again = work()?;
        space.fence()?;
        best = best.min(start.elapsed());
        ensure!(again == first, "two runs on the same input gave different results");
        if begun.elapsed() > Duration::from_millis(200) {
            break;
        }
    }
    Ok((first, Some(Speed::new(amount as f64 / best.as_secs_f64().max(1e-9) / 1e9, unit))))
}

pub(crate) fn require<T: PartialEq + Debug>(what: &str, actual: T, expected: T) -> Result<()> {
    ensure!(actual == expected, "{what} is {actual:?}, but should be {expected:?}");
    Ok(())
}

/// Names the first element that differs.
pub(crate) fn require_each<T: PartialEq + Debug>(
    what: &str,
    actual: Vec<T>,
    expected: impl IntoIterator<Item = T>,
) -> Result<()> {
    let expected: Vec<T> = expected.into_iter().collect();
    if let Some(place) = actual.iter().zip(&expected).position(|(actual, expected)| actual != expected) {
        bail!("element {place} of {what} is {:?}, but should be {:?}", actual[place], expected[place]);
    }
    require(&format!("the length of {what}"), actual.len(), expected.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_is_named() {
        let message =
            |actual: &[u8]| require_each("y", actual.to_vec(), [1, 2, 3]).map_err(|error| error.to_string());
        assert_eq!(message(&[1, 2, 3]), Ok(()));
        assert_eq!(message(&[1, 5, 6]).unwrap_err(), "element 1 of y is 5, but should be 2");
        assert_eq!(message(&[1, 2]).unwrap_err(), "the length of y is 2, but should be 3");
    }

    #[test]
    fn a_result_that_changes_is_a_failure() {
        let mut runs = 0;
        let count = || {
            runs += 1;
            Ok(runs)
        };
        assert!(
            timed(&einkorn::Serial::new(), 1, "", count)
                .unwrap_err()
                .to_string()
                .contains("different results")
        );
    }
}
