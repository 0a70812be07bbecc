//! Tunable kernels. Nothing here stores values, since those would be the user's.

use std::time::Duration;

use einkorn::prelude::*;
use einkorn::tuning::{Tunables, lookups};
use einkorn::{AnySpace, Serial, linalg};
use einkorn_align::{Database, Matrix, Scoring, Sequence};
use einkorn_snap::{Dynamics, Model, Potential, Structure};
use einkorn_test_support::spaces;
use einkorn_tune::{Error, History, KernelTuner, Settings};

/// Serial would only repeat Rayon's kernels, more slowly.
fn parallel_spaces() -> impl Iterator<Item = AnySpace> {
    spaces().into_iter().filter(|space| space.info().backend != "serial")
}

/// Runs some work with each choice of each tunable value, and expects what it gives untuned.
fn is_the_same_however_tuned<T: PartialEq>(work: impl Fn() -> T) -> T {
    let (usual, lookups) = lookups(&work);
    let choices = lookups[0].choices();
    for turn in 0..choices.iter().map(|own| own.1.len()).max().unwrap() {
        let values: Vec<_> =
            choices.iter().enumerate().map(|(k, own)| own.1[(turn + k) % own.1.len()]).collect();
        assert!(lookups[0].trying(&values, &work) == usual, "{values:?} for {:?}", lookups[0]);
    }
    usual
}

#[test]
fn no_tuned_value_changes_a_product_of_whole_numbers() {
    let [m, n, k] = [150, 530, 790];
    let element = |[i, j]: [usize; 2]| ((7 * i + 3 * j) % 11) as f64;
    for space in parallel_spaces() {
        let a = View::from_fn(&space, "a", Shape::left([m, k]), element).unwrap();
        let b = View::from_fn(&space, "b", Shape::right([k, n]), element).unwrap();
        let product = is_the_same_however_tuned(|| {
            let mut c = View::zeros(&space, "c", Shape::right([m, n])).unwrap();
            linalg::gemm(&space, 1.0, &a, &b, 0.0, c.view_mut()).unwrap();
            c.to_vec().unwrap()
        });
        assert_eq!(
            product[m * n - 1],
            (0..k).map(|step| element([m - 1, step]) * element([step, n - 1])).sum::<f64>()
        );
    }
}

#[test]
fn no_tuned_value_changes_a_score() {
    let protein = |length: usize| {
        Sequence::new("", (0..length).map(|k| b"ACDEFGHIKLMNPQRSTVWY"[k * k % 19]).collect::<Vec<_>>())
    };
    let targets: Vec<_> = (100..300).map(protein).collect();
    for space in parallel_spaces() {
        let database =
            Database::new(&space, &Scoring::new(Matrix::named("BLOSUM62").unwrap()), &targets).unwrap();
        assert!(is_the_same_however_tuned(|| database.scores(&[protein(500)]).unwrap())[0][199] > 1000);
    }
}

#[test]
fn no_tuned_value_changes_a_trajectory() {
    let model = Model::new(Potential::find(Potential::locate("W_2940_2017_2").unwrap()).unwrap());
    let mut crystal = Structure::bcc("W", 3.1803, 4).unwrap();
    crystal.draw_velocities(300.0, 1).unwrap();
    for space in parallel_spaces() {
        let energy = is_the_same_however_tuned(|| {
            let mut dynamics = Dynamics::new(&space, &model, &crystal, 0.0005).unwrap();
            dynamics.run(2).unwrap();
            dynamics.thermo().unwrap().total_energy()
        });
        assert!(energy < 0.0);
    }
}

#[test]
fn the_fastest_values_are_found_and_failing_ones_survived() -> einkorn_tune::Result<()> {
    const MOCK: Tunables<2> =
        Tunables::new("test/mock", [("a", &[1, 2, 4, 8, 16, 32, 64, 128]), ("b", &[1, 2, 3, 4, 5, 6, 7, 8])]);
    let space = Serial::new();
    let workload = || {
        assert_eq!(MOCK.get(&space, 10, [1, 1])?, [1, 1], "another size class is left alone");
        match MOCK.get(&space, 1000, [1, 1])? {
            [128, _] => Err(Error::Invalid("too large".to_owned())),
            [a, b] => Ok(Duration::from_micros((10 + a.abs_diff(16) + b.abs_diff(3).pow(2)) as u64)),
        }
    };
    let tuned = KernelTuner::new("test/mock", workload)?.run(History::new(), Settings::new(25))?;
    assert_eq!(
        (&tuned.values[..], tuned.seconds, tuned.usual_seconds, tuned.lookup.size()),
        (&[16, 3][..], 10e-6, 29e-6, 1024)
    );
    assert_eq!(
        tuned.lookup.trying(&[5, 5], || MOCK.get(&space, 1000, [1, 1]))?,
        [1, 5],
        "5 is no choice of `a`"
    );
    assert!(std::panic::catch_unwind(|| tuned.lookup.trying(&[2, 2], || panic!())).is_err());
    assert_eq!(MOCK.get(&space, 1000, [1, 1])?, [1, 1]);
    assert!(
        KernelTuner::new("test/other", workload).err().unwrap().to_string().contains(r#"only ["test/mock""#)
    );
    Ok(())
}

/// The test of stored values runs itself, since a process reads their file once.
#[test]
fn stored_values_serve_later_runs_of_like_sizes() {
    const KEPT: Tunables<1> = Tunables::new("test/kept", [("tile", &[1, 2, 3])]);
    let (serial, rayon) = (einkorn::open("serial").unwrap(), einkorn::open("rayon").unwrap());
    match std::env::var("STEP").as_deref() {
        Ok("store") => {
            return [(1000, 2), (2000, 3)].into_iter().for_each(|(size, tile)| {
                lookups(|| KEPT.get(&serial, size, [1])).1[0].store(&[tile]).unwrap()
            });
        }
        Ok("use") => {
            assert_eq!(
                [256, 512, 1100, 1500, 4096, 8192].map(|size| KEPT.get(&serial, size, [1]).unwrap()[0]),
                [1, 2, 2, 3, 3, 1]
            );
            return assert_eq!(KEPT.get(&rayon, 1000, [1]), Ok([1]));
        }
        Ok(cause) => return assert!(KEPT.get(&serial, 1, [1]).unwrap_err().to_string().contains(cause)),
        Err(_) => {}
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tuned.tsv");
    let step = |name: &str| {
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        let output = command
            .arg("stored_values_serve")
            .env("STEP", name)
            .env("EINKORN_TUNED", &path)
            .output()
            .unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
    };
    let sample = include_str!("../tuned-1.tsv");
    std::fs::write(&path, sample).unwrap();
    step("store");
    step("use");
    let text = std::fs::read_to_string(&path).unwrap();
    assert!(text.starts_with(sample) && text.ends_with("\t2048\ttile=3\n"), "{text}");
    std::fs::write(&path, text.replace('\n', "\r\n")).unwrap();
    step("use");
    for (damaged, cause) in [
        (text.replace("tile=3", "tile=x"), "line 4"),
        (text.replace("values 1", "values 2"), "does not start with"),
    ] {
        std::fs::write(&path, damaged).unwrap();
        step(cause);
    }
}
