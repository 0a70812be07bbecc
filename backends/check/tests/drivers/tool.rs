//! `einkorn-check compile`.

use std::fs;
use std::process::Command;

use einkorn_device::Dialect;

use crate::compilers::{HIPRTC, NVRTC_13};
use crate::fixture::{CUDA, Fixture, kernel_text};
use crate::harness::{Case, assert_says, toolchain};

pub fn cases() -> Vec<Case> {
    let each = ["sm_90", "gfx942", "emulator-hip64"].map(|target| {
        Case::new(format!("tool::{target}::names_the_failing_file"), move || names_the_failing_file(target))
            .env("EINKORN_NVRTC", toolchain(NVRTC_13))
            .env("EINKORN_HIPRTC", toolchain(HIPRTC))
            .env("EINKORN_SHIM_CACHE", "cache")
    });
    let filled = Case::new("tool::fills_the_emulators_cache", fills_the_emulators_cache).on_emulator();
    each.into_iter().chain([filled]).collect()
}

/// What the tool prints, as an error if it fails.
fn compile(arguments: &str) -> Result<String, String> {
    let mut tool = Command::new(env!("CARGO_BIN_EXE_einkorn-check"));
    let output = tool.args(["compile", "."]).args(arguments.split(' ')).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn record(name: &str, body: &str) {
    fs::write(format!("{name}.cu"), kernel_text(Dialect::Cuda, "u64", body)).unwrap();
    fs::write(format!("{name}.hip"), kernel_text(Dialect::Hip, "u64", body)).unwrap();
}

/// Units that share every name, and give one macro two meanings.
const UNITS: [&str; 2] =
    ["#define VALUE 1\ny[0] = VALUE;", "#ifndef VALUE\n#define VALUE 2\n#endif\ny[0] = VALUE;"];

fn names_the_failing_file(target: &str) {
    assert_says(compile(target).unwrap_err(), &["holds no", "EINKORN_RECORD"]);
    record("a", UNITS[0]);
    record("c", UNITS[1]);
    assert_says(compile(&format!("{target} --save list")).unwrap(), &["compiled 2 units"]);
    let only_new = format!("{target} --known list");
    assert_says(compile(&only_new).unwrap(), &["compiled 0 units"]);
    record("b", "y[0] = no_such_name;");
    for arguments in [target, &only_new] {
        assert_says(compile(arguments).unwrap_err(), &[target, "./b.", "no_such_name"]);
    }
}

fn fills_the_emulators_cache() {
    record("a", UNITS[0]);
    record("b", UNITS[1]);
    compile("emulator-cuda").unwrap();
    // SAFETY: this process has one thread. Without g++, only the cache can answer.
    unsafe { std::env::set_var("PATH", "/nonexistent") };
    let fixture = Fixture::new(CUDA);
    assert_eq!(UNITS.map(|body| fixture.run([1, 1], body).unwrap()), [[1], [2]]);
}
