//! A vector, or a number that stands for one.

use super::{Simd, Width};
use crate::value::Data;
use crate::{Num, device};

/// Something that can stand for a `Simd<T, W>`, which is such a vector or one `T` for every lane.
///
/// [`Simd`] has an example.
#[device(crate = crate)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot stand for a vector of `{T}`",
    note = "give a number of that type, or a `Simd` of that type and width; convert either with `cast`"
)]
pub trait Operand<T: Num, W: Width>: Data {
    /// The vector.
    fn into_simd(self) -> Simd<T, W>;
}

#[device(crate = crate)]
#[diagnostic::do_not_recommend]
impl<T: Num, W: Width> Operand<T, W> for Simd<T, W> {
    fn into_simd(self) -> Simd<T, W> {
        self
    }
}

#[device(crate = crate)]
#[diagnostic::do_not_recommend]
impl<T: Num, W: Width> Operand<T, W> for T {
    fn into_simd(self) -> Simd<T, W> {
        Simd::splat(self)
    }
}
