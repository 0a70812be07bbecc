//! Whatever a driver does to its process, the command fails one case and reports the rest.

use std::process::{Command, ExitCode, Output};
use std::sync::LazyLock;

use einkorn::DeviceInfo;
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::driver::Fixture;
use crate::injection::{Flaw, Misbehaviour};

/// With this set, the test's program is a third party's command.
pub const ROLE: &str = "EINKORN_TEST_COMMAND";

/// A list of devices, of which a process takes the last.
const DEVICES: &str = "EINKORN_TEST_DEVICES";

/// Shortens the list as it reads it, as some OpenCL loaders do to `OCL_ICD_FILENAMES`.
fn take_the_last_device(info: &mut DeviceInfo) {
    static LAST: LazyLock<String> = LazyLock::new(|| {
        let list = std::env::var(DEVICES).unwrap();
        // SAFETY: this is the process's first space, and the driver's threads are idle until it is given work.
        unsafe { std::env::set_var(DEVICES, list.split(':').next().unwrap()) };
        list.rsplit(':').next().unwrap().to_owned()
    });
    info.name = LAST.clone();
}

fn take_another_device_in_a_worker(info: &mut DeviceInfo) {
    let is_worker = std::env::args().any(|argument| argument == "--worker");
    info.name = if is_worker { "a CPU" } else { "a GPU" }.to_owned();
}

pub fn play() -> ExitCode {
    let flawed = |name: &str, flaw| Fixture::new(Some(flaw)).backend(name, |_| ());
    let misbehaviours = [Misbehaviour::Prints, Misbehaviour::Panics, Misbehaviour::Dies, Misbehaviour::Hangs];
    let mut backends = misbehaviours
        .map(|misbehaviour| flawed(&format!("{misbehaviour:?}"), Flaw::AtLaunch(misbehaviour)))
        .to_vec();
    backends.push(flawed("Refuses", Flaw::Refuses("__kernel")));
    backends.push(Fixture::new(None).backend("Single", |info| info.f64 = false));
    backends.push(Fixture::new(None).backend("Cuts", take_the_last_device));
    backends.push(Fixture::new(None).backend("Strays", take_another_device_in_a_worker));
    einkorn_conformance::command(backends)
}

/// Runs a case that launches, between two that do not, in one worker.
fn command(backend: &str, more: &[&str]) -> Output {
    let filters = ["memory::allocations_are_apart", "launch::one_index", "views::a_layout_matches"];
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.env(ROLE, "1").env(DEVICES, "first:last").args(["--backend", backend, "--jobs", "1"]).args(more);
    command.args(filters.iter().flat_map(|filter| ["--filter", filter])).output().unwrap()
}

fn report(backend: &str, more: &[&str]) -> (Option<i32>, Value) {
    let output = command(backend, &[more, &["--json"]].concat());
    (output.status.code(), serde_json::from_slice(&output.stdout).unwrap())
}

fn statuses(report: &Value) -> Vec<&str> {
    report["cases"].as_array().unwrap().iter().map(|case| case["status"].as_str().unwrap()).collect()
}

fn fails_one_case(backend: &str, more: &[&str], cause: &str) -> Value {
    let (code, report) = report(backend, more);
    assert_eq!((code, statuses(&report)), (Some(1), vec!["passed", "failed", "passed"]), "{report}");
    assert_eq!([&report["passed"], &report["failed"], &report["skipped"]], [2, 1, 0]);
    assert!(report["cases"][1]["message"].as_str().unwrap().contains(cause), "{report}");
    report["cases"][1].clone()
}

fn a_panic_fails_one_case() {
    fails_one_case("Panics", &[], "the driver gives up");
}

fn a_crash_fails_one_case_and_keeps_its_source() {
    let case = fails_one_case("Dies", &[], "its process ended with exit status: 77");
    assert_eq!(case["sources"][0]["label"], "first");
}

fn a_hang_fails_one_case() {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.env(ROLE, "1").args(["--backend", "Hangs", "--filter", "launch::one_index", "--timeout", "1"]);
    let output = command.output().unwrap();
    let table = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.code() == Some(1) && table.contains("FAIL     it did not end in 1 s"), "{table}");
}

fn prints_stay_out_of_the_json() {
    let (code, report) = report("Prints", &[]);
    assert_eq!((code, statuses(&report)), (Some(0), vec!["passed"; 3]));
    assert_eq!(report["cases"][1]["printed"], "{\"failed\": <\0\nno newline");
}

fn fail_fast_stops_at_the_first_failure() {
    let (code, report) = report("Refuses", &["--fail-fast"]);
    assert_eq!((code, statuses(&report)), (Some(1), vec!["passed", "failed"]));
}

fn a_failure_reaches_the_table_and_the_junit_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("results.xml");
    let output = command("Refuses", &["--junit", path.to_str().unwrap()]);
    assert_eq!(output.status.code(), Some(1));

    let xml = std::fs::read_to_string(&path).unwrap();
    let document = roxmltree::Document::parse(&xml).unwrap();
    let failure = document.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    assert_eq!(failure.parent().unwrap().attribute("name"), Some("launch::one_index_writes_a_constant"));
    for shown in [failure.text().unwrap(), &String::from_utf8(output.stdout).unwrap()] {
        assert!(
            shown.contains("<refused> \"__kernel\" & ") && shown.contains("source of kernel `first`"),
            "{shown}"
        );
    }
}

fn a_skip_has_its_reason_and_is_no_failure() {
    let (code, report) = report("Single", &["--filter", "arithmetic::float_64"]);
    assert_eq!((code, &report["skipped"]), (Some(0), &json!(1)), "{report}");
    let skipped = &report["cases"][3];
    assert_eq!([&skipped["status"], &skipped["reason"]], ["skipped", "the device has no f64"]);
}

fn workers_get_the_environment_that_the_command_began_with() {
    let output = command("Cuts", &[]);
    let table = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success() && table.starts_with("Cuts is last ("), "{table}");
}

fn a_worker_on_another_device_fails_its_case() {
    let (code, report) = report("Strays", &[]);
    assert_eq!((code, statuses(&report)), (Some(1), vec!["failed"; 3]), "{report}");
    let message = report["cases"][0]["message"].as_str().unwrap();
    assert!(message.contains("reported a GPU (") && message.contains("opened a CPU ("), "{message}");
}

pub fn trials() -> Vec<Trial> {
    crate::trials![
        a_panic_fails_one_case,
        a_crash_fails_one_case_and_keeps_its_source,
        a_hang_fails_one_case,
        prints_stay_out_of_the_json,
        fail_fast_stops_at_the_first_failure,
        a_failure_reaches_the_table_and_the_junit_file,
        a_skip_has_its_reason_and_is_no_failure,
        workers_get_the_environment_that_the_command_began_with,
        a_worker_on_another_device_fails_its_case,
    ]
}
