//! The program, as a user runs it.

use std::fs;
use std::process::{Command, Output, Stdio};

use einkorn_test_support::{command, outputs};
use serde_json::Value;
use tempfile::TempDir;

use crate::samples::reference;

const RBF: &str = r#"{"kernel": "rbf", "variance": 1, "lengthscales": [1], "noise": 0}"#;

pub fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let row = |k: i32| {
        format!(
            "{};{};{:.2}\n",
            10 * k,
            k % 3,
            101_325.0 + 80.0 * (f64::from(k) / 5.0).sin() + f64::from(k * 7 % 5 - 2)
        )
    };
    let oven = format!(
        "\u{feff}Oven 2\n\nminutes;a<b&c;Pa\n{}",
        (0..40).map(row).collect::<String>().replace('.', ",")
    );
    let files = [
        ("oven.csv", oven.as_str()),
        ("later.csv", "id,a<b&c,minutes\nfirst,1,75\nsecond,0,5000\n"),
        ("twice.csv", "x,y\n0,1\n\n1,2\n0,1\n"),
        ("rbf.json", RBF),
        ("model-1.json", include_str!("../model-1.json")),
    ];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    for file in ["train.csv", "test.csv", "params.json"] {
        fs::copy(reference("lcm_ragged_n71").join(file), folder.path().join(file)).unwrap();
    }
    folder
}

pub fn program(folder: &TempDir, arguments: &str) -> Command {
    command(env!("CARGO_BIN_EXE_einkorn-gp"), "rayon", folder, arguments)
}

/// Standard output and standard error.
#[track_caller]
pub fn printed(folder: &TempDir, arguments: &str) -> [String; 2] {
    outputs(&mut program(folder, arguments))
}

#[track_caller]
pub fn json(folder: &TempDir, arguments: &str) -> Value {
    serde_json::from_str(&printed(folder, &format!("{arguments} --json"))[0]).unwrap()
}

#[track_caller]
pub fn assert_near(found: &Value, expected: &Value) {
    match (found, expected) {
        (Value::Object(a), Value::Object(b)) if a.keys().eq(b.keys()) => {
            a.values().zip(b.values()).for_each(|(a, b)| assert_near(a, b))
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).for_each(|(a, b)| assert_near(a, b))
        }
        _ => assert!(
            found.as_f64().zip(expected.as_f64()).is_some_and(|(a, b)| (a - b).abs() < 1e-8),
            "{found} is not {expected}"
        ),
    }
}

#[test]
fn eval_prints_the_keys_of_a_reference_case() {
    let expected =
        serde_json::from_slice(&fs::read(reference("lcm_ragged_n71/expected.json")).unwrap()).unwrap();
    let folder = folder();
    let arguments = "eval train.csv --params params.json --test test.csv";
    assert_near(&json(&folder, &format!("{arguments} --backend serial")), &expected);
    assert!(printed(&folder, arguments)[0].contains("\nw_1_3 "));
}

#[test]
fn a_fit_is_saved_predicted_from_and_drawn() {
    let folder = folder();
    let [report, notes] = printed(&folder, "fit oven.csv --out model.json");
    assert!(report.starts_with("log_marginal_likelihood -") && report.contains("of \"minutes\""), "{report}");
    assert!(
        ["row 3 is taken as the header", "far from zero"].iter().all(|note| notes.contains(note)),
        "{notes}"
    );

    let table = &printed(&folder, "predict model.json later.csv --plot fit.svg")[0];
    let rows: Vec<Vec<f64>> = table
        .lines()
        .skip(1)
        .map(|line| line.split(',').take(4).map(|cell| cell.parse().unwrap()).collect())
        .collect();
    assert!(table.starts_with("minutes,a<b&c,mean,std,id\n75.0,1.0,"), "{table}");
    assert!(
        (rows[0][2] - 101_325.0 - 80.0 * 1.5_f64.sin()).abs() < 2.0 && rows[0][3] < 2.0 && rows[1][3] > 30.0,
        "{table}"
    );
    assert!(
        json(&folder, "predict model.json later.csv --with-noise")["std"][0].as_f64().unwrap()
            > 1.2 * rows[0][3]
    );
    printed(&folder, "predict model.json later.csv --out table.csv");
    assert_eq!(&fs::read_to_string(folder.path().join("table.csv")).unwrap(), table);

    let svg = fs::read_to_string(folder.path().join("fit.svg")).unwrap();
    let picture = roxmltree::Document::parse(&svg).unwrap();
    let count = |tag| picture.descendants().filter(|node| node.has_tag_name(tag)).count();
    assert_eq!((count("polygon"), count("circle")), (2, 80));
    assert!(picture.descendants().any(|node| node.text().is_some_and(|text| text.trim() == "a<b&c")));
}

#[test]
fn eval_agrees_with_what_fit_reports() {
    let folder = folder();
    let fitted = json(&folder, "fit train.csv --latents 1 --restarts 0 --out model.json");
    fs::write(folder.path().join("found.json"), fitted["params"].to_string()).unwrap();
    let evaluated = json(&folder, "eval train.csv --params found.json --test test.csv");
    assert_eq!(evaluated["log_marginal_likelihood"], fitted["log_marginal_likelihood"]);
    assert_eq!(evaluated["mean"], json(&folder, "predict model.json test.csv --plot tasks.svg")["mean"]);
}

