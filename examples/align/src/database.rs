//! Targets in the memory of a space.

use std::cmp::Reverse;

use einkorn::prelude::*;

use crate::kernels::{Counter, Job, OVERFLOW, Span, Tier, Work, score_alone, tiers};
use crate::plan::{LEAST_STRIDE, Query, SHORT};
use crate::{Array, Error, Result, Scoring, Sequence};

/// The most pairs in one round of launches, unless one query has more.
const ROUND: usize = 1 << 22;
/// A thread of the host takes about a second for this many cells. Progress is told between launches.
const LAUNCH_CELLS: u64 = 1 << 34;

/// Targets in the memory of a space, ready for any number of queries.
pub struct Database {
    space: AnySpace,
    scoring: Scoring,
    letters: Array<u8, 1>,
    count: usize,
    /// The targets that have letters, the longest first. Each one's slot is its place in the user's list.
    spans: Vec<Span>,
    /// The last of those. On a device, planning for each query would take as long as scoring a short one.
    resident: Array<Span, 1>,
}

impl std::fmt::Debug for Database {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Database")
            .field("backend", &self.space.info().backend)
            .field("targets", &self.count)
            .finish_non_exhaustive()
    }
}

/// The codes of all the sequences, and where each one's are.
fn encode(scoring: &Scoring, sequences: &[Sequence]) -> Result<(Vec<u8>, Vec<Span>)> {
    let mut codes = Vec::with_capacity(sequences.iter().map(|sequence| sequence.letters.len()).sum());
    let append = |(slot, sequence): (u32, &Sequence)| {
        let span = Span { start: codes.len(), length: sequence.letters.len() as u32, slot };
        scoring.matrix.encode(sequence, &mut codes).map(|()| span)
    };
    let spans = (0..).zip(sequences).map(append).collect::<Result<_>>()?;
    Ok((codes, spans))
}

fn upload<T: Element>(space: &AnySpace, label: &'static str, items: &[T]) -> Result<Array<T, 1>> {
    Ok(View::from_slice(space, label, [items.len()], items)?)
}

impl Database {
    /// Copies up to 2³¹ targets to the space.
    pub fn new(
        space: &(impl Clone + Into<AnySpace>),
        scoring: &Scoring,
        targets: &[Sequence],
    ) -> Result<Self> {
        let space = space.clone().into();
        Self::copied_by(&space, &space, scoring, targets)
    }

    /// The same, with the copies on another queue.
    pub(crate) fn copied_by(
        queue: &AnySpace,
        space: &AnySpace,
        scoring: &Scoring,
        targets: &[Sequence],
    ) -> Result<Self> {
        if targets.len() > 1 << 31 {
            return Err(Error::Invalid(format!(
                "{} targets are too many at once; the limit is 2^31",
                targets.len()
            )));
        }
        let (codes, mut spans) = encode(scoring, targets)?;
        spans.retain(|span| span.length > 0);
        spans.sort_by_key(|span| Reverse(span.length));
        let planned = spans.partition_point(|span| space.info().is_host() || span.length as usize > SHORT);
        let letters = upload(queue, "targets", &codes)?;
        let resident = upload(queue, "spans", &spans[planned..])?;
        Ok(Self {
            space: space.clone(),
            scoring: scoring.clone(),
            letters,
            count: targets.len(),
            spans,
            resident,
        })
    }

    /// The most pairs that one query makes, with the pieces of long targets.
    pub(crate) fn load(&self) -> usize {
        (self.count + self.letters.len() / LEAST_STRIDE).max(1)
    }

    /// The best local alignment's score, by query and then by target. Queries that come together share launches.
    pub fn scores(&self, queries: &[Sequence]) -> Result<Vec<Vec<i64>>> {
        self.counted_scores(queries, &|_| ())
    }

    /// The same. Cells that are computed again in a wider type count again, and a device may leave some uncounted.
    pub(crate) fn counted_scores(&self, queries: &[Sequence], count: Counter<'_>) -> Result<Vec<Vec<i64>>> {
        let mut scores = Vec::with_capacity(queries.len());
        for queries in queries.chunks((ROUND / self.load()).max(1)) {
            scores.extend(Round::new(self, queries, count)?.run()?);
        }
        Ok(scores)
    }
}

/// Some queries on their way through the tiers.
struct Round<'a> {
    database: &'a Database,
    count: Counter<'a>,
    codes: Vec<u8>,
    letters: Array<u8, 1>,
    /// Those that have letters, the longest first, so that the last jobs are short.
    queries: Vec<Query>,
    /// For each of those, the targets whose score is not known yet.
    pending: Vec<Vec<Span>>,
    scores: Vec<Vec<i64>>,
}

impl<'a> Round<'a> {
    fn new(database: &'a Database, sequences: &[Sequence], count: Counter<'a>) -> Result<Self> {
        let (codes, spans) = encode(&database.scoring, sequences)?;
        let query = |span: Span| Query { span, reach: database.scoring.reach(&codes[span.range()]) };
        let mut queries: Vec<_> = spans.into_iter().filter(|span| span.length > 0).map(query).collect();
        queries.sort_by_key(|query| Reverse(query.span.length));
        Ok(Self {
            database,
            count,
            letters: upload(&database.space, "queries", &codes)?,
            codes,
            pending: vec![Vec::new(); queries.len()],
            queries,
            scores: (0..sequences.len()).map(|_| vec![0; database.count]).collect(),
        })
    }

