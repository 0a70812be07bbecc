//! Counter-based random numbers. The seeds are fixed, and each statistic may be off by 5 standard errors.

use einkorn::Result;
use einkorn::prelude::*;
use einkorn::random::{Philox, philox4x32_10};

use crate::support::{agrees, evaluate, fault, noise};

crate::cases![
    philox_gives_the_published_answers,
    a_stream_is_the_blocks_in_order,
    uniform_streams_match_plain_rust[F64],
    uniform_numbers_have_the_right_statistics,
    integers_below_a_bound_have_no_bias,
    normal_numbers_have_the_right_statistics[F64],
    fills_do_not_depend_on_the_layout[F64],
];

fn philox_gives_the_published_answers<E: ExecutionSpace>(space: &E) -> Result<()> {
    // The known answers that the algorithm's authors publish with Random123.
    let inputs = [
        ([0; 4], [0; 2]),
        ([u32::MAX; 4], [u32::MAX; 2]),
        ([0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344], [0xa409_3822, 0x299f_31d0]),
    ];
    let answers = [
        [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8],
        [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd],
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
    ];
    assert_eq!(evaluate!(space, inputs, |(counter, key)| philox4x32_10(counter, key)), answers);
    Ok(())
}

fn a_stream_is_the_blocks_in_order<E: ExecutionSpace>(space: &E) -> Result<()> {
    let seed = 0x0123_4567_89ab_cdef;
    let stream = 0xfedc_ba98_7654_3210;
    let word = |position: u128| {
        let block = (position / 4) as u64;
        let counter = [block as u32, (block >> 32) as u32, 0x7654_3210, 0xfedc_ba98];
        philox4x32_10(counter, [0x89ab_cdef, 0x0123_4567])[(position % 4) as usize]
    };
    let skips = (0..10).chain([(1 << 34) - 1, u64::MAX]);
    let inputs: Vec<_> =
        skips.flat_map(|skip| (0..18).map(move |k| ([0, 1, u32::MAX][k % 3], k as u32 / 3, skip))).collect();
    agrees!(
        space,
        inputs,
        |(substream, drawn, skip)| {
            let mut random = Philox::new(seed, stream).substream(substream);
            for _ in 0..drawn {
                random.next_u32();
            }
            random.skip(skip);
            (random.next_u32(), random.next_u64())
        },
        {
            let at = (u128::from(substream) << 34) + u128::from(drawn) + u128::from(skip);
            (word(at), u64::from(word(at + 1)) | u64::from(word(at + 2)) << 32)
        }
    );
    Ok(())
}

fn uniform_streams_match_plain_rust<E: ExecutionSpace>(space: &E) -> Result<()> {
    // Generators are elements too, and these have drawn a word already.
    let inputs: Vec<_> = (noise(500).into_iter().enumerate())
        .map(|(k, bits)| {
            let mut random = Philox::new(bits, k as u64);
            random.next_u32();
            (random, (bits >> (k % 64)).max(1))
        })
        .collect();
    agrees!(space, inputs, |(start, bound)| {
        let mut random = start;
        let floats: (f32, f64, bf16) = (random.uniform(), random.uniform(), random.uniform());
        (floats, random.below(bound), random.below(7_i8), random.next_u32())
    });
    Ok(())
}

#[track_caller]
fn assert_mean(what: &str, values: impl Iterator<Item = f64>, mean: f64, variance: f64) {
    let (count, sum) = values.fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    let errors = (sum / count - mean) / (variance / count).sqrt();
    assert!(
        errors.abs() < 5.0,
        "{what} is {}, which is {errors:.1} standard errors from {mean}",
        sum / count
    );
}

/// Pearson's test that each bin is as likely. A fit that is too good fails too.
#[track_caller]
fn assert_even(what: &str, bins: usize, values: impl Iterator<Item = usize>) {
    let mut counts = vec![0.0; bins];
    values.for_each(|bin| counts[bin] += 1.0);
    let expected = counts.iter().sum::<f64>() / bins as f64;
    let chi_squared = counts.iter().map(|count| (count - expected).powi(2) / expected).sum();
    assert_mean(what, [chi_squared].into_iter(), (bins - 1) as f64, 2.0 * (bins - 1) as f64);
}

fn streams() -> Vec<u64> {
    (0..20_000).collect()
}

