"""The same answers as dtaidistance, tslearn and STUMPY, under the documented conventions."""

import functools
import math

import numpy as np
import pytest

import nearfar as nf
from support import ragged_walks, walk, walks

pytestmark = pytest.mark.filterwarnings("ignore:h5py not installed")


@pytest.mark.parametrize("radius", [None, 0, 1, 7])
@pytest.mark.parametrize("penalty", [0, 2.25])
@pytest.mark.parametrize("channels", [None, 3])
def test_dtaidistance(peer, device, radius, penalty, channels):
    theirs = peer("dtaidistance.dtw_ndim" if channels else "dtaidistance.dtw").distance_fast
    X = ragged_walks(12, 50, channels=channels)
    window = None if radius is None else radius + 1
    # Its pruning is wrong with a penalty.
    settings = {"window": window, "penalty": math.sqrt(penalty), "use_pruning": False}
    wanted = [[theirs(x, y, **settings) for y in X] for x in X]
    found = nf.distances(X, radius=radius, penalty=penalty, device=device)
    np.testing.assert_allclose(found, wanted, rtol=1e-12)


def test_dtaidistance_with_absolute_cost(peer, device):
    theirs, X = peer("dtaidistance.dtw").distance_fast, ragged_walks(12, 50)
    wanted = [[theirs(x, y, inner_dist="euclidean", use_pruning=False) for y in X] for x in X]
    np.testing.assert_allclose(nf.distances(X, cost="absolute", device=device), wanted, rtol=1e-12)


@pytest.mark.parametrize("radius", [None, 0, 5])
@pytest.mark.parametrize("channels", [1, 3])
def test_tslearn(peer, device, radius, channels):
    metrics, X = peer("tslearn.metrics"), ragged_walks(8, 50, channels=channels)
    for x in X:
        for y in X:
            path, distance = metrics.dtw_path(x, y, sakoe_chiba_radius=radius)
            options = {"radius": radius, "channels_first": False}
            assert nf.dtw(x, y, device=device, **options) == pytest.approx(distance, rel=1e-12)
            assert nf.align(x, y, **options).path.tolist() == [list(step) for step in path]


def test_tslearn_with_open_ends(peer, device):
    metrics = peer("tslearn.metrics")
    for x, y in zip(walks(5, 20, seed=1), walks(5, 90, seed=2), strict=True):
        path, distance = metrics.dtw_subsequence_path(x, y)
        assert nf.dtw(x, y, open_ends=True, device=device) == pytest.approx(distance, rel=1e-12)
        assert nf.align(x, y, open_ends=True).path.tolist() == [list(step) for step in path]


@pytest.mark.parametrize("normalize", ["z", None])
def test_stumpy_mass(peer, device, normalize):
    series = walk(5000)
    series[1000:1200], series[3000] = 4, np.nan
    for query in walk(64, 1), np.ones(64):
        wanted = peer("stumpy").mass(query, series, normalize=normalize == "z")
        found = nf.distance_profile(query, series, normalize=normalize, device=device)
        np.testing.assert_allclose(found, wanted, rtol=2e-6)


@pytest.mark.parametrize("normalize", ["z", None])
@pytest.mark.parametrize("channels", [None, 3])
def test_stumpy_match(peer, device, normalize, channels):
    query, series = walk(50, 1, channels), walk(5000, 2, channels)
    theirs = functools.partial(peer("stumpy").match, query.T, series.T, normalize=normalize == "z")
    best = theirs(max_distance=np.inf, max_matches=25)
    limit = best[10:12, 0].mean()
    for choice, wanted in ({"k": 25}, best), ({"max_distance": limit}, theirs(max_distance=limit)):
        found = nf.search(query, series, normalize=normalize, device=device, **choice)
        assert found.positions.tolist() == wanted[:, 1].tolist()
        np.testing.assert_allclose(found.distances, wanted[:, 0].astype(float), rtol=1e-7)
