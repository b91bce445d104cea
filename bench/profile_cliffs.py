"""Awkward shapes of the matrix profile. STUMPY's errors reach 0.01 among tied windows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import nearfar as nf
from cliffs import Calls, Shape
from harness import Bench, peer_module
from workloads import recording

POINTS = 2**14


def _series(kind: str, points: int, seed: int = 1) -> Any:
    at, walk = np.arange(points), recording(np, "walk", points, seed)
    if kind == "lines":
        return np.interp(at, at[::1000], walk[::1000])
    if kind == "filled":  # a quarter was missing, and is interpolated
        return np.interp(at, at[at % 4000 < 3000], walk[at % 4000 < 3000])
    return np.sin(at * (np.pi / 50)) if kind == "wave" else walk


def _join(kind: str, points: int, m: int, bench: Bench, k: int = 1, other: int = 0) -> Calls:
    """Distances are compared with the greatest possible, since all may be near 0."""
    series, second = _series(kind, points), _series(kind, other, 2) if other else None
    options: Any = {"k": k, "threads": bench.threads}

    def ours(device: str) -> Any:
        found = nf.matrix_profile(series, m, second, device=device, **options)
        return 2 * np.sqrt(m) - found.distances

    def stumpy() -> Any:
        found = peer_module("stumpy").stump(series, m, second, second is None, k=k)
        return 2 * np.sqrt(m) - found[:, :k].astype(float)

    return Calls(ours, {"stumpy": stumpy} if peer_module("stumpy") else {}, tolerance=0.01)


def _channels(channels: int, bench: Bench) -> Calls:
    series = np.stack([_series("walk", POINTS, seed) for seed in range(channels)], 1)
    return Calls(
        lambda device: nf.matrix_profile(series, 256, device=device, threads=bench.threads).indices
    )


def shapes() -> list[Shape]:
    prepare: dict[str, Callable[[Bench], Calls]] = {
        "tiny": partial(_join, "walk", 200, 10),
        "m8": partial(_join, "walk", POINTS, 8),
        "m4000": partial(_join, "walk", POINTS, 4000),
        "k50": partial(_join, "walk", POINTS, 256, k=50),
        "long-in-short": partial(_join, "walk", 200_000, 256, other=800),
        "straight-lines": partial(_join, "lines", POINTS, 256),
        "filled-gaps": partial(_join, "filled", POINTS, 256),
        "clean-wave": partial(_join, "wave", POINTS, 256),
        "3-channels": partial(_channels, 3),
    }
    return [Shape(f"profile-{name}", make) for name, make in prepare.items()]
