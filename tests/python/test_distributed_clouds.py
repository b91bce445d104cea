"""pairs and sample_many on a cluster give what one machine gives."""

import numpy as np
import pytest

import nearfar as nf
from distributed_support import assert_agree, both, chunked, local_client, nd, objects, rng
from support import assert_same, ragged_walks


@pytest.fixture(scope="module", autouse=True)
def client():
    with local_client(2) as client:
        yield client


def test_pairs():
    X = rng().integers(0, 4, (90, 4)).astype(np.float32)
    ragged = chunked(objects(ragged_walks(40, 9)), 1, 22)
    for inputs in [chunked(X, 1, 40, 0, 9)], [chunked(X, 30), X[:17]], [ragged], [X, ragged]:
        assert len(assert_agree("pairs", *inputs, max_distance=2).first) > 10
    assert len(assert_agree("pairs", chunked(X, 30), X[:9] + 9, max_distance=1).first) == 0


def test_sample_many():
    clouds = rng().normal(size=(9, 50, 3)).astype(np.float32)
    assert_agree("sample_many", chunked(clouds, 1, 5, across=2), count=12, start=[3, 1])
    listed = [cloud[: 20 + at] for at, cloud in enumerate(clouds)]
    found, wanted = both("sample_many", chunked(objects(listed), 4), count=9, threshold=1.7)
    assert_same(found.indices.compute(), wanted.indices)
    assert (wanted.indices == -1).any()
    with pytest.warns(UserWarning, match="a cloud has fewer points"):
        assert nd.sample_many(listed, count=21).indices[0, -1].compute() == -1


def test_errors_count_through_the_whole_input():
    clouds = rng().normal(size=(9, 50, 3))
    clouds[7, 4, 1] = np.inf
    for side in nd, nf:
        given = chunked(clouds, 5) if side is nd else clouds
        with pytest.raises(ValueError, match="cloud 7 of clouds has infinity in row 4, column 1"):
            side.sample_many(given, count=3)
        with pytest.raises(ValueError, match="X: series 7 has infinity at position 4"):
            side.pairs(given, max_distance=1)
