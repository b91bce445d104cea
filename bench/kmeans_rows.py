"""k-means on float32 tables: an iteration, the k-means++ start, and extra memory."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

import nearfar as nf
from harness import (
    Bench,
    Figure,
    Row,
    WrongResult,
    median_time,
    require_equal,
    sizes_from,
    without_wgmma,
)
from kmeans_peers import iteration_times, start_times
from machine import array_library
from pins import on_host

ITERATIONS = 20
KINDS = ("normal", "blobs")
BLOB_REACH = 10  # as in scikit-learn's make_blobs: centres from -10 to 10, deviation 1
CHECKED_TERMS = 3e8  # of the float64 check, which takes as many rows as that allows
START_SPEED_UP = 4


@dataclass(frozen=True)
class Work:
    """`goal` is milliseconds an iteration on the GPU, and times the fastest peer on the CPU.
    `start_goal` is milliseconds."""

    device: str
    n: int
    d: int
    k: int
    goal: float
    start_goal: float | None = None
    label: str = ""

    def name(self, what: str) -> str:
        return f"kmeans-{self.device}-d{self.d}{self.label}-{what}"


WORKS = (
    Work("cuda", 10**7, 4, 64, 0.5),
    Work("cuda", 2_000_000, 4, 64, 0.5, label="-short"),
    Work("cuda", 10**6, 128, 1024, 0.7, 40),
    Work("cuda", 10**6, 768, 4096, 25, 500),
    Work("cpu", 2_000_000, 4, 64, 6),
    Work("cpu", 200_000, 128, 256, 1.5),
)


@functools.lru_cache(maxsize=1)
def _table(work: Work, kind: str) -> Any:
    """Its rows are independent, so the first k are a random start."""
    arrays = array_library(work.device)
    rng = arrays.random.default_rng(1)
    X = rng.standard_normal((work.n, work.d), dtype=arrays.float32)
    if kind == "blobs":
        centers = BLOB_REACH * (2 * rng.random((work.k, work.d), dtype=arrays.float32) - 1)
        X += centers[rng.integers(0, work.k, work.n)]
    return X


def _check(work: Work, X: Any, found: nf.Clustering) -> str:
    """Compares evenly spaced labels with the float64 loop. Returns what to say of that."""
    arrays = array_library(work.device)
    budget = CHECKED_TERMS * (1 if work.device == "cpu" else 50)
    step = max(1, round(work.n * work.d * work.k / budget))
    rows, centers = X[::step].astype("float64"), found.centers.astype("float64")
    block = (2**16 if work.device == "cpu" else 2**24) // work.k
    wanted = []
    for first in range(0, len(rows), block):
        part = rows[first : first + block]
        sums = arrays.zeros((len(part), work.k))
        for column in range(work.d):
            sums += arrays.square(part[:, column, None] - centers[:, column])
        wanted.append(on_host(sums.argmin(axis=1)))
    require_equal("the labels", on_host(found.labels[::step]), np.concatenate(wanted))
    return f"{len(rows):,} labels checked"


def _fit(work: Work, X: Any, bench: Bench, **options: Any) -> tuple[float, nf.Clustering]:
    seconds, found = median_time(
        lambda: nf.kmeans(X, work.k, device=work.device, threads=bench.threads, **options),
        bench.repeats,
    )
    return 1000 * seconds, found


def _iteration(work: Work, kind: str, bench: Bench) -> Figure:
    X = _table(work, kind)
    start = X[: work.k].copy()
    time, found = _fit(work, X, bench, init=start, max_iter=ITERATIONS, tol=0)
    note = f"{work.n:,} rows, k {work.k:,}; {found.iterations} iterations; {_check(work, X, found)}"
    peers = iteration_times(bench, work.device, X, start, ITERATIONS)
    target: float | None = work.goal
    if work.device == "cpu":
        target = min(peers.values()) / work.goal if peers else None
    return Figure(time / found.iterations, "ms", peers, target=target, note=note)


def _start(work: Work, kind: str, bench: Bench) -> Figure:
    X = _table(work, kind)
    time, found = _fit(work, X, bench, max_iter=0)
    if len(np.unique(on_host(found.centers), axis=0)) < work.k:
        raise WrongResult("the start holds a row twice")
    note = f"{work.n:,} rows, k {work.k:,}, with labels; {_check(work, X, found)}"
    peers = start_times(bench, X, work.k)
    target = min(peers.values()) / START_SPEED_UP if peers else work.start_goal
    return Figure(time, "ms", peers, target=target, note=note)


def _extra_memory(work: Work, bench: Bench) -> Figure:
    extra, table = sizes_from(bench, "kmeans_memory.py", work.n, work.d, work.k, bench.threads)
    note = f"{extra / 1e6:,.0f} MB at the peak, beside the table's {table / 1e6:,.0f} MB"
    return Figure(extra / table, "x data", target=1, note=note)


def rows() -> list[Row]:
    listed = []
    for work in WORKS:
        for kind in KINDS:
            for what, measure in ((f"lloyd-{kind}", _iteration), (f"start-{kind}", _start)):
                listed.append(
                    Row(work.name(what), work.device, functools.partial(measure, work, kind))
                )
    listed += [
        without_wgmma(
            Row(work.name("lloyd"), "cuda", functools.partial(_iteration, work, "normal"))
        )
        for work in WORKS
        if work.device == "cuda" and work.d > 4
    ]
    wide = WORKS[-1]
    return [*listed, Row(wide.name("memory"), "cpu", functools.partial(_extra_memory, wide))]
