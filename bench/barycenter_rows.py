"""DTW k-means: ten iterations from one start. embed_rows.py lists these rows."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from numpy.typing import NDArray

import nearfar as nf
from harness import Bench, Figure, Row, WrongResult, median_time, require_equal, timed
from machine import resident
from pins import on_host
from workloads import DTYPES, random_walks

K = 8
ITERATIONS = 10
SPEED_UP = 20
INERTIA_MARGIN = 1.02
CHECKED_SERIES = 1000
TRIAL_SERIES = 100


def _tslearn(X: NDArray[Any], iterations: int, threads: int) -> Any:
    model = import_module("tslearn.clustering").TimeSeriesKMeans(
        K, metric="dtw", init=X[:K, :, None].copy(), max_iter=iterations, tol=0, n_jobs=threads
    )
    return model.fit(X).cluster_centers_[:, :, 0]


def _aeon(X: NDArray[Any], iterations: int, threads: int) -> Any:
    """Its last iteration only labels, so it averages once less than the others."""
    model = import_module("aeon.clustering").TimeSeriesKMeans(
        K, distance="dtw", init=X[:K, None].copy(), n_init=1, max_iter=iterations, tol=0,
        n_jobs=threads, random_state=0,
    )  # fmt: skip
    return model.fit(X[:, None]).cluster_centers_[:, 0]


PEERS: dict[str, Callable[[NDArray[Any], int, int], Any]] = {"tslearn": _tslearn, "aeon": _aeon}


def _run_peer(name: str, X: NDArray[Any], threads: int) -> tuple[float, float]:
    """Its seconds after compiling, on one thread or all, and the inertia of its centres."""
    with warnings.catch_warnings(action="ignore"):
        PEERS[name](X[: 3 * K], 2, threads)
        trials = {jobs: partial(PEERS[name], X[:TRIAL_SERIES], 2, jobs) for jobs in (1, threads)}
        best = min(trials, key=lambda jobs: median_time(trials[jobs], 1)[0])
        seconds, centers = timed(lambda: PEERS[name](X, ITERATIONS, best))
    return seconds, float(nf.neighbors(X, centers, root=False).distances.sum())


@dataclass(frozen=True)
class Fit:
    device: str
    precision: str
    count: int
    length: int
    has_target: bool = False

    def row(self) -> Row:
        name = f"embed-kmeans-{self.device}-{self.precision}-{self.count}x{self.length}"
        return Row(name, self.device, self.measure)

    def measure(self, bench: Bench) -> Figure:
        X = random_walks(self.count, self.length, DTYPES[self.precision], seed=1)
        data = resident(self.device, X)
        options: Any = {"metric": "dtw", "device": self.device, "threads": bench.threads}
        seconds, found = median_time(
            lambda: nf.kmeans(data, K, init=data[:K], max_iter=ITERATIONS, tol=0, **options),
            bench.repeats,
        )
        apart = nf.distances(X[:CHECKED_SERIES], on_host(found.centers), root=False, device="cpu")
        require_equal("the labels", on_host(found.labels)[:CHECKED_SERIES], apart.argmin(axis=1))

        names = [name for name in PEERS if self.has_target and bench.with_peers and find_spec(name)]
        peers = {name: _run_peer(name, X, bench.threads) for name in names}
        note = f"{found.iterations} iterations; inertia {found.inertia:,.0f}"
        note += "".join(f", {name}'s {inertia:,.0f}" for name, (_, inertia) in peers.items())
        if any(found.inertia > INERTIA_MARGIN * inertia for _, inertia in peers.values()):
            raise WrongResult(note)
        times = {name: time for name, (time, _) in peers.items()}
        target = min(times.values()) / SPEED_UP if times else None
        return Figure(seconds, "s", times, target=target, note=note)


def rows() -> list[Row]:
    fits = (
        Fit("cuda", "f32", 100_000, 256),
        Fit("cuda", "f64", 1000, 128),
        Fit("cpu", "f64", 1000, 128, has_target=True),
        Fit("cpu", "f32", 1000, 128),
    )
    return [fit.row() for fit in fits]
