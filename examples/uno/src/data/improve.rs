//! A folder of tables in the layout of the IMPROVE benchmark.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use einkorn_table::{Row, is_missing};

use super::measurements::Measurements;
use super::responses::{Collector, Side};
use super::table::{Columns, Table};
use super::{Features, Reading, synonyms};
use crate::{Error, Result};

pub const CELL: &str = "improve_sample_id";
pub const DRUG: &str = synonyms::IMPROVE_ID;
pub const DRUG_INFO: &str = "x_data/drug_info.tsv";
const GENES: &str = "cancer_gene_expression.tsv";
/// The benchmark's manual has the first name, and those of its models have the second.
const DESCRIPTORS: [&str; 2] = ["x_data/drug_mordred.tsv", "x_data/drug_mordred_descriptor.tsv"];
const RESPONSES: &str = "y_data/response.tsv";
const FOLDERS: [&str; 3] = ["x_data", "y_data", "splits"];

/// The folder that has `x_data`, which the download puts in `raw_data`.
pub fn root(folder: &Path) -> Option<PathBuf> {
    [folder.to_owned(), folder.join("raw_data")].into_iter().find(|root| root.join(FOLDERS[0]).is_dir())
}

pub fn files(root: &Path) -> Vec<PathBuf> {
    let entries = FOLDERS.iter().filter_map(|name| root.join(name).read_dir().ok()).flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

/// The cells of a row after its first that are not missing.
fn filled(row: &Row) -> usize {
    row.cells().skip(1).filter(|cell| !is_missing(cell)).count()
}

/// The places of the rows that head the genes: Ensembl's ids, Entrez's numbers and symbols, or fewer of them.
fn levels(rows: &[Row]) -> std::ops::Range<usize> {
    let most = rows.iter().map(filled).max().unwrap_or(0);
    let start = rows.iter().position(|row| 2 * filled(row) > most && !row.is_sentence()).unwrap_or(0);
    let has_names = |row: &Row| 2 * row.values() < filled(row);
    let is_level = |&place: &usize| {
        let label = rows[place].cell(0).to_lowercase();
        let is_labelled = is_missing(&label) || label == CELL || label.contains("entrez");
        let is_between = place == start + 1 && rows.get(place + 1).is_some_and(has_names);
        place == start || is_labelled || is_between || (place < start + 3 && has_names(&rows[place]))
    };
    start..start + (start..rows.len()).take(4).take_while(is_level).count()
}

/// Each of a row's headings in these columns, unless it is missing or comes twice.
fn distinct<'a>(level: &'a Row, columns: &[usize]) -> Vec<Option<&'a str>> {
    let mut counts = HashMap::new();
    columns.iter().for_each(|&column| *counts.entry(level.cell(column)).or_insert(0) += 1);
    let names = columns.iter().map(|&column| level.cell(column));
    names.map(|name| (counts[name] == 1 && !is_missing(name)).then_some(name)).collect()
}

/// A gene is named by its symbol, as in CANDLE's layout, or else by another of its headings. Each of them finds it.
fn genes(path: &Path, reading: Reading<'_>) -> Result<Table> {
    let mut records = reading.open(path, &[])?;
    let places = levels(records.reader.ahead());
    let mut levels = records.reader.ahead()[places.clone()].to_vec();
    let Some(top) = levels.first() else { return Err(records.table_error("it is empty")) };
    if top.values() >= filled(top) && !is_missing(top.cell(0)) && levels.len() == 1 && top.cell(0) != CELL {
        return Err(records.table_error(format_args!(
            "it has no header: put {CELL} and the genes' names above the numbers"
        )));
    }
    let id = levels
        .iter()
        .find_map(|level| level.cells().position(|cell| cell.eq_ignore_ascii_case(CELL)))
        .unwrap_or(0);
    records.cells = levels.iter().map(Row::width).max().unwrap_or(0);
    let is_gene = |&column: &usize| column != id && levels.iter().any(|level| !level.cell(column).is_empty());
    records.reader.skip(places.end, Some(places.start));
    let columns = Columns::new(&records, (0..records.cells).filter(is_gene));
    let mut table = Table::read(&mut records, id, &columns)?;
    let columns = columns.features;

    levels.sort_by_cached_key(|level| {
        (2 * level.values() >= filled(level), level.cell(columns[0]).starts_with("ENSG"))
    });
    let names: Vec<_> = levels.iter().map(|level| distinct(level, &columns)).collect();
    let name =
        |place: usize| names.iter().find_map(|names| names[place]).unwrap_or(levels[0].cell(columns[place]));
    table.name(&records, (0..columns.len()).map(|place| name(place).to_owned()))?;
    let aliases = names.iter().flat_map(|names| names.iter().zip(0..));
    table.aliases.extend(aliases.filter_map(|(name, place)| Some(((*name)?.to_owned(), place))));
    Ok(table)
}

pub fn features(root: &Path, reading: Reading<'_>) -> Result<Features> {
    let genes = genes(&root.join(FOLDERS[0]).join(GENES), reading)?;
    let name = DESCRIPTORS.into_iter().find(|name| root.join(name).exists()).unwrap_or(DESCRIPTORS[0]);
    let descriptors = Table::headed(reading.open(&root.join(name), &[DRUG])?, DRUG, "")?;
    Ok(Features { kinds: vec![vec![genes.into()], vec![descriptors.into()]], genes_file: GENES.to_owned() })
}

/// The side of each response that a split lists, by its number from 0.
fn sides(root: &Path, split: &str, reading: Reading<'_>) -> Result<HashMap<usize, Side>> {
    let mut sides = HashMap::new();
    for (ending, side) in [("train", Side::Training), ("val", Side::Validation)] {
        let mut records = reading.open(&root.join(FOLDERS[2]).join(format!("{split}_{ending}.txt")), &[])?;
        while records.reader.advance()? {
            let number =
                records.serial(0).and_then(|cell| cell.parse().ok()).filter(|_| records.row().width() == 1);
            let number =
                number.ok_or_else(|| records.error("it should be the number of one response, from 0"))?;
            if sides.insert(number, side).is_some() {
                return Err(records.error(format_args!("the split has response {number} twice")));
            }
        }
    }
    Ok(sides)
}

/// Every response that has an area counts, however poor its fit, as in the benchmark.
pub fn responses(
    root: &Path,
    split: Option<&str>,
    reading: Reading<'_>,
    into: &mut Collector<'_>,
) -> Result<()> {
    let sides = split.map(|split| sides(root, split, reading)).transpose()?;
    let path = root.join(RESPONSES);
    let names = [CELL, DRUG, "auc"];
    let mut records = reading.open(&path, &names)?;
    let [cell, drug, area] = records.columns(names)?;
    let measurements = Measurements::new(&records, &[])?;
    let mut count = 0;
    while records.advance(&[cell, drug])? {
        let side = sides.as_ref().map(|sides| sides.get(&count).copied());
        count += 1;
        if side == Some(None) {
            continue;
        }
        into.side = side.flatten();
        into.add_area(records.text(cell), records.text(drug), measurements.response(&records, area)?)?;
    }
    match sides.iter().flat_map(HashMap::keys).max() {
        Some(&last) if last >= count => Err(Error::file(
            &path,
            None,
            format_args!("it has {count} responses, and the split lists number {last}"),
        )),
        _ => Ok(()),
    }
}
