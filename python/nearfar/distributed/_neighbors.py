"""Neighbours: a task for each pair of chunks, whose candidates are merged into each chunk's lists.

Dask keeps a copy of a chunk while any task waits for it, so one graph of all pairs would bring the
whole input to every worker. Instead few tiles are under way, and each borrows its foreign chunks.
"""

import math
import time
from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import distributed
import numpy as np

from .. import _dtw
from .._dtw import Neighbors
from .._gpu import gpu_of
from .._options import Options, is_directed, takes_vectors
from .._origins import Origin, taken_from
from ._arrays import Blocks, DaskArray, cut, meta_like, stack, working_type
from ._cluster import FAN_IN, Cluster, Future, Keywords, for_client, for_tasks
from ._positions import positions
from ._series import FREE, Collection, Lists, check_values, collections, fail_overflow, offer
from ._signatures import called_like

TILES_A_THREAD = 6  # at least, so that the workers finish together; small tiles prune less
TILES_UNDER_WAY = 3  # for each thread: borrowing waits for the tile that the lender is at
FEWEST_ROWS = 256  # chunks are not cut finer
PROBED_ROWS = 16
PROBED_POINTS = 192  # the GEMM filter needs more to repay its packing
WAITING_CANDIDATES = 64  # for a row, before they are merged


@called_like(_dtw.neighbors, "neighbors")
def neighbors(
    X: Any, Y: Any, channels_first: bool | None, terms: Keywords, options: Options
) -> Neighbors:
    """`nearfar.neighbors`. `indices` and `distances` are Dask arrays, held by the workers.

    With open ends, `starts` and `ends` are lazy.
    """
    with Cluster(options) as cluster:
        x, y = collections(X, Y, channels_first, options)
        _check_arguments(x, y, terms["k"], for_client(options))
        side = math.sqrt(len(x) * len(y) / (1 + (y is x)) / TILES_A_THREAD / cluster.all_threads)
        rows = _hold(cluster, x, side * max(1, side / len(y)))
        columns = rows if y is x else _hold(cluster, y, side * max(1, side / len(x)))
        k, dtype = int(terms["k"]), working_type(x, y, as_vectors=takes_vectors(options))
        lists = _Join(rows, columns, k, dtype).run()
        parts = [rows.map(_deliver, lists, part=part) for part in Lists._fields]
        cluster.wait(parts[0] + parts[1])
        indices, distances = (
            stack(part, rows.sizes, meta_like([x.array], 2, kind), k)
            for part, kind in zip(parts, ("int64", dtype), strict=True)
        )
    if not options.get("open_ends") or takes_vectors(options):
        return Neighbors(indices, distances)
    return Neighbors(indices, distances, *positions(x, y, indices, for_tasks(options)))


def _check_arguments(x: Collection, y: Collection, k: int, options: Keywords) -> None:
    # A bad k is refused before any work, by a message that counts the candidates.
    fits = not isinstance(k, bool) and _dtw._places(k, len(y) - (y is x)) > 0
    candidates = y.stand_in(2 if fits else len(y), options)
    inputs = [candidates] if y is x else [x.stand_in(1, options), candidates]
    _dtw.nearest(*inputs, k=1 if fits else k, channels_first=False, **options)


def _hold(cluster: Cluster, series: Collection, longest: float) -> Blocks:
    most = max(2 * FEWEST_ROWS, int(longest))
    array: DaskArray = cut(series.array, longest=most, threads=cluster.all_threads)
    blocks = Blocks.of(cluster, array)
    cluster.wait(blocks.map(check_values, name=series.name))
    return blocks


class _Tile(NamedTuple):
    row: int
    column: int
    both_ways: bool


