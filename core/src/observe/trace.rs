//! The file of `EINKORN_PROFILE=FILE.json`, in Chrome's Trace Event Format.

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Write as _};
use std::fs;
use std::io::{self, BufWriter, Write as _};
use std::path::{self, Path, PathBuf};
use std::time::{Duration, Instant};

use einkorn_files::AtomicFile;

use super::report::{Report, Thread};
use super::{Activity, DeviceTime, Kind};
use crate::Error;

/// Queues are shown as threads, with numbers from here.
const FIRST_QUEUE: u64 = 1 << 20;

/// Events go to the disk as they end, so a long run needs no more memory than a short one.
pub(super) struct Trace {
    path: PathBuf,
    /// The file, or the first failure.
    file: io::Result<BufWriter<AtomicFile>>,
    origin: Instant,
    named: HashSet<u64>,
    /// The bytes held in each memory.
    held: HashMap<String, u64>,
}

/// Text as a JSON string.
struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        self.0.chars().try_for_each(|c| match c {
            '"' | '\\' => write!(f, "\\{c}"),
            ..' ' => write!(f, "\\u{:04x}", u32::from(c)),
            _ => f.write_char(c),
        })?;
        f.write_char('"')
    }
}

fn unwritable(path: &Path, error: &io::Error) -> String {
    format!("cannot write {}: {error}; change or unset EINKORN_PROFILE", path.display())
}

fn microseconds(duration: Duration) -> String {
    format!("{}.{:03}", duration.as_micros(), duration.subsec_nanos() % 1000)
}

impl Trace {
    pub(super) fn create(given: &Path) -> Result<Self, String> {
        let create = || {
            // The program may change its directory before it ends.
            let path = path::absolute(given)?;
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            let process = std::process::id();
            let origin = Instant::now();
            let mut file = BufWriter::new(AtomicFile::partial(&path)?);
            let first =
                format!(r#"{{"ph":"M","pid":{process},"name":"process_name","args":{{"name":"einkorn"}}}}"#);
            write!(file, "{{\"traceEvents\":[\n{first}")?;
            Ok(Self { path, file: Ok(file), origin, named: HashSet::new(), held: HashMap::new() })
        };
        create().map_err(|error| unwritable(given, &error))
    }

    fn event(&mut self, phase: char, name: &str, track: u64, rest: fmt::Arguments<'_>) {
        let process = std::process::id();
        let name = Quoted(name);
        if let Ok(file) = &mut self.file
            && let Err(error) = write!(
                file,
                ",\n{{\"ph\":\"{phase}\",\"name\":{name},\"pid\":{process},\"tid\":{track},{rest}}}"
            )
        {
            self.file = Err(error);
        }
    }

    fn name_track(&mut self, track: u64, name: impl FnOnce() -> String) {
        if self.named.insert(track) {
            self.event('M', "thread_name", track, format_args!(r#""args":{{"name":{}}}"#, Quoted(&name())));
        }
    }

    fn slice(
        &mut self,
        activity: &Activity,
        category: &str,
        track: u64,
        time: (Instant, Duration),
        error: Option<&Error>,
    ) {
        let mut arguments = format!(r#""id":{},"space":{}"#, activity.id, Quoted(&activity.space));
        if activity.bytes > 0 {
            let _ = write!(arguments, r#","bytes":{}"#, activity.bytes);
        }
        if activity.kind.is_kernel() {
            let _ = write!(arguments, r#","extents":{:?}"#, activity.extents);
        }
        if let Some(error) = error {
            let _ = write!(arguments, r#","error":{}"#, Quoted(&error.to_string()));
        }
        let start = microseconds(time.0 - self.origin);
        let duration = microseconds(time.1);
        let rest = format_args!(r#""cat":"{category}","ts":{start},"dur":{duration},"args":{{{arguments}}}"#);
        self.event('X', &activity.label, track, rest);
    }
}

impl Report for Trace {
    fn ended(&mut self, activity: &Activity, thread: &Thread, duration: Duration, error: Option<&Error>) {
        let Thread { number, name } = thread;
        self.name_track(*number, || name.clone().unwrap_or_else(|| format!("thread {number}")));
        let category = if activity.on_device { "submit".to_owned() } else { activity.kind.to_string() };
        self.slice(activity, &category, *number, (activity.start, duration), error);

        if error.is_none() && matches!(activity.kind, Kind::Allocate | Kind::Free) {
            let held = self.held.entry(activity.space.clone()).or_default();
            *held = if activity.kind == Kind::Free {
                held.saturating_sub(activity.bytes)
            } else {
                *held + activity.bytes
            };
            let held = *held;
            let now = microseconds(self.origin.elapsed());
            let rest = format_args!(r#""ts":{now},"args":{{"bytes":{held}}}"#);
            self.event('C', &format!("{} memory", activity.space), *number, rest);
        }
    }

    fn ran(&mut self, activity: &Activity, time: &DeviceTime) {
        let track = FIRST_QUEUE + time.queue;
        self.name_track(track, || format!("{} queue {}", time.backend, time.queue));
        self.slice(activity, &activity.kind.to_string(), track, (time.start, time.duration), None);
    }

    fn finish(self: Box<Self>) -> Result<(), String> {
        let committed = self.file.and_then(|mut file| {
            file.write_all(b"\n]}\n")?;
            file.into_inner()?.commit()
        });
        committed.map(drop).map_err(|error| unwritable(&self.path, &error))
    }
}
