"""All-pairs shortest paths."""

import operator
import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._call import Call, Reals, result_array
from ._dataset import Dataset, SparseGraph
from ._frames import is_frame, node_order
from ._gpu import gpu_of
from ._nodes import Nodes
from ._options import InputOptions, keywords_of
from ._ragged import is_single, readable
from ._reading import Reading
from ._results import Result, sources_of


@dataclass(frozen=True, eq=False, repr=False)
class Paths(Result):
    """Shortest paths, with a row for each source and a column for each target.

    `distances` is infinity where there is no path. `predecessors` (int32) has a column for every
    node, and holds the node before it on its path, or -9999; it is None unless asked for. `sources`
    and `targets` are None if they are all nodes in order. `method` is the one that ran:
    "floyd-warshall", "dijkstra", "breadth-first", "johnson" or "hierarchy".
    """

    distances: Reals
    predecessors: NDArray[np.int32] | None
    sources: NDArray[np.int64] | None
    method: str
    targets: NDArray[np.int64] | None = None

    @property
    def nodes(self) -> list[Any] | None:
        """The names of all nodes, if a frame or a file gave the graph any."""
        return list(self._nodes.names) or None

    @cached_property
    def _nodes(self) -> Nodes:
        known = [source.reading for source in sources_of(self) if source.reading]
        return Nodes(known[0] if known else Reading(None))

    def path(self, i: int | str, j: int | str) -> NDArray[Any]:
        """The nodes from node i to node j, both included; empty if there is no route.

        Given names, it gives names. For a frame of edges, numbers are names too.
        """
        nodes = self._nodes
        if not (nodes.is_name(i) or nodes.is_name(j)):
            nodes.refuse_doubt("path", [i, j])
            return self._route(i, j)
        route = self._route(nodes.numbers("i", i)[0], nodes.numbers("j", j)[0])
        names = np.array([nodes.names[node] for node in route], object)
        return names if isinstance(i, str) else np.array(list(map(type(i), names)))

    def _route(self, i: Any, j: Any) -> NDArray[np.int64]:
        if self.predecessors is None:
            raise ValueError("path needs shortest_paths(..., predecessors=True)")
        size = self.predecessors.shape[1]
        source, target = _node("i", i, size), _node("j", j, size)
        rows = [source] if self.sources is None else np.flatnonzero(self.sources == source)
        if len(rows) == 0:
            raise ValueError(f"i is {source}, which is not among the sources")
        call = Call({})
        row = call.series("predecessors", self.predecessors[int(rows[0])])
        return np.asarray(result_array(call.run(_core.route, row, source, target), "nodes"))


def shortest_paths(
    graph: Any,
    *,
    directed: bool = True,
    method: Literal["auto", "floyd-warshall", "dijkstra", "hierarchy"] | None = "auto",
    sources: ArrayLike | None = None,
    targets: ArrayLike | None = None,
    max_distance: float | None = None,
    unweighted: bool = False,
    missing: float | None = None,
    predecessors: bool = False,
    **options: Unpack[InputOptions],
) -> Paths:
    """The shortest paths from each of `sources` to each of `targets`, by default all nodes.

    `graph` is a square array, a sparse matrix of SciPy or CuPy, or what `load` gives. In a sparse
    one a stored zero is an edge, and of parallel edges the lightest counts. In an array, infinity,
    NaN, a masked value and the value `missing` mean no edge; zeros off the diagonal are refused
    unless `missing` is given: 0 for no edge, any other value for real zero weights. A frame's
    columns must name the nodes of its index, whose order counts.

    `directed=False` takes the lighter direction. `unweighted=True` counts edges. Weights may be
    negative, but a negative cycle raises ValueError. A path longer than `max_distance` counts as
    none. The methods "dijkstra" and "hierarchy" always run on the CPU.

    >>> roads = [[0, 1, 5], [0, 0, 2], [0, 0, 0]]
    >>> paths = shortest_paths(roads, missing=0, predecessors=True)
    >>> paths.distances[0].tolist(), paths.path(0, 2).tolist()
    ([0.0, 1.0, 3.0], [0, 1, 2])
    """
    if not isinstance(predecessors, int | np.bool_):
        raise TypeError(f"predecessors must be True or False, not {type(predecessors).__name__}")
    call = Call(options)
    parts = _parts_of(graph.data if isinstance(graph, Dataset) else graph)
    weights, offsets, entered = (
        None if part is None else call.series("graph", part) for part in parts[:3]
    )
    starts = None if sources is None else _listed_nodes("sources", sources)
    ends = None if targets is None else _listed_nodes("targets", targets)
    rows, columns = (parts.size if nodes is None else len(nodes) for nodes in (starts, ends))
    dtype = "float32" if parts.weights is not None and is_single(parts.weights) else "float64"
    if predecessors and all(gpu_of(part) is None for part in parts[:3]):
        # Each alone might fit.
        size = rows * (columns * np.dtype(dtype).itemsize + parts.size * 4)
        _core.require_memory({}, 0, size, "the distances and predecessors")
    distances = call.output("the distances", (rows, columns), dtype)
    before = call.output("the predecessors", (rows, parts.size), "int32") if predecessors else None
    used = call.run(
        _core.shortest_paths,
        *(weights, offsets, entered),
        starts,
        ends,
        distances.view,
        before.view if before else None,
        **keywords_of("paths", locals()),
    )
    trees = call.deliver(before.array) if before else None
    return Paths(call.deliver(distances.array), trees, starts, used, ends)


