"""`distances` and `dtw` on z-normalised random walks, in GCUPS: 10^9 cells a second."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

import nearfar as nf
import peers
from harness import Bench, Figure, Row, median_time, require_equal
from machine import cpu_ceiling, gpu_ceiling, other_kernels, resident
from pins import on_host
from workloads import DTYPES, band_cells, ragged_walks, random_walks

COSTS = ("squared", "absolute")
GPU_CELLS, GPU_LEAST_SIDE = 4e11, 128
CPU_CELLS_A_THREAD, CPU_LEAST_SIDE = 3e9, 64
GPU_MOST_PAIRS, CPU_MOST_PAIRS = 4e8, 2e7
RAGGED = 100, 300
AWKWARD_LENGTHS = 65, 80, 100, 128, 129, 200, 257, 400, 513, 700, 1024
TIMES_THE_PEERS, TIMES_THE_PEERS_ON_A_PAIR, SHARE_OF_CEILING = 40, 10, 0.85


@dataclass(frozen=True)
class Matrix:
    """One square collection against another. A length of None is ragged."""

    device: str
    precision: str
    length: int | None
    cost: str = "squared"
    variant: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    channels: int = 1
    gpu_target: float | None = None

    def row(self) -> Row:
        parts = self.device, self.precision, str(self.length or "ragged"), self.variant, self.cost
        return Row("-".join(["dtw", *filter(None, parts)]), self.device, self.measure)

    def inputs(self, threads: int) -> tuple[Any, Any, float]:
        """X, Y and the cells between them."""
        radius = 0 if self.options.get("metric") == "euclidean" else self.options.get("radius")
        cells = band_cells(self.length or sum(RAGGED) // 2, radius)
        on_gpu = self.device == "cuda"
        pairs = (GPU_CELLS if on_gpu else CPU_CELLS_A_THREAD * threads) / cells / self.channels
        side = math.ceil(math.sqrt(min(pairs, GPU_MOST_PAIRS if on_gpu else CPU_MOST_PAIRS)))
        side = max(side, GPU_LEAST_SIDE if on_gpu else CPU_LEAST_SIDE)
        dtype = DTYPES[self.precision]
        if self.length is None:
            rows, columns = (ragged_walks(side, *RAGGED, dtype, seed) for seed in (1, 2))
            return rows, columns, sum(map(len, rows)) * sum(map(len, columns))
        X, Y = (random_walks(side, self.length, dtype, seed, self.channels) for seed in (1, 2))
        return X, Y, side * side * cells

    def measure(self, bench: Bench) -> Figure:
        X, Y, cells = self.inputs(bench.threads)
        options: Any = {"cost": self.cost, "threads": bench.threads, **self.options}
        rows, columns = resident(self.device, X), resident(self.device, Y)
        if self.variant == "list":  # each call has to join the series
            rows, columns = (
                [ragged.values[begin:end] for begin, end in pairwise(ragged.offsets.tolist())]
                for ragged in (rows, columns)
            )
        seconds, matrix = median_time(
            lambda: nf.distances(rows, columns, device=self.device, **options), bench.repeats
        )
        some = np.linspace(0, len(X) - 1, 4, dtype=int).tolist()
        with other_kernels(self.device):
            wanted = nf.distances(
                [X[i] for i in some], [Y[j] for j in some], device="cpu", **options
            )
        require_equal("distances", [on_host(matrix[i])[some] for i in some], wanted)

        figure = Figure(cells / seconds / 1e9, "GCUPS", target=self.gpu_target)
        if self.device == "cuda":
            three_instructions = self.variant not in ("3channels", "penalty", "euclidean", "msm")
            figure.ceiling = (
                gpu_ceiling() if self.precision == "f32" and three_instructions else None
            )
        elif not self.variant and self.length:
            figure.ceiling = cpu_ceiling(bench, DTYPES[self.precision], self.cost)
            if self.precision == "f32":
                figure.target = SHARE_OF_CEILING * figure.ceiling
            else:
                figure.peers = peers.matrix_rates(bench, self.length, self.cost)
                figure.target = TIMES_THE_PEERS * max(figure.peers.values(), default=0) or None
        return figure


@dataclass(frozen=True)
class Pair:
    device: str
    precision: str
    length: int

    def row(self) -> Row:
        name = f"dtw-{self.device}-{self.precision}-pair{self.length}"
        return Row(name, self.device, self.measure)

    def measure(self, bench: Bench) -> Figure:
        x, y = pair = random_walks(2, self.length, DTYPES[self.precision], seed=1)
        first, second = resident(self.device, pair)
        seconds, distance = median_time(
            lambda: nf.dtw(first, second, device=self.device, threads=bench.threads), bench.repeats
        )
        with other_kernels(self.device):
            require_equal("the distance", distance, nf.dtw(x, y, device="cpu"))
        figure = Figure(self.length**2 / seconds / 1e9, "GCUPS", note=f"{seconds * 1000:.3g} ms")
        if self.device == "cpu" and self.precision == "f64":
            figure.peers = peers.pair_rates(bench, x, y)
            fastest = max(figure.peers.values(), default=0)
            figure.target = TIMES_THE_PEERS_ON_A_PAIR * fastest or None
        return figure


def _variants(device: str) -> Iterator[Matrix]:
    yield Matrix(device, "f32", 177, variant="open", options={"open_ends": True})
    yield Matrix(device, "f32", 177, variant="3channels", channels=3)
    yield Matrix(device, "f32", 177, variant="penalty", options={"penalty": 0.1})
    yield Matrix(device, "f32", 177, variant="msm", options={"metric": "msm"})
    yield Matrix(device, "f32", 256, variant="euclidean", options={"metric": "euclidean"})


def _cases() -> Iterator[Matrix | Pair]:
    band = {"radius": 50}
    for lengths, target in ((64, 150, 177, 256, 1000), 8500), ((25, 2047, 10000, None), 5500):
        for length in lengths:
            yield from (Matrix("cuda", "f32", length, cost, gpu_target=target) for cost in COSTS)
    for length in AWKWARD_LENGTHS:
        yield from (Matrix("cuda", "f32", length, cost, gpu_target=8500) for cost in COSTS)
    yield from (Matrix("cuda", "f32", 1000, c, "radius50", band, gpu_target=3500) for c in COSTS)
    yield from (Matrix("cuda", "f64", 177, cost, gpu_target=2000) for cost in COSTS)
    yield Matrix("cuda", "f32", None, variant="list")
    yield from _variants("cuda")
    yield from (Pair("cuda", "f32", 20_000), Pair("cuda", "f32", 100_000))
    yield Pair("cuda", "f64", 20_000)

    for precision in DTYPES:
        for length in 25, 177, 1000:
            yield from (Matrix("cpu", precision, length, cost) for cost in COSTS)
    yield from (Pair("cpu", precision, 20_000) for precision in DTYPES)
    yield Matrix("cpu", "f32", None)
    yield Matrix("cpu", "f32", 1000, variant="radius50", options=band)
    yield from _variants("cpu")


def _tiny(device: str, is_resident: bool, bench: Bench) -> Figure:
    """The fixed cost of a call: `distances` of 8 series of 32 samples."""
    X, calls = random_walks(8, 32, "float32", seed=1), 200
    held = resident(device, X) if is_resident else X
    seconds, found = median_time(
        lambda: [nf.distances(held, device=device) for _ in range(calls)][-1], bench.repeats
    )
    with other_kernels(device):
        require_equal("the distances", on_host(found), nf.distances(X, device="cpu"))
    return Figure(1e6 * seconds / calls, "us", target=50 if device == "cuda" else None)


def rows() -> list[Row]:
    return [
        *(case.row() for case in _cases()),
        Row("dtw-cuda-tiny-host", "cuda", partial(_tiny, "cuda", False)),
        Row("dtw-cuda-tiny-resident", "cuda", partial(_tiny, "cuda", True)),
        Row("dtw-cpu-tiny", "cpu", partial(_tiny, "cpu", False)),
    ]
