"""nearfar.distributed gives what one machine gives, however the input is cut."""

import inspect
import pickle
from pathlib import Path

import numpy as np
import pytest

import nearfar as nf
from distributed_support import (
    assert_agree,
    both,
    chunked,
    da,
    local,
    local_client,
    nd,
    objects,
    rng,
)
from support import assert_same, ragged_walks, walk, walks


@pytest.fixture(scope="module", autouse=True)
def client():
    with local_client(2) as client:
        yield client


def few_values(*shape):
    """Full of ties."""
    return rng().integers(0, 3, shape).astype(np.float32)


def test_the_signatures_are_those_of_one_machine():
    for job in nd.__all__:
        plain = inspect.unwrap(nf.barcodes.demux_files if job == "demux" else getattr(nf, job))
        ours, theirs = (inspect.signature(call).parameters for call in (getattr(nd, job), plain))
        assert [(p.name, p.kind, p.default) for p in ours.values()] == [
            (p.name, p.kind, p.default) for p in theirs.values()
        ]


def test_the_manuals_example_runs():
    page = Path(__file__).resolve().parents[2] / "docs" / "distributed.md"
    names = {}
    exec(page.read_text().split("```python")[2].split("```")[0], names)
    assert isinstance(names["near"].indices, da.Array)


@pytest.mark.parametrize(
    "options",
    [{}, {"k": 3, "normalize": None}, {"side": "left"}, {"other": walk(700, seed=1), "k": 2}],
    ids=["plain", "k", "left", "join"],
)
def test_matrix_profile(options):
    series = np.concatenate([walk(2000), np.zeros(300), np.resize(walk(17), 600), [np.nan] * 5])
    found, wanted = both("matrix_profile", chunked(series, 900, 7), 20, **options)
    for ours, theirs in (found, wanted), (found.append(walk(30)), wanted.append(walk(30))):
        assert_same(ours.indices, theirs.indices)
        assert_same(ours.distances, theirs.distances)
    with pytest.raises(ValueError, match="too long: m is 9000"):
        nd.matrix_profile(series, 9000, **options)


# ---- Distances and neighbours ----

RAGGED = objects(ragged_walks(23, 9, np.float32))
MIXED = objects([*RAGGED[:22], np.arange(4.0)])
LONGER = objects([walk(5 + at % 9, at, channels=2) for at in range(23)])
PAIRS = {
    "ties": ([chunked(few_values(40, 3), 1, 0, 17, 2)], {}),
    "channels": (
        [chunked(walks(25, 8, channels=2), 9, 1, across=2)[:, :4]],
        {"cost": "absolute", "penalty": 0.5, "normalize": "z", "radius": 1},
    ),
    "open": ([chunked(few_values(20, 5), 7, 3)], {"open_ends": True, "root": False}),
    "two": ([chunked(few_values(9, 4), 1, 5), chunked(walks(30, 6).astype(np.int16), 2, 11)], {}),
    "local": ([few_values(5, 4), chunked(few_values(30, 4), 3, 3)], {"metric": "euclidean"}),
    "cosine": ([chunked(few_values(40, 3) + 1, 1, 0, 17)], {"metric": "cosine"}),
    "dot": ([chunked(few_values(40, 3).astype(np.float16) - 1, 9, 17)], {"metric": "dot"}),
    "ragged": ([chunked(RAGGED, 1, 9)], {}),
    "mixed": ([chunked(MIXED, 4, 9)], {}),
    "list": ([list(RAGGED[:3]), chunked(RAGGED, 9)], {}),
    "share": ([chunked(LONGER, 1, 9)], {"metric": "erp", "radius": "20%", "derivative": True}),
    "soft": ([chunked(walks(20, 6), 7)], {"metric": "soft-dtw"}),
    "slopes": ([chunked(walks(20, 30), 7)], {"metric": "wdtw", "itakura": 1.37}),
    "audio": (
        [chunked(walks(5, 4, channels=2), 2), chunked(LONGER, 1, 9)],
        {"cost": "cosine", "step": "asymmetric", "open_ends": True},
    ),
}


