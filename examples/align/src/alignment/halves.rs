//! Alignment in linear memory, after Myers and Miller: find where the best path takes the middle row, and do the same
//! above and below it. An end that is free needs no search of its own, since the path may also miss that row.

use std::ops::Range;

use einkorn::AnySpace;

use super::trace::trace;
use crate::kernels::Counter;
use crate::kernels::striped::{End, sweep};
use crate::{Alignment, Operation, Result, Scoring, Strand};

/// A box of up to this many cells is traced directly, with a byte for each.
const DIRECT: usize = 1 << 16;

pub fn align(
    space: &AnySpace,
    scoring: &Scoring,
    query: &[u8],
    target: &[u8],
    count: Counter<'_>,
) -> Result<Alignment> {
    if query.len() < target.len() {
        // Memory grows with the columns.
        let mut found = align(space, &scoring.transposed(), target, query, count)?;
        std::mem::swap(&mut found.query, &mut found.target);
        for (_, operation) in &mut found.runs {
            *operation = [Operation::Match, Operation::Deletion, Operation::Insertion][*operation as usize];
        }
        return Ok(found);
    }
    let found = Alignment { score: 0, strand: Strand::Plus, query: 0..0, target: 0..0, runs: Vec::new() };
    let mut path = Path { space, scoring, query, target, count, found };
    let score = path.cross(0..query.len(), 0..target.len(), [End::Free; 2])?;
    Ok(Alignment { score, ..path.found })
}

struct Path<'a> {
    space: &'a AnySpace,
    scoring: &'a Scoring,
    query: &'a [u8],
    target: &'a [u8],
    count: Counter<'a>,
    found: Alignment,
}

/// Where a path is at the middle row.
enum Middle {
    Above,
    Below,
    /// It takes that row's letter after this many columns.
    Taken(usize, Operation),
}

impl Path<'_> {
    /// Adds a column, which begins after so many letters of each sequence.
    fn push(&mut self, [row, column]: [usize; 2], operation: Operation) {
        let Alignment { query, target, runs, .. } = &mut self.found;
        match runs.last_mut() {
            Some((count, last)) if *last == operation => *count += 1,
            Some(_) => runs.push((1, operation)),
            None => (query.start, target.start, *runs) = (row, column, vec![(1, operation)]),
        }
        query.end = row + usize::from(operation != Operation::Deletion);
        target.end = column + usize::from(operation != Operation::Insertion);
    }

    /// Adds the best path through a box, and gives its score.
    fn cross(&mut self, rows: Range<usize>, columns: Range<usize>, [start, end]: [End; 2]) -> Result<i64> {
        let (down, across) = (&self.query[rows.clone()], &self.target[columns.clone()]);
        if down.len() <= 1 || down.len() * (across.len() + 1) <= DIRECT {
            let (score, steps) = trace(self.scoring, down, across, [start, end]);
            for ([row, column], operation) in steps {
                self.push([rows.start + row, columns.start + column], operation);
            }
            return Ok(score);
        }
        let (score, middle) = self.middle(down, across, [start, end])?;
        let row = rows.start + down.len() / 2;
        let above = rows.start..row;
        let below = row + 1..rows.end;
        match middle {
            Middle::Above => self.cross(above, columns, [start, end])?,
            Middle::Below => self.cross(below, columns, [start, end])?,
            Middle::Taken(passed, operation) => {
                let column = columns.start + passed;
                let matched = operation == Operation::Match;
                let joint = if matched { End::Closed } else { End::InGap };
                self.cross(above, columns.start..column, [start, joint])?;
                self.push([row, column], operation);
                self.cross(below, column + usize::from(matched)..columns.end, [joint, end])?
            }
        };
        Ok(score)
    }

    fn middle(&self, down: &[u8], across: &[u8], [start, end]: [End; 2]) -> Result<(i64, Middle)> {
        let row = down.len() / 2;
        let reversed = |codes: &[u8]| codes.iter().rev().copied().collect::<Vec<_>>();
        let forward = sweep(self.space, self.scoring, &down[..row], across, start, self.count)?;
        let backward =
            sweep(self.space, self.scoring, &reversed(&down[row + 1..]), &reversed(across), end, self.count)?;
        let scores = &self.scoring.matrix.rows[usize::from(down[row])];

        let mut best = (i64::MIN, Middle::Above);
        let mut offer = |score: i64, middle: Middle| {
            if score > best.0 {
                best = (score, middle);
            }
        };
        if end == End::Free {
            offer(forward.best, Middle::Above);
        }
        if start == End::Free {
            offer(backward.best, Middle::Below);
        }
        for (passed, [h, gap]) in forward.last_row.into_iter().enumerate() {
            let left = across.len() - passed;
            if let Some(&code) = across.get(passed) {
                let score = h + i64::from(scores[usize::from(code)]) + backward.last_row[left - 1][0];
                offer(score, Middle::Taken(passed, Operation::Match));
            }
            // Both passes have paid for this gap's opening and for the middle letter.
            offer(
                gap + backward.last_row[left][1] + self.scoring.gap_first(),
                Middle::Taken(passed, Operation::Insertion),
            );
        }
        Ok(best)
    }
}
