//! Tables as people save them give the clean tables' run.

use std::cell::RefCell;

use einkorn::Serial;
use einkorn::distributed::Communicator;
use einkorn_test_support::seeded;
use einkorn_uno::{Dataset, Event, Model, Queries, Query, Reading, Result, Setting, Trainer};
use proptest::prelude::*;
use tempfile::TempDir;

use crate::tables::{GENES, GROWTH, PAIRS, assert_says, begun, edit, folder, start, write};

const DESCRIPTORS: &str = "NCI60_dragon7_descriptors.tsv";
const PFP: &str = "NCI60_dragon7_PFP.tsv";

/// The model after an epoch, and its error in validation.
fn trained(folder: &TempDir) -> Result<(Model, f64)> {
    let data = Dataset::read(folder.path(), Setting::Pairs, 1)?;
    let run = start(&data, Setting::Pairs)?;
    let mut trainer = Trainer::resume(&Communicator::solo(), &Serial::new(), &data, &run)?;
    let epoch = trainer.step()?.expect("an epoch is one step");
    Ok((trainer.model()?, epoch.validation.mse))
}

#[test]
fn what_surrounds_the_data_changes_nothing() -> Result<()> {
    let clean = trained(&folder())?;
    let last = "CCLE.TWIN 3 3 15 7\n";
    let cases = [
        (GENES, "Sample", "Expression,~by~sample\nExported 2024-01-05\n\nSample"),
        (GENES, "Sample", ""),
        (GENES, "g3\n", "g3\n - (TPM) (TPM) (TPM)\n"),
        (GENES, last, &format!("{last}Total  12 45 28\nMean~(n=4)  3 #DIV/0! 7\nSource:~a~lab    \n")),
        (GENES, "NCI60.B", "Subtotal  1 10 7\n#~a~pause\nSample Cancer_type_id g1 g2 g3\nNCI60.B"),
        (GENES, last, &format!("{last}{last}")),
        (GENES, last, &format!("{last}NEW 1 1 1 1\nNEW 1 2 2 2\n")),
        (GENES, "NaN", "#N/A"),
        (GENES, " 10 ", " 10,0 "),
        (DESCRIPTORS, "na\n", "n/a\n"),
        (DESCRIPTORS, "NSC.3 200 8 \n", "NSC.3 200 8 \nAverage 200 5 \n"),
        (PFP, "title", "Path~fingerprints\n2~bits,~of~3~drugs"),
        (PFP, "\n", " \n"),
        (PFP, "NSC.3 1 0\n", "NSC.3 1 False\nSum 2 2\n"),
        (GROWTH, " 50\n", " 50%\n"),
        (GROWTH, " na\n", " NULL\nN NSC.2 NCI60.A ug/ml 2 e 5\nTotal      150\n"),
        (PAIRS, ",2,1e-5", ",2.0,1e-5"),
        ("drug_info", "first 77\nCCLE.2 second \n", "a;b|c 77.0\nCCLE.2 second\nCCLE.1 again 77\n"),
    ];
    for (name, old, new) in cases {
        let folder = folder();
        edit(&folder, name, old, new);
        let found = trained(&folder);
        assert!(found.as_ref().is_ok_and(|found| *found == clean), "{name} with {new:?}: {:?}", found.err());
    }
    Ok(())
}

#[test]
fn a_row_that_a_response_names_is_data_whatever_its_id() -> Result<()> {
    let clean = begun(&folder(), Setting::Single)?.to_bytes()?;
    for id in ["SUM~149", "Total", "#~1"] {
        let folder = folder();
        [GENES, GROWTH].iter().for_each(|name| edit(&folder, name, "CCLE.C", id));
        assert!(begun(&folder, Setting::Single)?.to_bytes()? == clean, "{id}");
        write(&folder, "queries", &format!("CELL DRUG1 DOSE1\n{id} NSC.1 6\n"));
        let asked = Queries::read(&folder.path().join("queries"), Setting::Single)?;
        assert_eq!(asked.queries(), [Query::new(id.replace('~', " "), "NSC.1", 6.0)]);
    }
    Ok(())
}

