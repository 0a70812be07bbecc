//! The emulator runs correct kernels correctly, and catches the faults that it claims to.

use std::array;

use einkorn_core::Error;
use einkorn_device::Placement;
use einkorn_emulator::POISON;

use crate::fixture::{Backend, Fixture, on_each_emulator};
use crate::harness::{Case, assert_says, named};

pub fn cases() -> Vec<Case> {
    let kernels = named![
        lanes_exchange_values,
        groups_of_a_wave_diverge,
        blocks_keep_their_own_shared_memory,
        blocks_overtake_each_other
    ];
    let lapses = named![fresh_memory_is_poisoned, a_missing_barrier_shows, a_missing_wait_shows];
    let faults = named![
        dynamic_shared_memory_is_poisoned_and_bounded,
        divergence_is_an_error,
        undefined_behaviour_is_an_error,
        bad_calls_are_errors
    ];

    let mut cases = Vec::new();
    for (lanes, group) in [("fibers", "emulator::fibers"), ("threads", "emulator::threads")] {
        let correct = kernels.into_iter().flat_map(|body| on_each_emulator(group, body));
        let faulty = faults.into_iter().flat_map(|body| on_each_emulator(group, body)).map(Case::noisy);
        cases.extend(correct.chain(faulty).map(|case| case.env("EINKORN_SHIM_LANES", lanes)));
    }
    cases.extend(lapses.into_iter().flat_map(|body| on_each_emulator("emulator", body)));
    let endless =
        on_each_emulator("emulator", ("an_endless_kernel_is_stopped", an_endless_kernel_is_stopped));
    cases.extend(endless.into_iter().map(|case| case.env("EINKORN_SHIM_TIMEOUT", "0").noisy()));
    cases
}

/// Runs a kernel on a stream of its own, since a fault ends the stream.
#[track_caller]
fn assert_faults(backend: Backend, grid: [u32; 2], body: &str, phrases: &[&str]) {
    let error = Fixture::new(backend).run(grid, body).unwrap_err();
    assert!(matches!(error, Error::Driver { .. }), "{error}");
    assert_says(error, phrases);
}

fn lanes_exchange_values(backend: Backend) {
    let fixture = Fixture::new(backend);
    let wave = fixture.wave() as u64;
    let body = "u64 me = INDEX + (1ull << 40), lane = me % EK_WAVE;
        u64 results[] = {
            WAVE(__shfl, me, 5), WAVE(__shfl_up, me, 3), WAVE(__shfl_down, me, 3), WAVE(__shfl_xor, me, 17),
            WAVE(__shfl_down, me, 2, 8), WAVE(__ballot, lane % 3 == 0), (u64)WAVE(__any, INDEX == 1),
            (u64)WAVE(__all, INDEX != 1), (u64)__syncthreads_or(INDEX == 100), (u64)WAVE(__shfl, -0.5 + lane + 1.5, 9),
        };
        y[INDEX] = results[p.n];";
    let kernel = fixture.kernel("u64", body);
    let y = fixture.allocate(256 * 8);
    for n in 0..10 {
        fixture.launch(kernel, [2, 128], [y, y], n).unwrap();
        for (index, found) in (0..).zip(fixture.read::<u64>(y, 0, 256).unwrap()) {
            let me = index + (1 << 40);
            let lane = index % wave;
            let expected = [
                me - lane + 5,
                if lane < 3 { me } else { me - 3 },
                if lane + 3 < wave { me + 3 } else { me },
                me ^ 17,
                if lane % 8 < 6 { me + 2 } else { me },
                (0..wave).step_by(3).map(|lane| 1 << lane).sum(),
                u64::from(index < wave),
                u64::from(index >= wave),
                u64::from(index < 128),
                10,
            ];
            assert_eq!(found, expected[n as usize], "exchange {n}, thread {index}");
        }
    }
}

