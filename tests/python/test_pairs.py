"""pairs against the whole matrix."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearfar as nf
from support import assert_same, collections, measures, seeded, walks

EUCLIDEAN = {"metric": "euclidean"}


def check(X, Y, limit, device, run=(), **measure):
    """`limit` may be a function of the matrix."""
    matrix = nf.distances(X, Y, device="cpu", **measure)
    limit = float(limit(matrix)) if callable(limit) else limit
    found = nf.pairs(X, Y, max_distance=limit, device=device, **dict(run), **measure)
    within = matrix.astype(np.float64) <= limit
    first, second = np.nonzero(np.triu(within, 1) if Y is None else within)
    assert_same(found.first, first)
    assert_same(found.second, second)
    assert_same(found.distances, matrix[first, second])
    assert found.shape == matrix.shape
    return found


def a_few_each(matrix):
    return np.partition(matrix, 4 * len(matrix), axis=None)[4 * len(matrix)]


def points(kind, count, width, seed=0):
    """Each kind has a crowd, whose rows have more pairs than any list of neighbours."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 14, (count, width)) if kind == "ties" else rng.normal(size=(count, width))
    X[::50] = 1 + (kind != "ties") * 1e-7 * rng.normal(size=X[::50].shape)
    return {"offset": X + 1e4, "tiny": X * 1e-30}.get(kind, X).astype(np.float32)


@seeded
@given(collections(st.integers(1, 40), groups=2), measures(), st.booleans(), st.data())
def test_any_measure_with_ties_at_the_limit(device, inputs, measure, alone, data):
    X, Y = inputs[0], None if alone and "open_ends" not in measure else inputs[1]
    choices = [0.0, np.inf, *np.unique(nf.distances(X, Y, device="cpu", **measure)).tolist()]
    check(X, Y, data.draw(st.sampled_from(choices)), device, **measure)


@pytest.mark.parametrize("kind", ["normal", "ties", "offset", "tiny"])
@pytest.mark.parametrize("cost", ["squared", "absolute"])
def test_the_tree_prunes(ran, kind, cost):
    X = points(kind, 3000, 3)
    for Y in None, points(kind, 2500, 3, seed=1):
        assert len(check(X, Y, a_few_each, "cpu", cost=cost, **EUCLIDEAN).first) > 1000
        assert ran() == {"the k-d tree"}


def test_a_million_points_are_not_quadratic(ran):
    grid = np.indices((100, 100, 100), np.float32).reshape(3, -1).T
    X = np.random.default_rng(0).permutation(grid)
    found = nf.pairs(X, max_distance=1, device="cpu", **EUCLIDEAN)
    assert "the k-d tree" in ran()
    assert len(found.first) == 3 * 99 * 100 * 100
    assert (np.diff(found.first * len(X) + found.second) > 0).all()
    assert (abs(X[found.first] - X[found.second]).sum(axis=1) == 1).all()


@pytest.mark.parametrize("kind", ["normal", "ties", "offset"])
def test_the_gemm_filter_prunes(device, ran, kind):
    X = points(kind, 9000 if device == "cuda" else 3000, 64)
    for Y in None, points(kind, len(X) + 100, 64, seed=1):
        check(X, Y, a_few_each, device, **EUCLIDEAN)
        assert "the GEMM filter" in ran()


@pytest.mark.parametrize("metric", ["cosine", "dot"])
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("width", [3, 64])
def test_vectors(device, metric, dtype, width):
    X = points("normal", 9000 if device == "cuda" else 2500, width).astype(dtype)
    assert len(check(X, None, a_few_each, device, metric=metric).first) > 1000


def test_lower_bounds_prune(device, ran):
    X = walks(3500, 64, np.float32)
    X[::60] = X[0]
    for Y in None, X[:900:-1]:
        check(X, Y, a_few_each, device, radius=4)
        assert "lower bounds" in ran()


def test_the_matrix_is_not_held(device):
    X = walks(1500, 12)
    check(X, None, a_few_each, device, {"memory_limit": 400_000}, normalize="z", metric="msm")


def test_too_many_pairs_are_refused_before_the_work(device):
    X = np.random.default_rng(0).random((3_000_000, 3), np.float32)
    with pytest.raises(MemoryError, match=r"about 4[45]00000000000 pairs lie within max_distance"):
        nf.pairs(X, max_distance=2, device=device, **EUCLIDEAN)


def test_pairs_that_no_sample_meets_are_refused_too():
    X = np.arange(20_000.0)[:, None]
    with pytest.raises(MemoryError, match=r"pairs lie within max_distance, .* the memory limit"):
        nf.pairs(X, max_distance=3, device="cpu", memory_limit=800_000, **EUCLIDEAN)


def test_the_limit_is_compared_in_float64(device):
    X = np.float32([[0], [0.1]])
    assert len(check(X, None, 0.1, device, cost="absolute").first) == 0
    assert len(check(X, None, float(X[1, 0]), device, cost="absolute").first) == 1


def test_an_overflow_matters_only_within_the_limit(device):
    X = np.float32([[0], [1], [1e25]])
    assert nf.pairs(X, max_distance=2, device=device).second.tolist() == [1]
    with pytest.raises(ValueError, match="within max_distance may overflow float32"):
        nf.pairs(X, max_distance=1e26, device=device)


def test_bad_requests():
    X = walks(4, 5)
    for options, message in [
        ({}, "pairs needs max_distance"),
        ({"max_distance": np.nan}, "max_distance must be a number"),
        ({"max_distance": 1, "open_ends": True}, "open_ends"),
    ]:
        with pytest.raises(ValueError, match=message):
            nf.pairs(X, **options)


def test_scipy_keeps_zeros_and_agrees(peer):
    X = np.random.default_rng(0).integers(0, 30, (4000, 3)).astype(np.float64)
    found = nf.pairs(X, max_distance=1.5, **EUCLIDEAN)
    wanted = sorted(peer("scipy.spatial").KDTree(X).query_pairs(1.5))
    matrix = found.to_scipy().tocoo()
    assert list(zip(matrix.row, matrix.col, strict=True)) == wanted
    assert matrix.shape == (4000, 4000)
    assert_same(matrix.data, found.distances)
    assert (matrix.data == 0).any()


@pytest.mark.gpu
@pytest.mark.parametrize("count", [40_000, 400_000])
def test_points_on_the_gpu_give_pairs_there(ran, count):
    cupy = pytest.importorskip("cupy")
    X = points("normal", count, 3)[1::2]
    found = nf.pairs(cupy.asarray(X), max_distance=0.03, **EUCLIDEAN)
    assert count < 100_000 or "the k-d tree" in ran()
    wanted = nf.pairs(X, max_distance=0.03, device="cpu", **EUCLIDEAN)
    for name in "first", "second", "distances":
        assert_same(getattr(found, name).get(), getattr(wanted, name))
