//! Runs every batch of this build on the backends that the arguments name, and as the host's vector code.
//! `einkorn-generator` calls it.

use std::process::ExitCode;
use std::{env, panic};

use einkorn::testing::{HostTuning, Vectorize, rayon_tuned};
use einkorn_generated::{BATCHES, Faults, Tally};

fn main() -> ExitCode {
    let vectors = HostTuning { isa: None, always_share: false, vectorize: Some(Vectorize::Always) };
    let named = env::args_os().skip(1).map(|name| einkorn::open(&name.to_string_lossy()));
    let spaces = match named.chain([rayon_tuned(1, vectors)]).collect::<Result<Vec<_>, _>>() {
        Ok(spaces) => spaces,
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::from(2);
        }
    };
    let spaces = spaces.iter().collect::<Vec<_>>();
    let mut tally = Tally::default();
    let mut passed = true;
    // Plain Rust panics wherever a kernel faults.
    panic::set_hook(Box::new(|_| {}));
    for batch in 0..BATCHES {
        if let Err(failure) = tally.check(batch, &spaces, Faults::Everywhere) {
            println!("{failure}\n");
            passed = false;
        }
    }
    println!("compared {} digests and {} faults of {} programs", tally.digests, tally.faults, tally.programs);
    ExitCode::from(u8::from(!passed))
}
