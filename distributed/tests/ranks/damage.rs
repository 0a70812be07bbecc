//! A message that is damaged on its way, through the profiling interface that every MPI has.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use einkorn::Result;
use einkorn::prelude::*;
use einkorn_distributed::mpi::ffi::{self, MPI_Comm, MPI_Datatype, MPI_Request};
use einkorn_distributed::{Communicator, Compressor, Scheme, Threshold};

/// The length in bytes of the next message to be damaged.
static DOOMED: AtomicI32 = AtomicI32::new(-1);

/// The bytes, or a copy with one bit changed.
///
/// # Safety
/// They can be read.
unsafe fn on_the_wire(bytes: *const c_void, len: c_int) -> *const c_void {
    if DOOMED.compare_exchange(len, -1, Relaxed, Relaxed).is_err() {
        return bytes;
    }
    // SAFETY: the caller's promise.
    let copy = unsafe { std::slice::from_raw_parts(bytes.cast::<u8>(), len as usize) }.to_vec().leak();
    copy[len as usize - 2] ^= 1;
    copy.as_ptr().cast()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Isend(
    bytes: *const c_void,
    len: c_int,
    unit: MPI_Datatype,
    to: c_int,
    tag: c_int,
    ranks: MPI_Comm,
    request: *mut MPI_Request,
) -> c_int {
    // SAFETY: the contract is the same, and einkorn's unit is the byte.
    unsafe { ffi::PMPI_Isend(on_the_wire(bytes, len), len, unit, to, tag, ranks, request) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Iallgatherv(
    own: *const c_void,
    len: c_int,
    unit: MPI_Datatype,
    all: *mut c_void,
    counts: *const c_int,
    starts: *const c_int,
    their_unit: MPI_Datatype,
    ranks: MPI_Comm,
    request: *mut MPI_Request,
) -> c_int {
    // SAFETY: the contract is the same, and einkorn's unit is the byte.
    unsafe {
        ffi::PMPI_Iallgatherv(
            on_the_wire(own, len),
            len,
            unit,
            all,
            counts,
            starts,
            their_unit,
            ranks,
            request,
        )
    }
}

/// On three ranks, of which the second's message is damaged.
pub fn every_rank_hears_of_it(world: &Communicator) -> Result<()> {
    let space = Serial::new();
    for (scheme, entries) in [(Scheme::AllGather, 30), (Scheme::Ring, 10)] {
        let sum = || {
            let mut x = View::from_elem(&space, "x", [30], 1.0)?;
            Compressor::new(&space, 30)?.all_reduce(
                world,
                &space,
                x.view_mut(),
                Threshold::Constant(0.5),
                scheme,
            )?;
            x.to_vec()
        };
        DOOMED.store(if world.rank() == 1 { 12 + 8 * entries } else { -1 }, Relaxed);
        let said = sum().unwrap_err().to_string();
        assert!(
            said.contains("from rank 1, a compressed message is damaged: its checksum is wrong"),
            "{said}"
        );
        assert_eq!(sum()?, [3.0; 30]);
    }
    Ok(())
}
