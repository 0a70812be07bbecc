//! Missing, broken, old and mismatched libraries give an error that says what to do.

use std::fs;
use std::path::Path;
use std::process::Command;

use einkorn_core::{Error, Result};
use einkorn_device::Source;

use crate::fixture::{Backend, CUDA, Fixture, HIP, IMITATED, OPENCL, kernel_text};
use crate::harness::{Case, assert_says, is_child, toolchain};

#[track_caller]
fn assert_unavailable<T>(result: Result<T>, phrases: &[&str]) {
    let error = result.err().expect("an error");
    assert!(matches!(error, Error::Unavailable { .. }), "{error}");
    assert_says(error, phrases);
}

/// The backend has no devices.
fn absent(backend: Backend, name: &str, phrases: &'static [&str]) -> Case {
    Case::new(format!("loading::{}::{name}", backend.name), move || {
        assert_unavailable((backend.count)(), phrases);
        assert_unavailable((backend.info)(0), phrases);
        assert_unavailable((backend.open)(0), phrases);
    })
}

/// The emulator's device is listed, but cannot be opened.
fn unusable(backend: Backend, name: &str, phrases: &'static [&str]) -> Case {
    let body = move || {
        assert_eq!((backend.info)(0).unwrap().name, "einkorn emulator");
        assert_unavailable((backend.open)(0), phrases);
    };
    Case::new(format!("loading::{}::{name}", backend.name), body).on_emulator()
}

/// Builds a library of one function that returns 0.
fn stub(path: &Path, function: &str) {
    let source = path.with_extension("cc");
    fs::write(&source, format!("extern \"C\" int {function}() {{ return 0; }}")).unwrap();
    let mut gcc = Command::new("g++");
    assert!(gcc.args(["-shared", "-nostdlib", "-o"]).args([path, &source]).status().unwrap().success());
}

/// The emulator lacks all that the drivers do not call, so every other case shows that this is no obstacle.
fn with_stub(case: Case, file: &'static str, function: &'static str) -> Case {
    case.prepare(move |_, folder| stub(&folder.join(file), function))
}

/// Cases that need the machine to lack a library are left out where it has one.
fn unless_installed(paths: &[&str], cases: Vec<Case>) -> Vec<Case> {
    if is_child() {
        return cases;
    }
    let known =
        Command::new("/sbin/ldconfig").arg("-p").output().map(|output| output.stdout).unwrap_or_default();
    let installed = |path: &&str| Path::new(path).exists() || String::from_utf8_lossy(&known).contains(path);
    if paths.iter().any(installed) { Vec::new() } else { cases }
}

fn without_nvrtc(case: Case) -> Case {
    let files = ["lib/libnvrtc.so.13", "lib/libnvrtc-builtins.so.13.0"];
    case.prepare(move |_, folder| files.iter().for_each(|file| fs::remove_file(folder.join(file)).unwrap()))
}

pub fn cases() -> Vec<Case> {
    let no_platform = absent(OPENCL, "no_platform", &["no OpenCL platform", "install"]);
    let no_functions = absent(OPENCL, "a_stub", &["clGetPlatformIDs", "install"]);
    let mut cases = vec![
        no_platform.isolated().env("OCL_ICD_VENDORS", "lib").env("OCL_ICD_FILENAMES", ""),
        with_stub(no_functions, "stub.so", "clFinish").env("OPENCL_DYLIB_PATH", "./stub.so"),
    ];
    cases.extend(IMITATED.iter().flat_map(|&backend| either_vendor(backend)));
    cases.extend(cuda());
    cases.extend(hip());
    cases
}

fn either_vendor(backend: Backend) -> Vec<Case> {
    let (variable, compiler, function) = match backend.name {
        "cuda" => ("EINKORN_NVRTC", "lib/libnvrtc.so.13", "nvrtcVersion"),
        _ => ("EINKORN_HIPRTC", "lib/libhiprtc.so.7", "hiprtcCompileProgram"),
    };
    let chosen = |name: &str, path: &'static str| {
        let body = move || assert_eq!(Fixture::new(backend).run([1, 1], "y[0] = 1;").unwrap(), [1]);
        Case::new(format!("loading::{}::{name}", backend.name), body).on_emulator().env(variable, path)
    };
    // In each of these the emulator's compiler is there to be found, and must not be.
    let wrong = |name, phrases, path| unusable(backend, name, phrases).env(variable, path);

    vec![
        absent(backend, "no_device", &["sees no device", "VISIBLE_DEVICES"])
            .on_emulator()
            .env("EINKORN_SHIM_DEVICES", "0"),
        absent(backend, "a_status_from_the_future", &["Init failed", "(123456)"])
            .on_emulator()
            .env("EINKORN_SHIM_START_STATUS", "123456"),
        chosen("the_variable_names_a_file", compiler),
        chosen("the_variable_names_a_folder", "lib"),
        chosen("the_variable_is_empty", ""),
        wrong("the_variable_names_nothing", &["RTC is set to ./missing.so", "install"], "./missing.so"),
        wrong("the_variable_names_an_empty_folder", &["RTC is set to ., but", "RTC was not found"], "."),
        with_stub(
            wrong("the_variable_names_source", &["RTC is set to ./stub.cc"], "./stub.cc"),
            "stub.so",
            function,
        ),
        with_stub(
            wrong("the_variable_names_a_stub", &["lacks the function"], "./stub.so"),
            "stub.so",
            "other",
        ),
    ]
}

