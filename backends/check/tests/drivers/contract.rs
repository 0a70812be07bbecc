//! What every `Driver` promises.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::{hint, thread};

use einkorn_core::{DeviceKind, Error};
use einkorn_device::{Dialect, MAX_BUFFERS, Placement, Source};

use crate::fixture::{Backend, Fixture, IMITATED, OPENCL, bytes_of, kernel_text, on_each_emulator};
use crate::harness::{Case, assert_says, is_child, named};

pub fn cases() -> Vec<Case> {
    let bodies = named![
        devices_are_described,
        transfers_match_a_model,
        work_runs_in_order,
        a_mailbox_is_read_after_the_work,
        unified_memory_takes_atomics,
        every_buffer_reaches_the_kernel,
        queues_share_a_context,
        any_thread_may_call,
        an_image_loads_in_another_driver,
        too_much_memory_is_none,
        arithmetic_is_ieee,
        warnings_are_not_printed,
        a_bad_source_is_a_compile_error,
        a_launch_allocates_nothing,
    ];
    let gpus = IMITATED.iter().filter(|backend| is_child() || (backend.count)().is_ok());
    let real: Vec<Backend> = gpus.copied().chain([OPENCL]).collect();

    let mut cases = Vec::new();
    for (name, body) in bodies {
        cases.extend(on_each_emulator("contract::emulator", (name, body)));
        cases.extend(real.iter().map(|&backend| {
            let case = Case::new(format!("contract::real::{}::{name}", backend.name), move || body(backend));
            // PoCL's compiler counts errors aloud, and has no option against it.
            if name == "a_bad_source_is_a_compile_error" { case.noisy() } else { case }
        }));
    }
    cases
}

fn devices_are_described(backend: Backend) {
    let count = (backend.count)().unwrap();
    for index in 0..count {
        let info = (backend.info)(index).unwrap();
        assert_eq!(info.backend, format!("{}:{index}", backend.name));
        assert!(!info.name.is_empty() && !info.architecture.is_empty() && info.compute_units > 0);
        assert!((1..=1024).contains(&info.max_team_size) && info.team_memory >= 16 << 10);
        assert!(info.max_allocation.is_some() && info.max_allocation <= info.memory);
        assert_eq!(info.wave_width.is_none(), backend.name == "opencl");
    }
    assert_eq!(Fixture::new(backend).0.info(), &(backend.info)(0).unwrap());
    for index in [count, 1 << 32, usize::MAX] {
        let error = (backend.open)(index).err().unwrap();
        assert!(matches!(error, Error::Unavailable { .. }));
        assert_says(error, &[&format!("the last device is {}:{}", backend.name, count - 1)]);
    }
}

fn transfers_match_a_model(backend: Backend) {
    const BYTES: usize = 1003;
    let fixture = Fixture::new(backend);
    let mut random = fastrand::Rng::with_seed(7);
    let mut model = [[1_u8; BYTES], [2; BYTES]];
    let buffers = model.map(|bytes| fixture.upload(&bytes));
    for _ in 0..400 {
        // Every alignment, since a fill picks its pattern by it.
        let unit = 1 << random.u32(..6);
        let length = unit * random.usize(1..BYTES / unit);
        let [to, from] = [(); 2].map(|()| unit * random.usize(..=(BYTES - length) / unit));
        let side = random.usize(..2);
        let mut bytes = vec![0; length];
        match random.u32(..4) {
            0 => {
                random.fill(&mut bytes);
                // The source is a copy that is overwritten at once.
                let mut source = bytes.clone();
                fixture.write(buffers[side], to, &source).unwrap();
                hint::black_box(&mut source).fill(0xee);
            }
            // SAFETY: the range is in the buffer.
            1 => unsafe { fixture.0.zero(buffers[side], to, length) }.unwrap(),
            2 => {
                // SAFETY: the ranges are in two buffers.
                unsafe { fixture.0.copy((buffers[side], to), (buffers[1 - side], from), length) }.unwrap();
                bytes.copy_from_slice(&model[1 - side][from..][..length]);
            }
            _ => {
                bytes = fixture.read(buffers[side], to, length).unwrap();
                assert_eq!(bytes, model[side][to..][..length]);
            }
        }
        model[side][to..][..length].copy_from_slice(&bytes);
    }
    assert_eq!(buffers.map(|buffer| fixture.read::<u8>(buffer, 0, BYTES).unwrap()), model);
}

