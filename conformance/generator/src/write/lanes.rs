//! A program on native vectors, which plain Rust runs one lane at a time.
//!
//! No live lane starts at zero and each dead one does. So a program faults or hangs if a dead lane counts.

use super::{Writer, text};
use crate::types::Type;
use crate::{INPUTS, Input, values};

const MAX_DEPTH: usize = 3;
const COMPARISONS: &str = "simd_eq simd_ne simd_lt simd_le simd_gt simd_ge";

impl Writer {
    /// The source, and inputs for it.
    pub(super) fn lanes_program(&mut self, lane: &'static str) -> (String, Vec<Input>) {
        let body: String = (0..self.random.between(3, 6)).map(|_| self.lanes_statement()).collect();
        let source = format!(
            "type V = Simd<{lane}>;\n\n#[device]\n#[inline(never)]\n\
             pub fn run(input: [V; 4]) -> [V; 4] {{\nlet mut v = input;\n{body}v\n}}"
        );
        let mut input = || std::array::from_fn(|_| values::bits(&mut self.random, &Type::Int(lane)) as u64);
        (text::finish(&source), (0..INPUTS).map(|_| input()).collect())
    }

    fn lanes_statement(&mut self) -> String {
        let target = format!("v[{}]", self.random.below(4));
        let value = self.vector(0);
        let merge = format!("{target} = mask.select({value}, {target});");
        match self.random.below(5) {
            0 => format!("let mask = {};\nif mask.any() {{\n{merge}\n}}\n", self.mask(1)),
            1 => format!(
                "let mask = {};\nif mask.all() {{\n{target} = {value};\n}} else {{\n{merge}\n}}\n",
                self.mask(1)
            ),
            2 => format!(
                "let mut n = {};\nwhile {} {{\nlet mask = n.simd_ne(1);\n{merge}\nn = mask.select(n >> 1_u32, n);\n}}\n",
                self.nonzero(),
                self.random
                    .word("n.simd_ne(1).any() !n.simd_eq(1).all() n.reduce_min()!=1||n.reduce_max()!=1")
            ),
            _ => format!("{target} {} {value};\n", self.random.word("+= -= ^=")),
        }
    }

    /// A vector that is zero in the dead lanes alone.
    fn nonzero(&mut self) -> String {
        format!("input[{}]", self.random.below(4))
    }

    fn mask(&mut self, depth: usize) -> String {
        let compare =
            format!("{}.{}({})", self.vector(depth), self.random.word(COMPARISONS), self.vector(depth));
        match self.random.below(6) {
            0 => format!("(!{compare})"),
            1 if depth < MAX_DEPTH => {
                format!("({compare} {} {})", self.random.word("& | ^"), self.mask(depth + 1))
            }
            _ => compare,
        }
    }

    fn vector(&mut self, depth: usize) -> String {
        if depth >= self.random.between(1, MAX_DEPTH) {
            return match self.random.one_in(6) {
                true => format!("V::splat({})", self.random.below(256)),
                false => format!("v[{}]", self.random.below(4)),
            };
        }
        let left = self.vector(depth + 1);
        let deeper = depth + 1;
        match self.random.below(8) {
            0 => format!("({left} {} {})", self.random.word("/ %"), self.nonzero()),
            1 => format!("({left} {} {}_u32)", self.random.word("<< >>"), self.random.below(8)),
            2 => format!("{}.select({left}, {})", self.mask(deeper), self.vector(deeper)),
            3 | 4 => {
                let method = self.random.word("min max saturating_add saturating_sub");
                format!("{left}.{method}({})", self.vector(deeper))
            }
            _ => format!("({left} {} {})", self.random.word("+ - * & | ^"), self.vector(deeper)),
        }
    }
}
