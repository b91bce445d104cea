"""Layouts, padding, masks and frames, on a cluster."""

from pathlib import Path

import numpy as np
import pytest

import nearfar as nf
from distributed_support import chunked, da, local, local_client, nd, objects
from support import assert_same, padded, ragged_walks, run_python, turned, walk, walks

RAGGED = ragged_walks(20, 9, channels=3)
TABLE = walks(20, 3) * [1, 10, 100]
JOBS = {
    "distances": lambda on, X, **options: local(on.distances(X, **options)),
    "neighbors": lambda on, X, **options: local(on.neighbors(X, k=2, **options).distances),
    "sample": lambda on, X, **options: on.sample(X, count=5, **options).distances,
}
jobs = pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)


@pytest.fixture(scope="module", autouse=True)
def client():
    with local_client(2) as client:
        yield client


@pytest.fixture
def frame(peer):
    pd, dd = peer("pandas"), peer("dask.dataframe")
    return lambda values, names="abc", **options: dd.from_pandas(
        pd.DataFrame(values, columns=list(names), **options), npartitions=2
    )


@jobs
def test_channels_first(job):
    X = walks(20, 9, channels=2)
    single = [series.astype(np.float32) for series in RAGGED]
    for given, plain in [
        (chunked(turned(X), 7), X),
        (turned(X), X),
        (chunked(objects(list(turned(X))), 7), X),
        (chunked(objects(turned(single)), 1, 1), single),
        (turned(RAGGED), RAGGED),
    ]:
        assert_same(job(nd, given, channels_first=True), job(nf, plain))
        with pytest.raises(ValueError, match="channels_first=True"):
            job(nd, given)


@jobs
def test_a_chunk_may_have_more_channels_than_samples(job):
    X = sorted(RAGGED, key=len)
    assert len(X[0]) < 3
    assert_same(job(nd, chunked(objects(X), 1, 1)), job(nf, X))


@jobs
def test_padding(job):
    assert_same(job(nd, chunked(padded(RAGGED), 1, 7)), job(nf, RAGGED))
    with pytest.raises(ValueError, match="NaN"):
        job(nd, chunked(padded(RAGGED), 7), metric="euclidean")


def test_searching_with_channels_first_gaps_and_padding():
    series = np.ma.array(walk(200, channels=2))
    query = series.data[60:70].copy()
    series[63] = np.ma.masked
    wanted = nf.search(query, series.filled(np.nan), k=3).positions
    longer = padded([query, series.data[:12]])[0]
    for given in da.from_array(series.T, chunks=(1, 62)), series.T:
        assert_same(nd.search(longer.T, given, k=3, channels_first=True).positions, wanted)
        with pytest.raises(ValueError, match="channels_first=True"):
            nd.search(query.T, given)


MASKED = np.ma.masked_equal(TABLE, TABLE[13, 2])


@pytest.mark.parametrize(
    "X",
    [
        list(MASKED),
        da.from_array(MASKED, chunks=(7, 3)),
        da.from_array(MASKED, chunks=(7, 2)),
        da.concatenate([da.from_array(TABLE[:, :2]), da.from_array(MASKED[:, 2:])], axis=1),
        da.from_array(MASKED, chunks=(7, 2)).map_blocks(lambda part: part, meta=np.empty((0, 0))),
    ],
    ids=["rows", "whole rows", "cut rows", "masked in part", "undeclared"],
)
def test_masked_values_are_refused(X):
    for job in (*JOBS.values(), lambda on, X: on.pca(X), lambda on, X: on.kmeans(X, 2)):
        with pytest.raises(ValueError, match=r"(\[13, 2\]|series 13 has a masked value at \[2\])"):
            job(nd, X)


def test_masked_weights_are_refused():
    with pytest.raises(ValueError, match=r"weights has a masked value at \[13\]"):
        nd.kmeans(chunked(TABLE, 7), 2, weights=da.from_array(abs(MASKED[:, 2]), chunks=6))


