//! Bounds on unsigned values that hold in every run of a function, so that small ranges can be unrolled.

use std::cell::RefCell;
use std::collections::HashMap;

use einkorn_core::ir::{
    BinaryOp, Constant, Expr, ExprKind, Function, Intrinsic, LocalId, Place, Root, Step, StmtKind,
};

use crate::plan::Plan;
use crate::walk;

/// The lowest and the highest that a value can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Interval {
    pub(super) low: u64,
    pub(super) high: u64,
}

const ANY: Interval = Interval { low: 0, high: u64::MAX };
/// Chains of copies longer than this are not followed, which bounds the recursion.
const DEPTH: usize = 48;

impl Interval {
    fn exactly(value: u64) -> Self {
        Self { low: value, high: value }
    }
}

/// A path within a local, and a value that is put there.
type Store<'p> = (Vec<usize>, &'p Expr);

/// What is ever stored in each local, in no order. `None` stands for a local that has other sources too.
pub(super) struct Known<'p> {
    plan: &'p Plan,
    stores: Vec<Option<Vec<Store<'p>>>>,
    found: RefCell<HashMap<(LocalId, Vec<usize>), Interval>>,
}

/// The fields and elements along a place, if they are all constant.
pub(super) fn constant_path(place: &Place) -> Option<Vec<usize>> {
    let position = |step: &Step| match step {
        Step::Field(field) => Some(*field),
        Step::Index(index) => index.bits().map(|bits| bits as usize),
        Step::Element(_) | Step::Deref => None,
    };
    place.path.iter().map(position).collect()
}

/// The bits of the primitive at the end of a path.
pub(super) fn bits_at(value: &Constant, path: &[usize]) -> Option<u128> {
    match (value, path) {
        (Constant::Scalar(bits), []) => Some(*bits),
        (Constant::Aggregate(parts), [first, rest @ ..]) => bits_at(parts.get(*first)?, rest),
        _ => None,
    }
}

impl<'p> Known<'p> {
    pub(super) fn new(function: &'p Function, plan: &'p Plan) -> Self {
        let mut stores = vec![None; function.locals.len()];
        let mut exprs = Vec::new();
        walk::statements(&function.body, &mut |stmt| {
            exprs.extend(walk::operands(stmt));
            match &stmt.kind {
                StmtKind::Let(local, value) => {
                    stores[*local] = Some(value.iter().map(|value| (Vec::new(), value)).collect::<Vec<_>>());
                }
                StmtKind::Assign(place @ Place { root: Root::Local(local), path, .. }, value) => {
                    match (&mut stores[*local], constant_path(place)) {
                        (Some(stores), Some(path)) => stores.push((path, value)),
                        _ if matches!(path.first(), Some(Step::Element(_))) => {}
                        (stores, _) => *stores = None,
                    }
                }
                StmtKind::Collective(collective) => exprs.extend(&collective.value),
                _ => {}
            }
        });
        for expr in exprs {
            walk::expressions(expr, &mut |expr| {
                if let ExprKind::Borrow(Place { root: Root::Local(local), path, .. }) = &expr.kind
                    && !matches!(path.first(), Some(Step::Element(_)))
                {
                    stores[*local] = None;
                }
            });
        }
        Self { plan, stores, found: RefCell::default() }
    }

    /// Bounds on a `usize`.
    pub(super) fn interval(&self, expr: &Expr) -> Interval {
        self.part(expr, &[], DEPTH)
    }

    /// Bounds on the number of indices from `start` up to `end`.
    pub(super) fn count(&self, start: &Expr, end: &Expr) -> Interval {
        let (start, end) = (self.interval(start), self.interval(end));
        Interval { low: end.low.saturating_sub(start.high), high: end.high.saturating_sub(start.low) }
    }

    /// Bounds on the `usize` at a path within a value, or on the extent of a view on that axis.
    fn part(&self, expr: &Expr, path: &[usize], depth: usize) -> Interval {
        let Some(depth) = depth.checked_sub(1) else { return ANY };
        let of = |expr| self.part(expr, &[], depth);
        let unsigned = |expr: &Expr| {
            expr.ty
                .scalar()
                .is_some_and(|scalar| scalar.size() <= 8 && !scalar.is_signed() && !scalar.is_float())
        };
        match &expr.kind {
            ExprKind::Literal(bits) => u64::try_from(*bits).map_or(ANY, Interval::exactly),
            ExprKind::Read(place) => constant_path(place)
                .map_or(ANY, |own| self.stored(place.root, [&own[..], path].concat(), depth)),
            ExprKind::Extent(view, axis) => self.stored(view.root, vec![*axis], depth),
            ExprKind::Part { extents, .. } => path.first().map_or(ANY, |&axis| of(&extents[axis])),
            // Narrower arithmetic wraps sooner.
            _ if expr.ty.size() != 8 => ANY,
            ExprKind::Cast(value) if unsigned(value) => of(value),
            ExprKind::Intrinsic(Intrinsic::Min, operands) => {
                let (a, b) = (of(&operands[0]), of(&operands[1]));
                Interval { low: a.low.min(b.low), high: a.high.min(b.high) }
            }
            ExprKind::Binary(op, a, b) => arithmetic(*op, of(a), of(b)).unwrap_or(ANY),
            _ => ANY,
        }
    }

    fn stored(&self, root: Root, path: Vec<usize>, depth: usize) -> Interval {
        let exactly = |value: Option<u128>| value.map_or(ANY, |value| Interval::exactly(value as u64));
        let local = match root {
            Root::Local(local) => local,
            Root::Capture(capture) => {
                return exactly(self.plan.values[capture].as_ref().and_then(|value| bits_at(value, &path)));
            }
            Root::Scratch(number) => {
                let extents = &self.plan.storage.pieces[number].extents;
                return exactly(path.first().and_then(|&axis| extents[axis]).map(|extent| extent as u128));
            }
            Root::Constant(_) => return ANY,
        };
        let key = (local, path);
        if let Some(found) = self.found.borrow().get(&key) {
            return *found;
        }
        // A local that depends on itself can be anything.
        self.found.borrow_mut().insert(key.clone(), ANY);
        let stores = self.stores[local].iter().flatten();
        let parts =
            stores.filter_map(|(at, value)| Some(self.part(value, key.1.strip_prefix(&at[..])?, depth)));
        let hull = parts.reduce(|a, b| Interval { low: a.low.min(b.low), high: a.high.max(b.high) });
        *self.found.borrow_mut().entry(key).insert_entry(hull.unwrap_or(ANY)).get()
    }
}

/// `None` if it may wrap.
fn arithmetic(op: BinaryOp, a: Interval, b: Interval) -> Option<Interval> {
    let (low, high) = match op {
        BinaryOp::Add => (a.low.checked_add(b.low)?, a.high.checked_add(b.high)?),
        BinaryOp::Sub => (a.low.checked_sub(b.high)?, a.high.checked_sub(b.low)?),
        BinaryOp::Mul => (a.low.checked_mul(b.low)?, a.high.checked_mul(b.high)?),
        BinaryOp::Div => (a.low.checked_div(b.high)?, a.high.checked_div(b.low)?),
        _ => return None,
    };
    Some(Interval { low, high })
}
