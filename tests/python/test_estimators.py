"""nearfar.estimators, against scikit-learn's checks and its own estimators."""

import pickle
import pickletools
from importlib import import_module

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, ragged_walks, run_python, walks

NAMES = ["KMeans", "PCA", "Isomap", "KNeighborsClassifier", "TimeSeriesKMeans"]
NAMES += ["KNeighborsRegressor", "NearestNeighbors"]


@pytest.fixture
def sk(peer):
    """Imports a module of scikit-learn."""
    peer("sklearn")
    return lambda name: import_module(f"sklearn.{name}")


@pytest.fixture
def ours(sk):
    return import_module("nearfar.estimators")


def assert_alike(found, wanted, attributes, methods, X):
    for name in attributes.split():
        np.testing.assert_allclose(
            getattr(found, name), getattr(wanted, name), 1e-7, 1e-9, err_msg=name
        )
    for name in methods.split():
        results = getattr(found, name)(X), getattr(wanted, name)(X)
        np.testing.assert_allclose(*results, 1e-7, 1e-9, err_msg=name)


def bumps(count):
    """Ragged series, whose class is the sign of a bump that lies anywhere."""
    rng = np.random.default_rng(0)
    X, y = [0.05 * rng.normal(size=n) for n in rng.integers(15, 25, count)], np.arange(count) % 2
    for series, kind in zip(X, y, strict=True):
        series[rng.integers(2, 13)] += 2 * kind - 1
    return X, y


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "params"), [*((name, {}) for name in NAMES), ("Isomap", {"metric": "dtw"})]
)
def test_scikit_learns_checks(sk, ours, name, params):
    checks, model = sk("utils.estimator_checks"), getattr(ours, name)(**params)
    results = checks.check_estimator(model, on_fail=None)
    failed = {it["check_name"]: it["exception"] for it in results if it["status"] == "failed"}
    if name.endswith("KMeans"):  # a random start depends on the rows' order, in scikit-learn too
        del failed["check_sample_weight_equivalence_on_dense_data"]
    assert not failed
    assert sum(it["status"] == "passed" for it in results) >= 40


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NAMES)
def test_data_frames(peer, sk, ours, name):
    peer("pandas")
    checks, model = sk("utils.estimator_checks"), getattr(ours, name)()
    checks.check_dataframe_column_names_consistency(name, model)
    if hasattr(model, "transform"):
        checks.check_transformer_get_feature_names_out_pandas(name, model)
        checks.check_get_feature_names_out_error(name, model)
        checks.check_set_output_transform_pandas(name, model)
        checks.check_global_output_transform_pandas(name, model)


@pytest.mark.parametrize(
    ("name", "module"),
    [
        ("KMeans", "cluster"),
        ("PCA", "decomposition"),
        ("Isomap", "manifold"),
        ("KNeighborsClassifier", "neighbors"),
        ("KNeighborsRegressor", "neighbors"),
        ("NearestNeighbors", "neighbors"),
    ],
)
def test_scikit_learns_parameters_are_taken(sk, ours, name, module):
    theirs = getattr(sk(module), name)().get_params()
    assert theirs.items() <= getattr(ours, name)(**theirs).get_params().items()


@pytest.mark.parametrize("metric", ["minkowski", "cosine", "manhattan"])
def test_nearest_neighbors(sk, ours, device, metric):
    X, new = walks(90, 5), walks(9, 5, seed=1)
    found = ours.NearestNeighbors(metric=metric, device=device).fit(X)
    wanted = sk("neighbors").NearestNeighbors(metric=metric).fit(X)
    for queries in new, None:
        assert_alike(found, wanted, "n_samples_fit_", "kneighbors", queries)
        graphs = (it.kneighbors_graph(queries, 3, "distance").toarray() for it in (found, wanted))
        np.testing.assert_allclose(*graphs)
        radius = 0.1 if metric == "cosine" else 2.5
        graphs = (it.radius_neighbors_graph(queries, radius, "distance") for it in (found, wanted))
        np.testing.assert_allclose(*(graph.toarray() for graph in graphs))
        lists = (it.radius_neighbors(queries, radius, sort_results=True) for it in (found, wanted))
        for own, theirs in zip(*lists, strict=True):
            assert list(map(len, own)) == list(map(len, theirs))
            assert max(map(len, own)) > 1
            np.testing.assert_allclose(np.concatenate(own), np.concatenate(theirs))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("weights", ["uniform", "distance", np.sqrt])
