//! What is compiled, and when.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use einkorn_core::internal::{DeviceBuffer, ViewArgument};
use einkorn_ir::{Program, Scalar};
use tempfile::tempdir;

use crate::Fixture;
use crate::mock::{Mock, launch, program, view};

/// Launches once on a new queue, as a new process would, and counts the compilations.
fn compilations(mock: Mock, cache: &Path, program: &'static Program) -> usize {
    let queue = mock.queue(cache);
    let buffer = DeviceBuffer::new(&(queue.clone() as _), "x", 64).unwrap();
    launch(&*queue, "k", program, view(&buffer)).unwrap();
    assert_eq!(mock.state().launches, 1);
    mock.state().sources.len()
}

fn usual(cache: &Path) -> usize {
    compilations(Mock::new(), cache, program(Scalar::U32, false))
}

fn only_file(directory: &Path) -> PathBuf {
    let files: Vec<_> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 1, "{files:?}");
    files[0].clone()
}

#[test]
fn only_a_new_unit_stride_compiles_again() {
    let fixture = Fixture::new(Mock::new());
    for (extent, stride, compiled) in [(8, 1, 1), (3, 1, 1), (4, 2, 2), (2, 3, 2), (8, 1, 2)] {
        let view = ViewArgument { extents: &[extent], strides: &[stride], ..view(&fixture.buffer) };
        launch(&*fixture.queue, "k", fixture.program, view).unwrap();
        assert_eq!(fixture.mock.state().sources.len(), compiled);
    }
}

#[test]
fn the_first_label_names_a_kernel_on_every_queue() {
    let cache = tempdir().unwrap();
    let mock = Mock::new();
    let program = program(Scalar::U32, false);
    for labels in [["first", "second"], ["third", "fourth"]] {
        let queue = mock.queue(cache.path());
        let buffer = DeviceBuffer::new(&(queue.clone() as _), "x", 64).unwrap();
        labels.iter().for_each(|label| launch(&*queue, label, program, view(&buffer)).unwrap());
    }
    let state = mock.state();
    assert_eq!((state.sources.len(), state.launches), (1, 4));
    assert_eq!(state.loaded, ["ek_main_run_first"; 2]);
}

#[test]
fn the_disk_key_is_the_source_the_fusing_and_the_compiler() {
    let cache = tempdir().unwrap();
    for expected in [1, 0] {
        let mut newer = Mock::new();
        newer.compiler = "mock 2";
        assert_eq!(usual(cache.path()), expected);
        assert_eq!(compilations(Mock::new(), cache.path(), program(Scalar::F32, false)), expected);
        assert_eq!(compilations(Mock::new(), cache.path(), program(Scalar::U32, true)), expected);
        assert_eq!(compilations(newer, cache.path(), program(Scalar::U32, false)), expected);
    }
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    let cache = tempdir().unwrap();
    usual(cache.path());
    let path = only_file(cache.path());
    let sound = fs::read(&path).unwrap();
    let mut flipped = sound.clone();
    flipped[sound.len() - 10] ^= 1;
    let other_key = include_bytes!("../format-1.kernel");
    for damaged in [&[][..], &sound[..sound.len() / 2], &sound[..sound.len() - 1], &flipped, other_key] {
        fs::write(&path, damaged).unwrap();
        assert_eq!(usual(cache.path()), 1);
        assert_eq!(fs::read(&path).unwrap(), sound);
    }
}

#[test]
fn an_entry_that_the_driver_refuses_is_rebuilt() {
    let cache = tempdir().unwrap();
    usual(cache.path());
    let mock = Mock::new();
    mock.state().refusals = 1;
    assert_eq!(compilations(mock, cache.path(), program(Scalar::U32, false)), 1);
}

#[test]
fn a_cache_that_cannot_be_written_only_costs_time() {
    let cache = tempdir().unwrap();
    usual(cache.path());
    let path = only_file(cache.path());
    // Permissions would not stop root, but a file in place of the directory does, and the reverse.
    assert_eq!([usual(&path.join("below")), usual(&path.join("below"))], [1, 1]);
    fs::remove_file(&path).unwrap();
    fs::create_dir(&path).unwrap();
    assert_eq!([usual(cache.path()), usual(cache.path())], [1, 1]);
    assert_eq!(only_file(cache.path()), path);
}

#[test]
fn a_new_entry_pushes_out_the_one_that_was_used_longest_ago() {
    let cache = tempdir().unwrap();
    usual(cache.path());
    let used = only_file(cache.path());
    // A process looks at a directory when it first writes there.
    let full = tempdir().unwrap();
    let [old, older] =
        ["0000000000000000.kernel".as_ref(), used.file_name().unwrap()].map(|name| full.path().join(name));
    for (path, seconds) in [(&old, 2000), (&older, 1000)] {
        fs::copy(&used, path).unwrap();
        let file = fs::File::options().write(true).open(path).unwrap();
        if path == &old {
            file.set_len(1 << 30).unwrap();
        }
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
    }
    assert_eq!(usual(full.path()), 0);
    assert!(old.exists(), "a hit deletes nothing");
    assert_eq!(compilations(Mock::new(), full.path(), program(Scalar::F32, false)), 1);
    assert_eq!([old.exists(), older.exists()], [false, true]);
}

#[test]
fn writers_share_a_directory() {
    let cache = tempdir().unwrap();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| usual(cache.path()));
        }
    });
    only_file(cache.path());
    assert_eq!(usual(cache.path()), 0);
}

#[test]
fn a_failed_compilation_is_not_kept() {
    let fixture = Fixture::new(Mock::new());
    fixture.mock.state().broken_compiler = true;
    assert_eq!(fixture.launch("first").unwrap_err().to_string(), "mock could not compile kernel `first`: no");
    fixture.mock.state().broken_compiler = false;
    fixture.launch("second").unwrap();
    assert_eq!(fixture.mock.state().launches, 1);
}
