"""What a drawing may know of a result's inputs."""

import contextlib
from collections.abc import Sequence
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._frames import column_labels, headings_of, is_pandas
from .._gpu import gpu_of, on_host
from .._host import host_array, in_place, widened
from .._matrix_profile import MatrixProfile
from .._ragged import is_list
from .._reading import Reading, as_list, is_eager_frame, read
from .._results import Result, Source, sources_of


@singledispatch
def draw(result: Result, inputs: "Inputs", ax: Any) -> Any:
    """Returns the axes if they are others than `ax`."""
    raise NotImplementedError


class Series(NamedTuple):
    values: NDArray[Any]  # (length, channels)
    times: NDArray[Any] | None
    headings: Sequence[str] | None


def _numbers(data: Any) -> NDArray[Any]:
    return (
        on_host(data) if gpu_of(data) else widened(host_array("input", in_place(data), gaps=True))
    )


def _times(cells: Any) -> NDArray[Any] | None:
    """As numbers or dates, if they are such and rise."""
    if cells is None:
        return None
    cells = np.asarray(cells if isinstance(cells, np.ndarray) else cells.to_numpy())
    for kind in () if cells.dtype.kind in "Miuf" else (np.float64, "datetime64[us]"):
        try:
            cells = (
                cells.astype(kind) if cells.dtype.kind != "m" else cells / np.timedelta64(1, "s")
            )
            break
        except (TypeError, ValueError):
            continue
    if cells.dtype.kind in "iuf" and ((cells >= 1e7) & (cells < 3e7) & (cells % 1 == 0)).all():
        with contextlib.suppress(ValueError):  # YYYYMMDD, if all are dates
            days = cells.astype(np.int64).tolist()
            cells = np.array(
                [f"{d // 10000}-{d // 100 % 100:02}-{d % 100:02}" for d in days], "M8[D]"
            )
    return cells if cells.dtype.kind in "Miuf" and (cells[1:] >= cells[:-1]).all() else None


def series_of(profile: MatrixProfile) -> Series:
    sources, samples = sources_of(profile), profile.series
    reading = (sources[0].reading if sources else None) or Reading(None)
    values = _numbers(samples).reshape(len(samples), -1)
    return Series(values, _times(reading.times), headings_of(samples) or reading.headings)


class Inputs:
    """Those of the call, by place, or the ones that `plot` was given in their stead."""

    def __init__(self, result: Result, given: Sequence[Any]) -> None:
        self._result, self._given = result, given
        self.sources = [source for source in sources_of(result) if source.name != "init"]

    def _read(self, at: int, content: str) -> tuple[Reading, bool] | None:
        """`at` is -1 for the last. Also tells whether channels come first."""
        source: Source | None = self.sources[at] if self.sources else None
        options = source.options if source else {}
        is_given = bool(self._given) and (at == -1 or len(self._given) >= len(self.sources))
        data = self._given[at] if is_given else source and source.given()
        if data is None:
            return None
        reading = read("the input", data, source.content if source else content, options)
        return reading or Reading(data), bool(options.get("channels_first")) and not (
            reading and reading.summary
        )

    def series(self, at: int) -> Series | None:
        if (found := self._read(at, "recording")) is None:
            return None
        reading, is_turned = found
        if isinstance(reading.data, MatrixProfile):
            return series_of(reading.data)
        values = _numbers(reading.data)
        values = values[:, None] if values.ndim == 1 else values.T if is_turned else values
        return Series(
            values, _times(reading.times), None if is_turned else headings_of(reading.data)
        )

    def profile(self) -> MatrixProfile | None:
        """The one that stood for the series."""
        given = self._given[0] if self._given else self.sources and self.sources[0].given()
        return given if isinstance(given, MatrixProfile) else None

    def needed_series(self, at: int) -> Series:
        if (found := self.series(at)) is None:
            raise ValueError("the series of this result is gone; pass it to plot")
        return found

    def members(self, at: int, picks: Sequence[int]) -> list[NDArray[Any]] | None:
        """Some series of a collection, by their first channel."""
        if (found := self._read(at, "collection")) is None:
            return None
        data = as_list(found[0].data)
        data = list(data) if is_list(data) else data if gpu_of(data) else _numbers(data)
        members = (_numbers(data[int(pick)]) for pick in picks)
        return [one if one.ndim == 1 else one[0] if found[1] else one[:, 0] for one in members]

    def table(self, picks: NDArray[np.int64]) -> NDArray[Any] | None:
        if (found := self._read(0, "table")) is None:
            return None
        data = found[0].data
        return _numbers(data[picks.tolist()]) if gpu_of(data) else _numbers(data)[picks]

    def column(self, heading: str, at: int = 0) -> Any:
        reading = self.sources[at].reading if self.sources else None
        cells = reading.column(heading) if reading else None
        return cells if cells is None or isinstance(cells, np.ndarray) else cells.to_numpy()

    def own_column(self, heading: str) -> Any:
        """Any column of the first input, if that is a frame and is still there."""
        given: Any = self._given[0] if self._given else self.sources and self.sources[0].given()
        return given[heading] if is_eager_frame(given) and heading in column_labels(given) else None

    def by_row(self, values: Any, count: int) -> NDArray[Any]:
        """A value for each row of the result: by pandas's index, and without the dropped rows."""
        reading = self.sources[0].reading if self.sources else None
        if reading and reading.kind == "pandas" and is_pandas(values):
            index = np.arange(count) if reading.index is None else reading.index
            if values.index.is_unique and (values.index.get_indexer(index) >= 0).all():
                return np.asarray(values.loc[index])
        if reading and reading.rows is not None and len(values) > max(count, reading.rows[-1]):
            return np.asarray(np.asarray(values)[reading.rows])
        return np.asarray(values)

    def name_of(self, index: int, at: int = 0) -> str:
        names, labels = self.column("name", at), self.column("label", at)
        name = str(index if names is None else names[index])
        return name if labels is None else f"{name} ({labels[index]})"
