"""The README's chart. Plain SVG, so that the same figures always give the same file."""

import math
from collections.abc import Mapping, Sequence
from html import escape

COLOURS = ("#0072b2", "#e69f00", "#009e73")
WIDTH, LEFT, RIGHT, TOP, BAR, GAP = 820, 270, 150, 58, 15, 13
TICKS = (0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


def _text(x: float, y: float, words: str, anchor: str = "start", size: int = 13) -> str:
    placing = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {placing} font-size="{size}">{escape(words)}</text>'


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return (
        f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" fill="{colour}"/>'
    )


def bar_chart(bars: Mapping[str, Mapping[str, tuple[float, str]]], machines: Sequence[str]) -> str:
    """A bar is a ratio and its peer, by work and machine. Bars start at 1, on a log scale."""
    ratios = [1, *(ratio for group in bars.values() for ratio, _ in group.values())]
    least, most = min(ratios), max(ratios)
    bottom = TOP + sum(BAR * len(group) + GAP for group in bars.values())

    def place(ratio: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * math.log(ratio / least) / math.log(most / least)

    parts = [_box(0, 0, WIDTH, bottom + 26, "white")]
    parts.append(_text(LEFT, 22, "Times as fast as the fastest peer on the same hardware", size=15))
    for at, machine in enumerate(machines):
        parts += [
            _box(LEFT + 100 * at, 34, 11, 11, COLOURS[at]),
            _text(LEFT + 100 * at + 16, 44, machine),
        ]
    for tick in (tick for tick in TICKS if least <= tick <= most):
        parts.append(
            _box(place(tick), TOP - 4, 1, bottom - TOP, "#555" if tick == 1 else "#e4e4e4")
        )
        parts.append(_text(place(tick), bottom + 12, f"{tick:g}", "middle"))
    y = TOP
    for work, group in bars.items():
        parts.append(_text(LEFT - 10, y + BAR * len(group) / 2 + 4, work, "end"))
        for machine, (ratio, peer) in group.items():
            start, end = sorted([place(1), place(ratio)])
            parts.append(_box(start, y, end - start, BAR - 2, COLOURS[machines.index(machine)]))
            parts.append(
                _text(end + 5, y + BAR - 4, f"{ratio:.{int(ratio < 10)}f} ({peer})", size=11)
            )
            y += BAR
        y += GAP
    form = f'viewBox="0 0 {WIDTH} {bottom + 26}" font-family="sans-serif"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {form}>'
    return "\n".join([opening, *parts, "</svg>\n"])
