"""Maps: against scikit-learn's Isomap, and against a plain reference under DTW."""

import contextlib
import pickle
import re

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, ragged_walks, walks


def roll(count, seed=0):
    along, across = np.random.default_rng(seed).random((2, count))
    turn = np.pi * (1.5 + 3 * along)
    return np.column_stack([turn * np.cos(turn), 20 * across, turn * np.sin(turn)])


def groups(sizes, length, dtype=np.float64):
    """Shuffled, and so far apart that no series has a neighbour in another group."""
    rng = np.random.default_rng(1)
    levels = 30 * rng.standard_normal((len(sizes), length))
    kinds = rng.permutation(np.repeat(range(len(sizes)), sizes))
    return (levels[kinds] + rng.standard_normal((len(kinds), length))).astype(dtype), kinds


def closure(graph):
    for via in range(len(graph)):
        graph = np.minimum(graph, graph[:, [via]] + graph[via])
    return graph


def reference_geodesics(X, neighbors, **measure):
    distances = nf.distances(X, device="cpu", **measure).astype(np.float64)
    rows = np.arange(len(distances))
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :neighbors]
    graph = np.full_like(distances, np.inf)
    graph[rows[:, None], nearest] = distances[rows[:, None], nearest]
    np.fill_diagonal(graph, 0)
    graph = closure(np.minimum(graph, graph.T))
    parts = [rows[np.isfinite(graph[root])] for root in np.unique(np.isfinite(graph).argmax(1))]
    for at, part in enumerate(parts):
        for earlier in parts[:at]:
            between = distances[np.ix_(earlier, part)]
            i, j = np.unravel_index(between.argmin(), between.shape)
            graph[earlier[i], part[j]] = graph[part[j], earlier[i]] = between[i, j]
    return closure(graph), len(parts)


def reference_map(geodesics, dims):
    centering = np.eye(len(geodesics)) - 1 / len(geodesics)
    values, vectors = np.linalg.eigh(-0.5 * centering @ geodesics**2 @ centering)
    values, vectors = values[::-1][:dims], vectors[:, ::-1][:, :dims]
    return vectors * np.sqrt(values), values


def assert_same_up_to_sign(found, wanted, tolerance):
    signs = np.sign((found * wanted).sum(axis=0))
    np.testing.assert_allclose(found * signs, wanted, atol=tolerance * np.abs(wanted).max(), rtol=0)


def advised_landmarks(error):
    return int(re.search(r"`landmarks=(\d+)` fits", str(error))[1])


def joining(parts):
    return pytest.warns(match=f"has {parts} parts") if parts > 1 else contextlib.nullcontext()


@pytest.mark.parametrize(
    ("X", "neighbors", "measure"),
    [
        (walks(200, 40), 6, {}),
        (walks(200, 40, np.float32), 6, {"radius": 5, "normalize": "z"}),
        (walks(50, 30, channels=2), 1, {"cost": "absolute", "penalty": 0.5}),
        (ragged_walks(90, 30), 2, {"normalize": "z"}),
        (ragged_walks(90, 60, channels=2), 1, {"root": False}),
        (ragged_walks(40, 8, np.float32), 1, {}),
        (groups([70, 5, 90, 30], 32)[0], 4, {}),
        (groups([70, 80], 32)[0], 4, {"normalize": "z"}),
        (groups([70, 5, 90, 30], 32, np.float32)[0][:, ::-1], 4, {"radius": 3}),
        (groups([70, 5, 90, 30], 300)[0], 4, {"metric": "euclidean"}),
        (groups([20, 30], 3)[0].astype(np.int16), 12, {"metric": "euclidean"}),
        (np.repeat(walks(20, 30), 3, axis=0), 4, {}),
        (np.tile(walks(25, 3), (6, 1))[5:], 4, {"metric": "euclidean"}),
        (np.repeat(groups([70, 9], 3)[0], 2, axis=0), 4, {"metric": "euclidean"}),
    ],
)
def test_the_map_is_that_of_the_reference(device, X, neighbors, measure):
    geodesics, parts = reference_geodesics(X, neighbors, **measure)
    with joining(parts):
        found = nf.embed(X, dims=3, neighbors=neighbors, geodesics=True, device=device, **measure)
    single = X[0].dtype == np.float32
    tolerance = 2e-5 if single else 1e-9
    coordinates, values = reference_map(geodesics, 3)
    assert found.coordinates.dtype == found.geodesics.dtype == (np.float32 if single else float)
    np.testing.assert_allclose(found.geodesics, geodesics, rtol=tolerance)
    np.testing.assert_allclose(found.eigenvalues, values, rtol=tolerance)
    assert_same_up_to_sign(found.coordinates, coordinates, tolerance)
    assert_same(found.coordinates.max(axis=0), np.abs(found.coordinates).max(axis=0))
    assert found.labels is found.landmarks is None


