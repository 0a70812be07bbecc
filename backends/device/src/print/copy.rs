//! Asynchronous copies from a view to scratch.
//!
//! A nested range that only copies does not wait for its loads. They arrive by the barrier that ends it, and that
//! comes after any neighbours which do not touch the same scratch. So with two buffers, a team loads one while it
//! works on the other.

use einkorn_ir::analysis::Effects;
use einkorn_ir::{Collective, Expr, ExprKind, Form, Place, Step, Stmt, StmtKind, visit};

use super::function::{Body, Transfer};
use super::types::Space;
use crate::Dialect;

/// The only assignment of a body that has nothing else but declarations.
fn sole_assignment(collective: &Collective) -> Option<(&Place, &Expr)> {
    let mut others = Vec::new();
    visit::statements(&collective.body, &mut |stmt| {
        others
            .extend(Some(stmt).filter(|stmt| !matches!(stmt.kind, StmtKind::Let(..) | StmtKind::Block(..))));
    });
    match (&others[..], &collective.form, &collective.value) {
        ([Stmt { kind: StmtKind::Assign(place, value), .. }], Form::Plain, None) => Some((place, value)),
        _ => None,
    }
}

impl Body<'_, '_> {
    /// If a team's collective is such a copy, prepares for it and returns the statement that completes it.
    /// `overlaps` says whether any work comes before its barrier.
    pub(super) fn begin_copy(
        &mut self,
        collective: &Collective,
        effects: Effects,
        overlaps: bool,
    ) -> Option<String> {
        let plan = self.printer.plan;
        let (to, Expr { kind: ExprKind::Read(from), ty }) = sole_assignment(collective)? else { return None };
        // A part that the body itself declares has no space yet, and so counts as private.
        let is_in = |place: &Place, space| {
            matches!(place.path[..], [Step::Element(_)]) && self.space_of_view(place.root) == space
        };
        let sized = matches!(ty.size(), 4 | 8 | 16) && ty.align() == ty.size();
        if !(plan.gpu && sized && is_in(to, Space::Local) && is_in(from, Space::Global)) {
            return None;
        }
        let range = collective.range.as_ref()?;
        if plan.dialect == Dialect::Cuda {
            self.copy = Some(Transfer::Direct);
            return Some("ek_await_copies();".to_owned());
        }
        let points: u64 = self.full_box(range, effects).filter(|_| overlaps)?.0.iter().product();
        let rounds = points.div_ceil(plan.block as u64);
        let name = self.fresh_label("staged");
        let ty = self.printer.type_name(ty);
        self.lines.push(format!("{ty} {name}[{rounds}]; EK_LOCAL {ty}* {name}_to[{rounds}];"));
        self.lines.push(format!("u32 {name}_count; {name}_count = 0;"));
        let store = format!("if (k < {name}_count) *{name}_to[k] = {name}[k];");
        self.copy = Some(Transfer::Staged { name, unrolled: false });
        Some(format!("_Pragma(\"unroll\") for (u32 k = 0; k < {rounds}; k++) {store}"))
    }

    /// Says whether the code that follows is a round of an unrolled range, whose number is `item`.
    pub(super) fn unroll_copy(&mut self, now: bool) {
        if let Some(Transfer::Staged { unrolled, .. }) = &mut self.copy {
            *unrolled = now;
        }
    }

    pub(super) fn copy_element(&mut self, place: &Place, value: &Expr) {
        let (to, from) = (self.place(place), self.expr(value));
        self.lines.push(match &self.copy {
            Some(Transfer::Direct) => format!("ek_copy_async(&{to}, &{from});"),
            Some(Transfer::Staged { name, unrolled: true }) => {
                format!("{name}[item] = {from}; {name}_to[item] = &{to}; {name}_count = item + 1;")
            }
            _ => format!("{to} = {from};"),
        });
    }
}
