"""All pairs within a distance. A task joins two chunks, and another merges those of each row."""

from typing import Any

import numpy as np

from .. import _core, _pairs
from .._options import Options
from .._origins import Origin, taken_from
from .._pairs import Pairs
from ._arrays import Blocks, cut
from ._chunks import on_host
from ._cluster import Cluster, Keywords, for_client
from ._series import collections
from ._signatures import called_like

Found = tuple[Any, ...]  # first, second and distances


@called_like(_pairs.pairs, "pairs")
def pairs(X: Any, Y: Any, channels_first: bool | None, terms: Keywords, options: Options) -> Pairs:
    """`nearfar.pairs`. The pairs are NumPy arrays, so they must fit on the client."""
    with Cluster(options) as cluster:
        x, y = collections(X, Y, channels_first, options)
        trial = {**for_client(options), "progress": False}
        others = None if Y is None else y.stand_in(1, trial)
        _pairs.pairs(x.stand_in(1, trial), others, channels_first=False, **terms, **trial)
        if Y is None:
            x.require_symmetry(trial)

        rows = Blocks.of(cluster, cut(x.array, threads=cluster.all_threads))
        columns = (
            rows if Y is None else Blocks.of(cluster, cut(y.array, threads=cluster.all_threads))
        )
        tiles = [
            (i, j) for i in range(len(rows)) for j in range(i if Y is None else 0, len(columns))
        ]
        joined = rows.only([i for i, _ in tiles]).map(
            _join,
            [None if Y is None and i == j else columns.futures[j] for i, j in tiles],
            [Origin(y.name, columns.firsts[j]) for _, j in tiles],
            terms=terms,
        )
        cluster.wait(joined, "blocks")
        size = sum(cluster.gather([cluster.submit(_bytes_of, tile) for tile in joined]))
        _core.require_memory({}, 0, 2 * size, "the pairs within max_distance")
        strips: list[list[Any]] = [[] for _ in range(len(rows))]
        for (i, _), tile in zip(tiles, joined, strict=True):
            strips[i].append(tile)
        found = cluster.gather([cluster.submit(_merge, *strip) for strip in strips])
        first, second, distances = map(np.concatenate, zip(*found, strict=True))
        return Pairs(first, second, distances, (len(x), len(y)))


def _join(X: Any, first: int, Y: Any, other: Origin, options: Keywords, terms: Keywords) -> Found:
    with taken_from(X=Origin("X", first), Y=other):
        close = _pairs.pairs(X, Y, channels_first=False, **terms, **options)
    return (
        on_host(close.first) + first,
        on_host(close.second) + other.rows,
        on_host(close.distances),
    )


def _bytes_of(found: Found) -> int:
    return sum(part.nbytes for part in found)


def _merge(*tiles: Found) -> Found:
    """The tiles of a row come in the order of their columns."""
    parts = [np.concatenate(part) for part in zip(*tiles, strict=True)]
    order = np.argsort(parts[0], kind="stable")
    return tuple(part[order] for part in parts)
