"""Both rules of sample against their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearfar as nf
import reference
from support import assert_same, collections, measures, ragged_walks, seeded, walks

RULES = ["chain", "maxmin"]


def check(found, matrix, **request):
    indices, distances = reference.sample(matrix, **request)
    assert_same(found.indices, indices)
    assert_same(found.distances, distances)


def assert_like_the_cpu(X, **request):
    found, expected = (nf.sample(X, device=on, **request) for on in ("cuda", "cpu"))
    assert_same(found.indices, expected.indices)
    assert_same(found.distances, expected.distances)


@seeded
@given(collections(st.integers(1, 60)), measures(symmetric=True), st.sampled_from(RULES), st.data())
def test_ties_thresholds_and_starts(device, inputs, measure, rule, data):
    (X,) = inputs
    matrix = nf.distances(X, device="cpu", **measure)
    start = data.draw(st.lists(st.integers(0, len(X) - 1), min_size=1, max_size=4, unique=True))
    # A threshold equal to a distance keeps that candidate.
    threshold = data.draw(st.sampled_from([None, -1.0, *np.unique(matrix).tolist()[:12]]))
    counts = st.integers(len(start), len(X))
    count = data.draw(counts if threshold is None else st.none() | counts)
    request = {"count": count, "threshold": threshold, "rule": rule, "start": start}
    check(nf.sample(X, device=device, **request, **measure), matrix, **request)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("make", [walks, ragged_walks])
@pytest.mark.parametrize("measure", [{"cost": "absolute"}, {"radius": 3}], ids=str)
def test_many_rounds(device, rule, make, measure):
    X = make(1500, 30, np.float32)
    matrix = nf.distances(X, device="cpu", **measure)
    threshold = float(np.quantile(matrix, 0.02))
    request = {"count": None, "threshold": threshold, "rule": rule, "start": [700]}
    found = nf.sample(X, device=device, **request, **measure)
    assert len(found.indices) > 64
    check(found, matrix, **request)


@pytest.mark.gpu
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    "length", [1, 2, 7, 31, 32, 45, 64, 91, 128, 177, 300, 512, 513, 1024, 1440, 1441]
)
def test_counts_that_fill_the_gpu_in_part_or_many_times(rule, length):
    for count in (4_000_000 // (length + 8) // share for share in (1, 2, 5, 17)):
        assert_like_the_cpu(walks(count, length, np.float32), count=6, rule=rule)


def misleading(kind, count, length):
    """Series whose distances half precision gets wrong."""
    rng = np.random.default_rng(0)
    X = walks(count, length, np.float32)
    if kind == "offset":  # the samples round to few values
        X += 300 * X.std()
    elif kind == "swamped":  # the small costs vanish beside the first
        X *= rng.uniform(0.001, 0.02, (count, 1)) / X.std()
        X[:, 0] = rng.choice([-4, 4], count) + rng.normal(0, 0.01, count)
    elif kind == "inflated":  # each addition rounds up, so nobody is as far as the farthest seems
        X[:] = rng.uniform(0.001, 0.0012, (count, 1))
        X[1::2] = 0
        X[:, 0] = np.resize([-1, 1], count)
    elif kind == "sizes":  # some overflow or underflow beside the pick
        X *= 10.0 ** rng.integers(-6, 7, (count, 1))
    elif kind == "tiny":  # float32's own squares underflow
        X *= 1e-22
        X[39] = 1e17  # which leaves no room to scale them up
    elif kind in ("small", "large"):  # just inside the sizes for which it is used
        X *= (2**-29.9 if kind == "small" else 2**29.9) / np.abs(X).max(axis=1, keepdims=True)
    return X


@pytest.mark.gpu
@pytest.mark.parametrize("measure", [{}, {"root": False}, {"cost": "absolute"}], ids=str)
@pytest.mark.parametrize(
    "kind", ["plain", "offset", "swamped", "inflated", "sizes", "tiny", "small", "large"]
)
def test_bounds_in_half_precision_change_no_pick(measure, kind, ran):
    X = misleading(kind, 12_001, 201)
    threshold = np.quantile(nf.distances(X[:40], condensed=True, **measure), 0.03)
    count = 4 if kind == "tiny" else 24  # subnormal numbers are very slow on Intel's CPUs
    for start in [4], [5], [5, 9]:
        assert_like_the_cpu(X, count=count, threshold=threshold, start=start, **measure)
        assert ran() == {"fp16 bounds"}


@pytest.mark.gpu
@pytest.mark.parametrize(("cost", "step"), [("squared", 2**-4.5), ("absolute", 2**-10)])
@pytest.mark.parametrize("share", [0.99, 1.01])
def test_costs_that_half_precision_always_rounds_one_way(cost, step, share):
    """Each cell adds about half a unit in the last place of the first cell's cost."""
    X = np.zeros((12_001, 201), np.float32)
    X[0, 0], X[1:, 0] = 1, -1
    X[1, 1:], X[2, 1:] = 1, step * share
    X[3:] = X[0]
    distance = nf.dtw(X[0], X[2], cost=cost)
    for threshold in distance, distance * 1.0001:
        assert_like_the_cpu(X, threshold=threshold, start=[0], cost=cost)


@pytest.mark.gpu
def test_the_chain_rule_under_a_memory_limit_and_after_a_cancel():
    X = walks(300_000, 201, np.float32)

    def cancel(done, total, unit):
        if unit == "candidates":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        nf.sample(X, threshold=0, device="cuda", progress=cancel)
    assert_like_the_cpu(X[:12_001], count=24, threshold=5, memory_limit=12e6)


@pytest.mark.parametrize("normalize", [None, "z"])
def test_a_value_that_is_not_finite_is_named(device, normalize):
    X = walks(50, 20, np.float32)
    X[49, 18] = np.nan
    with pytest.raises(ValueError, match=r"series 49.*NaN.*18"):
        nf.sample(X, count=3, normalize=normalize, device=device)


def test_the_default_rule_follows_the_threshold(device):
    X = walks(200, 20)
    chain, maxmin = (nf.sample(X, count=9, rule=rule, device=device).indices for rule in RULES)
    assert chain.tolist() != maxmin.tolist()
    assert_same(nf.sample(X, count=9, threshold=0, device=device).indices, chain)
    assert_same(nf.sample(X, count=9, device=device).indices, maxmin)


@pytest.mark.parametrize("rule", RULES)
def test_a_selection_can_be_extended(device, rule):
    X, options = walks(300, 20), {"threshold": 3, "rule": rule, "device": device}
    first = nf.sample(X, count=10, **options)
    assert_same(
        nf.sample(X, start=first.indices, **options).indices, nf.sample(X, **options).indices
    )


def test_a_count_beyond_the_series_warns_at_the_callers_line(device):
    with pytest.warns(UserWarning, match="count is 5, but there are only 2") as caught:
        assert nf.sample([[0], [1]], count=5, device=device).indices.tolist() == [0, 1]
    assert caught[0].filename == __file__
