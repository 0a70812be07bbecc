//! `einkorn-tune merge`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use einkorn_cli::print_json;
use einkorn_tune::History;

#[derive(clap::Args)]
pub struct Options {
    /// The histories, which are only read
    #[arg(required = true)]
    histories: Vec<PathBuf>,
    /// The history that gets their records, and keeps any that it has
    #[arg(long, short, value_name = "FILE")]
    out: PathBuf,
    /// Print the number of records as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let others = options.histories.iter().map(History::read).collect::<Result<Vec<_>, _>>()?;
    let mut history = History::open(&options.out)?;
    history.merge(&others)?;
    let records = history.records().len();
    match options.json {
        true => print_json(out, &serde_json::json!({ "records": records })),
        false => Ok(writeln!(out, "{} has {records} records", options.out.display())?),
    }
}
