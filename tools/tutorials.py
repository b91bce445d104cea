"""Runs the tutorials' Python. The Nth figure of a page, PAGE.md, becomes PAGE-N.png in a folder.

PYTHONPATH=build/python .venv/bin/python tools/tutorials.py    draws the manual's pictures anew
"""

import contextlib
import re
import tempfile
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt

FOLDER = Path(__file__).resolve().parent.parent / "docs" / "tutorials"


def run(page: Path, pictures: Path) -> list[str]:
    """Returns the pictures' names."""
    matplotlib.use("agg")
    names: dict[str, object] = {}
    drawn: list[str] = []
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for block in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
            exec(compile(block, page.name, "exec"), names)
            for number in plt.get_fignums():
                drawn.append(f"{page.stem}-{len(drawn) + 1}.png")
                plt.figure(number).savefig(
                    pictures / drawn[-1], dpi=90, metadata={"Software": None}
                )
            plt.close("all")
    return drawn


if __name__ == "__main__":
    for tutorial in sorted(FOLDER.glob("*.md")):
        print(*run(tutorial, FOLDER))
