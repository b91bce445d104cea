"""Maps of collections."""

from dataclasses import dataclass
from typing import Any, Unpack

from . import _core
from ._call import Call, Indices, Placed, Reals
from ._options import Options, keywords_of
from ._results import Result
from ._series import SeriesReader


@dataclass(frozen=True, eq=False, repr=False)
class Embedding(Result):
    """What `embed` found.

    coordinates  (n, dims): each column has mean 0, and its largest entry positive
    eigenvalues  float64 (dims,), descending: the columns' sums of squares
    labels       int64 (n,) with `clusters`; otherwise None
    landmarks    int64 (l,) if the map rests on fewer than all series; otherwise None
    geodesics    (l, n), or (n, n) without landmarks, if asked for; otherwise None
    """

    coordinates: Reals
    eigenvalues: Reals
    labels: Indices | None = None
    landmarks: Indices | None = None
    geodesics: Reals | None = None


def embed(
    X: Any,
    *,
    dims: int = 2,
    neighbors: int = 10,
    clusters: int | None = None,
    landmarks: int | None = None,
    seed: int = 0,
    geodesics: bool = False,
    channels_first: bool | None = None,
    **options: Unpack[Options],
) -> Embedding:
    """A map of the collection X, by Isomap: series that are alike lie close together.

    neighbors
        Each series is joined to this many. The shortest paths over that graph, the geodesics, are
        what the map keeps. If it falls into parts, their closest pairs join them, with a warning.
    clusters, seed
        Also clusters the map by k-means, with the best of 10 runs.
    landmarks
        Keeps only the geodesics from this many series, which `sample` picks. By default it takes
        all series; if n x n does not fit in memory, the ValueError names a number that does.
    geodesics
        Also returns them.

    See `dtw` for `channels_first`.

    >>> embed([[0], [3], [9]], dims=1, neighbors=1).coordinates.round(9).tolist()
    [[-4.0], [-1.0], [5.0]]
    """
    call, reader = Call(options), SeriesReader(channels_first, options)
    outputs = Placed(call)
    terms = keywords_of("embed", locals())
    reader.run(
        lambda series: call.run(_core.embed, call.collection(series).view, outputs.place, **terms),
        reader.collection("X", X),
    )
    return Embedding(**outputs.deliver())
