"""Nearest neighbours, and predicting by them."""

import numbers
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_scalar, validate_data

from .._dtw import Tree, nearest, tree_of
from .._options import is_directed, takes_vectors
from .._pairs import pairs
from .._ragged import Ragged
from ._base import (
    SeriesEstimator,
    count_of,
    measure_of,
    require_choice,
    screened,
    size_of,
    unmasked,
)


def _check_now(X: Any, measure: Any, threads: int | None) -> None:
    """Has the library check the values and the measure, at the cost of one distance a series."""
    first = X.values[X.offsets[0] : X.offsets[1]] if isinstance(X, Ragged) else X[0]
    run: dict[str, Any] = {"k": 1, "channels_first": False, "device": "cpu", "threads": threads}
    if is_directed(measure) or measure.get("derivative") or measure.get("cost") == "cosine":
        # A single sample would have no path, slope or direction.
        nearest([first], [first], **run, **measure)
        measure = {"metric": "dtw"}
    nearest(X, [first if takes_vectors(measure) else first[:1]], **run, **measure)


def _split(values: Any, starts: Any) -> Any:
    """`np.split` takes several times as long."""
    ends = starts.tolist()
    return np.fromiter(map(values.__getitem__, map(slice, ends, ends[1:])), object, len(ends) - 1)


class _Searcher(SeriesEstimator):
    def _measure(self) -> Any:
        count_of(self.n_neighbors, "n_neighbors")
        measure = measure_of(self.metric, self.metric_params, self.p)
        if not takes_vectors(measure) and self.p != 2:
            raise ValueError(f"p={self.p!r} needs metric='minkowski', not {self.metric!r}")
        return measure

    def _keep(self, X: Any, measure: Any) -> None:
        _check_now(X, measure, self._run()["threads"])
        self.effective_metric_, self.effective_metric_params_ = measure.pop("metric"), measure
        self._fit_X, self.n_samples_fit_ = X, size_of(X)
        self._tree = self._grow_tree()

    def _grow_tree(self) -> Tree | None:
        options = self._options() | {"progress": False}
        return tree_of(self._fit_X, **options) if takes_vectors(options) else None

    _tree = cached_property(_grow_tree)  # a pickle holds none

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_tree"}

    def _options(self) -> Any:
        return {"metric": self.effective_metric_, **self.effective_metric_params_, **self._run()}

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
        options = self._options()
        sides = (self._fit_X,) if X is None else (self._series(X, options), self._fit_X)
        tree = None if X is None else self._tree
        near = nearest(*sides, k=k, channels_first=False, tree=tree, **options)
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


