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

/// The decimal marks that a file's cells show it to have.
#[derive(Clone, Copy, Debug)]
pub(super) struct Marks {
    point: bool,
    comma: bool,
    separator: u8,
}

impl Marks {
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>, separator: u8) -> Self {
        let mut marks = Self { point: false, comma: false, separator };
        for cell in cells.filter(|cell| cell.contains(['.', ','])) {
            // Most cells can show nothing new.
            if (marks.point && !cell.contains(',')) || (marks.comma && !cell.contains('.')) {
                continue;
            }
            if let Some(Reading::Sure(_, Some(mark))) = Reading::of(cell) {
                *(if mark == '.' { &mut marks.point } else { &mut marks.comma }) = true;
            }
        }
        marks
    }

    pub fn resolve(self, reading: Reading) -> Result<f64, &'static str> {
        let (mark, fraction, thousands) = match reading {
            Reading::Sure(value, _) => return Ok(value),
            Reading::Either { mark, fraction, thousands } => (mark, fraction, thousands),
        };
        match if mark == '.' { (self.point, self.comma) } else { (self.comma, self.point) } {
            (true, false) => Ok(fraction),
            (false, true) => Ok(thousands),
            (false, false) if mark == '.' || self.separator != b',' => Ok(fraction),
            _ => Err(
                "could have decimals or thousands, and the other cells do not tell: save it with no thousands marks and one decimal mark",
            ),
        }
    }
}
