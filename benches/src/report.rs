//! The results, as a table or as JSON.

use std::fmt;

use einkorn_bench::median;
use serde::{Serialize, Serializer};

#[derive(Serialize)]
pub struct Report<'a> {
    pub backend: &'a str,
    pub device: &'a str,
    pub architecture: &'a str,
    pub log2n: u32,
    pub rounds: u32,
    pub rows: Vec<Row>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Bandwidth,
    Microseconds,
    Milliseconds,
    PercentOfViews,
}

impl Unit {
    fn symbol(self) -> &'static str {
        match self {
            Self::Bandwidth => "GB/s",
            Self::Microseconds => "us",
            Self::Milliseconds => "ms",
            Self::PercentOfViews => "%",
        }
    }
}

impl Serialize for Unit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.symbol())
    }
}

#[derive(Serialize)]
pub struct Row {
    workload: String,
    value: f64,
    unit: Unit,
    peer: Option<Comparison>,
}

#[derive(Serialize)]
struct Comparison {
    name: String,
    value: f64,
    /// einkorn's speed over the peer's, whatever the unit: the median of the rounds' ratios.
    ratio: f64,
    lowest_ratio: f64,
    highest_ratio: f64,
}

impl Row {
    /// A row from one figure for each round.
    pub fn alone(workload: String, unit: Unit, ours: Vec<f64>) -> Self {
        Self { workload, value: median(ours), unit, peer: None }
    }

    /// The same, beside the peer's figures from the same rounds.
    pub fn beside(workload: String, unit: Unit, ours: Vec<f64>, name: String, theirs: Vec<f64>) -> Self {
        let ratio = |(ours, theirs): (&f64, &f64)| {
            if unit == Unit::Bandwidth { ours / theirs } else { theirs / ours }
        };
        let ratios: Vec<f64> = ours.iter().zip(&theirs).map(ratio).collect();
        let peer = Comparison {
            name,
            value: median(theirs),
            lowest_ratio: ratios.iter().copied().fold(f64::INFINITY, f64::min),
            highest_ratio: ratios.iter().copied().fold(0.0, f64::max),
            ratio: median(ratios),
        };
        Self { peer: Some(peer), ..Self::alone(workload, unit, ours) }
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { backend, device, architecture, log2n, rounds, rows } = self;
        writeln!(f, "{backend}: {device} ({architecture}), n = 2^{log2n}, rounds: {rounds}\n")?;
        write!(f, "{:<20} {:>10}", "workload", "einkorn")?;
        if rows.iter().any(|row| row.peer.is_some()) {
            write!(f, " {:<4} {:>10} {:>7}  {:<13} against", "", "peer", "speed", "over rounds")?;
        }
        writeln!(f)?;
        for Row { workload, value, unit, peer } in rows {
            write!(f, "{workload:<20} {value:>10.3} {:<4}", unit.symbol())?;
            if let Some(Comparison { name, value, ratio, lowest_ratio, highest_ratio }) = peer {
                let range = format!("{lowest_ratio:.2} to {highest_ratio:.2}");
                write!(f, " {value:>10.3} {ratio:>6.2}x  {range:<13} {name}")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ratio_above_one_means_faster_in_any_unit() {
        let ratio = |unit| {
            let row =
                Row::beside(String::new(), unit, vec![2.0, 8.0, 40.0], String::new(), vec![1.0, 1.0, 10.0]);
            row.peer.map(|peer| (peer.lowest_ratio, peer.ratio, peer.highest_ratio))
        };
        assert_eq!(ratio(Unit::Bandwidth), Some((2.0, 4.0, 8.0)));
        assert_eq!(ratio(Unit::Microseconds), Some((0.125, 0.25, 0.5)));
    }
}
