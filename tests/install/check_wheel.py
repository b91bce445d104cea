"""The wheel that ./dev test wheel has made, in a new virtual environment."""

import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = sorted((ROOT / "examples").glob("*.py"))


@pytest.fixture(scope="module")
def wheel(build_dir):
    (path,) = Path(f"{build_dir}-wheel/dist").glob("*.whl")
    return path


@pytest.fixture(scope="module")
def programs(wheel, run, tmp_path_factory):
    home = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", "--without-pip", home)
    python = home / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel)
    # NumPy and the extras are borrowed, to save fetching them again.
    (packages,) = home.glob("lib/python*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return python.parent


def test_it_is_one_manylinux_abi3_wheel_with_everything(wheel, build_dir):
    assert "-cp311-abi3-manylinux_" in wheel.name
    names = set(zipfile.ZipFile(wheel).namelist())
    package = ROOT / "python"  # the build folder keeps copies of deleted files
    wanted = {
        str(path.relative_to(package))
        for pattern in ("*.py", "*.pyi", "py.typed")
        for path in (package / "nearfar").rglob(pattern)
    }
    wanted |= {f"nearfar/{path.name}" for path in build_dir.glob("libnearfar_cuda.so")}
    assert wanted | {"nearfar/_core.abi3.so", "nearfar/nearfar", "nearfar/libnearfar.so"} <= names
    assert any(name.endswith("dist-info/licenses/LICENSE") for name in names)
    assert not any(name.startswith("nearfar.libs/") for name in names)


def test_the_command(programs, check_command):
    assert ".libs/libscipy_openblas" in check_command(programs / "nearfar")["lapack"]


def test_the_direct_solver_runs_or_names_what_it_lacks(programs, run):
    line = programs / "nearfar", "pca", "walks.csv", "-k", 1, "--solver", "direct"
    assert len(run(*line, "--device", "cpu").splitlines()) == 5
    assert "needs LAPACK" in run(*line, "--device", "cpu", status=1, NEARFAR_LAPACK="/missing")


def test_the_package_is_the_installed_one(programs, run):
    found = run(
        programs / "python", "-c", "import nearfar.distributed; print(nearfar._core.__file__)"
    )
    assert Path(found.strip()).is_relative_to(programs.parent)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_an_example(programs, run, example):
    assert run(programs / "python", example)
