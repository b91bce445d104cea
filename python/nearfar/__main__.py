"""Starts the nearfar command, which a wheel keeps beside the libraries."""

import os
import signal
import sys
from pathlib import Path

from ._info import info_host


def main() -> None:
    command = Path(__file__).with_name("nearfar")
    if not command.exists():
        sys.exit(f"nearfar: there is no {command}; in a build folder, the command is at the top")
    if lapack := info_host()["lapack"]:  # NumPy's, which the command cannot find by itself
        os.environ["NEARFAR_LAPACK"] = lapack
    os.environ["NEARFAR_INTERPRETER"] = sys.executable  # for the formats that Python converts
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(command, ["nearfar", *sys.argv[1:]])


if __name__ == "__main__":
    main()
