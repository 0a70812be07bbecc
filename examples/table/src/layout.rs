//! Which row is the header, and which rows are no data.

use std::collections::{BTreeMap, BTreeSet};

use crate::Row;
use crate::cell::is_missing;
use crate::date::Written;
use crate::header::headings;
use crate::number::Reading;
use crate::units::is_unit;

const NO_HEADER: &str = "it has no header: put the columns' names above the numbers";

fn is_value(cell: &str) -> bool {
    Reading::of(cell).is_some() || Written::of(cell).is_some()
}

fn is_word(cell: &str) -> bool {
    !is_missing(cell) && !is_value(cell)
}

/// The most frequent, and of those the largest.
fn usual(numbers: impl Iterator<Item = usize>) -> Option<usize> {
    let mut counts = BTreeMap::new();
    numbers.for_each(|number| *counts.entry(number).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).map(|(number, _)| number)
}

fn has_distinct_names(row: &Row) -> bool {
    let mut seen = BTreeSet::new();
    headings(row).all(|name| name.is_empty() || seen.insert(name))
}

/// Whether a row has a unit above a value of the next. An id such as `A` is none.
pub(crate) fn has_units_for(row: &Row, next: &Row) -> bool {
    is_units(row) && row.cells().zip(next.cells()).any(|(cell, below)| is_unit(cell) && !is_word(below))
}

/// Whether a row holds nothing but units, and marks for columns that have none.
fn is_units(row: &Row) -> bool {
    let units = row.cells().filter(|cell| is_unit(cell)).count();
    units > 0 && row.cells().all(|cell| is_unit(cell) || is_missing(cell) || cell == "1")
}

/// Whether a row that has numbers for names is more like the rows below it than like a header.
fn is_observation(row: &Row, below: &[Row]) -> bool {
    let number = |cell| match Reading::of(cell)? {
        Reading::Sure(value, _) | Reading::Either { fraction: value, .. } => Some(value),
    };
    let names: Vec<_> =
        row.cells().enumerate().filter_map(|(column, cell)| Some((column, number(cell)?))).collect();
    let is_in_range = |&(column, name): &(usize, f64)| {
        let cells = below.iter().filter_map(|row| number(row.cell(column)));
        let (low, high) = cells.fold((f64::MAX, f64::MIN), |(low, high), x| (low.min(x), high.max(x)));
        (low - (high - low)..=high + (high - low)).contains(&name)
    };
    // pandas numbers the columns that have no names, and leaves its index without one.
    let is_counting = names.iter().zip(0..).all(|(name, place)| name.1 == f64::from(place));
    let has_index = row.cell(0).is_empty()
        && below.iter().zip(0..).all(|(row, place)| number(row.cell(0)) == Some(f64::from(place)));
    if row.cells().any(is_word) {
        // One word above a number may be a bad cell, but two are headings.
        let headings =
            row.cells().zip(below[0].cells()).filter(|&(name, cell)| is_word(name) && is_value(cell));
        headings.count() < 2 && !is_counting && names.iter().all(is_in_range)
    } else {
        let has_labels = row.cell(0).is_empty() && below.iter().all(|row| is_word(row.cell(0)));
        !has_index && !has_labels
    }
}

/// The header's place among a table's first rows. A row that has `expected` names is it. Or else it is the last above the
/// data that names all of its columns, since a title may come before.
pub(crate) fn find_header(rows: &[Row], expected: &[&str]) -> Result<usize, String> {
    let counts: Vec<_> = rows.iter().map(Row::values).collect();
    let data = || rows.iter().zip(&counts).filter(|(_, count)| **count > 0);
    let count = usual(data().map(|(_, &count)| count)).unwrap_or(1);
    let width = usual(data().filter(|(_, own)| **own == count).map(|(row, _)| row.width()));
    // Rows with a bad cell may lie between the header and the first whole one.
    let first = (0..rows.len()).find(|&at| counts[at] >= count && Some(rows[at].width()) <= width);
    let matches = |at: usize| {
        expected.iter().filter(|name| headings(&rows[at]).any(|own| own.eq_ignore_ascii_case(name))).count()
    };
    let is_named = |&at: &usize| {
        // A header whose other names are numbers passes for the first row of data.
        matches(at) > 0 && (first.is_none_or(|first| at <= first) || counts[at] == 0)
    };
    let named = (0..rows.len())
        .filter(is_named)
        .min_by_key(|&at| (usize::MAX - matches(at), Some(rows[at].len()) < width));
    if let Some(at) = named {
        return Ok(at);
    }

    let (Some(first), Some(width)) = (first, width) else {
        let widest = (0..rows.len()).min_by_key(|&at| usize::MAX - rows[at].width());
        return widest.ok_or_else(|| "it is empty".to_owned());
    };
    let covered = |row: &Row| {
        rows[first]
            .cells()
            .zip(headings(row))
            .filter(|(value, name)| is_value(value) && !is_missing(name))
            .count()
    };
    let judge = |&at: &usize| {
        let row = &rows[at];
        let is_words = counts[at] == 0;
        let is_long_enough = row.len() >= width && 2 * covered(row) >= count;
        // Rows with numbers among their words are bad data, if they follow the header.
        let place = if is_words { at } else { first - at };
        (
            is_long_enough,
            covered(row).min(count - usize::from(count > 2)),
            is_words,
            has_distinct_names(row) || is_units(row),
            place,
        )
    };
    let at = (0..first).max_by_key(judge).ok_or(NO_HEADER)?;
    if counts[at] > 0 && is_observation(&rows[at], &rows[first..]) {
        return Err(NO_HEADER.to_owned());
    }

    let (lower, Some(upper)) = (&rows[at], at.checked_sub(1).map(|above| &rows[above])) else {
        return Ok(at);
    };
    let could_be_header = upper.number + 1 == lower.number
        && upper.width() == width
        && covered(upper) >= covered(lower)
        && counts[at - 1] == 0
        && has_distinct_names(upper)
        && (!upper.is_spaced() || lower.is_spaced());
    if could_be_header && is_units(lower) {
        Ok(at - 1)
    } else if could_be_header
        && width > 1
        && (width > 2 || lower.cells().any(|cell| cell.len() > 1 && is_unit(cell)))
    {
        Err(format!(
            "row {} or row {} could be the header: delete the one that has units or a title, or name the header (--header-row)",
            upper.number, lower.number
        ))
    } else {
        Ok(at)
    }
}

impl Row {
    /// Whether it looks like a comment: it begins with `# `, or is one cell that begins with `#`.
    #[inline]
    pub fn is_comment(&self) -> bool {
        let first = self.cell(0);
        first.starts_with('#') && !is_missing(first) && (first.starts_with("# ") || self.width() == 1)
    }

    /// Whether it begins with an id such as `# 12`, and has more cells.
    pub(crate) fn is_numbered(&self) -> bool {
        self.width() > 1 && self.cell(0).strip_prefix("# ").is_some_and(|rest| rest.parse::<u64>().is_ok())
    }

    /// Whether it is a sentence, which its commas may have divided into cells.
    pub fn is_sentence(&self) -> bool {
        let first = self.cell(0);
        let has_words = first.bytes().any(|byte| matches!(byte, b' ' | b':')) && is_word(first);
        has_words && (self.width() == 1 || (self.is_spaced() && self.cells().all(is_word)))
    }

    /// Whether a cell is a number or a date.
    pub fn has_value(&self, column: usize) -> bool {
        is_value(self.cell(column))
    }

    /// How many of its cells are numbers or dates.
    pub fn values(&self) -> usize {
        self.cells().filter(|cell| is_value(cell)).count()
    }
}
