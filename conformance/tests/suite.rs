//! Every case on each space that `EINKORN_TEST_SPACES` lists, with commas between.

use std::env;
use std::process::ExitCode;

use einkorn::testing::Isa;
use einkorn::{DeviceKind, ExecutionSpace};
use einkorn_conformance::Backend;

fn host() -> Vec<String> {
    let forced = Isa::available().into_iter().map(|isa| format!("rayon-{}", isa.name()));
    ["serial", "rayon"].map(str::to_owned).into_iter().chain(forced).collect()
}

/// OpenCL is always listed, so a machine without it fails.
fn devices() -> Vec<String> {
    let mut names = ["opencl", "opencl-left", "opencl-narrow"].map(str::to_owned).to_vec();
    let gpus = einkorn::devices().into_iter().flatten().filter(|info| info.kind == DeviceKind::Gpu);
    for gpu in gpus.filter(|info| info.backend != "opencl:0") {
        names.extend([format!("{}-narrow", gpu.backend), gpu.backend]);
    }
    names
}

/// With `EINKORN_TEST_DEVICE` set, the device must have that name.
fn backend(name: String) -> Backend {
    let named = Backend::named(&name);
    Backend::space(&name, move || {
        let space = named.open()?;
        if let Ok(device) = env::var("EINKORN_TEST_DEVICE") {
            assert_eq!(space.info().name, device);
        }
        Ok(space)
    })
}

fn main() -> ExitCode {
    let listed = env::var("EINKORN_TEST_SPACES").unwrap_or_else(|_| "host,devices".to_owned());
    let names = listed.split(',').flat_map(|name| match name {
        "host" => host(),
        "devices" => devices(),
        _ => vec![name.to_owned()],
    });
    einkorn_conformance::test(names.map(backend))
}
