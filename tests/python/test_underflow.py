"""Values whose squares underflow give the answers of scale 1, or an error."""

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, ragged_walks, walks

# Powers of two change no digit, so the answers must agree in every bit.
SCALES = [np.float32(2.0**-70), np.float32(2.0**-76), np.float64(2.0**-530), np.float64(2.0**-900)]
scales = pytest.mark.parametrize("scale", SCALES)


def normals(scale, shape=(200, 50)):
    return np.random.default_rng(0).normal(size=shape).astype(scale.dtype)


def assert_scaled(found, wanted, scale):
    assert_same(found.indices, wanted.indices)
    assert_same(found.distances, wanted.distances * scale)


@pytest.mark.parametrize("value", [1e-170, 5e-324, np.float32(1e-23), np.float32(1e-45)])
def test_one_tiny_value_is_its_distance_from_zero(device, value):
    x, y = np.array([0 * value]), np.array([value])
    assert nf.dtw(x, y, device=device) == nf.align(x, y, device=device).distance == value


@scales
@pytest.mark.parametrize(
    "measure", [{}, {"radius": 3}, {"metric": "euclidean"}, {"cost": "absolute"}]
)
def test_pairs_are_as_at_scale_one(device, scale, measure):
    X, options = normals(scale), {"device": device, **measure}
    tiny = X * scale
    assert_same(nf.distances(tiny, **options), nf.distances(X, **options) * scale)
    assert_scaled(nf.neighbors(tiny, k=3, **options), nf.neighbors(X, k=3, **options), scale)
    assert_scaled(nf.sample(tiny, count=9, **options), nf.sample(X, count=9, **options), scale)
    usual = float(np.median(nf.distances(X, **options)))
    found = nf.sample(tiny, threshold=usual * float(scale), **options)
    assert_scaled(found, nf.sample(X, threshold=usual, **options), scale)
    found, wanted = nf.align(*tiny[:2], **options), nf.align(*X[:2], **options)
    assert_same(found.path, wanted.path)
    assert found.distance == wanted.distance * float(scale)


@scales
def test_ragged_and_strided_series_in_blocks(device, scale):
    X = ragged_walks(300, 30, scale.dtype, channels=2)
    found = nf.distances([x * scale for x in X], condensed=True, memory_limit=1e6, device=device)
    assert_same(found, nf.distances(X, condensed=True, device=device) * scale)
    Y = walks(40, 30, scale.dtype)
    found = nf.distances(np.asfortranarray(Y * scale), device=device)
    assert_same(found, nf.distances(Y, device=device) * scale)


@scales
@pytest.mark.parametrize("metric", ["dtw", "euclidean"])
def test_larger_values_do_not_hide_tiny_ones(device, scale, metric):
    X, options = normals(scale), {"metric": metric, "device": device}
    wanted = nf.neighbors(X, **options)
    with_a_large_row = np.vstack([X * scale, X[:1]])
    for root in True, False:
        found = nf.neighbors(with_a_large_row, root=root, **options)
        assert_same(found.indices[:-1], wanted.indices)
    with_a_constant = np.insert(X * scale, 0, 1, axis=1)
    assert_scaled(nf.neighbors(with_a_constant, **options), wanted, scale)


@pytest.mark.parametrize(("dtype", "least"), [(np.float32, 1e-44), (np.float64, 1e-300)])
@pytest.mark.parametrize("measure", [{}, {"root": False}, {"penalty": 0.5}])
def test_a_decay_beside_ordinary_values_changes_nothing(device, dtype, least, measure):
    X = np.vstack([walks(30, 40), np.geomspace(1, least, 40), np.zeros(40)]).astype(dtype)
    flushed, options = np.where(abs(X) < 1e-12, 0, X), {"device": device, **measure}
    found, wanted = nf.distances(X, **options), nf.distances(flushed, **options)
    np.testing.assert_allclose(found, wanted, rtol=10 * np.finfo(dtype).eps + 1e-11)
    assert_same(nf.neighbors(X, **options).indices, nf.neighbors(flushed, **options).indices)
    found, wanted = (nf.kmeans(it, 3, metric="dtw", **options) for it in (X, flushed))
    assert_same(found.labels, wanted.labels)
    assert found.inertia == pytest.approx(wanted.inertia)
    np.testing.assert_allclose(found.centers, wanted.centers, atol=1e-6)
    assert_same(nf.assign(X, X[-2:], device=device)[-2:], np.arange(2))
    assert nf.kmeans(X, len(X), device=device).inertia == 0
    assert not nf.distances(0 * X, **options).any()


