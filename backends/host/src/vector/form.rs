//! A kernel's vector code in one shape, whose versions are compiled once they are worth it.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use einkorn_core::internal::Isa;
use einkorn_ir::Program;
use einkorn_jit::{Kernel, Legality, Obstacle, Request, Shape, Signature};

/// About what it takes to compile a kernel's forms. The closure runs alone until it has taken that long, or is about to.
pub const COMPILATION: Duration = Duration::from_millis(if cfg!(debug_assertions) { 40 } else { 4 });

/// What all the forms of a variant are compiled for.
pub struct Target {
    pub legality: Legality,
    pub signature: Signature,
    pub isa: Isa,
}

/// One shape of the lanes.
pub struct Form {
    pub shape: Shape,
    /// Each version's code, and the nanoseconds that the closure has spent in its place.
    versions: [(OnceLock<Result<Kernel, Obstacle>>, AtomicU64); 8],
}

/// As in a [`Request`].
#[derive(Clone, Copy)]
pub struct Version {
    pub interior: bool,
    pub short: bool,
    pub keeps: bool,
}

impl Version {
    pub const USUAL: Self = Self { interior: true, short: false, keeps: false };
}

impl Form {
    pub fn new(shape: Shape) -> Self {
        Self { shape, versions: Default::default() }
    }

    /// What has kept any of its versions from compiling.
    pub fn obstacle(&self) -> Option<Obstacle> {
        self.versions.iter().find_map(|(kernel, _)| kernel.get()?.as_ref().err().copied())
    }

    /// With a `cost`, it is compiled only once the closure has spent about as long on this version. `compiled` is set if it is now.
    pub fn kernel(
        &self,
        program: &Program,
        target: &Target,
        version: Version,
        cost: Option<Duration>,
        compiled: &mut bool,
    ) -> Option<&Kernel> {
        let Version { interior, short, keeps } = version;
        let (kernel, spent) =
            &self.versions[usize::from(interior) + 2 * usize::from(short) + 4 * usize::from(keeps)];
        if kernel.get().is_none() {
            if let Some(cost) = cost.map(|cost| cost.as_nanos() as u64)
                && spent.fetch_add(cost, Relaxed) + cost < COMPILATION.as_nanos() as u64 / 4
            {
                return None;
            }
            *compiled = true;
        }
        let Target { legality, ref signature, isa } = *target;
        let request =
            Request { program, legality, signature, isa, shape: self.shape, interior, short, keeps };
        kernel.get_or_init(|| Kernel::compile(request)).as_ref().ok()
    }
}
