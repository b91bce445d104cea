"""Bad input raises ValueError or TypeError, naming the argument and the place."""

import re

import numpy as np
import pytest

import nearfar as nf

X = np.arange(12.0).reshape(4, 3)
MASKED = np.ma.masked_equal(X, 7)


@pytest.mark.parametrize(
    ("bad", "error", "words"),
    [
        ([], ValueError, "y is empty"),
        (3.0, ValueError, "y must have shape"),
        (np.zeros((1,) * 6), ValueError, "y has 6 dimensions"),
        ([[1, 2], [3]], ValueError, "y is not a regular array"),
        ([1, np.nan, 2], ValueError, "y has NaN at position 1"),
        (np.float16([1, 2, -np.inf]), ValueError, "y has infinity at position 2"),
        ([10**400], ValueError, "y holds a number too large"),
        (X, ValueError, "x has 1 and y has 3"),
        (MASKED[2], ValueError, "y has a masked value at [1]"),
        ([1j], TypeError, "y must hold real numbers, not complex128"),
        (["1"], TypeError, "y must hold real numbers"),
        ([1, None], TypeError, "y must hold real numbers, but has NoneType at [1]"),
        (np.array([1, "2"], object), TypeError, "y must hold real numbers, but has str at [1]"),
        (np.array([1], "m8[s]"), TypeError, "y must hold real numbers"),
        (None, TypeError, "y must be an array or a list of numbers, not NoneType"),
        ({1, 2}, TypeError, "y must be an array or a list of numbers, not set"),
    ],
)
@pytest.mark.parametrize("job", [nf.dtw, nf.align])
def test_series(device, job, bad, error, words):
    with pytest.raises(error, match=re.escape(words)):
        job([1, 2], bad, device=device)


@pytest.mark.parametrize(
    ("bad", "error", "words"),
    [
        ([], ValueError, "Y holds no series"),
        (X[:0], ValueError, "Y holds no series"),
        (X[:, :0], ValueError, "Y: series 0 is empty"),
        ([[1], []], ValueError, "Y: series 1 is empty"),
        (np.zeros(10**7), ValueError, "has shape (10000000,); pass one series as [series]"),
        ([1, 2, 3], ValueError, "Y must have shape (n, length)"),
        ([X[0], X], ValueError, "Y: series 1 has 3 channels, but series 0 has 1"),
        ([[1], [2, np.inf]], ValueError, "Y: series 1 has infinity at position 1"),
        (MASKED, ValueError, "Y has a masked value at [2, 1]"),
        ([X[0], MASKED[2]], ValueError, "Y: series 1 has a masked value at [1]"),
        ([[1], [1j]], TypeError, "Y: series 1 must hold real numbers"),
        ("file.csv", TypeError, "Y must hold real numbers"),
        (nf.Ragged(X[0], [0, 2, 4]), ValueError, "Y: the offsets of series 1 (2 to 4)"),
        (nf.Ragged(X[0], [0]), ValueError, "Y.offsets must list 2 or more"),
        (nf.Ragged(X[0], [0, 1.5]), TypeError, "Y.offsets must hold whole numbers"),
    ],
)
@pytest.mark.parametrize("job", [nf.distances, nf.neighbors])
def test_collections(device, job, bad, error, words):
    with pytest.raises(error, match=re.escape(words)):
        job(X, bad, device=device)


