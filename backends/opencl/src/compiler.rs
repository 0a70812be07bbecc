//! From OpenCL C to a program's binary, and back to a program.

use std::ffi::CString;
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use einkorn_core::{Error, Result};
use einkorn_device::Source;
use opencl3::program as cl;

use crate::api::{Owned, describe, failed};
use crate::device::Device;

/// OpenCL has no option against fusing, only this pragma.
const UNFUSED: &str = "#pragma OPENCL FP_CONTRACT OFF\n#line 1\n";
const FUSED: &str = "#pragma OPENCL FP_CONTRACT ON\n#line 1\n";
/// Begins an image that holds source, for a driver that gives no binary.
const SOURCE_MARK: &[u8] = b"einkorn source\n";

pub struct Compiler {
    device: &'static Device,
    context: Arc<Owned>,
    options: CString,
    pub identity: String,
    /// The last image and the program that it came from, until it is loaded: a driver may refuse its own binary.
    latest: Mutex<Option<(Vec<u8>, Owned)>>,
}

impl Compiler {
    pub fn new(device: &'static Device, context: Arc<Owned>) -> Self {
        // Without -w, PoCL counts its warnings on the program's standard error.
        let options = match device.rounds_f32_division {
            true => c"-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt",
            false => c"-cl-std=CL1.2 -w",
        };
        let identity = format!("{}; {}; {}", device.info.name, device.versions, options.to_string_lossy());
        Self { device, context, options: options.to_owned(), identity, latest: Mutex::default() }
    }

    pub fn compile(&self, source: &Source<'_>) -> Result<Vec<u8>> {
        let text = format!("{}{}", if source.fuse { FUSED } else { UNFUSED }, source.text);
        let program = self.build_source(&text, |log| Error::Compile {
            backend: self.device.info.backend.clone(),
            kernel: source.label.to_owned(),
            log,
        })?;
        let binaries = cl::get_program_info(program.get(), cl::CL_PROGRAM_BINARIES).map(Vec::<Vec<u8>>::from);
        let binary = binaries.into_iter().flatten().find(|binary| !binary.is_empty());
        let image = binary.unwrap_or_else(|| [SOURCE_MARK, text.as_bytes()].concat());
        *self.latest() = Some((image.clone(), program));
        Ok(image)
    }

    /// # Safety
    /// The image came from a `compile` with the same identity.
    pub unsafe fn load(&self, image: &[u8]) -> Result<Owned> {
        let built = self.latest().take_if(|(latest, _)| latest == image).map(|(_, program)| program);
        match (image.strip_prefix(SOURCE_MARK), built) {
            (Some(_), Some(built)) => Ok(built),
            (Some(text), None) => self.build_source(&String::from_utf8_lossy(text), |log| self.error(log)),
            // The binary comes first, so that a first run has the code that later ones take from the disk.
            // SAFETY: the caller's promise.
            (None, built) => unsafe { self.build_binary(image) }.or_else(|refusal| built.ok_or(refusal)),
        }
    }

    fn latest(&self) -> MutexGuard<'_, Option<(Vec<u8>, Owned)>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn error(&self, message: String) -> Error {
        Error::Driver { backend: self.device.info.backend.clone(), message }
    }

    /// `refused` is given the build log.
    fn build_source(&self, text: &str, refused: impl FnOnce(String) -> Error) -> Result<Owned> {
        let program = cl::create_program_with_source(self.context.get(), &[text])
            .map_err(failed(&self.device.info, "clCreateProgramWithSource"))?;
        // SAFETY: the program is new.
        let program = unsafe { Owned::new(program, cl::release_program) };
        self.build(&program).map_err(refused)?;
        Ok(program)
    }

    /// # Safety
    /// As for `load`.
    unsafe fn build_binary(&self, image: &[u8]) -> Result<Owned> {
        let info = &self.device.info;
        // SAFETY: the binary suits this device, which is the context's only one.
        let program =
            unsafe { cl::create_program_with_binary(self.context.get(), &[self.device.id.id()], &[image]) }
                .map_err(failed(info, "clCreateProgramWithBinary"))?;
        // SAFETY: the program is new.
        let program = unsafe { Owned::new(program, cl::release_program) };
        self.build(&program).map_err(|log| self.error(log))?;
        Ok(program)
    }

    /// Fails with the build log.
    fn build(&self, program: &Owned) -> Result<(), String> {
        let device = self.device.id.id();
        cl::build_program(program.get(), &[device], &self.options, None, ptr::null_mut()).map_err(|status| {
            let log = cl::get_program_build_info(program.get(), device, cl::CL_PROGRAM_BUILD_LOG);
            let log = log.map(String::from).unwrap_or_default();
            format!("{}\n{}", describe("clBuildProgram", status), log.trim_end())
        })
    }
}
