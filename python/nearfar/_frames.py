"""Data frames: their values, and matching their columns by name.

No frame library is imported. pandas, polars, Arrow and Dask are known by their attributes.
"""

import datetime
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Headings: TypeAlias = tuple[str, ...]

_SMALL_FRAME = 1 << 12  # cells; asking pandas for its types takes longer than converting them
_TIME_TYPE = re.compile("date|time|duration|period", re.IGNORECASE)  # how their names start
_TIME_OBJECTS = (datetime.date, datetime.time, datetime.timedelta)
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_MOST_NAMED = 8  # columns in a message


class NamedArray(np.ndarray[Any, np.dtype[Any]]):
    """A NumPy array whose last axis has `headings`, such as the centres of a frame.

    Copies, pickles and selections of rows keep them. All else that is made from it has none.
    """

    headings: Headings | None = None

    @classmethod
    def of(cls, array: NDArray[Any], headings: Headings | None) -> Self:
        named = array.view(cls)
        named.headings = headings
        return named

    def __getitem__(self, key: Any) -> Any:
        part = np.asarray(self)[key]
        are_rows = not isinstance(key, tuple) and np.ndim(key) <= 1 and np.ndim(part) > 1
        return self.of(part, self.headings) if are_rows else part

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        if array is self:  # arithmetic in place
            return self
        return array[()] if array.ndim == 0 else np.asarray(array)

    def __reduce__(self) -> Any:
        return NamedArray.of, (np.asarray(self), self.headings)

    def copy(self, order: Any = "C") -> Self:
        return self.of(np.asarray(self).copy(order), self.headings)

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: Any) -> Self:
        return self.copy()

    def astype(self, *arguments: Any, **keywords: Any) -> Any:
        return self.of(np.asarray(self).astype(*arguments, **keywords), self.headings)


def is_frame(data: Any) -> bool:
    kind = type(data)
    is_plain = kind is np.ndarray or kind is list  # a failing hasattr would slow small calls
    return not is_plain and hasattr(kind, "columns") and hasattr(kind, "shape")


def is_pandas(data: Any) -> bool:
    return hasattr(type(data), "iat")


def column_labels(frame: Any) -> Headings:
    # Arrow's `columns` are the values.
    return tuple(map(str, frame.column_names if _is_arrow(frame) else frame.columns))


def _is_arrow(frame: Any) -> bool:
    return hasattr(type(frame), "column_names")


def _types(frame: Any) -> Sequence[Any]:
    if hasattr(type(frame), "dtypes"):
        return list(frame.dtypes)
    return list(frame.schema.types if _is_arrow(frame) else frame.schema.values())


def _is_named_row(data: Any) -> bool:
    """A pandas Series whose index is text, as that of a frame's row is."""
    return is_pandas(data) and data.ndim == 1 and data.index.inferred_type == "string"


def _headings_of_rows(rows: Sequence[Any]) -> Headings | None:
    if not all(map(_is_named_row, rows)):
        return None
    orders = {tuple(row.index) for row in rows}
    if len(orders) > 1 and len(set(map(frozenset, orders))) == 1:
        raise ValueError("the rows have their columns in different orders; make a frame of them")
    return orders.pop() if len(orders) == 1 else None


def headings_of(data: Any) -> Headings | None:
    """None unless there are columns that could be mixed up."""
    if isinstance(data, NamedArray):
        headings = data.headings
    elif isinstance(data, list | tuple):
        headings = _headings_of_rows(data) if data and _is_named_row(data[0]) else None
    else:
        headings = column_labels(data) if is_frame(data) else None
    return headings if headings and len(headings) > 1 else None


def is_time_type(kind: Any) -> bool:
    values = getattr(getattr(kind, "categories", None), "dtype", kind)  # of pandas's categoricals
    return _TIME_TYPE.match(str(values)) is not None


def refuse_times(name: str, frame: Any) -> None:
    """NumPy would get them as counts of some unit, which dwarf all other columns."""
    types = _types(frame)
    kinds = set(types)
    timed = {kind for kind in kinds if is_time_type(kind)}
    places = [at for at, kind in enumerate(types) if kind in timed] if timed else []
    if is_pandas(frame) and np.dtype(object) in kinds and len(frame):
        places += [at for at, cell in enumerate(frame.iloc[0]) if isinstance(cell, _TIME_OBJECTS)]
    if places:
        labels = column_labels(frame)
        raise ValueError(
            f"{name} has dates, times or durations in {_listed(labels[at] for at in places)}; "
            "select the columns to compute on, or convert times to numbers in a unit of your choice"
        )


def are_nullable(types: Iterable[Any]) -> bool:
    """Whether pandas's columns all hold numbers, some in a type that NumPy gets as objects."""
    kinds = set(types)
    are_numbers = all(kind.kind in "biuf" for kind in kinds)
    return are_numbers and not all(isinstance(kind, np.dtype) for kind in kinds)


