//! Threads, queues, events, graphs, drops and faults at random, against a model of what each thread may see.

use einkorn::prelude::*;
use einkorn::{Error, Event, Graph, Result};

use crate::support::noise;

const N: usize = 40;
const STEPS: usize = 400;

/// What a thread knows of a view.
#[derive(Clone, Copy, Debug)]
enum Known {
    Holds(u32),
    /// It comes from a launch that faults, so no read may succeed before the thread has had an error.
    Spoilt,
    /// An error has come since it was filled.
    Anything,
}

/// One thread's own views and queue, beside the queues that all share.
struct Player<E: ExecutionSpace> {
    queues: [E; 3],
    views: [View<u32, 1, E::Memory>; 3],
    model: [Known; 3],
    event: Event,
    graph: Graph,
    /// Whether any thread's launches fault.
    has_faults: bool,
    is_owed_a_fault: bool,
    checked_reads: usize,
}

/// Faults if `shift` is not 0.
fn advance<E: ExecutionSpace>(
    queue: &E,
    [to, from]: [&mut View<u32, 1, E::Memory>; 2],
    shift: usize,
) -> Result<()> {
    queue.parallel_for("advance", 0..N, kernel!(|i| to[i] = 3 * from[i + shift] + 1))
}

impl<E: ExecutionSpace> Player<E> {
    /// Enters the outcome of a call in the model, and returns whether it succeeded.
    fn hear<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome
            .inspect_err(|error| {
                let is_fault = matches!(error, Error::Fault(_) | Error::Launch { .. });
                assert!(self.has_faults && is_fault && error.to_string().contains("`advance`"), "{error}");
                (self.model, self.is_owed_a_fault) = ([Known::Anything; 3], false);
            })
            .ok()
    }

    fn launch(&mut self, queue: &E, [to, from]: [usize; 2], shift: usize, in_graph: bool) {
        self.is_owed_a_fault |= shift != 0;
        self.model[to] = match self.model[from] {
            _ if shift != 0 => Known::Spoilt,
            Known::Holds(value) => Known::Holds(value.wrapping_mul(3).wrapping_add(1)),
            other => other,
        };
        let views = self.views.get_disjoint_mut([to, from]).expect("two views");
        let outcome = if in_graph {
            self.graph.run(queue, || advance(queue, views, shift))
        } else {
            advance(queue, views, shift)
        };
        self.hear(outcome);
    }

    fn read(&mut self, view: usize, context: &str) {
        let Some(values) = self.hear(self.views[view].to_vec()) else { return };
        match self.model[view] {
            Known::Holds(value) => {
                assert_eq!(values, [value; N], "{context}");
                self.checked_reads += 1;
            }
            Known::Spoilt => panic!("a read succeeded after a fault, {context}"),
            Known::Anything => {}
        }
    }

    fn step(&mut self, bits: u64, context: &str) -> Result<()> {
        let [action, queue, view, other, value, ..] = bits.to_le_bytes().map(usize::from);
        let queue = self.queues[queue % 3].clone();
        let view = view % 3;
        let pair = [view, (view + 1 + other % 2) % 3];
        let mut outcome = Ok(());
        match action % 32 {
            0..6 => self.launch(&queue, pair, 0, false),
            6..8 => (0..3).for_each(|_| self.launch(&queue, pair, 0, true)),
            8 => self.launch(&queue, pair, usize::from(self.has_faults), value % 2 == 0),
            9..16 => self.read(view, context),
            16..20 => {
                self.model[view] = Known::Holds(value as u32);
                outcome = self.views[view].fill(value as u32);
            }
            20..22 => {
                self.model[view] = self.model[pair[1]];
                let [to, from] = self.views.get_disjoint_mut(pair).expect("two views");
                outcome = to.copy_on(&queue, from);
            }
            22..24 => outcome = queue.record().map(|event| self.event = event),
            24..26 => outcome = queue.wait_for(&self.event),
            26 => outcome = self.event.wait(),
            27 => outcome = queue.fence(),
            28..31 => {
                let made = View::from_elem(&self.queues[other % 2], "view", [N], value as u32);
                outcome =
                    made.map(|new| (self.views[view], self.model[view]) = (new, Known::Holds(value as u32)));
            }
            _ => {
                // A queue that is dropped with a fault panics.
                while self.has_faults && self.hear(self.queues[2].fence()).is_none() {}
                self.queues[2] = queue.new_queue()?;
            }
        }
        self.hear(outcome);
        Ok(())
    }
}

fn play<E: ExecutionSpace>(space: &E, threads: usize, has_faults: bool) -> Result<()> {
    let shared = [space.new_queue()?, space.new_queue()?];
    let mut players = Vec::new();
    for _ in 0..threads {
        let view = || View::zeros(&shared[0], "view", [N]);
        players.push(Player {
            queues: [shared[0].clone(), shared[1].clone(), space.new_queue()?],
            views: [view()?, view()?, view()?],
            model: [Known::Holds(0); 3],
            event: shared[1].record()?,
            graph: Graph::new(),
            has_faults,
            is_owed_a_fault: false,
            checked_reads: 0,
        });
    }
    shared[0].fence()?;
    let choices = noise(threads * STEPS);
    let run = |thread: usize, mut player: Player<E>| {
        for (step, &bits) in choices[thread * STEPS..][..STEPS].iter().enumerate() {
            player.step(bits, &format!("at step {step} of thread {thread} of {threads}"))?;
        }
        for queue in player.queues.clone() {
            while player.hear(queue.fence()).is_none() {}
        }
        assert!(!player.is_owed_a_fault, "thread {thread} of {threads} has lost a fault");
        assert!(player.checked_reads >= 10, "only {} reads were checked", player.checked_reads);
        Ok(())
    };
    std::thread::scope(|scope| {
        let running: Vec<_> =
            players.into_iter().enumerate().map(|(k, player)| scope.spawn(move || run(k, player))).collect();
        running
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn one_thread_with_faults<E: ExecutionSpace>(space: &E) -> Result<()> {
    play(space, 1, true)
}

fn three_threads<E: ExecutionSpace>(space: &E) -> Result<()> {
    play(space, 3, false)
}

fn three_threads_with_faults<E: ExecutionSpace>(space: &E) -> Result<()> {
    play(space, 3, true)
}

crate::cases![one_thread_with_faults, three_threads, three_threads_with_faults];
