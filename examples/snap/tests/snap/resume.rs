//! Checkpoints and trajectories: what goes on, and what is never lost.

use std::fs;

use tempfile::TempDir;

use crate::command::{RUN, copy_tantalum, json, numbers, refusal, tantalum};
use crate::samples::assert_near;

fn read(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

fn write(folder: &TempDir, name: &str, text: &str) {
    fs::write(folder.path().join(name), text).unwrap();
}

#[test]
fn stored_checkpoints_go_on_as_their_runs_did() {
    let folder = tantalum();
    let first = include_str!("../checkpoint-1.json");
    for (sample, options) in
        [(first, ""), (include_str!("../checkpoint-2.json"), "--pressure 1000 --anisotropic")]
    {
        write(&folder, "old.json", sample);
        let resumed = json(&folder, "md --resume old.json --steps 4");
        let whole = json(&folder, &format!("{RUN} {options} --steps 10"));
        assert_eq!(numbers(&resumed["steps"]), [6.0, 10.0]);
        for key in ["final_velocities", "final_cell"] {
            assert_near(&numbers(&resumed[key]), &numbers(&whole[key]), 1e-10, key);
        }
    }

    // The potential's own term is not added, now or from the checkpoint that this writes.
    write(&folder, "bare.json", &first.replace("[4.0,4.8]", "null"));
    for _ in 0..2 {
        let resumed = json(&folder, "md --resume bare.json --steps 0 --trajectory now.xyz");
        let bare = json(&folder, "eval now.xyz --potential Ta06A --zbl off");
        assert_near(&numbers(&resumed["potential_energy"]), &numbers(&bare["energy"]), 1e-13, "the energy");
    }
}

#[test]
fn a_changed_potential_or_setting_is_refused() {
    let folder = tantalum();
    copy_tantalum(&folder);
    let run = "md atoms.xyz --potential own --dt 0.001 --langevin 600 --pressure 0 --checkpoint-every 2";
    let whole = json(&folder, &format!("{run} --steps 4 --checkpoint whole.json"));
    json(&folder, &format!("{run} --steps 2 --checkpoint c.json"));
    for (name, old, new) in
        [("own.snapcoeff", "0.01072", "0.01073"), ("own.snapparam", "rmin0 0", "rmin0 0.1")]
    {
        let original = read(&folder, name);
        write(&folder, name, &original.replace(old, new));
        assert!(
            refusal(&folder, "md --resume c.json").contains("is not the one that the checkpoint's run had")
        );
        write(&folder, name, &format!("# a comment\n{original}"));
    }
    for option in ["--zbl off", "--dt 0.002", "--pbc F", "--pressure 5", "--velocity-unit ase"] {
        assert!(
            refusal(&folder, &format!("md --resume c.json {option}")).contains("cannot be used with"),
            "{option}"
        );
    }
    // The checkpoint has the ZBL term itself.
    fs::remove_file(folder.path().join("own.snap")).unwrap();
    assert_eq!(json(&folder, "md --resume c.json --steps 2")["final_positions"], whole["final_positions"]);
}

#[test]
fn another_runs_files_are_replaced_only_on_request() {
    let folder = tantalum();
    json(&folder, &format!("{RUN} --steps 1 --trajectory t.xyz --checkpoint c.json"));
    json(&folder, &format!("{RUN} --steps 0 --checkpoint other.json"));
    let both = || [read(&folder, "t.xyz"), read(&folder, "c.json")];
    let before = both();
    for run in [format!("{RUN} --steps 0"), "md --resume other.json".to_owned()] {
        for option in ["--trajectory t.xyz", "--checkpoint c.json", "--trajectory c.json"] {
            assert!(
                refusal(&folder, &format!("{run} {option}")).contains("exists already"),
                "{run} {option}"
            );
        }
    }
    assert_eq!(both(), before);
    json(&folder, &format!("{RUN} --steps 0 --trajectory t.xyz --checkpoint c.json --overwrite"));
    assert!(both()[0].len() < before[0].len() && both()[1].contains("\"step\":0"));
}

#[test]
fn frames_after_a_checkpoint_are_kept_until_they_are_made_again() {
    let folder = tantalum();
    json(&folder, &format!("{RUN} --steps 2 --trajectory t.xyz --trajectory-every 1 --checkpoint c.json"));
    let early = read(&folder, "c.json");
    let start = read(&folder, "t.xyz").len();
    json(&folder, "md --resume c.json --steps 4 --trajectory t.xyz");
    let whole = read(&folder, "t.xyz");

    write(&folder, "early.json", &early);
    assert!(
        refusal(&folder, "md --resume early.json --steps 1 --trajectory t.xyz")
            .contains("frames up to step 6")
    );
    json(&folder, "md --resume early.json --steps 4 --trajectory t.xyz");
    assert!(read(&folder, "t.xyz") == whole && !folder.path().join("t.xyz.cut-1").exists());

    write(&folder, "early.json", &early);
    json(&folder, "md --resume early.json --steps 4 --trajectory t.xyz --trajectory-every 3");
    assert_eq!(read(&folder, "t.xyz.cut-1"), whole[start..]);
}

#[test]
fn a_trajectory_from_the_same_start_is_still_another_runs() {
    let folder = tantalum();
    json(&folder, &format!("{RUN} --steps 0 --trajectory a.xyz --checkpoint a.json"));
    json(&folder, &format!("{} --steps 2 --trajectory b.xyz", RUN.replace("600", "900")));
    assert!(
        refusal(&folder, "md --resume a.json --steps 3 --trajectory b.xyz").contains("not the file that")
    );
}

#[test]
fn a_checkpoint_that_a_live_run_holds_is_refused() {
    let folder = tantalum();
    json(&folder, &format!("{RUN} --steps 0 --checkpoint c.json"));
    let held = fs::File::open(folder.path().join("c.json")).unwrap();
    held.lock().unwrap();
    for run in ["md --resume c.json".to_owned(), format!("{RUN} --checkpoint c.json --overwrite")] {
        assert!(refusal(&folder, &format!("{run} --steps 1")).contains("another run is writing it"));
    }
}
