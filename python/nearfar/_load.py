"""The command's file readers."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Literal, TypeAlias, Unpack

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._call import Call
from ._dataset import Dataset, as_texts, dataset_of, distinct, load_terms
from ._formats import format_of, open_array, read_arrow, text_copy, unpack_array, write_sheet
from ._host import host_array
from ._options import InputOptions, RunOptions, keywords_of
from ._reading import as_list, read_unchecked

_Path: TypeAlias = str | os.PathLike[str]
_Column: TypeAlias = int | str

_GRAPH_SUFFIXES = (".mtx", ".gr", ".mtx.gz", ".gr.gz")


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
    part: str | None = None,
    **options: Unpack[RunOptions],
) -> Dataset:
    """Reads .npy, delimited text, .ts, ARFF, a folder with one series a file, or a graph.

    It also reads .npz, and with their extras Parquet, Feather and Excel.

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
        "series" reads one series: a single row, or a column for each channel. Its missing cells are
        NaN, which a search takes as gaps. "table" reads an observation a row, for `kmeans` and
        `pca`. "graph" reads an edge list, Matrix Market, DIMACS or a square matrix, for
        `shortest_paths`. The default is "collection", unless `kind` or a name in .mtx or .gr says
        otherwise.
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
    part
        The sheet of an Excel file, or the array of a .npz file, if there are several.
    """
    file = os.fsencode(_existing("path", path))
    terms: dict[str, Any] = load_terms(keywords_of("load", locals())) | {
        "names": None if names is None else _existing("names", names),
        "precision": _precision(dtype, precision),
        "content": _default_content(path, kind) if content is None else content,
        "mmap": mmap is not None and mmap,
    }
    name, call, threads = os.fsdecode(file), Call(options), options.get("threads")
    form = format_of(name)
    if part is not None and form not in ("Excel", ".npz"):
        raise ValueError(f"`part` applies to Excel and .npz files, and {name} is neither")
    if form in ("Parquet", "Feather"):
        return _of_arrow(name, form, terms | {"threads": threads})
    if form is None:
        return dataset_of(call.run(_core.load, file, **terms), terms["content"], threads)
    if form == ".npz":
        with open_array(name, part) as (member, size):
            unpack = partial(unpack_array, name, member)
            result = call.run(_core.load_member, file, size, unpack, **terms)
        return dataset_of(result, terms["content"], threads)
    with text_copy(name) as copy:
        with open(copy, "w", encoding="utf-8", newline="") as text:
            write_sheet(name, part, text)
        terms |= {"separator": ",", "decimal": ".", "encoding": None}
        found = dataset_of(call.run(_core.load, copy.encode(), **terms), terms["content"], threads)
    return replace(found, summary=found.summary.replace(copy, name))


def _of_arrow(name: str, form: str, terms: dict[str, Any]) -> Dataset:
    from ._table import joined_natively, texts_of

    content = terms.pop("content")
    given = {
        key: value
        for key, value in terms.items()
        if value is not None and (value is not False or key == "directed")
    }
    for key in given.keys() - InputOptions.__annotations__.keys() - {"precision", "directed"}:
        raise ValueError(f"`{key}` does not apply to {name}, which is {form}")
    held = "recording" if content == "series" else content  # which keeps its gaps
    found = read_unchecked(name, read_arrow(name, form), held, given)
    assert found is not None

    def texts(cells: Any) -> Any:
        if cells is None or isinstance(cells, np.ndarray):
            return cells
        plain = _core.ascii_array(
            {"threads": terms["threads"]}, 0, joined_natively(cells), len(cells)
        )
        return as_texts(texts_of(cells)) if plain is None else plain

    data = as_list(found.data) if found.summary else host_array(name, found.data)
    own = dict(found.columns[::-1])
    special = [own.get(key) for key in ("label", "name")] + [found.rows]
    carried = [pair for pair in found.columns if not any(pair[1] is cells for cells in special)]
    return Dataset(
        data,
        texts(special[0]),
        texts(special[1]),
        found.rows,
        {
            key: texts(cells)
            for key, cells in zip(
                distinct([key for key, _ in carried]), (cells for _, cells in carried), strict=True
            )
        },
        found.summary or f"{name}: a table of {data.shape[0]} rows and {data.shape[1]} columns",
        found.headings,
        found.weights,
        texts(found.times),
        content,
        found.uneven,
        found.holes,
        found.pauses,
        found.unchecked,
    )


def _default_content(path: _Path, kind: str | None) -> str:
    if kind is not None:
        return "table" if kind == "shaped" else "graph"
    return "graph" if os.fsdecode(path).lower().endswith(_GRAPH_SUFFIXES) else "collection"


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
