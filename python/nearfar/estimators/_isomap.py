"""Isomap."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._dtw import neighbors
from .._embed import embed
from ._base import SeriesEstimator, Transformer, count_of, measure_of, size_of

_BLOCK_VALUES = 1 << 18


def _blocks(rows: int, columns: int) -> Iterator[slice]:
    step = max(1, _BLOCK_VALUES // columns)
    return (slice(first, first + step) for first in range(0, rows, step))


class Isomap(SeriesEstimator, Transformer):
    """A map of a table or of series, as scikit-learn's `Isomap`.

    `metric` may be "dtw", with nearfar's measure options in `metric_params`. `landmarks` is that of
    `nearfar.embed`. `radius`, scikit-learn's other kind of graph, must be None. The parameters from
    `eigen_solver` to `neighbors_algorithm` have no effect. `channels_first` is that of
    `nearfar.dtw`.

    Attributes: embedding_; eigenvalues_; landmarks_, or None; dist_matrix_, the geodesics from each
    landmark or sample to each sample.
    """

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        radius: None = None,
        n_components: int = 2,
        eigen_solver: str = "auto",
        tol: float = 0,
        max_iter: int | None = None,
        path_method: str = "auto",
        neighbors_algorithm: str = "auto",
        n_jobs: int | None = None,
        metric: str = "minkowski",
        p: float = 2,
        metric_params: Mapping[str, Any] | None = None,
        landmarks: int | None = None,
        channels_first: bool | None = None,
        device: str = "auto",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.n_components = n_components
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.path_method = path_method
        self.neighbors_algorithm = neighbors_algorithm
        self.n_jobs = n_jobs
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.landmarks = landmarks
        self.channels_first = channels_first
        self.device = device

    @property
    def _n_features_out(self) -> int:
        return int(self.embedding_.shape[1])

    def _options(self) -> Any:
        measure = measure_of(self.metric, self.metric_params, self.p)
        return measure | self._run() | {"channels_first": False}

    def fit(self, X: Any, y: object = None) -> Self:
        """Finds the map. `y` is ignored."""
        if self.radius is not None:
            raise ValueError(
                "radius must be None, as the graph joins n_neighbors; for a DTW band, pass "
                "metric_params={'radius': r}"
            )
        X = self._series(X, self._options(), fitting=True, ensure_min_samples=2)
        k, dims = (
            count_of(self.n_neighbors, "n_neighbors"),
            count_of(self.n_components, "n_components"),
        )
        if k >= size_of(X):
            raise ValueError(f"n_neighbors={k} should be < n_samples={size_of(X)}")
        found = embed(
            X, dims=dims, neighbors=k, landmarks=self.landmarks, geodesics=True, **self._options()
        )
        self.embedding_, self.eigenvalues_ = found.coordinates, found.eigenvalues
        self.landmarks_ = found.landmarks
        self.dist_matrix_: Any = found.geodesics
        self._fit_X = X

        # A place on the map is an affine function of the squared geodesics to the landmarks.
        anchors = self.embedding_[self._anchors()].astype(np.float64)
        self._projection = -0.5 * np.linalg.pinv(anchors - anchors.mean(axis=0)).T
        means = np.concatenate([squares.mean(axis=1) for squares in self._squared_geodesics()])
        self._offset = anchors.mean(axis=0) - means @ self._projection
        return self

    def _anchors(self) -> Any:
        return slice(None) if self.landmarks_ is None else self.landmarks_

    def _squared_geodesics(self) -> Iterator[Any]:
        """Those among the landmarks, some rows at a time."""
        for rows in _blocks(*self.dist_matrix_.shape):
            yield np.square(self.dist_matrix_[rows, self._anchors()], dtype=np.float64)

    def fit_transform(self, X: Any, y: object = None) -> Any:
        """Finds the map, and returns `embedding_`."""
        return self.fit(X).embedding_.copy()

    def transform(self, X: Any) -> Any:
        """Places X on the map, by the geodesics through each sample's fitted neighbours."""
        options = self._options()
        near = neighbors(self._series(X, options), self._fit_X, k=self.n_neighbors, **options)
        onward = self.dist_matrix_ if self.landmarks_ is None else self.dist_matrix_.T
        places = np.empty((len(near.indices), self._n_features_out), near.distances.dtype)
        for rows in _blocks(len(places), onward.shape[1] * self.n_neighbors):
            routes = onward[near.indices[rows]] + near.distances[rows, :, None]
            squares = np.square(routes.min(axis=1), dtype=np.float64)
            places[rows] = squares @ self._projection + self._offset
        return places

    def reconstruction_error(self) -> float:
        """The Frobenius norm of what the map misses of the landmarks' centred kernel, over their
        number."""
        check_is_fitted(self)
        anchors = self.embedding_[self._anchors()].astype(np.float64)
        anchors -= anchors.mean(axis=0)
        means = np.concatenate([squares.mean(axis=1) for squares in self._squared_geodesics()])
        total = 0.0
        blocks = zip(_blocks(*self.dist_matrix_.shape), self._squared_geodesics(), strict=True)
        for rows, squares in blocks:
            kernel = -0.5 * (squares - means[rows, None] - means + means.mean())
            total += np.square(kernel - anchors[rows] @ anchors.T).sum()
        return float(np.sqrt(total) / len(anchors))
