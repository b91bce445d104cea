"""PCA: against scikit-learn, on inputs that other tools get wrong, and its errors."""

import csv
import pickle

import numpy as np
import pytest

import nearfar as nf
from support import assert_same

every_solver = pytest.mark.parametrize("solver", ["auto", "direct", "jacobi"])
accurate_solvers = pytest.mark.parametrize("solver", ["auto", "jacobi"])
FIELDS = ("scores", "components", "variances", "variance_ratios", "mean", "scale")


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def with_singular_values(rows, columns, values):
    """A centred table that has them."""
    left = normal(rows, len(values))
    U = np.linalg.qr(left - left.mean(axis=0))[0]
    return (U * values) @ np.linalg.qr(normal(columns, len(values), seed=1))[0].T


def assert_sound(found):
    for field in FIELDS:
        assert np.isfinite(getattr(found, field)).all()
    components = found.components.astype(float)
    eps = np.finfo(found.components.dtype).eps
    assert np.abs(components @ components.T - np.eye(len(components))).max() < 100 * eps
    assert (found.variances >= 0).all()
    assert (np.diff(found.variances) <= 0).all()
    for row in components:
        assert row[np.abs(row) >= (1 - 1e-4) * np.abs(row).max()][0] > 0


def read_table(folder, name):
    if name == "iris":
        rows, columns, *values = (folder / "iris_stndardized").read_text().split()
        return np.array(values, float).reshape(int(rows), int(columns))
    if name == "digits":
        return np.loadtxt(folder / "digits.csv.gz", delimiter=",")[:, :-1]
    endings = {"penguins": ("_mm", "_g"), "airports": ("itude",)}[name]
    with (folder / f"{name}.csv").open(newline="") as file:
        cells = [[row[key] for key in row if key.endswith(endings)] for row in csv.DictReader(file)]
    return np.array([row for row in cells if "NA" not in row], float)


@every_solver
@pytest.mark.parametrize("name", ["iris", "digits", "penguins", "airports"])
def test_real_tables_agree_with_scikit_learn(device, shared_data, solver, name):
    decomposition = pytest.importorskip("sklearn.decomposition")
    X = read_table(shared_data / "tables", name)
    for whiten in (False, True):
        k = min(X.shape[1], 50)
        peer = decomposition.PCA(k, svd_solver="full", whiten=whiten)
        scores = peer.fit_transform(X)
        found = nf.pca(X, k=k, whiten=whiten, solver=solver, device=device)
        np.testing.assert_allclose(found.variances, peer.explained_variance_, rtol=1e-11)
        np.testing.assert_allclose(
            found.variance_ratios, peer.explained_variance_ratio_, rtol=1e-11
        )
        np.testing.assert_allclose(found.mean, peer.mean_, rtol=1e-13, atol=1e-14)
        np.testing.assert_allclose(found.components, peer.components_, atol=1e-10)
        np.testing.assert_allclose(found.scores, scores, atol=1e-9)
        back = found.inverse_transform(scores, device=device)
        np.testing.assert_allclose(back, peer.inverse_transform(scores), atol=1e-9)


def test_published_answers(device, shared_data):
    iris, digits, penguins = (
        read_table(shared_data / "tables", name) for name in ("iris", "digits", "penguins")
    )
    assert len(nf.pca(iris, retain=0.9, device=device).components) == 2
    kept = [len(nf.pca(digits, retain=it, device=device).components) for it in (0.9, 0.95, 0.99, 1)]
    assert kept == [21, 29, 41, 61]
    ratios = nf.pca(penguins, scale=True, device=device).variance_ratios
    np.testing.assert_allclose(ratios, [0.68843878, 0.19312919, 0.09130898, 0.02712305], atol=1e-8)


@every_solver
@pytest.mark.parametrize(("dtype", "mean"), [("float32", 1e4), ("float64", 1.7e9)])
def test_a_large_mean(device, solver, dtype, mean):
    X = (normal(200_000, 3) * [3, 2, 1] + mean).astype(dtype)
    found = nf.pca(X, solver=solver, device=device)
    np.testing.assert_allclose(found.variances, [9, 4, 1], rtol=0.02)
    wanted = np.linalg.eigvalsh(np.cov(X.astype(float).T - mean))[::-1]
    np.testing.assert_allclose(found.variances, wanted, rtol=1e-11)
    assert found.scores.dtype == found.components.dtype == dtype
    assert np.abs(found.scores.mean(axis=0, dtype=float)).max() < 1e-6


