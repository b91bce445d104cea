"""Symmetric eigenvalues and singular values."""

from typing import Any, Literal, Unpack

from . import _core
from ._call import Array, Call
from ._options import RunOptions, keywords_of
from ._pca import table_of


def eigh(
    A: Any, *, solver: Literal["auto", "direct", "jacobi"] = "auto", **options: Unpack[RunOptions]
) -> tuple[Array, Array]:
    """The eigenvalues w of the symmetric matrix A, ascending, and its eigenvectors as columns of V.

    Both halves of A are read, and must agree to within rounding. Under "auto" and "jacobi", small
    values are relatively accurate if A is positive definite, and well conditioned once its
    diagonal is scaled to ones. See `pca` for the solvers, and `RunOptions` for the other keywords.

    >>> w, V = eigh([[2, 1], [1, 2]])
    >>> w.round(12).tolist()
    [1.0, 3.0]
    """
    call = Call(options)
    matrix = table_of(call, "A", A)
    n = min(matrix.rows, matrix.columns)
    w = call.output("the eigenvalues", (n,), matrix.dtype)
    V = call.output("the eigenvectors", (n, n), matrix.dtype)
    call.run(_core.eigh, matrix.view, w.view, V.view, **keywords_of("solver", locals()))
    return call.deliver(w.array), call.deliver(V.array)


def svd(
    A: Any, *, solver: Literal["auto", "direct", "jacobi"] = "auto", **options: Unpack[RunOptions]
) -> tuple[Array, Array, Array]:
    """The thin decomposition A = (U * s) @ Vt, with s descending.

    U and Vt are orthonormal whatever the rank. Under "auto" and "jacobi", small values are
    relatively accurate if A is well conditioned once its columns, or its rows, are scaled alike.
    See `pca` for the solvers, and `RunOptions` for the other keywords.

    >>> U, s, Vt = svd([[3, 0], [0, 4], [0, 0]])
    >>> s.tolist()
    [4.0, 3.0]
    """
    call = Call(options)
    matrix = table_of(call, "A", A)
    count = min(matrix.rows, matrix.columns)
    U = call.output("the singular vectors", (matrix.rows, count), matrix.dtype)
    s = call.output("the singular values", (count,), matrix.dtype)
    Vt = call.output("the singular vectors", (count, matrix.columns), matrix.dtype)
    call.run(_core.svd, matrix.view, U.view, s.view, Vt.view, **keywords_of("solver", locals()))
    return call.deliver(U.array), call.deliver(s.array), call.deliver(Vt.array)
