//! The program, as a user runs it.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use einkorn_snap::{Potential, Structure};
use einkorn_test_support::{command, printed};
use serde_json::Value;
use tempfile::TempDir;

use crate::samples::{Sample, assert_near, evaluate};

pub const RUN: &str = "md atoms.xyz --potential Ta06A --zbl 4,4.8 --dt 0.001 --langevin 600";

pub fn program(folder: impl AsRef<Path>, arguments: &str) -> Command {
    command(env!("CARGO_BIN_EXE_einkorn-snap"), "rayon", folder, arguments)
}

#[track_caller]
pub fn json(folder: impl AsRef<Path>, arguments: &str) -> Value {
    serde_json::from_str(&printed(program(folder, arguments).arg("--json"))).unwrap()
}

/// The error of a command that must fail.
#[track_caller]
pub fn refusal(folder: impl AsRef<Path>, arguments: &str) -> String {
    let output = program(folder, arguments).output().unwrap();
    assert!(matches!(output.status.code(), Some(1 | 2)), "{arguments}: {}", output.status);
    String::from_utf8(output.stderr).unwrap()
}

pub fn numbers(value: &Value) -> Vec<f64> {
    value
        .as_array()
        .map_or_else(|| vec![value.as_f64().unwrap()], |items| items.iter().flat_map(numbers).collect())
}

pub fn folder_with(structure: &Structure) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let frame = structure.to_xyz(None, &[]).unwrap();
    fs::write(folder.path().join("atoms.xyz"), frame).unwrap();
    folder
}

pub fn tantalum() -> TempDir {
    folder_with(&Structure::bcc("Ta", 3.316, 2).unwrap())
}

/// Copies Ta06A's three files to the stem `own`.
pub fn copy_tantalum(folder: &TempDir) {
    for extension in ["snapcoeff", "snapparam", "snap"] {
        let original = Potential::locate("Ta06A").unwrap().with_extension(extension);
        fs::copy(original, folder.path().join("own").with_extension(extension)).unwrap();
    }
}

#[test]
fn eval_prints_what_the_library_finds_with_a_listed_potential() {
    let sample = (0..).map(Sample::new).find(|sample| sample.zbl.is_some()).unwrap();
    let folder = folder_with(&sample.structure);
    let potentials = tempfile::tempdir().unwrap();
    // It comes before the system's potential of this name.
    fs::write(potentials.path().join("Ta06A.snapcoeff"), &sample.coefficients).unwrap();
    fs::write(potentials.path().join("Ta06A.snapparam"), &sample.parameters).unwrap();
    let mut command = program(&folder, "eval atoms.xyz --potential Ta06A --zbl 3,4.4");
    let text = printed(command.env("LAMMPS_POTENTIALS", potentials.path()));
    let expected = evaluate(&sample.model(), &sample.structure);
    assert!(text.contains(&format!("energy (eV): {:.8}", expected.energy)[..18]), "{text}");

    let report: Value = serde_json::from_str(&printed(command.args(["--json", "--bispectrum"]))).unwrap();
    assert_eq!(
        report.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["bispectrum", "energies", "energy", "forces", "virial"]
    );
    assert_near(&numbers(&report["forces"]), expected.forces.as_flattened(), 1e-12, "the forces");
    assert_near(&numbers(&report["virial"]), &expected.virial, 1e-12, "the virial");
    assert_eq!(
        numbers(&report["bispectrum"]).len(),
        expected.forces.len() * sample.model().potential().components()
    );
}

#[test]
fn md_runs_tantalum_by_itself() {
    let text = printed(&mut program(".", "md --steps 3 --thermo 2"));
    assert!(text.starts_with("# 128 atoms, Ta06A with ZBL"), "{text}");
    let rows: Vec<Vec<_>> = text.lines().skip(2).map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(
        (rows.iter().map(|row| row[0]).collect::<Vec<_>>(), rows[0][2]),
        (vec!["0", "2", "3"], "300.0000")
    );
}

#[test]
fn a_killed_run_goes_on_as_if_it_had_not_been() {
    let folder = tantalum();
    let outputs = "--trajectory-every 3 --checkpoint-every 5 --trajectory";
    let mut command =
        program(&folder, &format!("{RUN} --steps 1000000 {outputs} cut.xyz --checkpoint cut.json"));
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    let read = |name| fs::read_to_string(folder.path().join(name));
    let step = || {
        read("cut.json")
            .map_or(0, |text| serde_json::from_str::<Value>(&text).unwrap()["step"].as_u64().unwrap())
    };
    while step() < 10 && child.try_wait().unwrap().is_none() {}
    child.kill().and_then(|()| child.wait()).unwrap();

    let last = step() + 7;
    // The intervals are the checkpoint's, and the trajectory is known by its text.
    fs::rename(folder.path().join("cut.xyz"), folder.path().join("moved.xyz")).unwrap();
    let resumed = json(&folder, "md --resume cut.json --steps 7 --trajectory moved.xyz");
    let whole = json(&folder, &format!("{RUN} --steps {last} {outputs} whole.xyz --checkpoint whole.json"));
    assert_eq!((step(), &resumed["final_velocities"]), (last, &whole["final_velocities"]));
    assert_eq!(read("moved.xyz").unwrap(), read("whole.xyz").unwrap());
}

#[test]
fn a_resumed_run_keeps_earlier_frames_and_other_runs_files() {
    let folder = tantalum();
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    json(&folder, &format!("{RUN} --steps 2 --trajectory own.xyz --checkpoint own.json"));
    json(&folder, &format!("{RUN} --steps 3 --trajectory-every 1 --trajectory other.xyz"));
    let (own, other) = (read("own.xyz"), read("other.xyz"));

    let message = refusal(&folder, "md --resume own.json --steps 1 --trajectory other.xyz");
    assert!(message.contains("not the file that the checkpoint's run wrote"), "{message}");
    assert_eq!(read("other.xyz"), other);

    json(&folder, "md --resume own.json --steps 1");
    json(&folder, "md --resume own.json --steps 1 --trajectory own.xyz");
    assert!(read("own.xyz").strip_prefix(&own).unwrap().contains(" step=4 "));
}

