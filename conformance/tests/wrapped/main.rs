//! The suite itself under test, on a driver that wraps OpenCL's to break it or to hide what it can do.

mod driver;
mod flaws;
mod injection;
mod isolation;
mod needs;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

fn trial(name: &str, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        test();
        Ok(())
    })
}

macro_rules! trials {
    ($($test:ident),* $(,)?) => {
        vec![$($crate::trial(concat!(module_path!(), "::", stringify!($test)).trim_start_matches("wrapped::"), $test)),*]
    };
}
use trials;

fn main() -> ExitCode {
    if std::env::var_os(isolation::ROLE).is_some() {
        return isolation::play();
    }
    let arguments = Arguments::from_args();
    let needs = needs::trials(arguments.ignored || arguments.include_ignored);
    let trials = [flaws::trials(), isolation::trials(), needs].into_iter().flatten().collect();
    libtest_mimic::run(&arguments, trials).exit_code()
}
