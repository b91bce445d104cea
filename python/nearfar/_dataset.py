"""What `load` gives, and the options for reading as the library takes them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._call import result_array
from ._frames import NamedArray
from ._results import Shown

Texts: TypeAlias = NDArray[np.str_] | NDArray[np.object_]
_OBJECT_OVERHEAD = 16  # of a str, in characters of an array of str


@dataclass(frozen=True, eq=False, repr=False)
class SparseGraph(Shown):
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


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Shown):
    """What `load` read. Every call takes it as it is.

    data     an array; a list of arrays if series differ in length; or a SparseGraph
    labels   a text for each series or row, or None
    names    a text for each series, row or node, or None
    rows     with drop_missing, the numbers of the file's rows that are left; otherwise None
    carried  further text columns, by heading; one that repeats gets its place added, as in c.1
    summary  one line: the shape, the columns used and those set aside
    columns  with a header, the headings of the last axis of `data`; otherwise None
    weights  of a table with a `weight_column`, float64; otherwise None
    times    of one series with a time column, a text for each sample; otherwise None
    content  what it was read as
    """

    data: Any
    labels: Texts | None
    names: Texts | None
    rows: NDArray[np.int64] | None
    carried: dict[str, Texts]
    summary: str = field(repr=False)
    columns: list[str] | None = None
    weights: NDArray[np.float64] | None = None
    times: Texts | None = None
    content: str | None = None
    _uneven: str = field(default="", repr=False)  # told only when it is used as a recording
    _holes: NDArray[np.int64] | None = field(default=None, repr=False)
    _pauses: NDArray[np.float64] | None = field(default=None, repr=False)
    _unchecked: str = field(default="", repr=False)

    def _notes(self) -> list[str]:
        return [self.summary]


def dataset_of(result: "_core.Result", content: str, threads: int | None = None) -> Dataset:
    texts = partial(_texts, result, threads)
    return Dataset(
        data=_data(result),
        labels=texts("labels"),
        names=texts("names"),
        rows=result_array(result, "rows"),
        carried=_carried(result, threads),
        summary=line_of(result, "summary"),
        columns=_core.result_texts(result, "columns"),
        weights=None if result_array(result, "data") is None else result_array(result, "weights"),
        times=texts("times"),
        content=content,
        _uneven=line_of(result, "uneven"),
        _holes=result_array(result, "holes"),
        _pauses=result_array(result, "pauses"),
        _unchecked=line_of(result, "unchecked"),
    )


def line_of(result: "_core.Result", name: str) -> str:
    return "".join(_core.result_texts(result, name) or ())


def load_terms(options: Mapping[str, Any]) -> dict[str, Any]:
    """Columns and missing values become texts."""
    terms = dict(options)
    for name, value in options.items():
        if name in ("columns", "ignore_columns"):
            terms[name] = _column_list(name, value)
        elif name.endswith("_column") and value is not None:
            terms[name] = _column(name, value)
        elif name == "missing_values":
            terms[name] = _missing_list(value)
    return terms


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


def _texts(
    result: "_core.Result", threads: int | None, name: str, piece: int = 0, pieces: int = 1
) -> Texts | None:
    plain = _core.result_ascii({"threads": threads}, 0, result, name, piece, pieces)
    if plain is not None:
        return plain
    texts = _core.result_texts(result, name, piece, pieces)
    return None if texts is None else as_texts(texts)


def as_texts(texts: list[str]) -> Texts:
    # In an array of str, each text takes the room of the longest.
    filled = (max(map(len, texts)) - _OBJECT_OVERHEAD) * len(texts) <= 2 * sum(map(len, texts))
    return np.array(texts, dtype=np.str_ if filled else object)


def distinct(headings: list[str]) -> list[str]:
    """One that repeats gets its place added."""
    keys: dict[str, None] = {}
    for at, heading in enumerate(headings):
        key = heading if heading not in keys else f"{heading}.{at}"
        while key in keys:
            key += "_"
        keys[key] = None
    return list(keys)


def _carried(result: "_core.Result", threads: int | None) -> dict[str, Texts]:
    keys = distinct(_core.result_texts(result, "carried_headings") or [])
    return {
        key: cast(Texts, _texts(result, threads, "carried", at, len(keys)))
        for at, key in enumerate(keys)
    }
