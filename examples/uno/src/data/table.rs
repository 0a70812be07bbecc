//! One file of features.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use einkorn_table::{Row, is_missing, quoted};
use indexmap::{IndexMap, IndexSet};

use super::reading::Records;
use crate::Result;
use crate::architecture::MAX_WIDTH;

/// Numbers by id and column. One that is missing is a NaN.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub file: String,
    pub ids: IndexSet<String>,
    /// The place of each feature that a new model takes.
    pub columns: IndexMap<String, usize>,
    /// Other names by which a model may know a column.
    pub aliases: HashMap<String, usize>,
    /// The rows whose id comes again with other values, and a message for each.
    pub conflicts: BTreeMap<usize, String>,
    /// The rows that look like totals or comments. They are data only if a response names them.
    pub remarks: BTreeSet<usize>,
    width: usize,
    values: Vec<f32>,
}

pub fn are_equal(one: &[f32], other: &[f32]) -> bool {
    one.iter().zip(other).all(|(one, other)| one == other || (one.is_nan() && other.is_nan()))
}

/// A cell's number, or 1 and 0 for `True` and `False`, which some descriptors are.
#[inline]
fn feature(records: &Records<'_>, column: usize) -> Result<f32> {
    let number = records.number(column).map(|number| number.unwrap_or(f32::NAN));
    number.or_else(|error| truth(records.row().cell(column)).ok_or(error))
}

fn truth(cell: &str) -> Option<f32> {
    ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(cell)).map(|value| value as f32)
}

/// The columns of a file that are not its ids.
pub struct Columns {
    pub features: Vec<usize>,
    /// Those that have text and no numbers in the first rows, such as a tissue's name or remarks.
    texts: Vec<usize>,
}

impl Columns {
    pub(super) fn new(records: &Records<'_>, columns: impl Iterator<Item = usize>) -> Self {
        let rows = records.reader.ahead();
        let is_text = |&column: &usize| {
            let is_number = |row: &Row| row.has_value(column) || truth(row.cell(column)).is_some();
            let is_word = |row: &Row| {
                row.cell(column).starts_with(char::is_alphabetic) && !is_missing(row.cell(column))
            };
            !rows.iter().any(is_number) && rows.iter().any(is_word)
        };
        let (texts, features): (Vec<_>, _) = columns.partition(is_text);
        for &column in &texts {
            let name = quoted(records.reader.header().cell(column));
            records.reading.note(format_args!(
                "{}: column {} ({name}) has text, and is left out",
                records.file(),
                column + 1
            ));
        }
        Self { features, texts }
    }
}

impl Table {
    /// `values` has a row for each id.
    pub fn new(ids: IndexSet<String>, names: impl Iterator<Item = String>, values: Vec<f32>) -> Self {
        let columns: IndexMap<_, _> = names.zip(0..).collect();
        Self { ids, width: columns.len(), columns, values, ..Self::default() }
    }

    /// Reads the rows, with the id and the features in these columns. The features are yet to be named.
    pub(super) fn read(records: &mut Records<'_>, id: usize, columns: &Columns) -> Result<Self> {
        let Columns { features, texts } = columns;
        let width = features.len();
        if !(1..=MAX_WIDTH).contains(&width) {
            return Err(records.table_error(format_args!(
                "it has {width} features, and should have from 1 to {MAX_WIDTH}"
            )));
        }
        let mut table = Self { file: records.file().to_owned(), width, ..Self::default() };
        let mut values = vec![0.0; width];
        let mut lines = Vec::new();
        while records.advance(&[id])? {
            let is_remark = records.row().is_summary() || records.row().cell(id).starts_with("# ");
            let read = values
                .iter_mut()
                .zip(features)
                .try_for_each(|(value, &column)| feature(records, column).map(|number| *value = number));
            if read.is_err() && is_remark {
                records.pass_over();
                continue;
            }
            read?;
            if let Some(&column) = texts.iter().find(|&&column| !is_remark && records.row().has_value(column))
            {
                return Err(records.cell_error(column, "is a number, and the cells above it have text"));
            }
            let name = records.text(id).ok_or_else(|| records.error("the row has no id"))?;
            let line = records.row().number;
            let (row, is_new) = table.ids.insert_full(name.to_owned());
            if is_new {
                table.values.extend(&values);
                table.remarks.extend(is_remark.then_some(row));
                lines.push(line);
            } else if !are_equal(table.row(row), &values) {
                let file = &table.file;
                let first = lines[row];
                let name = quoted(name);
                let conflict = format!(
                    "{file}: rows {first} and {line} have the same id {name} and differ: delete or rename one"
                );
                table.conflicts.entry(row).or_insert(conflict);
            }
        }
        if table.ids.is_empty() { Err(records.table_error("it has no rows")) } else { Ok(table) }
    }

    /// Reads a table whose header names the ids' column and the features. Another column may be `left_out`.
    pub(super) fn headed(mut records: Records<'_>, id: &str, left_out: &str) -> Result<Self> {
        let header = records.reader.header().clone();
        let has_index = header.find(id)?.is_none() && header.cell(0).is_empty();
        let id = if has_index { 0 } else { header.column(id)? };
        let left_out = header.find(left_out)?;
        let is_feature =
            |&column: &usize| column != id && Some(column) != left_out && !header.cell(column).is_empty();
        let columns = Columns::new(&records, (0..header.names().len()).filter(is_feature));
        let mut table = Self::read(&mut records, id, &columns)?;
        table.name(&records, columns.features.iter().map(|&column| header.cell(column).to_owned()))?;
        // An index that pandas has named is no feature, though a model of version 1 has it as one.
        let is_index = |_: &String, place: &mut usize| header.names()[columns.features[*place]].is_empty();
        if columns.features.iter().any(|&column| !header.names()[column].is_empty()) {
            table.aliases.extend(table.columns.extract_if(.., is_index));
        }
        Ok(table)
    }

    /// Names the features, in their order.
    pub(super) fn name(&mut self, records: &Records<'_>, names: impl Iterator<Item = String>) -> Result<()> {
        for (place, name) in names.enumerate() {
            if self.columns.insert(name.clone(), place).is_some() {
                return Err(records.table_error(format_args!("the column {} comes twice", quoted(&name))));
            }
        }
        if self.columns.is_empty() { Err(records.table_error("it has 0 features")) } else { Ok(()) }
    }

    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.width..][..self.width]
    }

    /// Whether a row has a value at any of these places.
    pub fn has_value(&self, row: usize, mut places: impl Iterator<Item = usize>) -> bool {
        places.any(|place| !self.row(row)[place].is_nan())
    }

    pub fn place(&self, name: &str) -> Option<usize> {
        self.columns.get(name).or_else(|| self.aliases.get(name)).copied()
    }
}
