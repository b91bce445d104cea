"""k-means. The single-machine driver runs on the client, and the workers make its passes.

An iteration is a function of a chunk and the centres alone, so it adds nothing to Dask's graph.
It leaves a memo beside the chunk, with which the next can skip rows; losing that costs only time.
"""

from functools import cached_property, partial
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from .. import _core, _kmeans
from .._call import Call
from .._dtw import _places
from .._frames import Columns, headings_of
from .._host import in_place
from .._kmeans import Clustering, RowMap
from .._options import Options
from .._origins import Origin, taken_from
from ._arrays import DaskArray, as_table, meta_like, stack, stand_in, working_type
from ._chunks import Parts, add, on_host, step
from ._cluster import Cluster, Keywords, for_client
from ._signatures import called_like
from ._weighted import WeightedRows, as_weights

_Numbers = NDArray[np.float64]
_Wholes = NDArray[np.integer[Any]]

# A light round takes under a second, and its results are few enough to need no tree.
LIGHT_PRODUCTS, LIGHT_VALUES = 1e11, 1 << 19  # for a thread; in the sums of all chunks
READING_PRODUCTS = 256  # that take as long as reading a value


@called_like(_kmeans.kmeans, "kmeans_options")
def kmeans(
    X: Any,
    k: int,
    weights: Any,
    scale: bool,
    passes: Any,
    channels_first: Any,
    terms: Keywords,
    options: Options,
) -> Clustering:
    """`nearfar.kmeans`. `labels` is a Dask array, held by the workers; `centers` is a NumPy array.

    A seed gives the start that it gives on one machine, unless a draw hangs on the last bit of a
    sum. From the same start, the centres and labels are the same; with `scale`, to rounding.
    `metric="dtw"` is refused.
    """
    metric = _kmeans.metric_of(options, scale)
    if metric == "dtw":
        raise ValueError(
            "metric='dtw' runs on one machine only, where averaging keeps every series' error at "
            "hand; cluster a sample with nearfar.kmeans, and then label all series with "
            "nearfar.distributed.neighbors(X, centers)"
        )
    options.pop("metric", None)
    with Cluster(options) as cluster:
        x, init = as_table(in_place(X)), terms["init"]
        named = isinstance(init, str)
        here = {**for_client(options), "progress": cluster.progress}
        terms["init"] = init if named else "random"
        corner = stand_in(x)[:1]
        _kmeans.kmeans(corner, 1, passes=passes, channels_first=channels_first, **terms, **here)

        table, call = _Table(cluster, x, as_weights(weights, len(x)), terms["seed"]), Call(here)
        given = init.compute() if isinstance(init, da.Array) else init
        order = Columns("X", headings_of(X))
        start = (
            None if named else call.series("init", on_host(_kmeans._table("init", given, order)))
        )
        centers = np.empty((_places(k, len(x)), x.shape[1]), working_type(x, as_vectors=True))
        cluster.has_light_rounds = (
            x.size * (len(centers) + READING_PRODUCTS) <= LIGHT_PRODUCTS * cluster.all_threads
            and centers.size * x.numblocks[0] <= LIGHT_VALUES
        )
        view = call.series("X", in_place(stand_in(x)))
        by = RowMap(metric, *table.rows.scales()) if scale else RowMap(metric)
        maps = scale or metric == "cosine"
        if maps or x.dtype.name == "bfloat16":  # the tasks' NumPy lacks that type
            table.rows.convert(_mapped, by=by)
        arguments = table, view, k, start, *by.views(call), centers
        summary = call.run(_core.remote_kmeans, *arguments, **terms)

        blocks = table.rows.all_blocks
        labels = blocks.map(_label, centers=_mapped(centers, 0, by, here) if maps else centers)
        cluster.wait(labels)
        held, found = stack(labels, blocks.sizes, meta_like([x], 1, "int64")), order.attach(centers)
        return Clustering(held, found, *summary, by.mean, by.scale, {"metric": metric})


class _Farthest(NamedTuple):
    """Rows, the farthest from their centres first."""

    errors: _Numbers
    weights: _Numbers
    values: _Numbers


