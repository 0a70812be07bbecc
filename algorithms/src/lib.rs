//! The algorithms of einkorn, written as kernels. Programs use them through the `einkorn` crate.
