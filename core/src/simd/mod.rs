//! Lanes: several numbers that one instruction works on.
//!
//! A [`Simd`] is a value in a kernel, and [`Lanes`] a parameter that gives a kernel as many indices at
//! once as suit the space. The `einkorn::guide::lanes` page has the rules.
//!
//! ```
//! use einkorn::prelude::*;
//! use einkorn::simd::{Fixed, Simd};
//!
//! # fn main() -> einkorn::Result<()> {
//! # let space = einkorn::auto()?;
//! let x = View::from_fn(&space, "x", [64], |[i]| i as i32 - 32)?;
//! let positive = kernel!(|i| {
//!     let four = Simd::<i32, Fixed<4>>::load_from(&x, 4 * i);
//!     four.simd_gt(0).select(four, 0).reduce_sum()
//! });
//! assert_eq!(space.parallel_reduce("positive", 0..16, Sum, positive)?, (1..32).sum());
//! # Ok(())
//! # }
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
