"""The rule pack of sample."""

import itertools

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, ragged_walks, walks


@pytest.mark.parametrize(
    ("X", "measure"),
    [
        (walks(300, 20).astype(np.float32), {"normalize": "z", "cost": "absolute"}),
        (ragged_walks(200, 15), {"radius": 3}),
        (np.random.default_rng(0).integers(0, 12, (500, 3)), {"metric": "euclidean"}),
    ],
)
def test_picks_are_apart_and_none_can_be_added(device, X, measure):
    matrix = nf.distances(X, **measure)
    threshold = float(np.quantile(matrix, 0.08, method="lower"))  # some pairs lie exactly on it
    found = nf.sample(X, threshold=threshold, rule="pack", device=device, **measure)
    picks = found.indices
    among = matrix[np.ix_(picks, picks)] + np.diag(np.full(len(picks), np.inf, matrix.dtype))
    assert_same(found.distances, among.min(axis=1))
    assert among.min() >= threshold > matrix[picks].min(axis=0).max()
    assert len(picks) > len(nf.sample(X, threshold=threshold, **measure).indices)
    alone = nf.sample(X, threshold=threshold, rule="pack", device="cpu", threads=1, **measure)
    assert_same(picks, alone.indices)


@pytest.mark.parametrize("seed", range(4))
def test_a_small_set_is_the_largest(seed):
    X = np.random.default_rng(seed).random((15, 2))
    near = nf.distances(X, metric="euclidean") < 0.35
    size = len(nf.sample(X, threshold=0.35, rule="pack", metric="euclidean").indices)
    larger = itertools.combinations(range(15), size + 1)
    assert all(near[np.ix_(some, some)].sum() > size + 1 for some in larger)


def test_start_count_and_the_ends_of_the_range():
    line = np.arange(9.0)[:, None]

    def pack(threshold=2, **options):
        return nf.sample(line, threshold=threshold, rule="pack", **options).indices.tolist()

    assert pack() == [0, 2, 4, 6, 8]
    assert pack(start=[4, 1]) == [4, 1, 6, 8]
    assert pack(start=[2, 3])[:3] == [2, 3, 0]
    assert pack(count=2) == [0, 2]
    assert pack(0) == list(range(9))
    assert len(pack(np.inf)) == 1
    with pytest.raises(ValueError, match="needs threshold"):
        pack(None, count=3)
    with pytest.raises(ValueError, match="not a batch"):
        nf.sample_many([line], count=2, threshold=1, rule="pack")


@pytest.mark.gpu
def test_series_on_the_gpu(peer):
    X = walks(200, 12)
    found = nf.sample(peer("cupy").asarray(X), threshold=3, rule="pack")
    wanted = nf.sample(X, threshold=3, rule="pack", device="cpu")
    assert_same(found.indices.get(), wanted.indices)
    assert_same(found.distances.get(), wanted.distances)
