//! Values that a kernel leaves to be tuned for each device and size.
//!
//! A kernel declares its [`Tunables`] and asks for them before it launches. A tuner, such as `einkorn-tune`, finds them
//! with [`lookups`], times the program [`trying`](Lookup::trying) others, and [stores](Lookup::store) the best in the
//! [`file()`], where later runs find them.

mod store;

use std::cell::RefCell;

pub use self::store::file;
use self::store::{Entry, Key};
use crate::{DeviceInfo, ExecutionSpace, Result};

/// A kernel's name, and for each of its tunable values a name and all that it may be, in order.
#[derive(Clone, Copy, Debug)]
pub struct Tunables<const N: usize> {
    kernel: &'static str,
    choices: [(&'static str, &'static [usize]); N],
}

impl<const N: usize> Tunables<N> {
    /// All programs share one file, so give the kernel a name that is its own, such as `my-crate/stencil`.
    /// Change it when a rewrite should not inherit the old values.
    pub const fn new(kernel: &'static str, choices: [(&'static str, &'static [usize]); N]) -> Self {
        Self { kernel, choices }
    }

    /// The values that are stored for this device and a size within about a factor of 2 or 3, or else the usual ones.
    /// Whatever the file holds, each is one of its choices or the usual one.
    ///
    /// # Errors
    /// If the file is damaged.
    pub fn get(&self, space: &impl ExecutionSpace, size: usize, usual: [usize; N]) -> Result<[usize; N]> {
        let mut values = usual;
        look_up(self.kernel, &self.choices, space.info(), size, &mut values)?;
        Ok(values)
    }
}

/// A kernel's question, as a tuner sees it.
#[derive(Clone, Debug)]
pub struct Lookup {
    key: Key,
    choices: Vec<(&'static str, &'static [usize])>,
    usual: Vec<usize>,
}

thread_local! {
    static SEEN: RefCell<Option<Vec<Lookup>>> = const { RefCell::new(None) };
    static TRIED: RefCell<Option<Entry>> = const { RefCell::new(None) };
}

/// Runs some work with a value in a cell, and gives what the cell then holds. A panic restores it too.
fn holding<T, R>(cell: &RefCell<T>, value: T, work: impl FnOnce() -> R) -> (R, T) {
    struct Restore<'a, T>(&'a RefCell<T>, Option<T>);

    impl<T> Drop for Restore<'_, T> {
        fn drop(&mut self) {
            self.1.take().into_iter().for_each(|outer| _ = self.0.replace(outer));
        }
    }

    let mut restore = Restore(cell, Some(cell.replace(value)));
    let result = work();
    (result, cell.replace(restore.1.take().expect("only the drop takes it too")))
}

/// Runs some work, and gives the different questions that kernels asked on this thread.
pub fn lookups<R>(work: impl FnOnce() -> R) -> (R, Vec<Lookup>) {
    let (result, seen) = SEEN.with(|seen| holding(seen, Some(Vec::new()), work));
    (result, seen.unwrap_or_default())
}

fn look_up(
    kernel: &'static str,
    choices: &[(&'static str, &'static [usize])],
    info: &DeviceInfo,
    size: usize,
    values: &mut [usize],
) -> Result<()> {
    // Most launches have nothing to find, and make no key.
    let key = || Key::new(kernel, info, size);
    SEEN.with_borrow_mut(|seen| {
        if let Some(seen) = seen.as_mut().filter(|seen| seen.iter().all(|own| own.key != key())) {
            seen.push(Lookup { key: key(), choices: choices.to_vec(), usual: values.to_vec() });
        }
    });
    let mut apply = |entry: &Entry| {
        for ((name, allowed), value) in choices.iter().zip(&mut *values) {
            *value = entry.value(name).filter(|own| allowed.contains(own)).unwrap_or(*value);
        }
    };
    match TRIED.with_borrow(|tried| tried.as_ref().filter(|entry| entry.key == key()).map(&mut apply)) {
        Some(()) => Ok(()),
        None => store::find(kernel, key, apply),
    }
}

impl Lookup {
    /// The kernel's name.
    pub fn kernel(&self) -> &str {
        &self.key.kernel
    }

    /// The backend, the device's name and architecture, and its compute units.
    pub fn device(&self) -> &str {
        &self.key.device
    }

    /// The size class: the power of two that is nearest to the size.
    pub fn size(&self) -> u64 {
        self.key.size
    }

    /// Each value's name and choices.
    pub fn choices(&self) -> &[(&'static str, &'static [usize])] {
        &self.choices
    }

    /// What the kernel uses untuned.
    pub fn usual(&self) -> &[usize] {
        &self.usual
    }

    fn entry(&self, values: &[usize]) -> Entry {
        Entry::new(self.key.clone(), self.choices.iter().map(|own| own.0).zip(values.iter().copied()))
    }

    /// Runs some work, during which this question has these answers on this thread.
    pub fn trying<R>(&self, values: &[usize], work: impl FnOnce() -> R) -> R {
        TRIED.with(|tried| holding(tried, Some(self.entry(values)), work)).0
    }

    /// Makes these the answers from now on: in this process, and in later ones unless the [`file()`] is off.
    pub fn store(&self, values: &[usize]) -> Result<()> {
        store::insert(self.entry(values))
    }
}
