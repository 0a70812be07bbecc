//! Made-up data with a planted signal.
//!
//! Each cell and each drug has a few hidden factors, which its features show through noise. They set the concentration
//! at which a drug has half its effect on a cell. Two drugs act independently.

use einkorn::random::Philox;
use serde::{Deserialize, Serialize};

use super::Features;
use super::responses::Collector;
use super::table::Table;
use crate::architecture::KINDS;
use crate::error::require;
use crate::{Result, Setting, Stream};

const FACTORS: usize = 3;
const CELLS: usize = 100;
const DRUGS: usize = 300;
const MAX_RESPONSES: usize = 100_000_000;
/// The least and the greatest of the doses, as −log10 of the molar concentration.
const DOSES: [f64; 2] = [4.0, 8.0];

/// The seed and the size of a synthetic dataset. Its cells are `CELL.0` to `CELL.99`, and its drugs `DRUG.0` to `DRUG.299`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Synthetic {
    seed: u64,
    small: bool,
    responses: usize,
}

type Factors = [f64; FACTORS];

fn draw(random: &mut Philox) -> Factors {
    std::array::from_fn(|_| random.normal())
}

fn dot(a: &Factors, b: &Factors) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Synthetic {
    /// With the widths of CANDLE's features: 942 genes, 5,270 descriptors and 2,048 bits. It has 4,000 responses.
    pub fn full(seed: u64) -> Self {
        Self { seed, small: false, responses: 4000 }
    }

    /// With 64 genes, 96 descriptors and 64 bits. It has 32,000 responses.
    pub fn small(seed: u64) -> Self {
        Self { seed, small: true, responses: 32_000 }
    }

    /// With up to 100 million responses.
    #[must_use]
    pub fn with_responses(self, responses: usize) -> Self {
        Self { responses, ..self }
    }

    pub(super) fn seed(self) -> u64 {
        self.seed
    }

    fn random(self, part: u32) -> Philox {
        Stream::Synthetic.of(self.seed).substream(part)
    }

    /// Those of the cells and of the drugs.
    fn factors(self) -> [Vec<Factors>; 2] {
        let mut random = self.random(0);
        [CELLS, DRUGS].map(|count| (0..count).map(|_| draw(&mut random)).collect())
    }

    /// The tables that a setting uses.
    pub fn features(self, setting: Setting) -> Features {
        let widths = if self.small { [64, 96, 64] } else { [942, 5270, 2048] };
        let factors = self.factors();
        let table = |kind: usize| {
            let mut random = self.random(1 + kind as u32);
            let loadings: Vec<_> = (0..widths[kind]).map(|_| draw(&mut random)).collect();
            let mut values = Vec::new();
            for own in &factors[kind.min(1)] {
                let seen = loadings.iter().map(|loading| dot(loading, own) + random.normal::<f64>());
                values.extend(seen.map(|seen| if kind == 2 { f32::from(seen > 0.0) } else { seen as f32 }));
            }
            let ids = (0..factors[kind.min(1)].len()).map(|row| id(kind, row)).collect();
            let names = (0..widths[kind]).map(|column| format!("{}.{column}", KINDS[kind]));
            vec![Table::new(ids, names, values).into()]
        };
        Features { kinds: (0..setting.kinds()).map(table).collect(), genes_file: String::new() }
    }

    pub(super) fn responses(self, setting: Setting, into: &mut Collector<'_>) -> Result<()> {
        require(self.responses <= MAX_RESPONSES, || {
            format!("{} responses are too many; the limit is {MAX_RESPONSES}", self.responses)
        })?;
        let [cells, drugs] = self.factors();
        let mut random = self.random(4);
        for _ in 0..self.responses {
            let cell = random.below(CELLS);
            let [first, second] = [(); 2]
                .map(|()| (random.below(DRUGS), DOSES[0] + (DOSES[1] - DOSES[0]) * random.uniform::<f64>()));
            let survival = |(drug, dose): (usize, f64)| {
                let potency =
                    5.5 + 0.6 * drugs[drug][0] + 0.4 * cells[cell][0] + 0.4 * dot(&cells[cell], &drugs[drug]);
                1.0 / (1.0 + 10_f64.powf(potency - dose))
            };
            let second = Some(second).filter(|_| setting == Setting::Pairs && random.below(4) > 0_u32);
            let target = match setting {
                Setting::Auc => {
                    (0..9).map(|k| survival((first.0, DOSES[0] + f64::from(k) / 2.0))).sum::<f64>() / 9.0
                        + 0.03 * random.normal::<f64>()
                }
                _ => {
                    2.0 * survival(first) * second.map_or(1.0, survival) - 1.0 + 0.2 * random.normal::<f64>()
                }
            };
            let second = second.map(|(drug, dose)| (id(1, drug), dose as f32));
            into.add(
                &id(0, cell),
                (&id(1, first.0), first.1 as f32),
                second.as_ref().map(|(drug, dose)| (drug.as_str(), *dose)),
                target as f32,
            )?;
        }
        Ok(())
    }
}

fn id(kind: usize, row: usize) -> String {
    format!("{}.{row}", if kind == 0 { "CELL" } else { "DRUG" })
}
