"""Inputs on which other k-means go wrong."""

import numpy as np
import pytest

import nearfar as nf
from kmeans_reference import assert_consistent, blobs, blobs_in_two_groups
from support import assert_same


@pytest.mark.parametrize("repeats", [1, 24])  # of the columns, to reach the kernels for wide tables
def test_float32_map_coordinates(device, repeats):
    middle = np.tile([40.75, -73.98], repeats)
    X = np.random.default_rng(0).normal(middle, 0.02, (5000, len(middle))).astype(np.float32)
    found = nf.kmeans(X, 50, max_iter=10, device=device)
    assert_consistent(X, found)
    assert len(set(found.labels)) == 50


@pytest.mark.parametrize("d", [1, 2, 40])
def test_close_clusters_far_from_their_mean(device, d):
    truth = np.zeros((4, d))
    truth[:, 0] = -1e4, -1e4 + 1, 1e4, 1e4 + 1
    labels = np.repeat(np.arange(4), 300)
    X = np.random.default_rng(1).normal(truth[labels], 0.05).astype(np.float32)
    found = nf.kmeans(X, 4, init=truth, device=device)
    assert_same(found.labels, labels)
    np.testing.assert_allclose(found.centers, truth, atol=0.02)


@pytest.mark.parametrize(("d", "options"), [(2, {}), (40, {}), (2, {"memory_limit": 200_000})])
@pytest.mark.parametrize("shift", [1e8, 1e10, 1e13])
def test_the_start_finds_blobs_far_from_the_others(device, d, options, shift):
    def inertia(shift):
        X = blobs_in_two_groups(d, shift)
        fits = (nf.kmeans(X, 20, seed=seed, device=device, **options) for seed in range(5))
        return np.median([found.inertia for found in fits])

    assert inertia(shift) < 1.05 * inertia(1e6)


@pytest.mark.parametrize(("dtype", "outlier"), [(np.float32, 3e38), (np.float64, 1e100)])
def test_the_start_sees_past_a_vast_outlier(device, dtype, outlier):
    X = blobs_in_two_groups(3, 0).astype(dtype) / 1000
    found = nf.kmeans(np.vstack([X, np.full((1, 3), outlier, dtype)]), 21, n_init=3, device=device)
    assert found.inertia < 1.05 * nf.kmeans(X, 20, n_init=3, device=device).inertia


def test_an_empty_cluster_is_no_state_to_stop_in(device):
    X = np.c_[[4, 2, 2, 3, 4]]
    found = nf.kmeans(X, 3, init=np.c_[[5, 2, 0]], device=device)
    assert found.inertia == 0
    assert_same(found.centers[found.labels], np.float64(X))


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_fewer_distinct_rows_than_clusters(device, init):
    X = np.c_[[0.1, 1, 2, 3, 4, 0.1]]
    with pytest.warns(UserWarning, match="5 distinct"):
        found = nf.kmeans(X, 6, init=init, device=device)
    assert found.inertia == 0
    assert np.isfinite(found.centers).all()
    assert_consistent(X, found)


@pytest.mark.parametrize("init", ["k-means++", "random", "given"])
@pytest.mark.parametrize("place", [0, 300])
def test_an_outlier_of_weight_zero_is_as_if_absent(device, init, place):
    X = blobs(300, 3, 6, reach=2)
    start = np.vstack([X[:5], [50, 50, 50]]) if init == "given" else init  # one starts empty
    weights = np.insert(np.ones(300), place, 0)
    with_outlier = np.insert(X, place, 1e12, axis=0)
    found = nf.kmeans(with_outlier, 6, init=start, weights=weights, device=device)
    wanted = nf.kmeans(X, 6, init=start, device=device)
    assert_same(np.delete(found.labels, place), wanted.labels)
    np.testing.assert_allclose(found.centers, wanted.centers, atol=1e-13)
    assert found.iterations == wanted.iterations
    assert_consistent(with_outlier, found, weights)


@pytest.mark.parametrize("scale", [1e19, 1e-24])
@pytest.mark.parametrize("d", [3, 40])
def test_float32_at_scales_whose_squares_it_cannot_hold(device, scale, d):
    X = blobs(2000, d, 8, np.float32, reach=30)
    scaled = X * np.float32(scale)
    found, wanted = (nf.kmeans(table, 8, device=device) for table in (scaled, X))
    assert_same(found.labels, wanted.labels)
    assert found.inertia == pytest.approx(wanted.inertia * scale**2, rel=1e-5, abs=0)
    assert_consistent(scaled, found)


def test_rounding_to_int8_that_all_points_one_way(device):
    """Beside its 127, the last row rounds to zeros, which hides its nearest centre."""
    signs = np.r_[0, np.resize([1.0, -1.0], 127)]
    X = np.zeros((300, 128))
    X[-1] = 0.49 * signs
    X[-1, 0] = 127
    far = np.outer(-50 - np.arange(39), np.eye(128)[0])
    centers = np.vstack([far, -0.05 * signs, signs])
    assert nf.assign(X, centers, device=device)[-1] == 40
