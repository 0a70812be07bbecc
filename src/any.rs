//! A space that is chosen at run time.

use einkorn_core::AnyMemory;
use einkorn_host::Host;

use crate::device::Device;
use crate::dispatch::execution_space;

/// An execution space whose backend is chosen at run time.
///
/// You get one from [`auto`](crate::auto) or [`open`](crate::open), or by converting another space with `From`. Its
/// methods are those of [`ExecutionSpace`](crate::ExecutionSpace).
///
/// Its views all have one type, whichever device they are on. So the compiler cannot stop you from using a view on a
/// space that cannot reach it. The launch returns [`Error::Unreachable`](crate::Error::Unreachable) instead.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// let small = true;
/// let space: AnySpace = if small { Serial::new().into() } else { einkorn::auto()? };
/// assert_eq!(space.parallel_reduce("sum", 0..5, Sum, kernel!(|i| i))?, 10);
/// # einkorn::Result::<()>::Ok(())
/// ```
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
