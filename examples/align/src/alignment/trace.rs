//! The best path through a small box, from a record of each cell's choices.

use crate::kernels::striped::End;
use crate::{Operation, Scoring};

const NEVER: i64 = i64::MIN / 4 * 3;

#[derive(Clone, Copy, Default)]
struct Choices {
    /// The column that gave H, unless a path begins here.
    last: Option<Operation>,
    /// Whether the gaps that end here, down the rows and across them, have a letter before.
    longer: [bool; 2],
}

/// Its score, and its columns with the letters that come before each.
pub fn trace(
    scoring: &Scoring,
    down: &[u8],
    across: &[u8],
    [start, end]: [End; 2],
) -> (i64, Vec<([usize; 2], Operation)>) {
    let first = scoring.gap_first();
    let extend = scoring.gap_extend();
    let width = across.len() + 1;
    let mut choices = vec![Choices::default(); (down.len() + 1) * width];
    // H and F of the row before.
    let mut edges = vec![[NEVER; 2]; width];
    let mut best = (0, [0, 0]);
    for (row, choices) in choices.chunks_mut(width).enumerate() {
        let scores = row.checked_sub(1).map(|row| &scoring.matrix.rows[usize::from(down[row])]);
        let mut diagonal = NEVER;
        let mut h = NEVER;
        let mut e = NEVER;
        for (column, (choice, edge)) in choices.iter_mut().zip(&mut edges).enumerate() {
            let corner = row == 0 && column == 0;
            let [above, gap] = *edge;
            let longer = [gap - extend > above - first, e - extend > h - first];
            let f = if corner && start == End::InGap { 0 } else { (gap - extend).max(above - first) };
            e = (e - extend).max(h - first);
            let score = scores
                .zip(column.checked_sub(1))
                .map_or(0, |(scores, column)| scores[usize::from(across[column])]);
            let mut last = None;
            let matched = diagonal + i64::from(score);
            h = if corner || start == End::Free { 0 } else { NEVER };
            for (value, operation) in
                [(matched, Operation::Match), (f, Operation::Insertion), (e, Operation::Deletion)]
            {
                if value > h {
                    (h, last) = (value, Some(operation));
                }
            }
            if h > best.0 {
                best = (h, [row, column]);
            }
            (*choice, *edge, diagonal) = (Choices { last, longer }, [h, f], above);
        }
    }

    let [h, f] = edges[across.len()];
    let corner = [down.len(), across.len()];
    let ((score, [mut row, mut column]), mut gap) = match end {
        End::Free => (best, None),
        End::InGap if f + scoring.gap_open() > h => {
            ((f + scoring.gap_open(), corner), Some(Operation::Insertion))
        }
        _ => ((h, corner), None),
    };
    let mut steps = Vec::new();
    while let Choices { last, longer } = choices[row * width + column]
        && let Some(operation) = gap.or(last).filter(|_| row + column > 0)
    {
        gap = Some(operation).filter(|_| [false, longer[0], longer[1]][operation as usize]);
        row -= usize::from(operation != Operation::Deletion);
        column -= usize::from(operation != Operation::Insertion);
        steps.push(([row, column], operation));
    }
    steps.reverse();
    (score, steps)
}
