//! Who is using each atomic handle on the host.
//!
//! A launch on one thread needs no locked instructions while nobody else has its handles. But a handle is `Copy`, so
//! another thread may come with it at any time. That one then waits.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// The address of each handle's view, once for each use, and whether that use is exclusive.
static USES: Mutex<Uses> = Mutex::new(Uses { list: Vec::new(), waiting: 0 });
static ENDED: Condvar = Condvar::new();

struct Uses {
    list: Vec<(usize, bool)>,
    /// A notification is a system call, so it is made only for somebody.
    waiting: usize,
}

fn uses() -> MutexGuard<'static, Uses> {
    USES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A use of the views at the addresses that `I` gives, until it is dropped.
pub struct Use<I: Iterator<Item = usize> + Clone> {
    views: I,
    exclusive: bool,
}

impl<I: Iterator<Item = usize> + Clone> Use<I> {
    /// Waits for any exclusive use to end. `alone` asks for one, and promises to end without another's help.
    pub fn begin(views: I, alone: bool) -> Self {
        let is_ours = |view: usize| views.clone().any(|own| own == view);
        let mut uses = uses();
        while uses.list.iter().any(|&(view, exclusive)| exclusive && is_ours(view)) {
            uses.waiting += 1;
            uses = ENDED.wait(uses).unwrap_or_else(PoisonError::into_inner);
            uses.waiting -= 1;
        }
        let exclusive = alone && !uses.list.iter().any(|&(view, _)| is_ours(view));
        uses.list.extend(views.clone().map(|view| (view, exclusive)));
        Self { views, exclusive }
    }

    /// Whether no other thread touches the views.
    pub fn is_exclusive(&self) -> bool {
        self.exclusive
    }
}

impl<I: Iterator<Item = usize> + Clone> Drop for Use<I> {
    fn drop(&mut self) {
        let mut uses = uses();
        for view in self.views.clone() {
            let own = uses.list.iter().position(|&known| known == (view, self.exclusive));
            own.into_iter().for_each(|own| _ = uses.list.swap_remove(own));
        }
        if uses.waiting > 0 {
            ENDED.notify_all();
        }
    }
}
