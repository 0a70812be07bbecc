//! What a record was measured under, beside its task and its configuration.

use std::collections::HashMap;

use jiter::JsonValue;
use serde::Serialize;

use super::json::{self, member};
use crate::problem::Loss;
use crate::record::UNNAMED;
use crate::{Value, Values};

/// What marks a record as ours.
pub(super) const MODEL_CLASS: &str = "Model_einkorn";

pub(crate) const MACHINE: &str = "machine";
pub(crate) const CONSTANTS: &str = "constants";
const HARDWARE: &str = "hardware";
const SOFTWARE: &str = "software";
/// The facts that GPTune's own members give.
pub(crate) const GPTUNE_FACTS: [&str; 4] = [MACHINE, CONSTANTS, HARDWARE, SOFTWARE];

/// The latest setups, which a record with new facts may join. Without a bound, reading could take quadratic time.
const MAX_OPEN: usize = 256;

/// The facts of one record or one run. Two disagree only about a fact that both have.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Provenance {
    #[serde(rename = "setup")]
    pub facts: Values,
    /// Earlier values of some of them, which the user has declared to be as good.
    #[serde(skip_serializing_if = "Values::is_empty")]
    pub replaces: Values,
}

impl Provenance {
    /// The facts of a setup that contradict these.
    pub fn conflicts<'a>(&'a self, setup: &'a Values) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.facts.iter().filter_map(move |(name, own)| {
            let other = setup.get(name)?;
            (other != own && Some(other) != self.replaces.get(name)).then_some((name, other))
        })
    }

    pub fn fits(&self, setup: &Values) -> bool {
        self.conflicts(setup).next().is_none()
    }

    fn parse(entry: &JsonValue<'_>) -> Self {
        let own = member(entry, "einkorn");
        let values = |key| own.and_then(|own| json::values(member(own, key)?)).unwrap_or_default();
        let mut facts = values("setup");
        let is_ours = is_ours(entry);
        for (name, key) in [(CONSTANTS, "constants"), (SOFTWARE, "software_configuration")] {
            // Ours are empty where nothing was declared, which is not to say that there is none.
            let is_known =
                |json: &&JsonValue<'_>| !is_ours || json::members(json).is_some_and(|own| !own.is_empty());
            facts.extend(member(entry, key).filter(is_known).map(|json| (name, canonical(json))));
        }
        let machine = member(entry, "machine_configuration");
        facts.extend(machine.filter(|_| !is_ours).map(|machine| (HARDWARE, canonical(machine))));
        // Version 1 pooled its machines unless one was asked for.
        let name = machine.filter(|_| !is_ours || own.is_some()).and_then(|own| member(own, "machine_name"));
        match name.and_then(json::text).filter(|&name| name != UNNAMED) {
            Some(name) => facts.extend([(MACHINE, name)]),
            None if facts.get(MACHINE).is_none() => facts.extend([(MACHINE, UNNAMED)]),
            None => {}
        }
        if own.is_none() {
            // GPTune and version 1 only minimize, so their users negate what they want large.
            let results = member(entry, "evaluation_result").and_then(json::members).into_iter().flatten();
            facts.extend(results.map(|(name, _)| Loss { name, maximize: false }.fact()));
        }
        Self { facts, replaces: values("replaces") }
    }
}

fn is_ours(entry: &JsonValue<'_>) -> bool {
    member(entry, "model_class").and_then(json::text) == Some(MODEL_CLASS)
}

/// The fact that a record with these constants has.
pub(crate) fn constants_fact(constants: &Values) -> String {
    canonical(&json::reread(&json::indented(constants, 0)))
}

/// The same text whatever the order of the keys and the spelling of the numbers.
fn canonical(json: &JsonValue<'_>) -> String {
    if let Some(members) = json::members(json) {
        // The name is a fact of its own, and each job has other nodes.
        let lasting = members.iter().filter(|(key, _)| key != "machine_name" && key != "node_list");
        let mut pairs: Vec<_> = lasting.map(|(key, own)| format!("{key}={}", canonical(own))).collect();
        pairs.sort_unstable();
        format!("{{{}}}", pairs.join(", "))
    } else if let Some(items) = json::items(json) {
        format!("[{}]", items.iter().map(canonical).collect::<Vec<_>>().join(", "))
    } else {
        let value = json::value(json);
        value.whole().map_or(value, Value::Int).to_string()
    }
}

/// A history's sets of records that can be compared, each with all the facts that its records give.
#[derive(Clone, Debug, Default)]
pub(super) struct Setups {
    pub facts: Vec<Values>,
    numbers: HashMap<Provenance, usize>,
}

impl Setups {
    /// The number of the setup that a record joins or begins.
    pub fn admit(&mut self, entry: &JsonValue<'_>) -> usize {
        let mut provenance = Provenance::parse(entry);
        let count = self.facts.len();
        // Version 1 went on with GPTune's records, whatever their machine.
        let is_version_1 = is_ours(entry) && member(entry, "einkorn").is_none();
        let gptunes = self.facts.last().filter(|last| is_version_1 && last.get(HARDWARE).is_some());
        provenance.facts.extend(gptunes.and_then(|last| Some((MACHINE, last.get(MACHINE)?))));
        let fitting = || (0..count).rev().take(MAX_OPEN).find(|&k| provenance.fits(&self.facts[k]));
        let number = self.numbers.get(&provenance).copied().or_else(fitting).unwrap_or(count);
        self.facts.resize(count.max(number + 1), Values::new());
        self.facts[number].extend(provenance.facts.iter());
        self.numbers.insert(provenance, number);
        number
    }
}
