//! Vectors on the host.

pub mod dispatch;
mod math;
pub mod operation;
#[cfg(test)]
mod tests;
pub mod value;
#[cfg(target_arch = "x86_64")]
mod x86;
