"""Collections of series on several machines. A ragged one is a 1-dimensional array of objects."""

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._call import Call
from .._dtw import distances
from .._frames import Headings, headings_of, is_table
from .._host import widened
from .._options import takes_vectors
from .._origins import Origin, taken_from
from .._ragged import Ragged, is_list, is_single, not_a_collection, other_channels
from .._sample import sample
from .._series import SeriesReader
from ._arrays import DaskArray, as_dask, cut, firsts, is_lazy, pieces, stand_in
from ._chunks import on_host
from ._cluster import Keywords

FREE = np.iinfo(np.int64).max  # the index of a free place in a list of neighbours


@dataclass(frozen=True)
class Collection:
    name: str
    array: DaskArray
    dtype: Any  # of the values
    series_shape: tuple[int, ...]  # of the first

    @classmethod
    def of(cls, name: str, data: Any, reader: SeriesReader) -> Self:
        """With channels last and in the call's order. The tasks drop any padding."""
        if not is_lazy(data):
            local = reader.collection(name, data)
            if isinstance(local, Ragged):
                array = da.from_array(_as_objects(name, local), chunks=-1, name=False)
                return cls._of_objects(name, array, SeriesReader(False, _metric_of(reader)))
            array = as_dask(name, local)
        else:
            array = as_dask(name, data)
            if is_list(array):
                return cls._of_objects(name, array, reader)
            if array.ndim not in (2, 3):
                raise not_a_collection(name, f"has shape {array.shape}")
            array = reader.by_name(name, data, array, rows=True)
            array = reader.channels_last(name, array) if array.ndim == 3 else array
        if is_table(headings_of(data)):
            array = cut(array).map_blocks(_refuse_padding, name, meta=array._meta)
        return cls(name, array, stand_in(array).dtype, array.shape[1:])

    @classmethod
    def _of_objects(cls, name: str, array: DaskArray, reader: SeriesReader) -> Self:
        if len(array) == 0:
            raise ValueError(f"{name} holds no series")
        chunks = zip(pieces(array), firsts(array.chunks[0]), array.chunks[0], strict=True)
        look = dask.delayed(
            partial(_look_at, name, bool(reader.channels_first), _metric_of(reader)), pure=False
        )
        found = dask.compute(*(look(chunk, first) for chunk, first, size in chunks if size))
        length, *channels = found[0].series_shape
        for part in found:
            place, (own_length, *own) = f"{name}: series {part.first}", part.series_shape
            if math.prod(own) != math.prod(channels):
                raise other_channels(
                    place, math.prod(own), 0, math.prod(channels), own_length == length
                )
            reader.columns.order(place, part.headings, bool(reader.channels_first))
        lengths = [length for part in found for length in part.lengths]
        reader.check_list(name, min(lengths), max(lengths), math.prod(channels))
        dtype = np.dtype(np.float32 if all(part.single for part in found) else np.float64)
        if dtype == np.float64 or reader.channels_first or reader.columns.headings:
            convert = partial(_converted, name, copy.deepcopy(reader), dtype)
            array = array.map_blocks(convert, meta=array._meta)
        return cls(name, array, dtype, found[0].series_shape)

    def __len__(self) -> int:
        return len(self.array)

    def stand_in(self, count: int, options: Keywords) -> NDArray[Any]:
        """At most `count` series, as short as leaves the checks of the measure their point."""
        length, *channels = self.series_shape
        values = np.ones((), self.dtype)
        if not takes_vectors(options) and length > 0:
            # These have a derivative, and no frame of zeros, also once they are normalised.
            length, values = (
                4,
                np.array([0, 1, 3, 9], self.dtype).reshape(4, *[1] * len(channels)) + 1,
            )
        return np.broadcast_to(values, (min(count, len(self)), length, *channels))

    def require_symmetry(self, options: Keywords) -> None:
        """That of a parallelogram depends on the lengths, which no one task sees."""
        if not options.get("itakura"):
            return
        found = dask.compute(*map(dask.delayed(_lengths, pure=False), pieces(cut(self.array))))
        extremes = [np.zeros(pick(map(pick, found))) for pick in (min, max)]
        shape: Any = {
            name: options.get(name) for name in ("itakura", "derivative") if name in options
        }
        distances(extremes, condensed=True, device="cpu", **shape)


