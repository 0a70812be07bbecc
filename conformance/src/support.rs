//! What the cases share. Inputs reach a kernel through a view, so that no compiler can fold them.

use std::cell::RefCell;
use std::sync::Arc;

use einkorn::prelude::*;
use einkorn::{AnySpace, Error, Fault, Result};
use einkorn_workloads::{Assertions, Entry};

/// The name of a file of cases, and its cases.
pub type Topic = (&'static str, &'static [Entry<Assertions>]);

pub type Opener = Arc<dyn Fn() -> Result<AnySpace> + Send + Sync>;

thread_local! {
    /// What opened the space of this thread's case. A third party's has no name that `open` takes.
    pub static OPENER: RefCell<Option<Opener>> = const { RefCell::new(None) };
}

/// A new queue on the same device. Call it from the case's own thread.
pub fn another_queue(space: &impl ExecutionSpace) -> Result<AnySpace> {
    OPENER.with_borrow(Clone::clone).map_or_else(|| einkorn::open(&space.info().backend), |open| open())
}

/// The expression at each input, computed by a kernel.
macro_rules! evaluate {
    ($space:expr, $inputs:expr, |$input:pat_param| $body:expr) => {{
        let inputs = $crate::support::vector($space, "inputs", &$inputs)?;
        let mut outputs = View::zeros($space, "outputs", [inputs.len()])?;
        $space.parallel_for(
            "evaluate",
            0..inputs.len(),
            kernel!(|i| {
                let $input = inputs[i];
                outputs[i] = $body;
            }),
        )?;
        outputs.to_vec()?
    }};
}
pub(crate) use evaluate;

/// Asserts that a kernel gives the expression the value that plain Rust gives it, or gives `$oracle`.
macro_rules! agrees {
    ($space:expr, $inputs:expr, |$input:pat_param| $body:expr) => {
        $crate::support::agrees!($space, $inputs, |$input| $body, $body)
    };
    ($space:expr, $inputs:expr, |$input:pat_param| $body:expr, $oracle:expr) => {{
        let inputs = $inputs;
        let outputs = $crate::support::evaluate!($space, inputs, |$input| $body);
        for (&input, got) in inputs.iter().zip(outputs) {
            let $input = input;
            $crate::support::assert_same(got, $oracle, input);
        }
    }};
}
pub(crate) use agrees;

/// Equal bits, but for a NaN's sign and payload: `Debug` prints each other value differently.
#[track_caller]
pub fn assert_same<T: std::fmt::Debug>(got: T, expected: T, input: impl std::fmt::Debug) {
    assert_eq!(format!("{got:?}"), format!("{expected:?}"), "for the input {input:?}");
}

pub fn vector<E: ExecutionSpace, T: Element>(
    space: &E,
    label: &str,
    data: &[T],
) -> Result<View<T, 1, E::Memory>> {
    View::from_slice(space, label, [data.len()], data)
}

/// A vector whose elements are `stride` apart.
pub fn spaced<E: ExecutionSpace, T: Element>(
    space: &E,
    label: &str,
    data: &[T],
    stride: usize,
) -> Result<View<T, 1, E::Memory>> {
    View::from_slice(space, label, Shape::strided([data.len()], [stride]), data)
}

/// The lengths at which each algorithm is tried.
const LENGTHS: [usize; 7] = [0, 1, 2, 9, 13, 1003, 101_513];

/// Each of those, contiguous and strided. `EINKORN_TEST_SHORT` spares a simulator the last.
pub fn lengths_and_strides() -> impl Iterator<Item = (usize, usize)> {
    let count = LENGTHS.len() - usize::from(std::env::var_os("EINKORN_TEST_SHORT").is_some());
    LENGTHS.into_iter().take(count).flat_map(|len| [(len, 1), (len, 3)])
}

/// Every ordered pair.
pub fn pairs<T: Copy>(values: &[T]) -> Vec<(T, T)> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).collect()
}

/// Seeded, well-mixed bits.
pub fn noise(count: usize) -> Vec<u64> {
    let mix = |k: u64| (0..3).fold(k, |bits, _| (bits ^ (bits >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    (1..=count as u64).map(|k| mix(k) ^ (mix(k) >> 32)).collect()
}

/// Seeded numbers from 0 to 1.
pub fn fractions(count: usize) -> Vec<f64> {
    noise(count).into_iter().map(|bits| (bits >> 11) as f64 / (1_u64 << 53) as f64).collect()
}

/// The fault of a launch, which comes from the launch itself or from the next wait.
#[track_caller]
pub fn fault<E: ExecutionSpace, T>(space: &E, launched: Result<T>) -> Fault {
    match launched.and_then(|_| space.fence()) {
        Err(Error::Fault(fault)) => *fault,
        other => panic!("expected a fault, not {other:?}"),
    }
}

/// The message of a launch that is refused before it runs.
#[track_caller]
pub fn refusal<T>(launched: Result<T>) -> String {
    match launched.map(drop) {
        Err(error @ Error::Launch { .. }) => error.to_string(),
        other => panic!("expected a refusal, not {other:?}"),
    }
}

/// The message of a call that is refused for the shape or the contents of a view.
#[track_caller]
pub fn misfit<T>(result: Result<T>) -> String {
    match result.map(drop) {
        Err(error @ Error::Shape { .. }) => error.to_string(),
        other => panic!("expected an error of shape, not {other:?}"),
    }
}
