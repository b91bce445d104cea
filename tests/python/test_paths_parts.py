"""Shortest paths by a hierarchy, to some targets, and within a distance."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.sparse import csgraph

import nearfar as nf
from support import assert_same

METHODS = ["auto", "floyd-warshall", "dijkstra", "hierarchy"]


def streets(side, lightest=1):
    """A grid with gaps and one-way streets, and whole weights."""
    rng = np.random.default_rng(0)
    at = np.arange(side * side).reshape(side, side)
    ends = np.hstack([[at[:, :-1].ravel(), at[:, 1:].ravel()], [at[:-1].ravel(), at[1:].ravel()]])
    ends = np.hstack([ends, ends[::-1]])
    ends = ends[:, rng.random(ends.shape[1]) < 0.75]
    weights = rng.integers(lightest, 20, ends.shape[1]).astype(float)
    return sparse.csr_array((weights, tuple(ends)), shape=(side * side,) * 2)


@pytest.mark.parametrize(
    "options", [{}, {"directed": False}, {"unweighted": True}, {"predecessors": True}]
)
def test_auto_contracts_streets(options):
    graph = streets(36, lightest=0)
    paths = nf.shortest_paths(graph, device="cpu", **options)
    assert paths.method == "hierarchy"
    plain = {key: value for key, value in options.items() if key != "predecessors"}
    assert_same(paths.distances, csgraph.dijkstra(graph, **plain))
    if paths.predecessors is not None:
        for end in np.flatnonzero(paths.distances[700] < np.inf)[::50]:
            route = paths.path(700, end)
            assert graph.toarray()[route[:-1], route[1:]].sum() == paths.distances[700, end]


def test_real_weights_have_the_same_bits_on_any_threads():
    graph = streets(60) * 0.1
    one, many = (nf.shortest_paths(graph, sources=range(99), threads=n) for n in (1, 3))
    assert one.method == "hierarchy"
    assert_same(one.distances, many.distances)
    np.testing.assert_allclose(one.distances, csgraph.dijkstra(graph, indices=range(99)), 1e-14)


def test_searches_stand_in_for_a_hierarchy():
    tangle = sparse.random_array((1500, 1500), density=0.008, rng=0)
    assert nf.shortest_paths(tangle, sources=range(200), device="cpu").method == "dijkstra"
    short = nf.shortest_paths(streets(36), method="hierarchy", threads=1, memory_limit=600_000)
    assert short.method == "dijkstra"
    assert nf.shortest_paths([[0, -1], [2, 0]], method="hierarchy").method == "johnson"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("limit", [None, 0, 30])
def test_targets_and_a_limit(method, limit, device):
    graph, ends = streets(20), [399, 5, 5, 210]
    wanted = csgraph.dijkstra(graph, limit=np.inf if limit is None else limit)
    options = {"method": method, "max_distance": limit, "device": device}
    assert_same(nf.shortest_paths(graph, **options).distances, wanted)
    paths = nf.shortest_paths(graph, targets=ends, **options)
    assert paths.targets.tolist() == ends
    assert_same(paths.distances, wanted[:, ends])
    few = nf.shortest_paths(graph, sources=[211, 4], targets=ends, **options)
    assert_same(few.distances, wanted[[211, 4]][:, ends])


@pytest.mark.parametrize("unweighted", [False, True])
def test_short_searches_stay_local(unweighted, ran):
    graph, limit = streets(60), 2 if unweighted else 15
    wanted = csgraph.dijkstra(graph, limit=limit, unweighted=unweighted)[:, ::7]
    paths = nf.shortest_paths(
        graph, targets=range(0, 3600, 7), max_distance=limit, unweighted=unweighted, device="cpu"
    )
    assert "local searches" in ran()
    assert_same(paths.distances, wanted)


def test_the_limit_is_compared_with_the_distance_as_returned():
    graph = np.array([[0, 0.1], [0.1, 0]], np.float32)
    for method in METHODS:
        for limit, wanted in (0.1, np.inf), (float(graph[0, 1]), graph[0, 1]):
            paths = nf.shortest_paths(graph, max_distance=limit, method=method)
            assert paths.distances[0, 1] == wanted


def test_targets_by_name():
    roads = pd.DataFrame({"from": ["a", "b", "c"], "to": ["b", "c", "d"], "km": [1, 2, 4]})
    paths = nf.shortest_paths(roads, targets=["d", "b"], max_distance=6, predecessors=True)
    assert paths.to_frame().columns.tolist() == ["d", "b", "name"]
    assert paths.distances[:2].tolist() == [[np.inf, 1], [6, 0]]
    assert (paths.path("a", "c").tolist(), paths.path("a", "d").tolist()) == (list("abc"), [])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"targets": [0, 2]}, "`targets` holds 2 at position 1, but the nodes are 0 to 1"),
        ({"max_distance": -1}, "max_distance.* must be 0 or more"),
        ({"max_distance": 5}, "needs weights of 0 or more"),
        (
            {"max_distance": 5, "predecessors": True, "method": "floyd-warshall"},
            "need another method",
        ),
    ],
)
def test_errors(options, message):
    with pytest.raises(ValueError, match=message):
        nf.shortest_paths([[0, -1], [2, 0]], **options)
