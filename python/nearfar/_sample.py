"""Farthest-point selection."""

import operator
from dataclasses import dataclass
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._call import Call, Indices, Reals, result_array
from ._options import Options, keywords_of
from ._results import Result
from ._series import SeriesReader


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Result):
    """The picks in order: their `indices` (int64), and the `distances` that won them.

    A starting pick's distance is infinity. From `sample_many`, each has a row for each cloud.
    """

    indices: Indices
    distances: Reals


def sample(
    X: Any,
    *,
    count: int | None = None,
    threshold: float | None = None,
    rule: Literal["chain", "maxmin", "pack"] | None = None,
    start: ArrayLike | None = None,
    channels_first: bool | None = None,
    **options: Unpack[Options],
) -> Selection:
    """Selects well-separated series of X. Give `count`, `threshold` or both.

    It stops at `count` picks, or when no candidate is `threshold` or more away from every pick.

    rule="chain", the default with a threshold, picks the candidate farthest from the latest pick.
    rule="maxmin", the default without one, picks the candidate farthest from its nearest pick.
    rule="pack" finds as many picks as it can; `distances` are then each pick's to its nearest.
    `start` is the first pick, or a list of picks to extend, the latest last; they count as picks.
    By default it is series 0, and under "pack" there is none.
    See `dtw` for `channels_first`.

    >>> sample([[0], [0], [1], [1]], count=4).indices.tolist()
    [0, 2, 1, 3]
    """
    call, reader = Call(options), SeriesReader(channels_first, options)
    terms = keywords_of("sample", locals())

    def select(series: Any) -> "_core.Result":
        candidates = call.collection(series)
        is_free = start is None and rule == "pack"
        first_picks = None if is_free else _first_picks(start, candidates.size)
        return call.run(_core.sample, candidates.view, first_picks, **terms)

    result = reader.run(select, reader.collection("X", X))
    return Selection(
        call.deliver(result_array(result, "indices")),
        call.deliver(result_array(result, "distances")),
    )


def sample_many(
    clouds: Any,
    *,
    count: int | None = None,
    threshold: float | None = None,
    rule: Literal["chain", "maxmin", "pack"] | None = None,
    start: ArrayLike = 0,
    channels_first: bool | None = None,
    **options: Unpack[Options],
) -> Selection:
    """`sample` in each of a batch of point clouds: (batch, points, dimensions), or a list.

    `count` is needed, and the results have shape (batch, count). Where a cloud has no further
    pick, they hold -1 and NaN. The metric is "euclidean" unless another is given, and `start` is
    the same in each cloud. With `channels_first=True`, dimensions come before points.

    >>> sample_many([[[0, 0], [1, 0], [5, 0]], [[0, 0], [0, 9], [0, 2]]], count=2).indices.tolist()
    [[0, 2], [0, 1]]
    """
    options = {"metric": "euclidean", **options}
    terms = keywords_of("sample", locals())
    reader = SeriesReader(channels_first, options)
    reader.may_be_padded = True  # with whole points, whatever the metric

    def select(points: Any) -> Selection:
        call = Call(options)
        batch = call.collection(points)
        shape = (batch.size, _places(count))
        indices = call.output("the picks", shape, "int64")
        distances = call.output("the picks", shape, "float32" if batch.single else "float64")
        first_picks = _first_picks(start, batch.size)
        call.run(_core.sample_many, batch.view, first_picks, indices.view, distances.view, **terms)
        return Selection(call.deliver(indices.array), call.deliver(distances.array))

    batch = reader.collection("clouds", clouds)
    if isinstance(clouds, list | tuple) and np.ndim(clouds[0]) == 1:
        raise ValueError(
            "each of the clouds must have shape (points, dimensions), but the first has 1 "
            "dimension; sample takes a single cloud"
        )
    return reader.run(select, batch)


def _places(count: Any) -> int:
    """Room for that many picks. A bad count gets none, and the library's error."""
    try:
        return max(0, operator.index(count))
    except TypeError:
        return 0


def _first_picks(start: Any, size: int) -> NDArray[np.int64]:
    # tolist also fetches from a GPU, where an earlier Selection may lie.
    given = start.tolist() if hasattr(start, "tolist") else start
    given = 0 if given is None else given
    items = given if isinstance(given, list | tuple | range) else [given]
    picks = [item.tolist() if hasattr(item, "tolist") else item for item in items]
    if not picks:
        raise ValueError("start holds no pick")
    for pick in picks:
        if type(pick) is not int:
            raise TypeError(f"start must be an index or a list of indices, but holds {pick!r}")
        if abs(pick) >= 2**63:
            raise ValueError(f"start holds {pick}, but X has series 0 to {size - 1}")
    return np.array(picks, dtype=np.int64)
