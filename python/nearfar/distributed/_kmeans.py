"""k-means. The single-machine driver runs on the client, and the workers make its passes.

An iteration is a function of a chunk and the centres alone, so it adds nothing to Dask's graph.
"""

from functools import partial
from typing import Any, Literal, NamedTuple, Unpack

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from .. import _core, _kmeans
from .._call import Call
from .._dtw import _places
from .._frames import Columns, headings_of
from .._kmeans import Clustering
from .._options import Options
from ._arrays import DaskArray, meta_like, stack, stand_in, working_type
from ._chunks import add, on_host, step
from ._cluster import Cluster, Keywords, for_client
from ._remote import RemoteTable, as_table
from ._weighted import WeightedRows, as_weights

_Numbers = NDArray[np.float64]
_NO_LABEL = -1


def kmeans(
    X: Any,
    k: int,
    *,
    init: Literal["k-means++", "random"] | Any = "k-means++",
    n_init: int = 1,
    max_iter: int = 300,
    tol: float = 1e-4,
    weights: Any = None,
    seed: int = 0,
    refine: bool = False,
    passes: int | None = None,
    channels_first: bool | None = None,
    **options: Unpack[Options],
) -> Clustering:
    """`nearfar.kmeans`. `labels` is a Dask array, held by the workers; `centers` is a NumPy array.

    A seed gives the start that it gives on one machine, unless a draw hangs on the last bit of a
    sum. From the same start, the centres and labels are the same. `metric="dtw"` is refused.
    """
    if _kmeans._warps(options):
        raise ValueError(
            "metric='dtw' runs on one machine only, where averaging keeps every series' error at "
            "hand; cluster a sample with nearfar.kmeans, and then label all series with "
            "nearfar.distributed.neighbors(X, centers)"
        )
    options.pop("metric", None)
    with Cluster(options) as cluster:
        x, named = as_table(X), isinstance(init, str)
        here = {**for_client(options), "progress": cluster.progress}
        method = init if named else "random"
        rules: Keywords = {"n_init": n_init, "max_iter": max_iter, "tol": tol, "seed": seed}
        rules |= {"init": method, "refine": refine}
        corner = stand_in(x)[:1]
        _kmeans.kmeans(corner, 1, passes=passes, channels_first=channels_first, **rules, **here)

        table, call = _Table(cluster, x, as_weights(weights, len(x)), int(seed)), Call(here)
        given = init.compute() if isinstance(init, da.Array) else init
        order = Columns("X", headings_of(X))
        start = (
            None if named else call.series("init", on_host(_kmeans._table("init", given, order)))
        )
        centers = np.empty((_places(k, len(x)), x.shape[1]), working_type(x))
        view = call.series("X", stand_in(x))
        summary = call.run(_core.remote_kmeans, table, view, k, start, centers, **rules)

        blocks = table.rows.all_blocks
        labels = blocks.map(_label, centers=centers)
        cluster.wait(labels)
        return Clustering(
            stack(labels, blocks.sizes, meta_like([x], 1, "int64")), order.attach(centers), *summary
        )


class _Farthest(NamedTuple):
    """Rows, the farthest from their centres first."""

    errors: _Numbers
    weights: _Numbers
    values: _Numbers


