//! What the radix sorts of the host and of a device share.
//!
//! The keys are cut into chunks. A pass counts each chunk's digits, scans the counts in the order of digit and
//! then chunk, and so knows where each chunk's first key of each digit goes.

use std::ops::Range;

use einkorn_core::{Element, ExecutionSpace, MemorySpace, Result, Sum, kernel};
use einkorn_views::{View, ViewMut};

/// Keys and their values. A sort of keys alone has no values.
pub(super) struct Pairs<'a, K: Element, V: Element, M: MemorySpace> {
    pub keys: ViewMut<'a, K, 1, M>,
    pub values: ViewMut<'a, V, 1, M>,
}

impl<K: Element, V: Element, M: MemorySpace> Pairs<'_, K, V, M> {
    pub fn rows(&mut self, rows: Range<usize>) -> Result<Pairs<'_, K, V, M>> {
        let of_values = if self.values.is_empty() { 0..0 } else { rows.clone() };
        Ok(Pairs { keys: self.keys.subview_mut(rows)?, values: self.values.subview_mut(of_values)? })
    }

    pub fn copy_on(&mut self, space: &impl ExecutionSpace<Memory = M>, from: &Self) -> Result<()> {
        self.keys.copy_on(space, &from.keys)?;
        self.values.copy_on(space, &from.values)
    }
}

/// One digit, and how the keys are cut.
#[derive(Clone, Copy)]
pub(super) struct Pass {
    pub shift: usize,
    pub radix: usize,
    pub chunks: usize,
    /// The keys of one chunk, which a `u32` can count.
    pub span: usize,
}

impl Pass {
    pub fn new(shift: usize, bits: usize, len: usize, span: usize) -> Self {
        let span = span.min(1 << 31);
        Self { shift, radix: 1 << bits, chunks: len.div_ceil(span), span }
    }
}

/// A vector that only grows.
#[derive(Debug)]
pub(super) struct Workspace<T: Element, M: MemorySpace>(Option<View<T, 1, M>>);

impl<T: Element, M: MemorySpace> Workspace<T, M> {
    pub const EMPTY: Self = Self(None);

    pub fn take(
        &mut self,
        space: &impl ExecutionSpace<Memory = M>,
        sorted: &str,
        len: usize,
    ) -> Result<ViewMut<'_, T, 1, M>> {
        let kept = self.0.take().filter(|view| view.len() >= len);
        let view = kept.map_or_else(|| View::zeros(space, &format!("room to sort {sorted}"), [len]), Ok)?;
        self.0.insert(view).subview_mut(..len)
    }
}

type CountsAndOffsets<'a, M> = (ViewMut<'a, u32, 1, M>, ViewMut<'a, usize, 1, M>);

#[derive(Debug)]
pub(super) struct Tables<M: MemorySpace> {
    counts: Workspace<u32, M>,
    offsets: Workspace<usize, M>,
}

impl<M: MemorySpace> Tables<M> {
    pub const EMPTY: Self = Self { counts: Workspace::EMPTY, offsets: Workspace::EMPTY };

    /// Room for this many counts and offsets.
    pub fn take(
        &mut self,
        space: &impl ExecutionSpace<Memory = M>,
        sorted: &str,
        counts: usize,
        offsets: usize,
    ) -> Result<CountsAndOffsets<'_, M>> {
        Ok((self.counts.take(space, sorted, counts)?, self.offsets.take(space, sorted, offsets)?))
    }

    /// Has `count` fill a row of counts for each chunk, and gives those with a row of offsets for each digit.
    pub fn offsets(
        &mut self,
        space: &impl ExecutionSpace<Memory = M>,
        sorted: &str,
        Pass { radix, chunks, .. }: Pass,
        count: impl FnOnce(ViewMut<'_, u32, 1, M>) -> Result<()>,
    ) -> Result<CountsAndOffsets<'_, M>> {
        let len = chunks * radix;
        let (mut counts, offsets) = self.take(space, sorted, len, len + 1)?;
        let (mut offsets, mut total) = offsets.into_split_at(0, len)?;
        count(counts.view_mut())?;
        let starts =
            kernel!(|i| counts[i % chunks * radix + i / chunks] as usize, |i, before| offsets[i] = before);
        space.parallel_scan_into("sort offsets", 0..len, Sum, &mut total.subview_mut(0)?, starts)?;
        Ok((counts, offsets))
    }
}