@pytest.mark.parametrize("case", PAIRS)
def test_distances_and_neighbours(case, device):
    inputs, options = PAIRS[case]
    found, wanted = both("distances", *inputs, device=device, **options)
    assert found.dtype == wanted.dtype
    assert_same(found.compute(), wanted)
    near = assert_agree("neighbors", *inputs, k=12, device=device, **options)
    assert isinstance(near.indices, da.Array)


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "twe", "metric_params": {"nu": 0.1}},
        {"metric": "lcss", "derivative": True},
        {"metric": "adtw", "radius": "20%"},
        {"cost": "cosine", "step": "symmetric2"},
    ],
    ids=str,
)
def test_picks_and_pairs_under_the_other_measures(options):
    X = chunked(LONGER, 1, 9)
    limit = float(np.median(nf.distances(LONGER, **options)))
    assert_agree("sample", X, count=6, **options)
    assert len(assert_agree("pairs", X, max_distance=limit, **options).first) > 0


@pytest.mark.parametrize(
    ("job", "options", "said"),
    [
        ("sample", {"count": 3, "metric": "soft-dtw"}, "can be negative"),
        ("sample", {"count": 3, "itakura": 2}, "symmetric"),
        ("pairs", {"max_distance": 3, "itakura": 2}, "symmetric"),
        ("distances", {"condensed": True, "itakura": 2}, "symmetric"),
        ("neighbors", {"k": 5, "step": "asymmetric"}, "no path from series 0"),
    ],
)
def test_a_measure_is_refused_as_on_one_machine(job, options, said):
    X = objects([walk(n, at) for at, n in enumerate([8] * 3 + [20] * 3)])
    for side, data in (nf, X), (nd, chunked(X, 3)):
        with pytest.raises(ValueError, match=said):
            local(getattr(side, job)(data, **options))


@pytest.mark.parametrize("sizes", [(1,), (1, 1), (1, 0, 150, 8, 1)])
def test_condensed(sizes):
    found, wanted = both("distances", chunked(walks(sum(sizes), 5), *sizes[:-1]), condensed=True)
    assert found.shape == wanted.shape
    assert_same(found.compute(), wanted)


def test_distances_are_lazy():
    found = nd.distances(da.zeros((10**5, 50), chunks=(50_000, 50)))
    assert found.shape == (10**5, 10**5)
    assert np.prod(found.chunksize) * 8 <= 128 << 20
    assert_same(found[-1, :2].shape, (2,))


@pytest.mark.parametrize("radius", [3, None])
def test_neighbours_that_are_pruned(radius, device, ran):
    X = np.repeat(walks(700, 64, np.float32).round(), 2, axis=0)[rng().permutation(1400)]
    assert_agree("neighbors", chunked(X, 300, 600), k=3, radius=radius, device=device)
    assert "lower bounds" in ran() or (device, radius) == ("cuda", None)


def test_unknown_chunk_sizes_and_very_many_chunks():
    X = da.from_array(few_values(34, 3), chunks=(1, 3))
    assert_agree("neighbors", X[:2][X[:2, 0] > 0], X, k=33)


# ---- Sampling ----


@pytest.mark.parametrize(
    "options",
    [
        {"count": 40},
        {"threshold": 3.2, "cost": "absolute"},
        {"threshold": 1.5, "rule": "maxmin", "start": [150, 3, 77]},
        {"threshold": 2.5, "start": [150, 3, 77], "normalize": "z", "metric": "euclidean"},
        {"count": 5, "rule": "chain", "radius": 1},
        {"count": 2, "start": [9, 0]},
    ],
)
@pytest.mark.parametrize("moves", [False, True])
def test_sample(options, moves, device, monkeypatch):
    monkeypatch.setattr(nd._sample, "TINY_BYTES", 0)
    monkeypatch.setattr(nd._sample, "SMALL_BYTES", 10**6 * moves)
    monkeypatch.setattr(nd._sample, "ROUNDS_REMEMBERED", 3)
    monkeypatch.setattr(nd._sample, "ROWS_A_LEADER", 4)
    monkeypatch.setattr(nd._sample, "MESSAGE_BYTES", 600)
    X = chunked(few_values(200, 6), 1, 0, 90)
    assert_agree("sample", X, device=device, **options)


def test_sample_takes_all_of_a_ragged_collection():
    with pytest.warns(UserWarning, match="count is 30, but there are only 23 series"):
        assert_agree("sample", chunked(MIXED, 4, 9), count=30)


