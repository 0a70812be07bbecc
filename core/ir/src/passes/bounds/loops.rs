//! Loops: their counters, and the deferral of their checks.
//!
//! A check that may leave a loop keeps a compiler from issuing one round's loads before the last round has ended.
//! So a loop that changes only locals runs with its subscripts clamped, and just notes a failure. It then runs
//! again from the start with its checks, to report the first fault exactly.

use super::Pass;
use super::condition::Condition;
use super::polynomial::{Interval, Polynomial};
use super::stmt::is_return;
use super::value::Value;
use crate::analysis::mutation::assigned;
use crate::{
    BinaryOp, Block, Check, Expr, ExprKind, Intrinsic, Label, LocalId, Place, Proof, Root, Scalar, Stmt,
    StmtKind, Type, visit,
};

/// A compiler unrolls a loop of up to this many rounds.
const SHORT: i128 = 16;
/// The most rounds of a loop whose bounds are widened to constants.
const MAX_UNROLLED: i128 = 64;
/// A longer loop keeps its checks. Its bound may be a mistake, such as `0 - 1`, and then only a fault ends it.
const MAX_DEFERRED: u128 = 1 << 20;
/// The most bytes of locals that are saved for the second run.
const MAX_SAVED_BYTES: usize = 256;

/// An attempt to defer one loop's checks.
pub(super) struct Deferral {
    forbidden: bool,
}

