//! The radix sort of a device, from the lowest digit up.
//!
//! A team sorts one tile at a time by the digit, in its scratch, so that neighbouring threads then write
//! neighbouring places. Where teams are sure to make progress, each takes one tile and learns its places from the
//! tiles before it, so a pass reads the keys once (Onesweep: Adinets and Merrill, 2022). Elsewhere each team has a
//! chunk, whose digits are counted first.

use einkorn_core::{DeviceInfo, DeviceKind, Element, ExecutionSpace, Result, Sum, Team, Teams, kernel};
use einkorn_views::{View, ViewMut};

use super::count::{count_chunks, count_digits};
use super::radix::{Pairs, Pass, Tables};
use crate::key::{SortKey, digit};
use crate::support::team_size;

/// The threads that rank keys together. A `u32` has a bit for each.
const GROUP: usize = 32;
/// The teams for each compute unit: several rounds of those that fit, so that the last round costs little.
const TEAMS: usize = 20;
/// A tile's state for one digit is a count below this, and its kind: the tile's own, or that of all tiles so far.
const OWN: u32 = 1 << 30;
const PREFIX: u32 = 2 * OWN;
/// The earlier tiles whose states are loaded at once.
const WINDOW: usize = 4;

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
        let waves = info.wave_width.is_some();
        // Without warps a group is one thread, so a GPU needs many, and has room for few counters in each.
        if info.team_memory >= 45 << 10 && (waves || info.kind == DeviceKind::Cpu) {
            Self { bits: 8, tile: (16 << 10) / key_bytes, groups: 8 }
        } else {
            Self { bits: 4, tile: (4 << 10) / key_bytes, groups: if waves { 8 } else { 64 } }
        }
    }

    pub fn sort<'a, E: ExecutionSpace, K: SortKey, V: Element, const PAIRS: bool>(
        self,
        space: &E,
        mut from: Pairs<'a, K, V, E::Memory>,
        mut to: Pairs<'a, K, V, E::Memory>,
        tables: &mut Tables<E::Memory>,
    ) -> Result<()> {
        let info = space.info();
        let len = from.keys.len();
        let passes = 8 * size_of::<K>() / self.bits;
        let radix = 1 << self.bits;
        if info.wave_width.is_some() && len < OWN as usize {
            let tiles = len.div_ceil(self.tile);
            let (mut states, mut offsets) =
                tables.take(space, from.keys.label(), 1 + tiles.max(passes) * radix, passes * radix)?;
            count_digits(
                space,
                self.bits,
                &from.keys,
                states.subview_mut(..passes * radix)?,
                offsets.view_mut(),
            )?;
            for number in 0..passes {
                let pass = Pass::new(number * self.bits, self.bits, len, self.tile);
                let offsets = offsets.subview(number * radix..(number + 1) * radix)?;
                states.fill(0)?;
                self.distribute::<E, K, V, PAIRS>(space, pass, &offsets, states.view_mut(), &from, &mut to)?;
                (from, to) = (to, from);
            }
        } else {
            let span = len.div_ceil(TEAMS * info.compute_units).max(1).next_multiple_of(self.tile);
            for pass in (0..passes).map(|number| Pass::new(number * self.bits, self.bits, len, span)) {
                let (counts, offsets) = tables.offsets(space, from.keys.label(), pass, |counts| {
                    count_chunks(space, pass, &from.keys, counts)
                })?;
                self.distribute::<E, K, V, PAIRS>(
                    space,
                    pass,
                    &offsets,
                    counts.into_subview(..0)?,
                    &from,
                    &mut to,
                )?;
                (from, to) = (to, from);
            }
        }
        if passes % 2 == 1 { to.copy_on(space, &from) } else { Ok(()) }
    }

    /// `offsets` has the place of each digit's first key: in each chunk if there are no `states`, and else in all.
    /// Those are zeros, for a ticket and then for each tile and digit.
    fn distribute<E: ExecutionSpace, K: SortKey, V: Element, const PAIRS: bool>(
        self,
        space: &E,
        Pass { shift, radix, chunks, span }: Pass,
        offsets: &View<usize, 1, E::Memory>,
        mut states: ViewMut<'_, u32, 1, E::Memory>,
        from: &Pairs<'_, K, V, E::Memory>,
        to: &mut Pairs<'_, K, V, E::Memory>,
    ) -> Result<()> {
        let Self { tile, groups, .. } = self;
        let share = tile / groups;
        let looks_back = !states.is_empty();
        let chunk_digits = if looks_back { 0 } else { radix };
        let states = states.atomic();
        // SAFETY: the offsets come from the counts of these keys, so each key has a place of its own.
        let (keys, values) = unsafe { (to.keys.disjoint(), to.values.disjoint()) };
        let distribute = kernel!(|team: Team| {
            // By ticket, every tile that a team waits for belongs to one that is already running.
            let chunk = if specialize(looks_back) {
                team.single(|| states.fetch_add(0, 1)) as usize
            } else {
                team.league_rank()
            };
            let run = from.keys.tile(chunk, span);
            // For each digit: where its next key goes, and how far that is from its place in the sorted tile.
            let mut next = team.scratch::<usize>(specialize(chunk_digits));
            team.parallel_for(0..chunk_digits, |d| next[d] = offsets[d * chunks + chunk]);
            let mut held = team.scratch::<K>(specialize(tile));
            let mut order = team.scratch::<u32>(tile);

            for number in 0..if looks_back { 1 } else { run.len().div_ceil(tile) } {
                let piece = run.tile(number, tile);
                let len = piece.len();
                team.parallel_for(0..len, |j| held[j] = piece[j]);
                let mut ranks = team.scratch::<u32>([specialize(groups), specialize(radix)]);
                let counters = ranks.atomic();
                // Places past the end have the last digit, so they sort to the end, and only the last tile has any.
                let digit_at = |j: usize, key: K| {
                    if j < len { digit(key, shift, radix as u32) } else { radix as u32 - 1 }
                };
                team.parallel_for(0..tile, |j| {
                    counters.fetch_add([j / specialize(share), digit_at(j, held[j]) as usize], 1);
                });
                let mut counts = team.scratch::<u32>(radix);
                team.parallel_for(0..radix, |d| {
                    let mut total = 0;
                    #[unroll]
                    for g in 0..groups {
                        total += ranks[[g, d]];
                    }
                    counts[d] = total;
                    if looks_back {
                        states.store(1 + chunk * radix + d, OWN | total);
                    }
                });
                let mut distance = team.scratch::<usize>(radix);
                team.parallel_scan(
                    0..radix,
                    Sum,
                    |d| counts[d],
                    |d, before| {
                        let mut rank = before;
                        #[unroll]
                        for g in 0..groups {
                            (ranks[[g, d]], rank) = (rank, rank + ranks[[g, d]]);
                        }
                        if looks_back {
                            distance[d] = offsets[d] - before as usize;
                        } else {
                            distance[d] = next[d] - before as usize;
                            next[d] += (rank - before) as usize;
                        }
                    },
                );

                let counters = ranks.atomic();
                let places = order.atomic();
                team.parallel_groups(0..groups, GROUP, |g, group| {
                    #[unroll(4)]
                    for round in 0..share / group.size() {
                        let j = g * share + round * group.size() + group.rank();
                        let d = digit_at(j, held[j]);
                        let peers = group.match_any(d as u8) as u32;
                        let before = (peers & ((1 << group.rank()) - 1)).count_ones();
                        let last = 31 - peers.leading_zeros();
                        let leads = group.rank() as u32 == last;
                        let rank = if leads { counters.fetch_add([g, d as usize], before + 1) } else { 0 };
                        // The minimum changes nothing, and spares a check.
                        let place = (group.shuffle(rank, last as usize) + before).min(tile as u32 - 1);
                        places.store(place, j as u32);
                    }
                });
                if looks_back {
                    team.parallel_for(0..radix, |d| {
                        let mut earlier = chunk as u32;
                        let mut sum = 0;
                        while earlier > 0 {
                            let mut window = [0; WINDOW];
                            #[unroll]
                            for k in 0..WINDOW {
                                let before = earlier.max(k as u32 + 1) - k as u32 - 1;
                                window[k] = states.load(1 + before * radix as u32 + d as u32);
                            }
                            #[unroll]
                            for state in window {
                                if state < OWN || earlier == 0 {
                                    break;
                                }
                                sum += state % OWN;
                                earlier = if state >= PREFIX { 0 } else { earlier - 1 };
                            }
                        }
                        states.store(1 + chunk * radix + d, PREFIX | (sum + counts[d]));
                        distance[d] += sum as usize;
                    });
                }

                team.parallel_for(0..len, |place| {
                    let j = order[place].min(tile as u32 - 1);
                    let key = held[j];
                    let at = distance[digit(key, shift, radix as u32)] + place;
                    keys.write(at, key);
                    if PAIRS {
                        values.write(at, from.values[chunk * span + number * tile + j as usize]);
                    }
                });
            }
        });
        let league = Teams::new(chunks).team_size(team_size(space.info()));
        space.parallel_for("sort distribute", league, distribute)
    }
}
