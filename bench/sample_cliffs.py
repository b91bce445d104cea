"""Awkward shapes for `sample`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import nearfar as nf
from cliffs import Calls, Shape
from dtw_cliffs import matrix_peers
from harness import Bench, peer_module
from workloads import ragged_walks, random_walks

MOST_PEER_CELLS = 3e8


def _plain_maxmin(distances_from: Callable[[int], Any], count: int) -> list[int]:
    picks, nearest = [0], np.inf
    while len(picks) < count:
        nearest = np.minimum(nearest, distances_from(picks[-1]))
        picks.append(int(np.argmax(nearest)))
    return picks


def _ours(X: Any, bench: Bench, **options: Any) -> Callable[[str], Any]:
    return lambda device: nf.sample(X, device=device, threads=bench.threads, **options).indices


def _warping_peers(X: Any, count: int, radius: int | None, bench: Bench) -> dict[str, Any]:
    def row(name: str, pick: int) -> Any:
        return matrix_peers(X[pick : pick + 1], X, radius, bench.threads)[name]()[0]

    names = matrix_peers(X[:1], X[:1], radius, bench.threads)
    return {name: partial(_plain_maxmin, partial(row, name), count) for name in names}


def _maxmin(
    count: int, series: int, length: int, bench: Bench, dtype: str = "float64",
    radius: int | None = None, channels: int = 1,
) -> Calls:  # fmt: skip
    X = random_walks(series, length, dtype, 1, channels)
    cells = count * series * length * min(length, 2 * (radius or length)) * channels
    has_peers = dtype == "float64" and cells < MOST_PEER_CELLS
    peers = _warping_peers(X, count, radius, bench) if has_peers else {}
    return Calls(_ours(X, bench, count=count, radius=radius), peers, 0)


def _ragged(count: int, series: int, low: int, high: int, bench: Bench) -> Calls:
    X = ragged_walks(series, low, high, "float64", seed=1)
    return Calls(_ours(X, bench, count=count), _warping_peers(X, count, None, bench), 0)


def _points(count: int, points: int, width: int, bench: Bench) -> Calls:
    X = np.random.default_rng(1).standard_normal((points, width))
    peers: dict[str, Callable[[], Any]] = {}
    if (scipy := peer_module("scipy.spatial.distance")) and count * X.size < MOST_PEER_CELLS:
        peers["SciPy"] = partial(_plain_maxmin, lambda at: scipy.cdist(X[[at]], X)[0], count)
    return Calls(_ours(X, bench, count=count, metric="euclidean"), peers, 0)


def _chain(share: float, series: int, length: int, bench: Bench, dtype: str = "float32") -> Calls:
    """The threshold is a distance that this share of the pairs are under."""
    X = random_walks(series, length, dtype, seed=1)
    threshold = float(np.quantile(nf.distances(X[:100], condensed=True, device="cpu"), share))
    return Calls(_ours(X, bench, threshold=threshold), tolerance=0)


def shapes() -> list[Shape]:
    prepare: dict[str, Callable[[Bench], Calls]] = {
        "2-of-3-length-10": partial(_maxmin, 2, 3, 10),
        "10-of-100-length-33": partial(_maxmin, 10, 100, 33),
        "300-of-300-length-17": partial(_maxmin, 300, 300, 17),
        "2-of-100000-length-33": partial(_maxmin, 2, 100_000, 33),
        "3-of-5-length-3000": partial(_maxmin, 3, 5, 3000),
        "20-of-200-length-1441-f32": partial(_maxmin, 20, 200, 1441, dtype="float32"),
        "50-of-2000-length-129": partial(_maxmin, 50, 2000, 129),
        "500-of-5000-length-65-f32": partial(_maxmin, 500, 5000, 65, dtype="float32"),
        "2000-of-2000-length-65-f32": partial(_maxmin, 2000, 2000, 65, dtype="float32"),
        "200-of-30000-length-129-f32": partial(_maxmin, 200, 30_000, 129, dtype="float32"),
        "50-of-2000-length-257-r2": partial(_maxmin, 50, 2000, 257, radius=2),
        "20-of-300-length-50-channels-17": partial(_maxmin, 20, 300, 50, channels=17),
        "10-of-100-ragged-2-to-500": partial(_ragged, 10, 100, 2, 500),
        "euclidean-100-of-1000-width-3": partial(_points, 100, 1000, 3),
        "euclidean-1000-of-100000-width-3": partial(_points, 1000, 100_000, 3),
        "euclidean-10-of-1000000-width-3": partial(_points, 10, 10**6, 3),
        "euclidean-100-of-20000-width-129": partial(_points, 100, 20_000, 129),
        "euclidean-1000-of-50000-width-129": partial(_points, 1000, 50_000, 129),
        "chain-1000-length-33-drops-0.1%": partial(_chain, 0.001, 1000, 33),
        "chain-5000-length-65-drops-1%": partial(_chain, 0.01, 5000, 65),
        "chain-5000-length-65-drops-1%-f64": partial(_chain, 0.01, 5000, 65, dtype="float64"),
        "chain-20000-length-129-drops-30%": partial(_chain, 0.3, 20_000, 129),
    }
    return [Shape(f"sample-{name}", make) for name, make in prepare.items()]
