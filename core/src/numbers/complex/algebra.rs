//! The methods of `Complex` that need only arithmetic, and so give the same bits everywhere.

use num_complex::Complex;

use crate::Num;
use crate::methods::negate;
use crate::numbers::extension;

extension! {
    /// The methods of complex floats and complex integers.
    impl[T: Num] Algebra<T: Num> for Complex<T> {
        fn new(re: T, im: T) -> Self { Complex { re, im } }
        fn zero() -> Self { Complex { re: T::ZERO, im: T::ZERO } }
        fn one() -> Self { Complex { re: T::ONE, im: T::ZERO } }
        fn i() -> Self { Complex { re: T::ZERO, im: T::ONE } }

        fn is_zero(self) -> bool { self.re == T::ZERO && self.im == T::ZERO }
        fn conj(self) -> Self { Complex { re: self.re, im: negate(self.im) } }
        fn norm_sqr(self) -> T { self.re * self.re + self.im * self.im }
        fn l1_norm(self) -> T { self.re.abs() + self.im.abs() }
        fn scale(self, factor: T) -> Self { self * factor }
        fn unscale(self, divisor: T) -> Self { self / divisor }
        fn inv(self) -> Self { self.conj() / self.norm_sqr() }

        fn powi(self, exponent: i32) -> Self {
            (if exponent < 0 { self.inv() } else { self }).powu(exponent.unsigned_abs())
        }

        // It never multiplies by one, which would spread an infinity's NaN to the other part.
        fn powu(self, exponent: u32) -> Self {
            let mut power = Self::one();
            let mut square = self;
            let mut rest = exponent;
            let mut started = false;
            while rest != 0 {
                if rest & 1 == 1 {
                    power = if started { power * square } else { square };
                    started = true;
                }
                rest >>= 1;
                if rest != 0 {
                    square *= square;
                }
            }
            power
        }
    }
}
