"""A recording above its matrix profile, with motifs and discords marked, and each enlarged."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.gridspec import GridSpec
from numpy.typing import NDArray

from .. import _matrix_profile
from .._gpu import on_host
from .._matrix_profile import Discords, MatrixProfile, Motif, Motifs
from ._inputs import Inputs, Series, draw, series_of
from ._marks import GREY, label_places, label_windows, mark_windows, places_of, trace
from ._series import channel_of

WITH_PANELS = (MatrixProfile, Motif, Motifs, Discords)
_MOTIF_COLOURS, _DISCORD_COLOUR = ("C0", "C2", "C4", "C9", "C8"), "C3"
_MOST_MARKED, _MOST_ENLARGED, _MOST_OVERLAID = 200, 6, 10


class _Finding(NamedTuple):
    name: str
    colour: str
    starts: list[int]  # of the windows to mark
    neighbor: int | None  # of a discord
    distance: float
    normalize: object


def _of_motifs(motifs: Sequence[Motif]) -> list[_Finding]:
    return [
        _Finding(
            f"M{at}",
            _MOTIF_COLOURS[at % len(_MOTIF_COLOURS)],
            one.positions[:_MOST_MARKED].tolist(),
            None,
            float(one.distances[1]),
            one._normalize,
        )
        for at, one in enumerate(motifs[:_MOST_MARKED])
    ]


def _of_discords(found: Discords) -> list[_Finding]:
    parts = found.positions, found.neighbors, found.distances
    rows = zip(*(part[:_MOST_MARKED].tolist() for part in parts), strict=True)
    return [
        _Finding(f"D{at}", _DISCORD_COLOUR, [start], neighbor, distance, found._normalize)
        for at, (start, neighbor, distance) in enumerate(rows)
    ]


def _split(ax: Any, heights: Sequence[float]) -> Any:
    """A grid of rows in the place of `ax`, which becomes the first."""
    place, box = ax.get_subplotspec(), ax.get_position()
    place = place or GridSpec(1, 1, ax.figure, *box.extents)[0]
    grid = place.subgridspec(len(heights), 1, height_ratios=heights)
    ax.set_subplotspec(grid[0])
    return grid


def _normalized(window: NDArray[Any], normalize: object) -> Any:
    if normalize not in ("z", "mean"):
        return window
    window = window - window[0].astype(np.float64)
    window = window - window.mean()
    return window / (window.std() or 1) if normalize == "z" else window


def _place_name(series: Series, start: int) -> str:
    if series.times is None:
        return f"{start:,}"
    time = series.times[start]
    is_date = time.dtype.kind == "M"
    return np.datetime_as_string(time, "auto").replace("T", "\n") if is_date else f"{time:.10g}"


def _enlarge(tile: Any, finding: _Finding, windows: Sequence[NDArray[Any]], place: str) -> None:
    for rank, window in reversed(list(enumerate(windows))):
        is_neighbor = rank > 0 and finding.neighbor is not None
        style = {"lw": 1.3} if rank < 2 else {"lw": 0.7, "alpha": 0.35}
        tile.plot(window, color="0.6" if is_neighbor else finding.colour, **style)
    tile.set_title(f"{finding.name}: {place}", fontsize="small", color=finding.colour)
    tile.set_xlabel(f"distance {finding.distance:.3g}", fontsize="small")
    tile.tick_params(labelsize="x-small")
    tile.margins(x=0)


def _draw(
    ax: Any,
    series: Series,
    profile: MatrixProfile | None,
    groups: Sequence[list[_Finding]],
    m: int,
    channel: int | str,
) -> None:
    """The discords, if any, are the last of `groups`."""
    groups = [group for group in groups if group]
    enlarged = [one for group in groups for one in group[: _MOST_ENLARGED // len(groups)]]
    grid = _split(ax, [3] + [2] * (profile is not None) + [2] * bool(enlarged))
    places, values = places_of(series), channel_of(series, channel, ax)
    trace(ax, places, values, GREY)
    panels = [ax]
    if profile is not None:
        nearest = on_host(profile.distances).reshape(len(profile.distances), -1)[:, 0]
        panels.append(ax.figure.add_subplot(grid[1], sharex=ax, ylabel="distance"))
        trace(panels[-1], places[: len(nearest)], nearest, "black")
        panels[-1].set_ylim(bottom=0)
        ax.tick_params(labelbottom=False)
    findings = [one for group in reversed(groups) for one in group]
    for panel in panels:
        panel.margins(x=0)
        for one in findings:
            mark_windows(panel, places, one.starts, m, one.colour)
    named = [(start, one.name, one.colour) for one in findings for start in one.starts[:2]]
    label_windows(ax, places, named)
    label_places(panels[-1], places, series.times is not None)

    other = None if profile is None else profile._join.other
    candidates = values
    if other is not None:
        candidates = channel_of(series._replace(values=other.reshape(len(other), -1)), channel, ax)
    tiles = grid[-1].subgridspec(1, max(1, len(enlarged)))
    for at, one in enumerate(enlarged):
        windows = [values[start : start + m] for start in one.starts[:_MOST_OVERLAID]]
        windows += [] if one.neighbor is None else [candidates[one.neighbor :][:m]]
        shown = [_normalized(window, one.normalize) for window in windows]
        _enlarge(ax.figure.add_subplot(tiles[at]), one, shown, _place_name(series, one.starts[0]))


def _title(ax: Any, subject: str, m: int, has_discords: bool) -> None:
    key = "; grey is a discord's nearest neighbour" * has_discords
    ax.set_title(f"{subject} of {m:,} samples{key}", pad=26, fontsize="medium")


@draw.register
def _(
    result: MatrixProfile,
    inputs: Inputs,
    ax: Any,
    *,
    motifs: int = 3,
    discords: int = 3,
    channel: int | str = 0,
) -> None:
    groups = []
    if motifs and result._join.has_motifs:
        groups.append(_of_motifs(_matrix_profile.motifs(result, count=motifs, matches=2)))
    if discords:
        groups.append(_of_discords(_matrix_profile.discords(result, count=discords)))
    _draw(ax, series_of(result), result, groups, result.m, channel)
    _title(ax, "Matrix profile, with windows", result.m, bool(discords))


@draw.register
def _(result: Discords, inputs: Inputs, ax: Any, *, channel: int | str = 0) -> None:
    profile = inputs.profile()
    if profile is None and len(inputs.sources) > 1:
        raise ValueError("the profile of this join is gone; pass it to plot")
    series = inputs.needed_series(0) if profile is None else series_of(profile)
    _draw(ax, series, profile, [_of_discords(result)], result.m, channel)
    _title(ax, "Discords", result.m, len(result.positions) > 0)


@draw.register
def _(result: Motifs, inputs: Inputs, ax: Any, *, channel: int | str = 0) -> None:
    m = result[0].m if result else 0
    _draw(ax, inputs.needed_series(0), inputs.profile(), [_of_motifs(result)], m, channel)
    if result:
        _title(ax, "Motifs", m, False)
    else:
        ax.set_title("No motif")


@draw.register
def _(result: Motif, inputs: Inputs, ax: Any, *, channel: int | str = 0) -> None:
    finding = _of_motifs([result])[0]._replace(name="M")
    _draw(ax, inputs.needed_series(0), inputs.profile(), [[finding]], result.m, channel)
    _title(ax, "A motif", result.m, False)
