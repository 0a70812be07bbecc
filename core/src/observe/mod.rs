//! Events for profilers and other tools.

mod mismatch;

pub use mismatch::Mismatch;

thread_local! {
    static REPEATING: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// Whether this thread is running a device's launch again to check it, so that prints are left out.
#[doc(hidden)]
pub fn is_repeating() -> bool {
    REPEATING.get()
}
