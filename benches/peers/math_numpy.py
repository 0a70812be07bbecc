"""Times one of NumPy's functions as src/bin/math.rs does einkorn's. Usage: math_numpy.py NAME LOW HIGH."""

import sys
import time

import numpy as np

LENGTH = 4096
STEPS = (0.618033988749895, 0.754877666246693)


def nanoseconds(name: str, low: float, high: float, dtype: str) -> float:
    """The best of batches of 20 calls, over 30 ms."""
    function = getattr(np, name)
    spread = [np.arange(1, LENGTH + 1) * step % 1 for step in STEPS[: function.nin]]
    arguments = [(low + (high - low) * unit).astype(dtype) for unit in spread]
    results = np.zeros(LENGTH, dtype)
    begun, best = time.perf_counter(), float("inf")
    while time.perf_counter() - begun < 0.03:
        start = time.perf_counter()
        for _ in range(20):
            function(*arguments, results)
        best = min(best, time.perf_counter() - start)
    return best * 1e9 / (20 * LENGTH)


for dtype in ("float32", "float64"):
    figure = nanoseconds(sys.argv[1], float(sys.argv[2]), float(sys.argv[3]), dtype)
    print("numpy", dtype, figure, "ns")
