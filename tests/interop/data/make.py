"""Writes the samples in this folder with NumPy."""

from pathlib import Path

import numpy as np

SAMPLES = {
    "rows": np.arange(6.0).reshape(2, 3) / 2,
    "columns": np.asfortranarray(-np.arange(6, dtype="<i2").reshape(2, 3)),
    "scalar": np.array(1.5, dtype="<f2"),
    "flags": np.array([True, False, True]),
    "empty": np.zeros((2, 0, 5), dtype="<u8"),
    "big-endian": np.array([1 - 2j, 0.25 + 8j], dtype=">c8"),
    "version-3": np.array([1, 1 << 31], dtype="<u4"),
}

for name, array in SAMPLES.items():
    with (Path(__file__).parent / f"{name}.npy").open("wb") as file:
        np.lib.format.write_array(file, array, (3, 0) if name == "version-3" else None)
