//! The cases as tests of `cargo test`.

use std::process::ExitCode;

use libtest_mimic::{Arguments, Completion, Trial};

use crate::{Backend, Verdict, cases};

/// The `main` of a test with `harness = false`. It takes the arguments of `cargo test`.
///
/// Each case is a test named `backend::topic::case`, and runs in this process. One that a device
/// cannot run is ignored with the reason, and `--ignored` runs those that take minutes.
pub fn test(backends: impl IntoIterator<Item = Backend>) -> ExitCode {
    let mut trials = Vec::new();
    for backend in backends {
        for case in cases() {
            let name = format!("{}::{}", backend.name(), case.name());
            let backend = backend.clone();
            let trial = Trial::ignorable_test(name, move || match case.run(&backend).verdict {
                Verdict::Passed(_) => Ok(Completion::Completed),
                Verdict::Failed(failure) => Err(failure.into()),
                Verdict::Skipped(reason) => Ok(Completion::ignored_with(reason)),
            });
            trials.push(trial.with_ignored_flag(case.is_slow()));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
