"""The rows of k-means with their weights: checking them, drawing them at random, fetching some."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._call import Call
from .._host import in_place
from .._kmeans import column_scales
from .._origins import Origin, taken_from
from ._arrays import Blocks, DaskArray, as_dask, cut
from ._chunks import on_host, step
from ._cluster import Cluster, Future, Keywords

_Numbers = NDArray[np.float64]
_Indices = NDArray[np.int64]
MOST_DRAWS = 1 << 20  # in one round trip


def as_weights(weights: Any, rows: int) -> DaskArray:
    if weights is None:
        return None
    array = as_dask("weights", weights)
    if array.ndim != 1:
        raise ValueError(f"weights must have 1 dimension, but has {array.ndim}")
    if len(array) != rows:
        raise ValueError(f"weights has {len(array)} values, but X has {rows} rows")
    return array


class WeightedRows:
    """`blocks` are the chunks that hold a row with weight. The others only get labels."""

    def __init__(self, cluster: Cluster, table: DaskArray, weights: DaskArray) -> None:
        self._cluster, self._size, self._is_weighted = cluster, len(table), weights is not None
        chunks = cut(table, threads=cluster.all_threads)
        self.blocks = self.all_blocks = Blocks.of(cluster, chunks)
        self._weights: list[Future] = [None] * len(self.blocks)
        self._lasts = np.cumsum(self.blocks.sizes) - 1  # each chunk's last row with weight
        self.counts = list(self.blocks.sizes)  # of its rows with weight
        self._heaviest = 0.0
        if self._is_weighted:
            alike = weights.rechunk((chunks.chunks[0],), method="tasks")
            self._weights = Blocks.of(cluster, alike).futures

    def map(self, task: Callable[..., Any], *columns: Sequence[Any], **shared: Any) -> list[Future]:
        """Runs task(chunk, first, weights, columns[0][i], ...) for all chunks."""
        return self.blocks.map(task, self._weights, *columns, **shared)

    def ask(
        self,
        task: Callable[..., Any],
        *columns: Sequence[Any],
        only: Sequence[int] | None = None,
        **shared: Any,
    ) -> list[Any]:
        """The results of `map`, on the client; for all chunks, or `only` some."""
        chosen = range(len(self.blocks)) if only is None else only
        weights = [self._weights[at] for at in chosen]
        return self.blocks.only(chosen).ask(task, weights, *columns, **shared)

    def convert(self, task: Callable[..., Any], **shared: Any) -> None:
        """Puts task(chunk, first) in each chunk's place. Call it before `survey`."""
        futures = self.all_blocks.map(task, **shared)
        self._cluster.wait(futures)
        self.blocks = self.all_blocks = replace(self.all_blocks, futures=futures)

    def scales(self) -> tuple[_Numbers, _Numbers]:
        """The columns' means and scales. A chunk has the moments of two rows, a deviation either
        side of its mean."""
        heaviest = self._weight_extent()[1] if self._is_weighted else 0.0
        parts = self.ask(_moments, heaviest=heaviest)
        masses, means, deviations = map(np.array, zip(*filter(None, parts), strict=True))
        rows = np.concatenate([means - deviations, means + deviations])
        return column_scales(Call({"device": "cpu"}), rows, np.tile(masses, 2))

    def survey(self) -> tuple[Any, Any]:
        """The extents of values and of weights; and how many rows and chunks have weight."""
        lightest, positive = self._weigh() if self._is_weighted else (0, self._size)
        least, most = np.transpose(self.all_blocks.ask(_value_extent))
        return [(least.min(), most.max()), (lightest, self._heaviest)], (positive, len(self.blocks))

    def _weight_extent(self) -> tuple[float, float]:
        least, most = np.transpose(self.ask(_weight_extent))
        if most.max() == 0:
            raise ValueError("weights are all 0")
        return least.min(), float(most.max())

    def _weigh(self) -> tuple[float, int]:
        lightest, self._heaviest = self._weight_extent()
        counts, lasts, _ = self._count(np.zeros(0, np.int64))
        kept = np.flatnonzero(counts).tolist()
        self.blocks, self._lasts = self.blocks.only(kept), lasts[kept]
        self._weights, self.counts = [self._weights[at] for at in kept], counts[kept].tolist()
        return lightest, counts.sum()

    def _count(self, without: _Indices) -> list[NDArray[Any]]:
        found = self.ask(_count, heaviest=self._heaviest, without=without)
        return [np.array(figures) for figures in zip(*found, strict=True)]

    def _deal(
        self, task: Any, chunks: _Indices, items: NDArray[Any], **shared: Any
    ) -> NDArray[Any]:
        """Hands each item to its chunk, and returns the answers in the items' order."""
        asked = np.unique(chunks).tolist()
        parts = [items[chunks == chunk] for chunk in asked]
        answers = self.ask(task, parts, only=asked, heaviest=self._heaviest, **shared)
        found: NDArray[Any] = np.concatenate(answers)
        return found[np.argsort(np.argsort(chunks, kind="stable"))]

    def fetch(self, rows: _Indices) -> _Numbers:
        """The values of these rows; for one without weight, of the next that has, cyclically."""
        rows = np.where(rows > self._lasts[-1], 0, rows)
        return self._deal(_fetch, np.searchsorted(self._lasts, rows), rows)

    def draw(self, seed: int, count: int, drawn: int, patience: int) -> tuple[_Indices, int]:
        """The library's weighted sampler, in batches: distinct rows, and the uniforms used."""
        taken: dict[int, None] = {}
        without, misses, batch = np.zeros(0, np.int64), 0, count
        while len(taken) < count:
            uniforms = step(_core.partial_uniforms, {}, seed, drawn, batch)["uniforms"]
            for row in self._rows_at(uniforms, without).tolist():
                drawn += 1
                misses += row in taken
                taken[row] = None
                if len(taken) == count:
                    break
                if self._is_weighted and misses > patience:
                    without, misses = np.array(list(taken)), 0
                    break
            batch = min(MOST_DRAWS, 2 * batch + patience)
        return np.array(list(taken)), drawn

    def _rows_at(self, uniforms: _Numbers, without: _Indices) -> _Indices:
        if not self._is_weighted:
            return (uniforms * self._size).astype(np.int64)
        masses = self._count(without)[2]
        running = np.cumsum(masses)
        passed = uniforms * running[-1]
        chunks = np.minimum(np.searchsorted(running, passed, "right"), np.flatnonzero(masses)[-1])
        before = np.concatenate([[0], running[:-1]])
        return self._deal(_locate, chunks, passed - before[chunks], without=without)


