//! `einkorn-align search`.

use std::io::{IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;
use einkorn::distributed::{self, Communicator};
use einkorn::{ExecutionSpace, Sum};
use einkorn_align::{Alignment, Hit, Progress, Search};
use einkorn_cli::{Backend, describe_ranks, tell};
use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressIterator};

use crate::input::Input;
use crate::merge;
use crate::options::{Scores, bytes};
use crate::report::{Format, Report};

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

fn summary(Progress { targets, letters, cells, .. }: Progress, time: Duration) -> String {
    let ([targets, letters], seconds) = ([targets, letters].map(HumanCount), time.as_secs_f64());
    format!(
        "{targets} target(s) of {letters} letters in {seconds:.2} s, {:.2} GCUPS",
        cells as f64 / seconds / 1e9
    )
}

pub fn run(options: &Options, world: &Communicator, out: &mut dyn Write) -> Result<()> {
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

    let (matrix, quiet) = (search.scoring.matrix(), options.quiet || !world.is_root());
    let (queries, db) = (Input::new(world, &options.queries)?, Input::new(world, &options.db)?);
    let queries = world
        .agree(queries.open(0, 1, matrix).and_then(|records| Ok(records.collect::<Result<Vec<_>, _>>()?)))?;
    if world.size() > 1 {
        let letters: Vec<_> = queries.iter().map(|query| &query.letters).collect();
        let report = (options.top, options.both_strands, format as u8, options.cigar);
        world.require_same("queries and settings", &(letters, format!("{:?}", search.scoring), report))?;
    }
    let (targets, space) =
        (world.agree(db.open(world.rank(), world.size(), matrix))?, options.backend.open_on(world)?);
    let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
    let (bar, start) = (bar.with_message("searching").with_finish(ProgressFinish::AndClear), Instant::now());
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    let mut hits = search
        .run(&space, &queries, targets, |progress| bar.set_message(summary(progress, start.elapsed())))?;
    let mut total = hits.total();
    (total.targets, total.letters, total.cells) =
        world.reduce((total.targets, total.letters, total.cells), (Sum, Sum, Sum))?;
    let time = start.elapsed();
    drop(bar);

    let host = if space.info().is_host() { space.clone() } else { distributed::open(world, "rayon")? };
    let report = Report::new(&search.scoring, total.letters);
    // On a terminal the alignments show the progress themselves.
    let shown = !quiet && format != Format::Scores && !std::io::stdout().is_terminal();
    let bar = if shown { ProgressBar::new(queries.len() as u64) } else { ProgressBar::hidden() };
    for (place, query) in queries.iter().enumerate().progress_with(bar.with_finish(ProgressFinish::AndClear))
    {
        let print = |hit: &Hit, mut out: &mut dyn Write| {
            let align = || Alignment::find(&host, &search.scoring, query, &hit.target, hit.strand);
            match format {
                Format::Scores => writeln!(out, "{}\t{}\t{}", query.id, hit.target.id, hit.score)?,
                _ if hit.score == 0 => {}
                Format::Tabular => report.tabular(&mut out, query, &hit.target, &align()?, options.cigar)?,
                Format::Pairwise => report.pairwise(&mut out, query, &hit.target, &align()?)?,
            }
            Ok(())
        };
        match search.top.filter(|_| world.size() > 1) {
            Some(top) => merge::best(world, hits.of(place), top.get(), &print, out)?,
            None => merge::in_order(world, hits.of(place), &print, out)?,
        }
    }
    out.flush()?;
    if !options.quiet {
        tell(format_args!("{} on {}", summary(total, time), describe_ranks(world, &space)));
    }
    Ok(())
}
