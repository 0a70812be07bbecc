//! The radix sort of a device, from the lowest digit up. A team has a chunk.
//!
//! A team sorts one tile at a time by the digit, in its scratch, so that neighbouring threads then write
//! neighbouring places.

use einkorn_core::{
    DeviceInfo, DeviceKind, Element, ExecutionSpace, Group, Result, Sum, Team, Teams, device, kernel,
};
use einkorn_views::{View, ViewMut};

use super::SortKey;
use super::key::digit;
use super::radix::{Columns, Pass, Tables};
use crate::support::team_size;

/// The threads that rank keys together. A `u32` has a bit for each.
const GROUP: usize = 32;
/// The loads that a counting thread has in flight.
const LOADS: usize = 8;
/// The teams for each compute unit: several rounds of those that fit, so that the last round costs little.
const TEAMS: usize = 20;

#[derive(Clone, Copy)]
pub(super) struct Tiling {
    bits: usize,
    tile: usize,
    /// Each ranks its own share of a tile, with its own counters.
    groups: usize,
}

impl Tiling {
    pub fn new(info: &DeviceInfo, key_bytes: usize) -> Self {
        let key_bytes = key_bytes.max(4);
        // Without waves a group is one thread, so a GPU needs many, and has room for few counters in each.
        if info.team_memory >= 45 << 10 && (info.wave_width.is_some() || info.kind == DeviceKind::Cpu) {
            Self { bits: 8, tile: (16 << 10) / key_bytes, groups: 8 }
        } else {
            Self { bits: 4, tile: (4 << 10) / key_bytes, groups: 64 }
        }
    }

