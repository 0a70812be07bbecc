//! The spaces that the cases run on.
//!
//! | Name | Space |
//! |---|---|
//! | any name that `open` takes | that backend |
//! | `rayon-sse2`, `-neon`, `-avx2`, `-avx512` | three threads that share even the smallest launch, on that instruction set |
//! | `opencl-left`, and so for any device | with a GPU's default layout |
//! | `cuda-narrow`, and so for any device | with three blocks to a launch, and scans in a fixed order |

use einkorn::testing::{DeviceTuning, HostTuning, Isa, open_tuned, rayon_tuned};
use einkorn::{AnySpace, DeviceKind, ExecutionSpace, Layout, Result};

/// The spaces that the environment names, or else the host's, OpenCL's first and every GPU.
///
/// OpenCL is always listed, so a machine without it fails.
pub fn chosen() -> Vec<String> {
    if let Ok(names) = std::env::var("EINKORN_TEST_SPACES") {
        return names.split(',').map(str::to_owned).collect();
    }
    let mut names = vec!["serial".to_owned(), "rayon".to_owned()];
    names.extend(Isa::available().into_iter().map(|isa| format!("rayon-{}", isa.name())));
    names.extend(["opencl", "opencl-left", "opencl-narrow"].map(str::to_owned));
    let gpus = einkorn::devices().into_iter().flatten().filter(|info| info.kind == DeviceKind::Gpu);
    for gpu in gpus.filter(|info| info.backend != "opencl:0") {
        names.extend([format!("{}-narrow", gpu.backend), gpu.backend]);
    }
    names
}

/// The space. With `EINKORN_TEST_DEVICE` set, its device must have that name.
pub fn open(name: &str) -> Result<AnySpace> {
    let space = tuned(name)?;
    if let Ok(device) = std::env::var("EINKORN_TEST_DEVICE") {
        assert_eq!(space.info().name, device);
    }
    Ok(space)
}

fn tuned(name: &str) -> Result<AnySpace> {
    let forced = [Isa::Baseline, Isa::Avx2, Isa::Avx512]
        .into_iter()
        .find(|isa| name == format!("rayon-{}", isa.name()));
    match name.split_once('-') {
        _ if forced.is_some() => rayon_tuned(3, HostTuning { isa: forced, always_share: true }),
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
