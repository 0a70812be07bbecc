//! Test functions on the unit cube, for the tests and the benchmark.

use std::f64::consts::{PI, TAU};

use einkorn_tune::{History, Parameter, Problem, Settings, Trial, Tuner, Values};

/// GPTune's.
pub fn demo(t: f64, x: f64) -> f64 {
    let waves: f64 = (1..=3).map(|i| (TAU * x * (t + 2.0).powi(i)).sin()).sum();
    1.0 + (-(x + 1.0).powf(t + 1.0)).exp() * (TAU * x).cos() * waves
}

pub fn branin(place: &[f64]) -> f64 {
    let (x, y) = (15.0 * place[0] - 5.0, 15.0 * place[1]);
    (y - 5.1 / (4.0 * PI * PI) * x * x + 5.0 / PI * x - 6.0).powi(2)
        + 10.0 * (1.0 - 1.0 / (8.0 * PI)) * x.cos()
        + 10.0
}

pub fn hartmann(place: &[f64]) -> f64 {
    let wells = [
        (1.0, [10.0, 3.0, 17.0, 3.5, 1.7, 8.0], [0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886]),
        (1.2, [0.05, 10.0, 17.0, 0.1, 8.0, 14.0], [0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991]),
        (3.0, [3.0, 3.5, 1.7, 10.0, 17.0, 8.0], [0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650]),
        (3.2, [17.0, 8.0, 0.05, 10.0, 0.1, 14.0], [0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381]),
    ];
    let well = |(depth, steepness, centre): &(f64, [f64; 6], [f64; 6])| {
        -depth * (-(0..6).map(|k| steepness[k] * (place[k] - centre[k]).powi(2)).sum::<f64>()).exp()
    };
    wells.iter().map(well).sum()
}

pub fn ishigami(place: &[f64]) -> f64 {
    let [x, y, z] = [0, 1, 2].map(|k| TAU * place[k] - PI);
    x.sin() + 7.0 * y.sin().powi(2) + 0.1 * z.powi(4) * x.sin()
}

/// Its indices of the first order, its total ones, and those of the pairs.
pub const ISHIGAMI: [f64; 9] = [0.3139, 0.4424, 0.0, 0.5576, 0.4424, 0.2437, 0.0, 0.2437, 0.0];

/// The greatest error in those, after this many evaluations.
pub fn ishigami_error(settings: Settings) -> f64 {
    let tuner = tuned(cube(3), History::new(), settings, |trial| ishigami(&place(trial)));
    let own = einkorn_tune::Analysis::new(tuner.history()).sensitivity(&Values::new()).unwrap();
    let indices = own.first.iter().chain(&own.total).chain(own.second.iter().map(|pair| &pair.1));
    assert_eq!(indices.clone().count(), ISHIGAMI.len());
    indices.zip(ISHIGAMI).map(|(index, exact)| (index.value - exact).abs()).max_by(f64::total_cmp).unwrap()
}

pub fn cube(axes: usize) -> Problem {
    (0..axes).fold(Problem::new("cube"), |problem, k| {
        problem.parameter(format!("x{k}"), Parameter::real(0.0, 1.0))
    })
}

/// The demo with these tasks.
pub fn demos(tasks: &[f64]) -> Problem {
    tasks.iter().fold(cube(1), |problem, &t| problem.task(Values::new().with("t", t)))
}

pub fn demo_of(trial: &Trial) -> f64 {
    demo(trial.real("t").unwrap(), place(trial)[0])
}

pub fn place(trial: &Trial) -> Vec<f64> {
    trial.parameters().iter().map(|(_, value)| value.number().unwrap()).collect()
}

pub fn tuned(
    problem: Problem,
    history: History,
    settings: Settings,
    objective: impl Fn(&Trial) -> f64,
) -> Tuner {
    let mut tuner = Tuner::new(problem, history, settings).unwrap();
    tuner.run(|trial| Ok(objective(trial))).unwrap();
    tuner
}

pub fn least(tuner: &Tuner, task: usize) -> f64 {
    tuner.best(task).unwrap().value("y").unwrap()
}

/// Over the seeds from 0.
pub fn median(seeds: u64, of: impl FnMut(u64) -> f64) -> f64 {
    let mut values: Vec<_> = (0..seeds).map(of).collect();
    values.sort_by(f64::total_cmp);
    0.5 * (values[values.len() / 2] + values[(values.len() - 1) / 2])
}
