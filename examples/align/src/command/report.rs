//! Alignments as text.

use std::borrow::Cow;
use std::io::{Result, Write};

use einkorn_align::{Alignment, Operation, Scoring, Sequence, Statistics, Strand};

/// The columns in one line of the pairwise form.
const WIDTH: usize = 60;

pub struct Report<'a> {
    scoring: &'a Scoring,
    statistics: Option<Statistics>,
    database_letters: u64,
}

/// How many of an alignment's columns are of each kind.
#[derive(Default)]
struct Tally {
    length: usize,
    identical: usize,
    positive: usize,
    gaps: usize,
}

impl<'a> Report<'a> {
    pub fn new(scoring: &'a Scoring, database_letters: u64) -> Self {
        Self { scoring, statistics: scoring.statistics(), database_letters }
    }

    fn tally(&self, columns: impl Iterator<Item = (Option<u8>, Option<u8>)>) -> Tally {
        let mut tally = Tally::default();
        let matrix = self.scoring.matrix();
        for pair in columns.map(|(query, target)| query.zip(target)) {
            tally.length += 1;
            tally.identical +=
                usize::from(pair.is_some_and(|(query, target)| matrix.is_identity(query, target)));
            tally.positive +=
                usize::from(pair.and_then(|(query, target)| matrix.score(query, target)) > Some(0));
            tally.gaps += usize::from(pair.is_none());
        }
        tally
    }

    /// The E-value and the bit score.
    fn significance(&self, query: &Sequence, score: i64) -> [String; 2] {
        let Some(statistics) = self.statistics else { return ["NA"; 2].map(str::to_owned) };
        let e_value = statistics.e_value(score, query.letters.len() as u64, self.database_letters);
        [scientific(e_value), format!("{:.1}", statistics.bits(score))]
    }

    /// The columns that are not identities, which SAM calls the edit distance.
    pub fn differences(&self, query: &Sequence, target: &Sequence, found: &Alignment) -> usize {
        let Tally { length, identical, .. } = self.tally(found.columns(query, target));
        length - identical
    }

    pub fn tabular(
        &self,
        out: &mut impl Write,
        query: &Sequence,
        target: &Sequence,
        found: &Alignment,
        cigar: bool,
    ) -> Result<()> {
        let Tally { length, identical, gaps, .. } = self.tally(found.columns(query, target));
        let percent = 100.0 * identical as f64 / length as f64;
        let mismatches = length - identical - gaps;
        let openings = found.runs.iter().filter(|run| run.1 != Operation::Match).count();
        let [first, last] = target_ends(found);
        let [e_value, bits] = self.significance(query, found.score);
        write!(
            out,
            "{}\t{}\t{percent:.3}\t{length}\t{mismatches}\t{openings}",
            cell(&query.id),
            cell(&target.id)
        )?;
        write!(out, "\t{}\t{}\t{first}\t{last}\t{e_value}\t{bits}", found.query.start + 1, found.query.end)?;
        if cigar { writeln!(out, "\t{}", found.cigar()) } else { writeln!(out) }
    }

    pub fn pairwise(
        &self,
        out: &mut impl Write,
        query: &Sequence,
        target: &Sequence,
        found: &Alignment,
    ) -> Result<()> {
        let (columns, dna): (Vec<_>, _) =
            (found.columns(query, target).collect(), self.scoring.matrix().is_dna());
        let Tally { length, identical, positive, gaps } = self.tally(columns.iter().copied());
        let minus = found.strand == Strand::Minus;
        let share = |count: usize| format!("{count}/{length} ({:.0}%)", 100.0 * count as f64 / length as f64);
        let [e_value, bits] = self.significance(query, found.score);
        writeln!(out, "Query:  {} ({} letters)", query.id, query.letters.len())?;
        writeln!(
            out,
            "Target: {} ({} letters{})",
            target.id,
            target.letters.len(),
            if minus { ", minus strand" } else { "" }
        )?;
        writeln!(out, "Score = {}, Bits = {bits}, Expect = {e_value}", found.score)?;
        let positives = if dna { String::new() } else { format!(", Positives = {}", share(positive)) };
        writeln!(out, "Identities = {}{positives}, Gaps = {}\n", share(identical), share(gaps))?;

        let digits = found.query.end.max(found.target.end).to_string().len();
        let mut places =
            [(found.query.start as i64 + 1, 1), (target_ends(found)[0] as i64, if minus { -1 } else { 1 })];
        for line in columns.chunks(WIDTH) {
            let [upper, lower] = [0, 1].map(|side| {
                let letters: String =
                    line.iter().map(|column| [column.0, column.1][side].map_or('-', char::from)).collect();
                let (first, step) = places[side];
                places[side].0 += step * letters.chars().filter(|&letter| letter != '-').count() as i64;
                format!("{first:>digits$}  {letters}  {}", places[side].0 - step)
            });
            let mark = |column: &(Option<u8>, Option<u8>)| match (self.tally([*column].into_iter()), column.0)
            {
                (Tally { identical: 1, .. }, Some(letter)) => {
                    if dna {
                        '|'
                    } else {
                        char::from(letter)
                    }
                }
                (Tally { positive: 1, .. }, _) => '+',
                _ => ' ',
            };
            let marks = format!("{:digits$}  {}", "", line.iter().map(mark).collect::<String>());
            writeln!(out, "Query   {upper}\n        {marks}\nTarget  {lower}\n")?;
        }
        Ok(())
    }
}

pub fn scores(out: &mut impl Write, query: &Sequence, target: &Sequence, score: i64) -> Result<()> {
    writeln!(out, "{}\t{}\t{score}", cell(&query.id), cell(&target.id))
}

/// An id as a field that a spreadsheet takes neither for a formula nor for the start of a quotation.
fn cell(id: &str) -> Cow<'_, str> {
    if id.starts_with('"') { format!("'{id}").into() } else { einkorn_table::escaped(id) }
}

/// The target's first and last aligned letters, counted from 1.
fn target_ends(found: &Alignment) -> [usize; 2] {
    let (low, high) = (found.target.start + 1, found.target.end);
    if found.strand == Strand::Minus { [high, low] } else { [low, high] }
}

/// As BLAST writes it, with two digits in the exponent.
fn scientific(number: f64) -> String {
    let text = format!("{number:.2e}");
    let parts = text.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)));
    parts
        .filter(|_| number.is_normal())
        .map_or("0.0".to_owned(), |(digits, power)| format!("{digits}e{power:+03}"))
}
