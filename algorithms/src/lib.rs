//! The algorithms of einkorn, written as kernels. Programs use them through the `einkorn` crate.

mod array;
pub mod linalg;
pub mod random;

pub use array::reduce_array;
