//! A scoring that suits the sequences, and the refusal of those that it does not suit.

use anyhow::{Result, bail, ensure};
use einkorn_align::{Composition, Error, Matrix, Molecule, Sequence};

/// A file that looks like DNA over so many letters is no list of peptides.
const SURELY_DNA: u64 = 100;
const AS_DNA: &str = "--match 2 --mismatch -3 --both-strands";

/// The records by which a file is judged.
pub struct Sample<'a> {
    name: &'a str,
    records: &'a [Sequence],
    composition: Composition,
}

impl<'a> Sample<'a> {
    pub fn new(name: &'a str, records: &'a [Sequence]) -> Self {
        let composition = records.iter().map(|record| Composition::of(&record.letters)).sum();
        Self { name, records, composition }
    }

    /// Names a record of this kind, or the file if only its records together show that.
    fn find(&self, molecule: Molecule) -> Option<String> {
        let record = self.records.iter().find(|record| is(record, molecule));
        let whole = || (self.composition.molecule() == Some(molecule)).then(|| self.name.to_owned());
        record.map(|record| describe(record, self.name)).or_else(whole)
    }
}

fn is(record: &Sequence, molecule: Molecule) -> bool {
    Composition::of(&record.letters).molecule() == Some(molecule)
}

/// A record in an error.
pub fn describe(record: &Sequence, file: &str) -> String {
    format!("`{:.40}` in {file}", record.id.escape_debug().to_string())
}

/// The kind of sequence that has no place in a search.
pub struct Guard {
    refused: Molecule,
    /// What an error says of it.
    reason: String,
}

impl Guard {
    fn against_proteins(since: &str) -> Self {
        let reason =
            format!("is protein, but {since}: search proteins and DNA apart, each against its own kind");
        Self { refused: Molecule::Protein, reason }
    }

    fn against_dna(protein: &str) -> Self {
        let reason = format!(
            "looks like DNA or RNA, but {protein} is protein: translate the nucleotides or search them apart, or give \
             --protein if all are amino acids"
        );
        Self { refused: Molecule::Dna, reason }
    }

    pub fn check(&self, record: &Sequence, file: &str) -> Result<(), Error> {
        if is(record, self.refused) { Err(self.error(&describe(record, file))) } else { Ok(()) }
    }

    fn error(&self, found: &str) -> Error {
        Error::Invalid(format!("{found} {}", self.reason))
    }
}

/// The matrix that was given or else one for the samples, and a guard for the targets that are yet to come.
///
/// `is_protein` is the user's word, against which the letters count for nothing.
pub fn choose(
    given: Option<Matrix>,
    is_protein: bool,
    samples: &[Sample<'_>; 2],
) -> Result<(Matrix, Option<Guard>)> {
    if is_protein {
        let matrix = given.map_or_else(|| Matrix::named("BLOSUM62"), Ok)?;
        ensure!(!matrix.is_dna(), "--protein needs a matrix for proteins, but this one is for DNA");
        return Ok((matrix, None));
    }
    let find = |molecule| samples.iter().find_map(|sample| sample.find(molecule));
    let (matrix, guard) = match given {
        Some(matrix) if matrix.is_dna() => (matrix, Guard::against_proteins("the scoring is for DNA")),
        Some(matrix) => return accept_as_proteins(samples).map(|()| (matrix, None)),
        None => match find(Molecule::Protein) {
            Some(protein) => (Matrix::named("BLOSUM62")?, Guard::against_dna(&protein)),
            None => by_proportions(samples)?,
        },
    };
    // A database of proteins may have odd repeats, but a query that could be DNA more likely is.
    let ambiguous = || {
        let [queries, targets] = samples;
        let query = queries.records.iter().find(|record| Composition::of(&record.letters).may_be_dna());
        let whole = || targets.composition.may_be_dna().then(|| targets.name.to_owned());
        query.map(|query| describe(query, queries.name)).or_else(whole).filter(|_| !matrix.is_dna())
    };
    match find(guard.refused).or_else(ambiguous) {
        Some(found) => Err(guard.error(&found).into()),
        None => Ok((matrix, Some(guard))),
    }
}

/// For samples that have no sure protein.
fn by_proportions(samples: &[Sample<'_>; 2]) -> Result<(Matrix, Guard)> {
    let both: Composition = samples.iter().map(|sample| sample.composition).sum();
    // A degenerate primer is far from all bases, but its targets are.
    if both.is_mostly_bases() && samples.iter().all(|sample| sample.composition.base_fraction() >= 0.5) {
        return Ok((Matrix::dna(2, -3)?, Guard::against_proteins("the records before it are DNA")));
    }
    if both.base_fraction() < 0.5 {
        return Ok((Matrix::named("BLOSUM62")?, Guard::against_dna("the rest")));
    }
    let [queries, targets] = samples.each_ref().map(|sample| sample.name);
    bail!("cannot tell whether {queries} and {targets} hold DNA or protein: give {AS_DNA}, or --protein")
}

/// A matrix for proteins settles what a few letters are, but more likely it was meant for other files than long DNA.
fn accept_as_proteins(samples: &[Sample<'_>; 2]) -> Result<()> {
    for Sample { name, composition, .. } in samples {
        ensure!(
            composition.molecule() != Some(Molecule::Dna) || composition.letters() < SURELY_DNA,
            "{name} is DNA or RNA, but the matrix is for proteins: leave out --matrix, or translate the nucleotides, \
             or give --protein if they are amino acids"
        );
    }
    Ok(())
}
