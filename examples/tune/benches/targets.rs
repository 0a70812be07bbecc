//! The figures of `docs/applications/tune.md`, and random search beside the tuner. Arguments pick them by name, and a number is the count of seeds.

#[path = "../tests/tune/functions.rs"]
mod functions;

use std::time::Instant;

use einkorn::linalg;
use einkorn::prelude::*;
use einkorn_tune::{History, KernelTuner, Method, Settings, Transfer, Tuner, time};

use self::functions::*;

fn single(seeds: u64) {
    type Function = fn(&[f64]) -> f64;
    let functions: [(_, _, Function); 4] = [
        ("demo, t = 1", 1, |x| demo(1.0, x[0])),
        ("demo, t = 6", 1, |x| demo(6.0, x[0])),
        ("Branin", 2, branin),
        ("Hartmann-6", 6, hartmann),
    ];
    for (name, axes, function) in functions {
        let [tuner, random] = [Method::Bayesian, Method::Random].map(|method| {
            let best = |budget, seed| {
                least(
                    &tuned(
                        cube(axes),
                        History::new(),
                        Settings::new(budget).seed(seed).method(method),
                        |trial| function(&place(trial)),
                    ),
                    0,
                )
            };
            [20, 50].map(|budget| median(seeds, |seed| best(budget, seed)))
        });
        println!("{name}, after 20 and 50: {tuner:.4?}, and random search {random:.4?}");
    }
}

fn multitask(seeds: u64) {
    for tasks in
        [[0.0, 0.5, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0], std::array::from_fn(|k| 0.5 * k as f64)]
    {
        let together = median(seeds, |seed| {
            let tuner = tuned(demos(&tasks), History::new(), Settings::new(20).seed(seed), demo_of);
            (0..10).map(|task| least(&tuner, task)).sum::<f64>() / 10.0
        });
        let alone = |seed, k: usize| {
            least(
                &tuned(
                    demos(&[tasks[k]]),
                    History::new(),
                    Settings::new(20).seed(10 * seed + k as u64),
                    demo_of,
                ),
                0,
            )
        };
        let apart = median(seeds, |seed| (0..10).map(|k| alone(seed, k)).sum::<f64>() / 10.0);
        println!("mean best of the tasks {tasks:?}: {together:.4} together, and {apart:.4} apart");
    }
}

fn transfer(seeds: u64) {
    let cases: [(f64, &[f64]); 6] = [
        (1.0, &[0.9, 1.1]),
        (3.0, &[2.9, 3.1]),
        (6.0, &[5.9, 6.1]),
        (1.0, &[0.5, 1.5]),
        (3.0, &[2.5, 3.5]),
        (6.0, &[5.5, 6.5]),
    ];
    for (task, neighbours) in cases {
        let source = |seed| {
            tuned(
                demos(neighbours),
                History::new(),
                Settings::new(50).seed(1000 + seed).transfer(Transfer::None),
                demo_of,
            )
        };
        let sources: Vec<_> = (0..seeds).map(source).collect();
        let best = |transfer, budget| {
            median(seeds, |seed| {
                let settings = Settings::new(budget)
                    .seed(seed)
                    .transfer(transfer)
                    .source(sources[seed as usize].history());
                least(&tuned(demos(&[task]), History::new(), settings, demo_of), 0)
            })
        };
        let with = [5, 10].map(|budget| best(Transfer::Lcm, budget));
        let without = [10, 20].map(|budget| best(Transfer::None, budget));
        println!(
            "t = {task} beside {neighbours:?}: {with:.4?} after 5 and 10, and alone {without:.4?} after 10 and 20"
        );
    }
}

fn sobol(seeds: u64) {
    for method in [Method::Random, Method::Bayesian] {
        let error = median(seeds, |seed| ishigami_error(Settings::new(300).seed(seed).method(method)));
        println!("greatest error in Ishigami's indices, from 300 {method:?} evaluations: {error:.4}");
    }
}

fn proposal(seeds: u64) {
    let seconds = median(seeds, |seed| {
        let earlier = tuned(
            cube(6),
            History::new(),
            Settings::new(200 + seed as usize % 2).seed(seed).method(Method::Random),
            |trial| hartmann(&place(trial)),
        );
        let start = Instant::now();
        Tuner::new(cube(6), earlier.history().clone(), Settings::new(300)).unwrap().ask().unwrap().unwrap();
        start.elapsed().as_secs_f64()
    });
    println!("a proposal from 200 records of 6 parameters: {seconds:.3} s");
}

/// Every configuration is timed in each of several passes, so that a slow spell of the machine falls on none alone.
fn gemm(seeds: u64) {
    let space = einkorn::auto().unwrap();
    let matrix = || View::from_fn(&space, "matrix", [512, 512], |[i, j]| ((i + j) % 5) as f64).unwrap();
    let (a, b, mut c) = (matrix(), matrix(), matrix());
    let mut workload = || time(&space, || linalg::gemm(&space, 1.0, &a, &b, 0.0, c.view_mut()));
    let mut probe = KernelTuner::new("einkorn/gemm-f64", &mut workload).unwrap();
    let extended = |all: Vec<Vec<usize>>, (_, choices): &(_, &[usize])| {
        all.iter().flat_map(|start| choices.iter().map(move |&next| [start, &[next][..]].concat())).collect()
    };
    let all = probe.lookup().choices().iter().fold(vec![Vec::new()], extended);
    let usual = probe.lookup().usual().to_vec();
    let mut times = vec![f64::INFINITY; all.len()];
    for k in (0..all.len()).cycle().take(10 * all.len()) {
        times[k] = times[k].min(probe.measure(&all[k], 2).unwrap());
    }
    let fastest = times.iter().copied().fold(f64::INFINITY, f64::min);
    let slowest = times.iter().copied().fold(0.0, f64::max);
    let ratio = |values: &[usize]| times[all.iter().position(|own| own == values).unwrap()] / fastest;
    let found = median(seeds, |seed| {
        let tuner = KernelTuner::new("einkorn/gemm-f64", &mut workload).unwrap();
        ratio(&tuner.run(History::new(), Settings::new(30).seed(seed)).unwrap().values)
    });
    println!(
        "gemm of side 512, over the best of all {}: {found:.3} after 30 evaluations, {:.3} untuned, {:.3} at worst",
        all.len(),
        ratio(&usual),
        slowest / fastest
    );
}

fn main() {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let seeds = words.iter().find_map(|word| word.parse().ok()).unwrap_or(10);
    let tables = [
        ("single", single as fn(u64)),
        ("multitask", multitask),
        ("transfer", transfer),
        ("sobol", sobol),
        ("proposal", proposal),
        ("gemm", gemm),
    ];
    let named = |name: &str| words.iter().any(|word| word == name);
    let every = !tables.iter().any(|(name, _)| named(name));
    tables.iter().filter(|(name, _)| every || named(name)).for_each(|(_, table)| table(seeds));
}
