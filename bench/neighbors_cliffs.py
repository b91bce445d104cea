"""Awkward shapes for `neighbors`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import nearfar as nf
from cliffs import Calls, Shape
from dtw_cliffs import matrix_peers
from harness import Bench, peer_module
from workloads import ragged_walks, random_walks


def _least(matrix: Callable[[], Any], k: int) -> Any:
    return np.sort(np.partition(matrix(), k - 1)[:, :k])


def _warped(
    queries: int, candidates: int, length: int, k: int, bench: Bench,
    radius: int | None = None, channels: int = 1,
) -> Calls:  # fmt: skip
    X = random_walks(queries, length, "float64", 1, channels)
    Y = random_walks(candidates, length, "float64", 2, channels)
    is_small = queries * candidates * length * min(length, 2 * (radius or length)) * channels < 5e8
    matrices = matrix_peers(X, Y, radius, bench.threads) if is_small else {}
    options: Any = {"k": k, "radius": radius, "threads": bench.threads}
    return Calls(
        lambda device: nf.neighbors(X, Y, device=device, **options).distances,
        {name: partial(_least, matrix, k) for name, matrix in matrices.items()},
    )


def _ragged(radius: str, bench: Bench) -> Calls:
    X, Y = (ragged_walks(count, 100, 160, "float64", count) for count in (200, 2000))
    options: Any = {"radius": radius, "threads": bench.threads}
    return Calls(lambda device: nf.neighbors(X, Y, device=device, **options).distances)


def _euclidean(
    queries: int, candidates: int, width: int, k: int, bench: Bench,
    dtype: str = "float64", zeros: float = 0, rank: int = 0,
) -> Calls:  # fmt: skip
    """The peers' times include building their trees. `zeros` is the share of rows that are 0.
    With a `rank`, the points lie in a flat of that many dimensions."""
    rng = np.random.default_rng(1)
    X, Y = (rng.standard_normal((count, width)).astype(dtype) for count in (queries, candidates))
    if rank:
        basis = rng.standard_normal((rank, width))
        X, Y = X[:, :rank] @ basis, Y[:, :rank] @ basis
    for points in X, Y:
        points[rng.random(len(points)) < zeros] = 0
    peers: dict[str, Callable[[], Any]] = {}
    if (rank or width) <= 8 and (scipy := peer_module("scipy.spatial")):
        settings = {"balanced_tree": False, "compact_nodes": False}
        peers["SciPy"] = lambda: scipy.KDTree(Y, **settings).query(X, k, workers=bench.threads)[0]
    if not rank and (sklearn := peer_module("sklearn.neighbors")):
        model = sklearn.NearestNeighbors(n_neighbors=k, n_jobs=bench.threads)
        peers["scikit-learn"] = lambda: model.fit(Y).kneighbors(X)[0]
    if dtype == "float32" and (faiss := peer_module("faiss")):
        peers["faiss"] = lambda: np.sqrt(faiss.knn(X, Y, k)[0])
    options: Any = {"k": k, "metric": "euclidean", "threads": bench.threads}
    return Calls(lambda device: nf.neighbors(X, Y, device=device, **options).distances, peers, 1e-4)


def shapes() -> list[Shape]:
    single = partial(_euclidean, dtype="float32")
    prepare: dict[str, Callable[[Bench], Calls]] = {
        "1-in-10-length-20": partial(_warped, 1, 10, 20, 1),
        "1-in-10000-length-129": partial(_warped, 1, 10_000, 129, 1),
        "1-in-50000-length-129-r3": partial(_warped, 1, 50_000, 129, 1, radius=3),
        "5000-in-2-length-65": partial(_warped, 5000, 2, 65, 1),
        "100-in-1000-length-30-k1000": partial(_warped, 100, 1000, 30, 1000),
        "20-in-200-length-40-channels-17": partial(_warped, 20, 200, 40, 3, channels=17),
        "200-in-2000-length-129": partial(_warped, 200, 2000, 129, 5),
        "200-in-2000-length-257-r13": partial(_warped, 200, 2000, 257, 5, radius=13),
        "200-in-2000-ragged-share": partial(_ragged, "10%"),
        "euclidean-1-in-200000-width-33": partial(_euclidean, 1, 200_000, 33, 10),
        "euclidean-30-in-500000-width-3": partial(_euclidean, 30, 500_000, 3, 5),
        "euclidean-200000-in-3-width-10": partial(_euclidean, 200_000, 3, 10, 1),
        "euclidean-100000-in-100-width-20-k5": partial(_euclidean, 100_000, 100, 20, 5),
        "euclidean-50000-in-50000-width-1": partial(_euclidean, 50_000, 50_000, 1, 10),
        "euclidean-50000-in-50000-width-3": partial(_euclidean, 50_000, 50_000, 3, 10),
        "euclidean-20000-in-20000-width-8": partial(_euclidean, 20_000, 20_000, 8, 10),
        "euclidean-50000-in-50000-width-40-flat": partial(
            _euclidean, 50_000, 50_000, 40, 5, rank=2
        ),
        "euclidean-5000-in-10000-width-17": partial(_euclidean, 5000, 10_000, 17, 10),
        "euclidean-4000-in-8000-width-64-copies": partial(_euclidean, 4000, 8000, 64, 5, zeros=0.7),
        "euclidean-1000-in-10000-width-129": partial(_euclidean, 1000, 10_000, 129, 10),
        "euclidean-1000-in-10000-width-129-f32": partial(single, 1000, 10_000, 129, 10),
        "euclidean-500-in-5000-width-768-f32": partial(single, 500, 5000, 768, 10),
        "euclidean-500-in-5000-width-32-k1000": partial(_euclidean, 500, 5000, 32, 1000),
        "euclidean-100-in-200000-width-16-k3000": partial(_euclidean, 100, 200_000, 16, 3000),
        "euclidean-500-in-200000-width-128-k500-f32": partial(single, 500, 200_000, 128, 500),
        "euclidean-20000-in-20000-width-3-k500": partial(_euclidean, 20_000, 20_000, 3, 500),
        "euclidean-1000000-in-100-width-3": partial(_euclidean, 10**6, 100, 3, 1),
    }
    return [Shape(f"neighbors-{name}", make) for name, make in prepare.items()]
