//! The vendors that the emulator imitates.

/// Whose libraries are imitated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vendor {
    /// libcuda and NVRTC.
    Cuda,
    /// libamdhip64 and hipRTC.
    Hip,
}
