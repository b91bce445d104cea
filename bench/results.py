"""A machine's saved figures, from which page.py writes the benchmark page."""

import json
from pathlib import Path
from typing import Any

RATES = ("GCUPS", "G/s", "/s", "% ok", "found")  # the units in which more is better


def figure_text(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"


def load(path: Path) -> dict[str, Any]:
    """`rows` and `shapes` are by name. A shape has milliseconds by device, and by peer."""
    found: dict[str, Any] = {"machine": {}, "rows": {}, "shapes": {}}
    return found | (json.loads(path.read_text()) if path.exists() else {})


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(part) for key, part in value.items()}
    return float(f"{value:.4g}") if isinstance(value, float) else value


def record(
    path: Path, machine: dict[str, Any], part: str, name: str, entry: dict[str, Any]
) -> None:
    """Keeps the file's other entries, so that a run may be stopped, or repeat a few rows.

    One that was taken with another card in the same kind of host names that card.
    """
    saved = load(path)
    if "gpu" in machine and saved["machine"].get("gpu", machine["gpu"]) != machine["gpu"]:
        entry, machine = entry | {"gpu": machine["gpu"]}, machine | {"gpu": saved["machine"]["gpu"]}
    if saved["machine"] not in ({}, machine):
        raise SystemExit(f"{path} holds the figures of another machine: {saved['machine']}")
    saved[part][name] = _rounded(entry)
    blocks = [f'"machine": {json.dumps(machine)}']
    for key in "rows", "shapes":
        lines = (f" {json.dumps(at)}: {json.dumps(saved[key][at])}" for at in sorted(saved[key]))
        blocks.append(f'"{key}": {{\n' + ",\n".join(lines) + "\n}")
    path.write_text("{\n" + ",\n".join(blocks) + "\n}\n")
