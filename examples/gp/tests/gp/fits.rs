//! The search for parameters.

use einkorn_gp::{
    Covariance, Fit, Fitted, Kernel, Lcm, Observations, Points, Posterior, Result, Stationary, Table,
};
use einkorn_test_support::spaces;

use crate::samples::{observations, reference, serial, wave};

fn fit(kernel: Kernel, observations: &Observations) -> Result<(Stationary, Fitted)> {
    let mut covariance = Stationary::guess(kernel, observations);
    let fitted = Fit::new().run(&serial(), &mut covariance, observations, |_| ())?;
    Ok((covariance, fitted))
}

#[test]
fn the_diabetes_fit_reaches_scikit_learns_within_its_bounds() -> Result<()> {
    let table = Table::read(reference("matern52_diabetes/train.csv"), &[])?;
    let observations = Observations::new(table.points(&table.names()[..10], None)?, table.numbers("y")?)?;
    let fit = Fit::new()
        .restarts(0)
        .bounds("variance", 1.0, 1e7)
        .bounds("lengthscale", 0.01, 1e5)
        .bounds("noise", 1.0, 1e5);
    for space in spaces() {
        let mut covariance = Stationary::guess(Kernel::Matern52, &observations);
        let fitted = fit.run(&space, &mut covariance, &observations, |_| ())?;
        assert!(fitted.log_marginal_likelihood >= -2166.86 && fitted.converged, "{fitted:?} on {space:?}");
        assert!(covariance.lengthscales.iter().all(|scale| (0.01..=1e5).contains(scale)), "{covariance:?}");
        assert_eq!(
            Posterior::new(&space, &covariance, &observations)?.log_marginal_likelihood(),
            fitted.log_marginal_likelihood
        );
    }
    Ok(())
}

#[test]
fn units_do_not_matter() -> Result<()> {
    let plain = observations(3, [60, 2, 1], 0.1);
    let (found, fitted) = fit(Kernel::Rbf, &plain)?;
    assert!(
        (found.noise.sqrt() - 0.1).abs() < 0.03 && found.lengthscales[1] > 10.0 * found.lengthscales[0],
        "{found:?}"
    );
    for unit in [1e-60, 1e-9, 1e12, 1e90] {
        let coordinates =
            plain.points().coordinates().chunks(2).flat_map(|point| [point[0] * unit, 1e6 + point[1]]);
        let scaled = Observations::new(
            Points::new(2, coordinates.collect())?,
            plain.targets().iter().map(|y| y * unit).collect(),
        )?;
        let likelihood = fit(Kernel::Rbf, &scaled)?.1.log_marginal_likelihood + 60.0 * unit.ln();
        assert!(
            (likelihood - fitted.log_marginal_likelihood).abs() < 1e-3,
            "{likelihood} in units of {unit}"
        );
    }
    Ok(())
}

#[test]
fn a_far_point_does_not_hide_the_signal() -> Result<()> {
    let near = observations(6, [60, 1, 1], 0.05);
    let points = Points::new(1, [near.points().coordinates(), &[99_999.0]].concat())?;
    let (found, _) = fit(Kernel::Matern52, &Observations::new(points, [near.targets(), &[0.3]].concat())?)?;
    assert!(found.noise < 0.01, "{found:?}");
    Ok(())
}

#[test]
fn exact_data_leaves_some_variance() -> Result<()> {
    let line: Vec<_> = (0..20).map(f64::from).collect();
    let observations = Observations::new(Points::new(1, line.clone())?, line)?;
    let between = Points::new(1, (0..100).map(|k| 0.19 * f64::from(k)).collect())?;
    let prediction = Posterior::with_jitter(&serial(), &fit(Kernel::Rbf, &observations)?.0, &observations)?
        .predict(&between)?;
    assert!(prediction.variance.iter().all(|&variance| variance > 0.0 && variance < 1e-4), "{prediction:?}");
    Ok(())
}

#[test]
fn degenerate_data_is_fitted() -> Result<()> {
    let cases: [(&[f64], &[f64]); 5] = [
        (&[1.0], &[2.0]),
        (&[1.0, 2.0, 3.0], &[0.0; 3]),
        (&[1.0, 2.0, 3.0], &[5.0; 3]),
        (&[4.0; 3], &[1.0, 2.0, 3.0]),
        (&[1.0, 1.0, 2.0], &[3.0, 3.0, 1.0]),
    ];
    for (x, y) in cases {
        let observations = Observations::new(Points::new(1, x.into())?, y.into())?;
        assert!(fit(Kernel::Rbf, &observations)?.1.log_marginal_likelihood.is_finite(), "{observations:?}");
    }
    Ok(())
}

