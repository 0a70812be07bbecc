//! `einkorn-gp fit`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum, value_parser};
use einkorn::distributed::Communicator;
use einkorn_cli::files::{self, Overwrite};
use einkorn_cli::{Backend, Progress, describe_ranks, tell};
use einkorn_gp::{Composite, Fit, Fitted, Lcm, Observations, Shape, Stationary};

use crate::choice::Choice;
use crate::columns::{Columns, locate};
use crate::formula::Formula;
use crate::model::Model;
use crate::parameters::Parameters;
use crate::report;

/// Targets this many deviations from zero would spend the kernel on their offset.
const FAR_FROM_ZERO: f64 = 10.0;
/// The parts in which the progress of one restart, or of the sampling, is counted.
const PARTS: f64 = 1000.0;

#[derive(Args)]
pub struct Options {
    /// The observations
    #[arg(value_name = "TRAIN.csv")]
    train: PathBuf,
    /// The covariance [default: lcm if there is a column of tasks, else matern52]
    ///
    /// It is lcm, or one of rbf, matern12, matern32, matern52, rq, periodic, linear and constant, or sums and products of
    /// those. Each may name its columns, as in 'rbf + rbf(date) * periodic(date, period=365.25)'
    #[arg(long, value_name = "K", value_parser = family)]
    kernel: Option<Family>,
    /// Where to save the model, for `predict`
    #[arg(long, value_name = "MODEL.json")]
    out: Option<PathBuf>,
    #[command(flatten)]
    overwrite: Overwrite,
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
    /// The optimiser's runs from random starts, after the first
    #[arg(long, value_name = "N", default_value_t = Fit::RESTARTS, value_parser = value_parser!(u32).range(..=100_000))]
    restarts: u32,
    /// The most iterations of each run
    #[arg(long, value_name = "N", default_value_t = Fit::ITERATIONS)]
    iterations: u32,
    /// The seed of the random starts
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

#[derive(Clone)]
struct Family {
    name: String,
    /// `None` for lcm.
    formula: Option<Formula>,
}

fn family(text: &str) -> Result<Family> {
    let formula = (!text.trim().eq_ignore_ascii_case("lcm")).then(|| Formula::parse(text)).transpose()?;
    Ok(Family { name: text.trim().to_owned(), formula })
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
    let tasks = 0..observations.points().task_count();
    let targets = observations.targets();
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
    let is_fixed =
        |coordinate: usize| points.column(coordinate).all(|x| x == points.coordinates()[coordinate]);
    let fixed = columns.layout().into_iter().filter(|input| input.coordinates.clone().all(is_fixed));
    let unseen = (0..points.task_count()).filter(|&task| observations.count(task) == 0);
    let gaps = [
        (some(fixed.map(|input| input.name)), "inputs that never vary, and so are ignored"),
        (some(unseen), "tasks with no rows, which keep their prior"),
    ];
    gaps.iter()
        .filter(|(list, _)| !list.is_empty())
        .for_each(|(list, what)| tell(format_args!("note: {what}: {list}")));
}

impl Search {
    /// The parameters from which the first run starts, and the search.
    fn start(
        &self,
        family: &Family,
        columns: &Columns,
        observations: &Observations,
    ) -> Result<(Parameters, Fit)> {
        let mut fit = Fit::new().restarts(self.restarts).iterations(self.iterations).seed(self.seed);
        let parameters = match &family.formula {
            None => {
                let tasks = observations.points().task_count();
                let seen = (0..tasks).filter(|&task| observations.count(task) > 0).count();
                Parameters::Lcm(Lcm::guess(tasks, self.latents.map_or(seen, usize::from), observations)?)
            }
            Some(formula) => match formula.stationary() {
                Some(kernel) => Parameters::Stationary(Stationary::guess(kernel, observations)),
                None => {
                    let mut composite = Composite::guess(formula.factors(columns)?, observations)?;
                    for (term, factor, period) in formula.periods() {
                        composite.terms[term].factors[factor].shape = Shape::Periodic { period };
                        fit = fit.bounds(&format!("period_{term}_{factor}"), period, period);
                    }
                    Parameters::Composite(composite)
                }
            },
        };
        let fit = columns.layout().into_iter().fold(fit, |fit, input| fit.category(input.coordinates));
        Ok((parameters, self.bounds.iter().fold(fit, |fit, (name, low, high)| fit.bounds(name, *low, *high))))
    }
}

pub fn run(options: &Options, world: &Communicator, out: &mut impl Write) -> Result<()> {
    let Options { train, search, columns: choice, .. } = options;
    files::require_shared(world, train)?;
    let destination = options.out.as_deref().filter(|_| world.is_root());
    let destination = destination.map(|path| options.overwrite.keeping(path, &[train], "")).transpose()?;
    let mut table = choice.read(train, None)?;
    let family = match &options.kernel {
        Some(family) => family.clone(),
        None => family(if choice.has_tasks(&table)? { "lcm" } else { "matern52" })?,
    };
    ensure!(family.formula.is_none() || search.latents.is_none(), "--latents goes with the kernel lcm only");
    let columns = choice.columns(&mut table, family.formula.is_none())?;
    let observations = columns.observations(&mut table, &choice.dialect, usize::MAX)?;
    let observations = with_prior_means(observations, search.prior_mean)?;
    let (mut parameters, fit) = search.start(&family, &columns, &observations)?;

    let space = options.backend.open_on(world)?;
    tell(format_args!(
        "fitting {} to {} rows on {}: {:?} from {}",
        family.name,
        observations.points().len(),
        describe_ranks(world, &space),
        columns.target,
        some(&columns.inputs)
    ));
    tell_gaps(&columns, &observations);
    let progress = restart_progress(search.restarts + 1, world);
    let fitted = fit.run_divided(world, &space, parameters.covariance_mut(), &observations, progress);
    let fitted = fitted.map_err(|error| locate(error, &table))?;
    warn(&fitted);

    let mut model = Model { columns, parameters, observations, samples: None };
    let saved = destination.map(|mut destination| {
        let progress = Progress::new("sampling the parameters", PARTS as u64);
        let reach = |share: f64| progress.reach((share * PARTS) as u64);
        model.samples = fit.sample(&space, model.parameters.covariance_mut(), &model.observations, reach)?;
        if model.samples.is_some() {
            tell("note: these rows do not settle the parameters, so the model's deviations allow for that uncertainty too");
        }
        model.write(&mut destination)
    });
    // The parameters are worth having also if the file could not be written.
    let printed =
        if options.json { report::json(&model, &fitted, out) } else { report::text(&model, &fitted, out) };
    if saved.transpose()?.is_none() && !options.json {
        tell("note: nothing is saved; give --out MODEL.json to predict from this fit");
    }
    printed
}

/// Shows the first rank's restarts. One that is under way is taken to need about as many evaluations as the earlier ones did.
fn restart_progress(starts: u32, world: &Communicator) -> impl FnMut(einkorn_gp::Progress) + use<> {
    let ranks = world.size() as u32;
    let progress = Progress::new("fitting", u64::from(starts.div_ceil(ranks)) * PARTS as u64);
    let mut ended = 0;
    let mut earlier = 0;
    move |einkorn_gp::Progress { start, evaluations, log_marginal_likelihood, .. }| {
        if start / ranks > ended {
            ended = start / ranks;
            earlier = evaluations - 1;
        }
        let usual = if ended == 0 { 60.0 } else { earlier as f64 / f64::from(ended) };
        let share = ((evaluations - earlier) as f64 / usual).tanh().min(0.99);
        progress.describe(format!(
            "start {} of {starts}, best likelihood {log_marginal_likelihood:.4}",
            start + 1
        ));
        progress.reach(((f64::from(ended) + share) * PARTS) as u64);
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
        tell("warning: the best run was still rising at its last iteration; raise --iterations");
    }
}
