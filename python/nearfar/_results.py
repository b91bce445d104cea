"""What all results share: a short repr, a frame, a plot, and what is known of their inputs."""

import weakref
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ._reading import Reading

_MOST_SHOWN = 6  # values of an array
_MOST_KEPT_BYTES = 16 << 20


class _Box:
    __slots__ = ("__weakref__", "given")
    given: Any


# A result must not keep its input alive. The latest small ones stay for a while all the same, so
# that search(query, frame["x"]).plot() finds its series.
_latest: deque[_Box] = deque(maxlen=8)


class Source:
    """An input of the call that made a result."""

    __slots__ = ("_box", "_given", "content", "length", "member", "name", "options", "reading")

    def __init__(
        self, name: str, content: str, options: Mapping[str, Any], given: Any, size: float
    ) -> None:
        self.name, self.content, self.options = name, content, options
        self.reading: Reading | None = None  # without its data
        self.length: Any = 0  # of a query
        self.member: int | None = None  # of a collection, the one that the result is about
        self._given = weakref.ref(given) if type(given).__weakrefoffset__ else None
        self._box = None
        if size <= _MOST_KEPT_BYTES:
            _latest.append(box := _Box())
            box.given, self._box = given, weakref.ref(box)

    def __copy__(self) -> "Source":
        """Ten times as fast as the default, and each of a list of results takes one."""
        twin = Source.__new__(Source)
        twin.name, twin.content, twin.options = self.name, self.content, self.options
        twin.reading, twin.length, twin.member = self.reading, self.length, self.member
        twin._given, twin._box = self._given, self._box
        return twin

    def given(self) -> Any:
        """None once it is gone."""
        box = self._box and self._box()
        return box.given if box else self._given and self._given()


def describe(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, np.ndarray) and value.size <= _MOST_SHOWN and value.dtype.kind in "iuf":
        return " ".join(np.array2string(value, precision=4, separator=", ").split())
    if hasattr(value, "dtype") and getattr(value, "ndim", 0) > 0:
        kind = "text" if str(value.dtype).startswith(("<U", "object")) else str(value.dtype)
        return f"<{kind.removeprefix('torch.')} {' x '.join(map(str, value.shape))}>"
    is_short = len(
        text := repr(value)
        if not isinstance(value, list | tuple) or len(value) <= _MOST_SHOWN
        else ""
    ) in range(1, 81)
    if isinstance(value, list | tuple | dict) and not (is_short and "\n" not in text):
        return f"<{type(value).__name__} of {len(value)}>"
    return text if is_short or not isinstance(value, str) else f"{value[:70]!r}..."


@dataclass(frozen=True, eq=False, repr=False)
class Shown:
    """A dataclass whose repr gives the shapes of its arrays, and not their values."""

    def _shown(self) -> list[tuple[str, str]]:
        values = ((part.name, getattr(self, part.name)) for part in fields(self) if part.repr)
        return [(name, describe(value)) for name, value in values if value is not None]

    def _notes(self) -> list[str]:
        return []

    def __repr__(self) -> str:
        parts = ", ".join(f"{name}={value}" for name, value in self._shown())
        return "\n  ".join([f"{type(self).__name__}({parts})", *self._notes()])

    def _repr_html_(self) -> str:
        from html import escape

        def text(cell: str) -> str:
            return escape(cell).replace("$", "<span>$</span>")  # which would start a formula

        left = 'style="text-align: left"'
        rows = [
            f"<th {left}>{name}</th><td {left}>{text(value)}</td>" for name, value in self._shown()
        ]
        rows += [
            f'<td colspan="2" {left}><small>{text(note)}</small></td>' for note in self._notes()
        ]
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        return f"<table><caption {left}>{type(self).__name__}</caption>{body}</table>"


@dataclass(frozen=True, eq=False, repr=False)
class Result(Shown):
    """A job's result. A pickle or a copy of it holds its fields, and nothing of the inputs."""

    def to_frame(self, kind: Literal["pandas", "polars", "pyarrow"] | None = None) -> Any:
        """The columns that the command writes, with the inputs' names, labels and times.

        The frame is of the first input's `kind`, and otherwise that of pandas.
        """
        from ._to_frame import to_frame

        return to_frame(self, kind)

    def plot(self, *inputs: Any, ax: "Axes | None" = None, **choices: Any) -> Any:
        """Draws the result with matplotlib, on `ax` or in a new figure, and returns the axes.

        A result does not keep its inputs alive. If they are gone, pass them again as `inputs`.
        The manual's page on plots has the `choices`.
        """
        from ._plots import plot

        return plot(self, inputs, ax, choices)

    def _notes(self) -> list[str]:
        readings = (source.reading for source in sources_of(self))
        return [reading.summary for reading in readings if reading and reading.summary]

    def __getstate__(self) -> dict[str, Any]:
        of_inputs = "_sources", "_nodes"
        return {name: value for name, value in vars(self).items() if name not in of_inputs}


def sources_of(result: Result) -> list[Source]:
    found: list[Source] = vars(result).get("_sources", [])
    return found


def set_sources(result: Result, sources: list[Source]) -> None:
    vars(result)["_sources"] = sources
