//! The tuner, as a library and as a command.

mod analysis;
#[cfg(unix)]
mod command;
mod functions;
mod histories;
mod kernels;
mod search;

fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, cases, failure_persistence: None, ..Default::default() }
}
