//! Each alignment, scored again, gives the best score.

use einkorn::Rayon;
use einkorn_align::{Alignment, Operation, Scoring, Sequence, Strand};

use crate::samples::{BASES, blosum62, dna, plain_score, random, relative, scoring, seeds};

#[track_caller]
fn check(scoring: &Scoring, query: &Sequence, target: &Sequence, strand: Strand, seed: u64) -> Alignment {
    let found = Alignment::find(&Rayon::new(), scoring, query, target, strand).unwrap();
    let cost = |(query, target): (Option<u8>, Option<u8>)| {
        query
            .zip(target)
            .map_or(-scoring.gap_extend(), |(query, target)| scoring.matrix().score(query, target).unwrap())
    };
    let count = |unless| found.runs.iter().filter(|run| run.1 != unless).map(|run| run.0).sum::<usize>();
    let gaps = found.runs.iter().filter(|run| run.1 != Operation::Match).count() as i64;
    let again = found.columns(query, target).map(cost).sum::<i64>() - gaps * scoring.gap_open();
    let best = plain_score(
        scoring,
        query,
        &if strand == Strand::Minus { target.reverse_complement() } else { target.clone() },
    );
    assert_eq!((found.score, again), (best, best), "for seed {seed}: {}", found.cigar());
    assert_eq!(
        (count(Operation::Deletion), count(Operation::Insertion)),
        (found.query.len(), found.target.len()),
        "for seed {seed}"
    );
    assert!(found.runs.windows(2).all(|pair| pair[0].1 != pair[1].1), "for seed {seed}");
    found
}

#[test]
fn alignments_of_all_sizes_give_their_scores() {
    for (seed, mut source) in seeds(600) {
        let most = if seed % 20 == 19 { 3500 } else { [4_usize, 60, 900][seed as usize % 3] };
        let (scoring, alphabet) = scoring(&mut source);
        let length = source.below(most);
        let first = random(&mut source, alphabet, length);
        let second = if seed % 7 == 0 {
            random(&mut source, alphabet, most / 2)
        } else {
            relative(&mut source, alphabet, &first, most / 2)
        };
        let [query, target] = if seed % 2 == 0 { [first, second] } else { [second, first] };
        check(&scoring, &query, &target, Strand::Plus, seed);
    }
}

/// A gap that is cut in two, at one level of halving or at several, is still opened once.
#[test]
fn a_long_gap_stays_whole() {
    for (seed, mut source) in seeds(40) {
        let target = random(&mut source, b"ACGT", 700);
        let length = 1 + source.below(1500_usize);
        let mut query = target.clone();
        let place = 150 + source.below(400_usize);
        query.letters.splice(place..place, vec![b'N'; length]);
        let found = check(&dna(20, -30).with_gaps(500, 1).unwrap(), &query, &target, Strand::Plus, seed);
        assert_eq!(found.cigar(), format!("{place}M{length}I{}M", 700 - place));
    }
}

#[test]
fn a_read_is_found_on_the_minus_strand_of_a_long_target() {
    for (seed, mut source) in seeds(20) {
        let query = random(&mut source, BASES, 150);
        let target = relative(&mut source, BASES, &query, 30_000).reverse_complement();
        assert_eq!(check(&dna(2, -3), &query, &target, Strand::Minus, seed).strand, Strand::Minus);
    }
}

#[test]
fn a_pair_with_nothing_in_common_has_no_columns() {
    for (query, target) in [("", ""), ("W", ""), ("WWWW", "PPP"), (&"W".repeat(900), &"P".repeat(800))] {
        assert_eq!(
            check(&blosum62(), &Sequence::new("", query), &Sequence::new("", target), Strand::Plus, 0).runs,
            []
        );
    }
}
