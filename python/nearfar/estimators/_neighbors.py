"""Classifying by nearest neighbours."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .._dtw import neighbors
from .._ragged import Ragged
from ._base import SeriesEstimator, count_of, measure_of, require_choice, size_of, unmasked


def _check_now(X: Any, measure: Any, threads: int | None) -> None:
    """Has the library check the values and the measure, at the cost of one distance a series."""
    first = X.values[X.offsets[0] : X.offsets[1]] if isinstance(X, Ragged) else X[0]
    other = first if measure["metric"] == "euclidean" else first[:1]
    neighbors(X, [other], channels_first=False, device="cpu", threads=threads, **measure)


class KNeighborsClassifier(ClassifierMixin, SeriesEstimator):  # type: ignore[misc]
    """A vote of the nearest series under DTW, as scikit-learn's `KNeighborsClassifier`.

    `metric_params` holds nearfar's measure options, or tslearn's `sakoe_chiba_radius`. `algorithm`
    and `leaf_size` have no effect. `y` has one class for each series. `channels_first` is that of
    `nearfar.dtw`.

    Attributes: classes_, n_samples_fit_, effective_metric_, effective_metric_params_.
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: str | Callable[[Any], Any] | None = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: str = "dtw",
        metric_params: Mapping[str, Any] | None = None,
        channels_first: bool | None = None,
        verbose: int = 0,
        n_jobs: int | None = None,
        device: str = "auto",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.metric = metric
        self.metric_params = metric_params
        self.channels_first = channels_first
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.device = device

    def fit(self, X: Any, y: Any) -> Self:
        """Keeps the series and their classes."""
        count_of(self.n_neighbors, "n_neighbors")
        if not (self.weights is None or callable(self.weights)):
            require_choice(self.weights, "weights", "uniform", "distance")
        measure = measure_of(self.metric, self.metric_params, self.p)
        if self.metric in ("dtw", "msm") and self.p != 2:
            raise ValueError(f"p={self.p!r} needs metric='minkowski'; the default here is 'dtw'")
        y = validate_data(self, y=unmasked("y", y))
        check_classification_targets(y)
        X = self._series(X, measure, fitting=True)
        if size_of(X) != len(y):
            raise ValueError(f"X has {size_of(X)} series, but y has {len(y)} classes")
        _check_now(X, measure, self._run()["threads"])
        self.classes_, self._y = np.unique(y, return_inverse=True)
        self.effective_metric_, self.effective_metric_params_ = measure.pop("metric"), measure
        self._fit_X, self.n_samples_fit_ = X, len(y)
        return self

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The distances to the nearest fitted series, and their indices. Without X, those of the
        fitted series, apart from themselves."""
        check_is_fitted(self)
        k = count_of(self.n_neighbors if n_neighbors is None else n_neighbors, "n_neighbors")
        candidates = self.n_samples_fit_ - (X is None)
        if k > candidates:
            raise ValueError(f"n_neighbors is {k}, but there are only {candidates} to choose from")
        options = {"metric": self.effective_metric_, **self.effective_metric_params_, **self._run()}
        sides = (self._fit_X,) if X is None else (self._series(X, options), self._fit_X)
        near = neighbors(*sides, k=k, channels_first=False, **options)
        return (near.distances, near.indices) if return_distance else near.indices

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Any:
        """The same as a sparse matrix, of ones or, with mode="distance", of distances."""
        require_choice(mode, "mode", "connectivity", "distance")
        apart, indices = self.kneighbors(X, n_neighbors)
        values = apart.ravel() if mode == "distance" else np.ones(apart.size)
        starts = np.arange(0, apart.size + 1, apart.shape[1])
        return csr_matrix((values, indices.ravel(), starts), (len(apart), self.n_samples_fit_))

    def _votes(self, apart: Any) -> Any:
        if callable(self.weights):
            return self.weights(apart)
        if self.weights != "distance":
            return 1.0
        # Exact matches share the whole vote.
        return np.divide(apart[:, :1], apart, out=np.ones(apart.shape), where=apart > 0)

    def predict_proba(self, X: Any) -> Any:
        """Each class's share of the vote, in the order of `classes_`."""
        apart, indices = self.kneighbors(X)
        shares = np.zeros((len(indices), len(self.classes_)))
        np.add.at(shares, (np.arange(len(indices))[:, None], self._y[indices]), self._votes(apart))
        totals = shares.sum(axis=1, keepdims=True)
        if not totals.all():
            raise ValueError(f"weights gives no vote to any neighbour of series {totals.argmin()}")
        return shares / totals

    def predict(self, X: Any) -> Any:
        """The class with most votes; of equals, the first."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]
