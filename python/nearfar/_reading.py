"""From a frame, a dict of series or a Dataset to what the jobs take, and what goes with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from . import _core
from ._call import Call, result_array
from ._dataset import Dataset, line_of, load_terms
from ._frames import NamedArray, column_labels, is_frame, is_pandas
from ._holes import Query, blanked
from ._ragged import Ragged
from ._results import Result, sources_of

if TYPE_CHECKING:
    from ._table import Table

_Queries: TypeAlias = list[Query] | None
_NOT_OF_TABLES = {"channels_first", "threads"}  # options that say nothing about columns or rows


@dataclass(frozen=True)
class Reading:
    """An input. What goes with its rows is NumPy arrays, or Narwhals's series."""

    data: Any
    columns: list[tuple[str, Any]] = field(default_factory=list)  # as the command carries them
    times: Any = None  # of one series' samples
    weights: Any = None
    rows: Any = None  # those that drop_missing left
    kind: str | None = None  # of frame
    index: Any = None  # of a pandas frame, for the rows that are left
    summary: str = ""
    headings: list[str] | None = None  # of the last axis
    lists_edges: bool = False
    uneven: str = ""  # where the times' steps are, to follow the name in a warning
    unchecked: str = ""  # likewise, of times that are not understood
    holes: Any = None  # where they show missing rows, unless `missing_rows` has settled that
    pauses: Any = None  # those places, and the ones that a schedule explains

    def column(self, heading: str) -> Any:
        return next((cells for own, cells in self.columns if own == heading), None)


def is_eager_frame(data: Any) -> bool:
    return is_frame(data) and not hasattr(data, "__dask_graph__")


def is_column(data: Any) -> bool:
    """A Series of pandas or polars, or an Arrow array."""
    return type(data).__module__.partition(".")[0] in ("pandas", "polars", "pyarrow")


def split_threads(options: Mapping[str, Any]) -> tuple[Call, dict[str, Any]]:
    """The call that reads a frame, and the options for its table."""
    own = {key: value for key, value in options.items() if key not in _NOT_OF_TABLES}
    return Call({"threads": options.get("threads")}), own


def read(
    name: str, data: Any, content: str, options: Mapping[str, Any], queries: _Queries = None
) -> Reading | None:
    """None if the job takes `data` as it is. `content` is that of `load`, or "recording".

    If `data` holds queries, those whose times pause are added to `queries`, to be checked.
    """
    options = dict(options)
    missing_rows = options.pop("missing_rows", None)
    if missing_rows not in (None, "gap", "ignore"):
        raise ValueError(f"missing_rows must be 'gap' or 'ignore', not {missing_rows!r}")
    found = read_unchecked(name, data, content, options, queries)
    if found and found.pauses is not None and queries is not None:
        length = len(data.data if isinstance(data, Dataset) else found.data)
        queries.append(Query(name, found.pauses, length, found.times))
    is_recording = content == "recording" and not isinstance(data, Result)
    if found and found.unchecked and (is_recording or queries is not None):
        _core.warn(f"{name} {found.unchecked}")
    if found and found.uneven and is_recording:
        _core.warn(f"{name} {found.uneven}")
    if found and found.holes is not None and missing_rows == "gap" and content == "recording":
        return replace(found, data=blanked(name, found.data, found.holes[:, 0]), holes=None)
    return replace(found, holes=None) if found and missing_rows == "ignore" else found


def read_unchecked(
    name: str, data: Any, content: str, options: Mapping[str, Any], queries: _Queries = None
) -> Reading | None:
    """As `read`, but it only notes what the times show."""
    if isinstance(data, Dataset):
        return _of_dataset(name, data, content)
    if isinstance(data, Result) and (sources := sources_of(data)) and sources[0].reading:
        return replace(sources[0].reading, data=data)  # a matrix profile stands for its series
    if is_eager_frame(data) and content == "graph":
        from ._graph_frames import read_graph

        return read_graph(name, data, options)
    if is_eager_frame(data):
        return _of_frame(name, data, content, options, queries)
    if hasattr(type(data), "collect") and is_column(data):
        raise TypeError(f"{name} is a lazy frame; collect it first")
    if type(data).__name__.endswith("GroupBy"):
        raise TypeError(
            f"{name} is a group-by; pass the frame itself, with layout='long' and `id_column`"
        )
    if is_column(data) and content != "graph":
        return _of_column(name, data, content, options)
    if content == "collection" and isinstance(data, Mapping):
        items = _of_list(name, list(data.values()), options, queries) or Reading(
            list(data.values())
        )
        names = np.fromiter(data, object, len(data))
        return replace(items, columns=[("name", names)])
    return (
        _of_list(name, data, options, queries)
        if content == "collection" and isinstance(data, list | tuple)
        else None
    )


