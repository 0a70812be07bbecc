//! `md` under `mpiexec`.

use std::fs;
use std::path::Path;

use einkorn_snap::{Atom, Cell, Structure};
use einkorn_test_support::{assert_refused, on_ranks, on_two_ranks, printed};
use serde_json::Value;

use crate::command::{folder_with, numbers, program, tantalum};
use crate::samples::{Sample, assert_near};

const FIELDS: [&str; 4] = ["potential_energy", "total_energy", "final_positions", "final_velocities"];

#[track_caller]
fn json(ranks: usize, folder: impl AsRef<Path>, arguments: &str) -> Value {
    serde_json::from_str(&printed(&mut on_ranks(ranks, program(folder, arguments).arg("--json")))).unwrap()
}

#[test]
fn lammps_trajectory_comes_out_on_each_number_of_ranks() {
    let case = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance/data/snap/mo_nve_54");
    let expected: Value = serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();
    let steps = numbers(&expected["nve"]["steps"]);
    let nve = &expected["nve"];
    let run = format!(
        "md atoms.xyz --potential Mo_Chen_PRM2017 --dt {} --steps {} --thermo 1",
        nve["dt"],
        steps[steps.len() - 1]
    );
    let devices = if cfg!(feature = "opencl") { &[(2, "--backend opencl")][..] } else { &[] };
    for &(ranks, options) in [(1, ""), (2, ""), (3, "--skin 0.05"), (4, "")].iter().chain(devices) {
        let report = json(ranks, &case, &format!("{run} {options}"));
        for field in FIELDS {
            let all = numbers(&report[field]);
            let found = if field.ends_with("energy") {
                steps.iter().map(|&step| all[step as usize]).collect()
            } else {
                all
            };
            let expected = numbers(&nve[field]);
            assert_eq!(found.len(), expected.len());
            let worst = found
                .iter()
                .zip(expected)
                .map(|(found, expected)| (found - expected).abs())
                .fold(0.0, f64::max);
            assert!(worst < 1e-9, "{field} is off by {worst:e} on {ranks} ranks");
        }
    }
}

#[track_caller]
fn assert_agrees(ranks: usize, folder: &Path, run: &str) {
    let [one, several] = [1, ranks].map(|ranks| json(ranks, folder, run));
    for field in FIELDS.into_iter().chain(["temperature"]) {
        assert_near(
            &numbers(&several[field]),
            &numbers(&one[field]),
            1e-9,
            format_args!("{field} of `{run}` on {ranks} ranks"),
        );
    }
}

/// The cells are skewed, thin or open, and some ranks have no atom.
#[test]
fn random_potentials_and_structures_agree_with_one_rank() {
    for seed in 0..12 {
        let sample = Sample::new(seed);
        let folder = folder_with(&sample.structure);
        fs::write(folder.path().join("own.snapcoeff"), &sample.coefficients).unwrap();
        fs::write(folder.path().join("own.snapparam"), &sample.parameters).unwrap();
        let zbl = sample.zbl.map_or(String::new(), |[inner, outer]| format!("--zbl {inner},{outer}"));
        let run = format!(
            "md atoms.xyz --potential own {zbl} --dt 1e-5 --steps 4 --thermo 2 --temperature 900 --langevin 900 --skin 0"
        );
        assert_agrees(2 + seed as usize % 3, folder.path(), &run);
    }
}

/// The crystal is long enough for ranks that are not neighbours, and each atom passes through every region.
#[test]
fn atoms_migrate_around_the_cell() {
    let block = Structure::bcc("Ta", 3.316, 2).unwrap();
    let length = 2.0 * 3.316;
    let moved = |copy: u8| {
        block.atoms.iter().cloned().map(move |mut atom| {
            atom.position[0] +=
                f64::from(copy) * length + 0.03 * (7.0 * atom.position[1] + f64::from(copy)).sin();
            atom.velocity = [1000.0, 130.0, 0.0];
            atom
        })
    };
    let cell =
        Cell::new([[5.0 * length, 0.0, 0.0], [0.0, length, 0.0], [0.0, 0.0, length]], [true; 3]).unwrap();
    let folder = folder_with(&Structure::new(cell, (0..5).flat_map(moved).collect()));
    assert_agrees(4, folder.path(), "md atoms.xyz --potential Ta06A --zbl 4,4.8 --dt 0.0002 --steps 170");
}

