"""Saving the rows' results and figures, to show that a change moves neither."""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

# The share by which a figure may get worse. A CPU's vary far more from run to run.
SLACK = {"cpu": 0.15, "cuda": 0.03}


@dataclasses.dataclass(frozen=True)
class Pin:
    """`digest` is that of the row's results, or empty if it has none."""

    value: float
    digest: str


def on_host(array: Any) -> np.ndarray[Any, Any]:
    if hasattr(array, "get"):
        return np.asarray(array.get())
    return np.asarray(array.cpu() if hasattr(array, "cpu") else array)


def digest_of(result: Any) -> str:
    """Of every array and number in a result, bit for bit."""
    if dataclasses.is_dataclass(result):
        result = [getattr(result, field.name) for field in dataclasses.fields(result)]
    if isinstance(result, list | tuple):
        joined = "".join(map(digest_of, result))
        return joined and hashlib.sha256(joined.encode()).hexdigest()
    if not hasattr(result, "shape") and not isinstance(result, int | float):
        return ""
    array = np.ascontiguousarray(on_host(result))
    digest = hashlib.sha256(f"{array.dtype}{array.shape}".encode())
    digest.update(array.data)
    return digest.hexdigest()


def save(path: Path, pins: dict[str, Pin]) -> None:
    rows = {name: dataclasses.asdict(pin) for name, pin in pins.items()}
    path.write_text(json.dumps(rows, indent=1) + "\n")


def load(path: Path) -> dict[str, Pin]:
    return {name: Pin(**fields) for name, fields in json.loads(path.read_text()).items()}


def compare(saved: Pin | None, found: Pin, device: str, is_rate: bool) -> tuple[str, str]:
    """A verdict, which is empty if all is well, and a remark."""
    if saved is None:
        return "", "not among the saved rows"
    gain = found.value / saved.value if is_rate else saved.value / found.value
    bits = "same bits" if found.digest else "no result to compare"
    if found.digest != saved.digest:
        return "CHANGED", f"{gain - 1:+.1%} on the saved figure, OTHER BITS"
    return "WORSE" * (gain < 1 - SLACK[device]), f"{gain - 1:+.1%} on the saved figure, {bits}"
