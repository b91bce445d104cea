"""Inputs of the benchmarks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

DTYPES = {"f32": "float32", "f64": "float64"}
RECORDINGS = ("walk", "sine", "repeating", "flat", "spiky")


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


def recording(arrays: Any, kind: str, points: int, seed: int) -> Any:
    """A float64 series of one of RECORDINGS or a ramp, made by `arrays`: NumPy or CuPy.

    sine       period 97.3, with noise of 1% of the amplitude
    repeating  the same 100 values over and over, so that a hundredth of the windows tie
    flat       constant, but for 200 samples of a walk in every 4,000
    spiky      a walk in which one sample in 1,000 is off by about 10^6
    ramp       a straight line, so that all windows tie but for rounding
    """
    rng, at = arrays.random.default_rng(seed), arrays.arange(points)
    if kind == "ramp":
        return 0.001 * at
    if kind == "repeating":
        return rng.standard_normal(100).cumsum()[at % 100]
    # On this grid the sums are exact. CuPy adds them in another order in each run.
    steps = (rng.standard_normal(points) * 2**20).round() / 2**20
    if kind == "sine":
        return arrays.sin(at * (2 * np.pi / 97.3)) + 0.01 * steps
    if kind == "flat":
        return steps.cumsum()[arrays.minimum(at, at - at % 4000 + 199)]
    walk = steps.cumsum()
    if kind == "spiky":
        walk += 1e6 * rng.standard_normal(points) * (rng.random(points) < 0.001)
    return walk


def embeddings(count: int, width: int, seed: int) -> NDArray[np.float32]:
    """Simulated: unit rows from 2,000 overlapping clusters, whose variances fall as 1 / j."""
    common, own = np.random.default_rng(0), np.random.default_rng(seed)
    centers = common.standard_normal((2000, width), np.float32)
    rotation = np.linalg.qr(common.standard_normal((width, width)))[0]
    mixing = (rotation / np.sqrt(np.arange(1, width + 1))[:, None]).astype(np.float32)
    rows = own.standard_normal((count, width), np.float32)
    rows += centers[own.integers(0, len(centers), count)]
    mixed: NDArray[np.float32] = rows @ mixing
    mixed /= np.linalg.norm(mixed, axis=1, keepdims=True)
    return mixed


def point_cloud(kind: str, count: int, seed: int) -> NDArray[np.float32]:
    """In 3-D: a uniform "cube", or a "scan" of rolling ground that thins with range."""
    rng = np.random.default_rng(seed)
    if kind == "cube":
        return rng.random((count, 3), np.float32)
    angle, reach = rng.uniform(0, 2 * np.pi, count), 2 + rng.exponential(12, count)
    x, y = reach * np.cos(angle), reach * np.sin(angle)
    z = np.sin(x / 7) * np.cos(y / 5) + (rng.random(count) < 0.2) * rng.uniform(0, 3, count)
    return np.column_stack([x, y, z]).astype(np.float32)
