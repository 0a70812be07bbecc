//! The table of times, and the comparison of checksums.

use einkorn_bench::median;

use crate::list::Port;
use crate::measure::Run;

/// A port at one size, with a run from each round.
pub struct Row {
    pub port: &'static Port,
    pub size: usize,
    pub own: Vec<Run>,
    pub peer: Vec<Run>,
}

impl Row {
    pub fn new(port: &'static Port, size: usize) -> Self {
        Self { port, size, own: Vec::new(), peer: Vec::new() }
    }

    pub fn label(&self) -> String {
        format!("{}/{}", self.port.name, self.size)
    }

    /// Describes the first round whose checksums differ. A NaN differs from everything.
    pub fn difference(&self) -> Option<String> {
        let agree = |own: f64, peer: f64| (own / peer - 1.0).abs() <= self.port.tolerance;
        let mut checksums = self.rounds().map(|(own, peer)| (own.checksum, peer.checksum));
        let (own, peer) = checksums.find(|&(own, peer)| !agree(own, peer))?;
        Some(format!("{} gives {own:e}, but the peer {peer:e}", self.label()))
    }

    /// Above 1 where einkorn is the faster.
    fn speed(&self) -> f64 {
        median(self.rounds().map(|(own, peer)| peer.seconds / own.seconds).collect())
    }

    fn rounds(&self) -> impl Iterator<Item = (&Run, &Run)> {
        self.own.iter().zip(&self.peer)
    }
}

fn microseconds(runs: &[Run]) -> f64 {
    1e6 * median(runs.iter().map(|run| run.seconds).collect())
}

pub fn print(rows: &[Row], peer: Option<&str>) {
    let beside = peer.map(|name| format!(" {name:>10}   speed"));
    println!("{:19} {:>8} {:>10}{}", "name", "size", "einkorn", beside.unwrap_or_default());
    for row in rows {
        let beside = peer.map(|_| format!(" {:10.1} {:7.2}", microseconds(&row.peer), row.speed()));
        let own = microseconds(&row.own);
        println!("{:19} {:8} {own:10.1}{}", row.port.name, row.size, beside.unwrap_or_default());
    }
    if peer.is_some()
        && let Some(worst) = rows.iter().min_by(|a, b| a.speed().total_cmp(&b.speed()))
    {
        let mean = (rows.iter().map(|row| row.speed().ln()).sum::<f64>() / rows.len() as f64).exp();
        println!("\ngeometric mean {mean:.2}, worst {:.2} ({})", worst.speed(), worst.label());
    }
}
