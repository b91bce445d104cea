"""Shortest paths against SciPy, on hard inputs and on real graphs."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse import csgraph

import nearfar as nf
from support import assert_same

INF = np.inf


@pytest.fixture(params=["floyd-warshall", "dijkstra", "hierarchy"])
def solve(request, device):
    return lambda graph, **options: nf.shortest_paths(
        graph, method=request.param, device=device, **options
    )


def matrix(size, edges):
    graph = np.full((size, size), INF)
    for source, target, weight in edges:
        graph[source, target] = weight
    return graph


def as_sparse(graph):
    ends = np.nonzero(graph < INF)
    return sparse.csr_array((graph[ends], ends), shape=graph.shape)


def random_graph(size, density, kind, seed=0):
    rng = np.random.default_rng(seed)
    graph = (
        rng.uniform(1, 100, (size, size)) if "real" in kind else rng.integers(0, 9, (size, size))
    )
    if "negative" in kind:
        potentials = rng.integers(0, 50, size)
        graph = graph + potentials - potentials[:, None]
    return np.where(rng.random((size, size)) < density, graph, INF)


def assert_routes(paths, graph, tolerance=0.0):
    """Walks back from all nodes at once. A loop would never end at the source."""
    size = len(graph)
    sources = (np.arange(size) if paths.sources is None else paths.sources)[:, None]
    nodes = np.tile(np.arange(size), (len(sources), 1))
    lengths = np.zeros(nodes.shape)
    for _ in range(size):
        before = np.take_along_axis(paths.predecessors, nodes, axis=1)
        moving = before != -9999
        if not moving.any():
            break
        lengths[moving] += graph[before[moving], nodes[moving]]
        nodes[moving] = before[moving]
    assert not moving.any()
    lengths[nodes != sources] = INF
    np.testing.assert_allclose(lengths, paths.distances, rtol=tolerance, atol=100 * tolerance)


@pytest.mark.parametrize("kind", ["whole", "whole negative", "real", "real negative"])
@pytest.mark.parametrize(("size", "density"), [(1, 1), (7, 0.4), (131, 0.02), (200, 0.6)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_agrees_with_scipy(solve, kind, size, density, dtype):
    graph = random_graph(size, density, kind).astype(dtype)
    tolerance = 20 * np.finfo(dtype).eps if "real" in kind else 0
    for directed in [True] if "negative" in kind else [True, False]:
        wanted = csgraph.floyd_warshall(as_sparse(graph), directed=directed)
        for given, options in ((graph, {"missing": INF}), (as_sparse(graph), {})):
            paths = solve(given, directed=directed, predecessors=True, **options)
            assert (paths.distances.dtype, paths.predecessors.dtype) == (dtype, np.int32)
            np.testing.assert_allclose(
                paths.distances, wanted, rtol=tolerance, atol=100 * tolerance
            )
            assert_routes(paths, graph if directed else np.minimum(graph, graph.T), tolerance)


def test_predecessors_are_scipys_when_routes_are_unique(solve):
    graph = as_sparse(random_graph(90, 0.04, "real"))
    _, wanted = csgraph.dijkstra(graph, return_predecessors=True)
    assert_same(solve(graph, predecessors=True).predecessors, wanted)


def test_unweighted_counts_edges(solve):
    graph = random_graph(150, 0.02, "whole negative")
    wanted = csgraph.dijkstra(sparse.csr_array(graph < INF), unweighted=True)
    assert_same(solve(as_sparse(graph), unweighted=True).distances, wanted)
    assert_same(solve(graph < INF, missing=0).distances, wanted)


@pytest.mark.parametrize("sources", [5, [], [7, 3, 7, 4, 5], np.arange(99, -1, -1, dtype=np.uint8)])
def test_sources_pick_rows(solve, sources):
    graph = random_graph(100, 0.05, "whole")
    paths = solve(graph, missing=INF, sources=sources, predecessors=True)
    assert_same(paths.distances, solve(graph, missing=INF).distances[paths.sources])
    assert paths.sources.tolist() == np.atleast_1d(sources).tolist()
    assert_routes(paths, graph)


def test_path_takes_node_numbers(solve):
    graph = matrix(5, [(3, 1, 1), (1, 0, 1), (3, 0, 9), (0, 2, 1)])
    paths = solve(graph, sources=[0, 3], predecessors=True)
    assert paths.path(3, 2).tolist() == [3, 1, 0, 2]
    assert paths.path(3, 3).tolist() == [3]
    assert_same(paths.path(0, 3), np.array([], np.int64))


def test_the_same_bits_on_every_thread_count(solve):
    graph = random_graph(400, 0.03, "real").astype(np.float32)
    graph[graph < 10] = 0
    first, *others = (solve(graph, missing=INF, predecessors=True, threads=n) for n in (1, 2, 7))
    for other in others:
        assert_same(other.distances, first.distances)
        assert_same(other.predecessors, first.predecessors)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_tiny_weights_are_edges(solve, dtype):
    graph = matrix(3, [(0, 1, 1e-9), (1, 2, 1e-9), (0, 2, 5)]).astype(dtype)
    assert solve(graph).distances[0, 2] == 2 * dtype(1e-9)


def test_zero_weights_are_edges(solve):
    graph = matrix(3, [(0, 1, 0), (1, 2, 1), (0, 2, 5)])
    for given, options in ((graph, {"missing": INF}), (as_sparse(graph), {})):
        paths = solve(given, predecessors=True, **options)
        assert paths.distances[0].tolist() == [0, 0, 1]
        assert paths.path(0, 2).tolist() == [0, 1, 2]


@pytest.mark.parametrize("light", [0, 1e-30])
def test_routes_have_no_loops_where_sums_do_not_rise(solve, light):
    order = np.random.default_rng(0).permutation(150)
    graph = matrix(150, [(a, b, light) for a, b in pairwise(order[1:])])
    graph[order[0], order[1]] = 0.1
    paths = solve(graph, missing=INF, directed=False, predecessors=True)
    assert_same(paths.path(order[0], order[-1]), order)
    assert_routes(paths, np.minimum(graph, graph.T), 1e-15)


def test_any_order_and_strides(solve):
    graph = random_graph(70, 0.1, "real")
    wanted = solve(graph).distances
    assert_same(solve(np.asfortranarray(graph)).distances, wanted)
    assert_same(solve(graph[::-1, ::-1].copy()[::-1, ::-1]).distances, wanted)


@pytest.mark.parametrize(
    ("dtype", "gap"),
    [("int8", -1), ("uint16", 9999), ("float16", 9999), ("float32", 0.1), ("float64", -INF)],
)
def test_missing_is_compared_in_the_arrays_type(solve, dtype, gap):
    graph = np.array([[gap, 0, gap], [gap, gap, 2], [gap, gap, gap]], dtype)
    assert solve(graph, missing=gap).distances.tolist() == [[0, 0, 2], [INF, 0, 2], [INF, INF, 0]]


def test_nan_is_no_edge(solve):
    assert solve([[np.nan, 1], [np.nan, 0]]).distances.tolist() == [[0, 1], [INF, 0]]


def test_self_loops(solve):
    assert solve(matrix(2, [(1, 1, 5)])).distances.tolist() == [[0, INF], [INF, 0]]
    with pytest.raises(ValueError, match=r"negative cycle through node 1$"):
        solve(matrix(2, [(1, 1, -1)]))


def test_negative_chain(solve):
    assert solve(matrix(3, [(2, 1, -1), (1, 0, -1)])).distances[2, 0] == -2


def test_a_negative_cycle_is_named_by_one_of_its_own_nodes(solve):
    graph = random_graph(300, 0.5, "real") + 10
    graph[5, 140], graph[140, 210], graph[210, 5] = 1, 1, -3
    with pytest.raises(ValueError, match=r"negative cycle through node (5|140|210)$"):
        solve(graph, sources=[0])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_cycle_that_rounds_about_zero_ends(solve, dtype):
    graph = matrix(3, [(0, 1, 0.1), (1, 2, 0.7), (2, 0, -0.8)]).astype(dtype)
    try:
        paths = solve(graph, predecessors=True)
    except ValueError as error:
        if "negative cycle" not in str(error):
            raise
    else:
        np.testing.assert_allclose(paths.distances[0], [0, 0.1, 0.8], atol=1e-6)
        assert_routes(paths, graph, 1e-7)


def test_of_parallel_edges_the_lightest_counts(solve):
    listed = sparse.coo_array(([5.0, 1, 3, 4], ([0, 1, 0, 0], [1, 0, 1, 1])), shape=(2, 2))
    by_columns = sparse.csc_array(([1.0, 5, 3, 4], [1, 0, 0, 0], [0, 1, 4]), shape=(2, 2))
    for graph in (listed, by_columns):
        assert solve(graph).distances.tolist() == [[0, 3], [1, 0]]


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
def test_every_sparse_format(form):
    graph = matrix(4, [(0, 1, 2), (1, 2, 3), (3, 0, 1)])
    given = sparse.csr_matrix(as_sparse(graph)).asformat(form)
    assert_same(nf.shortest_paths(given).distances, nf.shortest_paths(graph).distances)


def test_sums_beyond_sixteen_bits(solve):
    size = 400
    graph = matrix(size, [(node, node + 1, 100) for node in range(size - 1)])
    steps = np.arange(size) - np.arange(size)[:, None]
    assert_same(solve(graph).distances, np.where(steps < 0, INF, 100.0 * steps))


def test_a_huge_graph_is_refused_but_its_sources_work(device):
    size = 200_000
    ring = nf.SparseGraph(
        np.arange(size + 1), np.roll(np.arange(size), -1), np.arange(size) % 2 + 1
    )
    with pytest.raises(MemoryError, match=r"320\.0 GB"):
        nf.shortest_paths(ring, device=device)
    with pytest.raises(MemoryError, match=r"320\.0 GB"):
        nf.shortest_paths(ring, sources=0, method="floyd-warshall", device=device)
    paths = nf.shortest_paths(ring, sources=[2], predecessors=True, device=device)
    assert paths.distances[0, 0] == 1.5 * size - 3
    assert len(paths.path(2, 0)) == size - 1


def test_auto_chooses_by_the_graph():
    def method(graph, **options):
        return nf.shortest_paths(graph, device="cpu", **options).method

    few = as_sparse(np.triu(random_graph(3000, 0.0005, "real")) + np.tril(np.full(3000, INF)))
    assert method(random_graph(200, 1, "real")) == "floyd-warshall"
    assert method(random_graph(1000, 0.2, "real"), sources=0) == "dijkstra"
    assert method(few) == "hierarchy"
    assert method(few, sources=[0, 1]) == "dijkstra"
    assert method(few, sources=[0, 1], unweighted=True) == "breadth-first"
    assert method(-few) == "johnson"


@pytest.mark.parametrize(
    ("name", "options", "pairs", "longest", "total"),
    [
        ("USAir97.mtx", {}, 109_892, 0.9623, 24821.6488),
        ("netscience.mtx", {}, 152_274, 9.333331, 465700.91805),
        ("flights-airport.csv", {"unweighted": True}, 91_810, 5, 214_077),
        ("flights-airport.csv", {}, 91_810, 4835, 45_738_574),
    ],
)
def test_real_graphs(solve, shared_data, name, options, pairs, longest, total):
    path = shared_data / "graphs" / name
    graph = nf.load(path, content="graph")
    distances = solve(graph, **options).distances
    finite = distances[np.isfinite(distances)]
    assert len(finite) - len(distances) == pairs
    assert (finite.max(), finite.sum()) == pytest.approx((longest, total), rel=1e-9)


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["cupy", "torch"])
@pytest.mark.parametrize("where", ["auto", "cpu"])
@pytest.mark.parametrize("method", ["floyd-warshall", "dijkstra"])
def test_gpu_arrays_come_back_as_they_came(library, where, method):
    module = pytest.importorskip(library)
    graph = random_graph(150, 0.05, "real")
    held = module.asarray(graph) if library == "cupy" else module.from_numpy(graph).cuda()
    paths = nf.shortest_paths(held.T, method=method, device=where, predecessors=True)
    wanted = nf.shortest_paths(graph.T, device="cpu", predecessors=True)
    assert type(paths.distances) is type(paths.predecessors) is type(held)
    np.testing.assert_allclose(paths.distances.tolist(), wanted.distances, rtol=1e-14)
    assert_same(paths.path(3, 99), wanted.path(3, 99))


@pytest.mark.gpu
@pytest.mark.parametrize("form", ["csr", "coo"])
def test_cupy_sparse_matrices(form):
    module = pytest.importorskip("cupyx.scipy.sparse")
    graph = sparse.csr_matrix(as_sparse(random_graph(150, 0.05, "whole")))
    paths = nf.shortest_paths(module.csr_matrix(graph).asformat(form))
    assert_same(paths.distances.get(), csgraph.dijkstra(graph))


@pytest.mark.gpu
@pytest.mark.parametrize(("size", "heaviest"), [(2100, 100), (3801, 100), (7100, 9000)])
@pytest.mark.parametrize("directed", [True, False])
def test_large_graphs_have_the_same_bits_on_the_gpu(size, heaviest, directed):
    rng = np.random.default_rng(size)
    weights = rng.integers(0, heaviest, 4 * size).astype(np.float32)
    graph = nf.SparseGraph(np.arange(size + 1) * 4, rng.integers(0, size, 4 * size), weights)
    found = nf.shortest_paths(graph, directed=directed, device="cuda", predecessors=True)
    wanted = nf.shortest_paths(graph, directed=directed, device="cpu", method="dijkstra")
    assert found.method == "floyd-warshall"
    assert_same(found.distances, wanted.distances)
    for target in np.flatnonzero(wanted.distances[-1] < INF)[::50]:
        route = found.path(size - 1, target)
        assert wanted.distances[route[:-1], route[1:]].sum() == wanted.distances[-1, target]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", ["directed", "undirected", "beyond 16 bits", "negative"])
def test_pruning_loses_no_shortcut(device, kind, dtype, ran):
    """Distances lie close together in such graphs, so most pivots are pruned."""
    size, rng = 7100 if device == "cuda" else 1100, np.random.default_rng(0)
    unit = 20_000 if kind == "beyond 16 bits" else 100
    graph = rng.integers(unit, 20 * unit, (size, size), np.int32).astype(dtype)
    if kind == "negative":
        graph[-1] -= 1.5 * unit
        graph[-1, -1] = 0
    options = {"directed": kind != "undirected", "missing": INF}
    rows = np.r_[0, rng.integers(0, size, 14), size - 1]
    found = nf.shortest_paths(graph, method="floyd-warshall", device=device, **options)
    wanted = nf.shortest_paths(graph, method="dijkstra", device="cpu", sources=rows, **options)
    if dtype == np.float32 or "directed" not in kind:  # else whole updates in 16 bits are faster
        assert ran() == {"pruned updates"}
    assert (wanted.distances < graph[rows]).mean() > 0.8
    assert_same(found.distances[rows], wanted.distances)


def test_a_cycle_of_opposite_weights_is_not_negative(solve):
    paths = solve(matrix(3, [(0, 1, -0.9), (1, 2, 0.3), (2, 1, -0.3)]), predecessors=True)
    np.testing.assert_allclose(paths.distances[0], [0, -0.9, -0.6])
    assert list(paths.path(0, 2)) == [0, 1, 2]


@pytest.mark.parametrize("lowered", [(0, 1, 2), (1, 2)])
def test_large_negative_edges_elsewhere_blur_no_distance(solve, lowered):
    edges = [(0, 1, 5e-9), (0, 2, 1e-9), (2, 1, 1e-9)] + [(3, node, -1e9) for node in lowered]
    assert solve(matrix(4, edges)).distances[0, 1] == 2e-9


def test_large_negative_edges_hide_no_small_cycle(solve):
    with pytest.raises(ValueError, match="negative cycle"):
        solve(matrix(3, [(0, 1, 1e-9), (1, 0, -2e-9), (2, 0, -1e9), (2, 1, -1e9)]))


@pytest.mark.parametrize("way_back", [None, 2.0])
def test_a_long_negative_chain_against_the_node_order(way_back):
    size = 200_000
    graph = sparse.diags_array([-1.0], offsets=[-1], shape=(size, size), format="csr")
    if way_back:
        graph = graph + sparse.diags_array([way_back], offsets=[1], shape=graph.shape)
    found = nf.shortest_paths(graph, sources=[size - 1]).distances[0]
    np.testing.assert_array_equal(found, np.arange(1 - size, 1))


def test_the_padding_of_blocks_is_not_taken_for_edges():
    graph = np.ones((8, 8))
    assert nf.shortest_paths(sparse.bsr_array(graph, blocksize=(2, 2))).distances[0, 1] == 1
    graph[0, 1] = 0
    with pytest.raises(ValueError, match="eliminate_zeros"):
        nf.shortest_paths(sparse.bsr_array(graph, blocksize=(2, 2)))