#[test]
fn velocities_without_a_unit_must_be_likely() {
    let folder = tempfile::tempdir().unwrap();
    let temperature = |option: &str| {
        numbers(
            &json(&folder, &format!("md v.xyz --potential Ta06A --dt 0.001 --steps 0 {option}"))["temperature"],
        )
    };
    let write = |speed: f64| {
        let rows = format!("Ta 0 0 0 180 {speed} 0 0\nTa 3 0 0 180 -{speed} 0 0\n");
        let head = "2\npbc=F Properties=species:S:1:pos:R:3:mass:R:1:vel:R:3";
        fs::write(folder.path().join("v.xyz"), format!("{head}\n{rows}")).unwrap();
    };
    write(2.0);
    let expected = temperature("");
    assert_near(&expected, &[577.3], 1e-3, "in Å/ps");
    for (unit, speed) in [("A/fs", 0.002), ("ase", 2.0 / 98.22694788), ("m/s", 200.0)] {
        write(speed);
        let message = refusal(&folder, "md v.xyz --potential Ta06A --dt 0.001 --steps 0");
        assert!(message.contains("--velocity-unit"), "{message}");
        assert_near(&temperature(&format!("--velocity-unit {unit}")), &expected, 1e-12, unit);
        assert_near(&temperature("--temperature 50"), &[50.0], 1e-12, "with new velocities");
    }
}

#[test]
fn fixed_atoms_stay_through_a_checkpoint_and_a_trajectory() {
    let mut crystal = Structure::bcc("Ta", 3.316, 2).unwrap();
    crystal.atoms[3].fixed = [true; 3];
    crystal.atoms[3].velocity = [1.0; 3];
    crystal.atoms[5].fixed = [false, true, false];
    let folder = folder_with(&crystal);
    json(&folder, &format!("{RUN} --steps 3 --checkpoint c.json"));
    json(&folder, "md --resume c.json --steps 3 --trajectory t.xyz");
    let last = json(&folder, "md t.xyz --potential Ta06A --dt 0.001 --steps 3 --temperature 300");
    assert_near(&numbers(&last["temperature"])[..1], &[300.0], 1e-12, "the temperature");
    let coordinates = crystal.atoms.iter().flat_map(|atom| atom.position.into_iter().zip(atom.fixed));
    for ((before, fixed), after) in coordinates.zip(numbers(&last["final_positions"])) {
        assert_eq!(before == after, fixed);
    }
    assert!(
        refusal(&folder, &format!("{RUN} --steps 1 --pressure 0")).contains("would move the fixed atoms")
    );
}

#[test]
fn bench_gives_a_rate_and_shares() {
    let report = json(".", "bench --cells 2 --steps 3");
    assert_near(
        &numbers(&report["atom_steps_per_second"]),
        &[48.0 / numbers(&report["seconds"])[0]],
        1e-12,
        "the rate",
    );
    let kernels = report["kernels"].as_object().unwrap();
    assert_near(&[kernels.values().flat_map(numbers).sum()], &[1.0], 1e-9, "the shares");
    assert!(kernels.contains_key("adjoint") && numbers(&report["energy_drift"])[0].abs() < 1e-6, "{report}");
}

#[test]
fn mistakes_are_named_and_no_file_is_lost() {
    let folder = tantalum();
    let atoms = fs::read(folder.path().join("atoms.xyz")).unwrap();
    fs::write(folder.path().join("new.json"), r#"{"format": "einkorn-snap checkpoint", "version": 3}"#)
        .unwrap();
    fs::write(folder.path().join("packed.gz"), b"\x1f\x8b\x08\0").unwrap();
    let mistakes = [
        ("eval absent.xyz --potential Ta06A", "cannot read absent.xyz"),
        ("eval packed.gz --potential Ta06A", "it is not text"),
        ("eval atoms.xyz --potential W_2940_2017_2", "atoms.xyz, line 3: unknown element `Ta`"),
        ("eval atoms.xyz --potential Ta06A --zbl 4.8,4", "--zbl: the ZBL distances"),
        ("eval atoms.xyz --potential Ta06A --pbc T,T", "T or F for each"),
        ("eval atoms.xyz --potential Ta06A --backend abacus", "not a backend"),
        ("md atoms.xyz --potential Ta06A --steps 1", "--dt"),
        ("md --dt -1", "above 0"),
        ("md --dt 0.5", "blew up at step"),
        (
            "md atoms.xyz --potential Ta06A --steps 1 --dt 0.001 --trajectory ./atoms.xyz",
            "the command reads that file",
        ),
        ("md --trajectory out --checkpoint out", "names the checkpoint's file"),
        ("md --checkpoint absent/out.json", "cannot write absent/out.json"),
        ("md --resume new.json", "it has version 3"),
        ("md --resume atoms.xyz", "cannot read the checkpoint atoms.xyz"),
        (
            "md atoms.xyz --potential Ta06A --steps 1 --dt 0.001 --pressure 0 --pbc T,T,F",
            "periodic on all axes",
        ),
        ("md --pressure 1e12", "the cell changed too fast"),
        ("bench --cells 0", "--cells"),
    ];
    for (arguments, cause) in mistakes {
        let message = refusal(&folder, arguments);
        assert!(message.contains(cause), "{arguments}: {message}");
    }
    assert_eq!(fs::read(folder.path().join("atoms.xyz")).unwrap(), atoms);
}
