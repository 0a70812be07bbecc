//! Running a program that may hang, flood its output, or leave children behind.

use std::io::{self, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// What is kept of the end of each output.
const TAIL: usize = 1 << 16;
/// How long a program that was asked to end may take, and how long a child of one that ended may hold its output open.
const GRACE: Duration = Duration::from_millis(500);

/// The last line that a command prints, or why it failed. The outer error is for one that could not be run.
pub fn last_line(command: &mut Command, timeout: Option<Duration>) -> io::Result<Result<String, String>> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = group::spawn(command, timeout.is_some())?;
    let output = Tail::of(child.stdout.take())?;
    let errors = Tail::of(child.stderr.take())?;
    let Some(status) =
        (if let Some(timeout) = timeout { wait(&mut child, timeout)? } else { Some(child.wait()?) })
    else {
        group::end(&mut child)?;
        return Ok(Err(format!("timed out after {:?}", timeout.unwrap_or_default())));
    };
    group::forget(&child);
    Ok(match status.success() {
        true => output.last_line().ok_or_else(|| "it printed nothing".to_owned()),
        false => Err(errors
            .last_line()
            .map_or(status.to_string(), |line| format!("{status}, after {}", excerpt(&line)))),
    })
}

/// A program's words in a message: short, and on one line.
pub fn excerpt(line: &str) -> String {
    format!("{:?}", line.chars().take(200).collect::<String>())
}

fn wait(child: &mut Child, patience: Duration) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    loop {
        match child.try_wait()? {
            None if start.elapsed() < patience => std::thread::sleep(
                (start.elapsed() / 20).clamp(Duration::from_micros(200), Duration::from_millis(50)),
            ),
            status => return Ok(status),
        }
    }
}

/// The end of what comes through a pipe.
struct Tail {
    bytes: Arc<Mutex<Vec<u8>>>,
    closed: Receiver<()>,
}

impl Tail {
    fn of(pipe: Option<impl Read + Send + 'static>) -> io::Result<Self> {
        let mut pipe = pipe.ok_or(io::ErrorKind::BrokenPipe)?;
        let (open, closed) = mpsc::channel();
        let bytes = Arc::<Mutex<Vec<u8>>>::default();
        let kept = bytes.clone();
        std::thread::Builder::new().spawn(move || {
            let _open = open;
            let mut chunk = vec![0; TAIL];
            while let Ok(count @ 1..) = pipe.read(&mut chunk) {
                let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
                let excess = kept.len().saturating_sub(TAIL);
                kept.drain(..excess);
                kept.extend(&chunk[..count]);
            }
        })?;
        Ok(Self { bytes, closed })
    }

    /// The last that is not blank. A progress bar ends its lines with a carriage return.
    fn last_line(self) -> Option<String> {
        _ = self.closed.recv_timeout(GRACE);
        let bytes = self.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        String::from_utf8_lossy(&bytes)
            .rsplit(['\n', '\r'])
            .map(str::trim)
            .find(|line| !line.is_empty())
            .map(str::to_owned)
    }
}

/// A program with a timeout leads a process group, so that all of it can be ended. Any other stays in ours, where it can
/// use the terminal.
#[cfg(unix)]
mod group {
    use std::io;
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command};
    use std::sync::{Mutex, MutexGuard, PoisonError};

    use rustix::process::{Pid, Signal, kill_process, kill_process_group};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

    /// `None` until signals are passed on to them.
    static GROUPS: Mutex<Option<Vec<Pid>>> = Mutex::new(None);

    fn groups() -> MutexGuard<'static, Option<Vec<Pid>>> {
        GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The signals that end the tuner. One that it was started to ignore, as by `nohup`, must stay ignored.
    fn fatal_signals() -> Vec<i32> {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let mask = status
            .lines()
            .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
        // Where the system does not tell, a hang-up is left alone.
        let ignored = mask.unwrap_or(1 << (SIGHUP - 1));
        [SIGHUP, SIGINT, SIGQUIT, SIGTERM]
            .into_iter()
            .filter(|signal| ignored >> (signal - 1) & 1 == 0)
            .collect()
    }

    /// A program that outlived the tuner would disturb the timings of the next run.
    fn pass_signals_on() -> io::Result<()> {
        let mut signals = signal_hook::iterator::Signals::new(fatal_signals())?;
        let pass_on = move || {
            for signal in &mut signals {
                // Holding these keeps the ended trials from being stored as failures.
                let groups = groups();
                groups.iter().flatten().for_each(|&pid| {
                    _ = kill_process_group(pid, Signal::TERM).or_else(|_| kill_process(pid, Signal::TERM))
                });
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        };
        std::thread::Builder::new().spawn(pass_on).map(drop)
    }

    pub fn spawn(command: &mut Command, apart: bool) -> io::Result<Child> {
        let mut groups = groups();
        if groups.is_none() {
            pass_signals_on()?;
        }
        let groups = groups.get_or_insert_default();
        if apart { command.process_group(0) } else { command }
            .spawn()
            .inspect(|child| groups.push(Pid::from_child(child)))
    }

    pub fn forget(child: &Child) {
        groups().iter_mut().for_each(|groups| groups.retain(|&group| group != Pid::from_child(child)));
    }

    /// A launcher such as `mpiexec` gets a moment to end what it started elsewhere.
    pub fn end(child: &mut Child) -> io::Result<()> {
        _ = kill_process_group(Pid::from_child(child), Signal::TERM);
        super::wait(child, super::GRACE)?;
        _ = kill_process_group(Pid::from_child(child), Signal::KILL);
        forget(child);
        child.kill().and_then(|()| child.wait()).map(drop)
    }
}

#[cfg(not(unix))]
mod group {
    use std::io;
    use std::process::{Child, Command};

    pub fn spawn(command: &mut Command, _: bool) -> io::Result<Child> {
        command.spawn()
    }

    pub fn forget(_: &Child) {}

    pub fn end(child: &mut Child) -> io::Result<()> {
        child.kill().and_then(|()| child.wait()).map(drop)
    }
}
