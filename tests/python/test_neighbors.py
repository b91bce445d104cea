"""neighbors against sorting the whole matrix."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearfar as nf
import reference
from support import assert_same, collections, measures, ragged_walks, seeded, walks


def check(device, X, Y, k, measure):
    indices, distances = reference.neighbors(
        nf.distances(X, Y, device="cpu", **measure), k, skip_diagonal=Y is None
    )
    found = nf.neighbors(X, Y, k=k, device=device, **measure)
    assert_same(found.indices, indices)
    assert_same(found.distances, distances)


@seeded
@given(collections(st.integers(2, 70), groups=2), measures(), st.booleans(), st.data())
def test_ties_go_to_the_lowest_index(device, inputs, measure, within, data):
    X, Y = inputs
    k = data.draw(st.integers(1, len(X) - 1 if within else len(Y)))
    check(device, X, None if within else Y, k, measure)


@pytest.mark.parametrize(
    "measure",
    [
        {},
        {"radius": 4},
        {"radius": 4, "cost": "absolute", "normalize": "z"},
        {"radius": 9, "penalty": 0.3},
        {"open_ends": True},
        {"metric": "euclidean"},
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_searches_large_enough_to_prune(device, dtype, measure):
    X, Y = walks(40, 96, dtype, seed=1), walks(2500, 96, dtype, seed=2)
    Y[2000:2020] = Y[100:120] = X[:20]
    check(device, X, Y, 1, measure)
    check(device, X, Y, 7, measure)
    check(device, Y[:500], None, 2, measure)


def hard_points(kind, count, width, dtype):
    rng = np.random.default_rng(width)
    points, limits = rng.standard_normal((count, width)), np.finfo(dtype)
    return {
        "normal": points,
        "grid": points.round(),
        "equal": np.ones_like(points),
        "sorted": np.sort(points, axis=0),
        "far from 0": points + 0.01 / limits.eps,
        "tiny clusters": points * 1e-4 + rng.integers(0, 3, (count, 1)),
        "near ties": np.sign(points) * (1 + points * limits.eps),
        "underflowing": points * np.sqrt(limits.smallest_subnormal) * 4,
        "vast": points * np.sqrt(limits.max) / 100,
        "outliers": points * np.where(rng.random((count, 1)) < 0.003, 1e17, 1),
    }[kind].astype(dtype)


@pytest.mark.parametrize(
    "kind",
    [
        *("normal", "grid", "equal", "sorted", "far from 0", "tiny clusters", "near ties"),
        *("underflowing", "vast", "outliers"),
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_points_enough_for_the_tree_and_the_screen(device, dtype, kind):
    few, many = (hard_points(kind, count, width, dtype) for count, width in [(1100, 2), (2700, 37)])
    check(device, few, None, 5, {"metric": "euclidean"})
    check(device, few[:150], few, 20, {"metric": "euclidean", "cost": "absolute"})
    check(device, many[:1300], None, 2, {"metric": "euclidean"})
    check(device, many[::45], many, 3, {"metric": "euclidean"})
    # Squares that underflow cannot be returned.
    check(device, many[:61], many[61:], 20, {"metric": "euclidean", "root": kind == "underflowing"})


def test_a_tree_that_does_not_pay_leaves_the_rest_to_others(device):
    points = hard_points("normal", 1700, 12, np.float64)
    check(device, points, None, 1, {"metric": "euclidean", "cost": "absolute"})
    many = hard_points("normal", 12_600, 12, np.float32)
    check(device, many, many[:600], 1, {"metric": "euclidean"})


def test_a_large_ragged_search_with_channels(device):
    X, Y = (ragged_walks(n, 60, np.float32, seed=n, channels=2) for n in (30, 1500))
    check(device, X, Y, 3, {"radius": 5})
