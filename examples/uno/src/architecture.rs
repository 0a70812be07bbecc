//! The network's shape.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::require;

pub(crate) const MAX_WIDTH: usize = 1 << 20;
const MAX_LAYERS: usize = 64;
/// The kinds of features, each of which has a tower.
pub(crate) const KINDS: [&str; 3] = ["genes", "descriptors", "fingerprints"];

/// What is predicted, and from what.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Setting {
    /// Growth under two drugs at their doses. A lone drug fills both slots
    Pairs,
    /// Growth under one drug at a dose
    Single,
    /// The area under one drug's dose-response curve, without fingerprints
    Auc,
}

impl Setting {
    pub(crate) fn drugs(self) -> usize {
        if self == Self::Pairs { 2 } else { 1 }
    }

    pub(crate) fn doses(self) -> usize {
        if self == Self::Auc { 0 } else { self.drugs() }
    }

    /// It uses this many of the kinds.
    pub(crate) fn kinds(self) -> usize {
        if self == Self::Auc { 2 } else { 3 }
    }
}

/// A tower of dense ReLU layers for each kind of feature, which both drugs share, and a head on their outputs and the doses.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Architecture {
    /// The inputs and the target.
    pub setting: Setting,
    /// The numbers of genes, descriptors and fingerprint bits.
    pub widths: [usize; 3],
    /// The units in each layer of a tower.
    pub tower: Vec<usize>,
    /// The units in each hidden layer of the head.
    pub head: Vec<usize>,
}

/// A dense layer. Its weights, by output and input, and then its biases are a run of the parameters.
#[derive(Clone, Debug)]
pub(crate) struct Layer {
    pub name: String,
    pub inputs: usize,
    pub outputs: usize,
    pub start: usize,
}

impl Layer {
    pub fn weights(&self) -> Range<usize> {
        self.start..self.start + self.inputs * self.outputs
    }

    pub fn biases(&self) -> Range<usize> {
        self.weights().end..self.weights().end + self.outputs
    }
}

impl Architecture {
    /// CANDLE's, with 1,000 units in each layer.
    pub fn new(setting: Setting, widths: [usize; 3]) -> Self {
        Self::of_units(setting, widths, 1000)
    }

    /// The same layers with 64 units.
    pub fn small(setting: Setting, widths: [usize; 3]) -> Self {
        Self::of_units(setting, widths, 64)
    }

    fn of_units(setting: Setting, widths: [usize; 3], units: usize) -> Self {
        Self {
            setting,
            widths,
            tower: vec![units; 3],
            head: vec![units; if setting == Setting::Auc { 5 } else { 3 }],
        }
    }

    /// The number of weights and biases.
    pub fn parameters(&self) -> Result<usize> {
        let mut widths = self.widths[..self.setting.kinds()].iter().chain(&self.tower).chain(&self.head);
        require(widths.all(|width| (1..=MAX_WIDTH).contains(width)), || {
            format!("each width must be from 1 to {MAX_WIDTH}")
        })?;
        let (towers, heads) = (self.tower.len(), self.head.len());
        require((1..=MAX_LAYERS).contains(&towers) && heads <= MAX_LAYERS, || {
            format!("a tower has from 1 to {MAX_LAYERS} layers, and the head at most as many")
        })?;
        let count = self.stacks().concat().last().map_or(0, |last| last.biases().end);
        require(u32::try_from(count).is_ok(), || {
            format!("the network has {count} parameters, and the limit is 2^32")
        })?;
        Ok(count)
    }

    /// The layers of each tower, and last those of the head. The widths are within their limits.
    pub(crate) fn stacks(&self) -> Vec<Vec<Layer>> {
        let kinds = self.setting.kinds();
        let mut start = 0;
        let mut stack = |name: &str, mut inputs: usize, units: &[usize]| -> Vec<Layer> {
            let layer = |(number, &outputs)| {
                let layer = Layer { name: format!("{name}.{number}"), inputs, outputs, start };
                (inputs, start) = (outputs, layer.biases().end);
                layer
            };
            units.iter().enumerate().map(layer).collect()
        };
        let mut stacks: Vec<_> =
            (0..kinds).map(|kind| stack(KINDS[kind], self.widths[kind], &self.tower)).collect();
        stacks.push(stack(
            "head",
            self.joint(kinds - 1, self.setting.drugs() - 1).end,
            &[&self.head[..], &[1]].concat(),
        ));
        stacks
    }

    /// Where a tower's output for a drug is among the head's inputs.
    pub(crate) fn joint(&self, kind: usize, drug: usize) -> Range<usize> {
        let units = self.tower[self.tower.len() - 1];
        let place = kind + drug * (self.setting.kinds() - 1);
        self.setting.doses() + place * units..self.setting.doses() + (place + 1) * units
    }

    /// The name, the shape and the run of the parameters of each tensor, as PyTorch's linear layers have them.
    pub(crate) fn tensors(&self) -> impl Iterator<Item = (String, Vec<usize>, Range<usize>)> {
        self.stacks().into_iter().flatten().flat_map(|layer| {
            [
                (format!("{}.weight", layer.name), vec![layer.outputs, layer.inputs], layer.weights()),
                (format!("{}.bias", layer.name), vec![layer.outputs], layer.biases()),
            ]
        })
    }
}
