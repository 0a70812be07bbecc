//! The `.snapparam` file.

use crate::text::{Line, quoted};
use crate::{Result, Text};

/// The table of coupling terms grows with its seventh power, to 150 MB.
pub const MAX_TWOJMAX: usize = 20;

/// The fields have LAMMPS' names.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameters {
    pub rcutfac: f64,
    pub twojmax: usize,
    pub rfac0: f64,
    pub rmin0: f64,
    pub switchflag: bool,
    pub bzeroflag: bool,
    pub quadraticflag: bool,
    pub bnormflag: bool,
    pub wselfallflag: bool,
    /// The number of elements under `chemflag`, and else 1.
    pub channels: usize,
    /// `sinner` and `dinner` of each element, under `switchinnerflag`.
    pub inner: Option<Vec<(f64, f64)>>,
}

const KEYWORDS: [&str; 17] = [
    "rcutfac",
    "twojmax",
    "rfac0",
    "rmin0",
    "switchflag",
    "bzeroflag",
    "quadraticflag",
    "chemflag",
    "bnormflag",
    "wselfallflag",
    "switchinnerflag",
    "sinner",
    "dinner",
    "chunksize",
    "parallelthresh",
    "diagonalstyle",
    "gamma",
];
/// The keywords that LAMMPS has dropped, each with the value that it kept.
const RETIRED: [(&str, f64); 2] = [("diagonalstyle", 3.0), ("gamma", 1.0)];
const USUAL_RFAC0: f64 = 0.99363;

/// The file's lines, each with a known keyword and the right number of values.
struct Settings<'a>(Vec<(Line<'a>, Vec<&'a str>)>);

impl<'a> Settings<'a> {
    fn new(text: &'a Text, elements: usize) -> Result<Self> {
        let setting = |line: Line<'a>| {
            let words = line.words();
            let keyword = words[0];
            let given = words.len() - 1;
            if !KEYWORDS.contains(&keyword) {
                let known = KEYWORDS.join(", ");
                return Err(
                    line.error(format!("unknown keyword {}: the keywords are {known}", quoted(keyword)))
                );
            }
            let wanted = if matches!(keyword, "sinner" | "dinner") { elements } else { 1 };
            if given != wanted {
                return Err(line.error(format!("`{keyword}` takes {wanted} value(s), but has {given}")));
            }
            Ok((line, words))
        };
        text.statements().map(setting).collect::<Result<_>>().map(Self)
    }

    /// As in LAMMPS, the last line with a keyword counts.
    fn get(&self, keyword: &str) -> Option<(Line<'a>, &[&'a str])> {
        self.0.iter().rev().find(|(_, words)| words[0] == keyword).map(|(line, words)| (*line, &words[1..]))
    }

    fn real(&self, keyword: &str, default: f64) -> Result<f64> {
        self.get(keyword).map_or(Ok(default), |(line, values)| line.real(values[0], keyword))
    }

    fn flag(&self, keyword: &str, default: bool) -> Result<bool> {
        match self.get(keyword) {
            None => Ok(default),
            Some((_, [value @ ("0" | "1")])) => Ok(*value == "1"),
            Some((line, values)) => {
                Err(line.error(format!("{keyword} must be 0 or 1, but is {}", quoted(values[0]))))
            }
        }
    }

    fn require_kept_values(&self) -> Result<()> {
        for (keyword, kept) in RETIRED {
            if let Some((line, [value])) = self.get(keyword)
                && line.real(value, keyword)? != kept
            {
                return Err(
                    line.error(format!("only `{keyword} {kept}` can be computed, as in LAMMPS today"))
                );
            }
        }
        Ok(())
    }

    /// Of these numbers, only that of `rfac0` is known well enough to see that it was cut.
    fn require_whole(&self, text: &Text) -> Result<()> {
        if let Some((line, [value])) = self.get("rfac0")
            && text.may_be_cut()
            && line.number == text.lines().count()
            && USUAL_RFAC0.to_string().strip_prefix(value).is_some_and(|rest| !rest.is_empty())
        {
            return Err(line.error(format!(
                "the file seems cut off within {USUAL_RFAC0}. Copy it again, or if it is whole, end its last line"
            )));
        }
        Ok(())
    }

    fn inner(&self) -> Result<Option<Vec<(f64, f64)>>> {
        match (self.get("sinner"), self.get("dinner"), self.get("switchinnerflag")) {
            (Some((middle, middles)), Some((width, widths)), _) if self.flag("switchinnerflag", false)? => {
                let each =
                    |(a, b): (&&str, &&str)| Ok((middle.real(a, "sinner")?, width.positive(b, "dinner")?));
                middles.iter().zip(widths).map(each).collect::<Result<_>>().map(Some)
            }
            (_, _, Some((line, _))) if self.flag("switchinnerflag", false)? => {
                Err(line.error("`switchinnerflag 1` needs both `sinner` and `dinner`"))
            }
            (Some((line, _)), ..) | (_, Some((line, _)), _) => {
                Err(line.error("`sinner` and `dinner` need `switchinnerflag 1`"))
            }
            _ => Ok(None),
        }
    }
}

