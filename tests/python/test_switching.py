"""Each row of the tables in docs/switching.md."""

import re
from pathlib import Path

import pytest

from support import run_python

PAGE = (Path(__file__).resolve().parents[2] / "docs" / "switching.md").read_text()
INTRODUCTION, *SECTIONS = PAGE.split("\n## ")
MODULES = [
    "dtaidistance",
    "tslearn",
    "aeon",
    "librosa",
    "dtw",
    "fastdtw",
    "stumpy",
    "scipy",
    "sklearn",
]


def code_in(text):
    return "\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL))


@pytest.mark.parametrize(("module", "section"), [*zip(MODULES, SECTIONS, strict=True)], ids=MODULES)
def test_both_calls_give_the_same(peer, monkeypatch, module, section):
    peer("sklearn")
    peer(module)
    rows = re.findall(r"^\| `(.+)` \| `(.+)` \|$", section, re.MULTILINE)
    assert len(rows) == section.count("\n| `") >= 4
    checks = [
        f"a, b = np.asarray({theirs}, float), np.asarray({ours}, float)\n"
        f"np.testing.assert_allclose(b, a, atol=1e-8, strict=True, err_msg={theirs!r})\n"
        "print(a.size > 0)"
        for theirs, ours in rows
    ]
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")  # compiling would take minutes
    output = run_python("\n".join([code_in(INTRODUCTION), code_in(section), *checks]))
    assert output.split() == ["True"] * len(rows)
