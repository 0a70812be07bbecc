//! `.npy` files. `data/make.py` wrote the samples with NumPy.

use std::fs;
use std::path::{Path, PathBuf};

use einkorn::npy::{self, Dtype};
use einkorn::prelude::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::{Outcome, assert_refused};

fn sample(name: &str) -> PathBuf {
    Path::new("tests/interop/data").join(name).with_extension("npy")
}

/// Reads a sample on each space. If NumPy would write the view so, writing gives the same bytes.
fn check<T: Dtype + PartialEq + std::fmt::Debug, const R: usize>(
    name: &str,
    shape: Shape<R>,
    elements: &[T],
    same: bool,
) -> Outcome {
    for space in ["serial", "opencl"] {
        let space = einkorn::open(space)?;
        let expected = View::from_slice(&space, "expected", shape, elements)?;
        let view: View<T, R, _> = npy::load(&space, sample(name))?;
        assert_eq!((view.label(), view.extents(), &view.to_vec()?[..]), (name, expected.extents(), elements));
        assert!(view.has_layout(space.info().default_layout));
        let mut written = Vec::new();
        npy::write(&expected, &mut written)?;
        // NumPy leaves room for a longer shape, in spaces.
        let packed = |bytes: &[u8]| {
            bytes
                .iter()
                .copied()
                .enumerate()
                .filter(|&(at, byte)| at > 9 && byte != b' ')
                .map(|pair| pair.1)
                .collect::<Vec<_>>()
        };
        assert_eq!(packed(&written) == packed(&fs::read(sample(name))?), same, "for {name}");
        assert_eq!((written.len() - size_of_val(elements)) % 64, 0);
    }
    Ok(())
}

#[test]
fn numpys_files_are_read_and_written() -> Outcome {
    check("rows", Shape::right([2, 3]), &[0.0, 0.5, 1.0, 1.5, 2.0, 2.5], true)?;
    check("columns", Shape::left([2, 3]), &[0_i16, -1, -2, -3, -4, -5], true)?;
    check("scalar", Shape::right([]), &[f16::from_f32(1.5)], true)?;
    check("flags", Shape::right([3]), &[true, false, true], true)?;
    check::<u64, 3>("empty", Shape::right([2, 0, 5]), &[], true)?;
    check("big-endian", Shape::right([2]), &[Complex::new(1.0_f32, -2.0), Complex::new(0.25, 8.0)], false)?;
    check("version-3", Shape::right([2]), &[1_u32, 1 << 31], false)
}

fn file(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x02\0", &(header.len() as u32).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn read<T: Dtype>(bytes: &[u8]) -> einkorn::Result<Vec<T>> {
    npy::read::<T, 1, _>(&Serial::new(), "x", bytes)?.to_vec()
}

#[test]
fn a_bad_file_is_named_with_its_fault() -> Outcome {
    let of = |descr: &str, shape: &str| {
        file(&format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}"), &[1, 2])
    };
    assert_eq!(read::<bool>(&of("\"|b1\"", "(2L ,)"))?, [true, true]);
    for (bytes, reason) in [
        (Vec::new(), "x: it ends before"),
        (b"PK\x03\x04....".to_vec(), "as .npz is"),
        (b"\x93NUMPY\x04\0..".to_vec(), "version 4.0"),
        (b"\x93NUMPY\x02\0\xff\xff\xff\xff".to_vec(), "the limit is 65536"),
        (of("'<f8'", "(2,)"), "its dtype is '<f8', and a view of u8 needs '|u1'"),
        (of("'|O'", "(2,)"), "its dtype is '|O'"),
        (of("[('a', '|u1')]", "(2,)"), "describes records"),
        (of("'|u1'", "(1, 2)"), "its shape [1, 2] has rank 2, and the view has rank 1"),
        (of("'|u1'", "(3,)"), "needs 3 bytes of data, and it has fewer"),
        (of("'|u1'", "(-2,)"), "in place of an extent"),
        (of("'|u1'", "(99999999999999999999,)"), "in place of an extent"),
        (of("'|u1'", "(18446744073709551615,)"), "cannot allocate `x`"),
        (of("'|u1'", &"(".repeat(60_000)), "in place of an extent"),
        (of("'|u1'", "(2,), 'shape': (1,)"), "has 'shape' twice"),
        (file("{'descr': '|u1', 'shape': (2,)}", &[1, 2]), "lacks 'fortran_order'"),
    ] {
        assert_refused(read::<u8>(&bytes), reason);
    }
    Ok(())
}

#[test]
fn a_file_is_replaced_whole_or_not_at_all() -> Outcome {
    let space = Serial::new();
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("x.npy");
    let a = View::from_fn(&space, "a", [3, 4], |[i, j]| (10 * i + j) as u8)?;
    npy::save(&a, &path)?;
    let mut old = fs::File::open(&path)?;
    npy::save(&*a.subview((.., 1))?, &path)?;
    assert_eq!(npy::load::<u8, 1, _>(&space, &path)?.to_vec()?, [1, 11, 21]);
    assert_eq!(npy::read::<u8, 2, _>(&space, "old", &mut old)?.to_vec()?, a.to_vec()?);
    assert_refused(npy::save(&a, folder.path().join("no/x.npy")), "no/x.npy: ");
    assert_refused(npy::save(&a, folder.path()), "directory");
    assert_eq!(fs::read_dir(&folder)?.count(), 1);

    let twice = fs::read(&path)?.repeat(2);
    fs::write(&path, &twice)?;
    assert_refused(npy::load::<u8, 1, _>(&space, &path), "needs 3 bytes of data, and it has 134");
    let mut stream = &twice[..];
    (0..2).try_for_each(|_| npy::read::<u8, 1, _>(&space, "x", &mut stream).map(drop))?;
    assert!(stream.is_empty());
    Ok(())
}

#[test]
fn any_view_comes_back_and_no_damage_panics() {
    let seeded = || {
        TestRunner::new_with_rng(Config::with_cases(2000), TestRng::deterministic_rng(RngAlgorithm::ChaCha))
    };
    let inputs = ([0..4_usize, 0..4, 0..4], Just(vec![0, 1, 2]).prop_shuffle(), 0..128_usize, any::<u8>());
    let comes_back = seeded().run(&inputs, |(extents, axes, at, byte)| {
        let space = Serial::new();
        let whole = View::from_fn(&space, "a", extents, |[i, j, k]| (100 * i + 10 * j + k) as i32)?;
        let view = whole.permuted([axes[0], axes[1], axes[2]])?;
        let mut bytes = Vec::new();
        npy::write(&view, &mut bytes)?;
        let back = npy::read::<i32, 3, _>(&space, "b", &bytes[..])?;
        prop_assert_eq!((back.extents(), back.to_vec()?), (view.extents(), view.to_vec()?));
        prop_assert!(npy::read::<i32, 3, _>(&space, "b", &bytes[..at]).is_err());
        bytes[at] = byte;
        let damaged = npy::read::<i32, 3, _>(&space, "b", &bytes[..]);
        prop_assert!(damaged.is_err() || damaged?.len() <= bytes.len() / 4);
        Ok(())
    });
    comes_back.unwrap();
}
