//! The rules that keep a kernel free of data races, and its side effects to one run each.

use syn::{Error, Result};

use crate::ast::{Event, EventKind, Level, Mode, Parallel, Unit};

pub fn unit(unit: &Unit) -> Result<()> {
    unit.events.iter().try_for_each(|event| placement(unit, event))?;
    let written = (0..unit.captures.len()).filter(|&capture| unit.captures[capture].mode == Mode::Written);
    written.into_iter().try_for_each(|capture| disjoint(unit, capture))
}

/// Why code at this level may have no side effect, and what to do instead.
pub fn must_be_pure(level: Level) -> Option<&'static str> {
    match level {
        Level::Team => Some(
            "every thread of a team runs its body, so the body has no side effects: \
             move this into `team.single(|| …)` or `team.parallel_for(…)`",
        ),
        Level::ScanValue => Some(
            "a scan's first closure may run more than once, so it has no side effects: move this into the second",
        ),
        Level::Plain | Level::Nested { .. } => None,
    }
}

fn placement(unit: &Unit, event: &Event) -> Result<()> {
    let refuse = |message: String| Err(Error::new(event.span, message));
    match (&event.kind, event.level) {
        (EventKind::Access { write: true, .. } | EventKind::Atomic, level) => {
            must_be_pure(level).map_or(Ok(()), |reason| refuse(reason.to_owned()))
        }
        (&EventKind::Mutation { variable }, Level::Nested { outer, .. }) if variable < outer => {
            refuse(format!(
                "a nested closure cannot change `{}`, which is declared outside it: \
             return the value from `team.single` or `team.parallel_reduce`",
                unit.variables[variable].name
            ))
        }
        (&EventKind::Whole { capture }, _) => {
            let capture = &unit.captures[capture];
            if unit.captures.iter().any(|other| other.key == capture.key && other.mode == Mode::Written) {
                let name = &capture.name;
                return refuse(format!(
                    "the kernel writes `{name}`, so it cannot use the whole view, whose other elements belong to \
                     other indices: pass one element, as in `&mut {name}[i]`, or read from a second view"
                ));
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

struct Access<'a> {
    event: &'a Event,
    subscripts: &'a [Option<Parallel>],
    write: bool,
}

/// Two threads differ in some parallel index. If each such index has one position in every access
/// to a view, they share no element of it.
fn disjoint(unit: &Unit, view: usize) -> Result<()> {
    let mut accesses: Vec<Access<'_>> = (unit.events.iter())
        .filter_map(|event| match &event.kind {
            EventKind::Access { capture, subscripts, write } if *capture == view => {
                Some(Access { event, subscripts, write: *write })
            }
            _ => None,
        })
        .collect();
    // The writes decide the positions, so a read that departs from them gets the error.
    accesses.sort_by_key(|access| !access.write);

    for (index, spelling) in &unit.indices {
        // Barriers separate one nested pattern from the next, so each is judged alone.
        let concurrent: Vec<_> = (accesses.iter())
            .filter(|access| match (*index, access.event.level) {
                (Parallel::Nested(own), Level::Nested { pattern, .. }) => own == pattern,
                (Parallel::Nested(_), _) => false,
                _ => true,
            })
            .collect();
        if concurrent.first().is_some_and(|access| access.write) {
            one_position(&concurrent, *index, spelling, &unit.captures[view].name)?;
        }
    }
    Ok(())
}

fn one_position(accesses: &[&Access<'_>], index: Parallel, spelling: &str, view: &str) -> Result<()> {
    let mut positions: Vec<usize> = (0..accesses[0].subscripts.len()).collect();
    for access in accesses {
        positions.retain(|&position| access.subscripts.get(position) == Some(&Some(index)));
        if !positions.is_empty() {
            continue;
        }
        let message = if access.write && !access.subscripts.contains(&Some(index)) {
            format!(
                "data race: a write to `{view}` must have {spelling} as a bare subscript, or two threads could write \
                 one element. Index it so, write a subview, or use a method of `{view}.atomic()` such as `fetch_add`"
            )
        } else {
            format!(
                "data race: the kernel writes `{view}`, so every use of it must have {spelling} as a bare subscript \
                 in the same position. Read from a second view or a copy"
            )
        };
        return Err(Error::new(access.event.span, message));
    }
    Ok(())
}