class _Merger:
    """One chunk's lists. One merge runs at a time, once there are enough tiles for it."""

    def __init__(self, cluster: Cluster, home: str, k: int) -> None:
        self._cluster, self._home = cluster, home
        self._enough = min(FAN_IN, WAITING_CANDIDATES // k)
        self._lists: Future = None
        self._waiting: list[tuple[Future, int]] = []
        self._merged = self._seeded = 0
        self._seeds: list[Future] = [None]

    def add(self, tile: Future, side: int) -> None:
        self._waiting.append((tile, side))
        is_due = len(self._waiting) >= min(self._merged, self._enough)
        if is_due and (self._lists is None or self._lists.done()):
            self.seed()
            self.merge()

    def merge(self) -> Future:
        if self._waiting:
            earlier = [] if self._lists is None else [(self._lists, 0)]
            parts, sides = zip(*earlier, *self._waiting, strict=True)
            task = partial(_merge, sides)
            self._lists = self._cluster.submit(task, *parts, worker=self._home, priority=1)
            self._merged += len(self._waiting)
            self._waiting = []
        return self._lists

    def start_from(self, tile: Future) -> None:
        self._seeds.append(tile)

    def seed(self) -> Future:
        """Lists that bound a further tile, or None.

        They are renewed as their tiles double, and all are kept. So to compute a lost tile again,
        Dask need not compute those behind its seeds too.
        """
        if self._lists is not None and self._merged >= 2 * self._seeded and self._lists.done():
            self._seeds.append(self._lists)
            self._seeded = self._merged
        return self._seeds[-1]


class _Join:
    def __init__(self, rows: Blocks, columns: Blocks, k: int, dtype: str) -> None:
        self._cluster, self._rows, self._columns = rows.cluster, rows, columns
        self._k, self._dtype = k, dtype
        self._mergers = [_Merger(rows.cluster, home, k) for home in rows.homes]
        self._queues: dict[str, deque[_Tile]] = {}
        for tile in self._tiles():
            larger = rows.sizes[tile.row] >= columns.sizes[tile.column]
            home = rows.homes[tile.row] if larger else columns.homes[tile.column]
            self._queues.setdefault(home, deque()).append(tile)

    def _tiles(self) -> Iterator[_Tile]:
        """Diagonal by diagonal, so that all lists grow together."""
        count = len(self._columns)
        mirrored = self._columns is self._rows and not is_directed(self._cluster.options)
        for shift in range(count // 2 + 1 if mirrored else count):
            for row in range(shift if mirrored and 2 * shift == count else len(self._rows)):
                yield _Tile(row, (row + shift) % count, mirrored and shift > 0)

    def run(self) -> list[Future]:
        total = sum(map(len, self._queues.values()))
        threads = self._cluster.threads
        under_way: dict[Future, tuple[_Tile, str]] = {}
        finished = distributed.as_completed(loop=self._cluster.client.loop)

        def start(worker: str) -> None:
            queue = self._queues.get(worker) or max(self._queues.values(), key=len)
            if queue:
                tile = queue.popleft()
                future = self._submit(tile, worker, -(-total // len(threads)))
                under_way[future] = tile, worker
                finished.add(future)

        for turn in range(TILES_UNDER_WAY * max(threads.values())):
            for worker in (name for name in threads if turn < TILES_UNDER_WAY * threads[name]):
                start(worker)
        for done, future in enumerate(finished, 1):
            if future.status in ("error", "cancelled"):
                future.result()
            tile, worker = under_way.pop(future)
            for side, chunk in enumerate(tile[: 1 + tile.both_ways]):
                self._mergers[chunk].add(future, side)
            start(worker)
            self._cluster.report(done, total, "tiles")
        return [merger.merge() for merger in self._mergers]

    def _submit(self, tile: _Tile, worker: str, tiles_a_worker: int) -> Future:
        rows, columns = self._rows, self._columns
        task = partial(
            _search_tile,
            firsts=(rows.firsts[tile.row], columns.firsts[tile.column]),
            name="X" if columns is rows else "Y",
            both_ways=tile.both_ways,
            free=np.full(self._k, np.inf, self._dtype),
            options=self._cluster.share(worker, tiles_a_worker),
        )
        itself = columns is rows and tile.row == tile.column
        future = self._cluster.submit(
            task,
            self._borrow(rows, tile.row, worker),
            None if itself else self._borrow(columns, tile.column, worker),
            *(self._mergers[chunk].seed() for chunk in tile[: 1 + tile.both_ways]),
            worker=worker,
        )
        # A chunk's own tile is worth waiting for, if such tiles can keep all threads busy.
        if itself and len(rows) >= 2 * self._cluster.all_threads:
            self._mergers[tile.row].start_from(future)
        return future

    def _borrow(self, blocks: Blocks, at: int, worker: str) -> Future:
        chunk, home = blocks.futures[at], blocks.homes[at]
        if home == worker:
            return chunk
        return self._cluster.submit(_lend, chunk, worker=home, priority=1)


def _lend(chunk: Any) -> Any:
    """The chunk under a new key, whose copies go as soon as its one tile is done."""
    return chunk


def _search_tile(
    X: Any,
    Y: Any,
    *seeds: tuple[Lists] | None,
    firsts: tuple[int, int],
    name: str,
    both_ways: bool,
    free: Any,
    options: Keywords,
) -> tuple[Lists, ...]:
    """The candidates in Y for X's lists; and if `both_ways`, those in X for Y's."""
    bounds = [
        seed[0].distances if seed else np.broadcast_to(free, (len(chunk), len(free)))
        for chunk, seed in zip((X, Y), seeds, strict=False)
    ]
    with taken_from(X=Origin("X", firsts[0]), Y=Origin(name, firsts[1])):
        if not both_ways:
            return (_placed(offer(X, Y, bounds[0], options), firsts[1]),)
        if _pruning_pays(X, Y, bounds[0], options):
            there, back = offer(X, Y, bounds[0], options), offer(Y, X, bounds[1], options)
            return _placed(there, firsts[1]), _placed(back, firsts[0])
        both = offer(X, Y, np.concatenate(bounds), options)
    there, back = (Lists(both.indices[at], both.distances[at]) for at in np.s_[: len(X), len(X) :])
    return _placed(there, firsts[1] - len(X)), _placed(back, firsts[0])


def _pruning_pays(X: Any, Y: Any, bounds: Any, options: Keywords) -> bool:
    """Whether searching each way beats measuring each pair once. Both give the same lists."""
    if min(len(X), len(Y)) < FEWEST_ROWS:
        return False
    least = PROBED_POINTS if takes_vectors(options) else PROBED_ROWS
    rows, share = max(least, len(X) // 128), 8
    some = Y[: len(Y) // share]
    free = np.full((rows + len(some), 1), np.inf, bounds.dtype)
    started = time.thread_time()
    offer(X[:rows], some, free, options)
    measured = time.thread_time()
    offer(X[:rows], Y, bounds[:rows], options)
    return 2 * (time.thread_time() - measured) < share * (measured - started)


def _placed(found: Lists, first: int) -> Lists:
    taken = found.indices != FREE
    found.indices[taken] += first
    found.distances[~taken] = np.inf
    return found


def _merge(sides: tuple[int, ...], *parts: tuple[Lists, ...]) -> tuple[Lists]:
    """Returns what looks like a tile with one side."""
    lists = [part[side] for part, side in zip(parts, sides, strict=True)]
    indices, distances = (np.concatenate(arrays, axis=1) for arrays in zip(*lists, strict=True))
    order = np.lexsort((indices, distances))[:, : lists[0].indices.shape[1]]
    return (Lists(np.take_along_axis(indices, order, 1), np.take_along_axis(distances, order, 1)),)


def _deliver(chunk: Any, first: int, lists: tuple[Lists], part: str, options: Keywords) -> Any:
    last = lists[0].distances[:, -1]
    if np.isinf(last).any():
        raise fail_overflow(first + int(np.isinf(last).argmax()), last.dtype, options)
    gpu, array = gpu_of(chunk), getattr(lists[0], part)
    return gpu.upload(array) if gpu else array
