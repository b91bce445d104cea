"""Spherical k-means, scaled columns, and tables of 16 bits."""

import pickle

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, bfloat16, ragged_walks, turned, walks


def unit(X):
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def directions(count=600, width=7):
    rng = np.random.default_rng(0)
    return (rng.normal(size=(count, width)) + 1) * np.exp(5 * rng.normal(size=(count, 1)))


def test_spherical_is_the_plain_loop(device):
    X, weights = directions(), np.arange(600) % 4
    rows, centers = unit(X), unit(X[:5])
    for _ in range(6):
        labels = (rows @ centers.T).argmax(axis=1)
        centers = unit(np.array([weights[labels == at] @ rows[labels == at] for at in range(5)]))
    options = {"init": X[:5], "weights": weights, "max_iter": 6, "tol": 0, "device": device}
    found = nf.kmeans(X, 5, metric="cosine", **options)
    np.testing.assert_allclose(found.centers, centers, rtol=1e-12)
    assert_same(found.labels, (rows @ centers.T).argmax(axis=1))
    assert found.inertia == pytest.approx(weights @ (1 - (rows @ centers.T).max(axis=1)))
    assert (found.mean, found.scale) == (None, None)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "options", [{}, {"refine": True}, {"refine": True, "max_iter": 0}, {"n_init": 3}]
)
def test_spherical_ignores_norms(device, dtype, options):
    X = directions(3000).astype(dtype)
    found = nf.kmeans(X, 12, metric="cosine", device=device, **options)
    longer = X * (2.0 ** (np.arange(3000) % 9))[:, None].astype(dtype)
    again = nf.kmeans(
        longer,
        12,
        metric="cosine",
        device=device,
        memory_limit=3e5 if device == "cpu" else None,
        **options,
    )
    assert_same(again.centers, found.centers)
    np.testing.assert_allclose(np.linalg.norm(found.centers, axis=1), 1, 1e-6)
    assert_same(found.assign(X), found.labels)
    assert_same(nf.assign(X[:3], 4 * found.centers, metric="cosine"), found.labels[:3])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_fewer_directions_than_clusters(device, dtype):
    X = np.tile(walks(30, 50, dtype), (4, 1))
    with pytest.warns(UserWarning, match="only 30 distinct directions, so 2 clusters are empty"):
        found = nf.kmeans(X, 32, metric="cosine", device=device)
    assert (found.inertia, found.converged) == (0, True)


def test_rows_that_cancel_keep_their_center(device):
    found = nf.kmeans([[2, 0], [-5, 0]], 1, init=[[0, 3]], metric="cosine", device=device)
    assert (found.centers.tolist(), found.inertia) == ([[0, 1]], 2)


@pytest.mark.parametrize("weighted", [False, True])
def test_scale_is_kmeans_of_the_scaled_table(device, weighted):
    X = walks(30_000, 5) * [1, 1e-200, 1e200, 0, 1] + [0, 0, 0, 0.1, 1e6]
    weights = np.arange(30_000) // 14_000 * 1.5 if weighted else None
    found = nf.kmeans(X, 4, scale=True, weights=weights, device=device)
    wide = X.astype(np.longdouble)
    mean = np.average(wide, axis=0, weights=weights)
    deviation = np.sqrt(np.average((wide - mean) ** 2, axis=0, weights=weights))
    deviation[3] = 1
    np.testing.assert_allclose(found.scale, deviation.astype(float), rtol=1e-10)
    np.testing.assert_allclose((found.mean - mean) / deviation, 0, atol=1e-9)
    assert found.mean[3] == 0.1
    plain = nf.kmeans((X - found.mean) / found.scale, 4, weights=weights, device=device)
    assert_same(found.centers, plain.centers * found.scale + found.mean)
    assert_same(found.labels, plain.labels)
    assert found.inertia == plain.inertia
    for labels in found.assign(X), nf.assign(X, found), pickle.loads(pickle.dumps(found)).assign(X):
        assert_same(labels, found.labels)
    assert_same(found.assign(X[:2], device=device), found.labels[:2])
    assert_same(
        nf.kmeans(X, 4, scale=True, weights=weights, threads=1, max_iter=0).scale, found.scale
    )