def _lengths(chunk: Any) -> list[int]:
    reader = SeriesReader(False, {})
    series = reader.unpadded(reader.collection("X", chunk))
    is_ragged = isinstance(series, Ragged)
    return np.unique(np.diff(series.offsets)).tolist() if is_ragged else [series.shape[1]]


def _metric_of(reader: SeriesReader) -> Keywords:
    return {} if reader.warps else {"metric": "euclidean"}


def _objects(items: list[Any]) -> NDArray[Any]:
    return np.fromiter(items, object, len(items))


def collections(
    X: Any, Y: Any, channels_first: bool | None, measure: Mapping[str, Any]
) -> tuple[Collection, Collection]:
    """Without Y, X twice."""
    reader = SeriesReader(channels_first, measure)
    reader.prefer_rising(X, Y)
    x = Collection.of("X", X, reader)
    return x, x if Y is None else Collection.of("Y", Y, reader)


def _as_objects(name: str, ragged: Ragged) -> NDArray[Any]:
    values, offsets = widened(on_host(ragged.values)), ragged.offsets
    if offsets[0] < 0 or offsets[-1] > len(values) or (np.diff(offsets) < 0).any():
        raise ValueError(f"{name}.offsets must rise within its {len(values)} samples")
    return _objects([values[first:end] for first, end in pairwise(offsets)])


class _Survey(NamedTuple):
    """Of a chunk of objects."""

    first: int
    single: bool  # float32
    series_shape: tuple[int, ...]  # of its first
    lengths: tuple[int, int]  # the least and the greatest
    headings: Headings | None


def _look_at(name: str, channels_first: bool, metric: Keywords, chunk: Any, first: int) -> _Survey:
    reader = SeriesReader(channels_first, metric)
    with taken_from(X=Origin(name, first)):
        joined = reader.collection("X", chunk)
    lengths = np.diff(joined.offsets).tolist()
    shape, extent = (lengths[0], *joined.values.shape[1:]), (min(lengths), max(lengths))
    return _Survey(first, is_single(joined.values), shape, extent, reader.columns.headings)


def _converted(name: str, reader: SeriesReader, dtype: Any, chunk: Any) -> NDArray[Any]:
    """No chunk may be computed in float32 because its own series happen to have that type."""
    items = [reader.item(name, series) for series in chunk]
    if dtype == np.float64:
        items = [on_host(series).astype(dtype, copy=False) for series in items]
    return _objects(items)


def _refuse_padding(chunk: Any, name: str, block_info: Any = None) -> Any:
    """The tasks see no headings, and would take a table's NaN for padding."""
    first = block_info[0]["array-location"][0][0]
    check_values(chunk, first, name, {"device": "cpu", "threads": 1, "metric": "euclidean"})
    return chunk


def check_values(chunk: Any, first: int, name: str, options: Keywords) -> None:
    run = {key: options[key] for key in ("device", "threads", "metric") if key in options}
    if run.get("metric") == "dot":  # which sample refuses
        run["metric"] = "euclidean"
    if run.get("metric") == "soft-dtw":
        run["metric"] = "dtw"
    with taken_from(X=Origin(name, first)):
        # It reads the values, and measures nothing.
        sample(chunk, count=1, channels_first=False, **run)


def fail_overflow(row: int, dtype: Any, options: Mapping[str, Any] | None = None) -> ValueError:
    hint = ", or use float64" if dtype == np.float32 else ""
    text = (
        f"the distance from series {row} of X to another overflows {np.dtype(dtype)}; "
        f"scale the data down{hint}"
    )
    if options and (options.get("itakura") or options.get("step") == "asymmetric"):
        text = f"no path from series {row} of X to another fits itakura or step; or else {text}"
    return ValueError(text)


class Lists(NamedTuple):
    """Each row's k nearest so far, by distance and then by index."""

    indices: NDArray[np.int64]
    distances: NDArray[Any]


def offer(X: Any, Y: Any, bounds: NDArray[Any], options: Keywords) -> Lists:
    """The pairs that would enter lists with the distances `bounds`; the other places are FREE.

    Rows of `bounds` beyond those of X belong to Y, whose series then number on from X's.
    """
    found = Lists(np.full(bounds.shape, FREE), np.array(bounds, order="C"))
    call, reader = Call(options), SeriesReader(False, options)

    def search(X: Any, Y: Any) -> None:
        others = None if Y is None else call.collection(Y).view
        call.run(_core.partial_neighbors, call.collection(X).view, others, *found)

    reader.run(search, *reader.collections(X, Y))
    return found
