"""Distances, paths and neighbours under the elastic measures."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar, Unpack

import numpy as np

from . import _core
from ._call import Array, Call, Collection, Indices, Reals, result_array
from ._gpu import on_host
from ._host import host_array
from ._labels import numbered
from ._options import Options, keywords_of, takes_vectors
from ._results import Result
from ._series import SeriesReader

_Value = TypeVar("_Value")
Tree = tuple[Array, float]  # its bytes, and the largest size of a value


@dataclass(frozen=True, eq=False, repr=False)
class Alignment(Result):
    """`path` holds the matched positions (i, j), int64 (steps, 2). `distance` is that of `dtw`.

    `normalized_distance` has its sum divided by n + m under the step "symmetric2", and by n under
    "asymmetric". Under other steps the weight of a path is not fixed, so it is None.

    `offset` is 1 with `derivative`, where position i is the slope at sample i + 1, and otherwise 0.
    """

    path: Indices
    distance: float
    normalized_distance: float | None = None
    offset: int = field(default=0, repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Neighbors(Result):
    """`indices` (int64) and `distances` have shape (len(X), k), nearest first.

    With open ends, so have `starts` and `ends` (int64): a match is `Y[index][start:end]`.
    """

    indices: Indices
    distances: Reals
    starts: Indices | None = None
    ends: Indices | None = None


def dtw(x: Any, y: Any, *, channels_first: bool | None = None, **options: Unpack[Options]) -> float:
    """The distance between two series, each of shape (length,) or (length, channels).

    With `channels_first=True` they have shape (channels, length). Left out, a series with more
    channels than samples is refused.

    >>> dtw([0, 3, 1, 4, 1, 5, 2], [2, 0, 0, 5, 1], cost="absolute")
    9.0
    """
    # Small pairs come in loops, where setting up a Call would cost as much as the work.
    if (
        type(x) is type(y) is np.ndarray
        and channels_first is None
        and "progress" not in options
        and (x.ndim == y.ndim == 1 or (_is_tall(x) and _is_tall(y)))
    ):
        try:
            return _core.dtw(options, 0, host_array("x", x), host_array("y", y))
        except ValueError:
            pass  # it may be padding
    return _compare(Call(options), _core.dtw, x, y, SeriesReader(channels_first, options))


def _is_tall(series: Any) -> bool:
    return bool(series.ndim == 2 and len(series) >= series.shape[1])


def _compare(
    call: Call, job: Callable[..., _Value], x: Any, y: Any, reader: SeriesReader
) -> _Value:
    def run(x: Any, y: Any) -> _Value:
        return call.run(job, call.series("x", x), call.series("y", y))

    return reader.run(run, reader.series("x", x), reader.series("y", y), single=True)


def align(
    x: Any = None,
    y: Any = None,
    *,
    costs: Any = None,
    channels_first: bool | None = None,
    **options: Unpack[Options],
) -> Alignment:
    """The best warping path between two series, and its distance.

    On a tie, the path takes the diagonal, then (1, 0), then (0, 1). It is found on the CPU, in
    O(n + m) memory. In place of the series, `costs` may give the (n, m) costs of the cells. See
    `dtw` for `channels_first`.

    >>> align([1, 2, 3], [9, 1, 2, 3, 9], open_ends=True).path.tolist()
    [[0, 1], [1, 2], [2, 3]]
    """
    call = Call(options)
    if (x is None and y is None) == (costs is None):
        raise TypeError("align() takes either x and y, or costs")
    if costs is None:
        found = _compare(call, _core.align, x, y, SeriesReader(channels_first, options))
    else:
        found = call.run(_core.align_costs, call.series("costs", costs))
    path = call.deliver(np.frombuffer(found[0], np.int64).reshape(-1, 2))
    return Alignment(path, *found[1:], 1 if options.get("derivative") else 0)


def distances(
    X: Any,
    Y: Any = None,
    *,
    condensed: bool = False,
    channels_first: bool | None = None,
    **options: Unpack[Options],
) -> Array:
    """The distance from each series of X to each of Y, or of X itself: shape (len(X), len(Y)).

    With `condensed`, only the pairs i < j of X, row by row, as SciPy's `pdist` gives them. See
    `dtw` for `channels_first`.

    >>> distances([[0, 1], [0, 1, 1], [3]], cost="absolute", condensed=True).tolist()
    [0.0, 5.0, 7.0]
    """
    if condensed not in (False, True):
        raise TypeError(f"condensed must be True or False, not {condensed!r}")
    if condensed and Y is not None:
        raise ValueError("condensed cannot be combined with Y")
    reader = SeriesReader(channels_first, options)
    call = Call({**options, **keywords_of("distances", locals())})
    return reader.run(partial(_distances, call, condensed), *reader.collections(X, Y))


def _distances(call: Call, condensed: bool, X: Any, Y: Any) -> Array:
    rows = call.collection(X)
    columns = rows if Y is None else call.collection(Y)
    shape = (rows.size * (rows.size - 1) // 2,) if condensed else (rows.size, columns.size)
    matrix = call.output("the distances", shape, _working_type(rows, columns))
    others = None if Y is None else columns.view
    call.run(_core.distances, rows.view, others, matrix.view)
    return call.deliver(matrix.array)


def neighbors(
    X: Any,
    Y: Any = None,
    *,
    k: int = 1,
    channels_first: bool | None = None,
    **options: Unpack[Options],
) -> Neighbors:
    """For each series of X, its k nearest in Y; without Y, in X apart from itself.

    The answer is exact, and the whole matrix is never held. See `dtw` for `channels_first`.

    >>> neighbors([[0, 1], [5, 5], [0, 0, 1]]).indices.tolist()
    [[2], [0], [0]]
    """
    reader = SeriesReader(channels_first, options)
    call = Call({**options, **keywords_of("neighbors", locals())})
    locator = Call(options) if options.get("open_ends") and not takes_vectors(options) else None
    return reader.run(partial(_neighbors, call, k, locator), *reader.collections(X, Y))


def tree_of(Y: Any, **options: Any) -> Tree | None:
    """A k-d tree of a checked collection on the host, if that would serve `nearest`."""
    call = Call(options)
    result = call.run(_core.tree, call.collection(Y).view)
    tree = result_array(result, "tree")
    return None if tree is None else (tree, result_array(result, "magnitude").item())


def nearest(
    X: Any, Y: Any = None, *, k: int, channels_first: bool, tree: Tree | None = None, **options: Any
) -> Neighbors:
    """`neighbors`, without the time that the positions of open ends take. `tree` is that of Y."""
    reader = SeriesReader(channels_first, options)
    job = partial(_neighbors, Call({**options, "k": k}), k, None, tree=tree)
    return reader.run(job, *reader.collections(X, Y))


def _neighbors(
    call: Call, k: int, locator: Call | None, X: Any, Y: Any, tree: Tree | None = None
) -> Neighbors:
    queries = call.collection(X)
    candidates = queries if Y is None else call.collection(Y)
    shape = (queries.size, _places(k, candidates.size))
    indices = call.output("the neighbours", shape, "int64")
    apart = call.output("the neighbours", shape, _working_type(queries, candidates))
    others = None if Y is None else candidates.view
    views = queries.view, others, indices.view, apart.view
    if tree is None:
        call.run(_core.neighbors, *views)
    else:
        call.run(_core.neighbors_by_tree, *views, *tree)
    parts = [indices.array, apart.array]
    if locator is not None:
        parts += locate(locator, on_host(indices.array), X, Y)
    return Neighbors(*map(call.deliver, parts))


def locate(call: Call, indices: Indices, X: Any, Y: Any) -> tuple[Indices, Indices]:
    """The starts and ends of the matches, under open ends."""
    starts, ends = np.empty_like(indices), np.empty_like(indices)
    others = None if Y is None else call.collection(Y).view
    call.run(_core.locate, call.collection(X).view, others, indices, starts, ends)
    return starts, ends


def best_radius(
    X: Any, labels: Any = None, *, channels_first: bool | None = None, **options: Unpack[Options]
) -> int:
    """The least radius at which the fewest series differ in label from their nearest neighbour.

    Every radius is tried, leaving one series out at a time. `labels` may be of any type, or name a
    column of X; by default they are X's own. See `dtw` for `channels_first`.

    >>> best_radius([[0, 5, 0, 0], [0, 0, 5, 0], [0, 1, 1, 0], [1, 1, 1, 0]], list("aabb"))
    1
    """
    reader, call, classes = SeriesReader(channels_first, options), Call(options), numbered(labels)

    def choose(X: Any) -> int:
        result = call.run(_core.best_radius, call.collection(X).view, classes)
        return int(result_array(result, "radius")[0])

    return reader.run(choose, reader.collection("X", X))


def _working_type(first: Collection, second: Collection) -> str:
    return "float32" if first.single and second.single else "float64"


def _places(k: int, candidates: int) -> int:
    """Room for k neighbours. A bad k gets none, so that its error is not one about memory."""
    try:
        return operator.index(k) if 0 < k <= candidates else 0
    except (TypeError, ValueError):
        return 0
