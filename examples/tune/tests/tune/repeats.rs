//! Configurations that are measured more than once.

use einkorn_tune::*;

use crate::functions::*;

/// A tuner that has been told these results of the categories `a` and `b`.
fn told(results: &[(&str, f64)], repeats: usize, budget: usize) -> Result<Tuner> {
    let problem = Problem::new("noisy").parameter("x", Parameter::categorical(["a", "b"])).repeats(repeats);
    let mut tuner = Tuner::new(problem, History::new(), Settings::new(budget))?;
    for &(x, value) in results {
        let trial = tuner.trial(0, Values::new().with("x", x))?;
        tuner.tell(&trial, value)?;
    }
    Ok(tuner)
}

#[test]
fn the_best_is_no_lucky_measurement() -> Result<()> {
    let steady = [("b", 3.0), ("b", 5.0)];
    for (lucky, repeats) in
        [(&[1.0, 9.0][..], 1), (&[9.0, 1.0, 9.0], 1), (&[1.0, f64::NAN, f64::NAN], 1), (&[1.0], 2)]
    {
        let results: Vec<_> = lucky.iter().map(|&value| ("a", value)).chain(steady).collect();
        let tuner = told(&results, repeats, 0)?;
        let analysis = Analysis::new(tuner.history());
        let task = Values::new();
        for best in [tuner.best(0), analysis.best(&task), tuner.pareto(0).pop(), analysis.pareto(&task).pop()]
        {
            let best = best.unwrap();
            assert_eq!((best.parameters.text("x")?, best.value("y"), best.measurements), ("b", Some(4.0), 2));
        }
        assert_eq!(analysis.configuration(&task)?.text("x")?, "b");
    }
    Ok(())
}

#[test]
fn more_repeats_begin_with_the_best_so_far() -> Result<()> {
    let mut tuner = told(&[("a", 1.0), ("b", 4.0)], 3, 6)?;
    assert_eq!(tuner.ask()?.unwrap().text("x")?, "a");
    Ok(())
}

#[test]
fn a_configuration_gets_its_repeats_in_whatever_order_results_come() -> Result<()> {
    let mut tuner = Tuner::new(cube(1).repeats(2), History::new(), Settings::new(10))?;
    let [first, again, second] = [tuner.ask()?, tuner.ask()?, tuner.ask()?].map(Option::unwrap);
    for (trial, value) in [(&second, 9.0), (&first, 1.0), (&again, 1.0)] {
        tuner.tell(trial, value)?;
    }
    assert_ne!(place(&first), place(&second));
    assert_eq!(place(&tuner.ask()?.unwrap()), place(&second));
    Ok(())
}

#[test]
fn each_configuration_has_its_repeats_unless_it_fails() -> Result<()> {
    for (jobs, fidelity) in [(1, None), (4, None), (1, Some(Fidelity::new("epochs", 1, 2)))] {
        let problem = fidelity.into_iter().fold(cube(1), Problem::fidelity).repeats(3);
        let mut tuner = Tuner::new(problem, History::new(), Settings::new(20))?;
        tuner.run_parallel(jobs, |trial| Ok(place(trial)[0]), |_| ())?;
        let records = tuner.history().records();
        let count = |of: &Record| {
            records.iter().filter(|own| (&own.task, &own.parameters) == (&of.task, &of.parameters)).count()
        };
        assert!(records.len() == 20 && records.iter().all(|own| count(own) >= 3), "{records:?}");
        assert_eq!(records.iter().filter(|own| own.modeling.as_deref() != Some("Repeat")).count(), 6);
    }
    let failing = tuned(cube(1).repeats(3), History::new(), Settings::new(4), |_| f64::NAN);
    assert!(failing.history().records().iter().all(|own| own.modeling.as_deref() != Some("Repeat")));
    Ok(())
}
