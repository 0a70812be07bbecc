//! A kernel's source in every dialect, whatever runs it.
//!
//! `EINKORN_DUMP` writes that for people. `EINKORN_RECORD=DIR` is a test aid that keeps each bare unit
//! which a device compiles, so that one run on any device yields the text for all the compilers.

use std::path::PathBuf;

use einkorn_core::internal::{Launch, MAX_VIEWS};
use einkorn_core::{DeviceInfo, Error, Layout, Result};
use einkorn_files::write_whole;

use crate::Dialect;
use crate::cache::fingerprint;
use crate::plan::{Plan, specialized_value};
use crate::print::print;
use crate::target::Target;
use crate::variant::Variant;

/// Each dialect's target and file extension. The device's own target stands in for the usual one.
fn targets(own: Option<Target>) -> [(Target, &'static str); 3] {
    [(Dialect::Cuda, "cu"), (Dialect::Hip, "hip"), (Dialect::OpenCl, "cl")].map(|(dialect, extension)| {
        (own.filter(|own| own.dialect == dialect).unwrap_or(Target::usual(dialect)), extension)
    })
}

/// All that tells the source of one launch from another's.
#[derive(PartialEq, Eq, Hash)]
pub struct Specialisation {
    variant: Variant,
    specialized: Vec<Vec<u8>>,
}

impl Specialisation {
    /// A host space, which has no dialect, is taken for a GPU.
    pub fn of(launch: &Launch<'_>, info: &DeviceInfo, dialect: Option<Dialect>) -> Self {
        let program = launch.program;
        let layout = dialect.map_or(Layout::Left, |_| info.default_layout);
        let bytes = |capture| {
            Some(specialized_value(program, launch.arguments, capture)?.bytes(&program.captures[capture].ty))
        };
        Self {
            variant: Variant::of(launch, layout, false),
            specialized: (0..program.captures.len()).filter_map(bytes).collect(),
        }
    }

    /// Each dialect with its file extension, and the launch's source or why there is none.
    pub fn sources(
        &self,
        launch: &Launch<'_>,
        info: &DeviceInfo,
        dialect: Option<Dialect>,
    ) -> [(Dialect, &'static str, Result<String, String>); 3] {
        let text = |target| match launch.views().count() {
            ..=MAX_VIEWS => Plan::new(launch.program, launch.arguments, self.variant, target)
                .map(|plan| print(launch, &plan, true).text),
            _ => Err(format!("it captures more than {MAX_VIEWS} views")),
        };
        targets(dialect.map(|dialect| Target::new(dialect, info)))
            .map(|(target, extension)| (target.dialect, extension, text(target)))
    }

    /// The IR after each pass that has changed it, for this dialect or else for CUDA.
    pub fn listing(&self, launch: &Launch<'_>, info: &DeviceInfo, dialect: Option<Dialect>) -> String {
        let target = dialect.map_or(Target::usual(Dialect::Cuda), |dialect| Target::new(dialect, info));
        let plan = Plan::new(launch.program, launch.arguments, self.variant, target);
        let optimised = plan.ok().map(|plan| plan.optimise(launch, true).program);
        let stages = optimised.as_ref().unwrap_or(launch.program).listing.iter().flatten();
        stages.map(|(pass, text)| format!("\n// After {pass}:\n\n{text}")).collect()
    }
}

/// Where sources are kept, if anywhere.
pub(crate) struct Recorder {
    directory: Option<PathBuf>,
    own: Target,
}

impl Recorder {
    pub(crate) fn new(own: Target) -> Self {
        let directory = std::env::var_os("EINKORN_RECORD").filter(|value| !value.is_empty());
        Self { directory: directory.map(PathBuf::from), own }
    }

    /// Writes what `print` gives for each dialect, under the hash of the text.
    pub(crate) fn record(&self, label: &str, print: impl Fn(Target) -> Result<String>) -> Result<()> {
        let Some(directory) = &self.directory else { return Ok(()) };
        for (target, extension) in targets(Some(self.own)) {
            let text = print(target)?;
            let path = directory.join(format!("{:016x}.{extension}", fingerprint(text.as_bytes())));
            write_whole(&path, text.as_bytes()).map_err(|error| Error::Launch {
                kernel: label.to_owned(),
                reason: format!("cannot write {}: {error}; change or unset EINKORN_RECORD", path.display()),
            })?;
        }
        Ok(())
    }
}