@pytest.mark.parametrize("measure", [{}, {"root": False}, {"cost": "absolute", "penalty": 0.5}])
@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e7, 1), (0, 1e-30), (0, 1e30)])
def test_float32_never_chooses_the_closest_pair(device, measure, offset, scale):
    # In float32, the series of a group are all the same.
    rng = np.random.default_rng(0)
    levels = 30 * rng.standard_normal((3, 24))
    X = scale * (offset + levels[np.arange(210) % 3] + 1e-6 * rng.standard_normal((210, 24)))
    X[3::2] += scale * 1e-5 * rng.standard_normal((104, 24))
    geodesics, parts = reference_geodesics(X, 8, **measure)
    with joining(parts):
        found = nf.embed(
            X, dims=1, neighbors=8, landmarks=9, geodesics=True, device=device, **measure
        )
    np.testing.assert_allclose(found.geodesics, geodesics[found.landmarks], rtol=1e-12)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("X", [roll(1100), groups([40, 60, 50], 5)[0]])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-9), (np.float32, 1e-4)])
def test_euclidean_maps_are_those_of_scikit_learn(device, peer, X, dtype, tolerance):
    wanted = peer("sklearn.manifold").Isomap(n_neighbors=10, eigen_solver="dense").fit(X)
    found = nf.embed(X.astype(dtype), metric="euclidean", device=device)
    assert_same_up_to_sign(found.coordinates, wanted.embedding_, tolerance)
    np.testing.assert_allclose(found.eigenvalues, wanted.kernel_pca_.eigenvalues_, rtol=tolerance)


def test_clusters_are_those_of_kmeans_on_the_map(device):
    X, kinds = groups([30, 40, 50], 20)
    with joining(3):
        found = nf.embed(X, clusters=3, seed=5, device=device)
    assert len(set(zip(found.labels, kinds, strict=True))) == 3
    assert_same(
        found.labels, nf.kmeans(found.coordinates, 3, n_init=10, seed=5, device=device).labels
    )
    assert_same(pickle.loads(pickle.dumps(found)).labels, found.labels)


def test_landmarks_place_points_of_a_plane_exactly(device):
    X = np.random.default_rng(0).standard_normal((150, 2)) * [3, 1]
    options = {"metric": "euclidean", "device": device}
    found = nf.embed(X, neighbors=149, landmarks=5, geodesics=True, **options)
    assert_same(found.landmarks, nf.sample(X, count=5, **options).indices)
    np.testing.assert_allclose(found.geodesics, nf.distances(X[found.landmarks], X, **options))
    wanted = nf.pca(X, device="cpu")
    assert_same_up_to_sign(found.coordinates, wanted.scores, 1e-9)
    np.testing.assert_allclose(found.eigenvalues, 149 * wanted.variances)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_short_memory_asks_for_landmarks_that_fit(device, dtype):
    X, options = roll(2000).astype(dtype), {"metric": "euclidean", "device": device}
    whole = nf.embed(X, **options)
    limited = {"memory_limit": 2000 * 500 * X.itemsize, "threads": 16, **options}
    with pytest.raises(ValueError, match=r"all geodesics needs about .* MB") as caught:
        nf.embed(X, **limited)
    found = nf.embed(X, landmarks=advised_landmarks(caught.value), **limited)
    assert 32 <= len(found.landmarks) <= 250
    assert_same_up_to_sign(found.coordinates, whole.coordinates, 0.05)
    assert nf.embed(X[:300], landmarks=300, **options).landmarks is None


@pytest.mark.parametrize("noise", [0, 1e-9])
def test_many_repeated_points_get_the_map_and_memory_of_distinct_ones(device, noise):
    points, options = roll(3000), {"metric": "euclidean", "landmarks": 10, "device": device}
    X = points.repeat(11, axis=0) + noise * np.random.default_rng(0).normal(size=(33_000, 3))
    with joining(3000):  # edges between each two would take 108 MB
        found = nf.embed(X, memory_limit=60e6, threads=2, **options)
    wanted = nf.embed(points, **options).coordinates
    assert_same_up_to_sign(found.coordinates, wanted.repeat(11, axis=0), 1e-6)


@pytest.mark.parametrize("X", [walks(2500, 20), ragged_walks(2500, 6), walks(2500, 300)])
@pytest.mark.parametrize("landmarks", [None, 5])
def test_many_parts_are_all_joined_by_true_distances(device, X, landmarks):
    options = {"device": device, **({"metric": "euclidean"} if len(X[0]) == 300 else {})}
    with pytest.warns(match="joined to their nearest"):
        found = nf.embed(X, neighbors=1, landmarks=landmarks, geodesics=True, **options)
    assert np.isfinite(found.geodesics).all()
    if landmarks is None:
        nearest = np.sort(found.geodesics, axis=1)[:, 1]
        np.testing.assert_allclose(nearest, nf.neighbors(X, **options).distances[:, 0])


