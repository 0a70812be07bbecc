//! The configurations that a task allows, and the search for the best of them by some score.

use einkorn::random::Philox;
use indexmap::{IndexMap, IndexSet};

use crate::error::invalid;
use crate::model::squared_distance;
use crate::problem::{Constraints, Domain};
use crate::{Result, Values};

/// So few configurations are all scored, every time.
const FEW: usize = 2048;
/// The configurations that are tried in looking for allowed ones, and the number that is enough.
const EFFORT: usize = 300_000;
const ENOUGH: usize = 200;

/// For each parameter up to six, the random places that start a search, and the children of each generation.
const RANDOM: usize = 128;
const CHILDREN: usize = 24;
const GENERATIONS: i32 = 8;
const PARENTS: usize = 8;

#[derive(Clone)]
pub(crate) struct Candidate {
    pub values: Values,
    pub place: Vec<f64>,
    pub features: Vec<f64>,
}

impl Candidate {
    pub fn new(domain: &Domain, values: Values) -> Option<Self> {
        let place = domain.place(&values)?;
        Some(Self { features: domain.features(&place), place, values })
    }
}

/// Allowed configurations to start from, since random ones may hardly ever be.
pub(crate) struct Region {
    known: Vec<Candidate>,
    /// Whether there are no others.
    complete: bool,
}

impl Region {
    pub fn find(
        domain: &Domain,
        constraints: &Constraints,
        task: &Values,
        random: &mut Philox,
    ) -> Result<Self> {
        let mut refused = Vec::new();
        let mut allowed = |values: &Values| {
            let allowed = constraints.allow(task, values);
            refused.extend((!allowed && refused.len() < FEW).then(|| values.clone()));
            allowed
        };
        let mut draws = (0..EFFORT).map(|number| domain.at(&draw(domain.len(), number >= FEW, random)));
        let mut found: Vec<_> = draws.by_ref().take(FEW).filter(&mut allowed).take(ENOUGH).collect();
        let all = domain.all(if found.len() < ENOUGH { EFFORT } else { FEW } as u64);
        let listed = all.is_some();
        match all {
            Some(all) => found = all.filter(&mut allowed).collect(),
            None => found.extend(draws.filter(&mut allowed).take(ENOUGH - found.len()).collect::<Vec<_>>()),
        }
        if found.is_empty() {
            let task_words = if task.is_empty() { String::new() } else { format!(" for the task {task}") };
            let sampled = if listed { String::new() } else { format!(", of {EFFORT} that were tried") };
            return Err(invalid!(
                "no configuration meets the constraints{task_words}{sampled}: {}",
                constraints.explain(task, &refused)
            ));
        }
        let complete = listed && found.len() <= FEW;
        let stride = found.len().div_ceil(FEW);
        let known =
            found.into_iter().step_by(stride).filter_map(|values| Candidate::new(domain, values)).collect();
        Ok(Self { known, complete })
    }

    pub fn known(&self) -> impl Iterator<Item = &Values> {
        self.known.iter().map(|known| &known.values)
    }
}

/// A random place. What tight constraints allow is often in a corner, so a draw may lean to the ends.
fn draw(axes: usize, leaning: bool, random: &mut Philox) -> Vec<f64> {
    let power = if leaning { [1, 1, 4, 16][random.below(4_u32) as usize] } else { 1 };
    let high = [0.0, 0.5, 1.0][random.below(3_u32) as usize];
    let axis = |_| {
        let depth = random.uniform::<f64>().powi(power);
        if random.uniform::<f64>() < high { 1.0 - depth } else { depth }
    };
    (0..axes).map(axis).collect()
}

/// The configurations that have been measured or are under way.
pub(crate) struct Tried<'a> {
    /// Each, and how often.
    pub measured: &'a IndexMap<Values, usize>,
    pub pending: Vec<&'a Values>,
}

impl<'a> Tried<'a> {
    pub fn count(&self, values: &Values) -> usize {
        self.measured.get(values).unwrap_or(&0) + self.pending.iter().filter(|own| **own == values).count()
    }

    fn contains(&self, values: &Values) -> bool {
        self.count(values) > 0
    }

    /// Those under way that have no result yet, each once.
    pub fn unmeasured(&self) -> IndexSet<&'a Values> {
        self.pending.iter().copied().filter(|&own| !self.measured.contains_key(own)).collect()
    }
}

