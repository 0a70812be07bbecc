//! The memory pool and the staged uploads of CUDA and HIP, on the emulator's devices of 64 MiB.
//!
//! The emulator's streams work only when something waits, so a wait shows as work that has been done.

use std::thread;

use einkorn_device::{Handle, Placement};

use crate::fixture::{Backend, Fixture, IMITATED};
use crate::harness::{Case, named};

const MIB: usize = 1 << 20;

pub fn cases() -> Vec<Case> {
    let bodies = named![
        a_block_is_reused_in_order_and_with_no_wait,
        only_the_stream_that_freed_a_block_reuses_it,
        a_block_is_at_most_an_eighth_too_large,
        a_size_that_creeps_up_finds_a_block,
        a_device_caches_an_eighth_of_its_memory,
        a_dropped_stream_gives_everything_back,
        a_full_device_takes_back_the_blocks_of_every_stream,
        streams_come_and_go_while_another_runs_out,
        a_small_write_does_not_wait,
        writes_outlast_the_staging_ring,
    ];
    let case = |(name, body): (&str, fn(Backend)), backend: Backend| {
        Case::new(format!("pool::{}::{name}", backend.name), move || body(backend)).on_emulator()
    };
    let mut cases = Vec::new();
    for &backend in IMITATED {
        cases.extend(bodies.map(|body| case(body, backend).noisy()));
        let off = case(("it_can_be_turned_off", it_can_be_turned_off), backend);
        cases.push(off.env("EINKORN_POOL", "off").noisy());
    }
    cases
}

/// Queues work, and gives a test of whether the stream has been waited for since.
fn watch(backend: Backend, fixture: &Fixture) -> impl Fn() -> bool + use<> {
    let flag = fixture.upload(&[1_u8]);
    fixture.0.fence().unwrap();
    // SAFETY: the range is the buffer.
    unsafe { fixture.0.zero(flag, 0, 1) }.unwrap();
    let onlooker = Fixture::new(backend);
    move || onlooker.read::<u8>(flag, 0, 1).unwrap() == [0]
}

/// Whether the vendor has an allocation with this byte, which the emulator checks for each copy.
fn exists(backend: Backend, buffer: Handle, offset: usize) -> bool {
    Fixture::new(backend).read::<u8>(buffer, offset, 1).is_ok()
}

fn cached(fixture: &Fixture, bytes: usize) -> Handle {
    let buffer = fixture.allocate(bytes);
    fixture.free(buffer);
    buffer
}

fn a_block_is_reused_in_order_and_with_no_wait(backend: Backend) {
    let fixture = Fixture::new(backend);
    let kernel = fixture.kernel("u64", "y[p.n] = x[0];");
    let y = fixture.allocate(24);
    let has_waited = watch(backend, &fixture);
    let blocks = [0, 1, 2].map(|n| {
        let x = fixture.upload(&[10 + n]);
        fixture.launch(kernel, [1, 1], [x, y], n).unwrap();
        fixture.free(x);
        x
    });
    assert_eq!(blocks, [blocks[0]; 3]);
    assert!(!has_waited());
    assert_eq!(fixture.read::<u64>(y, 0, 3).unwrap(), [10, 11, 12]);
    assert!(has_waited());
}

fn only_the_stream_that_freed_a_block_reuses_it(backend: Backend) {
    let [first, second] = [(); 2].map(|()| Fixture::new(backend));
    let block = cached(&first, 800);
    assert_ne!(second.allocate(800), block);
    assert_ne!(first.0.allocate(800, Placement::Unified).unwrap(), Some(block));
    assert_eq!(first.allocate(800), block);
    assert_ne!(first.allocate(800), block);
}

fn a_block_is_at_most_an_eighth_too_large(backend: Backend) {
    let fixture = Fixture::new(backend);
    let block = cached(&fixture, 900);
    assert!(exists(backend, block, 899) && !exists(backend, block, 900));
    assert_ne!(fixture.allocate(799), block);
    assert_ne!(fixture.allocate(901), block);
    assert_eq!(fixture.allocate(800), block);
}

fn a_size_that_creeps_up_finds_a_block(backend: Backend) {
    let fixture = Fixture::new(backend);
    cached(&fixture, 799);
    let block = cached(&fixture, 800);
    assert!(!exists(backend, block, 900));
    assert!((801..=900).all(|bytes| cached(&fixture, bytes) == block));
}

