//! The layout of the struct that carries a kernel's captures.

use einkorn_core::internal::MAX_VIEWS;
use einkorn_ir::{Access, Constant, Program, Type};

use crate::header::HEADER_BYTES;
use crate::storage::Storage;
use crate::{Dialect, MAX_BUFFERS};

#[derive(Debug)]
pub(crate) struct Captures {
    /// The number and the offset of each capture that is passed. A view is its offset in its buffer,
    /// its extents and its strides.
    pub(crate) fields: Vec<(usize, usize)>,
    /// Likewise for the scratch whose size a launch decides. Each is its offset and its extents.
    pub(crate) scratch: Vec<(usize, usize)>,
    /// A multiple of 16.
    pub(crate) size: usize,
    /// Whether the struct is too large for a parameter, and is passed in a buffer.
    pub(crate) spilled: bool,
}

impl Captures {
    pub(crate) fn new(
        program: &Program,
        values: &[Option<Constant>],
        storage: &Storage,
        dialect: Dialect,
    ) -> Self {
        let mut fields = Vec::new();
        let mut scratch = Vec::new();
        let mut size = 0_usize;
        let mut views = 0;
        for (number, capture) in program.captures.iter().enumerate() {
            let bytes = match capture.ty {
                Type::View { rank, .. } => {
                    views += 1;
                    8 + 16 * rank
                }
                _ if capture.access == Access::Unused || values[number].is_some() => continue,
                _ if capture.ty.size() == 0 => continue,
                _ => capture.ty.size(),
            };
            size = size.next_multiple_of(capture.ty.align());
            fields.push((number, size));
            size += bytes;
        }
        for (number, piece) in storage.pieces.iter().enumerate().filter(|(_, piece)| piece.is_passed()) {
            size = size.next_multiple_of(8);
            scratch.push((number, size));
            size += 8 + 8 * piece.extents.len();
        }
        size = size.next_multiple_of(16);
        let limit = if dialect == Dialect::OpenCl { 1024 } else { 4096 };
        // Room for the queue's own buffers and dynamic shared memory, and for aligning the struct.
        let pointers = 8 * (views + MAX_BUFFERS - MAX_VIEWS + 2);
        Self { fields, scratch, size, spilled: pointers + HEADER_BYTES[program.rank] + size > limit }
    }
}
