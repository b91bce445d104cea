"""k-means, of tables and of series."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Literal, Unpack

from . import _core
from ._call import Array, Call, result_array
from ._dtw import _neighbors, _places
from ._frames import Columns, headings_of
from ._options import Options, RunOptions, keywords_of
from ._origins import Origin, taken_from
from ._ragged import is_single, readable
from ._series import SeriesReader


@dataclass(frozen=True, eq=False)
class Clustering:
    """What `kmeans` found.

    labels      int64 (n,): each row's nearest centre
    centers     (k, d); of series, (k, length[, channels]), or a list if the start was ragged.
                Those of a frame are a NamedArray, which `assign` matches by column name
    inertia     the weighted sum of squared distances to those centres
    iterations  of the winning run, with those of its refinement
    converged   False if `max_iter` ended that run
    """

    labels: Array
    centers: Array
    inertia: float
    iterations: int
    converged: bool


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
    """Clusters the rows of the table X, of shape (n, d), by Lloyd's method.

    With `metric="dtw"`, in place of the default "euclidean", it clusters the series of a collection
    by barycentre averaging, and takes `radius`, `penalty` and `normalize`. Each centre keeps the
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
    passes
        Under DTW, the most averaging passes in an iteration. By default, as many as pay.
    channels_first
        Under DTW, as in `dtw`. It also holds for `init` and for the centres found.

    See `Options` for the other keywords.

    >>> kmeans([[0], [1], [10], [11]], 2, init=[[0], [1]]).centers.tolist()
    [[0.5], [10.5]]
    >>> kmeans([[0, 0, 2], [0, 4, 4, 4]], 1, metric="dtw", init=[[0, 1]]).centers.tolist()
    [[0.0, 3.5]]
    """
    named = isinstance(init, str)
    warps = _warps(options)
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
        return reader.run(job, *inputs)
    if passes is not None:
        raise TypeError("passes needs metric='dtw'")
    call, order = _table_call(options, channels_first), Columns()
    table = _table("X", X, order)
    view = call.series("X", table)
    start = None if named else call.series("init", _table("init", init, order))
    weighed = None if weights is None else call.series("weights", weights)
    rows, columns = table.shape
    labels = call.output("the labels", (rows,), "int64")
    dtype = "float32" if is_single(table) else "float64"
    centers = call.output("the centres", (_places(k, rows), columns), dtype)
    summary = call.run(_core.kmeans, view, k, start, weighed, labels.view, centers.view, **terms)
    found = order.attach(call.deliver(centers.array))
    return Clustering(call.deliver(labels.array), found, *summary)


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

    Nearest is by a direct float64 sum, on every device. With `metric="dtw"`, in place of the
    default "euclidean", both are collections of series, and nearest is by the distance without its
    root. `centers` may also be the result of `kmeans`. If both have column names, they are matched
    by name. See `dtw` for `channels_first`, and `Options` for the other keywords.

    >>> assign([[0], [5], [9]], [[0], [10]]).tolist()
    [0, 0, 1]
    """
    if isinstance(centers, Clustering):
        centers = centers.centers
    if _warps(options):
        for name in options.keys() - Options.__annotations__.keys():
            raise TypeError(f"assign() got an unexpected keyword argument {name!r}")
        options["root"] = False
        reader = SeriesReader(channels_first, options)
        known = reader.collection("centers", centers)  # first, as they set the order of columns
        series = reader.collection("X", X)
        with taken_from(Y=Origin("centers")):
            return reader.run(partial(_neighbors, Call(options), 1), series, known).indices[:, 0]
    call, order = _table_call(options, channels_first), Columns()
    table = _table("X", X, order)
    views = call.series("X", table), call.series("centers", _table("centers", centers, order))
    labels = call.output("the labels", (len(table),), "int64")
    call.run(_core.assign, *views, labels.view)
    return call.deliver(labels.array)


def _warps(options: Mapping[str, object]) -> bool:
    metric = options.get("metric", "euclidean")
    if not (isinstance(metric, str) and metric in ("euclidean", "dtw")):
        raise ValueError(f"metric must be 'euclidean' or 'dtw', not {metric!r}")
    return metric == "dtw"


def _table_call(options: Mapping[str, object], channels_first: bool | None) -> Call:
    if channels_first is not None:
        raise TypeError("channels_first needs metric='dtw'")
    run = {name: value for name, value in options.items() if name != "metric"}
    for name in run:
        if name in Options.__annotations__ and name not in RunOptions.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}: it needs metric='dtw'")
    return Call(run)


def require_table(name: str, values: Any) -> None:
    if values.ndim != 2:
        hint = f"; pass a single column as {name}[:, None]" if values.ndim == 1 else ""
        raise ValueError(
            f"{name} must have shape (rows, columns), but has shape {tuple(values.shape)}{hint}"
        )


def _table(name: str, data: Any, order: Columns) -> Any:
    values, _ = readable(name, data)
    require_table(name, values)
    return values if values is data else order.arrange(name, headings_of(data), values)