fn uniform_numbers_have_the_right_statistics<E: ExecutionSpace>(space: &E) -> Result<()> {
    let draws: Vec<[f32; 5]> = evaluate!(space, streams(), |stream| {
        let mut random = Philox::new(1, stream);
        let (mut next_stream, mut next_seed) = (Philox::new(1, stream + 1), Philox::new(2, stream));
        let mut next_step = random.substream(1);
        [random.uniform(), random.uniform(), next_stream.uniform(), next_seed.uniform(), next_step.uniform()]
    });
    assert!(draws.as_flattened().iter().all(|x| (0.0..1.0).contains(x)));
    let first = || draws.iter().map(|draw| f64::from(draw[0]));
    assert_mean("the mean", first(), 0.5, 1.0 / 12.0);
    assert_mean("the variance", first().map(|x| (x - 0.5).powi(2)), 1.0 / 12.0, 1.0 / 180.0);
    assert_even("the histogram", 256, first().map(|x| (x * 256.0) as usize));
    for (k, neighbour) in ["draw", "stream", "seed", "substream"].into_iter().enumerate() {
        let cells = draws.iter().map(|draw| (draw[0] * 16.0) as usize * 16 + (draw[k + 1] * 16.0) as usize);
        assert_even(&format!("the histogram against the next {neighbour}"), 256, cells);
    }
    Ok(())
}

fn integers_below_a_bound_have_no_bias<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut draws = View::<u64, 1, _>::zeros(space, "draws", [20_000])?;
    let mut draw = |bound: u64| {
        let kernel = kernel!(|i| {
            let mut random = Philox::new(3, i as u64);
            draws[i] = random.below(bound);
        });
        space.parallel_for("draw", 0..20_000, kernel).and_then(|()| draws.to_vec())
    };
    // Without the retry, a multiple of 3 would be twice as likely. By a remainder, the lowest third would.
    for bound in [3 << 30, 3 << 62, 48] {
        let cells = draw(bound)?.into_iter().map(|n| (n / (bound / 16) * 3 + n % 3) as usize);
        assert_even(&format!("the histogram below {bound}"), 48, cells);
    }
    assert!(draw(1)?.iter().all(|&n| n == 0));
    assert!(fault(space, draw(0)).to_string().contains("`below` needs a bound above 0"));
    Ok(())
}

fn normal_numbers_have_the_right_statistics<E: ExecutionSpace>(space: &E) -> Result<()> {
    let draws: Vec<[f64; 4]> = evaluate!(space, streams(), |stream| {
        let mut random = Philox::new(4, stream);
        let ((a, b), (c, d)) = (random.normal_pair::<f64>(), random.normal_pair::<f32>());
        [a, b, c.into(), d.into()]
    });
    for (k, partner) in [(0, 1), (1, 0), (2, 3), (3, 2)] {
        let values = || draws.iter().map(|draw| draw[k]);
        assert_mean("the mean", values(), 0.0, 1.0);
        assert_mean("the variance", values().map(|x| x * x), 1.0, 2.0);
        assert_mean("the fourth moment", values().map(|x| x.powi(4)), 3.0, 96.0);
        assert_mean("the covariance", draws.iter().map(|draw| draw[k] * draw[partner]), 0.0, 1.0);
        for (limit, share) in [(-2.0, 0.022_75), (-1.0, 0.158_66), (0.5, 0.691_46), (3.0, 0.998_65)] {
            let below = values().map(|x| f64::from(x < limit));
            assert_mean(&format!("the share below {limit}"), below, share, share * (1.0 - share));
        }
    }
    for (stream, draw) in draws.iter().enumerate() {
        let host: f64 = Philox::new(4, stream as u64).normal();
        assert!(
            (draw[0] - host).abs() <= 1e-14 * host.abs(),
            "{} is not {host}, in stream {stream}",
            draw[0]
        );
    }
    Ok(())
}

fn fills_do_not_depend_on_the_layout<E: ExecutionSpace>(space: &E) -> Result<()> {
    // One generator runs through all the fills, so they begin at every place in a block.
    let mut random = Philox::new(5, 6);
    let mut plain = random;
    for extents in [[7, 5, 3], [1, 1, 2], [3, 0, 2], [2, 101, 1]] {
        for shape in [Shape::right(extents), Shape::left(extents), Shape::strided(extents, [2, 1000, 20])] {
            let mut x = View::<f32, 3, _>::zeros(space, "x", shape)?;
            random.fill_uniform(space, x.view_mut(), -1.0..3.0)?;
            let expected: Vec<_> = (0..x.len()).map(|_| -1.0 + 4.0 * plain.uniform::<f32>()).collect();
            assert_eq!(x.to_vec()?, expected, "for {shape:?}");

            let mut y = View::<f64, 3, _>::zeros(space, "y", shape)?;
            random.fill_normal(space, y.view_mut(), 10.0, 2.0)?;
            let pairs: Vec<[f64; 2]> = (0..y.len().div_ceil(2)).map(|_| plain.normal_pair().into()).collect();
            for (got, normal) in y.to_vec()?.into_iter().zip(pairs.as_flattened()) {
                assert!(
                    (got - (10.0 + 2.0 * normal)).abs() < 1e-13,
                    "{got} is not from {normal}, for {shape:?}"
                );
            }
        }
    }
    let mut scalar = View::<f64, 0, _>::zeros(space, "scalar", [])?;
    random.fill_uniform(space, scalar.view_mut(), 0.0..1.0)?;
    assert_eq!((scalar.to_scalar()?, random.next_u32()), (plain.uniform(), plain.next_u32()));
    Ok(())
}
