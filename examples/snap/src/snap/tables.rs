//! A potential as the kernels read it.

use std::collections::BTreeMap;

use einkorn::prelude::*;

use super::wigner::{clebsch_gordan, level_start, multiplicity, normalisation};
use crate::potential::Parameters;
use crate::{Array, Potential, Result};

/// A level and a channel: one matrix of U or of Y.
type Matrix = (usize, usize);

/// What makes one Z: two matrices of U, and the level that they are coupled to.
#[derive(Clone, Copy, Element)]
pub struct Coupling {
    pub level: u32,
    /// Where the two begin in U.
    pub factors: [u32; 2],
    /// Where Z's entries begin in `Terms::starts`, by column and row.
    pub entries: u32,
}

/// One product in an entry of Z. The nested sums that they stand for are too short to run well as loops.
#[derive(Clone, Copy, Element)]
pub struct Term {
    /// The entry of each of the two matrices.
    pub places: [u32; 2],
    pub coefficient: f64,
}

/// One component of the bispectrum.
#[derive(Clone, Copy, Element)]
pub struct Component {
    pub coupling: Coupling,
    /// Where the matrix that Z is contracted with begins in U.
    pub third: u32,
    pub channels: [u32; 3],
    pub norm: f64,
}

/// One entry of U, which holds whole matrices by channel, level, column and row.
#[derive(Clone, Copy, Element)]
pub struct Unfolding {
    /// The channel, the column and the place in it that the entry comes from.
    pub source: [u32; 3],
    pub diagonal: bool,
    /// For the real and the imaginary part, with the mirror rule's signs.
    pub factors: [f64; 2],
}

/// One entry of Y, which holds half matrices by channel, column, level and row.
#[derive(Clone, Copy, Element)]
pub struct Target {
    /// Its place in its matrix, by column and row.
    pub place: u32,
    /// The range of couplings that add to it.
    pub couplings: [u32; 2],
    /// The same entry in U.
    pub entry: u32,
    pub multiplicity: f64,
    pub normalisation: f64,
}

#[derive(Capture)]
pub struct Terms {
    pub list: Array<Term, 1>,
    /// Where each entry's terms begin, and the last one's end.
    pub starts: Array<u32, 1>,
}

pub struct Tables {
    pub parameters: Parameters,
    pub terms: Terms,
    pub unfoldings: Array<Unfolding, 1>,
    pub components: Array<Component, 1>,
    pub targets: Array<Target, 1>,
    /// By the matrix of Y that they add to.
    pub couplings: Array<Coupling, 1>,
    /// The components whose slopes make up each coupling's weight, with their factors, and where each's begin.
    pub shares: Array<(u32, f64), 1>,
    pub share_starts: Array<u32, 1>,
    /// By element: the constant, the linear terms, and the symmetric matrix of any quadratic ones.
    pub constants: Array<f64, 1>,
    pub linear: Array<f64, 2>,
    pub quadratic: Array<f64, 3>,
}

pub fn upload<T: Element>(space: &AnySpace, label: &str, items: &[T]) -> Result<Array<T, 1>> {
    Ok(View::from_slice(space, label, [items.len()], items)?)
}

