"""Collections whose series differ in length."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._gpu import Gpu, gpu_of
from ._host import host_array
from ._origins import origin_of


@dataclass(frozen=True, eq=False)
class Ragged:
    """A collection stored end to end: series i is values[offsets[i]:offsets[i + 1]].

    `values` has shape (total,) or (total, channels). It is read in place, on the host or the GPU,
    whereas a list of series is joined anew by each call. With `channels_first=True`, it has shape
    (channels, total), and `offsets` index its columns.
    """

    values: Any
    offsets: Any


def readable(name: str, data: Any, gaps: bool = False) -> tuple[Any, Gpu | None]:
    """An array that the library can read, and its GPU, if it lies on one."""
    gpu = None if type(data) is np.ndarray else gpu_of(data)
    return (host_array(name, data, gaps) if gpu is None else gpu.readable(name, data)), gpu


def is_single(array: Any, as_vectors: bool = False) -> bool:
    """Whether it counts as float32. As vectors, the reals of 16 bits do too."""
    dtype = array.dtype
    if dtype == np.float32 if isinstance(dtype, np.dtype) else str(dtype) == "torch.float32":
        return True
    return as_vectors and dtype.itemsize == 2 and "float16" in str(dtype)


def is_list(data: Any) -> bool:
    if type(data) is np.ndarray:
        return data.ndim == 1 and data.dtype == object
    if isinstance(data, Sequence):
        return not isinstance(data, str | bytes | memoryview)
    # A pandas column or Dask array of series.
    return getattr(data, "ndim", 0) == 1 and getattr(data, "dtype", None) == np.dtype(object)


def not_a_collection(name: str, problem: str) -> ValueError:
    return ValueError(
        f"{name} must have shape (n, length) or (n, length, channels), or be a list of series, "
        f"but {problem}; pass one series as [series]"
    )


def read_offsets(name: str, given: Any) -> NDArray[np.int64]:
    offsets = host_array(f"{name}.offsets", given if gpu_of(given) is None else given.tolist())
    if offsets.ndim != 1 or len(offsets) < 2:
        raise ValueError(
            f"{name}.offsets must list 2 or more numbers, but has shape {offsets.shape}"
        )
    if offsets.dtype.kind not in "iu":
        raise TypeError(f"{name}.offsets must hold whole numbers, not {offsets.dtype}")
    return offsets.astype(np.int64)  # a copy, so that it cannot change once it is checked


def join(
    name: str, items: list[Any], read: Callable[[str, Any], Any], keep_axis: bool, as_vectors: bool
) -> Ragged:
    """`read` gives an item as an array. A single channel loses its axis, unless `keep_axis`."""
    if not items:
        raise ValueError(f"{name} holds no series")
    if (rows := _as_rows(items)) is not None:
        return Ragged(rows.reshape(-1), np.arange(len(rows) + 1) * rows.shape[1])
    parts = items if _alike(items) else _checked_parts(name, items, read, keep_axis)
    offsets = np.cumsum([0, *(part.shape[0] for part in parts)], dtype=np.int64)
    kinds = parts[:1] if parts is items else parts
    dtype = "float32" if all(is_single(part, as_vectors) for part in kinds) else "float64"
    gpu = gpu_of(parts[0])
    if gpu is not None:
        return Ragged(gpu.concatenate(parts, dtype), offsets)
    size = int(offsets[-1]) * parts[0][:1].size * np.dtype(dtype).itemsize
    _core.require_memory({}, 0, size, f"joining the series of {name}")
    return Ragged(np.concatenate(parts, dtype=dtype), offsets)


def _as_rows(items: list[Any]) -> NDArray[np.float64] | None:
    """Equally long lists of Python's numbers, such as points, convert far faster as a whole."""
    if not set(map(type, items)) <= {list, tuple} or len(set(map(len, items))) > 1:
        return None
    if not items[0] or not set(map(type, chain.from_iterable(items))) <= {float, int}:
        return None
    try:
        return np.array(items, np.float64)
    except OverflowError:
        return None


def _alike(items: list[Any]) -> bool:
    """The common case, told quickly: float vectors of one kind, in one place."""
    first = items[0]
    on_host = type(first) is np.ndarray
    if not on_host and gpu_of(first) is None:
        return False
    if first.ndim != 1 or not str(first.dtype).endswith(("float32", "float64")):
        return False
    traits = attrgetter("__class__", "dtype", "ndim", *(() if on_host else ("device",)))
    wanted = traits(first)
    try:
        return all(traits(item) == wanted for item in items)
    except AttributeError:
        return False


def other_channels(place: str, channels: int, first: int, wanted: int, as_long: bool) -> ValueError:
    hint = "; if channels come before time, pass channels_first=True" if as_long else ""
    return ValueError(f"{place} has {channels} channels, but series {first} has {wanted}{hint}")


def _checked_parts(
    name: str, items: list[Any], read: Callable[[str, Any], Any], keep_axis: bool
) -> list[Any]:
    parts: list[Any] = []
    home: Gpu | None = None
    origin = origin_of(name)
    channels, first = 0, origin.number(0)
    for index, item in enumerate(items):
        place = f"{origin.name}: series {origin.number(index)}"
        part = read(place, item)
        gpu = None if type(part) is np.ndarray else gpu_of(part)
        if part.ndim not in (1, 2):
            raise not_a_collection(name, f"item {index} has shape {tuple(part.shape)}")
        if len(part) == 0:
            raise ValueError(f"{place} is empty")
        width = part.shape[1] if part.ndim == 2 else 1
        if index == 0:
            home, channels = gpu, width
        elif gpu != home:
            raise ValueError(
                f"{place} is in {gpu or 'host memory'}, "
                f"but series {first} in {home or 'host memory'}"
            )
        elif width != channels:
            raise other_channels(place, width, first, channels, len(part) == len(parts[0]))
        parts.append(part)
    if channels != 1 or (keep_axis and all(part.ndim == 2 for part in parts)):
        return parts
    return [part[:, 0] if part.ndim == 2 else part for part in parts]
