//! The best configurations.

use std::borrow::{Borrow, Cow};

use indexmap::IndexMap;

use crate::Record;
use crate::problem::Loss;

/// One record for each configuration on each machine, in the order of their first measurements.
pub(crate) fn medians<'a>(records: impl Iterator<Item = &'a Record>) -> Vec<Cow<'a, Record>> {
    let mut repeats = IndexMap::<_, Vec<_>>::new();
    records.for_each(|record| repeats.entry((&record.machine, &record.parameters)).or_default().push(record));
    repeats.values().map(|own| Record::median(own)).collect()
}

/// Those that have had all their repeats, if any has. With fewer, a good value is likelier to be luck.
pub(crate) fn confirmed<R: Borrow<Record>>(records: impl Iterator<Item = R>, repeats: usize) -> Vec<R> {
    let (full, short): (Vec<_>, _) = records.partition(|record| record.borrow().measurements >= repeats);
    if full.is_empty() { short } else { full }
}

/// Those with a value, from the best on. Equals keep their order.
pub(crate) fn ranked<'a>(records: impl Iterator<Item = &'a Record>, loss: Loss<'_>) -> Vec<&'a Record> {
    let mut valued: Vec<_> = records.filter_map(|record| Some((loss.of(record)?, record))).collect();
    valued.sort_by(|a, b| a.0.total_cmp(&b.0));
    valued.into_iter().map(|(_, record)| record).collect()
}

pub(crate) fn best_of<'a>(records: impl Iterator<Item = &'a Record>, loss: Loss<'_>) -> Option<&'a Record> {
    let valued = records.filter_map(|record| Some((loss.of(record)?, record)));
    valued.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, record)| record)
}

/// The points that no other is at or below on every axis, in order. Of equals, the first stands for all.
pub(crate) fn nondominated<T>(mut points: Vec<(Vec<f64>, T)>) -> Vec<(Vec<f64>, T)> {
    points.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
    let mut set: Vec<(Vec<f64>, T)> = Vec::new();
    for point in points {
        // In a plane, what any of the set dominates the last does too.
        let mut rivals = set.iter().rev().take(if point.0.len() <= 2 { 1 } else { set.len() });
        if !rivals.any(|kept| kept.0.iter().zip(&point.0).all(|(a, b)| a <= b)) {
            set.push(point);
        }
    }
    set
}

pub(crate) fn pareto_set<'a>(records: impl Iterator<Item = &'a Record>, losses: &[Loss<'_>]) -> Vec<Record> {
    let valued =
        |record| Some((losses.iter().map(|loss| loss.of(record)).collect::<Option<Vec<_>>>()?, record));
    let set = nondominated(records.filter_map(valued).collect());
    set.into_iter().map(|(_, record)| record.clone()).collect()
}
