"""Drawings of rows as points, and of matrices."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from .._embed import Embedding
from .._frames import headings_of
from .._gpu import on_host
from .._kmeans import Clustering
from .._pairs import Pairs
from .._paths import Paths
from .._pca import PrincipalComponents, pca
from .._sample import Selection
from ._inputs import Inputs, draw
from ._marks import classes_for, plain, scatter, some_rows
from ._series import draw_clusters


def _title(ax: Any, what: str, shown: int, count: int) -> None:
    ax.set_title(what + f"; {shown:,} of {count:,} are drawn" * (shown < count))


def _map(
    ax: Any, inputs: Inputs, what: str, places: Any, names: list[str], color: Any, labels: Any
) -> None:
    """A single dimension goes against the row's number."""
    rows = some_rows(len(places))
    classes, title = classes_for(inputs, color, labels, len(places))
    points = on_host(places)[rows, :2]
    if points.shape[1] == 1:
        points, names = np.column_stack([points, rows]), [names[0], "row"]
    else:
        ax.set_aspect("equal", "datalim")
    scatter(ax, points, None if classes is None else classes[rows], title)
    ax.set(xlabel=names[0], ylabel=names[1])
    _title(ax, what, len(rows), len(places))


@draw.register
def _(result: PrincipalComponents, inputs: Inputs, ax: Any, *, color: Any = None) -> None:
    shares = on_host(result.variance_ratios)[:2]
    names = [f"pc{at}: {share:.0%} of the variance" for at, share in enumerate(shares)]
    _map(ax, inputs, "Principal components", result.scores, names, color, None)


@draw.register
def _(result: Embedding, inputs: Inputs, ax: Any, *, color: Any = None) -> None:
    labels = None if result.labels is None else on_host(result.labels)
    _map(ax, inputs, "Map", result.coordinates, ["dim0", "dim1"], color, labels)


def draw_sizes(ax: Any, labels: Any, count: int) -> None:
    ax.bar(np.arange(count), np.bincount(labels, minlength=count))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="cluster", ylabel="size")


def draw_table(ax: Any, table: Any, centers: Any, classes: Any, title: Any, names: Any) -> None:
    """Rows and centres: as they are if they have two columns, or else along two components."""
    if table.shape[1] > 2 and len(table) > 1:
        fitted = pca(table.astype(np.float64), k=2, device="cpu")
        table, centers, names = fitted.scores, fitted.transform(centers), ["pc0", "pc1"]
        ax.set_aspect("equal", "datalim")
    if table.shape[1] == 1:
        table, centers = (np.column_stack([one, np.zeros(len(one))]) for one in (table, centers))
        ax.set_yticks([])
    scatter(ax, table[:, :2], classes, title)
    ax.scatter(*centers[:, :2].T, marker="x", color="black", s=max(8, 50 - len(centers) / 4))
    for set_label, name in zip((ax.set_xlabel, ax.set_ylabel), names or (), strict=False):
        set_label(plain(name))


@draw.register
def _(result: Clustering, inputs: Inputs, ax: Any, *, color: Any = None) -> None:
    labels, measure, count = on_host(result.labels), result.measure or {}, len(result.centers)
    ax.set_title(what := f"{count:,} clusters")
    if measure.get("metric") == "dtw":
        turned, centers = measure.get("channels_first"), map(on_host, result.centers)
        lines = [one if one.ndim == 1 else one[0] if turned else one[:, 0] for one in centers]
        draw_clusters(ax, inputs, labels, lines, measure.get("normalize") == "z")
        if np.ndim(first := on_host(result.centers[0])) > 1 and min(first.shape) > 1:
            ax.set_ylabel("the first channel")
        return
    rows = some_rows(len(labels))
    if (table := inputs.table(rows)) is None:
        draw_sizes(ax, labels, count)
        return
    points = [table, on_host(result.centers)]
    if measure.get("metric") == "cosine":
        points = [one / np.linalg.norm(one, axis=1, keepdims=True) for one in points]
    if result.scale is not None and table.shape[1] > 2:
        points = [one / on_host(result.scale) for one in points]
    classes, title = classes_for(inputs, color, labels, len(labels))
    draw_table(ax, points[0], points[1], classes[rows], title, headings_of(result.centers))
    _title(ax, what, len(rows), len(labels))


@draw.register
def _(result: Selection, inputs: Inputs, ax: Any) -> None:
    clouds = np.atleast_2d(on_host(result.distances))[:50]
    marker = "." if clouds.shape[1] <= 100 else None
    ax.plot(np.where(np.isfinite(clouds), clouds, np.nan).T, color="C0", marker=marker, lw=1)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(title="The distance that won each pick", xlabel="pick", ylabel="distance")
    ax.set_ylim(bottom=min(0, ax.get_ylim()[0]))


@draw.register
def _(result: Pairs, inputs: Inputs, ax: Any) -> None:
    count = len(result.distances)
    rows = some_rows(count)
    first, second, apart = (
        on_host(one)[rows] for one in (result.first, result.second, result.distances)
    )
    size = float(np.clip((250 / max(result.shape)) ** 2, 3, 100))
    dots = ax.scatter(second, first, c=apart, s=size, marker="s", linewidths=0)
    ax.figure.colorbar(dots, ax=ax, label="distance")
    ax.set(xlim=(-0.5, result.shape[1] - 0.5), ylim=(result.shape[0] - 0.5, -0.5))
    for axis, name in (ax.xaxis, "second"), (ax.yaxis, "first"):
        axis.set(major_locator=MaxNLocator(integer=True), label_text=name)
    _title(ax, f"{count:,} pair{'s' * (count != 1)}", len(rows), count)


@draw.register
def _(result: Paths, inputs: Inputs, ax: Any) -> None:
    height, width = result.distances.shape
    shown = on_host(result.distances[:: -(-height // 1000), :: -(-width // 1000)])
    image = ax.imshow(
        shown,
        aspect="auto",
        interpolation="nearest",
        extent=(-0.5, width - 0.5, height - 0.5, -0.5),
    )
    ax.figure.colorbar(
        image, ax=ax, label="distance" + "; white for no path" * bool(np.isinf(shown).any())
    )
    names = result.nodes
    for axis, listed, count in (
        (ax.xaxis, result.targets, width),
        (ax.yaxis, result.sources, height),
    ):
        ticks = range(0, count, -(-count // 20))
        nodes = ticks if listed is None else listed[list(ticks)]
        axis.set_ticks(ticks, [plain(names[node] if names else node) for node in nodes])
    ax.tick_params("x", labelrotation=90 if result.nodes else 0)
    ax.set(title="Shortest paths", xlabel="to", ylabel="from")
