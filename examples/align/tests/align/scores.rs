//! Scores, by each way that a pair can take.

use einkorn::random::Philox;
use einkorn::{AnySpace, ExecutionSpace};
use einkorn_align::{Database, Scoring, Sequence};
use einkorn_test_support::spaces;

use crate::samples::{ACIDS, BASES, blosum62, dna, plain_score, random, relative, scoring, seeds};

#[track_caller]
fn check(
    spaces: &[AnySpace],
    scoring: &Scoring,
    queries: &[Sequence],
    targets: &[Sequence],
    what: impl std::fmt::Display,
) {
    let row = |query| targets.iter().map(|target| plain_score(scoring, query, target)).collect::<Vec<_>>();
    let expected: Vec<_> = queries.iter().map(row).collect();
    for space in spaces {
        let found = Database::new(space, scoring, targets).unwrap().scores(queries).unwrap();
        assert_eq!(found, expected, "on {} for {what}", space.info().backend);
    }
}

#[test]
fn many_pairs_agree_with_the_recurrence() {
    let spaces = spaces();
    for (seed, mut source) in seeds(120) {
        let source = &mut source;
        let most = [3, 40, 450][seed as usize % 3];
        let (scoring, alphabet) = scoring(source);
        let mut draw = |_| {
            let length = source.below(most);
            random(source, alphabet, length)
        };
        let (queries, mut targets): (Vec<_>, Vec<_>) =
            ((0..3).map(&mut draw).collect(), (0..seed % 70).map(&mut draw).collect());
        targets.extend((0..seed as usize % 30).map(|k| relative(source, alphabet, &queries[k % 3], 20)));
        check(&spaces, &scoring, &queries, &targets, format_args!("seed {seed}"));
    }
}

/// The scores rise by one across the limit of a width, in so many targets that none is scored alone.
#[test]
fn every_score_near_a_limit_is_exact() {
    let spaces = spaces();
    for (limit, step) in [
        (127, 9),
        (255, 9),
        (255, 63),
        (32_767, 127),
        (32_767, 16_383),
        (65_535, 127),
        (i64::from(i32::MAX), 1 << 29),
    ] {
        let matrix =
            einkorn_align::Matrix::parse("m", format!("W Y\nW {step} -1\nY -1 1").as_bytes()).unwrap();
        let sequence = |large: i64, small: i64| {
            Sequence::new("", "W".repeat(large as usize) + &"Y".repeat(small as usize))
        };
        let large = limit / step;
        let smalls = 0..(2 * step).min(140);
        let targets: Vec<_> = (large - 1..=large + 1)
            .flat_map(|large| smalls.clone().map(move |small| sequence(large, small)))
            .collect();
        let queries = [sequence(large + 1, smalls.end)];
        let scoring = Scoring::new(matrix);
        for space in &spaces {
            let found = Database::new(space, &scoring, &targets).unwrap().scores(&queries).unwrap().concat();
            let expected: Vec<_> = (large - 1..=large + 1)
                .flat_map(|large| smalls.clone().map(move |small| large * step + small))
                .collect();
            assert_eq!(found, expected, "on {} near {limit}", space.info().backend);
        }
    }
}

#[test]
fn long_pairs_agree_with_the_recurrence() {
    let spaces = spaces();
    for (seed, mut source) in seeds(24) {
        let (scoring, alphabet) = scoring(&mut source);
        let length = 1000 + source.below(2200_usize);
        let query = random(&mut source, alphabet, length);
        let targets = [relative(&mut source, alphabet, &query, if seed % 4 == 0 { 3000 } else { 50 })];
        check(&spaces, &scoring, &[query], &targets, format_args!("seed {seed}"));
    }
}

/// Its gaps are as long as they can be, and it lies across each place where the target might be cut.
#[test]
fn no_alignment_is_lost_between_a_long_targets_pieces() {
    let scoring = dna(20, -30).with_gaps(0, 1).unwrap();
    let stretched = format!("{}{}{}", "A".repeat(5), "N".repeat(95), "C".repeat(5));
    let targets: Vec<_> = (3700..4150)
        .step_by(7)
        .map(|place| Sequence::new("", format!("{}{stretched}{}", "G".repeat(place), "T".repeat(4500))))
        .collect();
    let queries = [Sequence::new("", "AAAAACCCCC")];
    assert_eq!(plain_score(&scoring, &queries[0], &targets[0]), 105);
    check(&spaces(), &scoring, &queries, &targets, "a stretched alignment");
}

#[test]
fn a_long_sequence_can_be_on_either_side() {
    let source = &mut Philox::new(1, 0);
    for (scoring, alphabet) in
        [(blosum62(), ACIDS), (dna(2, -3), BASES), (dna(5000, -4000).with_gaps(9000, 1).unwrap(), BASES)]
    {
        let short = [random(source, alphabet, 60), random(source, alphabet, 1)];
        let mut long = relative(source, alphabet, &short[0], 500);
        long.letters.splice(..0, random(source, alphabet, 140_000).letters);
        check(&spaces(), &scoring, &short, std::slice::from_ref(&long), "a long target");
        check(&spaces(), &scoring, &[long], &short, "a long query");
    }
}

#[test]
fn a_letter_that_the_matrix_lacks_is_named() {
    let space = einkorn::Serial::new();
    let bad = [Sequence::new("bad\n", "AC-T")];
    let as_query = Database::new(&space, &blosum62(), &[]).unwrap().scores(&bad).err();
    for error in [as_query, Database::new(&space, &blosum62(), &bad).err()] {
        assert_eq!(
            error.unwrap().to_string(),
            "the sequence `bad\\n` has '-' at position 3, which the matrix lacks"
        );
    }
}
