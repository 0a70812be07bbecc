//! NumPy's `.npy` files, for views in any space.
//!
//! ```
//! use einkorn::npy;
//! use einkorn::prelude::*;
//!
//! # fn main() -> einkorn::Result<()> {
//! let space = einkorn::auto()?;
//! let a = View::from_fn(&space, "a", [2, 3], |[i, j]| (10 * i + j) as f32)?;
//! let mut bytes = Vec::new();
//! npy::write(&a.transposed(), &mut bytes)?;
//! let b: View<f32, 2, _> = npy::read(&space, "b", &bytes[..])?;
//! assert_eq!((b.extents(), b.read([2, 1])?), ([3, 2], 12.0));
//! # Ok(())
//! # }
//! ```
//!
//! Versions 1 to 3 are read, in either order of axes and of bytes, with a header of up to 64 KiB. Nothing is
//! converted: a file of another element type or rank is an [`Error::File`] that says what it holds.

mod dtype;
mod header;
mod replace;

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::slice;

use einkorn_core::internal::Location;
use einkorn_core::{Error, ExecutionSpace, HostMemory, Layout, MemorySpace, Result};

pub use self::dtype::Dtype;
use self::header::Header;
use crate::storage::Contents;
use crate::{Shape, View};

/// Reads a file into a new view in the space's default layout. Its label is the file's name without the extension.
///
/// # Errors
/// Also if the file is longer than its array. [`read`] takes several arrays from one file.
pub fn load<T: Dtype, const R: usize, E: ExecutionSpace>(
    space: &E,
    path: impl AsRef<Path>,
) -> Result<View<T, R, E::Memory>> {
    let path = path.as_ref();
    let name = path.display().to_string();
    let label = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut file = File::open(path).map_err(|error| system_failure(&name, error))?;
    let size = file.metadata().ok().filter(|data| data.is_file()).map(|data| data.len());
    decode(space, &name, &label, &mut file, size)
}

/// Reads one array from a stream, and nothing after it. It is otherwise as [`load`].
pub fn read<T: Dtype, const R: usize, E: ExecutionSpace>(
    space: &E,
    label: &str,
    mut from: impl Read,
) -> Result<View<T, R, E::Memory>> {
    decode(space, label, label, &mut from, None)
}

/// Writes a view to a file, which keeps what it held until the new contents are whole.
pub fn save<T: Dtype, const R: usize, M: MemorySpace>(
    view: &View<T, R, M>,
    path: impl AsRef<Path>,
) -> Result<()> {
    let path = path.as_ref();
    encode(view, &path.display().to_string(), |parts| replace::replace(path, parts))
}

/// Writes a view to a stream: in Fortran's order if it has the left layout, and else in C's.
pub fn write<T: Dtype, const R: usize, M: MemorySpace>(
    view: &View<T, R, M>,
    mut to: impl Write,
) -> Result<()> {
    encode(view, view.label(), |parts| {
        parts.iter().try_for_each(|part| to.write_all(part)).and_then(|()| to.flush())
    })
}

fn failure(name: &str, reason: impl ToString) -> Error {
    Error::File { name: name.to_owned(), kind: ErrorKind::InvalidData, reason: reason.to_string() }
}

fn system_failure(name: &str, error: io::Error) -> Error {
    Error::File { name: name.to_owned(), kind: error.kind(), reason: error.to_string() }
}

fn packed<const R: usize>(extents: [usize; R], fortran: bool) -> (Shape<R>, Layout) {
    if fortran { (Shape::left(extents), Layout::Left) } else { (Shape::right(extents), Layout::Right) }
}

fn decode<T: Dtype, const R: usize, E: ExecutionSpace>(
    space: &E,
    name: &str,
    label: &str,
    from: &mut dyn Read,
    size: Option<u64>,
) -> Result<View<T, R, E::Memory>> {
    let (header, header_bytes) = Header::read(from).map_err(|reason| failure(name, reason))?;
    let swapped = dtype::is_swapped::<T>(&header.descr).map_err(|reason| failure(name, reason))?;
    let extents: [usize; R] = header.shape[..].try_into().map_err(|_| {
        failure(
            name,
            format!(
                "its shape {:?} has rank {}, and the view has rank {R}",
                header.shape,
                header.shape.len()
            ),
        )
    })?;
    let needed =
        extents.iter().fold(size_of::<T>() as u64, |bytes, &extent| bytes.saturating_mul(extent as u64));
    let misfit = |has: &str| {
        failure(name, format!("its shape {extents:?} needs {needed} bytes of data, and it has {has}"))
    };
    if let Some(has) = size.map(|size| size.saturating_sub(header_bytes)).filter(|&has| has != needed) {
        return Err(misfit(&has.to_string()));
    }

    let mut fill = |origin: *mut T| {
        // SAFETY: a new packed host view has these bytes. `mend` makes them elements, or the view is dropped unread.
        let bytes = unsafe { slice::from_raw_parts_mut(origin.cast(), needed as usize) };
        from.read_exact(bytes).map(|()| dtype::mend::<T>(bytes, swapped)).map_err(|error| {
            match error.kind() {
                ErrorKind::UnexpectedEof => misfit("fewer"),
                _ => system_failure(name, error),
            }
        })
    };
    if space.info().is_host() && !header.fortran_order {
        let view = View::zeros(space, label, extents)?;
        return fill(view.as_host()?.raw.origin).map(|()| view);
    }
    let shape = packed(extents, header.fortran_order).0;
    // SAFETY: the host's location is in `HostMemory`.
    let staging =
        unsafe { View::<T, R, HostMemory>::allocate(&Location::Host, label, shape, Contents::Zeros) }?;
    fill(staging.raw.origin)?;
    staging.to_space(space)
}

fn encode<T: Dtype, const R: usize, M: MemorySpace>(
    view: &View<T, R, M>,
    name: &str,
    emit: impl FnOnce([&[u8]; 2]) -> io::Result<()>,
) -> Result<()> {
    let fortran_order = view.has_layout(Layout::Left) && !view.has_layout(Layout::Right);
    let (shape, layout) = packed(view.extents(), fortran_order);
    let copy;
    let host = match view.as_host() {
        Ok(host) if host.has_layout(layout) => host,
        _ => {
            // SAFETY: the host's location is in `HostMemory`.
            copy = unsafe { view.duplicate::<HostMemory>(&Location::Host, shape) }?;
            &copy
        }
    };
    // SAFETY: the view is packed, and a `Dtype` has no padding.
    let data = unsafe { slice::from_raw_parts(host.raw.origin.cast(), host.len() * size_of::<T>()) };
    let header = Header { descr: dtype::descr::<T>(), fortran_order, shape: view.extents().into() };
    emit([&header.to_bytes(), data]).map_err(|error| system_failure(name, error))
}