@pytest.mark.parametrize(
    ("job", "options", "error", "words"),
    [
        (nf.distances, {"window": 3}, TypeError, "distances() got an unexpected keyword"),
        (
            nf.distances,
            {"metric": "l2"},
            ValueError,
            "metric must be 'dtw', 'euclidean', 'msm', 'cosine', 'dot', 'twe',",
        ),
        (
            nf.distances,
            {"cost": None},
            ValueError,
            "cost must be 'squared', 'absolute', 'euclidean' or",
        ),
        (nf.distances, {"normalize": True}, ValueError, "normalize must be None or 'z', not True"),
        (nf.distances, {"root": "no"}, TypeError, "root must be True or False, not str"),
        (nf.distances, {"radius": -1}, ValueError, "radius must be 0 or more, not -1"),
        (nf.distances, {"radius": 0.1}, TypeError, "radius must be a whole number, not float"),
        (nf.distances, {"penalty": -1}, ValueError, "penalty must"),
        (nf.distances, {"penalty": np.nan}, ValueError, "penalty must"),
        (nf.distances, {"penalty": "1"}, TypeError, "penalty must be a number"),
        (nf.distances, {"open_ends": True, "radius": 1}, ValueError, "open_ends"),
        (nf.distances, {"open_ends": True, "condensed": True}, ValueError, "open_ends"),
        (nf.distances, {"Y": X, "condensed": True}, ValueError, "condensed"),
        (nf.distances, {"condensed": "no"}, TypeError, "condensed must be True or False"),
        (nf.distances, {"Y": [[1]], "metric": "euclidean"}, ValueError, "series 0 of Y has 1"),
        (nf.distances, {"device": "gpu"}, ValueError, "device must be"),
        (nf.distances, {"device": "cpu\0"}, ValueError, "device holds a null"),
        (nf.distances, {"device": 0}, TypeError, "device must be a str"),
        (nf.distances, {"device": "cuda:999"}, RuntimeError, "cannot use cuda:999: "),
        (nf.distances, {"threads": 0}, ValueError, "threads must be 1 or more"),
        (nf.distances, {"threads": 2**32 + 1}, ValueError, "threads is too large"),
        (nf.distances, {"memory_limit": 0}, ValueError, "memory_limit must be"),
        (nf.distances, {"progress": "yes"}, TypeError, "progress must be"),
        (nf.neighbors, {"k": 0}, ValueError, "k must be 1 or more"),
        (nf.neighbors, {"k": 4}, ValueError, "k is 4, but X has only 3 other series"),
        (nf.neighbors, {"k": 10**15}, ValueError, "X has only 3"),
        (nf.neighbors, {"k": 1.0}, TypeError, "k must be a whole number"),
        (nf.neighbors, {"k": None}, TypeError, "k must be a whole number"),
        (nf.sample, {}, ValueError, "count or threshold"),
        (nf.sample, {"count": 0, "threshold": 1}, ValueError, "count must be 1 or more"),
        (nf.sample, {"count": True}, TypeError, "count must be a whole number, not bool"),
        (nf.sample, {"threshold": np.nan}, ValueError, "threshold must be a number, not nan"),
        (
            nf.sample,
            {"count": 2, "rule": "far"},
            ValueError,
            "rule must be None, 'chain', 'maxmin' or",
        ),
        (nf.sample, {"count": 2, "open_ends": True}, ValueError, "open_ends"),
        (nf.sample, {"count": 2, "start": 4}, ValueError, "start holds 4, but X has series 0 to 3"),
        (nf.sample, {"count": 2, "start": -1}, ValueError, "start holds -1"),
        (nf.sample, {"count": 2, "start": 2**64}, ValueError, f"start holds {2**64}"),
        (nf.sample, {"count": 2, "start": [1, 1]}, ValueError, "start holds 1 twice"),
        (nf.sample, {"count": 2, "start": []}, ValueError, "start holds no pick"),
        (nf.sample, {"count": 1, "start": [0, 1]}, ValueError, "start already holds 2"),
        (nf.sample, {"count": 2, "start": 0.5}, TypeError, "start must be an index"),
    ],
)
def test_options(job, options, error, words):
    with pytest.raises(error, match=re.escape(words)):
        job(X, **options)


def test_options_are_keyword_only():
    for job, arguments in (
        (nf.distances, (X, X, False)),
        (nf.neighbors, (X, X, 1)),
        (nf.sample, (X, 2)),
    ):
        with pytest.raises(TypeError, match="positional"):
            job(*arguments)
