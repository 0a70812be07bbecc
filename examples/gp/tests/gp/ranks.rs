//! The command and the library under `mpiexec`.

use std::fs;
use std::process::Command;

use einkorn_gp::{Fit, Kernel, Stationary};
use einkorn_test_support::{assert_refused, on_ranks, on_two_ranks, outputs};

use crate::command::{folder, program};
use crate::samples::{observations, serial};

#[test]
fn a_fit_is_the_same_on_each_number_of_ranks() {
    let folder = folder();
    let path = folder.path().join("model.json");
    let take_model = || {
        let model = fs::read(&path).unwrap();
        fs::remove_file(&path).unwrap();
        model
    };
    // Some ranks have no restart, no restart converges, and all restarts tie.
    for fit in [
        "oven.csv",
        "oven.csv --restarts 1",
        "train.csv --iterations 8 --restarts 6 --seed 3",
        "twice.csv --bounds variance=1,1 --bounds lengthscale=1,1 --bounds noise=1e-30,1e-30",
    ] {
        let mut command = program(&folder, &format!("fit {fit} --json --out model.json"));
        let [expected, _] = outputs(&mut command);
        let saved = take_model();
        for ranks in 1..=4 {
            let [found, told] = outputs(&mut on_ranks(ranks, &command));
            assert_eq!(found, expected, "`{fit}` on {ranks} ranks");
            assert!(take_model() == saved && told.matches("fitting ").count() == 1, "{told}");
        }
    }
}

#[test]
fn the_first_rank_alone_evaluates_and_predicts() {
    let folder = folder();
    outputs(&mut program(&folder, "fit oven.csv --out model.json"));
    for arguments in ["eval train.csv --params params.json --test test.csv", "predict model.json later.csv"] {
        let mut command = program(&folder, arguments);
        assert_eq!(outputs(&mut on_ranks(3, &command)), outputs(&mut command));
    }
}

#[test]
fn an_error_ends_all_ranks_and_is_told_once() {
    let folder = folder();
    fs::write(folder.path().join("huge.csv"), format!("x,y\n{}", "1,2\n2,1\n".repeat(500_000))).unwrap();
    for (arguments, cause) in [
        ("fit huge.csv", "on each of this node's 3 ranks"),
        ("fit absent.csv", "absent.csv"),
        ("fit /dev/stdin", "is a stream"),
        ("fit oven.csv --out absent/model.json", "cannot write"),
        ("fit oven.csv --bounds nose=1,2", "no parameter `nose`"),
        // Both restarts fail, and the third rank has none.
        ("fit oven.csv --bounds variance=1e300,1e300 --restarts 1", "`variance` is 1e300"),
        ("eval twice.csv --params rbf.json", "not positive definite"),
    ] {
        assert_refused(&on_ranks(3, &program(&folder, arguments)).output().unwrap(), cause);
    }
}

#[test]
fn ranks_with_other_data_or_settings_are_refused() {
    let folder = folder();
    let oven = fs::read_to_string(folder.path().join("oven.csv")).unwrap();
    fs::write(folder.path().join("other.csv"), oven.replace("390;", "391;")).unwrap();
    for (second, cause) in [
        ("other.csv", "has observations"),
        ("oven.csv --seed 1", "has a covariance and a search"),
        ("oven.csv --kernel rbf", "has a covariance and a search"),
    ] {
        let jobs = ["oven.csv", second].map(|options| program(&folder, &format!("fit {options}")));
        assert_refused(&on_two_ranks(&jobs[0], &jobs[1]), cause);
    }
}

/// It starts itself again, as each of three ranks.
#[test]
fn every_rank_gets_the_fit_of_one() -> einkorn_gp::Result<()> {
    const AS_RANK: &str = "EINKORN_TEST_JOB";
    if std::env::var_os(AS_RANK).is_none() {
        let mut test = Command::new(std::env::current_exe().unwrap());
        test.args(["--exact", "ranks::every_rank_gets_the_fit_of_one"]).env(AS_RANK, "fit");
        assert_eq!(outputs(&mut on_ranks(3, &test))[0].matches(" 1 passed").count(), 3);
        return Ok(());
    }
    einkorn::distributed::run(|world| {
        let data = observations(5, [20, 2, 1], 0.1);
        let fit = Fit::new().restarts(4).iterations(5);
        let [mut alone, mut divided] = [(); 2].map(|()| Stationary::guess(Kernel::Rbf, &data));
        let expected = fit.run(&serial(), &mut alone, &data, |_| ())?;
        let mut own = 0;
        let found = fit.run_divided(world, &serial(), &mut divided, &data, |_| own += 1)?;
        assert_eq!(format!("{found:?} {divided:?}"), format!("{expected:?} {alone:?}"));
        assert!(0 < own && own < found.evaluations);
        Ok(())
    })
}
