//! The FASTA and matrix readers.

use std::io::Write;

use einkorn_align::{Error, Matrix, Sequence, read_fasta};
use flate2::write::GzEncoder;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn sequence(id: &str, letters: &str) -> Sequence {
    Sequence { id: id.to_owned(), letters: letters.into() }
}

fn gzip(text: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text).unwrap();
    encoder.finish().unwrap()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, start: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.starts_with(start), "{message}");
}

#[test]
fn untidy_fasta_is_read() {
    let text = "\u{feff}; note\r\n\r\n>a première\r\nMK v\r\n \t\r\n;X\r\nL*\r\n>empty\n>b\tx\nW";
    let expected = [sequence("a", "MKvL*"), sequence("empty", ""), sequence("b", "W")];
    assert_eq!(read_fasta(text.as_bytes()).unwrap(), expected);
    assert_eq!(read_fasta(&b""[..]).unwrap(), []);
}

#[test]
fn any_white_space_ends_an_id_and_is_dropped_from_letters() {
    assert_eq!(read_fasta(">a\u{a0}note\nAC\u{a0}GT".as_bytes()).unwrap(), [sequence("a", "ACGT")]);
    assert_eq!(read_fasta(&b">a caf\xe9\nA\x0bC"[..]).unwrap(), [sequence("a", "AC")]);
}

#[test]
fn gzip_members_are_read_in_a_row() {
    let members = [gzip(b">a\nAC"), gzip(b"GT\n>b\nT\n")].concat();
    assert_eq!(read_fasta(members.as_slice()).unwrap(), [sequence("a", "ACGT"), sequence("b", "T")]);
    assert_refused(read_fasta(&members[..members.len() - 6]), "cannot read the input");
}

#[test]
fn bad_fasta_names_its_line() {
    let cases: [(&[u8], &str); 7] = [
        (b"\nACGT\n", "line 2: a FASTA file starts with a header"),
        (b">a\nAC\nG 1T\n", "line 3: '1' in column 3 is not a letter"),
        (b">a\nAC-GT\n", "line 2: '-' in column 3"),
        (">a\nAé\n".as_bytes(), "line 2: 'é' in column 2"),
        (b">caf\xe9\nA\n", "line 1: the id is not UTF-8"),
        (b">a\rAC\r>b\rGT\r", "line 1: a line ends in a lone carriage return"),
        (b"\xff\xfe>\0a\0\n\0", "line 1: this is UTF-16"),
    ];
    for (text, start) in cases {
        assert_refused(read_fasta(text), start);
    }
}

#[test]
fn a_matrix_is_indexed_by_query_then_target() {
    let matrix = Matrix::read_ncbi(&b"# note\n  A X *\nX 4 5 6\na 1 +2 3\n\n* -7 8 9"[..]).unwrap();
    let pairs = [b"Ax", b"xA", b"*a", b"uO", b"AW"].map(|&[query, target]| matrix.score(query, target));
    assert_eq!(pairs, [Some(2), Some(4), Some(-7), Some(5), None]);
}

#[test]
fn dna_matches_only_its_four_bases() {
    let matrix = Matrix::dna(2, -3);
    let pairs = [b"aA", b"uT", b"AC", b"NN", b"A1"].map(|&[query, target]| matrix.score(query, target));
    assert_eq!(pairs, [Some(2), Some(2), Some(-3), Some(-3), None]);
}

#[test]
fn a_bad_matrix_names_its_line() {
    let cases = [
        ("", "line 1: the file ends before the line of letters"),
        ("# note\nA,B\n", "line 2: `A,B` should be one letter"),
        ("A a\n", "line 1: there is a second column for A"),
        ("A B\n1 2\n", "line 2: `1` should be one letter"),
        ("A B\nC 1 2\n", "line 2: there is a row for C, but no column"),
        ("A B\nA 1\n", "line 2: row A has 1 scores, but there are 2 columns"),
        ("A B\nA 1 0.5\n", "line 2: `0.5` is not a whole number"),
        ("A B\nA 1 32768\n", "line 2: `32768` is not a whole number"),
        ("A B\nA 1 2\nA 1 2\n", "line 3: there is a second row for A"),
        ("A B\nA 1 2\n", "line 2: the file ends without a row for B"),
    ];
    for (text, start) in cases {
        assert_refused(Matrix::read_ncbi(text.as_bytes()), start);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn fasta_survives_any_wrapping(
        records in prop::collection::vec(("[!-~é]{0,8}", "( [ -~ü]{0,9})?", "[A-Za-z*]{0,40}"), 0..5),
        width in 1..50_usize,
        ending in "[ \t]?\r?\n(\n|;note\n)?",
    ) {
        let mut text = Vec::new();
        for (id, description, letters) in &records {
            text.extend(format!(">{id}{description}{ending}").bytes());
            text.extend(letters.as_bytes().chunks(width).flat_map(|line| [line, ending.as_bytes()].concat()));
        }
        let expected: Vec<_> = records.iter().map(|(id, _, letters)| sequence(id, letters)).collect();
        prop_assert_eq!(read_fasta(text.as_slice())?, expected);
    }

    #[test]
    fn a_matrix_survives_any_order_and_spacing(
        scores in any::<[[i16; 4]; 4]>(),
        order in Just([0, 1, 2, 3]).prop_shuffle(),
        space in "[ \t]{1,3}",
    ) {
        let letters = ["W", "*", "c", "X"];
        let row = |k: usize| format!("{}{space}{}\n", letters[k], scores[k].map(|s| s.to_string()).join(&space));
        let text = format!("{space}{}\n{}", letters.join(&space), order.map(row).concat());
        let matrix = Matrix::read_ncbi(text.as_bytes())?;
        prop_assert_eq!(b"w*CX".map(|q| b"w*CX".map(|t| matrix.score(q, t).unwrap())), scores);
    }

    #[test]
    fn any_text_is_read_or_refused_at_a_real_line(text in "[>;#AB*1é \r\n\n-]{0,30}") {
        let errors = [read_fasta(text.as_bytes()).err(), Matrix::read_ncbi(text.as_bytes()).err()];
        for error in errors.into_iter().flatten() {
            let lines = 1..=text.lines().count().max(1);
            prop_assert!(matches!(error, Error::Syntax { line, .. } if lines.contains(&line)), "{}", error);
        }
    }
}
