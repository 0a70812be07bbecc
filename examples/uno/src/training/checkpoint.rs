//! All that a run needs to go on.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Progress, Training};
use crate::archive::{self, Archive};
use crate::model::Description;
use crate::{Dataset, Model, Reading, Result};

/// A model, and the state of its training on every rank.
#[derive(Clone, Debug)]
pub struct Checkpoint {
    pub(super) model: Model,
    pub(super) run: Run,
    /// Each vector of the optimiser's, for one rank after another if they differ.
    pub(super) state: Vec<Vec<f32>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Run {
    pub training: Training,
    pub ranks: usize,
    /// The digest of the data, in hexadecimal.
    pub data: String,
    pub progress: Progress,
}

impl Run {
    /// The name of each vector of the state, and how many ranks have one of their own.
    pub fn vectors(&self) -> Vec<(&'static str, usize)> {
        match self.training.compression {
            None => vec![("state.second_moment", 1), ("state.first_moment", 1)],
            Some(_) => vec![
                ("state.second_moment", 1),
                ("state.velocity", self.ranks),
                ("state.residual", self.ranks),
            ],
        }
    }
}

#[derive(Serialize)]
struct Both<'a> {
    #[serde(flatten)]
    model: Description,
    run: &'a Run,
}

#[derive(Deserialize)]
struct Rest {
    run: Option<Run>,
}

impl Checkpoint {
    /// Reads what [`to_bytes`](Self::to_bytes) made.
    pub fn read(path: &Path) -> Result<Self> {
        let archive = Archive::read(path)?;
        let model = Model::from_archive(&archive)?;
        let Rest { run } = archive.description()?;
        let run = run.ok_or_else(|| {
            archive.error("it is a model without the state of its training, which only a checkpoint has")
        })?;
        run.training.check().map_err(|error| archive.error(error))?;
        let state = run
            .vectors()
            .into_iter()
            .map(|(name, copies)| archive.tensor(name, &[copies, model.parameters.len()]));
        Ok(Self { state: state.collect::<Result<_>>()?, model, run })
    }

    /// The file, which also serves as a model.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let tensor = |((name, copies), vector): ((&str, _), _)| {
            (name.to_owned(), vec![copies, self.model.parameters.len()], vector)
        };
        let state = self.run.vectors().into_iter().zip(self.state.iter().map(Vec::as_slice)).map(tensor);
        archive::to_bytes(
            self.model.version(),
            &Both { model: self.model.description(), run: &self.run },
            self.model.tensors().chain(state),
        )
    }

    /// Reads a folder as the run did, for [`Trainer::resume`](crate::Trainer::resume).
    pub fn read_data(&self, folder: &Path, reading: Reading<'_>) -> Result<Dataset> {
        let Model { architecture, preparation, .. } = &self.model;
        Dataset::read_again(folder, architecture.setting, self.run.training.seed, preparation, reading)
    }

    /// The model so far.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The run's settings.
    pub fn training(&self) -> &Training {
        &self.run.training
    }

    /// Moves the run's end, on which none of its steps depends.
    pub fn set_epochs(&mut self, epochs: u32) {
        self.run.training.epochs = epochs;
    }
}
