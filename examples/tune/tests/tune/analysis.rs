//! Questions about a history.

use einkorn::random::Philox;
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
    assert!(shares.total[1].value < 1e-9 && shares.warnings[0].contains(r#""b" never varied"#), "{shares:?}");
    Ok(())
}

/// The share of a random smooth function's values that are within the intervals from a few noisy evaluations.
fn coverage(parameters: usize, evaluations: usize, noise: f64, seed: u64) -> Result<f64> {
    let mut random = Philox::new(seed, parameters as u64);
    let wave =
        |_| ((0..parameters).map(|_| 3.0 * random.normal::<f64>()).collect(), 6.3 * random.uniform::<f64>());
    let waves: Vec<(Vec<f64>, f64)> = (0..30).map(wave).collect();
    let truth = |x: &[f64]| {
        let angles = waves.iter().map(|(k, phase)| k.iter().zip(x).map(|(k, x)| k * x).sum::<f64>() + phase);
        5.0 + angles.map(f64::cos).sum::<f64>() / 4.0
    };
    let settings = Settings::new(evaluations).seed(seed).method(Method::Random);
    let mut tuner = Tuner::new(cube(parameters), History::new(), settings)?;
    tuner.run(|trial| Ok(truth(&place(trial)) + noise * random.normal::<f64>()))?;

    let places: Vec<Vec<f64>> =
        (0..50).map(|_| (0..parameters).map(|_| random.uniform()).collect()).collect();
    let named = |x: &Vec<f64>| x.iter().enumerate().map(|(k, &x)| (format!("x{k}"), x)).collect();
    let configurations: Vec<_> = places.iter().map(named).collect();
    let estimates = Analysis::new(tuner.history()).predict(&Values::new(), &configurations)?;
    let covered = places.iter().zip(estimates).filter(|(x, own)| (own.low..=own.high).contains(&truth(x)));
    Ok(covered.count() as f64 / places.len() as f64)
}

#[test]
fn intervals_from_few_evaluations_cover_what_they_claim() -> Result<()> {
    for (parameters, evaluations, noise) in [(1, 8, 0.1), (3, 10, 0.0)] {
        let shares = (0..12).map(|seed| coverage(parameters, evaluations, noise, seed));
        let share = shares.sum::<Result<f64>>()? / 12.0;
        assert!((0.9..1.0).contains(&share), "{share} with {parameters} parameters");
    }
    Ok(())
}
