"""Awkward shapes of the elastic measures, k-medoids and the silhouette."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import nearfar as nf
from cliffs import Calls, Shape
from harness import Bench, peer_module
from workloads import random_walks


def _matrix(metric: str, count: int, length: int, channels: int, bench: Bench) -> Calls:
    X, Y = (random_walks(count, length, "float64", seed, channels) for seed in (1, 2))
    peers: dict[str, Callable[[], Any]] = {}
    if aeon := peer_module("aeon.distances"):
        turned = (np.atleast_3d(one).swapaxes(1, 2).copy() for one in (X, Y))
        peers["aeon"] = partial(aeon.pairwise_distance, *turned, method=metric.replace("-", "_"))
    options: Any = {"metric": metric, "channels_first": False, "threads": bench.threads}
    # aeon drops the sign of soft-DTW.
    return Calls(lambda device: np.abs(nf.distances(X, Y, device=device, **options)), peers)


def _given(count: int) -> Any:
    return nf.distances(np.random.default_rng(1).standard_normal((count, 8)), metric="euclidean")


def _medoids(count: int, k: int, bench: Bench) -> Calls:
    """Each makes one run, from its own start."""
    matrix = _given(count)
    peers: dict[str, Callable[[], Any]] = {}
    if module := peer_module("kmedoids"):
        peers["FasterPAM"] = lambda: module.fasterpam(matrix, k, random_state=0, n_cpu=1).loss
    options: Any = {"precomputed": True, "n_init": 1, "threads": bench.threads}
    return Calls(
        lambda device: nf.kmedoids(matrix, k, device=device, **options).inertia, peers, 0.02
    )


def _silhouette(count: int, bench: Bench) -> Calls:
    matrix, labels = _given(count), np.arange(count) % 10
    peers: dict[str, Callable[[], Any]] = {}
    if module := peer_module("kmedoids"):
        peers["kmedoids"] = lambda: module.silhouette(matrix, labels, n_cpu=bench.threads)[0]
    options: Any = {"precomputed": True, "threads": bench.threads}
    return Calls(
        lambda device: nf.silhouette(matrix, labels, device=device, **options).score, peers
    )


def shapes() -> list[Shape]:
    prepare: dict[str, Callable[[Bench], Calls]] = {
        "msm-pair-2000": partial(_matrix, "msm", 1, 2000, 1),
        "twe-500x500-length-4": partial(_matrix, "twe", 500, 4, 1),
        "erp-10x10-channels-100": partial(_matrix, "erp", 10, 60, 100),
        "soft-dtw-500x500-length-4": partial(_matrix, "soft-dtw", 500, 4, 1),
        "medoids-4000-k2": partial(_medoids, 4000, 2),
        "medoids-3000-k300": partial(_medoids, 3000, 300),
        "silhouette-given-4000": partial(_silhouette, 4000),
    }
    return [Shape(f"measures-{name}", make) for name, make in prepare.items()]
