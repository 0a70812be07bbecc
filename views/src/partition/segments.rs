//! Runs of a vector whose bounds are data, as the rows of a CSR matrix are.

use einkorn_core::internal::{Offsets, mismatch};
use einkorn_core::{Capture, ExecutionSpace, Int, MemorySpace, Min, Result, device, kernel};

use crate::View;

/// Offsets that are known never to fall, so that the segments between them do not overlap.
///
/// Segment `i` is `offsets[i]..offsets[i + 1]`. In a kernel, `y.segment_mut(i, &segments)` gives index `i`
/// that part of any vector `y`, which is checked to be long enough. The offsets are owned, so they cannot
/// change once they have been checked.
///
/// ```
/// use einkorn::Segments;
/// use einkorn::prelude::*;
///
/// # fn main() -> einkorn::Result<()> {
/// let space = Rayon::new();
/// let rows = Segments::new(&space, View::from_slice(&space, "offsets", [4], &[0_u32, 2, 2, 5])?)?;
/// let mut owners = View::<usize, 1, _>::zeros(&space, "owners", [5])?;
/// space.parallel_for("expand", 0..rows.count(), kernel!(|i| {
///     let mut row = owners.segment_mut(i, &rows);
///     for k in 0..row.len() {
///         row[k] = i;
///     }
/// }))?;
/// assert_eq!(owners.to_vec()?, [0, 0, 2, 2, 2]);
/// # Ok(())
/// # }
/// ```
#[derive(Debug, Capture)]
#[einkorn(crate = einkorn_core)]
pub struct Segments<T: Int, M: MemorySpace> {
    offsets: View<T, 1, M>,
}

impl<T: Int, M: MemorySpace> Segments<T, M> {
    /// Checks the offsets with one kernel, and waits for it. They need not start at 0.
    ///
    /// # Errors
    /// If there is no offset, or one is below the one before it or is no `usize`. The error names the first.
    pub fn new(space: &impl ExecutionSpace<Memory = M>, offsets: View<T, 1, M>) -> Result<Self> {
        if offsets.is_empty() {
            return Err(mismatch(
                offsets.label(),
                "n segments need n + 1 offsets, and it has none".to_owned(),
            ));
        }
        let check = kernel!(|i| {
            let offset = offsets[i];
            let fits = offset >= T::ZERO && offset.cast::<usize>().cast::<T>() == offset;
            if fits && (i == 0 || offsets[i - 1] <= offset) { usize::MAX } else { i }
        });
        let bad = space.parallel_reduce("segments", 0..offsets.len(), Min, check)?;
        if bad == usize::MAX {
            return Ok(Self { offsets });
        }
        let offset = offsets.read(bad)?;
        let problem = match offset.to_usize() {
            Some(_) => format!("below the {} before it", offsets.read(bad.saturating_sub(1))?),
            None => "not a `usize`".to_owned(),
        };
        Err(mismatch(offsets.label(), format!("offset {bad} is {offset}, which is {problem}")))
    }

    /// The offsets, to read.
    pub fn offsets(&self) -> &View<T, 1, M> {
        &self.offsets
    }

    /// The offsets, to change and check again.
    pub fn into_offsets(self) -> View<T, 1, M> {
        self.offsets
    }

    /// The number of segments, which is one less than that of the offsets.
    pub fn count(&self) -> usize {
        self.offsets.len() - 1
    }
}

/// These are for kernels, and for plain Rust where the offsets are in host memory.
#[device(crate = einkorn_core)]
impl<T: Int, M: MemorySpace> Segments<T, M> {
    /// The first index of a segment.
    #[track_caller]
    pub fn start(&self, segment: usize) -> usize {
        self.offsets[segment].cast()
    }

    /// The index after the last of a segment.
    #[track_caller]
    pub fn end(&self, segment: usize) -> usize {
        self.offsets[segment.saturating_add(1)].cast()
    }

    /// The number of indices in a segment.
    #[track_caller]
    pub fn size(&self, segment: usize) -> usize {
        let (start, end) = self.segment_bounds(segment);
        end - start
    }

    /// The segment that holds an index, if one does. It is a binary search.
    pub fn containing(&self, index: usize) -> Option<usize> {
        let (mut low, mut high) = (0, self.offsets.len());
        while low < high {
            let middle = low + (high - low) / 2;
            if self.start(middle) <= index { low = middle + 1 } else { high = middle }
        }
        (low > 0 && low < self.offsets.len()).then_some(low - 1)
    }
}

// SAFETY: `new` found that the offsets never fall, and nothing can write them while they are owned.
#[device(crate = einkorn_core)]
unsafe impl<T: Int, M: MemorySpace> Offsets for Segments<T, M> {
    #[track_caller]
    fn segment_bounds(&self, segment: usize) -> (usize, usize) {
        (self.start(segment), self.offsets[segment + 1].cast())
    }
}
