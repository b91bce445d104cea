"""The definition of k-means' answers, and data to cluster."""

import numpy as np
import pytest

from support import assert_same


def blobs(n, d, k, dtype=np.float64, seed=0, reach=4):
    rng = np.random.default_rng(seed)
    centers = rng.uniform(-reach, reach, (k, d))
    return (centers[rng.integers(0, k, n)] + rng.standard_normal((n, d))).astype(dtype)


def squared_distances(X, centers):
    """The float64 loop: in order of the columns, and unfused."""
    X, centers = np.asarray(X, np.float64), np.asarray(centers, np.float64)
    sums = np.zeros((len(X), len(centers)))
    for column in range(X.shape[1]):
        sums += (X[:, column, None] - centers[:, column]) ** 2
    return sums


def assert_consistent(X, found, weights=1):
    """That the labels and the inertia belong to the centres."""
    sums = squared_distances(X, found.centers)
    assert_same(found.labels, sums.argmin(axis=1))
    assert found.inertia == pytest.approx((weights * sums.min(axis=1)).sum(), rel=1e-12, abs=0)


def assert_same_bits(found, wanted):
    assert_same(found.labels, wanted.labels)
    assert_same(found.centers, wanted.centers)
    assert (found.inertia, found.iterations) == (wanted.inertia, wanted.iterations)


def blobs_in_two_groups(d, shift):
    """20 blobs of 200 rows, of which every other is moved by `shift`."""
    rng = np.random.default_rng(0)
    centers = rng.uniform(0, 1000, (20, d)) + shift * (np.arange(20) % 2)[:, None]
    return rng.normal(centers.repeat(200, axis=0))
