//! The operations that the math functions are made of.

/// Computes with floats of one precision, or writes code that does. Each float operation is IEEE 754's.
pub trait Machine: Copy {
    type Float: Copy;
    /// An unsigned integer of the float's width. Its arithmetic wraps.
    type Word: Copy;
    type Mask: Copy;

    /// Whether a float is an `f64`, and not an `f32`.
    fn is_double(self) -> bool;

    /// The nearest float.
    fn float(self, value: f64) -> Self::Float;
    fn add(self, a: Self::Float, b: Self::Float) -> Self::Float;
    fn sub(self, a: Self::Float, b: Self::Float) -> Self::Float;
    fn mul(self, a: Self::Float, b: Self::Float) -> Self::Float;
    fn div(self, a: Self::Float, b: Self::Float) -> Self::Float;
    fn mul_add(self, a: Self::Float, b: Self::Float, c: Self::Float) -> Self::Float;
    fn neg(self, a: Self::Float) -> Self::Float;
    fn abs(self, a: Self::Float) -> Self::Float;
    fn sqrt(self, a: Self::Float) -> Self::Float;

    fn less(self, a: Self::Float, b: Self::Float) -> Self::Mask;
    fn equal(self, a: Self::Float, b: Self::Float) -> Self::Mask;
    fn both(self, a: Self::Mask, b: Self::Mask) -> Self::Mask;
    fn either(self, a: Self::Mask, b: Self::Mask) -> Self::Mask;
    fn not(self, a: Self::Mask) -> Self::Mask;
    fn select(self, mask: Self::Mask, set: Self::Float, clear: Self::Float) -> Self::Float;

    /// The low bits.
    fn word(self, value: u64) -> Self::Word;
    fn to_bits(self, a: Self::Float) -> Self::Word;
    #[allow(clippy::wrong_self_convention)]
    fn from_bits(self, a: Self::Word) -> Self::Float;
    fn word_add(self, a: Self::Word, b: Self::Word) -> Self::Word;
    fn word_sub(self, a: Self::Word, b: Self::Word) -> Self::Word;
    fn and(self, a: Self::Word, b: Self::Word) -> Self::Word;
    fn xor(self, a: Self::Word, b: Self::Word) -> Self::Word;
    fn shl(self, a: Self::Word, distance: u32) -> Self::Word;
    fn shr(self, a: Self::Word, distance: u32) -> Self::Word;
    fn top_bit(self, a: Self::Word) -> Self::Mask;

    /// The values, or where the mask is set those of `others`, which runs only if it is set somewhere.
    fn replace<const N: usize>(
        self,
        mask: Self::Mask,
        values: [Self::Float; N],
        others: impl FnOnce() -> [Self::Float; N],
    ) -> [Self::Float; N];

    /// [`reduce_large_angle`](super::reduce_large_angle), out of line: it is long, and rarely needed.
    fn large_angle(self, a: Self::Float) -> [Self::Float; 3];
}

/// A machine that can also read a table.
pub trait Tables: Machine {
    /// The index is in bounds, and each entry is a float of this precision.
    fn lookup(self, table: &'static [f64], index: Self::Word) -> Self::Float;
}
