"""GPU arrays of CuPy and PyTorch. Neither is imported here: whoever has such an array did that."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Gpu(ABC):
    """An array library on one GPU. All work is queued on the library's current stream there."""

    library: Any
    index: int

    def __str__(self) -> str:
        return f"{self.library.__name__} on cuda:{self.index}"

    def view(self, array: Any) -> object:
        """The array as the extension takes it."""
        return self.capsule(array), self.index

    @abstractmethod
    def stream(self) -> int:
        """The address of the current stream."""

    @abstractmethod
    def synchronize(self) -> None:
        """Waits for the current stream."""

    @abstractmethod
    def readable(self, name: str, array: Any) -> Any:
        """The array, converted only if the library cannot read it as it is."""

    @abstractmethod
    def capsule(self, array: Any) -> object:
        """Exports through DLPack. That needs no ordering, as nearfar takes the same stream."""

    @abstractmethod
    def empty(self, shape: tuple[int, ...], dtype: str) -> Any: ...

    @abstractmethod
    def upload(self, array: NDArray[Any]) -> Any: ...

    @abstractmethod
    def download(self, array: Any) -> NDArray[Any]: ...

    @abstractmethod
    def concatenate(self, arrays: Sequence[Any], dtype: str) -> Any: ...


class CupyGpu(Gpu):
    def _current(self) -> Any:
        return self.library.cuda.Device(self.index)

    def stream(self) -> int:
        with self._current():
            return int(self.library.cuda.get_current_stream().ptr)

    def synchronize(self) -> None:
        with self._current():
            self.library.cuda.get_current_stream().synchronize()

    def readable(self, name: str, array: Any) -> Any:
        if array.dtype.kind == "b":
            return array.view("uint8")
        if array.dtype.kind not in "iuf" and array.dtype.name != "bfloat16":
            raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
        return array

    def capsule(self, array: Any) -> object:
        with self._current():
            return array.__dlpack__(stream=-1)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        with self._current():
            return self.library.empty(shape, dtype)  # its OutOfMemoryError is a MemoryError

    def upload(self, array: NDArray[Any]) -> Any:
        with self._current():  # asarray would go through a pinned buffer, in twice the time
            uploaded = self.library.empty(array.shape, array.dtype)
            uploaded.set(array)
            return uploaded

    def download(self, array: Any) -> NDArray[Any]:
        with self._current():
            return np.asarray(array.get())

    def concatenate(self, arrays: Sequence[Any], dtype: str) -> Any:
        with self._current():
            wanted = self.library.dtype(dtype)
            return self.library.concatenate(
                [array if array.dtype == wanted else array.astype(wanted) for array in arrays]
            )


class TorchGpu(Gpu):
    def stream(self) -> int:
        return int(self.library.cuda.current_stream(self.index).cuda_stream)

    def synchronize(self) -> None:
        self.library.cuda.current_stream(self.index).synchronize()

    def readable(self, name: str, array: Any) -> Any:
        torch = self.library
        if array.is_complex() or array.is_quantized:
            raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
        if array.layout != torch.strided or array.is_nested:
            raise TypeError(f"{name} must be a dense tensor")
        array = array.detach().resolve_neg()
        if array.dtype == torch.bool:
            return array.view(torch.uint8)
        is_float8 = array.is_floating_point() and array.element_size() == 1
        return array.double() if is_float8 else array

    def capsule(self, array: Any) -> object:
        # Tensor.__dlpack__ would refuse a tensor that is not on the current GPU.
        return self.library.utils.dlpack.to_dlpack(array)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        torch = self.library
        try:
            return torch.empty(shape, dtype=getattr(torch, dtype), device=f"cuda:{self.index}")
        except torch.cuda.OutOfMemoryError as error:
            raise MemoryError(str(error)) from None

    def upload(self, array: NDArray[Any]) -> Any:
        return self.library.from_numpy(array).to(f"cuda:{self.index}")

    def download(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.cpu())

    def concatenate(self, arrays: Sequence[Any], dtype: str) -> Any:
        wanted = getattr(self.library, dtype)
        return self.library.cat(
            [array if array.dtype == wanted else array.to(wanted) for array in arrays]
        )


@cache
def _gpu(kind: type[Gpu], library: Any, index: int) -> Gpu:
    return kind(library, index)


def gpu_of(data: Any) -> Gpu | None:
    """Where `data` lies, if it is a GPU array."""
    if not hasattr(data, "__dlpack_device__"):
        return None
    cupy = sys.modules.get("cupy")
    if cupy is not None and isinstance(data, cupy.ndarray):
        return _gpu(CupyGpu, cupy, data.device.id)
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(data, torch.Tensor) and data.is_cuda:
        return _gpu(TorchGpu, torch, data.get_device())
    return None


def on_host(array: Any) -> NDArray[Any]:
    gpu = gpu_of(array)
    return np.asarray(array) if gpu is None else gpu.download(array)
