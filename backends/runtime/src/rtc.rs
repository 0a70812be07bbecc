//! Run-time compilation, which NVRTC and hipRTC do with the same calls.

use std::ffi::{CString, c_char, c_int};
use std::ptr;

use einkorn_core::{Error, Result};
use einkorn_device::Source;

use crate::{Failure, Function, Object, call, function};

type Strings = *const *const c_char;

/// A compiler library's functions, for one kind of output.
#[expect(missing_docs, reason = "the vendors document each")]
#[derive(Clone)]
pub struct Rtc {
    pub create: function!(*mut Object, *const c_char, *const c_char, c_int, Strings, Strings),
    pub compile: function!(Object, c_int, Strings),
    pub log_size: function!(Object, *mut usize),
    pub log: function!(Object, *mut c_char),
    pub image_size: function!(Object, *mut usize),
    pub image: function!(Object, *mut c_char),
    pub destroy: function!(*mut Object),
    pub status_name: Function<unsafe extern "C" fn(u32) -> *const c_char>,
}

/// A compiler, set up for one architecture.
#[derive(Clone)]
pub struct Compiler {
    rtc: Rtc,
    options: Vec<String>,
    fusing: [&'static str; 2],
    identity: String,
}

impl Compiler {
    /// `fusing` holds the option that forbids fusing a multiply and an add, then the one that allows it.
    ///
    /// # Safety
    /// The functions are one library's, and do what their names say. It survives these options.
    pub unsafe fn new(rtc: Rtc, version: &str, options: Vec<String>, fusing: [&'static str; 2]) -> Self {
        let identity = format!("{version}; {}", options.join(" "));
        Self { rtc, options, fusing, identity }
    }

    /// As for [`Driver::compiler`](einkorn_device::Driver::compiler).
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// As for [`Driver::compile`](einkorn_device::Driver::compile).
    pub fn compile(&self, backend: &str, source: &Source<'_>) -> Result<Vec<u8>> {
        self.compile_with(backend, source, &[]).map(|(image, _)| image)
    }

    /// Compiles with further options, and also returns the log.
    pub fn compile_with(
        &self,
        backend: &str,
        source: &Source<'_>,
        further: &[&str],
    ) -> Result<(Vec<u8>, String)> {
        self.build(source, further).map_err(|log| Error::Compile {
            backend: backend.to_owned(),
            kernel: source.label.to_owned(),
            log,
        })
    }

    fn build(&self, source: &Source<'_>, further: &[&str]) -> Result<(Vec<u8>, String), String> {
        let c_string = |text: &str| CString::new(text).map_err(|_| "the source holds a NUL byte".to_owned());
        let options = self.options.iter().map(String::as_str).chain([self.fusing[usize::from(source.fuse)]]);
        let options = options.chain(further.iter().copied()).map(c_string).collect::<Result<Vec<_>, _>>()?;
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let rtc = &self.rtc;
        let text = c_string(source.text)?;
        let none = ptr::null();

        let mut program = ptr::null_mut();
        // SAFETY: the text and the name are C strings, and there are no headers.
        unsafe { call!(rtc.create, &mut program, text.as_ptr(), c"kernel.cu".as_ptr(), 0, none, none) }
            .map_err(|failure| self.describe(failure))?;
        // SAFETY: the program is live, the options are C strings, and each size goes with its output.
        let (image, log) = unsafe {
            let compiled = call!(rtc.compile, program, options.len() as c_int, options.as_ptr());
            let image = compiled.and_then(|()| output(program, rtc.image_size, rtc.image));
            (image, output(program, rtc.log_size, rtc.log).unwrap_or_default())
        };
        // SAFETY: the program is not used again.
        let _ = unsafe { call!(rtc.destroy, &mut program) };

        let log = String::from_utf8_lossy(&log).trim_end_matches(['\0', '\n']).to_owned();
        match image {
            Ok(image) if image.is_empty() => Err(format!("{} gave nothing", rtc.image.name)),
            Ok(image) => Ok((image, log)),
            Err(failure) => Err(format!("{}\n{log}", self.describe(failure))),
        }
    }

    fn describe(&self, failure: Failure) -> String {
        // SAFETY: the function takes any status, and returns a static string or null.
        unsafe { failure.describe((self.rtc.status_name.pointer)(failure.status)) }
    }
}

/// # Safety
/// The program is live, and `size` gives the number of bytes that `get` writes.
unsafe fn output(
    program: Object,
    size: function!(Object, *mut usize),
    get: function!(Object, *mut c_char),
) -> Result<Vec<u8>, Failure> {
    let mut length = 0;
    // SAFETY: the program is live.
    unsafe { call!(size, program, &mut length) }?;
    // The spare byte is for a terminator that the size may leave out.
    let mut bytes = vec![0_u8; length + 1];
    // SAFETY: there is room for the output.
    unsafe { call!(get, program, bytes.as_mut_ptr().cast()) }?;
    bytes.truncate(length);
    Ok(bytes)
}
