"""A pandas, polars or Arrow frame, as the library's reader asks for it (src/io/frame.h)."""

import datetime
from collections.abc import Sequence
from decimal import Decimal
from importlib import import_module
from numbers import Real
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from ._frames import are_default, column_labels, is_pandas, is_time_type
from ._host import host_array

HEAD_ROWS = 500  # as of a file
DOUBLES, SINGLES, DATES, WORDS, LISTS = "dfTsl"
_LONG_COLUMN = 1 << 15  # a view of it then costs less than its share of one array for all


def own_index(data: Any) -> Any:
    """That of a pandas frame or column, unless it just counts the rows."""
    if not is_pandas(data):
        return None
    index = data.index
    counts = type(index).__name__ == "RangeIndex" and (index.start, index.step) == (0, 1)
    return None if counts and index.name is None else index


def _by_place(frame: Any) -> Any:
    """Narwhals needs names that are texts, and differ."""
    places = [str(at) for at in range(frame.shape[1])]
    if is_pandas(frame):
        frame = frame.copy(deep=False)
        frame.columns, frame.index = places, range(len(frame))
    elif hasattr(frame, "rename_columns"):
        pyarrow = nw.dependencies.get_pyarrow()
        frame = pyarrow.table(frame).rename_columns(places)
    else:
        frame = frame.rename(dict(zip(frame.columns, places, strict=True)))
    return nw.from_native(frame, eager_only=True)


def _type_of_objects(column: Any) -> str:
    present = column.drop_nulls()
    first = present[0] if len(present) else None
    if isinstance(first, np.ndarray | list | tuple):
        firsts = (cell[0] for cell in present[:HEAD_ROWS].to_list() if len(cell))
        return WORDS if isinstance(next(firsts, 0), str) else LISTS
    if isinstance(first, datetime.date | datetime.time | datetime.timedelta):
        return DATES
    if isinstance(first, Real | Decimal | np.bool_):
        return DOUBLES
    return (
        DATES
        if is_time_type(column.to_native().dtype if is_pandas(column.to_native()) else "")
        else WORDS
    )


def _type_of(frame: Any, name: str, dtype: Any) -> str:
    if dtype.is_numeric() or dtype == nw.Boolean:
        return SINGLES if isinstance(dtype, nw.Float32) else DOUBLES
    if dtype.is_temporal():
        return DATES
    if dtype in (nw.List, nw.Array):
        return WORDS if dtype.inner == nw.String else LISTS
    if dtype == nw.String or dtype == nw.Enum:
        return WORDS
    found = _type_of_objects(frame[name])
    return WORDS if dtype == nw.Categorical and found == DOUBLES else found


def texts_of(column: Any) -> list[str]:
    """A missing cell is empty."""
    cells = column.to_list()
    if set(map(type, cells)) == {str}:
        return list(cells)
    texts = list(map(str, cells))
    for row in np.flatnonzero(column.is_null().to_numpy()).tolist():
        texts[row] = ""
    return texts


def joined_natively(column: Any) -> bytes:
    """As C texts, if polars or Arrow holds them: a str for each cell would outlast a search."""
    joined = _joined_by_library(column)
    ends = len(joined) - np.count_nonzero(np.frombuffer(joined, np.uint8))
    return joined if ends == len(column) else b""


def _joined_by_library(column: Any) -> bytes:
    native = column.to_native()
    if column.dtype != nw.String:
        return b""
    if column.implementation.is_polars():
        return bytes(native.fill_null("").str.join("\0").cast(bytes).item()) + b"\0"
    if is_pandas(native) and getattr(native.dtype, "storage", "") != "pyarrow":
        return b""
    pa, pc = import_module("pyarrow"), import_module("pyarrow.compute")
    cells = pa.chunked_array(column.to_arrow()).cast(pa.large_binary()).fill_null(b"")
    whole = pa.LargeListArray.from_arrays([0, len(cells)], cells.combine_chunks())
    joined = pc.binary_join(whole, pa.scalar(b"\0", cells.type))
    size = pc.binary_length(joined)[0].as_py()  # as a scalar, it would be copied twice more
    return b"".join([joined.buffers()[2][:size], b"\0"])


def _texts_of_codes(codes: NDArray[Any], values: Sequence[Any]) -> list[str]:
    """Ids and times repeat, so each becomes text once. A code of -1 is a missing cell."""
    texts: list[str] = np.array([*map(str, values), ""], object)[codes].tolist()
    return texts


