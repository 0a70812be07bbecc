//! Searches in batches.

use std::cmp::Reverse;
use std::num::NonZeroUsize;

use einkorn::ExecutionSpace;
use einkorn::random::Philox;
use einkorn_align::{Alignment, Error, Matrix, Scoring, Search, Sequence, Strand};
use einkorn_test_support::spaces;

use crate::samples::{BASES, dna, plain_score, random};

#[test]
fn batches_change_no_hit() {
    let source = &mut Philox::new(3, 0);
    let scoring = dna(2, -3);
    let queries: Vec<_> = [30, 0, 12, 7, 21].map(|length| random(source, BASES, length)).into();
    let targets: Vec<_> = (0..900)
        .map(|k| Sequence::new(format!("t{k}"), random(source, BASES, k % 37 * 20).letters))
        .collect();
    let score = |query, target: &Sequence| {
        let [plus, minus] =
            [target, &target.reverse_complement()].map(|target| plain_score(&scoring, query, target));
        if minus > plus { (minus, Strand::Minus) } else { (plus, Strand::Plus) }
    };
    let all: Vec<Vec<_>> = queries
        .iter()
        .map(|query| targets.iter().map(|target| (target.clone(), score(query, target))).collect())
        .collect();

    for space in spaces() {
        for (top, batch_bytes) in
            [(Some(10), 1 << 28), (Some(25), 70_000), (Some(5000), 200_000), (None, 70_000)]
        {
            let mut search = Search::new(scoring.clone());
            let mut reports = 0;
            (search.top, search.batch_bytes, search.both_strands, search.keep_letters) =
                (top.and_then(NonZeroUsize::new), batch_bytes, true, true);
            let mut hits =
                search.run(&space, &queries, targets.iter().cloned().map(Ok), |_| reports += 1).unwrap();
            assert_eq!(
                (reports > 10, hits.total().cells),
                (batch_bytes < 1 << 20, 2 * 70 * hits.total().letters)
            );
            for (place, mut expected) in all.iter().cloned().enumerate().rev() {
                if let Some(top) = top {
                    expected.sort_by_key(|(_, (score, _))| Reverse(*score));
                    expected.truncate(top);
                }
                let found = hits.of(place).map(Result::unwrap).map(|hit| {
                    (targets[hit.place as usize] == *hit.target)
                        .then(|| ((*hit.target).clone(), (hit.score, hit.strand)))
                });
                assert!(
                    found.eq(expected.into_iter().map(Some)),
                    "on {} for {top:?} of query {place}",
                    space.info().backend
                );
            }
        }
    }
}

#[test]
fn an_error_on_either_side_ends_an_endless_search() {
    let mut search = Search::new(dna(1, -2));
    let target = || Ok(Sequence::new("t", "ACGT"));
    search.batch_bytes = 1 << 16;
    let run = |query: &str, good| {
        let targets = (0_u64..)
            .map(|place| if place == good { Err(Error::Invalid("late".to_owned())) } else { target() });
        search
            .run(&einkorn::Rayon::new(), &[Sequence::new("q", query)], targets, |_| ())
            .err()
            .unwrap()
            .to_string()
    };
    assert_eq!(run("AC", 1000), "late");
    assert!(run("A?", u64::MAX).contains("which the matrix lacks"));
}

#[test]
fn the_pieces_of_a_long_target_count_against_the_memory() {
    let mut search = Search::new(dna(1, -2));
    let mut rounds = 0;
    search.batch_bytes = 1 << 16;
    let queries = vec![Sequence::new("q", "A"); 20];
    let target = Sequence::new("t", vec![b'C'; 400_000]);
    search.run(&einkorn::Serial::new(), &queries, [Ok(target)], |_| rounds += 1).unwrap();
    assert_eq!(rounds, 20);
}

#[test]
fn one_long_pair_reports_its_progress() {
    let source = &mut Philox::new(4, 0);
    let [query, target] = [26_000; 2].map(|length| random(source, BASES, length));
    let mut cells = Vec::new();
    Search::new(dna(2, -3))
        .run(&einkorn::Serial::new(), &[query], [Ok(target)], |done| cells.push(done.cells))
        .unwrap();
    assert!(cells.len() > 2 && cells.is_sorted() && cells.ends_with(&[26_000 * 26_000]), "{cells:?}");
}

#[test]
fn a_matrix_that_tells_the_strands_apart_has_only_one() {
    let bisulfite = "A C G T\nA 2 -3 -3 -3\nC -3 2 -3 -3\nG -3 -3 2 -3\nT -3 2 -3 2";
    for matrix in [Matrix::parse("m", bisulfite.as_bytes()), Matrix::named("BLOSUM62")] {
        let mut search = Search::new(Scoring::new(matrix.unwrap()));
        let space = einkorn::Serial::new();
        let bases = Sequence::new("", "AC");
        search.both_strands = true;
        let aligned = Alignment::find(&space, &search.scoring, &bases, &bases, Strand::Minus);
        for error in [aligned.unwrap_err(), search.run(&space, &[], [], |_| ()).unwrap_err()] {
            assert!(error.to_string().contains("the minus strand needs"), "{error}");
        }
    }
}
