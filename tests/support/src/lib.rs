//! What the tests of einkorn's applications share.

mod ranks;

use std::path::Path;
use std::process::{Command, Output};

use einkorn::{AnySpace, DeviceKind};
use proptest::test_runner::{Config, RngSeed};

pub use self::ranks::{assert_refused, on_ranks, on_two_ranks};

/// Serial, Rayon, the first OpenCL device, and each GPU.
pub fn spaces() -> Vec<AnySpace> {
    let gpus = einkorn::devices().into_iter().flatten().filter(|device| device.kind == DeviceKind::Gpu);
    let names =
        ["serial", "rayon", "opencl"].map(str::to_owned).into_iter().chain(gpus.map(|device| device.backend));
    names.map(|name| einkorn::open(&name).unwrap()).collect()
}

/// Settings under which every run tries the same cases.
pub fn seeded(seed: u64, cases: u32) -> Config {
    Config { rng_seed: RngSeed::Fixed(seed), cases, failure_persistence: None, ..Config::default() }
}

/// A program in a folder, on this backend unless its arguments name another.
pub fn command(program: &str, backend: &str, folder: impl AsRef<Path>, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).args(arguments.split_whitespace()).env("EINKORN_BACKEND", backend);
    command
}

/// The standard output and standard error of a command that must succeed.
#[track_caller]
pub fn outputs(command: &mut Command) -> [String; 2] {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let [out, told] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(status.success(), "{command:?}: {out}{told}");
    [out, told]
}

/// The first of the [`outputs`].
#[track_caller]
pub fn printed(command: &mut Command) -> String {
    let [out, _] = outputs(command);
    out
}

/// The standard output of a program that succeeded, and wrote nothing to standard error.
#[track_caller]
pub fn quiet(output: Output) -> String {
    let [out, told] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success() && told.is_empty(), "{}: {out}{told}", output.status);
    out
}
