"""k-means of tables and of series."""

import numbers
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils import check_array, check_random_state

from .._dtw import Neighbors, distances, neighbors
from .._frames import Columns
from .._kmeans import _table, assign, inertia_of, kmeans
from .._ragged import Ragged
from .._series import SeriesReader
from ._base import (
    SeriesEstimator,
    Transformer,
    count_of,
    measure_of,
    require_choice,
    size_of,
    weights_of,
)

_RANDOM_RUNS = 10  # what n_init="auto" means for a random start


class _Clusterer(ClusterMixin, Transformer, ABC):  # type: ignore[misc]
    @abstractmethod
    def _read(self, X: Any, *, fitting: bool = False) -> Any: ...

    @abstractmethod
    def _as_given(self, rows: Any) -> Any:
        """Undoes what `_read` did to the layout."""

    @abstractmethod
    def _start(self, init: Any) -> Any: ...

    @abstractmethod
    def _measure(self) -> Any: ...

    @abstractmethod
    def _fit_options(self, X: Any) -> Any: ...

    @abstractmethod
    def _labels(self, X: Any) -> Any: ...

    @abstractmethod
    def _inertia(self, X: Any, weights: Any) -> float: ...

    def __sklearn_tags__(self) -> Any:
        tags = Transformer.__sklearn_tags__(self)  # ClusterMixin's would drop the types preserved
        tags.estimator_type = "clusterer"
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        """Finds the centres. `y` is ignored."""
        X = self._read(X, fitting=True)
        k, size = count_of(self.n_clusters, "n_clusters"), size_of(X)
        if k > size:
            raise ValueError(f"n_samples={size} should be >= n_clusters={k}")
        options = {
            "max_iter": self.max_iter,
            "tol": self.tol,
            **self._fit_options(X),
            **self._run(),
        }
        options["weights"] = weights_of(sample_weight, size)
        random = check_random_state(self.random_state)
        if callable(self.init):
            given = self._as_given(X)
            starts = (self.init(given, k, random_state=random) for _ in range(self._count_runs()))
            fits = (kmeans(X, k, init=self._start(start), **options) for start in starts)
            found = min(fits, key=lambda fit: fit.inertia)
        else:
            is_seed = isinstance(self.random_state, numbers.Integral)
            seed = self.random_state if is_seed else random.randint(2**63, dtype=np.int64)
            init = self.init if isinstance(self.init, str) else self._start(self.init)
            found = kmeans(X, k, init=init, n_init=self._count_runs(), seed=seed, **options)
        self.cluster_centers_, self.labels_ = self._as_given(found.centers), found.labels
        self.inertia_, self.n_iter_ = found.inertia, found.iterations
        return self

    def _count_runs(self) -> int:
        named = isinstance(self.init, str)
        if isinstance(self.n_init, str):
            require_choice(self.n_init, "n_init", "auto")
            return _RANDOM_RUNS if callable(self.init) or (named and self.init == "random") else 1
        runs = count_of(self.n_init, "n_init")
        return runs if named or callable(self.init) else 1

    def predict(self, X: Any) -> Any:
        """The number of each sample's nearest centre."""
        return self._labels(self._read(X))

    def _centers(self) -> Any:
        return self.cluster_centers_

    def transform(self, X: Any) -> Any:
        """The distance from each sample to each centre."""
        options = self._measure() | self._run()
        return distances(self._read(X), self._centers(), channels_first=False, **options)

    def score(self, X: Any, y: object = None, sample_weight: Any = None) -> float:
        """The inertia of X under the fitted centres, negated."""
        X = self._read(X)
        return -self._inertia(X, weights_of(sample_weight, size_of(X)))


