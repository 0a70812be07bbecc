//! What depends on the process: the environment, the disk cache and the allocator.
//!
//! Each test runs this program again, with `EINKORN_TEST_ROLE` naming what it should do.

mod allocations;
mod check;
mod dump;
mod endings;
mod outside;
mod overlap;
mod passes;
mod profile;
mod roles;
mod spy;
#[rustfmt::skip]
mod tour;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use libtest_mimic::{Arguments, Failed, Trial};

type Outcome = Result<(), Failed>;

const TOUR: &str = "2048 2097152 12224 200 65536\n";

fn child(role: &str, backend: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().expect("the test knows its own path"));
    command.env("EINKORN_TEST_ROLE", role).env("EINKORN_BACKEND", backend);
    for tool in ["EINKORN_RECORD", "EINKORN_DUMP", "EINKORN_CHECK", "EINKORN_PROFILE", "KOKKOS_TOOLS_LIBS"] {
        command.env_remove(tool);
    }
    command
}

#[track_caller]
fn printed(output: Output) -> String {
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && complaint.is_empty(), "{}: {complaint}", output.status);
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// The message of a program that returned an error, and did not panic.
#[track_caller]
fn complaint(output: Output) -> String {
    let complaint = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(1), "{complaint}");
    complaint
}

/// Every backend of the machine, which must include OpenCL.
fn backends() -> Vec<String> {
    let names: Vec<_> = einkorn::devices().into_iter().flatten().map(|info| info.backend).collect();
    assert!(names.iter().any(|name| name == "opencl:0"), "no OpenCL device among {names:?}");
    names
}

fn the_tour_gives_one_answer_on_every_backend() -> Outcome {
    for backend in backends() {
        assert_eq!(printed(child("tour", &backend).output()?), TOUR, "on {backend}");
    }
    Ok(())
}

fn a_warm_launch_allocates_nothing() -> Outcome {
    for backend in backends() {
        assert_eq!(printed(child("allocations", &backend).output()?), "0\n", "on {backend}");
    }
    Ok(())
}

fn the_environment_names_the_backend() -> Outcome {
    for (name, opened) in
        [("serial", "serial"), (" Rayon ", "rayon"), ("opencl", "opencl:0"), ("OpenCL:0", "opencl:0")]
    {
        assert_eq!(printed(child("choice", name).output()?), format!("{opened}\n"));
    }
    for name in ["metal", "cuda:", "cuda:-1", "cuda:+0", "opencl:0:0", "rayon:2", "hip:99999999999999999999"]
    {
        let message = complaint(child("choice", name).output()?);
        assert!(message.contains(&format!("`{name}` is not a backend: use serial, rayon")), "{message}");
    }
    for name in ["cuda:4096", "hip:4096", "opencl:4096"] {
        let message = complaint(child("choice", name).output()?);
        assert!(message.contains("is not available: "), "{message}");
    }
    Ok(())
}

fn without_a_gpu_the_choice_is_rayon_and_says_why() -> Outcome {
    let empty = tempfile::tempdir()?;
    let hidden = |role, backend| {
        let mut command = child(role, backend);
        command.env("CUDA_VISIBLE_DEVICES", "-1").env("HIP_VISIBLE_DEVICES", "-1");
        command
            .env("OPENCL_DYLIB_PATH", empty.path().join("absent.so"))
            .env("OCL_ICD_VENDORS", empty.path())
            .output()
    };
    let choice = printed(hidden("choice", "")?);
    let starts = ["rayon", "cuda is not available: ", "hip is not available: ", "opencl is not available: "];
    assert!(
        choice.lines().count() == 4
            && choice.lines().zip(starts).all(|(line, start)| line.starts_with(start)),
        "{choice}"
    );
    assert_eq!(printed(hidden("tour", "")?), TOUR);
    assert!(
        complaint(hidden("tour", "opencl")?).contains("not available"),
        "a named backend has no fallback"
    );
    Ok(())
}

