"""Awkward shapes of search. The peers are handed the windows' statistics."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import nearfar as nf
from cliffs import Calls, Shape
from harness import Bench, peer_module
from search_peers import PROFILES, Profile, take_greedily, window_statistics
from workloads import recording


@dataclass(frozen=True)
class Work:
    """Without k, the profile."""

    points: int
    length: int
    k: int | None = 10
    kind: str = "walk"
    exclusion: int | None = None
    queries: int = 1
    channels: int = 1
    dtype: str = "float64"

    def make(self, kind: str, points: int, seed: int) -> Any:
        seeds = range(seed * self.channels, (seed + 1) * self.channels)
        return np.stack([recording(np, kind, points, at) for at in seeds], 1).astype(self.dtype)

    def ours(self, bench: Bench, queries: Any, series: Any, device: str) -> Any:
        options: dict[str, Any] = {"device": device, "threads": bench.threads}
        options["channels_first"] = False  # one query has more channels than samples
        if self.k is None:
            return nf.distance_profile(queries[0], series, **options)
        options |= {"k": self.k, "exclusion": self.exclusion}
        if len(queries) == 1:
            return nf.search(queries[0], series, **options).distances
        return [found.distances for found in nf.search_many(queries, series, **options)]

    def theirs(self, bench: Bench, queries: Any, channels: list[Profile]) -> Any:
        reach = -(-self.length // 4) if self.exclusion is None else self.exclusion
        results = []
        for query in queries.astype("float64"):
            with peer_module("scipy.fft").set_workers(bench.threads):
                parts = [channel(values) for channel, values in zip(channels, query.T, strict=True)]
            profile: Any = parts[0] if len(parts) == 1 else sum(parts) / len(parts)
            results.append(profile[take_greedily(profile, self.k, reach)] if self.k else profile)
        return results

    def prepare(self, bench: Bench) -> Calls:
        series = self.make(self.kind, self.points, 1)
        kind = "walk" if self.kind == "ramp" else self.kind
        queries = np.stack([self.make(kind, self.length, 2 + at) for at in range(self.queries)])
        columns = np.ascontiguousarray(series.T, "float64")
        known = [(column, *window_statistics(column, self.length)) for column in columns]
        peers: dict[str, Callable[[], Any]] = {
            name: functools.partial(self.theirs, bench, queries, [peer(*each) for each in known])
            for name, peer in PROFILES.items()
            if bench.with_peers and peer_module(name)
        }
        return Calls(functools.partial(self.ours, bench, queries, series), peers, tolerance=1e-3)


WORKS = {
    "tiny": Work(100, 10, k=1),
    "n2000-m100": Work(2000, 100, k=3),
    "n30000-m257": Work(30_000, 257),
    "n1e7-m128": Work(10**7, 128),
    "one-window": Work(100_000, 100_000, k=1),
    "100-windows": Work(100_099, 100_000, k=1),
    "m4": Work(10**6, 4),
    "m100000": Work(10**6, 100_000),
    "m500000": Work(10**6, 500_000, k=1),
    "k1000": Work(10**6, 128, k=1000),
    "k-all": Work(10**6, 128, k=10**6),
    "k-all-m1024": Work(10**6, 1024, k=10**6),
    "k100000-no-exclusion": Work(10**6, 128, k=100_000, exclusion=0),
    "ramp": Work(10**6, 128, kind="ramp"),
    "ramp-m1024": Work(10**6, 1024, kind="ramp"),
    "sine": Work(4 * 10**6, 1024, kind="sine"),
    "repeating": Work(4 * 10**6, 1024, kind="repeating"),
    "500-queries": Work(10_000, 64, k=1, queries=500),
    "32-queries": Work(300_000, 128, queries=32),
    "3-channels": Work(10**6, 128, channels=3),
    "100-channels": Work(20_000, 50, channels=100),
    "float32": Work(4 * 10**6, 128, dtype="float32"),
    "profile-tiny": Work(100, 10, k=None),
    "profile-n30000": Work(30_000, 257, k=None),
    "profile-n4e6": Work(4 * 10**6, 128, k=None),
    "profile-m4": Work(10**6, 4, k=None),
    "profile-m100000": Work(10**6, 100_000, k=None),
    "profile-sine": Work(10**6, 1024, k=None, kind="sine"),
}


def shapes() -> list[Shape]:
    return [Shape(f"search-{name}", work.prepare) for name, work in WORKS.items()]
