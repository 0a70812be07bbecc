//! A group's wavefront, for both of a device's kernels.
//!
//! Each thread keeps some rows of the query in registers, and works one column behind the thread above it. Only a
//! column's letters and its lowest edge move, by shuffles.

use einkorn::prelude::*;

use super::Span;
use super::cell::{Edge, Gaps, Vector, close};
use crate::Array;
use crate::matrix::{CODES, PADDING};

/// The rows whose scores a thread loads at once.
pub const CHUNK: usize = 8;

/// One letter's scores down a chunk of rows.
///
/// A profile holds them by letter, chunk and rank. Whatever their letters, neighbouring threads then read different banks.
#[derive(Clone, Copy, Element)]
#[repr(C, align(16))]
pub struct Scores<T: Int>([T; CHUNK]);

#[device]
impl<T: Int> Scores<T> {
    /// For the rows from `first` on, which may pass the query's end.
    pub fn of(matrix: &Array<[T; CODES], 1>, query: &Window<u8, 1>, first: usize, letter: usize) -> Self {
        let mut scores = [T::ZERO; CHUNK];
        #[unroll]
        for k in 0..CHUNK {
            if first + k < query.len() {
                scores[k] = matrix[query[first + k]][letter];
            }
        }
        Self(scores)
    }
}

/// A thread's rows, as of its last column.
#[derive(Clone, Copy, Element)]
pub struct Strip<T: Int, const N: usize, const CHUNKS: usize> {
    edges: [[Edge<T, N>; CHUNK]; CHUNKS],
    /// H above the first row.
    corner: Vector<T, N>,
}

/// A column on its way down the group.
#[derive(Clone, Copy, Element)]
struct Column<T: Int, const N: usize> {
    edge: Edge<T, N>,
    /// A byte for each lane.
    letters: u32,
}

/// One thread's part in a pass over one target in each lane.
///
/// With `RESUMES` the strip goes on from another pass and to another, so the padding around the targets must leave it alone.
#[derive(Clone, Copy, Element)]
pub struct Sweep<T: Int, const N: usize, const CHUNKS: usize, const RESUMES: bool> {
    pub strip: Strip<T, N, CHUNKS>,
    /// The longest first.
    targets: [Span; N],
    gaps: Gaps<T>,
    column: Column<T, N>,
    best: Vector<T, N>,
}

#[device]
impl<T: Int, const N: usize, const CHUNKS: usize> Strip<T, N, CHUNKS> {
    pub fn new() -> Self {
        Self { edges: [[Edge::splat(T::ZERO); CHUNK]; CHUNKS], corner: Simd::splat(T::ZERO) }
    }
}

#[device]
impl<T: Int, const N: usize, const CHUNKS: usize, const RESUMES: bool> Sweep<T, N, CHUNKS, RESUMES> {
    pub fn new(strip: Strip<T, N, CHUNKS>, targets: [Span; N], gaps: Gaps<T>) -> Self {
        let edge = Edge::<T, N>::splat(T::ZERO);
        Self { strip, targets, gaps, column: Column { edge, letters: 0 }, best: edge.h }
    }

    /// Takes its column down its rows.
    fn descend(&mut self, profile: &Window<Scores<T>, 3>, rank: usize, chunks: u32) {
        let mut above = self.column.edge;
        let mut diagonal = self.strip.corner;
        self.strip.corner = above.h;
        #[unroll]
        for chunk in 0..CHUNKS {
            if chunk as u32 >= chunks {
                break;
            }
            let mut lanes = [Scores([T::ZERO; CHUNK]); N];
            #[unroll]
            for lane in 0..N {
                let letter = (self.column.letters >> (8 * lane)) as usize % CODES;
                lanes[lane] = profile[[letter, chunk, rank]];
            }
            #[unroll]
            for row in 0..CHUNK {
                let left = self.strip.edges[chunk][row];
                let mut scores = [T::ZERO; N];
                #[unroll]
                for lane in 0..N {
                    scores[lane] = lanes[lane].0[row];
                }
                // The best alignment ends in a match. With this second use the sum stays an instruction of its own,
                // and NVIDIA's GPUs run that beside the maxima.
                let matched = diagonal + Simd::from_array(scores);
                (above, self.strip.edges[chunk][row]) =
                    close(matched, (above, left), self.gaps, Some(T::ZERO));
                (diagonal, self.best) = (left.h, self.best.max(matched));
            }
        }
        self.column.edge = above;
    }

    /// Moves the wavefront on by a block of columns, one for each thread, and over so many chunks. It takes the edge above this thread's column,
    /// and gives the edge below its column of the block before. So one more block past the end finishes the pass.
    pub fn block(
        &mut self,
        group: &Group,
        (block, chunks): (usize, usize),
        edge: Edge<T, N>,
        letters: &Array<u8, 1>,
        profile: &Window<Scores<T>, 3>,
    ) -> Edge<T, N> {
        let rank = group.rank();
        let size = group.size();
        // The belt brings new columns to the first thread, and carries off those that leave the last.
        let mut belt = Column { edge, letters: 0 };
        let place = block * size + rank;
        #[unroll]
        for lane in 0..N {
            if place < self.targets[lane].length as usize {
                belt.letters |= u32::from(letters[self.targets[lane].start + place]) << (8 * lane);
            }
        }
        // With a constant depth, a column has no branch.
        if CHUNKS == 1 || chunks == CHUNKS {
            self.advance(group, belt, profile, CHUNKS as u32)
        } else {
            self.advance(group, belt, profile, chunks as u32)
        }
    }

    fn advance(
        &mut self,
        group: &Group,
        mut belt: Column<T, N>,
        profile: &Window<Scores<T>, 3>,
        chunks: u32,
    ) -> Edge<T, N> {
        let rank = group.rank();
        let size = group.size();
        #[unroll(2)]
        for _ in 0..size as u32 {
            self.column = group.shuffle(self.column, rank + size - 1);
            if rank == 0 {
                (self.column, belt) = (belt, self.column);
            }
            belt = group.shuffle(belt, rank + 1);
            if !RESUMES || self.column.letters != PADDING as u32 {
                self.descend(profile, rank, chunks);
            }
        }
        belt.edge
    }

    /// The group's highest H in each lane.
    pub fn highest(&self, group: &Group) -> [T; N] {
        let mut highest = [T::ZERO; N];
        #[unroll]
        for lane in 0..N {
            highest[lane] = group.reduce(Max, self.best[lane]);
        }
        highest
    }
}

/// The threads of a group on this space, if it asks for `most`.
pub fn group_size(space: &AnySpace, most: usize) -> usize {
    space.info().wave_width.map_or(1, |width| width.min(most))
}
