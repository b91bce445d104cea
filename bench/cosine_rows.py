"""Cosine, dot and float16 on normal points: ten neighbours, and spherical k-means."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

import nearfar as nf
from harness import Bench, Figure, Row, median_time, peer_module, require_equal
from machine import array_library, other_kernels
from pins import on_host

K, ITERATIONS, SPEED_UP = 10, 10, 2


def _points(device: str, count: int, width: int, dtype: str, seed: int) -> Any:
    arrays = array_library(device)
    values = arrays.random.default_rng(seed).standard_normal((count, width), dtype=arrays.float32)
    return values.astype(dtype, copy=False)


def _for_faiss(X: Any, metric: str) -> Any:
    if metric != "cosine":
        return X.astype(np.float32, copy=False)
    rows = X.astype(np.float32)
    peer_module("faiss").normalize_L2(rows)
    return rows


def _faiss(X: Any, Y: Any, metric: str) -> Any:
    faiss = peer_module("faiss")
    kind = faiss.METRIC_L2 if metric == "euclidean" else faiss.METRIC_INNER_PRODUCT
    return faiss.knn(_for_faiss(X, metric), _for_faiss(Y, metric), K, kind)


def _torch(X: Any, Y: Any, metric: str) -> Any:
    torch = peer_module("torch")
    X, Y = (torch.from_dlpack(side).float() for side in (X, Y))
    if metric == "cosine":
        X, Y = (torch.nn.functional.normalize(side) for side in (X, Y))
    found = [(block @ Y.T).topk(K) for block in X.split(2**30 // len(Y))]
    torch.cuda.synchronize()
    return found


def _beside(peers: dict[str, float], time: float, note: str = "") -> Figure:
    target = min(peers.values()) / SPEED_UP if peers else None
    return Figure(time, "ms", peers, target=target, note=note)


@dataclass(frozen=True)
class Search:
    device: str
    metric: str
    queries: int
    candidates: int
    width: int
    dtype: str = "float32"

    def row(self) -> Row:
        shape = f"{self.queries}x{self.candidates}x{self.width}"
        name = f"cosine-{self.device}-{self.dtype}-{shape}" + f"-{self.metric}" * (
            self.metric != "cosine"
        )
        return Row(name, self.device, self.measure)

    def measure(self, bench: Bench) -> Figure:
        X = _points(self.device, self.queries, self.width, self.dtype, seed=1)
        Y = _points(self.device, self.candidates, self.width, self.dtype, seed=2)
        options: Any = {"metric": self.metric, "threads": bench.threads}
        seconds, found = median_time(
            lambda: nf.neighbors(X, Y, k=K, device=self.device, **options), bench.repeats
        )
        with other_kernels(self.device):
            matrix = on_host(nf.distances(X[-2:], Y, device="cpu", **options))
        wanted = np.argsort(matrix, axis=1, kind="stable")[:, :K]
        require_equal("neighbours", on_host(found.indices[-2:]), wanted)

        peers = {}
        name, search = ("faiss", _faiss) if self.device == "cpu" else ("torch", _torch)
        if bench.with_peers and peer_module(name):
            call = functools.partial(search, X, Y, self.metric)
            peers[name] = 1000 * median_time(call, min(3, bench.repeats))[0]
        return _beside(peers, 1000 * seconds)


def _spherical_faiss(X: Any, k: int) -> None:
    model = peer_module("faiss").Kmeans(
        X.shape[1], k, niter=ITERATIONS, spherical=True, max_points_per_centroid=len(X)
    )
    rows = _for_faiss(X, "cosine")
    model.train(rows, init_centroids=rows[:k])


def _spherical(device: str, n: int, d: int, k: int, bench: Bench) -> Figure:
    X = _points(device, n, d, "float32", seed=1)
    options: Any = {"metric": "cosine", "device": device, "threads": bench.threads}
    seconds, found = median_time(
        lambda: nf.kmeans(X, k, init=X[:k], max_iter=ITERATIONS, tol=0, **options), bench.repeats
    )
    rows, centers = (on_host(part).astype(np.float64) for part in (X[:300], found.centers))
    cosines = rows @ centers.T / np.linalg.norm(centers, axis=1)
    require_equal("the labels", on_host(found.labels[:300]), cosines.argmax(axis=1))
    peers = {}
    if bench.with_peers and device == "cpu" and peer_module("faiss"):
        peers["faiss"] = 1000 * median_time(lambda: _spherical_faiss(X, k), 3)[0] / ITERATIONS
    return _beside(peers, 1000 * seconds / found.iterations, f"an iteration, k {k:,}")


def rows() -> list[Row]:
    searches = [
        Search("cuda", "cosine", 10_000, 1_000_000, 128),
        Search("cuda", "cosine", 10_000, 500_000, 768),
        Search("cuda", "cosine", 10_000, 500_000, 768, "float16"),
        Search("cuda", "cosine", 1, 1_000_000, 768),
        Search("cuda", "dot", 10_000, 1_000_000, 128),
        Search("cpu", "cosine", 1000, 100_000, 128),
        Search("cpu", "cosine", 1000, 100_000, 128, "float16"),
        Search("cpu", "cosine", 1, 100_000, 768),
        Search("cpu", "cosine", 1, 100_000, 768, "float16"),
        Search("cpu", "dot", 1000, 100_000, 128),
    ]
    fits = [("cuda", 10**6, 128, 1024), ("cpu", 200_000, 128, 256)]
    return [search.row() for search in searches] + [
        Row(
            f"cosine-{fit[0]}-spherical-{fit[1]}x{fit[2]}",
            fit[0],
            functools.partial(_spherical, *fit),
        )
        for fit in fits
    ]
