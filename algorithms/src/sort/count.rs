//! The counts of digits that a device's radix sort begins with.

use einkorn_core::{ExecutionSpace, Result, Sum, Team, Teams, kernel};
use einkorn_views::{View, ViewMut};

use super::radix::Pass;
use crate::key::{SortKey, digit};
use crate::support::team_size;

/// The loads that a counting thread has in flight.
const LOADS: usize = 8;
/// The teams for each compute unit, where each adds its counts to the same ones.
const TEAMS: usize = 8;

/// A row of counts for each chunk of one pass.
pub(super) fn count_chunks<E: ExecutionSpace, K: SortKey>(
    space: &E,
    pass: Pass,
    keys: &View<K, 1, E::Memory>,
    counts: ViewMut<'_, u32, 1, E::Memory>,
) -> Result<()> {
    count(space, pass, 1, pass.radix, keys, counts)
}

/// For each pass and digit, the number of keys with a lower digit. `counts` is as long, and is only work space.
pub(super) fn count_digits<E: ExecutionSpace, K: SortKey>(
    space: &E,
    bits: usize,
    keys: &View<K, 1, E::Memory>,
    mut counts: ViewMut<'_, u32, 1, E::Memory>,
    mut offsets: ViewMut<'_, usize, 1, E::Memory>,
) -> Result<()> {
    let span = keys.len().div_ceil(TEAMS * space.info().compute_units).max(1).next_multiple_of(LOADS << 8);
    let pass = Pass::new(0, bits, keys.len(), span);
    let radix = pass.radix;
    let passes = counts.len() / pass.radix;
    count(space, pass, passes, 0, keys, counts.view_mut())?;
    let scan = kernel!(|team: Team| {
        let own = counts.tile(team.league_rank(), radix);
        let mut starts = offsets.tile_mut(team.league_rank(), radix);
        team.parallel_scan(0..radix, Sum, |d| own[d] as usize, |d, before| starts[d] = before);
    });
    space.parallel_for("sort offsets", Teams::new(passes), scan)
}

/// Counts this many digits of each key, from the pass's up. Each chunk's counts begin `stride` after the last one's.
fn count<E: ExecutionSpace, K: SortKey>(
    space: &E,
    Pass { shift, radix, chunks, span }: Pass,
    digits: usize,
    stride: usize,
    keys: &View<K, 1, E::Memory>,
    mut counts: ViewMut<'_, u32, 1, E::Memory>,
) -> Result<()> {
    counts.fill(0)?;
    let counts = counts.atomic();
    let count = kernel!(|team: Team| {
        let run = keys.tile(team.league_rank(), span);
        let mut bins = team.scratch::<u32>([specialize(digits), specialize(radix)]);
        let shared = bins.atomic();
        let step = run.len() / LOADS;
        let bits = radix.trailing_zeros() as usize;
        team.parallel_for(0..step, |j| {
            let mut loaded = [K::ZERO; LOADS];
            #[unroll]
            for k in 0..LOADS {
                loaded[k] = run[k * step + j];
            }
            #[unroll]
            for key in loaded {
                #[unroll]
                for number in 0..digits {
                    shared.fetch_add([number, digit(key, shift + number * bits, radix as u32) as usize], 1);
                }
            }
        });
        team.parallel_for([0..digits, LOADS * step..run.len()], |[number, j]| {
            shared.fetch_add([number, digit(run[j], shift + number * bits, radix as u32) as usize], 1);
        });
        let first = team.league_rank() * stride;
        team.parallel_for([0..digits, 0..radix], |[number, d]| {
            counts.fetch_add(first + number * radix + d, bins[[number, d]]);
        });
    });
    space.parallel_for("sort count", Teams::new(chunks).team_size(team_size(space.info())), count)
}
