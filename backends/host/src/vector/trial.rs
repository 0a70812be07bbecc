//! The choice among a kernel's closure and its vector forms, by timing them in turn on slices of real launches.
//!
//! Here the closure is form 0, and the others count from 1.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::form::{COMPILATION, Form};

/// The time of one sample.
const SLICE: Duration = Duration::from_micros(60);

/// A slice is a multiple of this, so that it ends with a whole block.
const GRAIN: usize = 96;

const MAX_FORMS: usize = 5;
const SAMPLES: usize = 8;

/// The slowest samples, which may have been interrupted, do not count.
const OUTLIERS: usize = 2;

/// After two samples each, a form is out if its best is this much slower than another's worst.
const ELIMINATION_RATIO: f32 = 1.5;

/// The choice stands for this many times the points that it took, and then for twice as long each time.
const RETRIAL_FACTOR: usize = 200;

#[derive(Clone, Copy)]
pub enum Step {
    Run(usize),
    /// Run at most so many points, and record their time.
    Time {
        form: usize,
        points: usize,
    },
}

/// The best vector form, counting from 0, and its speed over the closure's.
pub struct Verdict {
    pub form: usize,
    pub gain: f32,
}

#[derive(Default)]
pub struct Trial {
    /// The points for which the choice still stands. While this is 0, the trial goes on.
    remaining: AtomicUsize,
    chosen: AtomicUsize,
    /// The bits of the closure's nanoseconds a point.
    rate: AtomicU32,
    /// The same for the fastest form so far.
    best: AtomicU32,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    /// The nanoseconds that the closure has taken, without what an interruption may have added.
    spent: f32,
    latest: Option<f32>,
    /// Each form's nanoseconds a point, and their number.
    samples: [([f32; SAMPLES], usize); MAX_FORMS],
    out: [bool; MAX_FORMS],
    /// The leader's nanoseconds a point, once the closure is out.
    pace: Option<f32>,
    turn: usize,
    points: usize,
    verdicts: u32,
}

impl Progress {
    fn rates(&self, form: usize) -> &[f32] {
        &self.samples[form].0[..self.samples[form].1]
    }

    /// The mean of a form's samples, which are in order, without the slowest.
    fn score(&self, form: usize) -> f32 {
        let rates = self.rates(form);
        let kept = &rates[..rates.len().saturating_sub(OUTLIERS).max(rates.len().min(1))];
        if kept.is_empty() { f32::INFINITY } else { kept.iter().sum::<f32>() / kept.len() as f32 }
    }

    /// Those that still need a sample.
    fn waiting(&self, forms: usize) -> impl Iterator<Item = usize> + Clone {
        (0..=forms).filter(|&form| !self.out[form] && self.rates(form).len() < SAMPLES)
    }
}

impl Trial {
    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The form for a launch of so many points, unless it is on trial.
    pub fn settled(&self, points: usize) -> Option<usize> {
        let remaining = self.remaining.load(Relaxed);
        self.remaining.store(remaining.saturating_sub(points), Relaxed);
        (remaining > 0).then(|| self.chosen.load(Relaxed))
    }

    /// A guess at the closure's time for so many points.
    pub fn closure_time(&self, points: usize) -> Duration {
        Duration::from_nanos((f32::from_bits(self.rate.load(Relaxed)) * points as f32).min(1e15) as u64)
    }

    /// About how many points the fastest form runs in this time, or 0 before any has run.
    pub fn points_in(&self, time: Duration) -> usize {
        let rate = f32::from_bits(self.best.load(Relaxed));
        if rate > 0.0 { (time.as_nanos() as f32 / rate) as usize } else { 0 }
    }

    /// What to do next, in a launch of so many points.
    pub fn next(&self, launch: usize, forms: &[Form]) -> Step {
        if self.remaining.load(Relaxed) > 0 {
            return Step::Run(self.chosen.load(Relaxed));
        }
        let mut progress = self.progress();
        let fitting =
            SLICE.as_nanos() as f32 / progress.pace.unwrap_or(f32::from_bits(self.rate.load(Relaxed)));
        let points = if progress.latest.is_some() {
            (fitting as usize).clamp(1, 1 << 24).next_multiple_of(GRAIN)
        } else {
            GRAIN
        };
        if progress.spent + (self.closure_time(launch).as_nanos() as f32) < COMPILATION.as_nanos() as f32 {
            return Step::Time { form: 0, points };
        }
        // The order turns from round to round, so that no form always meets the same part of a launch.
        let count = progress.waiting(forms.len()).count().max(1);
        let turn = progress.turn + 1;
        progress.turn = turn;
        let form = progress.waiting(forms.len()).nth((turn + turn / count) % count).unwrap_or(0);
        Step::Time { form, points }
    }

    /// Takes a slice's time, which means nothing if it was `compiled` meanwhile. Gives the first verdict, once there is one.
    pub fn record(
        &self,
        form: usize,
        points: usize,
        time: Duration,
        compiled: bool,
        forms: &[Form],
    ) -> Option<Verdict> {
        let mut progress = self.progress();
        let rate = time.as_nanos() as f32 / points as f32;
        if form == 0 {
            let steady = progress.latest.replace(rate).map_or(0.0, |earlier| earlier.min(rate));
            self.rate.store(steady.to_bits(), Relaxed);
            progress.spent += steady * points as f32;
        } else if forms[form - 1].obstacle().is_some() {
            progress.out[form] = true;
        }
        if progress.turn == 0 || self.remaining.load(Relaxed) > 0 {
            return None;
        }
        let (rates, count) = &mut progress.samples[form];
        if !compiled && *count < SAMPLES {
            rates[*count] = rate;
            *count += 1;
            rates[..*count].sort_unstable_by(f32::total_cmp);
        }
        progress.points += points;
        let proven = (0..=forms.len()).filter(|&form| progress.rates(form).len() > 1);
        let bar =
            proven.filter_map(|form| progress.rates(form).last().copied()).fold(f32::INFINITY, f32::min);
        if bar.is_finite() {
            self.best.store(bar.to_bits(), Relaxed);
        }
        let eliminated = matches!(progress.rates(form), [best, _, ..] if *best > ELIMINATION_RATIO * bar);
        progress.out[form] |= eliminated;
        // Slices that suit the closure are too short to tell much faster forms apart.
        if form == 0 && eliminated && progress.pace.is_none() {
            progress.pace = Some(bar);
            (1..=forms.len()).for_each(|form| (progress.samples[form].1, progress.out[form]) = (0, false));
        }
        if progress.waiting(forms.len()).next().is_some() { None } else { self.decide(&mut progress, forms) }
    }

    fn decide(&self, progress: &mut Progress, forms: &[Form]) -> Option<Verdict> {
        let usable = (1..=forms.len()).filter(|&form| forms[form - 1].obstacle().is_none());
        let best = usable.min_by(|&a, &b| progress.score(a).total_cmp(&progress.score(b)));
        let verdict =
            best.map(|best| Verdict { form: best - 1, gain: progress.score(0) / progress.score(best) });
        self.chosen.store(
            verdict.as_ref().filter(|verdict| verdict.gain >= 1.0).map_or(0, |verdict| verdict.form + 1),
            Relaxed,
        );
        let trusted = (progress.points * RETRIAL_FACTOR).saturating_mul(1 << progress.verdicts.min(20));
        self.remaining.store(if best.is_some() { trusted.max(1) } else { usize::MAX }, Relaxed);
        let Progress { spent, latest, verdicts, .. } = *progress;
        *progress = Progress { spent, latest, verdicts: verdicts + 1, ..Progress::default() };
        verdict.filter(|_| verdicts == 0)
    }
}
