//! A kernel's own closures, and how their parameter follows from a launch's indices.

use einkorn_ir::{BinaryOp, Expr, FunctionId, Intrinsic, Place, Scalar, Type};

use super::builder::{Builder, Storage};
use super::fold::{cast, fold, intrinsic, usize_literal};
use super::place::part;
use crate::launch::{IndexForm, SIGN};
use crate::reflection::syntax::{Closure, Pattern};

impl Builder<'_> {
    /// A closure with the parameters that [`Program::body`](einkorn_ir::Program) describes. A scan's second
    /// has two more, of the type `prefix`.
    pub fn entry(
        mut self,
        closure: &Closure,
        index: &Type,
        form: IndexForm,
        rank: usize,
        prefix: Option<&Type>,
    ) -> FunctionId {
        let pattern = &closure.parameters[0];
        // Most indices are named one by one, and are then the parameters themselves.
        let axes = match (form, index, pattern) {
            (IndexForm::Unsigned, Type::Scalar(_), _) => Some(std::slice::from_ref(pattern)),
            (IndexForm::Unsigned, _, &Pattern::Parts(axes)) => Some(axes),
            _ => None,
        };
        let more = match form {
            IndexForm::Team => vec!["league_extent"; rank],
            IndexForm::Lanes { .. } => vec!["lanes_start", "lanes_end"],
            IndexForm::Unsigned | IndexForm::Signed => Vec::new(),
        };
        let own = (0..rank).map(|axis| axes.map_or("index", |axes| self.name_of(&axes[axis], "index")));
        let names: Vec<_> = own.chain(more).collect();
        let given: Vec<_> =
            names.into_iter().map(|name| self.local(name, Type::USIZE, Storage::Immutable)).collect();
        let mut bindings: Vec<_> = axes.unwrap_or_default().iter().zip(given.clone()).collect();
        for (pattern, ty) in closure.parameters[1..].iter().zip(prefix.into_iter().cycle()) {
            bindings.push((pattern, self.parameter(self.name_of(pattern, "prefix"), ty)));
        }
        let count = self.locals.len();
        if axes.is_none() {
            let whole = self.index(index, form, rank, given.into_iter().map(Place::read).collect());
            // An index is matched by a pattern that cannot fail.
            let _ = self.bind_value(pattern, whole);
        }
        if form == IndexForm::Team {
            self.join_team();
        }
        self.run(closure, bindings);
        if let Some(reducer) = self.lift {
            self.result = Some(reducer.ty.clone());
        }
        self.finish(if prefix.is_some() { "write" } else { "body" }, count)
    }

    /// What `Index::at` gives on the host.
    fn index(&mut self, ty: &Type, form: IndexForm, rank: usize, mut axes: Vec<Expr>) -> Expr {
        let more = axes.split_off(rank);
        let whole = super::builder::nothing(ty.clone());
        match form {
            IndexForm::Unsigned => self.aggregate(ty.clone(), axes),
            IndexForm::Signed => {
                let scalar = ty.scalar().or_else(|| part(&whole, 0).ty.scalar()).unwrap_or(Scalar::I64);
                let signed = |axis| cast(Expr::binary(BinaryOp::BitXor, axis, usize_literal(SIGN)), scalar);
                let mut axes: Vec<_> = axes.into_iter().map(signed).collect();
                if ty.scalar().is_some() { axes.remove(0) } else { self.aggregate(ty.clone(), axes) }
            }
            IndexForm::Team => {
                let fields = [axes, more].map(|axes| self.aggregate(part(&whole, 0).ty, axes));
                self.aggregate(ty.clone(), fields.into())
            }
            IndexForm::Lanes { device, .. } => {
                let offset = fold(BinaryOp::Mul, axes.remove(rank - 1), usize_literal(device));
                let first = self.fixed(fold(BinaryOp::Add, more[0].clone(), offset));
                let left = fold(BinaryOp::Sub, more[1].clone(), first.clone());
                let width = usize_literal(device);
                let count = if device == 1 {
                    width
                } else {
                    intrinsic(Intrinsic::Min, Type::USIZE, vec![left, width])
                };
                let count = self.fixed(count);
                self.live_lanes = (device > 1).then(|| count.clone());
                if rank == 1 {
                    return self.aggregate(ty.clone(), vec![first, count]);
                }
                axes.push(self.aggregate(part(&whole, rank - 1).ty, vec![first, count]));
                self.aggregate(ty.clone(), axes)
            }
        }
    }
}
