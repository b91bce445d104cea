"""What the tasks share: the library's partial steps, and errors in terms of the whole array."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._call import Call, result_array
from .._gpu import gpu_of
from .._host import host_array

LARGEST_WHOLE = 2**62  # options beyond this all mean "no limit"


class Parts:
    """The arrays of a result, by name."""

    def __init__(self, result: "_core.Result") -> None:
        self._result = result

    def __getitem__(self, name: str) -> NDArray[Any]:
        part: NDArray[Any] = result_array(self._result, name)
        return part


def step(name: str, options: Mapping[str, Any], *arrays: Any) -> Parts:
    """Runs a step of src/distributed/steps.h."""
    call = Call(options)
    views = tuple(None if array is None else call.series("X", array) for array in arrays)
    return Parts(call.run(_core.partial, name, views))


def on_host(array: Any, name: str = "X") -> NDArray[Any]:
    if type(array) is np.ndarray:
        return array
    return host_array(name, array.get() if gpu_of(array) and hasattr(array, "get") else array)


def add(*parts: NDArray[Any]) -> NDArray[Any]:
    total = parts[0].copy()
    for part in parts[1:]:
        total += part
    return total


# How the library's messages name a place in the argument that is called `name`.
_PLACES = (
    r"^(?P<name>[XY]): series (?P<at>\d+)",
    r"series (?P<at>\d+) of (?P<name>[XY])\b",
    r"^(?P<name>X) has .* in row (?P<at>\d+)",
    r"^(?P<name>[XY]): .*, but series (?P<at>\d+)",
    r"^(?P<name>[XY]|weights) has a masked value at \[(?P<at>\d+)",
    r"^(?P<name>[XY]|series) must hold real numbers,.* at \[(?P<at>\d+)",
    r"^(?P<name>weights) has .* at position (?P<at>\d+)",
)
_COLUMN = r"^(?P<name>X) has .*, column (?P<at>\d+)"


@contextmanager
def renumbered(columns: bool = False, **arguments: tuple[str, Any]) -> Iterator[None]:
    """For each argument of a call: its name to the user, and its first row or all their numbers."""

    def in_whole(match: re.Match[str]) -> str:
        name, rows = arguments.get(match["name"], (match["name"], 0))
        at = int(match["at"])
        texts = {"name": name, "at": str(rows[at] if np.ndim(rows) else rows + at)}
        text, start = match[0], match.start()
        for group in sorted(texts, key=match.start, reverse=True):
            before, after = match.start(group) - start, match.end(group) - start
            text = text[:before] + texts[group] + text[after:]
        return text

    try:
        yield
    except (TypeError, ValueError) as error:
        message = str(error)
        for place in [_COLUMN] if columns else _PLACES:
            message = re.sub(place, in_whole, message)
        error.args = (message,)
        raise