@accurate_solvers
@pytest.mark.parametrize("shape", [(60, 12), (10, 24)])
def test_columns_over_ten_decades(device, solver, shape):
    n, d = shape
    X = normal(n, d) * np.random.default_rng(2).permutation(np.logspace(5, -5, d))
    wanted = exact_variances(X)
    found = nf.pca(X, k=len(wanted), solver=solver, device=device)
    np.testing.assert_allclose(found.variances, wanted, rtol=1e-12)


def exact_variances(X, scale=False):
    mpmath = pytest.importorskip("mpmath")
    n = len(X)
    with mpmath.workdps(80):
        centred = (mpmath.eye(n) - mpmath.ones(n) / n) * mpmath.matrix(X.tolist())
        for j in range(X.shape[1] if scale else 0):
            centred[:, j] *= mpmath.sqrt(n - 1) / mpmath.norm(centred[:, j])
        values = mpmath.svd_r(centred, compute_uv=False)
        return sorted((float(it**2 / (n - 1)) for it in values), reverse=True)[: n - 1]


def tables_with_one_odd_column():
    def table(shape, column, dtype="float64"):
        X = normal(*shape)
        X[:, 1] = column
        return X.astype(dtype)

    yield pytest.param(table((12, 30), 1.7e18 + 1e9 * np.arange(12)), id="wide with timestamps")
    yield pytest.param(table((6, 10), 1e7 * normal(6, seed=1), "float32"), id="wide in float32")
    for shape in ((12, 3), (6, 10)):
        steps = 1e3 * normal(shape[0], seed=1)
        yield pytest.param(table(shape, 1.7e18 + steps), id=f"{shape} of few last digits")
        flat = np.r_[0.1 + 0.2, np.full(shape[0] - 1, 0.3)]
        yield pytest.param(table(shape, flat), id=f"{shape} constant but for one last digit")


@accurate_solvers
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("X", list(tables_with_one_odd_column()))
def test_one_odd_column_leaves_the_others_alone(device, solver, scale, X):
    wanted = exact_variances(X, scale)
    found = nf.pca(X, retain=1, scale=scale, solver=solver, device=device)
    np.testing.assert_allclose(found.variances, wanted, rtol=1e-7 if X.itemsize == 4 else 1e-12)
    assert_sound(found)


def test_auto_leaves_the_direct_solver_for_many_graded_columns(device):
    X = normal(900, 300) * np.logspace(-5, 5, 300)
    wanted = nf.svd(X - X.mean(axis=0), solver="jacobi", device=device)[1] ** 2 / 899
    np.testing.assert_allclose(nf.pca(X, device=device).variances, wanted, rtol=1e-12)


@every_solver
@pytest.mark.parametrize("shape", [(2000, 11), (70, 500)])
def test_whitening_collinear_columns(device, solver, shape):
    values = np.logspace(0, -10, 11)
    X = with_singular_values(*shape, values)
    found = nf.pca(X, k=11, whiten=True, solver=solver, device=device)
    np.testing.assert_allclose(found.scores.var(axis=0, ddof=1), 1, rtol=1e-5)
    np.testing.assert_allclose(found.variances * (len(X) - 1), values**2, rtol=1e-5)
    assert_sound(found)


@every_solver
@pytest.mark.parametrize("slope", [0.5, -0.5])
def test_signs_survive_shuffling(device, solver, slope):
    X = normal(500, 2) @ [[1, slope], [0, 1]]
    wanted = np.array([[1, np.sign(slope)], [1, -np.sign(slope)]]) / 2**0.5
    for seed in range(8):
        shuffled = np.random.default_rng(seed).permutation(X)
        found = nf.pca(shuffled, scale=True, solver=solver, device=device)
        np.testing.assert_allclose(found.components, wanted, atol=1e-13)


