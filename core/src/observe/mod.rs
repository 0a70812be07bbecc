//! Events for profilers and other tools.
//!
//! An [`Observer`] is told when each [`Activity`] begins and ends, on every thread and space. While
//! there is none, an activity costs one relaxed load. `EINKORN_PROFILE` is built on this interface.
//!
//! ```
//! use std::sync::{Arc, Mutex};
//!
//! use einkorn::observe::{self, Activity, Kind, Observer};
//! use einkorn::prelude::*;
//!
//! #[derive(Default)]
//! struct Labels(Mutex<Vec<String>>);
//!
//! impl Observer for Labels {
//!     fn begin(&self, activity: &Activity) {
//!         if matches!(activity.kind, Kind::Region | Kind::Reduce) {
//!             self.0.lock().unwrap().push(activity.label.clone());
//!         }
//!     }
//! }
//!
//! let labels = Arc::new(Labels::default());
//! let _subscription = observe::subscribe(labels.clone());
//! let _region = observe::region("solve");
//! Serial::new().parallel_reduce("count", 0..10, Sum, kernel!(|i| i))?;
//! assert_eq!(*labels.0.lock().unwrap(), ["solve", "count"]);
//! # einkorn::Result::<()>::Ok(())
//! ```

mod activity;
mod kokkos;
mod profile;
mod ranges;
mod registry;
mod repeat;
mod report;
mod scope;
#[cfg(feature = "tracing")]
mod spans;
mod summary;
mod trace;

pub use activity::{Activity, DeviceTime, Kind};
pub use registry::{Subscription, subscribe};
#[doc(hidden)]
pub use repeat::is_repeating;
pub use scope::{Region, region};
#[cfg(feature = "tracing")]
pub use spans::Tracing;

use crate::Error;
pub use crate::error::Mismatch;

/// What einkorn's own crates use.
#[doc(hidden)]
pub mod internal {
    pub use super::kokkos::{Drain, enrol};
    pub use super::registry::wants_device_times;
    pub use super::repeat::{is_checking, repeating};
    pub use super::scope::{Allocation, Observed, current, watch};
}

/// A tool that follows what einkorn does.
///
/// Its methods may run while a queue is locked, so they must not use spaces or views. A panic in
/// one is printed as usual, and goes no further.
#[expect(unused_variables, reason = "the names document the parameters")]
pub trait Observer: Send + Sync + 'static {
    /// The calling thread starts something.
    fn begin(&self, activity: &Activity) {}

    /// The same thread has finished it, or has failed. Each `begin` has one `end`. A device may
    /// still have the work queued.
    fn end(&self, activity: &Activity, error: Option<&Error>) {}

    /// Whether devices should time their work for [`ran`](Self::ran). It holds for spaces that are
    /// opened after the observer subscribes, and costs two device events for each launch.
    fn wants_device_times(&self) -> bool {
        false
    }

    /// A device has run a kernel, a copy or a fill, or one of its steps. This comes from any thread,
    /// before or after `end`, and at the latest when the queue is next waited for or dropped.
    fn ran(&self, activity: &Activity, time: &DeviceTime) {}
}
