//! The math functions, written once for every [`Machine`]: a scalar, a vector, C source or machine code.
//!
//! They use only correctly rounded operations, so every machine gives the same bits. No inexact product is
//! ever added but by `mul_add`, so a compiler that is allowed to fuse finds nothing to change.
#![allow(missing_docs)]

/// Inlining carries the caller's instruction set. In a debug build it would only make huge stack frames.
macro_rules! inlined {
    ($($function:item)*) => { $(#[cfg_attr(not(any(debug_assertions, test)), inline(always))] $function)* };
}

#[allow(clippy::approx_constant)]
mod coefficients;
mod error_function;
mod exponential;
mod gamma;
mod inverse_trigonometric;
mod large_angle;
mod logarithm;
mod machine;
mod number;
mod pair;
mod power;
pub mod scalar;
mod trigonometric;

use einkorn_ir::Intrinsic;
pub use error_function::*;
pub use exponential::*;
pub use gamma::*;
pub use inverse_trigonometric::*;
pub use large_angle::reduce_large_angle;
pub use logarithm::*;
pub use machine::{Machine, Tables};
pub use number::Number;
pub use power::*;
pub use trigonometric::*;

/// Passes a macro each function's name in the IR, its name here, and its parameters.
macro_rules! for_each_function {
    ($user:ident) => {
        $user! {
            Exp exp(x) Exp2 exp2(x) ExpM1 exp_m1(x) Sinh sinh(x) Cosh cosh(x) Tanh tanh(x)
            Ln ln(x) Ln1p ln_1p(x) Log2 log2(x) Log10 log10(x) Log log(x, y)
            Asinh asinh(x) Acosh acosh(x) Atanh atanh(x)
            Powf powf(x, y) Cbrt cbrt(x) Hypot hypot(x, y) Rsqrt rsqrt(x)
            Sin sin(x) Cos cos(x) Tan tan(x) Asin asin(x) Acos acos(x) Atan atan(x) Atan2 atan2(x, y)
            Erf erf(x) Erfc erfc(x) Gamma gamma(x) LnGamma ln_gamma(x)
        }
    };
}
pub(crate) use for_each_function;

macro_rules! by_name {
    ($($intrinsic:ident $name:ident($($parameter:ident),*))*) => {
        /// The function that an intrinsic names.
        ///
        /// # Panics
        /// Unless the intrinsic is a math function, and has these many arguments.
        pub fn apply<M: Machine>(intrinsic: Intrinsic, arguments: &[Number<M>]) -> Number<M> {
            match (intrinsic, arguments) {
                $((Intrinsic::$intrinsic, &[$($parameter),*]) => $name($($parameter),*),)*
                _ => unreachable!("{intrinsic:?} of {} numbers is no math function", arguments.len()),
            }
        }
    };
}

for_each_function!(by_name);
