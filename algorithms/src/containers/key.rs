//! The keys of a hash map.

use einkorn_core::{Element, device};

/// A type that can be the key of a [`HashMap`](super::HashMap).
///
/// Integers are keys, and so are arrays and pairs of keys. A key is made of 32-bit words, and two keys are equal if all
/// their words are. To use a type of your own, implement this trait under `#[device]`.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// use einkorn::containers::HashKey;
///
/// #[derive(Clone, Copy, Element)]
/// struct Edge { from: u32, to: u32 }
///
/// #[device]
/// impl HashKey for Edge {
///     const WORDS: usize = 2;
///
///     fn word(self, number: usize) -> u32 {
///         if number == 0 { self.from.min(self.to) } else { self.from.max(self.to) }
///     }
/// }
///
/// // An edge and its reverse are the same key.
/// assert_eq!(Edge { from: 7, to: 2 }.word(0), Edge { from: 2, to: 7 }.word(0));
/// # einkorn::Result::<()>::Ok(())
/// ```
#[device(crate = einkorn_core)]
pub trait HashKey: Element {
    /// The number of words, which is at least 1.
    const WORDS: usize;

    /// Returns one of the words, counted from 0.
    fn word(self, number: usize) -> u32;
}

macro_rules! integers {
    ($($integer:ident)*) => {$(
        #[device(crate = einkorn_core)]
        impl HashKey for $integer {
            const WORDS: usize = size_of::<$integer>().div_ceil(4);

            #[allow(clippy::unnecessary_cast)]
            fn word(self, number: usize) -> u32 {
                (self >> (32 * number)) as u32
            }
        }
    )*};
}

integers!(u8 i8 u16 i16 u32 i32 u64 i64 u128 i128 usize isize);

#[device(crate = einkorn_core)]
impl<K: HashKey, const N: usize> HashKey for [K; N] {
    const WORDS: usize = N * K::WORDS;

    fn word(self, number: usize) -> u32 {
        self[number / K::WORDS].word(number % K::WORDS)
    }
}

#[device(crate = einkorn_core)]
impl<A: HashKey, B: HashKey> HashKey for (A, B) {
    const WORDS: usize = A::WORDS + B::WORDS;

    fn word(self, number: usize) -> u32 {
        if number < A::WORDS { self.0.word(number) } else { self.1.word(number - A::WORDS) }
    }
}

/// The slots that a key tries. In a map that is half empty, a run of taken slots is this long once in 10^21.
pub(super) const PROBES: usize = 256;

/// The first slot that a key tries, before it is cut to the map's size.
#[device(crate = einkorn_core)]
pub(super) fn hash<K: HashKey>(key: K) -> usize {
    let mut state = 0_u64;
    for number in 0..K::WORDS {
        state = (state ^ cell(key, number)) * 0x9e37_79b9_7f4a_7c15;
        state = (state ^ state >> 32) * 0xd6e8_feb8_6659_fd93;
        state ^= state >> 32;
    }
    state as usize
}

/// A word as a slot holds it. It is never 0, which marks a free cell, so no key is kept for that.
#[device(crate = einkorn_core)]
pub(super) fn cell<K: HashKey>(key: K, number: usize) -> u64 {
    1 << 32 | u64::from(key.word(number))
}
