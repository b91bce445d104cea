"""The command's file readers."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias, Unpack, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._call import Call, result_array
from ._frames import NamedArray
from ._options import RunOptions, keywords_of

_Path: TypeAlias = str | os.PathLike[str]
_Column: TypeAlias = int | str
_Texts: TypeAlias = NDArray[np.str_] | NDArray[np.object_]


_GRAPH_SUFFIXES = (".mtx", ".gr", ".mtx.gz", ".gr.gz")
_OBJECT_OVERHEAD = 16  # of a str, in characters of an array of str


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
    carried  further text columns, by heading; one that repeats gets its place added, as in c.1
    summary  one line: the shape, the columns used and those set aside
    columns  with a header, the headings of the last axis of `data`; otherwise None
    weights  of a table with a `weight_column`, float64; otherwise None
    """

    data: Any
    labels: _Texts | None
    names: _Texts | None
    rows: NDArray[np.int64] | None
    carried: dict[str, _Texts]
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
    encoding: str | None = None,
    missing_values: str | float | Iterable[str | float] | None = None,
    skip_rows: int | None = None,
    skip_footer: int | None = None,
    comment: str | None = None,
    channels_first: bool | None = None,
    directed: bool | None = None,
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
    encoding
        Any name that iconv knows. Text is UTF-8 unless this or a byte-order mark says otherwise.
    missing_values
        Further cells that mean missing, such as -9999 or "***", as a list or as a text with commas.
        With "none" among them, values such as -9999 are not asked about.
    skip_rows, skip_footer
        Lines to leave out at the start and at the end. skip_footer=0 keeps a row such as "Total".
    comment
        The mark that starts a comment line, or "none". By default # and % do.
    channels_first
        Whether an array is (n, channels, length), as in aeon. The data comes back channels last.
    directed
        Overrides what a list of edges declares. Without direction, each edge is held both ways.
    mmap
        Maps a large .npy file of float32 or float64, instead of copying it. The file must then not
        be written over while its data is in use.
    """
    file = os.fsencode(_existing("path", path))
    terms = keywords_of("load", locals()) | {
        "columns": _column_list("columns", columns),
        "ignore_columns": _column_list("ignore_columns", ignore_columns),
        "names": None if names is None else _existing("names", names),
        "precision": _precision(dtype, precision),
        "content": _default_content(path, kind) if content is None else content,
        "missing_values": _missing_list(missing_values),
        "mmap": mmap is not None and mmap,
    }
    for name in ("label_column", "id_column", "time_column", "weight_column"):
        terms[name] = None if terms[name] is None else _column(name, terms[name])
    result = Call(options).run(_core.load, file, **terms)
    return Dataset(
        data=_data(result),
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


def _data(result: "_core.Result") -> Any:
    data, offsets = result_array(result, "data"), result_array(result, "offsets")
    if data is None:
        return SparseGraph(
            offsets, result_array(result, "targets"), result_array(result, "weights")
        )
    # So that two files are matched by name. The headings of ragged rows fit none of them.
    headings = _core.result_texts(result, "columns") or ()
    if len(headings) > 1 and data.ndim > 1 and data.shape[-1] == len(headings):
        data = NamedArray.of(data, tuple(headings))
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


def _missing_list(values: Any) -> str | None:
    if values is None or isinstance(values, str):
        return values
    listed = list(values) if isinstance(values, Iterable) else [values]
    for value in listed:
        if not isinstance(value, str | Real):
            raise TypeError(f"missing_values takes texts or numbers, not {value!r}")
        if "," in str(value):
            raise ValueError(f"missing_values: {value!r} holds a comma; write numbers with a point")
    return ",".join(map(str, listed))


def _texts(result: "_core.Result", name: str, piece: int = 0, pieces: int = 1) -> _Texts | None:
    if plain := _core.result_ascii(result, name, piece, pieces):
        return np.frombuffer(plain[0], f"U{plain[1]}")
    texts = _core.result_texts(result, name, piece, pieces)
    if texts is None:
        return None
    # In an array of str, each text takes the room of the longest.
    filled = (max(map(len, texts)) - _OBJECT_OVERHEAD) * len(texts) <= 2 * sum(map(len, texts))
    return np.array(texts, dtype=np.str_ if filled else object)


def _carried(result: "_core.Result") -> dict[str, _Texts]:
    headings = _core.result_texts(result, "carried_headings") or []
    carried: dict[str, _Texts] = {}
    for at, heading in enumerate(headings):
        key = heading if heading not in carried else f"{heading}.{at}"
        while key in carried:
            key += "_"
        carried[key] = cast(_Texts, _texts(result, "carried", at, len(headings)))
    return carried