def _of_dataset(name: str, given: Dataset, content: str) -> Reading:
    data, wanted = given.data, "series" if content == "recording" else content
    if wanted == "series" and given.content == "collection":
        if len(data) != 1:
            raise ValueError(
                f"{name} holds {len(data)} series, but one is needed; load it with "
                "content='series' if its rows are samples"
            )
        data = data[0]
    elif wanted == "collection" and given.content == "series":
        data = [data]
    elif (wanted == "graph") != (given.content == "graph") and given.content is not None:
        raise ValueError(f"{name} was loaded as a {given.content}, but a {wanted} is needed")
    own = [("name", given.names), ("label", given.labels), ("row", given.rows)]
    columns = [pair for pair in own if pair[1] is not None] + list(given.carried.items())
    return Reading(
        data,
        columns,
        given.times,
        given.weights,
        given.rows,
        summary=given.summary,
        uneven=given._uneven,
        unchecked=given._unchecked,
        holes=given._holes,
        pauses=given._pauses,
    )


def _of_column(name: str, data: Any, content: str, options: Mapping[str, Any]) -> Reading | None:
    import narwhals as nw

    from ._table import LISTS, Table, own_index

    if type(data).__name__.endswith("Array") and hasattr(data, "to_pylist"):
        data = nw.dependencies.get_pyarrow().chunked_array(data)
    column = nw.from_native(data, series_only=True, pass_through=True)
    if not isinstance(column, nw.Series):
        return None
    if content in ("series", "recording") and not options.keys() - _NOT_OF_TABLES:
        return replace(_of_index(name, data), data=data, kind=column.implementation.value)
    if (
        content == "table"
        and getattr(data, "dtype", None) == "object"
        and own_index(data) is not None
    ):
        row = data.to_frame().T.infer_objects()  # such as frame.iloc[0]
        if 0 < len(row.select_dtypes("number").columns) < len(data):
            return _of_frame(name, row.reset_index(drop=True), content, options)
    frame = column.alias("values").to_frame().to_native()
    if content == "collection" and LISTS not in Table(name, frame).types:
        return None  # the job says what is wrong
    return _of_frame(name, frame, content, options)


def _of_index(name: str, column: Any) -> Reading:
    """The times that a pandas index gives its column, checked as a frame's would be."""
    import narwhals as nw

    from ._table import own_index

    index = own_index(column)
    if index is None:
        return Reading(None)
    times = None
    if index.nlevels == 1 and index.inferred_type != "string":
        times = nw.from_native(index.to_series(index=range(len(index))), series_only=True)
    if len(index) < 2 or (index.name is None and index.dtype.kind in "iuf"):
        return Reading(None, times=times)  # row numbers, which `concat` starts again
    frame = column.to_frame("values").assign(values=np.float32(0))
    found = _of_frame(name, frame, "recording", {})
    times = found.times if times is None else times
    return Reading(
        None,
        times=times,
        uneven=found.uneven,
        unchecked=found.unchecked,
        holes=found.holes,
        pauses=found.pauses,
    )


def _of_list(
    name: str, items: Any, options: Mapping[str, Any], queries: _Queries
) -> Reading | None:
    """Each frame is a series."""
    if not items or not (is_eager_frame(items[0]) or isinstance(items[0], Dataset)):
        for at, item in enumerate(() if queries is None else items):
            if type(item) is not np.ndarray and (is_pandas(item) or isinstance(item, Dataset)):
                read(f"{name}: series {at}", item, "series", {}, queries)
        return None
    first = read(f"{name}: series 0", items[0], "series", options)
    assert first is not None
    if (
        not options.keys() - {"threads"}
        and is_eager_frame(items[0])
        and (queries is None or first.times is None)
        and np.prod(first.data.shape) == np.prod(items[0].shape)
    ):
        labels = column_labels(items[0])
        if all(is_eager_frame(item) and column_labels(item) == labels for item in items):
            return Reading(items, kind=first.kind)  # nothing to set aside, and this is faster
    readings = (
        read(f"{name}: series {at}", item, "series", options, queries)
        for at, item in enumerate(items)
    )
    parts = [own.data if own else item for own, item in zip(readings, items, strict=True)]
    return Reading(parts, kind=first.kind)


