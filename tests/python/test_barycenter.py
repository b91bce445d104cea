"""k-means under DTW. tests/checker compares its kernels with the plain reference."""

import json
import pickle

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, ragged_walks, run_python, walks


def cluster(X, k, **options):
    return nf.kmeans(X, k, metric="dtw", **options)


def assert_same_fit(found, wanted):
    assert_same(found.labels, wanted.labels)
    assert_same(np.concatenate(found.centers), np.concatenate(wanted.centers))
    assert (found.inertia, found.iterations) == (wanted.inertia, wanted.iterations)


@pytest.mark.parametrize("ragged", [False, True])
@pytest.mark.parametrize("channels", [None, 1, 3])
@pytest.mark.parametrize("measure", [{}, {"radius": 2, "penalty": 0.5}, {"normalize": "z"}])
def test_labels_and_inertia_belong_to_the_centres(device, ragged, channels, measure):
    X = (ragged_walks if ragged else walks)(60, 30, np.float32, channels=channels)
    weights = np.arange(60) % 3
    found = cluster(X, 4, weights=weights, n_init=2, device=device, **measure)
    apart = nf.distances(X, found.centers, root=False, **measure)
    assert_same(found.labels, apart.argmin(axis=1))
    assert_same(found.labels, nf.assign(X, found.centers, metric="dtw", device=device, **measure))
    assert found.inertia == pytest.approx(apart.min(axis=1).astype(float) @ weights, rel=1e-12)
    assert found.converged
    assert found.centers[0].dtype == np.float32
    assert isinstance(found.centers, list) if ragged else found.centers.shape == (4, *X.shape[1:])
    assert_same_fit(
        cluster(X, 4, weights=weights, n_init=2, device="cpu", threads=7, **measure), found
    )
    assert_same_fit(pickle.loads(pickle.dumps(found)), found)


@pytest.mark.parametrize("measure", [{}, {"radius": 1}, {"penalty": 1}])
def test_a_pass_takes_means_along_the_paths_of_align(device, measure):
    rng = np.random.default_rng(0)
    X = [rng.integers(0, 3, length) for length in rng.integers(5, 40, 50)]
    sums, counts = np.zeros(len(X[0])), np.zeros(len(X[0]))
    for series in X:
        i, j = nf.align(series, X[0], **measure).path.T
        np.add.at(sums, j, series[i])
        np.add.at(counts, j, 1)
    found = cluster(X, 1, init=X[:1], max_iter=1, passes=1, device=device, **measure)
    np.testing.assert_allclose(found.centers[0], sums / counts, atol=1e-14)


def test_it_agrees_with_tslearn(peer, monkeypatch):
    peer("tslearn")
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")  # compiling would take ten times as long
    script = """
        import json, sys
        import numpy as np
        from tslearn.clustering import TimeSeriesKMeans

        X = np.array(json.loads(sys.argv[1]))
        for band in None, {"sakoe_chiba_radius": 2}:
            model = TimeSeriesKMeans(3, metric="dtw", init=X[:3], max_iter=2, metric_params=band)
            model.fit(X)
            print(json.dumps([model.cluster_centers_.tolist(), model.labels_.tolist()]))
    """
    X = walks(24, 12, channels=2)
    for radius, line in zip([None, 2], run_python(script, X.tolist()).splitlines(), strict=True):
        centers, labels = json.loads(line)
        found = cluster(X, 3, init=X[:3], max_iter=2, passes=30, radius=radius)
        np.testing.assert_allclose(found.centers, centers, atol=1e-9)
        assert found.labels.tolist() == labels


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_it_finds_shapes_wherever_they_lie(device, init):
    rng = np.random.default_rng(0)
    shapes, kinds = np.array([[1, 1, 1], [-1, -1, -1], [1, 0, -1]]), np.arange(90) % 3
    X = 0.02 * rng.normal(size=(90, 40))
    for series, kind, place in zip(X, kinds, rng.integers(2, 35, 90), strict=True):
        series[place : place + 3] += shapes[kind]
    labels = cluster(X, 3, init=init, n_init=10, device=device).labels
    assert_same(labels, labels[:3][kinds])
    assert len(set(labels)) == 3


@pytest.mark.parametrize("normalize", [None, "z"])
def test_no_iteration_raises_the_inertia(normalize):
    X = ragged_walks(80, 30, np.float32)
    fits = [cluster(X, 5, max_iter=turns, tol=0, normalize=normalize) for turns in range(12)]
    inertias = [found.inertia for found in fits]
    assert inertias == sorted(inertias, reverse=True)
    assert inertias[-1] < 0.9 * inertias[0]
    assert [(found.iterations, found.converged) for found in fits[:2]] == [(0, False), (1, False)]
    assert cluster(X, 5, tol=1, normalize=normalize).iterations == 1


def test_normalised_centres_ignore_scale_and_offset():
    X = walks(50, 25)
    found = cluster(X * 2.0 ** np.arange(50)[:, None], 3, init=X[:3] + 7, normalize="z")
    np.testing.assert_allclose(found.centers, cluster(X, 3, init=X[:3], normalize="z").centers)
    np.testing.assert_allclose(found.centers.mean(axis=1), 0, atol=1e-12)
    np.testing.assert_allclose(found.centers.std(axis=1), 1)


