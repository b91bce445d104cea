"""A frame's columns of lists, such as embeddings."""

from typing import Any

import numpy as np

from ._frames import NamedArray
from ._host import host_array
from ._ragged import Ragged, join
from ._table import Table


def rows_of_lists(table: Table, rows: Any) -> Any:
    """A row's list is a vector or a series. Several columns of lists are its channels."""
    parts = []
    for at in table.lists:
        column, place = table.column(at), f"column {table.headings[at]!r} of {table.name}"
        if rows is None and (missing := np.flatnonzero(column.is_null().to_numpy())).size:
            raise ValueError(
                f"{place} is missing in row {missing[0]}; `drop_missing` drops such rows"
            )
        parts.append(_flattened(place, column if rows is None else column[rows]))
    values, offsets = parts[0].values, parts[0].offsets
    if any(not np.array_equal(part.offsets, offsets) for part in parts):
        raise ValueError(
            f"the lists in a row of {table.name} differ in length; choose with `columns`"
        )
    if len(parts) > 1:
        headings = tuple(table.headings[at] for at in table.lists)
        values = NamedArray.of(np.column_stack([part.values for part in parts]), headings)
    if np.ptp(np.diff(offsets)) > 0:
        return Ragged(values, offsets)
    even = np.asarray(values).reshape(len(offsets) - 1, -1, *values.shape[1:])
    return NamedArray.of(even, values.headings) if isinstance(values, NamedArray) else even


def _flattened(place: str, column: Any) -> Ragged:
    native = column.to_native()
    if hasattr(native, "combine_chunks"):  # Arrow's lists lie end to end already
        lists = native.chunk(0) if native.num_chunks == 1 else native.combine_chunks()
        if not hasattr(lists.type.value_type, "value_type"):
            lengths = lists.value_lengths().to_numpy()
            values = host_array(place, lists.flatten().to_numpy(zero_copy_only=False))
            return Ragged(values, np.append(0, lengths.cumsum()))
    cells = column.to_numpy()
    if cells.ndim > 1:
        values = host_array(place, cells.reshape(-1, *cells.shape[2:]))
        return Ragged(values, np.arange(len(cells) + 1) * cells.shape[1])
    return join(place, list(cells), _numbers_of_cell, False, False)


def _numbers_of_cell(place: str, cell: Any) -> Any:
    is_nested = isinstance(cell, np.ndarray) and cell.dtype == object
    return host_array(place, cell.tolist() if is_nested else cell)
