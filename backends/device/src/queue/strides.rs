//! Reduces a strided copy to its fewest axes and its widest word.

use einkorn_core::internal::MAX_VIEW_RANK;

/// A view's axes, and one for the words of an element.
pub(super) const MAX_AXES: usize = MAX_VIEW_RANK + 1;

/// One axis of a copy, with its strides in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Axis {
    pub(super) extent: usize,
    pub(super) to: usize,
    pub(super) from: usize,
}

/// A run of bytes that is dense on both sides, repeated along some axes in the target's order.
#[derive(Clone, Copy, Debug)]
pub(super) struct Strides {
    pub(super) run: usize,
    axes: [Axis; MAX_VIEW_RANK],
    rank: usize,
}

impl Strides {
    /// No extent is 0.
    pub(super) fn new(run: usize, axes: impl Iterator<Item = Axis>) -> Self {
        let mut sorted = [Axis::default(); MAX_VIEW_RANK];
        let mut count = 0;
        for axis in axes.filter(|axis| axis.extent > 1) {
            sorted[count] = axis;
            count += 1;
        }
        sorted[..count].sort_unstable_by_key(|axis| axis.to);

        let mut merged = Self { run, axes: sorted, rank: 0 };
        for &axis in &sorted[..count] {
            match merged.axes[..merged.rank].last_mut() {
                None if (axis.to, axis.from) == (merged.run, merged.run) => merged.run *= axis.extent,
                Some(last) if (axis.to, axis.from) == (last.to * last.extent, last.from * last.extent) => {
                    last.extent *= axis.extent;
                }
                _ => {
                    merged.axes[merged.rank] = axis;
                    merged.rank += 1;
                }
            }
        }
        merged
    }

    pub(super) fn axes(&self) -> &[Axis] {
        &self.axes[..self.rank]
    }

    /// The widest word, up to 16 bytes, to which every access is aligned.
    pub(super) fn word(&self, offsets: [usize; 2]) -> usize {
        let strides = self.axes().iter().flat_map(|axis| [axis.to, axis.from]);
        1 << strides.chain(offsets).fold(self.run | 16, |bits, bytes| bits | bytes).trailing_zeros()
    }

    /// Moves the source's fastest axis into second place, if it differs from the target's and both are
    /// long enough for square tiles to pay.
    pub(super) fn transpose(&mut self) -> bool {
        let fastest = (0..self.rank).min_by_key(|&a| self.axes[a].from).unwrap_or(0);
        let pays = fastest != 0 && self.axes[0].extent >= 8 && self.axes[fastest].extent >= 8;
        if pays {
            self.axes.swap(1, fastest);
        }
        pays
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Each pair of a target byte and its source, in order.
    fn bytes(run: usize, axes: &[Axis]) -> Vec<(usize, usize)> {
        let mut pairs: Vec<_> = (0..run).map(|byte| (byte, byte)).collect();
        for axis in axes {
            let shifted = |k| pairs.iter().map(move |(to, from)| (to + k * axis.to, from + k * axis.from));
            pairs = (0..axis.extent).flat_map(shifted).collect();
        }
        pairs.sort_unstable();
        pairs
    }

    #[test]
    fn a_dense_copy_is_one_run_in_any_layout() {
        let axes = [(5, 12), (1, 999), (3, 4), (2, 60)].map(|(extent, to)| Axis { extent, to, from: to });
        let strides = Strides::new(4, axes.into_iter());
        assert_eq!((strides.run, strides.axes()), (120, &[][..]));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn merging_moves_the_same_bytes(
            size in 1..5_usize,
            axes in prop::collection::vec((1..4_usize, 1..7_usize, 0..7_usize), 0..5),
        ) {
            let axis = |&(extent, to, from)| Axis { extent, to: to * size, from: from * size };
            let axes: Vec<_> = axes.iter().map(axis).collect();
            let merged = Strides::new(size, axes.iter().copied());
            prop_assert_eq!(bytes(merged.run, merged.axes()), bytes(size, &axes));
        }
    }
}
