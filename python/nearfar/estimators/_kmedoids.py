"""k-medoids."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils import check_random_state

from .._dtw import distances, nearest
from .._medoids import kmedoids
from .._ragged import Ragged
from .._series import SeriesReader
from ._base import SeriesEstimator, Transformer, count_of, measure_of, size_of


def _rows(X: Any, indices: Any) -> Any:
    if isinstance(X, Ragged):
        return [X.values[X.offsets[at] : X.offsets[at + 1]].copy() for at in indices]
    return X[indices]


class KMedoids(ClusterMixin, SeriesEstimator, Transformer):  # type: ignore[misc]
    """k-medoids of a table or of series, by FasterPAM.

    `metric` is that of `NearestNeighbors`, such as "dtw" or "msm", with its options in
    `metric_params`. With "precomputed", `fit` takes the square matrix of distances, and the other
    methods the distances to the fitted series. `channels_first` is that of `nearfar.dtw`.

    Attributes: medoid_indices_; cluster_centers_, or None if precomputed; labels_; inertia_;
    n_iter_.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        n_init: int = 3,
        max_iter: int = 100,
        random_state: Any = None,
        channels_first: bool | None = None,
        verbose: int = 0,
        n_jobs: int | None = None,
        device: str = "auto",
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.metric_params = metric_params
        self.n_init = n_init
        self.max_iter = max_iter
        self.random_state = random_state
        self.channels_first = channels_first
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.device = device

    def __sklearn_tags__(self) -> Any:
        tags = Transformer.__sklearn_tags__(self)  # ClusterMixin's would drop the types preserved
        tags.estimator_type = "clusterer"
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.three_d_array = self.metric != "precomputed"
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.medoid_indices_)

    def _options(self) -> Any:
        if self.metric == "precomputed":
            measure = {"metric": self.metric, **(self.metric_params or {})}
        else:
            measure = measure_of(self.metric, self.metric_params)
        return measure | self._run() | {"channels_first": False}

    def _read(self, X: Any, *, fitting: bool = False) -> Any:
        if self.metric == "precomputed":
            return self._table(X, fitting=fitting, ensure_non_negative=True)
        return self._series(X, self._options(), fitting=fitting)

    def fit(self, X: Any, y: object = None) -> Self:
        """Chooses the medoids. `y` is ignored."""
        X, k = self._read(X, fitting=True), count_of(self.n_clusters, "n_clusters")
        if k > size_of(X):
            raise ValueError(f"n_samples={size_of(X)} should be >= n_clusters={k}")
        seed = int(check_random_state(self.random_state).randint(np.iinfo(np.int32).max))
        found = kmedoids(
            X, k, n_init=self.n_init, max_iter=self.max_iter, seed=seed, **self._options()
        )
        self.medoid_indices_, self.labels_ = found.medoids.copy(), found.labels.copy()
        self.inertia_, self.n_iter_ = found.inertia, found.iterations
        self._medoids = self.cluster_centers_ = None
        if self.metric != "precomputed":
            self._medoids = _rows(X, found.medoids)
            self.cluster_centers_ = SeriesReader(self.channels_first, {}).as_given(self._medoids)
        return self

    def transform(self, X: Any) -> Any:
        """The distance from each series to each medoid."""
        X = self._read(X)
        if self._medoids is None:
            return X[:, self.medoid_indices_]
        return distances(X, self._medoids, **self._options())

    def _nearest(self, X: Any) -> tuple[Any, Any]:
        X = self._read(X)
        if self._medoids is None:
            apart = X[:, self.medoid_indices_]
            return apart.argmin(axis=1), apart.min(axis=1)
        near = nearest(X, self._medoids, k=1, **self._options())
        return near.indices[:, 0], near.distances[:, 0]

    def predict(self, X: Any) -> Any:
        """The nearest medoid to each series."""
        return self._nearest(X)[0]

    def score(self, X: Any, y: object = None) -> float:
        """Minus the sum of each series' distance from its nearest medoid."""
        return -float(self._nearest(X)[1].sum(dtype=np.float64))
