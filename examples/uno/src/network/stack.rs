//! Dense layers, one after another.
//!
//! Values are by unit and then by sample, so that a product streams through the weights once, with the batch in its vectors.

use einkorn::linalg::gemm;
use einkorn::prelude::*;
use einkorn::random::Philox;

use crate::architecture::Layer;
use crate::{Array, Result, Stream};

/// Which units a pass leaves out. That depends on a sample's place in the step, and not on its rank.
#[derive(Clone, Copy)]
pub struct Dropout {
    pub rate: f32,
    pub seed: u64,
    pub step: u64,
    /// The place of the batch's first sample.
    pub first: usize,
}

impl Dropout {
    pub const NONE: Self = Self { rate: 0.0, seed: 0, step: 0, first: 0 };
}

pub struct Stack {
    layers: Vec<Layer>,
    /// Whether the last layer has no ReLU.
    ends_linear: bool,
    batch: usize,
    /// The input, and each layer's output. A drug's tower has the first drug of each sample, and then the second.
    pub values: Vec<Array<f32, 2>>,
    /// The loss's derivative by each of those. A tower's input has none.
    pub deltas: Vec<Array<f32, 2>>,
}

impl Stack {
    pub fn new(
        space: &AnySpace,
        layers: Vec<Layer>,
        [slots, batch]: [usize; 2],
        is_head: bool,
    ) -> Result<Self> {
        let arrays = |label, inputs| -> einkorn::Result<Vec<_>> {
            let widths = std::iter::once(inputs).chain(layers.iter().map(|layer| layer.outputs));
            widths.map(|width| View::zeros(space, label, Shape::right([width, slots * batch]))).collect()
        };
        let values = arrays("values", layers[0].inputs)?;
        let deltas = arrays("deltas", if is_head { layers[0].inputs } else { 0 })?;
        Ok(Self { layers, ends_linear: is_head, batch, values, deltas })
    }

    pub fn depth(&self) -> usize {
        self.layers.len()
    }

    fn is_hidden(&self, number: usize) -> bool {
        !self.ends_linear || number + 1 < self.depth()
    }

    pub fn forward(&mut self, space: &AnySpace, parameters: &Array<f32, 1>, dropout: Dropout) -> Result<()> {
        for (number, layer) in self.layers.iter().enumerate() {
            let is_hidden = self.is_hidden(number);
            let batch = self.batch;
            let [input, output] =
                self.values.get_disjoint_mut([number, number + 1]).expect("each layer has both");
            let weights = parameters.subview(layer.weights())?.reshaped([layer.outputs, layer.inputs])?;
            gemm(space, 1.0, &weights, input, 0.0, output.view_mut())?;

            let biases = parameters.subview(layer.biases())?;
            let all = output.extents().map(|extent| 0..extent);
            let activate = kernel!(|[unit, column]| {
                let sum = output[[unit, column]] + biases[unit];
                output[[unit, column]] = if is_hidden && sum < 0.0 { 0.0 } else { sum };
            });
            space.parallel_for("activate", all.clone(), activate)?;

            let Dropout { rate, seed, step, first } = dropout;
            if is_hidden && rate > 0.0 {
                // Each bias has its own place among the parameters, and so names its unit.
                let stream = Stream::Dropout.number() + layer.biases().start as u64;
                let seed = seed ^ (step >> 32);
                let drop = kernel!(|[unit, column]| {
                    let mut random = Philox::new(seed, stream + unit as u64).substream(step as u32);
                    random.skip((2 * (first + column % batch) + column / batch) as u64);
                    output[[unit, column]] *=
                        if random.uniform::<f32>() < rate { 0.0 } else { 1.0 / (1.0 - rate) };
                });
                space.parallel_for("drop out", all, drop)?;
            }
        }
        Ok(())
    }

    /// From the last of the deltas, sets the others and this stack's part of the gradient.
    pub fn backward(
        &mut self,
        space: &AnySpace,
        parameters: &Array<f32, 1>,
        gradient: &mut Array<f32, 1>,
        dropout: f32,
    ) -> Result<()> {
        for (number, layer) in self.layers.iter().enumerate().rev() {
            let is_hidden = self.is_hidden(number);
            let input = &self.values[number];
            let output = &self.values[number + 1];
            let [earlier, delta] =
                self.deltas.get_disjoint_mut([number, number + 1]).expect("each layer has both");
            let [units, columns] = output.extents();
            if is_hidden {
                let gain = 1.0 / (1.0 - dropout);
                let gate = kernel!(|[unit, column]| delta[[unit, column]] *=
                    if output[[unit, column]] > 0.0 { gain } else { 0.0 });
                space.parallel_for("gate", [0..units, 0..columns], gate)?;
            }
            let mut by_bias = gradient.subview_mut(layer.biases())?;
            let sum = kernel!(|unit| {
                let mut sum = 0.0;
                for column in 0..columns {
                    sum += delta[[unit, column]];
                }
                by_bias[unit] = sum;
            });
            space.parallel_for("sum deltas", 0..units, sum)?;

            let extents = [layer.outputs, layer.inputs];
            gemm(
                space,
                1.0,
                delta,
                &input.transposed(),
                0.0,
                gradient.subview_mut(layer.weights())?.into_reshaped(extents)?,
            )?;
            if !earlier.is_empty() {
                let weights = parameters.subview(layer.weights())?.reshaped(extents)?;
                gemm(space, 1.0, &weights.transposed(), delta, 0.0, earlier.view_mut())?;
            }
        }
        Ok(())
    }
}
