"""nearfar.distributed refuses what one machine refuses, in the same words."""

import numpy as np
import pytest

import nearfar as nf
from distributed_support import assert_agree, chunked, da, local, local_client, nd, objects, rng
from support import ragged_walks, walks


@pytest.fixture(scope="module", autouse=True)
def client():
    with local_client(2) as client:
        yield client


# ---- Errors ----


def spoilt(value, shape=(30, 4), rows=(17, 25)):
    X = rng().random(shape)
    X[list(rows), -2] = value
    return chunked(X, 5, 6, 9, across=-(-shape[1] // 2))


GOOD = spoilt(0)
ERRORS = [
    ("distances", [spoilt(np.nan, rows=[17])], {}),
    ("distances", [GOOD, spoilt(np.inf, rows=[17])], {}),
    ("distances", [spoilt(np.nan, rows=[17])], {"condensed": True}),
    ("distances", [GOOD], {"condensed": True, "open_ends": True}),
    ("distances", [GOOD, GOOD[:, :3]], {"metric": "euclidean"}),
    ("distances", [GOOD[:, 0]], {}),
    ("distances", [GOOD[:0]], {}),
    ("distances", [GOOD * 1j], {}),
    ("neighbors", [spoilt(np.nan)], {}),
    ("neighbors", [GOOD, spoilt(np.inf)], {}),
    ("neighbors", [spoilt(1e200, rows=[17])], {}),
    ("neighbors", [GOOD], {"k": 30}),
    ("neighbors", [GOOD], {"k": 1.5}),
    ("neighbors", [GOOD], {"radios": 3}),
    ("neighbors", [chunked(objects([*ragged_walks(23, 9, np.float32), []]), 9)], {}),
    ("sample", [spoilt(np.nan)], {"count": 3}),
    ("sample", [spoilt(1e200)], {"count": 3}),
    ("sample", [GOOD], {"count": 3, "start": [4, 30]}),
    ("sample", [GOOD], {"count": 1, "start": [4, 5]}),
    ("sample", [GOOD], {}),
    ("search", [[np.nan, 1], GOOD[:, 0]], {}),
    ("search", [np.arange(31), GOOD[:, 0]], {}),
    ("search", [[1, 2], GOOD], {}),
    ("search", [[1, 2], GOOD[:, 0]], {"query_at": 29}),
    ("neighbors", [GOOD, chunked(objects([[1], [2, 3], [4], [5, None]]), 2)], {}),
    ("distances", [GOOD[:1], spoilt(1e200, rows=[17])], {}),
    ("kmeans", [spoilt(np.nan), 2], {}),
    ("kmeans", [spoilt(1e200), 2], {}),
    ("kmeans", [GOOD, 31], {}),
    ("kmeans", [GOOD, 2], {"weights": spoilt(-1)[:, 2]}),
    ("kmeans", [GOOD, 2], {"weights": np.zeros(30)}),
    ("kmeans", [GOOD, 2], {"weights": np.eye(30)[20]}),
    ("kmeans", [GOOD, 2], {"weights": np.ones(29)}),
    ("kmeans", [GOOD, 2], {"init": np.ones((2, 3))}),
    ("kmeans", [GOOD, 2], {"tol": -1}),
    ("kmeans", [GOOD, 2], {"radius": 1}),
    ("pca", [spoilt(np.inf)], {}),
    ("pca", [spoilt(np.nan, (30, 40))], {}),
    ("pca", [GOOD], {"k": 5}),
    ("pca", [GOOD], {"k": 1, "retain": 0.5}),
    ("shortest_paths", [spoilt(0, (30, 30))], {}),
    ("shortest_paths", [spoilt(1, (30, 30))], {"sources": [0, 1, 30]}),
    ("shortest_paths", [GOOD], {}),
]


@pytest.mark.parametrize(("job", "inputs", "options"), ERRORS)
def test_errors_are_those_of_one_machine(job, inputs, options):
    with pytest.raises((TypeError, ValueError)) as wanted:
        getattr(nf, job)(
            *(data.compute(scheduler="sync") if hasattr(data, "dask") else data for data in inputs),
            **options,
        )
    with pytest.raises(wanted.type) as found:
        local(getattr(nd, job)(*inputs, **options))
    assert str(found.value) == str(wanted.value)


def test_each_worker_takes_the_device():
    if nf.info()["gpus"]:
        device, problem = "cuda:99", "cannot use cuda:99"
    else:
        device, problem = "cuda", "cannot use cuda:0"
    for job, inputs in ("neighbors", [GOOD]), ("kmeans", [GOOD, 2]), ("pca", [GOOD]):
        with pytest.raises(RuntimeError, match=problem):
            getattr(nd, job)(*inputs, device=device)


# ---- Arrays that are not what they seem ----


@pytest.mark.parametrize(("job", "options"), [("neighbors", {"k": 2}), ("sample", {"count": 4})])
def test_byte_swapped_chunks(job, options):
    assert_agree(job, da.from_array(walks(30, 6).astype(">f4"), chunks=(10, 6)), **options)


@pytest.mark.parametrize(("job", "inputs"), [("neighbors", []), ("kmeans", [2]), ("pca", [])])
def test_chunks_of_another_type_than_declared(job, inputs):
    X = da.from_array(walks(30, 6), chunks=(10, 6)).map_blocks(np.copy, dtype=np.float32)
    with pytest.raises(ValueError, match=r"is float64 of shape .* declares float32"):
        getattr(nd, job)(X, *inputs)


def test_a_masked_value_is_named_in_the_whole_array():
    X = np.ma.array(walks(30, 6))
    X[17, 2] = np.ma.masked
    with pytest.raises(ValueError, match=r"masked value at \[17, 2\]"):
        nd.neighbors(da.from_array(X, chunks=(10, 6), asarray=False))


@pytest.mark.parametrize(
    ("odd", "error"),
    [([9], "series 9 has 2 channels, but series 8"), (range(8, 12), "series 8 has 2")],
)
def test_ragged_chunks_with_other_channels(odd, error):
    X = objects([np.ones((3 + at, 1 + (at in odd))) for at in range(12)])
    with pytest.raises(ValueError, match=error):
        nd.neighbors(da.from_array(X, chunks=4))


def test_a_failed_job_leaves_the_users_graph(client):
    graph = client.persist(da.from_array(1 - np.eye(8, k=1), chunks=-1) * 1)
    with pytest.raises(ValueError, match="missing"):
        nd.shortest_paths(graph)
    assert nd.shortest_paths(graph, missing=0).distances[0, 1].compute() == 2


def test_options_for_frames_are_refused_by_name():
    for job in lambda **given: nd.kmeans(GOOD, 2, **given), lambda **given: nd.pca(GOOD, **given):
        with pytest.raises(TypeError, match="columns does not apply over Dask"):
            job(columns=["a", "b"])
