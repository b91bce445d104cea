"""The series of one call as the library takes them: channels last, in one order, and unpadded."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._frames import Columns, are_rising_times, headings_of, is_table
from ._gpu import gpu_of
from ._host import in_place, widened
from ._options import takes_vectors
from ._ragged import Ragged, is_list, join, not_a_collection, read_offsets, readable

_Value = TypeVar("_Value")


class SeriesReader:
    __slots__ = ("channels_first", "columns", "may_be_padded", "warps")

    def __init__(self, channels_first: bool | None, measure: Mapping[str, Any]) -> None:
        if channels_first is not None and not isinstance(channels_first, bool | np.bool_):
            raise TypeError(f"channels_first must be True or False, not {channels_first!r}")
        self.channels_first = channels_first
        self.columns = Columns()
        # Without warping, the rows may be a table's, where NaN is a missing value.
        self.may_be_padded = self.warps = not takes_vectors(measure)

    def series(self, name: str, data: Any, gaps: bool = False) -> Any:
        """An array of shape (length,) or (length, channels)."""
        values, _ = readable(name, data, gaps)
        if type(data) is not np.ndarray:
            values = self.by_name(name, data, values)
        return self.channels_last(name, values) if values.ndim == 2 else values

    def collection(self, name: str, data: Any) -> Any:
        """An array of shape (n, length) or (n, length, channels), or a Ragged."""
        if is_list(data) and headings_of(data) is None:
            joined = join(name, list(data), self.item, bool(self.channels_first), not self.warps)
            if joined.values.ndim == 2:
                lengths = np.diff(joined.offsets)
                self.check_list(name, lengths.min(), lengths.max(), joined.values.shape[1])
            return joined
        if isinstance(data, Ragged):
            values = data.values if self.warps else in_place(data.values)
            return Ragged(self.series(name, values), read_offsets(name, data.offsets))
        values, _ = readable(name, data if self.warps else in_place(data))
        if values.ndim not in (2, 3):
            raise not_a_collection(name, f"has shape {tuple(values.shape)}")
        if type(data) is not np.ndarray:
            values = self.by_name(name, data, values, rows=values.ndim == 2)
        return self.channels_last(name, values) if values.ndim == 3 else values

    def collections(self, X: Any, Y: Any) -> tuple[Any, Any]:
        """Y may be None."""
        if Y is None:
            return self.collection("X", X), None
        self.prefer_rising(X, Y)
        return self.collection("X", X), self.collection("Y", Y)

    def prefer_rising(self, X: Any, Y: Any) -> None:
        """X sets the order of the columns, unless only Y has its sample times in order."""
        if type(Y) is not np.ndarray:
            headings = headings_of(Y)
            if are_rising_times(headings) and not are_rising_times(headings_of(X)):
                self.columns = Columns("Y", headings)

    def item(self, name: str, data: Any) -> Any:
        """A series of a list. Whether the layout is in doubt depends on the whole list."""
        values, _ = readable(name, data if self.warps else widened(in_place(data)))
        if type(data) is not np.ndarray:
            values = self.by_name(name, data, values)
        return values.T if self.channels_first and values.ndim == 2 else values

    def by_name(self, name: str, data: Any, values: Any, rows: bool = False) -> Any:
        """The `values` of `data`, with the call's order of columns. `rows` are series."""
        headings = headings_of(data)
        if rows and is_table(headings):
            self.may_be_padded = False
        are_times = self.warps if rows else bool(self.channels_first)
        return self.columns.arrange(name, headings, values, are_times)

    def channels_last(self, name: str, values: Any) -> Any:
        """A view of an array that has an axis of channels."""
        if self.channels_first:
            if not hasattr(values, "swapaxes"):  # Dask's, with array.query-planning
                return values.transpose((*range(values.ndim - 2), -1, -2))
            return values.swapaxes(-1, -2)
        samples, channels = values.shape[-2:]
        if self.channels_first is None and channels > samples > 0:
            raise _layout_in_doubt(f"{name} has shape {tuple(values.shape)}", samples, channels)
        return values

    def check_list(self, name: str, shortest: int, longest: int, channels: int) -> None:
        """Series share their channels, so an axis that differs among them is time."""
        if self.channels_first is None and channels > shortest == longest:
            shapes = f"the series of {name} have shape ({longest}, {channels})"
            raise _layout_in_doubt(shapes, longest, channels)

    def run(self, job: Callable[..., _Value], *inputs: Any, single: bool = False) -> _Value:
        """job(*inputs), for collections or `single` series.

        The library refuses NaN before any work. Padding is sought only then, so that clean input
        costs no further pass, and on a GPU no further wait.
        """
        try:
            return job(*inputs)
        except ValueError:
            shorter = [self.unpadded(data, single) for data in inputs]
            if all(new is old for new, old in zip(shorter, inputs, strict=True)):
                raise
        return job(*shorter)

    def unpadded(self, data: Any, single: bool = False) -> Any:
        """Without the samples at the end of each series that are NaN in all channels."""
        if data is None or not self.may_be_padded:
            return data
        if not single:
            return _unpadded_collection(data)
        if data.ndim not in (1, 2):
            return data
        values = np.flatnonzero(~_are_nan(data, data.ndim == 2))
        return data[: values[-1] + 1] if len(values) and values[-1] + 1 < len(data) else data

    def as_given(self, series: Any) -> Any:
        """Series that the library made, as an array or a list, in the layout of the inputs."""
        if isinstance(series, list):
            turned = (one.T if self.channels_first and one.ndim == 2 else one for one in series)
            return list(map(self.columns.attach, turned))
        is_turned = self.channels_first and series.ndim == 3
        return self.columns.attach(series.swapaxes(1, 2) if is_turned else series)


