"""Farthest-point selection. In a round, each chunk meets the new picks and names its leaders.

Under the chain rule a round gives one pick. Under max-min scores only fall, so the client goes on
picking among the leaders, for as long as no other candidate could be ahead.
"""

import time
import warnings
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _sample
from .._options import Options, takes_vectors
from .._sample import Selection
from .._series import SeriesReader
from ._arrays import Blocks, cut, working_type
from ._candidates import (
    Leaders,
    Live,
    Picks,
    Rows,
    Rule,
    best_of,
    finish,
    lead,
    meet,
    take,
    take_live,
)
from ._cluster import Cluster, Keywords, for_client
from ._series import Collection, check_values, fail_overflow
from ._signatures import called_like

MOST_LEADERS, ROWS_A_LEADER = 2048, 32
MESSAGE_BYTES = 4 << 20  # of the leaders, and of the picks that some candidates have yet to meet
# The candidates may move to one worker if they are tiny, or small and at most half of the input.
TINY_BYTES, SMALL_BYTES = 1 << 20, 256 << 20
ROUNDS_REMEMBERED = 64  # then the scores pass through the client, and Dask forgets those rounds


@called_like(_sample.sample, "sample")
def sample(
    X: Any, start: ArrayLike, channels_first: bool | None, terms: Keywords, options: Options
) -> Selection:
    """`nearfar.sample`. `indices` and `distances` are NumPy arrays."""
    with Cluster(options) as cluster:
        x = Collection.of("X", X, SeriesReader(channels_first, options))
        picks = _sample._first_picks(start, len(x))
        count, threshold, rule = terms["count"], terms["threshold"], terms["rule"]
        if rule == "pack":
            raise ValueError('rule="pack" holds all close pairs on one machine; use nearfar.sample')
        _check_arguments(x, picks, {**terms, **for_client(options)})
        x.require_symmetry(for_client(options))
        if count is not None and count > len(x):
            warnings.warn(f"count is {count}, but there are only {len(x)} series", stacklevel=3)
        blocks = Blocks.of(cluster, cut(x.array, threads=cluster.all_threads))
        cluster.wait(blocks.map(check_values, name="X"))
        chain = threshold is not None if rule is None else rule == "chain"
        how = Rule(chain, float(threshold or 0), working_type(x, as_vectors=takes_vectors(options)))
        return _Selector(blocks, how, picks, min(count or len(x), len(x))).run()


def _check_arguments(x: Collection, picks: NDArray[np.int64], options: Keywords) -> None:
    # Bad picks are refused before any work, by a message that counts the series.
    fit = 0 <= picks.min() <= picks.max() < len(x) and len(np.unique(picks)) == len(picks)
    some, start = (len(picks), range(len(picks))) if fit else (len(x), picks)
    with warnings.catch_warnings(action="ignore"):
        _sample.sample(x.stand_in(some, options), start=start, channels_first=False, **options)


