"""Awkward graphs for shortest paths. Building a peer's own kind of graph is not timed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import nearfar as nf
from cliffs import Calls, Shape
from harness import Bench, peer_module
from paths_peers import dense_graph

# Above these sizes a peer's method is slow, and far from the fastest.
MOST_PEER_RELAXATIONS = 2e8
MOST_PYTHON_ENTRIES = 3e5
MOST_LISTED_EDGES = 3e5


def _sparse(size: int, starts: Any, ends: Any, weights: Any) -> Any:
    return peer_module("scipy.sparse").csr_array((weights, (starts, ends)), (size, size))


def _weights(count: int) -> NDArray[np.float64]:
    return np.random.default_rng(0).uniform(1, 100, count)


def _neighbors(size: int) -> Any:
    """Each point in a cube is joined, both ways, to its 10 nearest."""
    points = np.random.default_rng(0).random((size, 3))
    lengths, nodes = peer_module("scipy.spatial").KDTree(points).query(points, 11, workers=-1)
    graph = _sparse(size, np.arange(size).repeat(10), nodes[:, 1:].ravel(), lengths[:, 1:].ravel())
    return graph.maximum(graph.T)


def _random(size: int, degree: int = 8) -> Any:
    ends = np.random.default_rng(0).integers(1, size, size * degree)
    starts = np.arange(size).repeat(degree)
    return _sparse(size, starts, (starts + ends) % size, _weights(len(starts)))


def _negative(size: int) -> Any:
    """Potentials make a fifth of the edges negative, and no cycle."""
    graph = _random(size).tocoo()
    heights = 2 * _weights(size)
    return _sparse(size, graph.row, graph.col, graph.data + heights[graph.row] - heights[graph.col])


def _grid(rows: int, columns: int) -> Any:
    nodes = np.arange(rows * columns).reshape(rows, columns)
    starts = np.concatenate([nodes[:, :-1].ravel(), nodes[:-1].ravel()])
    ends = np.concatenate([nodes[:, 1:].ravel(), nodes[1:].ravel()])
    graph = _sparse(nodes.size, starts, ends, _weights(len(starts)))
    return graph + graph.T


def _on_a_line(size: int) -> Any:
    """Every edge is a shortest path, in a tie with many others."""
    places = np.arange(size, dtype=float)
    return np.abs(places[:, None] - places)


@dataclass(frozen=True)
class Job:
    name: str
    graph: Callable[[], Any]
    sources: int | None = None
    options: dict[str, Any] = field(default_factory=dict)

    def prepare(self, bench: Bench) -> Calls:
        graph = self.graph()
        size = graph.shape[0]
        rows = None if self.sources is None else np.arange(self.sources) * (size // self.sources)

        def ours(device: str) -> Any:
            return nf.shortest_paths(
                graph, sources=rows, device=device, threads=bench.threads, **self.options
            ).distances

        peers = self.by_scipy(graph, rows) | self.by_graph_libraries(graph, rows)
        return Calls(ours, peers, 1e-5)

    def by_scipy(self, graph: Any, rows: Any) -> dict[str, Callable[[], Any]]:
        csgraph = peer_module("scipy.sparse.csgraph")
        routes = self.options.get("predecessors", False)
        options = {
            "directed": self.options.get("directed", True),
            "unweighted": self.options.get("unweighted", False),
            "return_predecessors": routes,
        }

        def distances(method: Any, *arguments: Any, **more: Any) -> Any:
            found = method(*arguments, **options, **more)
            return found[0] if routes else found

        size, peers = graph.shape[0], {}
        dense = isinstance(graph, np.ndarray)
        if rows is None and (dense or size <= 100) and size**3 <= MOST_PEER_RELAXATIONS:
            peers["SciPy's Floyd-Warshall"] = partial(distances, csgraph.floyd_warshall, graph)
        if not dense or rows is not None:
            search = csgraph.johnson if graph.min() < 0 else csgraph.dijkstra
            limit = {"limit": far} if (far := self.options.get("max_distance")) else {}
            peers["SciPy"] = partial(distances, search, graph, indices=rows, **limit)
        return dict(peers)

    def by_graph_libraries(self, graph: Any, rows: Any) -> dict[str, Callable[[], Any]]:
        """Neither gives predecessors. What igraph returns is turned into an array when checked."""
        size, peers = graph.shape[0], dict[str, Callable[[], Any]]()
        if self.options.get("predecessors") or graph.size > MOST_LISTED_EDGES:
            return peers
        edges = peer_module("scipy.sparse").coo_array(graph)
        ends = np.column_stack([edges.row, edges.col]).tolist()
        directed, weighted = self.options.get("directed", True), not self.options.get("unweighted")
        entries = size * (size if rows is None else len(rows))
        if (igraph := peer_module("igraph")) and entries <= MOST_PYTHON_ENTRIES:
            linked = igraph.Graph(size, ends, directed, edge_attrs={"w": edges.data.tolist()})
            peers["igraph"] = partial(linked.distances, rows, weights="w" if weighted else None)
        if (rustworkx := peer_module("rustworkx")) and rows is None:
            held = rustworkx.PyDiGraph() if directed else rustworkx.PyGraph()
            held.add_nodes_from(range(size))
            held.add_edges_from([(*pair, w) for pair, w in zip(ends, edges.data, strict=True)])
            if not weighted:
                peers["rustworkx"] = partial(rustworkx.distance_matrix, held, null_value=np.inf)
            elif size**3 <= MOST_PEER_RELAXATIONS:
                peers["rustworkx"] = partial(rustworkx.floyd_warshall_numpy, held, float)
        return peers


def shapes() -> list[Shape]:
    def dense(size: int, dtype: str = "float64", weights: str = "real") -> Callable[[], Any]:
        return partial(dense_graph, size, dtype, weights)

    routes, hops = {"predecessors": True}, {"unweighted": True}
    nearby = {"directed": False, "max_distance": 100}
    jobs = [
        *(Job(f"dense-{size}", dense(size)) for size in (2, 10, 33, 97, 385, 1025, 2049)),
        Job("dense-1025-float32-undirected", dense(1025, "float32"), None, {"directed": False}),
        Job("dense-2049-whole", dense(2049, "float32", "whole")),
        Job("dense-193-routes", dense(193), None, routes),
        Job("dense-1025-routes-of-ties", partial(_on_a_line, 1025), None, routes),
        Job("dense-2000-one-source", dense(2000), 1),
        Job("sparse-12", partial(_neighbors, 12)),
        Job("sparse-100", partial(_neighbors, 100)),
        Job("sparse-1000-routes", partial(_neighbors, 1000), None, routes),
        Job("sparse-1000-one-source", partial(_neighbors, 1000), 1),
        Job("sparse-100000-one-source", partial(_neighbors, 100_000), 1),
        Job("sparse-100000-one-source-unweighted", partial(_neighbors, 100_000), 1, hops),
        Job("sparse-100000-8-sources", partial(_neighbors, 100_000), 8),
        Job("random-100000-one-source-undirected", partial(_random, 10**5), 1, {"directed": False}),
        Job("random-500000-nearby-undirected", partial(_random, 500_000, 4), 1, nearby),
        Job("random-1000", partial(_random, 1000)),
        Job("random-1000-unweighted", partial(_random, 1000), None, hops),
        Job("negative-500", partial(_negative, 500)),
        Job("negative-10000-one-source", partial(_negative, 10_000), 1),
        Job("chain-2000", partial(_grid, 1, 2000)),
        Job("chain-2000-unweighted", partial(_grid, 1, 2000), None, hops),
        Job("chain-1000000-one-source", partial(_grid, 1, 1_000_000), 1),
        Job("grid-32x32-unweighted-routes", partial(_grid, 32, 32), None, hops | routes),
        Job("grid-500x500-one-source-routes", partial(_grid, 500, 500), 1, routes),
    ]
    return [Shape(f"paths-{job.name}", job.prepare) for job in jobs]
