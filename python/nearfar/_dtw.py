"""Distances, paths and neighbours under dynamic time warping."""

import operator
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from . import _core
from ._call import Array, Call, Collection
from ._host import host_array
from ._options import Options


@dataclass(frozen=True, eq=False)
class Alignment:
    """`path` holds the matched positions (i, j), int64 (steps, 2). `distance` is that of `dtw`."""

    path: Array
    distance: float


@dataclass(frozen=True, eq=False)
class Neighbors:
    """`indices` (int64) and `distances` have shape (len(X), k), nearest first."""

    indices: Array
    distances: Array


def dtw(x: Any, y: Any, **options: Unpack[Options]) -> float:
    """The distance between two series, each of shape (length,) or (length, channels).

    See `Options` for the keywords.

    >>> dtw([0, 3, 1, 4, 1, 5, 2], [2, 0, 0, 5, 1], cost="absolute")
    9.0
    """
    # Small pairs come in loops, where setting up a Call would cost as much as the work.
    if type(x) is type(y) is np.ndarray and "progress" not in options:
        return _core.dtw(options, 0, host_array("x", x), host_array("y", y))
    call = Call(options)
    return call.run(_core.dtw, call.series("x", x), call.series("y", y))


def align(x: Any, y: Any, **options: Unpack[Options]) -> Alignment:
    """The best warping path between two series, and its distance.

    Of equal ways into a cell, the path takes the diagonal, then (1, 0), then (0, 1). It is found on
    the CPU, in memory in step with the lengths. See `Options` for the keywords.

    >>> align([1, 2, 3], [9, 1, 2, 3, 9], open_ends=True).path.tolist()
    [[0, 1], [1, 2], [2, 3]]
    """
    call = Call(options)
    steps, distance = call.run(_core.align, call.series("x", x), call.series("y", y))
    return Alignment(call.deliver(np.frombuffer(steps, np.int64).reshape(-1, 2)), distance)


def distances(
    X: Any, Y: Any = None, *, condensed: bool = False, **options: Unpack[Options]
) -> Array:
    """The distance from each series of X to each of Y, or of X itself: shape (len(X), len(Y)).

    With `condensed`, only the pairs i < j of X, row by row, as SciPy's `pdist` gives them. See
    `Options` for the other keywords.

    >>> distances([[0, 1], [0, 1, 1], [3]], cost="absolute", condensed=True).tolist()
    [0.0, 5.0, 7.0]
    """
    if condensed not in (False, True):
        raise TypeError(f"condensed must be True or False, not {condensed!r}")
    if condensed and Y is not None:
        raise ValueError("condensed cannot be combined with Y")
    call = Call(options)
    rows = call.collection("X", X)
    columns = rows if Y is None else call.collection("Y", Y)
    shape = (rows.size * (rows.size - 1) // 2,) if condensed else (rows.size, columns.size)
    matrix = call.output("the distances", shape, _working_type(rows, columns))
    call.run(
        _core.distances, rows.view, None if Y is None else columns.view, condensed, matrix.view
    )
    return call.deliver(matrix.array)


def neighbors(X: Any, Y: Any = None, *, k: int = 1, **options: Unpack[Options]) -> Neighbors:
    """For each series of X, its k nearest in Y; without Y, in X apart from itself.

    The answer is exact, and the whole matrix is never held. See `Options` for the other keywords.

    >>> neighbors([[0, 1], [5, 5], [0, 0, 1]]).indices.tolist()
    [[2], [0], [0]]
    """
    call = Call(options)
    queries = call.collection("X", X)
    candidates = queries if Y is None else call.collection("Y", Y)
    shape = (queries.size, _places(k, candidates.size))
    indices = call.output("the neighbours", shape, "int64")
    nearest = call.output("the neighbours", shape, _working_type(queries, candidates))
    others = None if Y is None else candidates.view
    call.run(_core.neighbors, queries.view, others, k, indices.view, nearest.view)
    return Neighbors(call.deliver(indices.array), call.deliver(nearest.array))


def _working_type(first: Collection, second: Collection) -> str:
    return "float32" if first.single and second.single else "float64"


def _places(k: int, candidates: int) -> int:
    """Room for k neighbours. A bad k gets none, so that its error is not one about memory."""
    try:
        return operator.index(k) if 0 < k <= candidates else 0
    except (TypeError, ValueError):
        return 0
