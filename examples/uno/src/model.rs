//! A network's parameters, with all that it takes to use them.

use std::path::Path;

use einkorn::prelude::*;
use serde::{Deserialize, Serialize};

use crate::architecture::KINDS;
use crate::archive::{self, Archive, Tensor};
use crate::data::{Inputs, Sample, Scaling};
use crate::error::require;
use crate::network::{Dropout, Network};
use crate::{Architecture, Dataset, Error, Features, Query, Result, Stream, Synthetic};

/// The samples in one pass of a prediction.
const BATCH: usize = 64;
/// The deviation of a normal number that is cut off at ±2.
const TRUNCATED_DEVIATION: f64 = 0.879_625_661_034_239_8;

/// An architecture, its parameters, and the scaling of its features.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) architecture: Architecture,
    pub(crate) parameters: Vec<f32>,
    pub(crate) scalings: Vec<Scaling>,
    pub(crate) synthetic: Option<Synthetic>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Description {
    architecture: Architecture,
    synthetic: Option<Synthetic>,
    /// The names of each kind's features.
    columns: Vec<Vec<String>>,
}

impl Model {
    /// For a dataset, with Glorot-normal weights and no bias.
    pub fn new(data: &Dataset, architecture: Architecture, seed: u64) -> Result<Self> {
        require((architecture.setting, architecture.widths) == (data.setting, data.widths()), || {
            format!(
                "the data are for {:?} with widths {:?}, and the network is not",
                data.setting,
                data.widths()
            )
        })?;
        let (mut parameters, mut random) = (vec![0.0; architecture.parameters()?], Stream::Weights.of(seed));
        let mut normals = std::iter::repeat_with(|| <[f32; 2]>::from(random.normal_pair()))
            .flatten()
            .filter(|x| x.abs() <= 2.0);
        for layer in architecture.stacks().concat() {
            let deviation =
                ((2.0 / (layer.inputs + layer.outputs) as f64).sqrt() / TRUNCATED_DEVIATION) as f32;
            parameters[layer.weights()]
                .iter_mut()
                .zip(&mut normals)
                .for_each(|(weight, normal)| *weight = deviation * normal);
        }
        Ok(Self { architecture, parameters, scalings: data.scalings.clone(), synthetic: data.synthetic })
    }

    /// Reads a model, or the one in a checkpoint.
    pub fn read(path: &Path) -> Result<Self> {
        Self::from_archive(&Archive::read(path)?)
    }

    pub(crate) fn from_archive(archive: &Archive<'_>) -> Result<Self> {
        let Description { architecture, synthetic, columns } = archive.description()?;
        architecture.parameters().map_err(|error| archive.error(error))?;
        if !columns
            .iter()
            .map(Vec::len)
            .eq(architecture.widths[..architecture.setting.kinds()].iter().copied())
        {
            return Err(archive.error("the names of its features do not match their numbers"));
        }
        let scaling = |(columns, kind): (Vec<String>, &str)| {
            let numbers =
                archive.tensor(&format!("{kind}.scaling"), &[columns.len(), 3])?.as_chunks().0.to_vec();
            match numbers.iter().all(|&[_, _, spread]| spread > 0.0) {
                true => Ok(Scaling { columns, numbers }),
                false => Err(archive.error(format_args!(
                    "its scaling of the {kind} divides by a number that is not above 0"
                ))),
            }
        };
        let tensors = architecture.tensors().map(|(name, shape, _)| archive.tensor(&name, &shape));
        let parameters = tensors.collect::<Result<Vec<_>>>()?.concat();
        Ok(Self {
            scalings: columns.into_iter().zip(KINDS).map(scaling).collect::<Result<_>>()?,
            architecture,
            parameters,
            synthetic,
        })
    }

