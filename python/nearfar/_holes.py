"""Rows that a recording's times show to be missing. A hole is (the position after them, rows)."""

from typing import Any

import numpy as np

from ._call import Indices
from ._host import host_array


def blanked(name: str, samples: Any, positions: Any) -> Any:
    """A copy, in which the samples at these positions are gaps."""
    values = samples if isinstance(samples, np.ndarray) else host_array(name, samples, gaps=True)
    values = values.astype(values.dtype if values.dtype.kind == "f" else np.float64)
    values[positions] = np.nan
    return values


def refuse_holes(
    name: str, holes: Indices, starts: Any = (0,), length: float = np.inf, tolerated: int = 0
) -> None:
    """Fails if more than `tolerated` rows are missing in a window, or by default anywhere."""
    first = np.searchsorted(holes[:, 0], starts, "right")
    end = np.searchsorted(holes[:, 0], np.add(starts, length))
    missing = np.append(0, holes[:, 1].cumsum())
    for at in first[missing[end] - missing[first] > tolerated]:
        position, rows = holes[np.searchsorted(missing, missing[at] + tolerated, "right") - 1]
        advice = (
            "a query must be in one piece; take another, or give"
            if name == "query"
            else "the result would hold a window across that place; give missing_rows='gap' to "
            "leave such windows out, or"
        )
        raise ValueError(
            f"{name} lacks {rows} row{'s' if rows > 1 else ''} before position {position}, by "
            f"its times, and {advice} missing_rows='ignore'"
        )


def check_matches(name: str, holes: Indices, starts: Any, length: int) -> None:
    """A few missing rows do not make a query or its match false."""
    refuse_holes(name, holes, starts, length, length // 20)
