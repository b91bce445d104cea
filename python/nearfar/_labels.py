"""Labels of any type, as the numbers that the library takes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._gpu import on_host
from ._results import Result


def labels_on_host(labels: Any) -> NDArray[Any]:
    if isinstance(labels, Result):
        if not hasattr(labels, "labels"):
            raise TypeError(f"labels is a {type(labels).__name__}, which holds none")
        labels = labels.labels
    if labels is None or isinstance(labels, str):
        column = "labels" if labels is None else f"column {labels!r} beside its samples"
        raise ValueError(f"X has no {column}; give labels, one for each series")
    if np.ma.is_masked(labels):
        raise ValueError("labels must not be masked")
    values = on_host(labels)
    if values.ndim != 1:
        raise ValueError(f"labels must have one axis, but has shape {values.shape}")
    return values


def numbered(labels: Any) -> NDArray[np.int64]:
    """Equal labels get equal numbers."""
    values = labels_on_host(labels)
    if values.dtype.kind != "O":
        missing = np.flatnonzero(values != values)
        if len(missing):
            raise ValueError(f"labels has NaN at position {missing[0]}")
        return np.unique(values, return_inverse=True)[1].astype(np.int64)
    numbers: dict[object, int] = {}
    for place, label in enumerate(values):
        # pandas's NA gives NA in a comparison.
        if label is None or not isinstance(same := label == label, bool | np.bool_) or not same:
            raise ValueError(f"labels has {label!r} at position {place}")
        numbers.setdefault(label, len(numbers))
    return np.array([numbers[label] for label in values], np.int64)


def voters(classes: NDArray[np.int64]) -> NDArray[np.int64]:
    """In each row, the first place that has the commonest class."""
    keys = classes + (classes.max() + 1) * np.arange(len(classes))[:, None]
    _, places, counts = np.unique(keys.ravel(), return_inverse=True, return_counts=True)
    found: NDArray[np.int64] = counts[places].reshape(classes.shape).argmax(axis=1)
    return found
