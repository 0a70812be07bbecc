//! The patterns on the host.

use std::ops::Range;
use std::sync::Arc;

use einkorn_core::internal::{Backend, Body, Cx, Faults, Flow, Launch, Location, ScanBody, Stop};
use einkorn_core::{DeviceInfo, DeviceKind, Error, Reducer, Result};
use once_cell::sync::Lazy;

use crate::Isa;
use crate::blocks::Blocks;
use crate::crew::Crew;
use crate::patch::Region;
use crate::scan::Chain;
use crate::sweep::{Each, Fold, Prefixes, Sweep, Total, version};

/// The team size that a policy may ask for. One thread runs a team whatever it asks, so this is the
/// devices' usual limit, and a program that works here works there.
const MAX_TEAM_SIZE: usize = 1024;

/// The most threads in a pool of our own.
const MAX_THREADS: usize = 4096;

static PROCESSOR: Lazy<String> = Lazy::new(|| {
    let listing = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = listing.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    model.map_or("host processor", |(_, name)| name.trim()).to_owned()
});

/// Switches that let tests force each path. The default overrides nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuning {
    /// The instruction set, in place of the widest.
    pub isa: Option<Isa>,
    /// Whether to call for help however little work there is.
    pub always_share: bool,
}

/// The host's processor, with one thread or many.
#[derive(Clone)]
pub struct Host {
    info: Arc<DeviceInfo>,
    isa: Isa,
    crew: Option<Arc<Crew>>,
    always_share: bool,
}

impl Host {
    fn new(backend: &str, crew: Option<Arc<Crew>>) -> Self {
        let isa = Isa::available().pop().unwrap_or(Isa::Baseline);
        let mut info = DeviceInfo::new(backend, PROCESSOR.as_str(), DeviceKind::Cpu);
        isa.name().clone_into(&mut info.architecture);
        info.compute_units = crew.as_ref().map_or(1, |crew| crew.threads());
        info.max_team_size = MAX_TEAM_SIZE;
        Self { info: Arc::new(info), isa, crew: crew.filter(|crew| crew.threads() > 1), always_share: false }
    }

    /// The calling thread alone.
    pub fn serial() -> Self {
        Self::new("serial", None)
    }

    /// The current Rayon pool.
    pub fn rayon() -> Self {
        Self::new("rayon", Some(Crew::new(None, rayon::current_num_threads())))
    }

    /// The calling thread and a pool of its own, which make `threads` in all.
    pub fn with_threads(threads: usize) -> Result<Self> {
        let unavailable = |reason| Error::Unavailable { backend: "rayon".to_owned(), reason };
        if !(1..=MAX_THREADS).contains(&threads) {
            return Err(unavailable(format!("ask for 1 to {MAX_THREADS} threads, not {threads}")));
        }
        let pool = (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads - 1).build());
        let pool = pool.transpose().map_err(|error| {
            unavailable(format!("{threads} threads would not start ({error}): ask for fewer"))
        })?;
        Ok(Self::new("rayon", Some(Crew::new(pool.map(Arc::new), threads))))
    }

    /// The same space on forced paths.
    pub fn tuned(mut self, tuning: Tuning) -> Result<Self> {
        self.isa = tuning.isa.unwrap_or(self.isa);
        if !Isa::available().contains(&self.isa) {
            let reason = format!("this processor lacks {}", self.isa.name());
            return Err(Error::Unavailable { backend: self.info.backend.clone(), reason });
        }
        self.isa.name().clone_into(&mut Arc::make_mut(&mut self.info).architecture);
        Ok(Self { always_share: tuning.always_share, ..self })
    }

    /// The device.
    #[inline]
    pub fn info(&self) -> &DeviceInfo {
        &self.info
    }

    /// A launch here has ended when it returns, so there is nothing to wait for.
    pub fn fence(&self) -> Result<()> {
        Ok(())
    }

    /// The crew, if these blocks are worth sharing.
    fn crew(&self, blocks: &Blocks) -> Option<&Arc<Crew>> {
        self.crew.as_ref().filter(|_| (blocks.heavy || self.always_share) && blocks.count() > 1)
    }

    fn prepare<'a>(&self, launch: &'a Launch<'_>) -> Result<Run<'a>> {
        let mut unit_stride = true;
        for (_, view) in launch.views() {
            if view.buffer.is_some() {
                return Err(view.unreachable(&self.info.backend));
            }
            unit_stride &=
                view.strides.last().is_none_or(|&stride| stride == 1) || view.extents.last() <= Some(&1);
        }
        let interior = if launch.interior == launch.domain { &launch.domain } else { &launch.interior };
        let whole_rows = launch.program.reduction.is_some();
        let region = Region { domain: &launch.domain, interior: unit_stride.then_some(interior), whole_rows };
        Ok(Run { region, isa: self.isa, faults: Faults::default() })
    }
}

