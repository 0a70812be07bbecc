//! Sequences of launches that a device is given in one call.

use std::fmt;
use std::sync::Arc;

use crate::memory::{Queue, Recording, Tally};
use crate::{ExecutionSpace, Result};

/// Records a sequence of launches, and replays it as one CUDA or HIP graph, which saves the overhead of each launch.
///
/// Each [`run`](Self::run) calls its closure, whose launches, fills and copies within the device are only noted. If an
/// earlier run noted the same kernels with the same views and values, one call queues them all. If not, they are queued
/// one by one, and recorded. So a graph never changes a result, and borrows nothing between runs.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let mut x = View::from_slice(&space, "x", [2], &[3.0_f32, 1.0])?;
/// let mut sum = View::<f32, 0, _>::zeros(&space, "sum", [])?;
/// let mut step = einkorn::Graph::new();
/// for _ in 0..10 {
///     step.run(&space, || {
///         space.parallel_reduce_into("sum", 0..2, Sum, &mut sum, kernel!(|i| x[i]))?;
///         space.parallel_for("scale", 0..2, kernel!(|i| x[i] /= sum[[]]))
///     })?;
/// }
/// assert_eq!(x.to_vec()?, [0.75, 0.25]);
/// # einkorn::Result::<()>::Ok(())
/// ```
///
/// # Limits
/// - A wait, a transfer with the host, a drop of a view, or the use of a view that another queue has used, ends one
///   sequence and begins the next. So does the 1,024th launch. A graph keeps its latest 16 sequences for each queue.
/// - A captured value that differs in each run keeps its sequence from being replayed. Put it in a view.
/// - The host, OpenCL, and a space whose launches are being timed just run the closure.
/// - Only the calling thread's launches are held back. Your own work on an adopted stream would overtake them, unless it
///   goes through `interop::external`.
#[doc(alias("cudaGraph_t", "cudaGraphLaunch", "stream capture"))]
#[derive(Default)]
pub struct Graph {
    queues: Vec<Recorded>,
}

/// The recording is dropped before its queue.
struct Recorded {
    recording: Option<Box<dyn Recording>>,
    queue: Arc<dyn Queue>,
}

impl Graph {
    /// Makes a graph that has recorded nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls `work`, and gathers what it gives to `space`. All of that is queued on return, also after an error.
    /// Within another graph's run on the same space, the work joins that graph.
    pub fn run<T>(&mut self, space: &impl ExecutionSpace, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let location = space.location();
        let Some(queue) = location.queue() else { return work() };
        let known = self.queues.iter().position(|recorded| Arc::ptr_eq(&recorded.queue, queue));
        let mut recording = known.and_then(|known| self.queues[known].recording.take());
        // SAFETY: the recording is this queue's, and is kept beside it.
        if !unsafe { queue.open_graph(&mut recording) } {
            known.inspect(|&known| self.queues[known].recording = recording);
            return work();
        }
        let place = known.unwrap_or_else(|| {
            self.queues.push(Recorded { recording: None, queue: Arc::clone(queue) });
            self.queues.len() - 1
        });
        let mut open = Open(Some(&mut self.queues[place]));
        let outcome = work();
        let closed = open.close();
        outcome.and_then(|value| closed.map(|()| value))
    }

    /// Returns how many of the vendor's graphs have been built. A sequence gets one at its second run.
    pub fn instantiations(&self) -> usize {
        self.tallies().map(|tally| tally.instantiations).sum()
    }

    /// Returns how often a sequence was queued by one call.
    ///
    /// If this stays 0 on CUDA or HIP, then no run repeats another, or the vendor would not build its graph.
    pub fn replays(&self) -> usize {
        self.tallies().map(|tally| tally.replays).sum()
    }

    fn tallies(&self) -> impl Iterator<Item = Tally> {
        self.queues.iter().filter_map(|recorded| Some(recorded.recording.as_ref()?.tally()))
    }
}

/// Closes the queue's graph while a panic unwinds too.
struct Open<'a>(Option<&'a mut Recorded>);

impl Open<'_> {
    fn close(&mut self) -> Result<()> {
        let Some(recorded) = self.0.take() else { return Ok(()) };
        let closed;
        // SAFETY: `run` opened it, and the recording is kept beside its queue.
        (recorded.recording, closed) = unsafe { recorded.queue.close_graph() };
        closed
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        let _ = self.close();
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph")
            .field("instantiations", &self.instantiations())
            .field("replays", &self.replays())
            .finish()
    }
}
