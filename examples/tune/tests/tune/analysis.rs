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
    let analysis = Analysis::new(tuner.history());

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

#[test]
fn a_trend_across_tasks_goes_on_and_what_never_varied_gets_no_share() -> Result<()> {
    let task = |n: i32| Values::new().with("n", n);
    let problem =
        Problem::new("trend").parameter("a", Parameter::int(1, 64)).parameter("b", Parameter::real(0.0, 1.0));
    let mut tuner =
        Tuner::new(problem.task(task(64)).task(task(128)).task(task(256)), History::new(), Settings::new(0))?;
    for (number, a) in (0..3).flat_map(|number| [4, 8, 16, 32, 64].map(|a| (number, a))) {
        let trial = tuner.trial(number, Values::new().with("a", a).with("b", 0.5))?;
        tuner.tell(&trial, (trial.real("n")? / 8.0 - f64::from(a)).abs())?;
    }
    assert!(tuner.trial(0, Values::new().with("a", 65).with("b", 0.5)).is_err());
    let analysis = Analysis::new(tuner.history());
    for (n, expected) in [(192, 22..=27), (300, 32..=40)] {
        assert!(
            expected.contains(&analysis.configuration(&task(n))?.int("a")?),
            "{}",
            analysis.configuration(&task(n))?
        );
    }
    let shares = analysis.sensitivity(&task(64))?;
    assert!(shares.total[1].value < 1e-9 && shares.doubts[0].contains(r#""b" never varied"#), "{shares:?}");
    Ok(())
}