def _of_frame(
    name: str, frame: Any, content: str, options: Mapping[str, Any], queries: _Queries = None
) -> Reading:
    from ._table import DOUBLES, LISTS, SINGLES, Table, as_c_texts

    table = Table(name, frame)
    is_series = content in ("series", "recording")
    is_plain = set(table.types[table.index_count :]) <= {DOUBLES, SINGLES}
    is_turned = is_series and options.get("channels_first")
    call, options = split_threads(options)
    if is_turned or (is_plain and not table.has_headings and not options and table.index is None):
        return Reading(frame, kind=table.kind)  # an array in all but name
    footer = options.get("skip_footer") or 0
    if isinstance(footer, int) and footer > 0:
        table = Table(name, frame[: max(0, table.rows - footer)])
    if LISTS in table.types and content == "collection":
        options.setdefault("layout", "rows")
    terms = load_terms(options | {"content": "series" if is_series else content})
    result = call.run(
        _core.load_frame,
        *(table, name, table.rows, table.index_count),
        as_c_texts(table.headings) if table.has_headings or table.index_count else None,
        "".join(table.types).replace(LISTS, DOUBLES),
        table.head(),
        content == "recording",
        queries is not None,
        "",
        **terms | {"channels_first": False},
    )
    found = _with_cells(table, result, is_series, options.get("layout"))
    if is_series or found.pauses is None or queries is None:
        return found
    queries += _each_query(name, result, found.pauses)
    return replace(found, pauses=None)


def _each_query(name: str, result: "_core.Result", pauses: Any) -> list[Query]:
    data, offsets = result_array(result, "data"), result_array(result, "offsets")
    lengths = [data.shape[1]] * len(data) if offsets is None else np.diff(offsets).tolist()
    parts = result_array(result, "pause_offsets")
    if parts is None:
        return [Query(name, pauses, length) for length in dict.fromkeys(lengths)]
    names = _core.result_texts(result, "names") or ()
    return [
        Query(f"{name}: the series {own!r}", pauses[first:end], length)
        for own, (first, end), length in zip(names, pairwise(parts.tolist()), lengths, strict=True)
        if first < end
    ]


def _with_cells(table: "Table", result: "_core.Result", is_series: bool, layout: Any) -> Reading:
    rows, firsts = result_array(result, "rows"), result_array(result, "first_rows")
    name, label, time = result_array(result, "special_columns").tolist()
    picks = rows if firsts is None else firsts

    def cells(at: int) -> Any:
        return table.column(at) if picks is None else table.column(at)[picks]

    data, summary = _values(result), line_of(result, "summary")
    if table.lists and (is_series or layout not in (None, "rows")):
        raise ValueError(f"{table.name} has a list in each row, so its rows are the series")
    if table.lists:
        from ._list_columns import rows_of_lists

        data = rows_of_lists(table, rows)
        count = table.rows if rows is None else len(rows)
        summary = f"{table.name}: {count} rows of lists;{summary.partition(';')[2]}"
    found = Reading(
        data,
        weights=result_array(result, "weights"),
        rows=rows,
        headings=_core.result_texts(result, "columns"),
        kind=table.kind,
        summary=summary,
        uneven=line_of(result, "uneven"),
        unchecked=line_of(result, "unchecked"),
        holes=result_array(result, "holes"),
        pauses=result_array(result, "pauses"),
    )
    if is_series and (time < 0 or firsts is not None):
        return found
    if is_series:
        times = table.column(time) if table.joined is None else table.joined
        return replace(found, times=times if rows is None else times[rows])
    if layout == "columns":
        names = _core.result_texts(result, "names")
        return replace(found, columns=[("name", np.array(names, object))] if names else [])
    columns = [
        (heading, cells(at)) for heading, at in (("name", name), ("label", label)) if at >= 0
    ]
    if layout == "long":
        return replace(found, columns=columns)
    columns += [("row", rows)] * (rows is not None)
    columns += [
        (table.headings[at] or ("index" if at < table.index_count else f"column_{at}"), cells(at))
        for at in result_array(result, "carried_columns").tolist()
        if at not in (name, label)
    ]
    index = table.index
    if table.kind == "pandas" and rows is not None:
        index = rows if index is None else index[rows]
    return replace(found, columns=columns, index=index)


def _values(result: "_core.Result") -> Any:
    data, offsets = result_array(result, "data"), result_array(result, "offsets")
    headings = _core.result_texts(result, "columns") or ()
    if len(headings) > 1 and data.ndim > 1 and data.shape[-1] == len(headings):
        data = NamedArray.of(data, tuple(headings))
    return data if offsets is None else Ragged(data, offsets)


def as_list(data: Any) -> Any:
    """A Ragged as a list of its series."""
    if not isinstance(data, Ragged):
        return data
    return [data.values[begin:end] for begin, end in pairwise(np.asarray(data.offsets).tolist())]
