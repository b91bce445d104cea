"""One call of the library: its inputs, its outputs and where they lie."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar, TypeVarTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._gpu import Gpu, gpu_of
from ._host import host_array
from ._options import takes_vectors
from ._progress import ProgressLine
from ._ragged import Ragged, is_single, readable

Array: TypeAlias = Any
"""A NumPy array; or a CuPy or PyTorch one, if an input was."""

# The arrays of results, as they are for inputs on the host.
Indices: TypeAlias = NDArray[np.int64]
Reals: TypeAlias = NDArray[np.floating[Any]]

_SURELY_FITS = 4096  # items

_Arguments = TypeVarTuple("_Arguments")
_Value = TypeVar("_Value")


class Collection(NamedTuple):
    view: tuple[object, NDArray[np.int64] | None]  # values and offsets, for the extension
    size: int
    single: bool  # it counts as float32


class Output(NamedTuple):
    view: object
    array: Array


class Call:
    __slots__ = ("_gpu", "_options", "_stream")

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = dict(options)
        self._gpu: Gpu | None = None  # that of the first GPU input
        self._stream = 0

    def series(self, name: str, data: Any) -> object:
        if type(data) is np.ndarray:
            return host_array(name, data)
        return self._view(readable(name, data)[0])

    def collection(self, data: Any) -> Collection:
        """Of what `SeriesReader.collection` gave."""
        as_vectors = takes_vectors(self._options)
        if isinstance(data, Ragged):
            view = self._view(data.values), data.offsets
            return Collection(view, len(data.offsets) - 1, is_single(data.values, as_vectors))
        return Collection((self._view(data), None), len(data), is_single(data, as_vectors))

    def output(self, what: str, shape: tuple[int, ...], dtype: str) -> Output:
        """An array for the library to fill; `deliver` it afterwards."""
        if self._gpu is not None and self._options.get("device") != "cpu":
            array = self._gpu.empty(shape, dtype)
            return Output(self._gpu.view(array), array)
        if math.prod(shape) > _SURELY_FITS:
            _core.require_memory({}, 0, math.prod(shape) * np.dtype(dtype).itemsize, what)
        array = np.empty(shape, dtype)
        return Output(array, array)

    def deliver(self, array: Array) -> Array:
        """The array, as the kind that came in."""
        if self._gpu is not None and isinstance(array, np.ndarray):
            return self._gpu.upload(array)
        return array

    def run(
        self,
        job: Callable[[dict[str, Any], int, *_Arguments], _Value],
        *arguments: *_Arguments,
        **keywords: object,
    ) -> _Value:
        """`keywords` are options of the job's table, which the extension converts and checks."""
        options = self._options | keywords
        if options.get("progress") is not True:
            return job(options, self._stream, *arguments)
        line = ProgressLine()
        options = {**options, "progress": line}
        completed = False
        try:
            value = job(options, self._stream, *arguments)
            completed = True
            return value
        finally:
            line.finish(completed)

    def _view(self, array: Any) -> object:
        gpu = None if type(array) is np.ndarray else gpu_of(array)
        if gpu is None:
            return array
        if self._gpu is None:
            self._gpu, self._stream = gpu, gpu.stream()
        elif gpu is not self._gpu:  # another library, with a stream of its own
            gpu.synchronize()
        return gpu.view(array)


class Placed:
    """Outputs that the library asks for by name, once it knows their shapes."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._outputs: dict[str, Output] = {}

    def place(self, name: str, dtype: str, shape: tuple[int, ...]) -> object:
        self._outputs[name] = self._call.output(f"the {name}", shape, dtype)
        return self._outputs[name].view

    def deliver(self) -> dict[str, Array]:
        return {name: self._call.deliver(output.array) for name, output in self._outputs.items()}


class _ResultPart:
    """Keeps a result alive for the arrays that view it."""

    def __init__(self, result: "_core.Result", interface: dict[str, Any]) -> None:
        self._result = result
        self.__array_interface__ = interface


def result_array(result: "_core.Result", name: str) -> Any:
    """A NumPy view of a part of the result, or None if it has no such part."""
    interface = _core.result_array(result, name)
    return None if interface is None else np.asarray(_ResultPart(result, interface))
