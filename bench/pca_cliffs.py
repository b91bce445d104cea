"""Awkward matrices for `pca`, `eigh` and `svd`. Peers find vectors too, and values are compared."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import nearfar as nf
from cliffs import Calls, Shape
from harness import Bench, peer_module


def _table(rows: int, columns: int, dtype: str) -> NDArray[Any]:
    """Normal columns with deviations from 1 to 3."""
    values = np.random.default_rng(0).standard_normal((rows, columns), np.dtype(dtype))
    values *= np.linspace(1, 3, columns, dtype=dtype)
    return values


def _tolerance(dtype: str) -> float:
    return 1e-3 if dtype == "float32" else 1e-9


def _pca(
    rows: int, columns: int, k: int | None, dtype: str, bench: Bench, gain: float = 1
) -> Calls:
    """scikit-learn's randomised solver is left out: it does not give these values."""
    X = _table(rows, columns, dtype)
    X[:, :2] *= gain

    def by_scikit(solver: str) -> Any:
        model = peer_module("sklearn.decomposition").PCA(k, svd_solver=solver)
        model.fit_transform(X)
        return model.explained_variance_

    # The other solvers lose the small values beside huge columns.
    solvers = ["covariance_eigh"] if rows >= columns and gain == 1 else ["full"]
    if k and gain == 1 and 50 * k < min(rows, columns):
        solvers.append("arpack")
    return Calls(
        lambda device: nf.pca(X, k=k, device=device, threads=bench.threads).variances,
        {f"scikit-learn's {solver}": partial(by_scikit, solver) for solver in solvers},
        _tolerance(dtype),
    )


def _eigh(size: int, dtype: str, bench: Bench) -> Calls:
    X = _table(2 * size, size, dtype)
    A = X.T @ X
    return Calls(
        lambda device: nf.eigh(A, device=device, threads=bench.threads)[0],
        {"NumPy": lambda: np.linalg.eigh(A)[0]},
        _tolerance(dtype),
    )


def _svd(rows: int, columns: int, dtype: str, bench: Bench, rank: int | None = None) -> Calls:
    A = _table(rows, rank or columns, dtype)
    A = A @ _table(rank, columns, dtype) if rank else A
    return Calls(
        lambda device: nf.svd(A, device=device, threads=bench.threads)[1],
        {"NumPy": lambda: np.linalg.svd(A, full_matrices=False)[1]},
        _tolerance(dtype),
    )


def shapes() -> list[Shape]:
    analyses = [
        (10, 3, None, "float64"),
        (2, 1000, 1, "float64"),
        (1_000_000, 1, 1, "float64"),
        (1_000_000, 3, 2, "float64"),
        (2000, 65, None, "float64"),
        (50_000, 145, 1, "float64"),
        (50_000, 145, None, "float64"),
        (200_000, 128, 8, "float32"),
        (5000, 1025, 2, "float32"),
        (3000, 2000, 20, "float64"),
        (5000, 4000, 32, "float32"),
        (600, 600, None, "float64"),
        (100, 20_000, 1, "float64"),
        (100, 20_000, None, "float32"),
    ]
    matrices = [(1, 1000), (100_000, 1), (3, 3), (33, 33), (129, 129), (600, 600), (100_000, 10)]
    found = [
        Shape(
            f"pca-{rows}x{columns}-k{k or '-all'}-{dtype}", partial(_pca, rows, columns, k, dtype)
        )
        for rows, columns, k, dtype in analyses
    ]
    for k in (10, None):
        name = f"pca-1000x1000-k{k or '-all'}-two-huge-columns"
        found.append(Shape(name, partial(_pca, 1000, 1000, k, "float64", gain=1e4)))
    for size in (3, 16, 33, 65, 257, 1025):
        found.append(Shape(f"eigh-{size}", partial(_eigh, size, "float64")))
    for rows, columns in [*matrices, (65, 10_000)]:
        found.append(Shape(f"svd-{rows}x{columns}", partial(_svd, rows, columns, "float64")))
    found.append(Shape("eigh-513-float32", partial(_eigh, 513, "float32")))
    found.append(Shape("svd-2000x257-float32", partial(_svd, 2000, 257, "float32")))
    found.append(Shape("svd-400x400-rank-100", partial(_svd, 400, 400, "float64", rank=100)))
    return found
