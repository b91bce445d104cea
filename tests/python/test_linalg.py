"""eigh and svd. The checker covers residuals on the hard families, on every back end."""

import os

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, run_python

SOLVERS = ["auto", "direct", "jacobi"]
EPS = np.finfo(float).eps


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def gram(n, seed=0):
    X = normal(2 * n, n, seed=seed)
    return X.T @ X


def scales(n, decades):
    return np.random.default_rng(n).permutation(np.logspace(0, -decades, n))


def assert_orthonormal(rows):
    assert np.abs(rows @ rows.T - np.eye(len(rows))).max() < 100 * EPS


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("n", [1, 2, 67])
def test_eigh_agrees_with_numpy(device, solver, n):
    A = normal(n, n) + normal(n, n).T
    w, V = nf.eigh(A, solver=solver, device=device)
    size = 100 * EPS * np.linalg.norm(A, 2)
    np.testing.assert_allclose(w, np.linalg.eigvalsh(A), rtol=0, atol=size)
    np.testing.assert_allclose((V * w) @ V.T, A, rtol=0, atol=size)
    assert_orthonormal(V)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (5, 1), (300, 67), (67, 300)])
def test_svd_agrees_with_numpy(device, solver, shape):
    A = normal(*shape)
    U, s, Vt = nf.svd(A, solver=solver, device=device)
    np.testing.assert_allclose(s, np.linalg.svd(A, compute_uv=False), rtol=100 * EPS)
    np.testing.assert_allclose((U * s) @ Vt, A, rtol=0, atol=100 * EPS * s[0])
    assert_orthonormal(U.T)
    assert_orthonormal(Vt)


def test_jacobi_takes_an_odd_size_above_1024(device):
    X = normal(1025, 40)  # a low rank keeps it quick
    A = X @ X.T
    w, V = nf.eigh(A, solver="jacobi", device=device)
    np.testing.assert_allclose((V * w) @ V.T, A, rtol=0, atol=100 * EPS * w[-1])
    assert_orthonormal(V)


@pytest.mark.parametrize("solver", ["auto", "jacobi"])
def test_small_eigenvalues_agree_with_mpmath(device, solver):
    mpmath = pytest.importorskip("mpmath")
    d = scales(20, 40)
    A = gram(20) * np.outer(d, d)
    with mpmath.workdps(120):
        wanted = sorted(map(float, mpmath.eigsy(mpmath.matrix(A.tolist()), eigvals_only=True)))
    np.testing.assert_allclose(nf.eigh(A, solver=solver, device=device)[0], wanted, rtol=1e-13)


@pytest.mark.parametrize("solver", ["auto", "jacobi"])
@pytest.mark.parametrize("graded", ["columns", "rows"])
def test_small_singular_values_agree_with_mpmath(device, solver, graded):
    mpmath = pytest.importorskip("mpmath")
    A = normal(18, 14) * (scales(14, 40) if graded == "columns" else scales(18, 40)[:, None])
    with mpmath.workdps(120):
        wanted = sorted(map(float, mpmath.svd_r(mpmath.matrix(A.tolist()), compute_uv=False)))
    for matrix in (A, A.T):
        s = nf.svd(matrix, solver=solver, device=device)[1]
        np.testing.assert_allclose(s[::-1], wanted, rtol=1e-12)


@pytest.mark.parametrize("step", [1e-5, 1e-12, 1e-20])
def test_graded_rows_with_zeros(device, step):
    mpmath = pytest.importorskip("mpmath")
    B = np.array([[0, 1, -1, 1], [0, 0, 1, -1], [1, 0, 0, 1], [-1, 1, 1, 0]])
    A = B * step ** np.arange(4)[:, None]
    with mpmath.workdps(120):
        wanted = sorted(map(float, mpmath.svd_r(mpmath.matrix(A.tolist()), compute_uv=False)))
    np.testing.assert_allclose(nf.svd(A, device=device)[1][::-1], wanted, rtol=1e-13)


def test_auto_polishes_a_large_graded_matrix(device):
    d = scales(300, 4)
    A = gram(300) * np.outer(d, d)
    wanted = nf.eigh(A, solver="jacobi", device=device)[0]
    np.testing.assert_allclose(nf.eigh(A, device=device)[0], wanted, rtol=1e-13)
    B = normal(400, 300) * d
    wanted = nf.svd(B, solver="jacobi", device=device)[1]
    np.testing.assert_allclose(nf.svd(B, device=device)[1], wanted, rtol=1e-13)


