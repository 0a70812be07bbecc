//! The network on a device.

mod stack;

use einkorn::prelude::*;

pub use self::stack::Dropout;
use self::stack::Stack;
use crate::data::{Inputs, Sample};
use crate::{Architecture, Array, Result};

pub struct Network {
    pub space: AnySpace,
    pub architecture: Architecture,
    pub parameters: Array<f32, 1>,
    /// Each kind's features, by cell or drug.
    tables: Vec<Array<f32, 2>>,
    towers: Vec<Stack>,
    head: Stack,
    samples: Array<Sample, 1>,
    /// The samples of the last pass. The other columns repeat the first cell and drug, and have no loss.
    live: usize,
}

impl Network {
    pub fn new(
        space: AnySpace,
        architecture: &Architecture,
        parameters: &[f32],
        inputs: &Inputs,
        batch: usize,
    ) -> Result<Self> {
        let mut stacks = architecture.stacks();
        let head = Stack::new(&space, stacks.pop().expect("there is a head"), [1, batch], true)?;
        let tower = |(kind, layers)| {
            Stack::new(
                &space,
                layers,
                [if kind == 0 { 1 } else { architecture.setting.drugs() }, batch],
                false,
            )
        };
        let table = |(values, &width): (&Vec<f32>, &usize)| {
            View::from_slice(&space, "features", Shape::right([values.len() / width, width]), values)
        };
        Ok(Self {
            architecture: architecture.clone(),
            parameters: View::from_slice(&space, "parameters", [parameters.len()], parameters)?,
            tables: inputs.tables.iter().zip(&architecture.widths).map(table).collect::<Result<_, _>>()?,
            towers: stacks.into_iter().enumerate().map(tower).collect::<Result<_>>()?,
            head,
            samples: View::zeros(&space, "samples", [batch])?,
            live: 0,
            space,
        })
    }

    pub fn batch(&self) -> usize {
        self.samples.len()
    }

    /// At most a batch of samples.
    pub fn forward(&mut self, given: &[Sample], dropout: Dropout) -> Result<()> {
        let batch = self.batch();
        let Self { space, architecture, parameters, tables, towers, head, samples, live } = self;
        let mut padded = given.to_vec();
        padded.resize(batch, Sample::default());
        samples.copy_from(&ViewRef::new("samples", [batch], &padded)?)?;
        *live = given.len();

        for (kind, (tower, table)) in towers.iter_mut().zip(tables).enumerate() {
            let input = &mut tower.values[0];
            let [width, columns] = input.extents();
            let look_up = kernel!(|[feature, column]| {
                let sample = samples[if column < batch { column } else { column - batch }];
                let row = if kind == 0 { sample.cell } else { sample.drugs[usize::from(column >= batch)] };
                input[[feature, column]] = table[[row as usize, feature]];
            });
            space.parallel_for("look up", [0..width, 0..columns], look_up)?;
            tower.forward(space, parameters, dropout)?;
            for drug in 0..columns / batch {
                let output = tower.values[tower.depth()].subview((.., drug * batch..(drug + 1) * batch))?;
                head.values[0].subview_mut((architecture.joint(kind, drug), ..))?.copy_from(&output)?;
            }
        }
        let joint = &mut head.values[0];
        let doses = kernel!(|[drug, column]| joint[[drug, column]] = samples[column].doses[drug]);
        space.parallel_for("doses", [0..architecture.setting.doses(), 0..batch], doses)?;
        head.forward(space, parameters, dropout)
    }

    /// Those of the last pass.
    pub fn predictions(&self) -> Result<Vec<f32>> {
        Ok(self.head.values[self.head.depth()].subview((0, ..self.live))?.to_vec()?)
    }

    /// Gives the last pass's sum of squared errors, and sets the gradient to `weight` times that sum's.
    pub fn backward(&mut self, weight: f32, dropout: f32, gradient: &mut Array<f32, 1>) -> Result<f32> {
        let batch = self.batch();
        let live = self.live;
        let Self { space, architecture, parameters, towers, head, samples, .. } = self;
        let depth = head.depth();
        let output = head.values[depth].subview((0, ..))?;
        let mut delta = head.deltas[depth].subview_mut((0, ..))?;
        let compare = kernel!(|column| {
            let error = if column < live { output[column] - samples[column].target } else { 0.0 };
            delta[column] = 2.0 * weight * error;
            error * error
        });
        let loss = space.parallel_reduce("loss", 0..batch, Sum, compare)?;
        head.backward(space, parameters, gradient, dropout)?;
        for (kind, tower) in towers.iter_mut().enumerate() {
            let last = tower.deltas.last_mut().expect("a tower has a layer");
            for drug in 0..last.extent(1) / batch {
                let part = head.deltas[0].subview((architecture.joint(kind, drug), ..))?;
                last.subview_mut((.., drug * batch..(drug + 1) * batch))?.copy_from(&part)?;
            }
            tower.backward(space, parameters, gradient, dropout)?;
        }
        Ok(loss)
    }

    /// For any number of samples, the first of which has the place that `dropout` says.
    pub fn predict(&mut self, samples: &[Sample], dropout: Dropout) -> Result<Vec<f32>> {
        let mut all = Vec::with_capacity(samples.len());
        for samples in samples.chunks(self.batch()) {
            self.forward(samples, Dropout { first: dropout.first + all.len(), ..dropout })?;
            all.extend(self.predictions()?);
        }
        Ok(all)
    }
}
