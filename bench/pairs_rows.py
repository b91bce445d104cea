"""`pairs` within one collection, with about five pairs for each series. Points meet SciPy."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

import nearfar as nf
from harness import Bench, Figure, Row, median_time, require_equal
from machine import resident
from pins import on_host
from workloads import point_cloud, random_walks


@dataclass(frozen=True)
class Join:
    device: str
    kind: str  # of point_cloud; or "normal" points; or "walks" under DTW with a radius of 10
    count: int

    def row(self) -> Row:
        return Row(f"pairs-{self.device}-{self.kind}-{self.count}", self.device, self.measure)

    def data(self) -> Any:
        if self.kind == "walks":
            return random_walks(self.count, 177, "float32", seed=1)
        if self.kind == "normal":
            return np.random.default_rng(1).standard_normal((self.count, 128), np.float32)
        return point_cloud(self.kind, self.count, seed=1)

    def measure(self, bench: Bench) -> Figure:
        X = self.data()
        options: Any = {"radius": 10} if self.kind == "walks" else {"metric": "euclidean"}
        options["threads"] = bench.threads
        some = np.arange(20) * (self.count // 40)
        matrix = nf.distances(X[some], X, device="cpu", **options)
        limit = float(np.partition(matrix, 11 * len(some), axis=None)[11 * len(some)])
        data = resident(self.device, X)
        seconds, close = median_time(
            lambda: nf.pairs(data, max_distance=limit, device=self.device, **options), bench.repeats
        )

        first, second, distances = map(on_host, (close.first, close.second, close.distances))
        wanted = (matrix <= limit) & (np.arange(self.count) > some[:, None])
        require_equal("pairs", second[np.isin(first, some)], np.nonzero(wanted)[1])
        require_equal("their distances", distances[np.isin(first, some)], matrix[wanted])
        figure = Figure(seconds, "s", note=f"{len(first):,} pairs")
        if X.shape[1] == 3 and self.device == "cpu" and bench.with_peers and find_spec("scipy"):
            figure.peers = {"SciPy": _scipy_seconds(X, limit)}
            figure.target = figure.peers["SciPy"] / 2
        return figure


def _scipy_seconds(X: Any, limit: float) -> float:
    """With the faster way to build. It has one thread, gives no distances, and does not sort."""
    from scipy.spatial import KDTree

    def seconds(balanced: bool) -> float:
        return median_time(
            lambda: KDTree(X, balanced_tree=balanced).query_pairs(limit, output_type="ndarray"), 3
        )[0]

    return min(seconds(True), seconds(False))


def rows() -> list[Row]:
    joins = [
        Join("cuda", "cube", 1_000_000),
        Join("cuda", "normal", 200_000),
        Join("cuda", "walks", 50_000),
        Join("cpu", "cube", 20_000),
        Join("cpu", "cube", 1_000_000),
        Join("cpu", "scan", 1_000_000),
        Join("cpu", "normal", 20_000),
        Join("cpu", "walks", 5000),
    ]
    return [join.row() for join in joins]
