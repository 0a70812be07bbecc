//! Seeded potentials and structures that between them use every feature.

use std::fmt::Write;

use einkorn::Serial;
use einkorn::random::Philox;
use einkorn_snap::{Atom, Calculator, Cell, Evaluation, Model, Potential, Structure, Text};

const SYMBOLS: [&str; 3] = ["W", "Be", "He"];

pub struct Sample {
    pub coefficients: String,
    pub parameters: String,
    pub zbl: Option<[f64; 2]>,
    /// Whether the forces are the energy's exact gradient, which under `chemflag` LAMMPS' are not.
    pub exact: bool,
    pub structure: Structure,
}

impl Sample {
    pub fn new(seed: u64) -> Self {
        let random = &mut Philox::new(seed, 0);
        let elements = 1 + random.below(3_usize);
        let twojmax = random.below(8_usize);
        let mut flag = |odds: u32| random.below(odds) == 0;
        let chemical = flag(3) && twojmax < 5;
        let quadratic = flag(3) && twojmax < 4;
        let inner = flag(3);
        let zbl = flag(3);
        let mut parameters = format!("rcutfac 4.2\ntwojmax {twojmax}\n");
        let chosen = [("chemflag", chemical), ("quadraticflag", quadratic), ("switchinnerflag", inner)];
        let others = ["switchflag", "bzeroflag", "bnormflag", "wselfallflag"].map(|name| (name, flag(2)));
        for (name, on) in chosen.into_iter().chain(others) {
            _ = writeln!(parameters, "{name} {}", u8::from(on));
        }
        let mut between = |low: f64, high: f64| low + (high - low) * random.uniform::<f64>();
        _ = writeln!(parameters, "rfac0 {}\nrmin0 {}", between(0.8, 1.1), between(-1.0, 2.2).max(0.0));
        for (name, low, high) in [("sinner", 1.8, 2.6), ("dinner", 0.2, 0.6)].into_iter().filter(|_| inner) {
            let values: String = (0..elements).map(|_| format!(" {}", between(low, high))).collect();
            _ = writeln!(parameters, "{name}{values}");
        }

        let components = [1, 2, 5, 8, 14, 20, 30, 40][twojmax] * if chemical { elements.pow(3) } else { 1 };
        let count = 1 + components + if quadratic { components * (components + 1) / 2 } else { 0 };
        let mut coefficients = format!("{elements} {count}\n");
        for symbol in &SYMBOLS[..elements] {
            _ = writeln!(coefficients, "{symbol} {} {}", between(0.4, 0.55), between(0.5, 1.2));
            for place in 0..count {
                _ = writeln!(
                    coefficients,
                    "{:e}",
                    between(-1.0, 1.0) * if place > components { 1e-5 } else { 1e-2 }
                );
            }
        }
        let structure = jumble(random, &SYMBOLS[..elements]);
        Self { coefficients, parameters, zbl: zbl.then_some([3.0, 4.4]), exact: !chemical, structure }
    }

    pub fn model(&self) -> Model {
        let model = Model::new(parse(&self.coefficients, &self.parameters).unwrap());
        self.zbl.iter().fold(model, |model, &[inner, outer]| model.with_zbl(inner, outer).unwrap())
    }
}

/// A shaken lattice in a leaning cell that may be thinner than the cutoff, with some atoms in other images.
fn jumble(random: &mut Philox, symbols: &[&str]) -> Structure {
    let sites = [(); 3].map(|()| [1, 2, 3, 5][random.below(4_usize)]);
    let periodic = [(); 3].map(|()| random.below(4) > 0);
    let [x, y, z] = sites.map(|count| 2.5 * count as f64);
    let mut lean = |side: f64| side * (0.6 * random.uniform::<f64>() - 0.3);
    let vectors = [[x, 0.0, 0.0], [lean(x.min(y)), y, 0.0], [lean(x.min(z)), lean(y.min(z)), z]];
    let atom = |site: usize| {
        let place = [site % sites[0], site / sites[0] % sites[1], site / (sites[0] * sites[1])];
        let fractions = [0, 1, 2].map(|axis| {
            let image = if periodic[axis] { random.below(5) - 2 } else { 0 };
            (place[axis] as f64 + 0.35 + 0.3 * random.uniform::<f64>()) / sites[axis] as f64
                + f64::from(image)
        });
        Atom::new(symbols[random.below(symbols.len())], times(fractions, vectors))
    };
    Structure::new(Cell::new(vectors, periodic).unwrap(), (0..sites.iter().product()).map(atom).collect())
}

/// A row times a matrix.
pub fn times(row: [f64; 3], matrix: [[f64; 3]; 3]) -> [f64; 3] {
    [0, 1, 2].map(|column| (0..3).map(|k| row[k] * matrix[k][column]).sum())
}

pub fn parse(coefficients: &str, parameters: &str) -> einkorn_snap::Result<Potential> {
    Potential::parse(&Text::new("c", coefficients), &Text::new("p", parameters))
}

pub fn evaluate(model: &Model, structure: &Structure) -> Evaluation {
    Calculator::new(&Serial::new(), model, structure).unwrap().evaluate().unwrap()
}

/// Within this fraction of the largest expected value, or of 1.
#[track_caller]
pub fn assert_near(found: &[f64], expected: &[f64], tolerance: f64, what: impl std::fmt::Display) {
    assert_eq!(found.len(), expected.len(), "{what}");
    let allowed = tolerance * expected.iter().fold(1.0, |largest: f64, number| largest.max(number.abs()));
    for (place, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= allowed,
            "{what}: number {place} is {found}, but should be {expected}"
        );
    }
}

/// The text with a run of bytes replaced.
pub fn damaged_text(text: &str, place: usize, removed: usize, inserted: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    let start = place % text.len();
    bytes.splice(start..text.len().min(start + removed), inserted.bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}

pub fn damaged(text: &str, place: usize, removed: usize, inserted: &str) -> Text {
    Text::new("damaged", damaged_text(text, place, removed, inserted))
}
