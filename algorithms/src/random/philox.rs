//! The keyed permutation behind the generator.

use einkorn_core::device;

const MULTIPLIERS: (u64, u64) = (0xd251_1f53, 0xcd9e_8d57);
/// The fractions of the golden ratio and of the root of 3.
const KEY_STEPS: (u32, u32) = (0x9e37_79b9, 0xbb67_ae85);

/// Computes the four random words that Philox4x32-10 gives for a counter and a key.
///
/// Most code wants a [`Philox`](super::Philox) instead. The function is from Salmon, Moraes, Dror and Shaw, "Parallel
/// random numbers: as easy as 1, 2, 3" (2011).
///
/// # Examples
/// ```
/// assert_eq!(einkorn::random::philox4x32_10([0; 4], [0; 2]), [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
/// ```
#[device(crate = einkorn_core)]
pub fn philox4x32_10(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
    let [mut a, mut b, mut c, mut d] = counter;
    let [mut first, mut second] = key;
    for _ in 0..10_u32 {
        let (left, right) = (MULTIPLIERS.0 * u64::from(a), MULTIPLIERS.1 * u64::from(c));
        (a, b) = ((right >> 32) as u32 ^ b ^ first, right as u32);
        (c, d) = ((left >> 32) as u32 ^ d ^ second, left as u32);
        first += KEY_STEPS.0;
        second += KEY_STEPS.1;
    }
    [a, b, c, d]
}
