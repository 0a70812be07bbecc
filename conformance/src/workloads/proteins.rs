//! The application: Smith-Waterman scores of real proteins.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use einkorn::ExecutionSpace;
use einkorn_align::{Database, Gaps, Matrix, Sequence, read_fasta};

use super::check::{require, timed};
use crate::Speed;

/// Queries, targets, and the score of every pair under BLOSUM62, where a gap of k letters costs 11 + k.
pub(crate) struct Proteins {
    queries: Vec<Sequence>,
    targets: Vec<Sequence>,
    expected: Vec<i32>,
}

impl Proteins {
    /// The UniProt proteins that are part of the program.
    pub(crate) fn built_in() -> Result<Self> {
        Self::parse(
            include_bytes!("../../data/queries.fasta"),
            include_bytes!("../../data/db.fasta"),
            include_bytes!("../../data/expected.tsv"),
        )
    }

    /// Reads `queries.fasta`, `db.fasta` and `expected.tsv` from a folder. The last has a line of
    /// query id, target id and score for every pair, query by query, in file order.
    pub(crate) fn read(folder: &Path) -> Result<Self> {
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
        let queries = read_fasta(queries).context("queries.fasta")?;
        let targets = read_fasta(targets).context("db.fasta")?;
        ensure!(
            !queries.is_empty() && !targets.is_empty(),
            "queries.fasta and db.fasta each need a sequence"
        );
        let mut proteins = Self { queries, targets, expected: Vec::new() };
        proteins.expected =
            proteins.parse_scores(&String::from_utf8_lossy(expected)).context("expected.tsv")?;
        Ok(proteins)
    }

    fn parse_scores(&self, text: &str) -> Result<Vec<i32>> {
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

    pub(crate) fn check(&self, space: &impl ExecutionSpace) -> Result<Option<Speed>> {
        let matrix = Matrix::read_ncbi(&include_bytes!("../../data/BLOSUM62")[..])?;
        let database = Database::new(space, &self.targets, matrix, Gaps::new(11, 1)?)?;
        let letters =
            |sequences: &[Sequence]| sequences.iter().map(|sequence| sequence.letters.len()).sum::<usize>();
        let search = || {
            Ok(self
                .queries
                .iter()
                .map(|query| database.scores(query))
                .collect::<Result<Vec<_>, _>>()?
                .concat())
        };
        let (scores, speed) = timed(space, letters(&self.queries) * letters(&self.targets), "GCUPS", search)?;

        require("the number of scores", scores.len(), self.expected.len())?;
        for ((query, target), (actual, expected)) in self.pairs().zip(scores.iter().zip(&self.expected)) {
            require(&format!("the score of {query} against {target}"), actual, expected)?;
        }
        Ok(speed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_must_match_the_pairs() {
        let parse = |scores: &str| {
            Proteins::parse(b">q\nA", b">s\nA\n>t\nW", scores.as_bytes()).map(|proteins| proteins.expected)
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
