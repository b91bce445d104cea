"""One call of the library: its inputs, its outputs and where they lie."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._gpu import Gpu, gpu_of
from ._host import host_array
from ._progress import ProgressLine

Array: TypeAlias = Any
"""A NumPy array; or a CuPy or PyTorch one, if an input was."""

_Arguments = ParamSpec("_Arguments")
_Value = TypeVar("_Value")


class Collection(NamedTuple):
    view: tuple[object, NDArray[np.int64] | None]  # values and offsets, for the extension
    size: int
    single: bool  # float32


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
        return self._view(*_readable(name, data))

    def collection(self, name: str, data: Any) -> Collection:
        if _is_list(data):
            values, gpu, offsets = _join(name, data)
            view = self._view(values, gpu), offsets
            return Collection(view, len(offsets) - 1, _is_single(values))
        values, gpu = _readable(name, data)
        if values.ndim not in (2, 3):
            raise _not_a_collection(name, f"has shape {tuple(values.shape)}")
        return Collection((self._view(values, gpu), None), len(values), _is_single(values))

    def output(self, what: str, shape: tuple[int, ...], dtype: str) -> Output:
        """An array for the library to fill; `deliver` it afterwards."""
        if self._gpu is not None and self._options.get("device") != "cpu":
            array = self._gpu.empty(shape, dtype)
            return Output(self._gpu.capsule(array), array)
        _core.require_memory(math.prod(shape) * np.dtype(dtype).itemsize, what)
        array = np.empty(shape, dtype)
        return Output(array, array)

    def deliver(self, array: Array) -> Array:
        """The array, as the kind that came in."""
        if self._gpu is not None and isinstance(array, np.ndarray):
            return self._gpu.upload(array)
        return array

    def run(
        self,
        job: Callable[Concatenate[dict[str, Any], int, _Arguments], _Value],
        *arguments: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> _Value:
        options = self._options
        if options.get("progress") is not True:
            return job(options, self._stream, *arguments, **keywords)
        line = options["progress"] = ProgressLine()
        completed = False
        try:
            value = job(options, self._stream, *arguments, **keywords)
            completed = True
            return value
        finally:
            line.finish(completed)

    def _view(self, array: Any, gpu: Gpu | None) -> object:
        if gpu is None:
            return array
        if self._gpu is None:
            self._gpu, self._stream = gpu, gpu.stream()
        elif gpu != self._gpu:  # another library, with a stream of its own
            gpu.synchronize()
        return gpu.capsule(array)


class _ResultPart:
    """Keeps a result alive for the arrays that view it."""

    def __init__(self, result: "_core.Result", interface: dict[str, Any]) -> None:
        self._result = result
        self.__array_interface__ = interface


def result_array(result: "_core.Result", name: str) -> Any:
    """A NumPy view of a part of the result, or None if it has no such part."""
    interface = _core.result_array(result, name)
    return None if interface is None else np.asarray(_ResultPart(result, interface))


def _readable(name: str, data: Any) -> tuple[Any, Gpu | None]:
    gpu = None if type(data) is np.ndarray else gpu_of(data)
    return (host_array(name, data) if gpu is None else gpu.readable(name, data)), gpu


def _is_single(array: Any) -> bool:
    dtype = array.dtype
    return (
        bool(dtype == np.float32) if isinstance(dtype, np.dtype) else str(dtype) == "torch.float32"
    )


def _is_list(data: Any) -> bool:
    if isinstance(data, Sequence):
        return not isinstance(data, str | bytes | memoryview)
    # A NumPy array or pandas column of series.
    return getattr(data, "ndim", 0) == 1 and getattr(data, "dtype", None) == np.dtype(object)


def _not_a_collection(name: str, problem: str) -> ValueError:
    return ValueError(
        f"{name} must have shape (n, length) or (n, length, channels), or be a list of series, "
        f"but {problem}; pass one series as [series]"
    )


def _join(name: str, items: Any) -> tuple[Any, Gpu | None, NDArray[np.int64]]:
    """The series of a list end to end, where they lie, and their offsets."""
    parts: list[Any] = []
    home: Gpu | None = None
    channels = 0
    for index, item in enumerate(items):
        place = f"{name}: series {index}"
        part, gpu = _readable(place, item)
        if part.ndim not in (1, 2):
            raise _not_a_collection(name, f"item {index} has shape {tuple(part.shape)}")
        if len(part) == 0:
            raise ValueError(f"{place} is empty")
        width = part.shape[1] if part.ndim == 2 else 1
        if index == 0:
            home, channels = gpu, width
        elif gpu != home:
            raise ValueError(
                f"{place} is in {gpu or 'host memory'}, but series 0 in {home or 'host memory'}"
            )
        elif width != channels:
            raise ValueError(f"{place} has {width} channels, but series 0 has {channels}")
        parts.append(part[:, 0] if part.ndim == 2 and width == 1 else part)
    if not parts:
        raise ValueError(f"{name} holds no series")

    offsets = np.cumsum([0, *map(len, parts)], dtype=np.int64)
    dtype = "float32" if all(map(_is_single, parts)) else "float64"
    if home is not None:
        return home.concatenate(parts, dtype), home, offsets
    size = int(offsets[-1]) * channels * np.dtype(dtype).itemsize
    _core.require_memory(size, f"joining the series of {name}")
    return np.concatenate(parts, dtype=dtype), None, offsets
