"""What the estimators share: their stored form, their input and their measure."""

import numbers
import pickle
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, check_scalar, validate_data

from .._dataset import Dataset
from .._frames import Columns, Headings, headings_of, is_frame, refuse_times
from .._host import as_masked, refuse_masked
from .._info import info_host
from .._ragged import Ragged, is_list
from .._series import SeriesReader

# A pickle holds an estimator's attributes, private ones too. Whoever adds, renames or redefines one
# raises this, and brings older states up to date in __setstate__.
FORMAT = 2
_FORMAT_KEY = "_nearfar_format"

_REALS = [np.float64, np.float32]
_MEASURE_KEYS = ["cost", "normalize", "open_ends", "penalty", "radius", "root"]
_MEASURE_KEYS += ["derivative", "itakura", "step"]
_PARAMETERS = {
    "dtw": (),
    "msm": ("c",),
    "twe": ("nu", "lmbda"),
    "erp": ("g",),
    "lcss": ("epsilon",),
    "wdtw": ("g",),
    "adtw": ("warp_penalty",),
    "soft-dtw": ("gamma",),
}
_UNWARPED: dict[str, dict[str, Any]] = {
    "euclidean": {},
    "sqeuclidean": {"root": False},
    "manhattan": {"cost": "absolute"},
    "cityblock": {"cost": "absolute"},
    "cosine": {"metric": "cosine"},
}


class Estimator(BaseEstimator):  # type: ignore[misc]
    _headings: Headings | None  # of the fitted columns or channels

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), _FORMAT_KEY: FORMAT}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        stored = state.get(_FORMAT_KEY)
        if stored not in range(1, FORMAT + 1):
            raise pickle.UnpicklingError(
                f"this {type(self).__name__} was stored in format {stored}, but this release of "
                f"nearfar reads formats up to {FORMAT}; upgrade nearfar"
            )
        self.__dict__.update({name: value for name, value in state.items() if name != _FORMAT_KEY})
        if stored == 1:
            self._upgrade_format_1()

    def _upgrade_format_1(self) -> None:
        if any(name.endswith("_") for name in vars(self)):  # it is fitted
            names = getattr(self, "feature_names_in_", ())
            self._headings = tuple(names) if len(names) > 1 else None

    def _run(self) -> Any:
        """The options of every call."""
        threads = self.n_jobs
        if threads is not None:
            check_scalar(threads, "n_jobs", numbers.Integral)
            if threads == 0:
                raise ValueError("n_jobs must not be 0")
            if threads < 0:
                threads = max(1, info_host()["threads"] + 1 + threads)
        progress = bool(getattr(self, "verbose", False))
        return {"device": self.device, "threads": threads, "progress": progress}

    def _columns(self, fitting: bool = False) -> Columns:
        if fitting:
            return Columns()
        check_is_fitted(self)
        return Columns("the fitted data", self._headings)

    def _table(self, X: Any, *, fitting: bool = False, **checks: Any) -> Any:
        columns = self._columns(fitting)
        values = columns.arrange("X", headings_of(X), self._validate(X, fitting, **checks))
        if fitting:
            self._headings = columns.headings
        return values

    def _validate(self, X: Any, fitting: bool, **checks: Any) -> Any:
        """scikit-learn's check. It compares column names only if all of them are text."""
        try:
            return validate_data(self, screened("X", X), reset=fitting, dtype=_REALS, **checks)
        except ValueError as error:
            # Its message lists column names as they are.
            error.args = tuple(_printable(part) for part in error.args)
            raise


