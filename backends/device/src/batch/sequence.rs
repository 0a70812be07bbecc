//! Launches that are kept, and what a graph remembers of them.

use std::mem::MaybeUninit;

use einkorn_core::Result;
use einkorn_core::internal::{Recording, Tally};

use crate::driver::as_uninit;
use crate::{Dimensions, Driver, Handle, Replay, Step};

/// The sequences that a graph keeps for one queue.
const KEPT: usize = 16;

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Sequence {
    /// Each kernel with its size, and how many buffers and bytes of parameters it has.
    launches: Vec<(Handle, Dimensions, usize, usize)>,
    buffers: Vec<Handle>,
    parameters: Vec<u8>,
}

impl Sequence {
    pub(super) fn len(&self) -> usize {
        self.launches.len()
    }

    /// # Safety
    /// The parameters are all initialised.
    pub(super) unsafe fn push(&mut self, Step { kernel, dimensions, buffers, parameters }: Step<'_>) {
        self.launches.push((kernel, dimensions, buffers.len(), parameters.len()));
        self.buffers.extend_from_slice(buffers);
        // SAFETY: the caller's promise.
        self.parameters.extend_from_slice(unsafe { parameters.assume_init_ref() });
    }

    pub(super) fn clear(&mut self) {
        self.launches.clear();
        self.buffers.clear();
        self.parameters.clear();
    }

    fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        let (mut buffers, mut bytes): (_, &[MaybeUninit<u8>]) =
            (&self.buffers[..], as_uninit(&self.parameters));
        self.launches.iter().map_while(move |&(kernel, dimensions, count, size)| {
            Some(Step {
                kernel,
                dimensions,
                buffers: buffers.split_off(..count)?,
                parameters: bytes.split_off(..size)?,
            })
        })
    }

    /// # Safety
    /// The driver could launch each step now.
    unsafe fn launch_each(&self, driver: &dyn Driver) -> Result<()> {
        // SAFETY: the caller's promise.
        self.steps().try_for_each(|step| unsafe {
            driver.launch(step.kernel, step.dimensions, step.buffers, step.parameters)
        })
    }
}

enum Instance {
    NotYet,
    Ready(Box<dyn Replay>),
    /// The vendor would not build it, as when another thread's wait breaks a capture. Its launches do the same work.
    Refused,
}

/// The latest sequence is last. One is instantiated when it comes again, so one that never does costs little.
#[derive(Default)]
pub(super) struct GraphCache {
    known: Vec<(Sequence, Instance)>,
    tally: Tally,
}

impl Recording for GraphCache {
    fn tally(&self) -> Tally {
        self.tally
    }
}

impl GraphCache {
    /// # Safety
    /// The driver could launch each step now. It is the same in every call, and outlives `self`.
    pub(super) unsafe fn launch(&mut self, driver: &dyn Driver, sequence: &Sequence) -> Result<()> {
        // SAFETY: the caller's promise.
        let one_by_one = || unsafe { sequence.launch_each(driver) };
        let Some(graphs) = driver.graphs().filter(|_| sequence.len() > 1) else { return one_by_one() };
        let Some(place) = self.known.iter().rposition(|(known, _)| known == sequence) else {
            if self.known.len() == KEPT {
                self.known.remove(0);
            }
            self.known.push((sequence.clone(), Instance::NotYet));
            return one_by_one();
        };
        self.known[place..].rotate_left(1);
        let last = self.known.len() - 1;
        let instance = &mut self.known[last].1;
        if matches!(instance, Instance::NotYet) {
            // SAFETY: the caller's promises.
            let made = unsafe { graphs.instantiate(&sequence.steps().collect::<Vec<_>>()) };
            self.tally.instantiations += usize::from(made.is_ok());
            *instance = made.map_or(Instance::Refused, Instance::Ready);
        }
        let Instance::Ready(replay) = instance else { return one_by_one() };
        self.tally.replays += 1;
        // SAFETY: its steps are the sequence's.
        unsafe { replay.launch() }
    }
}