    fn run(mut self) -> Result<Vec<Vec<i64>>> {
        let Database { space, scoring, spans, resident, .. } = self.database;
        let tiers = tiers(space, scoring);
        let planned = spans.len() - if tiers.is_empty() { 0 } else { resident.len() };
        self.pending.fill(spans[..planned].to_vec());
        for (number, &tier) in tiers.iter().enumerate() {
            self.score_pending(tier)?;
            if number == 0 {
                self.score_resident(tier, &spans[planned..])?;
            }
        }
        for number in 0..self.queries.len() {
            std::mem::take(&mut self.pending[number])
                .into_iter()
                .try_for_each(|target| self.score_alone(number, target))?;
        }
        Ok(self.scores)
    }

    fn score_alone(&mut self, number: usize, target: Span) -> Result<()> {
        let Database { space, scoring, letters, .. } = self.database;
        let query = self.queries[number].span;
        let codes = letters.subview(target.range())?.to_vec()?;
        self.scores[query.slot as usize][target.slot as usize] =
            score_alone(space, scoring, &self.codes[query.range()], &codes, self.count)?;
        Ok(())
    }

    /// `spans` is the space's copy of `targets`.
    fn launch(
        &self,
        tier: Tier,
        spans: &Array<Span, 1>,
        targets: &[Span],
        mut jobs: &[Job],
        slots: usize,
    ) -> Result<Vec<i32>> {
        let Database { space, scoring, letters, .. } = self.database;
        if jobs.is_empty() {
            return Ok(Vec::new());
        }
        let cells =
            |job: &Job| u64::from(job.query.length) * u64::from(targets[job.first].length) * job.count as u64;
        let longest = targets.iter().map(|span| span.length as usize).max().unwrap_or(0);
        let mut scores = View::zeros(space, "scores", [slots])?;
        while let Some(largest) = jobs.first() {
            let each = (LAUNCH_CELLS / cells(largest)).max(1) as usize;
            let most = if space.info().is_host() { each * space.info().compute_units } else { usize::MAX };
            let (now, later) = jobs.split_at(most.min(jobs.len()));
            let queries = &self.letters;
            let mut work =
                Work { scoring, queries, letters, spans, longest, jobs: upload(space, "jobs", now)?, scores };
            (tier.launch)(space, &mut work)?;
            (self.count)(now.iter().map(cells).sum());
            scores = work.scores;
            jobs = later;
        }
        Ok(scores.to_vec()?)
    }

    fn score_resident(&mut self, tier: Tier, targets: &[Span]) -> Result<()> {
        let &Database { count, ref resident, .. } = self.database;
        if targets.is_empty() {
            return Ok(());
        }
        let jobs =
            |(number, query): (usize, &Query)| query.jobs(0..targets.len(), tier.width, number * count);
        let jobs: Vec<_> = self.queries.iter().enumerate().flat_map(jobs).collect();
        let found = self.launch(tier, resident, targets, &jobs, self.queries.len() * count)?;
        for ((query, pending), found) in self.queries.iter().zip(&mut self.pending).zip(found.chunks(count)) {
            if found.contains(&OVERFLOW) {
                pending.extend(targets.iter().filter(|target| found[target.slot as usize] == OVERFLOW));
            }
            for (score, &found) in self.scores[query.span.slot as usize].iter_mut().zip(found) {
                *score += i64::from(found);
            }
        }
        Ok(())
    }

    /// Leaves only the targets that overflow.
    fn score_pending(&mut self, tier: Tier) -> Result<()> {
        let space = &self.database.space;
        let busy = self.pending.iter().filter(|targets| !targets.is_empty()).count();
        let mut spans = Vec::new();
        let mut jobs = Vec::new();
        let mut slots = 0;
        for number in 0..self.queries.len() {
            let query = self.queries[number];
            let mut targets = std::mem::take(&mut self.pending[number]);
            let loners = query.loners(space, &targets, busy);
            targets.drain(..loners).try_for_each(|target| self.score_alone(number, target))?;

            let first = spans.len();
            spans.extend(
                (0..).zip(&targets).flat_map(|(slot, &target)| query.pieces(Span { slot, ..target })),
            );
            spans[first..].sort_by_key(|span| Reverse(span.length));
            jobs.extend(query.jobs(first..spans.len(), tier.width, slots));
            slots += targets.len();
            self.pending[number] = targets;
        }
        jobs.sort_by_key(|job| Reverse(u64::from(job.query.length) * u64::from(spans[job.first].length)));
        let mut found =
            self.launch(tier, &upload(space, "spans", &spans)?, &spans, &jobs, slots)?.into_iter();
        for (query, targets) in self.queries.iter().zip(&mut self.pending) {
            let scores = &mut self.scores[query.span.slot as usize];
            targets.retain(|target| {
                let score = found.next().filter(|&score| score != OVERFLOW);
                scores[target.slot as usize] = score.unwrap_or(0).into();
                score.is_none()
            });
        }
        Ok(())
    }
}
