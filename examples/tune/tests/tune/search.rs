//! What is proposed.

use std::collections::HashSet;
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering};

use einkorn_test_support::seeded;
use einkorn_tune::*;
use proptest::prelude::*;

use crate::functions::*;

fn distinct(tuner: &Tuner) -> usize {
    tuner
        .history()
        .records()
        .iter()
        .map(|record| (&record.task, &record.parameters))
        .collect::<HashSet<_>>()
        .len()
}

/// The figures are the medians of Optuna's TPE.
#[test]
fn twenty_evaluations_do_as_well_as_tpe() {
    for (axes, function, tpe) in [(2, branin as fn(&[f64]) -> f64, 1.6691), (6, hartmann, -2.0659)] {
        let best = median(5, |seed| {
            least(
                &tuned(cube(axes), History::new(), Settings::new(20).seed(seed), |trial| {
                    function(&place(trial))
                }),
                0,
            )
        });
        assert!(best < tpe, "{best} in {axes} dimensions");
    }
}

#[test]
fn a_narrow_valley_beside_a_plain_is_found() {
    let best = median(9, |seed| {
        least(&tuned(demos(&[6.0]), History::new(), Settings::new(50).seed(seed), demo_of), 0)
    });
    assert!(best < 0.7, "{best}, where random search has 0.77");
}

#[test]
fn every_kind_of_parameter_is_tuned_over_twelve_decades() -> Result<()> {
    let problem = Problem::new("mixed")
        .parameter("rate", Parameter::log_real(1e-9, 1.0))
        .parameter("tile", Parameter::log_int(1, 1024))
        .parameter("block", Parameter::categorical([8, 16, 32, 64]))
        .parameter("mode", Parameter::categorical(["a", "b", "c"]));
    let mut tuner = Tuner::new(problem, History::new(), Settings::new(50))?;
    tuner.run(|trial| {
        let misses =
            (trial.real("rate")?.log10() + 6.0).abs() * 1.5 + (trial.real("tile")? / 40.0).log10().abs();
        Ok(10_f64.powf(
            misses + f64::from(trial.int("block")? != 32) + f64::from(trial.text("mode")? != "b") - 6.0,
        ))
    })?;
    assert!(least(&tuner, 0) < 2e-6, "{:?}", tuner.best(0));
    Ok(())
}

#[test]
fn failures_count_and_are_avoided() {
    let objective = |trial: &Trial| {
        if place(trial)[0] > 0.4 { f64::NAN } else { (place(trial)[0] - 0.3).powi(2) + place(trial)[1] }
    };
    let late_failures = median(3, |seed| {
        let tuner = tuned(cube(2), History::new(), Settings::new(37).seed(seed), objective);
        assert!(least(&tuner, 0) < 0.01 && tuner.evaluations(0) == 37);
        tuner.history().records()[7..].iter().filter(|record| record.failure.is_some()).count() as f64
    });
    assert!(late_failures < 8.0, "{late_failures} of 30, where chance gives 18");
}

#[test]
fn objectives_with_no_shape_or_absurd_values_end_well() {
    let objectives: [fn(f64) -> f64; 6] = [
        |_| 0.0,
        |_| 3.0,
        |_| f64::INFINITY,
        |x| if x < 0.5 { f64::MAX } else { -f64::MAX },
        |x| x * 1e-310,
        |x| if x < 0.9 { 1e12 } else { x },
    ];
    for objective in objectives {
        let tuner =
            tuned(demos(&[0.0, 1.0]), History::new(), Settings::new(12), |trial| objective(place(trial)[0]));
        assert_eq!((distinct(&tuner), tuner.best(0).is_some()), (24, objective(0.0).is_finite()));
        let analysis = Analysis::new(tuner.history());
        if let Ok(own) = analysis.sensitivity(&Values::new().with("t", 0)) {
            assert!(own.total[0].value.is_finite(), "{own:?}");
        }
    }
}

#[test]
fn a_small_space_is_exhausted_before_anything_is_repeated() {
    let problem =
        Problem::new("grid").parameter("p", Parameter::int(1, 64)).parameter("q", Parameter::int(1, 64));
    let problem = problem.task(Values::new().with("ranks", 64)).constraint("p * q == ranks");
    for (budget, method) in [(7, Method::Bayesian), (7, Method::Random), (10, Method::Bayesian)] {
        let tuner = tuned(problem.clone(), History::new(), Settings::new(budget).method(method), |trial| {
            place(trial).iter().sum()
        });
        assert_eq!((distinct(&tuner), tuner.evaluations(0), least(&tuner, 0)), (7, budget, 16.0));
    }
}

