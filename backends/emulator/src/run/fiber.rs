//! Lanes as fibers, which take turns on the waiting thread.

use corosensei::CoroutineResult;
use corosensei::stack::DefaultStack;

use crate::lane::{Coroutine, Job, Request};

/// More than the 512 KiB that CUDA allows a thread.
const STACK_SIZE: usize = 1 << 20;

pub type Stack = DefaultStack;

#[derive(Default)]
pub struct Fiber {
    suspended: Option<(corosensei::Coroutine<u64, Request, ()>, Request)>,
}

impl Coroutine for Fiber {
    type Spare = Stack;

    fn release(&mut self, job: Job, answer: u64, pool: &mut Vec<Stack>) {
        let mut coroutine = self.suspended.take().map_or_else(
            || {
                let stack =
                    pool.pop().unwrap_or_else(|| Stack::new(STACK_SIZE).expect("no memory for a stack"));
                corosensei::Coroutine::with_stack(stack, move |yielder, _| {
                    job.run(|request| yielder.suspend(request))
                })
            },
            |(coroutine, _)| coroutine,
        );
        match coroutine.resume(answer) {
            CoroutineResult::Yield(request) => self.suspended = Some((coroutine, request)),
            CoroutineResult::Return(()) => pool.push(coroutine.into_stack()),
        }
    }

    fn wait(&mut self, _: &mut Vec<Stack>) -> Option<Request> {
        self.suspended.as_ref().map(|(_, request)| *request)
    }
}

impl Drop for Fiber {
    fn drop(&mut self) {
        if let Some((coroutine, _)) = &mut self.suspended {
            // SAFETY: nothing on the stack needs dropping, and a kernel's frames cannot be unwound.
            unsafe { coroutine.force_reset() };
        }
    }
}
