//! The comparison of an application's numbers with its reference's.

use anyhow::{Result, ensure};

/// The tolerance is a share of the field's largest value, or of 1 if that is more.
pub(crate) fn require_near(field: &str, found: &[f64], expected: &[f64], tolerance: f64) -> Result<()> {
    ensure!(
        found.len() == expected.len(),
        "`{field}` has {} numbers, but should have {}",
        found.len(),
        expected.len()
    );
    let allowed = tolerance * expected.iter().fold(1.0, |largest: f64, number| largest.max(number.abs()));
    for (place, (found, expected)) in found.iter().zip(expected).enumerate() {
        ensure!(
            (found - expected).abs() <= allowed,
            "number {place} of `{field}` is {found}, but should be {expected}"
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::require_near;

    #[test]
    fn the_tolerance_follows_the_largest_value() {
        assert!(require_near("x", &[100.0, 0.9e-8], &[100.0, 0.0], 1e-10).is_ok());
        for wrong in [&[100.0, 1.1e-8][..], &[100.0, f64::NAN], &[100.0]] {
            assert!(require_near("x", wrong, &[100.0, 0.0], 1e-10).is_err());
        }
    }
}
