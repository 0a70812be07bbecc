//! Writes the suite's programs, or those whose seeds `EINKORN_GENERATED_SEEDS` lists.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use einkorn_generator::{SUITE_SEEDS, files};

const SEEDS: &str = "EINKORN_GENERATED_SEEDS";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs\ncargo::rerun-if-env-changed={SEEDS}");
    let suite: Vec<u64> = SUITE_SEEDS.collect();
    let seeds = match env::var(SEEDS) {
        Ok(list) => (list.split(',').map(str::parse).collect::<Result<_, _>>())
            .map_err(|_| format!("{SEEDS} must be whole numbers with commas between them"))?,
        Err(_) => suite.clone(),
    };
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?);
    // A long run would otherwise leave every program behind.
    fs::read_dir(&folder)?.try_for_each(|old| fs::remove_file(old?.path()))?;
    for (name, text) in [files::batches(&seeds, &folder), files::tapped(&suite, &folder)].concat() {
        fs::write(folder.join(name), text)?;
    }
    Ok(())
}
