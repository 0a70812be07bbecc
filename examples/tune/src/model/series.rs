//! Observations, as the tuner keeps them and as a Gaussian process takes them.

use einkorn_gp::{Observations, Points};

use crate::Result;

/// One task's observations of one objective.
#[derive(Clone, Debug, Default)]
pub(crate) struct Series {
    pub features: Vec<Vec<f64>>,
    pub values: Vec<f64>,
}

impl Series {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn map(&self, change: impl Fn(f64) -> f64) -> Self {
        Self { features: self.features.clone(), values: self.values.iter().copied().map(change).collect() }
    }

    /// At most so many: the best third, and others from all through the history.
    pub fn thinned(self, most: usize) -> Self {
        if self.len() <= most {
            return self;
        }
        let mut order: Vec<_> = (0..self.len()).collect();
        order.sort_by(|&a, &b| self.values[a].total_cmp(&self.values[b]));
        let (best, rest) = order.split_at_mut(most / 3);
        rest.sort_unstable();
        let others = most - best.len();
        let kept = best.iter().copied().chain((0..others).map(|k| rest[k * rest.len() / others]));
        kept.map(|k| (self.features[k].clone(), self.values[k])).collect()
    }
}

impl FromIterator<(Vec<f64>, f64)> for Series {
    fn from_iter<I: IntoIterator<Item = (Vec<f64>, f64)>>(pairs: I) -> Self {
        let (features, values) = pairs.into_iter().unzip();
        Self { features, values }
    }
}

pub(super) fn points(features: &[Vec<f64>], tasks: Vec<usize>) -> Result<Points> {
    Ok(Points::new(features.first().map_or(1, Vec::len), features.concat())?.with_tasks(tasks)?)
}

/// Each series is a task.
pub(super) fn observations(series: &[Series]) -> Result<Observations> {
    let features: Vec<_> = series.iter().flat_map(|own| own.features.iter().cloned()).collect();
    let tasks = series.iter().enumerate().flat_map(|(task, own)| vec![task; own.len()]).collect();
    let values = series.iter().flat_map(|own| own.values.iter().copied()).collect();
    Ok(Observations::new(points(&features, tasks)?, values)?)
}
