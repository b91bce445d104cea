"""Principal component analysis."""

import numbers
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_array, check_is_fitted

from .._frames import headings_of
from .._pca import PrincipalComponents, analyse
from ._base import Transformer, count_of, require_choice, screened

_CANCELLED = 1e-8  # a smaller share of the variance is lost in subtracting the rest
_BEYOND = 1e-12  # scikit-learn's components exceed the share, whereas `retain` need only reach it
_EXACT_ANYWAY = ("auto", "full", "covariance_eigh", "arpack", "randomized")


class PCA(Transformer):
    """Principal components of a dense table, as scikit-learn's `PCA`.

    `n_components` is a count, a share of the variance, or None for all. `svd_solver` may also be
    nearfar's "direct" or "jacobi". All of scikit-learn's solvers mean "auto", which is exact, so
    `copy` and the parameters from `tol` to `random_state` have no effect.

    Attributes: components_, explained_variance_, explained_variance_ratio_, singular_values_,
    mean_, noise_variance_, n_components_, n_samples_.
    """

    def __init__(
        self,
        n_components: float | None = None,
        *,
        copy: bool = True,
        whiten: bool = False,
        svd_solver: str = "auto",
        tol: float = 0.0,
        iterated_power: int | str = "auto",
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Any = None,
        n_jobs: int | None = None,
        device: str = "auto",
    ) -> None:
        self.n_components = n_components
        self.copy = copy
        self.whiten = whiten
        self.svd_solver = svd_solver
        self.tol = tol
        self.iterated_power = iterated_power
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _size_options(self, most: int) -> Any:
        wanted = self.n_components
        if wanted is None:
            return {}
        if isinstance(wanted, numbers.Integral) and 1 <= int(wanted) <= most:
            return {"k": count_of(wanted, "n_components")}
        if isinstance(wanted, numbers.Real) and 0 < float(wanted) < 1:
            return {"retain": min(float(wanted) + _BEYOND, 1)}
        raise ValueError(
            f"n_components must be from 1 to min(n_samples, n_features)={most}, a share between "
            f"0 and 1, or None, not {wanted!r}"
        )

    def _fit(self, X: Any, with_scores: bool) -> Any:
        X = self._table(X, fitting=True, ensure_min_samples=2)
        require_choice(self.svd_solver, "svd_solver", *_EXACT_ANYWAY, "direct", "jacobi")
        solver: Any = "auto" if self.svd_solver in _EXACT_ANYWAY else self.svd_solver
        most = min(X.shape)
        keywords = {"whiten": self.whiten, "solver": solver, **self._size_options(most)}
        found = analyse(X, keywords, self._run(), with_scores)
        variances, ratios = found.variances, found.variance_ratios
        self.components_, self.mean_ = found.components, found.mean
        self.explained_variance_, self.explained_variance_ratio_ = variances, ratios
        self.n_components_, self.n_samples_ = len(variances), len(X)
        self.singular_values_ = np.sqrt(variances * (len(X) - 1))
        self.noise_variance_ = 0.0
        if len(variances) < most and ratios[0] > 0:
            rest = variances[0] / ratios[0] - variances.sum()
            if rest < _CANCELLED * variances[0]:
                whole = analyse(X, {"solver": solver}, self._run(), with_scores=False)
                rest = whole.variances[len(variances) :].sum()
            self.noise_variance_ = float(rest / (most - len(variances)))
        return found.scores

    def fit(self, X: Any, y: object = None) -> Self:
        """Finds the components. `y` is ignored."""
        self._fit(X, with_scores=False)
        return self

    def fit_transform(self, X: Any, y: object = None) -> Any:
        """Finds the components, and returns the scores of X."""
        return self._fit(X, with_scores=True)

    def _model(self) -> PrincipalComponents:
        check_is_fitted(self)
        return PrincipalComponents(
            scores=np.empty((0, 0)),
            components=self.components_,
            variances=self.explained_variance_,
            variance_ratios=self.explained_variance_ratio_,
            mean=self.mean_,
            scale=np.ones_like(self.mean_),
            whiten=self.whiten,
        )

    def transform(self, X: Any) -> Any:
        """The scores of X."""
        return self._model().transform(self._table(X), **self._run())

    def inverse_transform(self, X: Any) -> Any:
        """The rows that the scores X stand for."""
        scores = check_array(screened("X", X), dtype=[np.float64, np.float32])
        given, own = headings_of(X), self.get_feature_names_out().tolist()
        if given is not None and sorted(given) == sorted(own):
            scores = scores[:, [given.index(name) for name in own]]
        return self._model().inverse_transform(scores, **self._run())

    def get_covariance(self) -> Any:
        """The covariance of probabilistic PCA (Tipping and Bishop, 1999)."""
        check_is_fitted(self)
        excess = np.maximum(self.explained_variance_ - self.noise_variance_, 0)
        noise = self.noise_variance_ * np.eye(len(self.mean_))
        return self.components_.T * excess @ self.components_ + noise

    def get_precision(self) -> Any:
        """The inverse of that covariance."""
        return np.linalg.inv(self.get_covariance())

    def score_samples(self, X: Any) -> Any:
        """The log-likelihood of each row under that model; minus infinity if it is singular."""
        rows = self._table(X) - self.mean_
        scores = rows @ self.components_.T
        variances = np.maximum(self.explained_variance_, self.noise_variance_)
        others = len(self.mean_) - self.n_components_
        if variances.min() == 0 or (others > 0 and self.noise_variance_ == 0):
            return np.full(len(rows), -np.inf)
        twice = (scores**2 / variances).sum(axis=1) + np.log(2 * np.pi * variances).sum()
        if others > 0:
            twice += ((rows - scores @ self.components_) ** 2).sum(axis=1) / self.noise_variance_
            twice += others * np.log(2 * np.pi * self.noise_variance_)
        return -twice / 2

    def score(self, X: Any, y: object = None) -> float:
        """The mean log-likelihood of the rows."""
        return float(self.score_samples(X).mean())
