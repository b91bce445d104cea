"""Cosine and dot, and reals of 16 bits, in the jobs over pairs."""

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, bfloat16, run_python, walks


def unit(X):
    X = np.asarray(X, np.longdouble)
    X = X / abs(X).max(axis=1, keepdims=True)
    return X / np.sqrt((X * X).sum(axis=1, keepdims=True))


def cosine(X, Y):
    return (np.square(unit(X)[:, None] - unit(Y)).sum(axis=2) / 2).astype(np.float64)


def hard(kind, count, width, dtype):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(count, width))
    return {
        "normal": noise,
        "near copies": noise[rng.integers(0, 20, count)] + 1e-5 * noise,
        "offset": 1e3 + noise,
        "ties": rng.choice([-1, 1, 2], (count, width)) * rng.choice([1, 3], (count, 1)),
    }[kind].astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_cosine_of_plain_directions_is_exact(device, dtype):
    X = np.array([[3, 0], [0, 7], [-49, 0], [1, 3], [5, 15]], dtype)
    found = nf.distances(X, metric="cosine", device=device)
    assert_same(found[0, :3], np.array([0, 1, 2], dtype))
    assert found[3, 4] == 0
    assert nf.dtw(X[0], X[1], metric="cosine", device=device) == 1
    assert nf.align(X[0], X[2], metric="cosine").distance == 2


@pytest.mark.parametrize(("dtype", "size"), [(np.float32, 1e35), (np.float64, 1e300)])
def test_cosine_takes_any_norm(device, dtype, size):
    X = (walks(30, 70) * np.geomspace(1 / size, size, 30)[:, None]).astype(dtype)
    found = nf.distances(X[:9], X, metric="cosine", device=device)
    np.testing.assert_allclose(found, cosine(X[:9], X), rtol=100 * np.finfo(dtype).eps)


def test_cosine_keeps_its_digits_among_near_copies(device):
    X = walks(1, 100) + 1e-7 * walks(20, 100, seed=1)
    found = nf.distances(X, metric="cosine", device=device)
    np.testing.assert_allclose(found, cosine(X, X), rtol=1e-7)


def test_channels_are_one_vector(device):
    X = walks(9, 6, channels=2)
    for metric in "cosine", "dot":
        flat = nf.distances(X.reshape(9, -1), metric=metric)
        assert_same(nf.distances(X, metric=metric, device=device), flat)


def test_dot(device):
    X = np.random.default_rng(0).integers(-9, 9, (50, 300)).astype(np.float32)
    X[3] = 0
    assert_same(nf.distances(X, metric="dot", device=device), -(X @ X.T))
    assert_same(nf.distances(X[:1], X, metric="dot", device=device), -(X[:1] @ X.T))
    condensed = nf.distances(X, metric="dot", condensed=True, device=device)
    assert_same(condensed, -(X @ X.T)[np.triu_indices(50, 1)])
    tiny = nf.neighbors(X[:5] * 2.0**-140, X * 2.0**-20, k=4, metric="dot", device=device)
    assert_same(tiny.indices, np.argsort(-(X[:5] @ X.T), kind="stable")[:, :4])


@pytest.mark.parametrize("metric", ["cosine", "dot"])
@pytest.mark.parametrize("kind", ["normal", "near copies", "offset", "ties"])
@pytest.mark.parametrize(("width", "dtype"), [(3, np.float64), (48, np.float32)])
def test_neighbors_are_those_of_the_matrix(device, metric, kind, width, dtype):
    X = hard(kind, 2500, width, dtype)
    matrix = nf.distances(X, metric=metric, device="cpu")
    for Y, limit in (X, None), (None, None), (None, 600_000):
        if Y is None:
            np.fill_diagonal(matrix, np.inf)
        found = nf.neighbors(X, Y, k=5, metric=metric, device=device, memory_limit=limit)
        assert_same(found.indices, np.argsort(matrix, kind="stable")[:, :5])
        assert_same(found.distances, np.sort(matrix)[:, :5])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", ["normal", "near copies", "offset", "ties", "norms", "opposed"])
