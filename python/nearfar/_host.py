"""Anything array-like, as a NumPy array that the library can read."""

import numbers
import sys
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._frames import frame_values, is_frame
from ._origins import place_in

# NumPy lacks the type, so its bits travel in a record, which no arithmetic can take for numbers.
BFLOAT16 = np.dtype([("bfloat16", np.uint16)], align=True)
_READABLE = frozenset([BFLOAT16, *map(np.dtype, "bhilqBHILQefd")])


def in_place(data: Any) -> Any:
    """bfloat16 on the host, of PyTorch or ml_dtypes, as a BFLOAT16 view; all else as it is."""
    if type(data) is np.ndarray:
        is_bfloat16 = data.dtype.kind == "V" and data.dtype.name == "bfloat16"
        return data.view(BFLOAT16) if is_bfloat16 else data
    torch = sys.modules.get("torch")
    if torch and isinstance(data, torch.Tensor) and data.dtype == torch.bfloat16 and data.is_cpu:
        return data.detach().resolve_neg().view(torch.int16).numpy().view(BFLOAT16)
    return data


def widened(data: Any) -> Any:
    """BFLOAT16 as float32; all else as it is."""
    if type(data) is np.ndarray and data.dtype == BFLOAT16:
        return (data.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    return data


def host_array(name: str, data: Any, gaps: bool = False) -> NDArray[Any]:
    """Copies only what is unaligned, byte-swapped or of a type that the library lacks.

    With `gaps`, masked values, None and pandas's NA become NaN. A frame's nulls always do.
    """
    if type(data) is not np.ndarray:
        if is_frame(data):
            data, gaps = frame_values(name, data), True
        else:
            data = _convert(name, data, gaps)
    array: NDArray[Any] = data
    if array.dtype in _READABLE:
        return array if array.flags.aligned else array.copy()
    dtype = array.dtype
    if dtype.kind == "O":
        return _from_objects(name, array, gaps)
    if dtype.newbyteorder() in _READABLE:
        return array.astype(dtype.newbyteorder())
    if dtype.kind == "f" or np.can_cast(dtype, np.float64):
        return array.astype(np.float64)
    raise TypeError(f"{name} must hold real numbers, not {dtype}")


def as_masked(data: Any) -> Any:
    """`data` as one masked array, if it is one or is a list with such rows; otherwise None."""
    ma = sys.modules.get("numpy.ma")  # whoever has such an array has imported it
    if ma is None:
        return None
    if isinstance(data, ma.MaskedArray):
        return data
    if not isinstance(data, Sequence) or isinstance(data, memoryview):
        return None
    has_masks = any(issubclass(kind, ma.MaskedArray) for kind in set(map(type, data)))
    return ma.stack(list(data)) if has_masks else None


def refuse_masked(name: str, masked: Any) -> None:
    mask = np.atleast_1d(masked.mask)
    if mask.dtype == np.bool_ and mask.any():
        name, place = place_in(name, int(mask.argmax()), mask.shape)
        raise ValueError(f"{name} has a masked value at {place}; fill or drop it")


def _convert(name: str, data: Any, gaps: bool) -> NDArray[Any]:
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(data, torch.Tensor):
        data = data.detach().cpu().resolve_conj().resolve_neg()
        data = data.double() if data.dtype == torch.bfloat16 else data
    try:
        # A Dask array's own conversion drops the mask of its chunks.
        array = np.asanyarray(data.compute() if hasattr(data, "__dask_graph__") else data)
    except ValueError as error:
        raise ValueError(f"{name} is not a regular array of numbers: {error}") from None
    except TypeError as error:
        raise TypeError(f"{name} is not an array of numbers: {error}") from None
    masked = None
    if type(array) is not np.ndarray:
        masked = as_masked(array)
    elif array.ndim > 1:
        masked = as_masked(data)
    if masked is None:
        return np.asarray(array)
    if not (gaps and np.ma.is_masked(masked)):
        refuse_masked(name, masked)
        return np.asarray(masked)
    values = host_array(name, masked.filled(0), gaps)
    values = values.astype(np.float32 if values.dtype == np.float32 else np.float64, copy=False)
    values[masked.mask] = np.nan
    return values


def _from_objects(name: str, array: NDArray[Any], gaps: bool) -> NDArray[np.float64]:
    # NumPy alone would read the text "1" as a number, and None as NaN.
    not_available, missing = getattr(sys.modules.get("pandas"), "NA", None), []
    for at, value in enumerate(array.flat):
        if isinstance(value, numbers.Real | Decimal | np.bool_):
            continue
        kind = type(value).__name__
        if array.ndim == 0:
            raise TypeError(f"{name} must be an array or a list of numbers, not {kind}")
        if gaps and (value is None or value is not_available):
            missing.append(at)
            continue
        name, place = place_in(name, at, array.shape)
        raise TypeError(f"{name} must hold real numbers, but has {kind} at {place}")
    if missing:
        array = array.copy()
        array.flat[missing] = np.nan
    try:
        return array.astype(np.float64)
    except OverflowError:
        raise ValueError(f"{name} holds a number too large for float64") from None
