"""Shortest paths: dense graphs, a neighbour graph, roads, routes and memory."""

import functools
from typing import Any

import numpy as np

import gpu_peers
import nearfar as nf
from harness import Bench, Figure, Row, WrongResult, median_time, sizes_from
from machine import minplus_ceiling, resident
from paths_peers import (
    dense_graph,
    floyd_warshall_seconds,
    neighbor_graph,
    require_close,
    road_graph,
    search_seconds,
)
from pins import on_host

MOST_EXTRA_MEMORY = 0.25


def _time(bench: Bench, graph: Any, device: str, **options: Any) -> tuple[float, nf.Paths]:
    """Checks a few rows against Dijkstra's method, and a route of each."""
    held = resident(device, graph)
    seconds, paths = median_time(
        lambda: nf.shortest_paths(held, device=device, threads=bench.threads, **options),
        bench.repeats,
    )
    last = len(graph) - 1
    rows = [0, last // 2, last]
    directed = options.get("directed", True)
    wanted = nf.shortest_paths(graph, directed=directed, method="dijkstra", sources=rows).distances
    require_close("the distances", on_host(paths.distances[rows]), wanted)
    if paths.predecessors is not None:
        routes = [paths.path(row, 1) for row in rows]
        lengths = [graph[route[:-1], route[1:]].sum() for route in routes]
        require_close("the routes", wanted[:, 1], lengths)
    return seconds, paths


def _gpu_rate(
    size: int, dtype: str, weights: str, target: float | None, bench: Bench, directed: bool = True
) -> Figure:
    graph = dense_graph(size, dtype, weights)
    seconds, _ = _time(bench, graph, "cuda", directed=directed)
    work = size**3 / (1 if directed else 2) / 1e9
    peers = gpu_peers.floyd_warshall(bench, resident("cuda", graph)) if size <= 4096 else {}
    rates = {name: work / median_time(call, bench.repeats)[0] for name, call in peers.items()}
    return Figure(work / seconds, "G/s", rates, target=target, note=f"{1000 * seconds:.1f} ms")


def _gpu_time(size: int, target: float | None, bench: Bench) -> Figure:
    seconds, _ = _time(bench, dense_graph(size, "float32"), "cuda")
    return Figure(1000 * seconds, "ms", target=target)


def _cpu_rate(size: int, dtype: str, weights: str, bench: Bench) -> Figure:
    graph, work = dense_graph(size, dtype, weights), size**3 / 1e9
    # Pruned relaxations are counted too, so only the plane's rate is a share of the ceiling.
    ceiling = minplus_ceiling(bench, dtype) if weights == "plane" else None
    seconds, paths = _time(bench, graph, "cpu")
    peers = floyd_warshall_seconds(bench, graph, paths.distances) if dtype == "float64" else {}
    rates = {peer: work / time for peer, time in peers.items()}
    target = max([0.85 * (ceiling or 0), 25 * rates.get("SciPy", 0)]) or None
    return Figure(work / seconds, "G/s", rates, ceiling, target)


def _cpu_whole(size: int, bench: Bench) -> Figure:
    seconds, _ = _time(bench, dense_graph(size, "float32", "whole"), "cpu")
    return Figure(size**3 / seconds / 1e9, "G/s")


def _time_neighbors(bench: Bench, graph: Any, predecessors: bool) -> tuple[float, nf.Paths]:
    return median_time(
        lambda: nf.shortest_paths(
            graph, directed=False, predecessors=predecessors, device="cpu", threads=bench.threads
        ),
        bench.repeats,
    )


def _neighbors(size: int, bench: Bench) -> Figure:
    graph = neighbor_graph(size)
    seconds, paths = _time_neighbors(bench, graph, False)
    require_close("the distances back", paths.distances[:50], paths.distances[:, :50].T)
    peers = search_seconds(bench, graph, paths.distances)
    target = min(peers.values()) / 4 if peers else None
    return Figure(seconds, "s", peers, target=target, note=f"by {paths.method}")


def _roads(side: int, count: int | None, dtype: str, on_16_cores: float, bench: Bench) -> Figure:
    """The hierarchy is built within the time."""
    graph = road_graph(side)
    graph = nf.SparseGraph(graph.offsets, graph.targets, np.asarray(graph.weights, dtype))
    size = graph.shape[0]
    sources = np.random.default_rng(0).choice(size, count, False) if count else np.arange(size)
    seconds, paths = median_time(
        lambda: nf.shortest_paths(graph, sources=sources, device="cpu", threads=bench.threads),
        bench.repeats,
    )
    wanted = nf.shortest_paths(graph, sources=sources[::500], method="dijkstra").distances
    require_close("the distances", paths.distances[::500], wanted)
    target = on_16_cores if bench.threads >= 16 else None
    return Figure(seconds, "s", target=target, note=f"{size:,} nodes, by {paths.method}")


def _routes_figure(without: float, with_routes: float) -> Figure:
    note = f"{1000 * with_routes:,.1f} ms against {1000 * without:,.1f} without"
    return Figure(with_routes / without, "times", target=2.5, note=note)


def _routes(device: str, size: int, weights: str, bench: Bench) -> Figure:
    graph = dense_graph(size, "float32", weights)
    without = _time(bench, graph, device)[0]
    return _routes_figure(without, _time(bench, graph, device, predecessors=True)[0])


def _neighbor_routes(size: int, bench: Bench) -> Figure:
    graph = neighbor_graph(size)
    without = _time_neighbors(bench, graph, False)[0]
    with_routes, paths = _time_neighbors(bench, graph, True)
    route = paths.path(0, 1)
    steps = paths.distances[route[:-1], route[1:]]
    require_close("a route", paths.distances[0, 1:2], steps.sum())
    return _routes_figure(without, with_routes)


def _host_memory(kind: str, size: int, bench: Bench) -> Figure:
    # Without a threshold, malloc would reuse what building the graph has freed.
    extra, result = sizes_from(
        bench, "paths_memory.py", kind, size, bench.threads, MALLOC_MMAP_THRESHOLD_="16384"
    )
    note = f"{extra / 1e6:.1f} MB beside a result of {result / 1e6:.0f} MB"
    return Figure(extra / result, "x size", target=MOST_EXTRA_MEMORY, note=note)


def _gpu_memory(size: int, weights: str, bench: Bench) -> Figure:
    """The least memory limit that the call accepts, in hundredths of the result."""
    graph = dense_graph(size, "float32", weights)
    held = resident("cuda", graph)
    for share in np.arange(1, 101) / 100:
        try:
            nf.shortest_paths(
                held,
                method="floyd-warshall",
                threads=bench.threads,
                memory_limit=share * graph.nbytes,
            )
        except MemoryError:
            continue
        return Figure(float(share), "x size", target=MOST_EXTRA_MEMORY)
    raise WrongResult("the call needs as much memory again as its result")


def rows() -> list[Row]:
    part = functools.partial
    on_gpu = {
        "f32-16384": part(_gpu_rate, 16384, "float32", "real", 15_000),
        "f32-16384-plane": part(_gpu_rate, 16384, "float32", "plane", 15_000),
        "f32-10001": part(_gpu_rate, 10001, "float32", "real", 12_000),
        "f32-4096": part(_gpu_time, 4096, 9),
        "f32-4097": part(_gpu_time, 4097, None),
        "f32-1024": part(_gpu_time, 1024, 1),
        "f32-1025": part(_gpu_time, 1025, None),
        "whole-16384": part(_gpu_rate, 16384, "float32", "whole", 22_000),
        "f64-2048": part(_gpu_rate, 2048, "float64", "real", None),
        "f32-3001-plane": part(_gpu_rate, 3001, "float32", "plane", None),
        "f64-8192": part(_gpu_rate, 8192, "float64", "real", None),
        "f64-8192-plane": part(_gpu_rate, 8192, "float64", "plane", None),
        "undirected-8192": part(_gpu_rate, 8192, "float32", "real", None, directed=False),
        "routes-1024": part(_routes, "cuda", 1024, "real"),
        "routes-10001": part(_routes, "cuda", 10001, "real"),
        "routes-whole-10001": part(_routes, "cuda", 10001, "whole"),
        "memory-4096": part(_gpu_memory, 4096, "real"),
        "memory-whole-16384": part(_gpu_memory, 16384, "whole"),
    }
    on_cpu = {
        **{
            f"{precision}-{size}{suffix}": part(_cpu_rate, size, dtype, weights)
            for weights, suffix in (("real", ""), ("plane", "-plane"))
            for precision, dtype in (("f32", "float32"), ("f64", "float64"))
            for size in (2048, 3001)
        },
        "whole-2048": part(_cpu_whole, 2048),
        "neighbors-5000": part(_neighbors, 5000),
        **{
            f"roads-{name}-{precision}": part(_roads, side, count, dtype, target)
            for name, side, count, target in (("all", 140, None, 0.15), ("some", 344, 2048, 0.8))
            for precision, dtype in (("f32", "float32"), ("f64", "float64"))
        },
        "routes-2048": part(_routes, "cpu", 2048, "real"),
        "routes-neighbors-5000": part(_neighbor_routes, 5000),
        "memory-2048": part(_host_memory, "real", 2048),
        "memory-whole-2048": part(_host_memory, "whole", 2048),
        "memory-neighbors-5000": part(_host_memory, "neighbors", 5000),
    }
    return [
        Row(f"paths-{device}-{name}", device, measure)
        for device, measures in (("cuda", on_gpu), ("cpu", on_cpu))
        for name, measure in measures.items()
    ]
