//! The program, as a user runs it.

use std::fs;
use std::process::{Command, Output, Stdio};

use einkorn_test_support::{command, outputs};
use tempfile::TempDir;

use crate::readers::gzip;

pub const DNA: &str = "--match 2 --mismatch -3";

pub fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let targets = ">none\nPPP\n>part\nWCHW\n>whole\nGGMKWCHWYYGFACMW\n>twin\nWCHW\n";
    let packed = gzip(targets.as_bytes());
    let files: [(_, &[u8]); 7] = [
        ("q.fa", b">q\nMKWCHWFFCMW\n"),
        ("db.fa", targets.as_bytes()),
        ("db.gz", &packed),
        ("cut.gz", &packed[..packed.len() - 5]),
        ("empty.fa", b""),
        ("read.fa", b">read\nGGACCGTTAGCATCGGATTACAGG\n"),
        ("genome.fa", b">genome\nAAAACCTGTAATCCGAAGCTAACGGTAAA\n"),
    ];
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    folder
}

pub fn program(folder: &TempDir, arguments: &str) -> Command {
    command(env!("CARGO_BIN_EXE_einkorn-align"), "rayon", folder, arguments)
}

fn search(arguments: &str) -> String {
    outputs(&mut program(&folder(), &format!("search {arguments}")))[0].replace('\t', " ")
}

/// A search of these queries and targets, in files named `a` and `b`.
fn run_on(files: [&str; 2], options: &str) -> (Option<i32>, [String; 2]) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in ["a", "b"].into_iter().zip(files) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let Output { status, stdout, stderr } =
        program(&folder, &format!("search a b {options}")).output().unwrap();
    (status.code(), [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap()))
}

/// The output, with spaces for its tabs.
#[track_caller]
pub fn search_in(files: [&str; 2], options: &str) -> String {
    let (status, [out, told]) = run_on(files, options);
    assert_eq!(status, Some(0), "{told}");
    out.replace('\t', " ")
}

#[track_caller]
pub fn refusal(files: [&str; 2], options: &str) -> String {
    let (status, [out, told]) = run_on(files, options);
    assert_eq!((status, &*out), (Some(1), ""), "{told}");
    told
}

#[test]
fn hits_come_by_score_or_all_in_order() {
    assert_eq!(search("q.fa db.fa --top 3"), "q whole 66\nq part 39\nq twin 39\n");
    let folder = folder();
    let input = fs::File::open(folder.path().join("db.gz")).unwrap();
    let [out, errors] = outputs(program(&folder, "search q.fa - --top 0").stdin(input));
    assert_eq!(out, "q\tnone\t0\nq\tpart\t39\nq\twhole\t66\nq\ttwin\t39\n");
    assert!(
        errors.contains("4 target(s) of 27 letters")
            && errors.contains("GCUPS")
            && !errors.contains("warning"),
        "{errors}"
    );
}

#[test]
fn the_tabular_form_is_blasts() {
    assert_eq!(
        search("q.fa db.fa --top 1 --cigar"),
        "q whole 64.286 14 2 1 1 11 3 16 2.71e-07 30.0 8M3D3M\n"
    );
    assert_eq!(
        search("q.fa db.fa --format tabular --gap-open 40").lines().nth(2),
        Some("q twin 100.000 4 0 0 3 6 1 4 NA NA")
    );
    assert_eq!(search("q.fa db.fa --format tabular").lines().count(), 3);
    let both = search(&format!("read.fa genome.fa {DNA} --both-strands --format tabular"));
    assert!(both.starts_with("read genome 95.455 22 1 0 3 24 26 5 "), "{both}");
}

#[test]
fn the_pairwise_form_counts_letters_on_each_strand() {
    let text = search("q.fa db.fa --top 1 --format pairwise");
    assert!(
        text.contains(
            "Query    1  MKWCHWFF---CMW  11\n            MKWCHW++   CMW\nTarget   3  MKWCHWYYGFACMW  16\n"
        ),
        "{text}"
    );
    let text = search(&format!("read.fa genome.fa {DNA} --both-strands --format pairwise"));
    assert!(
        text.contains("minus strand") && text.contains("Target  26  ACCGTTAGCTTCGGATTACAGG  5\n"),
        "{text}"
    );
}

#[test]
fn it_tells_how_dna_is_scored() {
    let told = |options: &str| {
        outputs(&mut program(&folder(), &format!("search read.fa genome.fa {options}")))[1].clone()
    };
    assert!(told("").contains("--match 2 --mismatch -3 --both-strands"));
    assert!(told(DNA).contains("only the plus strand"));
    assert_eq!(told(&format!("-q {DNA}")), "");
}

#[test]
fn mistakes_name_their_file_or_flag() {
    let mistakes = [
        ("q.fa absent.fa", "cannot read absent.fa"),
        ("q.fa .", "cannot read ."),
        ("empty.fa db.fa", "empty.fa, line 1: the file is empty"),
        ("q.fa cut.gz", "the gzip data is truncated"),
        ("- -", "only one of the two"),
        ("q.fa db.fa --matrix BLOSUM63", "--matrix: no matrix is named `BLOSUM63`"),
        ("q.fa db.fa --matrix q.fa", "q.fa, line 1: `>q` should be one letter"),
        ("q.fa db.fa --gap-open -1", "--gap-open: the cost of opening a gap must be from 0"),
        ("q.fa db.fa --gap-extend 0", "--gap-extend: the cost of extending a gap must be from 1"),
        ("q.fa db.fa --match 2 --mismatch 3", "--mismatch: the score of a mismatch must be from"),
        ("q.fa db.fa --match 0 --mismatch -3", "--match: the score of a match"),
        ("q.fa db.fa --match 2", "--mismatch"),
        ("q.fa db.fa --match 2 --mismatch -3 --matrix PAM250", "cannot be used with"),
        ("q.fa db.fa --both-strands", "--both-strands needs DNA"),
        ("q.fa db.fa --cigar --format scores", "--cigar needs"),
        ("q.fa db.fa --evalue 0", "--evalue"),
        ("q.fa db.fa --evalue nan", "--evalue"),
        ("q.fa db.fa --top -1", "--top"),
        ("q.fa db.fa --batch-size 12", "--batch-size"),
        ("q.fa db.fa --backend abacus", "not a backend"),
    ];
    for (arguments, cause) in mistakes {
        let Output { status, stdout, stderr } =
            program(&folder(), &format!("search {arguments}")).output().unwrap();
        let message = String::from_utf8_lossy(&stderr);
        assert!(
            matches!(status.code(), Some(1 | 2)) && stdout.is_empty() && message.contains(cause),
            "{arguments}: {message}"
        );
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let folder = folder();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(outputs(program(&folder, "search q.fa db.fa").stdout(Stdio::from(writer))), ["", ""]);
}

#[test]
fn bench_gives_a_rate_for_each_query() {
    let [text, _] = outputs(&mut program(&folder(), "bench --targets 100 --length 40 --queries 10,30"));
    let names: Vec<_> = text.lines().skip(3).flat_map(|line| line.split_whitespace().next()).collect();
    assert_eq!(names, ["10", "30", "all"]);
}
