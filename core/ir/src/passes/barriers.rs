//! Barrier placement. Each collective acts as if it had a barrier before and after it, and this pass leaves out those
//! that order no conflicting accesses to memory.

use std::slice;

use crate::analysis::{EffectAnalysis, Traffic};
use crate::{
    Barrier, Barriers, Collective, Form, FunctionId, Program, Scope, Stmt, StmtKind, Summary, visit,
};

pub(super) fn run(program: &mut Program, analysis: &EffectAnalysis) {
    let summaries: Vec<_> = program.functions.iter().map(|function| function.summary).collect();
    let in_team = analysis.functions[program.body].own;
    for (id, function) in program.functions.iter_mut().enumerate() {
        let pass = Pass { analysis, summaries: &summaries, in_team, id };
        pass.block(&mut function.body, id == program.body);
    }
}

struct Pass<'p> {
    analysis: &'p EffectAnalysis,
    summaries: &'p [Summary],
    /// What a team does between its collectives.
    in_team: Traffic,
    id: FunctionId,
}

/// What a team's threads have done since their last barrier.
#[derive(Default)]
struct Pending {
    traffic: Traffic,
    faults: bool,
}

impl Pass<'_> {
    /// With `is_last`, nothing follows the block in a team's work, or in a group's at one index.
    fn block(&self, mut block: &mut [Stmt], is_last: bool) {
        let mut pending = Pending::default();
        while let [stmt, rest @ ..] = block {
            let is_last = is_last && rest.iter().all(|rest| matches!(rest.kind, StmtKind::Return(None)));
            let inner_is_last = match &mut stmt.kind {
                StmtKind::Collective(collective) => {
                    collective.barriers = match collective.scope {
                        Scope::Team => self.of_team(collective, &mut pending, rest, is_last),
                        Scope::Group => self.of_group(collective, is_last),
                    };
                    matches!(collective.form, Form::Groups { .. }) && collective.value.is_none()
                }
                StmtKind::If(..) | StmtKind::Block(..) => is_last,
                _ => false,
            };
            visit::blocks_mut(stmt).for_each(|inner| self.block(inner, inner_is_last));
            block = rest;
        }
    }

    fn of_team(
        &self,
        collective: &Collective,
        pending: &mut Pending,
        rest: &[Stmt],
        is_last: bool,
    ) -> Barriers {
        let effects = self.analysis.within(self.id, collective);
        // A collective is followed by a barrier wherever one is needed, so only the code between them counts.
        let before = effects.all.conflicts(self.in_team);
        pending.traffic |= effects.all;
        pending.faults |= effects.faults;
        // A scan has barriers of its own. Any other result reaches the threads through shared memory.
        let broadcasts = collective.value.is_some()
            && collective.result.is_some()
            && !matches!(collective.form, Form::Scan { .. });
        if !broadcasts && self.may_defer(pending, rest) {
            return Barriers { before, after: Barrier::Deferred };
        }
        let Pending { traffic, faults } = std::mem::take(pending);
        // The thread block may go on to another team, which has the same scratch.
        let orders = if is_last { traffic.touches_scratch() } else { !traffic.is_empty() };
        let after = match (faults, broadcasts || orders) {
            (true, _) => Barrier::Vote,
            (false, true) => Barrier::Plain,
            (false, false) => Barrier::None,
        };
        Barriers { before, after }
    }

    fn of_group(&self, collective: &Collective, is_last: bool) -> Barriers {
        let traffic = self.analysis.within(self.id, collective).all;
        let after = if traffic.is_empty() || is_last { Barrier::None } else { Barrier::Vote };
        Barriers { before: traffic.conflicts(self.analysis.in_groups), after }
    }

    /// Whether the barrier that ends the next collective will do for the pending work too, as when two tiles
    /// are loaded. After a fault, that collective must leave no trace.
    fn may_defer(&self, pending: &Pending, rest: &[Stmt]) -> bool {
        for stmt in rest {
            let effects = self.analysis.of(self.id, slice::from_ref(stmt));
            if effects.all.conflicts(pending.traffic) {
                return false;
            }
            match &stmt.kind {
                StmtKind::Collective(next) => {
                    let plain = matches!(next.form, Form::Plain) && next.value.is_none();
                    let harmless =
                        effects.all.writes_only_scratch() && !self.analysis.within(self.id, next).loops;
                    return !pending.faults || (plain && harmless);
                }
                StmtKind::Let(..) | StmtKind::Assign(..) | StmtKind::Check(_) => {}
                StmtKind::Call { function, .. }
                    if !effects.faults && !self.summaries[*function].collectives => {}
                _ => return false,
            }
        }
        false
    }
}
