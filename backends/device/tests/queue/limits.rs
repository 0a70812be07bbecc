//! Devices that lack something, and the resources that a queue holds.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use einkorn_core::internal::{DeviceBuffer, ViewArgument};
use einkorn_core::{DeviceKind, Error};
use einkorn_ir::{BinaryOp, Collective, Expr, Place, Program, Root, Scalar, Scope, Stmt, StmtKind, Type};

use crate::Fixture;
use crate::mock::{Mock, launch, owned_program, program, view};

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_warm_launch_allocates_nothing() {
    let fixture = Fixture::new(Mock::new());
    let start = ALLOCATIONS.get();
    fixture.launch("cold").unwrap();
    let cold = (ALLOCATIONS.get(), fixture.mock.state().buffers.len());
    assert!(cold.0 > start);
    (0..5000).for_each(|_| fixture.launch("warm").unwrap());
    fixture.queue.fence().unwrap();
    assert_eq!((ALLOCATIONS.get(), fixture.mock.state().buffers.len()), cold);
}

#[test]
fn a_dropped_queue_frees_all_that_it_allocated() {
    let mock = Mock::new();
    Fixture::new(mock.clone()).launch("k").unwrap();
    assert!(mock.state().buffers.is_empty());
}

#[test]
fn a_missing_capability_is_named_before_compiling() {
    let mut mock = Mock::new();
    (mock.info.f64, mock.info.atomics_64) = (false, false);
    let fixture = Fixture::new(mock);
    for (scalar, cause) in [(Scalar::F64, "it uses f64"), (Scalar::I64, "it uses 64-bit atomics")] {
        let error = launch(&*fixture.queue, "k", program(scalar, false), view(&fixture.buffer)).unwrap_err();
        assert!(matches!(&error, Error::Launch { reason, .. } if reason.starts_with(cause)), "{error}");
    }
    launch(&*fixture.queue, "k", program(Scalar::F32, false), view(&fixture.buffer)).unwrap();
    let sources = &fixture.mock.state().sources;
    assert!(sources.len() == 1 && !sources[0].contains("double") && !sources[0].contains("cl_khr"));
}

#[test]
fn a_kernel_is_rebuilt_for_the_block_that_its_registers_allow() {
    let fixture = Fixture::new(Mock::new());
    fixture.mock.state().max_block = Some(96);
    fixture.launch("k").unwrap();
    let state = fixture.mock.state();
    assert_eq!(state.threads, 64);
    assert!(state.sources.last().unwrap().contains("#define EK_BLOCK 64\n"));
}

#[test]
fn an_impossible_allocation_names_the_view() {
    let mut mock = Mock::new();
    mock.info.max_allocation = Some(1 << 16);
    let fixture = Fixture::new(mock);
    let allocate = |bytes| {
        DeviceBuffer::new(&(fixture.queue.clone() as _), "big", bytes)
            .map(drop)
            .map_err(|error| error.to_string())
    };
    assert_eq!((allocate(0), allocate(1 << 16)), (Ok(()), Ok(())));
    assert!(allocate(65537).unwrap_err().starts_with("cannot allocate `big` in mock memory: it needs 65537"));
    fixture.mock.state().out_of_memory = true;
    assert!(allocate(8).unwrap_err().contains("too little free"));
}

#[test]
fn a_view_on_the_host_or_in_another_context_is_refused() {
    let mut elsewhere = Mock::new();
    elsewhere.context = 2;
    let fixture = Fixture::new(Mock::new());
    let other = Fixture::new(elsewhere);
    for buffer in [None, Some(&other.buffer)] {
        let error =
            launch(&*fixture.queue, "k", fixture.program, ViewArgument { buffer, ..view(&fixture.buffer) });
        assert!(matches!(error, Err(Error::Unreachable { .. })));
    }
    assert_eq!(fixture.mock.state().launches, 0);
}

/// A condition on the index that no proof decides.
fn unknown() -> Expr {
    let index = Place::new(Root::Local(0), Type::USIZE).read().cast(Scalar::F32);
    Expr::binary(BinaryOp::Lt, index, Expr::literal(Scalar::F32, 0.5_f32.to_bits().into()))
}

/// The threads in a block when the program runs on this kind of device.
fn threads(kind: DeviceKind, program: Program) -> u32 {
    let mut mock = Mock::new();
    mock.info.kind = kind;
    let fixture = Fixture::new(mock);
    launch(&*fixture.queue, "k", Box::leak(Box::new(program)), view(&fixture.buffer)).unwrap();
    fixture.mock.state().threads
}

#[test]
fn a_cpu_gets_teams_of_one_where_a_barrier_is_conditional() {
    let team = |around: &dyn Fn(Stmt) -> Vec<Stmt>| {
        let mut program = owned_program(Scalar::U32, false);
        let kernel = &mut program.functions[0];
        let body = kernel.body.clone();
        let single = Collective::plain(Scope::Team, None, body);
        kernel.body = around(Stmt::new(4, StmtKind::Collective(Box::new(single))));
        kernel.locals.push(("league_size".into(), Type::USIZE));
        kernel.parameters = 2;
        Program { teams: true, ..program }
    };
    let branch = |then| Stmt::new(4, StmtKind::If(unknown(), then, Vec::new()));
    let leave = || Stmt::new(4, StmtKind::Return(None));
    assert_eq!(threads(DeviceKind::Cpu, team(&|single| vec![single, leave()])), 8);
    assert_eq!(threads(DeviceKind::Cpu, team(&|single| vec![branch(vec![single])])), 1);
    assert_eq!(threads(DeviceKind::Cpu, team(&|single| vec![branch(vec![leave()]), single])), 1);
    assert_eq!(threads(DeviceKind::Gpu, team(&|single| vec![branch(vec![single]); 30])), 128);
}

#[test]
fn a_long_chain_of_else_if_stays_within_a_compilers_depth_of_braces() {
    let mut program = owned_program(Scalar::U32, false);
    let body = &mut program.functions[0].body;
    let store = body.clone();
    for _ in 0..300 {
        let branch = StmtKind::If(unknown(), store.clone(), std::mem::take(body));
        body.extend(store.iter().cloned().chain([Stmt::new(4, branch)]));
    }
    let fixture = Fixture::new(Mock::new());
    launch(&*fixture.queue, "k", Box::leak(Box::new(program)), view(&fixture.buffer)).unwrap();
    let source = &fixture.mock.state().sources[0];
    let depths = source.chars().scan(0, |depth, c| {
        *depth += i32::from(c == '{') - i32::from(c == '}');
        Some(*depth)
    });
    assert!(depths.max() < Some(32));
    assert_eq!(source.matches(" < 0.5f").count(), 300);
}

#[test]
fn a_cpu_gets_blocks_whose_frames_fit_on_a_stack() {
    for (kind, expected) in [(DeviceKind::Cpu, 8), (DeviceKind::Gpu, 256)] {
        let mut program = owned_program(Scalar::U32, false);
        program.functions[0].summary.frame = 32 << 10;
        assert_eq!(threads(kind, program), expected);
    }
}