def test_landmarks_reach_every_part(device):
    X, _ = groups([70, 5, 90], 32)
    with joining(3):
        found = nf.embed(X, neighbors=4, landmarks=9, geodesics=True, device=device)
    np.testing.assert_allclose(found.geodesics, reference_geodesics(X, 4)[0][found.landmarks])


@pytest.mark.parametrize("landmarks", [None, 4])
def test_dimensions_without_spread_are_zero(device, landmarks):
    options = {"neighbors": 3, "landmarks": landmarks, "device": device}
    with pytest.warns(match="spreads in 1 of its 3 dimensions"):
        line = nf.embed(np.arange(200.0)[:, None] ** 1.1, dims=3, **options)
    assert line.eigenvalues[0] > 0
    assert not line.eigenvalues[1:].any()
    assert not line.coordinates[:, 1:].any()
    with pytest.warns(match="spreads in 0 of its 2 dimensions"):
        assert not nf.embed(np.ones((200, 4)), **options).coordinates.any()


@pytest.mark.parametrize(("dtype", "scale"), [(np.float32, 2.0**100), (np.float64, 2.0**-500)])
def test_the_scale_does_not_matter(device, dtype, scale):
    X, options = walks(150, 10, dtype), {"cost": "absolute", "device": device}
    assert_same_up_to_sign(
        nf.embed(X * scale, **options).coordinates / scale, nf.embed(X, **options).coordinates, 1e-5
    )


def test_series_that_are_all_about_as_far_apart(device):
    X = np.eye(1100, dtype=np.float32) + 1e-3 * walks(1100, 1100, np.float32) / 33
    found = nf.embed(X, neighbors=1099, metric="euclidean", geodesics=True, device=device)
    _, values = reference_map(found.geodesics.astype(float), 2)
    np.testing.assert_allclose(found.eigenvalues, values, rtol=1e-5)


@pytest.mark.parametrize("landmarks", [None, 300])
def test_rounded_paths_add_no_dimension(device, landmarks):
    X = np.float32(0.1 * np.arange(1500))[:, None]
    with pytest.warns(match="spreads in 1 of its 3"):
        found = nf.embed(X, dims=3, landmarks=landmarks, device=device)
    assert_same_up_to_sign(found.coordinates[:, :1], X - X.mean(), 1e-4)


@pytest.mark.parametrize("megabytes", [2, 4, 8, 10, 12, 14, 16])
def test_any_fair_memory_limit_serves(device, megabytes):
    X, options = walks(1000, 8), {"memory_limit": megabytes * 10**6, "device": device}
    try:
        found = nf.embed(X, **options)
    except ValueError as error:
        found = nf.embed(X, landmarks=advised_landmarks(error), **options)
    assert found.eigenvalues.all()


def test_threads_change_no_bit():
    X = walks(400, 20)
    assert_same(
        nf.embed(X, threads=1, device="cpu").coordinates,
        nf.embed(X, threads=3, device="cpu").coordinates,
    )


@pytest.mark.parametrize(
    ("X", "options", "error"),
    [
        (walks(8, 5), {}, "`neighbors` is 10, but X has only 8 series; give at most 7"),
        (walks(1, 5), {}, "needs 2 series or more"),
        (walks(20, 5), {"dims": 21}, "`dims` is 21"),
        (walks(20, 5), {"dims": 0}, "dims must be 1 or more"),
        (walks(20, 5), {"clusters": 21}, "`clusters` is 21"),
        (walks(20, 5), {"landmarks": 2}, "`landmarks` must be 3 or more"),
        (walks(20, 5), {"open_ends": True}, "open_ends"),
        (ragged_walks(20, 9), {"metric": "euclidean"}, "length"),
        (np.where(np.eye(20, 5, -17), np.nan, 0), {}, "series 17 has NaN at position 0"),
        (np.float32([[0], [1], [3e38], [3e38]]), {"neighbors": 1}, "series 2 of X.*overflows"),
    ],
)
def test_bad_input(device, X, options, error):
    with pytest.raises(ValueError, match=error):
        nf.embed(X, device=device, **options)


@pytest.mark.gpu
@pytest.mark.parametrize("options", [{}, {"landmarks": 20}, {"radius": 4}, {"device": "cpu"}])
def test_gpu_arrays_stay_there(options):
    cupy = pytest.importorskip("cupy")
    X, _ = groups([700, 900], 32)
    with joining(2):
        found = nf.embed(cupy.asarray(X), clusters=2, geodesics=True, **options)
    with joining(2):
        wanted = nf.embed(X, clusters=2, geodesics=True, **{**options, "device": "cpu"})
    for name in "coordinates", "eigenvalues", "labels", "geodesics":
        np.testing.assert_allclose(getattr(found, name).get(), getattr(wanted, name), atol=1e-6)
