//! The rules that keep a kernel free of data races, and its side effects to one run each.

use syn::{Error, Result};

use crate::ast::{Base, Construct, Event, EventKind, Level, Mode, Parallel, Position, Unit};

pub fn unit(unit: &Unit) -> Result<()> {
    unit.events.iter().try_for_each(|event| placement(unit, event))?;
    let captures = (0..unit.captures.len()).filter(|&capture| unit.captures[capture].mode == Mode::Written);
    let parts = (0..unit.variables.len()).filter(|&variable| unit.variables[variable].role.is_part());
    captures.map(Base::Capture).chain(parts.map(Base::Variable)).try_for_each(|base| disjoint(unit, base))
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
        Level::Plain | Level::Group => None,
    }
}

fn placement(unit: &Unit, event: &Event) -> Result<()> {
    let refuse = |message: String| Err(Error::new(event.span, message));
    match event.kind {
        EventKind::Access { write: true, part: false, .. } | EventKind::Effect => {
            must_be_pure(event.level).map_or(Ok(()), |reason| refuse(reason.to_owned()))
        }
        EventKind::Mutation { variable } => {
            let outer = event.within.last().is_some_and(|construct| variable < construct.outer);
            match &unit.variables[variable] {
                part if part.role.is_part() && (outer || event.level == Level::Group) => refuse(format!(
                    "other threads use `{0}` too, so it cannot be lent whole: lend one element, as in `&mut {0}[j]`, \
                     or a row or a tile",
                    part.name
                )),
                other if outer => refuse(format!(
                    "a nested closure cannot change `{}`, which is declared outside it: return the value from \
                     `team.single` or `team.parallel_reduce`, or keep it in `team.private`",
                    other.name
                )),
                _ => Ok(()),
            }
        }
        EventKind::Whole(Base::Capture(capture)) => {
            let capture = &unit.captures[capture];
            if unit.captures.iter().any(|other| other.key == capture.key && other.mode == Mode::Written) {
                let name = &capture.name;
                return refuse(format!(
                    "the kernel writes `{name}`, so it cannot use the whole view, whose other elements belong to \
                     other indices: pass one element or a row, as in `&mut {name}[i]` or `&mut {name}.row_mut(i)`, \
                     or read from a second view"
                ));
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

struct Access<'a> {
    event: &'a Event,
    /// `None` for a use of the whole.
    subscripts: Option<&'a [Option<Position>]>,
    write: bool,
    part: bool,
}

/// Two threads differ in some parallel index. If each such index has one position in every access
/// to a view, they share no element of it.
fn disjoint(unit: &Unit, view: Base) -> Result<()> {
    let mut accesses: Vec<Access<'_>> = (unit.events.iter())
        .filter_map(|event| match event.kind {
            EventKind::Access { base, ref subscripts, write, part } if base == view => {
                Some(Access { event, subscripts: Some(subscripts), write, part })
            }
            EventKind::Whole(base) if base == view => {
                Some(Access { event, subscripts: None, write: false, part: false })
            }
            _ => None,
        })
        .collect();
    // The writes decide the positions, so a read that departs from them gets the error.
    accesses.sort_by_key(|access| !access.write);
    let (name, declared) = match view {
        Base::Capture(capture) => (&unit.captures[capture].name, None),
        Base::Variable(variable) => (&unit.variables[variable].name, Some(variable)),
    };

    for &(index, ref spelling) in &unit.indices {
        // Barriers separate one construct from the next, so each is judged alone.
        let construct = |access: &Access<'_>| match index {
            Parallel::Nested(own, _) => {
                access.event.within.iter().find(|construct| construct.number == own).copied()
            }
            Parallel::Rank(own) => {
                access.event.within.last().filter(|construct| construct.number == own).copied()
            }
            Parallel::Axis(_) | Parallel::Whole => Some(Construct { number: usize::MAX, outer: 0 }),
        };
        let concurrent: Vec<_> = accesses.iter().filter(|access| construct(access).is_some()).collect();
        let Some(outer) =
            concurrent.first().filter(|access| access.write).and_then(|access| construct(access))
        else {
            continue;
        };
        if let Parallel::Rank(_) = index
            && let Some(part) = concurrent.iter().find(|access| access.part)
        {
            // The group's threads share such a part, and its own accesses are judged in their turn.
            if let Some(other) = concurrent.iter().find(|access| !std::ptr::eq(access.event, part.event)) {
                let message = format!(
                    "data race: a group's body that takes a part of `{name}` can use only that part of it"
                );
                return Err(Error::new(other.event.span, message));
            }
        } else if matches!(index, Parallel::Rank(_)) || declared.is_none_or(|variable| variable < outer.outer)
        {
            one_position(&concurrent, index, outer, spelling, name)?;
        }
    }
    Ok(())
}

fn one_position(
    accesses: &[&Access<'_>],
    index: Parallel,
    construct: Construct,
    spelling: &str,
    view: &str,
) -> Result<()> {
    let suits = |position: &Position| position.index == index && position.newest < Some(construct.outer);
    let first = accesses[0].subscripts.unwrap_or_default().iter().enumerate();
    let mut positions: Vec<_> = first.filter(|(_, position)| position.as_ref().is_some_and(suits)).collect();
    for access in accesses {
        let subscripts = access.subscripts.unwrap_or_default();
        positions.retain(|&(axis, position)| subscripts.get(axis) == Some(position));
        if !positions.is_empty() {
            continue;
        }
        let own: Vec<_> = subscripts.iter().flatten().filter(|position| position.index == index).collect();
        let message = if access.subscripts.is_none() {
            format!(
                "data race: this closure writes `{view}`, so it cannot use the whole of it: subscript it, or read it \
                 in a pattern of its own"
            )
        } else if access.write && own.is_empty() && matches!(index, Parallel::Rank(_)) {
            format!(
                "data race: each thread of a group runs this, so a write to `{view}` must have {spelling} as a bare \
                 subscript. Index it or a tile of it so, or write in `group.single` or `group.parallel_for`"
            )
        } else if access.write && own.is_empty() {
            format!(
                "data race: a write to `{view}` must have {spelling} as a bare subscript, or two threads could write \
                 one element. Index it so, write a subview or a `tile_mut`, or use a method of `{view}.atomic()` such as \
                 `fetch_add`"
            )
        } else if !own.is_empty() && !own.iter().copied().any(suits) {
            format!(
                "data race: how `{view}` is cut or shifted must not vary with {spelling}: use constants or captures"
            )
        } else if own.iter().any(|position| !position.scheme.is_empty()) || accesses[0].part {
            format!(
                "data race: the kernel writes `{view}`, so every use of it must cut or shift it in the same way"
            )
        } else {
            format!(
                "data race: the kernel writes `{view}`, so every use of it must have {spelling} as a bare subscript \
                 in the same position. Read from a second view or a copy, or to combine elements use `parallel_reduce`"
            )
        };
        return Err(Error::new(access.event.span, message));
    }
    Ok(())
}
