//! What a thread does now and then in a long nested range: it sets its total aside, since one chain of millions of
//! floats drifts, and it looks whether another thread has faulted.

use einkorn_ir::{Collective, NestedRange};

use super::function::Body;
use super::reducer::Reducer;

/// The values that a thread joins in one chain.
const CHAIN: u64 = 1 << 8;
/// The indices up to which a range needs no more than one chain for each thread, and then no more than one chain of those.
const SHORT: [u64; 2] = [1 << 13, 1 << 20];
const POLL_PERIOD: u64 = NestedRange::INDICES_BETWEEN_POLLS;
/// The indices beyond which threads that run one after another leave a range to the first of them.
const SHARED: u64 = 1 << 26;

/// What the loops over one range keep track of.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress<'r> {
    /// The reducer, if its totals are set aside in `earlier`.
    reducer: Option<&'r Reducer>,
    /// Whether those are set aside in turn, in `earliest`.
    is_long: bool,
    polls: bool,
}

impl Progress<'_> {
    /// A value, joined to what has been set aside.
    pub(super) fn after_earlier(self, value: &str) -> Option<String> {
        let reducer = self.reducer?;
        let joined = reducer.call("join", &["earlier", value]);
        Some(if self.is_long { reducer.call("join", &["earliest", &joined]) } else { joined })
    }
}

impl Body<'_, '_> {
    /// Declares what is needed, before the loops.
    pub(super) fn begin_progress<'r>(
        &mut self,
        collective: &Collective,
        reducer: Option<&'r Reducer>,
    ) -> Progress<'r> {
        let Some(range) = &collective.range else { return Progress::default() };
        let drifts = collective.reduction.as_ref().is_some_and(|reduction| !reduction.exact);
        let progress = Progress {
            reducer: reducer.filter(|_| drifts && range.may_exceed(SHORT[0])),
            is_long: range.may_exceed(SHORT[1]),
            polls: range.polls(),
        };
        if let Some(reducer) = progress.reducer {
            let more = if progress.is_long { ", earliest = earlier" } else { "" };
            self.lines.push(format!("{} earlier = {}{more};", reducer.ty, reducer.call("identity", &[])));
        }
        if progress.polls || progress.reducer.is_some() {
            self.lines.push("u32 done = 0;");
        }
        progress
    }

    /// A condition under which a team's first thread takes all of a range of `count` indices. Threads that run one
    /// after another lose nothing by that, and otherwise the first would finish its share before the second faulted.
    pub(super) fn is_unshared(&self, range: &NestedRange, count: &str) -> Option<String> {
        (self.printer.plan.cpu && range.polls() && range.may_exceed(SHARED))
            .then(|| format!("{count} > {SHARED}"))
    }

    /// Ends a loop's round of so many indices, which is a power of two. `on_fault` follows a poll that has found one.
    pub(super) fn make_progress(
        &mut self,
        Progress { reducer, is_long, polls }: Progress<'_>,
        indices: u64,
        on_fault: &str,
    ) {
        if !polls && reducer.is_none() {
            return;
        }
        let period = if reducer.is_some() { CHAIN } else { POLL_PERIOD };
        self.lines.push(format!("if (EK_UNLIKELY((done += {indices}) % {period} == 0)) {{"));
        if let Some(reducer) = reducer {
            self.lines.push(format!("earlier = {};", reducer.call("join", &["earlier", "total"])));
            self.lines.push(format!("total = {};", reducer.call("identity", &[])));
        }
        if let Some(reducer) = reducer.filter(|_| is_long) {
            self.lines.push(format!("if (done % {} == 0) {{", CHAIN * CHAIN));
            self.lines.push(format!("earliest = {};", reducer.call("join", &["earliest", "earlier"])));
            self.lines.push(format!("earlier = {};", reducer.call("identity", &[])));
            self.lines.push("}");
        }
        if polls {
            self.lines.push(format!("if (done % {POLL_PERIOD} == 0) ek_poll(&ek->fault);"));
        }
        if !on_fault.is_empty() && (polls || reducer.is_some_and(|reducer| reducer.faults)) {
            self.lines.push(format!("if (ek->fault.stopped) {on_fault}"));
        }
        self.lines.push("}");
    }

    /// Makes `total` whole again, after the loops.
    pub(super) fn end_progress(&mut self, progress: Progress<'_>) {
        if let Some((reducer, total)) = progress.reducer.zip(progress.after_earlier("total")) {
            self.lines.push(format!("total = {total};"));
            if reducer.faults {
                self.lines.push(format!("if (ek->fault.stopped) {}", self.stop));
            }
        }
    }
}
