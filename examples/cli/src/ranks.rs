//! A command under `mpiexec`, of whose ranks only the first prints.

use std::io::{Write, sink};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::Result;
use einkorn::AnySpace;
use einkorn::distributed::{self, Communicator};

static SILENT: AtomicBool = AtomicBool::new(false);

pub(crate) fn is_silent() -> bool {
    SILENT.load(Relaxed)
}

/// [`describe`](crate::describe), with the number of ranks if there are several.
pub fn describe_ranks(world: &Communicator, space: &AnySpace) -> String {
    let one = crate::describe(space);
    if world.size() == 1 { one } else { format!("{} ranks, the first on {one}", world.size()) }
}

/// [`run`](crate::run) on each rank, with the options parsed. An error on one ends all.
pub fn run_on_ranks<O: clap::Parser>(
    on_closed_pipe: u8,
    command: impl FnOnce(O, &Communicator, &mut dyn Write) -> Result<()>,
) -> ExitCode {
    let mut usage = None;
    let status = crate::run(on_closed_pipe, |out| {
        distributed::run(|world| {
            SILENT.store(!world.is_root(), Relaxed);
            match O::try_parse() {
                Ok(options) if world.is_root() => {
                    command(options, world, out).and_then(|()| Ok(out.flush()?))
                }
                Ok(options) => command(options, world, &mut sink()),
                Err(error) => {
                    usage = Some(error.exit_code() as u8);
                    _ = world.is_root().then(|| error.print());
                    Ok(())
                }
            }
        })
    });
    usage.map_or(status, ExitCode::from)
}
