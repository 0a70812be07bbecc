//! The inner loops: the only code that is compiled for each kernel and instruction set.

use einkorn_core::Reducer;
use einkorn_core::internal::{Body, Cx, Faults, Flow, Index, ScanBody, fold};

use crate::Isa;
use crate::patch::Patch;

/// What a pattern does with one patch of the body `B` under the reducer `R`.
pub trait Sweep<B, R> {
    /// What it carries from one patch to the next.
    type State;

    /// # Safety
    /// As [`Body::call`], at each index of the patch.
    unsafe fn sweep(cx: Cx<'_>, body: &B, reducer: &R, state: &mut Self::State, patch: &Patch) -> Flow<()>;
}

/// One compiled version of a sweep. The body is a parameter of its own, so that the compiler knows
/// that no store changes it and keeps the captures in registers.
type Version<B, R, S> = unsafe fn(&B, &R, &mut S, &Faults, &Patch) -> Flow<()>;

macro_rules! versions {
    ($($(#[$attribute:meta])* $name:ident: $context:ident($($isa:ident)?);)*) => {$(
        $(#[$attribute])*
        unsafe fn $name<P: Sweep<B, R>, B, R>(
            body: &B,
            reducer: &R,
            state: &mut P::State,
            faults: &Faults,
            patch: &Patch,
        ) -> Flow<()> {
            // SAFETY: the caller picked this version for the patch and the processor.
            unsafe { P::sweep(Cx::$context(faults $(, Isa::$isa)?), body, reducer, state, patch) }
        }
    )*};
}

versions! {
    checked: checked();
    baseline: fast(Baseline);
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    avx2: fast(Avx2);
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512cd,avx512dq,avx512vl")]
    avx512: fast(Avx512);
}

/// The fast version for an instruction set, or for `None` the one that checks every access and
/// takes any strides.
#[inline]
pub fn version<P: Sweep<B, R>, B, R>(fast: Option<Isa>) -> Version<B, R, P::State> {
    match fast {
        None => checked::<P, B, R>,
        #[cfg(target_arch = "x86_64")]
        Some(Isa::Avx2) => avx2::<P, B, R>,
        #[cfg(target_arch = "x86_64")]
        Some(Isa::Avx512) => avx512::<P, B, R>,
        Some(_) => baseline::<P, B, R>,
    }
}

/// Calls `each` with the leading subscripts of each row.
#[inline(always)]
fn rows<I: Index>(patch: &Patch, mut each: impl FnMut(&crate::patch::Row) -> Flow<()>) -> Flow<()> {
    let mut row = patch.row;
    if const { I::RANK == 1 } {
        return each(&row);
    }
    for _ in 0..patch.rows {
        each(&row)?;
        row[I::RANK.saturating_sub(2)] += 1;
    }
    Ok(())
}

#[inline(always)]
fn index<I: Index>(row: &crate::patch::Row, column: usize, patch: &Patch) -> I {
    let mut point = *row;
    point[I::RANK - 1] = column;
    I::at(&point, &einkorn_core::internal::Bounds { end: [patch.end; 6], lanes: 0..0 })
}

/// `parallel_for`.
pub enum Each {}

impl<B: Body<Output = ()>> Sweep<B, ()> for Each {
    type State = ();

    #[inline(always)]
    unsafe fn sweep(cx: Cx<'_>, body: &B, (): &(), (): &mut (), patch: &Patch) -> Flow<()> {
        rows::<B::Index>(
            patch,
            #[inline(always)]
            |row| {
                for column in patch.columns.clone() {
                    // SAFETY: the index is in the patch.
                    unsafe { body.call(cx, index(row, column, patch)) }?;
                }
                Ok(())
            },
        )
    }
}

/// `parallel_reduce`. Each row is folded alone and joined to the state, so cutting a patch between
/// rows does not change the grouping.
pub enum Fold {}

impl<B: Body, R: Reducer<B::Output>> Sweep<B, R> for Fold {
    type State = R::Output;

    #[inline(always)]
    unsafe fn sweep(cx: Cx<'_>, body: &B, reducer: &R, total: &mut R::Output, patch: &Patch) -> Flow<()> {
        rows::<B::Index>(
            patch,
            #[inline(always)]
            |row| {
                let joined = fold(
                    cx,
                    reducer,
                    patch.columns.clone(),
                    #[inline(always)]
                    // SAFETY: the index is in the patch.
                    |column| unsafe { body.call(cx, index(row, column, patch)) },
                )?;
                *total = reducer.join(cx, *total, joined)?;
                Ok(())
            },
        )
    }
}

/// The total of a scan's block, grouped as [`Prefixes`] groups it.
pub enum Total {}

impl<B: ScanBody, R: Reducer<B::Output, Output = B::Output>> Sweep<B, R> for Total {
    type State = B::Output;

    #[inline(always)]
    unsafe fn sweep(cx: Cx<'_>, body: &B, reducer: &R, total: &mut B::Output, patch: &Patch) -> Flow<()> {
        if const { R::ORDER_FREE } {
            // SAFETY: the contract is the same.
            return unsafe { Fold::sweep(cx, body, reducer, total, patch) };
        }
        let mut running = *total;
        for index in patch.columns.clone() {
            // SAFETY: the index is in the patch.
            running = reducer.join(cx, running, reducer.lift(cx, unsafe { body.call(cx, index) }?)?)?;
        }
        *total = running;
        Ok(())
    }
}

/// Runs both closures over a scan's block. The state is the prefix before it, and then after it.
pub enum Prefixes {}

impl<B: ScanBody, R: Reducer<B::Output, Output = B::Output>> Sweep<B, R> for Prefixes {
    type State = B::Output;

    #[inline(always)]
    unsafe fn sweep(cx: Cx<'_>, body: &B, reducer: &R, state: &mut B::Output, patch: &Patch) -> Flow<()> {
        let (prefix, mut before, mut within) = (*state, *state, reducer.identity());
        for index in patch.columns.clone() {
            // SAFETY: the index is in the patch.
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
        *state = before;
        Ok(())
    }
}
