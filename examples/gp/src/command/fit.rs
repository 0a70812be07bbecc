//! `einkorn-gp fit`.

use std::io::{IsTerminal, Write};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum, value_parser};
use einkorn::distributed::Communicator;
use einkorn_cli::{Backend, describe_ranks, files, print_json, tell};
use einkorn_gp::{Fit, Fitted, Kernel, Lcm, Observations, Progress, Stationary};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::columns::{Choice, Columns, locate};
use crate::model::Model;
use crate::parameters::Parameters;

/// Targets this many deviations from zero would spend the kernel on their offset.
const FAR_FROM_ZERO: f64 = 10.0;
/// How often a log gets a line of progress within one climb.
const PAUSE: Duration = Duration::from_secs(10);

#[derive(Args)]
pub struct Options {
    /// The observations
    #[arg(value_name = "TRAIN.csv")]
    train: PathBuf,
    /// The covariance [default: lcm if there is a column of tasks, else matern52]
    #[arg(long, value_name = "K", ignore_case = true)]
    kernel: Option<Family>,
    /// Where to save the model, for `predict`
    #[arg(long, value_name = "MODEL.json")]
    out: Option<PathBuf>,
    #[command(flatten)]
    backend: Backend,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    columns: Choice,
    #[command(flatten)]
    search: Search,
}

#[derive(Args)]
#[command(next_help_heading = "Search")]
struct Search {
    /// The process's mean where there are no observations
    #[arg(long, value_name = "MEAN", default_value = "auto")]
    prior_mean: PriorMean,
    /// The latent functions of the kernel lcm [default: one for each task that has rows]
    #[arg(long, value_name = "Q", value_parser = value_parser!(u16).range(1..=256))]
    latents: Option<u16>,
    /// Limits for a parameter, as in noise=1e-4,1 or lengthscale_0=2,2. May be repeated
    #[arg(long, value_name = "NAME=LOW,HIGH", value_parser = bounds)]
    bounds: Vec<(String, f64, f64)>,
    /// The climbs from random starts, after the first
    #[arg(long, value_name = "N", default_value_t = Fit::RESTARTS, value_parser = value_parser!(u32).range(..=100_000))]
    restarts: u32,
    /// The most iterations of each climb
    #[arg(long, value_name = "N", default_value_t = Fit::ITERATIONS)]
    iterations: u32,
    /// The seed of the random starts
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Family {
    Rbf,
    Matern12,
    Matern32,
    Matern52,
    Lcm,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum PriorMean {
    /// Zero, unless the targets' mean is more than 10 standard deviations from it
    Auto,
    /// Zero, as in `eval`
    Zero,
    /// The mean of each task's targets
    Sample,
}

fn bounds(text: &str) -> Result<(String, f64, f64), &'static str> {
    let parse = || {
        let (name, limits) = text.split_once('=')?;
        let (low, high) = limits.split_once(',')?;
        Some((
            name.trim().replace("lengthscales", "lengthscale"),
            low.trim().parse().ok()?,
            high.trim().parse().ok()?,
        ))
    };
    parse().ok_or("give a name and two numbers, as in noise=1e-4,1")
}

/// All tasks take their means or none does, since a task that is left at zero would seem unlike the others.
fn with_prior_means(observations: Observations, choice: PriorMean) -> Result<Observations> {
    let (tasks, targets) = (0..observations.points().task_count(), observations.targets());
    let moments: Vec<_> =
        tasks.map(|task| observations.moments(task).filter(|_| observations.count(task) > 2)).collect();
    let far = moments.iter().flatten().any(|(mean, variance)| mean.abs() > FAR_FROM_ZERO * variance.sqrt());
    match choice {
        PriorMean::Auto if far => tell(
            "note: the targets are far from zero, so their mean is the prior mean; --prior-mean zero prevents that",
        ),
        PriorMean::Sample => {}
        _ => return Ok(observations),
    }
    let pooled = targets.iter().sum::<f64>() / targets.len() as f64;
    Ok(observations
        .with_prior_means(moments.iter().map(|own| own.map_or(pooled, |(mean, _)| mean)).collect())?)
}

/// The first few of a list.
fn some(items: impl IntoIterator<Item = impl std::fmt::Debug>) -> String {
    let mut words: Vec<_> = items.into_iter().take(13).map(|item| format!("{item:?}")).collect();
    words.get_mut(12).into_iter().for_each(|last| *last = "…".to_owned());
    words.join(", ")
}

/// Says what the observations cannot teach.
fn tell_gaps(columns: &Columns, observations: &Observations) {
    let points = observations.points();
    let fixed =
        (0..points.inputs()).filter(|&input| points.column(input).all(|x| x == points.coordinates()[input]));
    let tasks = |counts: RangeInclusive<usize>| {
        some(
            (0..points.task_count())
                .filter(|&task| columns.task.is_some() && counts.contains(&observations.count(task))),
        )
    };
    let gaps = [
        (some(fixed.map(|input| &columns.inputs[input])), "inputs that never vary, and so are ignored"),
        (tasks(0..=0), "tasks with no rows, which keep their prior"),
        (tasks(1..=9), "tasks with fewer than 10 rows, whose deviations are likely to be too small"),
    ];
    gaps.iter()
        .filter(|(list, _)| !list.is_empty())
        .for_each(|(list, what)| tell(format_args!("note: {what}: {list}")));
}

pub fn run(options: &Options, world: &Communicator, out: &mut impl Write) -> Result<()> {
    let Options { train, search, .. } = options;
    files::require_shared(world, train)?;
    let destination = options
        .out
        .as_deref()
        .filter(|_| world.is_root())
        .map(|path| files::output(path, &[train]))
        .transpose()?;
    let table = options.columns.read(train)?;
    let family = options.kernel.unwrap_or(if options.columns.has_tasks(&table) {
        Family::Lcm
    } else {
        Family::Matern52
    });
    ensure!(family == Family::Lcm || search.latents.is_none(), "--latents goes with the kernel lcm only");
    let (columns, observations) = options.columns.observations(train, &table, family == Family::Lcm)?;
    let observations = with_prior_means(observations, search.prior_mean)?;
    let (stationary, tasks) = (
        |kernel| Parameters::Stationary(Stationary::guess(kernel, &observations)),
        observations.points().task_count(),
    );
    let mut parameters = match family {
        Family::Rbf => stationary(Kernel::Rbf),
        Family::Matern12 => stationary(Kernel::Matern12),
        Family::Matern32 => stationary(Kernel::Matern32),
        Family::Matern52 => stationary(Kernel::Matern52),
        Family::Lcm => {
            let seen = (0..tasks).filter(|&task| observations.count(task) > 0).count();
            Parameters::Lcm(Lcm::guess(tasks, search.latents.map_or(seen, usize::from), &observations)?)
        }
    };

    let space = options.backend.open_on(world)?;
    let name = family.to_possible_value().expect("each kernel has a name");
    let (name, rows, inputs) = (name.get_name(), observations.points().len(), some(&columns.inputs));
    tell(format_args!(
        "fitting {name} to {rows} rows on {}: {:?} from {inputs}",
        describe_ranks(world, &space),
        columns.target
    ));
    tell_gaps(&columns, &observations);
    let fit = Fit::new().restarts(search.restarts).iterations(search.iterations).seed(search.seed);
    let fit = search.bounds.iter().fold(fit, |fit, (name, low, high)| fit.bounds(name, *low, *high));
    let progress = progress(search.restarts + 1, world);
    let fitted = fit.run_divided(world, &space, parameters.covariance_mut(), &observations, progress);
    let fitted = fitted.map_err(|error| locate(error, train, &table))?;
    warn(&fitted);

    let model = Model { columns, parameters, observations };
    let saved = destination.map(|path| model.write(&path)).transpose();
    // The parameters are worth having also if the file could not be written.
    let printed = report(&model, &fitted, options.json, out);
    if saved?.is_none() && !options.json {
        tell("note: nothing is saved; give --out MODEL.json to predict from this fit");
    }
    printed
}

/// A bar on a terminal, and lines in a log.
fn progress(starts: u32, world: &Communicator) -> impl FnMut(Progress) + use<> {
    let style = ProgressStyle::with_template("{bar:24} {elapsed} {msg}").expect("the template is valid");
    let bar =
        ProgressBar::new(starts.into()).with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
    let on_terminal = world.is_root() && std::io::stderr().is_terminal();
    let whose = if world.size() > 1 { "rank 0: " } else { "" };
    let mut told = None::<(u32, Instant)>;
    move |Progress { start, evaluations, log_marginal_likelihood, .. }| {
        let line = format!(
            "{whose}start {} of {starts}, evaluation {evaluations}, best {log_marginal_likelihood:.4}",
            start + 1
        );
        if on_terminal {
            bar.set_position(start.into());
            bar.set_message(line);
        } else if told.is_none_or(|(last, when)| last != start || when.elapsed() > PAUSE) {
            told = Some((start, Instant::now()));
            tell(line);
        }
    }
}

fn warn(fitted: &Fitted) {
    let Fitted { jitter, jittered, evaluations, .. } = fitted;
    if *jitter > 0.0 {
        tell(format_args!(
            "note: added jitter of {jitter:e} times each variance, since the fitted matrix is not positive definite without it"
        ));
    } else if *jittered > 0 {
        tell(format_args!(
            "note: added jitter in {jittered} of {evaluations} evaluations, but the fitted matrix needs none"
        ));
    }
    if !fitted.converged {
        tell("warning: the best climb was still rising at its last iteration; raise --iterations");
    }
}

#[derive(Serialize)]
struct Report<'a> {
    log_marginal_likelihood: f64,
    params: &'a Parameters,
    prior_means: Vec<f64>,
    jitter: f64,
    on_bounds: &'a [String],
    evaluations: u64,
    converged: bool,
    columns: &'a Columns,
}

