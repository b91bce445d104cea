"""Subsequence search."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, Unpack

from . import _core
from ._call import Array, Call, Indices, Reals, result_array
from ._options import InputOptions, keywords_of
from ._results import Result
from ._series import SeriesReader


@dataclass(frozen=True, eq=False, repr=False)
class Matches(Result):
    """Best first: the `positions` (int64) where they start, and their `distances` (float64)."""

    positions: Indices
    distances: Reals


def search(
    query: Any,
    series: Any,
    *,
    k: int | None = None,
    max_distance: float | None = None,
    exclusion: int | None = None,
    normalize: Literal["z", "mean"] | None = "z",
    metric: Literal["euclidean", "dtw"] = "euclidean",
    radius: int | str | None = None,
    query_at: int | None = None,
    channels_first: bool | None = None,
    **options: Unpack[InputOptions],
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
    channels_first=None
        True for the shape (channels, length). Left out, more channels than samples are refused.

    A window that holds NaN, infinity or a masked or null value never matches. Over channels, the
    distance is the mean of each channel's.

    >>> search([0, 1, 0], [5, 5, 9, 5, 4, 3, 0, 2, 1], k=2).positions.tolist()
    [1, 6]
    """
    call, reader = Call(options), SeriesReader(channels_first, options)
    terms = keywords_of("search", locals())
    recording = reader.series("series", series, gaps=True)  # first, so that it is never reordered

    def find(pattern: Any) -> "_core.Result":
        inputs = call.series("query", pattern), call.series("series", recording)
        return call.run(_core.search, *inputs, query_at, **terms)

    return _matches(call, reader.run(find, reader.series("query", query), single=True))


def search_many(
    queries: Any,
    series: Any,
    *,
    k: int | None = None,
    max_distance: float | None = None,
    exclusion: int | None = None,
    normalize: Literal["z", "mean"] | None = "z",
    metric: Literal["euclidean", "dtw"] = "euclidean",
    radius: int | str | None = None,
    channels_first: bool | None = None,
    **options: Unpack[InputOptions],
) -> list[Matches]:
    """What `search` gives for each of a collection of queries, in one pass over the series.

    >>> [found.positions.tolist() for found in search_many([[0, 1, 0], [1, 0]], [5, 5, 9, 5, 4])]
    [[1], [2]]
    """
    call, reader = Call(options), SeriesReader(channels_first, options)
    terms = keywords_of("search", locals())
    recording = reader.series("series", series, gaps=True)

    def find(patterns: Any) -> "_core.Result":
        inputs = call.collection(patterns).view, call.series("series", recording)
        return call.run(_core.search_many, *inputs, **terms)

    result = reader.run(find, reader.collection("queries", queries))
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
    channels_first: bool | None = None,
    **options: Unpack[InputOptions],
) -> Array:
    """The Euclidean distance from `query` to each window: float64 (len(series) - len(query) + 1).

    Each is within 1e-6 * max(1, d) of the d that `search` gives, and is infinity if the window
    holds a gap. See `search` for `channels_first`.

    >>> distance_profile([0, 0], [3, 4, 0, float("nan")], normalize=None).round(3).tolist()
    [5.0, 4.0, inf]
    """
    call, reader = Call(options), SeriesReader(channels_first, options)
    terms = keywords_of("profile", locals())
    recording = reader.series("series", series, gaps=True)

    def measure(pattern: Any) -> Array:
        inputs = call.series("query", pattern), call.series("series", recording)
        windows = len(recording) - len(pattern) + 1 if recording.ndim and pattern.ndim else 0
        profile = call.output("the profile", (max(0, windows),), "float64")
        call.run(_core.distance_profile, *inputs, profile.view, **terms)
        return call.deliver(profile.array)

    return reader.run(measure, reader.series("query", query), single=True)


def _matches(call: Call, result: "_core.Result") -> Matches:
    return Matches(
        call.deliver(result_array(result, "positions")),
        call.deliver(result_array(result, "distances")),
    )
