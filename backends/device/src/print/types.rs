//! The declarations of types and constants.

use std::fmt::Write;

use einkorn_ir::{Constant, Record, Root, Scalar, Type};

use super::Printer;
use super::literal::{literal, scalar_name};
use super::text::Names;
use crate::Dialect;

/// Where a reference or a view points. OpenCL C 1.2 has a pointer type for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Space {
    #[default]
    Private,
    Global,
    Local,
    Constant,
}

impl Space {
    pub(super) fn qualifier(self) -> &'static str {
        ["", "EK_GLOBAL ", "EK_LOCAL ", "EK_CONSTANT "][self as usize]
    }
}

/// The C name of each of a record's fields.
pub(super) fn field_names(record: &Record) -> Vec<String> {
    let mut names = Names::new("_");
    let name = |number: usize| match record.names.get(number) {
        Some(name) if name.parse::<usize>().is_err() => names.fresh(name),
        _ => format!("field{number}"),
    };
    (0..record.fields.len()).map(name).collect()
}

impl Printer<'_> {
    /// The C type, declared on first use. `space` matters only for a reference or a view.
    pub(super) fn type_in(&mut self, ty: &Type, space: Space) -> String {
        let key = (ty.clone(), matches!(ty, Type::View { .. }) && space == Space::Local);
        if let Some(name) = self.type_names.get(&key) {
            return name.clone();
        }
        let (name, head, members) = match ty {
            Type::Scalar(scalar) => {
                self.needs.f64 |= *scalar == Scalar::F64;
                return scalar_name(*scalar).to_owned();
            }
            Type::Ref(target) => return format!("{}{}*", space.qualifier(), self.type_name(target)),
            Type::Bundle(..) => unreachable!("lowering takes a bundle apart"),
            Type::Array(element, length) => {
                let element = self.type_name(element);
                let name = format!("ek_array{length}_{}", element.trim_start_matches("ek_"));
                (name, "struct".to_owned(), format!("    {element} at[{length}];\n"))
            }
            Type::View { element, rank } => {
                let element = self.type_name(element);
                let (kind, space) = if key.1 { ("tile", space) } else { ("view", Space::Global) };
                let stride = self.offset_type(space);
                let axes = match rank {
                    0 => String::new(),
                    _ => format!("    EK_INDEX extent[{rank}];\n    {stride} stride[{rank}];\n"),
                };
                let name = format!("ek_{kind}{rank}_{}", element.trim_start_matches("ek_"));
                let members = format!(
                    "    {}{element}* data;\n    {stride} start;\n{axes}    u32 origin;\n",
                    space.qualifier()
                );
                (name, "struct".to_owned(), members)
            }
            Type::Record(record) => {
                let (head, members) = self.record(record);
                let name = match record.name {
                    "" => format!("ek_record{}", self.type_names.len()),
                    name => self.struct_names.fresh(name),
                };
                (name, head, members)
            }
        };
        let _ = writeln!(self.types, "typedef {head} {{\n{members}}} {name};\n");
        self.type_names.insert(key, name.clone());
        name
    }

    /// The type of a view's strides and offsets. A compiler may take it that a signed one does not wrap.
    pub(super) fn offset_type(&self, space: Space) -> &'static str {
        if space == Space::Local || self.plan.is_narrow() { "i32" } else { "u64" }
    }

    /// The C type of plain data, or of a view of global memory.
    pub(super) fn type_name(&mut self, ty: &Type) -> String {
        self.type_in(ty, Space::Private)
    }

    /// What comes before a record's braces, and what is within them.
    fn record(&mut self, record: &Record) -> (String, String) {
        let fields = record.fields.iter().zip(field_names(record)).filter(|((_, field), _)| field.size() > 0);
        let members = fields.map(|((offset, field), name)| Member {
            offset: *offset,
            size: field.size(),
            declaration: format!("{} {name}", self.type_name(field)),
        });
        let members: Vec<_> = members.collect();
        if record.is_union() {
            return (
                "union".to_owned(),
                members.iter().map(|member| format!("    {};\n", member.declaration)).collect(),
            );
        }
        let packed = record.fields.iter().any(|(_, field)| field.align() > record.align);
        let head = format!(
            "struct __attribute__(({}aligned({})))",
            if packed { "packed, " } else { "" },
            record.align
        );
        (head, lay_out(members, record.size, record.align))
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

    /// One of the program's constants.
    pub(super) fn constant(&mut self, number: usize) -> String {
        let (name, ty, value) = &self.program.constants[number];
        self.table(Root::Constant(number), name, ty, value)
    }

    /// Declares a constant on first use, and returns its value. It is spelled as words, since C has no
    /// constant expression for a given NaN.
    pub(super) fn table(&mut self, root: Root, name: &str, ty: &Type, value: &Constant) -> String {
        if let Some((_, value)) = self.constants.iter().find(|(known, _)| *known == root) {
            return value.clone();
        }
        let name = self.constant_names.fresh(name);
        let type_name = self.type_name(ty);
        let number = self.constants.len();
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
        self.constants.push((root, format!("{name}.value")));
        format!("{name}.value")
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
