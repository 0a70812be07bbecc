//! Functions and calls.

use super::Module;
use super::builder::{Builder, Diverged, Live, Storage, local_of, stored, unit};
use super::operator::{cast, intrinsic, neg};
use super::place::{borrow, part};
use crate::ir::{AtomicOp, Expr, FunctionId, Intrinsic, Place, StmtKind, Type};
use crate::kernel::syntax::{Closure, Node, Pattern};
use crate::kernel::{Callee, Description, Fact};

/// A lowered function, with the parameters and result of size 0 that the IR leaves out.
#[derive(Clone)]
pub(super) struct Signature {
    pub id: FunctionId,
    parameters: Vec<Type>,
    /// `None` if it never returns.
    result: Option<Type>,
}

impl Module {
    /// Lowers each instance once. The macro has ruled out cycles.
    pub(super) fn callee(&mut self, callee: Callee) -> Signature {
        if let Some(known) = self.lowered.get(&callee.id) {
            return known.clone();
        }
        let signature = self.function(&(callee.describe)());
        self.lowered.insert(callee.id, signature.clone());
        signature
    }

    /// A parameter before those of the syntax is a list of its captures.
    pub(super) fn function(&mut self, description: &Description) -> Signature {
        let Description { syntax, parameters, facts } = description;
        let closure = &syntax.closures[0];
        let mut builder = Builder::new(self, syntax, facts, closure.line);
        let (list, own) = parameters.split_at(parameters.len() - closure.parameters.len());
        if let [list] = list {
            let mut list = builder.local("captures", list.clone(), Storage::Immutable);
            for _ in syntax.captures {
                builder.captures.push(part(&list, 0).read());
                list = part(&list, 1);
            }
        }
        let bindings =
            closure.parameters.iter().zip(own).map(|(pattern, ty)| builder.parameter(pattern, ty)).collect();
        let count = builder.locals.len();
        builder.run(closure, bindings);
        let result = builder.result.clone();
        Signature { id: builder.finish(syntax.name, count), parameters: parameters.clone(), result }
    }
}

impl Builder<'_> {
    fn parameter<'p>(&mut self, pattern: &'p Pattern, ty: &Type) -> (&'p Pattern, Place) {
        (pattern, self.local(self.name_of(pattern, "argument"), ty.clone(), Storage::Immutable))
    }

    fn run(&mut self, closure: &Closure, bindings: Vec<(&Pattern, Place)>) {
        for (pattern, place) in bindings {
            self.adopt(pattern, place);
        }
        // A body that diverges has already returned or faulted.
        let _ = self.expr(&closure.body).and_then(|value| self.give(value));
    }

    /// A kernel's closure. Its index arrives as separate `usize` parameters.
    pub fn entry(mut self, closure: &Closure, index: &Type, prefix: Option<&Type>) -> FunctionId {
        let pattern = &closure.parameters[0];
        let mut parts = |names: &[&str]| -> Vec<Expr> {
            names.iter().map(|name| self.local(name, Type::USIZE, Storage::Immutable).read()).collect()
        };
        let (mut bindings, parts) = match (index, pattern) {
            (Type::Scalar(_), _) => (vec![self.parameter(pattern, index)], None),
            (_, Pattern::Parts(axes)) => {
                (axes.iter().map(|axis| self.parameter(axis, &Type::USIZE)).collect(), None)
            }
            (Type::Array(_, rank), _) => (Vec::new(), Some(parts(&vec!["index"; *rank]))),
            _ => (Vec::new(), Some(parts(&["league_rank", "league_size"]))),
        };
        if let Some(ty) = prefix {
            bindings.extend(closure.parameters[1..].iter().map(|pattern| self.parameter(pattern, ty)));
        }
        let count = self.locals.len();
        if let Some(parts) = parts {
            let parts = if let Type::Record(record) = index {
                parts.into_iter().map(|part| self.aggregate(record.fields[0].1.clone(), vec![part])).collect()
            } else {
                parts
            };
            let whole = self.aggregate(index.clone(), parts);
            self.bind_value(pattern, whole);
        }
        self.run(closure, bindings);
        // After a fault, queued launches meet whatever the views then hold, and must not loop on it.
        if self.summary.endless {
            let poll = self.poll(matches!(index, Type::Record(_)));
            self.block.splice(0..0, poll);
        }
        if let Some(reducer) = self.lift {
            self.result = Some(reducer.ty.clone());
        }
        self.finish(if prefix.is_some() { "write" } else { "body" }, count)
    }

    pub fn call(&mut self, fact: usize, arguments: &[Node]) -> Live<Expr> {
        let mut arguments = self.operands(arguments)?;
        let value = match &self.facts[fact] {
            Fact::Function(callee) => {
                let signature = self.module.callee(*callee);
                return self.invoke(&signature, arguments);
            }
            Fact::Atomic(op) => return Ok(self.atomic(*op, arguments)),
            Fact::Intrinsic(op, ty) => self.builtin(*op, ty.clone(), arguments),
            Fact::Type(Type::Scalar(to)) => cast(arguments.remove(0), *to),
            // A cast of an array or a tuple to its own type.
            _ => arguments.remove(0),
        };
        Ok(self.shallow(value))
    }

    fn builtin(&mut self, op: Intrinsic, ty: Type, mut arguments: Vec<Expr>) -> Expr {
        let scalar = arguments[0].ty.scalar().filter(|scalar| !scalar.is_float());
        self.spend(if op.is_transcendental() { 20 } else { 1 });
        match (op, scalar) {
            (Intrinsic::Abs, Some(integer)) if integer.is_signed() => {
                let value = self.fixed(arguments.remove(0));
                intrinsic(Intrinsic::Max, ty, vec![value.clone(), neg(value)])
            }
            (Intrinsic::Abs | Intrinsic::Bitcast, Some(_)) if arguments[0].ty == ty => arguments.remove(0),
            _ => intrinsic(op, ty, arguments),
        }
    }

    fn atomic(&mut self, op: AtomicOp, arguments: Vec<Expr>) -> Expr {
        let old = match &arguments[0].ty {
            Type::Ref(element) if op != AtomicOp::Store => {
                Some(self.local("t", (**element).clone(), Storage::Temporary))
            }
            _ => None,
        };
        self.emit(StmtKind::Atomic { result: old.as_ref().and_then(local_of), op, arguments });
        self.summary.atomics = true;
        self.spend(20);
        old.map_or_else(unit, Place::read)
    }

    pub fn invoke(&mut self, signature: &Signature, arguments: Vec<Expr>) -> Live<Expr> {
        let mut passed = Vec::new();
        for (mut argument, parameter) in arguments.into_iter().zip(&signature.parameters) {
            if let Type::Ref(_) = parameter {
                self.writes += 1;
                // A captured reference, or a reference to one, was lowered as its target.
                if !matches!(argument.ty, Type::Ref(_)) {
                    argument = borrow(self.located(argument));
                }
            }
            passed.extend(stored(argument));
        }
        let callee = self.module.functions[signature.id].summary;
        self.summary.faults |= callee.faults;
        self.summary.atomics |= callee.atomics;
        self.summary.collectives |= callee.collectives;
        self.summary.loops |= callee.loops;
        self.summary.endless |= callee.endless;
        self.summary.frame = self.summary.frame.max(callee.frame);
        self.spend(callee.cost);

        let result = signature.result.clone().map(|ty| self.local("t", ty, Storage::Temporary));
        let call = StmtKind::Call {
            result: result.as_ref().and_then(local_of),
            function: signature.id,
            arguments: passed,
        };
        self.emit(call);
        result.map(Place::read).ok_or(Diverged)
    }
}