#[test]
fn headings_may_be_numbers_or_have_separators_and_an_id_may_look_like_a_unit() -> Result<()> {
    let folder = folder();
    write(&folder, GROWTH, "CELLNAME DRUG_ID LOG_CONCENTRATION GROWTH\nA NSC.1 -6 5\nB NSC.2 -6 5\n");
    write(&folder, GENES, "Sample 7105 8813\nA 1 1\nB 2 3\n");
    let data = Dataset::read(folder.path(), Setting::Single, 1)?;
    assert_eq!((data.widths()[0], data.tally().dropped), (2, 0));
    for genes in ["Sample a;b;c d;e;f\nA 1 1\nB 2 3\n", "a|b|1;c|d|2;Sample\n1;1;A\n2;3;B\n"] {
        write(&folder, GENES, genes);
        assert_eq!(Dataset::read(folder.path(), Setting::Single, 1)?.widths()[0], 2, "{genes:?}");
    }
    Ok(())
}

#[test]
fn what_is_left_out_is_noted_and_a_long_table_shows_progress() -> Result<()> {
    let folder = folder();
    write(&folder, GENES, "Panel\nSample g1 tissue\nNCI60.A 1 lung\nNCI60.B 2 \nTotal 3 \n");
    let row = format!("NCI60.A NSC.1 -6 5 {}\nNCI60.B NSC.2 -6 5 \n", "x".repeat(1000));
    write(&folder, GROWTH, &format!("CELLNAME DRUG_ID LOG_CONCENTRATION GROWTH note\n{}", row.repeat(1100)));
    let heard = RefCell::new(String::new());
    let listener = |event: Event<'_>| heard.borrow_mut().push_str(&format!("{event:?}\n"));
    let mut reading = Reading::default();
    reading.listener = Some(&listener);
    assert_eq!(Dataset::read_with(folder.path(), Setting::Single, 1, None, reading)?.widths()[0], 1);
    let heard = heard.take();
    for part in ["as a title", "(`tissue`) has text", "`Total` is taken as totals", "Progress"] {
        assert!(heard.contains(part), "{heard}");
    }

    let rows: String = (0..300).map(|row| format!("C{row} 1 lost\n")).collect();
    write(&folder, GENES, &format!("Sample g1 g2\n{rows}NCI60.A 1 2\n"));
    assert_says(begun(&folder, Setting::Single), "line 302: in column 3 (`g2`), `2` is a number");
    Ok(())
}

#[test]
fn an_ambiguous_comma_is_refused_until_it_is_named() -> Result<()> {
    let folder = folder();
    write(&folder, GENES, "Sample g1\nNCI60.A 1.250\nNCI60.B 7\n");
    let clean = begun(&folder, Setting::Single)?.to_bytes()?;
    edit(&folder, GENES, "1.250", "1,250");
    assert_says(begun(&folder, Setting::Single), "decimals or thousands");
    let mut reading = Reading::default();
    reading.decimal_mark = Some(',');
    let data = Dataset::read_with(folder.path(), Setting::Single, 1, None, reading)?;
    assert!(start(&data, Setting::Single)?.to_bytes()? == clean);
    Ok(())
}

proptest! {
    #![proptest_config(seeded(4, 40))]

    #[test]
    fn fingerprints_are_the_same_under_any_first_line(
        bits in prop::array::uniform2(prop::array::uniform4(0..2_u8)),
        first in prop::sample::select(vec!["", "NAME a b c d\n", "a b c d\n", "Bits\nNAME 0 1 2 3\n", "x b b b b\n", "#~NAME a b c d\n", "Dragon~7    \n"]),
        separator in prop::sample::select(vec![" ", ",", ";"]),
    ) {
        let folder = folder();
        let rows: String = bits.iter().zip(1..).map(|([a, b, c, d], id)| format!("NSC.{id} {a} {b} {c} {d}\n")).collect();
        write(&folder, PFP, &format!("title\n{rows}"));
        let clean = begun(&folder, Setting::Single)?.to_bytes()?;
        write(&folder, PFP, &format!("{first}{rows}").replace(' ', separator));
        prop_assert!(begun(&folder, Setting::Single)?.to_bytes()? == clean);
    }
}
