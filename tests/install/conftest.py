"""Running installed programs as a user would: in an empty folder, knowing nothing of the build."""

import os
import subprocess

import pytest


def run_cleanly(folder, *arguments, status=0, **variables):
    hints = "PYTHONPATH", "LD_LIBRARY_PATH", "NEARFAR_LAPACK"
    environment = {name: value for name, value in os.environ.items() if name not in hints}
    done = subprocess.run(
        list(map(str, arguments)),
        cwd=folder,
        env=environment | {name: str(value) for name, value in variables.items()},
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere")
    (folder / "walks.csv").write_text("0,1,2,2\n0,0,1,2\n5,6,5,5\n9,0,9,0\n")
    return lambda *arguments, **more: run_cleanly(folder, *arguments, **more)


@pytest.fixture
def check_command(run, build_dir):
    """That an installed command has all that the built one has, and does the main job."""

    def check(command):
        own, built = (
            dict(line.split(": ", 1) for line in run(each, "info").splitlines())
            for each in (command, build_dir / "nearfar")
        )
        assert own["isa"] == built["isa"]
        assert own["gpu"].split(" there is no ")[0] == built["gpu"].split(" there is no ")[0]
        picks = run(command, "sample", "walks.csv", "--threshold", 1, "--cost", "absolute")
        assert picks == "index,distance\n0,inf\n3,19\n2,19\n"
        return own

    return check
