//! Turns a case's panic into a message.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static PLACE: RefCell<String> = const { RefCell::new(String::new()) };
}

/// The work's result, or its panic's message and place. Other panics go to the program's own hook.
pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match panic.location() {
            Some(place) if cfg!(panic = "unwind") && CATCHING.get() => PLACE.set(format!("\nat {place}")),
            _ => earlier(panic),
        }));
    });
    let outer = CATCHING.replace(true);
    let ended = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(outer);
    let place = PLACE.take();
    ended.map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        format!("{}{place}", text.unwrap_or("a panic without a message"))
    })
}