class KMeans(_Clusterer):
    """k-means of a dense table, as scikit-learn's `KMeans`.

    `refine`, and `metric`, which may be "cosine", are those of `nearfar.kmeans`. `copy_x` and
    `algorithm` have no effect: X is never changed, and Elkan's method finds what Lloyd's does.

    Attributes: cluster_centers_, labels_, inertia_, n_iter_.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        refine: bool = False,
        metric: str = "euclidean",
        n_jobs: int | None = None,
        device: str = "auto",
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.refine = refine
        self.metric = metric
        self.n_jobs = n_jobs
        self.device = device

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        super().__setstate__({"metric": "euclidean", **state})  # older pickles hold none

    def _read(self, X: Any, *, fitting: bool = False) -> Any:
        return self._table(X, fitting=fitting, ensure_all_finite=False)  # the library checks that

    def _as_given(self, rows: Any) -> Any:
        return rows

    def _start(self, init: Any) -> Any:
        return _table("init", init, Columns("X", self._headings))

    def _measure(self) -> Any:
        require_choice(self.metric, "metric", "euclidean", "cosine")
        return {"metric": self.metric}

    def _fit_options(self, X: Any) -> Any:
        require_choice(self.algorithm, "algorithm", "lloyd", "elkan")
        return {"refine": self.refine, **self._measure()}

    def _labels(self, X: Any) -> Any:
        return assign(X, self.cluster_centers_, **self._measure(), **self._run())

    def _inertia(self, X: Any, weights: Any) -> float:
        return inertia_of(X, self.cluster_centers_, weights, **self._measure(), **self._run())


class TimeSeriesKMeans(SeriesEstimator, _Clusterer):
    """k-means of series by DTW barycentre averaging, with the parameters of tslearn's class.

    `metric` is "dtw" or "euclidean". `metric_params` holds `radius`, `penalty` and `normalize`, or
    tslearn's `sakoe_chiba_radius`. `max_iter_barycenter` is the `passes` of `nearfar.kmeans`, and
    `tol` the least share of the inertia that an iteration must gain. `channels_first` is that of
    `nearfar.dtw`.

    Attributes: cluster_centers_, shaped as the series are; labels_; inertia_, a sum; n_iter_.
    """

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        init: Any = "k-means++",
        n_init: int | str = 1,
        max_iter: int = 50,
        tol: float = 1e-6,
        metric: str = "dtw",
        metric_params: Mapping[str, Any] | None = None,
        max_iter_barycenter: int | None = None,
        channels_first: bool | None = None,
        verbose: int = 0,
        random_state: Any = None,
        n_jobs: int | None = None,
        device: str = "auto",
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.metric = metric
        self.metric_params = metric_params
        self.max_iter_barycenter = max_iter_barycenter
        self.channels_first = channels_first
        self.verbose = verbose
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device

    def _read(self, X: Any, *, fitting: bool = False) -> Any:
        return self._series(X, self._measure(), fitting=fitting)

    def _reader(self) -> SeriesReader:
        return SeriesReader(bool(self.channels_first), self._measure())

    def _as_given(self, series: Any) -> Any:
        if isinstance(series, Ragged):
            series = np.split(series.values, series.offsets)[1:-1]
        return self._reader().as_given(series)

    def _start(self, init: Any) -> Any:
        reader = self._reader()
        reader.columns = Columns("X", self._headings)
        start = reader.collection("init", init)
        if not reader.may_be_padded:
            values = start.values if isinstance(start, Ragged) else start
            check_array(values, ensure_2d=False, allow_nd=True, input_name="init")
        return start

    def _centers(self) -> Any:
        return self._reader().collection("cluster_centers_", self.cluster_centers_)

    def _measure(self) -> Any:
        require_choice(self.metric, "metric", "dtw", "euclidean")
        return measure_of(self.metric, self.metric_params)

    def _fit_options(self, X: Any) -> Any:
        options, passes = self._measure(), self.max_iter_barycenter
        if self.metric == "euclidean":
            if isinstance(X, Ragged):
                raise ValueError("the euclidean metric needs series of equal length")
            # Under DTW the library would take NaN for padding.
            check_array(X, allow_nd=True, input_name="X")
            if not (isinstance(self.init, str) or callable(self.init)):
                start = self._start(self.init)
                lengths = np.diff(start.offsets) if isinstance(start, Ragged) else start.shape[1]
                if np.any(lengths != X.shape[1]):
                    raise ValueError("the euclidean metric needs init as long as the series")
            options.update(metric="dtw", radius=0)
        options["passes"] = None if passes is None else count_of(passes, "max_iter_barycenter")
        return options | {"channels_first": False}

    def _nearest(self, X: Any) -> Neighbors:
        options = self._measure() | {"root": False} | self._run()
        return neighbors(X, self._centers(), channels_first=False, **options)

    def _labels(self, X: Any) -> Any:
        return self._nearest(X).indices[:, 0]

    def _inertia(self, X: Any, weights: Any) -> float:
        errors = np.asarray(self._nearest(X).distances[:, 0], np.float64)
        return float(errors.sum() if weights is None else errors @ weights)