class _Selector:
    def __init__(self, blocks: Blocks, rule: Rule, start: NDArray[np.int64], limit: int) -> None:
        self._cluster, self._blocks, self._rule, self._limit = blocks.cluster, blocks, rule, limit
        self._size = sum(blocks.sizes)
        self._indices, self._scores = start.tolist(), [np.inf] * len(start)
        first = self._fetch(start)
        self._series_bytes = sum(np.asarray(one).nbytes for one in first.series) / len(start)
        # Under the chain rule, all but the latest only prune.
        self._picks = Picks([first[:-1], first[-1:]] if len(first) > 1 else [first])
        # The picks that one worker would need, to go on; None once they are too many.
        self._anchors: list[Rows] | None = [first[-1:] if rule.chain else first]
        self._live: list[Any] = [None] * len(blocks)

    def _fetch(self, indices: NDArray[np.int64]) -> Rows:
        holders = self._blocks.holding(indices)
        asked = np.unique(holders).tolist()
        futures = self._blocks.only(asked).map(take, [indices[holders == at] for at in asked])
        rows = Rows.joined(*self._cluster.gather(futures))
        return rows[np.argsort(np.argsort(holders, kind="stable"))]

    def run(self) -> Selection:
        rounds = 0
        while len(self._indices) < self._limit:
            rounds += 1
            if rounds % ROUNDS_REMEMBERED == 0:
                self._live = self._cluster.gather(self._live)
            started = time.perf_counter()
            leaders = self._round()
            if leaders.live == 0:
                break
            if self._one_worker_is_faster(leaders, time.perf_counter() - started):
                self._finish_on_one_worker()
                break
            self._note(self._pick(leaders))
            by_count = self._limit < self._size
            done = len(self._indices) if by_count else self._size - leaders.live
            self._cluster.report(done, self._limit, "picks" if by_count else "candidates")
        return Selection(np.array(self._indices), np.array(self._scores, self._rule.dtype))

    def _round(self) -> Leaders:
        blocks, picks, chain = self._blocks, self._picks, self._rule.chain
        fitting = MESSAGE_BYTES / self._series_bytes
        room = self._size // max(ROWS_A_LEADER, self._cluster.all_threads)
        most = 1 if chain else max(2, int(min(room, MOST_LEADERS, fitting)))
        each = min(most, 2 * most // len(blocks) + 2)
        # Picks travel in every round until all candidates have met them.
        catch_up = chain or sum(map(len, picks.batches)) > fitting
        if catch_up:
            self._picks = Picks([], picks.earlier + len(picks.batches))
        known = None if catch_up else each
        self._live = blocks.map(meet, self._live, picks=picks, leaders=known, rule=self._rule)
        leaders: Leaders = self._cluster.reduce(
            partial(best_of, most), blocks.map(lead, self._live, leaders=each)
        )
        return leaders

    def _pick(self, leaders: Leaders) -> Rows:
        if np.isinf(leaders.scores[0]):
            raise fail_overflow(int(leaders.rows.indices[0]), np.dtype(self._rule.dtype))
        order = np.argsort(leaders.rows.indices)
        pool = leaders.rows[order]
        live = Live(np.arange(len(pool)), leaders.scores[order], np.zeros(len(pool), np.int64))
        options = {**for_client(self._cluster.options), "progress": False}
        taken: list[int] = []
        while len(live.indices) and len(self._indices) < self._limit:
            at, score = live.indices[live.scores.argmax()], live.scores.max()
            if (-score, pool.indices[at]) > leaders.floor:
                break
            pick = Picks([Rows(np.array([at]), pool.series[at : at + 1])], len(taken))
            live = meet(pool.series, 0, live, pick, None, self._rule, options)
            taken.append(at)
            self._indices.append(int(pool.indices[at]))
            self._scores.append(score)
        return pool[taken]

    def _note(self, batch: Rows) -> None:
        self._picks = Picks([*self._picks.batches, batch], self._picks.earlier)
        if self._rule.chain:
            self._anchors = [batch]
        elif self._anchors and self._is_small(len(self._indices)):
            self._anchors.append(batch)
        else:
            self._anchors = None

    def _is_small(self, rows: int) -> bool:
        size = rows * self._series_bytes
        return size <= TINY_BYTES or (size <= SMALL_BYTES and 2 * rows <= self._size)

    def _one_worker_is_faster(self, leaders: Leaders, round_seconds: float) -> bool:
        if not self._anchors or not self._is_small(leaders.live + sum(map(len, self._anchors))):
            return False
        return leaders.seconds / max(self._cluster.threads.values()) <= round_seconds

    def _finish_on_one_worker(self) -> None:
        worker = self._cluster.largest_worker()
        task = partial(
            finish,
            anchors=Rows.joined(*self._anchors or ()),
            further=self._limit - len(self._indices),
            rule=self._rule,
            options=self._cluster.share(worker, 1),
        )
        parts = self._blocks.map(take_live, self._live)
        rest = self._cluster.submit(task, *parts, worker=worker).result()
        self._indices += rest.indices.tolist()
        self._scores += rest.distances.tolist()
