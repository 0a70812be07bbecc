//! The ranks' hits for one query, in the order of a search of the whole database. Each rank aligns its own.

use std::cmp::Reverse;
use std::io::{BufWriter, Read, Seek, Write};

use anyhow::{Context, Result};
use einkorn::distributed::Communicator;
use einkorn::{ViewMut, ViewRef};
use einkorn_align::Hit;

/// The bytes of text in one message, and that a rank keeps in memory.
const CHUNK: usize = 1 << 20;

pub type Printer<'a> = &'a dyn Fn(&Hit, &mut dyn Write) -> Result<()>;

/// The shares are in the database's order, so a tie goes to the lower rank.
pub fn best(
    world: &Communicator,
    hits: impl Iterator<Item = einkorn_align::Result<Hit>>,
    top: usize,
    print: Printer<'_>,
    out: &mut dyn Write,
) -> Result<()> {
    let hits = hits.collect::<Result<Vec<_>, _>>()?;
    let scores = world.all_gather_slices(&hits.iter().map(|hit| hit.score).collect::<Vec<_>>())?;
    let of_rank =
        |(rank, scores): (usize, Vec<i64>)| scores.into_iter().map(move |score| (Reverse(score), rank));
    let mut order: Vec<_> = scores.into_iter().enumerate().flat_map(of_rank).collect();
    order.sort_unstable();
    order.truncate(top);

    // No text has a zero byte, so one can end each.
    let mut texts = Vec::new();
    for hit in &hits[..order.iter().filter(|winner| winner.1 == world.rank()).count()] {
        print(hit, &mut texts)?;
        texts.push(0);
    }
    let texts = world.gather_slices(&texts, 0)?;
    let mut texts: Vec<_> = texts.iter().map(|texts| texts.split(|&byte| byte == 0)).collect();
    for (_, rank) in order {
        out.write_all(texts.get_mut(rank).and_then(Iterator::next).unwrap_or_default())?;
    }
    Ok(())
}

/// All hits, rank after rank. The others' text waits in temporary files while the first prints its own.
pub fn in_order(
    world: &Communicator,
    mut hits: impl Iterator<Item = einkorn_align::Result<Hit>>,
    print: Printer<'_>,
    out: &mut dyn Write,
) -> Result<()> {
    if world.size() == 1 {
        return hits.try_for_each(|hit| print(&hit?, out));
    }
    let mut spool = BufWriter::new(tempfile::spooled_tempfile(CHUNK));
    if world.is_root() {
        hits.try_for_each(|hit| print(&hit?, out))?;
    } else {
        hits.try_for_each(|hit| print(&hit?, &mut spool)).context("cannot keep the hits")?;
    }
    let lens = world.gather_slices(&[spool.stream_position()? as usize], 0)?.concat();
    let mut spool = spool.into_inner()?;
    let mut chunk = Vec::new();
    spool.rewind()?;
    while (&mut spool).take(CHUNK as u64).read_to_end(&mut chunk)? > 0 {
        world.send(&*ViewRef::new("hits", [chunk.len()], &chunk)?, 0)?;
        chunk.clear();
    }
    for (rank, len) in lens.into_iter().enumerate() {
        for start in (0..len).step_by(CHUNK) {
            chunk.resize(CHUNK.min(len - start), 0);
            world.receive(ViewMut::new("hits", [chunk.len()], &mut chunk)?, rank)?;
            out.write_all(&chunk)?;
        }
    }
    Ok(())
}
