//! The choice of entries, and their packing, all on the space.

use einkorn_core::{ExecutionSpace, MemorySpace, Result, Sum, Team, Teams, device, kernel};
use einkorn_views::{View, ViewMut};

use super::sparse::{HEADER, Sparse, scramble, signature};
use crate::refusal;

/// The least samples for an estimate, and how many of them should pass it.
const LEAST_SAMPLES: usize = 1000;
const PASSING: f64 = 10.0;
/// The entries that one index of the host's launches looks at. Most such runs have none that pass.
const HOST_RUN: usize = 64;

/// The rule that chooses which entries a [`Compressor`](super::Compressor) sends.
///
/// A zero is never sent, and a NaN counts as the largest entry.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Threshold {
    /// Sends the entries whose magnitude is above this number.
    Constant(f32),
    /// Sends about this fraction of the entries, the largest ones, and at most twice as many.
    ///
    /// The threshold is estimated from a sample of `max(1000, 10 / fraction)` evenly spread entries.
    TopK(f64),
}

impl Threshold {
    pub(super) fn check(self) -> Result<()> {
        match self {
            Self::Constant(least) if least >= 0.0 => Ok(()),
            Self::TopK(fraction) if fraction > 0.0 && fraction <= 1.0 => Ok(()),
            Self::Constant(least) => Err(refusal(format!("a threshold must be at least 0, but is {least}"))),
            Self::TopK(fraction) => {
                Err(refusal(format!("the fraction to send must be above 0 and at most 1, but is {fraction}")))
            }
        }
    }
}

/// These are in the order of the magnitudes.
#[device(crate = einkorn_core)]
fn magnitude(value: f32) -> u32 {
    value.to_bits() & 0x7fff_ffff
}

/// Of the entries that are just at the bar, those before `ties` pass.
#[device(crate = einkorn_core)]
fn passes(value: f32, index: usize, bar: u32, ties: u32) -> bool {
    (magnitude(value) > bar) | ((magnitude(value) == bar) & ((index as u32) < ties))
}

#[derive(Debug)]
pub(super) struct Selector<M: MemorySpace> {
    samples: View<u32, 1, M>,
    /// The least magnitude that passes.
    bar: View<u32, 1, M>,
    /// For each run of entries, how many pass, and then how many do before it.
    places: View<u32, 1, M>,
    message: Sparse<M>,
}

/// Makes a view long enough. What it held may be lost.
fn reserve<M: MemorySpace>(view: &mut View<u32, 1, M>, len: usize) -> Result<()> {
    if view.len() < len { view.realloc([len + len / 4]) } else { Ok(()) }
}

impl<M: MemorySpace> Selector<M> {
    pub fn new(space: &impl ExecutionSpace<Memory = M>) -> Result<Self> {
        Ok(Self {
            samples: View::zeros(space, "samples", [0])?,
            bar: View::zeros(space, "threshold", [1])?,
            places: View::zeros(space, "places", [0])?,
            message: Sparse { words: View::zeros(space, "compressed", [HEADER])?, len: 0, kept: 0 },
        })
    }

    /// Moves the entries that pass to the message, and leaves zeros.
    pub fn take<E: ExecutionSpace<Memory = M>>(
        &mut self,
        space: &E,
        mut vector: ViewMut<'_, f32, 1, M>,
        threshold: Threshold,
        round: u64,
    ) -> Result<&Sparse<M>> {
        let len = vector.len();
        let run = if space.info().is_host() { HOST_RUN } else { 1 };
        let most = match threshold {
            Threshold::Constant(least) => self.bar.fill(magnitude(least) + 1).map(|()| len),
            Threshold::TopK(fraction) => self
                .estimate(space, &vector, fraction, round)
                .map(|()| 2 * (fraction * len as f64).ceil() as usize),
        }?;
        let (kept, ties) = self.hold_to(space, &vector, run, most)?;
        let Self { bar, places, message, .. } = self;
        let runs = len.div_ceil(run);
        reserve(&mut message.words, HEADER + 2 * kept)?;
        let words = message.words.atomic();
        let pack = kernel!(|number| {
            let mut entries = vector.tile_mut(number, run);
            let mut entry = places[number] as usize;
            let mut checksum = 0_u32;
            let end = places[number + 1] as usize;
            let mut k = 0;
            while entry < end {
                if passes(entries[k], number * run + k, bar[0_usize], ties) {
                    let index = (number * run + k) as u32;
                    let bits = entries[k].to_bits();
                    words.store(HEADER + 2 * entry, index);
                    words.store(HEADER + 2 * entry + 1, bits);
                    entries[k] = 0.0;
                    checksum += signature(index, bits);
                    entry += 1;
                }
                k += 1;
            }
            checksum
        });
        let checksum = space.parallel_reduce("pack entries", 0..runs, Sum, pack)?.wrapping_add(len as u32);
        let header = [len as u32, kept as u32, checksum];
        let words = &mut message.words;
        space.parallel_for("seal a message", 0..HEADER, kernel!(|at| words[at] = header[at]))?;
        (message.len, message.kept) = (len, kept);
        Ok(message)
    }

