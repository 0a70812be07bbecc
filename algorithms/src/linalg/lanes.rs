//! What the kernels ask of a vector.

use einkorn_core::internal::{Cx, Flow, Isa};
use einkorn_core::simd::Simd;
use einkorn_core::{Real, device};

/// `vector * factor + sum`, fused wherever there is an instruction for that.
#[device(crate = einkorn_core)]
pub(super) fn add_product<T: Real>(vector: Simd<T>, factor: T, sum: Simd<T>) -> Simd<T> {
    if fuses() { vector.mul_add(factor, sum) } else { vector * factor + sum }
}

#[device(crate = einkorn_core)]
// SAFETY: it has no effects, and either answer is sound.
#[host(unsafe { host_fuses })]
fn fuses() -> bool {
    true
}

#[inline(always)]
fn host_fuses(cx: Cx<'_>) -> Flow<bool> {
    Ok(cx.isa() != Isa::Baseline || cfg!(target_arch = "aarch64"))
}

/// Whether there are registers for up to four times as many vectors of sums.
#[device(crate = einkorn_core)]
// SAFETY: it has no effects, and either answer is sound.
#[host(unsafe { host_has_many_registers })]
pub(super) fn has_many_registers() -> bool {
    false
}

#[inline(always)]
fn host_has_many_registers(cx: Cx<'_>) -> Flow<bool> {
    Ok(cx.isa() == Isa::Avx512)
}
