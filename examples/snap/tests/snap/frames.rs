//! `eval` of a training set.

use std::fs;

use einkorn_snap::{Model, Structure};
use einkorn_test_support::printed;

use crate::command::{json, numbers, program, refusal};
use crate::samples::{assert_near, evaluate};

#[test]
fn each_frame_is_compared_with_its_energy_and_forces() {
    let folder = tempfile::tempdir().unwrap();
    let model = Model::find("Ta06A").unwrap();
    let mut energies = Vec::new();
    let mut text = String::new();
    // The file's values are off by these, in eV an atom and in eV/Å.
    for (cells, offset) in [(1, 0.3), (2, -0.4), (1, 0.0)] {
        let mut crystal = Structure::bcc("Ta", 3.3 + 0.1 * offset, cells).unwrap();
        crystal.atoms[0].position[0] += 0.1;
        let found = evaluate(&model, &crystal);
        let forces: Vec<_> = found.forces.iter().map(|&[x, y, z]| [x - offset, y, z]).collect();
        let energy = [("energy", found.energy - offset * forces.len() as f64)];
        text +=
            &if offset == 0.0 { crystal.to_xyz(None, &[]) } else { crystal.to_xyz(Some(&forces), &energy) }
                .unwrap();
        energies.push(found.energy);
    }
    let write = |text: &str| fs::write(folder.path().join("set.xyz"), text).unwrap();
    let run = "eval set.xyz --potential Ta06A";
    write(&text);
    let report = json(&folder, run);
    let found: Vec<_> =
        report["frames"].as_array().unwrap().iter().flat_map(|frame| numbers(&frame["energy"])).collect();
    assert_near(&found, &energies, 1e-13, "the energies");
    for (name, expected) in [
        ("energy_per_atom", [2.0, -0.05, 0.35, 0.125_f64.sqrt(), 0.4]),
        ("forces", [54.0, -5.8 / 54.0, 7.0 / 54.0, (2.74_f64 / 54.0).sqrt(), 0.4]),
    ] {
        let found =
            ["count", "mean", "mae", "rmse", "max"].map(|key| numbers(&report["errors"][name][key])[0]);
        assert_near(&found, &expected, 1e-12, name);
    }
    assert_eq!(json(&folder, &format!("{run} --frame -2")), report["frames"][1]);
    let table = printed(&mut program(&folder, run));
    assert!(table.lines().count() == 7 && table.contains("over 2 frames: MAE 3.500000e-1"), "{table}");

    write(&text.replace("energy", "REF_energy").replace("forces", "dft_force"));
    assert_eq!(json(&folder, run), report);
    write(&text.replace("energy", "Potential_energy"));
    assert_eq!(json(&folder, run), report);
    write(&text.replace(" energy", " REF_energy=-1 energy"));
    assert!(refusal(&folder, run).contains("both `REF_energy` and `energy`"));
    assert_eq!(json(&folder, &format!("{run} --energy-key energy --frame 0")), report["frames"][0]);
    assert!(refusal(&folder, &format!("{run} --energy-key energy")).contains("no `energy`"));
    write(&text.replacen("energy=-", "energy=-1,", 1));
    assert!(refusal(&folder, run).contains("line 2: the frame's energy must be a finite number"));
    write(&text[..text.len() / 2]);
    assert!(refusal(&folder, run).contains("atoms of frame 1"));
}
