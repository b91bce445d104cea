"""Selection: barcodes as a call and as the drop-in process, max-min, and peak memory."""

import functools
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import nearfar as nf
from harness import (
    Bench,
    Figure,
    Row,
    Unavailable,
    WrongResult,
    median_time,
    require_equal,
    sizes_from,
)
from machine import resident
from make_data import write_signals
from pins import on_host
from workloads import random_walks

# FpsCudaDTWThreshold -l 24 -t 50
COUNT, BASES, FACTOR = 100_000, 24, 50
THRESHOLD = float(np.float32(5.4159 * BASES - 27.886 - FACTOR))
START = 1804289383 % COUNT


@dataclass(frozen=True)
class Barcodes:
    signals: NDArray[np.int16]
    normalized: NDArray[np.float32]
    published_picks: list[int] | None

    def check(self, picks: list[int]) -> str:
        """Returns what to say of the picks."""
        if self.published_picks:
            require_equal("the picks", picks, self.published_picks)
            return f"the {len(picks):,} published picks"
        chosen = self.normalized[picks]
        if nf.distances(chosen, condensed=True, cost="absolute").min() < THRESHOLD:
            raise WrongResult("two picks are nearer than the threshold")
        left = nf.neighbors(self.normalized[::500], chosen, cost="absolute").distances
        if left.max() >= THRESHOLD:
            raise WrongResult("a candidate is left that could have been picked")
        return f"{len(picks):,} picks from made-up signals; NEARFAR_DATA has no published ones"


def _normalize_as_drop_in(signals: NDArray[np.int16]) -> NDArray[np.float32]:
    length = np.float32(signals.shape[1])
    means = signals.sum(axis=1, dtype=np.float64).astype(np.float32) / length
    deviations = signals.astype(np.float32) - means[:, None]
    squares = np.cumsum(deviations[:, ::-1] ** 2, axis=1, dtype=np.float32)[:, -1:]
    return np.asarray(deviations / np.sqrt(squares / length))


@functools.cache
def _barcodes(data: Path) -> Barcodes:
    simulator = data.parent / "make_signals.py"
    published = data / "nanopore" / "picks_24mer_100000.txt"
    picks = None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "signals.npy")
        if simulator.exists() and published.exists():
            model = data / "nanopore" / "template_median68pA.model"
            subprocess.run([sys.executable, simulator, model, path], check=True)
            picks = [int(pick) for pick in published.read_text().split()]
        else:
            write_signals(path, COUNT)
        signals = np.load(path)
    return Barcodes(signals, _normalize_as_drop_in(signals), picks)


def _call(device: str, home: str, target: float | None, bench: Bench) -> Figure:
    barcodes = _barcodes(bench.data)
    X = resident(home, barcodes.normalized)
    options: Any = {"cost": "absolute", "device": device, "threads": bench.threads}
    seconds, picks = median_time(
        lambda: nf.sample(X, threshold=THRESHOLD, start=START, **options), bench.repeats
    )
    return Figure(seconds, "s", target=target, note=barcodes.check(picks.indices.tolist()))


def _drop_in(bench: Bench) -> Figure:
    command = bench.build / "nearfar"
    if not command.exists():
        raise Unavailable(f"there is no {command}")
    barcodes = _barcodes(bench.data)
    lines = np.array([b"%d\n" % value for value in range(-(2**15), 2**15)], dtype=object)
    with tempfile.TemporaryDirectory() as scratch:
        folder, output = Path(scratch, "signals"), Path(scratch, "picks.txt")
        folder.mkdir()
        for index, signal in enumerate(barcodes.signals.astype(np.int32) + 2**15):
            (folder / f"timeSeries_{index}.txt").write_bytes(b"".join(lines[signal].tolist()))
        flags = ["-i", folder, "-l", BASES, "-o", output, "-t", FACTOR]
        arguments = [str(word) for word in (command, "compat", "FpsCudaDTWThreshold", *flags)]
        seconds, process = median_time(
            lambda: subprocess.run(arguments, capture_output=True, text=True, check=False),
            min(3, bench.repeats),
        )
        if process.returncode != 0:
            raise WrongResult(f"the drop-in exits with {process.returncode}: {process.stderr}")
        picks = output.read_text().split("###Selected Index###")[1].split()
    return Figure(seconds, "s", target=2, note=barcodes.check([int(pick) for pick in picks]))


def _maxmin(device: str, candidates: int, count: int, bench: Bench) -> Figure:
    X = random_walks(candidates, 177, "float32", seed=1)
    data = resident(device, X)
    seconds, picks = median_time(
        lambda: nf.sample(data, count=count, device=device, threads=bench.threads), bench.repeats
    )
    indices, won_by = on_host(picks.indices), on_host(picks.distances)
    among = nf.distances(X[indices], device=device)
    require_equal("the distances", won_by[1:], [among[at, :at].min() for at in range(1, count)])
    left = nf.neighbors(X[:: candidates // 200], X[indices[:-1]], device=device).distances
    if left.max() > won_by[-1]:
        raise WrongResult("a candidate is farther than the last pick")
    return Figure(seconds, "s")


def _peak_memory(device: str, bench: Bench) -> Figure:
    peak, data = sizes_from(bench, "sample_memory.py", device)
    note = f"{peak / 1e6:,.0f} MB at the peak, the input's {data / 1e6:,.0f} MB included"
    return Figure(peak / data, "x data", target=2.5, note=note)


def rows() -> list[Row]:
    part = functools.partial
    return [
        Row("sample-cuda-barcodes-call", "cuda", part(_call, "cuda", "cpu", 0.07)),
        Row("sample-cuda-barcodes-resident", "cuda", part(_call, "cuda", "cuda", None)),
        Row("sample-cuda-barcodes-process", "cuda", _drop_in),
        Row("sample-cuda-maxmin-1000of100000", "cuda", part(_maxmin, "cuda", 100_000, 1000)),
        Row("sample-cuda-memory-1000000", "cuda", part(_peak_memory, "cuda")),
        Row("sample-cpu-barcodes-call", "cpu", part(_call, "cpu", "cpu", None)),
        Row("sample-cpu-maxmin-200of10000", "cpu", part(_maxmin, "cpu", 10_000, 200)),
        Row("sample-cpu-memory-1000000", "cpu", part(_peak_memory, "cpu")),
    ]
