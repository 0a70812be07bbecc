//! The observers that are subscribed.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use super::{Observer, kokkos, profile};

pub(super) type Observers = Arc<[Arc<dyn Observer>]>;

/// False once it is known that nobody observes. It starts true, so that the first activity reads the environment.
static WATCHED: AtomicBool = AtomicBool::new(true);
static OBSERVERS: Mutex<Option<Observers>> = Mutex::new(None);

#[inline(always)]
pub(super) fn is_watched() -> bool {
    WATCHED.load(Relaxed)
}

fn lock() -> MutexGuard<'static, Option<Observers>> {
    static ENVIRONMENT: Once = Once::new();
    let mut observers = OBSERVERS.lock().unwrap_or_else(PoisonError::into_inner);
    ENVIRONMENT.call_once(|| {
        set(
            &mut observers,
            profile::from_environment().into_iter().chain(kokkos::from_environment()).collect(),
        )
    });
    observers
}

fn set(observers: &mut Option<Observers>, list: Vec<Arc<dyn Observer>>) {
    WATCHED.store(!list.is_empty(), Relaxed);
    *observers = (!list.is_empty()).then(|| list.into());
}

pub(super) fn observers() -> Option<Observers> {
    lock().clone()
}

/// Whether a new queue should time its work.
pub fn wants_device_times() -> bool {
    observers().is_some_and(|observers| observers.iter().any(|observer| observer.wants_device_times()))
}

/// Tells the observer of each activity that begins before the result is dropped.
pub fn subscribe(observer: Arc<dyn Observer>) -> Subscription {
    let mut observers = lock();
    let list = observers.as_deref().unwrap_or_default().iter().chain([&observer]).cloned().collect();
    set(&mut observers, list);
    Subscription(observer)
}

/// Keeps an observer subscribed. After the drop, it still hears the end of what has begun.
#[must_use = "the observer is removed when this is dropped"]
pub struct Subscription(Arc<dyn Observer>);

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut observers = lock();
        let mut list = observers.as_deref().unwrap_or_default().to_vec();
        if let Some(place) = list.iter().position(|observer| Arc::ptr_eq(observer, &self.0)) {
            list.remove(place);
        }
        set(&mut observers, list);
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Subscription")
    }
}
