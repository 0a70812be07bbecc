//! The command, as a user runs it. The inputs are small, since this may be a debug build.

use std::process::{Command, Output, Stdio};

use einkorn_conformance::cases;
use serde_json::Value;

fn program() -> Command {
    Command::new(env!("CARGO_BIN_EXE_einkorn-conformance"))
}

struct Run {
    code: Option<i32>,
    out: String,
    errors: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), out: text(output.stdout), errors: text(output.stderr) }
    }
}

impl Run {
    /// The case and verdict of each of a backend's rows.
    fn verdicts(&self, backend: &str) -> Vec<(&str, &str)> {
        let table = self.out.lines().skip_while(|line| !line.starts_with("backend "));
        let rows = table.map(|line| line.split_whitespace().collect::<Vec<_>>());
        rows.filter(|row| row.len() > 2 && row[0] == backend).map(|row| (row[1], row[2])).collect()
    }
}

fn run(arguments: &[&str]) -> Run {
    program().args(arguments).output().unwrap().into()
}

/// Under BLOSUM62, W scores 11 against itself and C scores 9.
fn workloads(arguments: &[&str], score: i32) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let expected = format!("q\tt\t{score}\n");
    for (name, text) in
        [("queries.fasta", ">q\nWCW\n"), ("db.fasta", ">t\nPPWCWPP\n"), ("expected.tsv", &expected)]
    {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    run(&[
        &["--filter", "workloads::", "--log2n", "10", "--proteins", folder.path().to_str().unwrap()],
        arguments,
    ]
    .concat())
}

fn named(part: &str) -> Vec<&'static str> {
    cases()
        .iter()
        .filter(|case| !case.is_slow())
        .map(|case| case.name())
        .filter(|name| name.contains(part))
        .collect()
}

fn all_pass() -> Vec<(&'static str, &'static str)> {
    named("workloads::").into_iter().map(|name| (name, "pass")).collect()
}

#[test]
fn every_backend_is_run_or_explained() {
    let run = workloads(&[], 31);
    assert_eq!(run.code, Some(0), "{}{}", run.out, run.errors);
    assert_eq!((run.verdicts("serial"), run.verdicts("rayon")), (all_pass(), all_pass()));
    assert!(run.out.contains(" GB/s\n") && run.out.contains(" GCUPS\n"), "{}", run.out);
    for backend in ["cuda", "hip", "opencl"] {
        let explained = run.out.contains(&format!("{backend} is not available: "));
        assert!(explained || run.out.contains(&format!("\n{backend}:0 ")), "{}", run.out);
    }
}

#[test]
fn one_backend_can_be_picked() {
    let run = workloads(&["--backend", "rayon"], 31);
    assert_eq!(run.code, Some(0), "{}", run.out);
    assert_eq!((run.verdicts("rayon"), run.verdicts("serial")), (all_pass(), vec![]));
}

#[test]
fn a_wrong_answer_is_a_failure() {
    let run = workloads(&["--backend", "serial"], 32);
    assert_eq!(run.code, Some(1), "{}", run.out);
    let failed: Vec<_> =
        run.verdicts("serial").into_iter().filter(|&(_, verdict)| verdict != "pass").collect();
    assert_eq!(failed, [("workloads::smith-waterman", "FAIL")]);
    assert!(run.out.contains("the score of q against t is 31, but should be 32"), "{}", run.out);
}

#[test]
fn the_list_is_in_order() {
    let list = |arguments: &[&str]| run(&[&["--list"], arguments].concat()).out;
    assert_eq!(list(&[]).lines().collect::<Vec<_>>(), named(""));
    assert_eq!(
        list(&["--filter", "scans::", "--backend", "serial"]).lines().collect::<Vec<_>>(),
        named("scans::")
    );
    assert_eq!(list(&["--slow"]).lines().count(), cases().len());
    assert_eq!(list(&["--skip", "scans::"]).lines().count(), named("").len() - named("scans::").len());
}

#[test]
fn json_and_junit_hold_the_same_run() {
    let folder = tempfile::tempdir().unwrap();
    let expected = named("memory::");
    std::fs::write(folder.path().join("old.xml"), "an earlier run").unwrap();
    let arguments = ["--backend", "serial", "--filter", "memory::", "--json", "--junit", "old.xml"];
    let run = Run::from(program().current_dir(&folder).args(arguments).output().unwrap());
    assert_eq!(run.code, Some(0), "{}", run.errors);

    let json: Value = serde_json::from_str(&run.out).unwrap();
    assert_eq!([&json["passed"], &json["failed"], &json["skipped"]], [expected.len(), 0, 0]);
    let cases = json["cases"].as_array().unwrap();
    assert_eq!(cases.iter().map(|case| &case["name"]).collect::<Vec<_>>(), expected);
    assert!(cases.iter().all(|case| case["status"] == "passed"));

    let xml = std::fs::read_to_string(folder.path().join("old.xml")).unwrap();
    let document = roxmltree::Document::parse(&xml).unwrap();
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
    assert_eq!(cases.filter_map(|node| node.attribute("name")).collect::<Vec<_>>(), expected);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1, "no partial file is left");
}

#[test]
fn a_mistake_is_named_before_anything_runs() {
    let mistakes: [(&[&str], &str); 9] = [
        (&["--backend", "cuda:999"], "is not available: "),
        (&["--backend", "quantum", "--json"], "`quantum` is not a backend"),
        (&["--backend", "serial-left"], "`serial-left` is not a backend"),
        (&["--filter", "scans", "--filter", "no such"], "the filter `no such` matches no case"),
        (&["--filter", "counts_to_39_bits"], "add --slow"),
        (&["--filter", "scans::", "--skip", "scans"], "--skip leaves no case"),
        (&["--junit", "no/such/folder.xml"], "cannot write no/such/folder.xml"),
        (&["--junit", "."], "not a regular file"),
        (&["--log2n", "29"], "from 8 to 28"),
    ];
    for (arguments, cause) in mistakes {
        let run = run(arguments);
        assert!(run.code == Some(1) && run.errors.contains(cause), "{arguments:?}: {}", run.errors);
        assert_eq!(run.out, "", "for {arguments:?}");
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    for (arguments, code) in [(&["--list"][..], 0), (&["--backend", "serial"], 141)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run =
            Run::from(program().args(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap());
        assert_eq!((run.code, run.errors.as_str()), (Some(code), ""), "for {arguments:?}");
    }
}
