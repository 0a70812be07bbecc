//! FASTA files and matrices, as people save them.

use std::io::Write;

use einkorn_align::{Error, Fasta, Matrix, Result, Scoring, Sequence};
use einkorn_test_support::seeded;
use flate2::write::GzEncoder;
use proptest::prelude::*;

const FASTA: &str = ">one the first\nMKV\nla*\n>two\n>three|é\nWW\n";
const MATRIX: &str = "# a comment\n  A  X\nA 4 -2\nX 1 -1\n";

pub fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<Sequence>> {
    Fasta::new("f", bytes.as_ref())?.collect()
}

#[track_caller]
pub fn assert_shares_agree(bytes: &[u8], shares: usize) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let share = |share| Fasta::open_share(&file, "f", share, shares)?.collect::<Result<Vec<_>>>();
    let joined = (0..shares).map(share).collect::<Result<Vec<_>>>().map(|shares| shares.concat());
    assert_eq!(joined.map_err(|error| error.to_string()), read(bytes).map_err(|error| error.to_string()));
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

#[test]
fn every_spelling_gives_the_same_records() {
    let expected =
        [("one", "MKVla*"), ("two", ""), ("three|é", "WW")].map(|(id, letters)| Sequence::new(id, letters));
    let texts = [
        FASTA.to_owned(),
        FASTA.trim_end().to_owned(),
        FASTA.replace('\n', "\r\n"),
        FASTA.replace('\n', "\r"),
        FASTA.replace('>', "\u{feff}>"),
        FASTA.replace('\n', " \n\n; a comment\n\t").replace("MK", "M K\u{a0}").replace(">two", "> two\tof 3"),
    ];
    for text in texts {
        let wide: Vec<_> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let (head, tail) = text.as_bytes().split_at(17);
        for bytes in [text.clone().into_bytes(), wide, [gzip(head), gzip(tail)].concat()] {
            assert_eq!(read(bytes).unwrap(), expected, "for {text:?}");
        }
    }
    assert_eq!(read(b">a caf\xe9\nW").unwrap(), [Sequence::new("a", "W")]);
}

#[test]
fn each_mistake_is_named_with_its_file_and_line() {
    let mistakes: [(&[u8], _); 8] = [
        (b"", "f, line 1: the file is empty"),
        (b"\n; nothing\n", "f, line 2: the file is empty"),
        (b"\r\nMKV\r\n", "f, line 2: a FASTA file starts with a header"),
        (b">a\r\nMK\r\n M1V\r\n", "f, line 3: '1' in column 3 is not a letter"),
        (b">a\nMK-V", "f, line 2: '-' in column 3"),
        (b">a\nMK>b\nV", "f, line 2: '>' in column 3"),
        (b">a\nMK\0\0", "f, line 2: this is not text"),
        (b"BZh91AY", "cannot read f: it is compressed, but not by gzip"),
    ];
    for (bytes, cause) in mistakes {
        let message = read(bytes).unwrap_err().to_string();
        assert!(message.starts_with(cause), "{message}");
    }
    let narrow = Matrix::parse("m", MATRIX.as_bytes()).unwrap();
    let records: Vec<_> = Fasta::new("f", &b">a\nAxU\n>b\nAJ\n>c"[..]).unwrap().within(&narrow).collect();
    assert!(
        matches!(&records[..], [Ok(_), Err(error)] if error.to_string() == "f, line 4: the matrix has no 'J', in column 2")
    );
}

#[test]
fn a_gzip_file_that_is_cut_anywhere_is_refused() {
    let whole = gzip(FASTA.as_bytes());
    for length in 2..whole.len() {
        let error = read(&whole[..length]).unwrap_err();
        assert!(
            matches!(error, Error::Syntax { .. }) && error.to_string().contains("truncated"),
            "{length}: {error}"
        );
    }
}

