//! The radix sort of the host.
//!
//! To scatter keys over memory costs twice what it does in a cache. So all threads split the keys by their highest
//! digit, until a bucket fits in one thread's cache. That thread sorts it from the lowest digit up.

use einkorn_core::{BitOr, Capture, Element, ExecutionSpace, MemorySpace, Num, Ranges, Result};
use einkorn_core::{Team, Teams, device, kernel};
use einkorn_views::{Disjoint, View, ViewMut};

use super::radix::{Pairs, Pass, Tables};
use crate::key::{SortKey, digit};

const BITS: usize = 8;
const RADIX: usize = 1 << BITS;
/// The keys that are not worth a second thread.
const FEW: usize = 1 << 15;
/// The bytes of a bucket that one thread sorts.
const CACHED: usize = 2 << 20;
/// The keys of one digit that are written together, so that whole cache lines of one page are.
const BURST: usize = 64;

/// Sorts what is in `from`, and leaves it there if `in_place`, or else in `to`.
pub(super) fn sort<'a, E: ExecutionSpace, K: SortKey, V: Element, const PAIRS: bool>(
    space: &E,
    mut from: Pairs<'a, K, V, E::Memory>,
    mut to: Pairs<'a, K, V, E::Memory>,
    in_place: bool,
    tables: &mut Tables<E::Memory>,
) -> Result<()> {
    let len = from.keys.len();
    let threads = space.info().compute_units;
    let mut starts = [len; RADIX + 1];
    if len <= FEW {
        starts[0] = 0;
        let buckets = Buckets { starts, count: 1, most: FEW, bits: 8 * size_of::<K>() };
        return buckets.sort::<E, K, V, PAIRS>(space, &mut from, &mut to, in_place);
    }
    let differences = kernel!(|i| from.keys[i].__ordered() ^ from.keys[0].__ordered());
    let Some(highest) =
        space.parallel_reduce("sort range", 0..len, BitOr, differences)?.cast::<u128>().checked_ilog2()
    else {
        return if in_place { Ok(()) } else { to.copy_on(space, &from) };
    };

    let shift = (highest as usize + 1).saturating_sub(BITS);
    let pass = Pass::new(shift, BITS, len, len.div_ceil(4 * threads).max(FEW));
    let (_, offsets) =
        tables.offsets(space, from.keys.label(), pass, |counts| count(space, pass, &from.keys, counts))?;
    distribute::<E, K, V, PAIRS>(space, pass, &offsets, &from, &mut to)?;
    starts
        .iter_mut()
        .zip(offsets.as_host()?.iter().step_by(pass.chunks))
        .for_each(|(start, &at)| *start = at);

    let row = size_of::<K>() + if PAIRS { size_of::<V>() } else { 0 };
    let most = (CACHED / row).min(len / (2 * threads)).max(FEW);
    Buckets { starts, count: RADIX, most, bits: shift }
        .sort::<E, K, V, PAIRS>(space, &mut to, &mut from, !in_place)?;
    for rows in starts.windows(2).map(|ends| ends[0]..ends[1]).filter(|rows| rows.len() > most) {
        sort::<E, K, V, PAIRS>(space, to.rows(rows.clone())?, from.rows(rows)?, !in_place, tables)?;
    }
    Ok(())
}

fn count<E: ExecutionSpace, K: SortKey>(
    space: &E,
    Pass { shift, chunks, span, .. }: Pass,
    keys: &View<K, 1, E::Memory>,
    mut counts: ViewMut<'_, u32, 1, E::Memory>,
) -> Result<()> {
    let count = kernel!(|chunk| {
        let run = keys.tile(chunk, span);
        let mut bins = [0_u32; RADIX];
        for k in 0..run.len() {
            bins[digit(run[k], shift, RADIX as u32)] += 1;
        }
        let mut own = counts.tile_mut(chunk, RADIX);
        for d in 0..RADIX {
            own[d] = bins[d];
        }
    });
    space.parallel_for("sort count", Ranges::new(0..chunks).dynamic(1), count)
}

