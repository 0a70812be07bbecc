//! A matrix with the costs of gaps, and what is published of their statistics.

use std::f64::consts::LN_2;

use crate::matrix::{MAX_VALUE, in_range};
use crate::{Matrix, Result};

/// A matrix that BLAST knows: by its name, or by the scores of a match and a mismatch.
enum Known {
    Protein(&'static str),
    Dna(i64, i64),
}

/// The costs of opening and of extending a gap, with Karlin and Altschul's λ and K for them.
type Entry = (i32, i32, f64, f64);

/// From NCBI's BLAST. A matrix's first entry has its default costs.
const PUBLISHED: [(Known, &[Entry]); 8] = [
    (Known::Protein("BLOSUM62"), &[(11, 1, 0.267, 0.041), (10, 1, 0.243, 0.024)]),
    (Known::Protein("BLOSUM45"), &[(14, 2, 0.195, 0.032)]),
    (Known::Protein("BLOSUM80"), &[(10, 1, 0.299, 0.071), (11, 1, 0.314, 0.095), (8, 2, 0.308, 0.090)]),
    (Known::Protein("PAM250"), &[(14, 2, 0.182, 0.024)]),
    (Known::Dna(2, -3), &[(5, 2, 0.625, 0.41)]),
    (Known::Dna(1, -2), &[(2, 2, 1.33, 0.62)]),
    (Known::Dna(1, -3), &[(2, 2, 1.37, 0.70)]),
    (Known::Dna(5, -4), &[(10, 6, 0.163, 0.068)]),
];

impl Known {
    /// Only the common letters count, since copies of a table differ in the others.
    fn is(&self, matrix: &Matrix) -> bool {
        let (known, letters) = match *self {
            Self::Protein(name) => (Matrix::named(name), &b"ACDEFGHIKLMNPQRSTVWY"[..]),
            Self::Dna(matched, mismatched) => (Matrix::dna(matched, mismatched), &b"ACGT"[..]),
        };
        let pairs = || letters.iter().flat_map(|&a| letters.iter().map(move |&b| (a, b)));
        known.is_ok_and(|known| pairs().all(|(a, b)| known.score(a, b) == matrix.score(a, b)))
    }
}

/// How alignments are scored. A gap of `k` letters costs `open + k * extend`, as in BLAST.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scoring {
    pub(crate) matrix: Matrix,
    open: i32,
    extend: i32,
}

impl Scoring {
    /// With BLAST's gap costs for the matrix. If it has none, they are 11 and 1 for proteins, and 5 and 2 for DNA.
    pub fn new(matrix: Matrix) -> Self {
        let usual = if matrix.is_dna() { (5, 2) } else { (11, 1) };
        let known = PUBLISHED.iter().find(|(known, _)| known.is(&matrix));
        let (open, extend) = known.map_or(usual, |(_, entries)| (entries[0].0, entries[0].1));
        Self { matrix, open, extend }
    }

    /// With other costs: `open` from 0 and `extend` from 1, each up to 10⁹.
    pub fn with_gaps(self, open: i64, extend: i64) -> Result<Self> {
        let open = in_range("the cost of opening a gap", open, 0, MAX_VALUE)?;
        Ok(Self { open, extend: in_range("the cost of extending a gap", extend, 1, MAX_VALUE)?, ..self })
    }

    /// The substitution scores.
    pub fn matrix(&self) -> &Matrix {
        &self.matrix
    }

    /// What a gap costs beyond its letters.
    pub fn gap_open(&self) -> i64 {
        self.open.into()
    }

    /// What each letter of a gap costs.
    pub fn gap_extend(&self) -> i64 {
        self.extend.into()
    }

    /// Its parameters, if BLAST publishes them.
    pub fn statistics(&self) -> Option<Statistics> {
        let (known, entries) = PUBLISHED.iter().find(|(known, _)| known.is(&self.matrix))?;
        let &(.., lambda, k) = entries.iter().find(|entry| (entry.0, entry.1) == (self.open, self.extend))?;
        Some(Statistics { lambda, k, even: matches!(known, Known::Dna(2, -3)) })
    }

    /// The cost of a gap's first letter.
    pub(crate) fn gap_first(&self) -> i64 {
        self.gap_open() + self.gap_extend()
    }

    pub(crate) fn highest(&self) -> i64 {
        self.matrix.rows.as_flattened().iter().fold(0, |highest, &score| highest.max(score.into()))
    }

    /// The size of the largest substitution score.
    pub(crate) fn widest_score(&self) -> i64 {
        self.matrix.rows.as_flattened().iter().fold(0, |widest, &score| widest.max(score.abs().into()))
    }

    /// The most that one column of an alignment adds or takes.
    pub(crate) fn widest_step(&self) -> i64 {
        self.widest_score().max(self.gap_first())
    }

    /// The most letters of a target that an alignment of this query can span, and still score above 0.
    pub(crate) fn reach(&self, query: &[u8]) -> usize {
        let best: Vec<_> =
            self.matrix.rows.iter().map(|row| i64::from(row.iter().copied().fold(0, i32::max))).collect();
        let ceiling: i64 = query.iter().map(|&code| best[usize::from(code)]).sum();
        query.len() + ((ceiling - self.gap_open()).max(0) / self.gap_extend()) as usize
    }

    /// The same, with the query and the target exchanged.
    pub(crate) fn transposed(&self) -> Self {
        Self { matrix: self.matrix.transposed(), ..*self }
    }
}

/// Karlin and Altschul's statistics, without BLAST's corrections for length and composition.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Statistics {
    lambda: f64,
    k: f64,
    /// Whether the parameters hold for even scores only.
    even: bool,
}

impl Statistics {
    /// The score in bits.
    pub fn bits(&self, score: i64) -> f64 {
        (self.lambda * score as f64 - self.k.ln()) / LN_2
    }

    /// The number of hits this good that chance alone would give, between a query and a database of so many letters.
    pub fn e_value(&self, score: i64, query_letters: u64, database_letters: u64) -> f64 {
        let score = if self.even { score & !1 } else { score };
        self.k * query_letters as f64 * database_letters as f64 * (-self.lambda * score as f64).exp()
    }
}
