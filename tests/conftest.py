"""Fixtures for all tests. They run the package and the command straight from the build folder."""

import functools
import importlib
import os
import re
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("NEARFAR_BUILD", ROOT / "build")).resolve()
DATA = Path(os.environ.get("NEARFAR_DATA", ROOT.parent / "shared" / "data")).resolve()
GPU_LIBRARIES = ("cupy", "torch")

sys.path.insert(0, str(BUILD / "python"))
# Child processes import the same package.
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(BUILD / "python"), os.environ.get("PYTHONPATH")])
)


def pytest_addoption(parser):
    parser.addoption(
        "--require-gpu", action="store_true", help="fail, rather than skip, if there is no GPU"
    )
    parser.addoption(
        "--require-peers", action="store_true", help="likewise without a peer, such as STUMPY"
    )


@functools.cache
def gpu_problem():
    import nearfar

    return nearfar.info()["gpu_problem"]


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and gpu_problem():
        stop = pytest.fail if item.config.getoption("--require-gpu") else pytest.skip
        stop(f"no GPU: {gpu_problem()}")


def pytest_configure(config):
    """Under --require-peers only the libraries of GPU arrays may be missing."""
    skip = pytest.importorskip

    def import_or_fail(name):
        return skip(name) if name.startswith(GPU_LIBRARIES) else importlib.import_module(name)

    if config.option.require_peers:
        pytest.importorskip = import_or_fail


@pytest.fixture
def peer():
    return pytest.importorskip


@pytest.fixture(scope="session")
def build_dir():
    if not BUILD.is_dir():
        pytest.fail(f"there is no build in {BUILD}; run ./dev build, or set NEARFAR_BUILD")
    return BUILD


@pytest.fixture(scope="session")
def shared_data():
    if not DATA.is_dir():
        pytest.skip(f"the published data sets are not in {DATA}; set NEARFAR_DATA")
    return DATA


@pytest.fixture(scope="session", params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture
def ran(monkeypatch, capfd):
    """Gives the shortcuts that the library has taken since it was last asked."""
    monkeypatch.setenv("NEARFAR_TRACE", "1")
    return lambda: set(re.findall("nearfar: ran (.*)", capfd.readouterr().err))