class _Table(RemoteTable):
    """Answers the questions of src/distributed/kmeans_client.c."""

    def __init__(self, cluster: Cluster, array: DaskArray, weights: DaskArray, seed: int) -> None:
        self._cluster, self._array, self._weights, self._seed = cluster, array, weights, seed
        self._columns = array.shape[1]
        self._closest: list[Any] = []  # while k-means++ runs
        self._plan: _Numbers
        self.rows: WeightedRows

    def survey(self, _: None) -> _Numbers:
        """The first question, once the driver has checked the arguments."""
        self.rows = WeightedRows(self._cluster, self._array, self._weights)
        return self.rows.survey()

    def spaced_rows(self, terms: _Numbers) -> _Numbers:
        count = int(terms[0])
        return self.rows.fetch(np.arange(count) * (len(self._array) // count))

    def plan(self, plan: _Numbers) -> tuple[()]:
        self._plan = plan
        return ()

    def _pass(self, task: Any, points: _Numbers, *columns: Any, **shared: Any) -> list[Any]:
        points = points.reshape(-1, self._columns)
        return self.rows.map(task, *columns, plan=self._plan, points=points, **shared)

    def random_rows(self, terms: _Numbers) -> tuple[_Numbers, float]:
        rows, drawn = self.rows.draw(self._seed, *map(int, terms))
        self._closest = [None] * len(self.rows.blocks)
        return self.rows.fetch(rows), float(drawn)

    def potentials(self, points: _Numbers) -> _Numbers:
        tried = self._closest = self._pass(_try_points, points, self._closest)
        totals = self._cluster.map(_totals_of, self.rows.blocks.homes, tried)
        return np.transpose(self._cluster.gather(totals))

    def candidates(self, points: _Numbers, chunks: _Numbers, passed: _Numbers) -> _Numbers:
        asked = [int(chunk) for chunk in np.unique(chunks) if chunk >= 0]
        tried = [self._closest[chunk] for chunk in asked]
        draws = [np.where(chunks == chunk, passed, -1) for chunk in asked]
        futures = self._pass(_draw_points, points, tried, draws, only=asked)
        found = points.reshape(-1, self._columns).copy()
        for chunk, drawn in zip(asked, self._cluster.gather(futures), strict=True):
            found[1:][chunks == chunk] = drawn
        return found

    def sums(self, centers: _Numbers) -> Any:
        self._closest = []
        return self._cluster.reduce(add, self._pass(_sums, centers))

    def errors(self, centers: _Numbers, common: Any, unit: Any) -> Any:
        futures = self._pass(_errors, centers, common=common, unit=unit)
        return self._cluster.reduce(_add_errors, futures)

    def farthest(self, centers: _Numbers, clusters: _Numbers) -> _Numbers:
        """As in reseed.c, a copy of the row just taken rules out all that are as far."""
        taken: list[_Numbers] = []
        empty, too_far = clusters.astype(np.int64), 0.0
        while len(taken) < len(empty):
            left = empty[len(taken) :]
            futures = self._pass(_farthest, centers, clusters=left, too_far=float(too_far))
            found = self._cluster.reduce(partial(_merge_farthest, len(left)), futures)
            copies = (np.diff(found.errors) == 0) & (np.diff(found.values, axis=0) == 0).all(axis=1)
            count = int(copies.argmax()) + 1 if copies.any() else len(found.errors)
            taken += list(np.column_stack(found)[:count])
            if not copies.any():
                break
            too_far = found.errors[count]
        answer = np.full((len(empty), 2 + self._columns), float(_NO_LABEL))
        if taken:
            answer[: len(taken)] = taken
            points = centers.reshape(-1, self._columns)
            answer[: len(taken), 0] = _kmeans.assign(answer[: len(taken), 2:], points, device="cpu")
        return answer


def _sums(chunk: Any, first: int, weights: Any, plan: Any, points: Any, options: Keywords) -> Any:
    return step(_core.partial_sums, options, chunk, weights, plan, points)["sums"]


def _errors(
    chunk: Any,
    first: int,
    weights: Any,
    *,
    plan: Any,
    points: Any,
    common: Any,
    unit: Any,
    options: Keywords,
) -> tuple[Any, Any]:
    found = step(_core.partial_errors, options, chunk, weights, plan, points, common, unit)
    return found["sum"], found["errors"]


def _add_errors(*parts: tuple[Any, Any]) -> tuple[Any, ...]:
    return tuple(add(*arrays) for arrays in zip(*parts, strict=True))


def _farthest(
    chunk: Any,
    first: int,
    weights: Any,
    *,
    plan: Any,
    points: Any,
    clusters: Any,
    too_far: float,
    options: Keywords,
) -> _Farthest:
    found = step(_core.partial_farthest, options, chunk, weights, plan, points, clusters, too_far)
    rows = found["rows"]
    weighed = np.ones(len(rows)) if weights is None else on_host(weights[rows]).astype(np.float64)
    return _Farthest(found["errors"], weighed, on_host(chunk[rows]).astype(np.float64))


def _merge_farthest(most: int, *parts: _Farthest) -> _Farthest:
    joined = [np.concatenate(arrays) for arrays in zip(*parts, strict=True)]
    order = np.argsort(-joined[0], kind="stable")[:most]
    return _Farthest(*(array[order] for array in joined))


def _try_points(
    chunk: Any, first: int, weights: Any, tried: Any, plan: Any, points: Any, options: Keywords
) -> tuple[Any, Any]:
    found = step(
        _core.partial_seeding, options, chunk, weights, plan, points, tried and tried[0], None
    )
    return found["closest"], found["totals"].copy()


def _totals_of(tried: tuple[Any, Any], options: Keywords) -> Any:
    return tried[1]


def _draw_points(
    chunk: Any,
    first: int,
    weights: Any,
    tried: Any,
    passed: Any,
    *,
    plan: Any,
    points: Any,
    options: Keywords,
) -> Any:
    found = step(_core.partial_seeding, options, chunk, weights, plan, points, tried[0], passed)
    return found["points"].reshape(points.shape)[1:][passed >= 0]


def _label(chunk: Any, first: int, centers: Any, options: Keywords) -> Any:
    return _kmeans.assign(chunk, centers, **options)
