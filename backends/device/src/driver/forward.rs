//! For drivers that wrap another.

/// Implements the methods of `Driver` that put no work on the queue, by calling those of `self.inner`.
macro_rules! forward_unordered {
    () => {
        fn info(&self) -> &einkorn_core::DeviceInfo {
            self.inner.info()
        }

        fn dialect(&self) -> $crate::Dialect {
            self.inner.dialect()
        }

        fn context(&self) -> usize {
            self.inner.context()
        }

        fn compiler(&self) -> &str {
            self.inner.compiler()
        }

        fn compile(&self, source: &$crate::Source<'_>) -> Result<Vec<u8>> {
            self.inner.compile(source)
        }

        unsafe fn load(&self, image: &[u8], kernels: &[&str]) -> Result<Vec<Handle>> {
            // SAFETY: the contract is the same.
            unsafe { self.inner.load(image, kernels) }
        }

        unsafe fn max_block(&self, kernel: Handle) -> Result<usize> {
            // SAFETY: the contract is the same.
            unsafe { self.inner.max_block(kernel) }
        }

        fn native(&self) -> Result<Option<Handle>> {
            self.inner.native()
        }
    };
}

pub(crate) use forward_unordered;
