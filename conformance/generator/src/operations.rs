//! The operators and exact methods of numbers.
//!
//! In a template, `{x}` is an expression of a type and `{=x}` the type's name. A type is named as in
//! Rust, or by a letter: `T` is the row's own, `S` and `U` the signed and unsigned integers of its width,
//! `P` its parts', `O` an `Option` of it, and `I` any integer. `{divisor}` and `{positive}` are a `T` that rarely faults.
//! Each `@` is replaced by one of the row's words, and `«…»` are brackets that may be left out.

use crate::types::Type;

#[derive(Clone, Copy)]
enum Class {
    Bool,
    Int,
    Signed,
    Unsigned,
    Float,
    Half,
    Complex,
}

use Class::{Bool, Complex, Float, Half, Int, Signed, Unsigned};

const COMPARISONS: &str = "== != < <= > >=";

/// The types of `T`, the weight of each word, the result, the template and its words.
const ROWS: &[(Class, usize, &str, &str, &str)] = &[
    (Bool, 8, "T", "«{T} @ {T}»", "&& ||"),
    (Bool, 1, "T", "«{T} @ {T}»", "& | ^ == != < <= > >="),
    (Bool, 4, "T", "«@{T}»", "!"),
    (Int, 5, "T", "«{T} @ {T}»", "+ - * & | ^"),
    (Int, 5, "T", "«{T} @ {I}»", "<< >>"),
    (Int, 4, "T", "«{T} @ {divisor}»", "/ %"),
    (Int, 3, "T", "«@{T}»", "!"),
    (Int, 3, "bool", "«{T} @ {T}»", COMPARISONS),
    (Int, 1, "T", "{T}.@({T})", "min max midpoint wrapping_add wrapping_sub wrapping_mul"),
    (Int, 1, "T", "{T}.@({T})", "saturating_add saturating_sub saturating_mul"),
    (Int, 1, "T", "{T}.@({divisor})", "div_euclid rem_euclid wrapping_div wrapping_rem"),
    (Int, 1, "T", "{T}.@({u32})", "wrapping_shl wrapping_shr rotate_left rotate_right"),
    (Int, 1, "T", "{T}.@({u32} % 70)", "pow wrapping_pow"),
    (Int, 1, "T", "{T}.@()", "wrapping_neg swap_bytes reverse_bits"),
    (Int, 1, "T", "{T}.@({T}.min(5), {positive}.max(5))", "clamp"),
    (Int, 1, "T", "{positive}.@()", "isqrt"),
    (Int, 1, "T", "@({T}, {T})", "std::cmp::min std::cmp::max"),
    (Int, 1, "T", "{=T}::@({T}, {T})", "wrapping_sub"),
    (Int, 1, "T", "{=T}::@({bool})", "from"),
    (Int, 1, "U", "{T}.@({T})", "abs_diff"),
    (
        Int,
        1,
        "u32",
        "{T}.@()",
        "count_ones count_zeros leading_zeros leading_ones trailing_zeros trailing_ones",
    ),
    (Int, 1, "u32", "{positive}.@()", "ilog2 ilog10"),
    (Int, 1, "u32", "{positive}.@({positive}.saturating_add(1))", "ilog"),
    (Int, 1, "T", "{T}.@({T}).0", "overflowing_add overflowing_sub overflowing_mul"),
    (Int, 1, "bool", "{T}.@({T}).1", "overflowing_add overflowing_sub overflowing_mul"),
    (Int, 2, "O", "{T}.@({T})", "checked_add checked_sub checked_mul checked_div checked_rem"),
    (Int, 1, "O", "{T}.@({u32} % 140)", "checked_shl checked_shr checked_pow"),
    (Int, 1, "O", "{T}.@()", "checked_neg"),
    (Signed, 4, "T", "«@{T}»", "-"),
    (Signed, 1, "T", "{T}.@()", "abs signum wrapping_abs saturating_abs saturating_neg"),
    (Signed, 1, "U", "{T}.@()", "unsigned_abs cast_unsigned"),
    (Signed, 1, "bool", "{T}.@()", "is_positive is_negative"),
    (Unsigned, 1, "T", "{T}.@({divisor})", "div_ceil next_multiple_of"),
    (Unsigned, 1, "T", "{T}.@()", "next_power_of_two"),
    (Unsigned, 1, "T", "{T}.@({S})", "wrapping_add_signed"),
    (Unsigned, 1, "S", "{T}.@()", "cast_signed"),
    (Unsigned, 1, "bool", "{T}.@()", "is_power_of_two"),
    (Unsigned, 1, "bool", "{T}.@({T} % 5)", "is_multiple_of"),
    (Float, 4, "T", "«{T} @ {T}»", "+ - * /"),
    (Float, 2, "T", "«{T} @ {T}»", "%"),
    (Float, 2, "T", "«@{T}»", "-"),
    // What a compiler would fuse.
    (Float, 2, "T", "«{T} * {T} @ {T}»", "+ -"),
    (Float, 1, "bool", "«{T} @ {T}»", COMPARISONS),
    (Float, 1, "T", "{T}.@()", "abs signum sqrt recip floor ceil trunc round round_ties_even fract"),
    (Float, 1, "T", "{T}.@()", "to_degrees to_radians"),
    (Float, 1, "T", "{T}.@({T})", "midpoint div_euclid rem_euclid"),
    // Plain Rust may return either zero.
    (Float, 1, "T", "«{T}.@({T}) + 0.0»", "min max"),
    (Float, 1, "T", "{T}.@(-2.5, {T}.abs().max(0.5))", "clamp"),
    (Float, 2, "T", "{T}.@({T}, {T})", "mul_add"),
    // Plain Rust folds a constant power in another way.
    (Float, 1, "T", "{T}.@(opaque({i32} % 12))", "powi"),
    // A NaN's sign and payload must not reach a result, and a signalling one must not be made.
    (Float, 1, "T", "{T}.@(tidy_{=T}({T}))", "copysign"),
    (Float, 1, "T", "tidy_{=T}({=T}::@({U}))", "from_bits"),
    (Float, 2, "U", "tidy_{=T}({T}).@()", "to_bits"),
    (Float, 1, "bool", "tidy_{=T}({T}).@()", "is_sign_negative is_sign_positive"),
    (Float, 1, "bool", "{T}.@()", "is_nan is_finite is_infinite is_normal is_subnormal"),
    (Float, 1, "T", "{=T}::@({i16})", "from"),
    (Float, 1, "T", "{=T}::@({bool})", "from"),
    (Half, 4, "T", "«{T} @ {T}»", "+ - * / %"),
    (Half, 2, "T", "«@{T}»", "-"),
    (Half, 1, "bool", "«{T} @ {T}»", COMPARISONS),
    (Half, 1, "bool", "{T}.@()", "is_nan is_finite"),
    (Half, 4, "f32", "{T}.@()", "to_f32"),
    (Complex, 3, "T", "«{T} @ {T}»", "+ - * /"),
    (Complex, 1, "T", "«{T} @ {P}»", "+ - * /"),
    (Complex, 1, "T", "«@{T}»", "-"),
    (Complex, 1, "T", "{T}.@()", "conj"),
    (Complex, 2, "P", "{T}.@()", "norm_sqr"),
];

