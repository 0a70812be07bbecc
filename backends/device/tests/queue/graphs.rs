//! Graphs on a driver that fails, and beside other threads.

use einkorn_core::Result;
use einkorn_core::internal::Recording;

use crate::{Mock, Rig};

fn gather(rig: &Rig, recording: &mut Option<Box<dyn Recording>>, work: impl FnOnce()) -> Result<()> {
    // SAFETY: the recording is this queue's, and the mock's holds nothing of it.
    assert!(unsafe { rig.queue.open_graph(recording) });
    work();
    let closed;
    // SAFETY: the same.
    (*recording, closed) = unsafe { rig.queue.close_graph() };
    closed
}

#[test]
fn a_sequence_that_the_vendor_refuses_is_launched() {
    let (rig, mut recording) = (Rig::new(Mock::new()), None);
    for _ in 0..4 {
        gather(&rig, &mut recording, || (0..2).for_each(|_| rig.launch("step").unwrap())).unwrap();
    }
    let books = rig.mock.books();
    assert_eq!((books.launches, books.instantiations), (8, 1));
}

#[test]
fn a_lost_launch_fails_its_run_and_no_other() {
    let (rig, mut recording) = (Rig::new(Mock::new()), None);
    let lost = gather(&rig, &mut recording, || {
        rig.launch("step").unwrap();
        rig.mock.books().broken_launches = true;
        assert!(rig.queue.drain().is_err());
        rig.mock.books().broken_launches = false;
    });
    assert_eq!(lost.unwrap_err().to_string(), "mock: no launch");
    gather(&rig, &mut recording, || rig.launch("step").unwrap()).unwrap();
}

#[test]
fn another_threads_launch_is_queued_at_once_and_in_order() {
    let rig = Rig::new(Mock::new());
    let work = || {
        rig.launch("held").unwrap();
        assert_eq!(rig.mock.books().launches, 0);
        std::thread::scope(|scope| drop(scope.spawn(|| rig.launch("other").unwrap())));
        assert_eq!(rig.mock.books().launches, 2);
    };
    gather(&rig, &mut None, work).unwrap();
}
