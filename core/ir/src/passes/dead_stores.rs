//! Dead-store elimination: drops the loop that fills new scratch, if all of that is overwritten before it is read.

use crate::analysis::mutation::{Mutation, assigned};
use crate::{
    Block, Collective, Expr, ExprKind, Form, NestedAxis, Place, Program, Root, Scratch, Size, Step, Stmt,
    StmtKind, visit,
};

pub(super) fn run(program: &mut Program) {
    if program.scratch.is_empty() {
        return;
    }
    let mutations = Mutation::of(&program.functions);
    for (function, mutation) in program.functions.iter_mut().zip(mutations) {
        let assigned = assigned(&function.body);
        let mut pass = Pass { scratch: &program.scratch, sizes: vec![None; function.locals.len()] };
        visit::statements(&function.body, &mut |stmt| {
            if let StmtKind::Let(local, Some(value)) = &stmt.kind
                && !mutation.escapes[*local]
                && !assigned.contains(local)
            {
                pass.sizes[*local] = pass.size(value);
            }
        });
        pass.block(&mut function.body);
    }
}

struct Pass<'p> {
    scratch: &'p [Scratch],
    /// The value of each local that never changes, and is known before the launch.
    sizes: Vec<Option<Size>>,
}

impl Pass<'_> {
    fn size(&self, value: &Expr) -> Option<Size> {
        Size::of(value, self.scratch, &|local| self.sizes[local].clone())
    }

    fn block(&self, block: &mut Block) {
        for at in (0..block.len()).rev() {
            visit::blocks_mut(&mut block[at]).for_each(|inner| self.block(inner));
            if let Some(scratch) = filled(&block[at])
                && let Some(first_use) = block[at + 1..].iter().find(|stmt| uses(stmt, scratch))
                && matches!(&first_use.kind, StmtKind::Collective(first) if self.overwrites(first, scratch))
            {
                block.remove(at);
            }
        }
    }

    fn overwrites(&self, collective: &Collective, scratch: usize) -> bool {
        let (Some(range), Form::Plain, None) = (&collective.range, &collective.form, &collective.reduction)
        else {
            return false;
        };
        let [Stmt { kind: StmtKind::Block(_, body), .. }] = &collective.body[..] else { return false };
        let bounds = range.axes.iter().map(|axis| (self.size(&axis.start), self.size(&axis.end)));
        let extents = self.scratch[scratch].extents.iter();
        let is_index = |(at, axis): (&Expr, &NestedAxis)| matches!(&at.kind, ExprKind::Read(Place { root: Root::Local(local), .. }) if *local == axis.index);
        // A `return` before the assignment would leave an element as it was.
        let first = body
            .iter()
            .find(|stmt| uses(stmt, scratch) || visit::jumps_out(std::slice::from_ref(stmt), None));
        bounds.eq(extents.map(|extent| (Some(Size::Literal(0)), Some(extent.clone()))))
            && matches!(first, Some(Stmt { kind: StmtKind::Assign(place, value), .. })
                if place.root == Root::Scratch(scratch)
                    && !reads(value, scratch)
                    && matches!(&place.path[..], [Step::Element(index)] if index.iter().zip(&range.axes).all(is_index)))
    }
}

/// The scratch that the statement fills. The body of a user's closure is a labelled block, and so never matches.
fn filled(stmt: &Stmt) -> Option<usize> {
    let StmtKind::Collective(collective) = &stmt.kind else { return None };
    match &collective.body[..] {
        [Stmt { kind: StmtKind::Assign(Place { root: Root::Scratch(scratch), .. }, _), .. }] => {
            Some(*scratch)
        }
        _ => None,
    }
}

/// Whether the statement uses any element of the scratch, or the whole.
fn uses(stmt: &Stmt, scratch: usize) -> bool {
    let mut found = false;
    visit::places(std::slice::from_ref(stmt), &mut |place| found |= place.root == Root::Scratch(scratch));
    found
}

fn reads(value: &Expr, scratch: usize) -> bool {
    let mut found = false;
    visit::places_in(value, &mut |place| found |= place.root == Root::Scratch(scratch));
    found
}