@pytest.mark.parametrize("shape", [(40, 40), (900, 30), (150, 70), (70, 75)])
@pytest.mark.parametrize("decades", [0.2, 3, 5.9, 9])
def test_auto_is_as_accurate_by_each_of_its_ways(device, shape, decades):
    count = min(shape)
    wanted = np.logspace(0, -decades, count)
    left, right = (np.linalg.qr(normal(side, count, seed=at))[0] for at, side in enumerate(shape))
    A = (left * wanted) @ right.T
    U, s, Vt = nf.svd(A, device=device)
    np.testing.assert_allclose(s, wanted, rtol=0, atol=30 * EPS)
    np.testing.assert_allclose((U * s) @ Vt, A, rtol=0, atol=30 * EPS)
    assert_orthonormal(U.T)
    assert_orthonormal(Vt)
    deviations = np.sqrt(nf.pca(A, center=False, device=device).variances * (len(A) - 1))
    np.testing.assert_allclose(deviations, wanted, rtol=0, atol=100 * EPS)


@pytest.mark.parametrize("n", [30, 65, 192])
@pytest.mark.parametrize("width", [EPS / 2, 4 * EPS, 1000 * EPS])
def test_auto_resolves_a_tight_cluster(device, n, width):
    A = np.eye(n) + width * (np.eye(n, k=1) + np.eye(n, k=-1))
    w, V = nf.eigh(A, device=device)
    np.testing.assert_allclose((V * w) @ V.T, A, rtol=0, atol=100 * EPS)
    assert_orthonormal(V)


@pytest.mark.parametrize("solver", SOLVERS)
def test_bases_are_whole_at_any_rank(device, solver):
    column = normal(40, 1)
    for A in (np.zeros((40, 35)), np.ones((40, 35)), np.hstack([column, column, 0 * column])):
        U, s, Vt = nf.svd(A, solver=solver, device=device)
        assert s[1] <= 10 * EPS * s[0]
        assert_orthonormal(U.T)
        assert_orthonormal(Vt)


def test_jacobi_gives_the_same_bits_on_any_threads(device):
    A = gram(200)
    first, *others = [
        (
            *nf.eigh(A, solver="jacobi", device=device, threads=threads),
            *nf.svd(A[:150], solver="jacobi", device=device, threads=threads),
        )
        for threads in (1, 2, 7)
    ]
    for other in others:
        for found, wanted in zip(other, first, strict=True):
            assert_same(found, wanted)


@pytest.mark.parametrize("dtype", ["float32", "float16", "int16", "bool"])
def test_types(device, dtype):
    A = np.array([[1, 1], [1, 0]], dtype)
    w, V = nf.eigh(A, device=device)
    assert w.dtype == V.dtype == ("float32" if dtype == "float32" else "float64")
    np.testing.assert_allclose(w, [(1 - 5**0.5) / 2, (1 + 5**0.5) / 2], rtol=1e-7)
    assert {part.dtype for part in nf.svd(A, device=device)} == {w.dtype}


def test_halves_may_differ_by_rounding(device):
    B = normal(50, 50)
    A = (B * normal(50)) @ B.T
    assert (A != A.T).any()
    np.testing.assert_allclose(nf.eigh(A, device=device)[0], np.linalg.eigvalsh(A), atol=1e-11)


def spoiled(value):
    A = gram(40)
    A[31, 7] += value
    return A


@pytest.mark.parametrize(
    ("function", "A", "message"),
    [
        (nf.eigh, spoiled(1e-6), r"not symmetric: A\[7, 31\] differs from A\[31, 7\]"),
        (nf.eigh, [[1e12, 0, 0], [0, 1, 5], [0, -5, 1]], r"not symmetric: A\[1, 2\]"),
        (nf.eigh, np.float32([[1e6, 0, 0], [0, 1, 4], [0, 0, 1]]), r"not symmetric: A\[1, 2\]"),
        (nf.eigh, spoiled(np.nan), "A has NaN in row 31, column 7"),
        (nf.svd, spoiled(-np.inf), "A has infinity in row 31, column 7"),
        (nf.eigh, np.ones((2, 3)), r"must be square, but has shape \(2, 3\)"),
        (nf.svd, np.ones(3), "has 1 dimension"),
        (nf.svd, np.ones((0, 3)), "A has no rows"),
        (nf.eigh, np.full((3, 3), 1e308), "an eigenvalue of A is too large for float64"),
        (nf.svd, np.full((3, 3), 3e38, "float32"), "singular value of A is too large for float32"),
    ],
)
def test_bad_matrices(device, function, A, message):
    with pytest.raises(ValueError, match=message):
        function(A, device=device)


