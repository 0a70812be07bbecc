//! `EINKORN_DUMP`.

use std::collections::BTreeMap;
use std::path::Path;

use einkorn::Result;
use einkorn::driver::{self, Source};
use einkorn::prelude::*;

use crate::profile::LABEL;
use crate::{Outcome, child, complaint, printed};

/// Two kernels under one label, each launched twice, and a fill, which is none of the user's.
pub fn play(space: &AnySpace) -> Result<()> {
    let mut x = View::from_elem(space, "x", [8], 1_u32)?;
    for step in 0..2 {
        space.parallel_for(LABEL, 0..8, kernel!(|i| x[i] += step))?;
        space.parallel_reduce(LABEL, 0..8, Sum, kernel!(|i| x[i]))?;
    }
    Ok(())
}

pub fn files(folder: &Path) -> std::io::Result<BTreeMap<String, String>> {
    let read = |entry: std::fs::DirEntry| {
        Ok((entry.file_name().to_string_lossy().into_owned(), std::fs::read_to_string(entry.path())?))
    };
    std::fs::read_dir(folder)?.map(|entry| read(entry?)).collect()
}

pub fn each_kernel_is_dumped_as_four_files() -> Outcome {
    for backend in ["serial", "opencl"] {
        let root = tempfile::tempdir()?;
        let folder = root.path().join("new").join("dump");
        // Only the first run has the compilers, which take a while.
        for with_compilers in [backend == "serial", false] {
            let mut command = child("dump", backend);
            if !with_compilers {
                command.env("EINKORN_NVRTC", root.path()).env("EINKORN_HIPRTC", root.path());
            }
            assert_eq!(printed(command.env("EINKORN_DUMP", &folder).output()?), "");
            let files = files(&folder)?;
            let extensions: Vec<_> = files
                .keys()
                .filter_map(|name| Some(name.strip_prefix("___a__b")?.split_once('.')?.1))
                .collect();
            assert_eq!(extensions, ["cl", "cu", "hip", "ir"].repeat(2), "{:?}", files.keys());
            assert_eq!(files.len(), 8);

            for (name, text) in &files {
                let [title, resources] = [0, 1].map(|line| text.lines().nth(line).unwrap_or_default());
                assert!(title.starts_with(&format!("// Kernel {LABEL:?}, from {}:", file!())), "{title}");
                if name.ends_with(".cl") {
                    driver::open("opencl")?.compile(&Source::new(name, text))?;
                    continue;
                } else if name.ends_with(".ir") {
                    assert!(text.contains("// After lowering:") && text.contains("capture @x"), "{text}");
                    continue;
                }
                let variable = if name.ends_with(".cu") { "EINKORN_NVRTC" } else { "EINKORN_HIPRTC" };
                let measured = resources.contains(" registers, 0 bytes of spills and 0 bytes of scratch");
                let installed = std::env::var_os(variable).is_some_and(|path| Path::new(&path).exists());
                assert!(
                    if with_compilers { measured || !installed } else { resources.contains(variable) },
                    "{resources}"
                );
            }
        }
        let file = std::fs::read_dir(&folder)?.next().ok_or("no file")??.path();
        let message = complaint(child("dump", backend).env("EINKORN_DUMP", file).output()?);
        assert!(message.contains("cannot write") && message.contains("EINKORN_DUMP"), "{message}");
    }
    Ok(())
}
