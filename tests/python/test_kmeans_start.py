"""k-means++, whose centres are chosen in epochs."""

import numpy as np
import pytest

import nearfar as nf
from kmeans_reference import blobs, squared_distances
from support import assert_same


def start(X, k, **options):
    return nf.kmeans(X, k, max_iter=0, **options)


def plain_start(X, k, rng):
    """Greedy k-means++ with true gains, and the usual number of candidates. Gives the inertia."""
    closest = squared_distances(X, X[[rng.integers(len(X))]])[:, 0]
    for _ in range(1, k):
        drawn = rng.choice(len(X), 2 + int(np.log(k)), p=closest / closest.sum())
        tried = np.minimum(closest[:, None], squared_distances(X, X[drawn]))
        closest = tried[:, tried.sum(axis=0).argmin()]
    return closest.sum()


@pytest.mark.parametrize("kind", ["uniform", "blobs", "skewed"])
def test_it_is_as_good_as_the_plain_method(device, kind):
    rng = np.random.default_rng(0)
    X = {
        "uniform": rng.random((8000, 2)),
        "blobs": blobs(8000, 3, 200, reach=20),
        "skewed": rng.lognormal(0, 1.5, (8000, 3)),
    }[kind]
    ours = [start(X, 60, seed=seed, device=device).inertia for seed in range(60)]
    plain = [plain_start(X, 60, rng) for _ in range(15)]
    assert np.mean(ours) < 1.02 * np.mean(plain)  # one candidate a centre gives 1.2 or more


@pytest.mark.parametrize("d", [3, 40])
def test_it_finds_small_clusters_far_from_the_rest(device, d):
    rng = np.random.default_rng(1)
    far = 3000 * rng.normal(size=(12, d))
    X = rng.normal(np.vstack([np.zeros((60_000, d)), far.repeat(2, axis=0)])).astype(np.float32)
    for seed in range(5):
        centers = start(X, 16, seed=seed, device=device).centers
        assert squared_distances(far, centers).min(axis=1).max() < 10 * d


def test_candidates_are_drawn_by_the_present_distances():
    """All centres after the first come from one epoch, whose potentials are stale. No pair may
    get a second centre while another has none."""
    X = np.eye(5).repeat(2, axis=0) + 1e-6 * np.tile([[0], [1]], (5, 1))
    for seed in range(200):
        assert sorted(start(X, 5, seed=seed).centers.argmax(axis=1)) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("d", [1, 2, 3, 4, 7, 20, 130])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_neither_device_nor_memory_changes_it(device, d, dtype):
    X = (blobs(30_000, d, 40) + 1000).astype(dtype)
    weights = np.random.default_rng(2).integers(0, 3, len(X))
    wanted = start(X, 150, weights=weights, device="cpu", threads=1).centers
    for options in ({}, {"memory_limit": 2e6 + 20_000 * d}):
        assert_same(start(X, 150, weights=weights, device=device, **options).centers, wanted)


def test_clusters_at_every_scale(device):
    """Each holds most of the potential that is left, so epochs end after a centre or two."""
    middles = 4.0 ** np.arange(22)
    X = np.random.default_rng(3).normal(middles.repeat(300), 1e-3)[:, None].repeat(12, axis=1)
    found = start(X, 22, device=device)
    np.testing.assert_allclose(np.sort(found.centers[:, 0]), middles, atol=0.1)


def test_refining_finds_small_groups_that_lie_far_off(device):
    rng = np.random.default_rng(0)
    far = (45 * np.eye(8)[:5]).repeat(5, axis=0)
    X = np.vstack([np.zeros((10_000, 8)), far]) + rng.normal(size=(10_025, 8))
    found = nf.kmeans(X, 6, init=X[:6], refine=True, device=device)
    assert sorted(np.bincount(found.labels)) == [5] * 5 + [10_000]


@pytest.mark.parametrize("threads", [2, 7])
def test_threads_share_few_wide_rows(threads):
    X = np.random.default_rng(3).normal(size=(300, 5000))
    wanted = start(X, 20, device="cpu", threads=1).centers
    assert_same(start(X, 20, device="cpu", threads=threads).centers, wanted)
