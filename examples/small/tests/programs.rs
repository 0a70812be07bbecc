//! Each program, on the host and on OpenCL. Those of CUDA are ignored, since they need a GPU or the emulator.

use std::fs;
use std::path::Path;
use std::process::Output;

use einkorn::npy;
use einkorn::prelude::*;
use einkorn_test_support::{command, quiet, seeded};
use proptest::prelude::*;

const BACKENDS: &[&str] = if cfg!(feature = "opencl") { &["rayon", "opencl"] } else { &["rayon"] };
const PLATE: &str = include_str!("data/plate.mtx");

fn run(program: &str, folder: &Path, backend: &str, options: &str) -> Output {
    command(program, backend, folder, options).output().unwrap()
}

#[track_caller]
fn figure(printed: &str, name: &str) -> f64 {
    let line = printed.lines().find_map(|line| line.strip_prefix(name)).expect(printed);
    line.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn stream_checks_and_times_five_kernels() {
    for backend in BACKENDS {
        let table =
            quiet(run(env!("CARGO_BIN_EXE_stream"), ".".as_ref(), backend, "--size 100003 --times 3"));
        assert!(["copy", "mul", "add", "triad", "dot"].iter().all(|name| figure(&table, name) >= 0.0));
    }
}

#[test]
fn heat_flows_as_in_plain_rust() -> anyhow::Result<()> {
    const N: usize = 40;
    let folder = tempfile::tempdir()?;
    let field = |backend, steps| {
        let options = format!("--side {N} --steps {steps} --field u.npy");
        quiet(run(env!("CARGO_BIN_EXE_heat"), folder.path(), backend, &options));
        npy::load::<f32, 2, _>(&Serial::new(), folder.path().join("u.npy"))?.to_vec()
    };
    let mut u = field("serial", 0)?;
    assert!(u.contains(&1.0));
    for _ in 0..47 {
        let old = u.clone();
        for at in (1..N - 1).flat_map(|i| i * N + 1..i * N + N - 1) {
            u[at] += 0.2 * (old[at - N] + old[at + N] + old[at - 1] + old[at + 1] - 4.0 * old[at]);
        }
    }
    for backend in BACKENDS {
        assert_eq!(field(backend, 47)?, u, "on {backend}");
        let file = std::io::Cursor::new(fs::read(folder.path().join("heat.png"))?);
        let mut pixels = [0; 3 * N * N];
        png::Decoder::new(file).read_info()?.next_frame(&mut pixels)?;
        assert!(pixels.starts_with(&[0; 3]) && pixels.as_chunks().0.contains(&[255; 3]));
    }
    Ok(())
}

#[test]
#[cfg(feature = "mpi")]
fn heat_has_the_same_bits_on_each_number_of_ranks() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    for (backend, side) in BACKENDS.iter().map(|backend| (*backend, 41)).chain([("serial", 4), ("serial", 3)])
    {
        let options = format!("--side {side} --steps 47 --field u.npy");
        let mut command = command(env!("CARGO_BIN_EXE_heat"), backend, &folder, &options);
        let outputs = |command: &mut std::process::Command| {
            let line = quiet(command.output()?);
            let take = |name| {
                fs::read(folder.path().join(name))
                    .and_then(|bytes| fs::remove_file(folder.path().join(name)).map(|()| bytes))
            };
            std::io::Result::Ok((line, take("u.npy")?, take("heat.png")?))
        };
        let expected = outputs(&mut command)?;
        for ranks in 1..=4 {
            assert!(
                outputs(&mut einkorn_test_support::on_ranks(ranks, &command))? == expected,
                "{side} on {ranks} ranks of {backend}"
            );
        }
    }
    Ok(())
}

#[test]
fn lennard_jones_gives_the_crystals_energy() {
    for backend in BACKENDS {
        let crystal =
            |options| quiet(run(env!("CARGO_BIN_EXE_lennard-jones"), ".".as_ref(), backend, options));
        // The first line of LAMMPS' own benchmark of this crystal.
        let perfect = crystal("--cells 6 --jitter 0");
        assert!((figure(&perfect, "energy per atom") + 6.773_368_1).abs() < 1e-7, "{perfect}");
        assert!(figure(&perfect, "largest force component") < 1e-9, "{perfect}");
        let shaken = crystal("--cells 5");
        let (energy, force) = by_all_pairs();
        assert!((figure(&shaken, "energy per atom") - energy).abs() < 1e-9, "{shaken} for {energy}");
        assert!((figure(&shaken, "largest force component") - force).abs() < 1e-9, "{shaken} for {force}");
    }
}

