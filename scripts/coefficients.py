"""Prints core/src/math/coefficients.rs. It needs mpmath, and rustfmt afterwards.

Each polynomial is a weighted least-squares fit at Chebyshev nodes, of the lowest degree that meets its tolerance.
Coefficients are rounded one at a time, and the higher ones are fitted again to make up for it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp

mp.mp.prec = 400
NODES = 160

Function = Callable[[Any], Any]


@dataclass
class Fit:
    """`weight` turns the polynomial's error into that of the whole function."""

    name: str
    meaning: str
    function: Function
    weight: Function
    low: float
    high: tuple[float, float]
    bits: tuple[int, int] = (27, 56)


def of_root(function: Function) -> Function:
    return lambda z: function(mp.sqrt(z))


def scaled_erfc(u: Any) -> Any:
    a = 3 * (1 + u) / (1 - u)
    return (1 + 2 * a) * mp.exp(a * a) * mp.erfc(a) - 1


def stirling(inverse: Any) -> Any:
    x = 1 / inverse
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


FITS = [
    Fit(
        "EXP",
        "(exp r - 1 - r) / r², for |r| up to ln 2 / 2",
        lambda r: (mp.expm1(r) - r) / r**2,
        lambda r: r * r / mp.expm1(r),
        -0.35,
        (0.35, 0.35),
    ),
    Fit(
        "LN",
        "(2 atanh s - 2s) / s³ in s², for |s| up to 3 - 2√2",
        of_root(lambda s: 2 * (mp.atanh(s) - s) / s**3),
        lambda z: z / 2,
        0,
        (0.02945, 0.02945),
    ),
    Fit(
        "LN_PAIR",
        "(2 atanh s - 2s - 2s³/3) / s⁵ in s², likewise",
        of_root(lambda s: 2 * (mp.atanh(s) - s - s**3 / 3) / s**5),
        lambda z: z * z / 2,
        0,
        (0.02945, 0.02945),
        (34, 65),
    ),
    Fit(
        "CBRT",
        "A first guess at the cube root of 1 + f, between √½ and √2",
        lambda f: mp.cbrt(1 + f),
        lambda f: 1 / mp.cbrt(1 + f),
        -0.293,
        (0.415, 0.415),
        (14, 16),
    ),
    Fit(
        "SIN",
        "(sin r - r) / r³ in r², for |r| up to π/4",
        of_root(lambda r: (mp.sin(r) - r) / r**3),
        lambda z: z,
        0,
        (0.632, 0.632),
    ),
    Fit(
        "COS",
        "(cos r - 1 + r²/2) / r⁴ in r², likewise",
        of_root(lambda r: (mp.cos(r) - 1 + r * r / 2) / r**4),
        lambda z: z * z,
        0,
        (0.632, 0.632),
    ),
    Fit(
        "ATAN",
        "(atan t - t) / t³ in t², for |t| up to ½",
        of_root(lambda t: (mp.atan(t) - t) / t**3),
        lambda z: z,
        0,
        (0.25, 0.25),
    ),
    Fit(
        "ASIN",
        "(asin t - t) / t³ in t², likewise",
        of_root(lambda t: (mp.asin(t) - t) / t**3),
        lambda z: z,
        0,
        (0.25, 0.25),
    ),
    Fit(
        "ERF",
        "erf(a) / a - 1 in a², for a up to ½",
        of_root(lambda a: mp.erf(a) / a - 1),
        lambda _: 1,
        0,
        (0.25, 0.25),
        (26, 55),
    ),
    Fit(
        "ERFC",
        "(1 + 2a) exp(a²) erfc a - 1 in (a - 3) / (a + 3), from a = ½ to where erfc underflows",
        scaled_erfc,
        lambda _: 0.8,
        -0.715,
        (0.546, 0.803),
        (26, 55),
    ),
    Fit(
        "GAMMA",
        "(ln Γ(2 + t) - (1 - γ) t) / t², for |t| up to ½",
        lambda t: (mp.loggamma(2 + t) - (1 - mp.euler) * t) / t**2,
        lambda t: t * t / mp.loggamma(2 + t),
        -0.5,
        (0.5, 0.5),
        (25, 54),
    ),
    Fit(
        "STIRLING",
        "x times what Stirling's formula lacks of ln Γ(x), in 1 / x², from x = 8",
        of_root(stirling),
        mp.sqrt,
        0,
        (1 / 64, 1 / 64),
        (29, 58),
    ),
]


def rounded(value: Any, digits: int) -> Any:
    with mp.workprec(digits):
        return +value


def polynomial(fit: Fit, digits: int, high: float, bits: int) -> list[Any]:
    angles = [mp.pi * (k + 0.5) / NODES for k in range(NODES)]
    nodes = [(fit.low + high + (high - fit.low) * mp.cos(at)) / 2 for at in angles]
    points = [(x, fit.function(x), fit.weight(x)) for x in nodes]
    moments = [mp.fsum(w * w * x**k for x, _, w in points) for k in range(60)]
    targets = [mp.fsum(w * w * y * x**k for x, y, w in points) for k in range(30)]
    for count in range(2, 30):
        found: list[Any] = []
        while len(found) < count:
            free = range(len(found), count)
            matrix = mp.matrix([[moments[i + j] for j in free] for i in free])
            known = [mp.fdot(found, moments[i:]) for i in free]
            rest = mp.matrix([targets[i] - part for i, part in zip(free, known)])
            found.append(rounded(mp.lu_solve(matrix, rest)[0], digits))
        errors = (w * (mp.fdot(found, [x**k for k in range(count)]) - y) for x, y, w in points)
        if max(map(abs, errors)) < mp.ldexp(1, -bits):
            return found
    raise ArithmeticError(f"no polynomial for {fit.name} reaches {bits} bits")


def main() -> None:
    print("//! Written by `scripts/coefficients.py`. The lowest power comes first.\n")
    print("use super::number::Series;\n")
    for fit in FITS:
        single, double = (
            ", ".join(repr(float(c)) for c in polynomial(fit, *each)) for each in zip((24, 53), fit.high, fit.bits)
        )
        print(f"/// {fit.meaning}.")
        print(f"pub const {fit.name}: Series = Series {{")
        print(f"single: &[{single}], double: &[{double}] }};\n")
    with mp.workprec(1600):
        words = [int(mp.ldexp(2 / mp.pi, 64 * k)) % 2**64 for k in range(1, 21)]
    print("/// The bits of 2/π after the point.")
    listed = ", ".join(f"{word:#021_x}" for word in words)
    print(f"pub const TWO_OVER_PI: [u64; {len(words)}] = [{listed}];")


if __name__ == "__main__":
    main()
