"""Where neighbours match under open ends, as lazy arrays. A task takes the matches that a chunk of
X has in a chunk of Y."""

from functools import partial
from typing import Any

import dask.array as da
import numpy as np

from .._call import Call, Indices
from .._dtw import locate
from .._gpu import gpu_of, on_host
from .._series import SeriesReader
from ._arrays import DaskArray, cut, firsts
from ._cluster import Keywords
from ._series import Collection


def positions(
    x: Collection, y: Collection, indices: DaskArray, options: Keywords
) -> tuple[DaskArray, DaskArray]:
    rows, columns = cut(x.array).rechunk({0: indices.chunks[0]}), cut(y.array)
    starts = da.from_array(np.array(firsts(columns.chunks[0])), chunks=1)
    own, other = "iab"[: rows.ndim], "jcd"[: columns.ndim]
    tiles = da.blockwise(
        partial(_locate_tile, options),
        "jsik",
        *(rows, own, columns, other, starts, "j", indices, "ik"),
        new_axes={"s": 2},
        adjust_chunks={"j": 1},
        align_arrays=False,
        concatenate=True,
        meta=indices._meta[None, None],
    )
    found = tiles.max(axis=0)
    return found[0], found[1]


def _locate_tile(options: Keywords, X: Any, Y: Any, first: Indices, indices: Any) -> Any:
    """Of shape (1, 2, rows, k), with -1 for the matches in other chunks."""
    own = on_host(indices) - first[0]
    queries, ranks = np.nonzero((own >= 0) & (own < len(Y)))
    found = np.full((1, 2, *own.shape), -1)
    if len(queries):
        reader = SeriesReader(False, options)
        job = partial(locate, Call(options), own[queries, ranks][:, None])
        places = reader.run(job, *reader.collections(X[queries.tolist()], Y))
        found[0, :, queries, ranks] = np.column_stack(places)
    gpu = gpu_of(indices)
    return gpu.upload(found) if gpu else found
