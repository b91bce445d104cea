"""k-means, of tables and of series."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np

from . import _core
from ._call import Array, Call, Indices, Reals, result_array
from ._dtw import _neighbors, _places
from ._frames import Columns, headings_of
from ._host import in_place
from ._options import InputOptions, Options, RunOptions, keywords_of
from ._origins import Origin, taken_from
from ._ragged import is_single, readable
from ._results import Result
from ._series import SeriesReader

_TABLE_METRICS = {"euclidean": 1, "cosine": 3}  # nf_metric
_RUN_OPTIONS = frozenset(RunOptions.__annotations__)


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Result):
    """What `kmeans` found.

    labels      int64 (n,): each row's nearest centre
    centers     (k, d); of series, (k, length[, channels]), or a list if the start was ragged.
                Those of a frame are a NamedArray, which `assign` matches by column name
    inertia     the weighted sum of squared distances to those centres; under cosine, of 1 - cos
    iterations  of the winning run, with those of its refinement
    converged   False if `max_iter` ended that run
    mean, scale float64 (d,): with `scale=True`, a value counts as (x - mean) / scale; else None
    measure     the keywords of `kmeans` that say how rows are compared
    """

    labels: Indices
    centers: Reals
    inertia: float
    iterations: int
    converged: bool
    mean: Reals | None = None
    scale: Reals | None = None
    measure: Mapping[str, Any] | None = None

    def assign(self, X: Any, **options: Unpack[InputOptions]) -> Array:
        """The nearest centre to each new row or series, under the measure and scales of the fit."""
        from . import assign as assign_any

        return assign_any(X, self, **options)


class RowMap(NamedTuple):
    """What the library does to each row of a table before it measures Euclidean distance."""

    metric: str
    mean: Reals | None = None
    scale: Reals | None = None

    def views(self, call: Call) -> tuple[int, object, object]:
        if self.scale is None:
            return _TABLE_METRICS[self.metric], None, None
        mean, scale = call.series("mean", self.mean), call.series("scale", self.scale)
        return _TABLE_METRICS[self.metric], mean, scale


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
    scale: bool = False,
    passes: int | None = None,
    channels_first: bool | None = None,
    **options: Unpack[Options],
) -> Clustering:
    """Clusters the rows of the table X, of shape (n, d), by Lloyd's method.

    With `metric="cosine"`, in place of the default "euclidean", rows and centres count as unit
    vectors (spherical k-means). With `metric="dtw"`, it clusters the series of a collection by
    barycentre averaging, and takes `radius`, `penalty` and `normalize`. Each centre keeps the
    length that it starts with.

    init
        "k-means++" (greedy), "random" (k different rows), or k centres.
    n_init
        Runs from different starts, of which the least inertia wins.
    max_iter, tol
        A run stops when no label changes, at `max_iter`, or when the centres' summed squared shift
        is at most `tol` times the mean variance of the columns. `max_iter=0` returns the start,
        with any empty clusters filled. Under DTW, `tol` is the least share of the inertia that an
        iteration must gain.
    weights
        One for each row, none negative. Rows of weight 0 get a label and take no other part.
    seed
        It gives the same bits on every run and thread count.
    refine
        Afterwards, move the least useful centres to the worst clusters while inertia falls. Not
        under DTW.
    scale
        First bring each column to mean 0 and deviation 1. `init` and the centres found are in the
        units of X, and the inertia in the scaled ones. Only under the Euclidean metric.
    passes
        Under DTW, the most averaging passes in an iteration. By default, as many as pay.
    channels_first
        Under DTW, as in `dtw`. It also holds for `init` and for the centres found.

    >>> kmeans([[0], [1], [10], [11]], 2, init=[[0], [1]]).centers.tolist()
    [[0.5], [10.5]]
    >>> kmeans([[0, 0, 2], [0, 4, 4, 4]], 1, metric="dtw", init=[[0, 1]]).centers.tolist()
    [[0.0, 3.5]]
    """
    named = isinstance(init, str)
    metric = metric_of(options, scale)
    warps = metric == "dtw"
    terms = keywords_of("kmeans_series" if warps else "kmeans_options", locals())
    if not named:
        del terms["init"]
    if warps:
        if refine:
            raise ValueError(
                "refine needs metric='euclidean': under DTW, the cost of merging two clusters does "
                "not follow from their centres; raise n_init instead"
            )
        reader = SeriesReader(channels_first, options)
        inputs = reader.collection("X", X), None if named else reader.collection("init", init)
        job = partial(_cluster_series, Call({**options, **terms}), reader, k, weights)
        measure = {name: value for name, value in options.items() if name not in _RUN_OPTIONS}
        return replace(
            reader.run(job, *inputs), measure=measure | {"channels_first": channels_first}
        )
    if passes is not None:
        raise TypeError("passes needs metric='dtw'")
    call, order = _table_call(options, channels_first), Columns()
    table = _table("X", X, order)
    view = call.series("X", table)
    start = None if named else call.series("init", _table("init", init, order))
    weighed = None if weights is None else call.series("weights", weights)
    rows, columns = table.shape
    labels = call.output("the labels", (rows,), "int64")
    dtype = "float32" if is_single(table, as_vectors=True) else "float64"
    centers = call.output("the centres", (_places(k, rows), columns), dtype)
    by = RowMap(metric, *column_scales(call, table, weighed)) if scale else RowMap(metric)
    outputs = labels.view, centers.view
    summary = call.run(_core.kmeans, view, k, start, weighed, *by.views(call), *outputs, **terms)
    found = order.attach(call.deliver(centers.array))
    return Clustering(
        call.deliver(labels.array), found, *summary, by.mean, by.scale, {"metric": metric}
    )


def column_scales(call: Call, table: Any, weights: object) -> tuple[Array, Array]:
    view = call.series("X", table)
    mean, scale = (call.output("the scales", (table.shape[1],), "float64") for _ in range(2))
    call.run(_core.column_scales, view, weights, mean.view, scale.view)
    return call.deliver(mean.array), call.deliver(scale.array)


def _cluster_series(
    call: Call, reader: SeriesReader, k: int, weights: Any, X: Any, init: Any
) -> Clustering:
    series = call.collection(X)
    start = None if init is None else call.collection(init).view
    weighed = None if weights is None else call.series("weights", weights)
    labels = call.output("the labels", (series.size,), "int64")
    result, summary = call.run(_core.kmeans_series, series.view, k, start, weighed, labels.view)
    centers, offsets = call.deliver(result_array(result, "data")), result_array(result, "offsets")
    if offsets is not None:
        centers = [centers[first:end] for first, end in pairwise(offsets.tolist())]
    return Clustering(call.deliver(labels.array), reader.as_given(centers), *summary)


def assign(
    X: Any, centers: Any, *, channels_first: bool | None = None, **options: Unpack[Options]
) -> Array:
    """For each row of X, the number of the nearest row of `centers`: int64, of shape (n,).

    Nearest is by a direct float64 sum, on every device. With `metric="cosine"`, in place of the
    default "euclidean", both count as unit vectors. With `metric="dtw"`, both are collections of
    series, and nearest is by the distance without its root. `centers` may also be the result of
    `kmeans`, which brings its scales and, unless you give a metric, its measure. If both have
    column names, they are matched by name. See `dtw` for `channels_first`.

    >>> assign([[0], [5], [9]], [[0], [10]]).tolist()
    [0, 0, 1]
    """
    mean = scale = None
    if isinstance(centers, Clustering):
        fitted: Any = {} if "metric" in options else dict(centers.measure or {})
        layout = fitted.pop("channels_first", None)
        channels_first = layout if channels_first is None else channels_first
        options = fitted | options
        centers, mean, scale = centers.centers, centers.mean, centers.scale
    metric = metric_of(options, scale is not None)
    if metric == "dtw":
        for name in options.keys() - Options.__annotations__.keys():
            raise TypeError(f"assign() got an unexpected keyword argument {name!r}")
        options["root"] = False
        reader = SeriesReader(channels_first, options)
        known = reader.collection("centers", centers)  # first, as they set the order of columns
        series = reader.collection("X", X)
        with taken_from(Y=Origin("centers")):
            return reader.run(partial(_neighbors, Call(options), 1, None), series, known).indices[
                :, 0
            ]
    call = _table_call(options, channels_first)
    order = Columns() if scale is None else Columns("centers", headings_of(centers))
    table = _table("X", X, order)
    view, known = call.series("X", table), call.series("centers", _table("centers", centers, order))
    labels = call.output("the labels", (len(table),), "int64")
    by = RowMap(metric, mean, scale).views(call)
    call.run(_core.assign, view, known, *by, labels.view, None, None)
    return call.deliver(labels.array)


def inertia_of(X: Any, centers: Any, weights: Any, metric: str, **options: Any) -> float:
    """Of a table under given centres. All are NumPy arrays."""
    call, labels, inertia = Call(options), np.empty(len(X), np.int64), np.empty(1)
    views = call.series("X", X), call.series("centers", centers), *RowMap(metric).views(call)
    call.run(_core.assign, *views, labels, weights, inertia)
    return float(inertia[0])


def metric_of(options: Mapping[str, object], scale: bool) -> str:
    metric = options.get("metric", "euclidean")
    if not (isinstance(metric, str) and metric in (*_TABLE_METRICS, "dtw")):
        raise ValueError(
            f"metric must be 'euclidean', 'cosine' or 'dtw', not {metric!r}: a mean minimises no "
            "other. For adtw give dtw and its penalty, and for the rest use kmedoids"
        )
    if np.ndim(scale) or scale not in (False, True):
        raise TypeError(f"scale must be True or False, not {type(scale).__name__}")
    if scale and metric != "euclidean":
        hint = "; for series, pass normalize='z'" if metric == "dtw" else ""
        raise ValueError(f"scale cannot be combined with metric={metric!r}{hint}")
    return metric


def _table_call(options: Mapping[str, object], channels_first: bool | None) -> Call:
    if channels_first is not None:
        raise TypeError("channels_first needs metric='dtw'")
    run = {name: value for name, value in options.items() if name != "metric"}
    for name in run:
        if name in Options.__annotations__ and name not in _RUN_OPTIONS:
            raise TypeError(f"unexpected keyword argument {name!r}: it needs metric='dtw'")
    return Call(run)


def require_table(name: str, values: Any) -> None:
    if values.ndim != 2:
        hint = f"; pass a single column as {name}[:, None]" if values.ndim == 1 else ""
        raise ValueError(
            f"{name} must have shape (rows, columns), but has shape {tuple(values.shape)}{hint}"
        )


def _table(name: str, data: Any, order: Columns) -> Any:
    values, _ = readable(name, in_place(data))
    require_table(name, values)
    return values if values is data else order.arrange(name, headings_of(data), values)