fn cuda() -> Vec<Case> {
    // With the emulator's own NVRTC out of the way, the real ones are found.
    let picks = |name: &str, expected: &'static [&str]| {
        let body = move || {
            let driver = (CUDA.open)(0).unwrap();
            assert_says(driver.compiler(), expected);
            let image = driver
                .compile(&Source::new("k", &kernel_text(driver.dialect(), "u64", "y[0] = 1;")))
                .unwrap();
            assert_eq!(image.starts_with(b"\x7fELF"), driver.compiler().contains("=sm_"));
        };
        without_nvrtc(Case::new(format!("loading::cuda::{name}"), body).on_emulator())
    };
    let of_both = |name, expected| {
        picks(name, expected)
            .env("CUDA_HOME", toolchain("nvrtc-13/nvidia/cu13"))
            .env("CUDA_PATH", toolchain("nvrtc-12/nvidia/cuda_nvrtc"))
    };
    let newer = Case::new("loading::cuda::a_newer_device_runs_ptx", || {
        let fixture = Fixture::new(CUDA);
        assert_says(fixture.0.compiler(), &["compute_120"]);
        assert_eq!(fixture.run([1, 1], "y[0] = 1;").unwrap(), [1]);
    });
    let architecture = "EINKORN_SHIM_ARCHITECTURE";
    let only_emulator = |case: Case| case.env("EINKORN_NVRTC", "lib");

    let mut cases = vec![
        with_stub(
            absent(CUDA, "a_stub", &["lacks the function", "update"]).isolated(),
            "lib/libcuda.so",
            "cuInit",
        ),
        absent(CUDA, "the_toolkits_stub", &["toolkit's stub"])
            .on_emulator()
            .env("EINKORN_SHIM_START_STATUS", "34"),
        unusable(CUDA, "an_old_driver", &["CUDA 11", "update"]).env("EINKORN_SHIM_VERSION", "11"),
        only_emulator(unusable(CUDA, "nvrtc_is_too_new", &["too new", "pip install nvidia-cuda-nvrtc-cu12"]))
            .env("EINKORN_SHIM_VERSION", "12"),
        only_emulator(unusable(CUDA, "an_old_device", &["no longer compiles for sm_70", "nvrtc-cu12"]))
            .env(architecture, "sm_70"),
        newer.on_emulator().env(architecture, "sm_130"),
        of_both("the_first_that_suits", &["NVRTC 13.", "sm_90"]),
        of_both("a_driver_for_12_gets_nvrtc_12", &["NVRTC 12.", "sm_90"]).env("EINKORN_SHIM_VERSION", "12"),
        of_both("volta_gets_nvrtc_12", &["NVRTC 12.", "sm_70"]).env(architecture, "sm_70"),
        of_both("a_newer_device_gets_ptx", &["NVRTC 13.", "compute_12"]).env(architecture, "sm_130"),
    ];
    let no_driver = absent(CUDA, "no_library", &["libcuda was not found", "install"]).isolated();
    cases.extend(unless_installed(&["libcuda.so"], vec![no_driver]));
    let no_toolkit = vec![
        without_nvrtc(unusable(CUDA, "no_nvrtc", &["NVRTC was not found", "pip install 'nvidia-cuda-nvrtc"])),
        picks("pip_gives_nvrtc_13", &["NVRTC 13."]).env("PYTHONPATH", toolchain("nvrtc-13")),
        picks("pip_gives_nvrtc_12", &["NVRTC 12."]).env("PYTHONPATH", toolchain("nvrtc-12")),
    ];
    cases.extend(unless_installed(&["libnvrtc.so", "/usr/local/cuda"], no_toolkit));
    cases
}

fn hip() -> Vec<Case> {
    let real = Case::new("loading::hip::the_real_runtime_has_every_function", || {
        if let Err(error) = (HIP.count)() {
            assert_says(error, &["sees no device"]);
        }
    });
    let no_rocm = vec![
        absent(HIP, "no_library", &["libamdhip64 was not found", "install ROCm"]).isolated(),
        with_stub(
            absent(HIP, "a_stub", &["lacks the function"]).isolated(),
            "lib/libamdhip64.so.7",
            "hipInit",
        ),
        absent(HIP, "a_damaged_library", &["lib/libamdhip64.so.6: "])
            .isolated()
            .prepare(|_, folder| fs::write(folder.join("lib/libamdhip64.so.6"), "damaged").unwrap()),
    ];
    let newer = Case::new("loading::hip::a_release_in_its_own_folder", || {
        let fixture = Fixture::new(HIP);
        assert_says(fixture.0.compiler(), &["-mllvm -disable-machine-cse"]);
        assert_eq!(fixture.run([1, 1], "y[0] = 1;").unwrap(), [1]);
    });
    let newer = newer.on_emulator().prepare(|command, folder| {
        let release = folder.join("rocm/core-10.0/lib");
        fs::create_dir_all(&release).unwrap();
        for name in ["libamdhip64", "libhiprtc"] {
            fs::rename(folder.join(format!("lib/{name}.so.7")), release.join(format!("{name}.so.8")))
                .unwrap();
        }
        command.env("ROCM_PATH", folder.join("rocm"));
    });
    let installed = ["libamdhip64.so.6", "libamdhip64.so.7", "libamdhip64.so.8", "/opt/rocm"];
    let mut cases = unless_installed(&installed, no_rocm);
    cases.push(newer);
    cases.push(real.isolated().env("ROCM_PATH", toolchain("hip")).noisy());
    let unknown = unusable(HIP, "an_unknown_device", &["does not know gfx999"]);
    cases.push(unknown.env("EINKORN_SHIM_ARCHITECTURE", "gfx999"));
    cases
}
