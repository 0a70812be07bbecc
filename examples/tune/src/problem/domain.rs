//! Several parameters together, as a search and a model see them.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{Parameter, Values};

/// The length of a category's mark among the features. Two categories are then as far apart as a range's ends.
const MARK: f64 = std::f64::consts::FRAC_1_SQRT_2;

/// A configuration has a *place*, with one number from 0 to 1 for each parameter, and *features*, where a category
/// with no order has one for each of its values.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Domain(pub IndexMap<String, Parameter>);

impl Domain {
    /// The least that holds those of some values which have the first one's names.
    pub fn spanning<'a>(all: impl Iterator<Item = &'a Values> + Clone) -> Self {
        let Some(first) = all.clone().next() else { return Self::default() };
        let alike = all.filter(|values| values.has_names(first.names()));
        let parameter = |name| Parameter::spanning(alike.clone().filter_map(move |values| values.get(name)));
        Self(first.names().map(|name| (name.to_owned(), parameter(name))).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn contains(&self, values: &Values) -> bool {
        values.has_names(self.names())
            && self
                .0
                .iter()
                .all(|(name, parameter)| values.get(name).is_some_and(|value| parameter.contains(value)))
    }

    /// Every configuration, if there are no more than this.
    pub fn all(&self, most: u64) -> Option<impl Iterator<Item = Values>> {
        let counts: Vec<_> = self.0.values().map(Parameter::count).collect::<Option<_>>()?;
        let total = counts
            .iter()
            .try_fold(1_u64, |total, &count| total.checked_mul(count).filter(|&total| total <= most))?;
        Some((0..total).map(move |mut rest| {
            let digit = |((name, parameter), &count): ((&String, &Parameter), &u64)| {
                let value = parameter.nth(rest % count);
                rest /= count;
                (name.clone(), value)
            };
            self.0.iter().zip(&counts).map(digit).collect()
        }))
    }

    pub fn at(&self, place: &[f64]) -> Values {
        self.0.iter().zip(place).map(|((name, parameter), &at)| (name.clone(), parameter.at(at))).collect()
    }

    pub fn place(&self, values: &Values) -> Option<Vec<f64>> {
        let place = self.0.iter().map(|(name, parameter)| parameter.place(values.get(name)?));
        values.has_names(self.names()).then(|| place.collect())?
    }

    /// The place of the configuration at a place.
    pub fn snapped(&self, place: &[f64]) -> Vec<f64> {
        self.0
            .values()
            .zip(place)
            .map(|(parameter, &at)| parameter.place(&parameter.at(at)).unwrap_or(at))
            .collect()
    }

    /// The features of a place that is some configuration's own.
    pub fn features(&self, place: &[f64]) -> Vec<f64> {
        let mut features = Vec::with_capacity(place.len());
        for (parameter, &at) in self.0.values().zip(place) {
            match parameter.unordered().map(<[_]>::len) {
                Some(count @ 3..) => {
                    let own = (at * count as f64) as usize;
                    features.extend((0..count).map(|category| if category == own { MARK } else { 0.0 }));
                }
                Some(2) => features.push(at.round()),
                _ => features.push(at),
            }
        }
        features
    }

    pub fn features_of(&self, values: &Values) -> Option<Vec<f64>> {
        Some(self.features(&self.place(values)?))
    }
}
