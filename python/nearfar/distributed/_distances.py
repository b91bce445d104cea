"""Distances, as a lazy array of tiles."""

from functools import partial
from typing import Any

import dask.array as da
import numpy as np

from .. import _dtw
from .._options import Options, is_directed, takes_vectors
from .._origins import Origin, taken_from
from ._arrays import (
    CHUNK_BYTES,
    DaskArray,
    assemble,
    cut,
    firsts,
    keys_of,
    meta_like,
    unique_name,
    working_type,
)
from ._cluster import Keywords, for_client, for_tasks
from ._series import Collection, collections
from ._signatures import called_like

TILE_PAIRS, TILE_SIDE = CHUNK_BYTES // 8, 4096


@called_like(_dtw.distances, "distances")
def distances(
    X: Any, Y: Any, channels_first: bool | None, terms: Keywords, options: Options
) -> DaskArray:
    """`nearfar.distances` as a lazy Dask array. Bad values raise when their tile is computed."""
    x, y = collections(X, Y, channels_first, options)
    trial = for_client(options)
    others = None if Y is None else y.stand_in(1, trial)
    _dtw.distances(x.stand_in(1, trial), others, channels_first=False, **terms, **trial)
    if options.get("progress"):
        raise ValueError(
            "distances is lazy, so it has no progress; use dask.distributed.progress on its result"
        )
    dtype = working_type(x, y, as_vectors=takes_vectors(options))
    meta = meta_like([x.array, y.array], 1 if terms["condensed"] else 2, dtype)
    if terms["condensed"]:
        x.require_symmetry(trial)
        return _condensed(x, meta, for_tasks(options))
    return _matrix(x, y, meta, for_tasks(options))


def _keys(array: DaskArray) -> list[tuple[Any, int, int]]:
    """Each chunk's key, first row and size."""
    return list(zip(keys_of(array), firsts(array.chunks[0]), array.chunks[0], strict=True))


def _matrix(x: Collection, y: Collection, meta: Any, options: Keywords) -> DaskArray:
    rows = cut(x.array, longest=max(TILE_SIDE, TILE_PAIRS // len(y)))
    columns = rows if y is x else cut(y.array, longest=max(TILE_SIDE, TILE_PAIRS // len(x)))
    mirrored = y is x and not is_directed(options)
    name, column_keys = unique_name("distances"), _keys(columns)
    graph: dict[Any, Any] = {}
    for i, (row, first, _) in enumerate(_keys(rows)):
        for j, (column, other_first, _) in enumerate(column_keys):
            measure = partial(_tile, first, y.name, other_first, options)
            if mirrored and j < i:
                graph[name, i, j] = np.transpose, (name, j, i)
            else:
                graph[name, i, j] = measure, row, None if y is x and i == j else column
    return assemble(list(graph), [rows.chunks[0], columns.chunks[0]], meta, graph, [rows, columns])


def _condensed(x: Collection, meta: Any, options: Keywords) -> DaskArray:
    """A chunk holds a strip of rows, each measured against the series after the strip's first."""
    n = len(x)
    if n == 1:
        return da.from_array(meta, chunks=-1)
    least_strips = 16  # the half of a strip's own square is measured in vain
    rows = cut(x.array, longest=max(1, min(TILE_PAIRS // n, max(64, n // least_strips))))
    columns = cut(x.array)
    name, tile_name, column_keys = unique_name("condensed"), unique_name("strip"), _keys(columns)
    graph: dict[Any, Any] = {}
    lengths = []
    for i, (row, first, height) in enumerate(_keys(rows)):
        tiles = []
        for j, (column, other_first, width) in enumerate(column_keys):
            passed = max(0, first + 1 - other_first)
            if passed < width:
                tiles.append((tile_name, i, j))
                measure = partial(_tile, first, "X", other_first, options, passed=passed)
                graph[tiles[-1]] = measure, row, column
        if tiles:
            graph[name, i] = _upper_part, *tiles
            lengths.append(height * (n - 1 - first) - height * (height - 1) // 2)
    strips = [key for key in graph if key[0] == name]
    return assemble(strips, [lengths], meta, graph, [rows, columns])


def _tile(
    first: int, name: str, other_first: int, options: Keywords, X: Any, Y: Any, passed: int = 0
) -> Any:
    with taken_from(X=Origin("X", first), Y=Origin(name, other_first + passed)):
        return _dtw.distances(X, Y[passed:] if passed else Y, channels_first=False, **options)


def _upper_part(*tiles: Any) -> Any:
    strip = np.concatenate(tiles, axis=1)
    return np.concatenate([row[at:] for at, row in enumerate(strip)])
