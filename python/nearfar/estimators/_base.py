"""What the estimators share: their stored form, their input and their measure."""

import numbers
import os
import pickle
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, check_scalar, validate_data

from .._ragged import Ragged, is_list, join

# A pickle holds an estimator's attributes, private ones too. Whoever adds, renames or redefines one
# raises this, and brings older states up to date in __setstate__.
FORMAT = 1
_FORMAT_KEY = "_nearfar_format"

_REALS = [np.float64, np.float32]
_MEASURE_KEYS = ("cost", "normalize", "open_ends", "penalty", "radius", "root")
_UNWARPED: dict[str, dict[str, Any]] = {
    "euclidean": {},
    "sqeuclidean": {"root": False},
    "manhattan": {"cost": "absolute"},
    "cityblock": {"cost": "absolute"},
}


class Estimator(BaseEstimator):  # type: ignore[misc]
    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), _FORMAT_KEY: FORMAT}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        stored = state.get(_FORMAT_KEY)
        if stored != FORMAT:
            raise pickle.UnpicklingError(
                f"this {type(self).__name__} was stored in format {stored}, but this release of "
                f"nearfar reads formats up to {FORMAT}; upgrade nearfar"
            )
        self.__dict__.update({name: value for name, value in state.items() if name != _FORMAT_KEY})

    def _run(self) -> Any:
        """The options of every call."""
        threads = self.n_jobs
        if threads is not None:
            check_scalar(threads, "n_jobs", numbers.Integral)
            if threads == 0:
                raise ValueError("n_jobs must not be 0")
            if threads < 0:
                threads = max(1, len(os.sched_getaffinity(0)) + 1 + threads)
        progress = bool(getattr(self, "verbose", False))
        return {"device": self.device, "threads": threads, "progress": progress}

    def _table(self, X: Any, *, fitting: bool = False, **checks: Any) -> Any:
        if not fitting:
            check_is_fitted(self)
        return validate_data(self, X, reset=fitting, dtype=_REALS, **checks)

    def _series(self, X: Any, *, fitting: bool = False, **checks: Any) -> Any:
        """An array or a Ragged. Only a table has features, which must be those of the fit."""
        if not fitting:
            check_is_fitted(self)
        listed = is_list(X)
        if listed and len(X) > 0:
            X = _from_list(X)
        is_table = not isinstance(X, Ragged) and getattr(X, "ndim", 2) <= 2
        if is_table and (fitting or (not listed and hasattr(self, "n_features_in_"))):
            try:
                return self._table(X, fitting=fitting, **checks)
            except ValueError as error:
                if "features as input" in str(error):
                    error.add_note("Pass series of another length as list(X), or X[:, :, None].")
                raise
        for name in ("n_features_in_", "feature_names_in_") if fitting else ():
            self.__dict__.pop(name, None)
        if isinstance(X, Ragged):
            values = check_array(X.values, dtype=_REALS, ensure_2d=False, ensure_all_finite=False)
            return Ragged(values, np.asarray(X.offsets))  # the library names a bad value's place
        return check_array(X, dtype=_REALS, allow_nd=True, ensure_all_finite=False, **checks)


class Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _from_list(items: Any) -> Any:
    joined = join("X", list(items))
    lengths = np.diff(joined.offsets)
    if lengths.min() < lengths.max():
        return joined
    return joined.values.reshape(len(lengths), *np.shape(next(iter(items))))


def size_of(series: Any) -> int:
    return len(series.offsets) - 1 if isinstance(series, Ragged) else len(series)


def count_of(value: Any, name: str) -> int:
    return int(check_scalar(value, name, numbers.Integral, min_val=1))


def require_choice(value: object, name: str, *choices: str) -> None:
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def weights_of(sample_weight: Any, size: int) -> NDArray[np.float64] | None:
    if sample_weight is None:
        return None
    if isinstance(sample_weight, numbers.Real):
        sample_weight = np.full(size, sample_weight)
    weights: NDArray[np.float64] = check_array(
        sample_weight,
        dtype=np.float64,
        ensure_2d=False,
        ensure_non_negative=True,
        input_name="sample_weight",
    )
    if weights.shape != (size,):
        raise ValueError(f"sample_weight must have shape ({size},), but has shape {weights.shape}")
    if not weights.any():
        raise ValueError("sample_weight must not be all zero")
    return weights


def measure_of(metric: str, metric_params: Mapping[str, Any] | None, p: float = 2) -> Any:
    """nearfar's measure options, from scikit-learn's and tslearn's."""
    require_choice(metric, "metric", "dtw", "minkowski", *_UNWARPED)
    if metric == "minkowski":
        if p not in (1, 2):
            raise ValueError(f"p must be 1 or 2, not {p!r}")
        metric = "manhattan" if p == 1 else "euclidean"
    params = dict(metric_params or {})
    constraint = params.pop("global_constraint", None)
    if constraint is not None:
        require_choice(constraint, "global_constraint", "sakoe_chiba")
    radius = params.pop("sakoe_chiba_radius", None)
    if radius is not None and "radius" in params:
        raise ValueError("metric_params must not hold both radius and sakoe_chiba_radius")
    if radius is not None or constraint is not None:
        params.setdefault("radius", 1 if radius is None else radius)  # 1 is tslearn's default
    for name in params:
        require_choice(name, "a key of metric_params", *_MEASURE_KEYS, "sakoe_chiba_radius")
    if metric == "dtw":
        return {"metric": "dtw", **params}
    return {"metric": "euclidean", **_UNWARPED[metric], **params}
