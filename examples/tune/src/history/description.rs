//! The problem that a history is of.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use jiter::JsonValue;
use serde::{Deserialize, Serialize};

use super::document::{Document, MODELS};
use super::entry::VERSION;
use super::json::{self, member};
use crate::problem::Domain;
use crate::{Objective, Parameter, Problem};

/// Our one member of the file. GPTune carries it along.
const KEY: &str = "einkorn";

#[derive(Serialize, Deserialize)]
struct Description<P> {
    version: u32,
    problem: P,
}

/// What a later release wrote there is left alone.
pub(super) fn store(document: &mut Document, problem: &Problem) {
    document.begin(problem.name());
    if version(document).is_none_or(|own| own <= VERSION) {
        document.set(KEY, &Description { version: VERSION, problem });
    }
}

pub(super) fn version(document: &Document) -> Option<u32> {
    read::<serde::de::IgnoredAny>(document).map(|own| own.version)
}

fn read<'a, P: Deserialize<'a>>(document: &'a Document) -> Option<Description<P>> {
    serde_json::from_str(document.get(KEY)?).ok()
}

/// The records serve without it, so one that is not understood is no error.
pub(super) fn stored(document: &Document) -> Option<Problem> {
    read::<Problem>(document)
        .filter(|own| (1..=VERSION).contains(&own.version) && own.problem.check().is_ok())
        .map(|own| own.problem)
}

/// From the spaces of GPTune's last model, and where they do not serve, from the records.
pub(super) fn inferred(document: &Document) -> Problem {
    let model = document.last(MODELS);
    let declared = |space: &str, name: &str| {
        let mut entries = json::items(member(model.as_ref()?, space)?)?.iter();
        entries.find(|entry| member(entry, "name").and_then(json::text) == Some(name))
    };
    let mut problem = Problem::new(document.name().unwrap_or_else(|| "unnamed".to_owned()));
    let mut kinds = IndexMap::<BTreeSet<_>, Vec<_>>::new();
    document
        .records
        .iter()
        .for_each(|record| kinds.entry(record.parameters.names().collect()).or_default().push(record));
    let commonest = kinds.into_values().max_by_key(Vec::len).unwrap_or_default();
    problem.domain = Domain::spanning(commonest.iter().map(|record| &record.parameters));
    for (name, spanned) in &mut problem.domain.0 {
        if let Some(own) =
            declared("parameter_space", name).and_then(parameter).filter(|own| own.check(name).is_ok())
        {
            *spanned = own;
        }
    }
    for name in commonest.first().into_iter().flat_map(|record| record.objectives()) {
        let bounded = declared("output_space", name)
            .filter(|own| member(own, "optimize") == Some(&JsonValue::Bool(false)));
        problem = problem.objective(
            name,
            bounded.and_then(bounds).map_or(Objective::minimize(), |(min, max)| Objective::within(min, max)),
        );
    }
    problem
}

fn bounds(entry: &JsonValue<'_>) -> Option<(f64, f64)> {
    let bound = |key| member(entry, key).and_then(json::number);
    bound("lower_bound").zip(bound("upper_bound"))
}

fn parameter(entry: &JsonValue<'_>) -> Option<Parameter> {
    match json::text(member(entry, "type")?)? {
        "real" => bounds(entry).map(|(min, max)| Parameter::real(min, max)),
        "int" => bounds(entry).map(|(min, max)| Parameter::int(min as i64, max as i64)),
        _ => Some(Parameter::categorical(json::items(member(entry, "categories")?)?.iter().map(json::value))),
    }
}
