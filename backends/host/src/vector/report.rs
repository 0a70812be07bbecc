//! The lines of `EINKORN_VECTOR_REPORT=1`.

use std::fmt::Arguments;
use std::io::Write;

use einkorn_ir::Program;
use einkorn_jit::Shape;
use once_cell::sync::Lazy;

static WANTED: Lazy<bool> = Lazy::new(|| {
    std::env::var_os("EINKORN_VECTOR_REPORT").is_some_and(|value| !value.is_empty() && value != "0")
});

#[inline]
pub fn is_wanted() -> bool {
    *WANTED
}

pub fn print(label: &str, program: &Program, message: Arguments<'_>) {
    if is_wanted() {
        let body = &program.functions[program.body];
        let line = format!("einkorn: kernel `{label}` ({}:{}) {message}\n", body.file, body.line);
        // A closed pipe is no reason to stop a kernel.
        let _ = std::io::stderr().write_all(line.as_bytes());
    }
}

pub fn lanes(program: &Program, shape: Shape) -> String {
    match shape {
        Shape::Columns(lanes) if program.teams => format!("{lanes} teams at a time"),
        Shape::Columns(lanes) => format!("{lanes} indices at a time"),
        Shape::Rows { rows, columns } => format!("{rows} rows of {columns} at a time"),
        Shape::Nested(lanes) => format!("{lanes} nested indices at a time"),
    }
}

/// Tells how the fastest shape has fared against rustc's code.
pub fn verdict(label: &str, program: &Program, points: usize, shape: Shape, gain: f32) {
    let lanes = lanes(program, shape);
    let outcome = if gain >= 1.0 { "is vectorised" } else { "keeps rustc's code" };
    print(
        label,
        program,
        format_args!(
            "{outcome}: in a launch of {points}, {lanes} ran at {gain:.2} times the speed of rustc's code"
        ),
    );
}