class _Memo:
    """A pass changes the array in place. So it takes it out meanwhile, and a copy starts empty."""

    def __init__(self, *_: object, **__: object) -> None:
        self._held: dict[str, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _Memo, ()

    def step(self, job: Any, options: Keywords, *arguments: Any) -> Parts:
        held = self._held.pop("memo", None)
        found = step(job, options, *arguments, held)
        self._held["memo"] = held if found["memo"] is None else found["memo"]
        return found


class _Table:
    """nf_remote_kmeans_ops."""

    def __init__(self, cluster: Cluster, array: DaskArray, weights: DaskArray, seed: int) -> None:
        self._cluster, self._array, self._weights, self._seed = cluster, array, weights, int(seed)
        self._memos: list[Any] = []
        self._closest: list[Any] = []  # while k-means++ runs
        self._samples: list[_Wholes] = []  # the latest, by chunk

    @cached_property
    def rows(self) -> WeightedRows:
        return WeightedRows(self._cluster, self._array, self._weights)

    def _reduce(self, merge: Any, task: Any, *columns: Any, given: Any) -> Any:
        if self._cluster.has_light_rounds:
            return merge(*self.rows.ask(task, *columns, given=given))
        return self._cluster.reduce(merge, self.rows.map(task, *columns, given=given))

    def survey(self, extents: _Numbers, counts: _Wholes) -> None:
        extents[:], counts[:] = self.rows.survey()
        self._memos = self.rows.map(_Memo)

    def spaced_rows(self, rows: _Numbers) -> None:
        rows[:] = self.rows.fetch(np.arange(len(rows)) * (len(self._array) // len(rows)))

    def random_rows(self, most_rejections: _Wholes, drawn: _Wholes, rows: _Numbers) -> None:
        found, drawn[0] = self.rows.draw(
            self._seed, len(rows), drawn.item(), most_rejections.item()
        )
        self._closest = [None] * len(self.rows.blocks)
        rows[:] = self.rows.fetch(found)

    def gather(self, picks: Any, rows: _Numbers) -> None:
        rows[:] = self.rows.fetch(picks)

    def lower(self, plan: _Numbers, points: _Numbers, totals: _Numbers) -> None:
        self._closest = self.rows.map(_lower, self._closest, given=(plan, points))
        futures = self._cluster.map(_total_of, self.rows.blocks.homes, self._closest)
        totals[:] = self._cluster.gather(futures)

    def sample(self, plan: _Numbers, rule: _Wholes, rows: _Wholes, count: _Wholes) -> None:
        ranks = np.cumsum([0, *self.rows.counts[:-1]]).tolist()
        self._samples = []
        for part in self.rows.ask(_sample, self._closest, ranks, given=(plan, rule, len(rows))):
            self._samples.append(taken := part[: len(rows) - count[0]])
            rows[count[0] :][: len(taken)] = taken
            count += len(taken)

    def gains(self, plan: _Numbers, points: _Numbers, gains: _Wholes, count: _Wholes) -> None:
        asked = [chunk for chunk, part in enumerate(self._samples) if len(part)]
        parts = [self._samples[chunk] for chunk in asked]
        answers = self.rows.ask(_gains, parts, only=asked, given=(plan, points, len(gains)))
        first_place = 0
        for part, (total, found) in zip(parts, answers, strict=True):
            if count[0] + total <= len(gains):
                gains[count[0] :][:total] = found + np.array([0, first_place, 0], np.int32)
            count += total
            first_place += len(part)

    def sums(self, plan: _Numbers, centers: _Numbers, sums: _Wholes) -> None:
        self._closest, self._samples = [], []
        sums[:] = self._reduce(add, _sums, self._memos, given=(plan, centers))

    def errors(
        self,
        plan: _Numbers,
        centers: _Numbers,
        common: Any,
        unit: Any,
        total: _Numbers,
        errors: Any,
    ) -> None:
        given = plan, centers, common, unit
        total[:], found = self._reduce(_add_errors, _errors, self._memos, given=given)
        if errors is not None:
            errors[:] = found

    def farthest(
        self, plan: Any, centers: Any, clusters: Any, labels: Any, weights: Any, rows: Any
    ) -> None:
        """As in reseed.c, a copy of the row just taken rules out all that are as far."""
        taken, too_far = 0, 0.0
        while taken < len(clusters):
            merge = partial(_merge_farthest, len(clusters) - taken)
            found = self._reduce(merge, _farthest, given=(plan, centers, clusters[taken:], too_far))
            copies = (np.diff(found.errors) == 0) & (np.diff(found.values, axis=0) == 0).all(axis=1)
            count = int(copies.argmax()) + 1 if copies.any() else len(found.errors)
            weights[taken:][:count], rows[taken:][:count] = (
                found.weights[:count],
                found.values[:count],
            )
            taken += count
            if not copies.any():
                break
            too_far = float(found.errors[count])
        if taken:
            labels[:taken] = _kmeans.assign(rows[:taken].astype(np.float64), centers, device="cpu")


# `given` starts with the plan and the centres, and goes on with the rest of the call's arguments.
def _sums(
    chunk: Any, first: int, weights: Any, memo: _Memo, given: tuple[Any, Any], options: Keywords
) -> Any:
    return memo.step(_core.partial_sums, options, chunk, weights, *given)["sums"]


def _errors(
    chunk: Any,
    first: int,
    weights: Any,
    memo: _Memo,
    given: tuple[Any, Any, Any, Any],
    options: Keywords,
) -> tuple[Any, Any]:
    found = memo.step(_core.partial_errors, options, chunk, weights, *given)
    return found["sum"], found["errors"]


def _add_errors(*parts: tuple[Any, Any]) -> tuple[Any, ...]:
    return tuple(add(*arrays) for arrays in zip(*parts, strict=True))


def _farthest(
    chunk: Any, first: int, weights: Any, given: tuple[Any, Any, Any, float], options: Keywords
) -> _Farthest:
    found = step(_core.partial_farthest, options, chunk, weights, *given)
    rows = found["rows"]
    weighed = np.ones(len(rows)) if weights is None else on_host(weights[rows]).astype(np.float64)
    return _Farthest(found["errors"], weighed, on_host(chunk[rows]).astype(np.float64))


def _merge_farthest(most: int, *parts: _Farthest) -> _Farthest:
    joined = [np.concatenate(arrays) for arrays in zip(*parts, strict=True)]
    order = np.argsort(-joined[0], kind="stable")[:most]
    return _Farthest(*(array[order] for array in joined))


def _lower(
    chunk: Any, first: int, weights: Any, held: Any, given: tuple[Any, Any], options: Keywords
) -> tuple[_Numbers, float]:
    found = step(_core.partial_lower, options, chunk, weights, *given, held and held[0])
    return found["closest"], found["total"].item()


def _total_of(held: tuple[_Numbers, float], options: Keywords) -> float:
    return held[1]


def _sample(
    chunk: Any, first: int, weights: Any, held: Any, rank: int, given: Any, options: Keywords
) -> Any:
    """Rows of nf_sampled_row: a number, and the bits of three floats."""
    plan, rule, room = given
    weights, here = None if weights is None else on_host(weights), {**options, "device": "cpu"}
    found = step(_core.partial_sample, here, held[0], weights, plan, rank, rule, room)
    return found["sample"].reshape(-1, 4) + np.array([first, 0, 0, 0])


def _gains(chunk: Any, first: int, weights: Any, sample: Any, given: Any, options: Keywords) -> Any:
    """Their count, and rows of nf_gain: a candidate, a place, and the bits of a float."""
    plan, points, room = given
    rows, closest = chunk[sample[:, 0] - first], sample[:, 1].copy().view(np.float64)
    found = step(_core.partial_gains, options, rows, plan, points, closest, room)
    return found["count"].item(), found["gains"].reshape(-1, 3).copy()


def _mapped(chunk: Any, first: int, by: RowMap, options: Keywords) -> Any:
    call = Call(options)
    view = call.series("X", in_place(chunk))
    mapped = call.output("the rows", chunk.shape, working_type(chunk, as_vectors=True))
    with taken_from(X=Origin("X", first)):
        call.run(_core.partial_map, view, *by.views(call), mapped.view)
    return mapped.array


def _label(chunk: Any, first: int, centers: Any, options: Keywords) -> Any:
    return _kmeans.assign(chunk, centers, **options)
