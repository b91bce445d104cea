"""Awkward shapes of k-means. All run the same iterations from the same start, or k-means++."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

import nearfar as nf
from cliffs import Calls, Shape
from harness import Bench, peer_module

ITERATIONS = 10
Peers = dict[str, Callable[[], Any]]


def _installed(peers: Peers) -> Peers:
    """A peer's name starts with its module."""
    return {name: call for name, call in peers.items() if peer_module(name.split()[0])}


@dataclass(frozen=True)
class Work:
    n: int
    d: int
    k: int
    dtype: Literal["float32", "float64"] = "float32"
    weighted: bool = False
    distinct: int | None = None

    def inputs(self) -> tuple[Any, Any, Any]:
        """The table, the start and the weights."""
        rng = np.random.default_rng(1)
        rows = rng.standard_normal((self.distinct or max(self.n, self.k), self.d), self.dtype)
        X = rows[rng.integers(0, self.distinct, self.n)] if self.distinct else rows[: self.n]
        return X, rows[-self.k :].copy(), rng.random(self.n, self.dtype) if self.weighted else None


def _lloyd(work: Work, bench: Bench) -> Calls:
    """The centres' summed squares are compared, since one near tie can move a small cluster."""
    X, start, weights = work.inputs()

    def size(centers: Any) -> Any:
        return np.square(centers).sum() + work.d  # no BLAS, whose threads would spin on

    def ours(device: str) -> Any:
        options: dict[str, Any] = {"max_iter": ITERATIONS, "tol": 0, "threads": bench.threads}
        found = nf.kmeans(X, work.k, init=start, weights=weights, device=device, **options)
        return size(found.centers)

    def scikit_learn() -> Any:
        model = peer_module("sklearn.cluster").KMeans(
            work.k, init=start, n_init=1, max_iter=ITERATIONS, tol=0
        )
        return size(model.fit(X, sample_weight=weights).cluster_centers_)

    def faiss() -> Any:
        every_row = {"min_points_per_centroid": 1, "max_points_per_centroid": work.n}
        model = peer_module("faiss").Kmeans(work.d, work.k, niter=ITERATIONS, **every_row)
        model.train(X, weights, start)
        model.assign(X)
        return size(model.centroids)

    def scipy() -> Any:
        centers, _ = peer_module("scipy.cluster.vq").kmeans2(X, start, ITERATIONS, minit="matrix")
        return size(centers)

    peers: Peers = {"sklearn.cluster": scikit_learn}
    if work.dtype == "float32":
        peers["faiss"] = faiss
    if weights is None and X.size < 1e5:
        peers["scipy.cluster.vq"] = scipy
    return Calls(ours, _installed(peers), tolerance=0.02)


def _assign(work: Work, bench: Bench) -> Calls:
    """The peers miss a few near ties, so the labels' means are compared."""
    X, centers, _ = work.inputs()

    def ours(device: str) -> Any:
        return nf.assign(X, centers, device=device, threads=bench.threads).mean()

    def scipy() -> Any:
        labels, _ = peer_module("scipy.cluster.vq").vq(X, centers, check_finite=False)
        return labels.mean()

    def faiss() -> Any:
        _, labels = peer_module("faiss").knn(X, centers, 1)
        return labels.mean()

    peers: Peers = {"scipy.cluster.vq": scipy}
    if work.dtype == "float32":
        peers["faiss"] = faiss
    if cluster := peer_module("sklearn.cluster"):
        model = cluster.KMeans(work.k, init=centers, n_init=1, max_iter=1).fit(centers)
        peers["sklearn.cluster"] = lambda: model.predict(X).mean()
    return Calls(ours, _installed(peers), tolerance=1e-3)


def _start(work: Work, bench: Bench) -> Calls:
    """Draws differ, so the numbers of distinct centres are compared."""
    X, *_ = work.inputs()

    def distinct(centers: Any) -> int:
        return len(np.unique(centers[:, 0] + 1j * centers[:, -1]))

    def ours(device: str) -> int:
        found = nf.kmeans(X, work.k, max_iter=0, device=device, threads=bench.threads)
        return distinct(found.centers)

    def scikit_learn() -> int:
        return distinct(peer_module("sklearn.cluster").kmeans_plusplus(X, work.k)[0])

    return Calls(ours, _installed({"sklearn.cluster": scikit_learn}))


WORKS = {
    "tiny": (_lloyd, Work(150, 4, 3, "float64")),
    "2000x16-k10": (_lloyd, Work(2000, 16, 10, "float64")),
    "k1": (_lloyd, Work(500_000, 16, 1)),
    "k2": (_lloyd, Work(200_000, 100, 2)),
    "k-near-n": (_lloyd, Work(3000, 32, 2900)),
    "k4097-d2": (_lloyd, Work(20_000, 2, 4097)),
    "one-column": (_lloyd, Work(10**6, 1, 8, "float64")),
    "d3-k16": (_lloyd, Work(10**6, 3, 16)),
    "d5-k13": (_lloyd, Work(500_000, 5, 13)),
    "d9-k65": (_lloyd, Work(200_000, 9, 65)),
    "d129-k257": (_lloyd, Work(20_001, 129, 257)),
    "d784-float64": (_lloyd, Work(10_000, 784, 10, "float64")),
    "wide": (_lloyd, Work(200, 50_000, 5)),
    "wide-k50": (_lloyd, Work(1000, 10_000, 50)),
    "weights": (_lloyd, Work(200_000, 16, 20, weighted=True)),
    "weights-float64": (_lloyd, Work(50_000, 100, 8, "float64", weighted=True)),
    "duplicates": (_lloyd, Work(500_000, 8, 32, distinct=100)),
    "assign-one-row": (_assign, Work(1, 16, 10)),
    "assign-one-row-k4096": (_assign, Work(1, 128, 4096)),
    "assign-100-rows": (_assign, Work(100, 128, 1024)),
    "assign-d2-k3": (_assign, Work(2 * 10**6, 2, 3, "float64")),
    "assign-d128-k2": (_assign, Work(200_000, 128, 2)),
    "assign-d64-k1000": (_assign, Work(50_000, 64, 1000)),
    "assign-wide": (_assign, Work(500, 20_000, 20)),
    "start-tiny": (_start, Work(150, 4, 3, "float64")),
    "start-d8-k50": (_start, Work(100_000, 8, 50)),
    "start-k-near-n": (_start, Work(1000, 32, 900)),
    "start-wide": (_start, Work(500, 10_000, 20)),
}


def shapes() -> list[Shape]:
    return [
        Shape(f"kmeans-{name}", functools.partial(prepare, work))
        for name, (prepare, work) in WORKS.items()
    ]