/// One word of a row, at each of its types.
pub(crate) struct Operation {
    pub template: String,
    pub weight: usize,
    /// Each `T`, with the result's type.
    pub types: Vec<(Type, Type)>,
}

impl Operation {
    /// Whether it finds the overflow of a product of 64 bits.
    pub fn needs_128_bits(&self, ty: &Type) -> bool {
        let names = ["overflowing_mul", "checked_mul", "saturating_mul", "checked_pow"];
        names.iter().any(|name| self.template.contains(name)) && ty.bits() == 64
    }
}

/// The type that a name means in a template whose own is `ty`.
pub(crate) fn resolve(name: &str, ty: &Type) -> Type {
    match name {
        "T" => ty.clone(),
        "S" | "U" => ty.with_sign(name == "S"),
        "P" => ty.parts().swap_remove(0).1,
        "O" => Type::Option(ty.clone().into()),
        "bool" => Type::Bool,
        _ => Type::primitives().into_iter().find(|ty| ty.to_string() == name).expect("a type's name"),
    }
}

pub(crate) fn all() -> Vec<Operation> {
    let every = [Type::primitives(), Type::foreign(), vec![Type::Bool]].concat();
    let mut operations = Vec::new();
    for &(class, weight, result, template, words) in ROWS {
        let belongs = |ty: &&Type| match (class, ty) {
            (Signed, _) => ty.is_signed(),
            (Unsigned, Type::Int(_)) => !ty.is_signed(),
            (Bool, Type::Bool) | (Int, Type::Int(_)) | (Float, Type::Float(_)) => true,
            (Half, Type::Half(_)) | (Complex, Type::Complex(_)) => true,
            _ => false,
        };
        let types: Vec<_> =
            every.iter().filter(belongs).map(|ty| (ty.clone(), resolve(result, ty))).collect();
        let operation =
            |word| Operation { template: template.replace('@', word), weight, types: types.clone() };
        operations.extend(words.split_whitespace().map(operation));
    }
    operations
}
