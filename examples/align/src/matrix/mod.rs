//! Substitution scores.

mod ncbi;

use std::io::Read;
use std::path::Path;

use crate::composition::ONLY_AMINO_ACIDS;
use crate::error::quoted;
use crate::lines::Lines;
use crate::sequence::{MAX_LETTERS, complement};
use crate::{Error, Result, Sequence};

/// Kernels see a letter as a code below this.
pub(crate) const CODES: usize = 32;
/// The code of no letter. It scores 0 against all, so past a sequence's end it cannot raise the maximum.
pub(crate) const PADDING: u8 = 0;
/// The size of the largest score or cost.
pub(crate) const MAX_VALUE: i64 = 1_000_000_000;

const BUILT_IN: [(&str, &str); 4] = [
    ("BLOSUM45", include_str!("../../data/BLOSUM45")),
    ("BLOSUM62", include_str!("../../data/BLOSUM62")),
    ("BLOSUM80", include_str!("../../data/BLOSUM80")),
    ("PAM250", include_str!("../../data/PAM250")),
];

pub(crate) fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'*'
}

/// The score of each letter of a query against each letter of a target. Case never matters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Matrix {
    codes: [u8; 256],
    /// By the query's code and then the target's, with a row for the padding.
    pub(crate) rows: Vec<[i32; CODES]>,
    dna: bool,
}

impl Matrix {
    /// One of NCBI's BLOSUM45, BLOSUM62, BLOSUM80 and PAM250, by its name in any case.
    pub fn named(name: &str) -> Result<Self> {
        let unknown = || {
            let names = BUILT_IN.map(|entry| entry.0).join(", ");
            Error::Invalid(format!("no matrix is named {}: there are {names}", quoted(name)))
        };
        let (name, text) =
            BUILT_IN.iter().find(|entry| entry.0.eq_ignore_ascii_case(name)).ok_or_else(unknown)?;
        Self::parse(*name, text.as_bytes())
    }

