//! ThreadSanitizer is silent on the emulator's correct kernels, and reports each once a needed call is removed.

use crate::fixture::{Backend, Fixture, on_each_emulator};
use crate::harness::Case;

const RACE: &[&str] = &["ThreadSanitizer: data race", "ek_main"];

/// A name, and a kernel in which each of `FIRST` and `SECOND` orders memory.
const KERNELS: [(&str, &str); 3] = [
    (
        "barrier",
        "__shared__ u64 slots[128]; u64* more = (u64*)ek_emulator::dynamic_shared(); u64 me = threadIdx.x;
        slots[me] = me; FIRST(__syncthreads());
        more[me] = slots[127 - me]; SECOND(__syncthreads());
        y[INDEX] = more[127 - me];",
    ),
    (
        // A shuffle or a vote orders no memory, and neither does another group's barrier.
        "wave_barrier",
        "__shared__ u64 slots[128]; u64 me = threadIdx.x;
        slots[me] = me ^ 1; WAVE(__shfl, 0, 0); WAVE(__any, 1); FIRST(SYNC(8));
        u64 seen = slots[me ^ 1]; SYNC(1); SECOND(SYNC(2));
        slots[me] = 0; y[INDEX] = seen;",
    ),
    (
        // The last block to finish reads what all the others have written.
        "fence",
        "y[INDEX] = threadIdx.x; __syncthreads();
        if (threadIdx.x == 0) {
            FIRST(__threadfence());
            bool last = atomicAdd(x, 1) == gridDim.x - 1;
            SECOND(__threadfence());
            for (u64 k = 0; last && k < gridDim.x * 128; k++) x[1] += y[k];
        }",
    ),
];

/// `SYNC(n)` is a barrier for each group of `n` lanes.
const SYNC: &str = r#"
#ifdef EK_EMULATOR_HIP
#define SYNC(n) if (n > 1) { __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront"); } __builtin_amdgcn_wave_barrier()
#else
#define SYNC(n) __syncwarp(((1u << n) - 1) << (me % 32 / n * n))
#endif
"#;

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for (name, body) in KERNELS {
        let mut add = |variant: &str, kept: [&'static str; 2], adapt: fn(Case) -> Case| {
            let run = move |backend| {
                let [first, second] = kept;
                each_thread_has_its_rank(
                    backend,
                    &format!("{SYNC}#define FIRST(it) {first}\n#define SECOND(it) {second}\n{body}"),
                );
            };
            cases.extend(
                on_each_emulator("races", (&format!("{name}::{variant}"), run)).into_iter().map(adapt),
            );
        };
        add("whole", ["it", "it"], |case| case);
        add("without_the_first", ["", "it"], |case| case.ends_with(66, RACE));
        add("without_the_second", ["it", ""], |case| case.ends_with(66, RACE));
    }
    cases.extend(on_each_emulator("races", ("launches_are_ordered", launches_are_ordered)));
    let between_blocks = on_each_emulator(
        "races",
        ("blocks_race", |backend| drop(Fixture::new(backend).run([2, 1], "y[0] = 1;"))),
    );
    cases.extend(between_blocks.into_iter().map(|case| case.ends_with(66, RACE)));

    let sanitized = |case: Case| case.prepare(|command, _| einkorn_emulator::sanitize(command).unwrap());
    let unloaded =
        on_each_emulator("races", ("the_sanitizer_must_be_loaded", launches_are_ordered)).into_iter().take(1);
    let unloaded = unloaded
        .map(|case| case.env("EINKORN_SHIM_LANES", "sanitized").ends_with(2, &["einkorn-check sanitize"]));
    cases.into_iter().map(sanitized).chain(unloaded).collect()
}

/// There are more blocks than run at a time, so some take over the shared memory of others.
fn each_thread_has_its_rank(backend: Backend, body: &str) {
    let ranks = Fixture::new(backend).run_with_shared([7, 128], 1024, body).unwrap();
    assert!(ranks.into_iter().eq((0..7 * 128).map(|index| index % 128)));
}

fn launches_are_ordered(backend: Backend) {
    let fixture = Fixture::new(backend);
    let kernel = fixture.kernel("u64", "y[(INDEX + p.n) % 96] += 1;");
    let y = fixture.upload(&[0_u64; 96]);
    for (shift, grid) in (0..).zip([[3, 32], [1, 96], [96, 1]]) {
        fixture.launch(kernel, grid, [y, y], 5 * shift).unwrap();
    }
    assert_eq!(fixture.read::<u64>(y, 0, 96).unwrap(), [3; 96]);
}
