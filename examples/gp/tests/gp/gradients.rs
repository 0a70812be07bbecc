//! Gradients against finite differences, a user's covariance against a built-in one, and what a posterior refuses.

use einkorn::prelude::*;
use einkorn::random::Philox;
use einkorn_gp::{
    Covariance, Custom, Dual, Error, Kernel, Lcm, Observations, Points, Posterior, Result, Stationary,
};
use einkorn_test_support::{seeded, spaces};
use proptest::prelude::*;

use crate::samples::{observations, serial};

#[track_caller]
pub fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let allowed = tolerance * expected.iter().fold(1.0, |largest: f64, number| largest.max(number.abs()));
    let near =
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= allowed);
    assert!(near, "{found:?} is not {expected:?}");
}

/// Moves the parameters at random, and holds each space's gradient to central differences.
pub fn check_gradient(covariance: &mut dyn Covariance, observations: &Observations, seed: u64) -> Result<()> {
    const STEP: f64 = 1e-5;
    let mut random = Philox::new(seed, 1);
    let mut moved = |(name, value): (String, f64)| {
        value * (0.5 + random.uniform::<f64>() - 1.2 * f64::from(name.starts_with("w_")))
    };
    let values: Vec<_> = covariance.parameters().into_iter().map(&mut moved).collect();
    let mut likelihood = |parameter: usize, step: f64| {
        let mut near = values.clone();
        near[parameter] *= f64::exp(step);
        covariance.set_parameters(&near)?;
        Result::<_>::Ok(Posterior::new(&serial(), covariance, observations)?.log_marginal_likelihood())
    };
    let slope = |parameter| Ok((likelihood(parameter, STEP)? - likelihood(parameter, -STEP)?) / (2.0 * STEP));
    let expected = (0..values.len()).map(slope).collect::<Result<Vec<_>>>()?;
    covariance.set_parameters(&values)?;
    for space in spaces() {
        assert_near(&Posterior::new(&space, covariance, observations)?.into_gradient()?, &expected, 1e-6);
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(1, 6))]

    #[test]
    fn each_kernel_agrees_with_finite_differences(rows in 2..110_usize, inputs in 1..7_usize, seed: u64) {
        let observations = observations(seed, [rows, inputs, 1], 0.1);
        for kernel in [Kernel::Rbf, Kernel::Matern12, Kernel::Matern32, Kernel::Matern52] {
            check_gradient(&mut Stationary::guess(kernel, &observations), &observations, seed)?;
        }
    }

    /// The last task has no observations.
    #[test]
    fn so_do_several_tasks(rows in 2..110_usize, inputs in 1..4_usize, tasks in 1..4_usize, latents in 1..4_usize, seed: u64) {
        let observations = observations(seed, [rows, inputs, tasks], 0.1);
        check_gradient(&mut Lcm::guess(tasks + 1, latents, &observations)?, &observations, seed)?;
    }

    #[test]
    fn duals_agree_with_finite_differences(a in 0.5..2.0, b in 0.5..2.0) {
        let all = |values| {
            let [a, b] = Dual::variables(values);
            (a.powf(b) + a.powi(3) * b.ln() - (1.0 - b).cos() / a + (a / 3.0 - 2.0).abs() + 2.0 / b.sin()) * (a * b).sqrt().exp() + a.powi(0)
        };
        let slope = |[da, db]: [f64; 2]| (all([a + da, b + db]).value() - all([a - da, b - db]).value()) / 2e-6;
        assert_near(&all([a, b]).slopes(), &[slope([1e-6, 0.0]), slope([0.0, 1e-6])], 1e-7);
        let plain = (a.powf(b) + a.powi(3) * b.ln() - (1.0 - b).cos() / a + (2.0 - a / 3.0) + 2.0 / b.sin()) * (a * b).sqrt().exp() + 1.0;
        assert_near(&[all([a, b]).value()], &[plain], 1e-14);
    }
}

#[device]
fn matern32(a: [f64; 2], b: [f64; 2], [variance, first, second]: [Dual<3>; 3]) -> Dual<3> {
    let s = (3.0 * (((a[0] - b[0]) / first).powi(2) + ((a[1] - b[1]) / second).powi(2))).sqrt();
    variance * (1.0 + s) * (-s).exp()
}

#[test]
fn a_users_covariance_gives_what_the_built_in_one_does() -> Result<()> {
    let (observations, test) = (observations(1, [70, 2, 1], 0.1), observations(2, [530, 2, 1], 0.0));
    let built_in =
        Stationary { kernel: Kernel::Matern32, variance: 1.3, lengthscales: vec![0.4, 0.9], noise: 0.02 };
    let parameters = [("variance", 1.3), ("lengthscale_0", 0.4), ("lengthscale_1", 0.9)];
    let custom = Custom::new(device_fn!(|a, b, p| matern32(a, b, p)), parameters, 0.02);
    assert_eq!(custom.parameters(), built_in.parameters());
    let results = |space: &AnySpace, covariance: &dyn Covariance| {
        let posterior = Posterior::new(space, covariance, &observations)?;
        let likelihood = posterior.log_marginal_likelihood();
        let prediction = posterior.predict(test.points())?;
        Result::<_>::Ok([vec![likelihood], prediction.mean, prediction.variance, posterior.into_gradient()?])
    };
    let expected = results(&serial(), &built_in)?;
    for space in spaces() {
        results(&space, &custom)?
            .iter()
            .zip(&expected)
            .for_each(|(found, expected)| assert_near(found, expected, 1e-11));
    }
    Ok(())
}

