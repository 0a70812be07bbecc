//! The work that a team's threads share, and the barriers that the IR has placed around it.

use einkorn_ir::analysis::Effects;
use einkorn_ir::{Barrier, Block, Collective, Form, LocalId};

use super::function::Body;
use super::range::{Threads, counter};
use super::reducer::{Purpose, Reducer};
use super::types::Space;

impl Body<'_, '_> {
    pub(super) fn team_collective(&mut self, collective: &Collective) {
        let line = self.lines.line;
        let effects = self.printer.analysis.within(self.id, collective);
        let result = self.declare_result(collective);
        if collective.barriers.before {
            self.lines.push("ek_barrier();");
        }
        let scan = matches!(collective.form, Form::Scan { .. });
        let after = collective.barriers.after;
        let completion = self.begin_copy(collective, effects, after == Barrier::Deferred);
        self.copies.extend(completion.filter(|completion| !self.copies.contains(completion)));
        self.lines.push("{");
        let reducer =
            self.begin_total(collective, if scan { Purpose::TeamScan } else { Purpose::TeamReduce });
        let slot = collective.value.as_ref().filter(|_| reducer.is_none() && result.is_some()).map(|value| {
            let slot = format!("single_{}", self.printer.pool.len());
            let ty = self.printer.type_name(&value.ty);
            self.printer.pool.push(format!("{ty} {slot}"));
            format!("ek->shared->pool.{slot}")
        });

        match (&collective.form, &collective.range) {
            (Form::Scan { index, prefixes, write }, _) => {
                self.scan(collective, reducer.as_ref(), effects, (*index, *prefixes, write));
            }
            (Form::Groups { size }, Some(range)) => {
                self.groups(collective, range, size, reducer.as_ref(), effects);
            }
            (Form::MultiplyAdd { sum, left, right }, _) if self.multiply_add([sum, left, right]) => {}
            (Form::Plain, _) if self.fill(collective) => {}
            _ => self.stoppable("", effects.faults, |body| {
                body.work(collective, Threads::Team, reducer.as_ref(), slot.as_deref(), effects);
            }),
        }

        self.lines.line = line;
        if let (Some(result), Some(reducer)) = (&result, &reducer) {
            let total = if scan { "total".to_owned() } else { reducer.call("reduce", &["total"]) };
            self.lines.push(format!("{result} = {total};"));
        }
        self.copy = None;
        if after != Barrier::Deferred {
            self.copies.drain(..).for_each(|completion| self.lines.push(completion));
        }
        if let Barrier::Plain | Barrier::Vote = after {
            self.barrier(after == Barrier::Vote);
        }
        if let (Some(result), Some(slot)) = (result, slot) {
            self.lines.push(format!("{result} = {slot};"));
            self.lines.push("ek_barrier();");
        }
        self.lines.push("}");
    }

    /// A barrier, at which the team stops together if one of its threads may have.
    fn barrier(&mut self, faults: bool) {
        self.printer.voting |= faults;
        self.lines.push(if faults {
            format!("if (ek_vote(ek)) {}", self.stop)
        } else {
            "ek_barrier();".to_owned()
        });
    }

    /// Declares the local that a collective gives its value to, and returns its name.
    pub(super) fn declare_result(&mut self, collective: &Collective) -> Option<String> {
        let result = collective.result.filter(|_| collective.value.is_some())?;
        let declared = self.declare(result, Space::Private);
        self.lines.push(format!("{declared};"));
        Some(self.names[result].clone())
    }

    /// Prints a collective's reducer, if it has one, and declares `total` as its identity.
    pub(super) fn begin_total(&mut self, collective: &Collective, purpose: Purpose) -> Option<Reducer> {
        let reducer = self.reducer(collective.reduction.as_ref()?, purpose);
        self.lines.push(format!("{} total = {};", reducer.ty, reducer.call("identity", &[])));
        Some(reducer)
    }

    /// Prints a block that begins with `head`, and that a thread leaves when it faults.
    pub(super) fn stoppable(&mut self, head: &str, faults: bool, inside: impl FnOnce(&mut Self)) {
        let end = self.fresh_label("stopped");
        let stop = std::mem::replace(&mut self.stop, format!("goto {end};"));
        self.lines.push(format!("{head}{{"));
        inside(self);
        self.stop = stop;
        self.lines.push(if faults { format!("}} {end}:;") } else { "}".to_owned() });
    }

    /// Runs a plain collective's body at each index, or else once, with its value going to `slot`.
    pub(super) fn work(
        &mut self,
        collective: &Collective,
        threads: Threads,
        reducer: Option<&Reducer>,
        slot: Option<&str>,
        effects: Effects,
    ) {
        if let Some(range) = &collective.range {
            return self.range(collective, range, threads, reducer, effects);
        }
        self.lines.push(format!("if ({} == 0) {{", threads.rank()));
        self.block(&collective.body);
        if let (Some(slot), Some(value)) = (slot, &collective.value) {
            let value = self.expr(value);
            self.lines.push(format!("{slot} = {value};"));
        }
        self.lines.push("}");
    }

    /// The threads scan as many neighbouring indices as they are, round after round, so the body runs once at
    /// each. A thread that has stopped goes on to the round's vote.
    fn scan(
        &mut self,
        collective: &Collective,
        reducer: Option<&Reducer>,
        effects: Effects,
        (index, prefixes, write): (LocalId, [LocalId; 2], &Block),
    ) {
        let range = collective.range.as_ref().expect("a scan has a range");
        let axis = &range.axes[0];
        let ty = counter(range);
        let line = self.lines.line;
        self.bounds(range);
        let progress = self.begin_progress(collective, reducer);
        self.lines.push(format!("for ({ty} base = 0; base < count0; base += EK_THREADS) {{"));
        self.lines.push(format!("const {ty} offset = base + ek_thread_rank();"));
        if let Some(reducer) = reducer {
            self.lines.push(format!(
                "{} value = {}, prefixes[2];",
                reducer.ty,
                reducer.call("identity", &[])
            ));
        }
        let head = if effects.faults {
            "if (offset < count0 && !ek->fault.stopped) "
        } else {
            "if (offset < count0) "
        };
        self.stoppable(head, effects.faults, |body| {
            body.bind(Some(axis.index), Space::Private, "first0 + offset");
            body.block(&collective.body);
            if let Some(value) = collective.value.as_ref().filter(|_| reducer.is_some()) {
                let value = body.expr(value);
                body.lines.push(format!("value = {value};"));
            }
        });
        self.lines.line = line;
        if let Some(reducer) = reducer {
            self.lines.push(format!("{};", reducer.call("prefixes", &["value", "&total", "prefixes"])));
        }
        for prefix in ["prefixes[0]", "prefixes[1]"] {
            if let Some(whole) = progress.after_earlier(prefix) {
                self.lines.push(format!("{prefix} = {whole};"));
            }
        }
        self.make_progress(progress, 1, "");
        self.barrier(effects.faults);
        self.stoppable("if (offset < count0) ", effects.faults, |body| {
            body.bind(Some(index), Space::Private, "first0 + offset");
            for (k, prefix) in prefixes.into_iter().enumerate().filter(|_| reducer.is_some()) {
                body.bind(Some(prefix), Space::Private, &format!("prefixes[{k}]"));
            }
            body.block(write);
        });
        self.lines.push("}");
        if let Some(total) = progress.after_earlier("total") {
            self.lines.push(format!("total = {total};"));
        }
    }
}