def _value_extent(chunk: Any, first: int, options: Keywords) -> _Numbers:
    with taken_from(X=Origin("X", first)):
        return step(_core.partial_extent, options, chunk)["extent"]


def _weight_extent(chunk: Any, first: int, weights: Any, options: Keywords) -> tuple[float, float]:
    with taken_from(weights=Origin("weights", first)):
        values = on_host(weights, "weights")
        _scaled(values, 1.0)
    return values[values > 0].astype(np.float64).min(initial=np.inf), float(values.max())


def _scaled(weights: Any, heaviest: float, without: Any = ()) -> _Numbers:
    """Checked, and as the sums take them; 0 in the rows `without`, which may lie outside."""
    values = on_host(weights)
    if not values.any():
        return np.zeros(len(values))
    serial = {"device": "cpu", "threads": 1}
    scaled = step(_core.partial_weights, serial, values, heaviest)["weights"]
    scaled[[row for row in without if 0 <= row < len(values)]] = 0
    return scaled


def _moments(
    chunk: Any, first: int, weights: Any, heaviest: float, options: Keywords
) -> tuple[float, _Numbers, _Numbers] | None:
    """The mass, means and deviations, unless no row has weight."""
    mass = len(chunk) if weights is None else _scaled(weights, heaviest).sum()
    if mass == 0:
        return None
    with taken_from(X=Origin("X", first)):
        found = step(_core.partial_scales, options, in_place(chunk), weights)["moments"]
    means, deviations = found.reshape(2, -1).copy()
    return mass, means, deviations


def _count(
    chunk: Any, first: int, weights: Any, heaviest: Any, without: _Indices, options: Keywords
) -> tuple[int, int, float]:
    """The rows with weight, the last of them, and their mass."""
    scaled = _scaled(weights, heaviest, without - first)
    rows = np.flatnonzero(scaled)
    return len(rows), first + int(rows.max(initial=0)), scaled.sum()


def _locate(
    chunk: Any, first: int, weights: Any, passed: Any, heaviest: Any, without: Any, options: Any
) -> Any:
    scaled = _scaled(weights, heaviest, without - first)
    rows = np.searchsorted(np.cumsum(scaled), passed, "right")
    return first + np.minimum(rows, np.flatnonzero(scaled)[-1])


def _fetch(
    chunk: Any, first: int, weights: Any, rows: _Indices, heaviest: Any, options: Keywords
) -> _Numbers:
    rows = rows - first
    if weights is not None:
        weighed = np.flatnonzero(_scaled(weights, heaviest))
        rows = weighed[np.searchsorted(weighed, rows)]
    return on_host(chunk[rows]).astype(np.float64)
