//! The inner loops: the only code that is compiled for each kernel and instruction set.

use std::ops::Range;
use std::ptr::NonNull;

use einkorn_core::Reducer;
use einkorn_core::internal::{Body, Cx, Data, Flow, Index, IndexForm, ScanBody};

use crate::tile::Tile;

/// Where a pattern's values go.
#[derive(Clone, Copy)]
pub enum Output {
    None,
    /// They are joined to this total.
    Total(*mut u8),
    /// They are stored from this place on, which then moves past them. Each has so many bytes.
    Kept(*mut NonNull<u8>, usize),
    /// Only the closure can give them.
    Foreign,
}

/// What a pattern does with one tile of the body `B` under the reducer `R`.
pub trait InnerLoop<B, R> {
    /// What it carries from one tile to the next.
    type State;

    /// # Safety
    /// As [`Body::call`], at each index of the tile. If the context has a layout, the tile has its axes.
    unsafe fn run(cx: Cx<'_>, body: &B, reducer: &R, state: &mut Self::State, tile: &Tile) -> Flow<()>;

    /// Where vector code puts what the pattern makes of the values.
    ///
    /// # Safety
    /// The state is valid.
    unsafe fn output(_state: *mut Self::State) -> Output {
        Output::Foreign
    }
}

/// The index at a row and a column of a tile. Where the context has a layout, so has the iteration order, and
/// the axes are constants.
#[inline(always)]
fn index<I: Index>(cx: Cx<'_>, tile: &Tile, row: usize, column: usize) -> I {
    let mut point = tile.origin;
    if const { I::RANK == 1 } {
        point[0] = column;
    } else if let Some(across) = cx.unit_axis(I::RANK) {
        (point[across], point[across.abs_diff(1)]) = (column, row);
    } else {
        let mut axis = 0;
        while axis < I::RANK {
            point[axis] += row * tile.down[axis] + column * tile.across[axis];
            axis += 1;
        }
    }
    I::at(&point, &tile.bounds)
}

#[inline(always)]
fn rows<I: Index>(tile: &Tile) -> Range<usize> {
    if const { I::RANK == 1 } { 0..1 } else { tile.rows.clone() }
}

/// `parallel_for`.
pub enum ForEach {}

impl<B: Body<Output = ()>> InnerLoop<B, ()> for ForEach {
    type State = ();

    unsafe fn output(_: *mut ()) -> Output {
        Output::None
    }

    #[inline(always)]
    unsafe fn run(cx: Cx<'_>, body: &B, (): &(), (): &mut (), tile: &Tile) -> Flow<()> {
        for row in rows::<B::Index>(tile) {
            for column in tile.columns.clone() {
                // SAFETY: the index is in the tile.
                unsafe { body.call(cx, index(cx, tile, row, column)) }?;
            }
        }
        Ok(())
    }
}

/// `parallel_reduce`. Each row is folded alone and joined to the total, so cutting a tile between
/// rows does not change the grouping.
pub enum Fold {}

/// A reduction's result so far.
pub struct Partial<T, O> {
    pub total: O,
    /// Where to store each value in turn, in place of joining it. Only an inner loop that [`can_keep`] looks.
    pub kept: Option<NonNull<T>>,
}

/// Whether the grouping matters, and has blocks too long for a heavy body.
pub const fn can_keep<B: Body, R: Reducer<B::Output>>() -> bool {
    !R::ORDER_FREE && !is_team::<B::Index>()
}

const fn is_team<I: Index>() -> bool {
    matches!(I::FORM, IndexForm::Team)
}

impl<B: Body, R: Reducer<B::Output>> InnerLoop<B, R> for Fold {
    type State = Partial<B::Output, R::Output>;

    /// Vector code gives values that the reducer has already lifted, in the IR's layout.
    unsafe fn output(state: *mut Self::State) -> Output {
        // SAFETY: the state is valid.
        let (total, kept) = unsafe { (&raw mut (*state).total, &raw mut (*state).kept) };
        // SAFETY: as above.
        match unsafe { kept.read() } {
            _ if !R::Output::MIRRORED => Output::Foreign,
            None => Output::Total(total.cast()),
            Some(_) if typeid::of::<B::Output>() == typeid::of::<R::Output>() => {
                Output::Kept(kept.cast(), size_of::<R::Output>())
            }
            Some(_) => Output::Foreign,
        }
    }

