"""Inputs as Dask arrays, cut along one axis; and outputs put together from futures."""

import math
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self, TypeAlias

import dask.array as da
import numpy as np
from dask.base import is_dask_collection
from numpy.typing import NDArray

from .._frames import are_nullable, is_frame, refuse_times
from .._gpu import gpu_of
from .._kmeans import require_table
from .._ragged import readable
from ._chunks import on_host
from ._cluster import Cluster, Future

DaskArray: TypeAlias = Any

CHUNK_BYTES = 128 << 20  # of the chunks that nearfar makes
LEAST_CHUNKS, CHUNKS_A_THREAD = 16, 4  # small chunks beyond so many only cost tasks


def is_lazy(data: Any) -> bool:
    """Whether it is a Dask array or frame, or an xarray of one."""
    if hasattr(type(data), "to_dask_array") or isinstance(data, da.Array):
        return True
    return is_dask_collection(data) and isinstance(getattr(data, "data", None), da.Array)


def as_dask(name: str, data: Any, gaps: bool = False) -> DaskArray:
    """With known chunk sizes. Local data travels in the graph, which makes it safe from loss."""
    if hasattr(type(data), "to_dask_array"):
        data = _frame_values(name, data)
    elif is_lazy(data) and not isinstance(data, da.Array):
        data = data.data
    if not isinstance(data, da.Array):
        values, gpu = readable(name, data, gaps)
        if gpu is not None and gpu.library.__name__ != "cupy":
            values = on_host(values)  # Dask cannot hold PyTorch's tensors
        return da.from_array(values, chunks="auto" if values.size else -1, name=False)
    if not data.dtype.isnative:
        data = data.astype(data.dtype.newbyteorder("="))
    return data.copy().compute_chunk_sizes() if math.isnan(sum(data.shape)) else data


def as_table(data: Any) -> DaskArray:
    table = as_dask("X", data)
    require_table("X", table)
    return table


def _frame_values(name: str, frame: Any) -> DaskArray:
    if is_frame(frame):
        refuse_times(name, frame)
    kinds = list(frame.dtypes) if is_frame(frame) else [frame.dtype]
    # Nulls would make objects of all values.
    return (frame.astype(np.float64) if are_nullable(kinds) else frame).to_dask_array(lengths=True)


def stand_in(array: DaskArray, shape: Sequence[int] | None = None) -> NDArray[Any]:
    """Zeros that take no memory. A single-machine call on them checks the arguments."""
    dtype = np.float64 if array.dtype == object else array.dtype
    return np.broadcast_to(np.zeros((), dtype), array.shape if shape is None else shape)


def working_type(*arrays: Any) -> str:
    return "float32" if all(array.dtype == np.float32 for array in arrays) else "float64"


def firsts(sizes: Sequence[int]) -> list[int]:
    return list(accumulate(map(int, sizes[:-1]), initial=0))


def even_parts(size: int, count: int) -> list[int]:
    return [size // count + (at < size % count) for at in range(count)]


def cut(
    array: DaskArray, axis: int = 0, longest: int | None = None, threads: int | None = None
) -> DaskArray:
    """In chunks that are whole along the other axes, and not empty.

    They are about as large as they were, or `longest`. Given `threads`, many small ones are joined.
    """
    size, chunks = array.shape[axis], [int(chunk) for chunk in array.chunks[axis] if chunk]
    across = math.prod(array.numblocks) // array.numblocks[axis]
    longest = min(longest or size, -(-max(chunks) // across))
    sizes = [part for chunk in chunks for part in even_parts(chunk, -(-chunk // longest))]
    enough = max(LEAST_CHUNKS, CHUNKS_A_THREAD * (threads or 0))
    if threads and len(sizes) > enough:
        sizes = _joined(sizes, min(size / enough, CHUNK_BYTES * size / array.nbytes))
    wanted = [tuple(sizes) if at == axis else -1 for at in range(array.ndim)]
    return array.rechunk(tuple(wanted), method="tasks")


def _joined(sizes: list[int], longest: float) -> list[int]:
    joined = sizes[:1]
    for size in sizes[1:]:
        if joined[-1] + size <= longest:
            joined[-1] += size
        else:
            joined.append(size)
    return joined


def _check_chunk(chunk: Any, first: int, shape: tuple[int, ...], dtype: Any, options: Any) -> None:
    """Dask takes both on trust, and the tasks size their buffers by them."""
    if (chunk.shape, chunk.dtype) != (shape, dtype):
        raise ValueError(
            f"the chunk that starts at {first} is {chunk.dtype} of shape {chunk.shape}, but its "
            f"Dask array declares {dtype} of shape {shape}"
        )


@dataclass(frozen=True)
class Blocks:
    """The chunks of an array that is cut along one axis, in the workers' memory."""

    cluster: Cluster
    futures: list[Future]
    homes: list[str]
    firsts: list[int]
    sizes: list[int]

    @classmethod
    def of(cls, cluster: Cluster, array: DaskArray, axis: int = 0) -> Self:
        held = cluster.client.persist(array)
        by_key = {future.key: future for future in cluster.client.futures_of(held)}
        futures = [by_key[(held.name, *index)] for index in np.ndindex(*held.numblocks)]
        cluster.wait(futures)
        holders, anyone = cluster.client.who_has(futures), [cluster.largest_worker()]
        homes = [min(holders.get(future.key) or anyone) for future in futures]
        sizes = [int(size) for size in array.chunks[axis]]
        blocks = cls(cluster, futures, homes, firsts(sizes), sizes)
        shapes = [(*array.shape[:axis], size, *array.shape[axis + 1 :]) for size in sizes]
        cluster.wait(blocks.map(_check_chunk, shapes, dtype=array.dtype))
        return blocks

    def __len__(self) -> int:
        return len(self.futures)

    def map(self, task: Callable[..., Any], *columns: Sequence[Any], **shared: Any) -> list[Future]:
        """Runs task(chunk, first, columns[0][i], ..., options=..., **shared) beside each chunk."""
        return self.cluster.map(task, self.homes, self.futures, self.firsts, *columns, **shared)

    def only(self, chosen: Sequence[int]) -> "Blocks":
        lists: tuple[list[Any], ...] = self.futures, self.homes, self.firsts, self.sizes
        return Blocks(self.cluster, *([items[at] for at in chosen] for items in lists))

    def holding(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        """The number of the chunk that holds each row."""
        return np.searchsorted(self.firsts, rows, "right") - 1


def meta_like(arrays: Sequence[DaskArray], ndim: int, dtype: str) -> Any:
    """Tells Dask that the chunks of an output lie on a GPU if those of an input do."""
    on_gpu = [array._meta for array in arrays if gpu_of(getattr(array, "_meta", None))]
    return np.empty_like(on_gpu[0] if on_gpu else np.empty(0), shape=(0,) * ndim, dtype=dtype)


def unique_name(what: str) -> str:
    return f"nearfar-{what}-{uuid.uuid4().hex}"


def stack(futures: Sequence[Future], sizes: Sequence[int], meta: Any, *widths: int) -> DaskArray:
    """The array whose chunks of rows the futures hold."""
    name = unique_name("result")
    graph = {(name, at, *(0 for _ in widths)): future for at, future in enumerate(futures)}
    return da.Array(graph, name, (tuple(sizes), *((width,) for width in widths)), meta=meta)
