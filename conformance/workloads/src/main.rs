//! Runs the patterns and three applications on each backend of the machine, checks each answer, and prints the speeds.

use std::io::{self, Write};
use std::process::{Command, ExitCode};
use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use einkorn::{AnySpace, ExecutionSpace};
use einkorn_workloads::{Entry, Inputs, Pairs, Workload, open_backends, overview, snap};

const USAGE: &str = "Checks and times the patterns, Smith-Waterman, SNAP and a Gaussian process.

Usage: einkorn-workloads [BACKEND...]

A backend is serial, rayon, cuda[:N], hip[:N] or opencl[:N]. Without any, each of this machine's runs.";

/// The patterns' views are then larger than most caches.
const LOG2N: u32 = 23;

/// Progress and notes go to standard error, which may be closed.
fn tell(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// One cell of the table.
fn measure(space: &AnySpace, (_, needs, run): &Entry<Workload>, inputs: &Inputs) -> Result<String> {
    if let Some(reason) = needs.iter().find_map(|need| need.unmet(space.info())) {
        tell(&format!("  skipped: {reason}"));
        return Ok("skipped".to_owned());
    }
    let speed = run(space, inputs)?;
    space.fence()?;
    Ok(speed.map_or("right".to_owned(), |speed| speed.to_string().trim_start().to_owned()))
}

/// Names the one workload that a copy of this program runs.
const WORKER: &str = "EINKORN_WORKLOAD";

/// Fills the disk cache with a device's kernels. Some compilers take one at a time in a process, so each core gets its own.
fn compile(backend: &str, workloads: &[Entry<Workload>]) -> Result<()> {
    // The applications take longest.
    let program = std::env::current_exe()?;
    let rest = Mutex::new(workloads.iter().rev());
    let work = || {
        while let Some((name, ..)) = rest.lock().ok().and_then(|mut rest| rest.next()) {
            tell(&format!("compiling {name} for {backend}"));
            // The timed run meets any failure again, and reports it.
            let _ = Command::new(&program).arg(backend).env(WORKER, name).output();
        }
    };
    let cores = std::thread::available_parallelism()?.get();
    std::thread::scope(|scope| (0..cores.min(workloads.len())).for_each(|_| _ = scope.spawn(work)));
    Ok(())
}

fn run(names: &[String]) -> Result<()> {
    let start = Instant::now();
    let mut failures = 0;
    let mut spaces = Vec::new();
    for space in if names.is_empty() {
        open_backends(|absent| tell(&absent.to_string()))
    } else {
        names.iter().map(|name| einkorn::open(name)).collect()
    } {
        match space {
            Ok(space) => spaces.push(space),
            Err(error) if names.is_empty() => {
                failures += 1;
                tell(&format!("FAIL: {error}"));
            }
            Err(error) => return Err(error.into()),
        }
    }
    if let Some(name) = std::env::var_os(WORKER) {
        let entry =
            overview().into_iter().find(|entry| entry.0 == name).context("there is no such workload")?;
        return spaces.iter().try_for_each(|space| measure(space, &entry, Inputs::small()).map(drop));
    }
    let workloads = overview();
    let inputs = Inputs::new(LOG2N, Pairs::proteins()?)?;
    let mut rows: Vec<_> = ["workload"]
        .into_iter()
        .chain(workloads.iter().map(|entry| entry.0))
        .map(|name| format!("{name:18}"))
        .collect();
    for (place, space) in spaces.iter().enumerate() {
        let backend = &space.info().backend;
        if !space.info().is_host() {
            compile(backend, &workloads)?;
        }
        rows[0] += &format!("{backend:>23}");
        for (number, (entry, row)) in workloads.iter().zip(&mut rows[1..]).enumerate() {
            let step = place * workloads.len() + number + 1;
            let steps = spaces.len() * workloads.len();
            tell(&format!("[{step}/{steps}] {} on {backend}", entry.0));
            let cell = measure(space, entry, &inputs).unwrap_or_else(|error| {
                failures += 1;
                tell(&format!("FAIL: {error:#}"));
                "FAIL".to_owned()
            });
            *row += &format!("{cell:>23}");
        }
    }

    let mut out = io::stdout();
    writeln!(out, "\n{}\n", rows.join("\n"))?;
    spaces
        .iter()
        .try_for_each(|space| writeln!(out, "{} is {}.", space.info().backend, space.info().name))?;
    writeln!(out, "SNAP's potential is {}.", snap::tungsten_source())?;
    if failures > 0 {
        bail!("{failures} of the checks failed; `cargo run --release -p einkorn-conformance` looks closer");
    }
    Ok(writeln!(out, "Every answer was right, in {:.0} s.", start.elapsed().as_secs_f64())?)
}

fn main() -> ExitCode {
    let names: Vec<_> = std::env::args_os().skip(1).map(|name| name.to_string_lossy().into_owned()).collect();
    let asks_for_help = names.iter().any(|name| name == "--help" || name == "-h");
    let ended =
        if asks_for_help { writeln!(io::stdout(), "{USAGE}").map_err(Into::into) } else { run(&names) };
    ended.map_or_else(
        |error| {
            tell(&format!("error: {error:#}"));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
