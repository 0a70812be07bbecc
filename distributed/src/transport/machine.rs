//! What the process can find out about its MPI and its processors.

use std::ffi::CStr;

use einkorn_core::Result;

use crate::refusal;

/// The backends whose device memory MPI takes. No standard call says so, and each library has its own.
pub fn accepted_backends() -> Result<[Option<&'static str>; 2]> {
    let is_set = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let [cuda, hip] = match is_set("EINKORN_MPI_DIRECT") {
        Some(value) if value == "0" || value == "1" => [value == "1"; 2],
        Some(value) => return Err(refusal(format!("EINKORN_MPI_DIRECT must be 0 or 1, but is {value:?}"))),
        // Cray's MPICH does not start with this set unless its GPU layer is linked.
        None if is_set("MPICH_GPU_SUPPORT_ENABLED").is_some_and(|value| value == "1")
            && is_made_by("CRAY") =>
        {
            [true; 2]
        }
        None => [
            says_yes(c"MPIX_Query_cuda_support"),
            says_yes(c"MPIX_Query_hip_support") || says_yes(c"MPIX_Query_rocm_support"),
        ],
    };
    Ok([cuda.then_some("cuda"), hip.then_some("hip")])
}

/// Open MPI's collectives that do not block take no device memory, even where its other calls do.
pub fn has_direct_collectives() -> bool {
    !is_made_by("OPEN MPI")
}

fn is_made_by(maker: &str) -> bool {
    mpi::environment::library_version().is_ok_and(|version| version.to_uppercase().contains(maker))
}

#[cfg(unix)]
fn says_yes(query: &CStr) -> bool {
    // SAFETY: the name ends in a zero.
    let symbol = unsafe { libc::dlsym(libc::RTLD_DEFAULT, query.as_ptr()) };
    // SAFETY: each of these queries is `int f(void)`, and MPI has been initialised.
    !symbol.is_null()
        && unsafe { std::mem::transmute::<*mut libc::c_void, extern "C" fn() -> libc::c_int>(symbol) }() == 1
}

#[cfg(not(unix))]
fn says_yes(_: &CStr) -> bool {
    false
}

/// A number that is the same for processes that may run on the same processors.
#[cfg(target_os = "linux")]
pub fn binding() -> u64 {
    let mut mask = [0_u64; 128];
    // SAFETY: the mask has the size that is given. After a failure it stays zero, as on every rank.
    unsafe { libc::sched_getaffinity(0, size_of_val(&mask), mask.as_mut_ptr().cast()) };
    crate::identify::fingerprint(mask)
}

#[cfg(not(target_os = "linux"))]
pub fn binding() -> u64 {
    0
}
