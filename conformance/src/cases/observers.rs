//! What observers are told.

use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use einkorn::observe::{self, Activity, DeviceTime, Kind, Observer};
use einkorn::prelude::*;
use einkorn::{Error, Result};

/// The activities of one thread, since other cases run beside this one.
struct Journal {
    thread: ThreadId,
    timed: bool,
    open: Mutex<Vec<u64>>,
    /// Each with whether it failed, and whether it was the innermost when it ended.
    ended: Mutex<Vec<(Activity, bool, bool)>>,
    ran: Mutex<Vec<u64>>,
}

impl Journal {
    fn new(timed: bool) -> Arc<Self> {
        let (open, ended, ran) = Default::default();
        Arc::new(Self { thread: thread::current().id(), timed, open, ended, ran })
    }

    /// What has ended, all of which must have paired up, and whether it failed.
    fn take(&self, kinds: &[Kind]) -> Vec<(Activity, bool)> {
        assert_eq!(*self.open.lock().unwrap(), [], "these began and did not end");
        let ended = std::mem::take(&mut *self.ended.lock().unwrap());
        assert!(ended.iter().all(|&(.., nested)| nested), "an end came out of turn in {ended:?}");
        ended
            .into_iter()
            .map(|(activity, failed, _)| (activity, failed))
            .filter(|(activity, _)| kinds.contains(&activity.kind))
            .collect()
    }
}

impl Observer for Journal {
    fn begin(&self, activity: &Activity) {
        if thread::current().id() == self.thread {
            self.open.lock().unwrap().push(activity.id);
        }
    }

    fn end(&self, activity: &Activity, error: Option<&Error>) {
        if thread::current().id() == self.thread {
            let nested = self.open.lock().unwrap().pop() == Some(activity.id);
            self.ended.lock().unwrap().push((activity.clone(), error.is_some(), nested));
        }
    }

    fn wants_device_times(&self) -> bool {
        self.timed
    }

    fn ran(&self, activity: &Activity, _: &DeviceTime) {
        self.ran.lock().unwrap().push(activity.id);
    }
}

fn gather<E: ExecutionSpace>(space: &E, x: &View<u32, 1, E::Memory>, n: usize) -> Result<u32> {
    space.parallel_reduce("gather", 0..n, Sum, kernel!(|i| x[i]))
}

fn each_activity_has_its_kind_and_label<E: ExecutionSpace>(space: &E) -> Result<()> {
    use Kind::{Allocate, Copy, Fence, Fill, For, Free, Reduce, Region, Scan};
    let journal = Journal::new(false);
    let subscription = observe::subscribe(journal.clone());
    {
        let _region = observe::region("all");
        let mut x = View::from_elem(space, "x", [6], 1_u32)?;
        space.parallel_for("double", 1..5, kernel!(|i| x[i] *= 2))?;
        space.parallel_scan("prefix", 0..6, Sum, kernel!(|i| x[i], |i, before| x[i] = before))?;
        assert_eq!(gather(space, &x, 3)?, 4);
        space.fence()?;
        assert_eq!(x.subview(4..)?.to_vec()?, [7, 9]);
    }
    drop(subscription);
    space.fence()?;

    let ended = journal.take(&[Region, For, Reduce, Scan, Copy, Fill, Allocate, Free, Fence]);
    // A queue allocates for itself too.
    let own = |activity: &&Activity| !matches!(activity.kind, Allocate | Free) || activity.label == "x";
    let seen: Vec<_> = ended
        .iter()
        .map(|(activity, _)| activity)
        .filter(own)
        .map(|a| (a.kind, &*a.label, a.bytes, &a.extents[..]))
        .collect();
    let expected: [(_, _, _, &[usize]); _] = [
        (Allocate, "x", 24, &[]),
        (Fill, "x", 24, &[]),
        (For, "double", 0, &[4]),
        (Scan, "prefix", 0, &[6]),
        (Reduce, "gather", 0, &[3]),
        (Fence, "fence", 0, &[]),
        (Copy, "x", 8, &[]),
        (Free, "x", 24, &[]),
        (Region, "all", 0, &[]),
    ];
    assert_eq!(seen, expected);
    assert!(ended.iter().all(|(activity, failed)| !failed
        && (!activity.kind.is_kernel() || activity.space == space.info().backend)));
    Ok(())
}

fn what_fails_ends_too<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = View::from_elem(space, "x", [6], 1_u32)?;
    let journal = Journal::new(false);
    let _subscription = observe::subscribe(journal.clone());
    assert!(matches!(gather(space, &x, 7), Err(Error::Fault(_))));
    assert!(matches!(View::<u8, 1, _>::zeros(space, "vast", [1 << 62]), Err(Error::Allocation { .. })));
    let ended = journal.take(&[Kind::Reduce, Kind::Allocate, Kind::Free]);
    let failures: Vec<_> =
        ended.iter().filter(|(_, failed)| *failed).map(|(activity, _)| &activity.label).collect();
    assert_eq!(failures, ["gather", "vast"]);
    assert_eq!(ended.iter().filter(|(activity, _)| activity.label == "vast").count(), 1, "nothing is freed");
    Ok(())
}

fn a_device_times_what_it_queued<E: ExecutionSpace>(space: &E) -> Result<()> {
    let journal = Journal::new(true);
    let _subscription = observe::subscribe(journal.clone());
    let queue = crate::support::another_queue(space)?;
    let x = View::from_elem(&queue, "x", [6], 1_u32)?;
    assert_eq!((gather(&queue, &x, 6)?, x.read(0)?), (6, 1));
    let ended = journal.take(&[Kind::Fill, Kind::Reduce, Kind::Copy]);
    let ran = journal.ran.lock().unwrap().clone();
    assert_eq!(ended.len(), 3);
    for (activity, _) in ended {
        assert_eq!(activity.on_device, x.as_host().is_err(), "for {activity:?}");
        assert_eq!(ran.contains(&activity.id), activity.on_device, "for {activity:?}");
    }
    Ok(())
}

crate::cases![each_activity_has_its_kind_and_label, what_fails_ends_too, a_device_times_what_it_queued];
