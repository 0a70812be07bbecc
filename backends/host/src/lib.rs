//! The Serial and Rayon backends of einkorn. Programs use them through the `einkorn` crate.
//!
//! Both run the user's own closure, compiled for each instruction set, or vector code made from its IR. They cut a launch into the
//! same blocks and join them in the same order, so they give the same bits.

mod blocks;
mod host;
mod inner_loop;
mod order;
mod pool;
mod reduce;
mod run;
mod scan;
mod scatter;
mod tile;
mod vector;
mod version;

pub use einkorn_core::internal::Isa;
pub use host::{Host, Tuning};
pub use vector::Vectorize;
