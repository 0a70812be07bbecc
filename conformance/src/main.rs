//! Runs the conformance suite on the machine's backends.

fn main() -> std::process::ExitCode {
    einkorn_conformance::command([])
}