fn distribute<E: ExecutionSpace, K: SortKey, V: Element, const PAIRS: bool>(
    space: &E,
    Pass { shift, chunks, span, .. }: Pass,
    offsets: &View<usize, 1, E::Memory>,
    from: &Pairs<'_, K, V, E::Memory>,
    to: &mut Pairs<'_, K, V, E::Memory>,
) -> Result<()> {
    // SAFETY: the offsets come from the counts of these keys, so each key has a place of its own.
    let to = unsafe { Places::new(to) };
    let distribute = kernel!(|team: Team| {
        let chunk = team.league_rank();
        let mut keys = team.large_scratch::<K>(RADIX * BURST);
        // A value may be large, so only its place waits with its key.
        let mut places = team.large_scratch::<u32>(if PAIRS { RADIX * BURST } else { 0 });
        team.single(|| {
            let mut next = [0_usize; RADIX];
            for d in 0..RADIX {
                next[d] = offsets[d * chunks + chunk];
            }
            let mut waiting = [0_u32; RADIX];
            let run = from.keys.tile(chunk, span);
            for k in 0..run.len() {
                let key = run[k];
                let d = digit(key, shift, RADIX as u32) as usize;
                let slot = waiting[d] as usize % BURST;
                keys[d * BURST + slot] = key;
                if PAIRS {
                    places[d * BURST + slot] = k as u32;
                }
                waiting[d] += 1;
                if slot == BURST - 1 {
                    let first = next[d];
                    next[d] = first + BURST;
                    for j in 0..BURST {
                        to.keys.write(first + j, keys[d * BURST + j]);
                        if PAIRS {
                            to.values
                                .write(first + j, from.values[chunk * span + places[d * BURST + j] as usize]);
                        }
                    }
                }
            }
            for d in 0..RADIX {
                for j in 0..waiting[d] as usize % BURST {
                    to.keys.write(next[d] + j, keys[d * BURST + j]);
                    if PAIRS {
                        to.values
                            .write(next[d] + j, from.values[chunk * span + places[d * BURST + j] as usize]);
                    }
                }
            }
        });
    });
    space.parallel_for("sort distribute", Teams::new(chunks).dynamic(1), distribute)
}

/// Runs of keys that differ only in their lowest `bits`.
struct Buckets {
    starts: [usize; RADIX + 1],
    count: usize,
    /// A bucket with more keys is left alone.
    most: usize,
    bits: usize,
}

impl Buckets {
    fn sort<E: ExecutionSpace, K: SortKey, V: Element, const PAIRS: bool>(
        self,
        space: &E,
        from: &mut Pairs<'_, K, V, E::Memory>,
        to: &mut Pairs<'_, K, V, E::Memory>,
        in_place: bool,
    ) -> Result<()> {
        let Self { starts, count, most, bits } = self;
        // SAFETY: the starts never fall, and an index keeps to its own bucket.
        let (from, to) = unsafe { (Places::new(from), Places::new(to)) };
        let sort = kernel!(|bucket| {
            let (start, end) = (starts[bucket], starts[bucket + 1]);
            if start < end && end - start <= most {
                let mut moved = false;
                for shift in (0..bits).step_by(BITS) {
                    moved ^= if moved {
                        to.pass::<PAIRS>(&from, start, end, shift)
                    } else {
                        from.pass::<PAIRS>(&to, start, end, shift)
                    };
                }
                if moved && in_place {
                    to.copy::<PAIRS>(&from, start, end);
                } else if !moved && !in_place {
                    from.copy::<PAIRS>(&to, start, end);
                }
            }
        });
        space.parallel_for("sort buckets", Ranges::new(0..count).dynamic(1), sort)
    }
}

/// Keys and values of which an index may use any row.
#[derive(Capture)]
#[einkorn(crate = einkorn_core)]
struct Places<'a, K: SortKey, V: Element, M: MemorySpace> {
    keys: Disjoint<'a, K, 1, M>,
    values: Disjoint<'a, V, 1, M>,
}

impl<'a, K: SortKey, V: Element, M: MemorySpace> Places<'a, K, V, M> {
    /// # Safety
    /// No index uses a row that another writes.
    unsafe fn new(columns: &'a mut Pairs<'_, K, V, M>) -> Self {
        // SAFETY: the caller's.
        unsafe { Self { keys: columns.keys.disjoint(), values: columns.values.disjoint() } }
    }
}

#[device(crate = einkorn_core)]
impl<K: SortKey, V: Element, M: MemorySpace> Places<'_, K, V, M> {
    /// Sorts some rows by one digit into the same rows of `to`, unless they all have the same. Says whether it did.
    fn pass<const PAIRS: bool>(
        &self,
        to: &Places<'_, K, V, M>,
        start: usize,
        end: usize,
        shift: usize,
    ) -> bool {
        // Copies of the handles stay in registers, since no write can change them.
        let keys = self.keys;
        let target = to.keys;
        let mut next = [0_u32; RADIX];
        for k in start..end {
            next[digit(keys.read(k), shift, RADIX as u32)] += 1;
        }
        if next[digit(keys.read(start), shift, RADIX as u32)] as usize == end - start {
            return false;
        }
        let mut before = 0;
        for d in 0..RADIX {
            (next[d], before) = (before, before + next[d]);
        }
        for k in start..end {
            let key = keys.read(k);
            let d = digit(key, shift, RADIX as u32);
            let at = start + next[d] as usize;
            next[d] += 1;
            target.write(at, key);
            if PAIRS {
                to.values.write(at, self.values.read(k));
            }
        }
        true
    }

    fn copy<const PAIRS: bool>(&self, to: &Places<'_, K, V, M>, start: usize, end: usize) {
        for k in start..end {
            to.keys.write(k, self.keys.read(k));
            if PAIRS {
                to.values.write(k, self.values.read(k));
            }
        }
    }
}
