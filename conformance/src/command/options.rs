//! The command's arguments, and what they select.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Parser;

use crate::{Case, cases};

/// Runs the same kernels on every backend of this machine, and checks the answers.
///
/// The exit status is 1 if a case fails, if a backend that was asked for is absent, or if a filter matches nothing.
#[derive(Parser)]
#[command(version)]
pub(super) struct Options {
    /// Run only this one: serial, rayon, cuda[:N], hip[:N] or opencl[:N]. May be repeated
    #[arg(long, value_name = "NAME")]
    pub backend: Vec<String>,

    /// Run only the cases whose names contain this. May be repeated
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,

    /// Leave out the cases whose names contain this. May be repeated
    #[arg(long, value_name = "TEXT")]
    skip: Vec<String>,

    /// Also run the cases that take minutes
    #[arg(long)]
    slow: bool,

    /// Print the names of the cases in their order, and run nothing
    #[arg(long, conflicts_with_all = ["json", "junit"])]
    pub list: bool,

    /// Print one JSON object in place of the table
    #[arg(long)]
    pub json: bool,

    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,

    /// Stop at the first failure
    #[arg(long)]
    pub fail_fast: bool,

    /// Run this many cases at once [default: the number of cores, up to 8]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Fail a case that takes longer [default: 600, and no limit for a slow case]
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<NonZeroU64>,

    /// The workloads run on about 2^N indices, from 8 to 28
    #[arg(long, value_name = "N", default_value_t = 22)]
    pub log2n: u32,

    /// Align other proteins (BLOSUM62, gaps of 11 + k): a folder with queries.fasta, db.fasta and expected.tsv
    #[arg(long, value_name = "FOLDER")]
    pub proteins: Option<PathBuf>,

    #[arg(long, hide = true)]
    pub worker: bool,
}

impl Options {
    pub(super) fn jobs(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8));
        self.jobs.map_or_else(cores, NonZeroUsize::get)
    }

    /// The cases to run, which are never none: a run of nothing would pass.
    pub(super) fn cases(&self) -> Result<Vec<&'static Case>> {
        let wanted = |case: &&Case| self.slow || !case.is_slow();
        for text in &self.filter {
            let matches: Vec<_> = cases().iter().filter(|case| case.name().contains(text)).collect();
            if matches.is_empty() {
                bail!("the filter `{text}` matches no case; --list prints their names");
            } else if !matches.iter().any(wanted) {
                bail!("the filter `{text}` matches only cases that take minutes; add --slow to run them");
            }
        }
        let any = |texts: &[String], case: &Case| texts.iter().any(|text| case.name().contains(text));
        let chosen =
            |case: &&Case| (self.filter.is_empty() || any(&self.filter, case)) && !any(&self.skip, case);
        let chosen: Vec<_> = cases().iter().filter(wanted).filter(chosen).collect();
        if chosen.is_empty() {
            bail!("--skip leaves no case to run");
        }
        Ok(chosen)
    }
}