def test_graphs(peer):
    weights = np.array([[0, 4, 1], [1, 0, 2], [1, 1, 0]])
    found = nd.shortest_paths(da.from_array(np.ma.masked_equal(weights, 1), chunks=2))
    assert_same(local(found.distances), nf.shortest_paths(weights, missing=1).distances)
    square = peer("pandas").DataFrame(weights, list("uvw"), list("uvw"))
    found = nd.shortest_paths(square.iloc[:, ::-1])
    assert_same(local(found.distances), nf.shortest_paths(weights).distances)
    with pytest.raises(ValueError, match="list of edges"):
        nd.shortest_paths(square.reset_index(drop=True))


def test_columns_are_matched_by_name(frame):
    A, B = frame(TABLE), frame(TABLE[:, ::-1], "cba")
    rows = B.compute()
    assert_same(local(nd.distances(A, B)), nf.distances(TABLE))
    assert_same(local(nd.neighbors(A, rows).indices)[:, 0], np.arange(20))
    assert nd.search(rows[5:11], A).distances.tolist() == [0]
    np.testing.assert_allclose(nd.pca(A).transform(rows), nf.pca(TABLE).scores, atol=1e-9)
    found = nd.kmeans(A, 3, init=rows[:3])
    assert_same(nf.assign(rows, found.centers), nf.kmeans(TABLE, 3, init=TABLE[:3]).labels)
    listed = objects([A.compute(), rows[:9], rows[9:]])
    wanted = nf.distances([TABLE, TABLE[:9], TABLE[9:]])
    assert_same(local(nd.distances(chunked(listed, 1))), wanted)
    with pytest.raises(ValueError, match="only Y has column 'z'"):
        nd.neighbors(A, frame(TABLE, "abz"))


def test_times_and_nulls_in_frames(peer, frame):
    timed = frame(TABLE)
    timed["c"] = timed["c"].astype("int64").astype("datetime64[s]")
    with pytest.raises(ValueError, match="durations in column 'c'"):
        nd.pca(timed)
    holed = TABLE.copy()
    holed[13, 2] = np.nan
    found = nd.search(TABLE[10:15], frame(holed, dtype="Float64"), k=2)
    assert_same(found.positions, nf.search(TABLE[10:15], holed, k=2).positions)
    with pytest.raises(ValueError, match="series 13 has NaN at position 2"):
        nd.neighbors(frame(holed))


def test_every_job_runs_with_query_planning(monkeypatch, peer):
    """Dask reads the setting once, as dask.array is imported."""
    peer("dask.dataframe")
    monkeypatch.setenv("DASK_ARRAY__QUERY_PLANNING", "True")
    run_python(
        """
        import sys
        sys.path.insert(0, sys.argv[1])
        import dask.dataframe as dd, pandas as pd
        from distributed_support import assert_agree, both, chunked, local, local_client, np, rng

        values = rng().random((30, 4))
        X, frame = chunked(values, 7, 9), dd.from_pandas(pd.DataFrame(values), npartitions=2)
        assert hasattr(X, "expr")
        with local_client(1):
            for condensed in False, True:
                found, wanted = both("distances", X, condensed=condensed)
                assert (local(found) == wanted).all()
            assert_agree("neighbors", frame, k=2)
            turned = chunked(values.reshape(10, 2, 6), 4)
            assert_agree("sample", turned, count=3, channels_first=True)
            assert_agree("search", values[:5, 0], X[:, 1], k=2)
            assert_agree("kmeans", X, 3, rounded=["inertia"])
            found, wanted = both("pca", X, k=2)
            assert np.allclose(local(found.scores), wanted.scores)
            found, wanted = both("shortest_paths", chunked(values[:4], 1))
            assert np.allclose(local(found.distances), wanted.distances)
        """,
        Path(__file__).parent,
    )
