//! Execution spaces, and the front door of each pattern.

use crate::kernel::{Body, Kernel, ScanBody, ScanKernel, WithReducer};
use crate::launch::{Launch, prepare};
use crate::memory::Location;
use crate::{DeviceInfo, MemorySpace, Policy, Reducer, Result};

/// Where kernels run: `Serial`, `Rayon`, `Cuda`, `Hip`, `OpenCl` or `AnySpace`.
///
/// A clone is cheap, and is the same space. Work on one space runs in the order of submission.
/// The label of a launch names it in errors.
pub trait ExecutionSpace: Backend + Clone + Send + Sync + std::fmt::Debug + 'static {
    /// The memory that this space's kernels reach.
    type Memory: MemorySpace;

    /// The device and its capabilities.
    fn info(&self) -> &DeviceInfo;

    /// Waits for all work on this space, and reports its first fault. Reading a view waits by itself,
    /// so this is for timing.
    fn fence(&self) -> Result<()>;

    /// Runs the kernel once for each index of the policy, in any order.
    ///
    /// A device only queues the work, so a fault comes from the next call that waits.
    #[inline]
    fn parallel_for<K>(&self, label: &str, policy: impl Policy<K::Index>, kernel: K) -> Result<()>
    where
        K: Kernel<Self::Memory, Output = ()>,
    {
        let body = policy.body(kernel.body());
        let launch = prepare(self, label, body, body.program::<()>(|| None), body, policy)?;
        // SAFETY: the launch is this body's, and `kernel` holds its borrows until the call returns.
        unsafe { self.run_for(&launch, body) }
    }

    /// Runs the kernel once for each index, and joins its values. An empty policy gives the identity.
    ///
    /// The result repeats bit for bit on one device, and is the same on all host spaces.
    #[inline]
    fn parallel_reduce<K, R>(
        &self,
        label: &str,
        policy: impl Policy<K::Index>,
        reducer: R,
        kernel: K,
    ) -> Result<R::Output>
    where
        K: Kernel<Self::Memory>,
        R: Reducer<K::Output>,
    {
        let body = policy.body(kernel.body());
        let arguments = WithReducer::new(body, &reducer);
        let program = body.program::<R>(|| Some(R::describe()));
        let launch = prepare(self, label, body, program, &arguments, policy)?;
        // SAFETY: as in `parallel_for`.
        unsafe { self.run_reduce(&launch, body, &reducer) }
    }

    /// Joins the kernel's values from left to right, hands each index its prefix, and returns the total.
    ///
    /// The kernel has two closures. The first gives the value at an index, and may run more than
    /// once. The second runs once, after it, with the join of all earlier values and, if it takes a
    /// third parameter, the join that includes its own.
    #[inline]
    fn parallel_scan<K, R>(
        &self,
        label: &str,
        range: impl Policy<usize>,
        reducer: R,
        kernel: K,
    ) -> Result<K::Item>
    where
        K: ScanKernel<Self::Memory>,
        R: Reducer<K::Item, Output = K::Item>,
    {
        let body = range.scan_body(kernel.body());
        let arguments = WithReducer::new(body, &reducer);
        let program = body.program::<R>(|| Some(R::describe()));
        let launch = prepare(self, label, body, program, &arguments, range)?;
        // SAFETY: as in `parallel_for`.
        unsafe { self.run_scan(&launch, body, &reducer) }
    }
}

/// How a space runs each pattern.
///
/// # Safety
/// `location` is the space's memory. Each pattern refuses views from elsewhere, runs each index as
/// [`Body`] requires, and uses no host memory after it returns.
pub unsafe trait Backend {
    /// Where the space allocates.
    fn location(&self) -> Location;

    /// # Safety
    /// The launch was made from this body, which runs nowhere else until the call returns.
    unsafe fn run_for<B: Body<Output = ()>>(&self, launch: &Launch<'_>, body: &B) -> Result<()>;

    /// # Safety
    /// As for `run_for`, and the launch was made with this reducer.
    unsafe fn run_reduce<B: Body, R: Reducer<B::Output>>(
        &self,
        launch: &Launch<'_>,
        body: &B,
        reducer: &R,
    ) -> Result<R::Output>;

    /// # Safety
    /// As for `run_reduce`.
    unsafe fn run_scan<B: ScanBody, R: Reducer<B::Output, Output = B::Output>>(
        &self,
        launch: &Launch<'_>,
        body: &B,
        reducer: &R,
    ) -> Result<B::Output>;
}

/// What einkorn publishes.
pub mod exports {
    pub use super::ExecutionSpace;
}
