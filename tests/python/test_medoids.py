"""k-medoids and the silhouette."""

import pickle

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, ragged_walks, walks


def least_after_a_swap(matrix, medoids):
    rests = (np.delete(medoids, at) for at in range(len(medoids)))
    nearest = (matrix[rest].min(axis=0, initial=np.inf) for rest in rests)
    return min(np.minimum(matrix, known).sum(axis=1).min() for known in nearest)


@pytest.mark.parametrize("k", [1, 2, 7, 59, 60])
@pytest.mark.parametrize("options", [{}, {"metric": "twe"}, {"metric": "lcss"}], ids=str)
def test_no_swap_gains(device, options, k):
    X = ragged_walks(60, 25)
    matrix, found = nf.distances(X, **options), nf.kmedoids(X, k, device=device, **options)
    assert np.all(np.diff(found.medoids) > 0)
    assert_same(found.labels[found.medoids], np.arange(k))
    to_medoids = matrix[found.medoids]
    assert_same(to_medoids[found.labels, np.arange(60)], to_medoids.min(axis=0))
    assert found.inertia == pytest.approx(to_medoids.min(axis=0).sum())
    assert least_after_a_swap(matrix, found.medoids) >= found.inertia * (1 - 1e-12)
    assert_same(nf.kmedoids(matrix, k, metric="precomputed").medoids, found.medoids)


def test_threads_change_nothing():
    matrix = nf.distances(walks(2100, 4, np.float32), metric="euclidean")
    one, many = (nf.kmedoids(matrix, 12, precomputed=True, threads=threads) for threads in (1, 5))
    assert_same(one.labels, many.labels)
    assert one.inertia == many.inertia


def test_copies_still_give_k_clusters():
    found = nf.kmedoids(np.ones((9, 3)), 4)
    assert (len(set(found.labels)), found.inertia) == (4, 0)


def test_the_known_medoids_of_gun_point(shared_data, device):
    X = nf.load(shared_data / "ucr/GunPoint_TRAIN.ts").data
    found = nf.kmedoids(X, 2, device=device)
    assert found.medoids.tolist() == [1, 13]
    assert found.inertia == pytest.approx(66.353648)
    assert nf.silhouette(X, found.labels, device=device).score == pytest.approx(0.605002, abs=1e-6)


def test_a_range_keeps_the_best_silhouette():
    X = np.random.default_rng(0).normal(size=(80, 6)) + 20 * (np.arange(80) % 4)[:, None]
    found = nf.kmedoids(X, 2, max_k=6)
    assert_same(found.labels, nf.kmedoids(X, 4).labels)
    assert found.silhouettes == {
        k: nf.silhouette(X, nf.kmedoids(X, k).labels).score for k in range(2, 7)
    }


@pytest.mark.parametrize("ragged", [False, True])
def test_scikit_learns_silhouette(peer, device, ragged):
    X = ragged_walks(1300, 8) if ragged else walks(1300, 8)
    labels = np.random.default_rng(0).choice(["a", "b", "c"], 1300).astype(object)
    labels[5] = "alone"
    matrix = nf.distances(X)
    wanted = peer("sklearn.metrics").silhouette_samples(matrix, labels, metric="precomputed")
    found = nf.silhouette(X, labels, device=device)
    np.testing.assert_allclose(found.values, wanted, atol=1e-13)
    assert found.score == pytest.approx(wanted.mean())
    given = nf.silhouette(matrix, labels, metric="precomputed")
    np.testing.assert_allclose(given.values, wanted, atol=1e-13)
    # A tenth of the matrix.
    assert_same(nf.silhouette(X, labels, memory_limit=1.3e6).values, found.values)


def changed(row, column, value):
    matrix = nf.distances(walks(70, 5))
    matrix[row, column] = value
    return matrix


@pytest.mark.parametrize(
    ("X", "k", "options", "said"),
    [
        (walks(5, 4), 6, {}, "k is 6, but X has only 5 series"),
        (walks(5, 4), 1, {"max_k": 3}, "must rise from 2"),
        (walks(5, 4), 2, {"metric": "soft-dtw"}, "kmedoids cannot take"),
        (walks(5, 4), 2, {"open_ends": True}, "not symmetric"),
        (walks(5, 4), 2, {"metric": "precomputed"}, "square matrix, but X has 5 rows of 4"),
        (np.zeros((4, 4)), 2, {"metric": "precomputed", "radius": 1}, "`radius` does not apply"),
        (changed(66, 40, 99), 2, {"precomputed": True}, "row 40, column 66, .* symmetric"),
        (changed(69, 69, 1), 2, {"precomputed": True}, "0 on the diagonal"),
        (np.eye(3) - 1, 2, {"precomputed": True}, "0 or more"),
        (
            np.tri(3, k=-1, dtype=int),
            2,
            {"precomputed": True},
            "0 in row 0, column 1, .* symmetric",
        ),
        (changed(66, 40, 99).T, 2, {"precomputed": True}, "99 in row 40, column 66, .* symmetric"),
        (changed(60, 2, np.inf), 2, {"precomputed": True}, "infinity in row 60"),
        (changed(3, 69, np.nan), 2, {"precomputed": True}, "row 3"),
    ],
)
def test_what_kmedoids_refuses(X, k, options, said):
    with pytest.raises(ValueError, match=said):
        nf.kmedoids(X, k, **options)


@pytest.mark.parametrize(
    ("labels", "said"),
    [
        ([1, 1, 1], "two clusters or more"),
        ([0, 1], "2 labels, but X has 3"),
        ([0, np.nan, 1], "NaN at position 1"),
        (["a", "b", None], "None at position 2"),
        ([[0], [1], [1]], "one axis"),
    ],
)
def test_what_silhouette_refuses(labels, said):
    with pytest.raises(ValueError, match=said):
        nf.silhouette(walks(3, 4), labels)


def test_the_estimator(peer):
    peer("sklearn")
    from nearfar.estimators import KMedoids

    X = [x.T for x in ragged_walks(40, 20, channels=2)]
    model = KMedoids(3, metric="erp", metric_params={"g": 1}, channels_first=True, random_state=0)
    model = pickle.loads(pickle.dumps(model.fit(X)))
    matrix = nf.distances(X, metric="erp", metric_params={"g": 1}, channels_first=True)
    assert_same(model.transform(X), matrix[:, model.medoid_indices_])
    assert_same(model.predict(X), model.labels_)
    assert_same(model.cluster_centers_[1], X[model.medoid_indices_[1]])
    assert model.score(X) == pytest.approx(-model.inertia_)
    given = KMedoids(3, metric="precomputed", random_state=0).fit(matrix)
    assert_same(given.predict(matrix[:7]), model.labels_[:7])


def test_scikit_learns_checks(peer):
    checks = peer("sklearn.utils.estimator_checks")
    from nearfar.estimators import KMedoids

    results = checks.check_estimator(KMedoids(3), on_fail=None, on_skip=None)
    assert [found["check_name"] for found in results if found["status"] == "failed"] == []


def test_a_result_stands_for_its_labels():
    X = walks(20, 4)
    for found in nf.kmeans(X, 3), nf.kmedoids(X, 3):
        assert nf.silhouette(X, found).score == nf.silhouette(X, found.labels).score
    with pytest.raises(TypeError, match="labels is a Neighbors"):
        nf.silhouette(X, nf.neighbors(X))
