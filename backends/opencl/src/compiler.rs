//! From OpenCL C to a program's binary, and back to a program.

use std::ffi::CString;
use std::ptr;
use std::sync::Arc;

use einkorn_core::{Error, Result};
use einkorn_device::Source;
use opencl3::program as cl;

use crate::api::{Owned, describe, failed};
use crate::device::Device;

/// OpenCL has no option against fusing, only this pragma.
const UNFUSED: &str = "#pragma OPENCL FP_CONTRACT OFF\n#line 1\n";
const FUSED: &str = "#pragma OPENCL FP_CONTRACT ON\n#line 1\n";

pub struct Compiler {
    device: &'static Device,
    context: Arc<Owned>,
    options: CString,
    pub identity: String,
}

impl Compiler {
    pub fn new(device: &'static Device, context: Arc<Owned>) -> Self {
        // Without -w, PoCL counts its warnings on the program's standard error.
        let options = match device.rounds_f32_division {
            true => c"-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt",
            false => c"-cl-std=CL1.2 -w",
        };
        let identity = format!("{}; {}; {}", device.info.name, device.versions, options.to_string_lossy());
        Self { device, context, options: options.to_owned(), identity }
    }

    pub fn compile(&self, source: &Source<'_>) -> Result<Vec<u8>> {
        let info = &self.device.info;
        let text = format!("{}{}", if source.fuse { FUSED } else { UNFUSED }, source.text);
        let program = cl::create_program_with_source(self.context.get(), &[&text])
            .map_err(failed(info, "clCreateProgramWithSource"))?;
        // SAFETY: the program is new.
        let program = unsafe { Owned::new(program, cl::release_program) };
        self.build(&program).map_err(|log| Error::Compile {
            backend: info.backend.clone(),
            kernel: source.label.to_owned(),
            log,
        })?;

        let binaries: Vec<Vec<u8>> = cl::get_program_info(program.get(), cl::CL_PROGRAM_BINARIES)
            .map_err(failed(info, "clGetProgramInfo"))?
            .into();
        binaries.into_iter().find(|binary| !binary.is_empty()).ok_or_else(|| Error::Driver {
            backend: info.backend.clone(),
            message: format!("the driver gave no binary for kernel `{}`", source.label),
        })
    }

    /// # Safety
    /// The image came from a `compile` with the same identity.
    pub unsafe fn load(&self, image: &[u8]) -> Result<Owned> {
        let info = &self.device.info;
        // SAFETY: the binary suits this device, which is the context's only one.
        let program =
            unsafe { cl::create_program_with_binary(self.context.get(), &[self.device.id.id()], &[image]) }
                .map_err(failed(info, "clCreateProgramWithBinary"))?;
        // SAFETY: the program is new.
        let program = unsafe { Owned::new(program, cl::release_program) };
        self.build(&program).map_err(|message| Error::Driver { backend: info.backend.clone(), message })?;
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
