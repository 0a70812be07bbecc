//! Finding, naming and choosing backends.

use einkorn_core::{DeviceInfo, DeviceKind, Error, ExecutionSpace, Result};
use einkorn_device::{Driver, Tuning};
use einkorn_host::Host;

use crate::device::Device;
use crate::{AnySpace, Rayon, Serial};

/// The entry points of one driver crate.
struct Drivers {
    count: fn() -> Result<usize>,
    info: fn(usize) -> Result<DeviceInfo>,
    open: fn(usize) -> Result<Box<dyn Driver>>,
}

/// A device backend. If it can be left out, its name is also that of its feature.
struct Vendor {
    name: &'static str,
    drivers: Option<Drivers>,
}

macro_rules! vendors {
    ($($name:literal $drivers:ident cfg $built:tt),*) => {
        [$(Vendor {
            name: $name,
            #[cfg $built]
            drivers: Some(Drivers { count: $drivers::count, info: $drivers::info, open: $drivers::open }),
            #[cfg(not $built)]
            drivers: None,
        }),*]
    };
}

/// In the order of preference.
static VENDORS: [Vendor; 3] = vendors!(
    "cuda" einkorn_cuda cfg(feature = "cuda"),
    "hip" einkorn_hip cfg(true),
    "opencl" einkorn_opencl cfg(feature = "opencl")
);

impl Vendor {
    fn drivers(&self) -> Result<&Drivers> {
        self.drivers.as_ref().ok_or_else(|| Error::Unavailable {
            backend: self.name.to_owned(),
            reason: format!("this program was built without it: turn on einkorn's `{}` feature", self.name),
        })
    }

    fn devices(&self) -> Vec<Result<DeviceInfo>> {
        match self.drivers().and_then(|drivers| Ok((drivers, (drivers.count)()?))) {
            Ok((drivers, count)) => (0..count).map(drivers.info).collect(),
            Err(absent) => vec![Err(absent)],
        }
    }
}

/// Lists the devices of this machine, beginning with the host's two execution spaces.
///
/// A backend that has no device contributes an error, which says why.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// let devices = einkorn::devices();
/// for device in &devices {
///     match device {
///         Ok(info) => println!("{}: {}", info.backend, info.name),
///         Err(absent) => println!("{absent}"),
///     }
/// }
/// assert!(devices[0].as_ref().is_ok_and(|info| info.is_host()));
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn devices() -> Vec<Result<DeviceInfo>> {
    let host = [Serial::new().info().clone(), Rayon::new().info().clone()];
    host.into_iter().map(Ok).chain(VENDORS.iter().flat_map(Vendor::devices)).collect()
}

/// Opens the execution space with this name: `serial`, `rayon`, `cuda[:N]`, `hip[:N]` or `opencl[:N]`.
///
/// `N` is the number of the device, and is 0 if you leave it out. Upper and lower case are the same. Each call for a
/// device makes a new queue (or stream). To share one queue, clone the space.
///
/// # Errors
/// Returns [`Error::UnknownBackend`] for any other name, and [`Error::Unavailable`] if the backend, its driver or the
/// device is missing.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// let space = einkorn::open("serial")?;
/// assert!(space.info().is_host());
/// assert!(einkorn::open("abacus").is_err());
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn open(name: &str) -> Result<AnySpace> {
    open_tuned(name, Tuning::default())
}

/// Like [`open`], but forces a device onto the code paths that `tuning` names.
pub fn open_tuned(name: &str, tuning: Tuning) -> Result<AnySpace> {
    match name.trim().to_ascii_lowercase().as_str() {
        "serial" => Ok(Serial::new().into()),
        "rayon" => Ok(Rayon::new().into()),
        _ => Ok(AnySpace(Device::new(open_driver(name)?, tuning)?.into())),
    }
}

pub(crate) fn open_driver(name: &str) -> Result<Box<dyn Driver>> {
    let spelled = name.trim().to_ascii_lowercase();
    let (backend, number) = spelled.split_once(':').unwrap_or((&spelled, "0"));
    let number = number.parse().ok().filter(|_| !number.starts_with('+'));
    match (spelled.as_str(), VENDORS.iter().find(|vendor| vendor.name == backend), number) {
        ("serial" | "rayon", ..) => {
            Err(Error::Unavailable { backend: spelled, reason: "a host space has no driver".to_owned() })
        }
        (_, Some(vendor), Some(number)) => (vendor.drivers()?.open)(number),
        _ => Err(Error::UnknownBackend { name: name.to_owned() }),
    }
}

