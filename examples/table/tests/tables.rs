//! CSV as people save it.

use einkorn_table::{DateOrder, Kind, Options, Reader, Result, Table, escaped};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn parse(text: impl AsRef<[u8]>, expected: &[&str]) -> Result<Table> {
    Table::parse("t.csv", text.as_ref(), Options { expected, ..Options::default() })
}

fn numbers(table: &Table, name: &str) -> Result<Vec<f64>> {
    table.numbers(table.header().column(name)?, Ok)
}

fn column(text: impl AsRef<[u8]>, name: &str) -> Result<Vec<f64>, String> {
    parse(text, &[name]).and_then(|table| numbers(&table, name)).map_err(|error| error.to_string())
}

/// Names each case that gives another result, and not only the first.
#[track_caller]
fn assert_none(failures: impl IntoIterator<Item = Option<String>>) {
    let failures: Vec<_> = failures.into_iter().flatten().collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn unless<T: PartialEq + std::fmt::Debug>(case: &str, found: T, expected: T) -> Option<String> {
    (found != expected).then(|| format!("{case:?} gave {found:?}, and not {expected:?}"))
}

#[test]
fn each_dialect_gives_the_same_numbers() {
    let texts = [
        "x,y\n1,1.5\n2,-2\n",
        "\u{feff}y;x\r\n1,5;1\r\n-2;2",
        "x\ty\r1\t1,5\r2\t−2\r",
        "\"x\",\"y\"\n\"1\",\"1,5\"\n2, \"-2\" \n",
        "Run 7, as measured\n\nx,y\n\n1,15e-1\n,\n2,-2.\n\n\n",
        "Run;2024\nBy:;me;;\n;;;\nx;y;;\n1;1,5E+00;;\n;;;\n2;-2,0;;\n",
        "sep=;\n x ; y \n1 ; +1.5\n2 ; -2\n",
        ",name,y\n0,\"a,\nb\",1.5\n1,5\" pipe,-2\n",
        "400,500,y\n1,1,1.5\n2,2,-2\n",
        "y\n1,5\n-2\n",
        "Title, part two\ny\n1,5\n-2,0\n",
        "x;y;note\n1;1,5\n2;-2;odd, this\n",
        "\"a;b\",y\n1,1.5\n2,-2\n",
        "x|y\n1|1.5\n2|-2\n",
        "X,Y\n1,150%\n2,-200 %\n",
        "x,y\n1,$1.50\n2,-$2\n",
        "x,y\n[s],(K)\n1,1.5\n2,-2\n",
        "x,y\n1,1.5\n# a pause\nx,y\n2,-2\nTotal,-0.5\nMax,1.5\nSource: a lab\n",
        "id,y\n# 1,1.5\n# a pause\n# 2,-2\n",
        "x,y\n1,1.5\n# 7,9\n2,-2\n",
        "id,y\na,1.5\nb,-2\nMax,1.5\nTotal (n=2),-0.5\nStd Dev,2.5\nN,2\n",
        "id,y\nMin,1.5\nMax,-2\n",
        "   x     y\n 1.0   1.5\n10.0  -2.0\n",
        "# x y\n1e0 1.5e0\n# a pause\n2e0 -2e0\n",
        "day,kind,y\n2024/01/05,a b,1.5\n2024/01/06,c d,-2\n",
    ];
    assert_none(texts.map(|text| unless(text, column(text, "y"), Ok(vec![1.5, -2.0]))));
}

#[test]
fn each_encoding_gives_the_same_names() {
    let wide: Vec<_> = "\u{feff}x\t°C\r\n1\t3\r\n".encode_utf16().collect();
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(column(wide.iter().copied().flat_map(bytes).collect::<Vec<_>>(), "°C"), Ok(vec![3.0]));
    }
    let names = [
        "°C", "µm", "Größe", "m²", "durée", "año", "T (°C)", "Å", "Ø mm", "½", "à", "é", "±σ", "pressão", "£",
    ];
    let latin = |name: &str| format!("x;{name}\n1;3\n").chars().map(|c| c as u8).collect::<Vec<_>>();
    assert_none(
        names
            .map(|name| name.replace('σ', "s"))
            .map(|name| unless(&name, column(latin(&name), &name), Ok(vec![3.0]))),
    );
    assert_eq!(column(b"x;\x80\n1;3\n", "€"), Ok(vec![3.0]));
}