#[test]
fn constraints_that_leave_only_a_corner_are_met() {
    let problem = (0..6)
        .fold(Problem::new("corner"), |problem, k| problem.parameter(format!("n{k}"), Parameter::int(1, 64)));
    let problem = problem
        .constraint("n0 + n1 + n2 + n3 + n4 + n5 <= 9")
        .constraint_fn(|values| values.int("n0").unwrap() == 1);
    let tuner = tuned(problem, History::new(), Settings::new(12), |trial| {
        assert!(place(trial).iter().sum::<f64>() <= 9.0 && place(trial)[0] == 1.0);
        -place(trial)[1]
    });
    assert_eq!(distinct(&tuner), 12);
}

#[test]
fn constraints_read_as_in_python_or_are_refused() {
    let only = |constraint: &str| {
        let problem =
            Problem::new("one").parameter("a", Parameter::categorical(["4", "16"])).constraint(constraint);
        let mut tuner = Tuner::new(problem, History::new(), Settings::new(2))?;
        tuner.run(|_| Ok(0.0))?;
        Result::<_>::Ok((distinct(&tuner), tuner.history().records()[0].parameters.text("a")?.to_owned()))
    };
    for constraint in [
        "a > 8",
        "a != 4",
        "5 < a < 20",
        "min([a, 9]) == 9",
        "(a) - max(a, 0) ** 2 < -12",
        "-(a ** 2) < -16",
        "(-a) ** 2 - (a - 4) ** 2 > 16",
        "-a ** 2 < -16",
        "a > 0 and -abs(a)**2 < -16",
        "2 ** a ** 0.5 == 16",
        "a ** -1 < 1e-1 < +1_000",
        "-a // 5 == -4 and -a % 5 == 4 and a % -5.0 == -4 and a // -0.75 == -22",
        "not a in [4, 'x'] and a not in (1, 2,) and 'it\\'s' == \"it's\"",
        "true if a > 8 else 1 / 0 > 1 if a < 8 else True",
        "a == 16 or sqrt(-a) != 1",
        "log2(a) == 4 and log(a) > 2 and 2 ** 100 + a - 2 ** 100 == 16",
        &format!("{}a{} > 8", "(".repeat(99), ")".repeat(99)),
        &format!("{}a > 498", "1+".repeat(490)),
    ] {
        assert_eq!(only(constraint).unwrap(), (1, "16".to_owned()), "{constraint}");
    }
    for (constraint, cause) in [
        ("a != '4'", "quotes"),
        ("a > 1 if a", "in place of `else`"),
        ("a / 0 > 1", "divides by zero"),
        (&format!("{}a > 8", "-".repeat(100)), "nests"),
    ] {
        assert!(only(constraint).unwrap_err().to_string().contains(cause), "{constraint}");
    }
}

fn bowl(trial: &Trial) -> f64 {
    let size = trial.real("size").unwrap();
    size * (1.0
        + place(trial)
            .iter()
            .zip([0.2, 0.8, 0.3, 0.6])
            .map(|(x, centre)| 10.0 * (x - centre - 0.01 * size.log2()).powi(2))
            .sum::<f64>())
}

fn bowls(sizes: &[i32]) -> Problem {
    sizes.iter().fold(cube(4), |problem, &size| problem.task(Values::new().with("size", size)))
}

#[test]
fn tasks_help_each_other() {
    let [together, apart] = [Transfer::Lcm, Transfer::None].map(|transfer| {
        median(3, |seed| {
            let tuner = tuned(
                bowls(&[1, 2, 4, 8]),
                History::new(),
                Settings::new(10).seed(seed).transfer(transfer),
                bowl,
            );
            (0..4).map(|task| least(&tuner, task) / f64::from(1 << task) - 1.0).sum()
        })
    });
    assert!(together < 0.5 * apart, "{together} and {apart}");
}

#[test]
fn each_kind_of_transfer_needs_half_the_evaluations() {
    let source = tuned(bowls(&[1, 16]), History::new(), Settings::new(25), bowl);
    let best = |transfer, budget| {
        let tuner =
            tuned(bowls(&[4]), source.history().clone(), Settings::new(budget).transfer(transfer), bowl);
        assert_eq!(tuner.history().records().len(), 50 + budget);
        let late = tuner.history().records()[51..].iter().filter_map(|record| record.value("y"));
        late.fold(f64::INFINITY, f64::min)
    };
    let alone = best(Transfer::None, 12);
    for transfer in [Transfer::Lcm, Transfer::Sum, Transfer::Regression, Transfer::Stacking] {
        assert!(best(transfer, 6) < alone, "{transfer:?} has {}, and none {alone}", best(transfer, 6));
    }
}

#[test]
fn another_machines_records_guide_but_do_not_count() {
    let first = tuned(bowls(&[1]), History::new(), Settings::new(25).machine("old"), bowl);
    let second = tuned(bowls(&[1]), first.history().clone(), Settings::new(2).machine("new"), |trial| {
        100.0 * bowl(trial)
    });
    assert_eq!((second.evaluations(0), second.history().records().len()), (2, 27));
    assert_eq!(second.history().records()[25].parameters, first.best(0).unwrap().parameters);
    assert_eq!(second.best(0).unwrap().machine.as_deref(), Some("new"));
}

