//! Collects the source of the kernels that a case builds.

/// The text that a driver was given for one kernel.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Source {
    /// The label of the kernel's first launch.
    pub label: String,
    /// CUDA, HIP or OpenCL C.
    pub text: String,
}

pub(crate) fn watch<T>(_: impl FnMut(Source) + 'static, work: impl FnOnce() -> T) -> T {
    work()
}
