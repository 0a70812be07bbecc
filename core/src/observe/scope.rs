//! Pairs each beginning with its end.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::registry::{Observers, is_watched, observers};
use super::{Activity, DeviceTime, Kind, Observer};
use crate::{Error, Result};

/// An activity, and those who heard it begin.
pub struct Observed {
    /// What they were told.
    pub activity: Activity,
    observers: Observers,
}

impl Observed {
    #[cold]
    fn begin(describe: &dyn Fn() -> Activity) -> Option<Arc<Self>> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let observers = observers()?;
        let observed =
            Self { activity: Activity { id: NEXT.fetch_add(1, Relaxed), ..describe() }, observers };
        observed.tell(|observer| observer.begin(&observed.activity));
        Some(Arc::new(observed))
    }

    fn end(&self, error: Option<&Error>) {
        self.tell(|observer| observer.end(&self.activity, error));
    }

    /// Reports the device's time for a step of the activity.
    pub fn ran(&self, time: &DeviceTime) {
        self.tell(|observer| observer.ran(&self.activity, time));
    }

    /// A panic stops here, since a queue must not be left between starting work and noting that it has.
    fn tell(&self, news: impl Fn(&dyn Observer)) {
        for observer in self.observers.iter() {
            let _ = catch_unwind(AssertUnwindSafe(|| news(&**observer)));
        }
    }
}

thread_local! {
    static CURRENT: Cell<Option<Arc<Observed>>> = const { Cell::new(None) };
}

/// A view in another thread-local value can be freed after this one has gone.
fn replace_current(observed: Option<Arc<Observed>>) -> Option<Arc<Observed>> {
    CURRENT.try_with(|current| current.replace(observed)).ok().flatten()
}

/// This thread's innermost activity, regions aside.
pub fn current() -> Option<Arc<Observed>> {
    let current = replace_current(None);
    replace_current(current.clone());
    current
}

/// An activity under way.
struct Scope {
    observed: Arc<Observed>,
    outer: Option<Arc<Observed>>,
    error: Option<Error>,
}

impl Scope {
    #[cold]
    fn enter(describe: &dyn Fn() -> Activity) -> Option<Box<Self>> {
        let observed = Observed::begin(describe)?;
        Some(Box::new(Self { outer: replace_current(Some(Arc::clone(&observed))), observed, error: None }))
    }

    #[cold]
    fn leave(mut self: Box<Self>, error: Option<&Error>) {
        self.error = error.cloned();
        drop(self);
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        replace_current(self.outer.take());
        self.observed.end(self.error.as_ref());
    }
}

/// Does the work as one activity. `describe` is only called if someone observes.
#[inline(always)]
pub fn watch<T>(describe: impl Fn() -> Activity, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let scope = if is_watched() { Scope::enter(&describe) } else { None };
    let result = work();
    if let Some(scope) = scope {
        scope.leave(result.as_ref().err());
    }
    result
}

/// What it takes to report that some memory is freed.
#[derive(Default)]
pub struct Allocation(Option<Arc<Observed>>);

impl Allocation {
    /// Allocates as one activity.
    #[inline]
    pub fn new<T>(
        label: &str,
        memory: &str,
        bytes: usize,
        allocate: impl FnOnce() -> Result<T>,
    ) -> Result<(T, Self)> {
        let describe = || Activity::new(Kind::Allocate, label, memory).moving(bytes, false);
        watch(describe, || Ok((allocate()?, Self(is_watched().then(current).flatten()))))
    }

    /// Frees as one activity.
    #[inline]
    pub fn free(&mut self, free: impl FnOnce()) {
        let observed = self.0.take().filter(|observed| observed.activity.kind == Kind::Allocate);
        let _scope = observed.and_then(|observed| {
            let Activity { id, label, space, bytes, .. } = &observed.activity;
            Scope::enter(&|| Activity {
                bytes: *bytes,
                allocation: *id,
                ..Activity::new(Kind::Free, label, space)
            })
        });
        free();
    }
}

/// Begins a named stretch of the program, which ends when the result is dropped. Regions may nest.
///
/// It does not wait for devices. To count their work in a region, call `fence` before it ends.
#[inline]
pub fn region(label: &str) -> Region {
    let observed =
        if is_watched() { Observed::begin(&|| Activity::new(Kind::Region, label, "")) } else { None };
    Region(observed, PhantomData)
}

/// A stretch of the program on one thread, from [`region`].
#[must_use = "the region ends when this is dropped"]
pub struct Region(Option<Arc<Observed>>, PhantomData<*const ()>);

impl Drop for Region {
    #[inline]
    fn drop(&mut self) {
        if let Some(observed) = &self.0 {
            observed.end(None);
        }
    }
}

impl fmt::Debug for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Region")
    }
}