def degenerate_tables():
    X = normal(50, 4)
    yield pytest.param(np.c_[X, np.full(50, 0.1)], 4, id="constant column")
    yield pytest.param(np.c_[X, np.full(50, 9.97e36)], 4, id="column of fill values")
    yield pytest.param(np.c_[X, X[:, 0] - 2 * X[:, 3]], 4, id="dependent column")
    yield pytest.param(np.c_[X, X[:, 0] + X[:, 3]].astype("float32"), 4, id="the same in float32")
    yield pytest.param(normal(7, 90) + 100, 6, id="wide")
    yield pytest.param(np.tile(normal(3, 90) + 100, (3, 1)), 2, id="wide with copies")
    yield pytest.param(X[:, :1], 1, id="one column")
    yield pytest.param(X[:1], 0, id="one row")
    yield pytest.param(np.full((9, 3), 0.3), 0, id="all equal")


@every_solver
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize(("X", "rank"), list(degenerate_tables()))
def test_components_without_variance(device, solver, scale, X, rank):
    found = nf.pca(X, scale=scale, whiten=True, solver=solver, device=device)
    assert_sound(found)
    assert len(found.components) == min(X.shape)
    assert np.count_nonzero(found.variances) == rank
    assert not found.scores[:, rank:].any()
    np.testing.assert_allclose((found.scores[:, :rank] ** 2).sum(axis=0), len(X) - 1, rtol=1e-5)
    assert (found.scale[np.ptp(X, axis=0) == 0] == 1).all()
    np.testing.assert_allclose(found.inverse_transform(found.scores), X, rtol=1e-6, atol=1e-5)
    assert len(nf.pca(X, retain=1, solver=solver, device=device).components) == max(rank, 1)


@every_solver
def test_equal_diagonal_entries(device, solver):
    X = normal(400, 45) + normal(400, 1, seed=1)
    found = nf.pca(X, scale=True, solver=solver, device=device)
    wanted = np.linalg.eigvalsh(np.corrcoef(X.T))[::-1]
    np.testing.assert_allclose(found.variances, wanted, rtol=1e-12)
    np.testing.assert_allclose(found.scale, X.std(axis=0, ddof=1), rtol=1e-14)


@pytest.mark.parametrize(("dtype", "exponent"), [("float32", 80), ("float64", 450)])
def test_any_scale(device, dtype, exponent):
    X = (normal(100, 5) * [5, 4, 3, 2, 1]).astype(dtype)
    wanted = nf.pca(X, whiten=True, device=device)
    for power in (exponent, -exponent):
        found = nf.pca(np.ldexp(X, power), whiten=True, device=device)
        np.testing.assert_allclose(np.ldexp(found.variances, -2 * power), wanted.variances)
        np.testing.assert_allclose(found.scores, wanted.scores, atol=1e-6)


def test_retain_keeps_the_fewest_that_reach_it(device):
    X = np.r_[np.eye(4), -np.eye(4)]
    kept = [len(nf.pca(X, retain=it, device=device).variances) for it in (1e-9, 0.5, 0.5001, 0.75)]
    assert kept == [1, 2, 3, 3]


def test_without_centring(device):
    X = normal(30, 6) + 3
    found = nf.pca(X, k=2, center=False, device=device)
    np.testing.assert_allclose(found.variances, np.linalg.svd(X)[1][:2] ** 2 / 29, rtol=1e-13)
    np.testing.assert_allclose(found.scores, X @ found.components.T, atol=1e-13)
    assert not found.mean.any()


@pytest.mark.parametrize("decay", [0, 1])
def test_few_components_of_a_large_wide_table(device, decay):
    """Iteration finds them where the spectrum falls, and gives way where it is flat."""
    n = {"cpu": 520, "cuda": 2100}[device]
    X = normal(n, n + 80) / np.arange(1, n + 81) ** decay
    found = nf.pca(X, k=3, device=device)
    wanted = nf.pca(X, k=3, solver="direct", device=device)
    np.testing.assert_allclose(found.variances, wanted.variances, rtol=1e-12)
    np.testing.assert_allclose(found.components, wanted.components, atol=1e-10)
    np.testing.assert_allclose(found.scores, (X - X.mean(axis=0)) @ found.components.T, atol=1e-12)