def test_max_min_takes_many_picks_a_round():
    rounds = []
    X = chunked(rng().random((40_000, 4)), 15_000)
    found = nd.sample(X, count=500, metric="euclidean", progress=lambda *at: rounds.append(at))
    assert_same(found.indices, nf.sample(local(X), count=500, metric="euclidean").indices)
    assert rounds[-1] == (500, 500, "picks")
    assert len(rounds) < 60


# ---- Search ----


def gappy(length, channels=None):
    series = walk(length, channels=channels)
    series[[50, 400]] = np.nan
    return series


@pytest.mark.parametrize(
    ("series", "options"),
    [
        (gappy(600), {}),
        (gappy(600), {"k": 500, "exclusion": 40}),
        (gappy(600), {"k": 6, "query_at": 100, "normalize": "mean"}),
        (gappy(600).astype(np.float32), {"max_distance": 4, "exclusion": 0}),
        (gappy(600, 2), {"k": 9, "metric": "dtw", "radius": 2, "normalize": None}),
        # Each match bars the next border's best, whichever way the chain runs.
        (np.zeros(9000), {"max_distance": 0, "exclusion": 7}),
        (np.arange(9000.0), {"max_distance": np.inf, "normalize": None}),
        (np.arange(9000.0)[::-1] ** 2, {"k": 3000, "normalize": None, "exclusion": 4}),
        (walk(30_000), {"max_distance": 6}),
    ],
)
def test_search(series, options, device):
    sizes = 3, 0, 99, 1, 1, 2, 5, 9, 40, len(series) // 3, len(series) // 3, 4
    pieces = chunked(series, *sizes, len(series) - sum(sizes) - 10)
    found = assert_agree("search", series[100:120], pieces, device=device, **options)
    assert len(found.positions) > 0


# ---- k-means ----


def blobs(rows=900, columns=3):
    return rng().normal(size=(rows, columns)) + 6 * rng().normal(size=(30, columns)).repeat(
        rows // 30, axis=0
    )


def some_weights():
    weights = rng().random(900) * (rng().random(900) > 0.3)
    weights[:301] = weights[-20:] = 0
    return weights


SPLIT = np.float32([-1e4, -1e4 + 1, 1e4, 1e4 + 1]).repeat(225)[:, None]
KMEANS = {
    "seeded": (blobs(), 5, {"seed": 3, "metric": "euclidean", "tol": 0.01}),
    "wide": (blobs(columns=20).astype(np.float32), 4, {"max_iter": 3, "seed": 2**64 - 1}),
    "runs": (blobs(), 3, {"init": "random", "n_init": 3, "max_iter": 2}),
    "weights": (blobs(), 4, {"weights": chunked(some_weights(), 500), "max_iter": 3}),
    "skewed": (
        blobs(),
        3,
        {
            "weights": 0.5 ** (20 * (np.arange(900) % 9) + 40 * (np.arange(900) > 2)),
            "init": "random",
            "max_iter": 0,
        },
    ),
    "refined": (blobs(), 3, {"init": blobs()[:3], "refine": True, "tol": 0.1}),
    "offset": ((blobs() * 0.003 + 40.75).astype(np.float32), 4, {"max_iter": 3}),
    "split": (SPLIT + np.float32(rng().normal(0, 0.05, (900, 1))), 4, {}),
    "huge": ((blobs() * 1e19).astype(np.float32), 3, {"max_iter": 2}),
    "empty": (few_values(900, 2), 7, {"init": np.full((7, 2), 9), "weights": some_weights()}),
    "streamed": (blobs(9000, 8).astype(np.int32), 3, {"memory_limit": 3e5, "max_iter": 2}),
}