impl Pass<'_> {
    /// Notes code that must not run on the values of clamped loads, or twice.
    pub(super) fn forbid_deferral(&mut self) {
        self.deferral.iter_mut().for_each(|deferral| deferral.forbidden = true);
    }

    /// Evaluates a subscript, and clamps it if its check may have been deferred. `bound` spells the extent.
    pub(super) fn subscript(&mut self, at: &mut Expr, extent: &Polynomial, bound: Expr) -> Polynomial {
        let value = self.size(at);
        if self.deferral.is_none() || self.arithmetic.prover.prove(&Condition::below(&value, extent)) {
            return value;
        }
        if !self.arithmetic.prover.prove(&Condition::below(&0.into(), extent)) {
            self.forbid_deferral();
        }
        // A `u32` keeps the minimum to one instruction.
        let fits = at.ty.size() <= 4
            || Interval::of(Scalar::U32).contains(self.arithmetic.interval(&value, Scalar::U64));
        let scalar = if fits && Interval::of(Scalar::U32).contains(self.extents()) {
            Scalar::U32
        } else {
            Scalar::U64
        };
        let last = Expr::binary(BinaryOp::Sub, bound.cast(scalar), Expr::literal(scalar, 1));
        let operands = vec![at.clone().cast(scalar), last];
        *at = Expr { ty: Type::Scalar(scalar), kind: ExprKind::Intrinsic(Intrinsic::Min, operands) };
        self.arithmetic.prover.unknown(Interval::of(scalar))
    }

    /// Follows a body that may run any number of times. `begin` declares what each round has.
    pub(super) fn repeated(&mut self, body: &mut Block, begin: impl FnOnce(&mut Self)) {
        let changed = assigned(body);
        self.forget(&changed);
        self.scoped(|pass| {
            begin(pass);
            pass.block(body);
        });
        self.forget(&changed);
    }

    /// Appends what becomes of a `For`.
    pub(super) fn counted(&mut self, mut stmt: Stmt, out: &mut Block) {
        let StmtKind::For { label, index, start, end, unroll, body } = &mut stmt.kind else {
            unreachable!("the statement is a `For`")
        };
        let label = *label;
        let index = *index;
        let scalar = start.ty.scalar().expect("a counter is an integer");
        let Some((first, last)) = self.exact(start).zip(self.exact(end)) else {
            self.forbid_deferral();
            self.repeated(body, |_| {});
            return out.push(stmt);
        };
        let begin = |pass: &mut Self| {
            let value = pass.index([&first, &last], scalar);
            pass.bind(index, Value::integer(value, scalar));
        };
        let [starts, ends] = [&first, &last].map(|bound| self.arithmetic.interval(bound, scalar));
        let hull = Interval::new(starts.low, ends.high);
        let short = hull.high - hull.low <= SHORT;
        let constant = first.constant().is_some() && last.constant().is_some();
        if !short {
            self.forbid_deferral();
        }
        let original = body.clone();
        let kept = self.kept;
        self.repeated(body, begin);
        let deferrable =
            self.target.gpu && !short && unroll.is_none() && self.deferral.is_none() && self.kept > kept;
        let deferred = deferrable.then(|| self.defer(original, label, begin)).flatten();

        if *unroll == Some(usize::MAX) && !constant && self.target.gpu && hull.high - hull.low <= MAX_UNROLLED
        {
            if start.bits().is_none() {
                // Unlike the end, it may change while the loop runs.
                let first = self.new_local("first".to_owned(), start.ty.clone());
                let saved = Place::new(Root::Local(first), start.ty.clone()).read();
                out.push(Stmt::new(stmt.line, StmtKind::Let(first, Some(std::mem::replace(start, saved)))));
            }
            return out.push(with_constant_bounds(stmt, hull));
        }
        let unrolled = constant && (short || *unroll == Some(usize::MAX));
        // A compiler may take it that a signed counter does not wrap.
        let narrow = [Scalar::I32, Scalar::U32]
            .into_iter()
            .find(|&narrow| !unrolled && self.are_proved_narrow([&first, &last], scalar, narrow));
        let Some((deferred, saved)) = deferred else {
            return out.push(self.narrowed(stmt, narrow));
        };
        let (start, end) = (start.clone(), end.clone());
        *unroll = Some(1);
        let line = stmt.line;
        let unsigned = if narrow.is_some() || scalar.size() == 4 { Scalar::U32 } else { Scalar::U64 };
        let rounds = Expr::binary(BinaryOp::Sub, end.clone().cast(unsigned), start.clone().cast(unsigned));
        let quick = Stmt::new(line, StmtKind::For { label, index, start, end, unroll: None, body: deferred });
        let quick = self.narrowed(quick, narrow);
        let quick = self.with_replay(quick, stmt.clone(), &saved);
        if hull.high - hull.low <= MAX_DEFERRED as i128 {
            return out.extend(quick);
        }
        let brief = Expr::binary(BinaryOp::Le, rounds, Expr::literal(unsigned, MAX_DEFERRED));
        out.push(Stmt::new(line, StmtKind::If(brief, quick, vec![stmt])));
    }

    /// The body with its checks deferred, and the locals from outside that it changes.
    fn defer(
        &mut self,
        mut body: Block,
        label: Label,
        begin: impl FnOnce(&mut Self),
    ) -> Option<(Block, Vec<LocalId>)> {
        let mut saved = assigned(&body);
        let is_open = |stmt: &Stmt| is_return(stmt) || matches!(stmt.kind, StmtKind::Loop { .. });
        let leaves = visit::jumps_out(&body, Some(label)) || visit::any(&body, is_open);
        saved.retain(|&local| !visit::any(&body, |stmt| visit::declares(stmt, local)));
        if leaves
            || saved.iter().map(|&local| self.frame.locals[local].1.size()).sum::<usize>() > MAX_SAVED_BYTES
        {
            return None;
        }
        let assumptions = self.arithmetic.prover.assumptions.clone();
        self.deferral = Some(Deferral { forbidden: false });
        self.repeated(&mut body, begin);
        if self.deferral.take()?.forbidden {
            self.arithmetic.prover.assumptions = assumptions;
            return None;
        }
        Some((body, saved))
    }

    /// The loop whose checks are deferred, and the checked one that runs after a failure.
    fn with_replay(&mut self, quick: Stmt, checked: Stmt, saved: &[LocalId]) -> Block {
        let line = quick.line;
        let mut out = Vec::new();
        let mut replay = Vec::new();
        for &local in saved {
            let (name, ty) = self.frame.locals[local].clone();
            let copy = self.new_local(format!("saved_{name}"), ty.clone());
            let [own, kept] = [local, copy].map(|local| Place::new(Root::Local(local), ty.clone()));
            out.push(Stmt::new(line, StmtKind::Let(copy, Some(own.clone().read()))));
            replay.push(Stmt::new(line, StmtKind::Assign(own, kept.read())));
        }
        // The replay always faults. Told so, a compiler keeps only what leads to its subscripts. If it
        // ever did not, the host would find no such site, and blame the device.
        let holds = Expr::literal(Scalar::Bool, 0);
        let never = Check {
            holds,
            proof: Proof::None,
            site: self.program.sites.len(),
            view: None,
            index: Vec::new(),
        };
        replay.extend([checked, Stmt::new(line, StmtKind::Check(never))]);
        let failed = Expr { ty: Type::BOOL, kind: ExprKind::Helper("EK_DEFERRED_FAULT", Vec::new()) };
        out.extend([quick, Stmt::new(line, StmtKind::If(failed, replay, Vec::new()))]);
        out
    }

    pub(super) fn new_local(&mut self, name: String, ty: Type) -> LocalId {
        self.frame.locals.push((name, ty));
        self.frame.locals.len() - 1
    }
}

/// The same loop over all the values that its counter can have. Asked to unroll a loop whose length it does not know
/// yet, a compiler unrolls it in part, and then arrays that it subscripts stay in memory.
fn with_constant_bounds(mut stmt: Stmt, hull: Interval) -> Stmt {
    let line = stmt.line;
    let StmtKind::For { label, index, start, end, body, .. } = &mut stmt.kind else {
        unreachable!("the statement is a `For`")
    };
    let scalar = start.ty.scalar().expect("a counter is an integer");
    let counter = Place::new(Root::Local(*index), start.ty.clone()).read();
    let [first, last] = [(start, hull.low), (end, hull.high)]
        .map(|(bound, constant)| std::mem::replace(bound, Expr::literal(scalar, constant as u128)));
    let tests =
        [(BinaryOp::Lt, first), (BinaryOp::Ge, last)].into_iter().filter(|(_, bound)| bound.bits().is_none());
    let skip = |(op, bound)| {
        let jump = if op == BinaryOp::Lt { StmtKind::Continue(*label) } else { StmtKind::Break(*label) };
        let jump = vec![Stmt::new(line, jump)];
        Stmt::new(line, StmtKind::If(Expr::binary(op, counter.clone(), bound), jump, Vec::new()))
    };
    body.splice(0..0, tests.map(skip));
    stmt
}