/// Each group of 8 goes round a loop as often as its number says, and odd groups take another branch.
fn groups_of_a_wave_diverge(backend: Backend) {
    let dialect = match backend.name {
        "cuda" => {
            "#define GROUP(name, ...) name##_sync(255u << first, __VA_ARGS__)\n\
                   #define SYNC() __syncwarp(255u << first)"
        }
        _ => "#define GROUP(name, ...) name(__VA_ARGS__)\n#define SYNC() __builtin_amdgcn_wave_barrier()",
    };
    let body = "__shared__ u64 slots[128];
        u64 me = threadIdx.x, group = me / 8, first = me % EK_WAVE / 8 * 8, value = me;
        for (u64 turn = 0; turn < group; turn++) {
            if (group % 2) value = GROUP(__shfl, value, me + 1, 8);
            else value += GROUP(__shfl_up, value, 1, 8);
            if (me % 3 == 0) __threadfence();
            slots[me] = value + (GROUP(__ballot, value % 2) >> first & 255);
            SYNC();
            value = slots[me ^ 5];
            SYNC();
        }
        y[INDEX] = value;";
    let group = |group: u64| {
        (0..group).fold(array::from_fn(|rank| 8 * group + rank as u64), |old: [u64; 8], _| {
            let new: [u64; 8] = array::from_fn(|rank| match group % 2 {
                1 => old[(rank + 1) % 8],
                _ => old[rank] + old[rank.saturating_sub(1)],
            });
            let votes: u64 = (0..8).map(|rank| (new[rank] % 2) << rank).sum();
            array::from_fn(|rank| new[rank ^ 5] + votes)
        })
    };
    let found = Fixture::new(backend).run([1, 128], &format!("{dialect}\n{body}")).unwrap();
    assert_eq!(found, (0..16).flat_map(group).collect::<Vec<_>>());
}

fn reversal(barrier: &str) -> (String, Vec<u64>) {
    let body = format!(
        "__shared__ u64 slots[200]; slots[threadIdx.x] = INDEX; {barrier} y[INDEX] = slots[199 - threadIdx.x];"
    );
    (body, (0..9 * 200).map(|index| index / 200 * 200 + 199 - index % 200).collect())
}

fn blocks_keep_their_own_shared_memory(backend: Backend) {
    let (body, expected) = reversal("__syncthreads();");
    assert_eq!(Fixture::new(backend).run([9, 200], &body).unwrap(), expected);
}

fn a_missing_barrier_shows(backend: Backend) {
    let (body, expected) = reversal("");
    assert_ne!(Fixture::new(backend).run([9, 200], &body).unwrap(), expected);
}

fn dynamic_shared_memory_is_poisoned_and_bounded(backend: Backend) {
    let run = |grid, bytes, body: &str| {
        let body = format!("u64* slots = (u64*)ek_emulator::dynamic_shared(); {body}");
        Fixture::new(backend).run_with_shared(grid, bytes, &body)
    };
    let (body, expected) = reversal("__syncthreads();");
    assert_eq!(run([9, 200], 1600, &body.replace("__shared__ u64 slots[200];", "")).unwrap(), expected);
    let poison = u64::from_ne_bytes([POISON; 8]);
    assert_eq!(run([9, 1], 8, "y[INDEX] = slots[0]; slots[0] = 1;").unwrap(), [poison; 9]);
    assert_says(run([1, 1], 20, "((char*)slots)[20] = 0;").unwrap_err(), &["wrote byte 20 of 20 bytes"]);
    assert_says(run([1, 1], 20, "slots[-1] = 0;").unwrap_err(), &["wrote byte -8 of 20 bytes"]);
}

fn blocks_overtake_each_other(backend: Backend) {
    // Each block waits for the one before in a loop with no call in it, and notes whether it had to.
    let chain = "volatile u64* done = x; u64 block = blockIdx.x, waited = 0;
        for (int k = 0; k < 20; k++) __threadfence();
        while (block > 0 && !done[block - 1]) waited = 1;
        done[block] = block > 0 ? done[block - 1] + 1 : 1;
        y[block] = 2 * done[block] + waited;";
    let fixture = Fixture::new(backend);
    let links = fixture.run([64, 1], chain).unwrap();
    assert!(links.iter().map(|link| link / 2).eq(1..=64));
    assert!(links.iter().any(|link| link % 2 == 1) && links[1..].iter().any(|link| link % 2 == 0));

    let mut tickets = fixture.run([64, 1], "y[INDEX] = atomicAdd(x, 1);").unwrap();
    assert!(!tickets.is_sorted());
    tickets.sort_unstable();
    assert!(tickets.into_iter().eq(0..64));
}

fn fresh_memory_is_poisoned(backend: Backend) {
    let fixture = Fixture::new(backend);
    let poison = u64::from_ne_bytes([POISON; 8]);
    assert_eq!(fixture.read::<u64>(fixture.allocate(24), 0, 3).unwrap(), [poison; 3]);
    assert_eq!(fixture.run([9, 1], "__shared__ u64 word; y[INDEX] = word; word = 1;").unwrap(), [poison; 9]);
}