@pytest.mark.gpu
@pytest.mark.parametrize("shape", [(40_003, 100), (9001, 259), (259, 9001)])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_products_large_enough_for_the_gpus_square_tiles(shape, dtype):
    X = (normal(*shape) * np.linspace(1, 3, shape[1]) + np.arange(shape[1])).astype(dtype)
    tolerance = 1e-4 if dtype == "float32" else 1e-8
    for table, scale in ((X, False), (X, True), (np.asfortranarray(X), True)):
        found, wanted = (nf.pca(table, k=99, scale=scale, device=it) for it in ("cuda", "cpu"))
        np.testing.assert_allclose(found.variances, wanted.variances, rtol=1e-12)
        np.testing.assert_allclose(found.scores, wanted.scores, atol=tolerance)


def test_a_table_of_several_blocks():
    X = np.broadcast_to(np.int8([[[1, 0], [-1, 0], [0, 2], [0, -2]]]), (2_200_000, 4, 2))
    found = nf.pca(X.reshape(-1, 2), k=1, device="cpu")
    np.testing.assert_allclose(found.variances, 2 * 8_800_000 / 8_799_999, rtol=1e-14)
    assert_same(found.scores[-4:], np.array([[0.0], [0], [2], [-2]]))


@pytest.mark.gpu
@pytest.mark.parametrize("shape", [(200_000, 24), (24, 200_000)])
@pytest.mark.parametrize("collinear", [False, True])
def test_a_table_streams_through_the_gpu(shape, collinear):
    X = with_singular_values(*shape, np.logspace(0, -14 if collinear else -1, 20))
    k = 2 if shape[0] < shape[1] else 8
    found = nf.pca(X, k=k, solver="jacobi", device="cuda", memory_limit=X.nbytes / 2)
    wanted = nf.pca(X, k=k, device="cpu")
    for field in FIELDS:
        np.testing.assert_allclose(getattr(found, field), getattr(wanted, field), atol=1e-9)


def test_the_same_bits_on_any_threads_and_through_transform(device):
    X = normal(20_000, 40) + 5
    options = {"k": 7, "scale": True, "whiten": True, "solver": "jacobi", "device": device}
    first, *others = [nf.pca(X, threads=threads, **options) for threads in (1, 2, 7)]
    for other in others:
        for field in FIELDS:
            assert_same(getattr(other, field), getattr(first, field))
    stored = pickle.dumps(first)
    assert b"_pca" not in stored
    assert_same(pickle.loads(stored).transform(X, device=device), first.scores)


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float16"])
def test_other_types_and_strides(device, dtype):
    X = np.random.default_rng(0).integers(0, 200, (60, 18)).astype(dtype)
    for view in (X, np.asfortranarray(X), X[::-2, ::3]):
        found = nf.pca(view, k=3, device=device)
        wanted = nf.pca(np.ascontiguousarray(view, float), k=3, device=device)
        np.testing.assert_allclose(found.scores, wanted.scores, atol=1e-10, strict=True)


def spoiled(value):
    X = normal(1000, 5)
    X[900, 3] = value
    return X


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (spoiled(np.nan), {}, "X has NaN in row 900, column 3"),
        (spoiled(np.inf), {}, "X has infinity in row 900, column 3"),
        (spoiled(1e200), {}, "variance of component 0 is too large for float64"),
        (spoiled(0) * 1e-200, {"whiten": True}, "variance of component 0 is too small"),
        (np.float32([[3e38] * 4, [-3e38] * 4]), {}, "a score is too large for float32"),
        (spoiled(0), {"k": 6}, r"k must be from 1 to 5 for a table of shape \(1000, 5\), not 6"),
        (spoiled(0), {"k": 0}, "k must be 1 or more"),
        (spoiled(0), {"k": 1, "retain": 0.5}, "k or retain, not both"),
        (spoiled(0), {"retain": 90}, "at most 1, such as 0.9, not 90"),
        (spoiled(0), {"retain": 0}, "above 0 and at most 1"),
        (spoiled(0), {"retain": np.nan}, "above 0 and at most 1"),
        (np.ones(4), {}, r"X must have shape \(rows, columns\)"),
        (np.ones((4, 0)), {}, "X has no columns"),
    ],
)
def test_bad_input(device, X, options, message):
    with pytest.raises(ValueError, match=message):
        nf.pca(X, device=device, **options)


