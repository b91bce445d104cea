"""Shortest paths, split by source. Each worker gets the whole graph, and keeps its rows."""

from functools import partial
from operator import attrgetter
from typing import Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _paths
from .._dataset import Dataset
from .._options import RunOptions
from .._paths import Paths
from ._arrays import CHUNK_BYTES, as_dask, assemble, even_parts, firsts, meta_like, pieces
from ._cluster import Cluster, Keywords, for_client, for_tasks
from ._signatures import called_like

PART_BYTES = 4 * CHUNK_BYTES  # each part surveys the graph anew, so they are large


@called_like(_paths.shortest_paths, "paths")
def shortest_paths(
    graph: Any,
    sources: ArrayLike | None,
    targets: ArrayLike | None,
    predecessors: bool,
    terms: Keywords,
    options: RunOptions,
) -> Paths:
    """`nearfar.shortest_paths`. `distances` and `predecessors` are Dask arrays.

    Each worker computes one part at once. If the result needs more parts, the others are lazy.
    Floyd-Warshall does not split by source: asked for by name, it runs on one worker.
    """
    with Cluster(options) as cluster:
        terms["predecessors"] = predecessors
        _paths.shortest_paths([[1.0]], **terms, **for_client(options))
        whole, size = _as_one_piece(graph.data if isinstance(graph, Dataset) else graph)
        nodes = _checked_nodes("sources", sources, size)
        ends = terms["targets"] = _checked_nodes("targets", targets, size)
        rows, columns = (size if listed is None else len(listed) for listed in (nodes, ends))

        workers = sorted(cluster.threads, key=cluster.threads.__getitem__, reverse=True)
        count = max(len(workers), -(-rows * max(columns, size * predecessors) * 8 // PART_BYTES))
        splits = terms["method"] != "floyd-warshall"
        sizes = even_parts(rows, max(1, min(count, rows)) if splits else 1)
        every = np.arange(size) if nodes is None else nodes
        parts = [nodes] if len(sizes) == 1 else np.split(every, firsts(sizes)[1:])

        # Never withdrawn: a graph of one chunk has the user's own key.
        held, homes = cluster.client.compute(whole), workers[: len(parts)]
        solve = partial(_solve, terms=terms)
        solved = cluster.map(solve, homes, [held] * len(homes), parts)
        cluster.wait(solved, "parts")
        used, dtype = cluster.submit(_describe, solved[0]).result()
        later = dask.delayed(partial(solve, options=for_tasks(options)), pure=False)
        solved += [later(held, part) for part in parts[len(homes) :]]

        def output(name: str, kind: str, width: int) -> Any:
            take, meta = dask.delayed(attrgetter(name), pure=False), meta_like([graph], 2, kind)
            taken = list(map(take, solved))
            return assemble([one.key for one in taken], [sizes, [width]], meta, inputs=taken)

        trees = output("predecessors", "int32", size) if predecessors else None
        return Paths(output("distances", dtype, columns), trees, nodes, used, ends)


def _as_one_piece(graph: Any) -> tuple[Any, int]:
    if not isinstance(graph, da.Array):
        return dask.delayed(graph, traverse=False), _paths._parts_of(graph).size
    array = as_dask("graph", graph)
    size = _paths._side(array.shape)
    return pieces(array.rechunk(-1, method="tasks"))[0], size


def _checked_nodes(name: str, given: Any, size: int) -> NDArray[np.int64] | None:
    if given is None:
        return None
    nodes = _paths._listed_nodes(name, given.compute() if isinstance(given, da.Array) else given)
    for at in np.flatnonzero((nodes < 0) | (nodes >= size))[:1]:
        raise ValueError(
            f"`{name}` holds {nodes[at]} at position {at}, but the nodes are 0 to {size - 1}"
        )
    return nodes


def _solve(graph: Any, sources: Any, terms: Keywords, options: Keywords) -> Paths:
    return _paths.shortest_paths(graph, sources=sources, **terms, **options)


def _describe(part: Paths) -> tuple[str, str]:
    return part.method, str(part.distances.dtype)
