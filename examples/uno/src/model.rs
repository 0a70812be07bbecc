//! A network's parameters, with all that it takes to use them.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::architecture::KINDS;
use crate::archive::{self, Archive, Tensor};
use crate::data::{Layout, Origin, Preparation, Scaling};
use crate::error::require;
use crate::{Architecture, Dataset, Features, Reading, Result, Stream, Synthetic};

/// The deviation of a normal number that is cut off at ±2.
const TRUNCATED_DEVIATION: f64 = 0.879_625_661_034_239_8;

/// An architecture, its parameters, and the scaling of its features.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) architecture: Architecture,
    pub(crate) parameters: Vec<f32>,
    pub(crate) preparation: Preparation,
    pub(crate) synthetic: Option<Synthetic>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Description {
    architecture: Architecture,
    synthetic: Option<Synthetic>,
    /// The names of each kind's features.
    columns: Vec<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<Origin>,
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
        let mut parameters = vec![0.0; architecture.parameters()?];
        let mut random = Stream::Weights.of(seed);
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
        Ok(Self {
            architecture,
            parameters,
            preparation: data.preparation.clone(),
            synthetic: data.synthetic,
        })
    }

    /// Reads a model, or the one in a checkpoint.
    pub fn read(path: &Path) -> Result<Self> {
        Self::from_archive(&Archive::read(path)?)
    }

    pub(crate) fn from_archive(archive: &Archive<'_>) -> Result<Self> {
        let Description { architecture, synthetic, columns, origin } = archive.description()?;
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
        let scalings = columns.into_iter().zip(KINDS).map(scaling).collect::<Result<_>>()?;
        Ok(Self { architecture, parameters, preparation: Preparation { scalings, origin }, synthetic })
    }

    /// Reads the features that it needs from a folder. Of several files of genes, it takes the kind that it was trained on.
    pub fn read_features(&self, folder: &Path, reading: Reading<'_>) -> Result<Features> {
        Layout::of(folder).features(self.architecture.setting, self.preparation.genes(), reading)
    }

    /// The file, in the format of safetensors.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        archive::to_bytes(self.version(), &self.description(), self.tensors())
    }

    /// A model of version 1 stays one, since it cannot make up for what it lacks.
    pub(crate) fn version(&self) -> u32 {
        if self.preparation.origin.is_some() { 2 } else { 1 }
    }

    pub(crate) fn description(&self) -> Description {
        let Preparation { scalings, origin } = &self.preparation;
        Description {
            architecture: self.architecture.clone(),
            synthetic: self.synthetic,
            columns: scalings.iter().map(|scaling| scaling.columns.clone()).collect(),
            origin: origin.clone(),
        }
    }

    pub(crate) fn tensors(&self) -> impl Iterator<Item = Tensor<'_>> {
        let scalings = self.preparation.scalings.iter().zip(KINDS);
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

    /// The name of the benchmark's split that it was trained on, if any.
    pub fn split(&self) -> Option<&str> {
        self.preparation.origin.as_ref()?.split.as_deref()
    }

    /// The data that it was made for, if those were made up.
    pub fn synthetic(&self) -> Option<Synthetic> {
        self.synthetic
    }
}

pub(crate) fn require_dropout(rate: f32) -> Result<()> {
    require((0.0..1.0).contains(&rate), || {
        format!("the dropout must be at least 0 and below 1, but is {rate}")
    })
}
