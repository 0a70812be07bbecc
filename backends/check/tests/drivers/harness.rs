//! Runs each case in a child process.

use std::ffi::OsStr;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use libtest_mimic::{Arguments, Trial};

const CASE: &str = "EINKORN_CHECK_CASE";

/// What could lead a child to a library that its case did not ask for.
const LEADS: &[&str] = &[
    "EINKORN_NVRTC",
    "EINKORN_HIPRTC",
    "CUDA_HOME",
    "CUDA_PATH",
    "ROCM_PATH",
    "HIP_PATH",
    "CONDA_PREFIX",
    "VIRTUAL_ENV",
    "PYTHONPATH",
];

type Step = Box<dyn Fn(&mut Command, &Path) + Send>;

pub struct Case {
    name: String,
    /// Each is given the child's command and its working folder.
    steps: Vec<Step>,
    /// Whether the child must write nothing to standard error.
    quiet: bool,
    /// The status that the child must end with, and what it must say on standard error.
    ending: (i32, &'static [&'static str]),
    body: Box<dyn FnOnce() + Send>,
}

/// Names each function after itself.
macro_rules! named {
    ($($function:ident),* $(,)?) => { [$((stringify!($function), $function as fn(_))),*] };
}
pub(crate) use named;

impl Case {
    pub fn new(name: impl Display, body: impl FnOnce() + Send + 'static) -> Self {
        Self {
            name: name.to_string(),
            steps: Vec::new(),
            quiet: true,
            ending: (0, &[]),
            body: Box::new(body),
        }
    }

    pub fn prepare(mut self, step: impl Fn(&mut Command, &Path) + Send + 'static) -> Self {
        self.steps.push(Box::new(step));
        self
    }

    pub fn env(self, name: &'static str, value: impl AsRef<OsStr>) -> Self {
        let value = value.as_ref().to_owned();
        self.prepare(move |command, _| _ = command.env(name, &value))
    }

    pub fn noisy(self) -> Self {
        Self { quiet: false, ..self }
    }

    pub fn ends_with(self, status: i32, phrases: &'static [&'static str]) -> Self {
        Self { ending: (status, phrases), ..self.noisy() }
    }

    /// Leaves the child only the system's libraries, and those in the folder `lib`.
    pub fn isolated(self) -> Self {
        self.prepare(|command, folder| {
            fs::create_dir_all(folder.join("lib")).unwrap();
            LEADS.iter().for_each(|name| _ = command.env_remove(name));
            command.env("HOME", folder).env("LD_LIBRARY_PATH", folder.join("lib"));
        })
    }

    /// Gives the child the emulator, with two devices of 64 MiB.
    pub fn on_emulator(self) -> Self {
        self.isolated().env("EINKORN_SHIM_DEVICES", "2").env("EINKORN_SHIM_MEMORY", "67108864").prepare(
            |command, folder| {
                einkorn_emulator::install(&folder.join("lib")).unwrap();
                command.env("EINKORN_SHIM_CACHE", folder.with_file_name("cache"));
            },
        )
    }

    fn into_trial(self, root: PathBuf) -> Trial {
        Trial::test(self.name.clone(), move || {
            let folder = tempfile::tempdir_in(root)?;
            let mut command = Command::new(env::current_exe()?);
            command.env(CASE, &self.name).current_dir(&folder);
            self.steps.iter().for_each(|step| step(&mut command, folder.path()));
            let output = command.output()?;
            let (status, phrases) = self.ending;
            let said = String::from_utf8_lossy(&output.stderr);
            let as_expected =
                output.status.code() == Some(status) && phrases.iter().all(|it| said.contains(it));
            if as_expected && (!self.quiet || said.is_empty()) {
                return Ok(());
            }
            Err(format!("{}, and on standard error:\n{said}", output.status).into())
        })
    }
}

pub fn is_child() -> bool {
    env::var_os(CASE).is_some()
}

pub fn run(cases: Vec<Case>) -> ExitCode {
    if let Ok(name) = env::var(CASE) {
        (cases.into_iter().find(|case| case.name == name).expect("the parent's case").body)();
        return ExitCode::SUCCESS;
    }
    let root = tempfile::tempdir().unwrap();
    let trials = cases.into_iter().map(|case| case.into_trial(root.path().to_owned())).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// A folder that `scripts/toolchains.sh` installs.
pub fn toolchain(path: &str) -> PathBuf {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let cache = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let root = variable("EINKORN_TOOLCHAINS").or_else(|| Some(cache()?.join("einkorn/toolchains")));
    root.unwrap_or_default().join(path)
}

#[track_caller]
pub fn assert_says(text: impl Display, phrases: &[&str]) {
    let text = text.to_string();
    for phrase in phrases {
        assert!(text.contains(phrase), "`{phrase}` is not in: {text}");
    }
}