#[test]
fn the_header_is_found_with_no_name_to_go_by() {
    let texts = [
        "Results, run A\na,b\n1,2\n",
        "Title\n\na;b\n1,5;2,5\n",
        "T;;\na;b;\n1;2;\n",
        "a,b\nNA,-\n1,2\n",
        "# a,b\n1,2\n",
        "Samples,3,Rate,5\na,b\n1,2\n3,4\n",
        "a,b\n1,\n2,3\n3,4\n",
        "a,b\n",
        "T\na\tb\n",
        "a,b\ns,kg/m³\n1,2\n3,4\n",
        "Operator,Kim\na,b\n1,2\n",
        "a,b\nred,\nred,2\nblue,3\n",
        "a,b\n2024-01-05,red\n2024-01-06,blue\n",
    ];
    let names = |text| Some(parse(text, &[]).ok()?.header().names().join(" ").trim().to_owned());
    assert_none(texts.map(|text| unless(text, names(text), Some("a b".to_owned()))));
}

#[test]
fn the_separator_is_the_sign_that_parts_the_numbers() {
    let texts = [
        "y\n1,5\n-2,0\n",
        "x,note,y\n0.5,a;b;c,1.5\n7,d;e;f,-2\n",
        "note,y\nd|e|f,1.5\na|b|c,-2\n",
        "\"note\"\t\"y\"\n\"a;b;c\"\t\"1.5\"\n\"d;e;f\"\t\"-2\"\n",
        "note;y\n\"two\nlines\";1,5\n\"two\nmore\";-2,0\n",
        "x|y\n0,5|1,5\n0,7|-2,0\n",
        "x,400,y\n1,390,1.5\n2,410,-2\n",
    ];
    let read =
        |text| parse(text, &[]).and_then(|table| numbers(&table, "y")).map_err(|error| error.to_string());
    assert_none(texts.map(|text| unless(text, read(text), Ok(vec![1.5, -2.0]))));
}

#[test]
fn a_row_whose_numbers_are_sums_is_left_out() {
    let texts = [
        "k,y\na,1\nb,2\nSubtotal,3\nc,3\nd,5\nSubtotal,8\nTotal,11\n",
        "k,x,y\na,1,1\nb,1,2\nc,1,3\nd,1,5\nAll,4,11\n",
        "k,y\na,1\nb,2\nc,3\nd,5\n,11\n",
        "k,y\nmen,1\nTotal,2\nmen,3\nTotal,5\n",
    ];
    assert_none(texts.map(|text| unless(text, column(text, "y"), Ok(vec![1.0, 2.0, 3.0, 5.0]))));
}

#[test]
fn a_row_that_is_commented_out_is_noted() -> Result<()> {
    let notes = parse("x,y\n1,2\n# a pause\n# 3,4\n5,6\n", &[])?.notes([]);
    assert_eq!(notes, ["t.csv: rows that begin with `# ` are left out, such as row 4"]);
    Ok(())
}

#[test]
fn an_ambiguous_header_is_refused_and_can_be_named() -> Result<()> {
    for text in [
        "1,2\n3,4\n",
        "1.5,,0.3\n1.2,7,0.1\n2,9,0.4\n",
        ",8,0.3\n1.2,7,0.1\n2,9,0.4\n",
        "lost,8,0.3\n1.2,7,0.1\n2,9,0.4\n",
    ] {
        assert!(parse(text, &[]).is_err_and(|error| error.to_string().contains("no header")), "{text:?}");
    }
    assert_eq!(parse(",0,1\n0,0.5,0.7\n1,0.2,0.1\n", &[])?.header().names(), ["", "0", "1"]);
    let text = "time,heat,gain\nticks,notches,clicks\n1,2,3\n4,5,6\n";
    assert!(parse(text, &[]).unwrap_err().to_string().contains("row 1 or row 2 could be the header"));
    let table =
        Table::parse("t.csv", text.as_bytes(), Options { header_row: Some(1), ..Options::default() })?;
    assert_eq!(numbers(&table, "heat")?, [2.0, 5.0]);
    Ok(())
}

