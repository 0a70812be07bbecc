//! A launch's captures: the part that is compiled in, and the part that the code reads when it runs.

use einkorn_core::internal::{Argument, Launch, Scattered, Worker};
use einkorn_ir::{Access, Program, Type};
use smallvec::SmallVec;

/// Strides up to this are compiled in. They are those of a vector's or a tensor's components, and rarely change.
const SMALL_STRIDE: usize = 16;

/// Up to this extent, a subscript of 32 bits is in bounds just if it would be had its arithmetic not wrapped.
const SMALL_EXTENT: usize = 1 << 30;

/// What code is specialised for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// The policy's axes along which the columns and the rows run.
    pub(crate) axes: [usize; 2],
    /// Those that are known, for each axis of each view.
    pub(crate) strides: SmallVec<[Option<u8>; 32]>,
    /// A bit for each view whose rows have no gaps, and so a length that is a known stride.
    pub(crate) short_rows: u64,
    /// The extent on each axis of each scratch.
    pub(crate) scratch: SmallVec<[usize; 12]>,
    /// A bit for each view whose atomic operations other threads may meet.
    pub(crate) contended: u64,
    /// Whether two of them are one view.
    pub(crate) aliased: bool,
    pub(crate) small_extents: bool,
    pub(crate) unchecked: bool,
}

impl Signature {
    /// `alone` says of a view with atomic operations whether each thread has its elements to itself.
    pub fn new(
        launch: &Launch<'_>,
        axes: [usize; 2],
        alone: impl Fn(Option<&dyn Scattered>) -> bool,
    ) -> Self {
        let sizes = launch.program.scratch.iter().flat_map(|scratch| &scratch.extents);
        let scratch = sizes.map(|size| size.evaluate(launch.arguments)).collect();
        let unchecked = launch.schedule.unchecked;
        let mut signature = Self {
            axes,
            strides: SmallVec::new(),
            short_rows: 0,
            scratch,
            contended: 0,
            aliased: false,
            small_extents: true,
            unchecked,
        };
        let mut handles = SmallVec::<[usize; 8]>::new();
        for (number, (capture, view)) in launch.views().enumerate() {
            for (&extent, &stride) in view.extents.iter().zip(view.strides) {
                let stride = if extent <= 1 { 1 } else { stride };
                signature.strides.push((stride <= SMALL_STRIDE).then_some(stride as u8));
                signature.small_extents &= extent <= SMALL_EXTENT;
            }
            let short = matches!((view.extents, &signature.strides[..]), ([.., _, length], [.., Some(row), Some(1)]) if *length == usize::from(*row));
            signature.short_rows |= u64::from(short) << number;
            if launch.program.captures[capture].access == Access::Atomic {
                signature.contended |= u64::from(!alone(view.scattered)) << number;
                signature.aliased |= handles.contains(&view.offset);
                handles.push(view.offset);
            }
        }
        signature
    }
}

/// The words of each capture: a view's address, extents and strides, or the address of plain data.
pub(crate) fn words(ty: &Type) -> usize {
    if let Type::View { rank, .. } = ty { 1 + 2 * rank } else { 1 }
}

/// The captures' values.
pub struct Arguments<'a> {
    words: SmallVec<[usize; 48]>,
    /// Each scatter handle, and the word that has its address.
    scattered: Vec<(usize, &'a dyn Scattered)>,
    /// The plain data that has another layout in the IR.
    _converted: Vec<Vec<u8>>,
}

impl<'a> Arguments<'a> {
    /// Of a launch whose views are in host memory.
    pub fn new(launch: &Launch<'a>) -> Self {
        let Program { captures, .. } = launch.program;
        let mut words = SmallVec::with_capacity(captures.iter().map(|capture| words(&capture.ty)).sum());
        let mut scattered = Vec::new();
        let mut converted = Vec::new();
        for (number, capture) in captures.iter().enumerate() {
            match launch.arguments.get(number) {
                Argument::Data(value) => words.push(value.expose_provenance()),
                Argument::Converted(value) => {
                    converted.push(value.constant().bytes(&capture.ty));
                    words.extend(converted.last().map(|bytes| bytes.as_ptr().expose_provenance()));
                }
                Argument::View(view) => {
                    scattered.extend(view.scattered.map(|handle| (words.len(), handle)));
                    words.push(view.offset);
                    words.extend(view.extents.iter().chain(view.strides).copied());
                }
            }
        }
        Self { words, scattered, _converted: converted }
    }

    /// Writes them as this worker sees them.
    pub(crate) fn write(&self, worker: &Worker, to: &mut [usize]) {
        to[..self.words.len()].copy_from_slice(&self.words);
        for &(word, handle) in &self.scattered {
            let own = worker.target(handle.turn());
            if !own.is_null() {
                to[word] = own.expose_provenance();
            }
        }
    }
}
