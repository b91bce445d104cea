"""Tiny and far-flung values over Dask, where each chunk sees only its own."""

import numpy as np
import pytest

from distributed_support import assert_agree, both, chunked, local, local_client
from kmeans_reference import blobs_in_two_groups
from support import assert_same, walks


@pytest.fixture(scope="module", autouse=True)
def client():
    with local_client(2) as client:
        yield client


@pytest.mark.parametrize("scale", [np.float32(1e-23), np.float64(1e-170)])
@pytest.mark.parametrize("large_rows", [0, 25])
def test_values_whose_squares_underflow(device, scale, large_rows):
    X = walks(90, 12, scale.dtype)
    X[large_rows:] *= scale
    pieces = chunked(X, 20, 20, 20)
    assert_same(*map(local, both("distances", pieces, device=device)))
    assert assert_agree("neighbors", pieces, k=3, device=device).distances.all()
    assert assert_agree("sample", pieces, count=40, device=device).distances.all()


def test_the_start_finds_blobs_far_from_the_others(device):
    X = blobs_in_two_groups(2, 1e10)
    found = assert_agree("kmeans", chunked(X, 1000), 20, rounded=["inertia"], device=device)
    assert found.inertia < 1.1 * X.size
