//! Vectors on the host.

mod dispatch;
mod math;
mod memory;
mod operation;
#[cfg(test)]
mod tests;
mod twins;
mod value;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use math::*;
pub use memory::*;
pub use twins::*;