    /// Reads a file as [`parse`](Self::parse) does.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        ncbi::parse(Lines::open(path.as_ref())?)
    }

    /// Reads NCBI's format: `#` comments, a line of the targets' letters, and for each a line with that letter and its
    /// scores in a query. Unless they have rows of their own, U and O are scored as X, or in DNA U as T.
    pub fn parse(name: impl Into<String>, input: impl Read + Send) -> Result<Self> {
        ncbi::parse(Lines::new(name.into(), input)?)
    }

    /// Scores A, C, G and T against themselves as `matched`, and all other pairs as `mismatched`, even N against N. U is
    /// read as T.
    pub fn dna(matched: i64, mismatched: i64) -> Result<Self> {
        let matched = in_range("the score of a match", matched, 1, MAX_VALUE)?;
        let mismatched = in_range("the score of a mismatch", mismatched, -MAX_VALUE, -1)?;
        let mut matrix = Self::new(b"ACGTN", |a, b| if a == b && a < 4 { matched } else { mismatched });
        matrix.read_others_as(b'N', (0..=u8::MAX).filter(|&byte| is_letter(byte)));
        Ok(matrix)
    }

    /// From distinct letters in upper case, and the score of each two places among them.
    fn new(letters: &[u8], score: impl Fn(usize, usize) -> i32) -> Self {
        let mut codes = [PADDING; 256];
        let mut rows = vec![[0; CODES]; letters.len() + 1];
        for (place, &letter) in letters.iter().enumerate() {
            (0..letters.len()).for_each(|other| rows[place + 1][other + 1] = score(place, other));
            for byte in [letter, letter.to_ascii_lowercase()] {
                codes[usize::from(byte)] = place as u8 + 1;
            }
        }
        let dna = b"ACG".iter().all(|base| letters.contains(base))
            && !ONLY_AMINO_ACIDS.iter().any(|acid| letters.contains(acid));
        let mut matrix = Self { codes, rows, dna };
        if dna {
            matrix.read_others_as(b'T', *b"Uu");
            matrix.read_others_as(b'U', *b"Tt");
        } else {
            matrix.read_others_as(b'X', *b"UuOo");
        }
        matrix
    }

    fn read_others_as(&mut self, letter: u8, others: impl IntoIterator<Item = u8>) {
        for other in others {
            if self.code(other).is_none() {
                self.codes[usize::from(other)] = self.codes[usize::from(letter)];
            }
        }
    }

    /// Whether it scores nucleotides: it has the bases, and no letter that only proteins have.
    pub fn is_dna(&self) -> bool {
        self.dna
    }

    /// Its name if it is a built-in one, or as `2/-3` if it has one score for a match and one for a mismatch.
    ///
    /// Only the common letters count, since copies of a table differ in the others.
    pub(crate) fn known_name(&self) -> Option<String> {
        let agrees = |known: Result<Self>, letters: &[u8]| {
            let mut pairs = letters.iter().flat_map(|&a| letters.iter().map(move |&b| (a, b)));
            known.is_ok_and(|known| pairs.all(|(a, b)| known.score(a, b) == self.score(a, b)))
        };
        if self.dna {
            let matched = self.score(b'A', b'A')?;
            let mismatched = self.score(b'A', b'C')?;
            return agrees(Self::dna(matched, mismatched), b"ACGT")
                .then(|| format!("{matched}/{mismatched}"));
        }
        let mut names = BUILT_IN.iter().map(|entry| entry.0);
        names.find(|name| agrees(Self::named(name), b"ACDEFGHIKLMNPQRSTVWY")).map(str::to_owned)
    }

    /// The minus strand is scored by the query's complement, which gives the same only under such a matrix.
    pub(crate) fn require_strands(&self) -> Result<()> {
        let letters = || (b'A'..=b'Z').filter(|&letter| self.code(letter).is_some());
        let turns = |a, b| self.score(a, b) == self.score(complement(a), complement(b));
        if self.dna && letters().all(|a| letters().all(|b| turns(a, b))) {
            return Ok(());
        }
        Err(Error::Invalid(
            "the minus strand needs a matrix for DNA that scores two letters as it does their complements"
                .to_owned(),
        ))
    }

    /// The score of a pair of letters, if the matrix has both.
    pub fn score(&self, query: u8, target: u8) -> Option<i64> {
        Some(self.rows[self.code(query)?][self.code(target)?].into())
    }

    /// Whether a pair counts as an identity. In DNA, U is identical to T, and a letter that does not match itself to none.
    pub fn is_identity(&self, query: u8, target: u8) -> bool {
        if self.dna {
            self.code(query) == self.code(target) && self.score(query, target) > Some(0)
        } else {
            query.eq_ignore_ascii_case(&target)
        }
    }

    fn code(&self, letter: u8) -> Option<usize> {
        Some(self.codes[usize::from(letter)]).filter(|&code| code != PADDING).map(usize::from)
    }

    /// Appends the code of each letter.
    pub(crate) fn encode(&self, Sequence { id, letters, .. }: &Sequence, codes: &mut Vec<u8>) -> Result<()> {
        let refuse = |reason| Err(Error::Invalid(format!("the sequence {} has {reason}", quoted(id))));
        if letters.len() > MAX_LETTERS {
            return refuse(format!("more than {MAX_LETTERS} letters"));
        }
        let start = codes.len();
        codes.extend(letters.iter().map(|&letter| self.codes[usize::from(letter)]));
        memchr::memchr(PADDING, &codes[start..]).map_or(Ok(()), |place| {
            refuse(format!(
                "{:?} at position {}, which the matrix lacks",
                char::from(letters[place]),
                place + 1
            ))
        })
    }

    pub(crate) fn transposed(&self) -> Self {
        let column = |code| std::array::from_fn(|other| self.rows.get(other).map_or(0, |row| row[code]));
        Self { rows: (0..self.rows.len()).map(column).collect(), ..*self }
    }
}

pub(crate) fn in_range(what: &str, value: i64, low: i64, high: i64) -> Result<i32> {
    let refusal = || Error::Invalid(format!("{what} must be from {low} to {high}, but is {value}"));
    (low..=high).contains(&value).then_some(value as i32).ok_or_else(refusal)
}
