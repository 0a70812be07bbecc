//! Smith-Waterman with affine gaps, one target to an index.
//!
//! With `s` the substitution score, `i` in the query and `j` in the target:
//!
//! ```text
//! E[i,j] = max(E[i,j-1], H[i,j-1] - open) - extend
//! F[i,j] = max(F[i-1,j], H[i-1,j] - open) - extend
//! H[i,j] = max(0, H[i-1,j-1] + s(i,j), E[i,j], F[i,j])
//! ```
//!
//! The score is the largest `H`. Each index sweeps its target once for each strip of the query. The
//! strip stays in registers, and only its last row goes to memory.
//!
//! Work views are indexed `[target, position]`, so the default layout suits either kind of
//! processor: neighbouring GPU threads read neighbouring elements, and a CPU thread reads its own row.

use std::cmp::Reverse;

use einkorn::prelude::*;

use crate::{Error, Matrix, Result, Sequence};

/// Letters of the query in one strip.
const STRIP: usize = 16;

/// The most positions in a batch, padding included, unless one target alone has more. Each takes 8
/// bytes of work space.
const BATCH_POSITIONS: usize = 1 << 25;

/// What gaps cost: one of `k` letters costs `open + k * extend`, as in BLAST.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gaps {
    open: u16,
    extend: u16,
}

impl Gaps {
    /// # Errors
    /// If `extend` is 0.
    pub fn new(open: u16, extend: u16) -> Result<Self> {
        if extend == 0 { Err(Error::FreeGaps) } else { Ok(Self { open, extend }) }
    }
}

/// Targets in the memory of a space, ready for any number of queries.
pub struct Database<E: ExecutionSpace> {
    space: E,
    matrix: Matrix,
    gaps: Gaps,
    /// The targets' places in the user's list, longest first, so that GPU threads in step have like work.
    order: Vec<usize>,
    batches: Vec<Batch<E>>,
}

/// Targets that are neighbours in length, padded to the longest.
struct Batch<E: ExecutionSpace> {
    codes: View<u8, 2, E::Memory>,
    lengths: View<usize, 1, E::Memory>,
}

impl<E: ExecutionSpace> Database<E> {
    /// Copies the targets to `space`.
    ///
    /// # Errors
    /// If a target has a letter that the matrix lacks, or the targets do not fit.
    pub fn new(space: &E, targets: &[Sequence], matrix: Matrix, gaps: Gaps) -> Result<Self> {
        Self::in_batches(space, targets, matrix, gaps, BATCH_POSITIONS)
    }

    fn in_batches(
        space: &E,
        targets: &[Sequence],
        matrix: Matrix,
        gaps: Gaps,
        positions: usize,
    ) -> Result<Self> {
        let mut order: Vec<usize> = (0..targets.len()).collect();
        order.sort_by_key(|&target| Reverse(targets[target].letters.len()));
        let mut batches = Vec::new();
        let mut rest = order.as_slice();
        while let Some(&first) = rest.first() {
            let longest = targets[first].letters.len();
            let members;
            (members, rest) = rest.split_at((positions / longest.max(1)).clamp(1, rest.len()));
            let codes =
                members.iter().map(|&target| matrix.encode(&targets[target])).collect::<Result<Vec<_>>>()?;
            let padded = |[target, position]: [usize; 2]| codes[target].get(position).copied().unwrap_or(0);
            batches.push(Batch {
                codes: View::from_fn(space, "targets", [codes.len(), longest], padded)?,
                lengths: View::from_fn(space, "lengths", [codes.len()], |[target]| codes[target].len())?,
            });
        }
        Ok(Self { space: space.clone(), matrix, gaps, order, batches })
    }

    /// The best local alignment score of `query` against each target, in the order they were given.
    ///
    /// # Errors
    /// If the query has a letter that the matrix lacks, or is so long that a score could reach 2^31.
    pub fn scores(&self, query: &Sequence) -> Result<Vec<i32>> {
        let profile = self.profile(query)?;
        let mut scores = vec![0; self.order.len()];
        let mut places = self.order.iter();
        for batch in &self.batches {
            for (score, &place) in
                batch.scores(&self.space, &profile, self.gaps)?.into_iter().zip(&mut places)
            {
                scores[place] = score;
            }
        }
        Ok(scores)
    }