def frame_values(name: str, frame: Any) -> NDArray[Any]:
    is_small = is_pandas(frame) and math.prod(frame.shape) <= _SMALL_FRAME
    if is_small and (values := frame.to_numpy()).dtype.kind in "iuf":
        return np.asarray(values)
    refuse_times(name, frame)
    if is_pandas(frame) and are_nullable(frame.dtypes):
        return np.asarray(frame.to_numpy(np.float64, na_value=np.nan))
    return np.asarray(frame)


def are_default(headings: Headings) -> bool:
    """What pandas and polars call the columns of a bare array."""
    return all(text in (str(at), f"column_{at}") for at, text in enumerate(headings))


def _are_numbered(headings: Headings) -> bool:
    """Alike but for their numbers, as sample times are: t0, t1 or 2024-01-01, 2024-01-02."""
    return len({_NUMBER.sub("0", text).lstrip("-") for text in headings}) == 1


def are_rising_times(headings: Headings | None) -> bool:
    if headings is None or not _are_numbered(headings):
        return False
    times = [list(map(float, _NUMBER.findall(text))) for text in headings]
    return times == sorted(times)


def _are_stretches_of_one_axis(first: Headings, second: Headings) -> bool:
    if not _are_numbered(first + second):
        return False
    for early, late in (first, second), (second, first):
        if late[0] in early:
            return all(a == b for a, b in zip(early[early.index(late[0]) :], late, strict=False))
    return set(first).isdisjoint(second)


def _listed(headings: Iterable[str]) -> str:
    names = list(dict.fromkeys(headings))
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return f"column{'s' * (len(names) > 1)} {', '.join(map(repr, names[:_MOST_NAMED]))}{more}"


class Columns:
    """The first headings that a call meets. Its later inputs are put in their order."""

    __slots__ = ("headings", "owner")

    def __init__(self, owner: str = "", headings: Headings | None = None) -> None:
        self.owner, self.headings = owner, headings

    def order(self, name: str, given: Headings | None, times: bool = False) -> list[int] | None:
        """The columns to take, or None to take them as they are.

        With `times`, the columns are samples, so the inputs may cover different stretches.
        """
        wanted = self.headings
        if given is None or given == wanted:
            return None
        places = {heading: at for at, heading in enumerate(given)}
        if wanted is not None and places.keys() == set(wanted):
            if len(places) == len(given) == len(wanted):
                return [places[heading] for heading in wanted]
            repeated = [text for text, count in Counter(given + wanted).items() if count > 2]
            problem = f"cannot be matched by name, as they repeat {_listed(repeated)}"
        elif wanted is None or are_default(wanted):
            self.owner, self.headings = name, given
            return None
        elif are_default(given) or (times and _are_stretches_of_one_axis(given, wanted)):
            return None
        else:
            sides = (name, given, set(wanted)), (self.owner, wanted, set(given))
            problem = "differ: " + ", and ".join(
                f"only {owner} has {_listed(text for text in own if text not in other)}"
                for owner, own, other in sides
                if not other.issuperset(own)
            )
        raise ValueError(
            f"the columns of {name} and {self.owner} {problem}; select or rename them, or pass "
            f"numpy.asarray({name.partition(':')[0]}) to match by position"
        )

    def arrange(self, name: str, given: Headings | None, values: Any, times: bool = False) -> Any:
        order = self.order(name, given, times)
        return values if order is None else values[..., order]

    def attach(self, array: Any) -> Any:
        """An output with these columns, so that a later call can match them."""
        if self.headings and isinstance(array, np.ndarray) and array.ndim > 1:
            fits = array.shape[-1] == len(self.headings)
            return NamedArray.of(array, self.headings) if fits else array
        return array


def is_table(headings: Headings | None) -> bool:
    """Whether the headings name features rather than sample times."""
    return headings is not None and not _are_numbered(headings)


def _may_list_edges(frame: Any) -> bool:
    """Two or three columns, whose diagonal is not that of a matrix without loops."""
    if len(frame) not in (2, 3):
        return False
    diagonal = frame_values("graph", frame).diagonal().astype(np.float64)
    return bool(diagonal[np.isfinite(diagonal)].any())


def _nodes(frame: Any) -> Headings:
    return tuple(map(str, frame.index)) if is_pandas(frame) else ()


def is_matrix(frame: Any) -> bool:
    """Whether it is surely a graph's adjacency matrix."""
    labels = column_labels(frame)
    if len(frame) != len(labels) or (are_default(labels) and _may_list_edges(frame)):
        return False
    return are_default(labels) or sorted(_nodes(frame)) == sorted(labels)


def node_order(frame: Any) -> list[int] | None:
    """The columns of an adjacency matrix, in the order of its rows. Any other frame is refused."""
    labels, nodes = column_labels(frame), _nodes(frame)
    if is_matrix(frame):
        is_named = sorted(nodes) == sorted(labels)
        return Columns("its index", nodes).order("graph", labels) if is_named else None
    raise ValueError(
        f"graph is a frame with {_listed(labels)}, which do not name its rows, so it could be a "
        "list of edges; pass edges as scipy.sparse.coo_array((weights, (sources, targets)), "
        "shape=(n, n)), or a square matrix as numpy.asarray(graph)"
    )