/// Each entry of a cache, and when it was written.
fn entries(cache: &Path) -> std::io::Result<Vec<(PathBuf, std::time::SystemTime)>> {
    let entries = std::fs::read_dir(cache)?
        .map(|entry| entry.and_then(|entry| Ok((entry.path(), entry.metadata()?.modified()?))));
    let mut entries = entries.collect::<Result<Vec<_>, _>>()?;
    entries.sort();
    Ok(entries)
}

fn cached(cache: &Path, role: &str) -> Command {
    let mut command = child(role, "opencl");
    command.env("EINKORN_CACHE_DIR", cache);
    command
}

fn only_new_source_is_compiled() -> Outcome {
    let cache = tempfile::tempdir()?;
    assert_eq!(printed(cached(cache.path(), "double 1").output()?), "12\n");
    let first = entries(cache.path())?;
    assert_eq!(first.len(), 1);
    assert_eq!(printed(cached(cache.path(), "double 1").output()?), "12\n");
    assert_eq!(printed(cached(cache.path(), "double 10").output()?), "120\n");
    assert_eq!(entries(cache.path())?, first, "a captured value is not part of the source");
    assert_eq!(printed(cached(cache.path(), "triple 1").output()?), "18\n");
    assert_eq!(entries(cache.path())?.len(), 2, "a helper's body is");
    Ok(())
}

fn processes_share_a_cache_and_mend_it() -> Outcome {
    let cache = tempfile::tempdir()?;
    let damages: [fn(&mut Vec<u8>); 4] = [
        |_| (),
        Vec::clear,
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| {
            let last = bytes.len() - 100;
            bytes[last] ^= 1;
        },
    ];
    for damage in damages {
        let mut damaged = Vec::new();
        for (path, _) in entries(cache.path())? {
            damaged = std::fs::read(&path)?;
            damage(&mut damaged);
            std::fs::write(path, &damaged)?;
        }
        let outputs = std::thread::scope(|scope| {
            [(); 3].map(|()| scope.spawn(|| cached(cache.path(), "double 1").output())).map(|run| run.join())
        });
        for output in outputs {
            assert_eq!(printed(output.map_err(|_| "a thread panicked")??), "12\n");
        }
        let [(path, _)] = &entries(cache.path())?[..] else { return Err("expected one entry".into()) };
        assert!(std::fs::read(path)? != damaged);
    }
    Ok(())
}

fn main() -> einkorn::Result<()> {
    if let Ok(role) = std::env::var("EINKORN_TEST_ROLE") {
        return roles::play(&role);
    }
    macro_rules! trials {
        ($($test:path),*) => { vec![$(Trial::test(stringify!($test), $test)),*] };
    }
    let trials = trials![
        the_tour_gives_one_answer_on_every_backend,
        a_warm_launch_allocates_nothing,
        the_environment_names_the_backend,
        without_a_gpu_the_choice_is_rayon_and_says_why,
        only_new_source_is_compiled,
        processes_share_a_cache_and_mend_it,
        check::the_check_is_silent_on_correct_programs,
        check::the_check_names_the_element_that_a_wrong_driver_spoils,
        check::the_check_names_what_it_cannot_compare,
        dump::each_kernel_is_dumped_as_four_files,
        endings::a_fault_that_nothing_waits_for_fails_the_program,
        endings::the_child_of_a_fork_gets_an_answer_or_an_error,
        endings::a_panic_in_debug_reaches_the_caller,
        endings::dropped_queues_are_freed,
        outside::a_kokkos_tool_hears_of_everything,
        outside::a_kokkos_tool_never_sees_work_overlap,
        outside::the_vendors_profilers_get_ranges,
        overlap::a_copy_does_not_wait_for_the_kernel_beside_it,
        passes::each_pass_matches_its_snapshot,
        profile::the_profile_counts_by_label_at_exit,
        profile::the_trace_has_an_event_for_each_launch
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
