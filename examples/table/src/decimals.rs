//! Whether `1.234` and `1,234` have decimals or thousands, from the cells around them.

use crate::number::Reading;
use crate::{Options, Row};

/// What some cells show of their marks.
#[derive(Clone, Copy, Debug, Default)]
struct Marks {
    /// For the point and the comma: whether it surely begins a fraction, and whether it is ambiguous.
    decimal: [bool; 2],
    ambiguous: [bool; 2],
    /// Whether a number has no mark, as one below a thousand would not.
    bare: bool,
}

/// The decimal mark by which to read a column's ambiguous cells.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    Known(char),
    Guessed(char),
    Unknown,
}

impl Marks {
    fn index(mark: char) -> usize {
        usize::from(mark == ',')
    }

    fn note(&mut self, cell: &str) {
        // Most cells can show nothing new.
        if (self.decimal[0] && !cell.contains(',')) || (self.decimal[1] && !cell.contains('.')) {
            return;
        }
        match Reading::of(cell) {
            Some(Reading::Sure(_, Some(mark))) => self.decimal[Self::index(mark)] = true,
            Some(Reading::Sure(_, None)) => self.bare = true,
            Some(Reading::Either { mark, .. }) => self.ambiguous[Self::index(mark)] = true,
            None => {}
        }
    }

    fn only([point, comma]: [bool; 2]) -> Option<char> {
        (point != comma).then_some(if point { '.' } else { ',' })
    }

    /// A column's own cells count first, and then the file's.
    fn verdict(self, file: Self, separator: u8) -> Verdict {
        if self.decimal.contains(&true) {
            return Self::only(self.decimal).map_or(Verdict::Unknown, Verdict::Known);
        }
        let Some(mark) = Self::only(self.ambiguous) else { return Verdict::Unknown };
        match Self::only(file.decimal) {
            _ if (mark, separator) == ('.', b',') => Verdict::Known(mark),
            Some(shown) if shown == mark => Verdict::Known(mark),
            Some(shown) => Verdict::Guessed(shown),
            None if self.bare || separator == b',' => Verdict::Unknown,
            None => Verdict::Guessed(mark),
        }
    }
}

impl Verdict {
    pub fn read(self, reading: Reading) -> Result<f64, &'static str> {
        match (reading, self) {
            (_, Self::Known(decimal) | Self::Guessed(decimal)) => Ok(reading.with_mark(decimal)),
            (Reading::Sure(value, _), _) => Ok(value),
            (_, Self::Unknown) => Err(
                "could have decimals or thousands, and the other cells do not tell: name the decimal mark (--decimal-mark)",
            ),
        }
    }
}

/// What some rows show of a table's decimal marks.
#[derive(Debug)]
pub(crate) struct Decimals {
    columns: Vec<Marks>,
    file: Marks,
    separator: u8,
    /// The user's word, which settles every ambiguity.
    pub named: Option<char>,
    /// The mark that the format prescribes, which settles those that the file does not.
    usual: Option<char>,
    /// That of a table which this one goes with. Only the file's own decimals count for more.
    earlier: Option<char>,
}

impl Decimals {
    pub fn of(rows: &[Row], separator: u8, options: Options<'_>) -> Self {
        let width = rows.iter().map(Row::len).max().unwrap_or(0);
        // Going down the columns of a ragged table would take its width times its length.
        let mut columns = vec![Marks::default(); width];
        for row in rows {
            columns.iter_mut().zip(row.cells()).for_each(|(marks, cell)| marks.note(cell));
        }
        let decimal = [0, 1].map(|mark| columns.iter().any(|column| column.decimal[mark]));
        let file = Marks { decimal, ..Marks::default() };
        Self {
            columns,
            file,
            separator,
            named: options.decimal_mark,
            usual: options.usual_mark,
            earlier: options.earlier_mark,
        }
    }

    pub fn verdict(&self, column: usize, reading: Reading) -> Verdict {
        let Reading::Either { mark, .. } = reading else { return Verdict::Unknown };
        if let Some(known) = self.named.or(self.earlier.filter(|_| !self.file.decimal.contains(&true))) {
            return Verdict::Known(known);
        }
        // The cell may lie beyond the rows that were looked at.
        let mut marks = self.columns.get(column).copied().unwrap_or_default();
        marks.ambiguous[Marks::index(mark)] = true;
        match (marks.verdict(self.file, self.separator), self.usual) {
            (Verdict::Unknown, Some(usual)) if usual == mark => Verdict::Known(mark),
            (verdict, _) => verdict,
        }
    }
}
