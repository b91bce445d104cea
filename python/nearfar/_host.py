"""Anything array-like, as a NumPy array that the library can read."""

import numbers
import sys
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

_READABLE = frozenset(np.dtype(code) for code in "bhilqBHILQefd")


def host_array(name: str, data: Any) -> NDArray[Any]:
    """Copies only what is unaligned, byte-swapped or of a type that the library lacks."""
    if type(data) is not np.ndarray:
        data = _convert(name, data)
    array: NDArray[Any] = data
    if array.dtype in _READABLE:
        return array if array.flags.aligned else array.copy()
    dtype = array.dtype
    if dtype.kind == "O":
        return _from_objects(name, array)
    if dtype.newbyteorder() in _READABLE:
        return array.astype(dtype.newbyteorder())
    if dtype.kind == "f" or np.can_cast(dtype, np.float64):
        return array.astype(np.float64)
    raise TypeError(f"{name} must hold real numbers, not {dtype}")


def _convert(name: str, data: Any) -> NDArray[Any]:
    if hasattr(data, "_mask") and isinstance(data, np.ma.MaskedArray):
        masked = np.argwhere(np.atleast_1d(data.mask))
        if len(masked):
            raise ValueError(f"{name} has a masked value at {masked[0].tolist()}; fill or drop it")
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(data, torch.Tensor):
        data = data.detach().cpu().resolve_conj().resolve_neg()
        data = data.double() if data.dtype == torch.bfloat16 else data
    try:
        return np.asarray(data)
    except ValueError as error:
        raise ValueError(f"{name} is not a regular array of numbers: {error}") from None
    except TypeError as error:
        raise TypeError(f"{name} is not an array of numbers: {error}") from None


def _from_objects(name: str, array: NDArray[Any]) -> NDArray[np.float64]:
    # NumPy alone would read the text "1" as a number, and None as NaN.
    for at, value in enumerate(array.flat):
        if isinstance(value, numbers.Real | Decimal | np.bool_):
            continue
        kind = type(value).__name__
        if array.ndim == 0:
            raise TypeError(f"{name} must be an array or a list of numbers, not {kind}")
        place = [int(index) for index in np.unravel_index(at, array.shape)]
        raise TypeError(f"{name} must hold real numbers, but has {kind} at {place}")
    try:
        return array.astype(np.float64)
    except OverflowError:
        raise ValueError(f"{name} holds a number too large for float64") from None
