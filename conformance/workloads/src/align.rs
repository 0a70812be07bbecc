//! The application: Smith-Waterman scores, against known ones.

use std::path::Path;

use anyhow::{Context, Result};
use einkorn::AnySpace;
use einkorn_align::{Database, Fasta, Matrix, Scoring, Sequence};

use crate::Speed;
use crate::{Entry, Workload};
use crate::{Inputs, noise, require, timed};

/// The pairs of a folder that is part of the program.
macro_rules! built_in {
    ($case:literal) => {
        Pairs::parse(
            include_bytes!(concat!("../data/align/", $case, "/queries.fasta")),
            include_bytes!(concat!("../data/align/", $case, "/db.fasta")),
            include_bytes!(concat!("../data/align/", $case, "/expected.tsv")),
        )
    };
}

macro_rules! references {
    ($($case:literal: $matrix:expr, $open:literal, $extend:literal;)* and $other:ident) => {
        &[$(($case, &[], |space, _| {
            let pairs = built_in!($case)?;
            let scoring = Scoring::new($matrix?).with_gaps($open, $extend)?;
            pairs.require(&Database::new(space, &scoring, &pairs.targets)?.scores(&pairs.queries)?).map(|()| None)
        }),)* (stringify!($other), &[], $other)]
    };
}

/// Those that are not timed.
pub static CASES: &[Entry<Workload>] = references! {
    "all_zero": Matrix::named("BLOSUM62"), 11, 1;
    "ambiguous_letters": Matrix::named("BLOSUM62"), 11, 1;
    "blosum45": Matrix::named("BLOSUM45"), 14, 2;
    "blosum80": Matrix::named("BLOSUM80"), 8, 2;
    "pam250_cheap_gaps": Matrix::named("PAM250"), 3, 1;
    "dna": Matrix::dna(2, -3), 5, 2;
    "lengths": Matrix::named("BLOSUM62"), 10, 1;
    "high_scores": Matrix::named("BLOSUM62"), 11, 1;
    and one_long_pair
};

/// The target lacks a run of the query's letters, which lies across the edge of a tile. The score passes 16 bits.
fn one_long_pair(space: &AnySpace, _: &Inputs) -> Result<Option<Speed>> {
    let query: Vec<_> = (0..1100).map(|place| b"ACGT"[noise(place) as usize % 4]).collect();
    let target = [Sequence::new("target", [&query[..500], &query[530..]].concat())];
    let database = Database::new(space, &Scoring::new(Matrix::dna(100, -150)?).with_gaps(200, 3)?, &target)?;
    let scores = database.scores(&[Sequence::new("query", query)])?;
    require("the score", scores[0][0], 1070 * 100 - 200 - 30 * 3).map(|()| None)
}

/// Queries, targets, and the score of every pair.
pub struct Pairs {
    queries: Vec<Sequence>,
    targets: Vec<Sequence>,
    expected: Vec<i64>,
}

impl Pairs {
    /// UniProt's proteins, for the workload.
    pub fn proteins() -> Result<Self> {
        built_in!("proteins_blosum62")
    }

    /// Reads `queries.fasta`, `db.fasta` and `expected.tsv` from a folder. The last has a line of
    /// query id, target id and score for every pair, query by query, in file order.
    pub fn read(folder: &Path) -> Result<Self> {
        let read = |name| {
            let path = folder.join(name);
            std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
        };
        Self::parse(&read("queries.fasta")?, &read("db.fasta")?, &read("expected.tsv")?)
    }

    /// Only the first query, against the first targets.
    pub(crate) fn sample(mut self, targets: usize) -> Self {
        self.queries.truncate(1);
        self.targets.truncate(targets);
        self.expected.truncate(self.targets.len());
        self
    }

    fn parse(queries: &[u8], targets: &[u8], expected: &[u8]) -> Result<Self> {
        let read = |name, bytes| Fasta::new(name, bytes)?.collect::<Result<Vec<_>, _>>();
        let queries = read("queries.fasta", queries)?;
        let targets = read("db.fasta", targets)?;
        let pairs = Self { queries, targets, expected: Vec::new() };
        Ok(Self {
            expected: pairs.parse_scores(&String::from_utf8_lossy(expected)).context("expected.tsv")?,
            ..pairs
        })
    }

    fn parse_scores(&self, text: &str) -> Result<Vec<i64>> {
        let mut lines = (1..)
            .zip(text.trim_start_matches('\u{feff}').lines())
            .filter(|(_, line)| !line.trim().is_empty());
        let score = |(query, target): (&str, &str)| {
            let (number, line) =
                lines.next().with_context(|| format!("the file ends before the pair {query}, {target}"))?;
            let score = line
                .strip_prefix(&format!("{query}\t{target}\t"))
                .and_then(|score| score.trim().parse().ok());
            score.with_context(|| {
                format!("line {number}: expected `{query}`, `{target}` and a whole number, with tabs between")
            })
        };
        let scores = self.pairs().map(score).collect::<Result<_>>()?;
        if let Some((number, _)) = lines.next() {
            anyhow::bail!("line {number}: every pair already has its score");
        }
        Ok(scores)
    }

    fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.queries
            .iter()
            .flat_map(|query| self.targets.iter().map(|target| (query.id.as_str(), target.id.as_str())))
    }

    fn require(&self, scores: &[Vec<i64>]) -> Result<()> {
        let scores = scores.concat();
        require("the number of scores", scores.len(), self.expected.len())?;
        for ((query, target), (actual, expected)) in self.pairs().zip(scores.iter().zip(&self.expected)) {
            require(&format!("the score of {query} against {target}"), actual, expected)?;
        }
        Ok(())
    }

    /// Checks and times them under BLOSUM62, where a gap of k letters costs 11 + k.
    pub(crate) fn time(&self, space: &AnySpace) -> Result<Option<Speed>> {
        let database = Database::new(space, &Scoring::new(Matrix::named("BLOSUM62")?), &self.targets)?;
        let letters =
            |sequences: &[Sequence]| sequences.iter().map(|sequence| sequence.letters.len()).sum::<usize>();
        let cells = letters(&self.queries) * letters(&self.targets);
        let (scores, speed) = timed(space, cells, "GCUPS", || Ok(database.scores(&self.queries)?))?;
        self.require(&scores).map(|()| speed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_must_match_the_pairs() {
        let parse = |scores: &str| {
            Pairs::parse(b">q\nA", b">s\nA\n>t\nW", scores.as_bytes()).map(|pairs| pairs.expected)
        };
        assert_eq!(parse("\u{feff}q\ts\t4\r\n\r\nq\tt\t0").unwrap(), [4, 0]);
        let cases = [
            ("q\ts\t4\n", "the file ends before the pair q, t"),
            ("q\tt\t0\nq\ts\t4\n", "line 1: expected `q`, `s`"),
            ("q\ts\t4\nq\tt\tnone\n", "line 2: expected `q`, `t`"),
            ("q\ts\t4\nq\tt\t0\nq\tt\t0\n", "line 3: every pair already has its score"),
        ];
        for (scores, cause) in cases {
            let message = format!("{:#}", parse(scores).unwrap_err());
            assert!(message.starts_with(&format!("expected.tsv: {cause}")), "{message}");
        }
    }
}