def _layout_in_doubt(shapes: str, samples: int, channels: int) -> ValueError:
    return ValueError(
        f"{shapes}, which is more channels ({channels}) than samples ({samples}); pass "
        "channels_first=True if channels come before time, as in aeon, sktime, librosa and STUMPY, "
        "or channels_first=False if they do come last"
    )


def _are_nan(values: Any, has_channels: bool) -> NDArray[np.bool_]:
    """For each sample, on the host."""
    found = values != values  # np.isnan does not take PyTorch's tensors
    found = found.all(-1) if has_channels else found
    gpu = gpu_of(found)
    return np.asarray(found) if gpu is None else gpu.download(found)


def _unpadded_collection(data: Any) -> Any:
    if isinstance(data, Ragged):
        values, offsets, axes = data.values, data.offsets, 1
        if values.ndim not in (1, 2) or offsets[0] < 0 or offsets[-1] > len(values):
            return data
    else:
        values, offsets, axes = data, np.arange(len(data) + 1) * data.shape[1], 2
    lengths = np.diff(offsets)
    if len(lengths) == 0 or lengths.min() < 1:
        return data
    has_channels = values.ndim > axes
    lasts = values[:, -1] if axes == 2 else values[(offsets[1:] - 1).tolist()]
    ends_in_nan = _are_nan(lasts, has_channels)
    if not ends_in_nan.any():
        return data

    missing = _are_nan(values, has_channels)
    flat = missing.reshape(-1)
    runs = np.flatnonzero(np.concatenate([[True], flat[1:] & ~flat[:-1]]))  # where NaN starts
    stops = runs[np.searchsorted(runs, offsets[1:]) - 1]
    # A series of NaN alone stays whole, for the library to name.
    kept = np.where(ends_in_nan & (stops > offsets[:-1]), stops - offsets[:-1], lengths)
    if (kept == lengths).all():
        return data
    taken = np.zeros(flat.shape, np.bool_)
    spans = np.column_stack([kept, lengths - kept]).ravel()
    taken[offsets[0] : offsets[-1]] = np.tile([True, False], len(kept)).repeat(spans)
    mask, gpu = taken.reshape(missing.shape), gpu_of(values)
    return Ragged(values[gpu.upload(mask) if gpu else mask], np.append(0, kept.cumsum()))
