//! The subscripts whose checks can move out of the loop: a parallel index, plus or minus a value
//! that is fixed while the loop runs.

use super::Parser;
use crate::ast::{
    Distance, Expr, Fact, Kind, LaunchGuard, Level, Mode, NestedGuard, Op, Parallel, Proof, UnitKind,
};

impl Parser {
    /// The parallel index that the expression always equals.
    pub(super) fn parallel(&self, expr: &Expr) -> Option<Parallel> {
        match expr.kind {
            Kind::Variable(variable) => self.unit.variables[variable].parallel,
            Kind::League { rank: true, .. } if self.unit.kind == UnitKind::Kernel => Some(Parallel::Axis(0)),
            _ => None,
        }
    }

    /// Records a guard for one subscript, if it has that form. Its operator is then the built-in one.
    pub(super) fn prove(&mut self, base: &Expr, axis: usize, listed: bool, subscript: &mut Expr) -> Proof {
        let Kind::Overloadable(fact, operation) = &subscript.kind else {
            return self.guard(base, axis, listed, subscript);
        };
        let proof = self.guard(base, axis, listed, operation);
        if proof != Proof::None {
            self.unit.facts[*fact].1 = Fact::Constant(quote::quote!(()));
            *subscript = (**operation).clone();
        }
        proof
    }

    fn guard(&mut self, base: &Expr, axis: usize, listed: bool, subscript: &Expr) -> Proof {
        let forms = match &subscript.kind {
            Kind::Binary(Op::Add, operands) => {
                let [left, right] = &**operands;
                vec![(right, Some((left, false))), (left, Some((right, false)))]
            }
            Kind::Binary(Op::Sub, operands) => vec![(&operands[0], Some((&operands[1], true)))],
            _ => vec![(subscript, None)],
        };
        for (index, offset) in forms {
            match self.parallel(index) {
                Some(Parallel::Nested(_))
                    if self.is_outer(base) && offset.is_none_or(|(by, _)| self.is_outer(by)) =>
                {
                    let offset = offset.map(|(distance, subtracted)| (distance.clone(), subtracted));
                    self.nested_guards.push(NestedGuard { base: base.clone(), axis, offset });
                    return Proof::Nested;
                }
                Some(index) => {
                    if let Some(guard) = self.launch_guard(base, axis, listed, index, offset) {
                        if !self.unit.guards.contains(&guard) {
                            self.unit.guards.push(guard);
                        }
                        return Proof::Launch;
                    }
                }
                None => {}
            }
        }
        Proof::None
    }

    fn launch_guard(
        &self,
        base: &Expr,
        axis: usize,
        listed: bool,
        index: Parallel,
        offset: Option<(&Expr, bool)>,
    ) -> Option<LaunchGuard> {
        let Kind::Capture(capture) = base.kind else { return None };
        match (index, offset) {
            (Parallel::Whole, None) if !listed => Some(LaunchGuard::Whole { capture }),
            (Parallel::Axis(index), _) => {
                let (distance, subtracted) = match offset {
                    Some((distance, subtracted)) => (self.distance(distance)?, subtracted),
                    None => (Distance::Literal(0), false),
                };
                Some(LaunchGuard::Axis { capture, axis, index, distance, subtracted })
            }
            _ => None,
        }
    }

    fn distance(&self, expr: &Expr) -> Option<Distance> {
        match expr.kind {
            Kind::Operand(ref capture) => self.distance(capture),
            Kind::Capture(capture) if self.unit.captures[capture].mode == Mode::Copied => {
                Some(Distance::Capture(capture))
            }
            Kind::Constant { fact, .. } => match &self.unit.facts[fact].1 {
                Fact::Literal(tokens) => syn::parse2::<syn::LitInt>(tokens.clone())
                    .ok()?
                    .base10_parse()
                    .ok()
                    .map(Distance::Literal),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether the nested closure cannot change it, and it can be evaluated before the closure runs.
    fn is_outer(&self, expr: &Expr) -> bool {
        match (&expr.kind, self.level) {
            (Kind::Capture(_) | Kind::Operand(_) | Kind::Constant { .. }, _) => true,
            (&Kind::Variable(variable), Level::Nested { outer, .. }) => variable < outer,
            _ => false,
        }
    }
}
