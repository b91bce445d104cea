"""Loading a numeric CSV from the page cache: time, peak memory, and how both grow with size."""

import functools
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import nearfar as nf
from harness import (
    Bench,
    Figure,
    Row,
    add_peers,
    median_time,
    peer_module,
    require_equal,
    sizes_from,
)

SIZE = 500_000_000
COLUMNS = 50
BLOCK_ROWS = 1000
SPEED_UP = 3
GROWTH = 10
MOST_GROWTH = 12  # in step, with a fifth to spare for noise
# Six decimals, as instruments write; and every digit, as pandas does.
FORMATS = {"short": "{:.6f}", "full": "{!r}"}


@contextmanager
def _csv(kind: str, size: int) -> Iterator[tuple[Path, NDArray[np.float64]]]:
    """A header, and then one block of normal values over and over. Gives that block too."""
    values = np.random.default_rng(0).standard_normal((BLOCK_ROWS, COLUMNS)).tolist()
    cells = [[FORMATS[kind].format(value) for value in row] for row in values]
    block = "".join(",".join(row) + "\n" for row in cells).encode()
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        file.write(",".join(f"x{at}" for at in range(COLUMNS)).encode() + b"\n")
        for _ in range(round(size / len(block))):
            file.write(block)
        file.flush()
        yield Path(file.name), np.array([[float(cell) for cell in row] for row in cells])


def _load_time(bench: Bench, path: Path, block: NDArray[np.float64]) -> float:
    seconds, data = median_time(lambda: nf.load(path, threads=bench.threads).data, bench.repeats)
    for part in data.reshape(-1, *block.shape):
        require_equal("the values", part, block)
    return seconds


def _peers(path: Path) -> dict[str, Callable[[], object]]:
    """They give columns, and are not charged for joining those into one array."""
    readers = {"pandas": "pandas", "Polars": "polars", "PyArrow": "pyarrow.csv"}
    return {
        name: functools.partial(module.read_csv, path)
        for name, needed in readers.items()
        if (module := peer_module(needed))
    }


def _time(kind: str, bench: Bench) -> Figure:
    with _csv(kind, SIZE) as (path, block):
        seconds = _load_time(bench, path, block)
        figure = Figure(seconds, "s", note=f"{SIZE / seconds / 1e6:,.0f} MB/s")
        add_peers(replace(bench, repeats=1), figure, _peers(path))
    figure.target = figure.peers.get("pandas", 0) / SPEED_UP or None
    return figure


def _memory(kind: str, bench: Bench) -> Figure:
    with _csv(kind, SIZE) as (path, _):
        _, peak, array = sizes_from(bench, "io_memory.py", path, bench.threads)
    note = f"the whole process, for an array of {array / 1e6:,.0f} MB"
    return Figure(peak / 1e6, "MB", target=1.5 * array / 1e6 + 100, note=note)


def _time_growth(kind: str, bench: Bench) -> Figure:
    seconds = []
    for size in SIZE // GROWTH, SIZE:
        with _csv(kind, size) as (path, block):
            seconds.append(_load_time(bench, path, block))
    note = f"{seconds[0]:.3f} s, and {seconds[1]:.3f} s at {GROWTH} times the size"
    return Figure(seconds[1] / seconds[0], "x", target=MOST_GROWTH, note=note)


def _memory_growth(kind: str, bench: Bench) -> Figure:
    added = []
    for size in SIZE // GROWTH, SIZE:
        with _csv(kind, size) as (path, _):
            before, peak, _ = sizes_from(bench, "io_memory.py", path, bench.threads)
        added.append((peak - before) / 1e6)
    note = f"{added[0]:,.0f} MB added, and {added[1]:,.0f} MB at {GROWTH} times the size"
    return Figure(added[1] / added[0], "x", target=MOST_GROWTH, note=note)


def rows() -> list[Row]:
    measures = {
        "load": _time,
        "memory": _memory,
        "growth-time": _time_growth,
        "growth-memory": _memory_growth,
    }
    return [
        Row(f"io-{kind}-{what}", "cpu", functools.partial(measure, kind))
        for kind in FORMATS
        for what, measure in measures.items()
    ]
