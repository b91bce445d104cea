"""What the tasks share: the library's partial calls."""

from collections.abc import Callable, Mapping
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