/// The default crystal of five cells, with no cell list.
fn by_all_pairs() -> (f64, f64) {
    let spacing = (4.0_f64 / 0.8442).cbrt();
    let place = |atom: usize, axis: usize| {
        let site = [[0.0, 0.5, 0.5], [0.5, 0.0, 0.5], [0.5, 0.5, 0.0], [0.0; 3]][atom % 4][axis];
        ((atom / [100, 20, 4][axis] % 5) as f64 + site) * spacing
            + 0.05 * ((3 * atom + axis).pow(2) as f64).sin()
    };
    let mut energy = 0.0;
    let mut forces = [[0.0; 3]; 500];
    for (i, j) in (0..500).flat_map(|i| (0..i).map(move |j| (i, j))) {
        let nearest = |d: f64| (d + 2.5 * spacing).rem_euclid(5.0 * spacing) - 2.5 * spacing;
        let d = [0, 1, 2].map(|axis| nearest(place(i, axis) - place(j, axis)));
        let r = d[0].hypot(d[1]).hypot(d[2]);
        if r < 2.5 {
            energy += 4.0 * (r.powi(-12) - r.powi(-6));
            for (axis, d) in d.into_iter().enumerate() {
                let push = (48.0 * r.powi(-14) - 24.0 * r.powi(-8)) * d;
                (forces[i][axis], forces[j][axis]) = (forces[i][axis] + push, forces[j][axis] - push);
            }
        }
    }
    (energy / 500.0, forces.as_flattened().iter().fold(0.0, |most, force| force.abs().max(most)))
}

fn cg(backend: &str, matrix: impl AsRef<[u8]>) -> (Output, einkorn::Result<Vec<f64>>) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.mtx"), matrix).unwrap();
    let output =
        run(env!("CARGO_BIN_EXE_cg"), folder.path(), backend, "a.mtx --solution x.npy --iterations 500");
    (output, npy::load::<f64, 1, _>(&Serial::new(), folder.path().join("x.npy")).and_then(|x| x.to_vec()))
}

#[test]
fn cg_solves_the_plate() -> anyhow::Result<()> {
    for (backend, matrix) in
        BACKENDS.iter().zip([format!("\u{feff}{}", PLATE.replace('\n', "\r\n")), PLATE.into()])
    {
        let (output, x) = cg(backend, matrix);
        assert!(figure(&quiet(output), "residual") < 1e-10);
        // By symmetry there are three unknowns: a corner, an edge and the inside.
        let exact = |k: usize| {
            [5.0, 7.0, 10.0][[k / 4, k % 4].map(|i| usize::from(i % 3 != 0)).iter().sum::<usize>()]
        };
        assert!(x?.iter().enumerate().all(|(k, x)| (6.0 * x - exact(k)).abs() < 1e-9));
    }
    Ok(())
}

#[test]
fn cg_names_what_is_wrong_with_a_matrix() {
    for (from, to, reason) in [
        ("coordinate", "array", "line 1: it must be `%%MatrixMarket matrix coordinate`"),
        ("16 16 40", "16 15 40", "line 3: the matrix must be square"),
        ("16 16 40", "16 16 41", "it lists 40 entries, but its size line says 41"),
        ("16 16 40", "99999999999 99999999999 40", "it has fewer entries than rows"),
        ("\n2 1 -1.0", "\n1 2 -1.0", "line 5: a symmetric file lists only the lower half"),
        ("\n2 1 -1.0", "\n17 1 -1.0", "line 5: [17, 1] is outside 1 to 16"),
        ("\n2 1 -1.0", "\n2 1 nan", "line 5: the value is no finite number"),
        ("\n2 1 -1.0", "\n2 1", "line 5: it must have three numbers"),
        (" 4.0", " -4.0", "not positive definite"),
        ("The", &" ".repeat(1 << 16), "line 2 is longer than 65536 bytes"),
        (PLATE, "", "it ends before the line that gives the size"),
    ] {
        let (output, x) = cg("serial", PLATE.replace(from, to));
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && said.contains(reason) && x.is_err(), "{reason}: {said}");
    }
}

proptest! {
    #![proptest_config(seeded(1, 100))]

    #[test]
    fn a_damaged_matrix_is_solved_or_refused(at in 0..PLATE.len(), cut in 0..4_usize, put in "[-0-9e. %\n]{0,3}|\\PC") {
        let (output, x) = cg("serial", [&PLATE[..at], &put, &PLATE[PLATE.len().min(at + cut)..]].concat());
        prop_assert_eq!(output.status.code(), Some(x.is_err().into()), "{:?}", output);
    }
}

#[cfg(feature = "cuda")]
#[test]
#[ignore = "needs CUDA"]
fn cublas_and_a_kernel_in_cuda_c_work_on_views() {
    for program in [env!("CARGO_BIN_EXE_cublas"), env!("CARGO_BIN_EXE_cuda-kernel")] {
        assert!(quiet(run(program, ".".as_ref(), "cuda", "")).contains(" on cuda:0"));
    }
}
