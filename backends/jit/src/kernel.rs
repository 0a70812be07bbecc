//! Compiled code, and how it is run.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::atomic::AtomicBool;

use einkorn_core::internal::{Isa, MAX_RANGE_RANK, Worker};
use memmap2::{Mmap, MmapMut};

use crate::vectorize::{Vectorized, vectorize};
use crate::{Arguments, Obstacle, Request, frame, x86};

/// A line of the cache.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([usize; 8]);

thread_local! {
    /// It keeps the size of the largest kernel's frame.
    static FRAME: RefCell<Vec<Line>> = const { RefCell::new(Vec::new()) };
}

/// Some of a launch's indices, on the two axes of a [`Signature`](crate::Signature). Neither range is empty.
pub struct Rectangle<'a> {
    /// The subscripts on the other axes.
    pub origin: &'a [usize; MAX_RANGE_RANK],
    /// `0..1` at rank 1.
    pub rows: Range<usize>,
    /// The indices in each row.
    pub columns: Range<usize>,
    /// Where the launch ends on each axis.
    pub ends: &'a [usize; MAX_RANGE_RANK],
}

/// Where a reduction's values go. Each has the layout of the IR.
#[derive(Clone, Copy)]
pub struct Totals {
    /// The total so far, to which each row's is joined.
    pub total: *mut u8,
    /// Room for a value at each index, if the code keeps them.
    pub kept: *mut u8,
}

/// The first index of a block that has not run to its end. Unless another thread has faulted, the closure does if it runs on from there.
#[derive(Clone, Copy, Debug)]
pub struct Stopped {
    /// Its row.
    pub row: usize,
    /// Its column.
    pub column: usize,
}

/// One version of a kernel.
pub struct Kernel {
    code: Mmap,
    entry: usize,
    frame_bytes: usize,
    /// Where in the frame a reduction has its total.
    total: Range<usize>,
    /// The constants whose addresses are in the code.
    _tables: Vec<Box<[u8]>>,
}

impl Kernel {
    /// Whether code can run on a processor whose widest instruction set is this one.
    pub fn suits(isa: Isa) -> bool {
        cfg!(target_arch = "x86_64") && isa != Isa::Baseline
    }

    /// Or what prevents it.
    pub fn compile(request: Request<'_>) -> Result<Self, Obstacle> {
        let Vectorized { mut function, mut frame_bytes, total, tables } = vectorize(request)?;
        function.optimize();
        let x86::Assembled { bytes, entry } = x86::assemble(&function, &mut frame_bytes);
        let executable = MmapMut::map_anon(bytes.len()).and_then(|mut pages| {
            pages.copy_from_slice(&bytes);
            pages.make_exec()
        });
        let body = &request.program.functions[request.program.body];
        let reason = "the operating system gives this program no memory for new code";
        let code = executable.map_err(|_| Obstacle { file: body.file, line: body.line, reason })?;
        Ok(Self { code, entry, frame_bytes, total, _tables: tables })
    }

    /// Runs each index of a rectangle. A long nested range stops once `raised` is set.
    ///
    /// # Safety
    /// The processor [suits](Self::suits) it. The launch, the worker and the rectangle are as the request and its signature
    /// said, and no other thread is at these indices. A reduction's totals are valid.
    pub unsafe fn run(
        &self,
        arguments: &Arguments<'_>,
        worker: &Worker,
        rectangle: &Rectangle<'_>,
        totals: Totals,
        raised: &AtomicBool,
    ) -> Result<(), Stopped> {
        FRAME.with_borrow_mut(|lines| {
            lines.resize(lines.len().max(self.frame_bytes.div_ceil(size_of::<Line>())), Line([0; 8]));
            // SAFETY: a line is 8 words.
            let words: &mut [usize] =
                unsafe { std::slice::from_raw_parts_mut(lines.as_mut_ptr().cast(), 8 * lines.len()) };
            let Rectangle { origin, rows, columns, ends } = rectangle;
            let mut put =
                |offset: usize, values: &[usize]| words[offset / 8..][..values.len()].copy_from_slice(values);
            put(frame::ROWS, &[rows.start, rows.end]);
            put(frame::COLUMNS, &[columns.start, columns.end]);
            put(frame::POSITION, &[rows.start, columns.start]);
            put(frame::KEPT, &[totals.kept.expose_provenance()]);
            put(frame::RAISED, &[raised.as_ptr().expose_provenance()]);
            put(frame::ORIGIN, *origin);
            put(frame::LEAGUE, *ends);
            arguments.write(worker, &mut words[frame::ARGUMENTS / 8..]);

            let base = words.as_mut_ptr().cast::<u8>();
            // SAFETY: the frame has the size that the code needs, and the total has that of its place there.
            let stopped = unsafe {
                let total = base.add(self.total.start);
                let bytes = self.total.len();
                total.copy_from_nonoverlapping(totals.total, bytes);
                let stopped = self.call(base);
                total.copy_to_nonoverlapping(totals.total, bytes);
                stopped
            };
            let position = &words[frame::POSITION / 8..];
            if stopped { Err(Stopped { row: position[0], column: position[1] }) } else { Ok(()) }
        })
    }

    /// # Safety
    /// As for `run`, which has filled the frame.
    unsafe fn call(&self, frame: *mut u8) -> bool {
        // SAFETY: the code there has this signature.
        unsafe {
            std::mem::transmute::<*const u8, crate::helpers::Entry>(self.code[self.entry..].as_ptr())(frame)
        }
    }
}