/// One launch under way. Its views are in host memory.
struct Run<'a> {
    region: Region<'a>,
    isa: Isa,
    faults: Faults,
}

impl Run<'_> {
    /// # Safety
    /// The body is the launch's, and no other thread is at these points.
    #[inline]
    unsafe fn sweep<P: Sweep<B, R>, B, R>(
        &self,
        body: &B,
        reducer: &R,
        state: &mut P::State,
        points: Range<usize>,
    ) -> Flow<()> {
        if self.faults.raised() {
            return Err(Stop);
        }
        self.region.visit(points, &mut |patch, fast| {
            // SAFETY: a fast patch is in the interior, the strides are 1, and the processor has the set.
            unsafe { version::<P, B, R>(fast.then_some(self.isa))(body, reducer, state, &self.faults, patch) }
        })
    }

    fn context(&self) -> Cx<'_> {
        // SAFETY: the views are in host memory.
        unsafe { Cx::checked(&self.faults) }
    }
}

/// One partial result for each block, each written by the thread that claimed the block.
struct Partials<T>(*mut T);

// SAFETY: no two threads have one block.
unsafe impl<T: Send> Sync for Partials<T> {}

impl<T> Partials<T> {
    /// # Safety
    /// The block exists, and is this thread's.
    unsafe fn set(&self, block: usize, value: T) {
        // SAFETY: the caller has the only access to it.
        unsafe { self.0.add(block).write(value) }
    }
}

// SAFETY: `prepare` refuses a device's views, each point is in one block, and a crew's job ends before its call returns.
unsafe impl Backend for Host {
    fn location(&self) -> Location {
        Location::Host
    }

    unsafe fn run_for<B: Body<Output = ()>>(&self, launch: &Launch<'_>, body: &B) -> Result<()> {
        let run = self.prepare(launch)?;
        let blocks = if self.always_share { Blocks::finest(launch) } else { Blocks::new(launch) };
        // SAFETY: each block is run once.
        let work = |share| unsafe { run.sweep::<Each, B, ()>(body, &(), &mut (), blocks.points(share)) };
        let done = match self.crew(&blocks) {
            Some(crew) => {
                crew.share(blocks.count(), &work);
                Ok(())
            }
            None => work(0..blocks.count()),
        };
        run.faults.finish(launch.label, done)
    }

    unsafe fn run_reduce<B: Body, R: Reducer<B::Output>>(
        &self,
        launch: &Launch<'_>,
        body: &B,
        reducer: &R,
    ) -> Result<R::Output> {
        let (run, blocks) = (self.prepare(launch)?, Blocks::new(launch));
        let partial = |block: usize| {
            let mut total = reducer.identity();
            // SAFETY: each block is run once.
            unsafe { run.sweep::<Fold, B, R>(body, reducer, &mut total, blocks.points(block..block + 1)) }
                .map(|()| total)
        };
        let mut shared = Vec::new();
        if let Some(crew) = self.crew(&blocks) {
            shared.resize(blocks.count(), reducer.identity());
            let partials = Partials(shared.as_mut_ptr());
            crew.share(blocks.count(), &|mut share| {
                // SAFETY: the crew hands out each block once.
                share.try_for_each(|block| partial(block).map(|total| unsafe { partials.set(block, total) }))
            });
        }
        let total = (0..blocks.count()).try_fold(reducer.identity(), |total, block| {
            reducer.join(
                run.context(),
                total,
                shared.get(block).map_or_else(|| partial(block), |&done| Ok(done))?,
            )
        });
        run.faults.finish(launch.label, total)
    }

    unsafe fn run_scan<B: ScanBody, R: Reducer<B::Output, Output = B::Output>>(
        &self,
        launch: &Launch<'_>,
        body: &B,
        reducer: &R,
    ) -> Result<B::Output> {
        let (run, blocks) = (self.prepare(launch)?, Blocks::new(launch));
        let chain = Chain {
            identity: reducer.identity(),
            // SAFETY: one thread runs both passes of a block.
            total: &|points, total| unsafe { run.sweep::<Total, B, R>(body, reducer, total, points) },
            // SAFETY: as above.
            write: &|points, prefix| unsafe { run.sweep::<Prefixes, B, R>(body, reducer, prefix, points) },
            join: &|earlier, later| reducer.join(run.context(), earlier, later),
        };
        let total = match self.crew(&blocks) {
            Some(crew) => Ok(chain.run(crew, &blocks, &run.faults)),
            None => (0..blocks.count()).try_fold(chain.identity, |mut prefix, block| {
                (chain.write)(blocks.points(block..block + 1), &mut prefix).map(|()| prefix)
            }),
        };
        run.faults.finish(launch.label, total)
    }
}
