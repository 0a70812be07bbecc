//! C's names for types, their declarations, and literals.

use std::fmt::Write;

use einkorn_core::ir::{Constant, Record, Scalar, Type};

use super::Printer;
use crate::Dialect;

pub(super) const SCALARS: [Scalar; 13] = {
    use Scalar::{Bool, F32, F64, I8, I16, I32, I64, I128, U8, U16, U32, U64, U128};
    [Bool, I8, I16, I32, I64, I128, U8, U16, U32, U64, U128, F32, F64]
};

pub(super) fn scalar_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool8",
        Scalar::I8 => "i8",
        Scalar::I16 => "i16",
        Scalar::I32 => "i32",
        Scalar::I64 => "i64",
        Scalar::I128 => "i128",
        Scalar::U8 => "u8",
        Scalar::U16 => "u16",
        Scalar::U32 => "u32",
        Scalar::U64 => "u64",
        Scalar::U128 => "u128",
        Scalar::F32 => "f32",
        Scalar::F64 => "f64",
    }
}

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
        let mut bytes = vec![0; ty.size()];
        store(value, ty, &mut bytes);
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

fn store(value: &Constant, ty: &Type, bytes: &mut [u8]) {
    match (value, ty) {
        (Constant::Scalar(bits), _) => bytes[..ty.size()].copy_from_slice(&bits.to_le_bytes()[..ty.size()]),
        (Constant::Aggregate(parts), Type::Array(element, _)) => {
            for (k, part) in parts.iter().enumerate() {
                store(part, element, &mut bytes[k * element.size()..]);
            }
        }
        (Constant::Aggregate(parts), Type::Record(record)) => {
            for (part, (offset, field)) in parts.iter().zip(&record.fields) {
                store(part, field, &mut bytes[*offset..]);
            }
        }
        (Constant::Aggregate(_), _) => {}
    }
}

/// An expression with exactly these bits, which needs no further parentheses.
pub(super) fn literal(scalar: Scalar, bits: u128, dialect: Dialect) -> String {
    let (value, suffix, raw) = match scalar {
        Scalar::F32 => (f64::from(f32::from_bits(bits as u32)), "f", Scalar::U32),
        Scalar::F64 => (f64::from_bits(bits as u64), "", Scalar::U64),
        _ => return integer_literal(scalar, bits, dialect),
    };
    if !value.is_finite() {
        let bits = integer_literal(raw, bits, dialect);
        return format!("ek_from_bits_{}({bits} /* {value} */)", scalar_name(scalar));
    }
    let magnitude = value.abs();
    // A compiler need not round a decimal correctly, so one is printed only where it is exact.
    let text = if magnitude < 1e6 && (magnitude * 256.0).fract() == 0.0 {
        format!("{magnitude:?}{suffix}")
    } else {
        let (exponent, fraction) = (magnitude.to_bits() >> 52, magnitude.to_bits() & ((1 << 52) - 1));
        let (leading, power) = (u8::from(exponent != 0), exponent.max(1) as i64 - 1023);
        let digits = format!("{fraction:013x}");
        let decimal =
            if suffix.is_empty() { format!("{magnitude:?}") } else { format!("{:?}", magnitude as f32) };
        format!("0x{leading}.{}p{power}{suffix} /* {decimal} */", digits.trim_end_matches('0'))
    };
    if value.is_sign_negative() { format!("(-{text})") } else { text }
}

pub(super) fn integer_literal(scalar: Scalar, bits: u128, dialect: Dialect) -> String {
    let long = if dialect == Dialect::OpenCl { "L" } else { "LL" };
    let suffix = match scalar {
        Scalar::I128 | Scalar::U128 => {
            return format!("ek_words({:#x}U{long}, {:#x}U{long})", bits >> 64, bits as u64);
        }
        Scalar::U64 => format!("U{long}"),
        Scalar::I64 => long.to_owned(),
        Scalar::U32 => "U".to_owned(),
        _ => String::new(),
    };
    let max = scalar.mask() >> u32::from(scalar.is_signed());
    match bits {
        _ if bits <= max => format!("{bits}{suffix}"),
        // The lowest value's magnitude is not of its type.
        _ if bits == max + 1 => format!("(-{max}{suffix} - 1)"),
        _ => format!("(-{}{suffix})", scalar.mask() - bits + 1),
    }
}
