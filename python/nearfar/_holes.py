"""Rows that a recording's times show to be missing. A hole is (the position after them, rows)."""

import sys
from typing import Any

import numpy as np

from . import _core
from ._call import Call, Indices
from ._host import host_array

WHOLE, MATCH, QUERY = range(3)  # nf_window_kind


def blanked(name: str, samples: Any, positions: Any) -> Any:
    """A copy, in which the samples at these positions are gaps."""
    values = samples if isinstance(samples, np.ndarray) else host_array(name, samples, gaps=True)
    values = values.astype(values.dtype if values.dtype.kind == "f" else np.float64)
    values[positions] = np.nan
    return values


def refuse_holes(
    name: str, holes: Indices, starts: Any = (0,), length: int = sys.maxsize, kind: int = WHOLE
) -> None:
    """Fails if too many rows are missing in a window, or by default any at all."""
    holes, starts = (np.ascontiguousarray(one, np.int64) for one in (holes, starts))
    Call({}).run(_core.check_windows, name, holes, starts, length, kind)
