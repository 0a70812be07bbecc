//! The machine's HIP devices.

use std::ffi::{c_char, c_int};
use std::mem::MaybeUninit;
use std::ptr;

use einkorn_core::{DeviceInfo, DeviceKind, Error, Result};
use einkorn_device::Dialect;
use einkorn_runtime::{Api, Compiler, Context, Failure, Startup, call};

use crate::api::Hip;
use crate::compiler::{self, Target};
use crate::sys::{self, hipDeviceProp_t};

/// The initialised runtime.
pub struct Machine {
    hip: Hip,
    /// HIP's number for each device. An entry's address stands for the device's context.
    pub ordinals: Vec<c_int>,
}

pub static MACHINE: Startup<Machine> = Startup::new(start);

fn start() -> Result<Machine, String> {
    let hip = Hip::load()?;
    let mut count = 0;
    // SAFETY: the calls only write `count`.
    match unsafe { call!(hip.initialize, 0).and_then(|()| call!(hip.device_count, &mut count)) } {
        Ok(()) if count > 0 => Ok(Machine { hip, ordinals: (0..count).collect() }),
        // Some versions say that the device is invalid when there is none.
        Ok(()) | Err(Failure { status: sys::hipErrorNoDevice | sys::hipErrorInvalidDevice, .. }) => Err(
            "AMD's runtime sees no device; check rocminfo, HIP_VISIBLE_DEVICES and your access to /dev/kfd"
                .to_owned(),
        ),
        Err(failure) => Err(format!("{}; check that rocminfo works", hip.describe(failure))),
    }
}

#[derive(Clone, Copy)]
pub struct Device {
    machine: &'static Machine,
    ordinal: &'static c_int,
}

impl Device {
    pub fn new(index: usize) -> Result<Self> {
        let backend = format!("hip:{index}");
        let machine = MACHINE.get(&backend)?;
        let ordinal = machine.ordinals.get(index).ok_or_else(|| Error::Unavailable {
            backend,
            reason: format!("the last device is hip:{}", machine.ordinals.len() - 1),
        })?;
        Ok(Self { machine, ordinal })
    }

    pub fn info(&self) -> Result<DeviceInfo> {
        let backend = format!("hip:{}", self.ordinal);
        let hip = &self.machine.hip;
        // The spare room is for a runtime that gives this symbol the layout of HIP 6, which is twice as large.
        let mut room = [const { MaybeUninit::<hipDeviceProp_t>::zeroed() }; 4];
        // SAFETY: the call only writes the properties.
        if let Err(failure) = unsafe { call!(hip.device_properties, room.as_mut_ptr().cast(), *self.ordinal) }
        {
            return Err(Error::Unavailable { backend, reason: hip.describe(failure) });
        }
        // SAFETY: the fields are numbers, for which any bytes are valid.
        let properties = unsafe { room[0].assume_init_ref() };

        // Features follow the name, as in `gfx90a:sramecc+:xnack-`. Code built without them suits any.
        let target = text(&properties.gcnArchName);
        let architecture = target.split(':').next().unwrap_or_default();
        if !architecture.starts_with("gfx") || !matches!(properties.warpSize, 32 | 64) {
            let reason =
                format!("{} describes the device in a way that einkorn does not know", hip.path.display());
            return Err(Error::Unavailable { backend, reason });
        }

        let mut info = DeviceInfo::new(backend, text(&properties.name), DeviceKind::Gpu);
        info.architecture = architecture.to_owned();
        info.compute_units = properties.multiProcessorCount.max(1) as usize;
        info.wave_width = Some(properties.warpSize as usize);
        info.max_team_size = properties.maxThreadsPerBlock.max(1) as usize;
        info.team_memory = properties.sharedMemPerBlock;
        info.concurrent_queues = true;
        info.unified_memory = properties.managedMemory != 0 && properties.concurrentManagedAccess != 0;
        info.memory = Some(properties.totalGlobalMem as u64);
        info.max_allocation = info.memory;
        Ok(info)
    }

    pub fn compiler(&self, info: &DeviceInfo) -> Result<Compiler> {
        let mut target = Target::new(&info.architecture);
        target.wave_width = info.wave_width.unwrap_or(target.wave_width);
        compiler::find(&info.backend, target, Some(&self.machine.hip.path))
    }
}

fn text(characters: &[c_char]) -> String {
    let bytes: Vec<u8> = characters.iter().map(|&c| c as u8).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

// SAFETY: the functions are the runtime's, and act on the current device.
unsafe impl Context for Device {
    const DIALECT: Dialect = Dialect::Hip;

    fn api(&self) -> &Api {
        &self.machine.hip.shared
    }

    #[inline]
    fn bind(&self) -> Result<(), Failure> {
        let hip = &self.machine.hip;
        let mut current = 0;
        // SAFETY: the call only writes `current`.
        unsafe { call!(hip.get_device, &mut current) }?;
        // SAFETY: the call takes any number.
        if current == *self.ordinal { Ok(()) } else { unsafe { call!(hip.set_device, *self.ordinal) } }
    }

    unsafe fn prepare_managed(&self, address: u64, bytes: usize) -> Result<(), Failure> {
        // The hardware's float atomics do nothing on fine-grained memory. The host uses it only after a wait.
        // SAFETY: the range is one managed allocation.
        unsafe {
            call!(self.machine.hip.advise, address, bytes, sys::hipMemAdviseSetCoarseGrain, *self.ordinal)
        }
    }

    fn id(&self) -> usize {
        ptr::from_ref(self.ordinal).addr()
    }

    fn describe(&self, failure: Failure) -> String {
        self.machine.hip.describe(failure)
    }
}
