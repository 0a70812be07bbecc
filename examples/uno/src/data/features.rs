//! The features of cells and drugs, and their scaling.

use indexmap::IndexSet;

use crate::architecture::KINDS;
use crate::error::{quoted, require};
use crate::{Error, Result};

/// Numbers by id and column. One that is missing is a NaN.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub ids: IndexSet<String>,
    pub columns: IndexSet<String>,
    pub values: Vec<f32>,
}

impl Table {
    pub fn row(&self, id: &str) -> Option<&[f32]> {
        self.ids.get_index_of(id).map(|row| &self.values[row * self.columns.len()..][..self.columns.len()])
    }

    /// Of two rows with one id, the first counts.
    pub fn push(&mut self, id: &str, row: impl IntoIterator<Item = f32>) {
        if self.ids.insert(id.to_owned()) {
            self.values.extend(row);
        }
    }
}

/// The genes of cells, and the descriptors and fingerprints of drugs, as they were read.
#[derive(Clone, Debug)]
pub struct Features {
    /// By kind.
    pub(crate) tables: Vec<Table>,
    /// Whether the genes have been scaled already.
    pub(crate) genes_are_scaled: bool,
}

/// How one kind's columns become inputs.
#[derive(Clone, Debug, PartialEq)]
pub struct Scaling {
    pub columns: Vec<String>,
    /// By column: what stands for a missing number, what is subtracted, and what the rest is divided by.
    pub numbers: Vec<[f32; 3]>,
}

impl Scaling {
    fn fit(table: &Table, standardises: bool) -> Self {
        let (width, rows) = (table.columns.len(), table.ids.len() as f64);
        let sums = |term: &dyn Fn(usize, f64) -> f64| {
            let mut sums = vec![0.0; width];
            for row in table.values.chunks(width) {
                row.iter()
                    .enumerate()
                    .filter(|(_, x)| !x.is_nan())
                    .for_each(|(column, &x)| sums[column] += term(column, x.into()));
            }
            sums
        };
        let means: Vec<_> = sums(&|_, x| x)
            .into_iter()
            .zip(sums(&|_, _| 1.0))
            .map(|(sum, count)| sum / count.max(1.0))
            .collect();
        let numbers =
            means.iter().zip(sums(&|column, x| (x - means[column]).powi(2))).map(|(&mean, squares)| {
                let (mean, deviation) = (mean as f32, (squares / rows).sqrt() as f32);
                if standardises {
                    [mean, mean, if deviation.is_normal() { deviation } else { 1.0 }]
                } else {
                    [mean, 0.0, 1.0]
                }
            });
        Self { columns: table.columns.iter().cloned().collect(), numbers: numbers.collect() }
    }

    fn apply(&self, table: &Table, ids: &IndexSet<String>, kind: &str) -> Result<Vec<f32>> {
        let lacking = |name| {
            Error::Invalid(format!(
                "the {kind} lack the column {}, which the model was trained on",
                quoted(name)
            ))
        };
        let places = self
            .columns
            .iter()
            .map(|name| table.columns.get_index_of(name).ok_or_else(|| lacking(name)))
            .collect::<Result<Vec<_>>>()?;
        let scaled = ids.iter().filter_map(|id| table.row(id)).flat_map(|row| {
            places.iter().zip(&self.numbers).map(|(&place, &[fill, centre, spread])| {
                ((f64::from(if row[place].is_nan() { fill } else { row[place] }) - f64::from(centre))
                    / f64::from(spread)) as f32
            })
        });
        Ok(scaled.collect())
    }
}

/// Scaled features, of the cells and the drugs that have every kind.
#[derive(Debug)]
pub struct Inputs {
    pub cells: IndexSet<String>,
    pub drugs: IndexSet<String>,
    /// By kind, row and column.
    pub tables: Vec<Vec<f32>>,
}

impl Features {
    /// Genes and descriptors are standardised. Fingerprints are not.
    pub(crate) fn scalings(&self) -> Vec<Scaling> {
        self.tables
            .iter()
            .zip([!self.genes_are_scaled, true, false])
            .map(|(table, standardises)| Scaling::fit(table, standardises))
            .collect()
    }

    pub(crate) fn scaled(&self, scalings: &[Scaling]) -> Result<Inputs> {
        require(self.tables.len() >= scalings.len(), || {
            "the model needs fingerprints, and these features have none".to_owned()
        })?;
        let (cells, mut drugs) = (self.tables[0].ids.clone(), self.tables[1].ids.clone());
        drugs.retain(|id| self.tables[1..scalings.len()].iter().all(|table| table.ids.contains(id)));
        require(!drugs.is_empty(), || "no drug has both descriptors and fingerprints".to_owned())?;
        let scale = |(kind, scaling): (usize, &Scaling)| {
            scaling.apply(&self.tables[kind], if kind == 0 { &cells } else { &drugs }, KINDS[kind])
        };
        Ok(Inputs { tables: scalings.iter().enumerate().map(scale).collect::<Result<_>>()?, cells, drugs })
    }
}
