//! A position in a stream, and the distributions that are drawn from it.

use einkorn_core::{Element, Int, Real, device};

use super::philox4x32_10;

/// A random number generator for kernels and for plain Rust. It is not for cryptography.
///
/// Each seed has 2^64 independent streams, and each stream has 2^66 words of 32 bits. The words are the same on every
/// backend, and so are the uniform floats and integers that are made from them. A copy of a generator repeats the
/// original's numbers.
///
/// # Examples
/// ```
/// use einkorn::random::Philox;
///
/// let mut random = Philox::new(2024, 0);
/// let mut ahead = random;
/// ahead.skip(2);
/// let die = 1 + random.below(6);
/// let fraction: f32 = random.uniform();
/// assert!((1..=6).contains(&die) && (0.0..1.0).contains(&fraction));
/// assert_eq!(random.next_u32(), ahead.next_u32());
/// ```
#[derive(Clone, Copy, Debug, Element)]
#[einkorn(crate = einkorn_core)]
pub struct Philox {
    seed: u64,
    stream: u64,
    /// The number of the next block of four words.
    block: u64,
    /// The rest of the last block, from the front. Shifting keeps it in registers, as a subscript would not.
    words: [u32; 4],
    left: u32,
}

#[device(crate = einkorn_core)]
impl Philox {
    /// Makes a generator at the start of a stream. In a kernel, the stream is usually the index or a particle's number.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self { seed, stream, block: 0, words: [0; 4], left: 0 }
    }

    /// Returns a generator at the start of a substream, such as one for each time step.
    ///
    /// A stream has 2^32 substreams of 2^34 words each.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// let particle = einkorn::random::Philox::new(2024, 17);
    /// assert_eq!(particle.substream(3).next_u64(), particle.substream(3).next_u64());
    /// assert_ne!(particle.substream(3).next_u64(), particle.substream(4).next_u64());
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    #[must_use]
    pub fn substream(self, number: u32) -> Self {
        Self { seed: self.seed, stream: self.stream, block: u64::from(number) << 32, words: [0; 4], left: 0 }
    }

    /// Skips ahead by this many words, in constant time. The end of a stream leads back to its start.
    pub fn skip(&mut self, words: u64) {
        let within = (words % 4) as u32 + 4 - self.left;
        self.block += words / 4 + u64::from(within / 4) - 1;
        self.left = 0;
        if within % 4 != 0 {
            self.refill();
            for _ in 0..within % 4 {
                self.pop();
            }
        }
    }

    /// Draws the next word.
    pub fn next_u32(&mut self) -> u32 {
        if self.left == 0 {
            self.refill();
        }
        self.pop()
    }

    /// Draws the next two words. The first becomes the low half of the result.
    pub fn next_u64(&mut self) -> u64 {
        let low = self.next_u32();
        u64::from(self.next_u32()) << 32 | u64::from(low)
    }

    /// Draws a float from the uniform distribution over `0..1`, which leaves out 1.
    ///
    /// The result is a multiple of `T::EPSILON / 2`, and each multiple is equally likely. An `f64` takes two words, and
    /// a narrower float takes one.
    pub fn uniform<T: Real>(&mut self) -> T {
        let steps: T = if T::MANTISSA_DIGITS > 32 {
            (self.next_u64() >> (64 - T::MANTISSA_DIGITS)).cast()
        } else {
            (self.next_u32() >> (32 - T::MANTISSA_DIGITS)).cast()
        };
        steps * (T::EPSILON / (T::ONE + T::ONE))
    }

    /// Draws an integer from `0..bound` without bias, by Lemire's method.
    ///
    /// An attempt takes one word if the bound is below 2^32 and two otherwise, whatever the type. Most draws need only
    /// one attempt.
    ///
    /// # Panics
    /// Panics unless the bound is above 0 and below 2^64. In a kernel that is a fault.
    #[track_caller]
    pub fn below<T: Int>(&mut self, bound: T) -> T {
        let wide: u64 = bound.cast();
        assert!(bound > T::ZERO && wide.cast::<T>() == bound, "`below` needs a bound above 0 and below 2^64");
        if wide >> 32 == 0 {
            self.scaled::<u32, u64>(wide as u32).cast()
        } else {
            self.scaled::<u64, u128>(wide).cast()
        }
    }

    /// Draws two independent numbers from the standard normal (Gaussian) distribution, by the Box-Muller transform.
    ///
    /// Two `f64` take four words, and reach to 9.4 standard deviations. Narrower floats take two words, and reach to
    /// 6.7. The numbers pass through `ln`, `sin` and `cos`, so their last bits differ between backends.
    pub fn normal_pair<T: Real>(&mut self) -> (T, T) {
        if T::MANTISSA_DIGITS > 32 {
            box_muller(self.next_u64().cast(), self.uniform::<T>())
        } else {
            let (x, y) = box_muller(self.next_u32() as f32, self.uniform::<f32>());
            (x.cast(), y.cast())
        }
    }

    /// Draws one number from the standard normal distribution. It is the first of a [`normal_pair`](Self::normal_pair).
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// let mut random = einkorn::random::Philox::new(1, 0);
    /// let mean = (0..1000).map(|_| random.normal::<f64>()).sum::<f64>() / 1000.0;
    /// assert!(mean.abs() < 0.15);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn normal<T: Real>(&mut self) -> T {
        self.normal_pair::<T>().0
    }

    /// The high half of `bound` times a random `T`, where `W` is twice as wide.
    fn scaled<T: Int, W: Int>(&mut self, bound: T) -> T {
        loop {
            let bits: W = if T::BITS == 32 { self.next_u32().cast() } else { self.next_u64().cast() };
            let product = bits * bound.cast();
            let low: T = product.cast();
            // The first test spares nearly every draw the division.
            if low >= bound || low >= bound.wrapping_neg() % bound {
                return (product >> T::BITS).cast();
            }
        }
    }

    fn refill(&mut self) {
        let counter =
            [self.block as u32, (self.block >> 32) as u32, self.stream as u32, (self.stream >> 32) as u32];
        self.words = philox4x32_10(counter, [self.seed as u32, (self.seed >> 32) as u32]);
        self.block += 1;
        self.left = 4;
    }

    fn pop(&mut self) -> u32 {
        let [word, b, c, d] = self.words;
        self.words = [b, c, d, 0];
        self.left -= 1;
        word
    }
}

/// `bits` is a random integer as wide as `T`. All of it counts near 0, which decides how far the tails reach.
#[device(crate = einkorn_core)]
fn box_muller<T: Real>(bits: T, turn: T) -> (T, T) {
    let two = T::ONE + T::ONE;
    let range: T = (1_u64 << (T::Bits::BITS - 1)).cast::<T>() * two;
    let radius = (-two * ((bits + T::ONE / two) / range).ln()).sqrt();
    let (sin, cos) = (T::TAU() * turn).sin_cos();
    (radius * cos, radius * sin)
}
