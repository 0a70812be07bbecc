//! Branches and jumps.

use super::scope::{Target, Variable};
use super::text::bare;
use super::{Writer, names};
use crate::types::Type;

impl Writer {
    /// `if` or `if let`.
    pub(super) fn branch(&mut self, ty: Option<&Type>) -> String {
        let mut variables = Vec::new();
        let condition = match self.random.one_in(5) {
            true => self.let_condition(&mut variables),
            false => self.value(&Type::Bool),
        };
        let count = if ty.is_some() { 0 } else { 2 };
        let then = self.block(variables, count, ty);
        let jump = if ty.is_some() && self.random.one_in(5) { self.jump() } else { None };
        match jump {
            Some(jump) => format!("if {condition} {then} else {{ {jump} }}"),
            None if ty.is_none() && self.random.one_in(2) => format!("if {condition} {then}"),
            None if self.fuel > 0 && self.random.one_in(4) => {
                format!("if {condition} {then} else {}", self.branch(ty))
            }
            None => format!("if {condition} {then} else {}", self.block(Vec::new(), count / 2, ty)),
        }
    }

    pub(super) fn let_condition(&mut self, variables: &mut Vec<Variable>) -> String {
        let ty = Type::Option(self.simple_type().into());
        let value = self.expr(&ty);
        format!("let {} = {value}", self.pattern(&ty, true, variables))
    }

    /// A value to match. An integer is often narrowed, so that small patterns fit it.
    fn scrutinee(&mut self) -> (String, Type) {
        let ty = match self.any_type() {
            Type::Float(_) | Type::Half(_) | Type::Complex(_) => self.integer(),
            ty => ty,
        };
        match ty {
            Type::Int(_) if !self.random.one_in(3) => (format!("{} % 8", self.expr(&ty)), ty),
            _ => (self.value(&ty), ty),
        }
    }

    /// A pattern, perhaps with a guard, and what it binds.
    fn arm(&mut self, ty: &Type) -> (String, Vec<Variable>) {
        let mut variables = Vec::new();
        let pattern = self.pattern(ty, true, &mut variables);
        // A pattern that cannot fail would leave the later arms dead.
        let binds_all = variables.len() >= ty.parts().len().max(1) && !pattern.contains('@');
        if !binds_all && !self.random.one_in(5) {
            return (pattern, variables);
        }
        let guard = self.within(|writer| {
            writer.scope.variables.extend(variables.clone());
            writer.pure(|writer| writer.value(&Type::Bool))
        });
        (format!("{pattern} if {guard}"), variables)
    }

    pub(super) fn choice(&mut self, ty: Option<&Type>) -> String {
        let (value, matched) = self.scrutinee();
        let count = usize::from(ty.is_none());
        let mut text = format!("match {value} {{\n");
        for _ in 0..if matches!(matched, Type::Int(_)) { self.random.between(1, 3) } else { 1 } {
            let (pattern, variables) = self.arm(&matched);
            text += &format!("{pattern} => {}\n", self.block(variables, count, ty));
        }
        let jump = if self.random.one_in(8) { self.jump() } else { None };
        format!("{text}_ => {},\n}}", jump.unwrap_or_else(|| self.block(Vec::new(), count, ty)))
    }

    pub(super) fn matches(&mut self, ty: &Type) -> Option<String> {
        let (value, matched) = (*ty == Type::Bool).then(|| self.scrutinee())?;
        Some(format!("matches!({value}, {})", self.arm(&matched).0))
    }

    /// Enters a loop or a block, and returns its label's text.
    pub(super) fn enter(&mut self, is_loop: bool, value: Option<&Type>) -> String {
        // rustc's warning of a shadowed label cannot be turned off.
        let label = (!is_loop || self.random.one_in(2)).then(|| {
            let stem = self.random.word(names::LABELS);
            self.unique_name(stem)
        });
        let text = label.as_ref().map(|label| format!("{label}: ")).unwrap_or_default();
        self.scope.targets.push(Target { label, is_loop, value: value.cloned() });
        text
    }

    pub(super) fn labelled(&mut self, ty: Option<&Type>) -> String {
        self.within(|writer| {
            let label = writer.enter(false, ty);
            let statements = |writer: &mut Self| {
                let jump = writer.conditional_jump().unwrap_or_default();
                jump + &writer.statements(usize::from(ty.is_none()))
            };
            label + &writer.block_with(Vec::new(), ty, statements)
        })
    }

    pub(super) fn conditional_jump(&mut self) -> Option<String> {
        let jump = self.jump()?;
        Some(format!("if {} {{\n{jump};\n}}\n", self.value(&Type::Bool)))
    }

    /// `break`, `continue` or, more rarely since it skips so much, `return`.
    pub(super) fn jump(&mut self) -> Option<String> {
        let count = self.scope.targets.len();
        if count == 0 || self.random.one_in(8) {
            let ty = self.scope.result.clone().filter(|_| self.random.one_in(6))?;
            return Some(format!("return {}", self.result(&ty)));
        }
        let position = self.random.below(count);
        let Target { label, is_loop, value } = self.scope.targets[position].clone();
        let label = match label {
            _ if is_loop && position + 1 == count && self.random.one_in(2) => String::new(),
            label => format!(" {}", label?),
        };
        Some(match value {
            _ if is_loop && self.random.one_in(2) => format!("continue{label}"),
            // Without brackets, a labelled value would read as the label of the `break`.
            Some(ty) => format!("break{label} {}", self.expr(&ty)),
            None => format!("break{label}"),
        })
    }

    /// What a function returns. One that owns its digest must fold it in.
    pub(super) fn result(&mut self, ty: &Type) -> String {
        match self.scope.digest {
            Some("&mut h") => format!("{} ^ h", self.expr(ty)),
            _ => bare(self.expr(ty)),
        }
    }
}
