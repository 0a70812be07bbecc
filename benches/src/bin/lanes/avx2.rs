//! The same loops by hand, one register wide, on aligned data and without checks in the inner loop.

use std::arch::x86_64::*;
use std::hint::black_box;

use crate::problems::*;

/// A matrix row's scores for 32 letters, each below 32.
#[target_feature(enable = "avx2")]
fn scores(row: &[i8; 32], letters: __m256i) -> __m256i {
    // SAFETY: the row has both halves.
    let [low, high] =
        [0, 16].map(|at| unsafe { _mm256_broadcastsi128_si256(_mm_loadu_si128(row[at..].as_ptr().cast())) });
    _mm256_blendv_epi8(
        _mm256_shuffle_epi8(low, letters),
        _mm256_shuffle_epi8(high, letters),
        _mm256_slli_epi16::<3>(letters),
    )
}

macro_rules! search {
    ($name:ident: [$lane:ty; $width:literal], $splat:ident $adds:ident $subs:ident $max:ident, $widen:expr) => {
        #[target_feature(enable = "avx2")]
        pub fn $name(search: &Search) -> impl FnMut() -> Vec<i32> {
            // The last load of 32 letters may pass the last target.
            let targets = [&search.targets[..], &[0; 32]].concat();
            move || {
                let [open, extend] = black_box(GAP).map(|cost| $splat(cost.into()));
                let floor = $splat(<$lane>::MIN);
                let mut results = Vec::with_capacity(TARGETS);
                for first in (0..TARGETS).step_by($width) {
                    let mut column = [[floor; 2]; QUERY];
                    let mut profile = [floor; 32];
                    let mut best = floor;
                    for j in 0..TARGET {
                        // SAFETY: the slice has 32 bytes.
                        let letters = unsafe {
                            _mm256_loadu_si256(targets[j * TARGETS + first..][..32].as_ptr().cast())
                        };
                        for (entry, row) in profile.iter_mut().zip(&search.matrix) {
                            *entry = $widen(scores(row, letters));
                        }
                        let mut diagonal = floor;
                        let mut f = floor;
                        for (&letter, cell) in search.query.iter().zip(&mut column) {
                            let [left, e] = *cell;
                            let h = $max($max($adds(diagonal, profile[letter as usize % 32]), e), f);
                            let opened = $subs(h, open);
                            *cell = [h, $max($subs(e, extend), opened)];
                            (diagonal, f, best) = (left, $max($subs(f, extend), opened), $max(best, h));
                        }
                    }
                    // SAFETY: any bits are integers.
                    let best = unsafe { std::mem::transmute::<__m256i, [$lane; $width]>(best) };
                    results.extend(best.map(|score| i32::from(score) - i32::from(<$lane>::MIN)));
                }
                results
            }
        }
    };
}

search!(search_bytes: [i8; 32], _mm256_set1_epi8 _mm256_adds_epi8 _mm256_subs_epi8 _mm256_max_epi8, std::convert::identity);
search!(
    search_halves: [i16; 16], _mm256_set1_epi16 _mm256_adds_epi16 _mm256_subs_epi16 _mm256_max_epi16,
    |bytes| _mm256_cvtepi8_epi16(_mm256_castsi256_si128(bytes))
);

#[target_feature(enable = "avx2")]
fn registers(values: &[f64]) -> Vec<__m256d> {
    values.as_chunks().0.iter().map(|&[a, b, c, d]| _mm256_setr_pd(a, b, c, d)).collect()
}

fn lanes(register: __m256d) -> [f64; 4] {
    // SAFETY: any bits are floats.
    unsafe { std::mem::transmute(register) }
}

#[target_feature(enable = "avx2,fma")]
pub fn adjoint(coupling: &Coupling) -> impl FnMut() -> Vec<f64> {
    let tiles = registers(&coupling.tiled(4));
    move || {
        let zero = _mm256_setzero_pd();
        let mut energies = Vec::with_capacity(ATOMS);
        // SAFETY: the scalar loop has taken each subscript with a check.
        let weight = |at: usize| _mm256_set1_pd(unsafe { *coupling.coefficients.get_unchecked(at) });
        for u in tiles.as_chunks::<2>().0.chunks(ENTRIES) {
            let mut energy = zero;
            for term in &coupling.terms {
                let mut z = [zero; 2];
                for row in 0..term.rows as usize {
                    let up = term.first[0] as usize + row * term.pitch[0] as usize;
                    let down = term.first[1] as usize - row * term.pitch[1] as usize;
                    let mut sum = [zero; 2];
                    for column in 0..term.columns as usize {
                        // SAFETY: as above.
                        let (a, b) =
                            unsafe { (u.get_unchecked(up + column), u.get_unchecked(down - column)) };
                        let weight = weight(term.coefficients[1] as usize + column);
                        sum[0] = _mm256_fmadd_pd(
                            _mm256_fmsub_pd(a[0], b[0], _mm256_mul_pd(a[1], b[1])),
                            weight,
                            sum[0],
                        );
                        sum[1] = _mm256_fmadd_pd(
                            _mm256_fmadd_pd(a[0], b[1], _mm256_mul_pd(a[1], b[0])),
                            weight,
                            sum[1],
                        );
                    }
                    let weight = weight(term.coefficients[0] as usize + row);
                    z = [_mm256_fmadd_pd(sum[0], weight, z[0]), _mm256_fmadd_pd(sum[1], weight, z[1])];
                }
                let own = u[term.entry as usize];
                energy = _mm256_add_pd(energy, _mm256_fmadd_pd(z[0], own[0], _mm256_mul_pd(z[1], own[1])));
            }
            energies.extend(lanes(energy));
        }
        energies
    }
}

#[target_feature(enable = "avx2,fma")]
pub fn tiles(product: &Panels) -> impl FnMut() -> Vec<f64> {
    let b = registers(&product.b);
    move || {
        let mut c = Vec::with_capacity(48 * PANELS * PANELS);
        for columns in product.a.as_chunks::<6>().0.chunks(DEPTH) {
            for rows in b.as_chunks::<2>().0.chunks(DEPTH) {
                let mut sums = [[_mm256_setzero_pd(); 2]; 6];
                for (column, row) in columns.iter().zip(rows) {
                    for r in 0..6 {
                        let factor = _mm256_set1_pd(column[r]);
                        sums[r] = [
                            _mm256_fmadd_pd(row[0], factor, sums[r][0]),
                            _mm256_fmadd_pd(row[1], factor, sums[r][1]),
                        ];
                    }
                }
                c.extend_from_slice(sums.map(|row| row.map(lanes)).as_flattened().as_flattened());
            }
        }
        c
    }
}
