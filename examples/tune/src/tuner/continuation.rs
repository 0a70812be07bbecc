//! Which of a history's setups a run goes on with.

use indexmap::IndexSet;

use crate::analysis::describe_setups;
use crate::history::{CONSTANTS, GPTUNE_FACTS, MACHINE, Provenance, constants_fact};
use crate::record::UNNAMED;
use crate::{Error, History, Problem, Result, Settings, Value, Values};

/// The changes that an error lists.
const MAX_CHANGES: usize = 4;

/// The facts of the run's records. `setups` are those of the records that would count for it, oldest first.
pub(super) fn provenance(
    problem: &Problem,
    settings: &Settings,
    history: &History,
    setups: impl Iterator<Item = usize>,
) -> Result<Provenance> {
    let mut own = Provenance { facts: settings.setup.clone(), replaces: Values::new() };
    own.facts.extend(problem.objectives().into_iter().map(|(name, _)| problem.loss(name).fact()));
    own.facts
        .extend((!problem.constants.is_empty()).then(|| (CONSTANTS, constants_fact(&problem.constants))));

    let all = history.setups();
    let mut setups = Vec::from_iter(setups.collect::<IndexSet<_>>());
    let is_unnamed = |&number: &usize| all[number].get(MACHINE) == Some(&UNNAMED.into());
    if settings.machine.is_none() && setups.iter().any(is_unnamed) {
        setups.retain(is_unnamed);
    }
    let fitting: Vec<_> = setups.iter().copied().filter(|&number| own.fits(&all[number])).collect();
    let continued = match (&fitting[..], &setups[..]) {
        ([], []) => &Values::new().with(MACHINE, UNNAMED),
        ([number], _) => &all[*number],
        ([], [number]) if settings.reuse => &all[*number],
        ([], [number]) => return Err(Error::Changed(changes(&own, &all[*number]))),
        ([], _) => {
            let latest = changes(&own, &all[setups[setups.len() - 1]]);
            return Err(Error::Mixed(format!(
                "{}. None is this run's: {latest}",
                describe_setups(all, &setups)
            )));
        }
        _ => return Err(Error::Mixed(describe_setups(all, &fitting))),
    };
    own.facts.extend(settings.machine.as_deref().map(|name| (MACHINE, name)));
    if !setups.is_empty() {
        own.replaces = own.conflicts(continued).collect();
    }
    // These keep the new records out of the setups that differ from this one in what the run does not state.
    for name in GPTUNE_FACTS {
        let fact = own.facts.get(name).or(continued.get(name)).cloned();
        own.facts.extend(fact.map(|fact| (name, fact)));
    }
    Ok(own)
}

fn changes(own: &Provenance, setup: &Values) -> String {
    let change = |(name, old): (&str, &Value)| {
        let new = own.facts.get(name).unwrap_or(old);
        format!("the {name:.200} changed from {old:.300} to {new:.300}")
    };
    let changes: Vec<_> = own.conflicts(setup).take(MAX_CHANGES).map(change).collect();
    changes.join(", and ").replace(char::is_control, "\u{fffd}")
}