def test_bad_input_to_transform(device):
    found = nf.pca(spoiled(0), k=2, device=device)
    with pytest.raises(ValueError, match="X has 4 columns, but the model takes 5"):
        found.transform(np.ones((2, 4)), device=device)
    with pytest.raises(ValueError, match="X has NaN in row 900, column 3"):
        found.transform(spoiled(np.nan), device=device)
    with pytest.raises(ValueError, match="scores has infinity in row 0, column 1"):
        found.inverse_transform([[0, np.inf]], device=device)


def test_a_long_analysis_can_be_cancelled(device):
    def stop(done, total, unit):
        raise KeyboardInterrupt(f"{total:.0f} {unit}")

    X = np.broadcast_to(np.arange(1000.0), (50_000_000, 1000))
    with pytest.raises(KeyboardInterrupt, match="50000000 rows"):
        nf.pca(X, k=1, device=device, progress=stop)


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_gpu_arrays_come_back_as_their_kind(library):
    module = pytest.importorskip(library)
    X = normal(500, 20).astype("float32")
    on_gpu = module.asarray(X) if library == "cupy" else module.from_numpy(X).cuda()
    for device in ("cuda", "cpu"):
        found, wanted = (nf.pca(it, retain=0.8, whiten=True, device=device) for it in (on_gpu, X))
        for field in FIELDS:
            assert type(getattr(found, field)) is type(on_gpu)
            assert getattr(found, field).tolist() == getattr(wanted, field).tolist()
        assert_same(found.transform(X, device=device), wanted.scores)
        scores = wanted.transform(on_gpu, device=device)
        assert type(scores) is type(on_gpu)
        back = found.inverse_transform(scores, device=device)
        assert back.tolist() == wanted.inverse_transform(wanted.scores, device=device).tolist()


def test_one_small_column_keeps_its_digits(device):
    X = np.random.default_rng(242).normal(size=(2000, 10)) * 28
    X[:, 2] /= 28
    wanted = nf.pca(X, solver="jacobi", device=device).variances
    np.testing.assert_allclose(nf.pca(X, device=device).variances, wanted, rtol=1e-14)


def test_refining_gives_way_to_qr_under_a_tight_memory_limit():
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.normal(size=(rows, 30)))[0] for rows in (20_000, 30))
    X = left * np.geomspace(1, 1e-5, 30) @ right
    found = nf.pca(X, memory_limit=6.5e5, threads=1, device="cpu")
    np.testing.assert_allclose(found.variances, nf.pca(X, device="cpu").variances, rtol=1e-9)


def test_a_wide_table_without_room_is_right_or_refused(device):
    X, options = normal(20, 20_000), {"memory_limit": 12e6, "threads": 1, "device": device}
    X[:, 15_000:15_003] *= 1e18
    with pytest.raises(ValueError, match=r"component 3 needs .* `scale=True`, or `k=3`"):
        nf.pca(X, k=8, **options)
    for advice in {"k": 3}, {"retain": 0.999}, {"k": 8, "scale": True}:
        found, wanted = nf.pca(X, **advice, **options), nf.pca(X, **advice, device=device)
        np.testing.assert_allclose(found.variances, wanted.variances)
    low_rank = normal(20, 3) @ normal(3, 20_000)
    assert not nf.pca(low_rank, k=8, **options).variances[3:].any()


def leading(X, k, scale=False):
    """Variances and components by NumPy, in float64."""
    centred = X - X.mean(axis=0, dtype=float)
    centred /= centred.std(axis=0, ddof=1) if scale else 1
    values, vectors = np.linalg.eigh(centred.T @ centred / (len(X) - 1))
    return values[: -k - 1 : -1], vectors[:, : -k - 1 : -1].T


