//! Compressed sums.

use einkorn::Result;
use einkorn::prelude::*;
use einkorn::random::Philox;
use einkorn_distributed::{Communicator, Compressor, DeepCompression, GradientExchange, Scheme, Threshold};

crate::cases![
    sums_and_residuals_add_up_to_the_inputs,
    only_compressed_bytes_are_sent,
    all_ranks_take_the_same_steps
];

const SCHEMES: [Scheme; 2] = [Scheme::AllGather, Scheme::Ring];

#[track_caller]
fn assert_same_everywhere(world: &Communicator, x: &[f32]) -> Result<()> {
    let bits: Vec<_> = x.iter().map(|x| x.to_bits()).collect();
    assert!(world.all_gather_slices(&bits)?.iter().all(|other| *other == bits));
    Ok(())
}

/// The inputs are integers, so every sum is exact.
fn sums_and_residuals_add_up_to_the_inputs(world: &Communicator, space: &AnySpace) -> Result<()> {
    for (scheme, len) in SCHEMES.into_iter().flat_map(|scheme| [0, 2, 5003].map(|len| (scheme, len))) {
        let mut compressor = Compressor::new(space, len)?;
        let mut random = Philox::new(7, world.rank() as u64);
        let mut inputs = vec![0.0; len];
        let mut sums = vec![0.0; len];
        for threshold in [
            Threshold::TopK(0.02),
            Threshold::Constant(900.0),
            Threshold::TopK(0.3),
            Threshold::Constant(0.0),
        ] {
            let input: Vec<_> = (0..len).map(|_| random.below(2001_u32) as f32 - 1000.0).collect();
            let mut x = View::from_slice(space, "x", [len], &input)?;
            compressor.all_reduce(world, space, x.view_mut(), threshold, scheme)?;
            assert_same_everywhere(world, &x.to_vec()?)?;
            let residual = compressor.residual().to_vec()?;
            assert!(
                len < 3
                    || residual.iter().all(|&left| left == 0.0) == (threshold == Threshold::Constant(0.0))
            );

            inputs.iter_mut().zip(input).for_each(|(all, one)| *all += one);
            sums.iter_mut().zip(x.to_vec()?).for_each(|(all, one)| *all += one);
            let gone = world.all_gather_slices(
                &inputs.iter().zip(residual).map(|(all, left)| all - left).collect::<Vec<_>>(),
            )?;
            assert!(
                (0..len).all(|at| gone.iter().map(|gone| gone[at]).sum::<f32>() == sums[at]),
                "{scheme:?} {threshold:?}"
            );
        }
    }
    Ok(())
}

fn only_compressed_bytes_are_sent(world: &Communicator, space: &AnySpace) -> Result<()> {
    let len = 100_000;
    let others = world.size() - 1;
    for scheme in SCHEMES {
        let mut x = View::zeros(space, "x", [len])?;
        x.copy_from(&View::from_fn(&Serial::new(), "x", [len], |[at]| {
            Philox::new(at as u64, world.rank() as u64).uniform::<f32>()
        })?)?;
        let before = world.bytes_sent();
        let made = Compressor::new(space, len)?
            .all_reduce(world, space, x.view_mut(), Threshold::TopK(0.001), scheme)?
            .bytes;
        let sent = (world.bytes_sent() - before) as usize;
        assert!(
            (200..1700).contains(&made) && sent <= (made + 700) * others,
            "{scheme:?} made {made} bytes and sent {sent}"
        );
    }
    Ok(())
}

/// With all entries sent and no masking, it is plain momentum on the mean of the clipped gradients.
fn all_ranks_take_the_same_steps(world: &Communicator, space: &AnySpace) -> Result<()> {
    let len = 300;
    let size = world.size();
    let gradient = |rank: usize, step: usize, at: usize| {
        ((at + 5 * rank + 11 * step) as f32).sin() * if step == 1 { 0.01 } else { 1.0 }
    };
    for scheme in SCHEMES {
        let mut settings = DeepCompression::new(1.0);
        (settings.masking, settings.clip, settings.scheme) = (false, Some(5.0), scheme);
        let mut exchange = GradientExchange::new(space, len, settings)?;
        let mut velocity = vec![0.0; len];
        for step in 0..3 {
            let mut x = View::from_fn(space, "gradient", [len], |[at]| gradient(world.rank(), step, at))?;
            exchange.average(world, space, x.view_mut())?;
            let norm = |rank| (0..len).map(|at| gradient(rank, step, at).powi(2)).sum::<f32>().sqrt();
            let scales: Vec<_> = (0..size)
                .map(|rank| (5.0 / (size as f32).sqrt() / norm(rank)).min(1.0) / size as f32)
                .collect();
            for (at, (speed, found)) in velocity.iter_mut().zip(x.to_vec()?).enumerate() {
                *speed =
                    0.9 * *speed + (0..size).map(|rank| scales[rank] * gradient(rank, step, at)).sum::<f32>();
                assert!((found - *speed).abs() < 1e-5, "{found} for {speed}");
            }
            assert_same_everywhere(world, &x.to_vec()?)?;
        }
    }
    Ok(())
}