fn report(model: &Model, fitted: &Fitted, json: bool, out: &mut impl Write) -> Result<()> {
    let &Fitted { log_marginal_likelihood, jitter, evaluations, converged, ref on_bounds, .. } = fitted;
    let (params, columns, prior_means) = (&model.parameters, &model.columns, model.prior_means());
    if json {
        return print_json(
            out,
            &Report {
                log_marginal_likelihood,
                params,
                prior_means,
                jitter,
                on_bounds,
                evaluations,
                converged,
                columns,
            },
        );
    }
    writeln!(out, "log_marginal_likelihood {log_marginal_likelihood:?}\n")?;
    for (name, value) in params.covariance().parameters() {
        let input = name
            .strip_prefix("lengthscale")
            .and_then(|indices| indices.rsplit('_').next()?.parse::<usize>().ok());
        let input = input.map(|input| format!("  of {:?}", columns.inputs[input])).unwrap_or_default();
        writeln!(
            out,
            "{name:20} {value:12.5e}{input}{}",
            if on_bounds.contains(&name) { "  (on a bound)" } else { "" }
        )?;
    }
    for (task, mean) in prior_means.into_iter().enumerate().filter(|&(_, mean)| mean != 0.0) {
        writeln!(out, "{:20} {mean:12.5e}", format!("prior_mean_{task}"))?;
    }
    Ok(())
}
