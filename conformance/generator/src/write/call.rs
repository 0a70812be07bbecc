//! Calls of a program's own functions, methods and operators.

use super::Writer;
use super::text::bare;
use crate::types::{Type, U32};

#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Value,
    Shared,
    Mutable,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// Its last argument is the digest, as is a method's.
    Function,
    Method,
    Operator,
}

#[derive(Clone)]
pub struct Function {
    /// A path, a method's name or an operator's sign.
    pub name: String,
    pub syntax: Syntax,
    pub parameters: Vec<(Passing, Type)>,
    pub result: Type,
}

impl Passing {
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Value => "",
            Self::Shared => "&",
            Self::Mutable => "&mut ",
        }
    }
}

impl Writer {
    pub(super) fn call(&mut self, ty: &Type) -> Option<String> {
        let suitable: Vec<_> =
            self.functions.iter().filter(|function| function.result == *ty).cloned().collect();
        let function = self.random.any(&suitable)?;
        self.call_of(&function)
    }

    pub(super) fn call_statement(&mut self) -> Option<String> {
        let function = self.random.any(&self.functions)?;
        self.keep_result(&function)
    }

    pub(super) fn keep_result(&mut self, function: &Function) -> Option<String> {
        let call = bare(self.call_of(function)?);
        let variable = self.variable(function.result.clone(), &[]);
        Some(format!("{}let {} = {call};\n", self.declare(vec![variable.clone()]), variable.binding()))
    }

    fn call_of(&mut self, function: &Function) -> Option<String> {
        let name = &function.name;
        let digest = self.scope.digest;
        if function.syntax != Syntax::Operator && digest.is_none() {
            return None;
        }
        let mut arguments = self.within(|writer| {
            let each = function.parameters.iter().map(|(passing, ty)| writer.argument(*passing, ty));
            each.collect::<Vec<_>>()
        });
        let list = |arguments: Vec<String>| {
            arguments.into_iter().map(bare).chain(digest.map(str::to_owned)).collect::<Vec<_>>().join(", ")
        };
        Some(match (function.syntax, &arguments[..]) {
            (Syntax::Operator, [operand]) => format!("«{name}{operand}»"),
            (Syntax::Operator, _) => format!("«{}»", arguments.join(&format!(" {name} "))),
            (Syntax::Function, _) => format!("{name}({})", list(arguments)),
            (Syntax::Method, _) => {
                let receiver = arguments.remove(0);
                // A kernel only reads an element for a call that gives a value, unless it is lent by name.
                if function.parameters[0].0 == Passing::Mutable && receiver.contains('[') {
                    return Some(format!("({receiver}).{name}({})", list(arguments)));
                }
                let receiver = receiver.trim_start_matches(function.parameters[0].0.prefix());
                format!("{receiver}.{name}({})", list(arguments))
            }
        })
    }

    /// A loan lasts until the scope is restored.
    fn argument(&mut self, passing: Passing, ty: &Type) -> String {
        if passing == Passing::Value {
            return self.expr(ty);
        }
        let Some(place) = self.place(passing == Passing::Mutable, |found| found == ty) else {
            return format!("{}({{ {} }})", passing.prefix(), self.value(ty));
        };
        let text = self.spell(&place);
        let lender = &mut self.scope.variables[place.variable];
        (lender.hidden, lender.mutable) = (passing == Passing::Mutable, false);
        passing.prefix().to_owned() + &text
    }

    /// A call of one of the generic functions that all programs share.
    pub(super) fn generic_call(&mut self, ty: &Type) -> Option<String> {
        self.within(|writer| {
            let len = writer.random.between(1, 3);
            Some(if ty.is_element().then(|| writer.random.one_in(2))? {
                let array = writer.argument(Passing::Shared, &Type::Array(ty.clone().into(), len));
                format!("element({array}, {})", writer.value(&U32))
            } else {
                format!("replace::<{ty}>({}, {})", writer.argument(Passing::Mutable, ty), writer.value(ty))
            })
        })
    }
}
