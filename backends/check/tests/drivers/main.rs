//! The three drivers, below the printer: on PoCL, on the emulator, and on any GPU that is present.
//!
//! A process loads its libraries once, so each case runs in a child with its own environment.

mod binaries;
mod compilers;
mod contract;
mod emulator;
mod fixture;
mod harness;
mod loading;
mod pool;
mod races;
mod tool;

fn main() -> std::process::ExitCode {
    let groups = [
        contract::cases,
        loading::cases,
        emulator::cases,
        pool::cases,
        races::cases,
        compilers::cases,
        binaries::cases,
        tool::cases,
    ];
    harness::run(groups.into_iter().flat_map(|cases| cases()).collect())
}