def _seconds(times: NDArray[Any]) -> NDArray[np.float64]:
    """From 1970, which shows summer time; but dense times need their digits, and count from the
    first. NumPy's own arithmetic on dates takes several times as long."""
    missing, ticks = np.isnat(times), times.view(np.int64)
    seconds = np.empty(len(ticks))
    per_second = np.timedelta64(1, "s") / np.ones((), times.dtype.str.replace("M", "m"))
    first = int(ticks[missing.argmin()])
    is_dense = int(ticks[-1]) - first < len(ticks) * per_second / 100
    np.subtract(ticks, first if is_dense else 0, out=seconds)
    seconds /= per_second
    seconds[missing] = np.nan
    return seconds


class Table:
    """The levels of a pandas index come before the columns."""

    def __init__(self, name: str, native: Any) -> None:
        self.name, self.rows, self.index = name, native.shape[0], own_index(native)
        self._frame = _by_place(native)
        self.kind: str = self._frame.implementation.value
        self._levels: list[Any] = []
        self.headings = list(column_labels(native))
        self.has_headings = not are_default(tuple(self.headings))
        if self.index is not None:
            levels = _by_place(self.index.set_names(range(self.index.nlevels)).to_frame())
            self._levels = [levels[level] for level in levels.columns]
            names = ["" if level is None else str(level) for level in self.index.names]
            self.headings[:0] = names
        self.index_count = len(self._levels)
        self.types = [_type_of(one.to_frame(), one.name, one.dtype) for one in self._levels]
        self.types += [_type_of(self._frame, *column) for column in self._frame.schema.items()]

    def column(self, at: int) -> Any:
        own = at - self.index_count
        return self._levels[at] if own < 0 else self._frame[str(own)]

    def head(self) -> NDArray[np.float64]:
        """The first numbers. A list counts as one 0."""
        head = np.zeros((min(self.rows, HEAD_ROWS), len(self.types)))
        numeric = [at for at, kind in enumerate(self.types) if kind in (DOUBLES, SINGLES)]
        for at in numeric[: np.searchsorted(numeric, self.index_count)]:
            head[:, at] = self._numbers(self.column(at)[: len(head)].to_frame(), [at])[:, 0]
        if own := [at for at in numeric if at >= self.index_count]:
            head[:, own] = self._numbers(self._select(own, slice(len(head))), own)
        return head

    def texts(self, at: int, rows: int) -> bytes:
        column = self.column(at)[:rows]
        if self.types[at] == DATES:  # only their order matters
            distinct, ranks = np.unique(column.drop_nulls().to_numpy(), return_inverse=True)
            codes = np.full(rows, -1)
            codes[~column.is_null().to_numpy()] = ranks
            return as_c_texts(_texts_of_codes(codes, range(len(distinct))))
        return self._c_texts(column)

    def _c_texts(self, column: Any) -> bytes:
        if joined := joined_natively(column):
            return joined
        if self.kind == "pandas" and column.dtype in (nw.Categorical, nw.Enum):
            coded = column.to_native().array
            if len(coded.categories) <= len(coded):
                return as_c_texts(_texts_of_codes(coded.codes, coded.categories.tolist()))
        if self.kind == "pandas" and (native := column.to_native()).dtype.type in (str, np.int64):
            codes, distinct = native.factorize()
            return as_c_texts(_texts_of_codes(codes, distinct.tolist()))
        return as_c_texts(texts_of(column))

    def keys(self, at: int, exact: int) -> NDArray[np.int64] | None:
        column = self.column(at)
        kind = column.dtype
        is_ordered = kind.is_float() or kind in (nw.Datetime, nw.Date, nw.Duration)
        if not (kind.is_integer() or (is_ordered and not exact)) or column.null_count():
            return None
        cells = column.to_numpy()
        if cells.dtype.kind == "u" and cells.max(initial=0) < 2**63:
            cells = cells.astype(np.int64)
        if cells.dtype.kind == "f" and np.isfinite(cells).all():
            bits = np.abs(cells, dtype=np.float64).view(np.int64)  # which rise with the number
            cells = np.negative(bits, out=bits, where=cells < 0)
        return np.ascontiguousarray(cells, np.int64) if cells.dtype.kind in "iMm" else None

    joined: Any = None  # the times, where several columns hold them

    def join(self, first: int, last: int) -> bytes:
        parts = {str(at): self._as_texts(at) for at in range(first, last + 1)}
        frame = nw.from_dict(parts, backend=self._frame.implementation)
        joined = nw.concat_str(*parts, separator=" ", ignore_nulls=True)
        self.joined = frame.select(time=joined)["time"]
        return self._c_texts(self.joined)

    def _as_texts(self, at: int) -> Any:
        """The parts of a time repeat, so each is spelt once."""
        column = nw.maybe_reset_index(self.column(at))
        if column.dtype == nw.String:
            return column
        firsts = codes = np.arange(self.rows)
        if (keys := self.keys(at, False)) is not None:
            _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
        texts = [text or None for text in self._spelt(at, column[firsts]).decode().split("\0")]
        distinct = nw.new_series("", texts[:-1], nw.String, backend=column.implementation)
        return nw.maybe_reset_index(distinct[codes])

    def spell(self, at: int, first: int, rows: int) -> bytes:
        return self._spelt(at, self.column(at)[first : first + rows])

    def _spelt(self, at: int, column: Any) -> bytes:
        if self.types[at] != DATES:
            return self._c_texts(column)
        texts = texts_of(column)
        if all(text[10:] in ("", " 00:00:00") for text in texts):
            texts = [text[:10] for text in texts]  # pandas has no type for bare dates
        return as_c_texts(texts)

    def times(self, at: int) -> NDArray[np.float64] | None:
        column = self.column(at)
        if not (column.dtype.is_numeric() or column.dtype in (nw.Datetime, nw.Date, nw.Duration)):
            return None
        cells = column.to_numpy()
        if cells.dtype.kind in "Mm":
            cells = _seconds(cells)
        elif cells.dtype.kind == "i" and abs(int(cells[0])) > 2**53:
            cells = cells - cells[0]  # counts of nanoseconds have more digits than a double
        return None if cells.dtype == object else np.ascontiguousarray(cells, np.float64)

    def values(
        self, columns: NDArray[np.int64], dtype: str, first: int, rows: int
    ) -> list[NDArray[Any]]:
        """Arrays that stand side by side; where it can be, the frame's own."""
        used, wanted = columns.tolist(), slice(first, first + rows)
        if listed := [at for at in used if self.types[at] == LISTS]:
            self._check_lists(listed, used)
            self.lists = listed
            nulls = (self.column(at)[wanted].is_null().to_numpy()[:, None] for at in listed)
            return [np.where(own, np.nan, 0).astype(dtype) for own in nulls]
        frame = self._select(used, wanted)
        parts = []
        if self.kind == "pyarrow" or rows >= _LONG_COLUMN:
            parts = [own.to_numpy()[:, None] for own in frame.iter_columns()]
        if not parts or any(part.dtype == object for part in parts):
            parts = [self._numbers(frame, used)]
        return [np.asarray(part, dtype) for part in parts]

    lists: Sequence[int] = ()  # the columns of lists that were read in place of numbers

    def _check_lists(self, listed: list[int], columns: list[int]) -> None:
        if others := [at for at in columns if at not in listed]:
            raise ValueError(
                f"{self.name} has lists in column {self.headings[listed[0]]!r}, and numbers in "
                f"{self.headings[others[0]]!r}; choose with `columns`"
            )

    def _select(self, columns: list[int], rows: slice) -> Any:
        if min(columns) < self.index_count:
            raise ValueError(f"the index of {self.name} is no data; make it a column to use it")
        places = [at - self.index_count for at in columns]
        takes_all = places == list(range(self._frame.shape[1]))  # polars picks them one by one
        return self._frame[rows] if takes_all else self._frame[rows][:, places]

    def _numbers(self, frame: Any, columns: Any) -> NDArray[Any]:
        values: NDArray[Any] = frame.to_numpy()
        if values.dtype != object:
            return values
        if is_pandas(native := frame.to_native()) and all(d.kind != "O" for d in native.dtypes):
            return np.asarray(native.to_numpy(np.float64, na_value=np.nan))
        parts = [
            host_array(f"column {self.headings[at]!r} of {self.name}", cells, gaps=True)
            for at, cells in zip(columns, values.T, strict=True)
        ]
        return np.column_stack(parts)

    def numbers_from(self, first: int) -> NDArray[Any]:
        columns = list(range(first, len(self.types)))
        return self._numbers(self._select(columns, slice(None)), columns)

    def first_lines(self) -> str:
        """As CSV, with the headings and without the index. A square is all there."""
        if len(set(own := self.headings[self.index_count :])) < len(own):
            raise ValueError(f"{self.name} has two columns of one name")
        head = self._frame[: max(HEAD_ROWS, len(own) + 1)]
        return str(head.rename(dict(zip(head.columns, own, strict=True))).write_csv())


def as_c_texts(texts: list[str]) -> bytes:
    joined = "\0".join(texts)
    if joined.count("\0") >= len(texts):
        joined = "\0".join(text.replace("\0", "\\0") for text in texts)
    return (joined + "\0").encode(errors="backslashreplace")
