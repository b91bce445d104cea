"""The times of a series that grows."""

import re
from datetime import timedelta
from typing import Any

import numpy as np

from . import _core
from ._call import Call


def longer_times(old: Any, new: Any) -> Any:
    """Both, if they are of one kind. New times must come later, and should keep the pace."""
    times = _joined(old, new)
    if times is None or not 0 < len(old) < len(times):
        return times
    end = len(old)
    # A date or year repeats where further columns hold the rest of the time.
    is_coarse = any(str(times[at]) == str(times[at - 1]) for at in range(max(1, end - 2), end))
    if _comes_too_early(times[:end], times[end], is_coarse):
        raise ValueError(
            f"values start at {times[end]}, but the series has reached {times[end - 1]}; "
            "append only later samples"
        )
    if end >= 2 and not is_coarse:
        spelt = "".join(f"{_spelt(times[at])}\0" for at in range(end - 2, end + 1))
        Call({}).run(_core.warn_of_times, "the longer series", spelt.encode(), end - 2, 3)
    return times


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


def _comes_too_early(old: Any, new: Any, is_coarse: bool) -> bool:
    """Texts have no order here, but may repeat. Bare clocks, and numbers that cycle, must."""
    if new is None or old[-1] is None or (is_coarse and new == old[-1]):
        return False
    if isinstance(new, str):
        return bool(new) and not re.match(r"\d\d?:", new) and new in old
    is_ordered = old.dtype.is_temporal() or (old.dtype.is_numeric() and old.is_sorted())
    return bool(is_ordered and new <= old[-1])