const STEP: &str = "y[INDEX] = y[INDEX] * 3 + x[INDEX] + p.n;";

fn work_runs_in_order(backend: Backend) {
    let fixture = Fixture::new(backend);
    let kernel = fixture.kernel("u64", STEP);
    let y = fixture.upload(&[0_u64; 192]);
    let mut expected = 0_u64;
    for round in 0..3 {
        let x = fixture.upload(&[round; 192]);
        // More launches than a queue holds.
        for n in 0..1100 {
            fixture.launch(kernel, [3, 64], [x, y], n).unwrap();
            expected = expected.wrapping_mul(3).wrapping_add(round + n);
        }
        fixture.free(x);
    }
    assert_eq!(fixture.read::<u64>(y, 0, 192).unwrap(), [expected; 192]);
    // A driver may be dropped with work queued.
    fixture.launch(kernel, [3, 64], [y, y], 0).unwrap();
}

fn a_mailbox_is_read_after_the_work(backend: Backend) {
    let fixture = Fixture::new(backend);
    let mailbox = fixture.0.allocate(24, Placement::Mailbox).unwrap().unwrap();
    let kernel = fixture.kernel("u64", "y[1] = y[2] = x[0] + p.n;");
    let x = fixture.upload(&[40_u64]);
    fixture.write(mailbox, 0, &[7_u64; 3]).unwrap();
    fixture.launch(kernel, [1, 1], [x, mailbox], 1).unwrap();
    assert_eq!(fixture.read::<u64>(mailbox, 8, 1).unwrap(), [41]);
    fixture.launch(kernel, [1, 1], [x, mailbox], 2).unwrap();
    fixture.write(mailbox, 16, &[9_u64]).unwrap();
    assert_eq!(fixture.read::<u64>(mailbox, 0, 3).unwrap(), [7, 42, 9]);
    fixture.launch(kernel, [1, 1], [x, mailbox], 3).unwrap();
    fixture.free(mailbox);
    fixture.0.fence().unwrap();
}

fn unified_memory_takes_atomics(backend: Backend) {
    let fixture = Fixture::new(backend);
    if !fixture.0.info().unified_memory {
        // The emulator and PoCL have it.
        return assert!(
            fixture.0.info().kind == DeviceKind::Gpu && fixture.0.info().name != "einkorn emulator"
        );
    }
    let y = fixture.0.allocate(4, Placement::Unified).unwrap().unwrap();
    // SAFETY: the buffer is this driver's.
    let host = unsafe { fixture.0.concurrency().unwrap().host_address(y) }.unwrap().cast::<u32>();
    // SAFETY: the buffer holds one word, and has no work.
    unsafe { host.write(7) };
    let add = if backend.name == "opencl" { "atomic_add(y, 1u);" } else { "atomicAdd(y, 1u);" };
    fixture.launch(fixture.kernel("unsigned", add), [4, 64], [y, y], 0).unwrap();
    fixture.0.fence().unwrap();
    // SAFETY: its work has ended.
    assert_eq!(unsafe { host.read() }, 7 + 256);
    fixture.free(y);
}

fn every_buffer_reaches_the_kernel(backend: Backend) {
    let fixture = Fixture::new(backend);
    let each = |piece: fn(usize) -> String| (0..MAX_BUFFERS).map(piece).collect::<String>();
    let parameters = each(|k| format!("GLOBAL u64* b{k}, "));
    let body = each(|k| format!("*b{k} += {k} * p.n;"));
    let text =
        kernel_text(fixture.0.dialect(), "u64", &body).replace("GLOBAL u64* x, GLOBAL u64* y, ", &parameters);
    let kernel = fixture.load(&Source::new("many", &text));
    let buffers = [(); MAX_BUFFERS].map(|()| fixture.upload(&[1_u64]));
    // SAFETY: the kernel has these parameters.
    unsafe { fixture.0.launch(kernel, einkorn_device::Dimensions::new(1, 1), &buffers, bytes_of(&[10_u64])) }
        .unwrap();
    for (k, buffer) in (0..).zip(buffers) {
        assert_eq!(fixture.read::<u64>(buffer, 0, 1).unwrap(), [1 + 10 * k]);
    }
}

