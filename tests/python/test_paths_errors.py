"""What shortest paths refuse, and stopping them."""

import numpy as np
import pytest
from scipy import sparse

import nearfar as nf
from support import run_python

PAIR = [[0, 1], [2, 0]]


def rows(offsets, targets, weights=None):
    return nf.SparseGraph(np.array(offsets), np.array(targets), weights)


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (np.ones((2, 3)), {}, r"square.*\(2, 3\)"),
        (np.ones(4), {}, "square"),
        (sparse.csr_array((2, 3)), {}, "square"),
        (np.ones((0, 0)), {}, "no nodes"),
        ([[0, 1, 1], [1, 0, 0], [0, 1, 0]], {}, "zero at row 1, column 2.*missing=0.*missing=inf"),
        ([[0, 0], [1, 0]], {"unweighted": True}, "zero at row 0, column 1"),
        ([[0, 1], [-np.inf, 0]], {}, "from node 1 to 0.*overflow"),
        (np.float32([[0, 3e38], [1, 0]]), {}, "from node 0 to 1.*overflow float32.*missing"),
        ([[0, 3], [-1, 0]], {"directed": False}, "negative cycle through node 1.*undirected"),
        (rows([0, 1, 1], [1], [np.nan]), {}, "from node 0 to 1 weighs NaN or infinity"),
        (rows([0, 0, 1], [0], [np.inf]), {}, "from node 1 to 0 weighs NaN or infinity"),
        (rows([0, 1, 1], [2]), {}, "from node 0 to 2, but its nodes are 0 to 1"),
        (rows([0, 2, 1], [1]), {}, "offsets fall after node 1"),
        (rows([0, 1, 3], [1]), {}, "offsets must run from 0 to the 1 edges"),
        (rows([0, 1, 1], [1], [1, 2]), {}, r"weights must have shape \(1\)"),
        (rows([0, 1, 1], [1]), {"missing": 0}, "is for dense graphs"),
        (PAIR, {"sources": [0, 2]}, "holds 2 at position 1"),
        (PAIR, {"sources": -1}, "holds -1"),
        (PAIR, {"sources": [[0]]}, "sources must be a list"),
        (PAIR, {"method": "johnson"}, "method must be"),
    ],
)
def test_bad_values(device, graph, options, message):
    with pytest.raises(ValueError, match=message):
        nf.shortest_paths(graph, device=device, **options)


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (np.ones((2, 2), complex), {}, "graph must hold real numbers"),
        (rows([0, 1, 1], [1.0]), {}, "targets must be int32 or int64"),
        (PAIR, {"sources": [0.5]}, "sources must be"),
        (PAIR, {"sources": [True, False]}, "sources must be"),
        (PAIR, {"directed": "no"}, "directed must be"),
        (PAIR, {"predecessors": "no"}, "predecessors must be"),
        (PAIR, {"missing": "0"}, "missing must be"),
        (PAIR, {"radius": 1}, "radius"),
    ],
)
def test_bad_types(graph, options, message):
    with pytest.raises(TypeError, match=message):
        nf.shortest_paths(graph, **options)


def test_bad_routes():
    with pytest.raises(ValueError, match="predecessors=True"):
        nf.shortest_paths(PAIR).path(0, 1)
    paths = nf.shortest_paths(PAIR, sources=1, predecessors=True)
    with pytest.raises(ValueError, match="not among the sources"):
        paths.path(0, 1)
    with pytest.raises(ValueError, match="j is 2, but the nodes are 0 to 1"):
        paths.path(1, 2)
    with pytest.raises(TypeError, match="i must be a node number"):
        paths.path(1.0, 0)
    paths.predecessors[0, 0] = 0
    with pytest.raises(ValueError, match="do not lead back from node 0 to node 1"):
        paths.path(1, 0)


def test_the_memory_limit_is_kept(device):
    with pytest.raises(MemoryError, match="is needed for"):
        nf.shortest_paths(
            np.ones((500, 500)), method="floyd-warshall", device=device, memory_limit=100_000
        )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floyd_warshall_needs_no_room_beyond_the_panels(dtype):
    graph = 1 + np.random.default_rng(0).random((600, 600), dtype)
    options = {"method": "floyd-warshall", "device": "cpu", "threads": 1}
    panels = 2 * 96 * (768 + 96) * graph.itemsize
    found = nf.shortest_paths(graph, memory_limit=panels + 1000, **options)
    np.testing.assert_array_equal(found.distances, nf.shortest_paths(graph, **options).distances)


@pytest.mark.parametrize(("method", "unit"), [("floyd-warshall", "nodes"), ("dijkstra", "sources")])
def test_progress_can_cancel(device, method, unit):
    size = 12_000 if device == "cuda" else 4000
    rng = np.random.default_rng(0)
    graph = rows(
        np.arange(size + 1) * 200, rng.integers(0, size, 200 * size), rng.random(200 * size)
    )
    seen = []

    def stop(done, total, counted):
        if total:
            seen.append((done < total == size, counted))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        nf.shortest_paths(graph, method=method, device=device, threads=1, progress=stop)
    assert seen == [(True, unit)]
    assert nf.shortest_paths(PAIR, method=method, device=device).distances.tolist() == PAIR


def test_scipy_is_not_imported():
    source = "import sys, nearfar; nearfar.shortest_paths([[0]]); print('scipy' in sys.modules)"
    assert run_python(source) == "False\n"
