"""`neighbors` on z-normalised random walks and normal points. It prunes, so figures are times."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import gpu_peers
import nearfar as nf
import peers
from harness import (
    Bench,
    Figure,
    Row,
    add_peers,
    median_time,
    peer_module,
    require_equal,
    without_wgmma,
)
from machine import other_kernels, resident
from pins import on_host
from workloads import DTYPES, band_cells, random_walks

LENGTH = 177
ONE_READ = 0.7e-3  # seconds, of 10^6 x 768 floats on an H200


@functools.lru_cache(maxsize=2)
def _points(count: int, width: int, dtype: str, seed: int) -> Any:
    return np.random.default_rng(seed).standard_normal((count, width), np.dtype(dtype))


def _cpu_peers(bench: Bench, X: Any, Y: Any, k: int) -> gpu_peers.Calls:
    """SciPy's time includes building its tree."""
    if X.shape[1] > 8:
        faiss = peer_module("faiss")
        return {"faiss": lambda: faiss.knn(X, Y, k)} if faiss else {}
    scipy, settings = peer_module("scipy.spatial"), {"balanced_tree": False, "compact_nodes": False}
    return (
        {"SciPy": lambda: scipy.KDTree(Y, **settings).query(X, k, workers=bench.threads)}
        if scipy
        else {}
    )


@dataclass(frozen=True)
class Search:
    """With no queries, the candidates are searched for each other."""

    device: str
    precision: str
    queries: int | None
    candidates: int
    k: int
    radius: int | None = None
    width: int | None = None  # of points, under the Euclidean metric
    goal: float | None = None  # seconds
    length: int = LENGTH

    def row(self) -> Row:
        shape = f"{self.queries or 'self'}x{self.candidates}"
        band = "" if self.radius is None else f"-r{self.radius}"
        name = f"neighbors-{self.device}-{self.precision}-{shape}-k{self.k}{band}"
        name += f"-euclidean{self.width}" if self.width else ""
        return Row(name, self.device, self.measure)

    def data(self, count: int, seed: int) -> Any:
        dtype = DTYPES[self.precision]
        if self.width:
            return _points(count, self.width, dtype, seed)
        return random_walks(count, self.length, dtype, seed=seed)

    def measure(self, bench: Bench) -> Figure:
        Y = self.data(self.candidates, seed=2)
        X = self.data(self.queries, seed=1) if self.queries else Y
        inputs = [resident(self.device, data) for data in ([X, Y] if self.queries else [X])]
        options: Any = {"radius": self.radius, "threads": bench.threads}
        options["metric"] = "euclidean" if self.width else "dtw"
        seconds, found = median_time(
            lambda: nf.neighbors(*inputs, k=self.k, device=self.device, **options), bench.repeats
        )

        some = [0, len(X) // 2, len(X) - 1]
        with other_kernels(self.device):
            matrix = nf.distances(X[some], Y, device="cpu", **options)
        if not self.queries:
            matrix[range(len(some)), some] = np.inf
        wanted = np.argsort(matrix, axis=1, kind="stable")[:, : self.k]
        require_equal("neighbours", on_host(found.indices)[some], wanted)
        nearest = np.take_along_axis(matrix, wanted, axis=1)
        require_equal("their distances", on_host(found.distances)[some], nearest)

        if self.width:
            figure = Figure(seconds, "s", target=self.goal)
            theirs = gpu_peers.neighbors if self.device == "cuda" else _cpu_peers
            add_peers(
                bench, figure, theirs(bench, inputs[0], inputs[-1], self.k + (not self.queries))
            )
            return figure
        pairs = len(X) * len(Y) / (1 if self.queries else 2)
        rate = pairs * band_cells(self.length, self.radius) / seconds / 1e9
        figure = Figure(
            seconds, "s", target=self.goal, note=f"as fast as {rate:,.0f} GCUPS unpruned"
        )
        if self.device == "cpu" and self.precision == "f64":
            figure.peers = peers.neighbor_times(bench, X, Y, self.k, self.radius)
        return figure


def rows() -> list[Row]:
    on_tensor_cores = [
        Search("cuda", "f32", 10_000, 1_000_000, k=10, width=128, goal=0.013),
        Search("cuda", "f32", 10_000, 500_000, k=10, width=768, goal=0.022),
    ]
    on_both = [
        *on_tensor_cores,
        Search("cuda", "f32", 1, 1_000_000, k=10, width=768, goal=1.3 * ONE_READ),
        Search("cuda", "f32", None, 1_000_000, k=10, width=3, goal=0.06),
        Search("cuda", "f64", 200, 5000, k=1),
        Search("cuda", "f64", 1000, 5000, k=1, radius=10),
    ]
    searches = [
        Search("cuda", "f32", 1000, 20_000, k=1),
        Search("cuda", "f32", 2000, 50_000, k=1, length=256, goal=0.4),
        Search("cuda", "f64", 2000, 50_000, k=1, length=256, goal=0.45),
        Search("cuda", "f32", 10_000, 20_000, k=1, radius=10),
        Search("cuda", "f32", None, 10_000, k=10),
        Search("cuda", "f32", 1000, 1_000_000, k=1000, width=768),
        *on_both,
        *(replace(search, device="cpu", goal=None) for search in on_both),
        Search("cpu", "f32", None, 2000, k=10),
        Search("cpu", "f32", 1000, 100_000, k=10, width=128),
        Search("cpu", "f32", None, 200_000, k=10, width=3),
    ]
    older = [without_wgmma(search.row()) for search in on_tensor_cores]
    return [search.row() for search in searches] + older
