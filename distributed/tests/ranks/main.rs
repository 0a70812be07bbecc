//! Jobs of 1 to 4 ranks. Each test starts this program again under `mpiexec`, with the job's name.

mod compressed;
mod damage;
mod failures;
mod halos;
mod reductions;
mod views;

use std::process::{Command, ExitCode, Output};

use einkorn::testing::{DeviceTuning, open_tuned};
use einkorn::{AnySpace, ExecutionSpace, Layout, Result};
use einkorn_distributed::Communicator;
use einkorn_test_support::{assert_refused, on_ranks, quiet};
use libtest_mimic::{Arguments, Trial};

const JOB: &str = "EINKORN_TEST_JOB";

type Case = fn(&Communicator, &AnySpace) -> Result<()>;

fn every_case() -> Vec<(&'static str, Case)> {
    [views::CASES, reductions::CASES, halos::CASES, compressed::CASES, failures::CASES].concat()
}

/// Names each of a module's cases.
macro_rules! cases {
    ($($case:ident),* $(,)?) => { pub const CASES: &[(&str, crate::Case)] = &[$((stringify!($case), $case)),*]; };
}
pub(crate) use cases;

/// The ranks take the names in turn.
fn open(world: &Communicator, backends: &str) -> Result<AnySpace> {
    let name = backends.split('+').cycle().nth(world.rank()).unwrap();
    match name.strip_suffix("-left") {
        Some(name) => {
            open_tuned(name, DeviceTuning { layout: Some(Layout::Left), ..DeviceTuning::default() })
        }
        None => einkorn::distributed::open(world, name),
    }
}

fn work(job: &str) -> Result<()> {
    match job.split_once(' ').unwrap() {
        ("cases", backends) => einkorn_distributed::run(|world| {
            let space = open(world, backends)?;
            let is_direct = std::env::var("EINKORN_MPI_DIRECT").is_ok_and(|value| value == "1");
            assert_eq!(world.sends_directly(&space.info().backend), is_direct);
            for (name, case) in every_case() {
                case(world, &space)
                    .unwrap_or_else(|error| panic!("{name}, on rank {}: {error}", world.rank()));
            }
            world.barrier()?;
            _ = world
                .is_root()
                .then(|| println!("{} cases passed on {} ranks", every_case().len(), world.size()));
            Ok(())
        }),
        ("own", _) => views::on_the_users_communicator(),
        ("damaged", _) => einkorn_distributed::run(damage::every_rank_hears_of_it),
        ("deadlock", first) => einkorn_distributed::run(|world| failures::deadlock(world, first == "send")),
        ("huge", _) => einkorn_distributed::run(views::past_two_gigabytes),
        (_, ending) => einkorn_distributed::run(|world| failures::end(world, ending)),
    }
}

fn launch(ranks: usize, job: &str, variables: &[(&str, &str)]) -> Output {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.env(JOB, job).envs(variables.iter().copied());
    on_ranks(ranks, &command).output().expect("mpiexec, which scripts/toolchains.sh installs")
}

fn trial(name: String, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        test();
        Ok(())
    })
}

fn all_cases(ranks: usize, backends: &'static str, direct: &'static str) -> Trial {
    trial(format!("cases::{backends}::{ranks}::direct_{direct}"), move || {
        let output = launch(ranks, &format!("cases {backends}"), &[("EINKORN_MPI_DIRECT", direct)]);
        assert_eq!(quiet(output), format!("{} cases passed on {ranks} ranks\n", every_case().len()));
    })
}

fn main() -> ExitCode {
    if let Ok(job) = std::env::var(JOB) {
        let outcome = work(&job).inspect_err(|error| println!("returned: {error}"));
        // Open MPI kills the other ranks when one fails, so an ending is judged by what each prints.
        return if outcome.is_ok() || job.starts_with("end ") {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        };
    }
    let mut trials: Vec<_> = (1..=4).map(|ranks| all_cases(ranks, "serial+rayon", "")).collect();
    trials.extend([all_cases(2, "opencl-left+serial", ""), all_cases(3, "serial+opencl", "")]);
    // These need a GPU or the emulator. Its device memory is the host's, so any MPI can be given it.
    trials.extend(
        ["0", "1"].map(|direct| all_cases(2, "cuda", direct).with_ignored_flag(true).with_kind("emulator")),
    );
    trials
        .push(trial("a_damaged_message_is_an_error_on_all".into(), || _ = quiet(launch(3, "damaged ", &[]))));
    trials.push(trial("on_the_users_communicator".into(), || _ = quiet(launch(4, "own ", &[]))));
    trials.push(
        trial("past_two_gigabytes".into(), || _ = quiet(launch(2, "huge ", &[]))).with_ignored_flag(true),
    );

    for ending in ["before_a_collective", "after_the_others"] {
        trials.push(trial(format!("every_rank_returns_an_error::{ending}"), move || {
            let output = launch(3, &format!("end {ending}"), &[]);
            let mut lines: Vec<_> =
                String::from_utf8_lossy(&output.stdout).lines().map(str::to_owned).collect();
            lines.sort();
            assert_eq!(
                lines,
                ["returned: out of luck", "returned: rank 1: out of luck", "returned: rank 1: out of luck"]
            );
            assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        }));
    }
    let stalemates = [
        (3, "before_a_send", "rank 1: out of luck"),
        (2, "without_sending", "rank 1 has finished, but rank 0 waits for a message"),
        (2, "with_a_bad_view", "rank 1: view `u`: it has extents [6]"),
        (2, "out_of_order", "ranks 0 and 1 wait for each other"),
    ];
    for (ranks, ending, cause) in stalemates {
        let test = move || assert_refused(&launch(ranks, &format!("end {ending}"), &[]), cause);
        trials.push(trial(format!("a_wait_in_vain_ends_the_job::{ending}"), test));
    }
    for (ranks, first) in [(2, "send"), (2, "receive"), (3, "send")] {
        let test = move || assert_eq!(quiet(launch(ranks, &format!("deadlock {first}"), &[])), "");
        trials.push(trial(format!("a_deadlock_is_an_error_on_all::{ranks}_{first}_first"), test));
    }
    trials.push(trial("a_slow_rank_is_waited_for".into(), || {
        assert_eq!(quiet(launch(2, "end late", &[])), "")
    }));
    trials.push(trial("a_second_run_is_refused".into(), || {
        assert!(String::from_utf8_lossy(&launch(1, "end twice", &[]).stdout).contains("running already"));
    }));
    trials.push(trial("a_panic_ends_every_rank".into(), || {
        let output = launch(3, "end by_a_panic", &[]);
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains("out of luck"),
            "{output:?}"
        );
    }));
    trials.push(trial("a_rank_that_leaves_early_is_an_error".into(), || {
        let output = launch(2, "end early", &[]);
        let expected = "returned: the ranks disagree: rank 0 is at a barrier, but rank 1 has finished\n";
        assert_eq!(String::from_utf8_lossy(&output.stdout), expected.repeat(2));
    }));
    trials.push(trial("a_bad_variable_is_an_error".into(), || {
        let output = launch(2, "end early", &[("EINKORN_MPI_DIRECT", "yes")]);
        assert_eq!(
            String::from_utf8_lossy(&output.stdout).matches("EINKORN_MPI_DIRECT must be 0 or 1").count(),
            2
        );
    }));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