#[test]
fn other_cells_tell_decimals_from_thousands() {
    let cases = [
        ("x,y\n1,1.234\n", 1.234),
        ("x;y\n1;1,234\n", 1.234),
        ("x;y\n0,5;1.234\n", 1234.0),
        ("x,y\n0.5,\"1,234\"\n", 1234.0),
        ("x,y\n\"0,500\",\"1,234\"\n", 1.234),
        ("x;y\n1;-1.234.567,5\n", -1_234_567.5),
        ("x;y\n1;1\u{202f}234,5\n", 1234.5),
        ("x;y\n1;1'234.5\n", 1234.5),
        ("batches,y\n\"1,2\",1.125\n", 1.125),
    ];
    assert_none(cases.map(|(text, expected)| unless(text, column(text, "y"), Ok(vec![expected]))));
}

#[test]
fn refusals_name_the_place_and_the_cause() {
    let cases = [
        ("", "t.csv: it is empty"),
        ("PK\x03\x04\0", "it is not text"),
        ("Title\n\nx,y\n1,2\n\n3,\n", "t.csv, row 6, column 2 (`y`): the cell is empty"),
        ("x,y\n1,2\n3\n", "row 3, column 2 (`y`): the cell is empty"),
        ("x;y\r\n1;n/a\r\n2;3\r\n3;4\r\n", "row 2, column 2 (`y`): `n/a` is not a number"),
        ("x,y\nabc,def\n1,2\n", "row 2, column 2 (`y`): `def` is not a number"),
        ("x,y\n\"a\nb\",1\n2,NaN\n", "row 3, column 2 (`y`): `NaN` is not a number"),
        ("x,y\n1,inf\n", "`inf` is not a number"),
        ("x;y\n1;1,2,3\n", "`1,2,3` is not a number"),
        ("x;y\n1;12.03.2024\n", "is not a number"),
        ("x,y\n1,\"1,234\"\n", "could have decimals or thousands"),
        ("x;y\n50;950\n80;1.250\n", "row 3, column 2 (`y`): `1.250` could have decimals or thousands"),
        ("x\ty\n\"1\"\t2\t3\n", "give that column a heading"),
        ("x,y\n1,5,2,5\n", "row 2 has 4 cells, but the header in row 1 has 2"),
        ("x,y,note\n1,2,\"open\n3,4,\n", "a quote in row 2 is not closed"),
        ("y,y\n1,2\n", "columns 1 and 2 are both named `y`"),
        ("a,b\n1,2\n", "no column `y`: the header in row 1 has `a`, `b`"),
    ];
    assert_none(cases.map(|(text, cause)| {
        let found = column(text, "y");
        (!found.as_ref().is_err_and(|message| message.contains(cause)))
            .then(|| format!("{text:?}: {found:?}"))
    }));
}

fn dates(cells: &[&str], order: Option<DateOrder>) -> Result<Vec<f64>, String> {
    let rows: String = cells.iter().map(|cell| format!("\"{cell}\",1\n")).collect();
    let table = parse(format!("date,y\n{rows}"), &[]).map_err(|error| error.to_string())?;
    assert_eq!(table.kind(0), Kind::Date, "{cells:?}");
    table.dates(0, order.or(table.date_order(0))).map_err(|error| error.to_string())
}

#[test]
fn each_spelling_of_a_date_is_the_same_day() {
    let leap_day = [
        "2024-02-29",
        "2024/2/29",
        "29.02.2024",
        "29/02/2024",
        "2/29/24",
        "29-Feb-24",
        "29 FEBRUARY 2024",
        "Feb 29, 2024",
        "Thursday, February 29th, 2024",
        "20240229",
        "2024-02-29T00:00:00Z",
        "2024-02-29 05:30+05:30",
        "2/29/2024 12:00 AM",
        "2024-02-28T19:00:00.000-0500",
        "29. Feb. 2024",
    ];
    assert_none(leap_day.map(|cell| unless(cell, dates(&[cell], None), Ok(vec![19782.0]))));
    let april = ["1970-04", "Apr 1970", "1970Q2", "Q2 1970", "04/1970", "Apr-70"];
    assert_none(april.map(|cell| unless(cell, dates(&[cell], None), Ok(vec![90.0]))));
    assert_eq!(dates(&["06:00", "6:00 pm"], None), Ok(vec![0.25, 0.75]));
    assert_eq!(dates(&["01/02/1970", "13/01/1970"], None), Ok(vec![31.0, 12.0]));
    assert_eq!(dates(&["01/02/1970"], Some(DateOrder::MonthFirst)), Ok(vec![1.0]));
}