@pytest.mark.parametrize("targets", [0, slice(1), slice(3)])
def test_regressor(sk, ours, device, metric, weights, targets):
    X, y = walks(90, 5), walks(90, 3, seed=2)[:, targets]
    found = ours.KNeighborsRegressor(metric=metric, weights=weights, device=device).fit(X, y)
    wanted = sk("neighbors").KNeighborsRegressor(metric=metric, weights=weights).fit(X, y)
    assert_alike(found, wanted, "", "predict", walks(9, 5, seed=1))
    if weights == "distance":
        assert_same(found.predict(X), y)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_kept_tree_changes_no_answer(ours, dtype, metric, ran):
    Y = np.asfortranarray(walks(5000, 3, dtype).round(1))
    model = ours.NearestNeighbors(metric=metric).fit(Y[::-1]).fit(Y)
    stored = pickle.dumps(model)
    assert len(stored) < 1.1 * Y.nbytes
    tiny, other = (
        Y[:9] * 1e-30 ** (Y.itemsize // 4) ** 3,
        np.float32 if dtype is np.float64 else float,
    )
    for X, k, by_tree in [
        (Y[:1], 1, True),
        (Y[:300] + 0.05, 40, True),
        (Y[:9].astype(other), 2, dtype is np.float64),
        (Y[:9], 4000, False),
        (tiny, 2, False),
    ]:
        wanted = nf.neighbors(X, Y, k=k, **model._options())
        for one in model, pickle.loads(stored):
            ran()
            assert_same(one.kneighbors(X, k), (wanted.distances, wanted.indices))
            assert ("a kept tree" in ran()) == by_tree
    with pytest.raises(ValueError, match="series 1 has NaN"):
        model.kneighbors(np.array([[0, 0, 0], [0, np.nan, 0]], dtype))
    with pytest.raises(ValueError, match="overflows"):
        model.kneighbors(np.full((1, 3), np.finfo(dtype).max))


def test_regressor_of_ragged_series(ours):
    X, y = bumps(40)
    assert_same(
        ours.KNeighborsRegressor(2, metric="dtw").fit(X[:30], y[:30]).predict(X[30:]), y[30:] * 1.0
    )


def test_cosine_in_the_other_estimators(sk, ours):
    X, new = walks(90, 5), walks(9, 5, seed=1)
    found = ours.KNeighborsClassifier(metric="cosine").fit(X, np.arange(90) % 3)
    wanted = sk("neighbors").KNeighborsClassifier(metric="cosine").fit(X, np.arange(90) % 3)
    assert_alike(found, wanted, "", "predict predict_proba", new)
    maps = (home.Isomap(n_neighbors=15, metric="cosine").fit(X) for home in (ours, sk("manifold")))
    np.testing.assert_allclose(*(abs(it.transform(new)) for it in maps), atol=1e-8)
    model = ours.KMeans(4, metric="cosine", random_state=1).fit(X)
    assert_same(model.cluster_centers_, nf.kmeans(X, 4, metric="cosine", seed=1).centers)
    assert_same(model.predict(100 * X), model.transform(X).argmin(axis=1))
    assert model.score(X) == pytest.approx(-model.inertia_)
    with pytest.raises(ValueError, match="X: series 2 is all zeros"):
        ours.NearestNeighbors(metric="cosine").fit(X * (np.arange(90) != 2)[:, None])


def test_kmeans(sk, ours, device):
    X, weights = walks(200, 5), 1 + np.arange(200) % 3
    found = ours.KMeans(4, init=X[:4], tol=0, device=device).fit(X, sample_weight=weights)
    wanted = sk("cluster").KMeans(4, init=X[:4], tol=0).fit(X, sample_weight=weights)
    attributes = "cluster_centers_ labels_ inertia_ n_iter_"
    assert_alike(found, wanted, attributes, "predict transform score", walks(9, 5, seed=1))
    assert found.score(X, sample_weight=weights) == pytest.approx(-found.inertia_)
    called = ours.KMeans(4, init=lambda X, k, random_state: X[:k], tol=0)
    assert_same(called.fit_predict(X, sample_weight=weights), found.labels_)
    assert_same(ours.KMeans(4, random_state=5).fit(X).labels_, nf.kmeans(X, 4, seed=5).labels)


@pytest.mark.parametrize("n_components", [None, 3, 0.9])
@pytest.mark.parametrize("whiten", [False, True])
def test_pca(sk, ours, device, n_components, whiten):
    X = walks(60, 8) + 5
    found = ours.PCA(n_components, whiten=whiten, device=device).fit(X)
    wanted = sk("decomposition").PCA(n_components, whiten=whiten).fit(X)
    attributes = (
        "components_ explained_variance_ explained_variance_ratio_ singular_values_ mean_ "
        "noise_variance_ n_components_ n_samples_"
    )
    assert_alike(found, wanted, attributes, "transform fit_transform", X)
    assert_alike(found, wanted, "", "inverse_transform", found.transform(X))
    wanted.whiten = False  # its model of the data would otherwise depend on whitening
    assert_alike(found, wanted, "", "score_samples score", walks(9, 8, seed=1))
    np.testing.assert_allclose(found.get_precision(), wanted.get_precision(), atol=1e-9)


@pytest.mark.parametrize("metric", ["minkowski", "manhattan", "dtw"])
def test_isomap(sk, ours, device, metric):
    X, further = walks(90, 6), walks(9, 6, seed=1)
    found = ours.Isomap(n_neighbors=7, n_components=3, metric=metric, device=device).fit(X)
    theirs = nf.dtw if metric == "dtw" else metric
    wanted = sk("manifold").Isomap(n_neighbors=7, n_components=3, metric=theirs)
    wanted.set_params(neighbors_algorithm="brute").fit(X)
    assert_alike(found, wanted, "embedding_ dist_matrix_", "transform", further)
    assert found.reconstruction_error() == pytest.approx(wanted.reconstruction_error())


def test_isomap_with_landmarks_places_its_own_series_where_they_were(ours):
    X = ragged_walks(80, 20, channels=2)
    model = ours.Isomap(metric="dtw", n_neighbors=8, landmarks=15)
    coordinates = model.fit_transform(X)
    assert model.dist_matrix_.shape == (15, 80)
    np.testing.assert_allclose(model.transform(X), coordinates, atol=1e-8)


@pytest.mark.parametrize("weights", ["uniform", "distance", np.exp])
def test_classifier(sk, ours, device, weights):
    X, y, further = walks(40, 8), np.array(list("abcd") * 10), walks(9, 8, seed=1)
    further[0] = X[0]
    found = ours.KNeighborsClassifier(
        3, weights=weights, metric_params={"radius": 2}, device=device
    )
    wanted = sk("neighbors").KNeighborsClassifier(
        3, weights=weights, metric=lambda x, y: nf.dtw(x, y, radius=2), algorithm="brute"
    )
    assert_alike(found.fit(X, y), wanted.fit(X, y), "", "predict_proba kneighbors", further)
    assert_alike(found, wanted, "n_samples_fit_", "kneighbors", None)
    assert_same(found.predict(further), wanted.predict(further))
    for mode in "connectivity", "distance":
        graphs = [model.kneighbors_graph(further, mode=mode).toarray() for model in (found, wanted)]
        np.testing.assert_allclose(*graphs)


def test_the_classifier_has_the_published_errors(ours, shared_data):
    for name, errors in ("GunPoint", 14), ("PickupGestureWiimoteZ", 15), ("BasicMotions", 1):
        train, test = (
            nf.load(next(shared_data.glob(f"ucr/{name}_{part}*"))) for part in ("TRAIN", "TEST")
        )
        model = ours.KNeighborsClassifier(1).fit(train.data, train.labels)
        assert (model.predict(test.data) != test.labels).sum() == errors


@pytest.mark.parametrize("X", [walks(30, 9), walks(30, 9, channels=2), ragged_walks(30, 9)])
def test_time_series_kmeans(ours, device, X):
    band = {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": 2}
    model = ours.TimeSeriesKMeans(metric_params=band, random_state=1, device=device)
    apart = model.fit_transform(X, sample_weight=np.arange(30))
    wanted = nf.kmeans(X, 3, metric="dtw", radius=2, seed=1, weights=np.arange(30), tol=1e-6)
    assert_same(apart, nf.distances(X, wanted.centers, radius=2))
    assert_same(model.predict(X), wanted.labels)
    assert -model.score(X, sample_weight=np.arange(30)) == pytest.approx(wanted.inertia)
    assert (model.inertia_, model.n_iter_) == (wanted.inertia, wanted.iterations)


def test_euclidean_time_series_kmeans_is_kmeans(ours):
    X = walks(50, 6)
    found = ours.TimeSeriesKMeans(metric="euclidean", init=X[:3], tol=0).fit(X)
    wanted = ours.KMeans(3, init=X[:3], tol=0).fit(X)
    assert_alike(found, wanted, "cluster_centers_ labels_ inertia_", "transform score", X)


def test_only_tables_must_keep_their_length(ours):
    model, longer = ours.TimeSeriesKMeans().fit(walks(20, 6)), walks(4, 9)
    with pytest.raises(ValueError, match=r"(?s)X has 9 features.*as list\(X\)"):
        model.predict(longer)
    assert_same(model.predict(list(longer)), model.predict(longer[:, :, None]))
    assert not hasattr(model.fit(ragged_walks(20, 6)), "n_features_in_")
    assert_same(model.predict(longer), model.predict(nf.Ragged(longer.ravel(), range(0, 37, 9))))


@pytest.mark.filterwarnings("ignore:.*parts")
def test_pipelines_in_a_grid_search(sk, ours):
    pipeline, search = sk("pipeline").make_pipeline, sk("model_selection").GridSearchCV
    X, y = bumps(60)
    vote = ours.KNeighborsClassifier(1, metric="euclidean")
    stiffness = {"metric_params": [{"penalty": 9}, None]}
    grid = search(ours.KNeighborsClassifier(1), stiffness, cv=2, error_score="raise").fit(X, y)
    assert (grid.best_params_, grid.best_score_) == ({"metric_params": None}, 1)
    for first in ours.Isomap(metric="dtw"), ours.TimeSeriesKMeans(2, random_state=0):
        model = pipeline(first, ours.PCA(), ours.KMeans(2, random_state=0), vote)
        grid = search(model, {"pca__n_components": [1, 2]}, cv=2, error_score="raise").fit(X, y)
        assert grid.best_score_ == 1
        assert_same(pickle.loads(pickle.dumps(grid)).predict(X), y)


@pytest.mark.parametrize(
    ("name", "params", "X", "message"),
    [
        ("KMeans", {"n_clusters": 11}, None, "n_samples=10 should be >= n_clusters=11"),
        ("KMeans", {"n_jobs": 0}, None, "n_jobs must not be 0"),
        ("PCA", {"n_components": "mle"}, None, "n_components must be from 1 to .*=4"),
        ("Isomap", {"radius": 2}, None, "radius must be None"),
        ("Isomap", {"p": 3}, None, "p must be 1 or 2"),
        ("Isomap", {"metric_params": {"window": 3}}, None, "key of metric_params .* not 'window'"),
        ("TimeSeriesKMeans", {"metric": "softdtw"}, None, "metric must be one of"),
        ("TimeSeriesKMeans", {"metric": "euclidean"}, ragged_walks(10, 9), "equal length"),
        ("KNeighborsClassifier", {"metric_params": {"radius": -1}}, None, "radius must be 0 or"),
        ("KNeighborsClassifier", {}, [[1]] * 9 + [[np.nan, 1]], "series 9 has NaN at position 0"),
        ("KNeighborsClassifier", {}, walks(9, 4), "X has 9 series, but y has 10"),
    ],
)
def test_bad_input_is_refused_by_fit(ours, name, params, X, message):
    with pytest.raises(ValueError, match=message):
        getattr(ours, name)(**params).fit(walks(10, 4) if X is None else X, np.arange(10) % 2)


def test_stored_pickles_open_whole(ours):
    stored = import_module("stored_estimators")
    fresh = {name: model for name, model, _, _ in stored.fitted()}
    paths = sorted(stored.FOLDER.glob("*.pickle"))
    assert f"format{ours._base.FORMAT}" in [path.stem for path in paths]
    for path in paths:
        for name, (model, X, method, wanted) in pickle.loads(path.read_bytes()).items():
            assert model.__getstate__().keys() == fresh[name].__getstate__().keys()
            assert model.get_params() == fresh[name].get_params()
            np.testing.assert_allclose(getattr(model, method)(X), wanted, 1e-5, 1e-6, err_msg=name)


def test_pickles_name_only_public_paths(ours):
    for _, model, _, _ in import_module("stored_estimators").fitted():
        steps = pickletools.genops(pickle.dumps(model, protocol=3))
        modules = {named.split()[0] for step, named, _ in steps if step.name == "GLOBAL"}
        others = {module for module in modules if not module.startswith("numpy")}
        assert others - {"nearfar"} == {"nearfar.estimators"}


def test_a_newer_format_is_refused(ours, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(ours._base, "FORMAT", 99)
        stored = pickle.dumps(ours.PCA())
    with pytest.raises(pickle.UnpicklingError, match=r"PCA was stored in format 99.*upgrade"):
        pickle.loads(stored)


def test_scikit_learn_is_optional():
    output = run_python("""
        import sys
        import nearfar
        print("sklearn" in sys.modules)
        sys.modules["sklearn"] = None
        try:
            import nearfar.estimators
        except ImportError as error:
            print(error)
    """)
    assert output.startswith("False\nnearfar.estimators needs scikit-learn 1.6 or later")


def test_the_manual(ours, pytestconfig):
    page = (pytestconfig.rootpath / "docs" / "estimators.md").read_text()
    names = {}
    exec(page.split("```python")[1].split("```")[0], names)
    assert names["search"].best_score_ > 0.9


def test_starts_of_series(ours):
    X = ragged_walks(10, 12)
    fitted = ours.TimeSeriesKMeans(2, init=lambda X, k, random_state: X[:k]).fit(X)
    assert_same(fitted.labels_, ours.TimeSeriesKMeans(2, init=X[:2]).fit(X).labels_)
    with pytest.raises(ValueError, match="init as long as the series"):
        ours.TimeSeriesKMeans(2, metric="euclidean", init=walks(2, 5)).fit(walks(9, 12))


def test_noise_beside_a_vast_component(ours):
    X = np.random.default_rng(0).normal(size=(500, 6)) * [1e9, 1, 1, 1, 1, 1]
    assert 0.9 < ours.PCA(2).fit(X).noise_variance_ < 1.1
