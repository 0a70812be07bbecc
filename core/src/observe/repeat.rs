//! The switches of `EINKORN_CHECK`.

use std::cell::Cell;
use std::sync::LazyLock;

thread_local! {
    static REPEATING: Cell<bool> = const { Cell::new(false) };
}

/// Whether device launches are run again on the host. It never changes, so every buffer has a shadow or none has.
pub fn is_checking() -> bool {
    static CHECKING: LazyLock<bool> = LazyLock::new(|| {
        std::env::var_os("EINKORN_CHECK").is_some_and(|value| !value.is_empty() && value != "0")
    });
    *CHECKING
}

/// Whether this thread is running a device's launch again, so that prints are left out.
pub fn is_repeating() -> bool {
    REPEATING.get()
}

/// Runs a device's launch again.
pub fn repeating<T>(run: impl FnOnce() -> T) -> T {
    struct Reset;
    impl Drop for Reset {
        fn drop(&mut self) {
            REPEATING.set(false);
        }
    }
    REPEATING.set(true);
    let _reset = Reset;
    run()
}
