//! The stationary correlation functions.

use einkorn::Element;
use serde::{Deserialize, Serialize};

/// How the correlation of two points falls with `r`, their distance in lengthscales.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Element, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kernel {
    /// `exp(−r²/2)`
    Rbf,
    /// `exp(−r)`
    Matern12,
    /// `(1 + s) exp(−s)`, where `s = √3 r`
    Matern32,
    /// `(1 + s + s²/3) exp(−s)`, where `s = √5 r`
    Matern52,
}