class _Parts(NamedTuple):
    weights: Any
    offsets: Any
    targets: Any
    size: int


def _is_sparse(graph: Any) -> bool:
    # Whoever has such a matrix has imported its module.
    modules = (sys.modules.get(name) for name in ("scipy.sparse", "cupyx.scipy.sparse"))
    return any(module is not None and module.issparse(graph) for module in modules)


def _side(shape: tuple[int, ...]) -> int:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(f"graph must be square, but has shape {tuple(shape)}")
    return int(shape[0])


def _parts_of(graph: Any) -> _Parts:
    if isinstance(graph, SparseGraph):
        weights = None if graph.weights is None else readable("graph", graph.weights)[0]
        return _Parts(weights, graph.offsets, graph.targets, max(0, graph.shape[0]))
    if _is_sparse(graph):
        return _sparse_parts(graph)
    if type(graph) is np.ndarray and graph.dtype == np.bool_:
        graph = graph.view(np.uint8)  # in place of a float64 copy
    order = node_order(graph) if is_frame(graph) else None
    weights, _ = readable("graph", graph, gaps=True)
    weights = weights if order is None else weights[:, order]
    return _Parts(weights, None, None, _side(weights.shape))


def _sparse_parts(graph: Any) -> _Parts:
    size = _side(graph.shape)
    if graph.format == "bsr" and not graph.data.all():
        raise ValueError(
            "graph is a BSR matrix with zeros in its blocks, which could be edges or padding; "
            "convert it with tocsr(), and call eliminate_zeros() if they are no edges"
        )
    if graph.format != "coo":
        rows = graph.tocsr()
        offsets, count = rows.indptr, int(rows.indptr[-1])
        return _Parts(rows.data[:count], offsets, rows.indices[:count], size)
    # Here tocsr would add up parallel edges.
    library = np if isinstance(graph.row, np.ndarray) else sys.modules["cupy"]
    order = library.argsort(graph.row)
    offsets = library.searchsorted(graph.row[order], library.arange(size + 1))
    return _Parts(graph.data[order], offsets, graph.col[order], size)


def _listed_nodes(name: str, given: Any) -> NDArray[np.int64]:
    # tolist also fetches from a GPU.
    nodes = np.atleast_1d(given.tolist() if hasattr(given, "tolist") else given)
    if nodes.size and nodes.dtype.kind != "i":
        raise TypeError(f"{name} must be a node number or a list of them, but holds {nodes.dtype}")
    if nodes.ndim != 1:
        raise ValueError(f"{name} must be a list of nodes, but has shape {nodes.shape}")
    return nodes.astype(np.int64)


def _node(name: str, value: Any, size: int) -> int:
    try:
        node = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a node number, not {type(value).__name__}") from None
    if not 0 <= node < size:
        raise ValueError(f"{name} is {node}, but the nodes are 0 to {size - 1}")
    return node