/// A search among the allowed configurations that have not been tried.
pub(crate) struct Search<'a> {
    pub domain: &'a Domain,
    pub constraints: &'a Constraints,
    pub region: &'a Region,
    pub task: &'a Values,
    pub tried: Tried<'a>,
    pub random: Philox,
}

impl Search<'_> {
    pub fn admits(&self, values: &Values) -> bool {
        self.domain.contains(values)
            && !self.tried.contains(values)
            && self.constraints.allow(self.task, values)
    }

    pub fn at(&self, place: &[f64]) -> Option<Candidate> {
        let values = self.domain.at(place);
        (!self.tried.contains(&values) && self.constraints.allow(self.task, &values))
            .then(|| Candidate::new(self.domain, values))?
    }

    fn known(&self) -> impl Iterator<Item = &Candidate> {
        self.region.known.iter().filter(|known| !self.tried.contains(&known.values))
    }

    pub fn is_exhausted(&self) -> bool {
        self.region.complete && self.known().next().is_none()
    }

    fn drawn(&mut self) -> Option<Candidate> {
        let place = draw(self.domain.len(), false, &mut self.random);
        self.at(&place)
    }

    /// Any one, each as likely as another.
    pub fn any(&mut self) -> Option<Candidate> {
        (0..FEW).find_map(|_| self.drawn()).or_else(|| {
            let number = self.random.below(self.known().count().max(1) as u64);
            self.known().nth(number as usize).cloned()
        })
    }

    /// A neighbour, about this far along some axes. A whole number or a category moves if its axis does.
    fn near(&mut self, place: &[f64], reach: f64) -> Option<Candidate> {
        let axes = place.len();
        let random = &mut self.random;
        let sure = random.below(axes as u64) as usize;
        let share = random.uniform::<f64>();
        let mut moved = place.to_vec();
        for (axis, (at, parameter)) in moved.iter_mut().zip(self.domain.0.values()).enumerate() {
            let least = parameter.count().map_or(0.0, |count| 1.0 / count as f64);
            match parameter.unordered() {
                _ if axis != sure && random.uniform::<f64>() > share => {}
                Some(_) if axis == sure || random.uniform::<f64>() < reach => *at = random.uniform(),
                Some(_) => {}
                None => *at += random.normal::<f64>() * if axis == sure { reach.max(least) } else { reach },
            }
        }
        self.at(&moved)
    }

    pub fn nearest(&mut self, place: &[f64]) -> Result<Option<Candidate>> {
        let target = self.domain.features(place);
        match self.at(place) {
            None => self.best(&[place.to_vec()], |all| {
                Ok(all.iter().map(|own| -squared_distance(own, &target)).collect())
            }),
            exact => Ok(exact),
        }
    }

    /// The one of the highest score that is found, by evolution from random places and from some promising ones.
    pub fn best(
        &mut self,
        anchors: &[Vec<f64>],
        score: impl Fn(&[Vec<f64>]) -> Result<Vec<f64>>,
    ) -> Result<Option<Candidate>> {
        let mut brood: Vec<_> = self.known().cloned().collect();
        let effort = self.domain.len().min(6);
        if !self.region.complete {
            brood.extend((0..effort * RANDOM).filter_map(|_| self.drawn()).collect::<Vec<_>>());
            brood.extend(anchors.iter().filter_map(|anchor| self.at(anchor)));
            for anchor in anchors.iter().cycle().take(effort * RANDOM / 2) {
                let reach = 0.3 * 0.01_f64.powf(self.random.uniform());
                brood.extend(self.near(anchor, reach));
            }
        }
        let mut parents: Vec<(f64, Candidate)> = Vec::new();
        for generation in 0..=if self.region.complete { 0 } else { GENERATIONS } {
            for child in 0..if generation == 0 || parents.is_empty() { 0 } else { effort * CHILDREN } {
                let reach = 0.2 * 0.6_f64.powi(generation) * 0.1_f64.powf(self.random.uniform());
                brood.extend(self.near(&parents[child % parents.len()].1.place, reach));
            }
            let features: Vec<_> = brood.iter().map(|own| own.features.clone()).collect();
            let scores = score(&features)?
                .into_iter()
                .map(|score| if score.is_nan() { f64::NEG_INFINITY } else { score });
            parents.extend(scores.zip(brood.drain(..)));
            parents.sort_by(|a, b| b.0.total_cmp(&a.0));
            parents.dedup_by(|a, b| a.1.place == b.1.place);
            parents.truncate(PARENTS);
        }
        Ok(parents.into_iter().next().map(|(_, best)| best))
    }
}