    /// The file, in the format of safetensors.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        archive::to_bytes(&self.description(), self.tensors())
    }

    pub(crate) fn description(&self) -> Description {
        let columns = self.scalings.iter().map(|scaling| scaling.columns.clone()).collect();
        Description { architecture: self.architecture.clone(), synthetic: self.synthetic, columns }
    }

    pub(crate) fn tensors(&self) -> impl Iterator<Item = Tensor<'_>> {
        let scalings = self.scalings.iter().zip(KINDS);
        let scalings = scalings.map(|(scaling, kind)| {
            (format!("{kind}.scaling"), vec![scaling.numbers.len(), 3], scaling.numbers.as_flattened())
        });
        self.architecture
            .tensors()
            .map(|(name, shape, run)| (name, shape, &self.parameters[run]))
            .chain(scalings)
    }

    /// Its shape.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// Each layer's weights, by output and input, and then its biases: first the towers' and then the head's.
    pub fn parameters(&self) -> &[f32] {
        &self.parameters
    }

    /// The same, to change.
    pub fn parameters_mut(&mut self) -> &mut [f32] {
        &mut self.parameters
    }

    /// The data that it was made for, if those were made up.
    pub fn synthetic(&self) -> Option<Synthetic> {
        self.synthetic
    }
}

/// A model and features on a device.
pub struct Predictor {
    network: Network,
    inputs: Inputs,
    dropout: Dropout,
}

impl std::fmt::Debug for Predictor {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Predictor")
            .field("architecture", &self.network.architecture)
            .finish_non_exhaustive()
    }
}

impl Predictor {
    /// The features may be of other cells and drugs than the model was trained on. They are scaled as those were.
    pub fn new(space: &(impl Clone + Into<AnySpace>), model: &Model, features: &Features) -> Result<Self> {
        let inputs = features.scaled(&model.scalings)?;
        let network =
            Network::new(space.clone().into(), &model.architecture, &model.parameters, &inputs, BATCH)?;
        Ok(Self { network, inputs, dropout: Dropout::NONE })
    }

    /// Leaves out this share of the hidden units, as CANDLE does at prediction too. Which ones follows from the seed and from
    /// a query's place, where the first of each call has the place `first`.
    pub fn with_dropout(self, rate: f32, seed: u64, first: usize) -> Result<Self> {
        require_dropout(rate)?;
        Ok(Self { dropout: Dropout { rate, seed, step: 0, first }, ..self })
    }

    /// Says why a query cannot be answered, such as an unknown id.
    pub fn check(&self, query: &Query) -> Result<()> {
        self.samples(std::slice::from_ref(query)).map(drop)
    }

    fn samples(&self, queries: &[Query]) -> Result<Vec<Sample>> {
        queries
            .iter()
            .map(|query| {
                query.sample(&self.inputs, self.network.architecture.setting).map_err(Error::Invalid)
            })
            .collect()
    }

    /// Each query's growth as a fraction, or its area. For pairs, a lone drug has half its concentration in each slot.
    pub fn predict(&mut self, queries: &[Query]) -> Result<Vec<f32>> {
        self.network.predict(&self.samples(queries)?, self.dropout)
    }

    /// The mean squared error on queries that have targets, and its derivative by each of the model's parameters.
    pub fn gradient(&mut self, queries: &[Query]) -> Result<(f32, Vec<f32>)> {
        require(!queries.is_empty() && queries.iter().all(|query| query.target.is_some()), || {
            "a gradient needs queries, each with a target".to_owned()
        })?;
        let (samples, network, weight) =
            (self.samples(queries)?, &mut self.network, 1.0 / queries.len() as f32);
        let (mut part, mut loss) =
            (View::zeros(&network.space, "gradient", [network.parameters.len()])?, 0.0);
        let mut total = vec![0.0; part.len()];
        for (number, samples) in samples.chunks(BATCH).enumerate() {
            network
                .forward(samples, Dropout { first: self.dropout.first + number * BATCH, ..self.dropout })?;
            loss += weight * network.backward(weight, self.dropout.rate, &mut part)?;
            total.iter_mut().zip(part.to_vec()?).for_each(|(total, part)| *total += part);
        }
        Ok((loss, total))
    }
}

pub(crate) fn require_dropout(rate: f32) -> Result<()> {
    require((0.0..1.0).contains(&rate), || {
        format!("the dropout must be at least 0 and below 1, but is {rate}")
    })
}
