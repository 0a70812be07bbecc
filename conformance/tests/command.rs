//! The command, as a user runs it. The inputs are small, since this is a debug build.

use std::process::Command;

use einkorn_conformance::cases;

struct Run {
    code: Option<i32>,
    text: String,
}

impl Run {
    /// The case and verdict of each of a backend's rows.
    fn verdicts(&self, backend: &str) -> Vec<(&str, &str)> {
        let table = self.text.lines().skip_while(|line| !line.starts_with("backend "));
        let rows = table.map(|line| line.split_whitespace().collect::<Vec<_>>());
        rows.filter(|row| row.len() > 2 && row[0] == backend).map(|row| (row[1], row[2])).collect()
    }
}

/// Under BLOSUM62, W scores 11 against itself and C scores 9.
fn conform(arguments: &[&str], score: i32) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let expected = format!("q\tt\t{score}\n");
    for (name, text) in
        [("queries.fasta", ">q\nWCW\n"), ("db.fasta", ">t\nPPWCWPP\n"), ("expected.tsv", &expected)]
    {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_einkorn-conformance"));
    let output =
        command.args(["--log2n", "10", "--proteins"]).arg(folder.path()).args(arguments).output().unwrap();
    Run {
        code: output.status.code(),
        text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    }
}

fn all_pass() -> Vec<(&'static str, &'static str)> {
    cases::<einkorn::Serial>().iter().map(|case| (case.name(), "pass")).collect()
}

#[test]
fn every_backend_is_run_or_explained() {
    let run = conform(&[], 31);
    assert_eq!(run.code, Some(0), "{}", run.text);
    assert_eq!(run.verdicts("serial"), all_pass());
    assert_eq!(run.verdicts("rayon"), all_pass());
    for backend in ["cuda", "hip", "opencl"] {
        let explained = run.text.contains(&format!("{backend} is not available: "));
        assert!(explained || run.text.contains(&format!("\n{backend}:0 ")), "{}", run.text);
    }
}

#[test]
fn one_backend_can_be_picked() {
    let run = conform(&["--backend", "rayon"], 31);
    assert_eq!(run.code, Some(0), "{}", run.text);
    assert_eq!((run.verdicts("rayon"), run.verdicts("serial")), (all_pass(), vec![]));
}

#[test]
fn a_wrong_answer_is_a_failure() {
    let run = conform(&["--backend", "serial"], 32);
    assert_eq!(run.code, Some(1), "{}", run.text);
    let failed: Vec<_> =
        run.verdicts("serial").into_iter().filter(|&(_, verdict)| verdict != "pass").collect();
    assert_eq!(failed, [("smith-waterman", "FAIL")]);
    assert!(run.text.contains("the score of q against t is 31, but should be 32"), "{}", run.text);
}

#[test]
fn a_backend_that_was_asked_for_must_exist() {
    for (backend, cause) in [("cuda:999", "is not available: "), ("quantum", "`quantum` is not a backend")] {
        let run = conform(&["--backend", backend], 31);
        assert!(run.code == Some(1) && run.text.contains(cause), "{}", run.text);
    }
}
