//! Models and checkpoints.

use std::fs;
use std::path::Path;

use einkorn::distributed::Communicator;
use einkorn::prelude::*;
use einkorn_test_support::spaces;
use einkorn_uno::{
    Checkpoint, Compression, Dataset, Model, Predictor, Query, Reading, Result, Setting, Synthetic, Trainer,
    Training,
};

use crate::samples::tiny;

fn kept(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name)
}

fn data(setting: Setting) -> Result<Dataset> {
    Dataset::synthetic(Synthetic::small(2).with_responses(150), setting)
}

fn after(steps: u64, mut trainer: Trainer<'_>) -> Result<Checkpoint> {
    while trainer.steps() < steps {
        trainer.step()?;
    }
    Ok(trainer.checkpoint()?.expect("this is the first rank"))
}

#[test]
fn a_run_goes_on_from_any_step_with_the_same_bits() -> Result<()> {
    let world = Communicator::solo();
    let file = tempfile::NamedTempFile::new().unwrap();
    for (space, (setting, is_compressed)) in spaces()
        .into_iter()
        .flat_map(|space| [(Setting::Auc, false), (Setting::Pairs, true)].map(|each| (space.clone(), each)))
    {
        let data = data(setting)?;
        let mut training = Training::new(setting);
        let mut compression = Compression::new(0.01);
        compression.warm_up = 2;
        training.compression = is_compressed.then_some(compression);
        let start = || Trainer::new(&world, &space, &data, tiny(setting, &data), training);
        let whole = after(50, start()?)?.to_bytes()?;
        for stop in [0, 3, 4, 9, 41] {
            fs::write(&file, after(stop, start()?)?.to_bytes()?).unwrap();
            let resumed = Trainer::resume(&world, &space, &data, &Checkpoint::read(file.path())?)?;
            assert!(
                after(50, resumed)?.to_bytes()? == whole,
                "{setting:?} from step {stop} on {}",
                space.info().backend
            );
        }
        let other = Dataset::synthetic(Synthetic::small(3).with_responses(150), setting)?;
        let said =
            Trainer::resume(&world, &space, &other, &Checkpoint::read(file.path())?).unwrap_err().to_string();
        assert!(said.contains("other data"), "{said}");
    }
    Ok(())
}

#[test]
fn the_files_of_version_1_open_whole() -> Result<()> {
    let model = Model::read(&kept("model-1.safetensors"))?;
    let checkpoint = Checkpoint::read(&kept("checkpoint-1.safetensors"))?;
    assert_eq!(checkpoint.model(), &model);
    assert!(model.to_bytes()? == fs::read(kept("model-1.safetensors")).unwrap());
    assert!(checkpoint.to_bytes()? == fs::read(kept("checkpoint-1.safetensors")).unwrap());

    let features = model.synthetic().expect("it is").features(Setting::Pairs);
    let found = Predictor::new(&Serial::new(), &model, &features)?
        .predict(&[Query::new("CELL.1", "DRUG.2", 5.0).and("DRUG.3", 7.0)])?;
    // What the version that wrote it predicted.
    assert!((found[0] + 0.003_138_892).abs() < 1e-6, "{found:?}");
    let data = data(Setting::Pairs)?;
    let mut trainer = Trainer::resume(&Communicator::solo(), &Serial::new(), &data, &checkpoint)?;
    assert_eq!((trainer.steps(), trainer.step()?, trainer.step()?.is_some()), (6, None, true));
    Ok(())
}

/// The tables have a compound under two ids, a cell twice, totals, pandas's index, and bits in two orders, all of which
/// version 1 took as they came. The numbers are what each file's version gave.
#[test]
fn each_version_predicts_and_resumes_from_tables_as_it_did() -> Result<()> {
    let folder = kept("tables");
    for (name, expected, held_out, error) in [
        ("checkpoint-tables-1.safetensors", [0.183_390_63, -0.230_250_1], 4, 0.358_257_517),
        ("checkpoint-2.safetensors", [0.495_859_56, 0.308_781_65], 2, 0.101_357_79),
    ] {
        let checkpoint = Checkpoint::read(&kept(name))?;
        assert!(checkpoint.to_bytes()? == fs::read(kept(name)).unwrap());
        let features = checkpoint.model().read_features(&folder, Reading::default())?;
        let queries = [Query::new("A", "NSC.1", 6.0), Query::new("B", "GDSC.1", 5.0)];
        let found = Predictor::new(&Serial::new(), checkpoint.model(), &features)?.predict(&queries)?;
        assert!(
            found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-6),
            "{found:?}"
        );

        let data = checkpoint.read_data(&folder, Reading::default())?;
        let mut trainer = Trainer::resume(&Communicator::solo(), &Serial::new(), &data, &checkpoint)?;
        while trainer.epochs() < 4 {
            trainer.step()?;
        }
        assert_eq!(data.tally().validation, held_out);
        assert!((trainer.validate()?.mse - error).abs() < 1e-6, "{name}");
    }
    let model = Model::read(&kept("model-2.safetensors"))?;
    assert_eq!(Checkpoint::read(&kept("checkpoint-2.safetensors"))?.model(), &model);
    assert!(model.to_bytes()? == fs::read(kept("model-2.safetensors")).unwrap());
    Ok(())
}

#[test]
fn a_damaged_file_is_refused() {
    let whole = fs::read(kept("checkpoint-1.safetensors")).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    let read = |bytes: &[u8]| {
        fs::write(&file, bytes).unwrap();
        Checkpoint::read(file.path())
    };
    let edited = |old: &str, new: &str| {
        let at = whole.windows(old.len()).position(|window| window == old.as_bytes()).expect(old);
        [&whole[..at], new.as_bytes(), &whole[at + old.len()..]].concat()
    };
    let cases = [
        (whole[..whole.len() - 1].to_vec(), "not a whole file"),
        (Vec::new(), "not a whole file"),
        ([&whole[..whole.len() - 4], &f32::NAN.to_le_bytes()].concat(), "not finite"),
        (edited(r#"version\":1"#, r#"version\":3"#), "version 3"),
        (edited("einkorn-uno", "another-one"), "not from einkorn-uno"),
        (edited("head.1.bias", "head.9.bias"), "no tensor head.1.bias"),
        (edited("[6,3]", "[7,3]"), "should be F32 [7, "),
        (edited("[6,3]", "[0,3]"), "each width"),
        (edited(r#"batch\":32"#, r#"batch\":0 "#), "a batch must"),
        (edited(r#"ranks\":1"#, r#"ranks\":2"#), "should be F32 [2, "),
        (fs::read(kept("model-1.safetensors")).unwrap(), "only a checkpoint"),
    ];
    for (bytes, cause) in cases {
        let said = read(&bytes).unwrap_err().to_string();
        assert!(said.contains(cause), "{said}");
    }
    // No digit of the header makes it panic.
    let header = 8 + u64::from_le_bytes(whole[..8].try_into().unwrap()) as usize;
    let refused = (0..header)
        .filter(|&at| whole[at].is_ascii_digit())
        .filter(|&at| read(&[&whole[..at], b"9", &whole[at + 1..]].concat()).is_err());
    assert!(refused.count() > 100);
}