#[test]
fn tasks_with_one_row_or_none_are_not_thrown_off() {
    let folder = folder();
    let row = |k: i32| {
        format!("{k},20,1,{}\n", 300.0 + 4.0 * (f64::from(k) / 4.0).sin() + f64::from(k * 7 % 5) / 50.0)
    };
    let text = format!("u,fixed,Task,y\n{}13,20,102,299.6\n", (0..30).map(row).collect::<String>());
    fs::write(folder.path().join("gaps.csv"), text).unwrap();
    fs::write(folder.path().join("ask.csv"), "u,fixed,Task\n6,20,102\n6,20,0\n6,20,1\n6,21,1\n").unwrap();
    let [report, notes] = printed(&folder, "fit gaps.csv --out model.json --json");
    assert!(
        ["ignored: \"fixed\"", "keep their prior: 0, 2, 3", "allow for that uncertainty"]
            .iter()
            .all(|note| notes.contains(note)),
        "{notes}"
    );
    let report = serde_json::from_str::<Value>(&report).unwrap();
    let forecast = json(&folder, "predict model.json ask.csv");
    let [mean, std] =
        ["mean", "std"].map(|key| serde_json::from_value::<Vec<f64>>(forecast[key].clone()).unwrap());
    assert!(
        report["params"]["num_latent"] == 2 && mean.iter().all(|mean| (mean - 300.0).abs() < 10.0),
        "{forecast}"
    );
    assert!(std[1] > 2.0 && (mean[2] - mean[3]).abs() < 1e-3, "{forecast}");
    assert_eq!(
        json(&folder, "eval gaps.csv --params model.json")["log_marginal_likelihood"],
        report["log_marginal_likelihood"]
    );
}

#[test]
fn fit_says_when_it_adds_jitter() {
    let folder = folder();
    assert!(
        printed(&folder, "fit twice.csv --bounds noise=0,0 --out model.json")[1]
            .contains("added jitter of 1e-12")
    );
    assert!(printed(&folder, "predict model.json twice.csv")[1].contains("added jitter of 1e-12"));
}

/// The sample has `variance` 2, `noise` 0.5, a prior mean of 10, and one observation of 15 at 1.
#[test]
fn a_model_of_the_first_format_opens() {
    let forecast = json(&folder(), "predict model-1.json twice.csv");
    let near = 4.0 * (-0.5_f64).exp();
    let far = (2.0 - near * near / 10.0).sqrt();
    assert_near(
        &forecast,
        &serde_json::json!({"mean": [10.0 + near, 14.0, 10.0 + near], "std": [far, 0.4_f64.sqrt(), far]}),
    );
}

#[test]
fn refusals_name_their_cause_and_write_nothing() {
    let folder = folder();
    let sample = include_str!("../model-1.json");
    let files = [
        ("newer.json", sample.replace("\"version\":1", "\"version\":3")),
        ("cut.json", sample[..60].to_owned()),
        ("ragged.json", sample.replace("[[1.0]]", "[[1.0,2.0]]")),
        ("cubic.json", RBF.replace("rbf", "cubic")),
        ("scalar.json", RBF.replace("[1]", "1")),
        ("negative.json", RBF.replace(": 0", ": -1")),
        ("task.csv", "x0,x1,x2,task\n0,0,0,4\n".to_owned()),
        ("header.csv", "x,y\n".to_owned()),
    ];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let cases = [
        (
            "eval twice.csv --params rbf.json",
            "twice.csv, row 5: the covariance matrix is not positive definite: pivot 2",
        ),
        ("eval twice.csv --params cubic.json", "cubic.json: the kernel \"cubic\" is none of"),
        ("eval twice.csv --params scalar.json", "scalar.json: `lengthscales`: invalid type"),
        ("eval twice.csv --params negative.json", "negative.json: `noise` is -1.0"),
        ("eval oven.csv --params rbf.json", "rbf.json has 1 lengthscales, but oven.csv has 2 inputs"),
        ("eval twice.csv --params rbf.json --test later.csv", "later.csv: there is no column `x`"),
        ("eval train.csv --params params.json --test task.csv", "task.csv, row 2: the task is 4"),
        ("fit absent.csv", "cannot read absent.csv"),
        ("fit header.csv", "no rows below the header"),
        ("fit later.csv --target id --out new.json", "row 2, column 1 (`id`): `first` is not a number"),
        ("fit oven.csv --out model-1.json", "--overwrite"),
        ("fit oven.csv --target Pa --inputs minutes,Pa", "\"Pa\" is named twice"),
        ("fit oven.csv --kernel lcm", "no column `task`"),
        ("fit oven.csv --out ./oven.csv", "the command reads that file"),
        ("fit oven.csv --out absent/new.json", "cannot write absent/new.json"),
        ("fit oven.csv --backend quantum", "`quantum` is not a backend"),
        ("predict rbf.json twice.csv", "it is not a model"),
        ("predict newer.json twice.csv", "format version 3"),
        ("predict cut.json twice.csv --plot new.json", "cut.json: it is not JSON"),
        ("predict ragged.json twice.csv", "each of `points` must have 1 numbers"),
    ];
    for (arguments, cause) in cases {
        let Output { status, stdout, stderr } = program(&folder, arguments).output().unwrap();
        let message = String::from_utf8(stderr).unwrap();
        assert!(
            status.code() == Some(1) && stdout.is_empty() && message.contains(cause),
            "{arguments}: {message}"
        );
    }
    assert!(!folder.path().join("new.json").exists());
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let folder = folder();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output =
        program(&folder, "predict model-1.json twice.csv").stdout(Stdio::from(writer)).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}
