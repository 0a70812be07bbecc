//! A launch's arguments, each found once. A closure searches its captures at every request, and a launch makes many.

use std::mem::MaybeUninit;

use einkorn_core::internal::{Argument, Arguments, Launch};

/// Later captures are left to the closure.
const KEPT: usize = 24;

pub(super) struct Resolved<'a> {
    first: [MaybeUninit<Argument<'a>>; KEPT],
    count: usize,
    all: &'a dyn Arguments,
}

impl<'a> Resolved<'a> {
    /// Calls `run` with the same launch, whose arguments are now quick to get.
    #[inline]
    pub(super) fn with<T>(launch: &Launch<'a>, run: impl FnOnce(&Launch<'_>) -> T) -> T {
        let count = launch.program.captures.len().min(KEPT);
        let mut arguments =
            Self { first: [const { MaybeUninit::uninit() }; KEPT], count, all: launch.arguments };
        for (capture, room) in arguments.first[..count].iter_mut().enumerate() {
            room.write(launch.arguments.get(capture));
        }
        run(&Launch { arguments: &arguments, lanes: launch.lanes.clone(), ..*launch })
    }
}

impl Arguments for Resolved<'_> {
    fn get(&self, capture: usize) -> Argument<'_> {
        if capture < self.count {
            // SAFETY: `with` has written the first `count`.
            unsafe { self.first[capture].assume_init() }
        } else {
            self.all.get(capture)
        }
    }
}
