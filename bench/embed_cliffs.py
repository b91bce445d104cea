"""Awkward shapes for `embed` and DTW k-means."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import nearfar as nf
from cliffs import Calls, Shape
from harness import Bench, peer_module
from workloads import random_walks


def _map(count: int, length: int, bench: Bench, dims: int = 2, **options: Any) -> Calls:
    """Only Euclidean maps of all series have a peer that does the whole job."""
    X = random_walks(count, length, "float64", seed=1)

    def ours(device: str) -> Any:
        with warnings.catch_warnings(action="ignore"):
            found = nf.embed(X, dims=dims, device=device, threads=bench.threads, **options)
        return found.eigenvalues

    peers: dict[str, Callable[[], Any]] = {}
    if options == {"metric": "euclidean"} and (manifold := peer_module("sklearn.manifold")):
        isomap = manifold.Isomap(n_neighbors=10, n_components=dims, n_jobs=bench.threads)
        peers["scikit-learn"] = lambda: np.square(isomap.fit_transform(X)).sum(axis=0)
    return Calls(ours, peers)


def _clusters(count: int, length: int, k: int, bench: Bench, **options: Any) -> Calls:
    X = random_walks(count, length, "float64", seed=1)
    options |= {"metric": "dtw", "init": X[:k], "max_iter": 3, "threads": bench.threads}
    return Calls(lambda device: nf.kmeans(X, k, device=device, **options).inertia)


def shapes() -> list[Shape]:
    prepare: dict[str, Callable[[Bench], Calls]] = {
        "euclidean-12x4": partial(_map, 12, 4, metric="euclidean"),
        "euclidean-257x1000": partial(_map, 257, 1000, metric="euclidean"),
        "euclidean-2049x5": partial(_map, 2049, 5, metric="euclidean"),
        "euclidean-500x20-dims-50": partial(_map, 500, 20, dims=50, metric="euclidean"),
        "euclidean-50000x5-landmarks": partial(_map, 50_000, 5, metric="euclidean", landmarks=50),
        "dtw-30x1000": partial(_map, 30, 1000),
        "dtw-1000x65": partial(_map, 1000, 65),
        "kmeans-10x20-k2": partial(_clusters, 10, 20, 2),
        "kmeans-6x2049-k1": partial(_clusters, 6, 2049, 1),
        "kmeans-200000x8-k4": partial(_clusters, 200_000, 8, 4),
        "kmeans-1000x65-k257": partial(_clusters, 1000, 65, 257),
        "kmeans-2000x257-k8-r10": partial(_clusters, 2000, 257, 8, radius=10),
    }
    return [Shape(f"embed-{name}", make) for name, make in prepare.items()]