fn a_missing_wait_shows(backend: Backend) {
    let [writer, reader] = [(); 2].map(|()| Fixture::new(backend));
    let y = writer.upload(&[1_u64]);
    writer.0.fence().unwrap();
    writer.launch(writer.kernel("u64", "y[0] = 2;"), [1, 1], [y, y], 0).unwrap();
    assert_eq!(reader.read::<u64>(y, 0, 1).unwrap(), [1]);
    writer.0.fence().unwrap();
    assert_eq!(reader.read::<u64>(y, 0, 1).unwrap(), [2]);
}

fn an_endless_kernel_is_stopped(backend: Backend) {
    assert_faults(backend, [1, 1], "for (;;) {}", &["EINKORN_SHIM_TIMEOUT"]);
}

fn divergence_is_an_error(backend: Backend) {
    let faults = |body, phrases| assert_faults(backend, [1, 128], body, phrases);
    faults("if (INDEX < 100) __syncthreads();", &["divergence", "thread 100 has ended"]);
    faults(
        "if (INDEX < 64) __syncthreads();\nelse __syncthreads();",
        &["divergence", "thread 64 is at the barrier"],
    );
    if backend.name == "cuda" {
        faults(
            "if (INDEX != 3) __syncwarp(); __syncthreads();",
            &["divergence", "thread 3 is at the barrier"],
        );
        faults("__syncwarp(0xffff);", &["a mask without its own lane"]);
        faults("__syncwarp(0);", &["a mask without its own lane"]);
        faults("__syncwarp(INDEX % 32 == 1 ? 2 : ~0u); __syncthreads();", &["thread 1 is at the barrier"]);
        faults(
            "if (INDEX == 2) __syncwarp(); else __any_sync(~0u, 1);",
            &["thread 2 is at the wave barrier"],
        );
        faults("if (INDEX < 4) __shfl_xor_sync(15, 1, 4);", &["thread 0 reads lane 4", "mask 0xf"]);
    } else {
        faults("if (INDEX < 4) __shfl_xor(1, 4);", &["thread 0 reads lane 4"]);
    }
    faults("WAVE(__shfl, 1, 0, 3);", &["width is not a power of two"]);
    assert_faults(backend, [1, 8], "WAVE(__shfl_down, 1, 4);", &["thread 4 reads lane 8"]);
}

fn undefined_behaviour_is_an_error(backend: Backend) {
    for (body, phrase) in [
        ("y[0] = *(u64*)((char*)x + 4 + x[0]);", "misaligned"),
        ("__shared__ u64 slots[4]; y[0] = slots[x[0] + 4];", "past the end"),
        ("y[0] = 0x7fffffff + (int)(x[0] + 1);", "signed overflow"),
        ("y[0] = 1 / x[0];", "division"),
        ("y[0] = y[1] << (x[0] + 64);", "shift"),
        ("y[0] = (int)(1e10 + x[0]);", "cast"),
    ] {
        assert_faults(backend, [1, 2], &format!("#line 70 \"user.rs\"\n{body}"), &[phrase, "user.rs:70"]);
    }
}

fn bad_calls_are_errors(backend: Backend) {
    let fixture = Fixture::new(backend);
    let other = Fixture((backend.open)(1).unwrap());
    let kernel = fixture.kernel("u64", "y[0] = 1;");
    let y = fixture.allocate(16);
    assert_says(fixture.read::<u8>(y, 1, 16).unwrap_err(), &["not within one allocation"]);
    assert_says(fixture.write(y, 16, &[0_u8]).unwrap_err(), &["not within one allocation"]);
    // SAFETY: the emulator checks the ranges.
    assert_says(unsafe { fixture.0.copy((y, 0), (y, 4), 8) }.unwrap_err(), &["overlap"]);
    for grid in [[0, 1], [1, 0], [1, 1025]] {
        assert_says(fixture.launch(kernel, grid, [y, y], 0).unwrap_err(), &["cannot run as"]);
    }
    assert_says(other.read::<u8>(y, 0, 1).unwrap_err(), &["the memory belongs to"]);
    assert_says(other.launch(kernel, [1, 1], [y, y], 0).unwrap_err(), &["the kernel belongs to"]);
    // SAFETY: the emulator checks the image.
    assert_says(unsafe { fixture.0.load(b"damaged", &[]) }.unwrap_err(), &["InvalidImage"]);

    // Another stream frees without waiting for this one.
    let neighbour = Fixture::new(backend);
    let z = neighbour.0.allocate(8, Placement::Mailbox).unwrap().unwrap();
    fixture.launch(kernel, [1, 1], [y, z], 0).unwrap();
    neighbour.free(z);
    assert_says(fixture.0.fence().unwrap_err(), &["freed with work queued"]);
    assert_says(fixture.launch(kernel, [1, 1], [y, z], 0).unwrap_err(), &["not within one allocation"]);
}