class SeriesEstimator(Estimator):
    channels_first: bool | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _upgrade_format_1(self) -> None:
        super()._upgrade_format_1()
        self.channels_first = None
        fitted = getattr(self, "_fit_X", getattr(self, "cluster_centers_", None))
        if fitted is not None:
            try:
                SeriesReader(None, {}).collection("X", fitted)
            except ValueError:  # more channels than samples, which that release took as given
                self.channels_first = False

    def _series(self, X: Any, measure: Any, *, fitting: bool = False, **checks: Any) -> Any:
        """An array or a Ragged, with channels last and no padding."""
        reader = SeriesReader(self.channels_first, measure)
        reader.columns = self._columns(fitting)
        listed = is_list(X)
        if listed and len(X) > 0:
            X = _regular(reader.collection("X", X), np.ndim(next(iter(X))))
        elif isinstance(X, Ragged) or getattr(X, "ndim", 2) > 2:
            X = reader.collection("X", X)

        # The library names a bad value's place, and NaN may be padding.
        lenient = {"ensure_all_finite": False, **checks}
        is_table = not isinstance(X, Ragged) and getattr(X, "ndim", 2) <= 2
        if is_table and (fitting or (not listed and hasattr(self, "n_features_in_"))):
            try:  # only a table has features, which must be those of the fit
                values = self._validate(X, fitting, **lenient)
            except ValueError as error:
                if "features as input" in str(error):
                    error.add_note("Pass series of another length as list(X), or X[:, :, None].")
                raise
        else:
            for name in ("n_features_in_", "feature_names_in_") if fitting else ():
                self.__dict__.pop(name, None)
            if isinstance(X, Ragged):
                flat = check_array(X.values, dtype=_REALS, ensure_2d=False, ensure_all_finite=False)
                values = Ragged(flat, X.offsets)
            else:
                values = check_array(screened("X", X), dtype=_REALS, allow_nd=True, **lenient)
        values = reader.by_name("X", X, values, rows=True)
        if fitting:
            self._headings = reader.columns.headings
        return reader.unpadded(values)


class Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def screened(name: str, data: Any) -> Any:
    """Refuses what scikit-learn's checks would turn into numbers: masked values, and times."""
    array = data[0] if isinstance(data, list | tuple) and data else data
    if is_frame(data):
        refuse_times(name, data)
    elif isinstance(array, np.ndarray) and array.dtype.kind in "mM":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    return unmasked(name, data)


def unmasked(name: str, data: Any) -> Any:
    if isinstance(data, Dataset):
        part = "labels" if name == "y" else "data"
        raise TypeError(f"{name} is what nearfar.load returned; pass its `.{part}`")
    data = data.compute() if hasattr(data, "__dask_graph__") else data
    masked = as_masked(data)
    if masked is not None:
        refuse_masked(name, masked)
    return data


def _printable(message: object) -> object:
    if not isinstance(message, str):
        return message
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in message)


def _regular(joined: Ragged, item_axes: int) -> Any:
    """An array, if the series are of one length."""
    lengths = np.diff(joined.offsets)
    if lengths.min() < lengths.max():
        return joined
    return joined.values.reshape(len(lengths), lengths[0], *[-1] * (item_axes - 1))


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
        screened("sample_weight", sample_weight),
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
    require_choice(metric, "metric", *_PARAMETERS, "minkowski", *_UNWARPED)
    if metric == "minkowski":
        if p not in (1, 2):
            raise ValueError(f"p must be 1 or 2, not {p!r}")
        metric = "manhattan" if p == 1 else "euclidean"
    params = dict(metric_params or {})
    constraint = params.pop("global_constraint", None)
    if constraint is not None:
        require_choice(constraint, "global_constraint", "sakoe_chiba", "itakura")
    slope = params.pop("itakura_max_slope", None)
    if slope is not None or constraint == "itakura":
        params.setdefault("itakura", 2.0 if slope is None else slope)  # 2 is tslearn's default
    radius = params.pop("sakoe_chiba_radius", None)
    if radius is not None and "radius" in params:
        raise ValueError("metric_params must not hold both radius and sakoe_chiba_radius")
    if radius is not None or constraint == "sakoe_chiba":
        params.setdefault("radius", 1 if radius is None else radius)  # 1 is tslearn's default
    known = _PARAMETERS.get(metric, ())
    own = {name: params.pop(name) for name in known if name in params}
    for name in params:
        require_choice(name, "a key of metric_params", *known, *_MEASURE_KEYS, "sakoe_chiba_radius")
    if metric in _PARAMETERS:
        return {"metric": metric, **params} | ({"metric_params": own} if own else {})
    return {"metric": "euclidean", **_UNWARPED[metric], **params}
