//! The order of a view's elements.

/// How a view's elements are arranged in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// The first axis has stride 1, as in Fortran. The default on a GPU.
    Left,
    /// The last axis has stride 1, as in C. The default on a CPU.
    Right,
    /// Any other strides.
    Strided,
}
