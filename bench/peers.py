"""dtaidistance, aeon and tslearn: float64, on the same threads, at the best of their settings."""

import functools
import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

import nearfar as nf
from harness import Bench, WrongResult, median_time, peer_module, timed
from workloads import random_walks

Series: TypeAlias = NDArray[np.float64]
Method: TypeAlias = Callable[[Series, Series], Any]

_MODULES = {
    "dtaidistance": "dtaidistance.dtw",
    "aeon": "aeon.distances",
    "tslearn": "tslearn.metrics",
}
_INNER = {"squared": "squared euclidean", "absolute": "euclidean"}


def available(bench: Bench) -> list[str]:
    return [peer for peer, module in _MODULES.items() if bench.with_peers and peer_module(module)]


def _matrix_methods(peer: str, cost: str, radius: int | None, threads: int) -> list[Method]:
    module = peer_module(_MODULES[peer])

    def dtaidistance(X: Series, Y: Series, pruning: bool) -> Any:
        flat = module.distance_matrix_fast(
            np.concatenate([X, Y]),
            block=((0, len(X)), (len(X), len(X) + len(Y))),
            compact=True,
            parallel=threads > 1,
            use_pruning=pruning,
            inner_dist=_INNER[cost],
            window=None if radius is None else radius + 1,
        )
        return np.reshape(flat, (len(X), len(Y)))

    def aeon(X: Series, Y: Series) -> Any:
        window = None if radius is None else (radius + 0.5) / X.shape[1]
        with warnings.catch_warnings(action="ignore"):  # from its compiler
            return np.sqrt(module.dtw_pairwise_distance(X, Y, window=window, n_jobs=threads))

    def tslearn(X: Series, Y: Series, jobs: int) -> Any:
        return module.cdist_dtw(X, Y, sakoe_chiba_radius=radius, n_jobs=jobs)

    if peer == "dtaidistance":
        # Its pruning takes a bound on the squared cost.
        prunings = (False, True) if cost == "squared" else (False,)
        return [functools.partial(dtaidistance, pruning=pruning) for pruning in prunings]
    if peer == "aeon":
        return [aeon]
    return [functools.partial(tslearn, jobs=jobs) for jobs in {1, threads}]


def _require_close(peer: str, found: Any, wanted: Any) -> None:
    # dtaidistance's pruning loses a few pairs in a million to infinity. Its time still counts.
    lost = np.isinf(found)
    if lost.mean() > 1e-3 or not np.allclose(np.where(lost, wanted, found), wanted, rtol=1e-9):
        raise WrongResult(f"{peer} and nearfar disagree")


@functools.cache
def seconds_a_pair(peer: str, length: int, cost: Any, radius: int | None, threads: int) -> float:
    """In a matrix that is grown until it takes the peer a fifth of a second."""
    best = float("inf")
    for method in _matrix_methods(peer, cost, radius, threads):
        X = Y = random_walks(2, length, "float64", seed=0)
        method(X, Y)  # compiles
        columns = 2
        while True:
            X = random_walks(4 * threads, length, "float64", seed=1)
            Y = random_walks(columns, length, "float64", seed=2)
            seconds, _ = timed(functools.partial(method, X, Y))
            if seconds > 0.2:
                break
            columns = int(columns * min(8, 0.3 / seconds)) + 1
        seconds, matrix = median_time(functools.partial(method, X, Y), repeats=3)
        _require_close(peer, matrix, nf.distances(X, Y, cost=cost, radius=radius, device="cpu"))
        best = min(best, seconds / matrix.size)
    return best


def matrix_rates(bench: Bench, length: int, cost: str) -> dict[str, float]:
    """GCUPS. aeon and tslearn have no absolute cost, so they stand in with the squared one."""
    rates = {}
    for peer in available(bench):
        its_cost = cost if peer == "dtaidistance" else "squared"
        name = peer if its_cost == cost else f"{peer} (squared)"
        rates[name] = length**2 / seconds_a_pair(peer, length, its_cost, None, bench.threads) / 1e9
    return rates


def _pair_methods(peer: str) -> list[Method]:
    module = peer_module(_MODULES[peer])
    if peer == "dtaidistance":
        return [functools.partial(module.distance_fast, use_pruning=on) for on in (False, True)]
    return [lambda x, y: np.sqrt(module.dtw_distance(x, y))] if peer == "aeon" else [module.dtw]


def pair_rates(bench: Bench, x: Series, y: Series) -> dict[str, float]:
    """GCUPS on one long pair with squared cost. A run takes seconds, so each is timed once."""
    rates: dict[str, float] = {}
    for peer in available(bench):
        for method in _pair_methods(peer):
            method(x[:100], y[:100])  # compiles
            seconds, distance = timed(functools.partial(method, x, y))
            _require_close(peer, distance, nf.dtw(x, y, device="cpu"))
            rates[peer] = max(rates.get(peer, 0), len(x) * len(y) / seconds / 1e9)
    return rates


def neighbor_times(
    bench: Bench, X: Series, Y: Series, k: int, radius: int | None
) -> dict[str, float]:
    """Seconds for all of X, scaled up from a part: by a matrix, or dtaidistance's pruned search."""
    times = {
        peer: len(X) * len(Y) * seconds_a_pair(peer, X.shape[1], "squared", radius, bench.threads)
        for peer in available(bench)
    }
    if "dtaidistance" in times:
        from dtaidistance.subsequence.dtw import subsequence_search

        def search(query: Series) -> list[float]:
            settings = {"use_c": True, "window": None if radius is None else radius + 1}
            matches = subsequence_search(query, Y, dists_options=settings, use_c=True)
            return [match.distance for match in matches.kbest_matches(k=k)]

        queries = X[:8]
        seconds, found = timed(lambda: [search(query) for query in queries])
        wanted = nf.neighbors(queries, Y, k=k, radius=radius, device="cpu").distances
        _require_close("dtaidistance", found, wanted)
        # It has one thread, but queries could be shared out.
        searched = seconds * len(X) / len(queries) / bench.threads
        times["dtaidistance"] = min(times["dtaidistance"], searched)
    return times
