//! What the CUDA and HIP backends of einkorn share. None of it is stable.
//!
//! HIP copies CUDA's driver and compiler interfaces under other names, so one implementation serves
//! both. Calls go through pointers that are looked up once, and return a plain `u32`. The vendors'
//! Rust bindings panic on a missing symbol, and return an enum for which a newer library's status
//! would be undefined behaviour. [`bind!`] checks our function types against those bindings.

mod api;
mod event;
mod graph;
mod library;
mod pool;
mod resources;
mod rtc;
mod search;
mod signature;
mod staging;
mod startup;
mod stream;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use api::{Api, Context, Failure, Function, Object};
pub use library::Library;
pub use resources::Resources;
pub use rtc::{Compiler, Rtc};
pub use search::Search;
pub use signature::StandsFor;
pub use startup::Startup;
pub use stream::Stream;

/// Memory must still be freed while a panic unwinds.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
