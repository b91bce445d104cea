"""Other libraries' matrices under the elastic measures, with aeon's default parameters."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

Matrix = Callable[[Any, Any], Any]


def _aeon(metric: str, threads: int) -> Matrix | None:
    from aeon.distances import pairwise_distance

    method = metric.replace("-", "_")
    return lambda X, Y: pairwise_distance(X, Y, method=method, n_jobs=threads)


def _tsdistances(metric: str, threads: int) -> Matrix | None:
    import tsdistances

    own: dict[str, dict[str, float]] = {
        "msm": {},
        "twe": {},
        "erp": {"gap_penalty": 0.0},
        "lcss": {"epsilon": 1.0},
        "wdtw": {"g": 0.05},
    }
    if metric not in own:
        return None
    function = getattr(tsdistances, f"{metric}_distance")
    return lambda X, Y: function(X, Y, par=threads > 1, **own[metric])


def _wildboar(metric: str, threads: int) -> Matrix | None:
    from wildboar.distance import pairwise_distance
    from wildboar.utils import validation

    # Its check of the input calls scikit-learn with a keyword that later releases lack.
    validation.sklearn_check_array = lambda array, **_: array

    if metric == "soft-dtw":
        return None
    return lambda X, Y: pairwise_distance(X, Y, metric=metric, n_jobs=threads)


def _tslearn(metric: str, threads: int) -> Matrix | None:
    from tslearn.metrics import cdist_soft_dtw

    return cdist_soft_dtw if metric == "soft-dtw" else None


def matrices(metric: str, threads: int) -> dict[str, Matrix]:
    """Of the peers that are installed and have the measure."""
    makers = {
        "aeon": _aeon,
        "tsdistances": _tsdistances,
        "wildboar": _wildboar,
        "tslearn": _tslearn,
    }
    made = {name: make(metric, threads) for name, make in makers.items() if find_spec(name)}
    return {name: matrix for name, matrix in made.items() if matrix}
