//! The options that choose a scoring and a size.

use std::path::Path;

use anyhow::{Context, Result};
use clap::Args;
use einkorn_align::{Matrix, Scoring};

#[derive(Args)]
#[command(next_help_heading = "Scoring")]
pub struct Scores {
    /// BLOSUM45, BLOSUM62, BLOSUM80, PAM250, or a file in NCBI's format
    #[arg(long, value_name = "NAME|FILE", default_value = "BLOSUM62", conflicts_with_all = ["match", "mismatch"])]
    matrix: String,
    /// Align DNA, with this score for equal bases
    #[arg(
        long = "match",
        id = "match",
        value_name = "M",
        requires = "mismatch",
        allow_negative_numbers = true
    )]
    matched: Option<i64>,
    /// The negative score of all other pairs of bases
    #[arg(long, value_name = "X", requires = "match", allow_negative_numbers = true)]
    mismatch: Option<i64>,
    /// A gap of k letters costs O + k E [default: BLAST's for the usual scorings; else 11, or 5 for DNA]
    #[arg(long, value_name = "O", allow_negative_numbers = true)]
    gap_open: Option<i64>,
    /// The cost of each letter of a gap [default: BLAST's for the usual scorings; else 1, or 2 for DNA]
    #[arg(long, value_name = "E", allow_negative_numbers = true)]
    gap_extend: Option<i64>,
}

impl Scores {
    pub fn scoring(&self) -> Result<Scoring> {
        let is_path = Path::new(&self.matrix).exists() || self.matrix.contains(['/', '\\', '.']);
        let matrix = match self.matched.zip(self.mismatch) {
            Some((matched, mismatch)) => {
                Matrix::dna(matched, -1).context("--match")?;
                Matrix::dna(matched, mismatch).context("--mismatch")?
            }
            None => match Matrix::named(&self.matrix) {
                Err(_) if is_path => Matrix::read(&self.matrix)?,
                Ok(named) if Matrix::read(&self.matrix).is_ok_and(|file| file != named) => {
                    einkorn_cli::tell(format_args!(
                        "warning: using NCBI's {0}; for the file of that name, give ./{0}",
                        self.matrix
                    ));
                    named
                }
                named => named.context("--matrix")?,
            },
        };
        let usual = Scoring::new(matrix);
        let (open, extend) =
            (self.gap_open.unwrap_or(usual.gap_open()), self.gap_extend.unwrap_or(usual.gap_extend()));
        usual.with_gaps(open, 1).context("--gap-open")?.with_gaps(open, extend).context("--gap-extend")
    }
}

/// A size of at least 64 KiB, such as `512M`.
pub fn bytes(word: &str) -> Result<usize, &'static str> {
    let word = word.trim().to_uppercase();
    let (number, unit) = word.split_at(word.find(char::is_alphabetic).unwrap_or(word.len()));
    let power = ["", "K", "M", "G", "T"].iter().position(|&name| name == unit.trim_end_matches(['B', 'I']));
    let bytes = number
        .trim()
        .parse::<f64>()
        .ok()
        .zip(power)
        .map(|(number, power)| number * 1024_f64.powi(power as i32));
    bytes
        .map(|bytes| bytes as usize)
        .filter(|&bytes| bytes >= 1 << 16)
        .ok_or("give a size of at least 64K, as in 512M or 2G")
}