def test_a_start_that_stays_returns_as_it_was(device):
    X = walks(200, 3) * [0.1, 7, 1e3] + 0.3
    assert_same(nf.kmeans(X, 9, init=X[:9], scale=True, max_iter=0, device=device).centers, X[:9])


def test_scales_follow_their_columns(peer):
    frame = peer("pandas").DataFrame(walks(200, 3) * [1, 50, 1e4], columns=["a", "b", "c"])
    found = nf.kmeans(frame, 4, scale=True)
    assert_same(found.assign(frame[["c", "a", "b"]]), found.labels)


def test_a_result_of_series_keeps_its_measure():
    X = turned(ragged_walks(40, 30, channels=2))
    found = nf.kmeans(X, 4, metric="dtw", radius=1, normalize="z", channels_first=True)
    assert_same(found.assign(X), found.labels)


@pytest.mark.parametrize("options", [{}, {"scale": True}, {"metric": "cosine"}])
def test_16_bits_give_the_results_of_float32(device, options):
    values = walks(900, 20).astype(np.float16)
    for half, X in (values, values.astype(np.float32)), bfloat16(values):
        found, wanted = (nf.kmeans(table, 6, device=device, **options) for table in (half, X))
        assert_same(found.centers, wanted.centers)
        assert_same(found.labels, wanted.labels)
        assert_same(wanted.assign(half), wanted.labels)


def test_a_table_that_is_converted_in_blocks():
    """With empty clusters and refining, which change the rows' bounds between passes."""
    rng = np.random.default_rng(0)
    half = (rng.normal(size=(270_000, 32)) + 3 * rng.normal(size=(9, 32)).repeat(30_000, 0)).astype(
        np.float16
    )
    options = {
        "init": half[[0] * 3 + list(range(9))],
        "refine": True,
        "max_iter": 8,
        "device": "cpu",
    }
    found, wanted = (nf.kmeans(X, 12, **options) for X in (half, half.astype(np.float32)))
    assert_same(found.centers, wanted.centers)
    assert_same(found.labels, wanted.labels)


def test_errors(device):
    X = directions()
    zero, nan = X.copy(), X.copy()
    zero[300], nan[41, 2] = 0, np.nan
    cosine = {"metric": "cosine", "device": device}
    with pytest.raises(ValueError, match="X: row 300 is all zeros"):
        nf.kmeans(zero, 3, **cosine)
    with pytest.raises(ValueError, match="init: row 1 is all zeros"):
        nf.kmeans(X, 3, init=zero[299:302], **cosine)
    with pytest.raises(ValueError, match="centers: row 1 is all zeros"):
        nf.assign(X, zero[299:302], **cosine)
    for options in cosine, {"scale": True, "device": device}:
        with pytest.raises(ValueError, match="X has NaN in row 41, column 2"):
            nf.kmeans(nan, 3, **options)
        with pytest.raises(ValueError, match="centers has 7 columns, but X has 6"):
            nf.kmeans(X, 3, **options).assign(X[:, 1:])
    narrow = nf.kmeans(1e-30 * X[:9].astype(np.float32), 3, scale=True, device=device)
    with pytest.raises(ValueError, match="too large once scaled in row 0, column 0"):
        narrow.assign(np.full((1, 7), 1e30, np.float32), device=device)
    with pytest.raises(TypeError, match="scale must be True or False, not ndarray"):
        nf.kmeans(X, 3, scale=np.ones(7))
    for metric in "cosine", "dtw":
        with pytest.raises(ValueError, match=f"scale cannot be combined with metric='{metric}'"):
            nf.kmeans(X, 3, scale=True, metric=metric)
    with pytest.raises(ValueError, match="'euclidean', 'cosine' or 'dtw', not 'dot'"):
        nf.kmeans(X, 3, metric="dot")
