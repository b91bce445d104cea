"""All pairs within a distance."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from . import _core
from ._call import Array, Call, Indices, Reals, result_array
from ._gpu import gpu_of
from ._options import Options, keywords_of
from ._results import Result
from ._series import SeriesReader


@dataclass(frozen=True, eq=False, repr=False)
class Pairs(Result):
    """Series `first[p]` and `second[p]` (int64) are `distances[p]` apart, sorted by both in turn.

    `shape` is that of the whole matrix.
    """

    first: Indices
    second: Indices
    distances: Reals
    shape: tuple[int, int]

    def to_scipy(self) -> Any:
        """A `scipy.sparse.csr_array` with an entry for each pair, also for a distance of 0.

        Without Y, that is the upper triangle.
        """
        from scipy.sparse import csr_array

        first, second, distances = map(_on_host, (self.first, self.second, self.distances))
        starts = np.searchsorted(first, np.arange(self.shape[0] + 1))
        return csr_array((distances, second, starts), shape=self.shape, copy=True)


def _on_host(array: Array) -> Any:
    gpu = gpu_of(array)
    return array if gpu is None else gpu.download(array)


def pairs(
    X: Any,
    Y: Any = None,
    *,
    max_distance: float | None = None,
    channels_first: bool | None = None,
    **options: Unpack[Options],
) -> Pairs:
    """The pairs of a series of X and one of Y at most `max_distance` apart; without Y, i < j in X.

    The answer is exact, and the whole matrix is never held. Pairs that would not fit in memory
    raise MemoryError. See `dtw` for `channels_first`.

    >>> close = pairs([[0, 0], [9, 9], [3, 4]], max_distance=5, metric="euclidean")
    >>> close.first.tolist(), close.second.tolist(), close.distances.tolist()
    ([0], [2], [5.0])
    """
    reader = SeriesReader(channels_first, options)
    call = Call({**options, **keywords_of("pairs", locals())})

    def join(X: Any, Y: Any) -> Pairs:
        rows = call.collection(X)
        columns = rows if Y is None else call.collection(Y)
        result = call.run(_core.pairs, rows.view, None if Y is None else columns.view)
        first, second, distances = (
            call.deliver(result_array(result, name)) for name in ("first", "second", "distances")
        )
        return Pairs(first, second, distances, (rows.size, columns.size))

    return reader.run(join, *reader.collections(X, Y))
