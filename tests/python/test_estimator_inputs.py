"""Layouts, padding, masks and frames, through the estimators."""

import datetime
import pickle
from importlib import import_module

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, padded, ragged_walks, turned, walks

OF_SERIES = {
    "Isomap": {"metric": "dtw", "n_neighbors": 8},
    "KNeighborsClassifier": {"weights": "distance"},
    "TimeSeriesKMeans": {"random_state": 0},
}
ALL = OF_SERIES | {"KMeans": {"n_clusters": 3, "random_state": 0}, "PCA": {}}
LABELS = np.arange(16) % 2
TABLE = walks(16, 3) * [1, 10, 100]
RAGGED = ragged_walks(16, 9, channels=3)


@pytest.fixture
def make(peer):
    peer("sklearn")
    module = import_module("nearfar.estimators")
    return lambda name, **params: getattr(module, name)(**ALL[name] | params)


def apply(model, X):
    return model.transform(X) if hasattr(model, "transform") else model.kneighbors(X)[0]


def outcome(model, X):
    return apply(model.fit(X, LABELS), X)


@pytest.mark.parametrize("name", OF_SERIES)
@pytest.mark.parametrize(
    "X", [walks(16, 9, channels=2), list(walks(16, 9, channels=1)), RAGGED, padded(RAGGED)]
)
def test_channels_first(make, name, X):
    plain = make(name)
    assert_same(outcome(make(name, channels_first=True), turned(X)), outcome(plain, X))
    for step in plain.fit, lambda X, y: apply(plain, X):
        with pytest.raises(ValueError, match="channels_first=True"):
            step(turned(X), LABELS)


@pytest.mark.parametrize("name", OF_SERIES)
def test_more_channels_than_samples(make, name):
    X = walks(16, 2, channels=5)
    wanted = outcome(make(name, channels_first=True), turned(X))
    assert_same(outcome(make(name, channels_first=False), X), wanted)


@pytest.mark.parametrize(
    ("metric", "X"),
    [("dtw", RAGGED), ("dtw", walks(16, 9, channels=2)), ("euclidean", walks(16, 9, channels=2))],
)
def test_starts_and_centres_have_the_layout_of_the_series(make, metric, X):
    wanted = make("TimeSeriesKMeans", metric=metric, init=X[:3]).fit(X)
    for init in turned(X[:3]), lambda X, k, random_state: X[:k]:
        found = make("TimeSeriesKMeans", metric=metric, init=init, channels_first=True)
        found.fit(turned(X))
        for center, plain in zip(found.cluster_centers_, wanted.cluster_centers_, strict=True):
            assert_same(center, plain.T)
        assert found.score(turned(X)) == wanted.score(X)


@pytest.mark.parametrize("name", OF_SERIES)
@pytest.mark.parametrize("X", [RAGGED, ragged_walks(16, 9)])
def test_padding(make, name, X):
    assert_same(outcome(make(name), padded(X)), outcome(make(name), X))
    with pytest.raises(ValueError, match="NaN"):
        make(name, metric="euclidean").fit(padded(X), LABELS)


@pytest.mark.parametrize("name", ALL)
def test_masked_values_are_refused(make, name):
    masked = np.ma.masked_equal(TABLE, TABLE[5, 2])
    forms = [masked, list(masked)]
    if name in OF_SERIES:
        forms += [masked[:, :, None], nf.Ragged(masked.ravel(), range(0, 49, 3))]
    for X in forms:
        with pytest.raises(ValueError, match="masked value"):
            make(name).fit(X, LABELS)
        with pytest.raises(ValueError, match="masked value"):
            apply(make(name).fit(TABLE, LABELS), X)


def test_other_masked_arguments_are_refused(make):
    masked = np.ma.masked_equal(LABELS, 0)
    with pytest.raises(ValueError, match="sample_weight has a masked value"):
        make("KMeans").fit(TABLE, sample_weight=masked)
    with pytest.raises(ValueError, match="y has a masked value"):
        make("KNeighborsClassifier").fit(TABLE, masked)
    with pytest.raises(ValueError, match="X has a masked value"):
        make("PCA").fit(TABLE).inverse_transform(np.ma.masked_less(TABLE, 0))


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames(peer, make, name, library):
    table = peer(library).DataFrame(dict(zip("abc", TABLE.T, strict=True)))
    model = make(name).fit(table, LABELS)
    with pytest.raises(ValueError, match="same order"):
        apply(model, table[["c", "b", "a"]])
    with pytest.raises(ValueError, match=r"c\\x1b"):
        apply(model, peer(library).DataFrame(dict(zip(["a", "b", "c\x1b"], TABLE.T, strict=True))))
    days = [datetime.datetime(2024, 1, day) for day in range(1, 17)]
    with pytest.raises(ValueError, match="durations in column 'day'"):
        make(name).fit(peer(library).DataFrame({"day": days, "a": TABLE[:, 0]}), LABELS)


