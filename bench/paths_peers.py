"""The graphs of the benchmark; and SciPy, rustworkx and igraph on them."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import nearfar as nf
from harness import Bench, WrongResult, median_time, peer_module, timed


@functools.lru_cache(maxsize=1)
def dense_graph(size: int, dtype: str, weights: str = "real") -> NDArray[Any]:
    """Directed, with real or whole weights from 1 to 100.

    "plane" has distances between points, with detours of up to 1%. Hardly a pivot can be pruned
    there, so it times the whole product.
    """
    rng = np.random.default_rng(0)
    if weights == "plane":
        x, y = rng.random((2, size), np.float32)
        detours = 1 + rng.random((size, size), np.float32) / 100
        return np.asarray(np.hypot(x[:, None] - x, y[:, None] - y) * detours, dtype)
    if weights == "whole":
        return rng.integers(1, 101, (size, size), np.uint8).astype(dtype)
    graph = rng.random((size, size), np.float32 if dtype == "float32" else np.float64)
    graph *= 99
    graph += 1
    return graph


def neighbor_graph(size: int, k: int = 10) -> nf.SparseGraph:
    """From each of `size` points in a cube to its nearest k."""
    points = np.random.default_rng(0).random((size, 3))
    near = nf.neighbors(points, k=k, metric="euclidean", device="cpu")
    return nf.SparseGraph(np.arange(size + 1) * k, near.indices.ravel(), near.distances.ravel())


def road_graph(side: int) -> nf.SparseGraph:
    """A grid without a third of its streets, with faster roads on every 8th and 32nd line. Only
    the part that the first of those roads reaches is kept. Weights are whole."""
    rng, at = np.random.default_rng(0), np.arange(side * side).reshape(side, side)
    ends = np.hstack(
        [[at[:, :-1].ravel(), at[:, 1:].ravel()], [at.T[:, :-1].ravel(), at.T[:, 1:].ravel()]]
    )
    line = np.tile(np.repeat(np.arange(side), side - 1), 2)
    speed = 2.0 ** ((line % 8 == 0).astype(int) + (line % 32 == 0))
    weights = np.ceil(rng.uniform(50, 150, len(line)) / speed)
    kept = (speed > 1) | (rng.random(len(line)) > 1 / 3)

    def graph_of(ends: NDArray[Any], weights: NDArray[Any], size: int) -> nf.SparseGraph:
        starts, targets = np.hstack([ends, ends[::-1]])
        order = np.argsort(starts, kind="stable")
        offsets = np.searchsorted(starts[order], np.arange(size + 1))
        return nf.SparseGraph(offsets, targets[order], np.tile(weights, 2)[order])

    whole = graph_of(ends[:, kept], weights[kept], side * side)
    reached = nf.shortest_paths(whole, sources=0).distances[0] < np.inf
    kept &= reached[ends[0]]
    return graph_of((np.cumsum(reached) - 1)[ends[:, kept]], weights[kept], int(reached.sum()))


def require_close(what: str, found: NDArray[Any], wanted: Any) -> None:
    if not np.allclose(found, wanted, rtol=50 * np.finfo(found.dtype).eps, atol=0):
        raise WrongResult(f"{what}: {np.ravel(found)[:6]} against {np.ravel(wanted)[:6]}")


def _peer(bench: Bench, name: str) -> Any:
    return peer_module(name) if bench.with_peers else None


def floyd_warshall_seconds(
    bench: Bench, graph: NDArray[Any], found: NDArray[Any]
) -> dict[str, float]:
    """One run each: they take seconds, and have nothing to warm up."""
    calls: dict[str, Callable[[], Any]] = {}
    if csgraph := _peer(bench, "scipy.sparse.csgraph"):
        calls["SciPy"] = functools.partial(csgraph.floyd_warshall, graph)
    if rustworkx := _peer(bench, "rustworkx"):  # on all threads
        held = rustworkx.PyDiGraph.from_adjacency_matrix(graph)
        calls["rustworkx"] = functools.partial(rustworkx.floyd_warshall_numpy, held, float)
    seconds = {}
    for name, call in calls.items():
        seconds[name], wanted = timed(call)
        require_close(f"{name}'s distances", found, wanted)
    return seconds


def search_seconds(bench: Bench, graph: nf.SparseGraph, found: NDArray[Any]) -> dict[str, float]:
    """Undirected Dijkstra. Building a peer's graph is not timed, and each edge is in it once."""
    size = graph.shape[0]
    ends = np.sort([np.repeat(np.arange(size), np.diff(graph.offsets)), graph.targets], axis=0)
    pairs, first = np.unique(ends.T, axis=0, return_index=True)
    weights = graph.weights[first]
    seconds: dict[str, float] = {}

    def measure(name: str, call: Callable[[], Any], first_row: Callable[[Any], Any]) -> None:
        seconds[name], result = median_time(call, 1)
        require_close(f"{name}'s distances", found[0], first_row(result))

    if csgraph := _peer(bench, "scipy.sparse.csgraph"):
        stored = graph.to_scipy()
        both_ways = stored.maximum(stored.T)  # faster than directed=False
        measure("SciPy", lambda: csgraph.dijkstra(both_ways), lambda result: result[0])
    if rustworkx := _peer(bench, "rustworkx"):
        held = rustworkx.PyGraph()
        held.extend_from_weighted_edge_list(
            list(zip(*pairs.T.tolist(), weights.tolist(), strict=True))
        )
        measure(
            "rustworkx",  # on all threads
            lambda: rustworkx.all_pairs_dijkstra_path_lengths(held, float),
            lambda result: [0, *(length for _, length in sorted(result[0].items()))],
        )
    if igraph := _peer(bench, "igraph"):
        linked = igraph.Graph(size, pairs.tolist(), edge_attrs={"weight": weights.tolist()})
        measure("igraph", lambda: linked.distances(weights="weight"), lambda result: result[0])
    return seconds
