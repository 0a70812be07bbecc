//! The form in which a sparsified vector travels.

use einkorn_core::internal::mismatch;
use einkorn_core::{Any, Error, ExecutionSpace, MemorySpace, Result, Sum, device, kernel};
use einkorn_views::{View, ViewMut, ViewRef};

use crate::refusal;

/// The words before the entries: the vector's length, the number of entries, and a checksum.
pub(super) const HEADER: usize = 3;

/// A compressed message, which holds some entries of a vector of `f32` in a memory space. A
/// [`Compressor`](super::Compressor) makes it.
///
/// As bytes, it is a list of little-endian 32-bit words. They are the vector's length, the number of entries, a
/// checksum, and then each entry's index and value. The indices ascend.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// use einkorn::distributed::{Compressor, Sparse, Threshold};
///
/// let x = View::from_slice(&space, "x", [3], &[0.5, -2.0, 0.75])?;
/// let bytes = Compressor::new(&space, 3)?.compress(&space, &x, Threshold::Constant(1.0))?.to_bytes()?;
/// assert_eq!(Sparse::from_bytes(&space, &bytes)?.entries()?, [(1, -2.0)]);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[derive(Debug)]
pub struct Sparse<M: MemorySpace> {
    /// It may be longer than the message.
    pub(super) words: View<u32, 1, M>,
    pub(super) len: usize,
    pub(super) kept: usize,
}

/// One to one, so a change of any single word changes the checksum.
#[device(crate = einkorn_core)]
pub(super) fn scramble(word: u32) -> u32 {
    let word = (word ^ (word >> 16)).wrapping_mul(0x7feb_352d);
    let word = (word ^ (word >> 15)).wrapping_mul(0x846c_a68b);
    word ^ (word >> 16)
}

/// An entry's term of the checksum.
#[device(crate = einkorn_core)]
pub(super) fn signature(index: u32, bits: u32) -> u32 {
    scramble(scramble(index + 1) ^ bits)
}

fn damaged(reason: String) -> Error {
    refusal(format!("a compressed message is damaged: {reason}"))
}

/// Checks a message on the space, and gives the length of its vector.
fn verify<E: ExecutionSpace>(space: &E, words: &View<u32, 1, E::Memory>) -> Result<usize> {
    if words.len() < HEADER {
        return Err(damaged(format!(
            "it has {} bytes, and its header alone takes {}",
            4 * words.len(),
            4 * HEADER
        )));
    }
    let header = words.subview(..HEADER)?.to_vec()?;
    let len = header[0];
    let kept = header[1] as usize;
    if words.len() != HEADER + 2 * kept {
        return Err(damaged(format!(
            "it has {} bytes, but its {kept} entries take {}",
            4 * words.len(),
            4 * (HEADER + 2 * kept)
        )));
    }
    let check = kernel!(|entry| {
        let at = HEADER + 2 * entry;
        let index = words[HEADER + 2 * entry];
        (signature(index, words[at + 1]), index >= len || (entry > 0 && index <= words[at - 2]))
    });
    match space.parallel_reduce("check a message", 0..kept, (Sum, Any), check)? {
        (_, true) => Err(damaged(format!("its indices do not rise, or pass the vector's length of {len}"))),
        (sum, _) if sum.wrapping_add(len) != header[2] => Err(damaged("its checksum is wrong".to_owned())),
        _ => Ok(len as usize),
    }
}

/// Adds a message that has come from elsewhere. If it is damaged, nothing is added.
pub(super) fn add_checked<E: ExecutionSpace>(
    space: &E,
    words: &View<u32, 1, E::Memory>,
    target: ViewMut<'_, f32, 1, E::Memory>,
) -> Result<()> {
    match verify(space, words)? {
        len if len == target.len() => add(space, words, target),
        len => Err(damaged(format!("it is of a vector of {len} entries, and not of {}", target.len()))),
    }
}

/// No index comes twice, so a load and a store do, and round as any other sum does.
fn add<E: ExecutionSpace>(
    space: &E,
    words: &View<u32, 1, E::Memory>,
    mut target: ViewMut<'_, f32, 1, E::Memory>,
) -> Result<()> {
    let sums = target.atomic();
    let decode = kernel!(|entry| {
        let index = words[HEADER + 2 * entry];
        let value = f32::from_bits(words[HEADER + 2 * entry + 1]);
        sums.store(index, sums.load(index) + value);
    });
    space.parallel_for("add a message", 0..(words.len() - HEADER) / 2, decode)
}

impl<M: MemorySpace> Sparse<M> {
    /// Copies a message from its bytes to a space.
    ///
    /// # Errors
    /// Returns an error if it is cut short or has been changed.
    pub fn from_bytes(space: &impl ExecutionSpace<Memory = M>, bytes: &[u8]) -> Result<Self> {
        let (words, []) = bytes.as_chunks() else {
            return Err(damaged(format!("its {} bytes are no whole number of words", bytes.len())));
        };
        let words = View::from_fn(space, "compressed", [words.len()], |[at]| u32::from_le_bytes(words[at]))?;
        Ok(Self { len: verify(space, &words)?, kept: (words.len() - HEADER) / 2, words })
    }

    /// Copies the message to the host.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(self.message()?.to_vec()?.into_iter().flat_map(u32::to_le_bytes).collect())
    }

    /// Copies each entry's index and value to the host.
    pub fn entries(&self) -> Result<Vec<(usize, f32)>> {
        let words = self.message()?.to_vec()?;
        Ok(words[HEADER..].chunks(2).map(|entry| (entry[0] as usize, f32::from_bits(entry[1]))).collect())
    }

    /// Returns the number of entries.
    pub fn kept(&self) -> usize {
        self.kept
    }

    /// Returns the size of the message in bytes.
    pub fn byte_len(&self) -> usize {
        4 * (HEADER + 2 * self.kept)
    }

    /// Adds each entry to its place in a vector.
    pub fn add_to<E: ExecutionSpace<Memory = M>>(
        &self,
        space: &E,
        target: ViewMut<'_, f32, 1, M>,
    ) -> Result<()> {
        if target.len() != self.len {
            return Err(mismatch(
                target.label(),
                format!("it has {} entries, but the message is of a vector of {}", target.len(), self.len),
            ));
        }
        add(space, &*self.message()?, target)
    }

    /// Sets a vector to zero at each entry's place.
    pub(super) fn mask<E: ExecutionSpace<Memory = M>>(
        &self,
        space: &E,
        mut target: ViewMut<'_, f32, 1, M>,
    ) -> Result<()> {
        let words = &self.words;
        let masked = target.atomic();
        space.parallel_for(
            "mask",
            0..self.kept,
            kernel!(|entry| masked.store(words[HEADER + 2 * entry], 0.0)),
        )
    }

    pub(super) fn message(&self) -> Result<ViewRef<'_, u32, 1, M>> {
        self.words.subview(..self.byte_len() / 4)
    }
}