    /// For each strip and each letter of a target, that letter's scores down the strip. Rows past
    /// the end of the query score 0, so they cannot raise the maximum.
    fn profile(&self, query: &Sequence) -> Result<View<[i16; STRIP], 2, E::Memory>> {
        let rows = self.matrix.rows();
        let codes = self.matrix.encode(query)?;
        let row = |code: &u8| &rows[usize::from(*code)];
        let ceiling: i64 =
            codes.iter().map(|code| i64::from(row(code).iter().copied().fold(0, i16::max))).sum();
        if ceiling > i32::MAX.into() {
            let reason = format!(
                "it could score {ceiling}, and the limit is {}: split it, or scale the matrix down",
                i32::MAX
            );
            return Err(Error::Sequence { id: query.id.clone(), reason });
        }
        let column = |[strip, letter]: [usize; 2]| {
            std::array::from_fn(|k| codes.get(strip * STRIP + k).map_or(0, |code| row(code)[letter]))
        };
        let shape = Shape::right([codes.len().div_ceil(STRIP), rows.len()]);
        Ok(View::from_fn(&self.space, "profile", shape, column)?)
    }
}

impl<E: ExecutionSpace> Batch<E> {
    fn scores(&self, space: &E, profile: &View<[i16; STRIP], 2, E::Memory>, gaps: Gaps) -> Result<Vec<i32>> {
        let Self { codes, lengths } = self;
        let (count, strips) = (lengths.len(), profile.extent(0));
        let extend = i32::from(gaps.extend);
        let first = i32::from(gaps.open) + extend;
        // H of a strip's last row, and F of the row below. E and F may start at 0 instead of minus
        // infinity, since H is never below 0.
        let mut border = View::<[i32; 2], 2, _>::zeros(space, "border", codes.extents())?;
        let mut scores = View::<i32, 1, _>::zeros(space, "scores", [count])?;

        let sweep = kernel!(|target| {
            let mut best = 0_i32;
            for strip in 0..strips {
                let mut h = [0_i32; STRIP];
                let mut e = [0_i32; STRIP];
                let mut corner = 0_i32;
                for position in 0..lengths[target] {
                    let substitution = profile[[strip, codes[[target, position]] as usize]];
                    let above = border[[target, position]];
                    let mut diagonal = corner;
                    let mut f = above[1];
                    corner = above[0];
                    for k in 0..STRIP {
                        // Leaving F out here shortens the chain from row to row. Nothing is lost: a
                        // gap never ends a best alignment, nor gains by closing and opening again.
                        let without_f = (diagonal + substitution[k] as i32).max(e[k]).max(0);
                        best = best.max(without_f);
                        diagonal = h[k];
                        h[k] = without_f.max(f);
                        e[k] = (e[k] - extend).max(h[k] - first);
                        f = (f - extend).max(without_f - first);
                    }
                    border[[target, position]] = [h[STRIP - 1], f];
                }
            }
            scores[target] = best;
        });
        space.parallel_for("smith-waterman", 0..count, sweep)?;
        Ok(scores.to_vec()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_keep_the_order_of_the_targets() -> Result<()> {
        let repeat = |length| Sequence { id: String::new(), letters: vec![b'A'; length] };
        let targets = [3, 0, 25, 7, 1, 9, 0, 4].map(repeat);
        let database = Database::in_batches(
            &einkorn::Serial::new(),
            &targets,
            Matrix::dna(1, -1),
            Gaps::new(1, 1)?,
            18,
        )?;
        let shapes: Vec<_> = database.batches.iter().map(|batch| batch.codes.extents()).collect();
        assert_eq!(shapes, [[1, 25], [2, 9], [4, 4], [1, 0]]);
        assert_eq!(database.scores(&repeat(20))?, [3, 0, 20, 7, 1, 9, 0, 4]);
        Ok(())
    }
}