def test_the_gemm_filter_changes_no_product(device, ran, kind, dtype):
    Y = hard(kind.replace("norms", "normal").replace("opposed", "offset"), 30_000, 96, dtype)
    if kind == "norms":
        Y *= np.exp(3 * walks(len(Y), 1, dtype))
    X = Y[: 100 if device == "cpu" else 2000] * (-1 if kind == "opposed" else 1)
    found = nf.neighbors(X, Y, k=5, metric="dot", device=device)
    assert "the GEMM filter" in ran()
    matrix = nf.distances(X[:100], Y, metric="dot", device="cpu")
    assert_same(found.indices[:100], np.argsort(matrix, kind="stable")[:, :5])
    assert_same(found.distances[:100], np.sort(matrix)[:, :5])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "dot"])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_the_shortlist_changes_no_neighbour(ran, metric, dtype):
    Y = hard("normal", 20_003, 37, np.float64)
    # Rows that differ from the queries, and from each other, in their last digits.
    Y[::97] = Y[-1] * (1 + np.finfo(dtype).eps * hard("normal", len(Y[::97]), 37, np.float64))
    Y = Y.astype(dtype)
    for X in Y[-1:], Y[-5:]:
        found = nf.neighbors(X, Y, k=20, metric=metric, device="cpu")
        assert "a shortlist" in ran()
        matrix = nf.distances(X, Y, metric=metric, device="cpu")
        assert_same(found.indices, np.argsort(matrix, kind="stable")[:, :20])
        assert_same(found.distances, np.sort(matrix)[:, :20])


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("metric", "dtype"),
    [("euclidean", "float16"), ("cosine", "bfloat16"), ("cosine", "float32"), ("dot", "float64")],
)
@pytest.mark.parametrize("width", [37, 264])
def test_the_shortlist_of_a_table_on_the_gpu(ran, peer, metric, dtype, width):
    torch = peer("torch")
    Y = hard("normal", 9_000_000 // width, width, np.float64)
    Y[::977] = Y[-1] * (1 + 1e-3 * hard("normal", len(Y[::977]), width, np.float64))
    Y = torch.tensor(Y, device="cuda").to(getattr(torch, dtype))
    for X in Y[-1:], Y[-9:]:
        found = nf.neighbors(X, Y, k=20, metric=metric)
        assert "a shortlist" in ran()
        wanted = nf.distances(X, Y, metric=metric).sort(stable=True)
        assert torch.equal(found.indices, wanted.indices[:, :20])
        assert torch.equal(found.distances, wanted.values[:, :20])
    Y[777, 5] = np.nan
    with pytest.raises(ValueError, match="Y: series 777"):
        nf.neighbors(Y[:1], Y, metric=metric)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "dot"])
@pytest.mark.parametrize("size", [np.nan, np.inf, 0, 1e-30, 1e17])
def test_the_shortlist_misses_no_unusual_row(metric, size):
    Y = hard("normal", 20_000, 37, np.float32)
    X, Y[777] = Y[777:778].copy(), Y[777] * size
    if not np.isfinite(size) or (size, metric) == (0, "cosine"):
        with pytest.raises(ValueError, match="Y: series 777"):
            nf.neighbors(X, Y, metric=metric)
    else:
        wanted = nf.distances(X, Y, metric=metric).argmin()
        assert nf.neighbors(X, Y, metric=metric).indices.item() == wanted


def test_cosine_is_pruned(ran):
    nf.neighbors(hard("normal", 3000, 3, np.float32), metric="cosine", device="cpu")
    nf.neighbors(hard("normal", 3000, 48, np.float32), metric="cosine", device="cpu")
    assert {"the k-d tree", "the GEMM filter"} <= ran()


@pytest.mark.parametrize("kind", ["normal", "near copies", "ties"])
def test_sample_under_cosine(device, kind):
    X = hard(kind, 400, 4, np.float32)
    matrix, picks = nf.distances(X, metric="cosine"), [0]
    while (scores := matrix[picks].min(axis=0)).max() >= 0.05:
        picks.append(int(scores.argmax()))
    found = nf.sample(X, threshold=0.05, rule="maxmin", metric="cosine", device=device)
    assert found.indices.tolist() == picks
    assert found.distances[-1] == matrix[picks[:-1], picks[-1]].min()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("width", [5, 300])
