"""Collections of series on several machines. A ragged one is a 1-dimensional array of objects."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._call import Call
from .._ragged import Ragged, is_list, is_single, join, not_a_collection, read_offsets, readable
from .._sample import sample
from ._arrays import DaskArray, as_dask, firsts, stand_in
from ._chunks import on_host, renumbered
from ._cluster import Keywords

FREE = np.iinfo(np.int64).max  # the index of a free place in a list of neighbours


@dataclass(frozen=True)
class Collection:
    name: str
    array: DaskArray
    dtype: Any  # of the values
    series_shape: tuple[int, ...]  # of the first

    @classmethod
    def of(cls, name: str, data: Any) -> Self:
        if not isinstance(data, da.Array) and (is_list(data) or isinstance(data, Ragged)):
            data = da.from_array(_as_objects(name, data), chunks=-1, name=False)
        array = as_dask(name, data)
        if array.ndim in (2, 3):
            return cls(name, array, stand_in(array).dtype, array.shape[1:])
        if not is_list(array):
            raise not_a_collection(name, f"has shape {array.shape}")
        if len(array) == 0:
            raise ValueError(f"{name} holds no series")
        chunks = zip(array.to_delayed(), firsts(array.chunks[0]), array.chunks[0], strict=True)
        look = dask.delayed(_look_at)
        found = dask.compute(*(look(chunk, first, name) for chunk, first, size in chunks if size))
        starts = firsts([size for size in array.chunks[0] if size])
        counts = [math.prod(shape[1:]) for _, shape in found]
        for first, count in zip(starts, counts, strict=True):
            if count != counts[0]:
                raise ValueError(
                    f"{name}: series {first} has {count} channels, but series 0 has {counts[0]}"
                )
        if all(single for single, _ in found):
            return cls(name, array, np.float32, found[0][1])
        return cls(name, array.map_blocks(_widened, meta=array._meta), np.float64, found[0][1])

    def __len__(self) -> int:
        return len(self.array)

    def stand_in(self, count: int, options: Keywords) -> NDArray[Any]:
        """At most `count` series, as short as leaves the checks of the measure their point."""
        length, *channels = self.series_shape
        length = length if options.get("metric") == "euclidean" else min(length, 1)
        return np.broadcast_to(np.zeros((), self.dtype), (min(count, len(self)), length, *channels))


def _objects(items: list[Any]) -> NDArray[Any]:
    return np.fromiter(items, object, len(items))


def _as_objects(name: str, data: Any) -> NDArray[Any]:
    ragged = data if isinstance(data, Ragged) else join(name, list(data))
    values, offsets = on_host(ragged.values), read_offsets(name, ragged.offsets)
    if offsets[0] < 0 or offsets[-1] > len(values) or (np.diff(offsets) < 0).any():
        raise ValueError(f"{name}.offsets must rise within its {len(values)} samples")
    return _objects([values[first:end] for first, end in pairwise(offsets)])


def _look_at(chunk: Any, first: int, name: str) -> tuple[bool, tuple[int, ...]]:
    with renumbered(X=(name, first)):
        values = join("X", list(chunk)).values
    return is_single(values), (len(chunk[0]), *values.shape[1:])


def _widened(chunk: Any) -> NDArray[Any]:
    """So that no chunk is computed in float32 because its own series happen to have that type."""
    return _objects(
        [on_host(readable("X", series)[0]).astype(float, copy=False) for series in chunk]
    )


def check_values(chunk: Any, first: int, name: str, options: Keywords) -> None:
    run = {key: options[key] for key in ("device", "threads") if key in options}
    with renumbered(X=(name, first)):
        sample(chunk, count=1, **run)  # which reads the values, and measures nothing


def fail_overflow(row: int, dtype: Any) -> ValueError:
    hint = ", or use float64" if dtype == np.float32 else ""
    return ValueError(
        f"the distance from series {row} of X to another overflows {np.dtype(dtype)}; "
        f"scale the data down{hint}"
    )


class Lists(NamedTuple):
    """Each row's k nearest so far, by distance and then by index."""

    indices: NDArray[np.int64]
    distances: NDArray[Any]


def offer(X: Any, Y: Any, bounds: NDArray[Any], options: Keywords) -> Lists:
    """The pairs that would enter lists with the distances `bounds`; the other places are FREE.

    Rows of `bounds` beyond those of X belong to Y, whose series then number on from X's.
    """
    found = Lists(np.full(bounds.shape, FREE), np.array(bounds, order="C"))
    call = Call(options)
    others = None if Y is None else call.collection("Y", Y).view
    call.run(_core.partial_neighbors, call.collection("X", X).view, others, *found)
    return found
