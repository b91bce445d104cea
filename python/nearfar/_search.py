"""Subsequence search."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, Unpack

from . import _core
from ._call import Array, Call, result_array
from ._options import RunOptions


@dataclass(frozen=True, eq=False)
class Matches:
    """Best first: the `positions` (int64) where they start, and their `distances` (float64)."""

    positions: Array
    distances: Array


def search(
    query: Any,
    series: Any,
    *,
    k: int | None = None,
    max_distance: float | None = None,
    exclusion: int | None = None,
    normalize: Literal["z", "mean"] | None = "z",
    metric: Literal["euclidean", "dtw"] = "euclidean",
    radius: int | None = None,
    query_at: int | None = None,
    **options: Unpack[RunOptions],
) -> Matches:
    """The places in `series` that look like `query`, which has m samples. The answer is exact.

    k=None
        The most matches: by default 1, or all with `max_distance`.
    max_distance=None
        The greatest distance of a match, inclusive.
    exclusion=None
        Matches are taken best first, and each bars the positions at most this far from it. By
        default, ceil(m / 4).
    normalize="z"
        Brings the query and each window to mean 0 and deviation 1. "mean" only centres them.
    metric="euclidean", radius=None
        "dtw" warps each window, within a band if there is a radius.
    query_at=None
        Where the query lies in the series. That place is barred as a match's is.

    A window that holds NaN or infinity never matches. Over channels, the distance is the mean of
    each channel's. See `RunOptions` for the other keywords.

    >>> search([0, 1, 0], [5, 5, 9, 5, 4, 3, 0, 2, 1], k=2).positions.tolist()
    [1, 6]
    """
    call = Call(options)
    terms = k, max_distance, exclusion, normalize, metric, radius
    inputs = call.series("query", query), call.series("series", series)
    return _matches(call, call.run(_core.search, *inputs, terms, query_at))


def search_many(
    queries: Any,
    series: Any,
    *,
    k: int | None = None,
    max_distance: float | None = None,
    exclusion: int | None = None,
    normalize: Literal["z", "mean"] | None = "z",
    metric: Literal["euclidean", "dtw"] = "euclidean",
    radius: int | None = None,
    **options: Unpack[RunOptions],
) -> list[Matches]:
    """What `search` gives for each of a collection of queries, in one pass over the series.

    >>> [found.positions.tolist() for found in search_many([[0, 1, 0], [1, 0]], [5, 5, 9, 5, 4])]
    [[1], [2]]
    """
    call = Call(options)
    terms = k, max_distance, exclusion, normalize, metric, radius
    inputs = call.collection("queries", queries).view, call.series("series", series)
    result = call.run(_core.search_many, *inputs, terms)
    joined = _matches(call, result)
    return [
        Matches(joined.positions[first:end], joined.distances[first:end])
        for first, end in pairwise(result_array(result, "offsets").tolist())
    ]


def distance_profile(
    query: Any,
    series: Any,
    *,
    normalize: Literal["z", "mean"] | None = "z",
    **options: Unpack[RunOptions],
) -> Array:
    """The Euclidean distance from `query` to each window: float64 (len(series) - len(query) + 1).

    Each is within 1e-6 * max(1, d) of the d that `search` gives, and is infinity if the window
    holds NaN or infinity. See `RunOptions` for the other keywords.

    >>> distance_profile([0, 0], [3, 4, 0, float("nan")], normalize=None).round(3).tolist()
    [5.0, 4.0, inf]
    """
    call = Call(options)
    pattern, length = call.series_and_length("query", query)
    recording, total = call.series_and_length("series", series)
    profile = call.output("the profile", (max(0, total - length + 1),), "float64")
    call.run(_core.distance_profile, pattern, recording, normalize, profile.view)
    return call.deliver(profile.array)


def _matches(call: Call, result: "_core.Result") -> Matches:
    return Matches(
        call.deliver(result_array(result, "positions")),
        call.deliver(result_array(result, "distances")),
    )