@scales
def test_squared_distances_that_the_type_cannot_hold_are_refused(device, scale):
    X, options = normals(scale) * scale, {"root": False, "device": device}
    for job, inputs in (nf.dtw, X[:2]), (nf.align, X[:2]), (nf.distances, [X]), (nf.neighbors, [X]):
        with pytest.raises(ValueError, match=f"underflow {scale.dtype}; scale the data up"):
            job(*inputs, **options)
    with pytest.raises(ValueError, match="underflow"):
        nf.sample(X, count=2, **options)


@pytest.mark.parametrize("scale", [*SCALES, np.float64(2.0**-538)])
@pytest.mark.parametrize("normalize", [None, "mean"])
@pytest.mark.parametrize("level", [None, 0, 1])
def test_search_is_as_at_scale_one(device, scale, normalize, level):
    series, options = normals(scale, 3000), {"normalize": normalize, "device": device}
    query = series[:20] / 2 if level is None else np.full(20, level, scale.dtype)
    for metric in "euclidean", "dtw":
        found = nf.search(query * scale, series * scale, k=3, metric=metric, **options)
        wanted = nf.search(query, series, k=3, metric=metric, **options)
        assert_same(found.positions, wanted.positions)
        assert_same(found.distances, wanted.distances * float(scale))
    found = nf.distance_profile(query * scale, series * scale, **options) / float(scale)
    np.testing.assert_allclose(found, nf.distance_profile(query, series, **options), rtol=2e-6)


def test_a_vast_constant_query_is_centred_to_zeros(device):
    series, options = walks(1, 500)[0], {"normalize": "mean", "k": 3, "device": device}
    found, wanted = (nf.search(np.full(9, level), series, **options) for level in (1e200, 0))
    assert_same(found.distances, wanted.distances)


@scales
@pytest.mark.parametrize("metric", ["euclidean", "dtw"])
def test_clusters_of_tiny_rows_beside_a_large_one(device, scale, metric):
    X, options = normals(scale), {"metric": metric, "device": device}
    table = np.vstack([X * scale, X[:1]])
    if scale.dtype == np.float64 and metric == "euclidean":
        with pytest.raises(ValueError, match="underflow"):
            nf.kmeans(table, 5, **options)
        with pytest.raises(ValueError, match="rows 0 and 1 of centers underflows"):
            nf.assign(table, table[-4:], **options)
        return
    found = nf.kmeans(table, 4, init=table[-4:], tol=0, **options)
    wanted = nf.kmeans(X, 3, init=X[-3:], tol=0, **options)
    assert_same(found.labels[:-1], wanted.labels)
    assert_same(found.centers[:-1], wanted.centers * scale)
    assert_same(nf.assign(table, found.centers, **options), found.labels)


@scales
def test_maps_and_components(device, scale):
    X = normals(scale)
    np.testing.assert_allclose(
        nf.svd(X * scale, device=device)[1] / scale, nf.svd(X, device=device)[1], rtol=1e-6
    )
    if scale.dtype == np.float64:  # which cannot hold the eigenvalues
        with pytest.raises(ValueError, match="underflows float64"):
            nf.embed(X * scale, device=device)
        with pytest.raises(ValueError, match="too small for float64"):
            nf.pca(X * scale, device=device)
        return
    for job, part in (nf.embed, "coordinates"), (nf.pca, "scores"):
        found, wanted = (getattr(job(it, device=device), part) for it in (X * scale, X))
        np.testing.assert_allclose(found / scale, wanted, atol=1e-4)


@pytest.mark.gpu
@scales
def test_gpu_arrays_are_scaled_in_a_copy(scale):
    cupy = pytest.importorskip("cupy")
    X = normals(scale)
    tiny = cupy.asarray(X * scale)
    assert_same(nf.distances(tiny).get(), nf.distances(X) * scale)
    assert_same(nf.neighbors(tiny).distances.get(), nf.neighbors(X).distances * scale)
    assert_same(tiny.get(), X * scale)
