//! Windows, rows and tiles.

use einkorn::prelude::*;
use einkorn::{FaultKind, Result};

use crate::support::{fault, noise, vector};

fn out_of_bounds(view: &str, index: &[usize], extents: &[usize]) -> FaultKind {
    FaultKind::OutOfBounds { view: view.to_owned(), index: index.to_vec(), extents: extents.to_vec() }
}

#[device]
fn weighed(window: &Window<u64, 2>) -> u64 {
    let mut sum = 0;
    for i in 0..window.extent(0) {
        let row = window.row(i);
        for j in 0..row.len() {
            sum = 3 * sum + row[j];
        }
    }
    sum
}

fn a_window_is_checked_once_and_counts_from_zero<E: ExecutionSpace>(space: &E) -> Result<()> {
    let data = noise(5 * 7);
    let x = View::from_slice(space, "x", [5, 7], &data)?;
    let weigh = |start: [usize; 2], extents: [usize; 2], peek: usize| {
        let kernel = kernel!(|_| {
            let window = x.window(start, extents);
            weighed(&window) ^ if peek > 0 { window.window([0, 1], [1, 2])[[0, peek]] } else { 0 }
        });
        space.parallel_reduce("weigh", 0..1, Sum, kernel)
    };
    for (start, extents) in [([0, 0], [5, 7]), ([2, 3], [3, 2]), ([5, 7], [0, 0]), ([1, 7], [2, 0])] {
        let cells =
            (0..extents[0]).flat_map(|i| (0..extents[1]).map(move |j| (start[0] + i) * 7 + start[1] + j));
        let expected = cells.fold(0_u64, |sum, at| sum.wrapping_mul(3).wrapping_add(data[at]));
        assert_eq!(weigh(start, extents, 0)?, expected, "from {start:?} over {extents:?}");
    }
    assert_eq!(weigh([4, 2], [1, 3], 1)? ^ weigh([4, 2], [1, 3], 0)?, data[4 * 7 + 4]);

    // The last two would fit if the sum wrapped.
    let outside = [
        ([3, 0], [3, 1], [5, 0]),
        ([0, 8], [1, 0], [0, 7]),
        ([0, 2], [1, !0], [0, 0]),
        ([!0, 0], [2, 1], [0, 0]),
    ];
    for (start, extents, last) in outside {
        assert_eq!(
            fault(space, weigh(start, extents, 0)).kind,
            out_of_bounds("x", &last, &[5, 7]),
            "from {start:?}"
        );
    }
    assert_eq!(fault(space, weigh([0, 0], [2, 4], 2)).kind, out_of_bounds("x", &[0, 2], &[1, 2]));
    Ok(())
}

#[device]
fn insertion_sort(row: &mut Part<u64, 1>) {
    for end in 1..row.len() {
        let mut k = end;
        while k > 0 && row[k - 1] > row[k] {
            swap_with_next(row, k - 1);
            k -= 1;
        }
    }
}

#[device]
fn swap_with_next(row: &mut Part<u64, 1>, k: usize) {
    (row[k], row[k + 1]) = (row[k + 1], row[k]);
}

fn a_function_writes_its_own_row<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut data = noise(70 * 9);
    let mut y = View::from_slice(space, "y", [70, 9], &data)?;
    let mut sort = kernel!(|i| {
        insertion_sort(&mut y.row_mut(i));
        y[[i, 0]] = 0;
    });
    space.parallel_for("sort", 1..70, &mut sort)?;
    assert_eq!(
        fault(space, space.parallel_for("sort", 70..71, sort)).kind,
        out_of_bounds("y", &[70, 0], &[70, 9])
    );
    for row in data.chunks_mut(9).skip(1) {
        row.sort_unstable();
        row[0] = 0;
    }
    assert_eq!(y.to_vec()?, data);
    Ok(())
}

