//! A space that is chosen at run time.

use einkorn_core::AnyMemory;
use einkorn_host::Host;

use crate::device::Device;
use crate::dispatch::execution_space;

/// Any backend, from [`auto`](crate::auto), [`open`](crate::open) or `From` another space.
///
/// Its views are all of one type, so using one where it cannot be reached is an
/// [`Error::Unreachable`](crate::Error::Unreachable) from the launch.
#[derive(Clone)]
pub struct AnySpace(pub(crate) Engine);

#[derive(Clone)]
pub(crate) enum Engine {
    Host(Host),
    Device(Device),
}

impl From<Host> for Engine {
    fn from(host: Host) -> Self {
        Self::Host(host)
    }
}

impl From<Device> for Engine {
    fn from(device: Device) -> Self {
        Self::Device(device)
    }
}

macro_rules! either {
    ($space:expr, |$engine:ident| $call:expr) => {
        match &$space.0 {
            Engine::Host($engine) => $call,
            Engine::Device($engine) => $call,
        }
    };
}

execution_space!(AnySpace, AnyMemory, either);
