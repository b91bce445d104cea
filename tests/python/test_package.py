"""The package's surface, and the examples in its docstrings, the manual and examples/."""

import dataclasses
import doctest
import importlib
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, walks

ROOT = Path(__file__).resolve().parents[2]


def test_results_are_named_not_tuples_and_pickle(tmp_path):
    X = walks(5, 8)
    np.save(tmp_path / "X.npy", X)
    results = (
        nf.align(X[0], X[1]),
        nf.neighbors(X),
        nf.pairs(X, max_distance=9),
        nf.sample(X, count=2),
        nf.search(X[0, :3], X[1], k=2),
        nf.load(tmp_path / "X.npy"),
        nf.kmeans(X, 2),
    )
    for result in results:
        with pytest.raises(TypeError, match="not iterable"):
            iter(result)
        stored = pickle.dumps(result)
        assert b"nearfar._" not in stored
        copy = pickle.loads(stored)
        for field in dataclasses.fields(result):
            assert_same(getattr(copy, field.name), getattr(result, field.name))


def test_a_distance_is_a_plain_float():
    x = np.float32([1, 2])
    assert type(nf.dtw(x, x)) is type(nf.align(x, x).distance) is float


def test_info():
    info = nf.info()
    assert info["version"] == nf.__version__
    assert 1 <= info["threads"] <= len(os.sched_getaffinity(0))
    assert bool(info["gpus"]) == (info["gpu_problem"] is None)


@pytest.mark.gpu
def test_info_describes_the_gpu():
    gpu = nf.info()["gpus"][0]
    assert gpu["name"]
    assert gpu["capability"] >= (7, 5)
    assert gpu["memory"] > 1e9
    assert gpu["multiprocessors"] > 0


@pytest.mark.parametrize(
    "module",
    [
        nf._dtw,
        nf._embed,
        nf._kmeans,
        nf._matrix_profile,
        nf._medoids,
        nf._paths,
        nf._sample,
        nf._search,
    ],
)
def test_docstrings(module):
    failed, attempted = doctest.testmod(module)
    assert attempted > 0
    assert failed == 0


@pytest.mark.parametrize("page", ["python.md", "embed.md", "frames.md"])
def test_the_manual(tmp_path, monkeypatch, peer, page):
    peer("pandas")
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / page).read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, page, None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted > 0
    assert failed == 0


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(f"docs/{job}.md" for job in ("dtw", "sample", "search", "kmeans", "paths", "pca")),
        "docs/vectors.md",
        "docs/pairs.md",
        "docs/matrix-profile.md",
        "docs/barcodes.md",
        "docs/measures.md",
        "docs/medoids.md",
    ],
)
def test_a_pages_examples_run(page):
    names = {}
    for block in (ROOT / page).read_text().split("```python")[1:]:
        exec(block.split("```")[0], names)
    assert names["nf"] is nf


@pytest.mark.parametrize(
    "page", sorted((ROOT / "docs" / "tutorials").glob("*.md")), ids=os.path.basename
)
def test_a_tutorial_runs_and_shows_its_pictures(tmp_path, monkeypatch, peer, page):
    peer("matplotlib"), peer("sklearn")
    monkeypatch.syspath_prepend(ROOT / "tools")
    drawn = importlib.import_module("tutorials").run(page, tmp_path)
    assert drawn == re.findall(r"\(([\w-]+\.png)\)", page.read_text()) != []


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("selection", ["at least 25.", "is nearest to pick 3\n"]),
        ("classify", ["radius 40: 100% right"]),
        ("kinds", ["map: [50 50 50]", "DTW: [50 50 50]", "near sample 70000\n"]),
    ],
)
def test_the_python_examples(peer, name, lines):
    peer("sklearn")
    output = subprocess.check_output([sys.executable, ROOT / "examples" / f"{name}.py"], text=True)
    assert all(line in output for line in lines), output


def test_the_c_examples(build_dir):
    output = subprocess.check_output([build_dir / "nearfar-example"], text=True)
    assert output == "nearest: series 1, at 1\npath: (0,0) (1,1) (2,2) (2,3) (3,4)\n"
    output = subprocess.check_output([build_dir / "example-map"], text=True)
    assert output == "".join(f"cluster {at}: 30 series\n" for at in range(3))
