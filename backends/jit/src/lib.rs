//! einkorn's vectoriser. Programs use it through the `einkorn` crate.
//!
//! It compiles a kernel's IR to AVX2 code in which neighbouring indices are the lanes of a vector, as ISPC does.
//! Its math functions use AVX-512 where there is that.
//! Each index does its own arithmetic in its own order, so the results are those of the kernel's closure.
//!
//! The code reports no fault. It stops at the block of indices that would have one, and the closure runs from there.

mod frame;
mod helpers;
mod kernel;
mod legality;
mod lir;
mod obstacle;
mod request;
mod signature;
mod vectorize;
mod x86;

pub use frame::MAX_LANES;
pub use kernel::{Kernel, Rectangle, Stopped, Totals};
pub use legality::Legality;
pub use obstacle::Obstacle;
pub use request::{Request, Shape};
pub use signature::{Arguments, Signature};
