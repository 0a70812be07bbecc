//! Folders in CANDLE's layout.

use std::fs;

use einkorn::Serial;
use einkorn::distributed::Communicator;
use einkorn_test_support::seeded;
use einkorn_uno::{
    Architecture, Checkpoint, Dataset, Model, Predictor, Query, Reading, Result, Setting, Trainer, Training,
};
use proptest::prelude::*;
use tempfile::TempDir;

pub const GENES: &str = "combined_rnaseq_data_lincs1000";
pub const GROWTH: &str = "rescaled_combined_single_drug_growth";
pub const PAIRS: &str = "ComboDrugGrowth_Nov2017.csv";

const FILES: [(&str, &str); 12] = [
    (
        GENES,
        "Sample Cancer_type_id g1 g2 g3\nNCI60.A 1 1 10 7\nNCI60.B 2 3 NaN 7\nCCLE.C 1 5 20 7\nCCLE.TWIN 3 3 15 7\n",
    ),
    ("NCI60_dragon7_descriptors.tsv", "NAME MW nAT void\nNSC.1 100 2 na\nNSC.2 300 - na\nNSC.3 200 8 \n"),
    ("NCI60_dragon7_PFP.tsv", "title\nNSC.1 0 1\nNSC.2 1 1\nNSC.3 1 0\n"),
    ("NCI60_dragon7_ECFP.tsv", "NAME a\nNSC.2 0\nNSC.1 1\n"),
    (
        "Combined_PubChem_dragon7_descriptors.tsv",
        "NAME nAT MW void\nPubChem.CID.77 2 100 -\nPubChem.CID.88 9 9 -\n",
    ),
    ("Combined_PubChem_dragon7_PFP.tsv", "x\nPubChem.CID.77 0 1\n"),
    ("Combined_PubChem_dragon7_ECFP.tsv", "x\nPubChem.CID.77 1\n"),
    ("drug_info", "ID NAME PUBCHEM\nCCLE.1 first 77\nCCLE.2 second \n"),
    (
        GROWTH,
        "SOURCE DRUG_ID CELLNAME CONCUNIT LOG_CONCENTRATION EXPID GROWTH\nN NSC.1 NCI60.A M -6 e 50\nN NSC.2 NCI60.B M -5 e -20\n\
         C CCLE.1 CCLE.C M -7 e 90\nN NSC.3 NCI60.A M -6 e 10\nC CCLE.2 CCLE.C M -6 e 10\nC NSC.1 GDSC.X M -6 e 10\nN NSC.1 NCI60.A M -6 e na\n",
    ),
    (
        PAIRS,
        "STUDY,CELLNAME,NSC1,CONC1,NSC2,CONC2,PERCENTGROWTH,VALID\ns,A/ATCC,1,1e-6,2,1e-5,30,Y\ns,A/ATCC,2,1e-6,,,30,Y\n\
         s,A/ATCC,1,1e-6,9,1e-5,30,Y\ns,A/ATCC,1,1e-6,2,1e-5,30,N\ns,A/ATCC,1,1e-6,2,,30,Y\ns,broken\n",
    ),
    ("NCI60_CELLNAME_to_Combo.txt", "NCI60.ID CELLNAME Name\nNCI60.A A A/ATCC\n"),
    (
        "combined_single_response_agg",
        "SOURCE CELL DRUG STUDY AUC IC50 EC50se R2fit\nN NCI60.A NSC.1 s 0.5 inf 3 0.3\nN NCI60.B NSC.3 s 0.7 1 0 1\n\
         N NCI60.B NSC.2 s 0.7 1 inf 1\nN NCI60.B NSC.2 s 0.7 1 0 0.2\nN NCI60.B NSC.9 s 0.7 1 0 1\n",
    ),
];

pub fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    FILES.iter().for_each(|(name, text)| write(&folder, name, text));
    folder
}

/// A space stands for a tab, and `~` for a space.
pub fn write(folder: &TempDir, name: &str, text: &str) {
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text.replace(' ', "\t").replace('~', " ")).unwrap();
}

/// Replaces a piece of one of the files.
pub fn edit(folder: &TempDir, name: &str, old: &str, new: &str) {
    let text = fs::read_to_string(folder.path().join(name)).unwrap().replace('\t', " ");
    assert!(text.contains(old), "{name} has no {old:?}");
    write(folder, name, &text.replace(old, new));
}