/// Makes a space with its own thread pool, forced onto the code paths that `tuning` names.
pub fn rayon_tuned(threads: usize, tuning: einkorn_host::Tuning) -> Result<AnySpace> {
    Ok(AnySpace(Host::with_threads(threads)?.tuned(tuning)?.into()))
}

/// Chooses the best execution space of this machine. Most programs begin with this call.
///
/// If the environment variable `EINKORN_BACKEND` is set, this opens the space that it names. Otherwise it takes the
/// first GPU that can compile kernels and has `f64`, trying CUDA, HIP and OpenCL in that order. Without such a GPU it
/// uses [`Rayon`]. To find out why a device was skipped, call [`auto_explained`].
///
/// # Errors
/// Returns an error if `EINKORN_BACKEND` names a backend that cannot be opened.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// let space = einkorn::auto()?;
/// println!("running on {space}");
/// assert_eq!(space.parallel_reduce("sum", 0..5, Sum, kernel!(|i| i))?, 10);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn auto() -> Result<AnySpace> {
    named_or_chosen(may_have_gpu()).map(|(space, _)| space)
}

/// Chooses as [`auto`] does, and also returns an [`Error::Unavailable`] for each backend or device that it skipped.
///
/// Call it when a program runs on the CPU although you expected a GPU.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// let (space, skipped) = einkorn::auto_explained()?;
/// for reason in &skipped {
///     println!("skipped: {reason}");
/// }
/// assert_eq!(space.info().backend, einkorn::auto()?.info().backend);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn auto_explained() -> Result<(AnySpace, Vec<Error>)> {
    named_or_chosen(true)
}

fn named_or_chosen(ask_opencl: bool) -> Result<(AnySpace, Vec<Error>)> {
    if let Some(name) = named_by_environment() {
        return Ok((open(&name)?, Vec::new()));
    }
    let (gpu, skipped) = choose(ask_opencl, 0);
    Ok((gpu.unwrap_or_else(|| Rayon::new().into()), skipped))
}

pub(crate) fn named_by_environment() -> Option<String> {
    std::env::var_os("EINKORN_BACKEND")
        .filter(|name| !name.is_empty())
        .map(|name| name.to_string_lossy().into_owned())
}

/// If this is the bare name of a device backend, the number of its devices.
pub(crate) fn count_devices(backend: &str) -> Option<Result<usize>> {
    VENDORS.iter().find(|vendor| vendor.name == backend).map(|vendor| (vendor.drivers()?.count)())
}

/// On x86-64 Linux a GPU has one of a few device files. Without any, asking OpenCL would only load a CPU's compiler,
/// which takes 60 MB and 40 ms.
pub(crate) fn may_have_gpu() -> bool {
    const FILES: [&str; 4] = ["/dev/dri", "/dev/kfd", "/dev/nvidiactl", "/dev/dxg"];
    const OWN_DRIVERS: [&str; 3] = ["OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_DYLIB_PATH"];
    !cfg!(all(target_os = "linux", target_arch = "x86_64"))
        || FILES.iter().any(|file| std::fs::exists(file).unwrap_or(true))
        || OWN_DRIVERS.iter().any(|name| std::env::var_os(name).is_some())
}

/// The first GPU that opens, of the first backend that has one. Each backend's are tried from the one whose turn it is.
pub(crate) fn choose(ask_opencl: bool, turn: usize) -> (Option<AnySpace>, Vec<Error>) {
    let mut skipped = Vec::new();
    for vendor in VENDORS.iter().filter(|vendor| ask_opencl || vendor.name != "opencl") {
        let mut gpus = Vec::new();
        for device in vendor.devices() {
            match device.map(|info| (reason_to_skip(&info), info.backend)) {
                Ok((None, backend)) => gpus.push(backend),
                Ok((Some(reason), backend)) => {
                    skipped.push(Error::Unavailable { backend, reason: reason.to_owned() })
                }
                Err(reason) => skipped.push(reason),
            }
        }
        for tried in 0..gpus.len() {
            match open(&gpus[(turn + tried) % gpus.len()]) {
                Ok(space) => return (Some(space), skipped),
                Err(reason) => skipped.push(reason),
            }
        }
    }
    (None, skipped)
}

/// Why a device is not chosen unless it is named.
fn reason_to_skip(info: &DeviceInfo) -> Option<&'static str> {
    if info.kind != DeviceKind::Gpu {
        Some("it is not a GPU, so it is used only when EINKORN_BACKEND or `open` names it")
    } else if !info.f64 {
        Some("it has no f64, so it is used only when EINKORN_BACKEND or `open` names it")
    } else {
        None
    }
}
