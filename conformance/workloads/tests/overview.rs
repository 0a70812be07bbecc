//! The command's table and refusals. Nothing here judges a speed.

use std::process::Command;

fn run(arguments: &[&str]) -> (bool, String, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_einkorn-workloads")).args(arguments).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.success(), out, err)
}

#[test]
fn each_workload_has_a_speed_and_a_line_of_progress() {
    let (passed, table, progress) = run(&["rayon"]);
    assert!(passed && table.contains("Every answer was right"), "{table}{progress}");
    for (name, unit) in [
        ("scan", "GB/s"),
        ("smith-waterman", "GCUPS"),
        ("snap", "atom-steps/s"),
        ("gaussian-process", "GFLOP/s"),
    ] {
        assert!(table.lines().any(|row| row.starts_with(name) && row.ends_with(unit)), "{table}");
        assert!(progress.contains(&format!("] {name} on rayon\n")), "{progress}");
    }
}

#[test]
fn an_unknown_backend_is_refused_before_any_work() {
    let (passed, table, message) = run(&["serial", "quantum"]);
    assert!(
        !passed && table.is_empty() && message.starts_with("error: `quantum` is not a backend"),
        "{message}"
    );
}
