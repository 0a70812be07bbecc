//! Bits that kernels set and test.

use einkorn_core::{Capture, ExecutionSpace, MemorySpace, Result, Sum, device, kernel};
use einkorn_views::{Atomic, View};

const WORD: usize = u32::BITS as usize;

/// A fixed number of bits that kernels can set and test in parallel, like `Kokkos::Bitset`.
///
/// A kernel reads a bit with [`test`](Self::test), and changes bits through the handle from [`atomic`](Self::atomic).
///
/// # Examples
/// ```
/// use einkorn::containers::Bitset;
/// # use einkorn::prelude::*;
///
/// # let space = Serial::new();
/// let mut squares = Bitset::new(&space, "squares", 101)?;
/// let shared = squares.atomic();
/// let firsts = space.parallel_reduce("mark", 0..1000, Sum, kernel!(|i| u32::from(shared.set(i * i % 101))))?;
/// assert_eq!((firsts, squares.count(&space)?), (51, 51));
/// # einkorn::Result::<()>::Ok(())
/// ```
#[derive(Debug, Capture)]
#[einkorn(crate = einkorn_core)]
pub struct Bitset<M: MemorySpace> {
    /// The bits past the last are 0.
    words: View<u32, 1, M>,
    bits: usize,
}

impl<M: MemorySpace> Bitset<M> {
    /// Allocates `len` bits, none of which is set.
    pub fn new(space: &impl ExecutionSpace<Memory = M>, label: &str, len: usize) -> Result<Self> {
        Ok(Self { words: View::zeros(space, label, [len.div_ceil(WORD)])?, bits: len })
    }

    /// Returns the number of bits, whether they are set or not.
    pub fn len(&self) -> usize {
        self.bits
    }

    /// Returns whether the length is 0.
    pub fn is_empty(&self) -> bool {
        self.bits == 0
    }

    /// Sets every bit.
    pub fn set_all(&mut self) -> Result<()> {
        let (mut whole, mut last) = self.words.split_at_mut(0, self.bits / WORD)?;
        whole.fill(u32::MAX)?;
        last.fill((1 << (self.bits % WORD)) - 1)
    }

    /// Clears every bit.
    pub fn reset_all(&mut self) -> Result<()> {
        self.words.fill(0)
    }

    /// Counts the bits that are set, with a kernel on `space`.
    pub fn count(&self, space: &impl ExecutionSpace<Memory = M>) -> Result<usize> {
        let words = &self.words;
        space.parallel_reduce("count bits", 0..words.len(), Sum, kernel!(|i| words[i].count_ones() as usize))
    }

    /// Borrows the words that hold the bits. Each holds 32, from its lowest bit up.
    pub fn words(&self) -> &View<u32, 1, M> {
        &self.words
    }

    /// Copies the bits to another space.
    pub fn to_space<E: ExecutionSpace>(&self, space: &E) -> Result<Bitset<E::Memory>> {
        Ok(Bitset { words: self.words.to_space(space)?, bits: self.bits })
    }

    /// Returns a handle through which any index of a kernel may change any bit.
    pub fn atomic(&mut self) -> AtomicBitset<'_, M> {
        AtomicBitset { words: self.words.atomic(), bits: self.bits }
    }
}

#[device(crate = einkorn_core)]
impl<M: MemorySpace> Bitset<M> {
    /// Returns whether a bit is set.
    ///
    /// Kernels can call this. In plain Rust it panics unless the bits are in host memory, where
    /// [`to_space`](Self::to_space) can copy them.
    #[track_caller]
    pub fn test(&self, bit: usize) -> bool {
        let (word, mask) = place(bit, self.bits);
        self.words[word] & mask != 0
    }
}

/// The handle through which a kernel changes the bits of a [`Bitset`], which has an example.
///
/// Take it with [`Bitset::atomic`]. A bit past the end is a fault.
#[derive(Clone, Copy, Debug, Capture)]
#[einkorn(crate = einkorn_core)]
pub struct AtomicBitset<'a, M: MemorySpace> {
    words: Atomic<'a, u32, 1, M>,
    bits: usize,
}

#[device(crate = einkorn_core)]
impl<M: MemorySpace> AtomicBitset<'_, M> {
    /// Sets a bit, and returns whether this call changed it. If several calls race, exactly one of them does.
    #[track_caller]
    pub fn set(&self, bit: usize) -> bool {
        let (word, mask) = place(bit, self.bits);
        self.words.fetch_or(word, mask) & mask == 0
    }

    /// Clears a bit, and returns whether this call changed it.
    #[track_caller]
    pub fn reset(&self, bit: usize) -> bool {
        let (word, mask) = place(bit, self.bits);
        self.words.fetch_and(word, !mask) & mask != 0
    }

    /// Returns whether a bit is set at this moment.
    #[track_caller]
    pub fn test(&self, bit: usize) -> bool {
        let (word, mask) = place(bit, self.bits);
        self.words.load(word) & mask != 0
    }
}

#[device(crate = einkorn_core)]
#[track_caller]
fn place(bit: usize, bits: usize) -> (usize, u32) {
    assert!(bit < bits, "the bit is past the end of its bitset");
    (bit / WORD, 1 << (bit % WORD))
}
