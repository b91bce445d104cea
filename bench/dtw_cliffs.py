"""Awkward shapes for `dtw`, `align` and `distances`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import nearfar as nf
from cliffs import Calls, Shape
from harness import Bench, peer_module
from workloads import ragged_walks, random_walks


def _window(radius: int | None) -> int | None:
    return None if radius is None else radius + 1


def _pair(n: int, m: int, bench: Bench, radius: int | None = None, channels: int = 1) -> Calls:
    x, y = (random_walks(1, length, "float64", length + seed, channels)[0]
            for seed, length in enumerate((n, m)))  # fmt: skip
    peers: dict[str, Callable[[], Any]] = {}
    if module := peer_module("dtaidistance.dtw" if channels == 1 else "dtaidistance.dtw_ndim"):
        peers["dtaidistance"] = partial(module.distance_fast, x, y, window=_window(radius))
    if radius is None and (aeon := peer_module("aeon.distances")):
        peers["aeon"] = partial(lambda *pair: aeon.dtw_distance(*pair) ** 0.5, x.T, y.T)
    return Calls(
        lambda device: nf.dtw(x, y, radius=radius, device=device, threads=bench.threads), peers
    )


def _path(length: int, bench: Bench, radius: int | None = None) -> Calls:
    x, y = random_walks(2, length, "float64", seed=1)
    peers: dict[str, Callable[[], Any]] = {}
    if module := peer_module("dtaidistance.dtw"):
        peers["dtaidistance"] = partial(module.warping_path_fast, x, y, window=_window(radius))
    if tslearn := peer_module("tslearn.metrics"):
        peers["tslearn"] = lambda: tslearn.dtw_path(x, y, sakoe_chiba_radius=radius)[0]
    options: Any = {"radius": radius, "threads": bench.threads}
    return Calls(lambda device: nf.align(x, y, device=device, **options).path, peers)


def matrix_peers(X: Any, Y: Any, radius: int | None, threads: int) -> dict[str, Callable[[], Any]]:
    """dtaidistance, on one thread and on all."""
    module = peer_module("dtaidistance.dtw" if X[0].ndim == 1 else "dtaidistance.dtw_ndim")
    if not module:
        return {}
    both = [*X, *Y] if isinstance(X, list) else np.concatenate([X, Y]).astype(float)
    block = ((0, len(X)), (len(X), len(both)))

    def matrix(parallel: bool) -> Any:
        flat = module.distance_matrix_fast(
            both, block=block, compact=True, parallel=parallel, window=_window(radius)
        )
        return np.reshape(flat, (len(X), len(Y)))

    return {
        "dtaidistance": partial(matrix, threads > 1),
        "serial dtaidistance": partial(matrix, False),
    }


def _matrix(
    rows: int, columns: int, length: int, bench: Bench, dtype: str = "float64",
    radius: int | None = None, channels: int = 1,
) -> Calls:  # fmt: skip
    X = random_walks(rows, length, dtype, 1, channels)
    Y = random_walks(columns, length, dtype, 2, channels)
    options: Any = {"radius": radius, "threads": bench.threads}
    is_small = rows * columns * length * min(length, 2 * (radius or length)) * channels < 5e8
    peers = matrix_peers(X, Y, radius, bench.threads) if is_small else {}
    return Calls(lambda device: nf.distances(X, Y, device=device, **options), peers, 1e-5)


def _ragged(count: int, low: int, high: int, bench: Bench) -> Calls:
    X, Y = (ragged_walks(count, low, high, "float64", seed) for seed in (1, 2))
    return Calls(
        lambda device: nf.distances(X, Y, device=device, threads=bench.threads),
        matrix_peers(X, Y, None, bench.threads),
    )


def _euclidean(rows: int, columns: int, width: int, bench: Bench, dtype: str = "float64") -> Calls:
    rng = np.random.default_rng(1)
    X, Y = (rng.standard_normal((count, width)).astype(dtype) for count in (rows, columns))
    peers: dict[str, Callable[[], Any]] = {}
    if scipy := peer_module("scipy.spatial.distance"):
        peers["SciPy"] = partial(scipy.cdist, X, Y)
    if sklearn := peer_module("sklearn.metrics"):
        peers["scikit-learn"] = partial(sklearn.euclidean_distances, X, Y)
    options: Any = {"metric": "euclidean", "threads": bench.threads}
    return Calls(lambda device: nf.distances(X, Y, device=device, **options), peers, 1e-5)


def shapes() -> list[Shape]:
    prepare: dict[str, Callable[[Bench], Calls]] = {
        "pair-5": partial(_pair, 5, 5),
        "pair-30": partial(_pair, 30, 30),
        "pair-257": partial(_pair, 257, 257),
        "pair-5000": partial(_pair, 5000, 5000),
        "pair-3-by-1000000": partial(_pair, 3, 10**6),
        "pair-1000000-r1": partial(_pair, 10**6, 10**6, radius=1),
        "pair-300000-r10": partial(_pair, 300_000, 300_000, radius=10),
        "pair-500-channels-100": partial(_pair, 500, 500, channels=100),
        "pair-800-channels-768": partial(_pair, 800, 800, channels=768),
        "align-10": partial(_path, 10),
        "align-300": partial(_path, 300),
        "align-3000": partial(_path, 3000),
        "align-5000-r5": partial(_path, 5000, radius=5),
        "matrix-2x2-length-10": partial(_matrix, 2, 2, 10),
        "matrix-1x17-length-129": partial(_matrix, 1, 17, 129),
        "matrix-1x5000-length-65": partial(_matrix, 1, 5000, 65),
        "matrix-5000x1-length-65": partial(_matrix, 5000, 1, 65),
        "matrix-1000x1000-length-2": partial(_matrix, 1000, 1000, 2),
        "matrix-3x3-length-2049": partial(_matrix, 3, 3, 2049),
        "matrix-100x100-length-513-r1": partial(_matrix, 100, 100, 513, radius=1),
        "matrix-100x100-length-129": partial(_matrix, 100, 100, 129),
        "matrix-300x300-length-257-f32": partial(_matrix, 300, 300, 257, dtype="float32"),
        "matrix-33x33-length-50-channels-17": partial(_matrix, 33, 33, 50, channels=17),
        "matrix-100x100-length-100-channels-64": partial(_matrix, 100, 100, 100, channels=64),
        "matrix-ragged-20x20-2-to-1000": partial(_ragged, 20, 2, 1000),
        "euclidean-1x1-width-1000000": partial(_euclidean, 1, 1, 10**6),
        "euclidean-1x100000-width-33": partial(_euclidean, 1, 100_000, 33),
        "euclidean-3000x3000-width-2": partial(_euclidean, 3000, 3000, 2),
        "euclidean-1000x1000-width-129": partial(_euclidean, 1000, 1000, 129),
        "euclidean-500x500-width-1000-f32": partial(_euclidean, 500, 500, 1000, dtype="float32"),
        "euclidean-500x500-width-1000": partial(_euclidean, 500, 500, 1000),
    }
    return [Shape(f"dtw-{name}", make) for name, make in prepare.items()]