#[test]
fn each_batch_of_predictions_is_in_its_place() -> Result<()> {
    let (observations, test) = (observations(1, [40, 1, 2], 0.1), observations(2, [1100, 1, 3], 0.0));
    let observations = observations.with_prior_means(vec![0.5, -1.0, 7.0])?;
    let test = test.points();
    let covariance = Lcm::guess(3, 2, &observations)?;
    let posterior = Posterior::new(&serial(), &covariance, &observations)?;
    let all = posterior.predict(test)?;
    for row in [0, 511, 512, 1024, 1099] {
        let alone = posterior
            .predict(&Points::new(1, vec![test.coordinates()[row]])?.with_tasks(vec![test.tasks()[row]])?)?;
        assert_near(&[all.mean[row], all.variance[row]], &[alone.mean[0], alone.variance[0]], 1e-12);
    }
    assert_eq!(posterior.predict(&Points::new(1, vec![1e100])?.with_tasks(vec![2])?)?.mean, [7.0]);
    assert!(posterior.predict(&Points::new(1, Vec::new())?)?.mean.is_empty());
    Ok(())
}

#[test]
fn leaving_one_out_is_predicting_it_from_the_others() -> Result<()> {
    let all = observations(3, [25, 1, 2], 0.1);
    let covariance = Lcm::guess(2, 2, &all)?;
    let points = |rows: &[usize]| {
        let (places, tasks) =
            rows.iter().map(|&row| (all.points().coordinates()[row], all.points().tasks()[row])).unzip();
        Points::new(1, places)?.with_tasks(tasks)
    };
    let surprise = |left: usize| {
        let rows: Vec<_> = (0..25).filter(|&row| row != left).collect();
        let others = Observations::new(points(&rows)?, rows.iter().map(|&row| all.targets()[row]).collect())?;
        let guess = Posterior::new(&serial(), &covariance, &others)?.predict(&points(&[left])?)?;
        let noise = covariance.noise[all.points().tasks()[left]];
        Ok((all.targets()[left] - guess.mean[0]) / (guess.variance[0] + noise).sqrt())
    };
    let expected = (0..25).map(surprise).collect::<Result<Vec<_>>>()?;
    for space in spaces() {
        assert_near(&Posterior::new(&space, &covariance, &all)?.leave_one_out()?, &expected, 1e-9);
    }
    Ok(())
}

#[test]
fn a_repeated_point_without_noise_is_named_and_jitter_mends_it() -> Result<()> {
    let points = Points::new(1, vec![0.1, 0.5, 0.9, 0.5, 0.3])?;
    let observations =
        Observations::new(points.with_tasks(vec![1, 1, 0, 1, 0])?, vec![1.0, 2.0, 3.0, 2.0, 0.0])?;
    // The pivot rounds to either side of zero.
    for (space, step) in spaces().iter().flat_map(|space| (0..20).map(move |step| (space, step))) {
        let variance = vec![0.3 + 0.37 * f64::from(step)];
        let covariance = Lcm { noise: vec![0.0; 2], variance, ..Lcm::guess(2, 1, &observations)? };
        let outcome = Posterior::new(space, &covariance, &observations).map(drop);
        assert!(matches!(outcome, Err(Error::NotPositiveDefinite { pivot: 3, .. })), "{outcome:?}");
        assert_eq!(Posterior::with_jitter(space, &covariance, &observations)?.jitter(), 1e-12);
    }
    Ok(())
}

#[test]
fn too_many_observations_are_refused_with_their_size() -> Result<()> {
    let observations = Observations::new(Points::new(1, vec![0.0; 3_000_000])?, vec![0.0; 3_000_000])?;
    let covariance = Stationary::guess(Kernel::Rbf, &observations);
    for space in spaces() {
        let message = Posterior::new(&space, &covariance, &observations).map(drop).unwrap_err().to_string();
        assert!(message.starts_with("3000000 observations need 72024.6 GB"), "{message}");
    }
    Ok(())
}

#[test]
fn parameters_that_do_not_suit_are_refused() -> Result<()> {
    let (one, two) = (observations(1, [9, 2, 1], 0.1), observations(1, [9, 2, 2], 0.1));
    let rbf = Stationary::guess(Kernel::Rbf, &one);
    let lcm = Lcm::guess(2, 2, &two)?;
    let cases: [(&dyn Covariance, _, _); 7] = [
        (&rbf, &two, "a point has task 1"),
        (
            &Stationary { lengthscales: vec![1.0], ..rbf.clone() },
            &one,
            "is for 1 inputs, but the points have 2",
        ),
        (&Stationary { lengthscales: vec![1.0, 0.0], ..rbf.clone() }, &one, "`lengthscale_1` is 0.0"),
        (&Stationary { noise: -1.0, ..rbf.clone() }, &one, "`noise` is -1.0"),
        (&Stationary { variance: f64::NAN, ..rbf.clone() }, &one, "`variance` is NaN"),
        (&Lcm { w: vec![vec![1.0; 2], vec![1.0]], ..lcm.clone() }, &two, "`w` must be 2 lists of 2 numbers"),
        (&Lcm { variance: Vec::new(), ..lcm.clone() }, &two, "0 latent functions"),
    ];
    for (covariance, observations, cause) in cases {
        let message = Posterior::new(&serial(), covariance, observations).map(drop).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(
        Points::new(2, vec![0.0; 3]).is_err()
            && Points::new(0, Vec::new()).is_err()
            && Points::new(1, vec![f64::NAN]).is_err()
    );
    assert!(
        Observations::new(one.points().clone(), vec![0.0]).is_err()
            && one.points().clone().with_tasks(vec![256; 9]).is_err()
    );
    Ok(())
}
