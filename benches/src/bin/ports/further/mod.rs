//! Kernels from other fields than the first fourteen.

pub mod images;
pub mod learning;
pub mod physics;
