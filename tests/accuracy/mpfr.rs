//! The reference: MPFR, loaded when the tests run.

use std::ffi::{c_int, c_long, c_void};
use std::sync::LazyLock;

use libloading::Library;

static MPFR: LazyLock<Library> = LazyLock::new(|| {
    // SAFETY: the library has no initialisers with conditions.
    unsafe { Library::new("libmpfr.so.6") }.expect("scripts/toolchains.sh installs MPFR")
});

const NEAREST: c_int = 0;

/// `mpfr_t`.
#[repr(C)]
struct Big {
    precision: c_long,
    sign: c_int,
    exponent: c_long,
    limbs: *mut c_void,
}

/// # Safety
/// `F` is the type of the function `mpfr_NAME`.
unsafe fn function<F: Copy>(name: &str) -> F {
    // SAFETY: the caller knows the type, and the library is never unloaded.
    *unsafe { MPFR.get::<F>(format!("mpfr_{name}")) }.unwrap()
}

impl Big {
    fn new(value: f64) -> Self {
        let mut big = Self { precision: 0, sign: 0, exponent: 0, limbs: std::ptr::null_mut() };
        // SAFETY: these are the signatures in mpfr.h, and the number is initialised first.
        unsafe {
            function::<extern "C" fn(&mut Big, c_long)>("init2")(&mut big, 96);
            function::<extern "C" fn(&mut Big, f64, c_int) -> c_int>("set_d")(&mut big, value, NEAREST);
        }
        big
    }

    fn rounded(&self) -> f64 {
        // SAFETY: as in `new`.
        unsafe { function::<extern "C" fn(&Big, c_int) -> f64>("get_d")(self, NEAREST) }
    }

    fn apply(&self, name: &str, other: Option<&Self>) -> Self {
        let mut result = Self::new(0.0);
        // SAFETY: each function of one or two numbers has one of these signatures.
        unsafe {
            match (name, other) {
                ("lgamma", _) => function::<extern "C" fn(&mut Big, &mut c_int, &Big, c_int) -> c_int>(name)(
                    &mut result,
                    &mut 0,
                    self,
                    NEAREST,
                ),
                (_, None) => function::<extern "C" fn(&mut Big, &Big, c_int) -> c_int>(name)(
                    &mut result,
                    self,
                    NEAREST,
                ),
                (_, Some(other)) => function::<extern "C" fn(&mut Big, &Big, &Big, c_int) -> c_int>(name)(
                    &mut result,
                    self,
                    other,
                    NEAREST,
                ),
            };
        }
        result
    }
}

impl Drop for Big {
    fn drop(&mut self) {
        // SAFETY: as in `new`.
        unsafe { function::<extern "C" fn(&mut Big)>("clear")(self) }
    }
}

/// A function's value, to 96 bits.
pub struct Exact(Big);

impl Exact {
    /// MPFR's function of this name, or `log_base` for a logarithm to any base.
    pub fn of(name: &str, x: f64, y: Option<f64>) -> Self {
        let big = Big::new(x);
        let y = y.map(Big::new);
        Self(match (name, &y) {
            ("log_base", Some(y)) => big.apply("log", None).apply("div", Some(&y.apply("log", None))),
            // MPFR's own has another sign than IEEE 754's at -0.
            ("rec_sqrt", _) if x == 0.0 => Big::new(1.0 / x),
            _ => big.apply(name, y.as_ref()),
        })
    }

    pub fn rounded(&self) -> f64 {
        self.0.rounded()
    }

    /// The distance to a number, in these units.
    pub fn distance(&self, to: f64, unit: f64) -> f64 {
        self.0.apply("sub", Some(&Big::new(to))).apply("div", Some(&Big::new(unit))).rounded().abs()
    }
}
