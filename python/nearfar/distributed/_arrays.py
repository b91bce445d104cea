"""Inputs as Dask arrays, cut along one axis; and outputs put together from futures."""

import math
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self, TypeAlias

import dask
import dask.array as da
import numpy as np
from dask.base import is_dask_collection
from dask.core import flatten
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import NDArray

from .._frames import are_nullable, is_frame, refuse_times
from .._gpu import gpu_of
from .._host import widened
from .._kmeans import require_table
from .._ragged import is_single, readable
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
        values, gpu = readable(name, widened(data), gaps)
        if gpu is not None and gpu.library.__name__ != "cupy":
            values = on_host(values)  # Dask cannot hold PyTorch's tensors
        return da.from_array(values, chunks="auto" if values.size else -1, name=False)
    if not data.dtype.isnative:
        data = data.astype(data.dtype.newbyteorder("="))
    return _with_sizes(data) if math.isnan(sum(data.shape)) else data


def _with_sizes(array: DaskArray) -> DaskArray:
    shapes = np.reshape(
        dask.compute(*map(dask.delayed(np.shape), pieces(array))), (*array.numblocks, -1)
    )
    chunks = [
        np.moveaxis(shapes[..., axis], axis, 0).reshape(count, -1)[:, 0].tolist()
        for axis, count in enumerate(array.numblocks)
    ]
    return assemble(keys_of(array), chunks, array._meta, inputs=[array])


def as_table(data: Any) -> DaskArray:
    table = as_dask("X", data)
    require_table("X", table)
    return table


def _frame_values(name: str, frame: Any) -> DaskArray:
    if is_frame(frame):
        refuse_times(name, frame)
    kinds = list(frame.dtypes) if is_frame(frame) else [frame.dtype]
    if are_nullable(kinds):  # nulls would make objects of all values
        frame = frame.astype(np.float64)
    parts = [part.values for part in frame.to_delayed()]
    meta, heights = frame._meta.values, dask.compute(*map(dask.delayed(len), parts))
    chunks = [heights, *([width] for width in meta.shape[1:])]
    return assemble([part.key for part in parts], chunks, meta, inputs=parts)


def stand_in(array: DaskArray, shape: Sequence[int] | None = None) -> NDArray[Any]:
    """Ones that take no memory. A single-machine call on them checks the arguments."""
    dtype = np.float64 if array.dtype == object else array.dtype
    return np.broadcast_to(np.ones((), dtype), array.shape if shape is None else shape)


def working_type(*arrays: Any, as_vectors: bool = False) -> str:
    return "float32" if all(is_single(array, as_vectors) for array in arrays) else "float64"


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
        sizes = _joined(
            sizes, min(size / enough, CHUNK_BYTES * size / (array.size * array.dtype.itemsize))
        )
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
        futures = cluster.client.compute(pieces(array), optimize_graph=False)
        cluster.wait(futures)
        holders, anyone = cluster.client.who_has(futures), [cluster.largest_worker()]
        homes = [min(holders.get(future.key) or anyone) for future in futures]
        sizes = [int(size) for size in array.chunks[axis]]
        blocks = cls(cluster, futures, homes, firsts(sizes), sizes)
        shapes = [(*array.shape[:axis], size, *array.shape[axis + 1 :]) for size in sizes]
        blocks.ask(_check_chunk, shapes, dtype=array.dtype)
        return blocks

    def __len__(self) -> int:
        return len(self.futures)

    def map(self, task: Callable[..., Any], *columns: Sequence[Any], **shared: Any) -> list[Future]:
        """Runs task(chunk, first, columns[0][i], ..., options=..., **shared) beside each chunk."""
        return self.cluster.map(task, self.homes, self.futures, self.firsts, *columns, **shared)

    def ask(self, task: Callable[..., Any], *columns: Sequence[Any], **shared: Any) -> list[Any]:
        """The results of `map`, on the client."""
        return self.cluster.ask(task, self.homes, self.futures, self.firsts, *columns, **shared)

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


# These use Dask's protocol for collections alone, since with array.query-planning an array has
# another constructor, and lacks to_delayed, from_delayed and compute_chunk_sizes.
def keys_of(array: DaskArray) -> list[Any]:
    return list(flatten(array.__dask_keys__()))


def pieces(array: DaskArray) -> list[Any]:
    """Its chunks in C order, as Delayed objects."""
    keys, name = keys_of(array), unique_name("pieces")
    optimized = array.__dask_optimize__(array.__dask_graph__(), keys)
    graph = HighLevelGraph.from_collections(name, optimized)
    return [Delayed(key, graph, layer=name) for key in keys]


def assemble(
    parts: Sequence[Any],
    chunks: Sequence[Sequence[int]],
    meta: Any,
    tasks: Any = (),
    inputs: Any = (),
) -> DaskArray:
    """The array of these chunks: futures, or keys of `tasks` or of the collections `inputs`."""
    shape, sizes = tuple(map(sum, chunks)), tuple(map(tuple, chunks))
    name = unique_name("result")
    template = da.empty(shape, chunks=sizes, dtype=meta.dtype, meta=meta, name=name)
    graph = dict(tasks) | dict(zip(keys_of(template), parts, strict=True))
    rebuild, state = template.__dask_postpersist__()
    return rebuild(HighLevelGraph.from_collections(name, graph, inputs), *state)


def stack(futures: Sequence[Future], sizes: Sequence[int], meta: Any, *widths: int) -> DaskArray:
    """The array whose chunks of rows the futures hold."""
    return assemble(futures, [sizes, *([width] for width in widths)], meta)
