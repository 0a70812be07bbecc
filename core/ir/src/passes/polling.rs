//! Poll insertion: makes code that a fault elsewhere could keep running look at the fault flag.
//!
//! A loop with an atomic operation may wait for a thread that has faulted. And after a fault, the launches that are
//! queued meet whatever the views then hold, and must not loop on it.

use super::summaries;
use crate::analysis::waits::may_wait;
use crate::{Block, Collective, Function, Label, Poll, Program, Scope, Stmt, StmtKind, visit};

pub(super) fn run(program: &mut Program) {
    program.waits = may_wait(&program.functions);
    for id in 0..program.functions.len() {
        let (callees, [function, ..]) = program.functions.split_at_mut(id) else { continue };
        let mut pass = Pass { callees, label: visit::unused_label(&function.body) };
        pass.block(&mut function.body, function.scope);
        if function.summary.endless && (id == program.body || Some(id) == program.write) {
            let poll = pass.poll(function.line, Poll::Cached, program.teams.then_some(Scope::Team));
            function.body.insert(0, poll);
        }
    }
    summaries::run(program);
}

struct Pass<'p> {
    callees: &'p [Function],
    /// The first that is free.
    label: Label,
}

impl Pass<'_> {
    fn block(&mut self, block: &mut Block, scope: Scope) {
        for stmt in block {
            let inner = if matches!(stmt.kind, StmtKind::Collective(_)) { Scope::Group } else { scope };
            visit::blocks_mut(stmt).for_each(|block| self.block(block, inner));
            let StmtKind::Loop { poll, body, .. } = &mut stmt.kind else { continue };
            let summary = summaries::of(body, self.callees);
            // Threads that meet in a loop must leave it together.
            if summary.collectives {
                *poll = None;
                body.splice(0..0, summary.atomics.then(|| self.poll(stmt.line, Poll::Coherent, Some(scope))));
            } else if summary.atomics {
                *poll = Some(Poll::Coherent);
            }
        }
    }

    /// Stops if any thread has faulted. In a team or a group one thread looks, so that all stop together.
    fn poll(&mut self, line: u32, poll: Poll, scope: Option<Scope>) -> Stmt {
        let label = self.label;
        self.label += 1;
        let body = vec![Stmt::new(line, StmtKind::Break(label))];
        let once = Stmt::new(line, StmtKind::Loop { label, poll: Some(poll), unroll: None, body });
        match scope {
            Some(scope) => {
                Stmt::new(line, StmtKind::Collective(Collective::plain(scope, None, vec![once]).into()))
            }
            None => once,
        }
    }
}