#[test]
fn the_band_promotes_the_best_of_each_level() -> Result<()> {
    let problem = cube(2).fidelity(Fidelity::new("epochs", 1, 9).eta(3));
    let objective = |trial: &Trial| branin(&place(trial)) - 50.0 / trial.real("epochs").unwrap();
    let tuner = tuned(problem.clone(), History::new(), Settings::new(20), objective);
    let records = tuner.history().records();
    let levels: Vec<_> = records.iter().map(|record| record.task.int("epochs")).collect::<Result<_>>()?;
    assert_eq!(levels, [1, 1, 1, 1, 1, 1, 1, 1, 1, 3, 3, 3, 9, 3, 3, 3, 9, 9, 9, 9]);
    let mut first: Vec<_> = records[..9].iter().collect();
    first.sort_by(|a, b| a.value("y").partial_cmp(&b.value("y")).unwrap());
    assert!(first.iter().zip(&records[9..12]).all(|(low, high)| low.parameters == high.parameters));
    assert_eq!(tuner.best(0).unwrap().task.int("epochs")?, 9);
    assert_eq!(
        Analysis::new(tuner.history()).best(&Values::new()).unwrap().value("y"),
        Some(least(&tuner, 0))
    );
    assert!(tuned(problem, History::new(), Settings::new(4), objective).best(0).is_some());
    Ok(())
}

#[test]
fn two_objectives_give_a_wide_front_within_a_thirds_range() -> Result<()> {
    let problem = cube(3)
        .objective("a", Objective::minimize())
        .objective("b", Objective::minimize())
        .objective("c", Objective::within(0.2, 1.0));
    let area = |method| {
        let mut tuner = Tuner::new(problem.clone(), History::new(), Settings::new(30).method(method))?;
        tuner.run(|trial| {
            let x = place(trial);
            let excess = 1.0 + 2.0 * (place(trial)[1] + place(trial)[2]);
            Ok([x[0], excess - (excess * x[0]).sqrt(), x[1]])
        })?;
        let front: Vec<_> =
            tuner.pareto(0).iter().map(|own| ["a", "b", "c"].map(|name| own.value(name).unwrap())).collect();
        assert!(
            front.is_sorted_by(|p, q| p[0] < q[0] && p[1] > q[1])
                && front.iter().all(|point| point[2] >= 0.2)
        );
        let ends = front.iter().skip(1).map(|point| point[0]).chain([1.0]);
        Result::<_>::Ok(
            front
                .iter()
                .zip(ends)
                .map(|(point, end)| (end - point[0]) * (2.0 - point[1]).max(0.0))
                .sum::<f64>(),
        )
    };
    // The whole front dominates 1.39.
    assert!(area(Method::Bayesian)? > 1.25 && area(Method::Random)? < 1.25, "{:?}", area(Method::Bayesian));
    Ok(())
}

#[test]
fn maximizing_is_minimizing_the_negative() -> Result<()> {
    let configurations = |sign: f64, objectives: [Objective; 3]| {
        let problem = ["a", "b", "c"]
            .into_iter()
            .zip(objectives)
            .fold(cube(2), |problem, (name, own)| problem.objective(name, own));
        let mut tuner = Tuner::new(problem, History::new(), Settings::new(12))?;
        tuner.run(|trial| Ok([sign * branin(&place(trial)), place(trial)[0], place(trial)[1]]))?;
        let analysis = Analysis::new(tuner.history());
        let task = Values::new();
        let answers = tuner
            .pareto(0)
            .into_iter()
            .chain(analysis.pareto(&task))
            .chain(tuner.best(0))
            .chain(analysis.best(&task));
        Result::<_>::Ok(
            answers.chain(tuner.history().records().to_vec()).map(|own| own.parameters).collect::<Vec<_>>(),
        )
    };
    let bounded = Objective::within(0.0, 0.7);
    for second in [Objective::minimize(), bounded] {
        assert_eq!(
            configurations(-1.0, [Objective::maximize(), second, bounded])?,
            configurations(1.0, [Objective::minimize(), second, bounded])?
        );
    }
    Ok(())
}

