"""kmeans and assign against the float64 loop and scikit-learn, and their options."""

import doctest
import pickle
from fractions import Fraction

import numpy as np
import pytest

import nearfar as nf
from kmeans_reference import assert_consistent, assert_same_bits, blobs, squared_distances
from support import assert_same

SHAPES = [(1, 1, 1), (37, 1, 5), (2001, 3, 17), (1500, 9, 64), (1100, 33, 130), (700, 200, 9)]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("n", "d", "k"), SHAPES)
def test_each_label_is_the_nearest_centre(device, dtype, n, d, k):
    X = blobs(n, d, k, dtype, reach=1)
    found = nf.kmeans(X, k, device=device)
    assert (found.centers.shape, found.centers.dtype) == ((k, d), dtype)
    assert_consistent(X, found)
    assert_same(nf.assign(X, found.centers, device=device), found.labels)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("d", [2, 16, 130, 520])
def test_ties_and_near_ties(device, dtype, d):
    rng = np.random.default_rng(d)
    centers = rng.integers(0, 3, (40, d)).astype(dtype)  # few values, so that many rows tie
    midpoints = (centers[rng.integers(0, 40, 900)] + centers[rng.integers(0, 40, 900)]) / 2
    X = midpoints + np.finfo(dtype).eps * rng.integers(-2, 3, midpoints.shape).astype(dtype)
    for rows in midpoints, X:
        wanted = squared_distances(rows, centers).argmin(axis=1)
        assert_same(nf.assign(rows, centers, device=device), wanted)
        for few in slice(0, 1), slice(1, 3), slice(3, 11):
            assert_same(nf.assign(rows[few], centers, device=device), wanted[few])


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])
def test_a_few_rows_against_many_centres(device, dtype):
    rng = np.random.default_rng(0)
    X, centers = rng.normal(0, 99, (8, 70)), rng.normal(0, 99, (70, 1000)).astype(dtype).T
    wanted = squared_distances(X, centers).argmin(axis=1)
    assert_same(nf.assign(X, centers, device=device), wanted)


def test_float64_centres_are_not_rounded_for_a_float32_table(device):
    centers = [[1 - 2e-12], [1 + 1e-12]]
    assert nf.assign(np.float32([[1]]), centers, device=device).tolist() == [1]


@pytest.mark.parametrize("tol", [0, 1e-4, 1e-2])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("n", "d", "k"), [(3000, 2, 12), (1200, 40, 20)])
def test_scikit_learn_agrees_from_the_same_start(device, n, d, k, weighted, tol):
    cluster = pytest.importorskip("sklearn.cluster")
    X = blobs(n, d, k, reach=1)
    # Its tolerance ignores the weights.
    weights = np.random.default_rng(1).uniform(0.5, 2, n) if weighted else None
    tol = 0 if weighted else tol
    peer = cluster.KMeans(k, init=X[:k], n_init=1, tol=tol).fit(X, sample_weight=weights)
    found = nf.kmeans(X, k, init=X[:k], tol=tol, weights=weights, device=device)
    np.testing.assert_array_equal(found.labels, peer.labels_)
    np.testing.assert_allclose(found.centers, peer.cluster_centers_, atol=1e-12)
    assert found.inertia == pytest.approx(peer.inertia_, rel=1e-12)
    assert found.converged


def test_max_iter_ends_a_run(device):
    X = blobs(2000, 3, 20, reach=1)
    found = nf.kmeans(X, 20, max_iter=2, device=device)
    assert (found.iterations, found.converged) == (2, False)
    assert_consistent(X, found)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_a_start_is_different_rows_that_the_seed_chooses(device, init):
    X = blobs(60, 3, 5)
    starts = [nf.kmeans(X, 50, init=init, max_iter=0, seed=seed, device=device) for seed in (0, 1)]
    for start in starts:
        assert len(set(map(tuple, start.centers)) & set(map(tuple, X))) == 50
        assert_consistent(X, start)
    assert not np.array_equal(starts[0].centers, starts[1].centers)


