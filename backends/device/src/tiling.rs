//! Which thread of a team holds each element of private state, and in which of its registers.

use einkorn_ir::{Place, Scalar, Type};

use crate::Dialect;

/// A box of indices, shared among a block. A thread holds every combination of its indices on the axes.
#[derive(Debug)]
pub(crate) struct Tiling {
    pub(crate) axes: Vec<Spread>,
    /// Set if the registers are laid out as a matrix instruction has its sums.
    pub(crate) fragments: Option<Fragments>,
}

/// One axis of a [`Tiling`]. A thread's indices come in runs of neighbours, `step` apart.
#[derive(Debug)]
pub(crate) struct Spread {
    pub(crate) extent: usize,
    /// The indices that each thread has.
    pub(crate) slots: usize,
    /// Whether some of them lie past the extent.
    pub(crate) padded: bool,
    /// C for the first index of the thread's wave, and for the thread's first beyond that.
    pub(crate) corner: String,
    offset: String,
    run: usize,
    step: usize,
}

impl Spread {
    /// C for the index in a slot, as a `u32`.
    pub(crate) fn index(&self, slot: &str) -> String {
        let Self { corner, offset, run, step, .. } = self;
        let within = match run {
            1 => format!("{offset} + {slot} * {step}"),
            _ => format!("{offset} + {slot} / {run} * {step} + {slot} % {run}"),
        };
        if corner.is_empty() { within } else { format!("{corner} + {within}") }
    }
}

/// How a wave holds the sums of one matrix instruction, four in each lane. `c/matrix.h` has the details.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fragments {
    Nvidia,
    AmdF32,
    AmdF64,
}

impl Fragments {
    /// The layout of the instruction that adds the product of two views to a third, if there is one.
    pub(crate) fn of(dialect: Dialect, views: [&Place; 3]) -> Option<Self> {
        use Scalar::{Bf16, F16, F32, F64};
        let [sum, left, right] = views.map(element);
        match (dialect, sum, left) {
            _ if left != right => None,
            (Dialect::Cuda, F64, F64) | (Dialect::Cuda, F32, F16 | Bf16) => Some(Self::Nvidia),
            (Dialect::Hip, F32, F32 | F16 | Bf16) => Some(Self::AmdF32),
            (Dialect::Hip, F64, F64) => Some(Self::AmdF64),
            _ => None,
        }
    }

    /// The lanes that share one instruction, and the rows and columns of its sums.
    fn shape(self) -> (usize, [usize; 2]) {
        if self == Self::Nvidia { (32, [16, 8]) } else { (64, [16, 16]) }
    }

    /// For rows and for columns: a lane's first index, and the run and the step of its others.
    fn lanes(self) -> [(&'static str, usize, usize); 2] {
        const COLUMN: (&str, usize, usize) = ("ek_thread_rank() % 16", 1, 16);
        match self {
            Self::Nvidia => [("ek_thread_rank() % 32 / 4", 1, 8), ("ek_thread_rank() % 4 * 2", 2, 8)],
            Self::AmdF32 => [("ek_thread_rank() % 64 / 16 * 4", 4, 16), COLUMN],
            Self::AmdF64 => [("ek_thread_rank() % 64 / 16", 1, 4), COLUMN],
        }
    }
}

/// The type of the elements of a matrix.
pub(crate) fn element(matrix: &Place) -> Scalar {
    let Type::View { element, .. } = &matrix.ty else { unreachable!("a matrix is a view") };
    element.scalar().expect("a matrix holds floats")
}

impl Tiling {
    /// Neighbouring threads are neighbours on the last axis, or hold runs of `run` there where that divides
    /// evenly. No extent is 0.
    pub(crate) fn plain(extents: &[usize], block: usize, run: usize) -> Self {
        let mut threads = vec![1; extents.len()];
        let mut spare = block;
        // At first no axis gets more than 16 threads, since a squarer tile shares more of its loads.
        for most in [16, usize::MAX] {
            for (threads, &extent) in threads.iter_mut().zip(extents).rev() {
                while spare.is_multiple_of(2) && *threads < extent.min(most) {
                    (*threads, spare) = (*threads * 2, spare / 2);
                }
            }
        }
        threads[0] *= spare;

        let spread = |axis: usize| {
            let (extent, width) = (extents[axis], threads[axis]);
            let slots = extent.div_ceil(width);
            let run = if axis + 1 == extents.len() && slots % run == 0 { run } else { 1 };
            let faster: usize = threads[axis + 1..].iter().product();
            let divided = if faster == 1 { String::new() } else { format!(" / {faster}") };
            let scaled = if run == 1 { String::new() } else { format!(" * {run}") };
            let offset = format!("ek_thread_rank(){divided} % {width}{scaled}");
            let padded = extent % width != 0;
            Spread { extent, slots, padded, corner: String::new(), offset, run, step: width * run }
        };
        Self { axes: (0..extents.len()).map(spread).collect(), fragments: None }
    }

