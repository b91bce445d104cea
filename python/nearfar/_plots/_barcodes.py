"""Drawings of kits and of reads."""

from collections import Counter
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from .._kits import BLANK, Calls, Kit, Review, Simulation
from ._inputs import Inputs, draw
from ._marks import GREY, colour, legend, mark_windows, plain, trace

_MOST_NAMES = 48


def _name_ticks(axis: Any, names: list[str], most: int, **style: Any) -> None:
    shown = range(0, len(names), -(-len(names) // most))
    axis.set_ticks(shown, [plain(names[at]) for at in shown], fontsize="small", **style)


@draw.register
def _(result: Kit, inputs: Inputs, ax: Any) -> None:
    if result.levels is None:
        raise ValueError("this kit has no expected signals; plot what barcodes.check returns")
    image = ax.imshow(result.levels, aspect="auto", interpolation="nearest")
    ax.figure.colorbar(image, ax=ax).set_label("level, in deviations")
    _name_ticks(ax.yaxis, result.names, _MOST_NAMES // 2)
    ax.set(title=f"The expected signals of {len(result.names):,} barcodes", xlabel="k-mer")


@draw.register
def _(result: Review, inputs: Inputs, ax: Any, *, closest: bool = False) -> None:
    if closest:
        pair = zip(result.closest_levels, ("0.1", colour(1)), strict=True)
        lines = [ax.stairs(levels, baseline=None, color=ink, lw=1.5) for levels, ink in pair]
        legend(ax, lines, [result.names[at] for at in result.closest_pair])
        ax.set(xlabel="k-mer", ylabel="expected level, in deviations")
        ax.set_title(f"The closest pair, at a distance of {result.distances.min():.3g}")
        return
    both = [result.distances, result.random_distances]
    bins = np.linspace(0, 1.05 * max(map(np.max, both)) + 0.01, 41)
    bars = ax.hist(both, bins, color=[colour(0), "0.65"])[2]
    errors = {"this kit": result.error, "a random kit": result.random_error}
    texts = [f"{kit}: {100 * error:.2g}% misread" for kit, error in errors.items()]
    legend(ax, [group[0] for group in bars], texts, "In simulation")
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="distance to the nearest expected signal", ylabel="barcodes")
    ax.set_title(f"{len(result.names):,} barcodes, beside a random kit")


def _show_read(ax: Any, signal: NDArray[Any], first: int, stop: int) -> None:
    """In pieces, which `trace` draws as lines."""
    stop = min(stop, len(signal))
    for start in range(first, stop, 1500):
        places = np.arange(start, min(start + 1501, stop))
        trace(ax, places, signal[places])
    ax.set(xlabel="sample", ylabel="current")
    ax.margins(x=0)


@draw.register
def _(result: Simulation, inputs: Inputs, ax: Any, *, read: int = 0) -> None:
    barcode = result.barcodes[read]
    other = "no barcode" if barcode == BLANK else "a barcode from outside the kit"
    _show_read(ax, result.signals[read], 0, 4096)
    name = plain(result.names[barcode]) if barcode >= 0 else other
    ax.set_title(f"The start of simulated read {read}, with {name}")


def _show_call(result: Calls, inputs: Inputs, ax: Any, read: int) -> None:
    barcode, start, end = result.barcodes[read], result.starts[read], result.ends[read]
    if (found := inputs.members(0, [read])) is None:
        raise ValueError("the signals of this result are gone; pass them to plot")
    if barcode < 0:
        _show_read(ax, found[0], 0, 4096)
        ax.set_title(f"The start of read {read}: {result.reasons[read]}")
        return
    _show_read(ax, found[0], max(0, start - 2 * (end - start)), end + 2 * (end - start))
    span = mark_windows(ax, np.arange(end), [start], end - start, colour(0))
    legend(ax, [span], [result.names[barcode]])
    score, margin = result.scores[read], result.margins[read]
    ax.set_title(f"Read {read}, with a score of {score:.3g} and a margin of {margin:.3g}")


@draw.register
def _(result: Calls, inputs: Inputs, ax: Any, *, read: int | None = None) -> None:
    if read is not None:
        _show_call(result, inputs, ax, read)
        return
    counts, total = result.counts, len(result.barcodes)
    edges = np.arange(len(counts) + 1) - 0.5
    if len(counts) <= 4 * _MOST_NAMES:
        ax.bar(range(len(counts)), counts, color=colour(0))
    else:
        ax.stairs(counts, edges, fill=True, color=colour(0), lw=0.5, edgecolor=colour(0))
    _name_ticks(ax.xaxis, result.names, _MOST_NAMES, rotation=90)
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlim=edges[[0, -1]], ylim=(0, None), ylabel="reads")
    ax.set_title(f"{counts.sum():,} of {total:,} reads, by barcode")
    if reasons := Counter(result.reasons[result.barcodes < 0]).most_common():
        blanks = [ax.plot([], [], " ", color=GREY)[0] for _ in reasons]
        legend(ax, blanks, [f"{reason}: {count:,}" for reason, count in reasons], "Unclassified")
