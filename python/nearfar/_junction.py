"""The times of a series that grows."""

from datetime import timedelta
from typing import Any

import numpy as np

from . import _core
from ._call import Call, Indices, result_array

_TIMES_CHECKED = 32  # of the old ones, to tell their pace
# To spell times is slow. A few tell whether there may be a hole, and many whether it is a schedule.
_TIMES_FOR_HOLES = 100, 1 << 16


def longer_times(old: Any, new: Any) -> Any:
    """Both, if they are of one kind. New times must come later."""
    times = _joined(old, new)
    if times is not None and 0 < len(old) < len(times):
        last = times[max(0, len(old) - _TIMES_CHECKED) : len(old) + 1]
        Call({}).run(_core.check_junction, _spelt(last), len(last), len(old))
    return times


def holes_from(times: Any, position: int) -> Indices | None:
    """Those at this position or later."""
    for look_back in _TIMES_FOR_HOLES:
        first = max(0, position - look_back)
        result = Call({}).run(_core.find_holes, _spelt(times[first:]), len(times) - first)
        holes = result_array(result, "holes")
        if holes is None or first + holes[-1, 0] < position:
            return None
        holes = np.add(holes, [first, 0])
    return np.asarray(holes[holes[:, 0] >= position])


def _spelt(times: Any) -> bytes:
    times = (time.total_seconds() if isinstance(time, timedelta) else time for time in times)
    return "".join(f"{time}\0" for time in times).encode()


def _joined(first: Any, second: Any) -> Any:
    """End to end; or None, unless they are of one kind."""
    if first is None or type(first) is not type(second):
        return None
    if isinstance(first, np.ndarray):
        return np.concatenate([first, second])
    import narwhals as nw

    if first.implementation != second.implementation or first.dtype.base_type() != (
        second.dtype.base_type()
    ):
        return None
    parts = [one.cast(first.dtype).alias("cells").to_frame() for one in (first, second)]
    return nw.maybe_reset_index(nw.concat(parts)["cells"])