    #[inline(always)]
    unsafe fn run(cx: Cx<'_>, body: &B, reducer: &R, state: &mut Self::State, tile: &Tile) -> Flow<()> {
        let mut kept = if const { can_keep::<B, R>() } { state.kept } else { None };
        for row in rows::<B::Index>(tile) {
            let mut joined = reducer.identity();
            let mut rest = tile.columns.start;
            // Teams do not share a vector, so a second copy of their body would gain nothing.
            if const { !is_team::<B::Index>() } && kept.is_none() {
                (joined, rest) = reducer.fold_rounds(
                    cx,
                    tile.columns.clone(),
                    #[inline(always)]
                    // SAFETY: the index is in the tile.
                    |column| unsafe { body.call(cx, index(cx, tile, row, column)) },
                )?;
            }
            for column in rest..tile.columns.end {
                // SAFETY: the index is in the tile.
                let value = unsafe { body.call(cx, index(cx, tile, row, column)) }?;
                match &mut kept {
                    // SAFETY: the caller has room for a value at each point.
                    Some(next) => unsafe {
                        next.write(value);
                        *next = next.add(1);
                    },
                    None => joined = reducer.join(cx, joined, reducer.lift(cx, value)?)?,
                }
            }
            state.total = reducer.join(cx, state.total, joined)?;
        }
        state.kept = kept;
        Ok(())
    }
}

/// The total of a scan's block, grouped as [`Prefixes`] groups it.
pub enum Total {}

impl<B: ScanBody, R: Reducer<B::Output, Output = B::Output>> InnerLoop<B, R> for Total {
    type State = B::Output;

    #[inline(always)]
    unsafe fn run(cx: Cx<'_>, body: &B, reducer: &R, total: &mut B::Output, tile: &Tile) -> Flow<()> {
        if const { R::ORDER_FREE } {
            let mut partial = Partial { total: *total, kept: None };
            // SAFETY: the contract is the same.
            unsafe { Fold::run(cx, body, reducer, &mut partial, tile) }?;
            *total = partial.total;
            return Ok(());
        }
        let mut running = *total;
        for index in tile.columns.clone() {
            // SAFETY: the index is in the tile.
            running = reducer.join(cx, running, reducer.lift(cx, unsafe { body.call(cx, index) }?)?)?;
        }
        *total = running;
        Ok(())
    }
}

/// Runs both closures over whole blocks of a scan.
pub enum Prefixes {}

/// Where a scan stands.
pub struct Prefix<T> {
    /// The join of all values before the tile, and then of all through it.
    pub value: T,
    /// The points in a block.
    pub block: usize,
}

impl<B: ScanBody, R: Reducer<B::Output, Output = B::Output>> InnerLoop<B, R> for Prefixes {
    type State = Prefix<B::Output>;

    #[inline(always)]
    unsafe fn run(cx: Cx<'_>, body: &B, reducer: &R, state: &mut Self::State, tile: &Tile) -> Flow<()> {
        let mut before = state.value;
        let mut start = tile.columns.start;
        while start < tile.columns.end {
            let end = start + state.block.min(tile.columns.end - start);
            let prefix = before;
            let mut within = reducer.identity();
            for index in start..end {
                // SAFETY: the index is in the tile.
                let value = reducer.lift(cx, unsafe { body.call(cx, index) }?)?;
                let through = if const { R::ORDER_FREE } {
                    reducer.join(cx, before, value)?
                } else {
                    // The block's last prefix is then exactly the next block's first.
                    within = reducer.join(cx, within, value)?;
                    reducer.join(cx, prefix, within)?
                };
                // SAFETY: as above.
                unsafe { body.write(cx, index, before, through) }?;
                before = through;
            }
            start = end;
        }
        state.value = before;
        Ok(())
    }
}
