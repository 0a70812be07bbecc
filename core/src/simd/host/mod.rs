//! Vectors on the host.

mod dispatch;
mod lanewise;
mod math;
mod memory;
mod operation;
#[cfg(target_arch = "x86_64")]
mod register;
#[cfg(test)]
mod tests;
mod value;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use lanewise::*;
pub use math::*;
pub use memory::*;
