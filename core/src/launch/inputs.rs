//! The numbers of a launch, as the IR asks for them.

use einkorn_ir::Sizes;
use einkorn_ir::passes::{Input, Inputs};

use super::{Argument, Arguments, Launch};

/// The integer at an offset in a capture.
///
/// # Safety
/// If the capture is [`Argument::Data`], it has an initialised integer of so many bytes, at most 8, at the offset.
#[inline]
unsafe fn integer(argument: Argument<'_>, offset: usize, bytes: usize) -> usize {
    let mut word = [0; 8];
    if let Argument::Data(data) = argument {
        // SAFETY: the caller vouches for those bytes.
        unsafe { data.add(offset).copy_to_nonoverlapping(word[..bytes].as_mut_ptr(), bytes) };
    }
    usize::from_le_bytes(word)
}

impl Sizes for dyn Arguments + '_ {
    fn integer(&self, capture: usize, bytes: usize) -> usize {
        // SAFETY: a size names only a capture that is an integer of so many bytes.
        unsafe { integer(self.get(capture), 0, bytes) }
    }

    #[inline]
    fn extent(&self, capture: usize, axis: usize) -> usize {
        match self.get(capture) {
            Argument::View(view) => view.extents[axis],
            _ => 0,
        }
    }
}

impl Inputs for Launch<'_> {
    #[inline]
    fn read(&self, input: Input) -> i128 {
        let size = match input {
            Input::Start(axis) => self.domain.start[axis],
            Input::End(axis) => self.domain.end[axis],
            Input::LanesStart => self.lanes.start,
            Input::LanesEnd => self.lanes.end,
            Input::Extent { capture, axis } => self.arguments.extent(capture, axis),
            Input::ScratchExtent { scratch, axis } => {
                self.program.scratch[scratch].extents[axis].evaluate(self.arguments)
            }
            Input::Field { capture, offset, scalar } => {
                assert!(offset + scalar.size() <= self.program.captures[capture].ty.size());
                // SAFETY: the input names an integer in the capture's type.
                let bits = unsafe { integer(self.arguments.get(capture), offset, scalar.size()) };
                return scalar.integer_value(bits as u128);
            }
        };
        size as i128
    }

    fn has_fields(&self, capture: usize) -> bool {
        matches!(self.arguments.get(capture), Argument::Data(_))
    }
}
