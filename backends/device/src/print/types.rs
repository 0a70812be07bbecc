//! The declarations of types and constants.

use std::fmt::Write;

use einkorn_core::ir::{Record, Scalar, Type};

use super::Printer;
use super::literal::{literal, scalar_name};
use crate::Dialect;

/// Where a reference points. OpenCL C 1.2 has a pointer type for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Space {
    #[default]
    Private,
    Global,
    Constant,
}

impl Printer<'_> {
    /// The C type, declared on first use. `space` matters only for a reference.
    pub(super) fn type_in(&mut self, ty: &Type, space: Space) -> String {
        let Type::Ref(target) = ty else { return self.type_name(ty) };
        let qualifier = match space {
            Space::Private => "",
            Space::Global => "EK_GLOBAL ",
            Space::Constant => "EK_CONSTANT ",
        };
        format!("{qualifier}{}*", self.type_name(target))
    }

    /// The C type of plain data or a view, declared on first use.
    pub(super) fn type_name(&mut self, ty: &Type) -> String {
        if let Some(name) = self.type_names.get(ty) {
            return name.clone();
        }
        let (name, attributes, members) = match ty {
            Type::Scalar(scalar) => {
                self.needs.f64 |= *scalar == Scalar::F64;
                return scalar_name(*scalar).to_owned();
            }
            Type::Ref(_) => return self.type_in(ty, Space::Private),
            Type::Bundle(_) => unreachable!("lowering takes a bundle apart"),
            Type::Array(element, length) => {
                let element = self.type_name(element);
                let name = format!("ek_array{length}_{}", element.trim_start_matches("ek_"));
                (name, String::new(), format!("    {element} at[{length}];\n"))
            }
            Type::View { element, rank } => {
                let element = self.type_name(element);
                let axes = match rank {
                    0 => String::new(),
                    _ => format!("    u64 extent[{rank}], stride[{rank}];\n"),
                };
                let name = format!("ek_view{rank}_{}", element.trim_start_matches("ek_"));
                (name, String::new(), format!("    EK_GLOBAL {element}* data;\n{axes}    u32 capture;\n"))
            }
            Type::Record(record) => {
                let members = self.record_members(record);
                let packed = record.fields.iter().any(|(_, field)| field.align() > record.align);
                let packed = if packed { "packed, " } else { "" };
                let attributes = format!("__attribute__(({packed}aligned({}))) ", record.align);
                (format!("ek_record{}", self.type_names.len()), attributes, members)
            }
        };
        let _ = writeln!(self.types, "typedef struct {attributes}{{\n{members}}} {name};\n");
        self.type_names.insert(ty.clone(), name.clone());
        name
    }

    fn record_members(&mut self, record: &Record) -> String {
        let fields = record.fields.iter().enumerate().filter(|(_, (_, field))| field.size() > 0);
        let members = fields.map(|(number, (offset, field))| Member {
            offset: *offset,
            size: field.size(),
            declaration: format!("{} field{number}", self.type_name(field)),
        });
        lay_out(members.collect(), record.size, record.align)
    }

    /// The value that a function returns after a fault. Returning nothing would be undefined.
    pub(super) fn zero(&mut self, ty: &Type) -> String {
        let name = self.type_name(ty);
        match ty {
            Type::Scalar(scalar) => literal(*scalar, 0, self.plan.dialect),
            _ if self.plan.dialect == Dialect::OpenCl => format!("({name}){{0}}"),
            _ => format!("{name}()"),
        }
    }

    /// Declares a constant on first use, and returns its value. It is spelled as words, since C has no
    /// constant expression for a given NaN.
    pub(super) fn constant(&mut self, number: usize) -> String {
        if let Some(value) = self.constants.get(&number) {
            return value.clone();
        }
        let (name, ty, value) = &self.program.constants[number];
        let (name, type_name) = (self.constant_names.fresh(name), self.type_name(ty));
        let bytes = value.bytes(ty);
        let word = ty.align().min(8);
        let mut words = String::new();
        for (k, chunk) in bytes.chunks(word).enumerate() {
            let bits = chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let _ = write!(words, "{}{bits:#x},", if k % 8 == 0 { "\n    " } else { " " });
        }
        let _ = writeln!(
            self.types,
            "typedef union {{\n    u{} bits[{}];\n    {type_name} value;\n}} ek_constant{number};\n\
             EK_CONSTANT_VARIABLE ek_constant{number} {name} = {{{{{words}\n}}}};\n",
            8 * word,
            bytes.len() / word
        );
        self.constants.entry(number).or_insert(format!("{name}.value")).clone()
    }
}

/// One member of a struct whose layout the host has fixed.
pub(super) struct Member {
    pub(super) offset: usize,
    pub(super) size: usize,
    pub(super) declaration: String,
}

/// Declares members in the order of their offsets, and every gap, so that C has no layout to choose.
pub(super) fn lay_out(mut members: Vec<Member>, size: usize, align: usize) -> String {
    members.sort_by_key(|member| member.offset);
    let mut text = String::new();
    let mut end = 0;
    for next in members.iter().map(Some).chain([None]) {
        let offset = next.map_or(size, |member| member.offset);
        if offset > end {
            let word = 1 << (end | offset | align | 8).trailing_zeros();
            let _ = writeln!(text, "    u{} padding{end}[{}];", 8 * word, (offset - end) / word);
        }
        if let Some(member) = next {
            let _ = writeln!(text, "    {};", member.declaration);
            end = offset + member.size;
        }
    }
    text
}