def test_an_unknown_solver():
    with pytest.raises(ValueError, match="solver must be 'auto', 'direct' or 'jacobi', not 'qr'"):
        nf.eigh([[1]], solver="qr")


def test_a_missing_library_is_named_and_auto_goes_on(device):
    variable, name = {"cpu": ("LAPACK", "LAPACK"), "cuda": ("CUSOLVER", "cuSOLVER")}[device]
    assert os.path.isabs(nf.info()[variable.lower()])
    output = run_python(
        """
        import os, sys
        import numpy as np
        import nearfar as nf

        device, variable = sys.argv[1:]
        os.environ["NEARFAR_" + variable] = "none"
        A = np.diag(np.arange(300.0, 600))
        print(nf.info()[variable.lower()], nf.eigh(A, device=device)[0][0].round(9))
        try:
            nf.eigh(A, solver="direct", device=device)
        except RuntimeError as error:
            print(error)
        """,
        device,
        variable,
    )
    assert output.startswith(f"None 300.0\nsolver direct needs {name}")


def test_no_library_comes_from_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "liblapack.so.3").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NEARFAR_LAPACK", "./liblapack.so.3")
    assert nf.info()["lapack"] is None
    monkeypatch.setenv("NEARFAR_LAPACK", str(tmp_path / "liblapack.so.3"))
    with pytest.raises(RuntimeError, match=r"liblapack\.so\.3 does not load"):
        nf.eigh([[1]], solver="direct", device="cpu")


def test_a_forked_child_can_solve():
    output = run_python(
        """
        import os
        import numpy as np
        import nearfar as nf

        A = np.random.default_rng(0).random((200, 200))
        solve = lambda: [nf.svd(A, solver=it, device="cpu")[1] for it in ("direct", "jacobi")]
        before = solve()
        if os.fork() == 0:
            os._exit(0 if np.allclose(solve(), before) else 1)
        print(os.wait()[1])
        """
    )
    assert output == "0\n"


def test_a_long_solve_can_be_cancelled(device):
    def stop(done, total, unit):
        raise KeyboardInterrupt(unit)

    A = normal(2500, 2500)
    with pytest.raises(KeyboardInterrupt, match="sweeps"):
        nf.eigh(A + A.T, solver="jacobi", device=device, progress=stop)
    assert nf.eigh([[4]], device=device)[0] == 4


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_gpu_arrays_come_back_as_their_kind(library):
    module = pytest.importorskip(library)
    A = gram(70)
    on_gpu = module.asarray(A) if library == "cupy" else module.from_numpy(A).cuda()
    for function in (nf.eigh, nf.svd):
        for device in ("cuda", "cpu"):
            found = function(on_gpu.T, solver="jacobi", device=device)
            wanted = function(A.T, solver="jacobi", device=device)
            assert {type(part) for part in found} == {type(on_gpu)}
            assert [part.tolist() for part in found] == [part.tolist() for part in wanted]


def test_small_semidefinite_matrices_get_no_negative_eigenvalue(device):
    for seed in range(20):
        B = np.random.default_rng(seed).normal(size=(5, 10))
        assert nf.eigh(B.T @ B, device=device)[0].min() == 0


def test_a_zero_column_has_the_singular_value_zero(device):
    A = np.random.default_rng(0).normal(size=(100, 80))
    A[:, 7] = 0
    assert nf.svd(A, device=device)[1][-1] == 0


@pytest.mark.gpu
@pytest.mark.parametrize("n", [17, 129, 300])
def test_faults_of_the_direct_solver_are_mended(n):
    """cuSOLVER gives ones vectors that are not orthonormal, and repeated values out of order."""
    Q = np.linalg.qr(normal(n, n))[0]
    repeated = (Q * (1 + np.arange(n) % 3)) @ Q.T
    for A in np.ones((n, n)), repeated + repeated.T:
        w, V = nf.eigh(A, solver="direct", device="cuda")
        assert (np.diff(w) >= 0).all()
        assert_orthonormal(V.T)
        assert np.abs(A @ V - V * w).max() < 1e-12 * w[-1]


def test_lapack_is_that_of_numpy():
    output = run_python(
        """
        import os
        import nearfar as nf

        os.environ.pop("NEARFAR_LAPACK", None)
        mapped = open("/proc/self/maps").read()
        print(os.path.realpath(nf.info()["lapack"]) in mapped)
        """
    )
    assert output == "True\n"
