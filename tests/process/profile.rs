//! `EINKORN_PROFILE`.

use einkorn::prelude::*;
use einkorn::{Result, observe};
use serde_json::Value;

use crate::{Outcome, backends, child};

/// It would break JSON, a table, a path and a C comment.
pub const LABEL: &str = "../a \"b\"\\\n*/ \u{1b}é??/";

/// Ends without a destructor, inside a region.
pub fn play(space: &AnySpace) -> Result<()> {
    let _region = observe::region("whole");
    drop(View::<u8, 1, _>::zeros(space, "first", [300_000])?);
    let mut x = View::from_slice(space, "x", [1000], &[1_u32; 1000])?;
    for _ in 0..3 {
        space.parallel_for(LABEL, 0..1000, kernel!(|i| x[i] += 1))?;
    }
    let _second = View::<u8, 1, _>::zeros(space, "second", [200_000])?;
    std::process::exit(x.to_vec()?[0] as i32)
}

fn profiled(backend: &str, value: impl AsRef<std::ffi::OsStr>) -> std::io::Result<String> {
    let output = child("profile", backend).env("EINKORN_PROFILE", value).output()?;
    let report = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(4), &[][..]), "{report}");
    Ok(report)
}

fn memory(backend: &str) -> &str {
    if backend.contains(':') { backend } else { "host" }
}

pub fn the_profile_counts_by_label_at_exit() -> Outcome {
    for backend in backends() {
        let table = profiled(&backend, "1")?;
        let memory = memory(&backend);
        let rows: Vec<_> =
            table.lines().map(|line| line.split_whitespace().skip(1).collect::<Vec<_>>().join(" ")).collect();
        let copies = match memory {
            "host" => vec!["2 8000 copy host to host x".to_owned()],
            _ => vec![format!("1 4000 copy host to {memory} x"), format!("1 4000 copy {memory} to host x")],
        };
        let launches = format!(r#"3 - for {backend} ../a "b"\\n*/ \u{{1b}}é??/"#);
        for row in copies.iter().chain([&launches, &"1 - region - whole".to_owned()]) {
            assert!(rows.contains(row), "`{row}` is not in:\n{table}");
        }
        let peak = table
            .split_once(&format!("peak memory in {memory}: "))
            .and_then(|(_, rest)| rest.split(' ').next());
        let peak: u64 = peak.ok_or("no peak")?.parse()?;
        assert!(
            (300_000..304_000).contains(&peak),
            "the first view is freed before the others, in:\n{table}"
        );
    }
    assert_eq!(profiled("serial", "0")? + &profiled("serial", "")?, "");
    assert!(
        profiled("serial", "yes")?
            .contains("EINKORN_PROFILE is `yes`; set it to 1, to nvtx, to roctx, or to a file")
    );
    Ok(())
}

pub fn the_trace_has_an_event_for_each_launch() -> Outcome {
    for backend in backends() {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("trace.json");
        assert_eq!(profiled(&backend, &path)?, "");
        assert_eq!(std::fs::read_dir(&folder)?.count(), 1, "no partial file is left");
        let trace: Value = serde_json::from_slice(&std::fs::read(&path)?)?;
        let events = trace["traceEvents"].as_array().ok_or("no events")?;
        let slices = |name: &str, category: &str| -> Vec<(&Value, [f64; 2])> {
            let found = events
                .iter()
                .filter(|event| event["name"] == name && event["cat"] == category && event["ph"] == "X");
            found
                .map(|event| (&event["tid"], ["ts", "dur"].map(|key| event[key].as_f64().unwrap())))
                .collect()
        };
        let launches = slices(LABEL, "for");
        let region = slices("whole", "region");
        assert_eq!((launches.len(), region.len()), (3, 1), "on {backend}");
        // A device's launches are on its own track, and none counts the time that it was behind another.
        let on_device = memory(&backend) != "host";
        assert_eq!(slices(LABEL, "submit").len(), if on_device { 3 } else { 0 });
        assert!(launches.iter().all(|(track, _)| (*track != region[0].0) == on_device), "on {backend}");
        assert!(
            launches.is_sorted_by(|(_, [start, length]), (_, [next, _])| start + length <= next + 1.0),
            "{launches:?}"
        );

        let complaint = profiled(&backend, path.join("below a file.json"))?;
        assert!(complaint.contains("cannot write") && complaint.contains("EINKORN_PROFILE"), "{complaint}");
    }
    Ok(())
}
