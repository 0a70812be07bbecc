//! A folder of tables in CANDLE's layout.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::features::Table;
use super::sheet::Sheet;
use super::{Collector, Features, dilution};
use crate::architecture::MAX_WIDTH;
use crate::error::quoted;
use crate::{Error, Result, Setting};

/// In the order of preference.
const GENES: [&str; 2] = ["combined_rnaseq_data_lincs1000", "combined_rnaseq_data"];
const SCALED: &str = "_source_scale";
const PUBCHEM: &str = "Combined_PubChem";
const SETS: [&str; 2] = [PUBCHEM, "NCI60"];
const DRUG_INFO: &str = "drug_info";
const GROWTH: &str = "rescaled_combined_single_drug_growth";
const PAIRS: &str = "ComboDrugGrowth_Nov2017.csv";
const CELL_NAMES: &str = "NCI60_CELLNAME_to_Combo.txt";
const AREAS: &str = "combined_single_response_agg";
/// A curve counts if its fit has at least this R², and its EC50 at most this standard error.
const GOOD_FIT: [f32; 2] = [0.3, 3.0];

/// Those of the files that the folder has, of which there must be one.
fn present(folder: &Path, names: &[impl AsRef<str>]) -> Result<Vec<(usize, PathBuf)>> {
    let found: Vec<_> = names
        .iter()
        .map(|name| folder.join(name.as_ref()))
        .enumerate()
        .filter(|(_, path)| path.exists())
        .collect();
    match found.is_empty() {
        true if !folder.is_dir() => Err(Error::file(folder, None, "there is no such folder")),
        true => Err(Error::file(
            folder,
            None,
            format_args!(
                "it has no file {}",
                names.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(" or ")
            ),
        )),
        false => Ok(found),
    }
}

fn rows(mut sheet: Sheet, id: usize, columns: Vec<(usize, String)>, mut has_row: bool) -> Result<Table> {
    let (mut table, mut row) = (Table::default(), Vec::new());
    let cells = if has_row { sheet.row.len() } else { sheet.heading.len() };
    if !(1..=MAX_WIDTH).contains(&columns.len()) {
        return Err(sheet.error(format_args!(
            "it has {} features, and should have from 1 to {MAX_WIDTH}",
            columns.len()
        )));
    } else if let Some((_, name)) = columns.iter().find(|(_, name)| !table.columns.insert(name.clone())) {
        return Err(sheet.error(format_args!("the column {} comes twice", quoted(name))));
    }
    while std::mem::take(&mut has_row) || sheet.advance_loosely()? {
        sheet.require_cells(cells)?;
        for &(column, _) in &columns {
            row.push(sheet.number(column)?.unwrap_or(f32::NAN));
        }
        table.push(sheet.text(id).ok_or_else(|| sheet.error("the row has no id"))?, row.drain(..));
    }
    if table.ids.is_empty() { Err(sheet.error("it has no rows")) } else { Ok(table) }
}

fn headed(path: &Path, id: &str) -> Result<Table> {
    let sheet = Sheet::open(path)?;
    let (id, label) = (sheet.column(&[id])?, sheet.find(&["Cancer_type_id"]));
    let columns = sheet
        .heading
        .iter()
        .cloned()
        .enumerate()
        .filter(|(column, name)| *column != id && Some(*column) != label && !name.is_empty())
        .collect();
    rows(sheet, id, columns, false)
}

/// Both kinds side by side, for the drugs that have both.
fn fingerprints(folder: &Path, set: &str) -> Result<Table> {
    let [first, second] = ["PFP", "ECFP"].map(|kind| {
        let mut sheet = Sheet::open(&folder.join(format!("{set}_dragon7_{kind}.tsv")))?;
        if !sheet.advance_loosely()? {
            return Err(sheet.error("it has no rows after its first line"));
        }
        let columns = (1..sheet.row.len()).map(|bit| (bit, format!("{kind}.{bit}"))).collect();
        rows(sheet, 0, columns, true)
    });
    let (first, second) = (first?, second?);
    let mut both =
        Table { columns: first.columns.iter().chain(&second.columns).cloned().collect(), ..Table::default() };
    for id in &first.ids {
        if let Some((left, right)) = first.row(id).zip(second.row(id)) {
            both.push(id, left.iter().chain(right).copied());
        }
    }
    Ok(both)
}

/// Each drug's id, and its key in the PubChem set.
fn pubchem_keys(folder: &Path) -> Result<Vec<(String, String)>> {
    let (mut sheet, mut keys) = (Sheet::open(&folder.join(DRUG_INFO))?, Vec::new());
    let [id, compound] = sheet.columns(["ID", "PUBCHEM"])?;
    while sheet.advance()? {
        keys.extend(
            sheet
                .text(id)
                .zip(sheet.text(compound))
                .map(|(id, compound)| (id.to_owned(), format!("PubChem.CID.{compound}"))),
        );
    }
    Ok(keys)
}

/// The sets' rows one after another, under the drugs' ids. A column that a set lacks is missing there.
fn stacked(sets: &[(&str, Table)], keys: &[(String, String)]) -> Table {
    let mut all = Table {
        columns: sets.iter().flat_map(|(_, table)| table.columns.iter().cloned()).collect(),
        ..Table::default()
    };
    for (set, table) in sets {
        let places: Vec<_> = all.columns.iter().map(|name| table.columns.get_index_of(name)).collect();
        let ids: Vec<_> = if *set == PUBCHEM {
            keys.iter().map(|(id, key)| (id, key)).collect()
        } else {
            table.ids.iter().zip(&table.ids).collect()
        };
        for (id, row) in ids.into_iter().filter_map(|(id, key)| Some((id, table.row(key)?))) {
            all.push(id, places.iter().map(|place| place.map_or(f32::NAN, |place| row[place])));
        }
    }
    all
}

