//! A team's memory on the host.

use std::alloc::{Layout, alloc, dealloc};
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::{Part, Raw, Window};
use crate::context::{Cx, Flow};
use crate::reflection::Slot;
use crate::value::Data;
use crate::{Element, FaultKind};

/// A cache line, so that no vector load of a row's start is split.
const ALIGNMENT: usize = 64;

/// Scratch of up to this size is on the stack. A larger one takes longer to fill than to allocate.
const SMALL: usize = 4096;

/// Room for small scratch.
#[repr(align(64))]
pub struct Room(MaybeUninit<[u8; SMALL]>);

impl Room {
    /// It costs nothing until it is used.
    #[inline(always)]
    pub fn uninit() -> Self {
        Self(MaybeUninit::uninit())
    }
}

/// One allocation, freed when the team is done with it.
pub struct Scratch<'a, T, const R: usize> {
    origin: *mut T,
    extents: [usize; R],
    layout: Layout,
    name: &'static str,
    room: PhantomData<&'a mut Room>,
}

/// The element that is all zeros.
#[inline(always)]
pub fn zeroed<T: Element>() -> T {
    // SAFETY: zero is valid in an element.
    unsafe { std::mem::zeroed() }
}

/// Allocates and fills it. The site is its name and its line.
#[inline(always)]
pub fn scratch<'a, T: Data, const R: usize>(
    room: &'a mut Room,
    extents: [usize; R],
    initial: T,
    _: Slot<T>,
    cx: Cx<'_>,
    (name, line): (&'static str, u32),
) -> Flow<Scratch<'a, T, R>> {
    const { assert!(size_of::<T>() > 0, "scratch cannot hold a type of size 0") };
    let count = extents.iter().try_fold(1_usize, |count, &extent| count.checked_mul(extent));
    let bytes = count.and_then(|count| count.checked_mul(size_of::<T>()));
    let layout = bytes.and_then(|bytes| Layout::from_size_align(bytes.max(1), ALIGNMENT).ok());
    // The compiler knows that neither a local nor a fresh allocation overlaps a view, as it would not of a pooled one.
    let origin = match layout {
        Some(layout) if layout.size() <= SMALL => room.0.as_mut_ptr().cast::<T>(),
        // SAFETY: the size is not 0.
        Some(layout) => unsafe { alloc(layout) }.cast(),
        None => std::ptr::null_mut(),
    };
    let (Some(count), Some(layout), false) = (count, layout, origin.is_null()) else {
        return Err(cx.raise(too_large(name, extents), line));
    };
    for element in 0..count {
        // SAFETY: the element is within the allocation.
        unsafe { origin.add(element).write(initial) };
    }
    Ok(Scratch { origin, extents, layout, name, room: PhantomData })
}

#[cold]
fn too_large<const R: usize>(name: &str, extents: [usize; R]) -> FaultKind {
    FaultKind::Assertion {
        message: format!("the host has no memory for the scratch `{name}` with extents {extents:?}"),
    }
}

impl<T, const R: usize> Scratch<'_, T, R> {
    /// All of it, in row-major order.
    #[inline(always)]
    pub fn part(&mut self) -> Part<'_, T, R> {
        let mut strides = [1_usize; R];
        let mut axis = R - 1;
        while axis > 0 {
            strides[axis - 1] = strides[axis].wrapping_mul(self.extents[axis]);
            axis -= 1;
        }
        Part(
            Window(Raw {
                origin: self.origin,
                extents: self.extents,
                strides,
                name: self.name,
                on_device: false,
            }),
            PhantomData,
        )
    }
}

impl<T, const R: usize> Drop for Scratch<'_, T, R> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.layout.size() > SMALL {
            // SAFETY: it was allocated with this layout.
            unsafe { dealloc(self.origin.cast(), self.layout) }
        }
    }
}
