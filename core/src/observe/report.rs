//! What the profiler writes to: the summary or the trace.

use std::time::Duration;

use super::{Activity, DeviceTime};
use crate::Error;

/// A thread of the host.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Thread {
    pub(super) number: u64,
    pub(super) name: Option<String>,
}

/// Where finished activities go.
pub(super) trait Report: Send {
    fn ended(&mut self, activity: &Activity, thread: &Thread, duration: Duration, error: Option<&Error>);
    fn ran(&mut self, activity: &Activity, time: &DeviceTime);
    fn finish(self: Box<Self>) -> Result<(), String>;
}
