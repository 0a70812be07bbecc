//! `EINKORN_VECTORIZE`.

use std::io::Write;

use once_cell::sync::Lazy;

/// When the host runs a kernel as vector code, if it can.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vectorize {
    /// Once the kernel has run for long enough to repay a compilation, and if that code is faster.
    Auto,
    /// From its first index on.
    Always,
    /// Only the kernel's closure runs.
    Never,
}

static CHOSEN: Lazy<Vectorize> = Lazy::new(|| {
    let value = std::env::var_os("EINKORN_VECTORIZE").unwrap_or_default();
    match value.to_string_lossy().trim().to_lowercase().as_str() {
        "always" => Vectorize::Always,
        "never" => Vectorize::Never,
        "" | "auto" => Vectorize::Auto,
        // No result depends on it, and opening a host space cannot fail.
        other => {
            let _ = writeln!(
                std::io::stderr(),
                "einkorn: EINKORN_VECTORIZE is `{other}`, so `auto` is used; set it to auto, always or never"
            );
            Vectorize::Auto
        }
    }
});

impl Vectorize {
    pub(crate) fn from_environment() -> Self {
        *CHOSEN
    }
}
