//! How features become the network's inputs.

use std::collections::HashMap;

use einkorn_table::quoted;

use super::ids::Ids;
use super::union::Union;
use crate::Result;
use crate::error::require;

/// That of one kind of features.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scaling {
    pub columns: Vec<String>,
    /// By column: what stands for a missing number, what is subtracted, and what the rest is divided by.
    pub numbers: Vec<[f32; 3]>,
}

fn root_mean_square(values: impl ExactSizeIterator<Item = f64>) -> f32 {
    let count = values.len() as f64;
    (values.map(|value| value * value).sum::<f64>() / count).sqrt() as f32
}

impl Scaling {
    /// Adds some files' columns, with the mean and the spread of these ids.
    pub(super) fn fit(&mut self, files: &Union, ids: &[&String], standardises: bool) {
        let columns = files.columns();
        let copy = files.copier(&columns);
        let mut row = vec![0.0; columns.len()];
        // By column, the count of the values and the sum of a power of their distances from a centre.
        let mut moments = |centres: &[f64], power: fn(f64) -> f64| {
            let mut sums = vec![[0.0; 2]; centres.len()];
            for id in ids {
                row.fill(f32::NAN);
                copy(id, &mut row);
                for (([count, sum], &value), centre) in sums.iter_mut().zip(&row).zip(centres) {
                    if !value.is_nan() {
                        *count += 1.0;
                        *sum += power(f64::from(value) - centre);
                    }
                }
            }
            sums
        };
        let sums = moments(&vec![0.0; columns.len()], |distance| distance);
        let means: Vec<_> = sums.iter().map(|[count, sum]| sum / count.max(1.0)).collect();
        if standardises {
            let squares = moments(&means, |distance| distance * distance);
            self.numbers.extend(means.iter().zip(squares).map(|(&mean, [_, squares])| {
                let deviation = (squares / ids.len() as f64).sqrt() as f32;
                [mean as f32, mean as f32, if deviation.is_normal() { deviation } else { 1.0 }]
            }));
        } else {
            self.numbers.extend(means.iter().map(|&mean| [mean as f32, 0.0, 1.0]));
        }
        self.columns.extend(columns);
    }

    /// Puts the columns in another's order, if it has the same ones.
    pub(super) fn order_as(&mut self, other: &Self) {
        let own: HashMap<_, _> = self.columns.iter().zip(&self.numbers).collect();
        let numbers: Option<Vec<_>> =
            other.columns.iter().map(|name| own.get(name).map(|own| **own)).collect();
        if let Some(numbers) = numbers.filter(|numbers| numbers.len() == own.len()) {
            *self = Self { columns: other.columns.clone(), numbers };
        }
    }

    /// Whether the features were standardised, unless they already were so exactly.
    pub fn standardises(&self) -> Option<bool> {
        let changes = self.numbers.iter().any(|&[_, centre, spread]| (centre, spread) != (0.0, 1.0));
        (changes || self.numbers.iter().any(|&[mean, ..]| mean != 0.0)).then_some(changes)
    }

    /// The root mean square of each row of inputs before it was scaled, which shows its units.
    pub fn magnitudes(&self, inputs: &[f32]) -> Vec<f32> {
        let raw = |(&value, &[_, centre, spread]): (&f32, &[f32; 3])| {
            f64::from(value) * f64::from(spread) + f64::from(centre)
        };
        let rows = inputs.chunks(self.numbers.len());
        rows.map(|row| root_mean_square(row.iter().zip(&self.numbers).map(raw))).collect()
    }

    /// That of the columns' means.
    pub fn mean_magnitude(&self) -> f32 {
        root_mean_square(self.numbers.iter().map(|&[mean, ..]| mean.into()))
    }

    /// The inputs by id and column, from files that lie side by side. An id that has no value in one becomes a conflict.
    pub(super) fn apply(&self, parts: &[Union], ids: &mut Ids, kind: &str) -> Result<Vec<f32>> {
        let tables = || parts.iter().flat_map(|files| &files.tables);
        for table in tables() {
            require(self.columns.iter().any(|name| table.place(name).is_some()), || {
                format!(
                    "{}: its header names none of the {kind} that the model was trained on, such as {}",
                    table.file,
                    quoted(&self.columns[0])
                )
            })?;
        }
        for name in &self.columns {
            require(tables().any(|table| table.place(name).is_some()), || {
                format!("the {kind} lack the column {}, which the model was trained on", quoted(name))
            })?;
        }
        let copiers: Vec<_> = parts.iter().map(|files| files.copier(&self.columns)).collect();
        let mut inputs = vec![f32::NAN; ids.names.len() * self.columns.len()];
        for (id, row) in ids.names.iter().zip(inputs.chunks_mut(self.columns.len())) {
            for copy in &copiers {
                if !copy(id, row) {
                    ids.conflicts.insert(id.clone(), format!("the {kind} of {} are all missing", quoted(id)));
                }
            }
            for (value, &[fill, centre, spread]) in row.iter_mut().zip(&self.numbers) {
                let known = if value.is_nan() { fill } else { *value };
                *value = ((f64::from(known) - f64::from(centre)) / f64::from(spread)) as f32;
            }
        }
        Ok(inputs)
    }
}
