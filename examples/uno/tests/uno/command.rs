//! The program, as a user runs it.

use std::fs;
use std::path::Path;
use std::process::Command;

use einkorn_test_support::{assert_refused, command, printed};
use serde_json::Value;

use crate::tables::folder;

pub const QUICK: &str = "train --synthetic --small --responses 600";

pub fn program(folder: impl AsRef<Path>, arguments: &str) -> Command {
    command(env!("CARGO_BIN_EXE_einkorn-uno"), "serial", folder, arguments)
}

#[track_caller]
pub fn json(command: &mut Command) -> Value {
    serde_json::from_str(&printed(command.arg("--json"))).unwrap()
}

#[test]
fn the_planted_signal_is_learnt_and_said_to_be_synthetic() {
    let folder = folder();
    for setting in ["pairs", "single", "auc"] {
        let report = json(&mut program(
            &folder,
            &format!("train --synthetic --small --responses 6000 --epochs 5 --setting {setting}"),
        ));
        assert!(
            report["validation_r2"].as_f64() > Some(0.6) && report["samples_per_second"].as_f64() > Some(0.0),
            "{report}"
        );
        assert_eq!(
            (&report["synthetic"], report["bytes_per_step"].as_f64()),
            (&true.into(), report["parameters"].as_f64().map(|count| 4.0 * count))
        );
    }
    let text = printed(&mut program(&folder, &format!("{QUICK} --epochs 1")));
    assert!(
        ["# synthetic data", "validation_r2 ", "samples_per_second ", "bytes_per_step "]
            .iter()
            .all(|start| text.lines().any(|line| line.starts_with(start)))
    );
}

#[test]
fn a_model_from_tables_predicts_and_names_an_unknown_id() {
    let folder = folder();
    let text = printed(&mut program(&folder, "train . --small --epochs 2 --out model"));
    assert!(text.contains("dropped 4 for want of features") && !text.contains("synthetic"), "{text}");
    let predict = |queries: &str, options: &str| {
        fs::write(folder.path().join("queries"), queries).unwrap();
        program(&folder, &format!("predict model queries {options}"))
    };
    let queries = "note,cell,drug1,dose1,drug2,dose2\n\"a\tb\",NCI60.A,NSC.1,6,NSC.2,5\n,CCLE.C,CCLE.1,7,,\n";
    let (table, report) =
        (printed(&mut predict(queries, "--data .")), json(&mut predict(queries, "--data .")));
    let [first, second] = [0, 1].map(|row| report["predictions"][row].as_f64().unwrap() as f32);
    let expected = format!(
        "note cell drug1 dose1 drug2 dose2 PREDICTION\n\"a b\" NCI60.A NSC.1 6 NSC.2 5 {first}\n CCLE.C CCLE.1 7   {second}\n"
    );
    assert_eq!(table.replace('\t', " "), expected);
    assert_ne!(json(&mut predict(queries, "--data . --dropout 0.1")), report);

    let cases = [
        (
            "CELL,DRUG,DOSE\nNCI60.A,NSC.1,6\nHeLa,NSC.1,6\n",
            "--data .",
            "queries, line 3: the cell \"HeLa\" is unknown",
        ),
        ("CELL,DRUG,DOSE\nNCI60.A,NSC.3,6\n", "--data .", "the drug \"NSC.3\" is unknown"),
        ("CELL,DRUG,DOSE\nNCI60.A,NSC.1,\n", "--data .", "line 2: its DOSE is missing"),
        ("CELL,DRUG,DOSE,DRUG2,DOSE2\nNCI60.A,NSC.1,6,,5\n", "--data .", "its DRUG2 is missing"),
        ("CELL,DRUG\n", "--data .", "no column DOSE1"),
        (queries, "", "--data"),
        (queries, "--data . --gradient g", "each with a target"),
    ];
    for (queries, options, cause) in cases {
        let output = predict(queries, options).output().unwrap();
        assert_refused(&output, cause);
        assert!(output.stdout.is_empty());
    }
}

#[test]
fn a_resumed_run_saves_the_same_model() {
    let folder = folder();
    printed(&mut program(&folder, "train . --small --batch 2 --epochs 4 --out whole"));
    printed(&mut program(&folder, "train . --small --batch 2 --epochs 2 --checkpoint saved"));
    assert_eq!(json(&mut program(&folder, "train . --resume saved"))["epochs"], 2);
    assert_refused(&program(&folder, "train . --resume saved --epochs 1").output().unwrap(), "past 1 epoch");
    assert_refused(&program(&folder, "train --resume saved").output().unwrap(), "name their folder");
    assert_eq!(json(&mut program(&folder, "train . --resume saved --epochs 4 --out resumed"))["epochs"], 4);
    assert!(
        fs::read(folder.path().join("whole")).unwrap() == fs::read(folder.path().join("resumed")).unwrap()
    );
}

#[test]
fn bad_options_are_refused() {
    let cases = [
        ("--compress 0", "above 0 and at most 1"),
        ("--compress nan", "above 0 and at most 1"),
        ("--batch 0", "a batch must"),
        ("--batch 99999999999", "a batch must"),
        ("--rate -1", "learning rate"),
        ("--rate 1e30", "not finite at step"),
        ("--dropout 1", "dropout"),
        ("--out m --checkpoint m", "--out names"),
        ("--out nowhere/m", "nowhere/m"),
        ("--checkpoint-every 5", "needs --checkpoint"),
        ("--resume m", "cannot be used with"),
        ("--backend abacus", "not a backend"),
    ];
    let folder = folder();
    for (options, cause) in cases {
        assert_refused(&program(&folder, &format!("{QUICK} {options}")).output().unwrap(), cause);
    }
    assert_refused(
        &program(&folder, "train . --out drug_info").output().unwrap(),
        "the command reads that file",
    );
    assert_refused(&program(&folder, "train absent").output().unwrap(), "no such folder");
    assert_refused(
        &program(&folder, "train --synthetic --small --responses 1").output().unwrap(),
        "two drugs or pairs",
    );
}

/// Each would otherwise do all the work, and write the same files.
#[test]
fn a_process_that_cannot_reach_its_fellow_ranks_refuses_to_run() {
    let cause = if cfg!(feature = "mpi") { "its MPI sees no other" } else { "built without MPI" };
    assert_refused(&program(".", QUICK).env("OMPI_COMM_WORLD_SIZE", "2").output().unwrap(), cause);
}