impl Features {
    /// Whether a file has the name of one of the layout's tables.
    #[doc(hidden)]
    pub fn is_table(path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_set = |set: &&str| {
            ["descriptors", "PFP", "ECFP"].iter().any(|kind| name == format!("{set}_dragon7_{kind}.tsv"))
        };
        GENES.contains(&name.trim_end_matches(SCALED))
            || SETS.iter().any(is_set)
            || [DRUG_INFO, GROWTH, PAIRS, CELL_NAMES, AREAS].contains(&&*name)
    }

    /// Reads the tables that a setting uses from a folder in CANDLE's layout.
    pub fn read(folder: &Path, setting: Setting) -> Result<Self> {
        let (scaled, plain) = (GENES.map(|name| format!("{name}{SCALED}")), GENES.map(str::to_owned));
        let names = if setting == Setting::Auc { [scaled, plain] } else { [plain, scaled] }.concat();
        let (choice, path) = present(folder, &names)?.swap_remove(0);
        let mut tables = vec![headed(&path, "Sample")?];

        let sets = present(folder, &SETS.map(|set| format!("{set}_dragon7_descriptors.tsv")))?;
        let keys = if SETS[sets[0].0] == PUBCHEM { pubchem_keys(folder)? } else { Vec::new() };
        for kind in 1..setting.kinds() {
            let read = |(set, path): &(usize, PathBuf)| {
                Ok((
                    SETS[*set],
                    if kind == 1 { headed(path, "NAME") } else { fingerprints(folder, SETS[*set]) }?,
                ))
            };
            tables.push(stacked(&sets.iter().map(read).collect::<Result<Vec<_>>>()?, &keys));
        }
        if tables[1].ids.is_empty() {
            return Err(Error::file(
                &folder.join(DRUG_INFO),
                None,
                "none of its PUBCHEM numbers has descriptors",
            ));
        }
        Ok(Self { tables, genes_are_scaled: names[choice].ends_with(SCALED) })
    }
}

pub(super) fn read_responses(folder: &Path, setting: Setting, into: &mut Collector<'_>) -> Result<()> {
    let names: &[&str] = match setting {
        Setting::Pairs => &[GROWTH, PAIRS],
        Setting::Single => &[GROWTH],
        Setting::Auc => &[AREAS],
    };
    present(folder, names)?.into_iter().try_for_each(|(name, path)| match names[name] {
        GROWTH => growth(Sheet::open(&path)?, into),
        PAIRS => pairs(Sheet::open(&path)?, Sheet::open(&folder.join(CELL_NAMES))?, into),
        _ => areas(Sheet::open(&path)?, into),
    })
}

fn growth(mut sheet: Sheet, into: &mut Collector<'_>) -> Result<()> {
    let [cell, drug, concentration, growth] =
        sheet.columns(["CELLNAME", "DRUG_ID", "LOG_CONCENTRATION", "GROWTH"])?;
    while sheet.advance()? {
        match (sheet.text(cell), sheet.text(drug), sheet.number(concentration)?, sheet.number(growth)?) {
            (Some(cell), Some(drug), Some(concentration), Some(growth)) => {
                into.add(cell, (drug, -concentration), None, growth / 100.0)
            }
            _ => into.tally.unusable += 1,
        }
    }
    Ok(())
}

fn pairs(mut sheet: Sheet, mut names: Sheet, into: &mut Collector<'_>) -> Result<()> {
    let ([name, id], mut cells) = (names.columns(["Name", "NCI60.ID"])?, HashMap::new());
    while names.advance()? {
        cells.extend(names.text(name).zip(names.text(id)).map(|(name, id)| (name.to_owned(), id.to_owned())));
    }
    let [cell, growth, valid] = sheet.columns(["CELLNAME", "PERCENTGROWTH", "VALID"])?;
    let slots = [sheet.columns(["NSC1", "CONC1"])?, sheet.columns(["NSC2", "CONC2"])?];
    while sheet.advance_loosely()? {
        // CANDLE passes over this file's broken rows too.
        if sheet.row.len() != sheet.heading.len() || sheet.text(valid) != Some("Y") {
            into.tally.unusable += 1;
            continue;
        }
        let [first, second] = slots.map(|[drug, concentration]| {
            let dose = sheet.number(concentration)?.filter(|&molar| molar > 0.0).map(dilution);
            Ok::<_, Error>(sheet.text(drug).map(|number| (format!("NSC.{number}"), dose)))
        });
        match (sheet.text(cell), first?, second?, sheet.number(growth)?) {
            (Some(cell), Some((drug, Some(dose))), second @ (None | Some((_, Some(_)))), Some(growth)) => {
                let second = second.as_ref().and_then(|(drug, dose)| Some((drug.as_str(), (*dose)?)));
                into.add(cells.get(cell).map_or(cell, String::as_str), (&drug, dose), second, growth / 100.0);
            }
            _ => into.tally.unusable += 1,
        }
    }
    Ok(())
}

fn areas(mut sheet: Sheet, into: &mut Collector<'_>) -> Result<()> {
    let [cell, drug, area, fit, error] = sheet.columns(["CELL", "DRUG", "AUC", "R2fit", "EC50se"])?;
    while sheet.advance()? {
        let is_good = sheet
            .unbounded(fit)?
            .zip(sheet.unbounded(error)?)
            .is_some_and(|(fit, error)| fit >= GOOD_FIT[0] && error <= GOOD_FIT[1]);
        match (sheet.text(cell), sheet.text(drug), if is_good { sheet.number(area)? } else { None }) {
            (Some(cell), Some(drug), Some(area)) => into.add(cell, (drug, 0.0), None, area),
            _ => into.tally.unusable += 1,
        }
    }
    Ok(())
}
