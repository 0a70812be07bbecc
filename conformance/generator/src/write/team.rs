//! A team's scratch and nested patterns, which may stand anywhere in its body's control flow.
//!
//! They work on integers and cannot fault, so no result depends on how threads share them.

use super::Writer;
use super::scope::{Scratch, Variable};
use crate::types::Type;

const REDUCERS: &str = "Sum Sum Min Max";

impl Writer {
    /// Makes this the body of a team, and fills its scratch.
    pub(super) fn begin_team(&mut self) -> String {
        self.scope.team = true;
        let mut text = String::new();
        for _ in 0..2 {
            let name = self.unique_name("scratch");
            let element = self.integer();
            let level = self.random.word("scratch scratch large_scratch");
            let len = self.random.pick(&[5, 33, 64, 300]);
            text += &format!("let mut {name} = team.{level}::<{element}>([{len}]);\n");
            let value = self.nested(&element, &["j"], None);
            text += &format!("team.parallel_for(0..{len}, |j| {name}[j] = {value});\n");
            self.scope.scratch.push(Scratch { name, element, len });
        }
        text
    }

    pub(super) fn observe_scratch(&self) -> String {
        let observe = |Scratch { name, len, .. }: &Scratch| {
            format!(
                "mix(team.parallel_reduce(0..{len}, Sum, |j| {name}[j] as u64 * (2 * j as u64 + 1)), &mut h);\n"
            )
        };
        self.scope.scratch.iter().map(observe).collect()
    }

    /// An integer within a nested closure. It may read any scratch but the one that is written.
    fn nested(&mut self, ty: &Type, indices: &[&str], written: Option<&Scratch>) -> String {
        let mut scratch = self.scope.scratch.clone();
        scratch.retain(|other| written.is_none_or(|written| written.name != other.name));
        self.pure(|writer| {
            writer.hide_references();
            writer.scope.scratch = scratch;
            let mut value = writer.expr(ty);
            for &index in indices {
                writer.scope.variables.push(Variable::new(index, Type::Int("usize"), false));
                // Another thread wrote this element, so a barrier must stand between.
                let shared = writer
                    .random
                    .any(&writer.scope.scratch)
                    .map_or(index.to_owned(), |it| format!("{}[(7 * {index} + 3) % {}]", it.name, it.len));
                value = format!("({value} ^ {shared} as {ty}) + {}", writer.expr(ty));
            }
            value
        })
    }

    /// A range that may be empty, within `0..len`.
    fn nested_range(&mut self, len: usize) -> String {
        match self.random.below(4) {
            0 => format!("{}..{len}", self.subscript(len)),
            1 => format!("0..{}", self.subscript(len)),
            _ => format!("0..{len}"),
        }
    }

    pub(super) fn scratch_read(&mut self, ty: &Type) -> Option<String> {
        let Scratch { name, len, .. } =
            self.random.any(&self.scope.scratch).filter(|_| matches!(ty, Type::Int(_)))?;
        let at = |writer: &mut Self, len| writer.pure(|writer| writer.subscript(len));
        Some(match self.random.one_in(2) {
            true => format!("«{name}.window({}, 3)[{}] as {ty}»", at(self, len - 2), at(self, 3)),
            false => format!("«{name}[{}] as {ty}»", at(self, len)),
        })
    }

    /// A collective that gives the body a value.
    pub(super) fn joined(&mut self, ty: &Type) -> Option<String> {
        (self.scope.team && matches!(ty, Type::Int(_))).then(|| {
            if self.random.one_in(3) {
                return format!("team.single(|| {})", self.nested(ty, &[], None));
            }
            let range = self.nested_range(200);
            let reducer = self.random.word(REDUCERS);
            format!("team.parallel_reduce({range}, {reducer}, |j| {})", self.nested(ty, &["j"], None))
        })
    }

    /// A collective that writes scratch.
    pub(super) fn shared_write(&mut self) -> Option<String> {
        let scratch = self.random.any(&self.scope.scratch).filter(|_| self.scope.team)?;
        let Scratch { name, element, len } = &scratch;
        let reducer = self.random.word(REDUCERS);
        let value = |writer: &mut Self, indices| writer.nested(element, indices, Some(&scratch));
        if self.random.one_in(5) {
            return Some(format!(
                "team.single(|| {name}[{}] ^= {});\n",
                self.random.below(*len),
                value(self, &[])
            ));
        }
        let range = self.nested_range(*len);
        Some(match self.random.below(4) {
            0 => format!(
                "mix(team.parallel_scan({range}, {reducer}, |j| {}, |j, before| {name}[j] ^= before) as u64, &mut h);\n",
                value(self, &["j"])
            ),
            1 => format!(
                "team.parallel_groups({range}, {}, |j, group| {{\n\
                 let joined = group.parallel_reduce(0..j % 11, {reducer}, |lane| {});\n\
                 group.single(|| {name}[j] += joined);\n}});\n",
                self.random.word("2 8 32"),
                value(self, &["lane"])
            ),
            _ => format!("team.parallel_for({range}, |j| {name}[j] += {});\n", value(self, &["j"])),
        })
    }
}