impl Tables {
    pub fn new(space: &AnySpace, potential: &Potential) -> Result<Self> {
        let Potential { parameters, species } = potential;
        let mut indexer = Indexer { parameters, terms: Vec::new(), starts: vec![0], known: BTreeMap::new() };
        let components: Vec<_> = indexer.matrices().map(|matrices| indexer.component(matrices)).collect();
        let shares = indexer.shares();
        let couplings: Vec<_> =
            shares.keys().map(|&[target, a, b]| indexer.coupling(a, b, target.0)).collect();
        let mut share_starts = vec![0];
        share_starts.extend(shares.values().scan(0, |end, list| {
            *end += list.len() as u32;
            Some(*end)
        }));
        let targets = indexer.targets(&shares.keys().map(|key| key[0]).collect::<Vec<_>>());

        let (elements, count) = (species.len(), components.len());
        let linear = |[element, m]: [usize; 2]| species[element].coefficients[1 + m];
        let quadratic = |[element, m, l]: [usize; 3]| {
            let (row, column) = (m.min(l), m.max(l));
            species[element].coefficients[1 + count + row * count - level_start(row) + column]
        };
        let columns = if parameters.quadraticflag { count } else { 0 };
        Ok(Self {
            parameters: parameters.clone(),
            terms: Terms {
                list: upload(space, "terms", &indexer.terms)?,
                starts: upload(space, "term starts", &indexer.starts)?,
            },
            unfoldings: upload(space, "unfoldings", &indexer.unfoldings())?,
            components: upload(space, "components", &components)?,
            targets: upload(space, "targets", &targets)?,
            couplings: upload(space, "couplings", &couplings)?,
            shares: upload(space, "shares", &shares.into_values().flatten().collect::<Vec<_>>())?,
            share_starts: upload(space, "share starts", &share_starts)?,
            constants: View::from_fn(space, "constants", [elements], |[element]| {
                species[element].coefficients[0]
            })?,
            linear: View::from_fn(space, "linear terms", Shape::right([elements, count]), linear)?,
            quadratic: View::from_fn(
                space,
                "quadratic terms",
                Shape::right([elements, count, columns]),
                quadratic,
            )?,
        })
    }
}

struct Indexer<'a> {
    parameters: &'a Parameters,
    terms: Vec<Term>,
    starts: Vec<u32>,
    /// Where the entries begin, for each three levels and for whether a matrix is coupled with itself.
    known: BTreeMap<([usize; 3], bool), u32>,
}

impl<'a> Indexer<'a> {
    /// Where a matrix begins in U.
    fn start(&self, (level, channel): Matrix) -> u32 {
        let below = |level: usize| level * (level + 1) * (2 * level + 1) / 6;
        (channel * below(self.parameters.twojmax + 1) + below(level)) as u32
    }

