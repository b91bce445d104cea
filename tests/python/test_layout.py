"""channels_first and NaN padding give what the plain list of (length, channels) series gives."""

import tracemalloc

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, padded, ragged_walks, turned, walk, walks

REGULAR = walks(14, 9, channels=3)
RAGGED = [walk(length, length, 3) for length in (2, 9, 5, 1, 7, 8, 3, 6, 9, 4, 12, 10, 11, 13)]
RECORDING = walk(200, 1, 3)

OF_COLLECTIONS = {
    "distances": nf.distances,
    "distances to others": lambda X, **options: nf.distances(X, X, **options),
    "neighbors": lambda X, **options: nf.neighbors(X, k=2, **options).distances,
    "sample": lambda X, **options: nf.sample(X, count=4, **options).distances,
    "embed": lambda X, **options: nf.embed(X, **options).coordinates,
    "kmeans": lambda X, **options: nf.kmeans(X, 3, metric="dtw", **options).labels,
    "assign": lambda X, **options: nf.assign(X, X, metric="dtw", **options),
}
OF_SERIES = {
    "dtw": nf.dtw,
    "align": lambda x, y, **options: nf.align(x, y, **options).path,
    "search": lambda x, y, **options: nf.search(x, y, k=3, **options).distances,
    "search_many": lambda x, y, **options: nf.search_many([x], y, k=3, **options)[0].distances,
    "distance_profile": nf.distance_profile,
}
collection_jobs = pytest.mark.parametrize("job", OF_COLLECTIONS.values(), ids=OF_COLLECTIONS)
series_jobs = pytest.mark.parametrize("job", OF_SERIES.values(), ids=OF_SERIES)


def end_to_end(X):
    return np.concatenate(X), np.cumsum([0, *map(len, X)])


def test_a_pair_in_aeons_layout():
    x, y = [[0, 1, 0, 0]], [[0, 0, 1, 0]]
    with pytest.raises(ValueError, match=r"x has shape \(1, 4\).*channels_first=True"):
        nf.dtw(x, y)
    assert nf.dtw(x, y, channels_first=True) == 0
    assert nf.dtw(x, y, channels_first=False) == 2**0.5


@collection_jobs
def test_collections_with_channels_first(device, job):
    values, offsets = end_to_end(RAGGED)
    for given, plain in [
        (turned(REGULAR), REGULAR),
        (list(turned(REGULAR)), REGULAR),
        (turned(REGULAR[:, :, :1]), REGULAR[:, :, 0]),
        (turned(RAGGED), RAGGED),
        (nf.Ragged(values.T, offsets), RAGGED),
    ]:
        assert_same(job(given, channels_first=True, device=device), job(plain, device=device))
        with pytest.raises(ValueError, match="channels_first=True"):
            job(given, device=device)


@series_jobs
def test_series_with_channels_first(device, job):
    x, y = REGULAR[0], RECORDING
    assert_same(job(x.T, y.T, channels_first=True, device=device), job(x, y, device=device))
    for pair in (x.T, y.T), (x.T, y), (x, y.T):
        with pytest.raises(ValueError, match="channels_first=True"):
            job(*pair)
    with pytest.raises(TypeError, match="channels_first must be True or False, not 'yes'"):
        job(x, y, channels_first="yes")


def test_series_without_channels_have_one_layout():
    X = walks(9, 4)
    assert_same(nf.distances(X, channels_first=True), nf.distances(X))
    assert nf.dtw(X[0], X[1:2], channels_first=True) == nf.dtw(X[0], X[1])


def test_lengths_that_differ_prove_the_layout():
    short = [walk(2, 0, 5), walk(3, 1, 5)]
    assert nf.distances(short)[0, 1] == nf.dtw(*short, channels_first=False)


def test_tables_have_no_channels():
    with pytest.raises(TypeError, match="channels_first needs metric='dtw'"):
        nf.kmeans(walks(9, 4), 2, channels_first=True)


@pytest.mark.parametrize("X", [REGULAR, RAGGED, REGULAR[:, :, :1], ragged_walks(9, 9, channels=1)])
def test_centres_come_back_in_the_layout_given(device, X):
    options = {"metric": "dtw", "channels_first": True, "device": device}
    found = nf.kmeans(turned(X), 3, init=turned(X[:3]), **options)
    wanted = nf.kmeans(X, 3, init=X[:3], metric="dtw", device=device)
    for center, plain in zip(found.centers, wanted.centers, strict=True):
        assert_same(center, plain.reshape(len(plain), -1).T)
    assert_same(nf.assign(turned(X), found.centers, **options), wanted.labels)


@collection_jobs
@pytest.mark.parametrize("X", [RAGGED, ragged_walks(14, 9, np.float32)])
def test_padded_collections(device, job, X):
    full, wanted = padded(X), job(X, device=device)
    for given in full, list(full), nf.Ragged(*end_to_end(full)):
        assert_same(job(given, device=device), wanted)
    assert_same(job(turned(full), channels_first=True, device=device), wanted)


@series_jobs
def test_a_padded_series(device, job):
    assert_same(
        job(padded(RAGGED)[4], RECORDING, device=device), job(RAGGED[4], RECORDING, device=device)
    )


def test_padding_in_part_of_a_ragged():
    values = np.array([np.nan, 1, 2, np.nan, 3, np.nan, np.nan, 4])
    assert_same(nf.distances(nf.Ragged(values, [1, 4, 7])), nf.distances([[1, 2], [3]]))


def test_tslearns_padding(peer):
    utils = peer("tslearn.utils")
    assert_same(nf.distances(utils.to_time_series_dataset(RAGGED)), nf.distances(RAGGED))


@pytest.mark.parametrize(
    ("place", "words"),
    [
        (np.s_[4, 2], "series 4 has NaN at position 2"),
        (np.s_[4, 6, 1], "series 4 has NaN at position 6, channel 1"),
        (np.s_[4], "series 4 has NaN at position 0"),
    ],
)
def test_other_nan_is_no_padding(place, words):
    X = padded(RAGGED)
    X[place] = np.nan
    with pytest.raises(ValueError, match=words):
        nf.distances(X)


def test_tables_are_never_padded():
    X = walks(14, 4)
    X[:, -1] = np.nan
    for job in (
        lambda: nf.neighbors(X, metric="euclidean"),
        lambda: nf.embed(X, metric="euclidean"),
        lambda: nf.dtw(X[0], X[1], metric="euclidean"),
        lambda: nf.kmeans(X, 2),
        lambda: nf.pca(X),
    ):
        with pytest.raises(ValueError, match="NaN"):
            job()


def test_clean_input_is_not_copied():
    X = turned(walks(2000, 50, channels=2)).copy()
    tracemalloc.start()
    try:
        nf.distances(X[:1], X, channels_first=True, radius=0)
        assert tracemalloc.get_traced_memory()[1] < X.nbytes / 20
    finally:
        tracemalloc.stop()