def assert_leading(found, X, tolerance, **options):
    variances, components = leading(X, len(found.variances), **options)
    np.testing.assert_allclose(found.variances, variances, rtol=tolerance)
    signs = np.sign((components * found.components).sum(axis=1, keepdims=True))
    np.testing.assert_allclose(found.components, components * signs, atol=10 * tolerance)


@pytest.mark.parametrize("kind", ["plain", "offset", "binary", "repeated rows", "tiny", "scaled"])
def test_a_gram_matrix_in_float32(kind, ran):
    X = normal(9000, 157) / np.sqrt(np.arange(1, 158)) @ np.linalg.qr(normal(157, 157))[0]
    changed = {"offset": X + 1e4, "binary": X > 0.1, "repeated rows": X[np.arange(9000) % 40]}
    X = (changed.get(kind, X) * (1e-25 if kind == "tiny" else 1)).astype(np.float32)
    found = nf.pca(X, k=5, scale=kind == "scaled", device="cpu")
    assert "a Gram matrix in float32" in ran()
    assert_leading(found, X, 2e-7, scale=kind == "scaled")


@pytest.mark.parametrize("kind", ["huge columns", "steep", "wide"])
def test_small_components_beside_large_ones_are_found_by_deflation(kind, ran):
    X = normal(600, 520) / np.sqrt(np.arange(1, 521))
    if kind == "steep":
        X = with_singular_values(600, 520, np.arange(1, 521) ** -5.0)
    else:
        X[:, [7, 90]] *= [1e5, 3e3]
    X = X.T + 1e3 if kind == "wide" else X
    found = nf.pca(X, k=8, device="cpu")
    assert "deflation" in ran()
    _, values, vectors = nf.svd(X - X.mean(axis=0), solver="jacobi", device="cpu")
    np.testing.assert_allclose(found.variances, values[:8] ** 2 / (len(X) - 1), rtol=1e-11)
    np.testing.assert_allclose(abs(found.components), abs(vectors[:8]), atol=1e-10)
    assert_sound(found)


def test_small_components_get_a_gram_matrix_in_float64(ran):
    X = (normal(9000, 3) @ normal(3, 100) + 0.01 * normal(9000, 100, seed=1)).astype(np.float32)
    found = nf.pca(X, k=5, device="cpu")
    assert not ran()
    np.testing.assert_allclose(found.variances, leading(X, 5)[0], rtol=1e-9)


@pytest.mark.parametrize(
    ("decay", "dtype", "wide"),
    [(0.5, np.float64, False), (0.5, np.float32, True), (0, float, False)],
)
def test_lanczos_on_the_table(decay, dtype, wide, device, ran):
    """A flat spectrum goes through the Gram matrix."""
    side = 2100 if device == "cuda" else 1030
    X = (normal(side + 50, side) / np.arange(1, side + 1) ** decay + 3).astype(dtype)
    X = X.T if wide else X
    found = nf.pca(X, k=3, device=device)
    assert ("Lanczos on the table" in ran()) == (decay > 0)
    assert_leading(found, X, 1e-8 if wide else 1e-10)


@pytest.mark.parametrize("kind", ["offset", "tiny", "subnormal", "huge", "scaled", "wide"])
def test_lanczos_in_float32_keeps_the_accuracy_of_float64(kind, ran):
    X = normal(1101, 1043) / np.sqrt(np.arange(1, 1044)) @ np.linalg.qr(normal(1043, 1043))[0]
    changed = {"offset": X + 1e3, "tiny": X * 1e-25, "subnormal": X * 1e-40, "huge": X * 1e36}
    X = np.ascontiguousarray(X.T if kind == "wide" else changed.get(kind, X), np.float32)
    found = nf.pca(X, k=5, scale=kind == "scaled", device="cpu")
    assert kind == "subnormal" or "Lanczos on the table" in ran()
    variances, components = leading(X, 5, scale=kind == "scaled")
    np.testing.assert_allclose(found.variances, variances, rtol=1e-11)
    np.testing.assert_allclose(abs(found.components), abs(components), atol=1e-7)
