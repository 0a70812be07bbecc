//! Against LAMMPS and ASE themselves, whose `lmp` and `ase` must be on the path.

use std::fs;
use std::process::Command;

use einkorn_snap::Potential;
use einkorn_test_support::printed;

use crate::command::{folder_with, json, numbers, program, tantalum};
use crate::samples::{Sample, assert_near};

/// ASE writes the data file, which both programs then read.
#[test]
#[ignore = "needs LAMMPS and ASE"]
fn random_potentials_and_structures_agree_with_lammps() {
    for seed in 0..60 {
        let sample = Sample::new(seed);
        let folder = folder_with(&sample.structure);
        let model = sample.model();
        let path = folder.path();
        let symbols = model.potential().symbols();
        let periodic = sample.structure.cell.periodic().map(|periodic| if periodic { "p" } else { "f" });
        let order = format!("specorder={symbols:?}");
        let convert = ["convert", "atoms.xyz", "atoms.data", "-o", "lammps-data", "--write-args", &order];
        printed(Command::new("ase").current_dir(path).args(convert));

        let mut script =
            format!("units metal\nboundary {}\nread_data atoms.data\nmass * 10\n", periodic.join(" "));
        let files = format!("p.snapcoeff p.snapparam {}\n", symbols.join(" "));
        let mut arguments =
            format!("atoms.data --potential p --elements {} --pbc {}", symbols.join(","), periodic.concat());
        if let Some([inner, outer]) = sample.zbl {
            script +=
                &format!("pair_style hybrid/overlay zbl {inner} {outer} snap\npair_coeff * * snap {files}");
            for (i, k) in (0..symbols.len()).flat_map(|k| (0..=k).map(move |i| (i, k))) {
                script +=
                    &format!("pair_coeff {} {} zbl {} {}\n", i + 1, k + 1, [74, 4, 2][i], [74, 4, 2][k]);
            }
            arguments += &format!(" --zbl {inner},{outer}");
        } else {
            script += &format!("pair_style snap\npair_coeff * * {files}");
        }
        script += "compute e all pe/atom\ncompute p all pressure NULL virial\nthermo_style custom c_p[*]\n\
                   dump d all custom 1 dump c_e fx fy fz\ndump_modify d sort id format float %.17g\nrun 0\n";
        script += &(1..=6)
            .map(|part| format!("print \"$(c_p[{part}]*vol/1.6021765e6:%.17g)\" append virial\n"))
            .collect::<String>();
        for (name, text) in
            [("p.snapcoeff", &sample.coefficients), ("p.snapparam", &sample.parameters), ("in", &script)]
        {
            fs::write(path.join(name), text).unwrap();
        }
        printed(Command::new("lmp").current_dir(path).args(["-in", "in"]));

        let read = |name, skipped| -> Vec<f64> {
            let text = fs::read_to_string(path.join(name)).unwrap();
            text.lines()
                .skip(skipped)
                .flat_map(str::split_whitespace)
                .map(|word| word.parse().unwrap())
                .collect()
        };
        let (energies, forces): (Vec<_>, Vec<_>) =
            read("dump", 9).chunks(4).map(|row| (row[0], row[1..].to_vec())).unzip();
        for backend in ["rayon", "opencl"] {
            let found = json(path, &format!("eval {arguments} --backend {backend}"));
            for (key, expected) in
                [("energies", &energies), ("forces", &forces.concat()), ("virial", &read("virial", 0))]
            {
                assert_near(
                    &numbers(&found[key]),
                    expected,
                    1e-10,
                    format!("{key} on {backend} for seed {seed}"),
                );
            }
        }
    }
}

/// LAMMPS dumps a run at constant pressure in a tilted cell, in each kind of coordinates.
#[test]
#[ignore = "needs LAMMPS"]
fn dumps_and_constant_pressure_agree_with_lammps() {
    let folder = tempfile::tempdir().unwrap();
    let stem = Potential::locate("WBe_Wood_PRB2019").unwrap();
    let mut script = format!(
        "units metal\nlattice bcc 3.1\nregion r prism -1 2 0 3 1 4 -1 1 -1\ncreate_box 2 r\ncreate_atoms 1 box
        set type 1 type/fraction 2 0.2 7\nmass 1 183.84\nmass 2 9.012\ninclude {}.snap\nneigh_modify delay 0
        velocity all create 900 3\ntimestep 0.001\nfix 1 all nph iso 5e4 5e4 0.5 pchain 0 ptemp 300
        compute e all pe/atom\n",
        stem.display()
    );
    let coordinates = ["x y z ix iy iz", "xu yu zu", "xs ys zs", "xsu ysu zsu"];
    for (name, columns) in coordinates.iter().enumerate() {
        script +=
            &format!("dump {name} all custom 100 {name} id type mass {columns} vx vy vz fx fy fz c_e\n");
        script += &format!("dump_modify {name} format float %.17g\n");
    }
    fs::write(folder.path().join("in"), script + "run 200\n").unwrap();
    printed(
        Command::new("lmp")
            .current_dir(&folder)
            .env("LAMMPS_POTENTIALS", stem.parent().unwrap())
            .args(["-in", "in"]),
    );

    let potential = "--potential WBe_Wood_PRB2019";
    for (name, columns) in coordinates.iter().enumerate() {
        let errors = &json(&folder, &format!("eval {name} {potential} --energy-key c_e"))["errors"];
        assert_eq!(errors["energy_per_atom"]["count"], 3);
        let largest = ["energy_per_atom", "forces"].map(|key| numbers(&errors[key]["max"])[0]);
        assert_near(&largest, &[0.0; 2], 1e-10, columns);
    }
    let run = format!("md 0 {potential} --dt 0.001");
    let own = json(&folder, &format!("{run} --frame 0 --steps 200 --pressure 5e4 --pressure-damping 0.5"));
    let theirs = json(&folder, &format!("{run} --steps 0"));
    for key in ["final_cell", "final_velocities"] {
        assert_near(&numbers(&own[key]), &numbers(&theirs[key]), 1e-9, key);
    }
}

#[test]
#[ignore = "needs ASE"]
fn a_trajectory_keeps_its_velocities_through_ase() {
    let folder = tantalum();
    let options = "--potential Ta06A --dt 0.001";
    let run =
        json(&folder, &format!("md atoms.xyz {options} --steps 5 --temperature 500 --trajectory out.xyz"));
    // Its own format keeps only what ASE understands.
    printed(Command::new("ase").current_dir(&folder).args(["convert", "out.xyz", "out.traj"]));
    printed(Command::new("ase").current_dir(&folder).args(["convert", "out.traj", "back.xyz"]));
    let text = fs::read_to_string(folder.path().join("back.xyz")).unwrap();
    assert!(text.matches("energy=").count() == 2 && !text.contains(":vel:"), "{text}");
    let back = json(&folder, &format!("md back.xyz {options} --steps 0"));
    for key in ["final_positions", "final_velocities"] {
        assert_near(&numbers(&back[key]), &numbers(&run[key]), 1e-8, key);
    }
}

#[test]
#[ignore = "needs LAMMPS"]
fn the_benchmark_runs_beside_lammps() {
    let text = printed(&mut program(".", "bench --cells 3 --steps 2 --peer"));
    assert!(text.contains("lammps_atom_steps_per_second"), "{text}");
}
