"""`eigh` and `svd` on stacks of small matrices."""

import numpy as np
import pytest

import nearfar as nf
from support import assert_same

KINDS = ["normal", "low rank", "zero rows", "ones", "zeros", "graded", "vast", "tiny", "repeated"]


def mixed(count, rows, columns, symmetric=False):
    """Neighbours in the stack differ in kind, so they converge after different sweeps."""
    rng = np.random.default_rng(rows * columns)
    stack = rng.normal(size=(count, rows, columns))
    for at, matrix in enumerate(stack):
        kind = KINDS[at % len(KINDS)]
        if kind == "low rank":
            matrix[:] = matrix[:, :1] @ matrix[:1]
        if kind == "repeated":
            matrix[:] = np.linalg.qr(rng.normal(size=(rows + columns,) * 2))[0][:rows, :columns]
            matrix[:] = np.linalg.svd(matrix)[0][:, :1] @ matrix[:1] + np.eye(rows, columns)
        if symmetric:
            matrix[:] = matrix @ matrix.T if kind == "low rank" else matrix + matrix.T
        if kind == "zero rows":
            matrix[::2] = matrix[:, ::2] = 0
        if kind == "graded":
            matrix[:] *= np.outer(np.logspace(0, -12, rows), np.logspace(0, -12, columns))
        if kind in ("ones", "zeros"):
            matrix[:] = kind == "ones"
        matrix[:] *= {"vast": 1e30, "tiny": 1e-30}.get(kind, 1)
    return stack


def assert_small(errors, stack, dtype):
    sizes = np.abs(stack).max(axis=(1, 2)) * max(stack.shape[1:])
    worst = np.abs(errors).reshape(len(stack), -1).max(axis=1)
    assert (worst <= 32 * np.finfo(dtype).eps * sizes).all()


def assert_orthonormal(rows, dtype):
    products = rows.astype(float) @ rows.mT
    assert_small(products - np.eye(rows.shape[1]), np.ones(rows.shape), dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("count", "n"), [(1, 1), (700, 2), (3001, 3), (600, 7), (37, 32), (19, 65)]
)
def test_eigenpairs(count, n, dtype, device, ran):
    A = mixed(count, n, n, symmetric=True).astype(dtype)
    w, V = nf.eigh(A, device=device)
    assert ran() == {"a stack in lanes"}
    assert (w.dtype, V.dtype) == (dtype, dtype)
    A = A.astype(float)
    assert_small(w - np.linalg.eigvalsh(A), A, dtype)
    assert_small(A @ V - V * w[:, None].astype(float), A, dtype)
    assert_orthonormal(V, dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "shape",
    [(9, 1, 1), (9, 1, 5), (3001, 3, 3), (600, 4, 9), (20, 300, 3), (37, 32, 31), (19, 64, 64)],
)
def test_singular_triplets(shape, dtype, device, ran):
    A = mixed(*shape).astype(dtype)
    U, s, Vt = nf.svd(A, device=device)
    assert ran() == {"a stack in lanes"}
    A = A.astype(float)
    assert_small(s - np.linalg.svd(A, compute_uv=False), A, dtype)
    assert_small(U * s[:, None].astype(float) @ Vt - A, A, dtype)
    assert_orthonormal(U.mT, dtype)
    assert_orthonormal(Vt, dtype)


@pytest.mark.parametrize("solver", ["auto", "direct"])
def test_large_matrices(solver, device):
    """On the CPU they go one by one; on a GPU they outgrow shared memory."""
    A = mixed(18, 150, 150, symmetric=True)
    w, V = nf.eigh(A, device=device, solver=solver)
    assert_small(A @ V - V * w[:, None], A, float)
    U, s, Vt = nf.svd(A, device=device, solver=solver)
    assert_small(U * s[:, None] @ Vt - A, A, float)


def test_small_values_stay_relatively_accurate(device):
    rng = np.random.default_rng(0)
    X = (
        rng.normal(size=(9, 30, 10))
        * rng.permuted(np.tile(1e-9 ** np.arange(10), (9, 1)), axis=1)[:, None]
    )
    wanted = np.array([nf.svd(one, solver="jacobi")[1] for one in X])
    np.testing.assert_allclose(nf.svd(X, device=device)[1], wanted, rtol=1e-13)
    np.testing.assert_allclose(nf.svd(X.mT, device=device)[1], wanted, rtol=1e-13)
    np.testing.assert_allclose(nf.eigh(X.mT @ X, device=device)[0][:, ::-1], wanted**2, rtol=1e-12)


@pytest.mark.parametrize("solve", [nf.eigh, nf.svd])
def test_a_matrix_is_solved_alike_in_any_company(solve, device):
    A = mixed(600, 5, 5, symmetric=True)
    whole = solve(A, device=device)
    parts = solve(A[::-7], device=device, threads=1, memory_limit=20_000)
    nested = solve(A.reshape(2, 3, 100, 5, 5), device=device)
    for wanted, part, deep in zip(whole, parts, nested, strict=True):
        assert_same(part, wanted[::-7])
        assert_same(deep, wanted.reshape(2, 3, 100, *wanted.shape[1:]))


def test_empty_whole_and_extreme_stacks(device):
    w, V = nf.eigh(np.empty((2, 0, 3, 3)), device=device)
    assert (w.shape, V.shape) == ((2, 0, 3), (2, 0, 3, 3))
    assert nf.eigh([[[2, 1], [1, 2]]], device=device)[0].tolist() == [[1, 3]]
    A = np.array([1e305, 1, 1e-320])[:, None, None] * np.diag([3.0, 4])
    np.testing.assert_allclose(nf.svd(A, device=device)[1], A[:, [1, 0], [1, 0]], rtol=1e-15)


@pytest.mark.parametrize(
    ("solve", "value", "message"),
    [
        (nf.eigh, 7, r"not symmetric: A\[0, 2\] differs from A\[2, 0\], in matrix 41 of the stack"),
        (nf.eigh, np.inf, "infinity.*, in matrix 41 of the stack"),
        (nf.svd, np.nan, "NaN.*, in matrix 41 of the stack"),
    ],
)
def test_an_error_names_the_first_bad_matrix(solve, value, message, device):
    A = np.ones((100, 3, 3))
    A[[41, 77], 2, 0] = value
    with pytest.raises(ValueError, match=message):
        solve(A, device=device)


def test_shapes_and_sizes_that_are_refused(device):
    with pytest.raises(ValueError, match=r"must be square, but has shape \(2, 3\)"):
        nf.eigh(np.ones((4, 2, 3)), device=device)
    with pytest.raises(ValueError, match="too large for float32, in matrix 0"):
        nf.eigh(np.full((4, 2, 2), 3e38, np.float32), device=device)
