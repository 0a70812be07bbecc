//! What one rank can show, and so needs no MPI.

use einkorn::Result;
use einkorn::prelude::*;
use einkorn::random::Philox;
use einkorn_distributed::{
    Blocks, Communicator, Compressor, DeepCompression, GradientExchange, Halo, Sparse, Threshold,
};
use einkorn_test_support::{seeded, spaces};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

fn check<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value) -> Result<()>) {
    TestRunner::new(seeded(9, cases))
        .run(&strategy, |value| test(value).map_err(|error| TestCaseError::fail(error.to_string())))
        .unwrap();
}

fn thresholds() -> impl Strategy<Value = Threshold> {
    prop_oneof![
        (0.0..3.0_f32).prop_map(Threshold::Constant),
        (0.001..1.0).prop_map(Threshold::TopK),
        Just(Threshold::TopK(1.0))
    ]
}

#[test]
fn what_is_sent_and_the_residual_are_the_input() {
    let spaces = spaces();
    let number = prop_oneof![-4.0..4.0_f32, -1e30..1e30_f32, Just(0.0), Just(1.0)];
    let rounds = prop_oneof![0..70_usize, 1000..3000_usize]
        .prop_flat_map(move |len| vec((vec(number.clone(), len), thresholds()), 1..4));
    check(48, rounds, |rounds| {
        let len = rounds[0].0.len();
        let mut messages = Vec::new();
        for space in &spaces {
            let mut compressor = Compressor::new(space, len)?;
            let mut owed = vec![0.0; len];
            let mut own = Vec::new();
            for (input, threshold) in &rounds {
                owed.iter_mut().zip(input).for_each(|(owed, input)| *owed += input);
                own.push(
                    compressor
                        .compress(space, &View::from_slice(space, "x", [len], input)?, *threshold)?
                        .to_bytes()?,
                );
                let message = Sparse::from_bytes(space, &own[own.len() - 1])?;
                let mut sum = compressor.residual().to_space(space)?;
                message.add_to(space, sum.view_mut())?;
                assert_eq!(sum.to_vec()?, owed);

                let entries = message.entries()?;
                let residual = compressor.residual().to_vec()?;
                match *threshold {
                    Threshold::Constant(least) => assert!(
                        entries.iter().map(|entry| entry.0).eq((0..len).filter(|&at| owed[at].abs() > least))
                    ),
                    Threshold::TopK(fraction) => {
                        assert!(entries.len() <= 2 * (fraction * len as f64).ceil() as usize)
                    }
                    _ => unreachable!(),
                }
                assert!(
                    entries
                        .iter()
                        .all(|&(at, value)| value == owed[at] && value != 0.0 && residual[at] == 0.0)
                );
                owed = residual;
            }
            assert!(
                compressor
                    .flush(space)?
                    .entries()?
                    .into_iter()
                    .eq(owed.into_iter().enumerate().filter(|entry| entry.1 != 0.0))
            );
            assert_eq!(compressor.residual().to_vec()?, vec![0.0; len]);
            messages.push(own);
        }
        assert!(messages.iter().all(|own| *own == messages[0]), "the spaces differ");
        Ok(())
    });
}

#[test]
fn top_k_sends_the_largest_and_about_as_many_as_asked() -> Result<()> {
    let space = Serial::new();
    let len = 200_000;
    let mut kept = 0;
    let mut x = View::zeros(&space, "x", [len])?;
    let mut random = Philox::new(1, 0);
    let mut compressor = Compressor::new(&space, len)?;
    for _ in 0..50 {
        random.fill_normal(&space, x.view_mut(), 0.0, 1.0)?;
        let entries = compressor.compress(&space, &x, Threshold::TopK(0.001))?.entries()?;
        let least = entries.iter().map(|entry| entry.1.abs()).fold(f32::INFINITY, f32::min);
        assert!(compressor.residual().iter().all(|left| left.abs() < least));
        kept += entries.len();
    }
    assert!((8500..11_500).contains(&kept), "{kept}");

    let x = View::from_slice(&space, "x", [4], &[1.0, f32::NAN, -3.0, 2.0])?;
    let sent = Compressor::new(&space, 4)?.compress(&space, &x, Threshold::TopK(0.5))?.entries()?;
    assert!(matches!(sent[..], [(1, nan), (2, -3.0)] if nan.is_nan()), "{sent:?}");
    Ok(())
}