fn a_device_caches_an_eighth_of_its_memory(backend: Backend) {
    let [first, second] = [(); 2].map(|()| Fixture::new(backend));
    let [five, three, two] = [5, 3, 2].map(|size| first.allocate(size * MIB));
    let [four, seven, nine] = [4, 7, 9].map(|size| second.allocate(size * MIB));
    let left = || [two, three, four, five, seven, nine].map(|block| u8::from(exists(backend, block, 0)));
    first.free(five);
    first.free(three);
    second.free(nine);
    assert_eq!(left(), [1, 1, 1, 1, 1, 0], "a block above the limit displaces nothing");
    second.free(four);
    assert_eq!(left(), [1, 0, 1, 0, 1, 0], "an idle stream does not hold the budget");
    first.free(two);
    second.free(seven);
    assert_eq!(left(), [0, 0, 0, 0, 1, 0]);
}

fn a_dropped_stream_gives_everything_back(backend: Backend) {
    let fixture = Fixture::new(backend);
    let block = fixture.upload(&[1_u8]);
    fixture.free(block);
    drop(fixture);
    assert!(!exists(backend, block, 0));
    assert!(Fixture::new(backend).0.allocate(64 * MIB, Placement::Device).unwrap().is_some());
}

fn a_full_device_takes_back_the_blocks_of_every_stream(backend: Backend) {
    let [first, second] = [(); 2].map(|()| Fixture::new(backend));
    let elsewhere = Fixture((backend.open)(1).unwrap());
    let kept = cached(&elsewhere, MIB);
    for placement in [Placement::Device, Placement::Unified] {
        for fixture in [&first, &second] {
            let block = fixture.allocate(3 * MIB);
            // SAFETY: the range is in the buffer.
            unsafe { fixture.0.zero(block, 0, 8) }.unwrap();
            fixture.free(block);
        }
        let all = second.0.allocate(64 * MIB, placement).unwrap().unwrap();
        assert_eq!(first.0.allocate(1, placement).unwrap(), None);
        // The emulator would report work whose memory was freed under it.
        first.0.fence().unwrap();
        second.free(all);
    }
    assert!(elsewhere.read::<u8>(kept, 0, 1).is_ok());
}

fn streams_come_and_go_while_another_runs_out(backend: Backend) {
    let churn = || {
        for round in 0..200_u64 {
            let fixture = Fixture::new(backend);
            fixture.free(fixture.upload(&[0_u64]));
            let buffer = fixture.upload(&[round]);
            assert_eq!(fixture.read::<u64>(buffer, 0, 1).unwrap(), [round]);
            fixture.free(buffer);
        }
    };
    let fixture = Fixture::new(backend);
    thread::scope(|scope| {
        let threads = [scope.spawn(churn), scope.spawn(churn)];
        while !threads.iter().all(|thread| thread.is_finished()) {
            assert_eq!(fixture.0.allocate(65 * MIB, Placement::Device).unwrap(), None);
            thread::yield_now();
        }
    });
    assert!(fixture.0.allocate(64 * MIB, Placement::Device).unwrap().is_some());
}

fn it_can_be_turned_off(backend: Backend) {
    let fixture = Fixture::new(backend);
    assert!(!exists(backend, cached(&fixture, 8), 0));
}

fn a_small_write_does_not_wait(backend: Backend) {
    let fixture = Fixture::new(backend);
    let has_waited = watch(backend, &fixture);
    fixture.upload(&vec![1_u8; 64 << 10]);
    assert!(!has_waited());
    fixture.upload(&vec![1_u8; (64 << 10) + 1]);
    assert!(has_waited());
}

fn writes_outlast_the_staging_ring(backend: Backend) {
    const PIECE: usize = 50_001;
    let fixture = Fixture::new(backend);
    let buffer = fixture.allocate(50 * PIECE);
    for number in 0..50 {
        fixture.write(buffer, number * PIECE, &vec![number as u8; PIECE]).unwrap();
    }
    let found = fixture.read::<u8>(buffer, 0, 50 * PIECE).unwrap();
    assert!(found.iter().enumerate().all(|(at, &byte)| usize::from(byte) == at / PIECE));
}