/// A run before its first step, which holds the digest of all its data.
pub fn start(data: &Dataset, setting: Setting) -> Result<Checkpoint> {
    let architecture = crate::samples::tiny(setting, data);
    let trainer = Trainer::new(&Communicator::solo(), &Serial::new(), data, architecture, Training::small())?;
    Ok(trainer.checkpoint()?.expect("this is the first rank"))
}

pub fn begun(folder: &TempDir, setting: Setting) -> Result<Checkpoint> {
    start(&Dataset::read(folder.path(), setting, 1)?, setting)
}

#[track_caller]
pub fn assert_says<T>(result: Result<T>, cause: &str) {
    let said = result.map(drop).expect_err(cause).to_string();
    assert!(said.contains(cause), "{said}");
}

#[test]
fn each_setting_counts_what_it_drops() -> Result<()> {
    let folder = folder();
    for (setting, widths, counts) in [
        (Setting::Pairs, [3, 3, 3], [5, 4, 4]),
        (Setting::Single, [3, 3, 3], [3, 3, 1]),
        (Setting::Auc, [3, 3, 0], [2, 1, 2]),
    ] {
        let data = Dataset::read(folder.path(), setting, 1)?;
        let tally = data.tally();
        assert_eq!(
            (data.widths(), [tally.training + tally.validation, tally.dropped, tally.unusable]),
            (widths, counts),
            "{setting:?}"
        );
        assert!(tally.training > 0 && tally.validation > 0);
    }
    assert_eq!(
        Dataset::read(folder.path(), Setting::Pairs, 1)?.tally().unknown_ids,
        ["NSC.3", "CCLE.2", "GDSC.X", "NSC.9"]
    );
    Ok(())
}

#[test]
fn validation_holds_out_whole_compounds() -> Result<()> {
    let folder = folder();
    // `NSC.1` has the features of `CCLE.1`, and `NSC.2` the key of `NSC.3`.
    write(&folder, "drug_info", "ID PUBCHEM\nCCLE.1 77.0\nNSC.2 5\nNSC.3 5\n");
    write(
        &folder,
        "NCI60_dragon7_descriptors.tsv",
        "NAME MW nAT\nNSC.1 100 2\nNSC.2 300 4\nNSC.3 200 8\nNSC.4 1 1\n",
    );
    write(&folder, "NCI60_dragon7_PFP.tsv", "title\nNSC.1 0 1\nNSC.2 1 1\nNSC.3 1 0\nNSC.4 0 1\n");
    write(&folder, "NCI60_dragon7_ECFP.tsv", "title\nNSC.1 1\nNSC.2 0\nNSC.3 1\nNSC.4 1\n");
    let rows = [("NSC.4", 1), ("NSC.2", 4), ("NSC.3", 6), ("NSC.1", 30), ("CCLE.1", 70)]
        .map(|(drug, count)| format!("NCI60.A\t{drug}\t-6\t5\n").repeat(count));
    fs::write(
        folder.path().join(GROWTH),
        format!("CELLNAME\tDRUG_ID\tLOG_CONCENTRATION\tGROWTH\n{}", rows.concat()),
    )
    .unwrap();
    let held = (0..20)
        .map(|seed| Ok(Dataset::read(folder.path(), Setting::Single, seed)?.tally().validation))
        .collect::<Result<Vec<_>>>()?;
    assert!(
        held.iter().all(|held| [11, 100, 101, 110].contains(held))
            && held.iter().any(|other| *other != held[0]),
        "{held:?}"
    );
    Ok(())
}

pub fn predictions(model: &Model, folder: &TempDir, queries: &[Query]) -> Result<Vec<f32>> {
    Predictor::new(&Serial::new(), model, &model.read_features(folder.path(), Reading::default())?)?
        .predict(queries)
}

#[test]
fn features_are_joined_by_id_and_column_and_a_missing_one_is_the_mean() -> Result<()> {
    let folder = folder();
    let data = Dataset::read(folder.path(), Setting::Pairs, 1)?;
    let model = Model::new(&data, Architecture::small(Setting::Pairs, data.widths()), 1)?;
    let half = 6.0 + 2_f32.log10();
    let queries = [
        Query::new("NCI60.B", "NSC.1", 6.0),
        Query::new("CCLE.TWIN", "CCLE.1", 6.0),
        Query::new("NCI60.B", "NSC.1", half).and("NSC.1", half),
        Query::new("NCI60.A", "NSC.1", 6.0),
        Query::new("NCI60.B", "NSC.2", 6.0),
    ];
    let found = predictions(&model, &folder, &queries)?;
    assert!(
        found[1] == found[0] && found[2] == found[0] && found[3] != found[0] && found[4] != found[0],
        "{found:?}"
    );

    // Other cells do not move the scaling, and columns are found by name.
    let genes = folder.path().join(GENES);
    fs::write(&genes, "\u{feff}g3,sample,g2,extra,g1\r\n7,NCI60.B,,1,3\r\n\r\n9,NEW,900,1,-50\r\n").unwrap();
    assert_eq!(predictions(&model, &folder, &queries[..1])?, found[..1]);
    fs::write(&genes, "Sample;g1;g2;g3;;\nNCI60.B;3;15;7;;\n").unwrap();
    assert_eq!(predictions(&model, &folder, &queries[..1])?, found[..1]);
    fs::write(&genes, "Sample\tg1\tg2\nNCI60.B\t3\t15\n").unwrap();
    assert!(
        predictions(&model, &folder, &queries[..1]).unwrap_err().to_string().contains("lack the column `g3`")
    );
    Ok(())
}

