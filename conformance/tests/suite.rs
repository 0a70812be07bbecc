//! Every case on each space that `EINKORN_TEST_SPACES` lists, with commas between.
//!
//! Besides what `Backend::named` takes, `host` is each host space and instruction set, and `gpus` each GPU.

use std::env;
use std::process::ExitCode;

use einkorn::testing::Isa;
use einkorn::{DeviceKind, ExecutionSpace};
use einkorn_conformance::Backend;

fn host() -> Vec<String> {
    let forced = Isa::available().into_iter().map(|isa| format!("rayon-{}", isa.name()));
    let forced = forced.chain(["serial-vector", "rayon-vector"].map(str::to_owned));
    ["serial", "rayon"].map(str::to_owned).into_iter().chain(forced).collect()
}

/// OpenCL is always listed, so a machine without it fails.
const USUAL: &str = "host,opencl,opencl-left,opencl-narrow,gpus";

fn gpus() -> Vec<String> {
    let mut names = Vec::new();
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
    let listed = env::var("EINKORN_TEST_SPACES").unwrap_or_else(|_| USUAL.to_owned());
    let names = listed.split(',').flat_map(|name| match name {
        "host" => host(),
        "gpus" => gpus(),
        _ => vec![name.to_owned()],
    });
    einkorn_conformance::test(names.map(backend))
}