    /// Each wave holds a rectangle of whole instructions, as small and then as square as it can be.
    pub(crate) fn matrix(extents: [usize; 2], block: usize, fragments: Fragments) -> Option<Self> {
        let (lanes, shape) = fragments.shape();
        let waves = Some(block / lanes).filter(|_| block.is_multiple_of(lanes))?;
        let spans = |grid: [usize; 2]| [0, 1].map(|a| extents[a].div_ceil(grid[a] * shape[a]) * shape[a]);
        let grids = (1..=waves).filter(|rows| waves % rows == 0).map(|rows| [rows, waves / rows]);
        let grid =
            grids.min_by_key(|&grid| (spans(grid)[0] * spans(grid)[1], spans(grid)[0] + spans(grid)[1]))?;

        let spread = |axis: usize| {
            let extent = extents[axis];
            let span = spans(grid)[axis];
            let (offset, run, step) = fragments.lanes()[axis];
            let corner = format!("ek_thread_rank() / {lanes} {} {} * {span}", ["/", "%"][axis], grid[1]);
            let slots = span / step * run;
            let padded = span * grid[axis] > extent;
            Spread { extent, slots, padded, corner, offset: offset.to_owned(), run, step }
        };
        Some(Self { axes: vec![spread(0), spread(1)], fragments: Some(fragments) })
    }

    /// The elements that each thread holds, in row-major order.
    pub(crate) fn slots(&self) -> usize {
        self.axes.iter().map(|axis| axis.slots).fold(1, usize::saturating_mul)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The value of C that has only sums of products, quotients and remainders.
    fn evaluate(code: &str, thread: usize) -> usize {
        let number = |word: &str| word.parse().unwrap_or(thread);
        let term = |term: &str| {
            let words: Vec<_> = term.split(' ').collect();
            words[1..].chunks(2).fold(number(words[0]), |value, step| match step[0] {
                "*" => value * number(step[1]),
                "/" => value / number(step[1]),
                _ => value % number(step[1]),
            })
        };
        code.split(" + ").map(term).sum()
    }

    fn assert_each_element_has_one_register(tiling: &Tiling, block: usize) {
        let mut holders = vec![0; tiling.axes.iter().map(|axis| axis.extent).product()];
        for thread in 0..block {
            let mut elements = vec![0];
            for axis in &tiling.axes {
                let indices = (0..axis.slots).map(|slot| evaluate(&axis.index(&slot.to_string()), thread));
                let held: Vec<_> = indices.filter(|&index| !axis.padded || index < axis.extent).collect();
                assert!(held.iter().all(|&index| index < axis.extent), "{tiling:?}");
                elements =
                    elements.iter().flat_map(|e| held.iter().map(move |i| e * axis.extent + i)).collect();
            }
            elements.into_iter().for_each(|element| holders[element] += 1);
        }
        assert!(holders.iter().all(|&count| count == 1), "{tiling:?}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

        #[test]
        fn plain_tilings_cover_their_box_once(
            extents in prop::collection::vec(1..40_usize, 1..=3),
            block in 1..200_usize,
            run in prop::sample::select(vec![1, 2, 4]),
        ) {
            assert_each_element_has_one_register(&Tiling::plain(&extents, block, run), block);
        }

        #[test]
        fn matrix_tilings_cover_their_box_once(rows in 1..100_usize, columns in 1..100_usize, waves in 1..7_usize) {
            for fragments in [Fragments::Nvidia, Fragments::AmdF32, Fragments::AmdF64] {
                let block = waves * fragments.shape().0;
                assert_each_element_has_one_register(&Tiling::matrix([rows, columns], block, fragments).unwrap(), block);
            }
        }
    }
}
