"""Writes docs/benchmarks.md, and the README's table and chart, from page.toml and results/."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import results
from chart import bar_chart
from results import RATES, figure_text

HERE = Path(__file__).resolve().parent
LAYOUT = tomllib.loads((HERE / "page.toml").read_text())
NOISE, LEAST_MS = 1.05, 1
SECONDS = {"s": 1, "ms": 1e-3, "us": 1e-6}
UNITS = {"% ok": "%", "%": "%", "found": "", "/s": " a second"}


def quantity(value: float, unit: str) -> str:
    if unit not in SECONDS:
        return figure_text(value) + UNITS.get(unit, f" {unit}")
    seconds = value * SECONDS[unit]
    scale, name = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-4 else (1e6, "µs")
    return f"{figure_text(seconds * scale)} {name}"


def _card(name: str) -> str:
    return re.sub(r"^NVIDIA (\S+).*", r"\1", name)


@dataclass(frozen=True)
class Cell:
    value: float
    unit: str
    peers: dict[str, float]
    gpu: str = ""  # if it is not the column's

    @property
    def peer(self) -> str:
        return (max if self.unit in RATES else min)(self.peers, key=self.peers.__getitem__)

    @property
    def times(self) -> float:
        """As fast as the peer."""
        ratio = self.value / self.peers[self.peer]
        return ratio if self.unit in RATES else 1 / ratio

    def texts(self) -> list[str]:
        beside = f"{self.peer} {quantity(self.peers[self.peer], self.unit)}" if self.peers else ""
        card = f" ({_card(self.gpu)})" if self.gpu else ""
        return [quantity(self.value, self.unit) + card, beside]


def _names(line: Sequence[str]) -> dict[str, str]:
    """A line's rows, by device."""
    names = [name.format(device) for name in line[1:] for device in ("cuda", "cpu")]
    return {"cuda" if "-cuda-" in name else "cpu": name for name in names}


def row_names() -> list[str]:
    lines = (line for section in LAYOUT["sections"] for line in section["lines"])
    return [name for line in lines for name in _names(line).values()]


@dataclass(frozen=True)
class Column:
    title: str
    device: str
    saved: dict[str, Any]

    def cell(self, line: Sequence[str]) -> Cell | None:
        entry = self.saved["rows"].get(_names(line).get(self.device))
        return entry and self.cell_of(entry["value"], entry["unit"], entry)

    def cell_of(self, value: float, unit: str, entry: dict[str, Any]) -> Cell:
        return Cell(
            value, unit, entry["peers"], entry.get("gpu", "") if self.device == "cuda" else ""
        )


def _markdown(rows: Sequence[Sequence[str]]) -> str:
    """Without the columns that are empty below their heading."""
    kept = [at for at in range(len(rows[0])) if any(row[at] for row in rows[1:])]
    lines = ["| " + " | ".join(row[at] for at in kept) + " |" for row in rows]
    return "\n".join([lines[0], "|---" * len(kept) + "|", *lines[1:]]) + "\n"


def _table(section: dict[str, Any], columns: Sequence[Column]) -> str:
    """One with a `heading` has only the small machine's figures."""
    if "heading" in section:
        columns = [Column(section["heading"], "cpu", columns[-1].saved)]
    rows = [
        ["Work", *(head for it in columns for head in (it.title, section.get("beside", "Peer")))]
    ]
    for line in section["lines"]:
        cells = [column.cell(line) for column in columns]
        if not any(cells):
            raise SystemExit(f"no machine has a figure for {line[1]}")
        rows.append([line[0], *(text for it in cells for text in (it.texts() if it else ["", ""]))])
    return _markdown(rows)


def _timed(columns: Sequence[Column]) -> Iterator[tuple[str, str, Cell]]:
    """The name, the machine and the figure of all that may have a peer."""
    for column in columns:
        for section in LAYOUT["sections"]:
            for line in [] if "heading" in section else section["lines"]:
                if cell := column.cell(line):
                    yield _names(line)[column.device], column.title, cell
        # With a GPU, the default is the choice of `auto`.
        device = "auto" if column.device == "cuda" else "cpu"
        for name, shape in column.saved["shapes"].items():
            yield name, column.title, column.cell_of(shape[device], "ms", shape)


def _losses(columns: Sequence[Column]) -> str:
    lost: dict[str, dict[str, Cell]] = {}
    short = set()
    for name, title, cell in _timed(columns):
        if not cell.peers or cell.times * NOISE >= 1:
            continue
        if cell.unit in SECONDS and cell.value * SECONDS[cell.unit] < 1e-3 * LEAST_MS:
            short.add(name)
        else:
            lost.setdefault(name, {})[title] = cell
    rows = [["Name", *(head for column in columns for head in (column.title, "Peer"))]]
    for name, cells in sorted(lost.items()):
        texts = (cells[it.title].texts() if it.title in cells else ["", ""] for it in columns)
        rows.append([f"`{name}`", *(text for pair in texts for text in pair)])
    count = len({name for column in columns for name in column.saved["shapes"]})
    text = LAYOUT["losses"].format(
        count=count, on_host=len(columns[0].saved["shapes"]), short=len(short - lost.keys())
    )
    return f"## Where nearfar loses\n\n{text}\n{_markdown(rows)}"


def _machines(columns: Sequence[Column]) -> str:
    gpu, host, small = columns
    rows = [["Column", "Hardware"], [gpu.title, gpu.saved["machine"]["gpu"]]]
    for column, role in (host, "the GPU's host"), (small, "the small machine"):
        machine = column.saved["machine"]
        rows.append([column.title, f"{role}: {machine['cpu']}, with `{machine['isa']}`"])
    return _markdown(rows).rstrip()


def _page(columns: Sequence[Column]) -> str:
    parts = ["<!-- bench/page.py writes this file. -->\n"]
    parts.append(LAYOUT["opening"].format(machines=_machines(columns)))
    for section in LAYOUT["sections"]:
        command = f"`./dev bench --page {section['jobs']}`. " if "jobs" in section else ""
        parts += [f"## {section['title']}\n"] if "title" in section else []
        parts += [f"{command}{section['text']}\n", _table(section, columns)]
    return "\n".join([*parts, _losses(columns)])


def files(folder: Path = HERE / "results") -> dict[Path, str]:
    """The text that each should have."""
    host, small = (results.load(folder / name) for name in ("host.json", "small.json"))
    columns = [
        Column(_card(host["machine"]["gpu"]), "cuda", host),
        *(Column(f"{saved['machine']['threads']} cores", "cpu", saved) for saved in (host, small)),
    ]
    headlines = [[label, name] for name, label in LAYOUT["headlines"].items()]
    bars = {
        line[0]: {
            it.title: (cell.times, cell.peer)
            for it in columns
            if (cell := it.cell(line)) and cell.peers
        }
        for line in headlines
    }
    readme, table = HERE.parent / "README.md", _table({"lines": headlines}, columns)
    return {
        HERE.parent / "docs" / "benchmarks.md": _page(columns),
        HERE.parent / "docs" / "speed.svg": bar_chart(bars, [it.title for it in columns]),
        readme: re.sub(r"(?m)^\| Work \|.*\n(\|.*\n)+", table, readme.read_text(), count=1),
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text)
