"""The workers' side of selection: a chunk's candidates meet the picks, and name their leaders."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._origins import Origin, taken_from
from .._sample import Selection, sample
from ._chunks import on_host
from ._cluster import Keywords
from ._series import offer


@dataclass(frozen=True)
class Rule:
    chain: bool
    threshold: float
    dtype: str


@dataclass(frozen=True)
class Rows:
    """Some series: their numbers in the whole input, and their values on the host."""

    indices: NDArray[np.int64]
    series: NDArray[Any]

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, chosen: Any) -> "Rows":
        return Rows(self.indices[chosen], self.series[chosen])

    @staticmethod
    def joined(*parts: "Rows") -> "Rows":
        indices, series = zip(*((part.indices, part.series) for part in parts), strict=True)
        return Rows(np.concatenate(indices), np.concatenate(series))


@dataclass(frozen=True)
class Picks:
    """The latest batches of picks. All candidates have met the `earlier` ones."""

    batches: Sequence[Rows]
    earlier: int = 0


@dataclass(frozen=True)
class Live:
    """A chunk's candidates, in order; and what their latest round cost, in seconds of a thread."""

    indices: NDArray[np.int64]
    scores: NDArray[np.float64]
    met: NDArray[np.int64]  # batches of picks; a score is an upper bound until they are all
    seconds: float = 0


@dataclass(frozen=True)
class Leaders:
    """The best candidates, best first; and sums over all candidates."""

    rows: Rows
    scores: NDArray[np.float64]
    floor: tuple[float, int]  # every other candidate's (-score, index) comes after this
    live: int
    seconds: float


def take(chunk: Any, first: int, indices: NDArray[np.int64], options: Keywords) -> Rows:
    return Rows(indices, on_host(chunk[indices - first]))


def take_live(chunk: Any, first: int, live: Live, options: Keywords) -> Rows:
    return take(chunk, first, live.indices, options)


def _least_of_best(scores: NDArray[np.float64], count: int | None) -> float:
    return float(np.partition(scores, -count)[-count]) if count and len(scores) >= count else 0


def meet(
    chunk: Any,
    first: int,
    live: Live | None,
    picks: Picks,
    leaders: int | None,
    rule: Rule,
    options: Keywords,
) -> Live:
    """Brings up to date as few candidates as leaves so many `leaders` known; with None, all."""
    started, size = time.perf_counter(), len(chunk)
    if live is None:
        live = Live(first + np.arange(size), np.full(size, np.inf), np.zeros(size, np.int64))
    stays = ~np.isin(live.indices, np.concatenate([batch.indices for batch in picks.batches]))
    indices, scores, met = live.indices[stays], live.scores[stays], live.met[stays]
    batches, at_once = picks.earlier + len(picks.batches), 2 * (leaders or size)
    while True:
        level = max(rule.threshold, _least_of_best(scores[met == batches], leaders))
        due = np.flatnonzero((met < batches) & (scores >= level))
        if len(due) == 0:
            break
        due = due[scores[due] >= _least_of_best(scores[due], at_once)]
        at_once *= 2
        for number, batch in enumerate(picks.batches, picks.earlier):
            some = due[(met[due] == number) & (scores[due] >= level)]
            if len(some):
                bounds = np.full(len(some), np.inf) if rule.chain else scores[some]
                series = chunk if len(some) == size else chunk[indices[some] - first]
                with taken_from(X=Origin("X", indices[some]), Y=Origin("X", batch.indices)):
                    found = offer(series, batch.series, bounds[:, None].astype(rule.dtype), options)
                scores[some], met[some] = found.distances[:, 0], number + 1
    stays = scores >= rule.threshold
    seconds = (time.perf_counter() - started) * (options.get("threads") or 1)
    return Live(indices[stays], scores[stays], met[stays], seconds)


def _floor(rows: Rows, scores: NDArray[np.float64], among: int) -> tuple[float, int]:
    return (-scores[-1], rows.indices[-1]) if len(rows) < among else (np.inf, 0)


def lead(chunk: Any, first: int, live: Live, leaders: int, options: Keywords) -> Leaders:
    near = np.flatnonzero(live.scores >= _least_of_best(live.scores, leaders))
    best = near[np.argsort(-live.scores[near], kind="stable")[:leaders]]
    rows, scores = take(chunk, first, live.indices[best], options), live.scores[best]
    count = len(live.indices)
    return Leaders(rows, scores, _floor(rows, scores, count), count, live.seconds)


def best_of(most: int, *parts: Leaders) -> Leaders:
    rows = Rows.joined(*(part.rows for part in parts))
    scores = np.concatenate([part.scores for part in parts])
    best = np.lexsort((rows.indices, -scores))[:most]
    floor = min(_floor(rows[best], scores[best], len(rows)), *(part.floor for part in parts))
    live, seconds = sum(part.live for part in parts), sum(part.seconds for part in parts)
    return Leaders(rows[best], scores[best], floor, live, seconds)


def finish(*parts: Rows, anchors: Rows, further: int, rule: Rule, options: Keywords) -> Selection:
    """The `further` picks among all live candidates, after the picks that still bear on them."""
    rows, known = Rows.joined(anchors, *parts), len(anchors)
    with taken_from(X=Origin("X", rows.indices)):
        found = sample(
            rows.series,
            count=min(known + further, len(rows)),
            threshold=rule.threshold or None,
            rule="chain" if rule.chain else "maxmin",
            start=range(known),
            channels_first=False,
            **options,
        )
    return Selection(rows.indices[found.indices[known:]], found.distances[known:])