@pytest.mark.parametrize("parts", [1, 3])
def test_embed_under_cosine(peer, device, width, parts):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(240, width)) + 30 * rng.normal(size=(parts, width)).repeat(240 // parts, 0)
    X *= rng.uniform(1, 9, (240, 1))
    wanted = peer("sklearn.manifold").Isomap(n_neighbors=6, metric="cosine").fit(X).dist_matrix_
    found = nf.embed(X, neighbors=6, metric="cosine", geodesics=True, device=device)
    np.testing.assert_allclose(found.geodesics, wanted, rtol=1e-7)


def test_errors_name_their_place(device):
    X = walks(300, 4)
    zero, nan = X.copy(), X.copy()
    zero[[217, 250]], nan[31, 3] = 0, np.nan
    jobs = nf.distances, nf.neighbors, nf.embed, lambda X, **more: nf.sample(X, count=2, **more)
    for job in jobs:
        with pytest.raises(ValueError, match="X: series 217 is all zeros"):
            job(zero, metric="cosine", device=device)
        with pytest.raises(ValueError, match="X: series 31 has NaN at position 3"):
            job(nan, metric="cosine", device=device)
    with pytest.raises(ValueError, match="Y: series 217 is all zeros"):
        nf.neighbors(X, zero.astype(np.float32), metric="cosine", device=device)
    for bad in nan, np.nan_to_num(nan, nan=np.inf).astype(np.float32):
        with pytest.raises(ValueError, match=r"Y: series 31 has \w+ at position 3"):
            nf.neighbors(X.astype(bad.dtype), bad, metric="cosine", device=device)
    for metric in "cosine", "dot":
        with pytest.raises(ValueError, match=f"{metric} metric needs equal .* 4 .* of Y has 3"):
            nf.neighbors(X, X[:, :3], metric=metric, device=device)
    with pytest.raises(ValueError, match="Y has values so large that inner products may overflow"):
        nf.neighbors(X * 1e100, X * 1e250, metric="dot", device=device)


@pytest.mark.parametrize("metric", ["cosine", "dot"])
@pytest.mark.parametrize(
    "option",
    [{"radius": 1}, {"penalty": 1}, {"normalize": "z"}, {"cost": "absolute"}, {"open_ends": True}],
)
def test_other_options_are_refused(metric, option):
    with pytest.raises(ValueError, match=f"{next(iter(option))}.* does not apply to .* {metric}"):
        nf.distances(walks(3, 4), metric=metric, **option)


def test_dot_is_no_distance():
    X = walks(20, 4)
    for job, arguments in (nf.embed, [X]), (nf.align, X[:2]):
        with pytest.raises(ValueError, match="not a distance"):
            job(*arguments, metric="dot")
    with pytest.raises(ValueError, match=r"sample cannot take .*dot"):
        nf.sample(X, count=2, metric="dot")


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "dot"])
@pytest.mark.parametrize("kind", ["float16", "bfloat16"])
def test_16_bits_give_the_results_of_float32(device, metric, kind):
    half = walks(700, 40).astype(np.float16)
    half, X = (half, half.astype(np.float32)) if kind == "float16" else bfloat16(half)
    options = {"metric": metric, "device": device}
    assert_same(
        nf.distances(half[:9, ::2], half[:, ::2], **options),
        nf.distances(X[:9, ::2], X[:, ::2], **options),
    )
    assert_same(nf.distances(list(half[:9]), X, **options), nf.distances(X[:9], X, **options))
    assert_same(
        nf.neighbors(half, k=3, **options).distances, nf.neighbors(X, k=3, **options).distances
    )
    assert nf.distances(half[:2], X.astype(np.float64), **options).dtype == np.float64
    if metric != "dot":
        assert_same(
            nf.sample(half, count=9, **options).distances,
            nf.sample(X, count=9, **options).distances,
        )
        assert_same(
            nf.embed(half[:90], neighbors=30, **options).coordinates,
            nf.embed(X[:90], neighbors=30, **options).coordinates,
        )


def test_every_float16_is_read_as_numpy_reads_it(device):
    values = np.arange(1 << 16).astype(np.uint16).view(np.float16)
    finite = values[np.isfinite(values), None]
    for dtype in np.float32, np.float64:
        found = nf.distances(finite, -np.ones((1, 1), dtype), metric="dot", device=device)
        assert_same(found, finite.astype(dtype))


@pytest.mark.parametrize("library", ["torch", "ml_dtypes"])
def test_bfloat16_of_other_libraries(library):
    module, (_, X) = pytest.importorskip(library), bfloat16(walks(50, 8))
    half = module.from_numpy(X).bfloat16() if library == "torch" else X.astype(module.bfloat16)
    assert_same(nf.distances(half, metric="cosine"), nf.distances(X, metric="cosine"))
    assert_same(nf.kmeans(half, 3).centers, nf.kmeans(X, 3).centers)


@pytest.mark.parametrize(
    "call",
    [
        "nf.neighbors(X[:60], X, metric='cosine', device='cpu').distances",
        "nf.neighbors(X, X[:60], metric='euclidean', device='cpu').distances",
        "nf.kmeans(X, 3, max_iter=2, metric='cosine', device='cpu').centers",
        "nf.kmeans(X, 3, max_iter=2, scale=True, device='cpu').centers",
    ],
)
def test_a_large_table_is_not_copied(call):
    output = run_python(f"""
        import resource
        import numpy as np
        import nearfar as nf
        X = np.tile(np.random.default_rng(0).normal(size=(1001, 256)).astype(np.float16), (128, 1))
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        found = {call}
        print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 / X.nbytes)
        X = X.astype(np.float32)
        assert np.array_equal(found, {call})
    """)
    assert float(output) < 1
