//! Dates, categories and ids, and columns that are found by name.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::command::{assert_near, folder, json, printed, program};

const SOILS: [&str; 3] = ["clay", "loam", "sand"];

/// Plots on 28 days of February 2024, whose yield is a wave plus 0, 3 or 1 by their soil.
fn plots(date: impl Fn(usize) -> String) -> String {
    let row = |k: usize| {
        let day = 1 + k % 28;
        let soil = k % 3;
        let crop = (day as f64 / 5.0).sin() + [0.0, 3.0, 1.0][soil] + (k * 7 % 5) as f64 / 100.0;
        format!("P{k},{},{},{crop:.4}\n", date(day), SOILS[soil])
    };
    format!("plot,sown,soil,yield\n{}", (0..66).map(row).collect::<String>())
}

fn iso(day: usize) -> String {
    format!("2024-02-{day:02}")
}

fn with(files: &[(&str, &str)]) -> TempDir {
    let folder = folder();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

fn refusal(folder: &TempDir, arguments: &str) -> String {
    let output = program(folder, arguments).output().unwrap();
    assert!(output.status.code() == Some(1) && output.stdout.is_empty(), "{arguments}: {output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn each_spelling_of_a_date_gives_the_fit_of_its_days() {
    let likelihood = |date: &dyn Fn(usize) -> String| {
        json(&with(&[("a.csv", &plots(date))]), "fit a.csv --restarts 0")["log_marginal_likelihood"].clone()
    };
    let expected = likelihood(&|day| (19_753 + day).to_string());
    assert_eq!(likelihood(&iso), expected);
    assert_eq!(likelihood(&|day| format!("{day}.2.2024")), expected);
    assert_eq!(likelihood(&|day| format!("2/{day}/24")), expected);
    assert_eq!(likelihood(&|day| format!("{day}-Feb-2024")), expected);
}

#[test]
fn predictions_follow_the_levels_and_keep_the_ids_as_text() {
    let ask = "soil,tag,sown\nLoam,007,10 Feb 2024\nsand,=1+1,10 Feb 2024\n";
    let folder =
        with(&[("a.csv", &plots(iso)), ("ask.csv", ask), ("peat.csv", "sown,soil\n2024-02-03,peat\n")]);
    let notes = &printed(&folder, "fit a.csv --restarts 0 --out model.json")[1];
    assert!(notes.contains("`plot` names the rows"), "{notes}");
    let table = &printed(&folder, "predict model.json ask.csv --plot fit.svg")[0];
    let rows: Vec<Vec<_>> = table.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(rows[0], ["sown", "soil", "mean", "std", "tag"]);
    assert_eq!([rows[1][4], rows[2][4]], ["007", "'=1+1"]);
    for (row, offset) in rows[1..].iter().zip([3.0, 1.0]) {
        assert!((row[2].parse::<f64>().unwrap() - 2.0_f64.sin() - offset).abs() < 0.1, "{table}");
    }
    assert_eq!(json(&folder, "predict model.json ask.csv")["ids"], json!({"tag": ["007", "=1+1"]}));
    assert!(fs::read_to_string(folder.path().join("fit.svg")).unwrap().contains("loam"));
    assert!(refusal(&folder, "predict model.json peat.csv").contains("`peat` is none of the levels"));
}

#[test]
fn eval_finds_a_models_inputs_by_name() {
    let text = plots(iso);
    let reversed: String =
        text.lines().map(|line| line.rsplit(',').collect::<Vec<_>>().join(",") + "\n").collect();
    let folder =
        with(&[("a.csv", &text), ("reversed.csv", &reversed), ("other.csv", &text.replace("sown", "day"))]);
    let expected =
        json(&folder, "fit a.csv --restarts 0 --out model.json")["log_marginal_likelihood"].clone();
    for arguments in ["reversed.csv", "reversed.csv --inputs soil,sown", "other.csv --inputs day,soil"] {
        let found = json(&folder, &format!("eval {arguments} --params model.json"));
        assert_eq!(found["log_marginal_likelihood"], expected, "{arguments}");
    }
    assert!(refusal(&folder, "eval other.csv --params model.json").contains("no column `sown`"));
}

#[test]
fn an_ambiguous_column_is_refused_until_an_option_settles_it() {
    for (text, cause, option) in [
        ("t,y\n01/02/2024,1\n03/04/2024,2\n05/06/2024,4\n", "--date-order", "--date-order day"),
        ("t,y\n23-06-15,1\n23-06-16,2\n23-07-01,4\n", "could begin with their year", "--date-order day"),
        ("m,y\n1 kg,1\n2 kg,2\n3 kg,4\n", "`1 kg`, which is not a number", "--categories m"),
        ("x,y\n1,1\nNA,2\n3,4\n4,3\n", "1 of 4 rows", "--skip-incomplete"),
        ("x,w,kind\n1,1,a\n2,3,b\n3,4,a\n", "--target", "--target w"),
    ] {
        let folder = with(&[("a.csv", text)]);
        let message = refusal(&folder, "fit a.csv");
        assert!(message.contains(cause), "{message}");
        printed(&folder, &format!("fit a.csv --restarts 0 {option}"));
    }
}

#[test]
fn a_table_to_predict_at_is_written_as_that_of_the_fit() {
    for (rows, ask, cause) in [
        ("s,m\n1,1\n2,2\n3,4\n", "x,w\nmin,kg\n2,2\n", "is in `min`, and not in `s`"),
        ("10%,1\n20%,2\n30%,4\n", "x\n20\n", "lacks its `%`"),
        ("01:00+09:00,1\n02:00+09:00,2\n03:00+09:00,4\n", "x\n02:00\n", "lacks a time zone"),
    ] {
        let folder = with(&[("a.csv", &format!("x,y\n{rows}")), ("ask.csv", ask)]);
        printed(&folder, "fit a.csv --restarts 0 --out model.json");
        let message = refusal(&folder, "predict model.json ask.csv");
        assert!(message.contains(cause), "{message}");
    }
    let folder = with(&[("a.csv", "x;y\n1.000;0,5\n2.000;1,5\n3.000;2\n"), ("ask.csv", "x\n2.500\n")]);
    printed(&folder, "fit a.csv --restarts 0 --out model.json");
    assert!(printed(&folder, "predict model.json ask.csv")[0].contains("\n2500.0,"));

    assert!(refusal(&folder, "predict model.json ask.csv --out a.csv").contains("it has observations"));
    for _ in 0..2 {
        printed(&folder, "predict model.json ask.csv --out b.csv");
    }
}

#[test]
fn a_model_is_replaced_only_on_request() {
    let folder = folder();
    let model = || fs::read(folder.path().join("model-1.json")).unwrap();
    let before = model();
    assert!(refusal(&folder, "fit twice.csv --out model-1.json").contains("--overwrite"));
    assert!(
        refusal(&folder, "predict model-1.json twice.csv --out model-1.json").contains("reads that file")
    );
    assert_eq!(model(), before);
    printed(&folder, "fit twice.csv --out model-1.json --overwrite");
    assert_eq!(serde_json::from_slice::<Value>(&model()).unwrap()["version"], 2);
}

/// The sample has one observation of 5, of clay on 2 January 1970. Its kernel is a period of 7 days times an RBF of the
/// soil, with `variance` 2 and `noise` 0.5. Its two sets of parameters have the noises 0.5 and 3.
#[test]
fn a_model_of_the_second_format_opens() {
    let folder = with(&[
        ("model.json", include_str!("../model-2.json")),
        ("ask.csv", "soil,sown\nclay,09/01/1970\nsand,02/01/1970\n"),
    ]);
    let near = (-1.0_f64).exp();
    let std = [1.0, near].map(|c| (0.5 * (2.0 - 1.6 * c * c + 2.0 - 0.8 * c * c + 4.0 * c * c)).sqrt());
    assert_near(
        &json(&folder, "predict model.json ask.csv"),
        &json!({"mean": [4.0, 4.0 * near], "std": std}),
    );
}
