//! `requirements.md` leaves no point without a check, and names only checks that exist.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use einkorn_conformance::cases;

const MAP: &str = include_str!("../requirements.md");

/// Each row's label, such as `R7`, and the names in its last column.
fn rows() -> Vec<(&'static str, Vec<&'static str>)> {
    let cells = MAP.lines().filter_map(|line| line.strip_prefix("| ")?.strip_suffix(" |")?.split_once(" | "));
    let names =
        |rest: &'static str| rest.rsplit_once(" | ").unwrap().1.split('`').skip(1).step_by(2).collect();
    cells.filter(|(label, _)| *label != "#").map(|(label, rest)| (label, names(rest))).collect()
}

/// A check is a case, or a file with perhaps the name of something in it: `tests/host.rs#harmonic`.
fn exists(check: &str) -> bool {
    if !check.contains('/') {
        return cases().iter().any(|case| case.name() == check);
    }
    let (file, item) = check.split_once('#').unwrap_or((check, ""));
    let text = fs::read_to_string(Path::new("..").join(file));
    text.is_ok_and(|text| item.is_empty() || text.contains(&format!("fn {item}(")))
}

#[test]
fn no_point_is_left_out() {
    let expected =
        (1..=65).filter(|&k| k != 57).map(|k| format!("R{k}")).chain((1..=29).map(|k| format!("P{k}")));
    assert_eq!(rows().iter().map(|row| row.0).collect::<Vec<_>>(), expected.collect::<Vec<_>>());
}

#[test]
fn each_point_has_a_check_that_runs_by_default() {
    let slow = |check: &str| cases().iter().any(|case| case.name() == check && case.is_slow());
    let bare: Vec<_> = rows().into_iter().filter(|row| row.1.iter().all(|check| slow(check))).collect();
    assert!(bare.is_empty(), "{bare:?}");
}

#[test]
fn each_check_exists() {
    let missing: Vec<_> = rows().into_iter().flat_map(|row| row.1).filter(|check| !exists(check)).collect();
    assert!(missing.is_empty(), "{missing:#?}");
    assert!(!exists("ranges::each") && !exists("no/file.rs") && !exists("conformance/src/lib.rs#absent"));
}

#[test]
fn each_file_of_cases_is_a_topic_and_in_the_manual() {
    let topics: BTreeSet<_> = cases().iter().map(|case| case.name().split_once("::").unwrap().0).collect();
    for file in fs::read_dir("src/cases").unwrap() {
        let path = file.unwrap().path();
        let topic = path.file_stem().unwrap().to_str().unwrap();
        assert!(topic == "mod" || topics.contains(topic), "add `{topic}` to src/cases/mod.rs");
    }
    let manual = fs::read_to_string("../docs/contributing/conformance.md").unwrap();
    for topic in topics {
        assert!(
            manual.contains(&format!("`{topic}`")),
            "add `{topic}` to the topics in docs/contributing/conformance.md"
        );
    }
}
