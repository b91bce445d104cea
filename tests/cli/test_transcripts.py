"""The manual's transcripts: each command gives the output shown."""

import os
import re
import subprocess
from pathlib import Path

import pytest

DOCS = Path(__file__).resolve().parents[2] / "docs"
TRANSCRIPTS = {
    f"{page.name}-{number}": text
    for page in sorted(DOCS.glob("*.md"))
    for number, text in enumerate(re.findall(r"```console\n(.*?)```", page.read_text(), re.S))
}


def lines_without_times(text):
    """Sorted, since the order of standard output and standard error is not promised."""
    return sorted(map(str.rstrip, re.sub(r" in [\d.]+ s", "", text).splitlines()))


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_a_transcript(build_dir, tmp_path, name):
    for step in re.split(r"^\$ ", TRANSCRIPTS[name], flags=re.M)[1:]:
        command, shown = step.split("\n", 1)
        file = tmp_path / command.removeprefix("cat ")
        if command.startswith("cat ") and not file.exists():  # an input
            file.write_text(shown)
            continue
        output = subprocess.check_output(
            ["sh", "-c", command],
            cwd=tmp_path,
            env={**os.environ, "PATH": f"{build_dir}:{os.environ['PATH']}"},
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert lines_without_times(output) == lines_without_times(shown), command
