//! The queue's own kernels, which are written in `c/transfer.h` and compiled on their first use.

use std::collections::HashMap;

use einkorn_core::Result;

use super::device::Device;
use super::strides::MAX_AXES;
use crate::print::Support;
use crate::target::{Target, USUAL_BLOCK};
use crate::{Handle, Source};

/// The most bytes of an element that one launch fills.
pub(super) const VALUE_BYTES: usize = 256;
/// The side of a transposition's tile, in words.
pub(super) const SIDE: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    Fill,
    Copy,
    Transpose,
    Inherit,
}

/// One of the kernels.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Builtin {
    pub(super) operation: Operation,
    /// The bytes that a thread moves at once.
    pub(super) word: usize,
}

impl Builtin {
    /// The one that passes a fault from queue to queue.
    pub(super) const INHERIT: Self = Self { operation: Operation::Inherit, word: 4 };

    pub(super) fn fill(word: usize) -> Self {
        Self { operation: Operation::Fill, word }
    }

    fn name(self) -> &'static str {
        match self.operation {
            Operation::Fill => "fill",
            Operation::Copy => "copy",
            Operation::Transpose => "transpose",
            Operation::Inherit => "inherit",
        }
    }

    pub(super) fn side(block: usize) -> usize {
        SIDE.min(block)
    }

    fn source(self, target: Target) -> String {
        let block = USUAL_BLOCK.min(target.max_block);
        let numbers =
            [("BLOCK", block), ("SIDE", Self::side(block)), ("AXES", MAX_AXES), ("VALUE_BYTES", VALUE_BYTES)];
        let settings: String =
            numbers.iter().map(|(name, value)| format!("#define EK_{name} {value}\n")).collect();
        let support = Support::of(target.dialect);
        let word = format!("typedef u{} ek_word;\n\n", 8 * self.word);
        let kernel = support.template(&format!("ek_{}", self.name()));
        support.link(&settings, &[&word, support.template("ek_transfer"), kernel].concat())
    }
}

/// Those that one device has loaded.
#[derive(Default)]
pub(super) struct Builtins(HashMap<Builtin, (Handle, usize)>);

impl Builtins {
    /// The kernel and its block size.
    pub(super) fn get(&mut self, device: &Device, builtin: Builtin) -> Result<(Handle, usize)> {
        if let Some(&built) = self.0.get(&builtin) {
            return Ok(built);
        }
        let name = builtin.name();
        device.recorder.record(name, |target| Ok(builtin.source(target)))?;
        let entry = format!("ek_main_{name}");
        let mut target = device.target;
        loop {
            let (kernels, max_block) = device.load(&Source::new(name, &builtin.source(target)), &[&entry])?;
            let threads = USUAL_BLOCK.min(target.max_block);
            if threads <= max_block {
                return Ok(*self.0.entry(builtin).or_insert((kernels[0], threads)));
            }
            target = target.within(max_block);
        }
    }
}
