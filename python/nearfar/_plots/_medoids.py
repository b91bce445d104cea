"""Drawings of medoids and silhouettes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from .._gpu import on_host
from .._labels import numbered
from .._medoids import Medoids, Silhouette
from .._options import takes_vectors
from ._inputs import Inputs, draw
from ._marks import colour, legend, some_rows
from ._points import draw_sizes, draw_table
from ._series import draw_clusters

_MOST_BARS, _MOST_NAMED = 2000, 20


@draw.register
def _(result: Medoids, inputs: Inputs, ax: Any, *, scores: bool = False) -> None:
    labels, medoids = on_host(result.labels), on_host(result.medoids).tolist()
    if scores:
        _draw_scores(ax, result.silhouettes, len(medoids))
        return
    measure = result.measure or {}
    ax.set_title(f"{len(medoids):,} medoid{'s' * (len(medoids) != 1)}")
    if takes_vectors(measure) and _draw_points(ax, inputs, labels, medoids, measure):
        return
    lines = None if measure.get("metric") == "precomputed" else inputs.members(0, medoids)
    if lines is None:
        draw_sizes(ax, labels, len(medoids))
        return
    if normalize := measure.get("normalize") == "z":
        lines = [(one - one.mean()) / (one.std() or 1) for one in lines]
    draw_clusters(ax, inputs, labels, lines, normalize)


def _draw_points(
    ax: Any, inputs: Inputs, labels: Any, medoids: list[int], measure: Mapping[str, Any]
) -> bool:
    """False unless the input is a table, and compared as it is."""
    rows = some_rows(len(labels))
    points = inputs.table(np.append(rows, medoids))
    if points is None or points.ndim != 2 or measure.get("normalize") or measure.get("derivative"):
        return False
    if measure["metric"] == "cosine":
        points = points / np.linalg.norm(points, axis=1, keepdims=True)
    draw_table(ax, points[: len(rows)], points[len(rows) :], labels[rows], "cluster", None)
    return True


def _draw_scores(ax: Any, scores: dict[int, float] | None, kept: int) -> None:
    if scores is None:
        raise ValueError("scores needs a range of k; give kmedoids a max_k")
    ax.plot(list(scores), list(scores.values()), marker=".")
    ax.plot(kept, scores[kept], marker="o", color="C3")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(title=f"The best k is {kept}", xlabel="k", ylabel="mean silhouette")


@draw.register
def _(result: Silhouette, inputs: Inputs, ax: Any) -> None:
    values, classes = on_host(result.values), numbered(result.labels)
    count = min(len(values), _MOST_BARS)
    ranks = np.arange(count) * len(values) // count
    rows = np.lexsort((-values, classes))[ranks]
    edges = np.append(ranks, len(values))
    starts = np.flatnonzero(np.diff(classes[rows], prepend=-1))
    areas = [
        ax.stairs(values[rows[first:end]], edges[first : end + 1], fill=True, color=colour(at))
        for at, (first, end) in enumerate(zip(starts, [*starts[1:], count], strict=True))
    ]
    ax.axhline(result.score, color="black", lw=1)
    if len(areas) <= _MOST_NAMED:
        legend(ax, areas, result.labels[rows[starts]].tolist(), "cluster")
    ax.set(xlabel="series, by cluster and then by silhouette", ylabel="silhouette")
    ax.set(title=f"Silhouettes, with a mean of {result.score:.3f}", xlim=(0, len(values)))
    ax.set_ylim(top=1)
