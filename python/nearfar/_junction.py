"""The times of a series that grows."""

from datetime import timedelta
from typing import Any

import numpy as np

from . import _core
from ._call import Call, Indices, result_array

_TIMES_CHECKED = 32  # of the old ones, to tell their pace


def longer_times(old: Any, new: Any) -> tuple[Any, Indices | None]:
    """Both, if they are of one kind; and the hole between them. New times must come later."""
    times = _joined(old, new)
    if times is None or not 0 < len(old) < len(times):
        return times, None
    last = times[max(0, len(old) - _TIMES_CHECKED) : len(old) + 1]
    spelt = "".join(f"{_spelt(time)}\0" for time in last).encode()
    result = Call({}).run(_core.check_junction, spelt, len(last), len(old))
    return times, result_array(result, "holes")


def _spelt(time: Any) -> str:
    return str(time.total_seconds() if isinstance(time, timedelta) else time)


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
