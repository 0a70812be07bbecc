//! Containers that live in a space's memory. The sparse matrix is [`Csr`](crate::linalg::Csr).
//!
//! As with a view, a kernel reads one through a shared borrow, and changes it through a handle that borrows it
//! mutably. So no kernel sees another's change half made.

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