fn tiles_cover_a_view_once_and_are_clipped_at_its_edge<E: ExecutionSpace>(space: &E) -> Result<()> {
    let huge = 1 << 63;
    for (shape, places) in
        [([4, 3], [0..4, 0..6]), ([1, 20], [0..11, 0..1]), ([huge, 13], [0..3, 0..2]), ([0, 5], [0..2, 0..2])]
    {
        let mut y = View::<(u32, usize), 2, _>::zeros(space, "y", [11, 13])?;
        let kernel = kernel!(|[i, j]| {
            let mut tile = y.tile_mut([i, j], shape);
            for row in 0..tile.extent(0) {
                for column in 0..tile.extent(1) {
                    tile[[row, column]].0 += 1;
                    tile[[row, column]].1 = (i * shape[0] + row) * 13 + j * shape[1] + column;
                }
            }
        });
        space.parallel_for("tiles", places, kernel)?;
        let expected = (0..11 * 13).map(|at| if shape[0] == 0 { (0, 0) } else { (1, at) });
        assert_eq!(y.to_vec()?, expected.collect::<Vec<_>>(), "with tiles of {shape:?}");
    }
    Ok(())
}

#[device]
fn mirror(team: &Team<2>, to: &mut Part<u64, 2>, from: &Window<u64, 2>) {
    team.parallel_for([0..3, 0..2], |[i, j]| {
        let last = from.extent(1) - 1;
        let mut tile = to.tile_mut([i, j], [3, 4]);
        for row in 0..tile.extent(0) {
            for column in 0..tile.extent(1) {
                tile[[row, column]] = from[[3 * i + row, last - (4 * j + column)]];
            }
        }
    });
}

fn a_team_cuts_its_tile_again<E: ExecutionSpace>(space: &E) -> Result<()> {
    let data = noise(19 * 21);
    let (x, mut y) = (View::from_slice(space, "x", [19, 21], &data)?, View::zeros(space, "y", [19, 21])?);
    let kernel = kernel!(|team: Team<2>| {
        let [i, j] = team.league_index();
        let mut tile = y.tile_mut([i, j], [8, 8]);
        mirror(&team, &mut tile, &x.tile([i, j], [8, 8]));
        team.single(|| tile[[0, 0]] = team.league_extents()[1] as u64);
    });
    space.parallel_for("mirror", Teams::grid([3, 3]), kernel)?;
    let expected =
        (0..19 * 21).map(|at| (at / 21, at % 21)).map(|(i, j): (usize, usize)| match (i % 8, j % 8) {
            (0, 0) => 3,
            (_, within) => data[i * 21 + (j - within + 7).min(20) - within],
        });
    assert_eq!(y.to_vec()?, expected.collect::<Vec<_>>());
    Ok(())
}

#[derive(Clone, Copy, Element)]
struct Board(u32);

#[device]
impl Board {
    fn row(self, rank: u32) -> u32 {
        self.0 / rank
    }
}

fn a_users_method_may_be_named_as_a_windows_is<E: ExecutionSpace>(space: &E) -> Result<()> {
    let (boards, x) = (vector(space, "boards", &[Board(12)])?, vector(space, "x", &[2_u32, 3])?);
    let total = space.parallel_reduce("rows", 0..2, Sum, kernel!(|i| boards[0].row(x.row(i)[[]])))?;
    assert_eq!(total, 6 + 4);
    Ok(())
}

fn axes_are_permuted_by_constants_or_captures<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = View::from_slice(space, "x", [2, 3, 4], &noise(24))?;
    let weigh = |axes: [usize; 3]| {
        let kernel = kernel!(|_| weighed(&x.permuted(axes).row(1).permuted([1, 0])));
        (space.parallel_reduce("weigh", 0..1, Sum, kernel), line!() - 1)
    };
    for axes in [[0, 1, 2], [2, 0, 1], [1, 2, 0], [2, 1, 0]] {
        let face = x.permuted(axes)?.subview((1, .., ..))?.transposed().to_vec()?;
        let expected = face.into_iter().fold(0_u64, |sum, item| sum.wrapping_mul(3).wrapping_add(item));
        assert_eq!(weigh(axes).0?, expected, "for {axes:?}");
    }
    for axes in [[0, 0, 1], [0, 1, 3], [!0, 1, 2]] {
        let (outcome, line) = weigh(axes);
        let fault = fault(space, outcome);
        assert_eq!(
            (fault.kind.to_string().as_str(), fault.line),
            ("`permuted` must name each axis once", line)
        );
    }
    Ok(())
}

crate::cases![
    axes_are_permuted_by_constants_or_captures,
    a_window_is_checked_once_and_counts_from_zero,
    a_function_writes_its_own_row,
    tiles_cover_a_view_once_and_are_clipped_at_its_edge,
    a_team_cuts_its_tile_again,
    a_users_method_may_be_named_as_a_windows_is,
];