    pub fn sort<'a, E: ExecutionSpace, K: SortKey, V: Element, const PAIRS: bool>(
        self,
        space: &E,
        mut from: Columns<'a, K, V, E::Memory>,
        mut to: Columns<'a, K, V, E::Memory>,
        tables: &mut Tables<E::Memory>,
    ) -> Result<()> {
        let (len, passes) = (from.keys.len(), 8 * size_of::<K>() / self.bits);
        let span = len.div_ceil(TEAMS * space.info().compute_units).max(1).next_multiple_of(self.tile);
        for pass in (0..passes).map(|number| Pass::new(number * self.bits, self.bits, len, span)) {
            let offsets = tables.offsets(space, from.keys.label(), pass, |counts| {
                Self::count(space, pass, &from.keys, counts)
            })?;
            self.distribute::<E, K, V, PAIRS>(space, pass, &offsets, &from, &mut to)?;
            (from, to) = (to, from);
        }
        if passes % 2 == 1 { to.copy_on(space, &from) } else { Ok(()) }
    }

    fn count<E: ExecutionSpace, K: SortKey>(
        space: &E,
        Pass { shift, radix, chunks, span }: Pass,
        keys: &View<K, 1, E::Memory>,
        mut counts: ViewMut<'_, u32, 1, E::Memory>,
    ) -> Result<()> {
        let count = kernel!(|team: Team| {
            let run = keys.tile(team.league_rank(), span);
            let mut bins = team.scratch::<u32>(specialize(radix));
            let shared = bins.atomic();
            let step = run.len() / LOADS;
            team.parallel_for(0..step, |j| {
                let mut loaded = [K::ZERO; LOADS];
                #[unroll]
                for k in 0..LOADS {
                    loaded[k] = run[k * step + j];
                }
                #[unroll]
                for key in loaded {
                    shared.fetch_add(digit(key, shift, radix as u32), 1);
                }
            });
            team.parallel_for(LOADS * step..run.len(), |j| {
                shared.fetch_add(digit(run[j], shift, radix as u32), 1);
            });
            let mut own = counts.tile_mut(team.league_rank(), radix);
            team.parallel_for(0..radix, |d| own[d] = bins[d]);
        });
        space.parallel_for("sort count", Teams::new(chunks).team_size(team_size(space.info())), count)
    }

    fn distribute<E: ExecutionSpace, K: SortKey, V: Element, const PAIRS: bool>(
        self,
        space: &E,
        Pass { shift, radix, chunks, span }: Pass,
        offsets: &View<usize, 1, E::Memory>,
        from: &Columns<'_, K, V, E::Memory>,
        to: &mut Columns<'_, K, V, E::Memory>,
    ) -> Result<()> {
        let Self { bits, tile, groups } = self;
        let share = tile / groups;
        // SAFETY: the offsets come from the counts of these keys, so each key has a place of its own.
        let (keys, values) = unsafe { (to.keys.disjoint(), to.values.disjoint()) };
        let distribute = kernel!(|team: Team| {
            let chunk = team.league_rank();
            let run = from.keys.tile(chunk, span);
            let mut held = team.scratch::<K>(specialize(tile));
            let mut order = team.scratch::<u32>(tile);
            let mut ranks = team.scratch::<u32>([specialize(groups), specialize(radix)]);
            // For each digit: where its next key goes, and how far that is from its place in the sorted tile.
            let mut next = team.scratch::<usize>(radix);
            let mut distance = team.scratch::<usize>(radix);
            team.parallel_for(0..radix, |d| next[d] = offsets[d * chunks + chunk]);

            for number in 0..run.len().div_ceil(tile) {
                let piece = run.tile(number, tile);
                let len = piece.len();
                // A constant bound lets all of a thread's loads be in flight together.
                if len == tile {
                    team.parallel_for(0..tile, |j| held[j] = piece[j]);
                } else {
                    team.parallel_for(0..len, |j| held[j] = piece[j]);
                }
                team.parallel_for([0..groups, 0..radix], |[g, d]| ranks[[g, d]] = 0);
                let counters = ranks.atomic();
                team.parallel_for(0..len, |j| {
                    counters
                        .fetch_add([j / specialize(share), digit(held[j], shift, radix as u32) as usize], 1);
                });
                team.parallel_scan(
                    0..radix,
                    Sum,
                    |d| {
                        let mut total = 0_u32;
                        for g in 0..groups {
                            total += ranks[[g, d]];
                        }
                        total
                    },
                    |d, before, through| {
                        let mut rank = before;
                        for g in 0..groups {
                            (ranks[[g, d]], rank) = (rank, rank + ranks[[g, d]]);
                        }
                        distance[d] = next[d] - before as usize;
                        next[d] += (through - before) as usize;
                    },
                );

                let counters = ranks.atomic();
                let places = order.atomic();
                team.parallel_groups(0..groups, GROUP, |g, group| {
                    let end = len.min((g + 1) * share) as u32;
                    for first in ((g * share) as u32..end).step_by(group.size()) {
                        let j = first + group.rank() as u32;
                        let live = j < end;
                        let d = if live { digit(held[j], shift, radix as u32) } else { 0 };
                        let peers = peers(&group, live, d, specialize(bits));
                        let before = (peers & ((1 << group.rank()) - 1)).count_ones();
                        let leads = live && before == 0;
                        let rank =
                            if leads { counters.fetch_add([g, d as usize], peers.count_ones()) } else { 0 };
                        let rank = group.shuffle(rank, peers.trailing_zeros() as usize);
                        if live {
                            places.store(rank + before, j);
                        }
                    }
                });

                team.parallel_for(0..len, |place| {
                    // The mask changes nothing, and spares a check.
                    let j = order[place] & (tile as u32 - 1);
                    let key = held[j];
                    let at = distance[digit(key, shift, radix as u32)] + place;
                    keys.write(at, key);
                    if PAIRS {
                        values.write(at, from.values[chunk * span + number * tile + j as usize]);
                    }
                });
            }
        });
        space.parallel_for(
            "sort distribute",
            Teams::new(chunks).team_size(team_size(space.info())),
            distribute,
        )
    }
}

/// The live threads of the group that have this one's digit.
#[device(crate = einkorn_core)]
fn peers(group: &Group, live: bool, digit: u32, bits: usize) -> u32 {
    let mut peers = group.ballot(live) as u32;
    #[unroll]
    for bit in 0..bits {
        let set = digit >> bit & 1 == 1;
        let votes = group.ballot(set) as u32;
        peers &= if set { votes } else { !votes };
    }
    peers
}
