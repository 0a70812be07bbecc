//! Numbers with a decimal point or comma, and perhaps with groups of thousands.

/// What a cell says by itself.
#[derive(Clone, Copy)]
pub(crate) enum Reading {
    /// A value, and the decimal mark that it shows the file to have.
    Sure(f64, Option<char>),
    /// One like `1,234`, whose mark may begin a fraction or part the thousands.
    Either { mark: char, fraction: f64, thousands: f64 },
}

fn other(mark: char) -> char {
    if mark == '.' { ',' } else { '.' }
}

/// The signs of money, which a spreadsheet's format may put beside a number.
const CURRENCIES: [char; 4] = ['$', '€', '£', '¥'];

impl Reading {
    /// A number may be formatted as a percentage or as money.
    pub fn of(cell: &str) -> Option<Self> {
        Self::bare(cell).or_else(|| match cell.strip_suffix('%') {
            Some(hundredths) => Some(Self::bare(hundredths.trim_end())?.map(|value| value / 100.0)),
            None if cell.matches(CURRENCIES).count() == 1 => Self::bare(cell.replace(CURRENCIES, "").trim()),
            None => None,
        })
    }

    /// Its value, if this mark begins the decimals where it is ambiguous.
    pub fn with_mark(self, decimal: char) -> f64 {
        match self {
            Self::Sure(value, _) => value,
            Self::Either { mark, fraction, .. } if mark == decimal => fraction,
            Self::Either { thousands, .. } => thousands,
        }
    }

    fn map(self, change: fn(f64) -> f64) -> Self {
        match self {
            Self::Sure(value, mark) => Self::Sure(change(value), mark),
            Self::Either { mark, fraction, thousands } => {
                Self::Either { mark, fraction: change(fraction), thousands: change(thousands) }
            }
        }
    }

    fn bare(cell: &str) -> Option<Self> {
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
