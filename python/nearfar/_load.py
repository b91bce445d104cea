"""The command's file readers."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any, Literal, TypeAlias, Unpack

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._call import Call, result_array
from ._options import RunOptions

_Path: TypeAlias = str | os.PathLike[str]
_Column: TypeAlias = int | str


@dataclass(frozen=True, eq=False)
class Dataset:
    """What `load` read.

    data     an array, or a list of arrays if the series differ in length
    labels   a text for each series, or None
    names    a text for each series, or None
    rows     with drop_missing, each series' row number in the file; otherwise None
    carried  further text columns, by heading
    summary  one line: the shape, the columns used and those set aside
    """

    data: Any
    labels: NDArray[np.str_] | None
    names: NDArray[np.str_] | None
    rows: NDArray[np.int64] | None
    carried: dict[str, NDArray[np.str_]]
    summary: str


def load(
    path: _Path,
    *,
    columns: _Column | Iterable[_Column] | None = None,
    ignore_columns: _Column | Iterable[_Column] | None = None,
    label_column: _Column | None = None,
    header: bool | None = None,
    drop_missing: bool = False,
    layout: Literal["rows", "columns", "long"] | None = None,
    id_column: _Column | None = None,
    time_column: _Column | None = None,
    names: _Path | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    dtype: DTypeLike | None = None,
    precision: Literal["single", "double"] | None = None,
    content: Literal["collection", "series"] = "collection",
    file_prefix: str | None = None,
    **options: Unpack[RunOptions],
) -> Dataset:
    """Reads .npy, delimited text, UCR .ts and .tsv, or a folder with one series a file.

    columns, ignore_columns
        Names or numbers from 0 (-1 is the last), as a list or as a text such as "0,2-5".
    label_column
        A column, or "none".
    header
        Overrides the guess.
    drop_missing
        Drops the rows that have a missing cell in a column in use.
    layout
        A series is a row (the default), a column, or, with "long", the rows that share
        `id_column`, ordered by `time_column`.
    names
        A file with a name a line, or FASTA, for the series.
    separator, decimal
        Override the guesses. A separator is one character, "tab" or "blanks".
    dtype, precision
        float32 or float64; or, as the command says it, "single" or "double". The default is
        float64, but for float32 files.
    content
        "series" reads one series: a single row, or a column for each channel.
    file_prefix
        Of a folder, reads only PREFIX_0.txt, PREFIX_1.txt and so on.
    """
    result = Call(options).run(
        _core.load,
        os.fsencode(_existing("path", path)),
        _column_list("columns", columns),
        _column_list("ignore_columns", ignore_columns),
        None if label_column is None else _column("label_column", label_column),
        None if id_column is None else _column("id_column", id_column),
        None if time_column is None else _column("time_column", time_column),
        None if names is None else _existing("names", names),
        _text("file_prefix", file_prefix),
        _text("separator", separator),
        _text("decimal", decimal),
        _precision(dtype, precision),
        header,
        layout,
        content,
        drop_missing,
    )
    data, offsets = result_array(result, "data"), result_array(result, "offsets")
    if _is_npy(path):  # it may be mapped, and would then be lost if saved over its own file
        _core.require_memory(data.nbytes, "the data")
        data = data.copy(order="K")
    if offsets is not None:
        data = [data[begin:end] for begin, end in pairwise(offsets.tolist())]
    return Dataset(
        data=data,
        labels=_texts(result, "labels"),
        names=_texts(result, "names"),
        rows=result_array(result, "rows"),
        carried=_carried(result),
        summary="\n".join(_core.result_texts(result, "summary") or ()),
    )


def _existing(name: str, path: Any) -> str:
    if not isinstance(path, str | bytes | os.PathLike):
        raise TypeError(f"{name} must be a str or a path, not {type(path).__name__}")
    text = os.fsdecode(path)
    if text != "-":
        os.stat(text)  # for FileNotFoundError and its kin, which the library's status cannot tell
    return text


def _is_npy(path: _Path) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(6) == b"\x93NUMPY"


def _text(name: str, text: Any) -> str | None:
    if text is None or isinstance(text, str):
        return text
    raise TypeError(f"{name} must be a str, not {type(text).__name__}")


def _precision(dtype: Any, precision: str | None) -> str | None:
    if dtype is None:
        return precision
    if precision is not None:
        raise ValueError("give dtype or precision, not both")
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float32 or float64, not {np.dtype(dtype)}")
    return "single" if np.dtype(dtype) == np.float32 else "double"


def _column(name: str, column: Any) -> str:
    if isinstance(column, bool) or not isinstance(column, str | Integral):
        raise TypeError(f"{name} takes column names or numbers, not {column!r}")
    return str(column)


def _column_list(name: str, columns: Any) -> str | None:
    if columns is None:
        return None
    if isinstance(columns, str) or not isinstance(columns, Iterable):
        return _column(name, columns)
    return ",".join(_column(name, column) for column in columns)


def _texts(result: "_core.Result", name: str) -> NDArray[np.str_] | None:
    texts = _core.result_texts(result, name)
    return None if texts is None else np.array(texts, dtype=np.str_)


def _carried(result: "_core.Result") -> dict[str, NDArray[np.str_]]:
    headings, cells = _core.result_texts(result, "carried_headings"), _texts(result, "carried")
    if not headings or cells is None:
        return {}
    return dict(zip(headings, cells.reshape(len(headings), -1), strict=True))