fn queues_share_a_context(backend: Backend) {
    let [first, second] = [(); 2].map(|()| Fixture::new(backend));
    assert_eq!(first.0.context(), second.0.context());
    let (x, y) = (first.upload(&[5_u64]), second.upload(&[1_u64]));
    // A write is only queued.
    first.0.fence().unwrap();
    second.launch(second.kernel("u64", STEP), [1, 1], [x, y], 0).unwrap();
    assert_eq!(second.read::<u64>(y, 0, 1).unwrap(), [8]);
    drop(second);
    assert_eq!(first.read::<u64>(x, 0, 1).unwrap(), [5]);
}

fn any_thread_may_call(backend: Backend) {
    fn elsewhere<T: Send>(call: impl FnOnce() -> T + Send) -> T {
        thread::scope(|scope| scope.spawn(call).join().unwrap())
    }
    // The first use of the library comes from several threads at once.
    let openers: Vec<_> = (0..4).map(|_| thread::spawn(move || Fixture::new(backend))).collect();
    let mut fixtures: Vec<Fixture> = openers.into_iter().map(|opener| opener.join().unwrap()).collect();
    assert!(fixtures.iter().all(|fixture| fixture.0.context() == fixtures[0].0.context()));
    fixtures.truncate(1);
    if let Ok(other) = (backend.open)(1) {
        assert_ne!(other.context(), fixtures[0].0.context());
        fixtures.push(Fixture(other));
    }

    let work: Vec<_> = fixtures
        .iter()
        .map(|fixture| {
            (fixture, elsewhere(|| fixture.kernel("u64", STEP)), elsewhere(|| fixture.upload(&[1_u64])))
        })
        .collect();
    for &(fixture, kernel, y) in &work {
        elsewhere(|| fixture.launch(kernel, [1, 1], [y, y], 1).unwrap());
        fixture.launch(kernel, [1, 1], [y, y], 2).unwrap();
    }
    for (fixture, _, y) in work {
        assert_eq!(elsewhere(|| fixture.read::<u64>(y, 0, 1).unwrap()), [22]);
        elsewhere(|| fixture.free(y));
    }
    elsewhere(|| drop(fixtures));
}

fn an_image_loads_in_another_driver(backend: Backend) {
    let [first, second] = [(); 2].map(|()| Fixture::new(backend));
    assert_eq!(first.0.compiler(), second.0.compiler());
    let bounds = if first.0.dialect() == Dialect::OpenCl { "" } else { "__launch_bounds__(128)" };
    let text = kernel_text(first.0.dialect(), "u64", "y[0] = 1;")
        + &format!("KERNEL {bounds} ek_main_other(GLOBAL u64* x, GLOBAL u64* y, P p) {{ y[0] = 2; }}");
    // A cache may hand the image back at any address, and with anything after it.
    let stored = [&[0xff], &first.0.compile(&Source::new("two", &text)).unwrap()[..], &[0xff]].concat();
    let image = &stored[1..stored.len() - 1];
    drop(first);

    // SAFETY: the compilers are the same.
    let kernels = unsafe { second.0.load(image, &["ek_main_other", "ek_main"]) }.unwrap();
    let y = second.allocate(8);
    for (&kernel, expected) in kernels.iter().zip([2, 1]) {
        second.launch(kernel, [1, 1], [y, y], 0).unwrap();
        assert_eq!(second.read::<u64>(y, 0, 1).unwrap(), [expected]);
    }
    // SAFETY: the kernel is loaded.
    let most = unsafe { second.0.max_block(kernels[0]) }.unwrap();
    assert!(if bounds.is_empty() { (1..=1024).contains(&most) } else { most == 128 }, "{most}");
}

