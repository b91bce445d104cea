"""dtw, align and distances against their definition."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearfar as nf
import reference
from support import assert_same, collections, measures, ragged_walks, seeded, walks


@seeded
@given(collections(st.just(1), longest=40, groups=2), measures())
def test_a_pair_and_its_path(device, pair, measure):
    (x,), (y,) = pair
    distance, path = reference.align(x, y, **measure)
    assert nf.dtw(x, y, device=device, **measure) == distance
    found = nf.align(x, y, device=device, **measure)
    assert found.distance == distance
    assert_same(found.path, path)


@seeded
@given(collections(st.integers(1, 9), groups=2), measures())
def test_a_matrix(device, inputs, measure):
    X, Y = inputs
    assert_same(nf.distances(X, Y, device=device, **measure), reference.distances(X, Y, **measure))


@seeded
@given(collections(st.integers(1, 40)), measures())
def test_a_collection_against_itself(device, inputs, measure):
    (X,) = inputs
    matrix = nf.distances(X, X, device=device, **measure)
    assert_same(nf.distances(X, device=device, **measure), matrix)
    if not measure.get("open_ends"):
        flat = nf.distances(X, condensed=True, device=device, **measure)
        assert_same(flat, matrix[np.triu_indices(len(X), 1)])


@pytest.mark.parametrize("channels", [None, 3])
def test_euclidean(device, channels):
    X, Y = (walks(20, 50, seed=seed, channels=channels) for seed in (1, 2))
    differences = (X[:, None] - Y[None]).reshape(20, 20, -1)
    for cost, order in ("squared", 2), ("absolute", 1):
        found = nf.distances(X, Y, metric="euclidean", cost=cost, device=device)
        np.testing.assert_allclose(found, np.linalg.norm(differences, order, axis=2), rtol=1e-13)


@pytest.mark.parametrize("channels", [None, 2])
def test_z_normalising(device, channels):
    X = [1000 + 7 * series for series in ragged_walks(9, 25, channels=channels)]
    normalized = [reference.z_normalized(series) for series in X]
    found = nf.distances(X, normalize="z", device=device)
    np.testing.assert_allclose(found, reference.distances(normalized, normalized), atol=1e-10)


def test_a_constant_normalises_to_zeros(device):
    assert nf.dtw([0.1] * 7, [-1, 1], normalize="z", cost="absolute", device=device) == 7


def test_float32_is_computed_as_float32_only_if_all_is(device):
    x, y = np.float32([0.1]), np.float32([16_777_216])
    exact = float(y[0]) - float(x[0])
    assert nf.dtw(x, y, cost="absolute", device=device) == 16_777_216
    assert nf.dtw(x, y.astype(np.int32), cost="absolute", device=device) == exact
    assert nf.distances([x, np.int8([1])], [y], cost="absolute", device=device)[0, 0] == exact


def test_overflow_is_an_error(device):
    X = np.float32([[0], [1], [3e19]])
    with pytest.raises(ValueError, match="series 0 of X to series 2 of X overflows float32"):
        nf.distances(X, device=device)
    assert nf.neighbors(X[:1], X, device=device).indices.tolist() == [[0]]
