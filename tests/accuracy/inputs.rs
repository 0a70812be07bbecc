//! Arguments at which math functions go wrong.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2, SQRT_2};

use einkorn::{Num, Real};

/// SplitMix64.
struct Seeded(u64);

impl Seeded {
    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// From -1 to 1.
    fn unit(&mut self) -> f64 {
        self.bits() as i64 as f64 / 2_f64.powi(63)
    }

    fn among<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.bits() as usize % choices.len()]
    }

    fn number<T: Real>(&mut self) -> T {
        let scale = self.among(&[0.5, 1.0, 1.0, 2.0, 4.0, 10.0, 30.0, 105.0, 175.0, 750.0, 1100.0]);
        let small = self.unit() * (-50.0 * self.unit().abs()).exp2();
        let value = match self.bits() % 8 {
            0 | 1 if size_of::<T>() == 4 => f32::from_bits(self.bits() as u32).into(),
            0 | 1 => f64::from_bits(self.bits()),
            2 => self.among(&[1.0, -1.0, 2.0, 0.5, SQRT_2, FRAC_1_SQRT_2, LN_2 / 2.0, 8.0, -3.0]) + small,
            3 => (50.0 * self.unit().abs()).exp2().round() * FRAC_PI_2,
            4 => small,
            _ => scale * self.unit(),
        };
        value.cast()
    }
}

fn edges<T: Real>() -> Vec<T> {
    let least = T::MIN_POSITIVE * <T as Real>::EPSILON;
    let ends = [least, T::MIN_POSITIVE - least, T::MIN_POSITIVE, T::MAX, T::MAX / T::from_f64(3.0)];
    // The last two are the floats that come nearest to a multiple of π/2.
    let plain = [
        0.0,
        0.5,
        1.0,
        1.5,
        2.0,
        3.0,
        10.0,
        35.0,
        171.0,
        88.72,
        89.4,
        103.9,
        709.78,
        710.4,
        745.1,
        1e-20,
        1e22,
        8_388_609.0,
        4_503_599_627_370_497.0,
        f64::INFINITY,
        f64::NAN,
        6_381_956_970_095_103.0 * 2_f64.powi(797),
        16_367_173.0 * 2_f64.powi(72),
    ];
    ends.into_iter().chain(plain.map(T::from_f64)).flat_map(|edge| [edge, -edge]).collect()
}

/// Every pair of edge values, and then so many seeded pairs.
pub fn pairs<T: Real>(count: usize) -> Vec<(T, T)> {
    let edges = edges::<T>();
    let mut seeded = Seeded(1);
    let mut pairs: Vec<_> = edges.iter().flat_map(|&x| edges.iter().map(move |&y| (x, y))).collect();
    pairs.extend((0..count).map(|k| {
        let x: T = seeded.number();
        let y = match k % 4 {
            // The power then lies anywhere in the range of floats.
            0 => T::MAX.ln() * T::from_f64(1.1 * seeded.unit()) / x.abs().ln(),
            1 => x * T::from_f64(3.0 * seeded.unit()),
            _ => seeded.number(),
        };
        (x, if k % 16 == 0 { y.round() } else { y })
    }));
    pairs
}