    /// The three matrices of each component, in LAMMPS' order.
    fn matrices(&self) -> impl Iterator<Item = [Matrix; 3]> + use<'a> {
        let parameters = self.parameters;
        let n = self.parameters.channels;
        let each = move |k: usize| {
            parameters
                .triples()
                .into_iter()
                .map(move |[j1, j2, j]| [(j1, k / (n * n)), (j2, k / n % n), (j, k % n)])
        };
        (0..n.pow(3)).flat_map(each)
    }

    fn norm(&self, j: usize) -> f64 {
        if self.parameters.bnormflag { 1.0 } else { (j + 1) as f64 }
    }

    fn coupling(&mut self, first: Matrix, second: Matrix, j: usize) -> Coupling {
        let key = ([first.0, second.0, j], first == second);
        let entries = self.known.get(&key).copied().unwrap_or_else(|| self.add_terms(key));
        self.known.insert(key, entries);
        Coupling { level: j as u32, factors: [self.start(first), self.start(second)], entries }
    }

    /// Lists the terms of the half of Z that the mirror rule does not give.
    fn add_terms(&mut self, (levels @ [j1, j2, j], squared): ([usize; 3], bool)) -> u32 {
        let first = self.starts.len() as u32 - 1;
        let h = (j1 + j2 - j) / 2;
        let joined = |p: usize| {
            let all = (0..=j1).map(|p1| (p1, clebsch_gordan(levels, p, p1)));
            all.filter(|&(_, factor)| factor != 0.0).map(|(p1, factor)| (p1, p + h - p1, factor)).collect()
        };
        let joined: Vec<Vec<_>> = (0..=j).map(joined).collect();
        for (q, p) in (0..=j / 2).flat_map(|q| (0..=j).map(move |p| (q, p))) {
            for &(q1, q2, of_column) in joined[q].iter().filter(|_| multiplicity(j, p, q) > 0.0) {
                for &(p1, p2, of_row) in &joined[p] {
                    let places = [q1 * (j1 + 1) + p1, q2 * (j2 + 1) + p2].map(|place| place as u32);
                    // A square has each mixed product twice.
                    let count = if squared { 1 + places[1].cmp(&places[0]) as i8 } else { 1 };
                    let coefficient = f64::from(count) * of_column * of_row;
                    self.terms.extend((count > 0).then_some(Term { places, coefficient }));
                }
            }
            self.starts.push(self.terms.len() as u32);
        }
        first
    }

    fn component(&mut self, matrices @ [first, second, third]: [Matrix; 3]) -> Component {
        Component {
            coupling: self.coupling(first, second, third.0),
            third: self.start(third),
            channels: matrices.map(|(_, channel)| channel as u32),
            norm: self.norm(third.0),
        }
    }

    /// For each matrix of Y and pair of matrices of U, the components that add their Z to it.
    fn shares(&self) -> BTreeMap<[Matrix; 3], Vec<(u32, f64)>> {
        let mut shares = BTreeMap::<_, Vec<_>>::new();
        for (component, [first, second, third]) in (0..).zip(self.matrices()) {
            // LAMMPS counts equal levels as equal matrices, which under `chemflag` is not quite the gradient.
            let counts = match (second.0 == first.0, first.0 == third.0) {
                (false, false) => [1, 1, 1],
                (true, false) => [1, 2, 0],
                (false, true) => [2, 0, 1],
                (true, true) => [3, 0, 0],
            };
            let updates = [[third, first, second], [first, third, second], [second, third, first]];
            for ([target, a, b], count) in updates.into_iter().zip(counts).filter(|&(_, count)| count > 0) {
                let factor = f64::from(count) * self.norm(third.0) / (target.0 + 1) as f64;
                shares.entry([target, a.max(b), a.min(b)]).or_default().push((component, factor));
            }
        }
        shares
    }

    fn unfoldings(&self) -> Vec<Unfolding> {
        let mut unfoldings = Vec::new();
        for channel in 0..self.parameters.channels {
            for j in 0..=self.parameters.twojmax {
                unfoldings.extend((0..(j + 1) * (j + 1)).map(|entry| {
                    let (p, q) = (entry % (j + 1), entry / (j + 1));
                    let sign = if (p + q) % 2 == 0 { 1.0 } else { -1.0 };
                    let (p, q, signs) =
                        if 2 * q <= j { (p, q, [1.0; 2]) } else { (j - p, j - q, [sign, -sign]) };
                    Unfolding {
                        source: [channel, q, level_start(j) + p].map(|index| index as u32),
                        diagonal: p == q,
                        factors: signs.map(|sign| sign * normalisation(j, p, q)),
                    }
                }));
            }
        }
        unfoldings
    }

    /// `receivers` has the matrix that each coupling adds to.
    fn targets(&self, receivers: &[Matrix]) -> Vec<Target> {
        let mut targets = Vec::new();
        let &Parameters { twojmax, channels, .. } = self.parameters;
        for channel in 0..channels {
            for (q, j) in (0..=twojmax / 2).flat_map(|q| (2 * q..=twojmax).map(move |j| (q, j))) {
                let [start, end] = [channel, channel + 1]
                    .map(|end| receivers.partition_point(|&other| other < (j, end)) as u32);
                targets.extend((0..=j).map(|p| Target {
                    place: (q * (j + 1) + p) as u32,
                    couplings: [start, if multiplicity(j, p, q) > 0.0 { end } else { start }],
                    entry: self.start((j, channel)) + (q * (j + 1) + p) as u32,
                    multiplicity: multiplicity(j, p, q),
                    normalisation: normalisation(j, p, q),
                }));
            }
        }
        targets
    }
}
