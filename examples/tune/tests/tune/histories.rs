//! The files.

use std::fs;
use std::path::Path;

use einkorn_test_support::seeded;
use einkorn_tune::*;
use proptest::prelude::*;
use tempfile::tempdir;

use crate::functions::*;

/// What Python can write and GPTune's files hold, in a layout of no one's.
pub const FOREIGN: &str = r#"{"future": {"limit": -Infinity, "exact": 0.10000000000000000000001},
 "tuning_problem_name": "cube", "surrogate_model": [{"parameter_space": [
   {"name": "x0", "type": "real", "lower_bound": 0, "upper_bound": 1}], "stats": NaN}],
 "func_eval": [
  {"task_parameter": {"t": "1"}, "tuning_parameter": {"x0": 0.25}, "evaluation_result": {"y": 31540837596931850000000001}, "odd": [1e400, "\u00e9"]},
  {"task_parameter": {"t": 1.0}, "tuning_parameter": {"x0": 0.5}, "evaluation_result": {"y": Infinity}},
  {"task_parameter": {"t": 1}, "tuning_parameter": {"x0": 0.75}, "evaluation_result": {"y": null}, "uid": "u"}]}"#;

#[test]
fn a_foreign_history_counts_and_keeps_every_byte_of_its_records() -> Result<()> {
    let folder = tempdir().unwrap();
    let path = folder.path().join("h.json");
    fs::write(&path, format!("\u{feff}{FOREIGN}")).unwrap();
    let history = History::open(&path)?;
    assert_eq!(history.problem().parameters().collect::<Vec<_>>(), [("x0", &Parameter::real(0.0, 1.0))]);
    assert_eq!(
        history.records().iter().map(|own| (own.value("y"), own.is_waiting())).collect::<Vec<_>>(),
        [(Some(3.154083759693185e25), false), (None, false), (None, true)]
    );

    assert_eq!(tuned(demos(&[1.0]), history, Settings::new(5), demo_of).history().records().len(), 6);
    let text = fs::read_to_string(&path).unwrap();
    let records =
        FOREIGN.lines().skip(4).map(|line| line.trim().trim_end_matches(',').trim_end_matches("]}"));
    for piece in
        records.chain([r#"{"limit": -Infinity, "exact": 0.10000000000000000000001}"#, r#""stats": NaN}"#])
    {
        assert!(text.contains(piece), "{piece} is not in {text}");
    }
    Ok(())
}

/// GPTune's own files are not ours to ship.
#[test]
#[ignore = "needs EINKORN_GPTUNE_HISTORY, a folder with GPTune's GPTune-Demo.json and QTT-FDTD.json"]
fn gptunes_files_are_written_back_as_they_were() -> Result<()> {
    let source = std::env::var_os("EINKORN_GPTUNE_HISTORY").unwrap();
    let folder = tempdir().unwrap();
    for (name, records, bests) in
        [("GPTune-Demo.json", 70, &[0.701268, 0.74396][..]), ("QTT-FDTD.json", 4, &[13.694310665130615])]
    {
        let (from, to) = (Path::new(&source).join(name), folder.path().join(name));
        let history = History::read(&from)?;
        let analysis = Analysis::new(&history);
        let found: Vec<_> = analysis
            .tasks()
            .filter_map(|task| analysis.best(task)?.value(analysis.objective_of(task)))
            .collect();
        assert_eq!((history.records().len(), &found[..]), (records, bests));
        History::open(&to)?.merge(&[history.clone(), history])?;
        assert_eq!(fs::read_to_string(to).unwrap().trim_end(), fs::read_to_string(from).unwrap().trim_end());
    }
    Ok(())
}

#[test]
fn a_history_of_version_1_still_opens_whole() -> Result<()> {
    let history = History::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/history-1.json"))?;
    let problem = history.problem();
    let analysis = Analysis::new(&history);
    assert_eq!(problem.names(), ["n", "epochs", "tile", "x", "mode"]);
    assert_eq!(problem.parameters().next(), Some(("tile", &Parameter::log_int(1, 64))));
    assert_eq!(
        problem.objectives().iter().map(|(name, own)| (*name, own.is_minimized())).collect::<Vec<_>>(),
        [("time", true), ("error", false)]
    );
    assert_eq!(
        history.records().iter().map(|own| own.failure.is_some()).collect::<Vec<_>>(),
        [true, false, false]
    );
    assert_eq!(analysis.best(&Values::new().with("n", 32)).unwrap().machine.as_deref(), Some("sample"));
    let mut tuner = Tuner::new(problem, history.clone(), Settings::new(4))?;
    assert!(tuner.ask()?.unwrap().int("tile")? <= 32 && tuner.ask()?.is_none());
    Ok(())
}

#[test]
fn a_history_of_version_2_opens_whole() -> Result<()> {
    let history = History::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/history-2.json"))?;
    let problem = history.problem();
    assert_eq!(problem.parameters().collect::<Vec<_>>(), [("tile", &Parameter::stepped_int(8, 64, 8))]);
    assert_eq!(problem.constants(), &Values::new().with("nodes", 2));
    let best = Analysis::new(&history).best(&Values::new()).unwrap();
    assert_eq!((best.value("rate"), best.measurements, history.setups().len()), (Some(25.5), 2, 1));

    let with = |command: &str| Settings::new(4).setup(Values::new().with("command", command));
    assert!(matches!(Tuner::new(problem.clone(), history.clone(), with("other")), Err(Error::Changed(_))));
    let mut tuner = Tuner::new(problem, history, with(r#"["./app","{tile}","{nodes}"]"#))?;
    assert_eq!(tuner.ask()?.unwrap().parameters(), &tuner.history().records()[2].parameters);
    Ok(())
}

#[test]
fn a_journal_of_version_2_opens_whole() -> Result<()> {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("h.json"), include_str!("../history-2.json")).unwrap();
    fs::write(folder.path().join("h.json.journal"), include_str!("../history-2.journal")).unwrap();
    let history = History::read(folder.path().join("h.json"))?;
    let best = Analysis::new(&history).best(&Values::new()).unwrap();
    assert_eq!((best.value("rate"), best.measurements, history.setups().len()), (Some(91.0), 2, 1));
    Ok(())
}

#[test]
fn a_long_history_is_rewritten_seldom_and_read_with_its_journal() -> Result<()> {
    let folder = tempdir().unwrap();
    let path = folder.path().join("h.json");
    let journal = folder.path().join("h.json.journal");
    fs::write(&path, format!(r#"{{"padding": "{}", "func_eval": []}}"#, " ".repeat(1 << 22))).unwrap();
    let in_file = || fs::read_to_string(&path).unwrap().matches("\"uid\"").count();
    let mut tuner = Tuner::new(cube(1), History::open(&path)?, Settings::new(20).method(Method::Random))?;
    for _ in 0..10 {
        let trial = tuner.ask()?.unwrap();
        tuner.tell(&trial, 1.0)?;
    }
    assert!((1..10).contains(&in_file()));
    assert_eq!(History::read(&path)?.records().len(), 10);

    // A kill may cut a line short, or come between the writing of the file and the removal of the journal.
    let lines = fs::read_to_string(&journal).unwrap();
    drop(tuner);
    assert!(in_file() == 10 && !journal.exists());
    fs::write(&journal, lines + r#"{"task_parameter": {"#).unwrap();
    tuned(cube(1), History::open(&path)?, Settings::new(12).method(Method::Random), |_| 1.0);
    assert!(in_file() == 12 && !journal.exists());
    Ok(())
}

#[test]
fn a_later_releases_history_is_used_and_its_problem_kept() -> Result<()> {
    let folder = tempdir().unwrap();
    let later = r#""einkorn": {"version": 3, "problem": 0}"#;
    let path = folder.path().join("h.json");
    fs::write(&path, FOREIGN.replacen('{', &format!("{{{later},"), 1)).unwrap();
    assert_eq!(
        tuned(demos(&[1.0]), History::open(&path)?, Settings::new(3), demo_of).history().records().len(),
        4
    );
    assert!(fs::read_to_string(&path).unwrap().contains(later));
    Ok(())
}

#[test]
fn another_problems_records_never_count() -> Result<()> {
    let history =
        tuned(cube(1), History::new(), Settings::new(3).machine("Unknown"), |_| 0.0).history().clone();
    let renamed = Problem::new("other").parameter("x0", Parameter::real(0.0, 1.0));
    assert!(
        Tuner::new(renamed, history.clone(), Settings::new(5))
            .unwrap_err()
            .to_string()
            .contains("would count")
    );
    let wider = tuned(cube(2), history, Settings::new(2), |_| 1.0);
    assert_eq!(Analysis::new(wider.history()).best(&Values::new()).unwrap().value("y"), Some(1.0));
    Ok(())
}

#[test]
fn a_damaged_history_is_named_and_left_alone() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("h.json");
    let deep = format!(r#"{{"func_eval": [], "a": {}}}"#, "[".repeat(100_000));
    for (text, cause) in [
        (&FOREIGN[..300], "line 5"),
        ("[]", "expected object"),
        (r#"{"name": 1}"#, "no list `func_eval`"),
        (r#"{"func_eval": {}}"#, "not a list"),
        (r#"{"func_eval": [], "func_eval": []}"#, "twice"),
        (r#"{"func_eval": []} {}"#, "trailing"),
        (r#"{"func_eval": [3]}"#, "record 1"),
        (r#"{"func_eval": [{"evaluation_result": {}}]}"#, "tuning_parameter"),
        (
            r#"{"func_eval": [{"tuning_parameter": {}, "evaluation_result": {"y": "fast"}}]}"#,
            "neither a number",
        ),
        (&deep, "recursion limit"),
    ] {
        // The damage comes while a trial is under way.
        _ = fs::remove_file(&path);
        let mut tuner = Tuner::new(cube(1), History::open(&path).unwrap(), Settings::new(1)).unwrap();
        let trial = tuner.ask().unwrap().unwrap();
        fs::write(&path, text).unwrap();
        for error in
            [History::open(&path).unwrap_err().to_string(), tuner.tell(&trial, 1.0).unwrap_err().to_string()]
        {
            assert!(error.contains(cause) && error.contains("h.json"), "{error}");
        }
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
        fs::remove_file(&path).unwrap();
        tuner.tell(&trial, 1.0).unwrap();
    }
}

#[test]
fn merging_keeps_each_record_once_and_fills_in_results() -> Result<()> {
    let folder = tempdir().unwrap();
    let read = |text: &str| {
        fs::write(folder.path().join("part"), text).unwrap();
        History::read(folder.path().join("part")).unwrap()
    };
    let waiting = read(FOREIGN);
    let filled = read(&FOREIGN.replace("null", "2.5"));
    let more = tuned(demos(&[1.0]), waiting.clone(), Settings::new(4), demo_of).history().clone();
    let mut all = History::open(folder.path().join("deep/all.json"))?;
    all.merge(&[waiting, filled, more.clone(), more])?;
    assert_eq!((all.records().len(), all.records()[2].value("y")), (5, Some(2.5)));
    assert!(
        all.merge(&[read(&FOREIGN.replace("cube", "ball"))])
            .unwrap_err()
            .to_string()
            .contains("different problems")
    );
    assert_eq!(History::read(folder.path().join("deep/all.json"))?.records().len(), 5);
    Ok(())
}

#[cfg(unix)]
#[test]
fn tuners_on_one_file_lose_nothing_whatever_they_call_it() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempdir().unwrap();
    let [path, link] = ["h.json", "link.json"].map(|name| folder.path().join(name));
    fs::write(&path, "").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("h.json", &link).unwrap();
    std::thread::scope(|scope| {
        for (task, name) in [(1.0, &path), (2.0, &link), (3.0, &path)] {
            scope.spawn(move || {
                tuned(
                    demos(&[task]),
                    History::open(name).unwrap(),
                    Settings::new(20).method(Method::Random),
                    demo_of,
                )
            });
        }
    });
    assert_eq!(History::read(&path).unwrap().records().len(), 60);
    assert!(link.is_symlink() && path.metadata().unwrap().permissions().mode() & 0o777 == 0o640);
}

const LINE: &str = r#"{"tuning_parameter":{"x0":0.1},"evaluation_result":{"y":2},"uid":"new","einkorn":{"setup":{"a":1},"replaces":{"a":2}}}"#;

proptest! {
    #![proptest_config(seeded(1, 300))]

    #[test]
    fn no_edit_of_a_journal_panics_or_loses_the_files_records(at in 0..LINE.len(), cut in 0..9_usize, new in r#"[0-9,:"\[\]{} \n]{0,3}"#) {
        let folder = tempdir().unwrap();
        let path = folder.path().join("h.json");
        fs::write(&path, FOREIGN).unwrap();
        fs::write(folder.path().join("h.json.journal"), [&LINE[..at], &new, LINE.get(at + cut..).unwrap_or(""), "\n"].concat()).unwrap();
        match History::read(&path) {
            Ok(history) => prop_assert_eq!(history.records().len(), 4),
            Err(error) => prop_assert!(error.to_string().contains("h.json.journal"), "{error}"),
        }
    }

    #[test]
    fn no_edit_of_a_history_panics(at in 0..FOREIGN.len(), cut in 0..12_usize, new in r#"[-0-9e.,:"\[\]{}]{0,3}|null|NaN|true|1e308"#) {
        let folder = tempdir().unwrap();
        let path = folder.path().join("h.json");
        fs::write(&path, [&FOREIGN[..at], &new, FOREIGN.get(at + cut..).unwrap_or("")].concat().replace("Infinity}}", "3}}")).unwrap();
        if let Ok(history) = History::read(&path) {
            let analysis = Analysis::new(&history);
            analysis.tasks().for_each(|task| _ = analysis.configuration(task).and_then(|own| analysis.predict(task, &[own])));
            let name = Some(history.problem().name().to_owned()).filter(|name| !name.is_empty()).unwrap_or("cube".to_owned());
            let problem = Problem::new(name).parameter("x0", Parameter::real(0.0, 1.0)).task(Values::new().with("t", 1));
            let after = tuned(problem, history.clone(), Settings::new(4), demo_of);
            prop_assert!(after.history().records().len() > history.records().len());
        }
    }
}