#[test]
fn a_bad_table_is_refused_with_its_place() {
    let cases = [
        (
            GENES,
            "Sample\tg1\nA\t1\nB\tlots\n",
            "lincs1000, line 3: in column 2 (`g1`), `lots` is not a number",
        ),
        (GENES, "Sample\tg1\nA\t1e99\n", "line 2: in column 2 (`g1`), `1e99` is not finite"),
        (GENES, "Sample\tg1\nA\t1\t2\n", "line 2: it has 3 cells, and should have 2"),
        (GENES, "Sample\tg1\tg1\nA\t1\t2\n", "`g1` comes twice"),
        (GENES, "Sample\tg1\n\t1\n", "has no id"),
        (GENES, "Sample\tg1\n", "no rows"),
        (GENES, "Sample\nA\n", "0 features"),
        (GENES, "\u{1f}\0\0", "not text"),
        (GENES, "", "empty"),
        (GENES, "Sample\tg1\nZ\t1\n", "more lack features"),
        (GROWTH, "CELLNAME\tDRUG_ID\tGROWTH\n", "no column `LOG_CONCENTRATION`"),
        (
            GROWTH,
            "CELLNAME,DRUG_ID,LOG_CONCENTRATION,GROWTH\nNCI60.A,NSC.1,6,5\n",
            "`6` cannot be log10 of a molar",
        ),
        (
            GROWTH,
            "CELLNAME,DRUG_ID,LOG_CONCENTRATION,GROWTH\nNCI60.A,NSC.1,1e-6,5\n",
            "cannot be log10 of a molar",
        ),
        (
            PAIRS,
            "CELLNAME,NSC1,CONC1,NSC2,CONC2,PERCENTGROWTH,VALID\nA,1,-6,,,3,Y\n",
            "`-6` cannot be a molar",
        ),
        (
            PAIRS,
            "CELLNAME,NSC1,CONC1,NSC2,CONC2,PERCENTGROWTH,VALID\nA,1,1e-6,2,10,3,Y\n",
            "`10` cannot be a molar",
        ),
        ("NCI60_dragon7_PFP.tsv", "title\nNSC.1\t0\t1\nNSC.2\t1\n", "PFP.tsv, line 3"),
    ];
    for (name, text, cause) in cases {
        let folder = folder();
        fs::write(folder.path().join(name), text).unwrap();
        assert_says(Dataset::read(folder.path(), Setting::Pairs, 1), cause);
    }
    let empty = tempfile::tempdir().unwrap();
    assert!(
        Dataset::read(empty.path(), Setting::Auc, 1)
            .unwrap_err()
            .to_string()
            .contains("no file combined_rnaseq_data")
    );
}

proptest! {
    #![proptest_config(seeded(3, 300))]

    #[test]
    fn a_damaged_table_is_refused_or_gives_finite_predictions(
        file in 0..FILES.len(), place in 0..300_usize, removed in 0..12_usize, inserted in "[\t\n\r\",e0-9a.é-]{0,4}",
    ) {
        let folder = folder();
        let text = FILES[file].1.replace(' ', "\t");
        let place = place % text.len();
        fs::write(folder.path().join(FILES[file].0), [&text[..place], &inserted, &text[text.len().min(place + removed)..]].concat()).unwrap();
        for setting in [Setting::Pairs, Setting::Auc] {
            let Ok(data) = Dataset::read(folder.path(), setting, 1) else { continue };
            let world = Communicator::solo();
            let architecture = crate::samples::tiny(setting, &data);
            let score = Trainer::new(&world, &Serial::new(), &data, architecture, Training::small())?.validate()?;
            prop_assert!(score.mse.is_finite());
        }
    }
}