fn too_much_memory_is_none(backend: Backend) {
    let fixture = Fixture::new(backend);
    for bytes in [1 << 50, isize::MAX as usize, usize::MAX] {
        assert_eq!(fixture.0.allocate(bytes, Placement::Device).unwrap(), None);
    }
    assert_eq!(fixture.read::<u8>(fixture.upload(&[3_u8]), 0, 1).unwrap(), [3]);
    // Other tests are using a real GPU. Elsewhere, memory that is full can be freed and filled again.
    if fixture.0.info().kind == DeviceKind::Gpu && fixture.0.info().name != "einkorn emulator" {
        return;
    }
    let (memory, most) = (fixture.0.info().memory.unwrap(), fixture.0.info().max_allocation.unwrap());
    let piece = most.min(memory / 8) as usize;
    let fill = || {
        let pieces = (0..=memory as usize / piece)
            .map_while(|_| fixture.0.allocate(piece, Placement::Device).unwrap());
        pieces.collect::<Vec<_>>().into_iter().map(|buffer| fixture.free(buffer)).count()
    };
    for pieces in [fill(), fill()] {
        assert!((1..=memory as usize / piece).contains(&pieces), "{pieces}");
    }
}

fn arithmetic_is_ieee(backend: Backend) {
    let fixture = Fixture::new(backend);
    let mut random = fastrand::Rng::with_seed(3);
    let body = "float a = x[2 * INDEX], b = x[2 * INDEX + 1]; GLOBAL float* out = y + 4 * INDEX;
                out[0] = a * a - b; out[1] = a / b; out[2] = sqrt(a); out[3] = b * 1e-40f;";
    let inputs: Vec<f32> = (0..512).map(|_| 0.5 + random.f32()).collect();
    let (x, y) = (fixture.upload(&inputs), fixture.allocate(1024 * 4));
    fixture.launch(fixture.kernel("float", body), [4, 64], [x, y], 0).unwrap();
    let exact = if fixture.0.info().exact_f32 { 4 } else { 1 };
    for (pair, found) in inputs.chunks(2).zip(fixture.read::<f32>(y, 0, 1024).unwrap().chunks(4)) {
        let (a, b) = (pair[0], pair[1]);
        assert_eq!(found[..exact], [a * a - b, a / b, a.sqrt(), b * 1e-40][..exact], "{a} {b}");
    }
}

fn warnings_are_not_printed(backend: Backend) {
    // The number keeps the vendor's cache from answering.
    let number = fastrand::u32(..);
    let body = format!("int unused; x[0] == 1; y[0] = {number};");
    assert_eq!(Fixture::new(backend).run([1, 1], &body).unwrap(), [u64::from(number)]);
}

fn a_bad_source_is_a_compile_error(backend: Backend) {
    let fixture = Fixture::new(backend);
    let text = kernel_text(fixture.0.dialect(), "u64", "y[0] = no_such_name;");
    let Err(Error::Compile { backend: device, kernel, log }) =
        fixture.0.compile(&Source::new("label", &text))
    else {
        panic!("not a compile error");
    };
    assert_eq!((device.as_str(), kernel.as_str()), (fixture.0.info().backend.as_str(), "label"));
    assert_says(log, &["no_such_name"]);
    assert_eq!(fixture.run([1, 1], "y[0] = 4;").unwrap(), [4]);
}

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the contract is the same.
        unsafe { System.dealloc(memory, layout) }
    }
}

fn a_launch_allocates_nothing(backend: Backend) {
    let fixture = Fixture::new(backend);
    let kernel = fixture.kernel("u64", STEP);
    let y = fixture.upload(&[0_u64]);
    let before = ALLOCATIONS.get();
    assert!(before > 0);
    fixture.launch(kernel, [1, 1], [y, y], 1).and_then(|()| fixture.0.fence()).unwrap();
    assert_eq!(ALLOCATIONS.get(), before);
}