@pytest.mark.parametrize("name", ALL)
def test_times_in_other_forms_are_refused(peer, make, name):
    times = TABLE.astype(int).astype("datetime64[s]")
    for X in times, list(times), peer("pandas").DataFrame(times).astype("category"):
        with pytest.raises((TypeError, ValueError), match=r"datetime64|durations"):
            make(name).fit(X, LABELS)


@pytest.mark.parametrize("name", ALL)
def test_names_that_scikit_learn_overlooks(peer, make, name):
    table = peer("pandas").DataFrame(TABLE, columns=[2020, 2021, 2022])
    model = pickle.loads(pickle.dumps(make(name).fit(table, LABELS)))
    assert_same(apply(model, table.iloc[:, ::-1]), apply(model, table))


@pytest.mark.parametrize("name", OF_SERIES)
def test_channels_are_matched_by_name(peer, make, name):
    frames = [peer("pandas").DataFrame(series, columns=list("xyz")) for series in RAGGED]
    model = make(name).fit(frames, LABELS)
    assert_same(apply(model, [one.iloc[:, ::-1] for one in frames]), apply(model, RAGGED))
    with pytest.raises(ValueError, match="only the fitted data has column 'z'"):
        apply(model, [one.rename(columns={"z": "w"}) for one in frames])


@pytest.mark.parametrize("name", ["KMeans", "TimeSeriesKMeans"])
def test_init_is_matched_by_name(peer, make, name):
    table = peer("pandas").DataFrame(TABLE, columns=list("abc"))
    found = make(name, init=table.iloc[:3, ::-1], max_iter=1).fit(table)
    wanted = make(name, init=TABLE[:3], max_iter=1).fit(TABLE)
    assert_same(found.cluster_centers_, wanted.cluster_centers_)


def test_scores_are_matched_by_name(peer, make):
    peer("pandas")
    model = make("PCA").set_output(transform="pandas")
    np.testing.assert_allclose(
        model.inverse_transform(model.fit_transform(TABLE).iloc[:, ::-1]), TABLE
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_components_exceed_the_share(make, dtype):
    X = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]], dtype)
    assert make("PCA", n_components=0.5).fit(X).n_components_ == 2
    assert make("PCA", n_components=0.4999).fit(X).n_components_ == 1
    assert len(nf.pca(X, retain=0.5).variances) == 1


def test_p_is_not_ignored(make):
    with pytest.raises(ValueError, match="p=1 needs metric='minkowski'"):
        make("KNeighborsClassifier", p=1).fit(TABLE, LABELS)


def test_what_the_first_release_stored_still_works(peer):
    """The file holds what that release's calls returned, each with an input and its outcome."""
    peer("sklearn")
    path = import_module("stored_estimators").FOLDER / "first_release.results"
    stored = pickle.loads(path.read_bytes())
    for model, X, wanted in stored["more channels than samples"]:
        assert model.channels_first is False
        np.testing.assert_allclose(apply(model, X), wanted, atol=1e-9)
    assert stored["unfitted"].get_params()["channels_first"] is None
    found, X = stored["pca"]
    assert found.columns is None
    np.testing.assert_allclose(found.transform(X), found.scores, atol=1e-9)
    found, X = stored["kmeans"]
    assert_same(nf.assign(X, found), found.labels)


@pytest.mark.parametrize("name", ALL)
def test_a_loaded_file_is_refused_by_name(make, name, tmp_path):
    np.save(tmp_path / "X.npy", TABLE)
    with pytest.raises(TypeError, match=r"nearfar\.load returned; pass its `\.data`"):
        make(name).fit(nf.load(tmp_path / "X.npy"), LABELS)


def test_kmeans_scores_either_order_and_refuses_gaps(make):
    fit = make("KMeans").fit(TABLE)
    for table in TABLE, np.asfortranarray(TABLE):
        assert fit.score(table) == pytest.approx(-fit.inertia_)
    for method in fit.predict, fit.score, fit.transform, fit.fit:
        with pytest.raises(ValueError, match="NaN"):
            method(np.where(TABLE[3, 2] == TABLE, np.nan, TABLE))
