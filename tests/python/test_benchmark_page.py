"""The benchmark page follows from the saved figures."""

import importlib
import json
import shutil
from pathlib import Path

import pytest

BENCH = Path(__file__).parents[2] / "bench"


@pytest.fixture
def page(monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    return importlib.import_module("page")


def test_the_page_the_chart_and_the_readme_are_fresh(page):
    stale = [path.name for path, text in page.files().items() if path.read_text() != text]
    assert not stale, "run bench/page.py"


@pytest.mark.parametrize(("times", "listed"), [(0.5, True), (2, False)])
def test_a_rate_below_a_peers_is_listed_as_a_loss(page, tmp_path, times, listed):
    shutil.copytree(BENCH / "results", tmp_path, dirs_exist_ok=True)
    saved = json.loads((tmp_path / "small.json").read_text())
    saved["rows"]["measures-cpu-msm"] |= {"value": 7 * times, "peers": {"weak": 1, "strong": 7}}
    (tmp_path / "small.json").write_text(json.dumps(saved))
    tables, losses = next(iter(page.files(tmp_path).values())).split("## Where nearfar loses")
    assert "strong 7 GCUPS" in tables
    assert ("`measures-cpu-msm`" in losses) == listed