#[test]
fn a_crowd_at_the_threshold_keeps_no_larger_entry_out() -> Result<()> {
    for (space, larger) in
        spaces().into_iter().flat_map(|space| [1, 150, 700].map(|larger| (space.clone(), larger)))
    {
        let x = View::from_fn(&space, "x", [10_000], |[at]| {
            if at + larger >= 10_000 { (at / 400) as f32 } else { 1.0 }
        })?;
        let mut compressor = Compressor::new(&space, 10_000)?;
        let entries = compressor.compress(&space, &x, Threshold::TopK(0.01))?.entries()?;
        let least = entries.iter().map(|entry| entry.1).fold(f32::INFINITY, f32::min);
        assert!(
            (100..=200).contains(&entries.len())
                && compressor.residual().to_vec()?.iter().all(|&left| left <= least),
            "{larger}"
        );
    }
    Ok(())
}

#[test]
fn a_gradient_whose_squares_overflow_is_clipped() -> Result<()> {
    let space = Serial::new();
    let mut settings = DeepCompression::new(1.0);
    settings.clip = Some(5.0);
    let mut gradient = View::from_slice(&space, "gradient", [2], &[3e30, -4e30])?;
    GradientExchange::new(&space, 2, settings)?.average(
        &Communicator::solo(),
        &space,
        gradient.view_mut(),
    )?;
    assert!((gradient[0] - 3.0).abs() < 1e-5 && (gradient[1] + 4.0).abs() < 1e-5);
    Ok(())
}

#[test]
fn a_damaged_message_is_refused() -> Result<()> {
    for space in spaces() {
        let x = View::from_fn(&space, "x", [40], |[at]| (at % 7) as f32)?;
        let whole =
            Compressor::new(&space, 40)?.compress(&space, &x, Threshold::Constant(5.0))?.to_bytes()?;
        assert_eq!(whole.len(), 12 + 8 * 5);
        let flipped = (0..8 * whole.len()).map(|bit| {
            (0..whole.len()).map(|at| whole[at] ^ (u8::from(at == bit / 8) << (bit % 8))).collect()
        });
        let cut = (0..whole.len()).map(|len| whole[..len].to_vec());
        let swapped = [&whole[..12], &whole[20..28], &whole[12..20], &whole[28..]].concat();
        for bytes in flipped.chain(cut).chain([swapped, [&whole[..], &[0; 8]].concat()]) {
            let said = Sparse::from_bytes(&space, &bytes).unwrap_err().to_string();
            assert!(said.starts_with("a compressed message is damaged: "), "{said}");
        }
        let short = Sparse::from_bytes(&space, &whole)?
            .add_to(&space, View::zeros(&space, "short", [39])?.view_mut());
        assert!(short.unwrap_err().to_string().contains("a vector of 40"));
    }
    Ok(())
}

#[test]
fn the_warm_up_divides_the_share_by_four() {
    let mut settings = DeepCompression::new(0.001);
    settings.warm_up = 8;
    assert_eq!(
        [0, 1, 2, 5, 7, 8].map(|step| settings.fraction_at(step)),
        [0.25, 0.25, 0.0625, 0.015_625, 0.003_906_25, 0.001]
    );
    settings.fraction = 0.5;
    assert_eq!(settings.fraction_at(0), 0.5);
}

