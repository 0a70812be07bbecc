//! Snapshots of the IR before and after each pass. With `EINKORN_SAVE_SNAPSHOTS=1`, the test writes them anew.

use std::path::Path;

use einkorn::Result;
use einkorn::prelude::*;

use crate::dump::files;
use crate::{Outcome, child, printed};

#[device]
fn halve(x: u32, limit: u32) -> u32 {
    let mut x = x;
    while x > limit {
        x /= 2;
    }
    x
}

/// Each label is the name of a pass, and then what the kernel shows of it.
pub fn play(space: &AnySpace) -> Result<()> {
    let n = 8;
    let x = View::from_elem(space, "x", [n], 1_u32)?;
    let mut y = View::<u32, 1, _>::zeros(space, "y", [n])?;

    let overwritten = kernel!(|team: Team| {
        let mut whole = team.scratch::<u32>(n);
        let mut half = team.scratch::<u32>(n);
        team.parallel_for(0..n, |k| whole[k] = 1);
        team.parallel_for(0..n / 2, |k| half[k] = 1);
    });
    space.parallel_for("dead-stores fills", Teams::new(1), overwritten)?;

    space.parallel_for("summaries calls", 0..n, kernel!(|i| y[i] = halve(x[i], 3)))?;

    let flags = y.atomic();
    let waiting = kernel!(|i| while flags.load(i) == 0 {});
    space.parallel_for("polling atomics", 0..n, waiting)?;

    let counted = kernel!(|i| {
        for k in 0..4 {
            y[i] += x[k] / 3;
        }
    });
    space.parallel_for("cost loops", 0..n, counted)?;

    space.parallel_for("bounds affine", 0..n / 2, kernel!(|i| y[i] = x[2 * i + 1] + x[x[i] as usize]))?;

    let gathers = kernel!(|i| {
        let mut sum = 0;
        for k in 0..n {
            sum += x[x[k] as usize];
        }
        y[i] = sum;
    });
    space.parallel_for("bounds deferred", 0..n, gathers)?;

    let staged = kernel!(|team: Team| {
        let mut a = team.scratch::<u32>(8);
        let mut b = team.scratch::<u32>(8);
        team.parallel_for(0..8, |k| a[k] = x[k]);
        team.parallel_for(0..8, |k| b[k] = 2);
        team.single(|| y[team.league_rank()] = a[0] + b[7]);
    });
    space.parallel_for("barriers tiles", Teams::new(n), staged)
}

pub fn each_pass_matches_its_snapshot() -> Outcome {
    let dump = tempfile::tempdir()?;
    let mut command = child("passes", "serial");
    // The vendors' compilers would only add the registers that each kernel takes.
    for variable in ["EINKORN_DUMP", "EINKORN_NVRTC", "EINKORN_HIPRTC"] {
        command.env(variable, dump.path());
    }
    printed(command.output()?);

    let snapshots = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/process/snapshots");
    let mut names = Vec::new();
    for (_, listing) in files(dump.path())?.into_iter().filter(|(name, _)| name.ends_with(".ir")) {
        let label = listing.split('"').nth(1).ok_or("no label")?;
        let (pass, _) = label.split_once(' ').ok_or("no pass")?;
        let stages: Vec<_> = listing.split("\n// After ").skip(1).collect();
        let pair = stages.windows(2).find(|pair| pair[1].starts_with(pass));
        let pair = pair.ok_or_else(|| format!("the pass leaves `{label}` as it is"))?;
        // Without the lines of the source, a kernel can move in this file.
        let text = format!("// After {}\n// After {}", pair[0], pair[1]);
        let text: String = text.lines().flat_map(|line| line.split("  // ").take(1).chain(["\n"])).collect();

        let name = format!("{}.ir", label.replace(' ', "-"));
        if std::env::var_os("EINKORN_SAVE_SNAPSHOTS").is_some() {
            std::fs::write(snapshots.join(&name), &text)?;
        }
        let kept = std::fs::read_to_string(snapshots.join(&name)).unwrap_or_default();
        assert!(text == kept, "{name} differs. If this is right, set EINKORN_SAVE_SNAPSHOTS=1:\n{text}");
        names.push(name);
    }
    names.sort();
    assert_eq!(names, Vec::from_iter(files(&snapshots)?.into_keys()), "each snapshot has a kernel");
    Ok(())
}
