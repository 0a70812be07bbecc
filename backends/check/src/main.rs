//! Checks einkorn's CUDA and HIP on a machine with no GPU.

mod known;
mod record;
mod target;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{self, ExitCode};
use std::time::Instant;

use clap::Parser;

use crate::target::Target;

/// Checks einkorn's CUDA and HIP on a machine with no GPU.
#[derive(Parser)]
enum Command {
    /// Compile every kernel that a run with EINKORN_RECORD=FOLDER wrote.
    Compile {
        folder: PathBuf,
        /// sm_NN for NVRTC, or gfxNNN for hipRTC. emulator-cuda, emulator-hip32 and emulator-hip64 fill the
        /// folder that EINKORN_SHIM_CACHE names.
        #[arg(required = true)]
        targets: Vec<Target>,
        /// Pass over the kernels that this file lists.
        #[arg(long, value_name = "FILE")]
        known: Option<PathBuf>,
        /// If all kernels compile, list them in this file.
        #[arg(long, value_name = "FILE")]
        save: Option<PathBuf>,
    },
    /// Put the stand-ins for the vendors' libraries in a folder, for LD_LIBRARY_PATH.
    InstallShim { folder: PathBuf },
    /// Run a program whose kernels are on the emulator under ThreadSanitizer. A race ends it with status 66.
    Sanitize {
        program: OsString,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

fn run(command: Command) -> Result<(), String> {
    match command {
        Command::Compile { folder, targets, known, save } => targets.iter().try_for_each(|target| {
            let start = Instant::now();
            let units = record::read(&folder, target.extension())?;
            let list = known::list(&units);
            let units = match &known {
                Some(path) => known::others(units, path)?,
                None => units,
            };
            target.compile(&units).map_err(|reason| format!("{target}: {reason}"))?;
            println!("{target}: compiled {} units in {:.0?}", units.len(), start.elapsed());
            let write = |path: &PathBuf| {
                std::fs::write(path, list)
                    .map_err(|error| format!("cannot write {}: {error}", path.display()))
            };
            save.as_ref().map_or(Ok(()), write)
        }),
        Command::InstallShim { folder } => einkorn_emulator::install(&folder)
            .map_err(|error| format!("cannot install the emulator in {}: {error}", folder.display())),
        Command::Sanitize { program, arguments } => {
            let mut command = process::Command::new(&program);
            let error = einkorn_emulator::sanitize(&mut command)
                .map_or_else(|error| error, |()| command.args(arguments).exec());
            Err(format!("cannot run {}: {error}", program.display()))
        }
    }
}

fn main() -> ExitCode {
    run(Command::parse()).map_or_else(
        |reason| {
            eprintln!("error: {reason}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
