//! The best records.

use crate::Record;

/// Those with a value, from the least up. Equals keep their order.
pub(crate) fn ranked<'a>(records: impl Iterator<Item = &'a Record>, objective: &str) -> Vec<&'a Record> {
    let mut valued: Vec<_> = records.filter_map(|record| Some((record.value(objective)?, record))).collect();
    valued.sort_by(|a, b| a.0.total_cmp(&b.0));
    valued.into_iter().map(|(_, record)| record).collect()
}

pub(crate) fn best_of<'a>(records: impl Iterator<Item = &'a Record>, objective: &str) -> Option<&'a Record> {
    ranked(records, objective).first().copied()
}

/// Whether the first is nowhere worse, and somewhere better.
pub(crate) fn dominates(a: &[f64], b: &[f64]) -> bool {
    a != b && a.iter().zip(b).all(|(a, b)| a <= b)
}

/// Those that no other dominates, in the order of their values. Of equals, the first stands for all.
pub(crate) fn pareto_set<'a>(
    records: impl Iterator<Item = &'a Record>,
    objectives: &[&str],
) -> Vec<&'a Record> {
    let valued = |record: &'a Record| {
        Some((objectives.iter().map(|name| record.value(name)).collect::<Option<Vec<_>>>()?, record))
    };
    let mut all: Vec<_> = records.filter_map(valued).collect();
    all.sort_by(|a, b| a.0.partial_cmp(&b.0).expect("a success's values are finite"));
    all.dedup_by(|a, b| a.0 == b.0);
    let mut set: Vec<(Vec<f64>, &Record)> = Vec::new();
    for point in all {
        if !set.iter().rev().any(|kept| dominates(&kept.0, &point.0)) {
            set.push(point);
        }
    }
    set.into_iter().map(|(_, record)| record).collect()
}