impl Parameters {
    pub fn parse(text: &Text, elements: usize) -> Result<Self> {
        let settings = Settings::new(text, elements)?;
        settings.require_kept_values()?;
        settings.require_whole(text)?;
        let required = |keyword| {
            let missing = || text.error_at_end(format!("the file ends without the keyword `{keyword}`"));
            settings.get(keyword).map(|(line, values)| (line, values[0])).ok_or_else(missing)
        };
        let (line, word) = required("twojmax")?;
        let twojmax = line.integer(word, "twojmax")?;
        if twojmax > MAX_TWOJMAX {
            return Err(line.error(format!("twojmax is {twojmax}, and the limit is {MAX_TWOJMAX}")));
        }
        let (line, word) = required("rcutfac")?;
        Ok(Self {
            rcutfac: line.positive(word, "rcutfac")?,
            twojmax,
            rfac0: settings.real("rfac0", USUAL_RFAC0)?,
            rmin0: settings.real("rmin0", 0.0)?,
            switchflag: settings.flag("switchflag", true)?,
            // The LAMMPS that knew `gamma` subtracted nothing.
            bzeroflag: settings.flag("bzeroflag", settings.get("gamma").is_none())?,
            quadraticflag: settings.flag("quadraticflag", false)?,
            bnormflag: settings.flag("bnormflag", false)?,
            wselfallflag: settings.flag("wselfallflag", false)?,
            channels: if settings.flag("chemflag", false)? { elements } else { 1 },
            inner: settings.inner()?,
        })
    }

    /// All of them, in an order on which stored checksums depend.
    pub fn numbers(&self) -> Vec<f64> {
        let flags = [self.switchflag, self.bzeroflag, self.quadraticflag, self.bnormflag, self.wselfallflag];
        let inner = self.inner.iter().flatten().flat_map(|&(middle, width)| [middle, width]);
        let reals = [self.rcutfac, self.twojmax as f64, self.rfac0, self.rmin0, self.channels as f64];
        reals.into_iter().chain(flags.map(f64::from)).chain(inner).collect()
    }

    /// The levels `[j1, j2, j]` of the bispectrum's components, in their order.
    pub fn triples(&self) -> Vec<[usize; 3]> {
        // Nested `flat_map`s compile to a test of an absent iterator's fields, which Valgrind reports.
        let mut triples = Vec::new();
        for j1 in 0..=self.twojmax {
            for j2 in 0..=j1 {
                let levels = (j1 - j2..=self.twojmax.min(j1 + j2)).step_by(2);
                triples.extend(levels.filter(|&j| j >= j1).map(|j| [j1, j2, j]));
            }
        }
        triples
    }

    pub fn components(&self) -> usize {
        self.triples().len() * self.channels.pow(3)
    }
}
