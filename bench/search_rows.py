"""Subsequence search: the top 10 in float64 series."""

import functools
import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import nearfar as nf
from harness import Bench, Figure, Row, Unavailable, WrongResult, median_time, require_equal
from machine import array_library, other_kernels
from pins import on_host
from search_peers import cupy_fft, profile_times, take_greedily
from workloads import RECORDINGS, recording

K = 10
POINTS = {"cpu": 10**7, "cuda": 10**8}
WARPED_POINTS, WARPED_LENGTH, RADIUS = 10**6, 256, 13
FILE_POINTS = 500_000_000


@functools.lru_cache(maxsize=2)
def _series(device: str, kind: str, points: int) -> Any:
    return recording(array_library(device), kind, points, seed=1)


def _query(device: str, kind: str, length: int, seed: int = 2) -> Any:
    """From another recording of the kind, so that no match stands far above the rest."""
    return array_library(device).asarray(recording(np, kind, length, seed))


def _plain_distances(query: Any, series: Any, positions: Any) -> Any:
    windows = np.stack(
        [on_host(query), *(on_host(series[at : at + len(query)]) for at in positions)]
    )
    windows -= windows[:, :1]
    deviations = windows.std(axis=1, keepdims=True)
    shapes = (windows - windows.mean(axis=1, keepdims=True)) / np.where(deviations, deviations, 1)
    return np.linalg.norm(shapes[1:] - shapes[0], axis=1)


def _require_close(what: str, found: Any, wanted: Any, tolerance: float) -> None:
    if not np.all(np.abs(found - wanted) <= tolerance * np.maximum(1, wanted)):
        raise WrongResult(f"{what}: {found[:4]} against {wanted[:4]}")


