"""The matrix profile: float64 self-joins from host memory, with the indices."""

import functools
import subprocess
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import nearfar as nf
from harness import Bench, Figure, Row, WrongResult, median_time, peer_module, require_equal, timed

LENGTH = 256
KINDS = ("noise", "periodic", "ecg", "bursty", "flat")
# The waves of a beat: height, phase and width.
WAVES = (
    (0.15, 0.2, 0.04),
    (-0.1, 0.37, 0.01),
    (1, 0.4, 0.012),
    (-0.2, 0.43, 0.01),
    (0.3, 0.7, 0.06),
)


@functools.lru_cache(maxsize=2)
def simulate(kind: str, points: int) -> NDArray[np.float64]:
    random, time = np.random.default_rng(1), np.arange(points)
    noise = random.normal(size=points)
    if kind == "walk":
        return noise.cumsum()
    if kind == "periodic":
        return np.asarray(np.sin(2 * np.pi * time / 100) + 0.01 * noise)
    if kind == "ecg":  # with a drifting rate, and no anomaly
        beats = np.cumsum(1 / (200 + 10 * np.sin(time / 1500) + 6 * np.sin(time / 377)))
        waves = (size * np.exp(-(((beats % 1 - at) / width) ** 2)) for size, at, width in WAVES)
        return sum(waves, 0.02 * noise)
    gains = np.zeros(points) if kind == "flat" else np.ones(points)
    for start in random.integers(0, points, 0 if kind == "noise" else points // 4096):
        gains[start : start + 100] = 1 if kind == "flat" else 10.0 ** random.integers(2, 10)
    return noise * gains


def _check(profile: nf.MatrixProfile, series: NDArray[np.float64]) -> None:
    for at in np.linspace(0, len(profile.indices) - 1, 12, dtype=int).tolist():
        found = nf.search(series[at : at + profile.m], series, query_at=at, device="cpu")
        wanted = [found.distances[0], found.positions[0]]
        require_equal(f"window {at}", [profile.distances[at], profile.indices[at]], wanted)


def _peer_seconds(
    bench: Bench, device: str, series: Any, profile: nf.MatrixProfile
) -> dict[str, float]:
    """In float64, after a short run that compiles or starts each. quickmp gives no indices."""
    m = profile.m
    on_cpu: Any = {"gpus": [], "threads": bench.threads} if device == "cpu" else {}
    peers: dict[str, tuple[str, Any]] = {
        "SCAMP": ("pyscamp", lambda scamp, x: scamp.selfjoin(x, m, precision="double", **on_cpu)[0])
    }
    if device == "cpu":
        peers["quickmp"] = "quickmp", lambda quickmp, x: quickmp.selfjoin(x, m)
        peers["STUMPY"] = "stumpy", lambda stumpy, x: stumpy.stump(x, m)[:, 0].astype(float)
    found = {}
    for name, (needed, join) in peers.items() if bench.with_peers else ():
        if not (module := peer_module(needed)):
            continue
        if name == "quickmp":
            module.initialize()
        join(module, series[:2000])
        found[name], theirs = timed(functools.partial(join, module, series))
        if name == "quickmp":
            module.finalize()
        # Their exclusion zones may differ by a sample.
        if np.isclose(theirs, profile.distances, atol=1e-4).mean() < 0.99:
            raise WrongResult(f"{name}'s distances differ")
    return found


@dataclass(frozen=True)
class Join:
    device: str
    power: int
    kind: str = "walk"
    length: int = LENGTH
    target: float | None = field(default=None, compare=False)

    @functools.cache  # noqa: B019
    def run(self, bench: Bench) -> tuple[float, nf.MatrixProfile]:
        series = simulate(self.kind, 2**self.power)
        options: Any = {"device": self.device, "threads": bench.threads}
        seconds, profile = median_time(
            lambda: nf.matrix_profile(series, self.length, **options), bench.repeats
        )
        _check(profile, series)
        return seconds, profile

    def measure(self, bench: Bench) -> Figure:
        seconds, profile = self.run(bench)
        if (self.kind, self.length) != ("walk", LENGTH):
            walk = Join(self.device, self.power).run(bench)[0]
            return Figure(
                seconds, "s", target=3 * walk, note=f"{seconds / walk:.2f} times the walk"
            )
        series = simulate(self.kind, 2**self.power)
        peers = _peer_seconds(bench, self.device, series, profile) if self.power <= 20 else {}
        return Figure(
            seconds, "s", peers, target=peers["STUMPY"] / 40 if "STUMPY" in peers else self.target
        )

    def row(self) -> Row:
        return Row(
            f"profile-{self.device}-{self.kind}-2^{self.power}-m{self.length}",
            self.device,
            self.measure,
        )


def _discords(device: str, bench: Bench) -> Figure:
    series = simulate("ecg", 2**20)
    options: Any = {"device": device, "threads": 2 if device == "cpu" else bench.threads}
    seconds, found = median_time(lambda: nf.discords(series, LENGTH, **options), bench.repeats)
    whole, profile = timed(lambda: nf.matrix_profile(series, LENGTH, **options))
    require_equal("the discords", found.positions, nf.discords(profile).positions)
    target = whole / 20 if device == "cpu" else None
    return Figure(seconds, "s", {"the whole profile": whole}, target=target)


def _motifs(device: str, bench: Bench) -> Figure:
    series = simulate("ecg", 2**20 if device == "cuda" else 2**18)
    options: Any = {"device": device, "threads": bench.threads}
    seconds, found = median_time(lambda: nf.motifs(series, LENGTH, **options), bench.repeats)
    whole, profile = timed(lambda: nf.matrix_profile(series, LENGTH, **options))
    for ours, wanted in zip(found, nf.motifs(profile), strict=True):
        require_equal("a motif", ours.positions, wanted.positions)
    return Figure(seconds, "s", {"the whole profile": whole})


def _append(bench: Bench) -> Figure:
    series = simulate("walk", 2**17)
    profile = nf.matrix_profile(series[:-1], LENGTH, device="cpu", threads=bench.threads)
    seconds, longer = median_time(lambda: profile.append(series[-1]), bench.repeats)
    _check(longer, series)
    return Figure(1e3 * seconds, "ms")


def _command(bench: Bench) -> Figure:
    series = simulate("walk", 2000)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "walk.txt")
        np.savetxt(path, series)
        line = [str(bench.build / "nearfar"), "matrix-profile", str(path), "--length", str(LENGTH)]
        seconds, text = median_time(
            lambda: subprocess.run(line, capture_output=True, check=True).stdout, bench.repeats
        )
    written = np.loadtxt(text.splitlines(), delimiter=",", skiprows=1)
    require_equal("the distances", written[:, 1], nf.matrix_profile(series, LENGTH).distances)
    return Figure(1e3 * seconds, "ms", target=20)


def rows() -> list[Row]:
    joins = [Join("cuda", 17, target=0.015), Join("cuda", 23, target=15)]
    for walk in (Join("cuda", 20, target=0.3), Join("cpu", 17)):
        joins += [walk, *(replace(walk, length=length) for length in (16, 4096))]
        joins += [replace(walk, kind=kind) for kind in KINDS]
    return [
        *(join.row() for join in joins),
        *(
            Row(f"profile-{device}-{name}", device, functools.partial(measure, device))
            for name, measure in (("discords", _discords), ("motifs", _motifs))
            for device in ("cuda", "cpu")
        ),
        Row("profile-cpu-append", "cpu", _append),
        Row("profile-cpu-command", "cpu", _command),
    ]
