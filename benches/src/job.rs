//! A workload that is ready to run, and the check of its result.

use std::fmt::Debug;

use anyhow::{Result, bail};
use einkorn::prelude::*;

/// A workload with its data in place.
pub trait Job {
    /// Launches the kernel `times` times, and waits.
    fn run(&mut self, times: u32) -> Result<()>;

    /// Checks what the last run left against plain Rust, and gives its checksum if a peer prints one.
    fn verify(&self) -> Result<Option<u64>>;
}

struct Kernel<E, O, L, V> {
    space: E,
    output: O,
    launch: L,
    verify: V,
}

impl<E: ExecutionSpace, O, L: Fn(&E, &mut O) -> einkorn::Result<()>, V: Fn(&O) -> Result<Option<u64>>> Job
    for Kernel<E, O, L, V>
{
    fn run(&mut self, times: u32) -> Result<()> {
        for _ in 0..times {
            (self.launch)(&self.space, &mut self.output)?;
        }
        Ok(self.space.fence()?)
    }

    fn verify(&self) -> Result<Option<u64>> {
        (self.verify)(&self.output)
    }
}

pub(crate) fn job<E: ExecutionSpace, O: 'static>(
    space: &E,
    output: O,
    launch: impl Fn(&E, &mut O) -> einkorn::Result<()> + 'static,
    verify: impl Fn(&O) -> Result<()> + 'static,
) -> Result<Box<dyn Job>> {
    let verify = move |output: &O| verify(output).map(|()| None);
    Ok(Box::new(Kernel { space: space.clone(), output, launch, verify }))
}

/// A job that leaves whole numbers in a view, which the peers sum up as `PRINT_CHECKSUM` does.
pub(crate) fn summed_job<E: ExecutionSpace, T: Element + PartialEq + Debug + Into<f64>, const R: usize>(
    space: &E,
    output: View<T, R, E::Memory>,
    launch: impl Fn(&E, &mut View<T, R, E::Memory>) -> einkorn::Result<()> + 'static,
    expected: impl Fn(usize) -> T + 'static,
) -> Result<Box<dyn Job>> {
    let verify = move |output: &View<T, R, E::Memory>| {
        require_each(output, &expected)?;
        let terms = output
            .to_vec()?
            .into_iter()
            .enumerate()
            .map(|(i, value)| mix(i).wrapping_mul(value.into() as u64));
        Ok(Some(terms.fold(0, u64::wrapping_add) >> 12))
    };
    Ok(Box::new(Kernel { space: space.clone(), output, launch, verify }))
}

/// Bits that look random.
#[device]
pub(crate) fn mix(i: usize) -> u64 {
    let bits = (i as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ (bits >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93);
    bits ^ (bits >> 32)
}

/// Compares every element exactly. `expected` gets the row-major positions in order.
pub(crate) fn require_each<T: Element + PartialEq + Debug, const R: usize, M: MemorySpace>(
    view: &View<T, R, M>,
    mut expected: impl FnMut(usize) -> T,
) -> Result<()> {
    for (position, actual) in view.to_vec()?.into_iter().enumerate() {
        let expected = expected(position);
        if actual != expected {
            bail!("element {position} of `{}` is {actual:?}, but should be {expected:?}", view.label());
        }
    }
    Ok(())
}
