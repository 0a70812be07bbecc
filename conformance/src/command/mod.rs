//! The command.

mod options;
mod pool;
mod reply;
mod table;
mod worker;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use einkorn::ExecutionSpace;
use einkorn_files::AtomicFile;
use einkorn_workloads::{Inputs, Pairs};

use self::options::Options;
use self::table::Table;
use self::worker::Setting;
use crate::{Backend, Report, Verdict};

/// What a shell reports for a program that a closed pipe has stopped. The run is not whole, so not 0.
const CUT_SHORT: u8 = 141;

/// The `main` of `einkorn-conformance`, for these backends, or for the machine's own if there are none.
///
/// It runs the cases in copies of this program, started with the same arguments, so a driver that
/// crashes or hangs fails only one case. Those copies must reach this call too. They get the
/// environment as it is at this call, so open no backend before it.
pub fn command(backends: impl IntoIterator<Item = Backend>) -> ExitCode {
    let options = Options::parse();
    match obey(&options, backends.into_iter().collect()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) => {
            ExitCode::from(if options.list { 0 } else { CUT_SHORT })
        }
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Returns whether nothing failed.
fn obey(options: &Options, given: Vec<Backend>) -> Result<bool> {
    let mut setting = Setting::capture();
    let proteins = options.proteins.as_deref().map_or_else(Pairs::proteins, Pairs::read)?;
    let inputs = Inputs::new(options.log2n, proteins)?;
    let find = |name: &str| {
        given.iter().find(|backend| backend.name() == name).cloned().unwrap_or_else(|| Backend::named(name))
    };
    if options.worker {
        return worker::serve(find, &inputs).map(|()| true);
    }
    let cases = options.cases()?;
    if options.list {
        cases.iter().try_for_each(|case| writeln!(io::stdout(), "{}", case.name()))?;
        return Ok(true);
    }
    // A bad path should show before the run, not after it.
    options.junit.as_deref().map(file_beside).transpose()?;

    let (notes, rows): (&mut dyn Write, &mut dyn Write) = match options.json {
        true => (&mut io::stderr(), &mut io::sink()),
        false => (&mut io::stdout(), &mut io::stdout()),
    };
    let mut backends: Vec<Backend> = options.backend.iter().map(|name| find(name)).collect();
    let mut sound = true;
    if backends.is_empty() {
        backends = if given.is_empty() { usable_backends(notes, &mut sound)? } else { given };
    }
    for backend in &backends {
        let device = worker::describe(backend.open()?.info());
        writeln!(notes, "{} is {device}", backend.name())?;
        setting.devices.insert(backend.name().to_owned(), device);
    }

    let start = Instant::now();
    let mut report = Report::default();
    let mut written = Ok(());
    let mut exits = Ok(());
    let limit = options.timeout.map(|seconds| Duration::from_secs(seconds.get()));
    // The workloads come last and one at a time, since they are timed.
    for (timed, jobs) in [(false, options.jobs()), (true, 1)] {
        let cases = cases.iter().filter(|case| case.is_timed() == timed);
        let tasks = backends.iter().flat_map(|backend| cases.clone().map(move |&case| (backend, case)));
        let tasks: Vec<_> = tasks.collect();
        if tasks.is_empty() || (options.fail_fast && report.failed() > 0) {
            continue;
        }
        let table = Table::start(rows, &tasks)?;
        exits = exits.and(pool::run(&setting, &tasks, jobs, limit, |outcome| {
            let stops = options.fail_fast && matches!(outcome.verdict, Verdict::Failed(_));
            written = table.row(rows, &outcome);
            report.outcomes.push(outcome);
            written.is_ok() && !stops
        }));
        std::mem::replace(&mut written, Ok(()))?;
    }

    let saved = options.junit.as_deref().map_or(Ok(()), |path| save(path, &report.to_junit()));
    match options.json {
        true => writeln!(io::stdout(), "{}", report.to_json())?,
        false => writeln!(rows, "\n{report}, in {:.0} s", start.elapsed().as_secs_f64())?,
    }
    saved.and(exits).map(|()| sound && report.failed() == 0)
}

/// The machine's backends that open. Says why each of the others does not.
fn usable_backends(notes: &mut dyn Write, sound: &mut bool) -> io::Result<Vec<Backend>> {
    let mut backends = Vec::new();
    let mut absent = String::new();
    let spaces = einkorn_workloads::open_backends(|error| absent += &format!("{error}\n"));
    notes.write_all(absent.as_bytes())?;
    for space in spaces {
        match space {
            Ok(space) => backends.push(Backend::named(&space.info().backend)),
            Err(broken) => {
                *sound = false;
                writeln!(notes, "FAIL: {broken}")?;
            }
        }
    }
    Ok(backends)
}

fn file_beside(path: &Path) -> Result<AtomicFile> {
    let name = path.display();
    // A rename would replace a device or a pipe.
    ensure!(path.is_file() || !path.exists(), "cannot write {name}: it is not a regular file");
    ensure!(path.parent().is_some(), "cannot write `{name}`: it names no file");
    AtomicFile::new(path).with_context(|| format!("cannot write {name}"))
}

fn save(path: &Path, text: &str) -> Result<()> {
    let mut file = file_beside(path)?;
    let saved = file.write_all(text.as_bytes()).and_then(|()| file.commit());
    saved.map(drop).with_context(|| format!("cannot write {}", path.display()))
}
