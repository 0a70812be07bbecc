//! Many pairs on a device. A team has one query, and each of its groups one target for each lane of a register.

use einkorn::prelude::*;
use einkorn::tuning::Tunables;

use super::cell::{Edge, Gaps};
use super::sweep::{CHUNK, Scores, Strip, Sweep, group_size};
use super::{OVERFLOW, Span, Tier, Work, limit, upload_matrix};
use crate::matrix::CODES;
use crate::{Array, Result};

/// A quarter of a wave reads the profile at once, and a small group wastes few steps at a target's ends.
const GROUP: usize = 8;
/// Three teams of this size fit in the registers of a multiprocessor.
const GROUPS: usize = 16;
/// 32 rows take 64 registers.
const CHUNKS: usize = 4;
const TUNABLES: Tunables<1> =
    Tunables::new("einkorn/align", [("teams_per_unit", &[1, 2, 3, 4, 6, 8, 12, 16])]);

pub fn tier<T: Int, const N: usize>() -> Tier {
    Tier { width: GROUPS * N, launch: launch::<T, N> }
}

fn launch<T: Int, const N: usize>(space: &AnySpace, work: &mut Work<'_>) -> Result<()> {
    let &mut Work { scoring, queries, letters, spans, longest, ref jobs, ref mut scores } = work;
    let matrix = upload_matrix::<T>(space, scoring)?;
    let gaps = Gaps::<T>::of(scoring);
    let limit = limit::<T>(scoring);
    let info = space.info();
    let size = group_size(space, GROUP);
    let codes = matrix.len();
    let blocks = longest.div_ceil(size);
    let room = info.max_allocation.map_or(usize::MAX, |bytes| bytes as usize / 8);
    let fitting = room / (GROUPS * size * blocks * size_of::<Edge<T, N>>());
    let [teams_per_unit] = TUNABLES.get(space, longest, [4])?;
    let teams = (teams_per_unit * info.compute_units).min(jobs.len()).min(fitting.max(1));
    let mut taken = Array::<u32, 1>::zeros(space, "jobs taken", [1])?;
    let (taken, scores) = (taken.atomic(), scores.atomic());

    let align = kernel!(|team: Team| {
        let mut profile = team.scratch::<Scores<T>>([CODES, CHUNKS, GROUP]);
        let mut borders = team.large_scratch::<Edge<T, N>>([GROUPS, blocks, size]);
        while let number = team.single(|| taken.fetch_add(0, 1)) as usize
            && number < jobs.len()
        {
            let job = jobs[number];
            let query = queries.window(job.query.start, job.query.length as usize);
            let depth = query.len().div_ceil(size * CHUNK);
            for done in (0..depth).step_by(CHUNKS) {
                let chunks = CHUNKS.min(depth - done);
                team.parallel_for([0..codes, 0..chunks, 0..size], |[code, chunk, rank]| {
                    let first = (done * size + rank * chunks + chunk) * CHUNK;
                    profile[[code, chunk, rank]] = Scores::of(&matrix, &query, first, code);
                });
                team.parallel_groups(0..job.count.div_ceil(N), GROUP, |member, group| {
                    let mut targets = [Span { start: 0, length: 0, slot: 0 }; N];
                    for lane in 0..N {
                        targets[lane] = spans[job.first + (N * member + lane).min(job.count - 1)];
                    }
                    let rank = group.rank();
                    let blocks = (targets[0].length as usize).div_ceil(size);
                    let mut sweep = Sweep::<T, N, CHUNKS, false>::new(Strip::new(), targets, gaps);
                    for block in 0..blocks + 1 {
                        let above = if done > 0 && block < blocks {
                            borders[[member, block, rank]]
                        } else {
                            Edge::splat(T::ZERO)
                        };
                        let below = sweep.block(&group, (block, chunks), above, &letters, &profile);
                        if done + chunks < depth && block > 0 {
                            borders[[member, block - 1, rank]] = below;
                        }
                    }
                    let best = sweep.highest(&group);
                    group.single(|| {
                        for lane in 0..N {
                            let score = if best[lane] > limit { OVERFLOW } else { best[lane].cast::<i32>() };
                            scores.fetch_max(job.query.slot + targets[lane].slot, score);
                        }
                    });
                });
            }
        }
    });
    Ok(space.parallel_for("wavefront", Teams::new(teams).team_size(GROUPS * size), align)?)
}
