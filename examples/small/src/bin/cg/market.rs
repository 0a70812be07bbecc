//! Square matrices of real numbers, in Matrix Market's coordinate format.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

const MAX_LINE: usize = 1 << 16;

type Entries = Vec<(usize, usize, f64)>;

/// The side, and each row, column and value, counted from 0. A symmetric file gives both halves.
pub fn read(path: &Path) -> Result<(usize, Entries)> {
    let mut file = BufReader::new(
        encoding_rs_io::DecodeReaderBytesBuilder::new()
            .strip_bom(true)
            .utf8_passthru(true)
            .build(File::open(path)?),
    );
    let mut matrix = Matrix::default();
    let mut line = Vec::new();
    for number in 1_u64.. {
        line.clear();
        if (&mut file).take(MAX_LINE as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        ensure!(line.len() <= MAX_LINE, "line {number} is longer than {MAX_LINE} bytes");
        matrix.take(&String::from_utf8_lossy(&line)).with_context(|| format!("line {number}"))?;
    }
    let (side, promised) = matrix.size.context("it ends before the line that gives the size")?;
    ensure!(
        matrix.listed == promised,
        "it lists {} entries, but its size line says {promised}",
        matrix.listed
    );
    ensure!(side <= promised, "it has fewer entries than rows, so the matrix is not positive definite");
    Ok((side, matrix.entries))
}

#[derive(Default)]
struct Matrix {
    /// Known from the first line.
    symmetric: Option<bool>,
    /// The side, and the number of entries.
    size: Option<(usize, usize)>,
    listed: usize,
    entries: Entries,
}

impl Matrix {
    fn take(&mut self, line: &str) -> Result<()> {
        let Some(symmetric) = self.symmetric else {
            self.symmetric = Some(match line.to_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
                [
                    "%%matrixmarket",
                    "matrix",
                    "coordinate",
                    "real" | "integer",
                    kind @ ("general" | "symmetric"),
                ] => kind == "symmetric",
                _ => bail!(
                    "it must be `%%MatrixMarket matrix coordinate`, then real or integer, and general or symmetric"
                ),
            });
            return Ok(());
        };
        let [first, second, third] = match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => return Ok(()),
            [first, ..] if first.starts_with('%') => return Ok(()),
            [first, second, third] => [first, second, third],
            ref words => bail!("it must have three numbers, and has {} words", words.len()),
        };
        let count = |word: &str| {
            word.parse::<usize>()
                .with_context(|| format!("`{:.30}` is no count", word.escape_debug().to_string()))
        };
        let (row, column) = (count(first)?, count(second)?);
        let Some((side, _)) = self.size else {
            ensure!(
                row == column && row > 0,
                "the matrix must be square and not empty, and is {row} by {column}"
            );
            self.size = Some((row, count(third)?));
            return Ok(());
        };
        ensure!(
            (1..=side).contains(&row) && (1..=side).contains(&column),
            "[{row}, {column}] is outside 1 to {side}"
        );
        ensure!(!symmetric || row >= column, "a symmetric file lists only the lower half");
        let value = third
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite())
            .context("the value is no finite number")?;
        self.listed += 1;
        self.entries.push((row - 1, column - 1, value));
        self.entries.extend((symmetric && row != column).then_some((column - 1, row - 1, value)));
        Ok(())
    }
}
