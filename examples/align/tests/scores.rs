//! The kernel against the recurrence as it is usually written.

use einkorn::{Rayon, Serial};
use einkorn_align::{Database, Error, Gaps, Matrix, Result, Sequence};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn sequence(letters: impl Into<Vec<u8>>) -> Sequence {
    Sequence { id: "s".to_owned(), letters: letters.into() }
}

fn recurrence(query: &[u8], target: &[u8], matrix: &Matrix, open: i32, extend: i32) -> i32 {
    let table = |value| vec![vec![value; target.len() + 1]; query.len() + 1];
    let (mut h, mut e, mut f) = (table(0), table(i32::MIN / 2), table(i32::MIN / 2));
    for i in 1..=query.len() {
        for j in 1..=target.len() {
            let substitution = i32::from(matrix.score(query[i - 1], target[j - 1]).unwrap());
            e[i][j] = (e[i][j - 1] - extend).max(h[i][j - 1] - open - extend);
            f[i][j] = (f[i - 1][j] - extend).max(h[i - 1][j] - open - extend);
            h[i][j] = (h[i - 1][j - 1] + substitution).max(e[i][j]).max(f[i][j]).max(0);
        }
    }
    h.into_iter().flatten().max().unwrap()
}

#[test]
fn scores_pass_16_bits() -> Result<()> {
    let letters = sequence("ACGT".repeat(10));
    let database = Database::new(
        &Serial::new(),
        std::slice::from_ref(&letters),
        Matrix::dna(i16::MAX, i16::MIN),
        Gaps::new(u16::MAX, u16::MAX)?,
    )?;
    assert_eq!(database.scores(&letters)?, [40 * 32767]);
    Ok(())
}

#[test]
fn what_cannot_be_scored_is_refused() -> Result<()> {
    assert!(matches!(Gaps::new(5, 0), Err(Error::FreeGaps)));
    let (space, gaps) = (Serial::new(), Gaps::new(0, 1)?);
    let matrix = Matrix::read_ncbi(&b"A\nA 32767"[..])?;
    let unknown = "sequence `s`: the matrix has no scores for 'J' at position 2";
    let error = Database::new(&space, &[sequence("AJ")], matrix.clone(), gaps).err().unwrap();
    assert!(error.to_string().starts_with(unknown), "{error}");

    let database = Database::new(&space, &[sequence("A")], matrix, gaps)?;
    assert!(database.scores(&sequence("AJ")).unwrap_err().to_string().starts_with(unknown));
    assert_eq!(database.scores(&sequence("A".repeat(65538)))?, [32767]);
    assert!(database.scores(&sequence("A".repeat(65539))).unwrap_err().to_string().contains("could score"));
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn scores_follow_the_recurrence(
        query in "[ABC]{0,70}",
        targets in prop::collection::vec("[ABC]{0,50}", 0..5),
        [a, b, c] in prop::array::uniform3(prop::array::uniform3(-12..10_i16)),
        open in 0..8_u16,
        extend in 1..4_u16,
    ) {
        let row = |scores: [i16; 3]| scores.map(|score| score.to_string()).join(" ");
        let matrix = Matrix::read_ncbi(format!("A B C\nA {}\nB {}\nC {}", row(a), row(b), row(c)).as_bytes())?;
        let score = |target: &String| recurrence(query.as_bytes(), target.as_bytes(), &matrix, open.into(), extend.into());
        let expected: Vec<_> = targets.iter().map(score).collect();
        let targets: Vec<_> = targets.into_iter().map(sequence).collect();
        let database = Database::new(&Rayon::new(), &targets, matrix, Gaps::new(open, extend)?)?;
        prop_assert_eq!(database.scores(&sequence(query))?, expected);
    }
}
