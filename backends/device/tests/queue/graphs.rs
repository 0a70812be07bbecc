//! Graphs on a driver that fails, and beside other threads.

use einkorn_core::Result;
use einkorn_core::internal::Recording;

use crate::{Fixture, Mock};

fn gather(fixture: &Fixture, recording: &mut Option<Box<dyn Recording>>, work: impl FnOnce()) -> Result<()> {
    // SAFETY: the recording is this queue's, and the mock's holds nothing of it.
    assert!(unsafe { fixture.queue.open_graph(recording) });
    work();
    let closed;
    // SAFETY: the same.
    (*recording, closed) = unsafe { fixture.queue.close_graph() };
    closed
}

#[test]
fn a_sequence_that_the_vendor_refuses_is_launched() {
    let fixture = Fixture::new(Mock::new());
    let mut recording = None;
    for _ in 0..4 {
        gather(&fixture, &mut recording, || (0..2).for_each(|_| fixture.launch("step").unwrap())).unwrap();
    }
    let state = fixture.mock.state();
    assert_eq!((state.launches, state.instantiations), (8, 1));
}

#[test]
fn a_lost_launch_fails_its_run_and_no_other() {
    let fixture = Fixture::new(Mock::new());
    let mut recording = None;
    let lost = gather(&fixture, &mut recording, || {
        fixture.launch("step").unwrap();
        fixture.mock.state().broken_launches = true;
        assert!(fixture.queue.drain().is_err());
        fixture.mock.state().broken_launches = false;
    });
    assert_eq!(lost.unwrap_err().to_string(), "mock: no launch");
    gather(&fixture, &mut recording, || fixture.launch("step").unwrap()).unwrap();
}

#[test]
fn another_threads_launch_is_queued_at_once_and_in_order() {
    let fixture = Fixture::new(Mock::new());
    let work = || {
        fixture.launch("held").unwrap();
        assert_eq!(fixture.mock.state().launches, 0);
        std::thread::scope(|scope| drop(scope.spawn(|| fixture.launch("other").unwrap())));
        assert_eq!(fixture.mock.state().launches, 2);
    };
    gather(&fixture, &mut None, work).unwrap();
}
