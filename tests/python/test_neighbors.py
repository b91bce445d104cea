"""neighbors against sorting the whole matrix."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearfar as nf
import reference
from support import assert_same, collections, measures, ragged_walks, seeded, walks


def check(device, X, Y, k, measure):
    indices, distances = reference.neighbors(
        nf.distances(X, Y, device="cpu", **measure), k, skip_diagonal=Y is None
    )
    found = nf.neighbors(X, Y, k=k, device=device, **measure)
    assert_same(found.indices, indices)
    assert_same(found.distances, distances)


@seeded
@given(collections(st.integers(2, 70), groups=2), measures(), st.booleans(), st.data())
def test_ties_go_to_the_lowest_index(device, inputs, measure, within, data):
    X, Y = inputs
    k = data.draw(st.integers(1, len(X) - 1 if within else len(Y)))
    check(device, X, None if within else Y, k, measure)


@pytest.mark.parametrize(
    "measure",
    [
        {},
        {"radius": 4},
        {"radius": 4, "cost": "absolute", "normalize": "z"},
        {"radius": 9, "penalty": 0.3},
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_searches_large_enough_to_prune(device, dtype, measure, ran):
    X, Y = walks(40, 96, dtype, seed=1), walks(2500, 96, dtype, seed=2)
    Y[2000:2020] = Y[100:120] = X[:20]
    for arguments in (X, Y, 1), (X, Y, 7), (Y[:600], None, 2):
        check(device, *arguments, measure)
        assert ran() == {"lower bounds"}


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "dot"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_many_queries_among_few_points(dtype, metric, ran):
    X = walks(431, 6, dtype).round() + 0.5
    for count, k in (1, 1), (60, 60), (100, 1), (100, 7):
        check("cpu", X[300:], X[:count], k, {"metric": metric})
        assert ran() == {"lists in lanes"}


@pytest.mark.parametrize("channels", [None, 2])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_share_of_ragged_series_is_pruned(dtype, channels, ran):
    whole = walks(1540, 120, dtype, channels=channels)
    series = [walk[: 70 + at * 7 % 50] for at, walk in enumerate(whole)]
    for arguments in (series[:40], series[20:], 3), (series[:600], None, 1):
        check("cpu", *arguments, {"radius": "8%", "penalty": 0.1, "channels_first": False})
        assert ran() == {"lower bounds"}


@pytest.mark.gpu
@pytest.mark.parametrize(("n", "m"), [(72, 73), (131, 255), (300, 256), (90, 600)])
@pytest.mark.parametrize(("dtype", "size"), [("f4", 1), ("f4", 1e-25), ("f8", 1e-30), ("f8", 1e60)])
def test_bounds_without_a_band(n, m, dtype, size):
    """Walks are pruned, and noise is not."""
    X, Y = (
        (size * walks(count, length, seed=count)).astype(dtype)
        for count, length in ((90, n), (1500, m))
    )
    Y[700:710] = Y[20:30]
    noise = np.diff(Y[:600], prepend=Y[:600, :1])
    for rows, columns, measure in (X, Y, {}), (Y, None, {"cost": "absolute"}), (noise, None, {}):
        found = nf.neighbors(rows, columns, k=3, device="cuda", **measure)
        matrix = nf.distances(rows, columns, device="cuda", **measure)
        if columns is None:
            np.fill_diagonal(matrix, np.inf)
        assert_same(found.indices, matrix.argsort(axis=1, kind="stable")[:, :3])
        assert_same(found.distances, np.sort(matrix, axis=1)[:, :3])


@pytest.mark.parametrize("measure", [{"open_ends": True}, {"metric": "euclidean"}], ids=str)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_large_searches_without_lower_bounds(device, dtype, measure):
    X, Y = walks(40, 96, dtype, seed=1), walks(2500, 96, dtype, seed=2)
    check(device, X, Y, 7, measure)
    check(device, Y[:500], None, 2, measure)


def hard_points(kind, count, width, dtype):
    rng = np.random.default_rng(width)
    points, limits = rng.standard_normal((count, width)), np.finfo(dtype)
    return {
        "normal": points,
        "grid": points.round(),
        "equal": np.ones_like(points),
        "sorted": np.sort(points, axis=0),
        "far from 0": points + 0.01 / limits.eps,
        "tiny clusters": points * 1e-4 + rng.integers(0, 3, (count, 1)),
        "near ties": np.sign(points) * (1 + points * limits.eps),
        "underflowing": points * np.sqrt(limits.smallest_subnormal) * 4,
        "vast": points * np.sqrt(limits.max) / 100,
        "outliers": points * np.where(rng.random((count, 1)) < 0.003, 1e17, 1),
    }[kind].astype(dtype)


KINDS = ["normal", "grid", "equal", "sorted", "far from 0", "tiny clusters", "near ties"]
KINDS += ["underflowing", "vast", "outliers"]


@pytest.mark.gpu
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_points_enough_for_the_gemm_filter_on_the_gpu(dtype, kind, ran):
    points = hard_points(kind, 40_000, 70, dtype)
    for X, Y, k in (
        (points[::19], points, 1),
        (points[:3000], points[3000:], 40),
        (points[:9000], None, 5),
    ):
        found = nf.neighbors(X, Y, k=k, metric="euclidean", device="cuda")
        assert ran() == {"the GEMM filter"}
        wanted = nf.neighbors(X, Y, k=k, metric="euclidean", device="cpu")
        ran()
        assert_same(found.indices, wanted.indices)
        assert_same(found.distances, wanted.distances)


@pytest.mark.gpu
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_tree_and_the_scan_on_the_gpu(dtype, kind, ran):
    cupy = pytest.importorskip("cupy")
    few, many = hard_points(kind, 40_000, 3, dtype), hard_points(kind, 40_001, 70, dtype)
    for shortcut, X, Y, k, cost in (
        ("the k-d tree", few[:20_000], None, 10, "squared"),
        ("the k-d tree", few[::5], few, 70, "absolute"),
        ("one scan", many[7:8], many, 10, "squared"),
        ("one scan", many[:11], many[11:], 300, "absolute"),
    ):
        options = {"k": k, "metric": "euclidean", "cost": cost}
        found = nf.neighbors(cupy.asarray(X), None if Y is None else cupy.asarray(Y), **options)
        assert ran() == {shortcut}
        wanted = nf.neighbors(X, Y, device="cpu", **options)
        ran()
        assert_same(found.indices.get(), wanted.indices)
        assert_same(found.distances.get(), wanted.distances)


@pytest.mark.gpu
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_scan_on_the_gpu_still_names_bad_values(value):
    Y = pytest.importorskip("cupy").ones((5000, 40))
    Y[4999, 39] = value
    with pytest.raises(ValueError, match="Y: series 4999 has"):
        nf.neighbors(Y[:1], Y, metric="euclidean")


@pytest.mark.gpu
def test_many_neighbors_through_the_tensor_cores(ran):
    points = hard_points("normal", 60_000, 64, np.float32)
    found = nf.neighbors(points[:1500], points, k=1500, metric="euclidean", device="cuda")
    assert ran() == {"the GEMM filter"}
    wanted = nf.neighbors(points[:1500], points, k=1500, metric="euclidean", device="cpu")
    assert_same(found.indices, wanted.indices)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_points_enough_for_the_tree_and_the_gemm_filter(device, dtype, kind, ran):
    few, many = (hard_points(kind, count, width, dtype) for count, width in [(1100, 2), (2700, 37)])
    for shortcut, X, Y, k, measure in [
        ("the k-d tree", few, None, 5, {}),
        ("the k-d tree", few[:150], few, 20, {"cost": "absolute"}),
        ("the GEMM filter", many[:1300], None, 2, {}),
        ("the GEMM filter", many[::45], many, 3, {}),
        # Squares that underflow cannot be returned.
        ("the GEMM filter", many[:61], many[61:], 20, {"root": kind == "underflowing"}),
    ]:
        check(device, X, Y, k, {"metric": "euclidean", **measure})
        assert shortcut in ran() or device == "cuda"


@pytest.mark.parametrize("kind", KINDS)
def test_long_lists_through_the_tree_and_the_gemm_filter(kind, ran):
    many, few = hard_points(kind, 39_000, 6, np.float32), hard_points(kind, 2600, 2, np.float64)
    for shortcut, X, Y, k in [
        ("the GEMM filter", many[::800], many, 300),
        ("the k-d tree", few, None, 80),
    ]:
        check("cpu", X, Y, k, {"metric": "euclidean"})
        assert shortcut in ran()


@pytest.mark.parametrize("metric", ["euclidean", "dot"])
@pytest.mark.parametrize("copies", [np.arange(2600) % 5 > 0, slice(254, 2400)])
def test_the_filter_among_many_copies(copies, metric, ran):
    points = hard_points("normal", 2600, 30, np.float32)
    points[copies] = 0 if metric == "euclidean" else 9
    for X, Y in (points, None), (points[1000:], points):
        check("cpu", X, Y, 3, {"metric": metric})
        assert ran() == {"the GEMM filter", "a search for copies"}


def test_a_tree_that_does_not_pay_leaves_the_rest_to_others(ran):
    points = hard_points("normal", 1700, 12, np.float64)
    check("cpu", points, None, 1, {"metric": "euclidean", "cost": "absolute"})
    assert ran() == {"the k-d tree on trial"}
    many = hard_points("normal", 13_600, 12, np.float32)
    check("cpu", many[1000:], many[:1000], 1, {"metric": "euclidean"})
    assert ran() == {"the k-d tree on trial", "the GEMM filter"}


def test_a_large_ragged_search_with_channels(device):
    X, Y = (ragged_walks(n, 60, np.float32, seed=n, channels=2) for n in (30, 1500))
    check(device, X, Y, 3, {"radius": 5})


def test_rounding_to_int8_that_all_points_one_way(ran):
    """Beside their 127, the queries round to zeros, which hides their neighbour."""
    signs = np.r_[0, np.resize([1.0, -1.0], 127)]
    X, Y = np.tile(np.r_[127, 0.49 * signs[1:]], (48, 1)), np.zeros((1500, 128))
    Y[:, 0] = -50 * (np.arange(1500) % 50 > 0)  # the rows that place the origin stay zeros
    Y[-1] = 0.97 * signs
    assert (nf.neighbors(X, Y, metric="euclidean", device="cpu").indices == 1499).all()
    assert "the GEMM filter" in ran()


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("queries", "others", "width", "k"),
    [
        (3, 90_001, 5, 5000),
        (700, 1001, 5, 1000),
        (None, 6001, 4, 257),
        (1300, 40_000, 100, 65),
        (600, 70_000, 130, 2100),
    ],
)
@pytest.mark.parametrize("kind", ["normal", "ties", "ever nearer"])
def test_long_lists_on_the_gpu(kind, queries, others, width, k, dtype):
    rng = np.random.default_rng(k)
    X, Y = (rng.standard_normal((count or 1, width)).astype(dtype) for count in (queries, others))
    if kind == "ties":
        X, Y = X.round(), Y.round()
    if kind == "ever nearer":
        Y += np.linspace(30, 0, others, dtype=dtype)[:, None]
    inputs = (X, Y) if queries else (Y,)
    found, wanted = (
        nf.neighbors(*inputs, k=k, metric="euclidean", device=device) for device in ("cuda", "cpu")
    )
    np.testing.assert_array_equal(found.indices, wanted.indices)
    np.testing.assert_array_equal(found.distances, wanted.distances)
