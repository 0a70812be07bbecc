//! What the cases run on.

use std::fmt;
use std::sync::Arc;

use einkorn::driver::Driver;
use einkorn::testing::{DeviceTuning, HostTuning, Isa, Vectorize, open_tuned, rayon_tuned};
use einkorn::{AnySpace, Layout, Result};

use crate::support::Opener;

/// A name, and a way to open new spaces on one device.
///
/// Each case gets a space of its own, since a queue reports a fault to whoever waits next. Some open
/// a second one, which must reach the first one's memory.
#[derive(Clone)]
pub struct Backend {
    name: String,
    pub(crate) opener: Opener,
}

impl Backend {
    /// A third party's driver. Each call of `open` makes a new queue.
    pub fn driver<D: Driver>(name: &str, open: impl Fn() -> Result<D> + Send + Sync + 'static) -> Self {
        Self::space(name, move || einkorn::driver::space(Box::new(open()?)))
    }

    /// Any space.
    pub fn space(name: &str, open: impl Fn() -> Result<AnySpace> + Send + Sync + 'static) -> Self {
        Self { name: name.to_owned(), opener: Arc::new(open) }
    }

    /// One of einkorn's own backends, perhaps on paths that small cases would miss.
    ///
    /// | Name | Space |
    /// |---|---|
    /// | any that [`einkorn::open`] takes | that backend |
    /// | `rayon-sse2`, `-avx2`, `-avx512`, `-neon` | the closure with that instruction set, and three threads on even the smallest launch |
    /// | `serial-vector`, `rayon-vector` | vector code wherever it can be made, on one thread or on three |
    /// | `opencl-left`, and so for any device | a GPU's default layout |
    /// | `cuda-narrow`, and so for any device | three blocks to a launch, and scans in a fixed order |
    pub fn named(name: &str) -> Self {
        let spelled = name.to_owned();
        Self::space(name, move || open_named(&spelled))
    }

    /// The name in reports.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A new space.
    pub fn open(&self) -> Result<AnySpace> {
        (self.opener)()
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Backend").field(&self.name).finish()
    }
}

fn open_named(name: &str) -> Result<AnySpace> {
    let forced =
        |isa: &str| [Isa::Baseline, Isa::Avx2, Isa::Avx512].into_iter().find(|set| set.name() == isa);
    match name.split_once('-') {
        Some(("rayon", isa)) if forced(isa).is_some() => rayon_tuned(
            3,
            HostTuning { isa: forced(isa), always_share: true, vectorize: Some(Vectorize::Never) },
        ),
        Some((host @ ("serial" | "rayon"), "vector")) => {
            let shared = host == "rayon";
            let tuning = HostTuning { isa: None, always_share: shared, vectorize: Some(Vectorize::Always) };
            rayon_tuned(if shared { 3 } else { 1 }, tuning)
        }
        Some(("serial" | "rayon", _)) => einkorn::open(name),
        Some((device, "left")) => {
            open_tuned(device, DeviceTuning { layout: Some(Layout::Left), ..Default::default() })
        }
        Some((device, "narrow")) => open_tuned(
            device,
            DeviceTuning { max_blocks: Some(3), fixed_order_scan: true, ..Default::default() },
        ),
        _ => einkorn::open(name),
    }
}
