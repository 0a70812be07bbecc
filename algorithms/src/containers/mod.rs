//! Containers that kernels can use, because they live in a memory space.
//!
//! | To | Use |
//! |---|---|
//! | insert and look up keys in parallel | [`HashMap`] |
//! | set and test bits in parallel | [`Bitset`] |
//! | keep one array on both the host and a GPU | [`DualView`] |
//! | store a sparse matrix | [`linalg::Csr`](crate::linalg::Csr) |
//!
//! As with a view, a kernel reads a container through a shared borrow, and changes it through a handle that borrows it
//! mutably. So no kernel sees a change that another has only half made. Each type's page has an example.

mod bitset;
mod dual;
mod insert;
mod key;
mod map;

pub use self::bitset::{AtomicBitset, Bitset};
pub use self::dual::DualView;
pub use self::insert::{Accumulator, Inserter, Insertion};
pub use self::key::HashKey;
pub use self::map::HashMap;
