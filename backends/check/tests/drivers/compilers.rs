//! The real NVRTC and hipRTC, with the drivers' options.

use std::fs;
use std::process::Command;

use einkorn_core::{Error, Result};
use einkorn_device::{Dialect, Source};

use crate::fixture::kernel_text;
use crate::harness::{Case, assert_says, toolchain};

pub const NVRTC_13: &str = "nvrtc-13/nvidia/cu13/lib";
pub const NVRTC_12: &str = "nvrtc-12/nvidia/cuda_nvrtc/lib";
pub const HIPRTC: &str = "hip/lib";

pub fn cases() -> Vec<Case> {
    let nvrtc = |name: &str, folder, body: fn()| {
        Case::new(format!("compilers::{name}"), body)
            .isolated()
            .env("EINKORN_NVRTC", toolchain(folder))
            .env("NVDISASM", toolchain("nvrtc-13/nvidia/cu13/bin/nvdisasm"))
    };
    let hiprtc = |name: &str, body: fn()| {
        Case::new(format!("compilers::{name}"), body).isolated().env("EINKORN_HIPRTC", toolchain(HIPRTC))
    };
    let alone = toolchain(NVRTC_13).join("libnvrtc.so.13");
    vec![
        nvrtc("nvrtc_13", NVRTC_13, nvrtc_keeps_to_ieee),
        nvrtc("nvrtc_12", NVRTC_12, nvrtc_keeps_to_ieee),
        nvrtc("nvrtc_without_its_builtins", NVRTC_13, nvrtc_needs_builtins).prepare(
            move |command, folder| {
                std::os::unix::fs::symlink(&alone, folder.join("libnvrtc.so.13")).unwrap();
                command.env("EINKORN_NVRTC", folder);
            },
        ),
        hiprtc("hiprtc", hiprtc_has_its_options),
        hiprtc("hiprtc_and_unknown_targets", unknown_targets_do_not_crash_hiprtc),
    ]
}

fn compile(architecture: &str, fuse: bool, body: &str) -> Result<Vec<u8>> {
    let (dialect, compile): (_, fn(&Source<'_>, &str) -> _) = match architecture.starts_with("sm_") {
        true => (Dialect::Cuda, einkorn_cuda::compile),
        false => (Dialect::Hip, einkorn_hip::compile),
    };
    let text = kernel_text(dialect, "float", body);
    let mut source = Source::new("label", &text);
    source.fuse = fuse;
    compile(&source, architecture)
}

fn refuses_bad_source(architecture: &str) {
    for (body, phrase) in [("y[0] = no_such_name;", "no_such_name"), ("\0", "NUL")] {
        let error = compile(architecture, false, body).unwrap_err();
        assert!(matches!(error, Error::Compile { .. }), "{error}");
        assert_says(error, &["`label`", phrase]);
    }
}

const MULTIPLY_ADD: &str = "y[0] = x[0] * x[1] + x[2];";

fn nvrtc_keeps_to_ieee() {
    let instructions = |fuse, body| {
        fs::write("kernel.cubin", compile("sm_90", fuse, body).unwrap()).unwrap();
        let output =
            Command::new(std::env::var_os("NVDISASM").unwrap()).arg("kernel.cubin").output().unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stdout).unwrap()
    };
    let unfused = instructions(false, MULTIPLY_ADD);
    assert!(unfused.contains("FMUL") && !unfused.contains("FFMA") && !unfused.contains(".FTZ"), "{unfused}");
    assert_says(instructions(true, MULTIPLY_ADD), &["FFMA"]);
    assert_says(instructions(false, "y[0] = x[0] / x[1]; y[1] = sqrtf(x[2]);"), &["div_rn_noftz", "sqrt_rn"]);
    refuses_bad_source("sm_80");
    assert_says(compile("sm_x", false, "").unwrap_err(), &["not an architecture"]);
}

fn nvrtc_needs_builtins() {
    let error = compile("sm_90", false, "").unwrap_err();
    assert!(matches!(error, Error::Unavailable { .. }), "{error}");
    assert_says(error, &["lacks libnvrtc-builtins.so.13", "pip install"]);
}

fn hiprtc_has_its_options() {
    let code = |fuse, body| instructions(&compile("gfx90a", fuse, body).unwrap());
    let fused = code(false, "y[0] = __builtin_fmaf(x[0], x[1], x[2]);");
    assert_eq!(code(true, MULTIPLY_ADD), fused);
    assert_ne!(code(false, MULTIPLY_ADD), fused);
    assert_ne!(code(false, "if (p.n > 9) for (;;) {} y[p.n] = 1;"), code(false, "y[p.n] = 1;"));

    let wave = "static_assert(EK_WAVE == __AMDGCN_WAVEFRONT_SIZE);";
    for architecture in ["gfx90a", "gfx942", "gfx1100"] {
        compile(architecture, false, wave).unwrap();
    }
    refuses_bad_source("gfx90a");
}

/// The executable segment of an ELF file.
fn instructions(elf: &[u8]) -> Vec<u8> {
    const EXECUTABLE: u8 = 1;
    let number = |at: usize| usize::from_le_bytes(elf[at..at + 8].try_into().unwrap());
    let mut segments = (0..usize::from(elf[56])).map(|index| number(32) + 56 * index);
    let header = segments.find(|header| elf[header + 4] & EXECUTABLE != 0).unwrap();
    elf[number(header + 8)..][..number(header + 32)].to_vec()
}

fn unknown_targets_do_not_crash_hiprtc() {
    for architecture in ["gfx999", "gfx950", "gfx90a:nonsense", "90a", ""] {
        let error = compile(architecture, false, "").unwrap_err();
        assert!(matches!(error, Error::Unavailable { .. }), "{error}");
        assert_says(error, &["does not know", "newer ROCm"]);
    }
}
