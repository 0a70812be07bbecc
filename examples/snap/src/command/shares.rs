//! The time that each kernel takes.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use einkorn::observe::{Activity, DeviceTime, Observer};

#[derive(Default)]
pub struct Shares(Mutex<BTreeMap<String, Duration>>);

impl Shares {
    fn times(&self) -> MutexGuard<'_, BTreeMap<String, Duration>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(&self, activity: &Activity, time: Duration) {
        if activity.kind.is_kernel() {
            *self.times().entry(activity.label.clone()).or_default() += time;
        }
    }

    /// Each label's fraction of the time since the last call.
    pub fn take(&self) -> BTreeMap<String, f64> {
        let times = std::mem::take(&mut *self.times());
        let total = times.values().sum::<Duration>().max(Duration::from_nanos(1));
        times.into_iter().map(|(label, time)| (label, time.div_duration_f64(total))).collect()
    }
}

impl Observer for Shares {
    fn end(&self, activity: &Activity, _: Option<&einkorn::Error>) {
        if !activity.on_device {
            self.add(activity, activity.start.elapsed());
        }
    }

    fn wants_device_times(&self) -> bool {
        true
    }

    fn ran(&self, activity: &Activity, time: &DeviceTime) {
        self.add(activity, time.duration);
    }
}
