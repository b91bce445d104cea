"""Inputs of the benchmarks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

DTYPES = {"f32": "float32", "f64": "float64"}


def random_walks(count: int, length: int, dtype: str, seed: int, channels: int = 1) -> NDArray[Any]:
    """z-normalised, of shape (count, length), or (count, length, channels)."""
    shape = (count, length) if channels == 1 else (count, length, channels)
    walks = np.random.default_rng(seed).standard_normal(shape).cumsum(axis=1)
    walks -= walks.mean(axis=1, keepdims=True)
    walks /= walks.std(axis=1, keepdims=True)
    return walks.astype(dtype)


def ragged_walks(count: int, low: int, high: int, dtype: str, seed: int) -> list[NDArray[Any]]:
    lengths = np.random.default_rng(seed).integers(low, high + 1, count).tolist()
    return [random_walks(1, n, dtype, seed * count + at)[0] for at, n in enumerate(lengths)]


def band_cells(length: int, radius: int | None) -> int:
    """Cells inside the band, for two series of this length."""
    outside = 0 if radius is None else max(0, length - 1 - radius)
    return length * length - outside * (outside + 1)
