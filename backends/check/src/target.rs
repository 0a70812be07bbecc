//! The compilers that need no GPU.

use std::path::Path;
use std::str::FromStr;
use std::{env, fmt, slice};

use einkorn_core::Error;
use einkorn_device::Source;
use einkorn_emulator::{Options, Vendor};

use crate::record::Unit;

/// Starting a compiler costs as much as a few kernels do.
const BATCH: usize = 32;

#[derive(Clone)]
pub struct Target {
    name: String,
    vendor: Vendor,
    /// The emulator's wave width, or `None` for the vendor's own compiler.
    emulator_wave: Option<u32>,
}

enum Failure {
    NoCompiler(String),
    Refused(String),
}

impl FromStr for Target {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let (vendor, emulator_wave) = match name {
            "emulator-cuda" => (Vendor::Cuda, Some(32)),
            "emulator-hip32" => (Vendor::Hip, Some(32)),
            "emulator-hip64" => (Vendor::Hip, Some(64)),
            _ if name.starts_with("sm_") => (Vendor::Cuda, None),
            _ if name.starts_with("gfx") => (Vendor::Hip, None),
            _ => return Err("use sm_NN, gfxNNN, emulator-cuda, emulator-hip32 or emulator-hip64"),
        };
        Ok(Self { name: name.to_owned(), vendor, emulator_wave })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Target {
    pub fn extension(&self) -> &'static str {
        match self.vendor {
            Vendor::Cuda => "cu",
            Vendor::Hip => "hip",
        }
    }

    /// A failure names the unit that is refused.
    pub fn compile(&self, units: &[Unit]) -> Result<(), String> {
        units.chunks(BATCH).try_for_each(|batch| match self.compile_batch(batch) {
            Ok(()) => Ok(()),
            Err(Failure::NoCompiler(reason)) => Err(reason),
            Err(Failure::Refused(together)) => {
                let refused = |unit| Some((unit, self.compile_batch(slice::from_ref(unit)).err()?));
                Err(match batch.iter().find_map(refused) {
                    Some((unit, Failure::Refused(log) | Failure::NoCompiler(log))) => {
                        format!("{} does not compile:\n{log}", unit.path.display())
                    }
                    None => format!(
                        "units from {} on compile alone, but not together:\n{together}",
                        batch[0].path.display()
                    ),
                })
            }
        })
    }

    /// Compiles the units as one.
    fn compile_batch(&self, units: &[Unit]) -> Result<(), Failure> {
        let texts: Vec<&str> = units.iter().map(|unit| unit.text.as_str()).collect();
        if let Some(wave) = self.emulator_wave {
            let cache = env::var_os("EINKORN_SHIM_CACHE").ok_or_else(|| {
                Failure::NoCompiler("set EINKORN_SHIM_CACHE to the folder to fill".to_owned())
            })?;
            let options = Options { vendor: self.vendor, wave, fuse: false };
            return einkorn_emulator::precompile(Path::new(&cache), options, &texts)
                .map_err(Failure::Refused);
        }

        let tags: Vec<String> = (0..texts.len()).map(|index| index.to_string()).collect();
        let text = match texts[..] {
            [alone] => alone.to_owned(),
            _ => einkorn_emulator::batch(tags.iter().map(String::as_str).zip(texts)),
        };
        let compile = match self.vendor {
            Vendor::Cuda => einkorn_cuda::compile,
            Vendor::Hip => einkorn_hip::compile,
        };
        match compile(&Source::new("batch", &text), &self.name) {
            Ok(_) => Ok(()),
            Err(Error::Compile { log, .. }) => Err(Failure::Refused(log)),
            Err(error) => Err(Failure::NoCompiler(error.to_string())),
        }
    }
}