#[test]
fn a_matrix_has_the_query_down_its_side() {
    let matrix = Matrix::parse("m", MATRIX.as_bytes()).unwrap();
    assert_eq!(
        [*b"aX", *b"Ua", *b"Oo", *b"AB"].map(|[a, b]| matrix.score(a, b)),
        [Some(-2), Some(1), Some(-1), None]
    );
    let mistakes = [
        (MATRIX, "", "line 1: the file ends before the line of letters"),
        ("X 1 -1\n", "", "line 3: the file ends without a row for X"),
        ("4 -2", "4", "line 3: row A has 1 scores, but there are 2 columns"),
        ("-2", "0.5", "line 3: `0.5` is not a whole number"),
        ("-2", "-2000000000", "line 3: `-2000000000` is not a whole number from"),
        ("X 1", "A 1", "line 4: there is a second row for A"),
        ("X 1", "B 1", "line 4: there is a row for B, but no column"),
        ("A  X", "A a", "line 2: there is a second column for A"),
        ("A  X", "Ala X", "line 2: `Ala` should be one letter"),
    ];
    for (right, wrong, cause) in mistakes {
        let message = Matrix::parse("m", MATRIX.replace(right, wrong).as_bytes()).unwrap_err().to_string();
        assert!(message.starts_with(&format!("m, {cause}")), "{message}");
    }
}

#[test]
fn gaps_and_statistics_are_blasts() {
    let named = |name| Matrix::named(name).unwrap();
    let dna = |matched, mismatched| Matrix::dna(matched, mismatched).unwrap();
    let copy = Matrix::read("data/BLOSUM80").unwrap();
    let usual = [
        (named("blosum62"), 11, 1),
        (named("BLOSUM45"), 14, 2),
        (copy, 10, 1),
        (named("PAM250"), 14, 2),
        (dna(2, -3), 5, 2),
        (dna(5, -4), 10, 6),
    ];
    for (matrix, open, extend) in usual {
        let scoring = Scoring::new(matrix);
        assert_eq!(
            (scoring.gap_open(), scoring.gap_extend(), scoring.statistics().is_some()),
            (open, extend, true)
        );
        assert_eq!(scoring.with_gaps(30, 1).unwrap().statistics(), None);
    }
    assert_eq!(Scoring::new(dna(3, -7)).statistics(), None);

    let protein = Scoring::new(named("BLOSUM62")).statistics().unwrap();
    let bases = Scoring::new(dna(2, -3)).statistics().unwrap();
    assert_eq!(format!("{:.2} {:.3e}", protein.bits(100), protein.e_value(100, 200, 1000)), "43.13 2.080e-8");
    assert!(bases.e_value(41, 9, 9) == bases.e_value(40, 9, 9) && bases.bits(41) > bases.bits(40));
}

proptest! {
    #![proptest_config(seeded(5, 256))]

    #[test]
    fn written_records_read_back(records in prop::collection::vec(("[!-~]{1,8}", "[A-Za-z*]{0,90}"), 1..6), width in 1..70_usize, ending in "\n|\r\n|\r") {
        let record = |(id, letters): &(String, String)| {
            let lines = letters.as_bytes().chunks(width).map(|line| String::from_utf8_lossy(line) + &*ending);
            format!(">{id} text{ending}{}", lines.collect::<String>())
        };
        let expected: Vec<_> = records.iter().map(|(id, letters)| Sequence::new(id, &**letters)).collect();
        prop_assert_eq!(read(records.iter().map(record).collect::<String>()).unwrap(), expected);
    }

    #[test]
    fn damage_is_read_or_refused_at_a_line(place in 0..30_usize, removed in 0..4_usize, inserted in prop::collection::vec(any::<u8>(), 0..3)) {
        let damaged = |text: &str| [&text.as_bytes()[..place], &inserted, &text.as_bytes()[(place + removed).min(text.len())..]].concat();
        for error in [read(damaged(FASTA)).err(), Matrix::parse("m", &damaged(MATRIX)[..]).err()].into_iter().flatten() {
            prop_assert!(matches!(error, Error::Syntax { line: 1..=8, .. }), "{error}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(2, 3000))]

    #[test]
    fn shares_hold_each_record_once_or_name_the_same_bad_line(
        text in "(\u{feff}|;x\n|\n)?((>[a-cé ]{0,3}| >d|[AW]{1,9}|[AW]{1,9}|>e|;>|)(\n|\r\n|\r)){0,12}(7\n)?[>A]?",
        encoding in 0..4, shares in 1..9_usize,
    ) {
        let bytes = match encoding {
            0 => gzip(text.as_bytes()),
            1 => "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect(),
            _ => text.into_bytes(),
        };
        assert_shares_agree(&bytes, shares);
    }
}
