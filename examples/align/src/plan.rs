//! Which way each pair is scored: among others, in pieces, or alone.

use einkorn::prelude::*;

use crate::kernels::{Job, Span, parallelism};

/// A target of up to this many letters is never cut.
pub const SHORT: usize = 4096;
/// A piece is this many times as long as its overlap with the next, if it can be.
const OVERLAPS: usize = 16;
/// The least distance between the starts of two pieces.
pub const LEAST_STRIDE: usize = SHORT - SHORT / OVERLAPS;
/// The kernels for many pairs keep an edge for each letter of their longest target.
const LONGEST: usize = 1 << 17;
/// About how many times as fast a processor's thread scores a pair alone as in one of its lanes.
const LANES_WORTH: usize = 8;
/// A pair of fewer cells does not repay launches of its own.
const LEAST_ALONE: usize = 1 << 16;

#[derive(Clone, Copy)]
pub struct Query {
    pub span: Span,
    /// The most letters of a target that one of its alignments can span.
    pub reach: usize,
}

impl Query {
    fn piece(self) -> Option<usize> {
        (self.reach <= LONGEST / 2).then(|| (OVERLAPS * self.reach).clamp(SHORT, LONGEST))
    }

    /// Runs of the target that overlap so far that each alignment lies whole in one. They are scored side by side.
    pub fn pieces(self, target: Span) -> impl Iterator<Item = Span> {
        let whole = target.length as usize;
        let (length, stride) = self
            .piece()
            .filter(|&piece| piece < whole)
            .map_or((whole, 1), |piece| (piece, piece - self.reach));
        (0..=(whole - length).div_ceil(stride)).map(move |number| {
            let skipped = number * stride;
            Span { start: target.start + skipped, length: length.min(whole - skipped) as u32, ..target }
        })
    }

    /// How many of its targets, the longest first, are better scored alone. Other queries may keep the space busy too.
    pub fn loners(self, space: &AnySpace, targets: &[Span], queries: usize) -> usize {
        let rows = self.span.length as usize;
        let mut rest = targets.iter().map(|span| span.length as usize).sum::<usize>();
        let (worth, sharing) = if space.info().is_host() {
            (LANES_WORTH, queries.min(space.info().compute_units))
        } else {
            (1, queries)
        };
        let is_loner = |target: &&Span| {
            let whole = target.length as usize;
            let columns = self.piece().map_or(whole, |piece| piece.min(whole));
            // Alone it is so many times as fast. That pays if it would otherwise hold up the end of all the rest.
            let gains = columns * worth * parallelism(space, rows, whole) > rest * sharing;
            rest -= whole;
            columns > LONGEST || (gains && rows * whole >= LEAST_ALONE)
        };
        targets.iter().take_while(is_loner).count()
    }

    /// The jobs for a range of spans.
    pub fn jobs(self, spans: std::ops::Range<usize>, width: usize, slot: usize) -> impl Iterator<Item = Job> {
        let query = Span { slot: slot as u32, ..self.span };
        let end = spans.end;
        spans.step_by(width).map(move |first| Job { query, first, count: width.min(end - first) })
    }
}
