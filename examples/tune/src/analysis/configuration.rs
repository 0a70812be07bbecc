//! A configuration for a new task, from the best of others: GPTune's second kind of transfer.

use einkorn::AnySpace;

use crate::model::{Process, Series, Smoothness, Warp, squared_distance};
use crate::problem::Domain;
use crate::{Result, Values};

/// The place that a process for each parameter predicts, from pairs of a task and its best configuration. Where tasks
/// cannot be compared, the first pair's.
pub(crate) fn predicted_place(
    space: &AnySpace,
    domain: &Domain,
    bests: &[(&Values, &Values)],
    task: &Values,
) -> Result<Option<Vec<f64>>> {
    let tasks = Domain::spanning([task].into_iter().chain(bests.iter().map(|own| own.0)));
    let known: Vec<_> =
        bests.iter().filter_map(|(task, best)| tasks.features_of(task).zip(domain.place(best))).collect();
    let here = tasks.features_of(task).unwrap_or_default();
    let nearest =
        known.iter().min_by(|a, b| squared_distance(&a.0, &here).total_cmp(&squared_distance(&b.0, &here)));
    match nearest {
        None => return Ok(bests.iter().find_map(|(_, best)| domain.place(best))),
        Some((there, place)) if *there == here || known.len() == 1 => return Ok(Some(place.clone())),
        Some(_) => {}
    }
    let predict = |target: &dyn Fn(&[f64]) -> f64| {
        let series: Series = known.iter().map(|(task, place)| (task.clone(), target(place))).collect();
        if series.values.iter().all(|&value| value == series.values[0]) {
            return Ok(series.values[0]);
        }
        let warp = Warp::candidates(&series.values)[0];
        let process = Process::fitted(space, Smoothness::Trend, series.map(|value| warp.apply(value)))?;
        Result::<_>::Ok(warp.invert(process.means(std::slice::from_ref(&here))?[0]))
    };
    let mut place = Vec::new();
    for (axis, parameter) in domain.0.values().enumerate() {
        if parameter.unordered().is_none() {
            place.push(predict(&|best| best[axis])?.clamp(0.0, 1.0));
            continue;
        }
        // The category that is likeliest to be the best.
        let mut votes = Vec::new();
        for (_, candidate) in &known {
            votes.push((predict(&|best| f64::from(best[axis] == candidate[axis]))?, candidate[axis]));
        }
        place.extend(votes.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, at)| at));
    }
    Ok(Some(place))
}
