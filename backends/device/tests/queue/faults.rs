//! How a fault on the device becomes an error, however late it is seen.

use einkorn_core::internal::{DeviceBuffer, ViewArgument};

use crate::Rig;
use crate::mock::{Mock, launch, view};

fn message(kernel: &str, index: u64) -> String {
    format!("kernel `{kernel}`: index [{index}] is out of bounds for `x` with extents [8], at user.rs:4")
}

fn fault(rig: &Rig, label: &str, index: u64) {
    rig.mock.books().bad_index = Some(index);
    rig.launch(label).unwrap();
}

#[test]
fn the_next_wait_reports_the_first_fault_once() {
    let rig = Rig::new(Mock::new());
    for index in [8, u64::MAX] {
        rig.launch("before").unwrap();
        fault(&rig, "first", index);
        fault(&rig, "second", 9);
        assert_eq!(rig.queue.fence().unwrap_err().to_string(), message("first", index));
        rig.queue.fence().unwrap();
    }
}

#[test]
fn a_fault_outlives_its_view_and_a_full_log() {
    let rig = Rig::new(Mock::new());
    let buffer = DeviceBuffer::new(&rig.queue, "x", 64).unwrap();
    rig.mock.books().bad_index = Some(11);
    launch(&*rig.queue, &String::from("early"), rig.program, view(&buffer)).unwrap();
    drop(buffer);
    for _ in 0..5000 {
        fault(&rig, "late", 12);
    }
    assert!((1..10).contains(&rig.mock.books().waits));
    // SAFETY: no bytes are copied.
    let outcome = unsafe { rig.queue.download(std::ptr::null_mut(), &rig.buffer, 0, 0) };
    assert_eq!(outcome.unwrap_err().to_string(), message("early", 11));
    rig.queue.fence().unwrap();
}

#[test]
fn a_label_larger_than_the_log_is_reported_whole() {
    let (rig, label) = (Rig::new(Mock::new()), "é".repeat(1 << 18));
    rig.launch("before").unwrap();
    fault(&rig, &label, 8);
    assert_eq!(rig.queue.fence().unwrap_err().to_string(), message(&label, 8));
}

#[test]
fn a_label_reaches_the_source_only_as_the_kernels_name() {
    let rig = Rig::new(Mock::new());
    let view = ViewArgument { label: "secret view", ..view(&rig.buffer) };
    launch(&*rig.queue, "secret */\n#kernel", rig.program, view).unwrap();
    let source = &rig.mock.books().sources[0];
    assert!(source.contains(" ek_main_run_secret_kernel("), "{source}");
    assert_eq!(source.matches("secret").count(), 1);
}

#[test]
fn without_markers_each_use_of_a_shared_view_is_waited_for() {
    let (owner, user) = (Rig::new(Mock::new()), Rig::new(Mock::new()));
    let borrow = || launch(&*user.queue, "borrow", user.program, view(&owner.buffer));
    fault(&owner, "before", 7);
    assert_eq!(borrow().unwrap_err().to_string(), message("before", 7));
    assert_eq!(user.mock.books().launches, 0);
    borrow().unwrap();
    assert_eq!((owner.mock.books().waits, user.mock.books().waits), (2, 1));

    owner.mock.books().bad_index = Some(8);
    assert_eq!(owner.launch("owner's").unwrap_err().to_string(), message("owner's", 8));
    user.mock.books().bad_index = Some(9);
    assert_eq!(borrow().unwrap_err().to_string(), message("borrow", 9));
}

#[test]
fn queues_that_borrow_from_each_other_do_not_deadlock() {
    let rigs = [Rig::new(Mock::new()), Rig::new(Mock::new())];
    std::thread::scope(|scope| {
        for (user, owner) in [(&rigs[0], &rigs[1]), (&rigs[1], &rigs[0])] {
            scope.spawn(|| {
                (0..2000).for_each(|_| launch(&*user.queue, "k", user.program, view(&owner.buffer)).unwrap())
            });
        }
    });
    assert_eq!(rigs.each_ref().map(|rig| rig.mock.books().launches), [2000; 2]);
}
