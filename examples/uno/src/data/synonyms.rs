//! What a folder's table about drugs says of their identity.

use std::path::{Path, PathBuf};

use super::Reading;
use super::reading::letters;
use crate::Result;

/// The heading of the drugs' ids in the IMPROVE benchmark.
pub const IMPROVE_ID: &str = "improve_chem_id";
/// The headings of the drugs' ids, in the order of preference.
const IDS: [&str; 7] = [IMPROVE_ID, "ID", "DRUG_ID", "DrugID", "DRUG", "NAME", "DRUG_NAME"];
/// What the heading of a column that identifies a compound has in it, or else all that it is.
const KEYS: [&str; 5] = ["pubchem", "inchi", "smiles", "chembl", "drugbank"];
const SHORT_KEYS: [&str; 4] = ["cid", "cas", "casrn", "casnumber"];
/// These identify one in a table that has nothing better.
const NAMES: [&str; 4] = ["name", "drugname", "cleanname", "compoundname"];
/// What catalogues write where they know no key. Drugs that share such a word are not one compound.
const PLACEHOLDERS: [&str; 6] = ["0", "-1", "none", "several", "unknown", "restricted"];

/// The table in its usual place, or else those beside that place whose names are much the same.
pub fn files(usual: &Path) -> Vec<PathBuf> {
    let folder = usual.parent().and_then(|folder| folder.read_dir().ok());
    let is_alike = |path: &PathBuf| {
        let name = letters(&path.file_name().unwrap_or_default().to_string_lossy());
        name.starts_with("druginfo") || name.starts_with("drugsmiles")
    };
    let mut files: Vec<_> = match usual.exists() {
        true => vec![usual.to_owned()],
        false => folder.into_iter().flatten().flatten().map(|entry| entry.path()).filter(is_alike).collect(),
    };
    files.retain(|path| path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0));
    files
}

/// Drugs' ids, each with one of its keys and that key's column.
#[derive(Default)]
pub struct Synonyms(pub Vec<(String, (usize, String))>);

impl Synonyms {
    pub fn read(usual: &Path, reading: Reading<'_>) -> Result<Self> {
        let mut this = Self::default();
        files(usual).iter().try_for_each(|path| this.add(path, reading))?;
        Ok(this)
    }

    fn add(&mut self, path: &Path, reading: Reading<'_>) -> Result<()> {
        // What there is to note of this table has been noted, if features depend on it.
        let quiet = Reading { listener: None, ..reading };
        let mut records = quiet.open(path, &[&IDS[..], &KEYS, &SHORT_KEYS].concat())?;
        let header = records.reader.header().clone();
        let id = IDS.iter().find_map(|name| header.find(name).transpose()).transpose()?;
        let columns = |is_key: fn(&str) -> bool| -> Vec<_> {
            (0..header.names().len()).filter(|&column| is_key(&letters(header.cell(column)))).collect()
        };
        let mut keys =
            columns(|name| KEYS.iter().any(|key| name.contains(key)) || SHORT_KEYS.contains(&name));
        if keys.is_empty() {
            keys = columns(|name| NAMES.contains(&name));
        }
        let Some(id) = id.filter(|&id| keys.iter().any(|&key| key != id)) else {
            return Err(records.table_error(
                "it does not tell which drugs are one compound, so validation could share some with training: give it the columns ID and PUBCHEM, INCHIKEY or SMILES, or move it away",
            ));
        };
        while records.advance_loosely(&[id])? {
            for &column in &keys {
                let key = records.serial(column);
                let key = key.filter(|key| !PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(key)));
                let found = records.text(id).zip(key);
                self.0.extend(found.map(|(id, key)| (id.to_owned(), (column, key.to_owned()))));
            }
        }
        Ok(())
    }
}
