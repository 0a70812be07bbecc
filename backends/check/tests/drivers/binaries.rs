//! An OpenCL driver that gives no binary, or refuses its own, still runs kernels.

use std::fs;
use std::process::Command;

use einkorn_device::{Dialect, Source};

use crate::fixture::{Fixture, OPENCL, kernel_text};
use crate::harness::{Case, assert_says};

const CL_INVALID_VALUE: i32 = -30;
const CL_INVALID_BINARY: i32 = -42;

pub fn cases() -> Vec<Case> {
    let fails = format!("int clGetProgramInfo() {{ return {CL_INVALID_VALUE}; }}");
    // One device, whose binary has the size 0.
    let empty = "int clGetProgramInfo(void*, unsigned, size_t size, void* value, size_t* needed) {
        if (needed) *needed = sizeof(size_t);
        if (value) memset(value, 0, size);
        return 0;
    }";
    let refuses = format!(
        "void* clCreateProgramWithBinary(void*, unsigned, void*, void*, void*, void*, int* status) {{
            *status = {CL_INVALID_BINARY};
            return 0;
        }}"
    );
    vec![
        with_function(Case::new("binaries::the_query_fails", an_image_holds_the_source), fails),
        with_function(
            Case::new("binaries::the_binary_is_empty", an_image_holds_the_source),
            empty.to_owned(),
        ),
        with_function(Case::new("binaries::the_binary_is_refused", only_a_fresh_image_loads), refuses),
    ]
}

/// Gives the child the system's OpenCL library, with one function replaced.
fn with_function(case: Case, function: String) -> Case {
    case.env("OPENCL_DYLIB_PATH", "./wrapper.so").prepare(move |_, folder| {
        fs::write(folder.join("wrapper.cc"), format!("#include <string.h>\nextern \"C\" {function}"))
            .unwrap();
        let arguments =
            ["-shared", "-fPIC", "wrapper.cc", "-o", "wrapper.so", "-Wl,--no-as-needed", "-l:libOpenCL.so.1"];
        assert!(Command::new("g++").args(arguments).current_dir(folder).status().unwrap().success());
    })
}

/// Runs a kernel on the driver that compiled it, and gives the image of another, which no queue has loaded.
fn run_and_compile() -> Vec<u8> {
    let fixture = Fixture::new(OPENCL);
    assert_eq!(fixture.run([1, 1], "y[0] = 4;").unwrap(), [4]);
    fixture.0.compile(&Source::new("k", &kernel_text(Dialect::OpenCl, "u64", "y[0] = 5;"))).unwrap()
}

fn an_image_holds_the_source() {
    let image = run_and_compile();
    assert!(image.starts_with(b"einkorn source"));
    let other = Fixture::new(OPENCL);
    // SAFETY: the compilers are the same.
    let kernel = unsafe { other.0.load(&image, &["ek_main"]) }.unwrap()[0];
    let y = other.allocate(8);
    other.launch(kernel, [1, 1], [y, y], 0).unwrap();
    assert_eq!(other.read::<u64>(y, 0, 1).unwrap(), [5]);
}

/// The disk cache compiles again after such a refusal.
fn only_a_fresh_image_loads() {
    let image = run_and_compile();
    // SAFETY: the compilers are the same.
    let refusal = unsafe { Fixture::new(OPENCL).0.load(&image, &["ek_main"]) }.unwrap_err();
    assert_says(refusal, &["CL_INVALID_BINARY"]);
}
