//! The operators of `Complex`, with a complex or a real operand on either side.

use einkorn_macros::device;
use num_complex::Complex;

use crate::Num;

macro_rules! operators {
    ($(
        $name:ident $method:ident, $assign:ident $assign_method:ident, $operator:tt {
            ($a:ident, $b:ident) => $complex:expr,
            ($z:ident, real $right:ident) => $real_right:expr,
            (real $left:ident, $w:ident) => $real_left:expr,
        }
    )*) => {$(
        operators!(@plain [T: Num] T, $name $method ($a: Complex<T>, $b: Complex<T>) $complex);
        operators!(@plain [T: Num] T, $name $method ($z: Complex<T>, $right: T) $real_right);
        // With these for every `T`, generic code could no longer infer the right operand of `a + b.cast()`.
        operators!(@plain [] f32, $name $method ($left: f32, $w: Complex<f32>) $real_left);
        operators!(@plain [] f64, $name $method ($left: f64, $w: Complex<f64>) $real_left);
        operators!(@assign $assign $assign_method $operator Complex<T>);
        operators!(@assign $assign $assign_method $operator T);
    )*};
    (@plain [$($generics:tt)*] $real:ty, $name:ident $method:ident ($a:ident: $left:ty, $b:ident: $right:ty) $parts:expr) => {
        #[device(crate = crate, kernel_only)]
        impl<$($generics)*> std::ops::$name<$right> for $left {
            type Output = Complex<$real>;

            fn $method(self, $b: $right) -> Complex<$real> {
                let $a = self;
                $parts
            }
        }
    };
    (@assign $name:ident $method:ident $operator:tt $right:ty) => {
        #[device(crate = crate, kernel_only)]
        impl<T: Num> std::ops::$name<$right> for Complex<T> {
            fn $method(&mut self, other: $right) {
                *self = *self $operator other;
            }
        }
    };
}

// A real operand is not a complex one with a zero part: that would lose signed zeros, and turn infinities to NaN.
operators! {
    Add add, AddAssign add_assign, + {
        (a, b) => Complex { re: a.re + b.re, im: a.im + b.im },
        (z, real x) => Complex { re: z.re + x, im: z.im },
        (real x, z) => Complex { re: x + z.re, im: z.im },
    }
    Sub sub, SubAssign sub_assign, - {
        (a, b) => Complex { re: a.re - b.re, im: a.im - b.im },
        (z, real x) => Complex { re: z.re - x, im: z.im },
        (real x, z) => Complex { re: x - z.re, im: 0.0 - z.im },
    }
    Mul mul, MulAssign mul_assign, * {
        (a, b) => Complex { re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re },
        (z, real x) => Complex { re: z.re * x, im: z.im * x },
        (real x, z) => Complex { re: x * z.re, im: x * z.im },
    }
    Div div, DivAssign div_assign, / {
        (a, b) => Complex { re: a.re * b.re + a.im * b.im, im: a.im * b.re - a.re * b.im } / b.norm_sqr(),
        (z, real x) => Complex { re: z.re / x, im: z.im / x },
        (real x, z) => {
            let size = z.norm_sqr();
            Complex { re: x * z.re / size, im: 0.0 - x * z.im / size }
        },
    }
    Rem rem, RemAssign rem_assign, % {
        (a, b) => {
            let quotient = a / b;
            a - b * (quotient - quotient % T::ONE)
        },
        (z, real x) => Complex { re: z.re % x, im: z.im % x },
        (real x, z) => Complex { re: x, im: 0.0 } % z,
    }
}

#[device(crate = crate, kernel_only)]
impl<T: Num + std::ops::Neg<Output = T>> std::ops::Neg for Complex<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Complex { re: -self.re, im: -self.im }
    }
}

#[device(crate = crate, kernel_only)]
impl<T: Num> From<T> for Complex<T> {
    fn from(re: T) -> Self {
        Complex { re, im: T::ZERO }
    }
}