def test_weights_count_as_copies(device):
    X, weights = walks(30, 20), np.arange(30) % 3
    X[0] += 1e9
    found = cluster(X, 3, init=X[1:4], weights=weights, device=device)
    wanted = cluster(X.repeat(weights, axis=0), 3, init=X[1:4], device=device)
    np.testing.assert_allclose(found.centers, wanted.centers)
    assert found.inertia == pytest.approx(wanted.inertia)
    for init in ("k-means++", "random"):
        assert np.abs(cluster(X, 20, init=init, weights=weights, max_iter=0).centers).max() < 1e3


def test_empty_clusters_take_the_farthest_series_at_their_own_length(device):
    X = [[0, 0, 0], [0, 1, 0], [5, 7, 5], [5, 7, 5], [-4, -3]]
    found = cluster(X, 3, init=[[0, 0], [99] * 6, [99] * 4], max_iter=0, device=device)
    assert [center.tolist() for center in found.centers] == [
        [0, 0],
        [5, 5, 7, 7, 5, 5],
        [-4, -4, -3, -3],
    ]
    assert (found.labels.tolist(), found.inertia) == ([0, 0, 1, 1, 2], 1)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_too_few_distinct_series_end_with_a_warning(device, init):
    with pytest.warns(UserWarning, match="k is 3, but 1 cluster is empty"):
        found = cluster([[0, 1, 1], [0, 0, 1], [5, 5, 5]], 3, init=init, device=device)
    assert found.inertia == 0


def test_long_series_need_little_memory(device):
    X = walks(3, 3000, np.float32)
    options = {"max_iter": 1, "passes": 2, "device": device}
    assert_same_fit(cluster(X, 1, memory_limit=2e6, **options), cluster(X, 1, **options))


def test_a_raising_callback_cancels():
    def stop(done, total, unit):
        raise KeyboardInterrupt(unit)

    with pytest.raises(KeyboardInterrupt, match="pairs"):
        cluster(walks(200, 100), 2, n_init=10**9, progress=stop, device="cpu")


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_gpu_arrays_come_back_as_they_came(library):
    arrays = pytest.importorskip(library)
    send = arrays.asarray if library == "cupy" else lambda x: arrays.as_tensor(x).cuda()
    for X in walks(50, 20, channels=2), ragged_walks(50, 20):
        sent = [send(series) for series in X] if isinstance(X, list) else send(X)
        found = cluster(sent, 3, init=sent[:3], weights=send(np.arange(50)))
        wanted = cluster(X, 3, init=X[:3], weights=np.arange(50), device="cpu")
        labels = nf.assign(sent, found.centers, metric="dtw")
        assert {type(found.labels), type(labels), type(found.centers[0])} == {type(sent[0])}
        assert found.labels.tolist() == labels.tolist() == wanted.labels.tolist()
        assert [c.tolist() for c in found.centers] == [c.tolist() for c in wanted.centers]


SERIES = walks(4, 5, np.float32)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (SERIES, {"cost": "absolute"}, "cost must be squared"),
        (SERIES, {"open_ends": True}, "open_ends cannot be used"),
        (SERIES, {"refine": True}, "refine needs metric='euclidean'"),
        (SERIES, {"passes": 0}, "passes must be 1 or more"),
        (SERIES, {"tol": -1}, "tol must be finite"),
        (SERIES[:1], {}, "k is 2, but X has only 1 series"),
        (SERIES, {"weights": [0, 0, 1, 0]}, "only 1 series with weight"),
        (SERIES, {"weights": [1, -1, 1, 1]}, "negative value at position 1"),
        (SERIES, {"init": SERIES}, "init has 4 series, but k is 2"),
        (SERIES, {"init": SERIES[:2], "n_init": 2}, "every run from given centres"),
        (SERIES, {"init": np.zeros((2, 5, 3))}, "X has 1 and init has 3"),
        (SERIES, {"init": [[0], [1, np.nan, 2]]}, "init: series 1 has NaN at position 1"),
        (SERIES, {"init": [[0], [1e300]]}, "too large for X's type"),
        ([[0], [1, np.inf]], {}, "X: series 1 has infinity at position 1"),
        (SERIES * np.float32(1e30), {}, "overflows float32"),
    ],
)
def test_bad_input_is_refused(device, X, options, message):
    with pytest.raises(ValueError, match=message):
        cluster(X, 2, device=device, **options)


def test_errors_name_the_arguments():
    with pytest.raises(ValueError, match="centers: series 1 has NaN"):
        nf.assign(SERIES, [[0], [np.nan]], metric="dtw")
    with pytest.raises(TypeError, match="passes needs metric='dtw'"):
        nf.kmeans(SERIES, 2, passes=3)
    with pytest.raises(TypeError, match="'radius': it needs metric='dtw'"):
        nf.assign(SERIES, SERIES, radius=3)


@pytest.mark.parametrize(("dtype", "scale"), [(np.float32, 1e-25), (np.float64, 1e-170)])
def test_values_that_underflow_are_refused(device, dtype, scale):
    with pytest.raises(ValueError, match="underflow"):
        cluster(walks(20, 8, dtype) * scale, 2, device=device)


def test_a_warning_names_the_callers_line():
    with pytest.warns(match="empty") as caught:
        cluster(np.ones((4, 3)), 2)
    assert caught[0].filename == __file__


def test_a_float64_start_is_normalised_for_float32_series(device):
    X, options = walks(20, 8, np.float32), {"normalize": "z", "device": device}
    assert_same_fit(
        cluster(X, 2, init=X[:2].astype(float), **options), cluster(X, 2, init=X[:2], **options)
    )