def test_the_start_is_as_good_as_that_of_scikit_learn(device):
    cluster = pytest.importorskip("sklearn.cluster")
    X, seeds = blobs(1500, 4, 30, reach=20), range(20)
    ours = [nf.kmeans(X, 30, max_iter=0, seed=seed, device=device).inertia for seed in seeds]
    starts = [cluster.kmeans_plusplus(X, 30, random_state=seed)[0] for seed in seeds]
    theirs = [squared_distances(X, start).min(axis=1).sum() for start in starts]
    assert np.mean(ours) < 1.15 * np.mean(theirs)  # one trial a step would give about 1.8


def test_a_weight_repeats_its_row(device):
    X = blobs(800, 5, 8, reach=2)
    weights = np.random.default_rng(2).integers(0, 4, len(X))
    found = nf.kmeans(X, 8, init=X[:8], weights=weights, device=device)
    repeated = nf.kmeans(np.repeat(X, weights, axis=0), 8, init=X[:8], device=device)
    assert_same(np.repeat(found.labels, weights), repeated.labels)
    np.testing.assert_allclose(found.centers, repeated.centers, atol=1e-13)
    assert found.iterations == repeated.iterations
    assert_consistent(X, found, weights)


def test_more_restarts_are_never_worse(device):
    X = blobs(600, 2, 25, reach=30)
    runs = [nf.kmeans(X, 25, init="random", n_init=count, device=device) for count in (1, 3, 12)]
    assert runs[0].inertia >= runs[1].inertia >= runs[2].inertia
    assert runs[0].inertia > runs[2].inertia
    for found in runs:
        assert_consistent(X, found)


