//! Each case states what it needs, no less and no more. These run the suite again, so they are opt-in.

use einkorn::DeviceInfo;
use einkorn_conformance::{Backend, Case, Need, Verdict, cases};
use libtest_mimic::Trial;

use crate::driver::Fixture;
use crate::injection::Flaw;

fn without_extensions(info: &mut DeviceInfo) {
    (info.f64, info.atomics_64) = (false, false);
}

fn small(info: &mut DeviceInfo) {
    (info.max_team_size, info.team_memory) = (64, 16 << 10);
    (info.memory, info.max_allocation) = (Some(512 << 20), Some(128 << 20));
}

fn does_not_fail(case: &Case, limit: fn(&mut DeviceInfo)) {
    if let Verdict::Failed(failure) = case.run(&Fixture::new(None).backend("limited", limit)).verdict {
        panic!("{}", failure.message);
    }
}

fn uses(case: &Case, extension: &'static str) {
    let verdict = case.run(&Fixture::new(Some(Flaw::Refuses(extension))).backend("wrapped", |_| ())).verdict;
    assert!(matches!(verdict, Verdict::Failed(_)), "it runs without {extension}");
}

fn under_a_tenth_are_skipped() {
    for name in ["serial", "rayon", "opencl"] {
        let space = Backend::named(name).open().unwrap();
        let usual = cases().iter().filter(|case| !case.is_slow());
        let skipped: Vec<_> = usual.clone().filter_map(|case| case.unmet(&space)).collect();
        assert!(10 * skipped.len() < usual.count(), "on {name}: {skipped:?}");
    }
}

fn a_device_that_would_pass_for_the_host_is_refused() {
    let error = Fixture::new(None).backend("vague", |info| info.memory = None).open().unwrap_err();
    assert!(error.to_string().starts_with("wrapped: its `DeviceInfo` must give `memory`"), "{error}");
}

/// Hundreds of ignored trials would bury the others, so they are listed only if asked for.
pub fn trials(asked: bool) -> Vec<Trial> {
    let mut trials = Vec::new();
    for case in cases().iter().filter(|case| asked && !case.is_slow()) {
        let name = |check: &str| format!("needs::{check}::{}", case.name());
        trials.push(crate::trial(&name("without_extensions"), || does_not_fail(case, without_extensions)));
        trials.push(crate::trial(&name("small"), || does_not_fail(case, small)));
        for (need, extension) in [(Need::F64, "cl_khr_fp64"), (Need::Atomics64, "cl_khr_int64")] {
            if case.needs().contains(&need) {
                trials.push(crate::trial(&name(extension), move || uses(case, extension)));
            }
        }
    }
    let opt_in = trials.into_iter().map(|trial| trial.with_ignored_flag(true));
    opt_in
        .chain(crate::trials![under_a_tenth_are_skipped, a_device_that_would_pass_for_the_host_is_refused])
        .collect()
}
