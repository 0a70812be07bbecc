//! The data.

use crate::Result;
use crate::error::require;

/// The largest input or target. Squares of these, and their sums, stay finite.
pub(crate) const MAX_MAGNITUDE: f64 = 1e100;
pub(crate) const MAX_TASKS: usize = 256;
const MAX_INPUTS: usize = 4096;

/// Places at which a process is observed or predicted. Each has the same number of inputs, and a task.
#[derive(Clone, Debug, PartialEq)]
pub struct Points {
    inputs: usize,
    coordinates: Vec<f64>,
    tasks: Vec<usize>,
}

impl Points {
    /// Points of task 0, each a run of `inputs` coordinates.
    ///
    /// # Errors
    /// Unless there are 1 to 4,096 inputs, whole points, and no number that is NaN or beyond 1e100.
    pub fn new(inputs: usize, coordinates: Vec<f64>) -> Result<Self> {
        require!(
            (1..=MAX_INPUTS).contains(&inputs),
            "there are {inputs} inputs, but there must be 1 to {MAX_INPUTS}"
        );
        let count = coordinates.len();
        require!(count.is_multiple_of(inputs), "{count} coordinates do not make points of {inputs} inputs");
        require_moderate("coordinate", &coordinates)?;
        Ok(Self { inputs, coordinates, tasks: vec![0; count / inputs] })
    }

    /// The same points, each with its task.
    ///
    /// # Errors
    /// Unless there is one for each point, and all are below 256.
    pub fn with_tasks(self, tasks: Vec<usize>) -> Result<Self> {
        require!(tasks.len() == self.len(), "there are {} tasks for {} points", tasks.len(), self.len());
        let points = Self { tasks, ..self };
        require!(
            points.tasks.iter().all(|&task| task < MAX_TASKS),
            "a task's number must be below {MAX_TASKS}"
        );
        Ok(points)
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.tasks.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    /// The number of coordinates of each.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// The coordinates, point by point.
    pub fn coordinates(&self) -> &[f64] {
        &self.coordinates
    }

    /// One input of each point.
    ///
    /// # Panics
    /// If there is no such input.
    pub fn column(&self, input: usize) -> impl Iterator<Item = f64> + Clone {
        assert!(input < self.inputs, "there are {} inputs, so none is number {input}", self.inputs);
        self.coordinates.chunks(self.inputs).map(move |point| point[input])
    }

    /// The task of each point.
    pub fn tasks(&self) -> &[usize] {
        &self.tasks
    }

    /// One more than the highest task, and at least 1.
    pub fn task_count(&self) -> usize {
        self.tasks.iter().max().map_or(1, |last| last + 1)
    }
}

fn require_moderate(what: &str, numbers: &[f64]) -> Result<()> {
    for (place, number) in numbers.iter().enumerate() {
        require!(
            number.abs() <= MAX_MAGNITUDE,
            "{what} {place} is {number:e}, but must be a number within ±1e100"
        );
    }
    Ok(())
}

/// Points, the value that was measured at each, and the process's mean before any was.
#[derive(Clone, Debug, PartialEq)]
pub struct Observations {
    points: Points,
    targets: Vec<f64>,
    prior_means: Vec<f64>,
}

impl Observations {
    /// Observations of a process whose prior mean is zero.
    ///
    /// # Errors
    /// Unless there is a point, each has a target, and no target is NaN or beyond 1e100.
    pub fn new(points: Points, targets: Vec<f64>) -> Result<Self> {
        require!(!points.is_empty(), "there are no observations");
        require!(
            targets.len() == points.len(),
            "there are {} targets for {} points",
            targets.len(),
            points.len()
        );
        require_moderate("target", &targets)?;
        Ok(Self { points, targets, prior_means: Vec::new() })
    }

    /// All that they hold, for a digest.
    pub(crate) fn bits(&self) -> impl Iterator<Item = u64> {
        let numbers = self.points.coordinates().iter().chain(&self.targets).chain(&self.prior_means);
        numbers.map(|number| number.to_bits()).chain(self.points.tasks().iter().map(|&task| task as u64))
    }

    /// The same, with a constant prior mean for each task. Tasks past the last have zero.
    pub fn with_prior_means(self, prior_means: Vec<f64>) -> Result<Self> {
        require_moderate("prior mean", &prior_means)?;
        Ok(Self { prior_means, ..self })
    }

    /// Where the targets were measured.
    pub fn points(&self) -> &Points {
        &self.points
    }

    /// What was measured.
    pub fn targets(&self) -> &[f64] {
        &self.targets
    }

    /// The prior mean of a task.
    pub fn prior_mean(&self, task: usize) -> f64 {
        self.prior_means.get(task).copied().unwrap_or(0.0)
    }

    /// The number of a task's observations.
    pub fn count(&self, task: usize) -> usize {
        self.points.tasks.iter().filter(|&&own| own == task).count()
    }

    /// The mean and the variance of a task's targets, if it has any.
    pub fn moments(&self, task: usize) -> Option<(f64, f64)> {
        let pairs = self.targets.iter().zip(&self.points.tasks);
        moments(pairs.filter(|&(_, &own)| own == task).map(|(&target, _)| target))
    }

    /// A task's mean square about its prior mean, and its variance. Both are positive whatever the data.
    pub(crate) fn magnitudes(&self, task: usize) -> (f64, f64) {
        let (mean, mut variance) = self.moments(task).unwrap_or((self.prior_mean(task), 0.0));
        // So few observations show no spread, and the largest task lends its own.
        if self.count(task) < 3 {
            let largest = (0..self.points.task_count()).max_by_key(|&task| self.count(task));
            variance =
                largest.and_then(|task| self.moments(task)).map_or(variance, |(_, own)| own.max(variance));
        }
        let square = Some((mean - self.prior_mean(task)).powi(2) + variance)
            .filter(|&square| square > 1e-200)
            .unwrap_or(1.0);
        (square, if variance > 1e-20 * square { variance } else { square })
    }

    /// The width of an input's range, and that of its bulk, which a few far points do not stretch. `None` if it does not vary.
    pub(crate) fn widths(&self, input: usize) -> Option<(f64, f64)> {
        let mut column: Vec<_> = self.points.column(input).collect();
        column.sort_by(f64::total_cmp);
        let between = |skipped: usize| {
            Some(column[column.len() - 1 - skipped] - column[skipped]).filter(|&width| width > 1e-90)
        };
        let range = between(0)?;
        Some((range, between(column.len() / 4).map_or(range, |quartiles| range.min(3.0 * quartiles))))
    }
}

fn moments(values: impl Iterator<Item = f64> + Clone) -> Option<(f64, f64)> {
    let count = Some(values.clone().count()).filter(|&count| count > 0)? as f64;
    let mean = values.clone().sum::<f64>() / count;
    Some((mean, values.map(|value| (value - mean).powi(2)).sum::<f64>() / count))
}
