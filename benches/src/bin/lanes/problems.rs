//! Seeded inputs, and their results by plain scalar loops.

/// Well-mixed bits.
fn noise(seed: usize) -> usize {
    (0..3).fold(seed + 1, |bits, _| (bits ^ (bits >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15)) >> 32
}

/// Small integers, whose sums and products are exact in any order.
fn exact(count: usize, seed: usize) -> Vec<f64> {
    (0..count).map(|k| (noise(seed + k) % 9) as f64 - 4.0).collect()
}

pub const LETTERS: usize = 25;
pub const QUERY: usize = 360;
pub const TARGET: usize = 300;
pub const TARGETS: usize = 128;
/// What a gap's first position costs, and each later one.
pub const GAP: [i8; 2] = [12, 1];

/// One protein against unrelated targets of one length, so that no score passes 8 bits.
pub struct Search {
    pub matrix: [[i8; 32]; LETTERS],
    pub query: Vec<u8>,
    /// Each position of every target in turn.
    pub targets: Vec<u8>,
}

impl Search {
    pub fn new() -> Self {
        let score = |a: usize, b: usize| if a == b { 5 } else { 1 - (noise(a * b + a + b) % 5) as i8 };
        let letters = |count, seed| (0..count).map(|k| (noise(seed + k) % LETTERS) as u8).collect();
        let matrix = std::array::from_fn(|a| std::array::from_fn(|b| score(a, b)));
        Self { matrix, query: letters(QUERY, 1 << 20), targets: letters(TARGET * TARGETS, 2 << 20) }
    }

    pub fn cells(&self) -> usize {
        self.query.len() * self.targets.len()
    }

    pub fn scores(&self) -> Vec<i32> {
        let [open, extend] = GAP.map(i32::from);
        let score = |target: usize| {
            let mut column = [(0, 0); QUERY];
            let mut best = 0;
            for &letter in self.targets.iter().skip(target).step_by(TARGETS) {
                let mut diagonal = 0;
                let mut f = 0;
                for (&row, (left, e)) in self.query.iter().zip(&mut column) {
                    let h = (diagonal + i32::from(self.matrix[row as usize][letter as usize]))
                        .max(*e)
                        .max(f)
                        .max(0);
                    (diagonal, *left, best) = (*left, h, best.max(h));
                    (*e, f) = ((*e - extend).max(h - open), (f - extend).max(h - open));
                }
            }
            best
        };
        (0..TARGETS).map(score).collect()
    }
}

const TWOJMAX: usize = 8;
pub const ATOMS: usize = 32;
/// The entries of all levels' matrices.
pub const ENTRIES: usize = (TWOJMAX + 1) * (TWOJMAX + 2) * (2 * TWOJMAX + 3) / 6;

/// One entry of SNAP's Z: a sum over a box of two levels' entries, which one walks up and the other down.
#[derive(Clone, Copy, einkorn::Element)]
pub struct Term {
    pub first: [u32; 2],
    pub pitch: [u32; 2],
    pub rows: u32,
    pub columns: u32,
    /// Where the coefficients of the rows and of the columns begin.
    pub coefficients: [u32; 2],
    /// The entry of Y that it adds to.
    pub entry: u32,
}

/// The loops of SNAP's Y at twojmax 8. The bounds and subscripts are SNAP's, and the values are not.
pub struct Coupling {
    pub terms: Vec<Term>,
    pub coefficients: Vec<f64>,
    /// For each atom, the real and the imaginary part of each entry.
    pub u: Vec<f64>,
}

impl Coupling {
    pub fn new() -> Self {
        let level = |j: usize| j * (j + 1) * (2 * j + 1) / 6;
        let mut terms = Vec::new();
        let mut coefficients = 0;
        for (j1, j2) in (0..=TWOJMAX).flat_map(|j1| (0..=j1).map(move |j2| (j1, j2))) {
            for j in (j1 - j2..=TWOJMAX.min(j1 + j2)).step_by(2) {
                // The first pair of subscripts that couple to `p`, and the number of pairs.
                let span = |p: usize| {
                    let sum = p + (j1 + j2 - j) / 2;
                    let low = sum.saturating_sub(j2);
                    (low, sum - low, j1.min(sum) + 1 - low)
                };
                for (q, p) in (0..=j / 2).flat_map(|q| (0..=j).map(move |p| (q, p))) {
                    let ((q1, q2, rows), (p1, p2, columns)) = (span(q), span(p));
                    terms.push(Term {
                        first: [level(j1) + q1 * (j1 + 1) + p1, level(j2) + q2 * (j2 + 1) + p2]
                            .map(|at| at as u32),
                        pitch: [j1 as u32 + 1, j2 as u32 + 1],
                        rows: rows as u32,
                        columns: columns as u32,
                        coefficients: [q, p].map(|at| (coefficients + at * (j2 + 1)) as u32),
                        entry: (level(j) + q * (j + 1) + p) as u32,
                    });
                }
                coefficients += (j + 1) * (j2 + 1);
            }
        }
        Self { terms, coefficients: exact(coefficients, 0), u: exact(ATOMS * 2 * ENTRIES, 1 << 20) }
    }

    /// Ten for each weighted complex product.
    pub fn operations(&self) -> usize {
        10 * ATOMS * self.terms.iter().map(|term| (term.rows * term.columns) as usize).sum::<usize>()
    }

    /// U in tiles of `width` atoms, with the atom innermost.
    pub fn tiled(&self, width: usize) -> Vec<f64> {
        let value = |k: usize| {
            self.u[(k / (2 * ENTRIES * width) * width + k % width) * 2 * ENTRIES + k / width % (2 * ENTRIES)]
        };
        (0..self.u.len()).map(value).collect()
    }

    /// Each atom's product of U and Y, from which its energy follows.
    pub fn adjoint(&self) -> Vec<f64> {
        let energy = |u: &[f64]| {
            let mut energy = 0.0;
            for term in &self.terms {
                for (row, column) in
                    (0..term.rows).flat_map(|row| (0..term.columns).map(move |column| (row, column)))
                {
                    let a = 2 * (term.first[0] + row * term.pitch[0] + column) as usize;
                    let b = 2 * (term.first[1] - row * term.pitch[1] - column) as usize;
                    let [by_row, by_column] = [term.coefficients[0] + row, term.coefficients[1] + column];
                    let weight = self.coefficients[by_row as usize] * self.coefficients[by_column as usize];
                    let entry = 2 * term.entry as usize;
                    energy += weight * u[entry] * (u[a] * u[b] - u[a + 1] * u[b + 1]);
                    energy += weight * u[entry + 1] * (u[a] * u[b + 1] + u[a + 1] * u[b]);
                }
            }
            energy
        };
        self.u.chunks(2 * ENTRIES).map(energy).collect()
    }
}

pub const DEPTH: usize = 256;
/// The packed panels of each matrix.
pub const PANELS: usize = 16;

/// A matrix product whose operands are already packed in panels of 6 rows and of 8 columns.
pub struct Panels {
    pub a: Vec<f64>,
    pub b: Vec<f64>,
}

impl Panels {
    pub fn new() -> Self {
        Self { a: exact(PANELS * DEPTH * 6, 0), b: exact(PANELS * DEPTH * 8, 1 << 20) }
    }

    pub fn operations(&self) -> usize {
        2 * 6 * 8 * PANELS * PANELS * DEPTH
    }

    /// The product, tile by tile.
    pub fn tiles(&self) -> Vec<f64> {
        let element = |at: usize| {
            let i = at / 48 / PANELS;
            let j = at / 48 % PANELS;
            let row = at / 8 % 6;
            let column = at % 8;
            (0..DEPTH).map(|k| self.a[(i * DEPTH + k) * 6 + row] * self.b[(j * DEPTH + k) * 8 + column]).sum()
        };
        (0..48 * PANELS * PANELS).map(element).collect()
    }
}
