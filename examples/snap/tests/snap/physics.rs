//! What any potential must obey.

use einkorn::{Rayon, Serial};
use einkorn_snap::{Atom, Calculator, Cell, Model, Potential, Structure};

use crate::samples::{Sample, assert_near, evaluate, times};

const STEP: f64 = 1e-5;

fn samples() -> impl Iterator<Item = (u64, Sample)> {
    (0..if cfg!(debug_assertions) { 6 } else { 40 }).map(|seed| (seed, Sample::new(seed)))
}

fn transformed(structure: &Structure, matrix: [[f64; 3]; 3]) -> Structure {
    let mut new = structure.clone();
    new.cell =
        Cell::new(structure.cell.vectors().map(|vector| times(vector, matrix)), structure.cell.periodic())
            .unwrap();
    new.atoms.iter_mut().for_each(|atom| atom.position = times(atom.position, matrix));
    new
}

#[test]
fn forces_and_virial_are_derivatives_of_the_energy() {
    for (seed, sample) in samples().filter(|(_, sample)| sample.exact) {
        let model = sample.model();
        let structure = &sample.structure;
        let descent = |moved: &dyn Fn(f64) -> Structure| {
            (evaluate(&model, &moved(-STEP)).energy - evaluate(&model, &moved(STEP)).energy) / (2.0 * STEP)
        };
        let found = evaluate(&model, structure);
        let atom = seed as usize % structure.atoms.len();
        let force = [0, 1, 2].map(|axis| {
            descent(&|step| {
                let mut moved = structure.clone();
                moved.atoms[atom].position[axis] += step;
                moved
            })
        });
        assert_near(&found.forces[atom], &force, 1e-5, format!("the force for seed {seed}"));
        let virial = [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)].map(|(v, w)| {
            descent(&|step| {
                let mut strain = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
                strain[v][w] += step;
                transformed(structure, strain)
            })
        });
        assert_near(&found.virial, &virial, 1e-5, format!("the virial for seed {seed}"));
    }
}

#[test]
fn rotation_translation_and_order_change_nothing() {
    let turn = [[2.0, -1.0, 2.0], [2.0, 2.0, -1.0], [-1.0, 2.0, 2.0]].map(|row| row.map(|part| part / 3.0));
    for (seed, sample) in samples() {
        let model = sample.model();
        let mut moved = transformed(&sample.structure, turn);
        moved.atoms.reverse();
        for atom in &mut moved.atoms {
            atom.position = [atom.position[0] - 31.7, atom.position[1] + 0.4, atom.position[2] + 102.9];
        }
        let (mut before, after) = (evaluate(&model, &sample.structure), evaluate(&model, &moved));
        before.energies.reverse();
        let forces: Vec<_> = before.forces.iter().rev().flat_map(|&force| times(force, turn)).collect();
        assert_near(&after.energies, &before.energies, 1e-10, format!("the energies for seed {seed}"));
        assert_near(after.forces.as_flattened(), &forces, 1e-10, format!("the forces for seed {seed}"));
    }
}

/// The copies take several chunks and several bins on each axis, where the original sees its own images.
#[test]
fn a_supercell_repeats_its_cell() {
    for (seed, sample) in samples().take(8) {
        let model = sample.model();
        let Structure { cell, atoms, .. } = &sample.structure;
        let copies = cell.periodic().map(|periodic| {
            if !periodic {
                1
            } else if cfg!(debug_assertions) {
                2
            } else {
                4
            }
        });
        let mut all = Vec::new();
        for copy in 0..copies.iter().product::<u32>() {
            let place = [copy % copies[0], copy / copies[0] % copies[1], copy / (copies[0] * copies[1])];
            let shift = times(place.map(f64::from), cell.vectors());
            all.extend(
                atoms
                    .iter()
                    .map(|atom| Atom::new(&atom.symbol, [0, 1, 2].map(|k| atom.position[k] + shift[k]))),
            );
        }
        let vectors = [0, 1, 2].map(|axis| cell.vectors()[axis].map(|part| part * f64::from(copies[axis])));
        let count = all.len() / atoms.len();
        let large = Structure::new(Cell::new(vectors, cell.periodic()).unwrap(), all);
        let mut calculators = [&sample.structure, &large]
            .map(|structure| Calculator::new(&Serial::new(), &model, structure).unwrap());
        let [one, many] = calculators.each_mut().map(|calculator| calculator.evaluate().unwrap());
        assert_near(
            &many.energies,
            &one.energies.repeat(count),
            1e-10,
            format!("the energies for seed {seed}"),
        );
        assert_near(
            many.forces.as_flattened(),
            &one.forces.concat().repeat(count),
            1e-10,
            format!("the forces for seed {seed}"),
        );
        let [one, many] = calculators.map(|mut calculator| calculator.bispectrum().unwrap().concat());
        assert_near(&many, &one.repeat(count), 1e-10, format!("the bispectrum for seed {seed}"));
    }
}

