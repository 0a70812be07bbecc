//! GPTuneBand's schedule, which is Hyperband's. Level 0 is the highest fidelity.

#[derive(Clone, Copy)]
pub(crate) enum Step {
    /// A new configuration at this level.
    New(usize),
    /// The best of the level below that has not been at this one.
    Promote(usize),
}

/// What a task's evaluation of this number is. Brackets go from the cheapest start to the dearest, and then again.
/// They shrink alike to suit a smaller budget.
pub(crate) fn step(number: usize, budget: usize, levels: usize, eta: u32) -> Step {
    let rungs = (0..levels).rev().flat_map(|start| {
        (0..=start).rev().map(move |level| {
            let count = (levels / (start + 1)) as u64 * u64::from(eta).pow(level as u32);
            (if level == start { Step::New(level) } else { Step::Promote(level) }, count)
        })
    });
    let share = (budget as f64 / rungs.clone().map(|(_, count)| count).sum::<u64>() as f64).min(1.0);
    let rungs = rungs.map(|(step, count)| (step, ((share * count as f64) as u64).max(1)));
    let mut left = number as u64 % rungs.clone().map(|(_, count)| count).sum::<u64>();
    let mut reached =
        rungs.skip_while(|&(_, count)| left.checked_sub(count).inspect(|&rest| left = rest).is_some());
    reached.next().map_or(Step::New(0), |(step, _)| step)
}
