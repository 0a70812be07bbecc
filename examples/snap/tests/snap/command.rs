//! The program, as a user runs it.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use einkorn_snap::Structure;
use einkorn_test_support::{command, printed};
use serde_json::Value;
use tempfile::TempDir;

use crate::samples::{Sample, assert_near, evaluate};

const RUN: &str = "md atoms.xyz --potential Ta06A --zbl 4,4.8 --dt 0.001 --langevin 600";

pub fn program(folder: impl AsRef<Path>, arguments: &str) -> Command {
    command(env!("CARGO_BIN_EXE_einkorn-snap"), "rayon", folder, arguments)
}

#[track_caller]
pub fn json(folder: impl AsRef<Path>, arguments: &str) -> Value {
    serde_json::from_str(&printed(program(folder, arguments).arg("--json"))).unwrap()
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

#[test]
fn eval_prints_what_the_library_finds_with_a_listed_potential() {
    let sample = (0..).map(Sample::new).find(|sample| sample.zbl.is_some()).unwrap();
    let (folder, potentials) = (folder_with(&sample.structure), tempfile::tempdir().unwrap());
    // It comes before the system's potential of this name.
    fs::write(potentials.path().join("Ta06A.snapcoeff"), &sample.coefficients).unwrap();
    fs::write(potentials.path().join("Ta06A.snapparam"), &sample.parameters).unwrap();
    let mut command = program(&folder, "eval atoms.xyz --potential Ta06A --zbl 3,4.4");
    let (text, expected) = (
        printed(command.env("LAMMPS_POTENTIALS", potentials.path())),
        evaluate(&sample.model(), &sample.structure),
    );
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
    let (folder, outputs) = (tantalum(), "--trajectory-every 3 --checkpoint-every 5 --trajectory");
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

    let refused = program(&folder, "md --resume own.json --steps 1 --trajectory other.xyz").output().unwrap();
    assert!(
        String::from_utf8_lossy(&refused.stderr).contains("not the file that the checkpoint's run wrote")
    );
    assert_eq!(read("other.xyz"), other);

    json(&folder, "md --resume own.json --steps 1");
    json(&folder, "md --resume own.json --steps 1 --trajectory own.xyz");
    assert!(read("own.xyz").strip_prefix(&own).unwrap().contains(" step=4 "));
}

#[test]
fn a_missing_overlay_and_a_cut_number_get_warnings() {
    let folder = tantalum();
    let warnings =
        |arguments| String::from_utf8(program(&folder, arguments).output().unwrap().stderr).unwrap();
    assert_eq!(warnings("eval atoms.xyz --potential Ta06A.snap --zbl 4,4"), "");
    assert!(warnings("eval atoms.xyz --potential Ta06A").contains("add --zbl 4,4.8"));
    fs::write(folder.path().join("cut.xyz"), "1\n\nTa 0 0 1.").unwrap();
    assert!(
        warnings("eval cut.xyz --potential Ta06A --zbl 4,4.8")
            .contains("the last line of cut.xyz has no ending")
    );
}

#[test]
fn a_checkpoint_of_version_1_opens() {
    let (folder, sample) = (tantalum(), include_str!("../checkpoint-1.json"));
    fs::write(folder.path().join("old.json"), sample).unwrap();
    let resumed = json(&folder, "md --resume old.json --steps 4");
    let whole = json(&folder, &format!("{RUN} --steps 10"));
    assert_eq!(numbers(&resumed["steps"]), [6.0, 10.0]);
    assert_near(
        &numbers(&resumed["final_velocities"]),
        &numbers(&whole["final_velocities"]),
        1e-10,
        "the velocities",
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
    fs::write(folder.path().join("new.json"), r#"{"format": "einkorn-snap checkpoint", "version": 2}"#)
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
        ("md atoms.xyz --potential Ta06A --steps 1 --dt 0.001 --trajectory ./atoms.xyz", "is an input"),
        ("md --trajectory out --checkpoint out", "names the checkpoint's file"),
        ("md --checkpoint absent/out.json", "cannot write absent/out.json"),
        ("md --resume new.json", "it has version 2"),
        ("md --resume atoms.xyz", "cannot read the checkpoint atoms.xyz"),
        ("bench --cells 0", "--cells"),
    ];
    for (arguments, cause) in mistakes {
        let output = program(&folder, arguments).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            matches!(output.status.code(), Some(1 | 2)) && message.contains(cause),
            "{arguments}: {message}"
        );
    }
    assert_eq!(fs::read(folder.path().join("atoms.xyz")).unwrap(), atoms);
}
