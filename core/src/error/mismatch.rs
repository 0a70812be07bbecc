//! What `EINKORN_CHECK` reports.

use std::fmt;

/// The first difference between a launch on a device and the same launch on the host.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Mismatch {
    /// The label of the launch.
    pub kernel: String,
    /// The device, such as `cuda:0`.
    pub backend: String,
    /// The view's label; `None` for the total of a reduction or a scan, and for a fault on one side only.
    pub view: Option<String>,
    /// The element's subscripts in that view.
    pub index: Vec<usize>,
    /// The way from the element or total to the number that differs, such as `.re` or `[2].0`.
    pub field: String,
    /// What the device gave.
    pub device: String,
    /// What the host gave.
    pub host: String,
    /// How far apart the two may be, or `None` where their bits must be equal.
    pub tolerance: Option<String>,
}

impl Mismatch {
    /// A difference in the launch's result.
    #[doc(hidden)]
    pub fn new(kernel: &str, backend: &str, device: String, host: String) -> Self {
        let (kernel, backend) = (kernel.to_owned(), backend.to_owned());
        Self {
            kernel,
            backend,
            view: None,
            index: Vec::new(),
            field: String::new(),
            device,
            host,
            tolerance: None,
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernel, backend, index, field, device, host, .. } = self;
        write!(f, "kernel `{kernel}` fails EINKORN_CHECK: ")?;
        match &self.view {
            Some(view) => write!(f, "`{view}`{index:?}{field}")?,
            None => write!(f, "its result{field}")?,
        }
        write!(f, " is {device} on {backend} and {host} on the host, ")?;
        match &self.tolerance {
            Some(tolerance) => write!(f, "and rounding explains at most {tolerance}"),
            None => f.write_str("and the two must be equal"),
        }
    }
}