#[test]
fn a_task_learns_from_one_that_mirrors_it() -> Result<()> {
    // Task 1 is seen only below 0.5.
    let all = observations(4, [90, 1, 2], 0.02);
    let kept =
        || (0..90).filter(|&row| all.points().tasks()[row] == 0 || all.points().coordinates()[row] < 0.5);
    let points = Points::new(1, kept().map(|row| all.points().coordinates()[row]).collect())?;
    let points = points.with_tasks(kept().map(|row| all.points().tasks()[row]).collect())?;
    let observations = Observations::new(points, kept().map(|row| all.targets()[row]).collect())?;

    let mut lcm = Lcm::guess(2, 2, &observations)?;
    Fit::new().run(&serial(), &mut lcm, &observations, |_| ())?;
    let unseen = Posterior::new(&serial(), &lcm, &observations)?
        .predict(&Points::new(1, vec![0.95])?.with_tasks(vec![1])?)?;
    assert!(
        (unseen.mean[0] - wave(&[0.95], 1)).abs() < 0.05 && lcm.variance == [1.0; 2],
        "{unseen:?} from {lcm:?}"
    );
    Ok(())
}

#[test]
fn bounds_hold_and_bad_ones_change_nothing() -> Result<()> {
    let observations = observations(5, [30, 11, 1], 0.1);
    let mut covariance = Stationary::guess(Kernel::Matern32, &observations);
    let fit = Fit::new()
        .restarts(1)
        .bounds("lengthscale", 2.0, 3.0)
        .bounds("lengthscale_1", 7.0, 7.0)
        .bounds("noise", 0.0, 0.0);
    let mut seen = Vec::new();
    let fitted = fit.run(&serial(), &mut covariance, &observations, |progress| seen.push(progress))?;
    assert_eq!((covariance.lengthscales[1], covariance.noise), (7.0, 0.0));
    assert!(
        (covariance.lengthscales[0] - 2.0).abs() < 1e-12 && covariance.lengthscales[10] <= 3.0,
        "{covariance:?}"
    );
    assert!(
        fitted.on_bounds.contains(&"lengthscale_0".to_owned())
            && !fitted.on_bounds.contains(&"noise".to_owned())
    );
    assert!(
        seen.is_sorted_by_key(|progress| progress.log_marginal_likelihood)
            && seen.len() as u64 == fitted.evaluations
    );
    assert!(
        !Fit::new()
            .restarts(0)
            .iterations(1)
            .run(&serial(), &mut covariance, &observations, |_| ())?
            .converged
    );

    let before = covariance.parameters();
    for (name, low, high, cause) in [
        ("length", 1.0, 2.0, "no parameter `length`"),
        ("noise", 2.0, 1.0, "in order"),
        ("variance", 0.0, 1.0, "positive"),
        ("variance", 1e300, 1e300, "`variance` is 1e300"),
    ] {
        let error = Fit::new()
            .bounds(name, low, high)
            .run(&serial(), &mut covariance, &observations, |_| ())
            .unwrap_err();
        assert!(error.to_string().contains(cause) && covariance.parameters() == before, "{error}");
    }
    Ok(())
}

#[test]
fn a_prior_draws_the_fit_to_where_its_slope_cancels_the_likelihoods() -> Result<()> {
    let data = observations(5, [12, 1, 1], 0.1);
    let mut covariance = Stationary::guess(Kernel::Matern52, &data);
    let fitted = Fit::new().prior("lengthscale", 3.0, 0.5).run(&serial(), &mut covariance, &data, |_| ())?;
    let pull = (covariance.lengthscales[0] / 3.0).ln() / 0.25;
    let posterior = Posterior::owning(&serial(), Box::new(covariance), &data)?;
    assert_eq!(posterior.log_marginal_likelihood(), fitted.log_marginal_likelihood);
    assert_eq!(posterior.mean(data.points())?, posterior.predict(data.points())?.mean);
    let slope = posterior.into_gradient()?[1];
    assert!(pull < -1.0 && (slope - pull).abs() < 1e-3, "{slope} and {pull}");

    for (name, median, deviation) in [("noise", 0.0, 1.0), ("noise", 1.0, 0.0), ("nose", 1.0, 1.0)] {
        let mut covariance = Stationary::guess(Kernel::Rbf, &data);
        let refusal =
            Fit::new().prior(name, median, deviation).run(&serial(), &mut covariance, &data, |_| ());
        assert!(refusal.unwrap_err().to_string().contains(name));
    }
    Ok(())
}