class NearestNeighbors(_Searcher):
    """Exact nearest neighbours, as scikit-learn's `NearestNeighbors`, and with its default metric.

    `metric` may be "dtw", with nearfar's measure options in `metric_params`. `radius` is the
    distance of `radius_neighbors`, and no band. `algorithm` and `leaf_size` have no effect.
    `channels_first` is that of `nearfar.dtw`.

    Attributes: n_samples_fit_, effective_metric_, effective_metric_params_.
    """

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        radius: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: str = "minkowski",
        metric_params: Mapping[str, Any] | None = None,
        channels_first: bool | None = None,
        verbose: int = 0,
        n_jobs: int | None = None,
        device: str = "auto",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.metric = metric
        self.metric_params = metric_params
        self.channels_first = channels_first
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.device = device

    def fit(self, X: Any, y: object = None) -> Self:
        """Keeps the series. `y` is ignored."""
        measure = self._measure()
        self._keep(self._series(X, measure, fitting=True), measure)
        return self

    def _within(self, X: Any, radius: float | None, sort_results: bool) -> tuple[Any, Any, Any]:
        """The distances, the indices, and where each series' part of those starts."""
        check_is_fitted(self)
        radius = self.radius if radius is None else radius
        check_scalar(radius, "radius", numbers.Real, min_val=0)
        options = self._options()
        queries = self._fit_X if X is None else self._series(X, options)
        found = pairs(queries, self._fit_X, max_distance=radius, channels_first=False, **options)
        first, second, apart = found.first, found.second, found.distances
        if X is None:
            others = first != second
            first, second, apart = first[others], second[others], apart[others]
        if sort_results:
            order = np.lexsort((apart, first))
            second, apart = second[order], apart[order]
        return apart, second, np.searchsorted(first, np.arange(size_of(queries) + 1))

    def radius_neighbors(
        self,
        X: Any = None,
        radius: float | None = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> Any:
        """For each series, an array of the distances up to `radius` to fitted series, and one of
        their indices; by index, or with `sort_results` by distance. X is as in `kneighbors`."""
        apart, indices, starts = self._within(X, radius, sort_results)
        if return_distance:
            return _split(apart, starts), _split(indices, starts)
        return _split(indices, starts)

    def radius_neighbors_graph(
        self,
        X: Any = None,
        radius: float | None = None,
        mode: str = "connectivity",
        sort_results: bool = False,
    ) -> Any:
        """The same as a sparse matrix, of ones or, with mode="distance", of distances."""
        require_choice(mode, "mode", "connectivity", "distance")
        apart, indices, starts = self._within(X, radius, sort_results)
        values = apart if mode == "distance" else np.ones(len(apart))
        return csr_matrix((values, indices, starts), (len(starts) - 1, self.n_samples_fit_))


class _Predictor(_Searcher):
    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: str | Callable[[Any], Any] | None = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: str = "minkowski",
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

    def _fit(self, X: Any, y: Any, kind: str) -> None:
        measure = self._measure()
        if not (self.weights is None or callable(self.weights)):
            require_choice(self.weights, "weights", "uniform", "distance")
        X = self._series(X, measure, fitting=True)
        if size_of(X) != len(y):
            raise ValueError(f"X has {size_of(X)} series, but y has {len(y)} {kind}")
        self._keep(X, measure)

    def _votes(self, X: Any) -> tuple[Any, Any, Any]:
        """Each series' neighbours, their votes, and the sum of those."""
        apart, indices = self.kneighbors(X)
        votes = np.ones(apart.shape)
        if callable(self.weights):
            votes *= self.weights(apart)
        elif self.weights == "distance":  # exact matches share the whole vote
            np.divide(apart[:, :1], apart, out=votes, where=apart > 0)
        totals = votes.sum(axis=1, keepdims=True)
        if not totals.all():
            raise ValueError(f"weights gives no vote to any neighbour of series {totals.argmin()}")
        return indices, votes, totals


class KNeighborsClassifier(ClassifierMixin, _Predictor):  # type: ignore[misc]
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
        super().__init__(
            n_neighbors,
            weights=weights,
            algorithm=algorithm,
            leaf_size=leaf_size,
            p=p,
            metric=metric,
            metric_params=metric_params,
            channels_first=channels_first,
            verbose=verbose,
            n_jobs=n_jobs,
            device=device,
        )

    def fit(self, X: Any, y: Any) -> Self:
        """Keeps the series and their classes."""
        y = validate_data(self, y=unmasked("y", y))
        check_classification_targets(y)
        self._fit(X, y, "classes")
        self.classes_, self._y = np.unique(y, return_inverse=True)
        return self

    def _shares(self, X: Any) -> Any:
        """Sparse, as there may be far more classes than neighbours."""
        indices, votes, totals = self._votes(X)
        starts = np.arange(0, votes.size + 1, votes.shape[1])
        parts = votes.ravel(), self._y[indices].ravel(), starts
        shares = csr_matrix(parts, (len(indices), len(self.classes_)))
        shares.sum_duplicates()
        shares.data /= np.repeat(totals, np.diff(shares.indptr))
        return shares

    def predict_proba(self, X: Any) -> Any:
        """Each class's share of the vote, in the order of `classes_`."""
        return self._shares(X).toarray()

    def predict(self, X: Any) -> Any:
        """The class with most votes; of equals, the first."""
        shares = self._shares(X)  # whose own argmax loops in Python
        starts = shares.indptr[:-1]
        most = np.repeat(np.maximum.reduceat(shares.data, starts), np.diff(shares.indptr))
        leaders = np.where(shares.data < most, len(self.classes_), shares.indices)
        return self.classes_[np.minimum.reduceat(leaders, starts)]


class KNeighborsRegressor(MultiOutputMixin, RegressorMixin, _Predictor):  # type: ignore[misc]
    """The mean target of the nearest rows or series, as scikit-learn's `KNeighborsRegressor`.

    The parameters are those of `KNeighborsClassifier`, but the default metric is scikit-learn's;
    pass metric="dtw" for series. `y` has one target for each series, or a row of them.

    Attributes: n_samples_fit_, effective_metric_, effective_metric_params_.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Keeps the series and their targets."""
        y = validate_data(self, y=screened("y", y), multi_output=True, y_numeric=True)
        targets = np.array(y, np.float64)
        self._fit(X, targets, "targets")
        self._y = targets
        return self

    def predict(self, X: Any) -> Any:
        """The weighted mean of the neighbours' targets."""
        indices, votes, totals = self._votes(X)
        return np.einsum("ij,ij...->i...", votes / totals, self._y[indices])
