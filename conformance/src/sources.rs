//! Collects the source of the kernels that a case builds.

use std::sync::Arc;
use std::thread::{self, ThreadId};

use einkorn::observe::{self, Activity, Observer, Subscription};

/// The text that a driver was given for one kernel.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Source {
    /// The label of the kernel's first launch.
    pub label: String,
    /// CUDA, HIP or OpenCL C.
    pub text: String,
}

/// Other threads run other cases.
struct Collector<F> {
    thread: ThreadId,
    keep: F,
}

impl<F: Fn(Source) + Send + Sync + 'static> Observer for Collector<F> {
    fn begin(&self, activity: &Activity) {
        if let Some(text) = activity.source.as_ref().filter(|_| thread::current().id() == self.thread) {
            (self.keep)(Source { label: activity.label.clone(), text: text.clone() });
        }
    }
}

/// Hands over what this thread compiles, or takes from the disk cache, until the result is dropped.
pub(crate) fn collect(keep: impl Fn(Source) + Send + Sync + 'static) -> Subscription {
    observe::subscribe(Arc::new(Collector { thread: thread::current().id(), keep }))
}