#[test]
fn momentum_is_applied_before_the_choice_and_masked_after_it() -> Result<()> {
    for space in spaces() {
        let mut settings = DeepCompression::new(0.5);
        settings.momentum = 0.5;
        let mut exchange = GradientExchange::new(&space, 2, settings)?;
        let mut step = || {
            let mut gradient = View::from_slice(&space, "gradient", [2], &[4.0, 1.0])?;
            let sent = exchange.average(&Communicator::solo(), &space, gradient.view_mut())?;
            assert_eq!((sent.entries, sent.bytes), (1, 20));
            gradient.to_vec()
        };
        assert_eq!([step()?, step()?, step()?, step()?], [[4.0, 0.0], [4.0, 0.0], [0.0, 4.25], [10.0, 0.0]]);
        assert_eq!(
            [exchange.velocity().to_vec()?, exchange.compressor().residual().to_vec()?],
            [[0.0, 1.0]; 2]
        );
    }
    Ok(())
}

#[test]
fn bad_settings_are_refused() -> Result<()> {
    let space = Serial::new();
    let x = View::zeros(&space, "x", [3])?;
    for threshold in [
        Threshold::Constant(-1.0),
        Threshold::Constant(f32::NAN),
        Threshold::TopK(0.0),
        Threshold::TopK(1.5),
        Threshold::TopK(f64::NAN),
    ] {
        assert!(Compressor::new(&space, 3)?.compress(&space, &x, threshold).is_err(), "{threshold:?}");
    }
    assert!(Compressor::new(&space, 4)?.compress(&space, &x, Threshold::TopK(0.5)).is_err());
    assert!(Compressor::new(&space, 1 << 32).is_err());
    assert_eq!(
        Compressor::new(&space, 3)?.compress(&space, &x, Threshold::TopK(f64::MIN_POSITIVE))?.kept(),
        0
    );
    for change in
        [|s: &mut DeepCompression| s.momentum = 1.0, |s: &mut DeepCompression| s.clip = Some(f32::NAN)]
    {
        let mut settings = DeepCompression::new(0.1);
        change(&mut settings);
        assert!(GradientExchange::new(&space, 3, settings).is_err());
    }
    assert!(Blocks::with_grid([3, 3], [4, 1]).is_err() && Blocks::with_grid([3, 3], [0, 1]).is_err());
    Ok(())
}

#[test]
fn blocks_cover_the_box_once_and_evenly() {
    check(256, ([0..9_usize, 1..9, 1..9], 1..40_usize), |(extents, ranks)| {
        let blocks = Blocks::new(extents, ranks);
        let mut owners = View::<u8, 3, _>::zeros(&Serial::new(), "owners", extents)?;
        for rank in 0..ranks {
            let block = blocks.block(rank);
            assert!(owners.subview(block.clone())?.iter().all(|&owned| owned == 0));
            owners.subview_mut(block.clone())?.fill(1)?;
            assert!(
                rank >= blocks.count()
                    || (0..3).all(|k| block[k].len().abs_diff(extents[k] / blocks.grid()[k]) <= 1)
            );
            let next = blocks.neighbour(rank, [0, 1, 0]);
            assert!(next.is_none_or(|next| blocks.block(next)[1].start == block[1].end
                && blocks.neighbour(next, [0, -1, 0]) == Some(rank)));
        }
        assert!(owners.iter().all(|&owned| owned == 1) && blocks.count() <= ranks);
        assert!(blocks.count() == ranks || extents.iter().all(|&extent| extent < ranks));
        Ok(())
    });
    assert_eq!((Blocks::new([512; 3], 1000).grid(), Blocks::new([64, 64], 6).grid()), ([10; 3], [3, 2]));
}

#[test]
fn one_rank_is_its_own_neighbour() -> Result<()> {
    let world = Communicator::solo();
    let mut x = [0, 1, 2, 3, 0];
    Halo::new(&world, Blocks::new([3], 1).periodic([true]), [1])?.exchange(ViewMut::new(
        "x",
        [5],
        &mut x,
    )?)?;
    assert_eq!(x, [3, 1, 2, 3, 1]);
    assert_eq!(
        (world.all_to_all(&[x.to_vec()])?, world.all_gather_slices(&x)?),
        (vec![x.to_vec()], vec![x.to_vec()])
    );
    assert_eq!((world.reduce(2, Sum)?, world.bytes_sent()), (2, 0));
    Ok(())
}
