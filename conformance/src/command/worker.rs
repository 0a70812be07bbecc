//! Runs cases in a second copy of this program.
//!
//! A crash or a hang then fails one case, kernels cannot print into a report, and compilers that hold
//! a global lock, as PoCL's and hipRTC do, use every core. A request is a line of JSON on the
//! worker's standard input.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};
use einkorn::{DeviceInfo, Error, ExecutionSpace};
use einkorn_workloads::Inputs;
use miniserde::json;

use super::reply::Reply;
use crate::{Backend, Case, Failure, Outcome, Verdict, cases};

/// The bytes of a case's prints that are kept.
const MAX_PRINTED: usize = 1 << 16;

/// What keeps the workers on the command's devices.
pub(super) struct Setting {
    environment: Vec<(OsString, OsString)>,
    /// The device that the command reported, by the backend's name.
    pub(super) devices: HashMap<String, String>,
}

impl Setting {
    /// Call it before any backend is opened: an OpenCL loader may cut `OCL_ICD_FILENAMES` at its first colon, in place.
    pub(super) fn capture() -> Self {
        Self { environment: env::vars_os().collect(), devices: HashMap::new() }
    }
}

pub(super) fn describe(info: &DeviceInfo) -> String {
    format!("{} ({})", info.name, info.architecture)
}

/// The backend, which now refuses to open any device but the reported one.
fn held_to(reported: String, backend: Backend) -> Backend {
    let name = backend.name().to_owned();
    Backend::space(&name, move || {
        let space = backend.open()?;
        let opened = describe(space.info());
        if opened == reported {
            return Ok(space);
        }
        let reason = format!("the command reported {reported}, but its worker opened {opened}");
        Err(Error::Unavailable { backend: backend.name().to_owned(), reason })
    })
}

/// The worker's side: serves requests until its standard input ends.
pub(super) fn serve(find: impl Fn(&str) -> Backend, inputs: &Inputs) -> Result<()> {
    loop {
        let mut request = String::new();
        if io::stdin().read_line(&mut request)? == 0 {
            return Ok(());
        }
        let [backend, device, case]: [String; 3] = json::from_str(&request)?;
        let case = cases().iter().find(|known| known.name() == case).context("no such case")?;
        let backend = held_to(device, find(&backend));
        // If nobody listens, sending the verdict fails too.
        let verdict = case.verdict(&backend, inputs, |source| _ = Reply::Built(source).send());
        Reply::Ended(verdict).send()?;
    }
}

struct Process {
    child: Child,
    replies: Receiver<Reply>,
}

impl Process {
    fn start(setting: &Setting) -> io::Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        command.arg("--worker").args(env::args_os().skip(1));
        command.env_clear().envs(setting.environment.iter().cloned());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut output = BufReader::new(child.stdout.take().expect("it is piped"));
        let (sender, replies) = mpsc::sync_channel(64);
        thread::spawn(move || {
            let mut line = Vec::new();
            while output.read_until(b'\n', &mut line).is_ok_and(|bytes| bytes > 0) {
                // Once nobody listens, reading goes on, so that the worker can print as it exits.
                Reply::parse(&String::from_utf8_lossy(&line)).for_each(|reply| _ = sender.send(reply));
                line.clear();
            }
        });
        Ok(Self { child, replies })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Either fails only if the process has ended already.
        let _ = (self.child.kill(), self.child.wait());
    }
}

/// The command's side. The process starts with the first case, and again after a crash.
#[derive(Default)]
pub(super) struct Worker(Option<Process>);

impl Worker {
    /// Runs a case, unless `stop` is raised first.
    pub(super) fn run(
        &mut self,
        setting: &Setting,
        backend: &Backend,
        case: &Case,
        limit: Duration,
        stop: &AtomicBool,
    ) -> Outcome {
        let start = Instant::now();
        let mut sources = Vec::new();
        let mut printed = String::new();
        let mut converse = || {
            let mut process =
                self.0.take().map_or_else(|| Process::start(setting), Ok).context("cannot start a worker")?;
            let requests = process.child.stdin.as_mut().expect("it is piped");
            let request = [backend.name(), &setting.devices[backend.name()], case.name()];
            // If the worker is gone, its replies end, and that gives the better message.
            let _ = writeln!(requests, "{}", json::to_string(&request[..]));
            while start.elapsed() < limit && !stop.load(Ordering::Relaxed) {
                match process.replies.recv_timeout(Duration::from_millis(100)) {
                    Ok(Reply::Printed(text)) if printed.len() < MAX_PRINTED => printed.push_str(&text),
                    Ok(Reply::Built(source)) => sources.push(source),
                    Ok(Reply::Ended(verdict)) => {
                        // After a failure, the driver's state is in doubt.
                        self.0 = (!matches!(verdict, Verdict::Failed(_))).then_some(process);
                        return Ok(verdict);
                    }
                    Ok(Reply::Printed(_)) | Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => {
                        bail!("its process ended with {}", process.child.wait()?)
                    }
                }
            }
            bail!("it did not end in {} s; --timeout sets that limit", limit.as_secs())
        };
        let verdict = converse().unwrap_or_else(|error| Verdict::Failed(Failure::new(&format!("{error:#}"))));
        Outcome { printed, ..Outcome::new(backend, case, verdict.with_sources(sources), start.elapsed()) }
    }

    /// Lets the process exit. A sanitizer gives its verdict only then, as the exit status.
    pub(super) fn finish(self, limit: Duration) -> Result<()> {
        let (Some(mut process), start) = (self.0, Instant::now()) else { return Ok(()) };
        drop(process.child.stdin.take());
        while start.elapsed() < limit {
            if let Some(status) = process.child.try_wait()? {
                ensure!(status.success(), "after its last case, a worker ended with {status}");
                return Ok(());
            }
            process.replies.try_iter().for_each(drop);
            thread::sleep(Duration::from_millis(5));
        }
        bail!("after its last case, a worker did not exit in {} s", limit.as_secs())
    }
}