    /// Counts the entries that pass, and gives each run its place.
    fn place<E: ExecutionSpace<Memory = M>>(
        &mut self,
        space: &E,
        vector: &View<f32, 1, M>,
        run: usize,
        ties: u32,
    ) -> Result<usize> {
        let Self { bar, places, .. } = self;
        let runs = vector.len().div_ceil(run);
        reserve(places, runs + 1)?;
        let count = kernel!(|number| {
            let entries = vector.tile(number, run);
            let least = bar[0_usize];
            let mut passing = 0;
            for k in 0..entries.len() {
                passing += u32::from(passes(entries[k], number * run + k, least, ties));
            }
            places[number] = passing;
        });
        space.parallel_for("count entries", 0..runs + 1, count)?;
        let place = kernel!(|number| places[number], |number, before| places[number] = before);
        Ok(space.parallel_scan("place entries", 0..runs + 1, Sum, place)? as usize)
    }

    /// Places the entries that pass, and gives their number and the end of the ties among them. If they are too many,
    /// the bar is first raised by bisection until they are between half of `most` and all.
    fn hold_to<E: ExecutionSpace<Memory = M>>(
        &mut self,
        space: &E,
        vector: &View<f32, 1, M>,
        run: usize,
        most: usize,
    ) -> Result<(usize, u32)> {
        let kept = self.place(space, vector, run, u32::MAX)?;
        if kept <= most {
            return Ok((kept, u32::MAX));
        }
        // A key is a bar, and below it how many indices do not pass with a tie. Each next key lets at most one entry
        // fewer pass.
        let (mut low, mut high) = (u64::from(self.bar.read(0)?) << 32, 1 << 63);
        let mut key = low + (1 << 32);
        loop {
            let ties = !(key as u32);
            self.bar.fill((key >> 32) as u32)?;
            match self.place(space, vector, run, ties)? {
                kept if kept > most => low = key,
                kept if kept < most / 2 => high = key,
                kept => return Ok((kept, ties)),
            }
            key = low.midpoint(high);
        }
    }

    /// Sets the bar to the magnitude that this fraction of the samples reach.
    fn estimate<E: ExecutionSpace<Memory = M>>(
        &mut self,
        space: &E,
        vector: &View<f32, 1, M>,
        fraction: f64,
        round: u64,
    ) -> Result<()> {
        let len = vector.len();
        let Self { samples, bar, .. } = self;
        if fraction == 1.0 {
            return bar.fill(1);
        }
        let count = ((PASSING / fraction).ceil() as usize).max(LEAST_SAMPLES).min(len);
        let passing = (count as f64 * fraction).ceil() as u32;
        let salt = scramble(round as u32);
        reserve(samples, count)?;
        // One from each stretch, and another each round. A fixed stride could fall on one column of a matrix.
        let sample = kernel!(|k| {
            let (start, end) = (k * len / count, (k + 1) * len / count);
            samples[k] = magnitude(vector[start + scramble(salt + k as u32) as usize % (end - start)]);
        });
        space.parallel_for("sample", 0..count, sample)?;
        let bisect = kernel!(|team: Team| {
            let mut least = 0_u32;
            for bit in (0..31).rev() {
                let tried = least | (1 << bit);
                if team.parallel_reduce(0..count, Sum, |k| u32::from(samples[k] >= tried)) >= passing {
                    least = tried;
                }
            }
            team.single(|| bar[team.league_rank()] = least.max(1));
        });
        space.parallel_for("find the threshold", Teams::new(1), bisect)
    }
}
