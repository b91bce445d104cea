"""Drawings of series."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from .._dtw import Alignment, Neighbors
from .._gpu import on_host
from .._search import Matches
from ._inputs import Inputs, Series, draw
from ._marks import (
    GREY,
    colour,
    label_places,
    label_windows,
    legend,
    mark_windows,
    places_of,
    plain,
    some_rows,
    trace,
)


def channel_of(series: Series, channel: int | str, ax: Any) -> Any:
    """Its values. The axes get its heading."""
    headings = list(series.headings or ())
    at = headings.index(channel) if channel in headings else channel
    if not isinstance(at, int) or not 0 <= at < series.values.shape[1]:
        raise ValueError(
            f"channel is {channel!r}, but the series has {headings or series.values.shape[1]}"
        )
    ax.set_ylabel(plain(headings[at]) if headings else "")
    return series.values[:, at]


@draw.register
def _(result: Alignment, inputs: Inputs, ax: Any, *, channel: int | str = 0) -> None:
    path, first, second = on_host(result.path), inputs.series(0), inputs.series(-1)
    ax.set_title(f"Alignment, at a distance of {result.distance:.4g}")
    if first is None or second is None:
        ax.plot(path[:, 1], path[:, 0])
        ax.set(xlabel="position in y", ylabel="position in x")
        return
    y, x = channel_of(second, channel, ax), channel_of(first, channel, ax)
    x = x - np.nanmin(x) + np.nanmax(y) + 0.5 * (np.nanmax(y) - np.nanmin(y) or 1)  # above y
    path = path + result.offset
    i, j = path[np.linspace(0, len(path) - 1, min(len(path), 80)).astype(int)].T
    links = np.stack([np.column_stack([i, x[i]]), np.column_stack([j, y[j]])], axis=1)
    ax.add_collection(LineCollection(list(links), colors="0.75", linewidths=0.6))
    lines = [trace(ax, np.arange(len(one)), one, colour(at)) for at, one in enumerate((x, y))]
    legend(ax, lines, ["x, raised", "y"])
    ax.set(xlabel="position", yticks=[])


@draw.register
def _(result: Neighbors, inputs: Inputs, ax: Any, *, query: int | None = None) -> None:
    distances = on_host(result.distances)
    if query is None:
        ranks = sorted({0, distances.shape[1] - 1})
        edges = np.histogram_bin_edges(distances[:, ranks], min(60, 5 + len(distances) // 5))
        bars = [ax.hist(distances[:, rank], edges, alpha=0.6)[2][0] for rank in ranks]
        legend(ax, bars, [f"rank {rank}" for rank in ranks])
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
        ax.set(title="Distances to the neighbours", xlabel="distance", ylabel="queries")
        return
    nearest = on_host(result.indices)[query, :9].tolist()
    own, others = inputs.members(0, [query]), inputs.members(-1, nearest)
    if own is None or others is None:
        raise ValueError("the series of this result are gone; pass them to plot")
    lines = [ax.plot(one, color=colour(at), lw=1)[0] for at, one in enumerate(others)]
    texts = [
        f"{inputs.name_of(at, -1)}: {apart:.3g}"
        for at, apart in zip(nearest, distances[query], strict=False)
    ]
    legend(ax, [ax.plot(own[0], color="black", lw=2)[0], *lines], ["query", *texts])
    ax.set(title=f"The neighbours of {plain(inputs.name_of(query))}", xlabel="position")


@draw.register
def _(result: Matches, inputs: Inputs, ax: Any, *, channel: int | str = 0) -> None:
    series, starts = inputs.needed_series(-1), on_host(result.positions).tolist()
    places, length = places_of(series), inputs.sources[0].length if inputs.sources else 1
    values = channel_of(series, channel, ax)
    trace(ax, places, values, GREY)
    mark_windows(ax, places, starts[:200], length, "C3")
    label_windows(ax, places, [(start, str(rank), "C3") for rank, start in enumerate(starts[:20])])
    label_places(ax, places, series.times is not None)
    shown = "; the best 200 are marked" * (len(starts) > 200)
    ax.set_title(f"{len(starts):,} match{'es' * (len(starts) != 1)}, by rank{shown}", pad=26)


def draw_clusters(
    ax: Any, inputs: Inputs, labels: Any, centers: list[Any], normalize: bool
) -> None:
    """Centres over some of their members."""
    picks = some_rows(len(labels), 200)
    for label, member in zip(labels[picks], inputs.members(0, picks.tolist()) or (), strict=False):
        shown = (member - member.mean()) / (member.std() or 1) if normalize else member
        ax.plot(shown, color=colour(label), lw=0.5, alpha=0.15)
    lines = [
        ax.plot(center, color=colour(at), lw=2, zorder=3)[0] for at, center in enumerate(centers)
    ]
    sizes = np.bincount(labels, minlength=len(centers))
    if len(centers) <= 20:
        legend(ax, lines, [f"{at}: {size:,}" for at, size in enumerate(sizes)], "cluster: size")
    ax.set_xlabel("position")
