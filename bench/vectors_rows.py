"""Neighbours and k-means of float32 vectors, beside faiss and SuperKMeans."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

import nearfar as nf
from harness import Bench, Figure, Row, median_time, peer_module, require_equal
from kmeans_peers import iteration_times
from machine import other_kernels, resident
from pins import on_host
from workloads import embeddings

ROWS, QUERIES, NEIGHBORS, CLUSTERS, ITERATIONS, SPEED_UP = 100_000, 2000, 10, 1024, 10, 2
Maker = Callable[[int, int, int], Any]


def _normal(count: int, width: int, seed: int) -> Any:
    return np.random.default_rng(seed).standard_normal((count, width), np.float32)


def _beside(bench: Bench, seconds: float, peers: dict[str, Callable[[Any], object]]) -> Figure:
    """Each peer is called with its module."""
    times = {
        name: 1000 * median_time(functools.partial(call, module), min(3, bench.repeats))[0]
        for name, call in peers.items()
        if bench.with_peers and (module := peer_module(name))
    }
    target = min(times.values()) / SPEED_UP if times else None
    return Figure(1000 * seconds, "ms", times, target=target)


def _nearest(X: Any, Y: Any, k: int) -> Any:
    with other_kernels("cpu"):
        matrix = nf.distances(X, Y, metric="euclidean", device="cpu")
    return np.argsort(matrix, axis=1, kind="stable")[:, :k]


def _neighbors(make: Maker, width: int, bench: Bench) -> Figure:
    X, Y = make(QUERIES, width, 1), make(ROWS, width, 2)
    options: Any = {"metric": "euclidean", "device": "cpu", "threads": bench.threads}
    seconds, found = median_time(lambda: nf.neighbors(X, Y, k=NEIGHBORS, **options), bench.repeats)
    require_equal("neighbours", found.indices[::100], _nearest(X[::100], Y, NEIGHBORS))
    return _beside(bench, seconds, {"faiss": lambda faiss: faiss.knn(X, Y, NEIGHBORS)})


def _kmeans(make: Maker, width: int, bench: Bench, device: str = "cpu") -> Figure:
    """The peers start from random rows too. SuperKMeans is approximate."""
    X = make(ROWS, width, 1)
    held = resident(device, X)
    options: Any = {"init": held[:CLUSTERS], "tol": 0, "device": device, "threads": bench.threads}
    seconds, found = median_time(
        lambda: nf.kmeans(held, CLUSTERS, max_iter=ITERATIONS, **options), bench.repeats
    )
    wanted = _nearest(X[::100].astype(np.float64), on_host(found.centers), 1)[:, 0]
    require_equal("the labels", on_host(found.labels)[::100], wanted)
    if device == "cuda":
        each = iteration_times(bench, device, held, held[:CLUSTERS], ITERATIONS)
        return Figure(1000 * seconds, "ms", {name: ITERATIONS * ms for name, ms in each.items()})

    def faiss(module: Any) -> None:
        module.Kmeans(width, CLUSTERS, niter=ITERATIONS, max_points_per_centroid=ROWS).train(X)

    def superkmeans(module: Any) -> None:
        every_row = {"sampling_fraction": 1.0, "max_points_per_cluster": ROWS}
        plain = {"hierarchical": False, "early_termination": False, "n_threads": bench.threads}
        module.SuperKMeans(CLUSTERS, width, iters=ITERATIONS, **every_row, **plain).train(X)

    return _beside(bench, seconds, {"faiss": faiss, "superkmeans": superkmeans})


def rows() -> list[Row]:
    on_gpu = [
        Row(
            f"vectors-cuda-kmeans-d{width}-embeddings",
            "cuda",
            functools.partial(_kmeans, embeddings, width, device="cuda"),
        )
        for width in (128, 768)
    ]
    return on_gpu + [
        Row(f"vectors-cpu-{job}-d{width}-{kind}", "cpu", functools.partial(measure, make, width))
        for job, measure in (("neighbors", _neighbors), ("kmeans", _kmeans))
        for width in (128, 768)
        for kind, make in (("embeddings", embeddings), ("normal", _normal))
    ]