@pytest.mark.parametrize("d", [2, 16])
def test_refining_finds_all_of_fifty_clusters(device, d):
    rng = np.random.default_rng(d)
    grid = 10 * np.float64([(at % 8, at // 8) for at in range(50)])
    truth = grid if d == 2 else rng.uniform(-8, 8, (50, d))
    X = np.repeat(truth, 40, axis=0) + rng.standard_normal((2000, d))
    complete = 0
    for seed in range(50):
        found = nf.kmeans(X, 50, seed=seed, refine=True, device=device)
        complete += len(set(squared_distances(found.centers, truth).argmin(axis=1))) == 50
    assert complete >= 45
    assert_consistent(X, found)
    assert found.inertia <= nf.kmeans(X, 50, seed=49, device=device).inertia


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("n", "d"), [(60_000, 3), (8000, 48)])
def test_a_seed_gives_the_same_bits_on_any_threads(device, dtype, n, d):
    X, weights = blobs(n, d, 24, dtype, reach=1), np.random.default_rng(3).random(n)
    first, *others = (
        nf.kmeans(X, 24, weights=weights, max_iter=8, seed=2**64 - 1, device=device, threads=count)
        for count in (1, 2, 7)
    )
    for found in others:
        assert_same_bits(found, first)


def test_any_layout_and_type_gives_the_same_bits(device):
    X = np.rint(blobs(500, 6, 7) * 9)
    wanted = nf.kmeans(X, 7, device=device)
    spaced = np.repeat(X[::-1], 2, axis=1)[::-1, ::2]
    for table in np.asfortranarray(X), spaced, X.astype(np.int16), X.astype(">f8"), X.tolist():
        assert_same_bits(nf.kmeans(table, 7, device=device), wanted)


@pytest.mark.gpu
@pytest.mark.parametrize(("n", "d"), [(1_000_000, 4), (100_000, 96)])
def test_a_table_streams_through_a_small_gpu(n, d):
    X = blobs(n, d, 20, np.float32, reach=1)
    options = {"weights": np.random.default_rng(4).random(n), "max_iter": 5, "device": "cuda"}
    whole = nf.kmeans(X, 20, **options)
    limit = X.nbytes // 2
    assert_same_bits(nf.kmeans(X, 20, memory_limit=limit, **options), whole)
    assert_same(nf.assign(X, whole.centers, device="cuda", memory_limit=limit), whole.labels)


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["cupy", "torch"])
def test_gpu_arrays_return_in_kind(name):
    library = pytest.importorskip(name)

    def put(array):
        return library.asarray(array) if name == "cupy" else library.asarray(array).cuda()

    def get(array):
        assert type(array) is type(table)
        return array.get() if name == "cupy" else array.cpu().numpy()

    X, weights = blobs(3000, 20, 9, np.float32, reach=1), np.random.default_rng(5).random(3000)
    table = put(X)
    wanted = nf.kmeans(X, 9, init=X[:9], weights=weights, device="cuda")
    for start, weighed in (table[:9], put(weights)), (X[:9], weights):
        found = nf.kmeans(table, 9, init=start, weights=weighed)
        assert_same(get(found.labels), wanted.labels)
        assert_same(get(found.centers), wanted.centers)
        assert found.inertia == wanted.inertia
    assert_same(get(nf.assign(table, found.centers)), wanted.labels)
    assert_same(get(nf.assign(table[::2], wanted.centers, device="cpu")), wanted.labels[::2])


def test_docstrings():
    failed, attempted = doctest.testmod(nf._kmeans)
    assert attempted > 0
    assert failed == 0


def test_a_result_pickles():
    found = nf.kmeans(blobs(20, 2, 2), 2)
    stored = pickle.dumps(found)
    assert b"nearfar._" not in stored
    assert_same_bits(pickle.loads(stored), found)


def test_a_callable_cancels_by_raising(device):
    def stop(done, total, unit):
        raise KeyboardInterrupt

    X = blobs(20_000, 8, 1, np.float32)
    with pytest.raises(KeyboardInterrupt):
        nf.kmeans(X, 100, n_init=10**6, device=device, progress=stop)
    assert_consistent(X, nf.kmeans(X, 3, max_iter=1, device=device))


TABLE = np.arange(12.0).reshape(6, 2)
HOLED = np.where(TABLE == 9, np.nan, TABLE)


@pytest.mark.parametrize(
    ("X", "options", "error", "message"),
    [
        (TABLE, {"k": 7}, ValueError, "k is 7, but X has only 6 rows"),
        (TABLE, {"k": 10**12}, ValueError, "k "),
        (TABLE, {"k": 0}, ValueError, "k must be 1 or more"),
        (TABLE, {"k": 2.0}, TypeError, "k must be a whole number"),
        (HOLED, {}, ValueError, "X.*NaN.*row 4, column 1"),
        (np.where(TABLE == 9, np.inf, TABLE), {}, ValueError, "X.*row 4, column 1"),
        (TABLE[:, 0], {}, ValueError, r"X must have shape \(rows, columns\).*X\[:, None\]"),
        (TABLE[:0], {}, ValueError, "X"),
        (TABLE[:, :0], {}, ValueError, "X"),
        ([["a"], ["b"]], {}, TypeError, "X must hold real numbers"),
        (TABLE, {"init": TABLE[:3]}, ValueError, "init has 3 rows, but k is 2"),
        (TABLE, {"init": TABLE[:2, :1]}, ValueError, "init has 1 col.*, but X has 2"),
        (TABLE, {"init": HOLED[4:]}, ValueError, "init.*NaN.*row 0, column 1"),
        (TABLE, {"init": "kmeans++"}, ValueError, r"init must be 'k-means\+\+' or 'random'"),
        (TABLE, {"weights": np.ones(5)}, ValueError, "weights has 5 values, but X has 6 rows"),
        (TABLE, {"weights": [1, 1, -1, 1, 1, 1]}, ValueError, "weights.*negative.*position 2"),
        (TABLE, {"weights": HOLED[:, 1]}, ValueError, "weights.*NaN.*position 4"),
        (TABLE, {"weights": np.zeros(6)}, ValueError, "weights are all 0"),
        (TABLE, {"n_init": 0}, ValueError, "n_init"),
        (TABLE, {"max_iter": -1}, ValueError, "max_iter"),
        (TABLE, {"tol": np.nan}, ValueError, "tol"),
        (TABLE, {"seed": -1}, ValueError, "seed"),
        (TABLE, {"seed": 2**64}, ValueError, "seed"),
        (TABLE, {"metric": "msm"}, ValueError, "metric must be 'euclidean'"),
        (TABLE, {"radius": 3}, TypeError, "unexpected keyword argument 'radius'"),
    ],
)
def test_bad_input_is_named(device, X, options, error, message):
    with pytest.raises(error, match=message):
        nf.kmeans(X, **{"k": 2, **options}, device=device)


@pytest.mark.parametrize(
    ("X", "centers", "message"),
    [
        (TABLE, TABLE.T, "centers has 6 columns, but X has 2"),
        (TABLE, TABLE[0], "centers must have shape"),
        (TABLE, HOLED, "centers.*NaN.*row 4, column 1"),
        (HOLED, TABLE, "X.*NaN.*row 4, column 1"),
    ],
)
def test_bad_input_to_assign_is_named(device, X, centers, message):
    with pytest.raises(ValueError, match=message):
        nf.assign(X, centers, device=device)


@pytest.mark.parametrize(("share", "weight"), [(0.05, 1), (0.3, 1), (0.05, 0), (0.8, 0)])
def test_many_fill_values_do_not_spoil_the_start(device, share, weight):
    rng = np.random.default_rng(0)
    X = np.float32(20 * rng.normal(size=(30, 3)).repeat(200, 0) + 0.3 * rng.normal(size=(6000, 3)))
    filled = rng.random(len(X)) < share
    X[filled] = 1e20
    found = nf.kmeans(X, 30 + weight, weights=np.where(filled, weight, 1), n_init=3, device=device)
    assert found.inertia < 0.3 * (~filled).sum()


def test_empty_clusters_take_different_rows_among_copies(device):
    X = np.random.default_rng(0).normal(size=(100, 3)).repeat(40, 0)
    found = nf.kmeans(X, 80, init=np.zeros((80, 3)), device=device)
    assert len(set(found.labels)) == 80
    assert found.iterations < 10


def test_weighted_sums_are_exact(device):
    X, weights = (
        [0.5375986442431826, -0.5127330449136038, 2**35],
        [0.607651459003028, 0.5680931233337218, 0.75],
    )
    found = nf.kmeans(np.c_[X], 2, init=[[0], [2**35]], weights=weights, device=device)
    total = sum(Fraction(x) * Fraction(w) for x, w in zip(X[:2], weights[:2], strict=True))
    assert found.centers[0, 0] == float(total / sum(map(Fraction, weights[:2])))


def test_a_value_too_large_to_square_is_named(device):
    with pytest.raises(ValueError, match="X has a value beyond 1e140 in row 1, column 0"):
        nf.kmeans([[0, 1], [1e300, 2]], 1, device=device)


@pytest.mark.parametrize("shape", [(9001, 7), (131, 700)])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_table_that_lies_by_columns(shape, dtype):
    X = np.random.default_rng(0).standard_normal((shape[0] + 3, shape[1])).astype(dtype)
    by_columns = np.asfortranarray(X)[3:]
    found, wanted = (nf.kmeans(table, 4, device="cpu") for table in (by_columns, X[3:]))
    np.testing.assert_array_equal(found.centers, wanted.centers)
    by_columns[90, 0] = by_columns[80, 5] = np.nan
    with pytest.raises(ValueError, match="row 80, column 5"):
        nf.kmeans(by_columns, 4, device="cpu")
