"""What tools/options.py writes from the option tables is fresh, and follows a change of them."""

import importlib.util
import re
from pathlib import Path

import pytest

import nearfar as nf

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(nf.__file__).parents[2]


@pytest.fixture(scope="module")
def tool():
    spec = importlib.util.spec_from_file_location("options_tool", ROOT / "tools" / "options.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def tables(tool):
    return tool.read_tables(BUILD)


def stale(tool, tables):
    return {path.name: text for path, text in tool.stale_files(tables)}


def test_nothing_is_stale(tool, tables):
    assert not stale(tool, tables).keys(), "run tools/options.py"


def test_the_tool_knows_every_table(tool):
    header = (ROOT / "src" / "core" / "options.h").read_text()
    assert set(re.findall(r"extern const nf_option_table nf_(\w+)_table;", header)) == set(
        tool.TABLES
    )


def test_a_new_row_reaches_the_signature_and_the_reference(tool, tables):
    tables["embed"].append(tool.Option("spin", "spin", "int", "3", "any", "turns"))
    tables["measure"].append(tool.Option("tilt", "tilt", "float", "0.5", "any", "leans"))
    texts = stale(tool, tables)
    assert texts.keys() == {"_embed.py", "_options.py", "options.md"}
    assert "spin: int = 3, **options" in texts["_embed.py"]
    assert "    tilt: float\n" in texts["_options.py"]


def test_a_changed_default_reaches_the_signature(tool, tables):
    tables["neighbors"][0] = tables["neighbors"][0]._replace(default="5")
    assert "    k: int = 5,\n" in stale(tool, tables)["_dtw.py"]


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda **it: nf.search([0, 1], [0, 1, 2], **it), "own_position"),
        (lambda **it: nf.eigh([[1.0]], **it), "max_sweeps"),
        (lambda **it: nf.dtw([0], [1], **it), "reserved"),
        (lambda **it: nf.assign([[0]], [[1]], metric="dtw", **it), "k"),
    ],
)
def test_other_members_are_no_keywords(call, name):
    with pytest.raises(TypeError, match=f"unexpected keyword argument '{name}'"):
        call(**{name: 1})
