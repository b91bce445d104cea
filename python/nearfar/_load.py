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


_GRAPH_SUFFIXES = (".mtx", ".gr", ".mtx.gz", ".gr.gz")
# Mapped data is lost if it is saved over its own file, so what is quickly copied is not mapped.
_WORTH_MAPPING = 32_000_000


@dataclass(frozen=True, eq=False)
class SparseGraph:
    """A graph in compressed rows, which `shortest_paths` takes as it is.

    The edges from node i enter targets[offsets[i]:offsets[i + 1]]. `weights` go with `targets`, or
    are None if each edge weighs 1.
    """

    offsets: Any
    targets: Any
    weights: Any = None

    @property
    def shape(self) -> tuple[int, int]:
        return (len(self.offsets) - 1,) * 2

    def to_scipy(self) -> Any:
        """The same as a `scipy.sparse.csr_array`. A stored zero is an edge."""
        from scipy.sparse import csr_array

        weights = np.ones(len(self.targets)) if self.weights is None else self.weights
        return csr_array((weights, self.targets, self.offsets), shape=self.shape, copy=True)


@dataclass(frozen=True, eq=False)
class Dataset:
    """What `load` read.

    data     an array; a list of arrays if series differ in length; or a SparseGraph
    labels   a text for each series or row, or None
    names    a text for each series, row or node, or None
    rows     with drop_missing, the numbers of the file's rows that are left; otherwise None
    carried  further text columns, by heading
    summary  one line: the shape, the columns used and those set aside
    columns  of a table with a header, the headings of `data`; otherwise None
    weights  of a table with a `weight_column`, float64; otherwise None
    """

    data: Any
    labels: NDArray[np.str_] | None
    names: NDArray[np.str_] | None
    rows: NDArray[np.int64] | None
    carried: dict[str, NDArray[np.str_]]
    summary: str
    columns: list[str] | None = None
    weights: NDArray[np.float64] | None = None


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
    content: Literal["collection", "series", "table", "graph"] | None = None,
    file_prefix: str | None = None,
    weight_column: _Column | None = None,
    kind: Literal["edges", "matrix", "shaped"] | None = None,
    mmap: bool | None = None,
    **options: Unpack[RunOptions],
) -> Dataset:
    """Reads .npy, delimited text, .ts, ARFF, a folder with one series a file, or a graph.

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
        "series" reads one series: a single row, or a column for each channel. "table" reads an
        observation a row, for `kmeans` and `pca`. "graph" reads an edge list, Matrix Market, DIMACS
        or a square matrix, for `shortest_paths`. The default is "collection", unless `kind` or a
        name in .mtx or .gr says otherwise.
    file_prefix
        Of a folder, reads only PREFIX_0.txt, PREFIX_1.txt and so on.
    weight_column
        Of a table's rows; or of an edge list, where it is by default the third, and may be "none".
    kind
        Overrides the guess: a graph is "edges" or a "matrix", and a "shaped" table starts with its
        numbers of rows and columns.
    mmap
        Whether a .npy file of float32 or float64 is mapped instead of copied; by default, from
        32 MB on. A mapped file must not be written over while its data is in use.
    """
    if not isinstance(mmap, bool | np.bool_ | None):
        raise TypeError(f"mmap must be True, False or None, not {mmap!r}")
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
        _default_content(path, kind) if content is None else content,
        drop_missing,
        None if weight_column is None else _column("weight_column", weight_column),
        kind,
    )
    return Dataset(
        data=_data(path, result, mmap),
        labels=_texts(result, "labels"),
        names=_texts(result, "names"),
        rows=result_array(result, "rows"),
        carried=_carried(result),
        summary="\n".join(_core.result_texts(result, "summary") or ()),
        columns=_core.result_texts(result, "columns"),
        weights=None if result_array(result, "data") is None else result_array(result, "weights"),
    )


def _default_content(path: _Path, kind: str | None) -> str:
    if kind is not None:
        return "table" if kind == "shaped" else "graph"
    return "graph" if os.fsdecode(path).lower().endswith(_GRAPH_SUFFIXES) else "collection"


def _data(path: _Path, result: "_core.Result", mmap: bool | None) -> Any:
    data, offsets = result_array(result, "data"), result_array(result, "offsets")
    if data is None:
        return SparseGraph(
            offsets, result_array(result, "targets"), result_array(result, "weights")
        )
    if mmap is None:
        mmap = data.nbytes >= _WORTH_MAPPING
    if not mmap and _is_npy(path):
        _core.require_memory(data.nbytes, "the data")
        data = data.copy(order="K")
    if offsets is None:
        return data
    return [data[begin:end] for begin, end in pairwise(offsets.tolist())]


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
    if plain := _core.result_ascii(result, name):
        return np.frombuffer(plain[0], np.dtype((np.str_, plain[1])))
    texts = _core.result_texts(result, name)
    return None if texts is None else np.array(texts, dtype=np.str_)


def _carried(result: "_core.Result") -> dict[str, NDArray[np.str_]]:
    headings, cells = _core.result_texts(result, "carried_headings"), _texts(result, "carried")
    if not headings or cells is None:
        return {}
    return dict(zip(headings, cells.reshape(len(headings), -1), strict=True))