#[test]
fn an_ambiguous_date_is_refused() {
    for (cells, cause) in [
        (&["01/02/2024", "03/04/2024"][..], "the day or the month first"),
        (&["13/02/2024", "02/13/2024"], "no date with the day first"),
        (&["2023-02-28", "2023-02-29"], "`2023-02-29` is not a date"),
        (&["2024-01-01 10:00Z", "2024-01-01 11:00"], "time zone"),
        (&["Dec-49", "Jan-50"], "century"),
    ] {
        assert!(dates(cells, None).is_err_and(|message| message.contains(cause)), "{cells:?}");
    }
}

#[test]
fn a_category_that_is_named_like_a_total_stays() {
    assert_eq!(column("pooling,y\nmean,1\nmax,2\nmean,3\n", "y"), Ok(vec![1.0, 2.0, 3.0]));
    assert_eq!(column("name,y\nAnn,1\nMax,2\n", "y"), Ok(vec![1.0, 2.0]));
}

#[test]
fn a_reader_goes_past_the_rows_that_it_has_looked_at() -> Result<()> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let rows: String = (0..1000).map(|k| format!("n{k};{k},5\r\n")).collect();
    std::fs::write(&file, format!("Title\r\nid;y\r\n{rows}last;1,250\r\nnone;n/a\r\n")).unwrap();
    let mut reader = Reader::open(file.path(), Options::default())?;
    let mut numbers = Vec::new();
    while reader.advance()? {
        numbers.push(reader.number(1)?);
    }
    assert_eq!((&numbers[999..], reader.row().number), (&[Some(999.5), Some(1.25), None][..], 1004));
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_is_read(
        rows in prop::collection::vec(prop::array::uniform3(prop_oneof![-1e4..1e4, (-9000..9000).prop_map(|k| f64::from(k) / 1000.0)]), 1..8),
        (separator, mark) in prop::sample::select(vec![(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", ".")]),
        quote in prop::sample::select(vec!["", "\""]),
        end in prop::sample::select(vec!["\n", "\r\n", "\r", "\n\n"]),
        title in "([A-Za-z][A-Za-z0-9,; ]{0,12}\n)?",
    ) {
        let line = |cells: [String; 3]| cells.map(|cell| format!("{quote}{cell}{quote}")).join(separator) + end;
        let lines = rows.iter().map(|row: &[f64; 3]| line(row.map(|number| number.to_string().replace('.', mark))));
        let names = ["in", "m/s", "out put"];
        // A title that has a cell for each column could be the header.
        let header_row = (title.matches(separator).count() >= 2).then_some(2);
        let text = title + &line(names.map(str::to_owned)) + &lines.collect::<String>();
        let mut table = parse(&text, &[]).or_else(|_| Table::parse("t.csv", text.as_bytes(), Options { header_row, ..Options::default() }))?;
        for (column, name) in names.into_iter().enumerate() {
            if numbers(&table, name).is_err_and(|error| error.to_string().contains("decimals or thousands")) {
                table.set_decimal_mark(mark.parse()?);
            }
            prop_assert_eq!(numbers(&table, name)?, Vec::from_iter(rows.iter().map(|row| row[column])));
        }
    }

    #[test]
    fn escaped_text_is_no_formula_and_is_read_back(text in "[=+@'a1(-]{1,6}") {
        let cell = escaped(&text);
        prop_assert!(!cell.starts_with(['=', '+', '-', '@']) || text.parse::<f64>().is_ok());
        let table = parse(format!("id,y\n{cell},1\nb,2\n"), &["id"])?;
        prop_assert_eq!(table.rows()[0].cell(0), &text);
    }

    #[test]
    fn no_text_makes_it_panic(text in "[xyq0-9,;.:/\t\n\r\" e'−\u{feff}é#%-]{0,60}", bytes: Vec<u8>) {
        for table in [text.as_bytes(), &bytes].map(|bytes| parse(bytes, &["y"])).iter().flatten() {
            for column in 0..table.header().names().len() {
                let read = if table.kind(column) == Kind::Date { table.dates(column, None) } else { table.numbers(column, Ok) };
                prop_assert!(read.iter().all(|numbers| numbers.len() == table.rows().len() && !numbers.iter().any(|x| x.is_nan())));
            }
        }
    }
}
