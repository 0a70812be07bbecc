//! `search` under `mpiexec`.

use std::fs;

use einkorn_test_support::{assert_refused, on_ranks, on_two_ranks, outputs};
use tempfile::TempDir;

use crate::command::{folder, program};
use crate::readers::gzip;
use crate::samples::{random, seeds};

/// Few letters make many ties.
fn larger_folder() -> TempDir {
    let folder = folder();
    let (_, mut source) = seeds(1).next().unwrap();
    let mut records = |count: usize| -> String {
        let record = |number| {
            format!(
                ">s{number}\n{}\n",
                String::from_utf8(random(&mut source, b"ACGT", number * 7 % 60).letters).unwrap()
            )
        };
        (1..=count).map(record).collect()
    };
    let (queries, targets) = (records(4), records(9000));
    for (name, bytes) in [
        ("four.fa", queries.into_bytes()),
        ("many.gz", gzip(targets.as_bytes())),
        ("many.fa", targets.into_bytes()),
    ] {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    folder
}

#[test]
fn the_output_is_the_same_on_each_number_of_ranks() {
    let folder = larger_folder();
    let dna = "--match 2 --mismatch -3";
    let searches = [
        format!("four.fa many.fa {dna} --top 25"),
        format!("four.fa many.gz {dna} --both-strands --cigar"),
        // A rank's text for one query is more than one message.
        format!("read.fa many.fa {dna} --top 0 --format pairwise"),
        format!("read.fa genome.fa {dna} --top 0"),
        format!("four.fa many.fa {dna} --both-strands --format sam --evalue 5"),
        format!("read.fa many.fa {dna} --top 0 --format sam --evalue 50"),
        "q.fa db.fa --top 100 --format pairwise".to_owned(),
    ];
    for search in searches {
        let mut command = program(&folder, &format!("search {search}"));
        let [expected, summary] = outputs(&mut command);
        assert!(!expected.is_empty());
        for ranks in 1..=4 {
            let [found, told] = outputs(&mut on_ranks(ranks, &command));
            assert!(found == expected, "`{search}` on {ranks} ranks");
            assert_eq!((told.lines().count(), told.split(" in ").next()), (1, summary.split(" in ").next()));
        }
    }
}

#[test]
fn standard_input_reaches_every_rank() {
    let folder = folder();
    let [expected, _] = outputs(&mut program(&folder, "search q.fa db.fa"));
    for (search, piped) in
        [("search - db.fa", "q.fa"), ("search q.fa -", "db.gz"), ("search q.fa /dev/stdin", "db.fa")]
    {
        let input = fs::File::open(folder.path().join(piped)).unwrap();
        assert_eq!(outputs(on_ranks(3, &program(&folder, search)).stdin(input))[0], expected, "{search}");
    }
}

#[test]
fn an_error_in_one_share_ends_all_ranks_and_names_its_line() {
    let folder = larger_folder();
    let whole = fs::read_to_string(folder.path().join("many.fa")).unwrap();
    fs::write(folder.path().join("bad.fa"), whole.replace(">s8000\n", ">s8000\n7")).unwrap();
    for (db, cause) in [
        ("bad.fa", "rank 2: bad.fa, line 16000: '7'"),
        ("absent.fa", "absent.fa"),
        ("empty.fa", "empty"),
        ("cut.gz", "truncated"),
    ] {
        let output = on_ranks(3, &program(&folder, &format!("search read.fa {db} --match 1 --mismatch -1")))
            .output()
            .unwrap();
        assert_refused(&output, cause);
        assert!(output.stdout.is_empty());
    }
}

#[test]
fn sam_refuses_an_id_that_two_ranks_have() {
    let folder = folder();
    fs::write(folder.path().join("twice.fa"), ">t\nACGT\n>t\nACGT\n").unwrap();
    let output = on_ranks(2, &program(&folder, "search read.fa twice.fa --format sam")).output().unwrap();
    assert_refused(&output, "two targets named `t`");
}

#[test]
fn ranks_with_different_settings_are_refused() {
    let folder = folder();
    for other in ["--matrix PAM250", "--top 3"] {
        let jobs = ["", other].map(|options| program(&folder, &format!("search q.fa db.fa {options}")));
        assert_refused(&on_two_ranks(&jobs[0], &jobs[1]), "rank 1 has queries and settings");
    }
}
