//! Lanes as threads of the host. Those of a wave run at the same time.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use crate::lane::{Coroutine, Job, Request};

/// A thread that runs one lane after another.
pub struct Worker {
    orders: Sender<(Job, u64)>,
    stops: Receiver<Option<Request>>,
}

impl Worker {
    fn spawn() -> Self {
        let (orders, inbox) = mpsc::channel::<(Job, u64)>();
        let (outbox, stops) = mpsc::channel();
        let suspend_in =
            move |inbox: &Receiver<(Job, u64)>, stop| outbox.send(stop).ok().and_then(|()| inbox.recv().ok());
        thread::spawn(move || {
            let mut order = inbox.recv().ok();
            while let Some((job, _)) = order {
                job.run(|request| {
                    suspend_in(&inbox, Some(request)).map_or_else(|| abandoned(), |order| order.1)
                });
                order = suspend_in(&inbox, None);
            }
        });
        Self { orders, stops }
    }
}

/// A kernel's frames cannot be unwound, so a lane whose launch has failed sleeps for good.
fn abandoned() -> ! {
    loop {
        thread::park();
    }
}

#[derive(Default)]
pub struct Thread(Option<Worker>);

impl Coroutine for Thread {
    type Spare = Worker;

    fn release(&mut self, job: Job, answer: u64, pool: &mut Vec<Worker>) {
        let worker = self.0.get_or_insert_with(|| pool.pop().unwrap_or_else(Worker::spawn));
        worker.orders.send((job, answer)).expect("a worker outlives its channel");
    }

    fn wait(&mut self, pool: &mut Vec<Worker>) -> Option<Request> {
        let stop = self.0.as_ref()?.stops.recv().expect("a worker outlives its channel");
        if stop.is_none() {
            pool.extend(self.0.take());
        }
        stop
    }
}
