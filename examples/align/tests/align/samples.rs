//! Seeded sequences and scorings, and the recurrence as it is defined.

use einkorn::random::Philox;
use einkorn_align::{Matrix, Scoring, Sequence};

pub const ACIDS: &[u8] = b"ACDEFGHIKLMNPQRSTVWYBJZX*uo";
pub const BASES: &[u8] = b"ACGTACGTACGTacgun";

/// A debug build runs fewer cases.
pub fn seeds(count: u64) -> impl Iterator<Item = (u64, Philox)> {
    (0..if cfg!(debug_assertions) { count.div_ceil(10) } else { count })
        .map(|seed| (seed, Philox::new(seed, 0)))
}

pub fn plain_score(scoring: &Scoring, query: &Sequence, target: &Sequence) -> i64 {
    let open = scoring.gap_open();
    let extend = scoring.gap_extend();
    let never = i64::MIN / 2;
    let mut above = vec![(0, never); target.letters.len()];
    let mut best = 0;
    for &a in &query.letters {
        let mut diagonal = 0;
        let mut h = 0;
        let mut e = never;
        for (&b, (up, f)) in target.letters.iter().zip(&mut above) {
            e = (e - extend).max(h - open - extend);
            *f = (*f - extend).max(*up - open - extend);
            h = (diagonal + scoring.matrix().score(a, b).unwrap()).max(e).max(*f).max(0);
            (diagonal, *up, best) = (*up, h, best.max(h));
        }
    }
    best
}

pub fn random(random: &mut Philox, alphabet: &[u8], length: usize) -> Sequence {
    Sequence::new("random", (0..length).map(|_| alphabet[random.below(alphabet.len())]).collect::<Vec<_>>())
}

/// A part of the sequence, with changed letters and gaps of all sizes, between letters that have nothing to do with it.
pub fn relative(
    source: &mut Philox,
    alphabet: &[u8],
    Sequence { letters, .. }: &Sequence,
    flank: usize,
) -> Sequence {
    let noise = |source: &mut Philox, most: usize| {
        let length = source.below(most + 1);
        random(source, alphabet, length).letters
    };
    let mut copy = noise(source, flank);
    let mut place = source.below(letters.len() / 4 + 1);
    let rarity = 20 << source.below(5_u32);
    while place < letters.len() {
        let size = [1, 3, 40, 200][source.below(4_usize)].min(letters.len() / 8 + 1);
        match source.below(rarity) {
            0 => copy.extend(noise(source, size)),
            1 => place += source.below(size + 1),
            2..5 => copy.extend(noise(source, 1)),
            _ => copy.push(letters[place]),
        }
        place += 1;
    }
    copy.extend(noise(source, flank));
    Sequence::new("relative", copy)
}

/// A scoring and its letters. Scales put the scores, and the numbers that make them, on each side of each width's limit.
pub fn scoring(source: &mut Philox) -> (Scoring, &'static [u8]) {
    let scale = [1, 1, 1, 12, 25, 26, 300, 3300, 100_000, 90_000_000][source.below(10_usize)];
    let mut number = |most: i64| 1 + source.below(most * scale);
    let open = number(11) - 1;
    let extend = number(3);
    let kind = number(3) % 3;
    let (matrix, alphabet) = match kind {
        0 => (Matrix::named(["BLOSUM45", "BLOSUM62", "BLOSUM80", "PAM250"][number(4) as usize % 4]), ACIDS),
        1 => (Matrix::dna(number(5), -number(5)), BASES),
        _ => {
            let row = |a| {
                "WYZ".chars().fold(format!("\n{a}"), |row, b| {
                    format!("{row} {}", if a == b { number(5) } else { number(6) - 5 * scale })
                })
            };
            let text = format!("W Y Z{}", "WYZ".chars().map(row).collect::<String>());
            (Matrix::parse("lopsided", text.as_bytes()), &b"WYZ"[..])
        }
    };
    let (open, extend) =
        if kind == 0 && scale < 100 { (open / scale, 1 + extend / scale) } else { (open, extend) };
    (Scoring::new(matrix.unwrap()).with_gaps(open, extend).unwrap(), alphabet)
}

pub fn blosum62() -> Scoring {
    Scoring::new(Matrix::named("BLOSUM62").unwrap())
}

pub fn dna(matched: i64, mismatched: i64) -> Scoring {
    Scoring::new(Matrix::dna(matched, mismatched).unwrap())
}
