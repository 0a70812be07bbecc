//! Times sorts in turn with rayon's on a processor or with CUB's on CUDA, and a graph's replay against its launches.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use einkorn::algorithms::{Sorter, sort, sort_by};
use einkorn::prelude::*;
use einkorn::{AnyMemory, DeviceKind, Graph};
use einkorn_bench::program::{cuda_device, nvcc, output, parse};
use einkorn_bench::{median, median_seconds};
use rayon::slice::ParallelSliceMut;

/// Times sorts of u32 beside a peer, and a graph of 20 small kernels.
#[derive(Parser)]
struct Options {
    /// serial, rayon, cuda[:N], hip[:N] or opencl[:N] [default: einkorn's own choice]
    #[arg(long, value_name = "NAME")]
    #[allow(rustdoc::broken_intra_doc_links, reason = "it is the option's help")]
    backend: Option<String>,
    /// Sort 2^N keys [default: 28 on a GPU, else 26]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(8..=28))]
    log2n: Option<u32>,
    /// The runs of each sort, in turn with the peer
    #[arg(long, value_name = "N", default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..=1000))]
    rounds: u32,
    /// Also sort by a comparator, beside rayon's stable sort
    #[arg(long)]
    comparator: bool,
    /// Leave out the peer
    #[arg(long)]
    alone: bool,
}

/// The keys that `peers/patterns_cub.cu` makes too.
#[device]
fn key(i: usize) -> u32 {
    let mixed = (i as u32).wrapping_mul(2_654_435_761);
    (mixed ^ mixed >> 15).wrapping_mul(2_246_822_519)
}

type Keys<'a> = ViewMut<'a, u32, 1, AnyMemory>;
/// Gives the seconds of one sort.
type Peer<'a> = Option<&'a dyn Fn() -> Result<f64>>;

fn compare(
    space: &AnySpace,
    name: &str,
    [len, rounds]: [usize; 2],
    peer: Peer<'_>,
    mut sort: impl FnMut(Keys<'_>) -> einkorn::Result<()>,
) -> Result<()> {
    let mut keys = View::zeros(space, "keys", [len])?;
    let mut own = Vec::new();
    let mut theirs = Vec::new();
    let mut ratios = Vec::new();
    // The first round compiles the kernels and touches the pages.
    for round in 0..=rounds {
        space.parallel_for("fill", 0..len, kernel!(|i| keys[i] = key(i)))?;
        space.fence()?;
        let start = Instant::now();
        sort(keys.view_mut()).and_then(|()| space.fence())?;
        let seconds = start.elapsed().as_secs_f64();
        let check = kernel!(|i| (keys[i] - key(i), u32::from(i > 0 && keys[i - 1] > keys[i])));
        ensure!(
            space.parallel_reduce("check", 0..len, (Sum, Sum), check)? == (0, 0),
            "{name} did not sort the keys"
        );
        if round > 0 {
            own.push(seconds);
            let Some(peer) = peer.map(|peer| peer()).transpose()? else { continue };
            theirs.push(peer);
            ratios.push(peer / seconds);
        }
    }
    let rate = |seconds| len as f64 / median(seconds) / 1e6;
    let beside = peer.map(|_| format!(" {:9.1} {:7.2}", rate(theirs), median(ratios)));
    println!("{name:12} {:9.1}{}", rate(own), beside.unwrap_or_default());
    Ok(())
}

fn by_rayon(len: usize, sort: fn(&mut [u32])) -> Result<f64> {
    let mut keys: Vec<_> = (0..len).map(key).collect();
    let start = Instant::now();
    sort(&mut keys);
    let seconds = start.elapsed().as_secs_f64();
    ensure!(keys.is_sorted(), "the peer did not sort the keys");
    Ok(seconds)
}

fn graphs(space: &AnySpace) -> Result<()> {
    let mut x = View::<f32, 1, _>::zeros(space, "x", [1024])?;
    let mut graph = Graph::new();
    let mut steps = || {
        (0..20)
            .try_for_each(|k| space.parallel_for("step", 0..1024, kernel!(|i| x[i] = 0.5 * x[i] + k as f32)))
    };
    let mut time = |replayed: bool| {
        median_seconds(200, |times| {
            (0..times).try_for_each(|_| if replayed { graph.run(space, &mut steps) } else { steps() })?;
            Ok(space.fence()?)
        })
    };
    let launched = time(false)?;
    let replayed = time(true)?;
    println!(
        "\n20 small kernels: {:.1} µs launched, {:.1} µs in a graph ({:.2} of the time), which was replayed {} times",
        1e6 * launched,
        1e6 * replayed,
        replayed / launched,
        graph.replays()
    );
    Ok(())
}

fn main() -> Result<()> {
    let options = Options::parse();
    let space = options.backend.as_deref().map_or_else(einkorn::auto, einkorn::open)?;
    let info = space.info();
    let log2n = options.log2n.unwrap_or(if info.kind == DeviceKind::Gpu { 28 } else { 26 });
    let size @ [len, _] = [1 << log2n, options.rounds as usize];

    let unstable = || by_rayon(len, <[u32]>::par_sort_unstable);
    let stable = || by_rayon(len, <[u32]>::par_sort);
    let cub;
    let (radix_peer, merge_peer): (Peer<'_>, Peer<'_>) = match cuda_device(info) {
        _ if options.alone => (None, None),
        Some(device) => {
            let folder = nvcc(include_str!("../../peers/patterns_cub.cu"), &[])?;
            cub = move || {
                let figures = parse(&output(
                    Command::new(folder.path().join("peer")).args([log2n.to_string(), device.to_string()]),
                )?);
                Ok(len as f64 / 1e9 / figures.get("cub sort-u32").context("CUB gave no figure")?)
            };
            (Some(&cub), None)
        }
        None if info.kind == DeviceKind::Cpu => (Some(&unstable), Some(&stable)),
        None => bail!("there are peers for CPUs and CUDA, but none for {}: give --alone", info.backend),
    };

    println!(
        "{space}, 2^{log2n} u32, in millions of keys a second\n\n               einkorn      peer   speed"
    );
    compare(&space, "sort", size, radix_peer, |keys| sort(&space, keys))?;
    let mut sorter = Sorter::new();
    compare(&space, "Sorter::sort", size, radix_peer, |keys| sorter.sort(&space, keys))?;
    drop(sorter);
    if options.comparator {
        compare(&space, "sort_by", size, merge_peer, |keys| {
            sort_by(&space, keys, &device_fn!(|a: u32, b: u32| a < b))
        })?;
    }
    graphs(&space)
}
