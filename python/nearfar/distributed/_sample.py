"""Farthest-point selection. In a round, each chunk meets the new picks and names its leaders.

Under the chain rule a round gives one pick. Under max-min scores only fall, so the client goes on
picking among the leaders, for as long as no other candidate could be ahead.
"""

import sys
import time
import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _sample
from .._options import Options
from .._sample import Selection
from ._arrays import Blocks, cut, working_type
from ._chunks import on_host, renumbered
from ._cluster import Cluster, Keywords, for_client
from ._series import Collection, check_values, fail_overflow, offer

MOST_LEADERS, LEADERS_BYTES = 2048, 8 << 20
ROWS_A_LEADER = 32
# The candidates may move to one worker if they are tiny, or small and at most half of the input.
TINY_BYTES, SMALL_BYTES = 1 << 20, 256 << 20
ROUNDS_REMEMBERED = 64  # then the scores pass through the client, and Dask forgets those rounds


def sample(
    X: Any,
    *,
    count: int | None = None,
    threshold: float | None = None,
    rule: Literal["chain", "maxmin"] | None = None,
    start: ArrayLike = 0,
    **options: Unpack[Options],
) -> Selection:
    """`nearfar.sample`. `indices` and `distances` are NumPy arrays."""
    with Cluster(options) as cluster:
        x = Collection.of("X", X)
        picks = _sample._first_picks(start, len(x))
        terms = {"count": count, "threshold": threshold, "rule": rule}
        _check_arguments(x, picks, {**terms, **for_client(options)})
        if count is not None and count > len(x):
            warnings.warn(f"count is {count}, but there are only {len(x)} series", stacklevel=2)
        blocks = Blocks.of(cluster, cut(x.array, threads=cluster.all_threads))
        cluster.wait(blocks.map(check_values, name="X"))
        chain = threshold is not None if rule is None else rule == "chain"
        how = _Rule(chain, float(threshold or 0), working_type(x))
        return _Selector(blocks, how, picks, min(count or len(x), len(x))).run()


def _check_arguments(x: Collection, picks: NDArray[np.int64], options: Keywords) -> None:
    # Bad picks are refused before any work, by a message that counts the series.
    fit = 0 <= picks.min() <= picks.max() < len(x) and len(np.unique(picks)) == len(picks)
    some, start = (len(picks), range(len(picks))) if fit else (len(x), picks)
    with warnings.catch_warnings(action="ignore"):
        _sample.sample(x.stand_in(some, options), start=start, **options)


@dataclass(frozen=True)
class _Rule:
    chain: bool
    threshold: float
    dtype: str


@dataclass(frozen=True)
class _Rows:
    """Some series: their numbers in the whole input, and their values on the host."""

    indices: NDArray[np.int64]
    series: NDArray[Any]

    def __getitem__(self, chosen: Any) -> "_Rows":
        return _Rows(self.indices[chosen], self.series[chosen])

    @staticmethod
    def joined(*parts: "_Rows") -> "_Rows":
        indices, series = zip(*((part.indices, part.series) for part in parts), strict=True)
        return _Rows(np.concatenate(indices), np.concatenate(series))


@dataclass(frozen=True)
class _Live:
    """A chunk's candidates, in order, and how long their latest round took."""

    indices: NDArray[np.int64]
    scores: NDArray[Any]
    seconds: float = 0


@dataclass(frozen=True)
class _Leaders:
    """The best candidates, best first; and sums over all candidates."""

    rows: _Rows
    scores: NDArray[Any]
    live: int
    seconds: float


