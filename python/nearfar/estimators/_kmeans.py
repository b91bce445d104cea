"""k-means of tables and of series."""

import numbers
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClusterMixin
from sklearn.utils import check_random_state

from .._dtw import Neighbors, distances, neighbors
from .._kmeans import assign, kmeans
from .._ragged import Ragged
from ._base import Transformer, count_of, measure_of, require_choice, size_of, weights_of

_RANDOM_RUNS = 10  # what n_init="auto" means for a random start


class _Clusterer(ClusterMixin, Transformer, ABC):  # type: ignore[misc]
    @abstractmethod
    def _read(self, X: Any, *, fitting: bool = False) -> Any: ...

    @abstractmethod
    def _measure(self) -> Any: ...

    @abstractmethod
    def _fit_options(self, X: Any) -> Any: ...

    @abstractmethod
    def _labels(self, X: Any) -> Any: ...

    @abstractmethod
    def _errors(self, X: Any) -> NDArray[np.float64]: ...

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
            given = np.split(X.values, X.offsets[1:-1]) if isinstance(X, Ragged) else X
            starts = (self.init(given, k, random_state=random) for _ in range(self._count_runs()))
            fits = (kmeans(X, k, init=start, **options) for start in starts)
            found = min(fits, key=lambda fit: fit.inertia)
        else:
            is_seed = isinstance(self.random_state, numbers.Integral)
            seed = self.random_state if is_seed else random.randint(2**63, dtype=np.int64)
            found = kmeans(X, k, init=self.init, n_init=self._count_runs(), seed=seed, **options)
        self.cluster_centers_, self.labels_ = found.centers, found.labels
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

    def transform(self, X: Any) -> Any:
        """The distance from each sample to each centre."""
        return distances(self._read(X), self.cluster_centers_, **self._measure(), **self._run())

    def score(self, X: Any, y: object = None, sample_weight: Any = None) -> float:
        """The inertia of X under the fitted centres, negated."""
        errors = self._errors(self._read(X))
        weights = weights_of(sample_weight, len(errors))
        return -float(errors.sum() if weights is None else errors @ weights)


class KMeans(_Clusterer):
    """k-means of a dense table, as scikit-learn's `KMeans`.

    `refine` is that of `nearfar.kmeans`. `copy_x` and `algorithm` have no effect: X is never
    changed, and Elkan's method finds what Lloyd's does.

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
        self.n_jobs = n_jobs
        self.device = device

    def _read(self, X: Any, *, fitting: bool = False) -> Any:
        return self._table(X, fitting=fitting)

    def _measure(self) -> Any:
        return {"metric": "euclidean"}

    def _fit_options(self, X: Any) -> Any:
        require_choice(self.algorithm, "algorithm", "lloyd", "elkan")
        return {"refine": self.refine}

    def _labels(self, X: Any) -> Any:
        return assign(X, self.cluster_centers_, **self._run())

    def _errors(self, X: Any) -> NDArray[np.float64]:
        apart = np.subtract(X, self.cluster_centers_[self._labels(X)], dtype=np.float64)
        errors: NDArray[np.float64] = np.einsum("ij,ij->i", apart, apart)
        return errors


class TimeSeriesKMeans(_Clusterer):
    """k-means of series by DTW barycentre averaging, with the parameters of tslearn's class.

    `metric` is "dtw" or "euclidean". `metric_params` holds `radius`, `penalty` and `normalize`, or
    tslearn's `sakoe_chiba_radius`. `max_iter_barycenter` is the `passes` of `nearfar.kmeans`, and
    `tol` the least share of the inertia that an iteration must gain.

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
        self.verbose = verbose
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _read(self, X: Any, *, fitting: bool = False) -> Any:
        return self._series(X, fitting=fitting)

    def _measure(self) -> Any:
        require_choice(self.metric, "metric", "dtw", "euclidean")
        return measure_of(self.metric, self.metric_params)

    def _fit_options(self, X: Any) -> Any:
        options, passes = self._measure(), self.max_iter_barycenter
        if self.metric == "euclidean":
            if isinstance(X, Ragged):
                raise ValueError("the euclidean metric needs series of equal length")
            named = isinstance(self.init, str) or callable(self.init)
            if not named and any(len(center) != X.shape[1] for center in self.init):
                raise ValueError("the euclidean metric needs init as long as the series")
            options.update(metric="dtw", radius=0)
        options["passes"] = None if passes is None else count_of(passes, "max_iter_barycenter")
        return options

    def _nearest(self, X: Any) -> Neighbors:
        return neighbors(
            X, self.cluster_centers_, **self._measure() | {"root": False}, **self._run()
        )

    def _labels(self, X: Any) -> Any:
        return self._nearest(X).indices[:, 0]

    def _errors(self, X: Any) -> NDArray[np.float64]:
        return np.asarray(self._nearest(X).distances[:, 0], np.float64)
