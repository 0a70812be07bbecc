//! What a case asks of a device.

use einkorn::DeviceInfo;

/// A condition for running a case. All but the last two are queries of [`DeviceInfo`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Need {
    /// Kernels that compute with `f64`.
    F64,
    /// Atomics of 64 bits.
    Atomics64,
    /// Correctly rounded `f32` division and square root, and subnormals.
    ExactF32,
    /// Teams of this many threads.
    TeamSize(usize),
    /// This many bytes of fast memory for one team.
    TeamMemory(usize),
    /// One view of this many bytes.
    Memory(u64),
    /// Pinned memory.
    Pinned,
    /// Memory that both kernels and the host can use.
    Unified,
    /// This one of LAMMPS' potentials, whose licence keeps it out of the suite.
    Potential(&'static str),
    /// Minutes. Such a case runs only on request, and otherwise does not count as skipped.
    Slow,
}

impl Need {
    /// Why the device cannot meet this need, if it cannot.
    pub fn unmet(self, device: &DeviceInfo) -> Option<String> {
        let lacks = |has: bool, what: &str| (!has).then(|| format!("the device has no {what}"));
        let limit = |most: u64, needed: u64, what: &str| {
            (needed > most).then(|| format!("the case needs {needed} {what}, and the device allows {most}"))
        };
        match self {
            Self::F64 => lacks(device.f64, "f64"),
            Self::Atomics64 => lacks(device.atomics_64, "64-bit atomics"),
            Self::ExactF32 => lacks(device.exact_f32, "correctly rounded f32"),
            Self::TeamSize(size) => limit(device.max_team_size as u64, size as u64, "threads in a team"),
            // The host has no team memory of its own, and takes any amount from the heap.
            Self::TeamMemory(_) if device.is_host() => None,
            Self::TeamMemory(bytes) => limit(device.team_memory as u64, bytes as u64, "bytes of team memory"),
            Self::Memory(bytes) => {
                limit(device.memory.into_iter().chain(device.max_allocation).min()?, bytes, "bytes in a view")
            }
            Self::Pinned => lacks(device.pinned_memory, "pinned memory"),
            Self::Unified => lacks(device.unified_memory, "unified memory"),
            Self::Potential(name) => {
                einkorn_snap::Potential::locate(name).err().map(|error| error.to_string())
            }
            Self::Slow => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use einkorn::{DeviceKind, ExecutionSpace, Serial};

    use super::Need::*;
    use super::*;

    #[test]
    fn a_limit_is_met_up_to_its_value() {
        let mut device = DeviceInfo::new("small", "small", DeviceKind::Gpu);
        (device.max_team_size, device.team_memory) = (64, 1000);
        (device.memory, device.max_allocation) = (Some(4000), Some(2000));
        for (met, unmet) in
            [(TeamSize(64), TeamSize(65)), (TeamMemory(1000), TeamMemory(1001)), (Memory(2000), Memory(2001))]
        {
            assert!(met.unmet(&device).is_none() && unmet.unmet(&device).is_some(), "{met:?}");
        }
        let reason = Memory(3000).unmet(&device).unwrap();
        assert_eq!(reason, "the case needs 3000 bytes in a view, and the device allows 2000");
    }

    #[test]
    fn the_host_has_no_limit_of_memory() {
        for need in [TeamMemory(1 << 30), Memory(1 << 40)] {
            assert_eq!(need.unmet(Serial::new().info()), None);
        }
    }
}