/// The dump has more atoms than are gathered at a time, and its ids fall with a stride.
#[test]
fn a_large_dump_is_shared_out_and_gathered_under_pressure() {
    let crystal = Structure::bcc("W", 3.0, 13).unwrap();
    let head = format!("ITEM: NUMBER OF ATOMS\n4394\nITEM: BOX BOUNDS pp pp pp\n{}", "0 39\n".repeat(3));
    let row = |(place, atom): (usize, &Atom)| {
        let [x, y, z] = atom.position;
        format!("{} {x} {y} {z}\n", 3 * (5000 - place))
    };
    let rows: String = crystal.atoms.iter().enumerate().map(row).collect();
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("a.dump", &*format!("{head}ITEM: ATOMS id x y z\n{rows}")),
        ("p.snapcoeff", "1 2\nW 0.5 1\n0\n0.01\n"),
        ("p.snapparam", "rcutfac 3.2\ntwojmax 0\n"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let run = "md a.dump --potential p --dt 0.002 --steps 6 --temperature 900 --pressure 1e5 --anisotropic --skin 0.1";
    assert_agrees(3, folder.path(), run);
}

#[test]
fn only_the_first_rank_prints_and_a_resumed_run_has_the_same_bits() {
    let folder = tantalum();
    let run = "md atoms.xyz --potential Ta06A --zbl 4,4.8 --dt 0.001 --langevin 900 --pressure 0 --checkpoint-every 6";
    let files = |name| format!("--checkpoint {name}.json --trajectory {name}.xyz --trajectory-every 3");
    let whole = json(3, &folder, &format!("{run} --steps 12 {}", files("whole")));
    let table = printed(&mut on_ranks(3, &program(&folder, &format!("{run} --steps 6 {}", files("part")))));
    assert!(table.lines().count() == 4 && table.contains("3 ranks"), "{table}");
    let resumed = json(3, &folder, "md --resume part.json --trajectory part.xyz --steps 6");
    assert_eq!(resumed["final_velocities"], whole["final_velocities"]);
    let [whole, part] =
        ["whole.xyz", "part.xyz"].map(|name| fs::read_to_string(folder.path().join(name)).unwrap());
    assert!(whole == part && whole.matches("Lattice").count() == 5);

    assert!(json(2, &folder, "eval atoms.xyz --potential Ta06A")["energy"].is_number());
    assert_eq!(printed(&mut on_ranks(2, &program(&folder, "--help"))).matches("Usage:").count(), 1);
}

#[test]
fn an_error_on_any_rank_ends_all() {
    let mut overlapping = Structure::bcc("Ta", 3.316, 3).unwrap();
    overlapping.atoms.push(overlapping.atoms[53].clone());
    let folder = folder_with(&overlapping);
    let run = "--potential Ta06A --zbl 4,4.8 --dt 0.001 --steps 5";
    let refused = |arguments: &str, cause| {
        assert_refused(&on_ranks(3, &program(&folder, arguments)).output().unwrap(), cause)
    };
    refused(&format!("md absent.xyz {run}"), "absent.xyz");
    refused(&format!("md atoms.xyz {run}"), "atom 54 is not finite");
    refused(&format!("md /dev/stdin {run}"), "need a regular file");
    refused("md --trajectory nowhere/run.xyz", "nowhere/run.xyz");
    refused("md --dt 10", "blew up at step 1");
    refused("md --steps", "--steps");
}

#[test]
fn ranks_with_different_inputs_are_refused() {
    let folder = folder_with(&Structure::bcc("Ta", 3.316, 3).unwrap());
    let run = "md atoms.xyz --potential Ta06A --dt 0.001 --steps 5 --temperature 300";
    for (own, other, cause) in [
        ("--seed 1", "--seed 2", "rank 1 has a structure and settings"),
        ("--zbl 4,4.5", "--zbl 4.1,4.5", "rank 1 has a model and elements"),
    ] {
        let jobs = [own, other].map(|options| program(&folder, &format!("{run} {options}")));
        assert_refused(&on_two_ranks(&jobs[0], &jobs[1]), cause);
    }
}
