"""What the tasks share: the library's partial calls, and errors in terms of the whole array."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVarTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._call import Call, result_array
from .._gpu import gpu_of
from .._host import host_array

_Arguments = TypeVarTuple("_Arguments")


class Parts:
    """The arrays of a result, by name."""

    def __init__(self, result: "_core.Result") -> None:
        self._result = result

    def __getitem__(self, name: str) -> NDArray[Any]:
        part: NDArray[Any] = result_array(self._result, name)
        return part


def step(
    job: "Callable[[dict[str, Any], int, *_Arguments], _core.Result]",
    options: Mapping[str, Any],
    *arguments: *_Arguments,
) -> Parts:
    """Runs a call of src/distributed/partial.h. Arguments other than plain numbers are arrays."""
    call = Call(options)
    views: Any = [
        given if given is None or isinstance(given, int | float) else call.series("X", given)
        for given in arguments
    ]
    return Parts(call.run(job, *views))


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
