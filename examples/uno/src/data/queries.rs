//! What a model is asked.

use std::path::Path;

use super::sheet::Sheet;
use super::{Inputs, Sample};
use crate::error::quoted;
use crate::{Error, Result, Setting};

/// A cell, and one drug or two.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Query {
    /// The cell's id.
    pub cell: String,
    /// Each drug's id, and its dose as −log10 of the molar concentration. The AUC setting takes no notice of the dose.
    pub drugs: Vec<(String, f32)>,
    /// The response, if it is known.
    pub target: Option<f32>,
}

impl Query {
    /// For one drug.
    pub fn new(cell: impl Into<String>, drug: impl Into<String>, dose: f32) -> Self {
        Self { cell: cell.into(), drugs: vec![(drug.into(), dose)], target: None }
    }

    /// With a second.
    #[must_use]
    pub fn and(mut self, drug: impl Into<String>, dose: f32) -> Self {
        self.drugs.push((drug.into(), dose));
        self
    }

    pub(crate) fn sample(&self, inputs: &Inputs, setting: Setting) -> Result<Sample, String> {
        let cell = inputs
            .cells
            .get_index_of(&self.cell)
            .ok_or_else(|| format!("the cell {} is unknown: it has no genes", quoted(&self.cell)))?;
        let slot = |(drug, dose): &(String, f32)| match inputs.drugs.get_index_of(drug) {
            Some(row) if dose.is_finite() => Ok((row as u32, *dose)),
            Some(_) => Err(format!("the dose of {} is not finite", quoted(drug))),
            None => {
                Err(format!("the drug {} is unknown: it lacks descriptors or fingerprints", quoted(drug)))
            }
        };
        let (first, second) = match &self.drugs[..] {
            [first] => (slot(first)?, None),
            [first, second] if setting == Setting::Pairs => (slot(first)?, Some(slot(second)?)),
            drugs => {
                return Err(format!(
                    "there are {} drugs, and the model takes at most {}",
                    drugs.len(),
                    setting.drugs()
                ));
            }
        };
        Ok(Sample::new(setting, cell as u32, (first, second), 0.5, self.target.unwrap_or(f32::NAN)))
    }
}

/// A table of queries, with the columns CELL, DRUG1 and DOSE1, and perhaps DRUG2, DOSE2 and TARGET.
#[derive(Clone, Debug)]
pub struct Queries {
    heading: Vec<String>,
    queries: Vec<Query>,
    /// Where each query came from: its line in the file, and the cells there.
    rows: Vec<(u64, Vec<String>)>,
}

impl Queries {
    /// Reads a file whose cells are divided by tabs, commas or semicolons.
    pub fn read(path: &Path, setting: Setting) -> Result<Self> {
        let mut sheet = Sheet::open(path)?;
        let (cell, target) = (sheet.column(&["CELL", "CELLNAME", "Sample"])?, sheet.find(&["TARGET"]));
        let dose = |names| (setting.doses() > 0).then(|| sheet.column(names)).transpose();
        let first = (sheet.column(&["DRUG1", "DRUG", "DRUG_ID"])?, dose(&["DOSE1", "DOSE"])?);
        let second =
            sheet.find(&["DRUG2"]).map(|drug| Ok::<_, Error>((drug, dose(&["DOSE2"])?))).transpose()?;

        let mut this = Self { heading: sheet.heading.clone(), queries: Vec::new(), rows: Vec::new() };
        while sheet.advance()? {
            let empty = |column: usize| sheet.error(format_args!("its {} is missing", sheet.heading[column]));
            let slot = |(drug, dose): (usize, Option<usize>)| {
                let dose = dose.map_or(Ok(0.0), |dose| sheet.number(dose)?.ok_or_else(|| empty(dose)))?;
                Ok((sheet.text(drug).ok_or_else(|| empty(drug))?.to_owned(), dose))
            };
            let is_given = |&(drug, dose): &(usize, Option<usize>)| {
                sheet.text(drug).or(dose.and_then(|dose| sheet.text(dose))).is_some()
            };
            this.queries.push(Query {
                cell: sheet.text(cell).ok_or_else(|| empty(cell))?.to_owned(),
                drugs: std::iter::once(first)
                    .chain(second.filter(is_given))
                    .map(slot)
                    .collect::<Result<_>>()?,
                target: target.map_or(Ok(None), |target| sheet.number(target))?,
            });
            this.rows.push((sheet.line().unwrap_or_default(), sheet.row.iter().map(str::to_owned).collect()));
        }
        Ok(this)
    }

    /// The names of all its columns.
    pub fn heading(&self) -> &[String] {
        &self.heading
    }

    /// Each row's query.
    pub fn queries(&self) -> &[Query] {
        &self.queries
    }

    /// Each row's cells, as the file has them.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[String]> {
        self.rows.iter().map(|row| &row.1[..])
    }

    /// Each row's line in the file, from 1.
    pub fn lines(&self) -> impl ExactSizeIterator<Item = u64> {
        self.rows.iter().map(|row| row.0)
    }
}