def _check(found: nf.Matches, query: Any, series: Any) -> None:
    """The distances are NumPy's, and the whole profile has no better window that is not barred."""
    positions, distances = on_host(found.positions).tolist(), on_host(found.distances)
    reach = -(-len(query) // 4)
    require_equal("the number of matches", len(positions), K)
    require_equal("the order", distances, np.sort(distances))
    _require_close("the distances", distances, _plain_distances(query, series, positions), 1e-9)
    if np.diff(np.sort(positions)).min() <= reach:
        raise WrongResult(f"a match bars another: {positions}")
    left = nf.distance_profile(query, series)
    for position, distance in zip(positions, distances, strict=True):
        _require_close("the best left", np.array([float(left.min())]), distance[None], 1e-6)
        left[max(0, position - reach) : position + reach + 1] = np.inf


@dataclass(frozen=True)
class Search:
    device: str
    kind: str
    length: int
    points: int | None = None

    def inputs(self) -> tuple[Any, Any]:
        series = _series(self.device, self.kind, self.points or POINTS[self.device])
        return _query(self.device, self.kind, self.length), series

    def time(self, bench: Bench, job: Any, *inputs: Any, **options: Any) -> tuple[float, Any]:
        """Milliseconds, and the result."""
        seconds, result = median_time(
            lambda: job(*inputs, device=self.device, threads=bench.threads, **options),
            bench.repeats,
        )
        return 1000 * seconds, result

    def plain(self, bench: Bench) -> tuple[Figure, nf.Matches]:
        milliseconds, found = self.time(bench, nf.search, *self.inputs(), k=K)
        _check(found, *self.inputs())
        return Figure(milliseconds, "ms"), found

    def walk_time(self, bench: Bench, length: int) -> float:
        """Taken anew beside each row that is compared with it."""
        walk = replace(self, kind="walk", length=length)
        return walk.time(bench, nf.search, *walk.inputs(), k=K)[0]

    def resident(self, bench: Bench) -> Figure:
        figure, found = self.plain(bench)
        figure.target = None if self.points else {128: 3, 1024: 0.9}.get(self.length, 6)
        if bench.with_peers:
            best = int(found.positions[0])
            figure.peers["CuPy's FFT"] = cupy_fft(bench, *self.inputs(), best)
        return figure

    def from_host(self, bench: Bench) -> Figure:
        milliseconds, found = self.time(bench, nf.search, *map(on_host, self.inputs()), k=K)
        _check(found, *self.inputs())
        return Figure(milliseconds, "ms", target=45, note="from pageable memory")

    def on_cpu(self, bench: Bench) -> Figure:
        figure, found = self.plain(bench)
        if self.length > 128:
            shorter = self.walk_time(bench, 128)
            figure.target = 1.5 * shorter
            figure.note = f"{figure.value / shorter:.2f} times the time at m = 128"
        for name, (milliseconds, profile) in profile_times(bench, *self.inputs()).items():
            require_equal(name, found.positions, take_greedily(profile, K, -(-self.length // 4)))
            figure.peers[name] = milliseconds
        figure.target = figure.target or figure.peers.get("STUMPY", 0) / 25 or None
        return figure

    def against_walk(self, bench: Bench) -> Figure:
        figure, _ = self.plain(bench)
        walk = self.walk_time(bench, self.length)
        figure.target = 5 * walk if self.device == "cpu" else None
        figure.note = f"{figure.value / walk:.2f} times the random walk's time"
        return figure

    def profile(self, bench: Bench) -> Figure:
        query, series = self.inputs()
        milliseconds, profile = self.time(bench, nf.distance_profile, query, series)
        some = np.linspace(0, len(profile) - 1, 500).astype(int).tolist()
        wanted = _plain_distances(query, series, some)
        _require_close("the profile", on_host(profile[some]), wanted, 1e-6)
        return Figure(milliseconds, "ms")

    def many(self, bench: Bench) -> Figure:
        _, series = self.inputs()
        queries = [_query(self.device, self.kind, self.length, seed) for seed in range(2, 34)]
        milliseconds, found = self.time(bench, nf.search_many, queries, series, k=K)

        def singly(**options: Any) -> list[nf.Matches]:
            return [nf.search(query, series, **options) for query in queries]

        apart, wanted = self.time(replace(bench, repeats=1), singly, k=K)
        for ours, single in zip(found, wanted, strict=True):
            require_equal("the positions", on_host(ours.positions), on_host(single.positions))
            require_equal("the distances", on_host(ours.distances), on_host(single.distances))
        _check(found[-1], queries[-1], series)
        return Figure(milliseconds, "ms", peers={"one search each": apart})

    def warped(self, bench: Bench) -> Figure:
        query = _query(self.device, self.kind, self.length)
        series = _series(self.device, self.kind, WARPED_POINTS)
        options = {"radius": RADIUS, "metric": "dtw", "normalize": "z"}
        milliseconds, found = self.time(bench, nf.search, query, series, k=K, **options)
        if self.device == "cpu":
            windows = sliding_window_view(series, self.length)
        else:
            shape = (len(series) - self.length + 1, self.length)
            windows = array_library("cuda").lib.stride_tricks.as_strided(series, shape, (8, 8))
        once = replace(bench, repeats=1 if self.device == "cpu" else bench.repeats)
        unpruned, matrix = self.time(once, nf.distances, query[None], windows, **options)
        profile = on_host(matrix)[0]
        positions = take_greedily(profile, K, -(-self.length // 4))
        require_equal("the positions", on_host(found.positions), positions)
        _require_close("the distances", on_host(found.distances), profile[positions], 1e-9)
        target = unpruned / 20 if self.device == "cpu" else None
        return Figure(milliseconds, "ms", {"distances over all windows": unpruned}, target=target)


def _thousand_queries(device: str, bench: Bench) -> Figure:
    series = _series(device, "walk", 10**7)
    queries = np.stack([recording(np, "walk", 256, seed) for seed in range(2, 1002)])
    options: Any = {"k": K, "device": device, "threads": bench.threads}
    seconds, found = median_time(lambda: nf.search_many(queries, series, **options), bench.repeats)
    for at in 0, 999:
        _check(found[at], queries[at], series)
    return Figure(1e3 * seconds, "ms", target=60 if device == "cuda" else None)


def _long_warped(device: str, bench: Bench) -> Figure:
    query, series = _query(device, "walk", WARPED_LENGTH), _series(device, "walk", POINTS["cuda"])
    options: Any = {"k": K, "metric": "dtw", "radius": RADIUS, "threads": bench.threads}
    seconds, found = median_time(
        lambda: nf.search(query, series, device=device, **options), bench.repeats
    )
    with other_kernels(device):
        wanted = nf.search(query, series, device="cpu", **options)
    require_equal("the positions", on_host(found.positions), on_host(wanted.positions))
    return Figure(1e3 * seconds, "ms", target=50 if device == "cuda" else None)


def _write_long_file(path: Path, query: Any) -> list[int]:
    """One walk over and over, with K copies of the query. Returns their positions."""
    piece = _series("cpu", "walk", POINTS["cpu"])
    positions = np.linspace(1000, FILE_POINTS - len(query), K).astype(int).tolist()
    with path.open("wb") as file:
        for _ in range(FILE_POINTS // len(piece)):
            file.write(piece.data)
        for position in positions:
            file.seek(8 * position)
            file.write(query.data)
    return list(positions)


def _peak_memory(arguments: list[str]) -> tuple[int, str]:
    """The bytes, and the output. The peak that wait4 gives would include this process's."""
    peak = 0
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        status = Path(f"/proc/{process.pid}/status")
        while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            fields = dict(line.split(":", 1) for line in status.read_text().splitlines())
            peak = max(peak, 1024 * int(fields.get("VmHWM", fields.get("VmRSS", "0")).split()[0]))
            time.sleep(0.002)
        output = process.communicate()[0]
    if process.returncode != 0:
        raise WrongResult(f"the command exits with {process.returncode}")
    if peak == 0:
        raise Unavailable("/proc does not give a process's memory")
    return peak, output


def _command(bench: Bench) -> Figure:
    command, query = bench.build / "nearfar", _query("cpu", "walk", 128)
    if not command.exists():
        raise Unavailable(f"there is no {command}")
    with tempfile.TemporaryDirectory() as folder:
        if shutil.disk_usage(folder).free < 9 * FILE_POINTS:
            raise Unavailable("there is no room for the file; set TMPDIR")
        files = Path(folder, "query.f64"), Path(folder, "series.f64")
        query.tofile(files[0])
        positions = _write_long_file(files[1], query)
        flags = ["-k", K, "--device", "cpu", "--threads", bench.threads, "--quiet"]
        started = time.perf_counter()
        peak, output = _peak_memory([str(word) for word in (command, "search", *files, *flags)])
        seconds = time.perf_counter() - started
    matches = np.loadtxt(output.splitlines(), delimiter=",", skiprows=1)
    require_equal("the matches", matches, [[position, 0] for position in positions])
    return Figure(peak / 1e6, "MB", target=300, note=f"at the peak; it takes {seconds:.1f} s")


def rows() -> list[Row]:
    table: list[Row] = []

    def add(name: str, method: Any, kind: str, *lengths: int, points: int | None = None) -> None:
        for length in lengths:
            measure = functools.partial(method, Search(device, kind, length, points))
            table.append(Row(f"search-{device}-{name}-m{length}", device, measure))

    for device in "cuda", "cpu":
        if device == "cuda":
            add("resident", Search.resident, "walk", 16, 128, 1024, 8192)
            add("walk", Search.resident, "walk", 128, 1024, points=POINTS["cpu"])
            add("host", Search.from_host, "walk", 128, 1024, 8192)
        else:
            add("walk", Search.on_cpu, "walk", 128, 1024)
        for kind in RECORDINGS[1:]:
            add(kind, Search.against_walk, kind, 128, 1024)
        add("profile", Search.profile, "walk", 128, 1024)
        add("32-queries", Search.many, "walk", 128)
        add(f"dtw-r{RADIUS}", Search.warped, "walk", WARPED_LENGTH)
        for name, measure in ("1000-queries", _thousand_queries), ("long-dtw", _long_warped):
            table.append(Row(f"search-{device}-{name}", device, functools.partial(measure, device)))
    return [*table, Row("search-cpu-command-4GB", "cpu", _command)]
