//! `einkorn-align bench`.

use std::io::Write;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use einkorn::Serial;
use einkorn::random::Philox;
use einkorn_align::{Alignment, Database, Matrix, Scoring, Sequence, Strand};
use einkorn_cli::{Backend, describe};

const MAX_LETTERS: u64 = 1 << 32;
/// The scores of each query that are checked against a traceback.
const CHECKED: usize = 8;

#[derive(Args)]
pub struct Options {
    /// The number of targets
    #[arg(long, value_name = "N", default_value_t = 20_000, value_parser = value_parser!(u32).range(1..=20_000_000))]
    targets: u32,
    /// The letters of each
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = value_parser!(u32).range(1..))]
    length: u32,
    /// The letters of each query
    #[arg(long, value_name = "N,…", value_delimiter = ',', default_value = "150,500,1000,2000,5000", value_parser = value_parser!(u32).range(1..=100_000_000))]
    queries: Vec<u32>,
    #[command(flatten)]
    backend: Backend,
}

fn protein(seed: u64, number: u64, length: u32) -> Sequence {
    let mut random = Philox::new(seed, number);
    let acids = b"ACDEFGHIKLMNPQRSTVWY";
    Sequence::new("", (0..length).map(|_| acids[random.below(20_u32) as usize]).collect::<Vec<_>>())
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let letters = u64::from(options.targets) * u64::from(options.length);
    ensure!(letters <= MAX_LETTERS, "--targets times --length is {letters}, and the limit is {MAX_LETTERS}");
    let scoring = Scoring::new(Matrix::named("BLOSUM62")?);
    let space = options.backend.open()?;
    let targets: Vec<_> =
        (0..options.targets).map(|number| protein(1, number.into(), options.length)).collect();
    let database = Database::new(&space, &scoring, &targets)?;
    // A device compiles its kernel here.
    database.scores(&[protein(2, 0, 32)])?;

    writeln!(
        out,
        "{} targets of {} letters on {}\n\n   query   seconds     GCUPS",
        options.targets,
        options.length,
        describe(&space)
    )?;
    let mut all_cells = 0.0;
    let mut all_seconds = 0.0;
    for &length in &options.queries {
        let query = [protein(2, length.into(), length)];
        let start = Instant::now();
        let scores = database.scores(&query)?;
        let seconds = start.elapsed().as_secs_f64();
        let cells = letters as f64 * f64::from(length);
        for (target, &score) in targets.iter().zip(&scores[0]).step_by(targets.len().div_ceil(CHECKED)) {
            let traced = Alignment::find(&Serial::new(), &scoring, &query[0], target, Strand::Plus)?.score;
            ensure!(score == traced, "a score is {score}, but its alignment has {traced}");
        }
        writeln!(out, "{length:8} {seconds:9.4} {:9.2}", cells / seconds / 1e9).and_then(|()| out.flush())?;
        (all_cells, all_seconds) = (all_cells + cells, all_seconds + seconds);
    }
    Ok(writeln!(out, "{:>8} {all_seconds:9.4} {:9.2}", "all", all_cells / all_seconds / 1e9)
        .and_then(|()| out.flush())?)
}
