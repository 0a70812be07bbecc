//! `einkorn-align search`.

use std::io::{IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;
use einkorn::{ExecutionSpace, Rayon};
use einkorn_align::{Alignment, Fasta, Matrix, Progress, Search, Sequence};
use einkorn_cli::{Backend, describe, tell};
use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressIterator};

use crate::options::{Scores, bytes};
use crate::report::{Format, Report};

/// The letters of a file by which its kind is judged.
const SAMPLE: usize = 10_000;

#[derive(Args)]
pub struct Options {
    /// The queries in FASTA, which may be gzipped, or - for standard input
    queries: PathBuf,
    /// The targets, likewise
    db: PathBuf,
    /// Report each query's K best targets, or with 0 all in the order of the file
    #[arg(long, value_name = "K", default_value_t = 10, allow_negative_numbers = true)]
    top: usize,
    /// What to print for each hit [default: scores, or tabular with --cigar]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Add a CIGAR column to the tabular format
    #[arg(long)]
    cigar: bool,
    /// Score a DNA target by the better of its two strands
    #[arg(long)]
    both_strands: bool,
    /// The memory for batches of targets and their scores
    #[arg(long, value_name = "SIZE", default_value = "256M", value_parser = bytes)]
    batch_size: usize,
    #[command(flatten)]
    backend: Backend,
    /// Print neither progress nor the speed
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    scores: Scores,
}

/// The records of a file. Its first few are read at once, to warn of a scoring that does not suit them.
fn open(
    path: &Path,
    matrix: &Matrix,
) -> Result<impl Iterator<Item = einkorn_align::Result<Sequence>> + use<>> {
    let name = if path == "-" { "standard input".to_owned() } else { path.display().to_string() };
    let mut records =
        if path == "-" { Fasta::new(&name, std::io::stdin()) } else { Fasta::open(path) }?.within(matrix);
    let (mut first, mut sample) = (Vec::new(), Vec::new());
    while sample.len().max(first.len()) < SAMPLE
        && let Some(record) = records.next().transpose()?
    {
        sample.extend(record.letters.iter().take(SAMPLE).map(u8::to_ascii_uppercase));
        first.push(Ok(record));
    }
    let share = |letters: &[u8]| {
        sample.iter().filter(|letter| letters.contains(letter)).count() as f64 / sample.len() as f64
    };
    if !matrix.is_dna() && share(b"ACGTUN") > 0.9 {
        tell(format_args!(
            "warning: {name} looks like DNA, but the matrix is for proteins: try --match 2 --mismatch -3"
        ));
    } else if matrix.is_dna() && share(b"EFILPQ") > 0.15 {
        tell(format_args!("warning: {name} looks like protein, but is scored as DNA: try --matrix BLOSUM62"));
    }
    Ok(first.into_iter().chain(records))
}

fn summary(Progress { targets, letters, cells, .. }: Progress, time: Duration) -> String {
    let ([targets, letters], seconds) = ([targets, letters].map(HumanCount), time.as_secs_f64());
    format!(
        "{targets} target(s) of {letters} letters in {seconds:.2} s, {:.2} GCUPS",
        cells as f64 / seconds / 1e9
    )
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let format = options.format.unwrap_or(if options.cigar { Format::Tabular } else { Format::Scores });
    ensure!(!options.cigar || format == Format::Tabular, "--cigar needs --format tabular");
    ensure!(options.queries != *"-" || options.db != *"-", "only one of the two files can be standard input");
    let mut search = Search::new(options.scores.scoring()?);
    ensure!(
        !options.both_strands || search.scoring.matrix().is_dna(),
        "--both-strands needs DNA: give --match and --mismatch"
    );
    (search.top, search.batch_bytes) = (NonZeroUsize::new(options.top), options.batch_size);
    (search.both_strands, search.keep_letters) = (options.both_strands, format != Format::Scores);

    let queries = open(&options.queries, search.scoring.matrix())?.collect::<Result<Vec<_>, _>>()?;
    let (targets, space) = (open(&options.db, search.scoring.matrix())?, options.backend.open()?);
    let bar = if options.quiet { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
    let (bar, start) = (bar.with_message("searching").with_finish(ProgressFinish::AndClear), Instant::now());
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    let mut hits = search
        .run(&space, &queries, targets, |progress| bar.set_message(summary(progress, start.elapsed())))?;
    let (total, time) = (hits.total(), start.elapsed());
    drop(bar);

    let host = if space.info().is_host() { space.clone() } else { Rayon::new().into() };
    let report = Report::new(&search.scoring, total.letters);
    // On a terminal the alignments show the progress themselves.
    let shown = !options.quiet && format != Format::Scores && !std::io::stdout().is_terminal();
    let bar = if shown { ProgressBar::new(queries.len() as u64) } else { ProgressBar::hidden() };
    for (place, query) in queries.iter().enumerate().progress_with(bar.with_finish(ProgressFinish::AndClear))
    {
        for hit in hits.of(place) {
            let hit = hit?;
            let align = || Alignment::find(&host, &search.scoring, query, &hit.target, hit.strand);
            match format {
                Format::Scores => writeln!(out, "{}\t{}\t{}", query.id, hit.target.id, hit.score)?,
                _ if hit.score == 0 => {}
                Format::Tabular => report.tabular(out, query, &hit.target, &align()?, options.cigar)?,
                Format::Pairwise => report.pairwise(out, query, &hit.target, &align()?)?,
            }
        }
    }
    out.flush()?;
    if !options.quiet {
        tell(format_args!("{} on {}", summary(total, time), describe(&space)));
    }
    Ok(())
}
