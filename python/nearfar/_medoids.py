"""k-medoids and the silhouette."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Unpack

from . import _core
from ._call import Array, Call, Indices, Reals, result_array
from ._labels import labels_on_host, numbered
from ._options import Options, RunOptions, keywords_of
from ._results import Result
from ._series import SeriesReader


@dataclass(frozen=True, eq=False, repr=False)
class Medoids(Result):
    """`medoids` (int64, ascending) are the chosen series, and `labels` (int64) places among those.

    `inertia` is the sum of each series' distance from its medoid, and `iterations` counts the
    passes over the series. After a range of k, `silhouettes` maps each k to its score. `measure`
    has the keywords that say how series were compared.
    """

    medoids: Indices
    labels: Indices
    inertia: float
    iterations: int
    silhouettes: dict[int, float] | None = None
    measure: Mapping[str, Any] | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Silhouette(Result):
    """`values` (float64) has a number from -1 to 1 for each series, and `score` is their mean.

    `labels` are those that were scored, on the host.
    """

    score: float
    values: Reals
    labels: Array = field(repr=False)


def _run(
    job: Callable[..., "_core.Result"],
    X: Any,
    argument: object,
    channels_first: bool | None,
    options: dict[str, Any],
) -> tuple[Call, "_core.Result"]:
    if isinstance(options.get("metric"), str) and options["metric"] == "precomputed":
        options["precomputed"] = True
        del options["metric"]
    reader = SeriesReader(
        channels_first, {"metric": "euclidean"} if options["precomputed"] else options
    )
    call = Call(options)

    def run(X: Any) -> "_core.Result":
        return call.run(job, call.collection(X).view, argument)

    return call, reader.run(run, reader.collection("X", X))


def kmedoids(
    X: Any,
    k: int,
    *,
    max_k: int | None = None,
    n_init: int = 3,
    max_iter: int = 100,
    seed: int = 0,
    precomputed: bool = False,
    channels_first: bool | None = None,
    **options: Unpack[Options],
) -> Medoids:
    """Chooses k of the series as centres, by FasterPAM, under any symmetric measure.

    With `max_k`, it tries each k up to that, and keeps the one with the best silhouette. With
    `metric="precomputed"`, X is the matrix of distances; otherwise that matrix is held on the
    host. See `dtw` for `channels_first`.

    >>> found = kmedoids([[0, 1], [0, 2], [0, 3], [9, 9], [9, 9, 9]], 2)
    >>> found.labels.tolist(), found.inertia
    ([0, 0, 0, 1, 1], 2.0)
    """
    terms = {**options, **keywords_of("kmedoids", locals())}
    call, result = _run(_core.kmedoids, X, k, channels_first, terms)
    scores = result_array(result, "silhouettes")
    return Medoids(
        call.deliver(result_array(result, "medoids")),
        call.deliver(result_array(result, "labels")),
        float(result_array(result, "inertia")[0]),
        int(result_array(result, "iterations")[0]),
        None if scores is None else dict(enumerate(scores.tolist(), int(k))),
        {name: value for name, value in options.items() if name not in RunOptions.__annotations__}
        | ({"metric": "precomputed"} if precomputed else {}),
    )


def silhouette(
    X: Any,
    labels: Any = None,
    *,
    precomputed: bool = False,
    channels_first: bool | None = None,
    **options: Unpack[Options],
) -> Silhouette:
    """How much nearer each series is to its own cluster than to the next, on average.

    `labels` may be of any type, or name a column of X; by default they are X's own. The result of
    `kmeans` or `kmedoids` stands for its labels, but does not bring its measure.
    The matrix of distances is never held; with `metric="precomputed"`, X is that matrix. See `dtw`
    for `channels_first`.

    >>> silhouette([[0], [1], [5]], ["a", "a", "b"]).values.tolist()
    [0.8, 0.75, 0.0]
    """
    terms = {**options, **keywords_of("silhouette", locals())}
    labels = labels_on_host(labels)
    call, result = _run(_core.silhouette, X, numbered(labels), channels_first, terms)
    values = call.deliver(result_array(result, "values"))
    return Silhouette(float(result_array(result, "score")[0]), values, labels.copy())