#[test]
fn trials_under_way_are_apart_and_fill_the_budget() -> Result<()> {
    let earlier = tuned(cube(2), History::new(), Settings::new(8), |trial| branin(&place(trial)));
    let mut tuner = Tuner::new(cube(2), earlier.history().clone(), Settings::new(12))?;
    let trials: Vec<_> = std::iter::from_fn(|| tuner.ask().unwrap()).collect();
    assert_eq!(trials.len(), 4);
    for (k, a) in trials.iter().map(place).enumerate() {
        assert!(trials[..k].iter().map(place).all(|b| (a[0] - b[0]).hypot(a[1] - b[1]) > 0.01), "{trials:?}");
    }
    assert!(tuner.tell(&trials[2], [1.0, 2.0]).unwrap_err().to_string().contains("2 values"));
    tuner.tell(&trials[2], 1.0)?;
    assert!(tuner.tell(&trials[2], 1.0).unwrap_err().to_string().contains("not under way"));
    tuner.abandon(&trials[0]);
    assert!(tuner.ask()?.is_some() && tuner.ask()?.is_none());
    Ok(())
}

#[test]
fn jobs_run_at_once_and_an_error_loses_none_of_the_others() -> Result<()> {
    let barrier = Barrier::new(3);
    let begun = AtomicUsize::new(0);
    let objective = |_: &Trial| {
        let number = begun.fetch_add(1, Ordering::Relaxed);
        if number < 3 {
            barrier.wait();
        }
        if number == 0 { Err(Error::Invalid("broken".to_owned())) } else { Ok(1.0) }
    };
    let mut tuner = Tuner::new(cube(1), History::new(), Settings::new(9))?;
    assert_eq!(tuner.run_parallel(3, objective, |_| ()).unwrap_err().to_string(), "broken");
    assert_eq!(tuner.evaluations(0), begun.load(Ordering::Relaxed) - 1);
    tuner.run_parallel(3, objective, |_| ())?;
    assert_eq!(tuner.evaluations(0), 9);
    Ok(())
}

#[test]
fn a_resumed_run_is_the_same_as_a_whole_one() -> Result<()> {
    let objective = |trial: &Trial| branin(&place(trial));
    let whole = tuned(cube(2), History::new(), Settings::new(14).seed(3), objective);
    let mut history = History::new();
    for _ in 0..14 {
        let mut tuner = Tuner::new(cube(2), history, Settings::new(14).seed(3))?;
        let trial = tuner.ask()?.unwrap();
        tuner.tell(&trial, objective(&trial))?;
        history = tuner.history().clone();
    }
    assert!(
        whole
            .history()
            .records()
            .iter()
            .map(|own| &own.parameters)
            .eq(history.records().iter().map(|own| &own.parameters))
    );
    Ok(())
}

fn any_parameter() -> impl Strategy<Value = Parameter> {
    prop_oneof![
        (-1e6..1e6, prop_oneof![Just(0.0), 0.0..1e-9, 0.0..1e9])
            .prop_map(|(min, width): (f64, f64)| Parameter::real(min, min + width)),
        (-90..90, 0..10).prop_map(|(power, decades)| Parameter::log_real(
            10_f64.powi(power),
            10_f64.powi(power + decades)
        )),
        (-5_i64..5, 0..50_u32).prop_map(|(min, bits)| Parameter::int(min, min + (1_i64 << bits) - 1)),
        (1_i64..5, 0..49_u32).prop_map(|(min, bits)| Parameter::log_int(min, min + (1_i64 << bits) - 1)),
        (-50_i64..50, 0_i64..99, 1_i64..40).prop_map(|(min, width, step)| Parameter::stepped_int(
            min,
            min + width,
            step
        )),
        (1..5).prop_map(|count| Parameter::categorical((0..count).map(|k| format!("{k}")))),
        (1..5).prop_map(|count| Parameter::categorical((0..count).map(|k| 0.5 * f64::from(k)))),
    ]
}

proptest! {
    #![proptest_config(seeded(1, 40))]

    #[test]
    fn every_proposal_is_in_range(parameters in prop::collection::vec(any_parameter(), 1..4), seed: u64) {
        let problem = parameters.iter().enumerate().fold(Problem::new("any"), |problem, (k, own)| problem.parameter(format!("p{k}"), own.clone()));
        let tuner = tuned(problem, History::new(), Settings::new(7).seed(seed), |trial| trial.to_string().len() as f64);
        prop_assert_eq!(tuner.evaluations(0), 7);
        for record in tuner.history().records() {
            prop_assert!(record.parameters.iter().zip(&parameters).all(|((_, value), own)| own.contains(value)), "{record:?}");
        }
    }

    #[test]
    fn no_constraint_panics(words in prop::collection::vec(prop::sample::select(&[
        "n", "2", "0", "-", "**", "*", "//", "%", "<", "==", "and", "not", "(", ")", "[", "]", ",", "'a'", "max", "in", "1e308", "|", ".",
    ][..]), 0..9)) {
        let problem = Problem::new("any").parameter("n", Parameter::int(-2, 2)).constraint(words.join(" "));
        if let Err(error) = Tuner::new(problem, History::new(), Settings::new(1)) {
            prop_assert!(error.to_string().contains("constraint"), "{error}");
        }
    }
}
