//! Responses, with the features of their cells and drugs.

mod candle;
mod features;
mod queries;
mod sheet;
mod synthetic;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use einkorn::Element;
use einkorn::random::Philox;

pub use self::features::{Features, Inputs, Scaling};
pub use self::queries::{Queries, Query};
pub use self::synthetic::Synthetic;
use crate::error::require;
use crate::{Result, Setting, Stream, shuffle};

/// One in this many responses is held out.
const HELD_OUT: usize = 5;
/// The ids without features that a tally names.
const EXAMPLES: usize = 5;

/// A response, with rows of the inputs in place of ids.
#[derive(Clone, Copy, Debug, Default, Element)]
pub struct Sample {
    pub cell: u32,
    pub drugs: [u32; 2],
    pub doses: [f32; 2],
    pub target: f32,
}

type Slot = (u32, f32);

/// −log10. It is found in double precision, so that platforms agree on its bits, and a checkpoint knows its data on any.
fn dilution(concentration: f32) -> f32 {
    -f64::from(concentration).log10() as f32
}

impl Sample {
    /// In the setting of pairs a lone drug fills both slots, with `share` of its concentration in the first.
    fn new(setting: Setting, cell: u32, slots: (Slot, Option<Slot>), share: f32, target: f32) -> Self {
        let (first, second) = match slots {
            (first, Some(second)) => (first, second),
            ((drug, dose), None) if setting == Setting::Pairs => {
                ((drug, dose + dilution(share)), (drug, dose + dilution(1.0 - share)))
            }
            (first, None) => (first, first),
        };
        Self { cell, drugs: [first.0, second.0], doses: [first.1, second.1], target }
    }

    fn treatment(&self) -> [u32; 2] {
        [self.drugs[0].min(self.drugs[1]), self.drugs[0].max(self.drugs[1])]
    }
}

/// What became of the responses that were read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// Those to train on.
    pub training: usize,
    /// Those that are held out.
    pub validation: usize,
    /// Those whose cell or drug lacks features.
    pub dropped: usize,
    /// The first few ids that do.
    pub unknown_ids: Vec<String>,
    /// Those that lack a value, are marked as not valid, or have a poor fit.
    pub unusable: usize,
}

struct Collector<'a> {
    inputs: &'a Inputs,
    setting: Setting,
    random: Philox,
    samples: Vec<Sample>,
    tally: Tally,
}

impl Collector<'_> {
    fn add(&mut self, cell: &str, first: (&str, f32), second: Option<(&str, f32)>, target: f32) {
        let Self { inputs, setting, random, samples, tally } = self;
        let mut row = |ids: &indexmap::IndexSet<String>, id: &str| {
            let row = ids.get_index_of(id);
            if row.is_none()
                && tally.unknown_ids.len() < EXAMPLES
                && !tally.unknown_ids.iter().any(|known| known == id)
            {
                tally.unknown_ids.push(id.to_owned());
            }
            row.map(|row| row as u32)
        };
        let cell = row(&inputs.cells, cell);
        let mut slot = |(drug, dose)| row(&inputs.drugs, drug).map(|row| (row, dose));
        let (Some(cell), Some(first), second @ (None | Some(Some(_)))) =
            (cell, slot(first), second.map(slot))
        else {
            tally.dropped += 1;
            return;
        };
        let share = 0.001 + 0.998 * random.uniform::<f32>();
        let slots = match second.flatten() {
            Some(second) if share < 0.5 => (second, Some(first)),
            second => (first, second),
        };
        samples.push(Sample::new(*setting, cell, slots, share, target));
    }
}

/// Responses for training and for validation, which share no drug or pair, and their scaled features.
#[derive(Debug)]
pub struct Dataset {
    pub(crate) setting: Setting,
    pub(crate) synthetic: Option<Synthetic>,
    pub(crate) scalings: Vec<Scaling>,
    pub(crate) inputs: Inputs,
    pub(crate) training: Vec<Sample>,
    pub(crate) validation: Vec<Sample>,
    tally: Tally,
}

impl Dataset {
    /// Reads a folder in CANDLE's layout. The seed decides what is held out, the order of a pair, and how a lone drug is divided.
    pub fn read(folder: &Path, setting: Setting, seed: u64) -> Result<Self> {
        Self::new(&Features::read(folder, setting)?, setting, seed, |into| {
            candle::read_responses(folder, setting, into)
        })
    }

    /// Makes one up.
    pub fn synthetic(synthetic: Synthetic, setting: Setting) -> Result<Self> {
        let made = Self::new(&synthetic.features(setting), setting, synthetic.seed(), |into| {
            synthetic.responses(setting, into)
        });
        Ok(Self { synthetic: Some(synthetic), ..made? })
    }

    fn new(
        features: &Features,
        setting: Setting,
        seed: u64,
        responses: impl FnOnce(&mut Collector<'_>) -> Result<()>,
    ) -> Result<Self> {
        let scalings = features.scalings();
        let inputs = features.scaled(&scalings)?;
        let mut collector = Collector {
            inputs: &inputs,
            setting,
            random: Stream::Arrangement.of(seed),
            samples: Vec::new(),
            tally: Tally::default(),
        };
        responses(&mut collector)?;
        let Collector { samples, tally, .. } = collector;

        let mut sizes = BTreeMap::new();
        samples.iter().for_each(|sample| *sizes.entry(sample.treatment()).or_insert(0) += 1);
        require(sizes.len() > 1, || {
            format!(
                "it takes responses to two drugs or pairs, to hold one out, and there are {} to {}; {} more lack features (such as {:?}), and {} are unusable",
                samples.len(),
                sizes.len(),
                tally.dropped,
                tally.unknown_ids,
                tally.unusable
            )
        })?;
        let (mut sizes, mut held): (Vec<_>, _) = (sizes.into_iter().collect(), 0);
        shuffle(&mut sizes, Stream::Split.of(seed));
        let is_wanted = |&&(_, size): &&(_, usize)| {
            held += size;
            (held - size) * HELD_OUT < samples.len()
        };
        let held: BTreeSet<_> =
            sizes[1..].iter().take_while(is_wanted).map(|&(treatment, _)| treatment).collect();
        let (validation, training): (Vec<_>, Vec<_>) =
            samples.iter().partition(|sample| held.contains(&sample.treatment()));
        let tally = Tally { training: training.len(), validation: validation.len(), ..tally };
        Ok(Self { setting, synthetic: None, scalings, inputs, training, validation, tally })
    }

    /// The numbers of genes, descriptors and fingerprint bits.
    pub fn widths(&self) -> [usize; 3] {
        std::array::from_fn(|kind| self.scalings.get(kind).map_or(0, |scaling| scaling.columns.len()))
    }

    /// What became of the responses.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// A number by which a checkpoint, or another rank, knows the same data. It is FNV-1a on words.
    pub(crate) fn digest(&self) -> u64 {
        let samples = self.training.iter().chain(&self.validation);
        let words = samples.flat_map(|Sample { cell, drugs, doses, target }| {
            [*cell, drugs[0], drugs[1], doses[0].to_bits(), doses[1].to_bits(), target.to_bits()]
        });
        let words = words.chain(self.inputs.tables.iter().flatten().map(|number| number.to_bits()));
        words.fold(0xcbf2_9ce4_8422_2325, |hash, word| (hash ^ u64::from(word)).wrapping_mul(0x100_0000_01b3))
    }
}
