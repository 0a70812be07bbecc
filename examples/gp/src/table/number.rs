//! Numbers with a decimal point or comma, and perhaps with groups of thousands.

/// What a cell says by itself.
#[derive(Clone, Copy)]
pub(super) enum Reading {
    /// A value, and the decimal mark that it shows the file to have.
    Sure(f64, Option<char>),
    /// One like `1,234`, whose mark may begin a fraction or part the thousands.
    Either { mark: char, fraction: f64, thousands: f64 },
}

fn other(mark: char) -> char {
    if mark == '.' { ',' } else { '.' }
}

impl Reading {
    pub fn of(cell: &str) -> Option<Self> {
        let plain =
            |text: &str| text.parse::<f64>().ok().filter(|_| text.bytes().any(|byte| byte.is_ascii_digit()));
        // The usual number is too long or too short to have a group of thousands at its end.
        if let Some(value) = plain(cell).filter(|_| cell.bytes().nth_back(3) != Some(b'.')) {
            return Some(Self::Sure(value, cell.contains('.').then_some('.')));
        }
        let owned = (!cell.is_ascii())
            .then(|| cell.replace('−', "-").replace(['\u{a0}', '\u{202f}'], " ").replace('’', "'"));
        let cell = owned.as_deref().unwrap_or(cell);
        let with_decimal = |mark: char| {
            let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
            match whole.find([other(mark), ' ', '\'']) {
                None if mark == '.' => plain(cell),
                None => plain(&cell.replacen(',', ".", 1)),
                Some(at) => plain(&format!("{}.{fraction}", ungrouped(whole, whole.as_bytes()[at].into())?)),
            }
        };
        let marked = |mark| cell.contains(['.', ',']).then_some(mark);
        match (with_decimal('.'), with_decimal(',')) {
            (Some(point), Some(comma)) if point != comma => Some(if cell.contains('.') {
                Self::Either { mark: '.', fraction: point, thousands: comma }
            } else {
                Self::Either { mark: ',', fraction: comma, thousands: point }
            }),
            (Some(value), Some(_)) => Some(Self::Sure(value, None)),
            (Some(value), None) => Some(Self::Sure(value, marked('.'))),
            (None, comma) => comma.map(|value| Self::Sure(value, marked(','))),
        }
    }
}

/// A whole number without its marks, if they part it into threes.
fn ungrouped(whole: &str, mark: char) -> Option<String> {
    let mut groups = whole.strip_prefix(['+', '-']).unwrap_or(whole).split(mark);
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let first = groups.next().filter(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))?;
    (digits(first) && groups.all(|group| group.len() == 3 && digits(group))).then(|| whole.replace(mark, ""))
}

/// What some cells show of their marks.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Marks {
    /// For the point and the comma: whether it surely begins a fraction, and whether it stands in doubt.
    decimal: [bool; 2],
    doubtful: [bool; 2],
    /// Whether a number has no mark, as one below a thousand would not.
    bare: bool,
}

/// The decimal mark by which to read a column's cells that are in doubt.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Known(char),
    Guessed(char),
    Unknown,
}

impl Marks {
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let (mut marks, index) = (Self::default(), |mark| usize::from(mark == ','));
        for cell in cells {
            // Most cells can show nothing new.
            if (marks.decimal[0] && !cell.contains(',')) || (marks.decimal[1] && !cell.contains('.')) {
                continue;
            }
            match Reading::of(cell) {
                Some(Reading::Sure(_, Some(mark))) => marks.decimal[index(mark)] = true,
                Some(Reading::Sure(_, None)) => marks.bare = true,
                Some(Reading::Either { mark, .. }) => marks.doubtful[index(mark)] = true,
                None => {}
            }
        }
        marks
    }

    fn only([point, comma]: [bool; 2]) -> Option<char> {
        (point != comma).then_some(if point { '.' } else { ',' })
    }

    /// A column's own cells count first, and then the file's.
    pub fn verdict(self, file: Self, separator: u8) -> Verdict {
        if self.decimal.contains(&true) {
            return Self::only(self.decimal).map_or(Verdict::Unknown, Verdict::Known);
        }
        let Some(mark) = Self::only(self.doubtful) else { return Verdict::Unknown };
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
            (Reading::Sure(value, _), _) => Ok(value),
            (
                Reading::Either { mark, fraction, thousands },
                Self::Known(decimal) | Self::Guessed(decimal),
            ) => Ok(if mark == decimal { fraction } else { thousands }),
            (_, Self::Unknown) => Err(
                "could have decimals or thousands, and the other cells do not tell: name the decimal mark (--decimal-mark)",
            ),
        }
    }
}