@pytest.mark.parametrize("case", KMEANS)
def test_kmeans(case, device, monkeypatch):
    monkeypatch.setattr(nd._cluster, "LARGE_BYTES", 1000)  # as the wide case's centres are
    X, k, options = KMEANS[case]
    pieces = chunked(X, 1, 0, 300, across=-(-X.shape[1] // (1 + (case == "wide"))))
    found = assert_agree("kmeans", pieces, k, rounded=["inertia"], device=device, **options)
    assert isinstance(found.labels, da.Array)


def test_kmeans_skips_rows_by_a_memo(ran):
    X = rng().normal(size=(500, 5))
    plans = []

    def keep_plan(table, plan, centers, sums):
        plans.append(plan.copy())
        return on_workers(table, plan, centers, sums)

    on_workers = nd._kmeans._Table.sums
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nd._kmeans._Table, "sums", keep_plan)
        nd.kmeans(chunked(X, 200), 4, init=X[:4], max_iter=1)
    ran()

    def sums_by(memo, centers):
        return nd._kmeans._sums(X, 0, None, memo, (plans[0], centers), {"device": "cpu"})

    kept, fresh = (nd._kmeans._Memo(X, 0, None, {}) for _ in range(2))
    wanted = sums_by(fresh, X[:4] + 0.1)
    sums_by(kept, X[:4])
    assert "the bounds of an earlier pass" not in ran()
    assert_same(sums_by(kept, X[:4] + 0.1), wanted)
    assert "the bounds of an earlier pass" in ran()
    assert_same(sums_by(kept, X[:4] + 0.1), wanted)
    ran()
    assert_same(sums_by(pickle.loads(pickle.dumps(kept)), X[:4] + 0.1), wanted)
    assert "the bounds of an earlier pass" not in ran()


def test_kmeans_refuses_dtw_with_a_way_out():
    with pytest.raises(ValueError, match=r"one machine only.*neighbors\(X, centers\)"):
        nd.kmeans(chunked(blobs(), 9), 2, metric="dtw")


def test_kmeans_with_too_few_distinct_rows():
    X = chunked(np.array([[4], [2], [2], [3], [4]]), 1, 1, 1)
    assert assert_agree("kmeans", X, 3, init=[[5], [2], [0]]).inertia == 0
    with pytest.warns(UserWarning, match="k is 4, but X has only 3 distinct rows") as caught:
        nd.kmeans(X, 4)
    assert [warning.filename for warning in caught] == [__file__]


# ---- PCA ----


def normal(rows, scales):
    return rng().normal(size=(rows, len(scales))) * scales


def collinear():
    turn = np.linalg.qr(rng().normal(size=(6, 6)))[0]
    return normal(500, np.logspace(0, -7, 6)) @ turn


PCA = {
    "large mean": (normal(500, [3, 2, 1]) + 1.7e9, {}, 1e-12),
    "float32": ((normal(500, [3, 2, 1]) + 1e4).astype(np.float32), {"k": 2}, 1e-6),
    "ten decades": (normal(500, np.logspace(5, -5, 8)), {"whiten": True}, 1e-12),
    "by Jacobi": (normal(500, np.logspace(-5, 5, 8)), {"solver": "jacobi"}, 1e-12),
    "through QR": (collinear(), {"whiten": True}, 1e-7),
    "scaled": (normal(500, [1e9, 0, 1, 2]) + 5, {"scale": True, "retain": 0.9}, 1e-12),
    "not centred": (few_values(500, 4).astype(np.int8), {"center": False}, 1e-12),
    "wide": (normal(20, np.linspace(1, 3, 90)) + 1e6, {"k": 5}, 1e-12),
    "wide decades": (normal(20, rng().permutation(np.logspace(5, -10, 30))), {"k": 19}, 1e-8),
}


@pytest.mark.parametrize("case", PCA)
def test_pca(case, device):
    X, options, error = PCA[case]
    pieces = chunked(X, 1, 0, 2, *[1] * (8 if case == "through QR" else 0), across=X.shape[1] // 2)
    found, wanted = both("pca", pieces, device=device, **options)
    for name in ("variances", "variance_ratios", "mean", "scale"):
        spread = X.std() if name == "mean" else 0
        np.testing.assert_allclose(
            getattr(found, name), getattr(wanted, name), error, error * spread
        )
    assert found.components.dtype == found.scores.dtype == wanted.scores.dtype
    np.testing.assert_allclose(found.components, wanted.components, atol=100 * error)
    sizes = wanted.scores.std(axis=0)
    np.testing.assert_allclose(
        found.scores.compute() / sizes, wanted.scores / sizes, atol=1e3 * error
    )


# ---- Shortest paths ----


def roads():
    return np.where(rng().random((40, 40)) < 0.1, rng().integers(1, 99, (40, 40)), 0)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "dijkstra"},
        {"method": "floyd-warshall", "directed": False},
        {"sources": [7, 39, 7], "unweighted": True},
        {"targets": [20, 3], "max_distance": 1e6},
    ],
)
def test_shortest_paths(options, device, monkeypatch):
    monkeypatch.setattr(nd._paths, "PART_BYTES", 3000)
    graph = chunked(roads().astype(np.float32), 1, 12, across=25)
    options = {"missing": 0, "predecessors": True, "device": device, **options}
    found, wanted = both("shortest_paths", graph, **options)
    assert_same(found.distances.compute(), wanted.distances)
    assert_same(found.sources, wanted.sources)
    assert found.method == wanted.method or "method" not in options
    route = found.path(7, 20)
    assert (route[0], route[-1]) == (7, 20)
    assert found.distances.numblocks[0] > 1 or wanted.method == "floyd-warshall"


