//! Questions about a history.

use einkorn_tune::*;

use crate::functions::*;

#[test]
fn ishigamis_indices_are_within_a_twentieth() {
    let error = ishigami_error(Settings::new(300).method(Method::Random));
    assert!(error < 0.05, "{error}");
}

#[test]
fn a_new_task_gets_a_configuration_and_a_time_between_its_neighbours() -> Result<()> {
    let problem = Problem::new("sizes")
        .parameter("tile", Parameter::int(1, 100))
        .parameter("mode", Parameter::categorical(["a", "b", "c"]));
    let task = |n: i32| Values::new().with("n", n);
    let problem = [10, 20, 30, 50, 60, 70]
        .into_iter()
        .fold(problem, |problem, n| problem.task(task(n)))
        .constraint("tile % 5 == 0");
    let mut tuner = Tuner::new(problem, History::new(), Settings::new(60).method(Method::Random))?;
    let time = |n: f64, tile: f64, mode| {
        n * (1.0 + ((tile - n) / 30.0).powi(2)) * if mode == (n < 45.0) { 1.0 } else { 1.5 }
    };
    tuner.run(|trial| {
        Ok(time(trial.real("n")?, trial.real("tile")?, trial.text("mode")? == "b")
            + f64::from(trial.text("mode")? == "c"))
    })?;
    let analysis = Analysis::new(tuner.history())?;

    let configuration = analysis.configuration(&task(24))?;
    assert_eq!(configuration, Values::new().with("tile", 25).with("mode", "b"));
    assert_eq!(analysis.configuration(&task(65))?.text("mode")?, "a");
    let estimate = analysis.predict(&task(24), std::slice::from_ref(&configuration))?[0];
    assert!(
        (estimate.value / 24.0 - 1.0).abs() < 0.15
            && estimate.low < estimate.value
            && estimate.value < estimate.high,
        "{estimate:?}"
    );

    for (task, values, cause) in [
        (Values::new().with("m", 1), configuration.clone(), "other names"),
        (task(10), configuration.clone().with("mode", "z"), r#"one of ["a", "b", "c"]"#),
        (task(10), configuration.clone().with("tiles", 1), "no other"),
    ] {
        let error = analysis.predict(&task, &[values]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    Ok(())
}
