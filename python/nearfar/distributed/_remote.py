"""The table that a driver of the library, on the client, asks in place of reading it."""

from typing import Any

import numpy as np

from ._arrays import DaskArray, as_dask


class RemoteTable:
    """A subclass has a method for each question. It takes flat float64 arrays, or None."""

    def answer(self, question: str, given: list[bytes | None]) -> bytes:
        arrays = (None if numbers is None else np.frombuffer(numbers) for numbers in given)
        found = getattr(self, question)(*arrays)
        parts = found if isinstance(found, tuple) else [found]
        return b"".join(np.asarray(part).tobytes() for part in parts)


def as_table(data: Any) -> DaskArray:
    table = as_dask("X", data)
    if table.ndim != 2:
        hint = "; pass a single column as X[:, None]" if table.ndim == 1 else ""
        raise ValueError(f"X must have shape (rows, columns), but has shape {table.shape}{hint}")
    return table
