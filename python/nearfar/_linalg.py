"""Symmetric eigenvalues and singular values."""

import math
from typing import Any, Literal, Unpack

from . import _core
from ._call import Array, Call, Output
from ._options import RunOptions, keywords_of
from ._ragged import is_single, readable


class _Stack:
    """A matrix, or a stack of them. The library takes one leading axis at most."""

    def __init__(self, A: Any, options: RunOptions) -> None:
        self.call = Call(options)
        values = readable("A", A)[0]
        self.leading = tuple(values.shape[:-2])
        # What is no matrix gets an empty shape, and the library then says what is wrong with it.
        shape: tuple[int, ...] = values.shape[-2:] if values.ndim >= 2 else (0, 0)
        self.rows, self.columns = shape
        self.count = min(self.rows, self.columns)
        self._flat = (math.prod(self.leading),) if self.leading else ()
        if len(self.leading) > 1:
            values = values.reshape(*self._flat, self.rows, self.columns)
        self.view = self.call.series("A", values)
        self._dtype = "float32" if is_single(values) else "float64"

    def output(self, what: str, *shape: int) -> Output:
        return self.call.output(what, self._flat + shape, self._dtype)

    def deliver(self, output: Output) -> Array:
        array = self.call.deliver(output.array)
        return array.reshape(self.leading + array.shape[1:]) if len(self.leading) > 1 else array


def eigh(
    A: Any, *, solver: Literal["auto", "direct", "jacobi"] = "auto", **options: Unpack[RunOptions]
) -> tuple[Array, Array]:
    """The eigenvalues w of the symmetric matrix A, ascending, and its eigenvectors as columns of V.

    Both halves of A are read, and must agree to within rounding. Under "auto" and "jacobi", small
    values are relatively accurate if A is positive definite, and well conditioned once its
    diagonal is scaled to ones. A may be a stack (..., n, n). See `pca` for the solvers.

    >>> w, V = eigh([[2, 1], [1, 2]])
    >>> w.round(12).tolist()
    [1.0, 3.0]
    """
    stack = _Stack(A, options)
    w = stack.output("the eigenvalues", stack.count)
    V = stack.output("the eigenvectors", stack.count, stack.count)
    stack.call.run(_core.eigh, stack.view, w.view, V.view, **keywords_of("solver", locals()))
    return stack.deliver(w), stack.deliver(V)


def svd(
    A: Any, *, solver: Literal["auto", "direct", "jacobi"] = "auto", **options: Unpack[RunOptions]
) -> tuple[Array, Array, Array]:
    """The thin decomposition A = (U * s) @ Vt, with s descending.

    U and Vt are orthonormal whatever the rank. Under "auto" and "jacobi", small values are
    relatively accurate if A is well conditioned once its columns, or its rows, are scaled alike.
    A may be a stack (..., m, n). See `pca` for the solvers.

    >>> U, s, Vt = svd([[3, 0], [0, 4], [0, 0]])
    >>> s.tolist()
    [4.0, 3.0]
    """
    stack = _Stack(A, options)
    U = stack.output("the singular vectors", stack.rows, stack.count)
    s = stack.output("the singular values", stack.count)
    Vt = stack.output("the singular vectors", stack.count, stack.columns)
    stack.call.run(
        _core.svd, stack.view, U.view, s.view, Vt.view, **keywords_of("solver", locals())
    )
    return stack.deliver(U), stack.deliver(s), stack.deliver(Vt)
