"""Rows that a recording's times show to be missing. A hole is (the position after them, rows)."""

import sys
from typing import Any, NamedTuple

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
    name: str,
    holes: Indices,
    times: Any,
    starts: Any = (0,),
    length: int = sys.maxsize,
    kind: int = WHOLE,
) -> None:
    """Fails if too many rows are missing in a window, or by default any at all."""
    holes, starts = (np.ascontiguousarray(one, np.int64) for one in (holes, starts))
    _refuse(name, *Call({}).run(_core.barring_hole, holes, starts, length, kind), times, kind)


class Query(NamedTuple):
    """One whose times pause. `pauses` has an nf_judged_pause in each row."""

    name: str
    pauses: Any
    length: int
    times: Any = None

    def check(self, schedule: Any) -> None:
        """Fails unless it is in one piece. `schedule` is the searched series' pauses, or None."""
        position, rows = Call({}).run(_core.barring_pause, self.pauses, schedule, self.length)
        _refuse(self.name, position, rows, self.times, QUERY)


def _refuse(name: str, position: int, rows: int, times: Any, kind: int) -> None:
    if rows:
        time = "" if times is None else str(times[position])
        Call({}).run(_core.refuse_hole, name, position, rows, time, kind)
