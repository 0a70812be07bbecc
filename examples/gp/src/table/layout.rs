//! Which character parts the cells, and which row is the header.

use std::collections::{BTreeMap, BTreeSet};

use super::number::Reading;
use super::rows::{Row, split};

/// A comma comes last, since it may be a decimal mark among the others.
const SEPARATORS: [u8; 3] = [b';', b'\t', b','];
/// What programs write for a number that they lack.
const MISSING: [&str; 10] = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "-", "?"];
/// The rows that are looked at.
const SAMPLE: usize = 200;

pub(super) struct Layout {
    pub separator: u8,
    /// Among the rows that are not blank.
    pub header: usize,
}

/// The evidence for a layout, from the strongest down.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Evidence {
    expected_names: usize,
    /// Rows of numbers follow, and are no wider than the header.
    fits: bool,
    /// Those rows have several cells, or without them the header has.
    several_columns: bool,
}

impl Layout {
    pub fn find(text: &str, expected: &[&str]) -> Result<Self, String> {
        let (mut candidates, mut damage) = (Vec::new(), None);
        for separator in SEPARATORS {
            let sample = split(text, separator).take(SAMPLE);
            let rows: Vec<_> =
                sample.map_while(|row| row.map_err(|error| damage = Some(error)).ok()).collect();
            candidates.extend(
                header(&rows, expected).map(|(evidence, header)| (evidence, Self { separator, header })),
            );
        }
        let best = candidates.into_iter().rev().max_by(|a, b| a.0.cmp(&b.0));
        let reason = if text.trim().is_empty() {
            "it is empty"
        } else {
            "it has no header: put the columns' names above the numbers"
        };
        best.map(|(_, layout)| layout).ok_or_else(|| damage.unwrap_or_else(|| reason.to_owned()))
    }
}

fn numbers(row: &Row) -> usize {
    row.cells().filter(|cell| Reading::of(cell).is_some()).count()
}

/// The most frequent, and of those the largest.
fn usual(values: impl Iterator<Item = usize>) -> Option<usize> {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).map(|(value, _)| value)
}

fn header(rows: &[Row], expected: &[&str]) -> Option<(Evidence, usize)> {
    let numeric = || rows.iter().filter(|row| numbers(row) > 0);
    let (width, count) = (usual(numeric().map(Row::width)), usual(numeric().map(numbers)));
    // Rows with a bad cell may lie between the header and the first whole one.
    let is_whole = |row: &Row| Some(numbers(row)) >= count.or(Some(1)) && Some(row.width()) <= width;
    let above = &rows[..rows.iter().position(is_whole).unwrap_or(rows.len())];
    let judge = |(index, row): (usize, &Row)| {
        let names: Vec<_> = row.headings().filter(|cell| !cell.is_empty()).collect();
        let distinct: BTreeSet<_> = names.iter().collect();
        let evidence = Evidence {
            expected_names: expected.iter().filter(|name| distinct.contains(name)).count(),
            fits: width.is_some_and(|width| row.len() >= width && 2 * names.len() >= width),
            several_columns: width.unwrap_or(row.width()).min(row.len()) > 1,
        };
        // Of rows of words the last is the header, and those above it a title. With numbers among the names, the first is.
        let words = numbers(row) == 0 && !names.iter().any(|name| MISSING.contains(name));
        let place = if words && width.is_some() { index } else { usize::MAX - index };
        (
            evidence,
            names.len().min(width.unwrap_or(usize::MAX)) > 1,
            words,
            distinct.len() == names.len(),
            place,
            index,
        )
    };
    above.iter().enumerate().map(judge).max().map(|(evidence, .., index)| (evidence, index))
}
