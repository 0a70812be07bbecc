//! Printing from a kernel.

use std::fmt::Arguments;
use std::io::Write;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::context::{Cx, Flow};
use crate::reflection::{Fact, Slot, Token, conjure};
use crate::value::Data;

/// The token of a print of a `T` by the closure `F`.
pub struct Printed<T, F>(PhantomData<fn() -> (T, F)>);

// SAFETY: the fact runs the closure that the host does.
unsafe impl<T: Data, F: Fn(T)> Token for Printed<T, F> {
    fn fact() -> Fact {
        // SAFETY: the macro made the closure, and the constant is the value that a device printed.
        Fact::Print(|value| unsafe { conjure::<F>()(T::from_constant(value)) })
    }
}

/// Prints at once, unless this run only checks a device's. A user's `Debug` may panic, on any thread.
#[inline(always)]
pub fn print<T: Data, F: Fn(T)>(value: T, format: F, _: Slot<Printed<T, F>>, cx: Cx<'_>) -> Flow<()> {
    if crate::observe::is_repeating() {
        return Ok(());
    }
    catch_unwind(AssertUnwindSafe(|| format(value))).map_err(|panic| cx.faults.unwind(panic))
}

/// Writes in one piece, so that threads do not mix their lines. A closed pipe is no reason to stop a kernel.
pub fn write_out(to_error: bool, line: bool, text: Arguments<'_>) {
    let text = format!("{text}{}", if line { "\n" } else { "" });
    let _ = if to_error {
        std::io::stderr().write_all(text.as_bytes())
    } else {
        std::io::stdout().write_all(text.as_bytes())
    };
}
