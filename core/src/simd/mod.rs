//! Explicit SIMD, in which one instruction works on several numbers, each in a *lane* of a vector.
//!
//! A [`Simd`] is such a vector. [`Lanes`] is a parameter that gives a kernel as many indices at once as suit the
//! execution space. Most kernels need neither, because the host auto-vectorises them. The guide's page on
//! [lanes](../../einkorn/guide/lanes/index.html) has the rules.
//!
//! # Examples
//! ```
//! # use einkorn::prelude::*;
//! use einkorn::simd::{Fixed, Simd};
//!
//! # let space = Serial::new();
//! let x = View::from_fn(&space, "x", [64], |[i]| i as i32 - 32)?;
//! let positive = kernel!(|i| {
//!     let four = Simd::<i32, Fixed<4>>::load_from(&x, 4 * i);
//!     four.simd_gt(0).select(four, 0).reduce_sum()
//! });
//! assert_eq!(space.parallel_reduce("positive", 0..16, Sum, positive)?, (1..32).sum());
//! # einkorn::Result::<()>::Ok(())
//! ```

mod data;
pub(crate) mod host;
mod lanes;
mod lanewise;
mod live;
mod mask;
mod memory;
mod methods;
mod operand;
mod operators;
mod vector;

pub use lanes::Lanes;
pub use operand::Operand;
pub use vector::{Mask, Simd};

pub use crate::num::width::{Fixed, Native, Width};
pub(crate) use crate::num::width::{Lane, kind};