#[test]
fn threads_change_no_bit() {
    let space = Rayon::with_threads(3).unwrap();
    for (seed, sample) in samples() {
        let shared = Calculator::new(&space, &sample.model(), &sample.structure).unwrap().evaluate().unwrap();
        assert_eq!(shared, evaluate(&sample.model(), &sample.structure), "for seed {seed}");
    }
}

#[test]
fn empty_space_costs_nothing() {
    let model = Model::new(Potential::find("Ta06A").unwrap());
    let cluster = |places: &[f64]| places.iter().map(|&x| Atom::new("Ta", [x, -x, x])).collect::<Vec<_>>();
    let [pair, lone] = [&[0.0, 1.5][..], &[0.0]]
        .map(|places| evaluate(&model, &Structure::new(Cell::OPEN, cluster(places))));
    assert!(pair.forces[0][0].abs() > 0.1 && lone.forces == [[0.0; 3]]);
    let vast = Cell::new([[9e8, 0.0, 0.0], [0.0, 9e8, 0.0], [0.0, 0.0, 9e8]], [true; 3]).unwrap();
    for cell in [Cell::OPEN, vast] {
        let found = evaluate(&model, &Structure::new(cell, cluster(&[0.0, 1.5, 4e8])));
        assert_near(&found.energies, &[&pair.energies[..], &lone.energies].concat(), 1e-6, "the energies");
    }
}

#[test]
fn what_cannot_be_computed_is_refused() {
    let model = Model::new(Potential::find("Ta06A").unwrap()).with_zbl(4.0, 4.8).unwrap();
    let atoms = |symbol, x, count| vec![Atom::new(symbol, [x; 3]); count];
    let cases = [
        (Structure::new(Cell::OPEN, Vec::new()), "this has 0"),
        (Structure::new(Cell::OPEN, atoms("W", 0.0, 1)), "no element `W`, only Ta"),
        (Structure::new(Cell::OPEN, atoms("Ta", f64::NAN, 1)), "atom 1: a coordinate must be finite"),
        (Structure::new(Cell::OPEN, atoms("Ta", 0.0, 2)), "atom 1 is not finite"),
        (
            Structure::new(Cell::OPEN, [0.0, 1e-3].map(|x| Atom::new("Ta", [x; 3])).into()),
            "is another in its place",
        ),
        (Structure::new(Cell::OPEN, atoms("Ta", 0.0, 100_000)), "more than 2048 neighbours"),
        (Structure::bcc("Ta", 0.33, 2).unwrap(), "more than 2048 neighbours"),
        (Structure::bcc("Ta", 0.01, 1).unwrap(), "so thin"),
    ];
    for (structure, cause) in cases {
        let outcome = Calculator::new(&Serial::new(), &model, &structure)
            .and_then(|mut calculator| calculator.evaluate());
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_calculator_takes_another_structure() {
    let model = Model::new(Potential::find("Ta06A").unwrap());
    let crystal = |spacing, cells| Structure::bcc("Ta", spacing, cells).unwrap();
    let mut calculator = Calculator::new(&Rayon::new(), &model, &crystal(3.3, 2)).unwrap();
    for structure in [crystal(3.2, 2), crystal(3.3, 4), crystal(2.6, 1)] {
        calculator.evaluate().unwrap();
        calculator.set_structure(&structure).unwrap();
        assert!(calculator.set_structure(&crystal(0.2, 1)).is_err());
        assert_eq!(calculator.evaluate().unwrap(), evaluate(&model, &structure));
    }
}
