//! What the queue does for scratch, specialised captures and prints.

use std::sync::Mutex;

use einkorn_core::internal::{Argument, Arguments, ViewArgument};
use einkorn_core::{DeviceKind, Error, Result};
use einkorn_ir::{
    Access, Capture, Constant, Level, PrintSite, Program, Scalar, Scratch, Size, Stmt, StmtKind, Type,
};

use crate::Fixture;
use crate::mock::{Mock, launch_of, owned_program, view};

struct ViewAndNumber<'a>(ViewArgument<'a>, usize);

impl Arguments for ViewAndNumber<'_> {
    fn get(&self, capture: usize) -> Argument<'_> {
        if capture == 0 { Argument::View(self.0) } else { Argument::Data((&raw const self.1).cast()) }
    }
}

/// A league whose teams have as many bytes of scratch as its second capture says.
fn league(level: Level, specialized: bool) -> &'static Program {
    let mut program = owned_program(Scalar::U32, false);
    program.functions[0].locals.push(("league_size".into(), Type::USIZE));
    program.functions[0].parameters = 2;
    program.captures.push(Capture { name: "n".into(), ty: Type::USIZE, access: Access::Read, specialized });
    let bytes = Scratch {
        name: "bytes",
        element: Type::Scalar(Scalar::U8),
        extents: vec![Size::Capture(1, Scalar::U64)],
        level,
    };
    Box::leak(Box::new(Program { teams: true, scratch: vec![bytes], ..program }))
}

fn run(fixture: &Fixture, program: &'static Program, number: usize) -> Result<()> {
    let arguments = ViewAndNumber(view(&fixture.buffer), number);
    let launch = launch_of("k", program, &arguments, 1000);
    // SAFETY: the arguments are the program's captures, and there is no result.
    unsafe { fixture.queue.launch(&launch, std::ptr::null_mut()) }
}

#[test]
fn fast_scratch_is_dynamic_shared_memory_up_to_the_stated_limit() {
    let fixture = Fixture::new(Mock::new());
    let program = league(Level::Fast, false);
    let limit = fixture.queue.info().team_memory;
    for (bytes, given) in [(0, 16), (17, 32), (limit, limit)] {
        run(&fixture, program, bytes).unwrap();
        assert_eq!(fixture.mock.state().shared_bytes as usize, given);
    }
    for bytes in [limit + 1, 1 << 32, usize::MAX] {
        let error = run(&fixture, program, bytes).unwrap_err();
        assert!(
            matches!(&error, Error::Launch { reason, .. } if reason.contains(&format!("`bytes` [{bytes}]"))),
            "{error}"
        );
    }
    let state = fixture.mock.state();
    assert_eq!((state.sources.len(), state.launches), (1, 3));
}

#[test]
fn a_team_with_scratch_has_one_thread_on_a_cpu() {
    for (kind, threads) in [(DeviceKind::Cpu, 1), (DeviceKind::Other, 8), (DeviceKind::Gpu, 128)] {
        let mut mock = Mock::new();
        mock.info.kind = kind;
        let fixture = Fixture::new(mock);
        run(&fixture, league(Level::Fast, false), 8).unwrap();
        assert_eq!(fixture.mock.state().threads, threads);
    }
}

#[test]
fn large_scratch_is_for_the_blocks_that_fit() {
    let mut mock = Mock::new();
    (mock.info.compute_units, mock.info.memory, mock.info.max_allocation) = (2, Some(8 << 20), Some(4 << 20));
    let fixture = Fixture::new(mock.clone());
    let program = league(Level::Large, false);
    for (bytes, blocks) in [(1024, 32), (1 << 18, 4), (3 << 20, 1)] {
        run(&fixture, program, bytes).unwrap();
        let state = mock.state();
        assert_eq!(state.blocks as usize, blocks);
        assert_eq!(state.buffers.values().map(Vec::len).max(), Some(blocks * bytes));
    }
    assert!(matches!(run(&fixture, program, 5 << 20), Err(Error::Allocation { .. })));
    assert!(matches!(run(&fixture, program, usize::MAX - 3), Err(Error::Launch { .. })));
    drop(fixture);
    assert!(mock.state().buffers.is_empty());
}

#[test]
fn each_specialised_value_is_compiled_once_until_there_are_too_many() {
    let fixture = Fixture::new(Mock::new());
    let program = league(Level::Fast, true);
    for number in (1000..1400).chain(1000..1400) {
        run(&fixture, program, number).unwrap();
    }
    let sources = &fixture.mock.state().sources;
    assert_eq!(sources.len(), 257);
    assert!(
        sources[255].contains(".extent[0] = 1255U;") && sources[256].contains(".extent[0] = ek.captures->")
    );
}

#[test]
fn prints_come_out_once_at_the_next_wait() {
    static PRINTED: Mutex<Vec<Constant>> = Mutex::new(Vec::new());
    let mut program = owned_program(Scalar::U32, false);
    program.functions[0].body.push(Stmt::new(5, StmtKind::Print { site: 0, value: None }));
    program.prints.push(PrintSite {
        ty: Type::Scalar(Scalar::U32),
        print: |value| PRINTED.lock().unwrap().push(value.clone()),
    });
    let fixture = Fixture {
        program: Box::leak(Box::new(Program { sites: Vec::new(), ..program })),
        ..Fixture::new(Mock::new())
    };
    fixture.launch("first").unwrap();
    fixture.launch("second").unwrap();
    // As `ek_print` leaves it: a record from each launch, and then the mark of one that did not fit.
    let units = [[u32::MAX, 1, 0, 0], [1, 0, 0, 0], [7, 0, 0, 0], [1, 1, 0, 0], [9, 0, 0, 0], [0, 1, 0, 0]];
    let mut state = fixture.mock.state();
    let buffer = state.buffers.values_mut().max_by_key(|buffer| buffer.len()).unwrap();
    buffer[..size_of_val(&units)].copy_from_slice(bytemuck::bytes_of(&units));
    drop(state);
    assert!(PRINTED.lock().unwrap().is_empty());
    for _ in 0..2 {
        fixture.queue.fence().unwrap();
        assert_eq!(*PRINTED.lock().unwrap(), [7, 9].map(Constant::Scalar));
        fixture.launch("again").unwrap();
    }
}
