"""Move-split-merge, beside aeon and through each job."""

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, ragged_walks, walk, walks

MSM = {"metric": "msm", "metric_params": {"c": 0.3}}


def split_cost(sample, before, other, c):
    between = before <= sample <= other or before >= sample >= other
    return c + (0 if between else min(abs(sample - before), abs(sample - other)))


def move_cost(x, y, start, end, c):
    (i, j), down, across = end, end[0] > start[0], end[1] > start[1]
    if down and across:
        return abs(x[i] - y[j])
    return split_cost(x[i], x[i - 1], y[j], c) if down else split_cost(y[j], y[j - 1], x[i], c)


def plain_msm(x, y, c):
    sums = {(-1, -1): 0}
    for end in np.ndindex(len(x), len(y)):
        starts = [(end[0] - i, end[1] - j) for i, j in [(1, 1), (1, 0), (0, 1)]]
        sums[end] = min(sums[at] + move_cost(x, y, at, end, c) for at in starts if at in sums)
    return sums[len(x) - 1, len(y) - 1]


def test_the_plain_loop(device):
    X = ragged_walks(12, 30)
    wanted = [[plain_msm(x, y, 0.3) for y in X] for x in X]
    assert_same(nf.distances(X, device=device, **MSM), np.array(wanted))


@pytest.mark.parametrize("channels", [None, 3])
@pytest.mark.parametrize("params", [{}, {"c": 0.3}])
def test_aeon(peer, device, channels, params):
    theirs, X = peer("aeon.distances").msm_distance, ragged_walks(12, 50, channels=channels)
    wanted = [[theirs(x.T, y.T, **params) for y in X] for x in X]
    found = nf.distances(X, metric="msm", metric_params=params, channels_first=False, device=device)
    np.testing.assert_allclose(found, wanted, rtol=1e-12)


def test_aeons_errors_on_gun_point(shared_data, device):
    test, train = (nf.load(shared_data / f"ucr/GunPoint_{part}.ts") for part in ("TEST", "TRAIN"))
    nearest = nf.neighbors(test.data, train.data, metric="msm", device=device)
    assert np.sum(train.labels[nearest.indices[:, 0]] != test.labels) == 5


@pytest.mark.parametrize("radius", [None, 6])
def test_neighbors_and_picks_follow_the_distances(device, radius):
    X, options = walks(300, 70, np.float32), {**MSM, "radius": radius, "device": device}
    matrix = nf.distances(X, **options)
    assert_same(
        nf.neighbors(X[:9], X, k=4, **options).indices, matrix[:9].argsort(kind="stable")[:, :4]
    )
    picks = [0]
    while len(picks) < 12:
        picks.append(matrix[picks].min(axis=0).argmax())
    assert nf.sample(X, count=12, **options).indices.tolist() == picks


def test_the_path_costs_the_distance():
    x, y = walk(400, seed=1), walk(270, seed=2)
    found = nf.align(x, y, **MSM)
    moves = zip([(-1, -1), *found.path], found.path, strict=False)
    assert sum(move_cost(x, y, *move, 0.3) for move in moves) == pytest.approx(found.distance)
    assert found.distance == nf.dtw(x, y, **MSM)


def test_the_classifier(peer):
    peer("sklearn")
    from nearfar.estimators import KNeighborsClassifier

    X = walks(40, 30)
    fitted = KNeighborsClassifier(1, **MSM).fit(X[:30], np.arange(30) % 3)
    assert_same(fitted.kneighbors(X[30:])[0], nf.neighbors(X[30:], X[:30], **MSM).distances)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"metric_params": {"c": -1}}, "c must be finite"),
        ({"metric_params": {"g": 1}}, "msm has no parameter 'g'"),
        ({"metric": "dtw"}, "dtw has no parameter 'c'"),
        ({"penalty": 1}, "`penalty` does not apply"),
        ({"open_ends": True}, "`open_ends` does not apply"),
    ],
)
def test_what_is_refused(options, said):
    with pytest.raises(ValueError, match=said):
        nf.dtw([1.0, 2], [2.0, 3], **MSM | options)


def test_channels_have_no_common_path():
    with pytest.raises(ValueError, match="each channel has its own path"):
        nf.align(np.ones((5, 2)), np.ones((6, 2)), **MSM)
