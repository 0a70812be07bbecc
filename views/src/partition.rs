//! Disjoint writes that are not at a bare parallel index.

mod interleave;