def test_shortest_paths_of_a_sparse_matrix():
    graph = pytest.importorskip("scipy.sparse").csr_array(roads())
    found, wanted = both("shortest_paths", graph)
    assert_same(found.distances.compute(), wanted.distances)
    assert found.predecessors is None


# ---- Devices ----


@pytest.mark.gpu
def test_chunks_on_the_gpu_give_results_there():
    cupy = pytest.importorskip("cupy")
    X = walks(600, 12, np.float32)
    there = chunked(X, 1, 280).map_blocks(cupy.asarray)
    graph = chunked(roads(), 9).map_blocks(cupy.asarray)
    weights = np.arange(600) % 3
    for found, wanted in (
        (nd.distances(there), nf.distances(X)),
        (nd.distances(there, condensed=True), nf.distances(X, condensed=True)),
        (nd.neighbors(there, k=4).indices, nf.neighbors(X, k=4).indices),
        (
            nd.kmeans(there, 3, weights=cupy.asarray(weights)).labels,
            nf.kmeans(X, 3, weights=weights).labels,
        ),
        (nd.kmeans(there, 3, init=X[[0, 0, 0]]).labels, nf.kmeans(X, 3, init=X[[0, 0, 0]]).labels),
        (nd.pca(there, k=2).scores, nf.pca(X, k=2).scores),
        (nd.pca(there.T, k=2).scores, nf.pca(X.T, k=2).scores),
        (
            nd.shortest_paths(graph, missing=0).distances,
            nf.shortest_paths(roads(), missing=0).distances,
        ),
    ):
        assert isinstance(found._meta, cupy.ndarray)
        np.testing.assert_allclose(found.compute().get(), wanted, atol=1e-4)
    assert_same(nd.sample(there, count=9).indices, nf.sample(X, count=9).indices)
    found = nd.search(X[:9, 0], there[:, 0], k=5)
    assert_same(found.positions, nf.search(X[:9, 0], X[:, 0], k=5).positions)


def test_a_table_of_zeros_gets_labels(device):
    assert_agree("kmeans", chunked(np.zeros((4, 2)), 1), 1, device=device)
    assert nf.assign(np.zeros((2, 2)), np.zeros((2, 2)), device=device).tolist() == [0, 0]


# ---- Cosine, scaled columns and 16 bits ----


@pytest.mark.parametrize("dtype", [np.float16, np.float64])
def test_cosine(device, dtype):
    X, options = chunked(walks(300, 6, dtype), 1, 120, 90), {"metric": "cosine", "device": device}
    assert_agree("sample", X, count=20, **options)
    assert_agree("sample", X, threshold=0.1, **options)
    assert_agree("kmeans", X, 5, refine=True, rounded=["inertia"], **options)
    assert_agree("kmeans", X, 5, rounded=["inertia"], device=device)


@pytest.mark.parametrize("weights", [None, np.arange(300) // 150 * 0.3])
def test_scaled_kmeans(device, weights):
    values = walks(300, 4) * [1, 1e4, 1e-3, 0] + 7.1
    options = {"init": values[:5], "weights": weights, "scale": True, "device": device}
    rounded = ["centers", "inertia", "mean", "scale"]
    found = assert_agree("kmeans", chunked(values, 1, 120, 90), 5, rounded=rounded, **options)
    assert_same(found.assign(values), found.labels.compute())


def test_a_zero_vector_is_named_in_the_whole_array():
    X = chunked(walks(300, 6) * (np.arange(300) != 222)[:, None], 100, 100)
    for job, terms in ("neighbors", {}), ("sample", {"count": 3}), ("kmeans", {"k": 3}):
        with pytest.raises(ValueError, match=r"X: (series|row) 222 is all zeros"):
            getattr(nd, job)(X, metric="cosine", **terms)
    with pytest.raises(ValueError, match="X: series 222 is all zeros"):
        nd.distances(X, metric="cosine").compute()
