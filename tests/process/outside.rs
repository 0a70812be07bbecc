//! Profilers that are not einkorn's: a Kokkos tool, NVTX and roctx. `tool.c` stands in for each.

use std::process::{Command, Output};
use std::sync::{Arc, Barrier};

use einkorn::observe::{self, Activity, Observer};
use einkorn::prelude::*;
use tempfile::TempDir;

use crate::{Outcome, child};

/// The folder that has the tool under this name.
fn tool(name: &str) -> std::io::Result<TempDir> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("tool.c"), include_str!("tool.c"))?;
    let built =
        Command::new("cc").args(["-shared", "-fPIC", "tool.c", "-o", name]).current_dir(&folder).status()?;
    assert!(built.success());
    Ok(folder)
}

fn lines(output: &Output) -> Vec<&str> {
    str::from_utf8(&output.stdout).expect("the tool prints text").lines().collect()
}

pub fn a_kokkos_tool_hears_of_everything() -> Outcome {
    let folder = tool("tool.so")?;
    let list = format!("{};never-opened.so", folder.path().join("tool.so").display());
    for (backend, device, memory) in
        [("serial", "0", "Host"), ("rayon", "6000000", "Host"), ("opencl", "9000000", "SYCLDeviceUSM")]
    {
        let output = child("profile", backend).env("KOKKOS_TOOLS_LIBS", &list).output()?;
        let mut expected = format!(
            "init 0 20240906 0 0\nsettings 1 1\npush whol\nallocate {memory} first 300000\nfree {memory} first 300000 1\n\
             allocate {memory} x 4000\ncopy {memory} x Host 4000\ncopied\n"
        );
        expected.extend((40..43).map(|id| format!("for ../a {device} {id}\nend {id}\n")));
        expected +=
            &format!("allocate {memory} second 200000\ncopy Host x {memory} 4000\ncopied\npop\nfinalize");
        let heard: Vec<_> = lines(&output).into_iter().filter(|line| !line.contains("queue state")).collect();
        assert_eq!(
            (heard.join("\n"), output.status.code(), &output.stderr[..]),
            (expected, Some(4), &[][..])
        );
    }
    let missing =
        child("profile", "serial").env("KOKKOS_TOOLS_LIBS", folder.path().join("none.so")).output()?;
    let said = String::from_utf8_lossy(&missing.stderr);
    assert!(
        missing.status.code() == Some(4)
            && said.contains("KOKKOS_TOOLS_LIBS names")
            && said.contains("none.so"),
        "{said}"
    );
    Ok(())
}

/// While a kernel with no label is open, another thread launches one, and ends a region.
pub fn overlap(space: &AnySpace) -> einkorn::Result<()> {
    struct Pause(Barrier);
    impl Observer for Pause {
        fn begin(&self, activity: &Activity) {
            if activity.label.is_empty() {
                self.0.wait();
                self.0.wait();
            }
        }
    }
    let pause = Arc::new(Pause(Barrier::new(2)));
    let _subscription = observe::subscribe(pause.clone());
    let launch = |label| space.parallel_for(label, 0..1, kernel!(|_i| {}));
    let region = observe::region("a\0b");
    std::thread::scope(|threads| {
        threads.spawn(|| launch(""));
        pause.0.wait();
        let launched = launch("beside");
        drop(region);
        pause.0.wait();
        launched
    })
}

pub fn a_kokkos_tool_never_sees_work_overlap() -> Outcome {
    let folder = tool("tool.so")?;
    let output =
        child("threads", "serial").env("KOKKOS_TOOLS_LIBS", folder.path().join("tool.so")).output()?;
    assert_eq!(lines(&output)[2..], ["push a\u{fffd}", "for unla 0 40", "end 40", "pop", "finalize"]);
    assert!(output.stderr.starts_with(b"einkorn: 1 kernels"), "{output:?}");
    Ok(())
}

pub fn the_vendors_profilers_get_ranges() -> Outcome {
    for (vendor, file) in [("nvtx", "libnvtx3interop.so.1"), ("roctx", "librocprofiler-sdk-roctx.so")] {
        let folder = tool(file)?;
        let output = child("profile", "serial")
            .env("EINKORN_PROFILE", vendor)
            .env("LD_LIBRARY_PATH", folder.path())
            .output()?;
        let heard: Vec<_> = lines(&output).into_iter().filter_map(|line| line.strip_prefix(vendor)).collect();
        assert_eq!(heard[..7].concat(), " whole allocate fir pop free first pop allocate x pop");
        assert_eq!(heard.iter().filter(|line| line.starts_with(" ../a")).count(), 3, "{heard:?}");
    }
    Ok(())
}
