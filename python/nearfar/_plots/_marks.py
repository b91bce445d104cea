"""What several drawings share."""

from collections.abc import Sequence
from typing import Any

import matplotlib.dates
import numpy as np
from numpy.typing import NDArray

from ._inputs import Inputs, Series

GREY, MOST_POINTS = "0.45", 20_000
_MOST_CLASSES, _STRIPS = 20, 250


def plain(text: Any) -> str:
    """Users' text, which matplotlib must not take for a formula."""
    shown = "".join(mark if mark.isprintable() else repr(mark)[1:-1] for mark in str(text))
    return (shown if len(shown) <= 40 else shown[:39] + "…").replace("$", r"\$")


def colour(number: int) -> Any:
    return matplotlib.colormaps["tab20"](2 * number % 20 + number // 10 % 2)


def legend(ax: Any, handles: Sequence[Any], texts: Sequence[Any], title: Any = None) -> None:
    """Beside the axes, where it hides nothing."""
    key = ax.legend(
        handles, [" "] * len(handles), loc="upper left", bbox_to_anchor=(1, 1), frameon=False
    )
    key.set_title(None if title is None else plain(title))
    for shown, text in zip(key.get_texts(), texts, strict=True):
        shown.set_text(plain(text))


def some_rows(count: int, most: int = MOST_POINTS) -> NDArray[np.int64]:
    """All, or a repeatable sample."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def classes_for(inputs: Inputs, color: Any, default: Any, count: int) -> tuple[Any, Any]:
    """The values to colour by, and their title. `color` names a column, or has the values."""
    title = color if isinstance(color, str) else None
    if title is not None:
        if (cells := inputs.column(title)) is not None:
            return cells, title
        if (color := inputs.own_column(title)) is None:
            raise ValueError(f"color is {title!r}, but the input has no such column")
    if color is not None:
        if len(values := inputs.by_row(color, count)) != count:
            raise ValueError(f"color has {len(color)} values, but there are {count} points")
        return values, title
    return (inputs.column("label"), "label") if default is None else (default, "cluster")


def scatter(ax: Any, points: NDArray[Any], classes: Any, title: Any) -> None:
    size = float(np.clip(12_000 / len(points), 2, 24))
    style = {"s": size, "linewidths": 0, "alpha": 0.8}
    if classes is None:
        ax.scatter(*points.T, **style)
        return
    is_number = classes.dtype.kind in "iuf"
    kinds, numbers = np.unique(classes if is_number else classes.astype(str), return_inverse=True)
    if len(kinds) > _MOST_CLASSES and is_number and title != "cluster":
        bar = ax.figure.colorbar(ax.scatter(*points.T, c=classes, **style), ax=ax)
        bar.set_label(plain(title or ""))
        return
    ax.scatter(*points.T, c=np.array([colour(at) for at in range(len(kinds))])[numbers], **style)
    if len(kinds) <= _MOST_CLASSES:
        dots = [ax.scatter([], [], color=colour(at), s=24) for at in range(len(kinds))]
        legend(ax, dots, kinds.tolist(), title)


def places_of(series: Series) -> NDArray[Any]:
    return np.arange(len(series.values)) if series.times is None else series.times


def label_places(ax: Any, places: NDArray[Any], are_times: bool) -> None:
    if places.dtype.kind == "M":
        formatter: Any = matplotlib.dates.ConciseDateFormatter
        locator = ax.xaxis.get_major_locator()
        ax.xaxis.set_major_formatter(formatter(locator))
    else:
        ax.set_xlabel("time" if are_times else "position")
    ax.margins(x=0)


def _broken(places: NDArray[Any], *lines: NDArray[Any]) -> list[NDArray[Any]]:
    """With NaN where the recording pauses, so that no line bridges the pause."""
    steps = np.diff(places)
    ends = np.flatnonzero(steps > 20 * np.sort(steps)[len(steps) // 2 :][:1]) + 1
    if not 0 < len(ends) < len(steps) / 10:
        return [places, *lines]
    return [np.insert(places, ends, places[ends]), *(np.insert(one, ends, np.nan) for one in lines)]


def _strokes(values: NDArray[Any]) -> float:
    """How many times a line through them would cross their range."""
    halves = values[np.isfinite(values)].astype(float) / 2
    span = np.ptp(halves) if len(halves) else 0
    return float(np.abs(np.diff(halves) / span).sum()) if span else 0


def trace(ax: Any, places: NDArray[Any], values: NDArray[Any], color: Any = GREY) -> Any:
    """A line; or for more turns than a picture has room for, strips: their range in a light
    tone, and their mean. A line through them all would be a solid bar."""
    if len(values) <= 8 * _STRIPS or (len(values) <= 5 * MOST_POINTS and _strokes(values) < 300):
        shown = _broken(places, np.where(np.isfinite(values), values, np.nan))
        return ax.plot(*shown, color=color, lw=0.8)[0]
    starts = np.arange(_STRIPS) * len(values) // _STRIPS
    finite = np.isfinite(values)
    values = values if finite.all() else np.where(finite, values, np.nan)
    counts = np.add.reduceat(finite, starts, dtype=np.int64)
    means = np.add.reduceat(np.where(finite, values, 0), starts, dtype=np.float64) / np.where(
        counts, counts, np.nan
    )
    middles = places[starts + len(values) // _STRIPS // 2]
    least, most = (ends.reduceat(values, starts).astype(float) for ends in (np.fmin, np.fmax))
    middles, least, most, means = _broken(middles, least, most, means)
    ax.fill_between(middles, least, most, color=color, alpha=0.25, lw=0)
    return ax.plot(middles, means, color=color, lw=0.8)[0]


def mark_windows(
    ax: Any, places: NDArray[Any], starts: Sequence[int], length: int, color: Any
) -> Any:
    """Each is at least a line wide, however long the recording."""
    span = None
    for start in starts:
        ends = places[start], places[min(start + length, len(places)) - 1]
        span = ax.axvspan(*ends, color=color, alpha=0.3, lw=1)
    return span


def label_windows(ax: Any, places: NDArray[Any], labels: Sequence[tuple[int, str, Any]]) -> None:
    """Writes the first few (start, text, colour) in two rows above the axes, as room allows."""
    ends = places[[0, -1, *(start for start, _, _ in labels[:20])]]
    shares = (ends[2:] - ends[0]) / (ends[1] - ends[0]) if ends[1] > ends[0] else np.zeros(20)
    rows: tuple[list[tuple[float, int]], ...] = [], []
    where = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points", "ha": "center"}
    for share, (start, text, color) in zip(shares, labels[:20], strict=False):
        for row, taken in enumerate(rows):
            if all(abs(share - at) > 0.009 * (len(text) + size) + 0.005 for at, size in taken):
                taken.append((share, len(text)))
                ax.annotate(text, (places[start], 1), (0, 2 + 11 * row), color=color, **where)
                break