class _Selector:
    def __init__(self, blocks: Blocks, rule: _Rule, start: NDArray[np.int64], limit: int) -> None:
        self._cluster, self._blocks, self._rule, self._limit = blocks.cluster, blocks, rule, limit
        self._size = sum(blocks.sizes)
        self._indices, self._scores = start.tolist(), [np.inf] * len(start)
        self._new = self._fetch(start)
        self._series_bytes = sum(np.asarray(one).nbytes for one in self._new.series) / len(start)
        # The picks that one worker would need, to go on; None once they are too many.
        self._anchors: list[_Rows] | None = []
        self._live: list[Any] = [None] * len(blocks)

    def _fetch(self, indices: NDArray[np.int64]) -> _Rows:
        holders = self._blocks.holding(indices)
        asked = np.unique(holders).tolist()
        futures = self._blocks.only(asked).map(_take, [indices[holders == at] for at in asked])
        rows = _Rows.joined(*self._cluster.gather(futures))
        return rows[np.argsort(np.argsort(holders, kind="stable"))]

    def run(self) -> Selection:
        for turn in range(1, sys.maxsize):
            if len(self._indices) == self._limit:
                break
            if turn % ROUNDS_REMEMBERED == 0:
                self._live = self._cluster.gather(self._live)
            started = time.perf_counter()
            leaders = self._round()
            if leaders.live == 0:
                break
            if self._one_worker_is_faster(leaders, time.perf_counter() - started):
                self._finish_on_one_worker()
                break
            self._pick(leaders)
            by_count = self._limit < self._size
            done = len(self._indices) if by_count else self._size - leaders.live
            self._cluster.report(done, self._limit, "picks" if by_count else "candidates")
        return Selection(np.array(self._indices), np.array(self._scores, self._rule.dtype))

    def _round(self) -> _Leaders:
        if self._rule.chain:
            self._anchors = [self._new[-1:]]
        elif self._anchors is not None and self._is_small(len(self._indices)):
            self._anchors.append(self._new)
        else:
            self._anchors = None
        room = self._size // max(ROWS_A_LEADER, self._cluster.all_threads)
        most = int(min(room, MOST_LEADERS, LEADERS_BYTES / self._series_bytes))
        most = 1 if self._rule.chain else max(most, 2)
        self._live = self._blocks.map(_meet, self._live, picks=self._new, rule=self._rule)
        leaders: _Leaders = self._cluster.reduce(
            partial(_best_of, most), self._blocks.map(_lead, self._live, most=most)
        )
        return leaders

    def _pick(self, leaders: _Leaders) -> None:
        """Any candidate that is no leader ranks behind where the last leader stood."""
        if np.isinf(leaders.scores[0]):
            raise fail_overflow(int(leaders.rows.indices[0]), leaders.scores.dtype)
        floor = -leaders.scores[-1], leaders.rows.indices[-1]
        order = np.argsort(leaders.rows.indices)
        pool, live = leaders.rows[order], _Live(np.arange(len(order)), leaders.scores[order])
        options = {**for_client(self._cluster.options), "progress": False}
        taken = []
        while len(live.indices) and len(self._indices) < self._limit:
            best = live.scores.argmax()
            at, score = live.indices[best], live.scores[best]
            if leaders.live > len(order) and (-score, pool.indices[at]) > floor:
                break
            taken.append(at)
            self._indices.append(int(pool.indices[at]))
            self._scores.append(score)
            pick = _Rows(np.array([at]), pool.series[at : at + 1])
            live = _meet(pool.series, 0, live, pick, self._rule, options)
        self._new = pool[taken]

    def _is_small(self, rows: int) -> bool:
        size = rows * self._series_bytes
        return size <= TINY_BYTES or (size <= SMALL_BYTES and 2 * rows <= self._size)

    def _one_worker_is_faster(self, leaders: _Leaders, round_seconds: float) -> bool:
        if self._anchors is None:
            return False
        rows = leaders.live + sum(len(picks.indices) for picks in self._anchors)
        threads = max(self._cluster.threads.values())
        return self._is_small(rows) and leaders.seconds / threads <= round_seconds

    def _finish_on_one_worker(self) -> None:
        assert self._anchors
        worker = self._cluster.largest_worker()
        task = partial(
            _finish,
            anchors=_Rows.joined(*self._anchors),
            further=self._limit - len(self._indices),
            rule=self._rule,
            options=self._cluster.share(worker, 1),
        )
        parts = self._blocks.map(_take_live, self._live)
        rest = self._cluster.submit(task, *parts, worker=worker).result()
        self._indices += rest.indices.tolist()
        self._scores += rest.distances.tolist()


def _take(chunk: Any, first: int, indices: NDArray[np.int64], options: Keywords) -> _Rows:
    return _Rows(indices, on_host(chunk[indices - first]))


def _take_live(chunk: Any, first: int, live: _Live, options: Keywords) -> _Rows:
    return _take(chunk, first, live.indices, options)


def _meet(
    chunk: Any, first: int, live: _Live | None, picks: _Rows, rule: _Rule, options: Keywords
) -> _Live:
    started = time.perf_counter()
    if live is None:
        live = _Live(first + np.arange(len(chunk)), np.full(len(chunk), np.inf, rule.dtype))
    stays = ~np.isin(live.indices, picks.indices)
    indices, scores = live.indices[stays], live.scores[stays]
    for some in [picks[:-1], picks[-1:]] if rule.chain else [picks]:
        if len(indices) == 0 or len(some.indices) == 0:
            continue
        bounds = np.full_like(scores, np.inf) if rule.chain else scores
        series = chunk if len(indices) == len(chunk) else chunk[indices - first]
        with renumbered(X=("X", indices), Y=("X", some.indices)):
            scores = offer(series, some.series, bounds[:, None], options).distances[:, 0]
        stays = scores.astype(np.float64) >= rule.threshold
        indices, scores = indices[stays], scores[stays]
    return _Live(indices, scores, (time.perf_counter() - started) * (options.get("threads") or 1))


def _lead(chunk: Any, first: int, live: _Live, most: int, options: Keywords) -> _Leaders:
    count = len(live.scores)
    least = np.partition(live.scores, -most)[-most] if count > most else 0
    near = np.flatnonzero(live.scores >= least)
    best = near[np.argsort(-live.scores[near], kind="stable")[:most]]
    rows = _take(chunk, first, live.indices[best], options)
    return _Leaders(rows, live.scores[best], count, live.seconds)


def _best_of(most: int, *parts: _Leaders) -> _Leaders:
    rows = _Rows.joined(*(part.rows for part in parts))
    scores = np.concatenate([part.scores for part in parts])
    best = np.lexsort((rows.indices, -scores))[:most]
    live, seconds = sum(part.live for part in parts), sum(part.seconds for part in parts)
    return _Leaders(rows[best], scores[best], live, seconds)


def _finish(
    *parts: _Rows, anchors: _Rows, further: int, rule: _Rule, options: Keywords
) -> Selection:
    rows, known = _Rows.joined(anchors, *parts), len(anchors.indices)
    with renumbered(X=("X", rows.indices)):
        found = _sample.sample(
            rows.series,
            count=min(known + further, len(rows.indices)),
            threshold=rule.threshold or None,
            rule="chain" if rule.chain else "maxmin",
            start=range(known),
            **options,
        )
    return Selection(rows.indices[found.indices[known:]], found.distances[known:])
