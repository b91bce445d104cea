"""Starts the nearfar command, which a wheel keeps beside the libraries."""

import os
import signal
import sys
from importlib.util import find_spec
from pathlib import Path


def offer_lapack() -> None:
    """The command replaces this process, so it is told of NumPy's or SciPy's OpenBLAS."""
    for package in ("numpy", "scipy"):
        spec = find_spec(package)
        if spec is None or spec.origin is None:
            continue
        for library in Path(spec.origin).parents[1].glob(f"{package}.libs/lib*openblas*.so*"):
            os.environ.setdefault("NEARFAR_LAPACK", str(library.resolve()))


def main() -> None:
    command = Path(__file__).with_name("nearfar")
    if not command.exists():
        sys.exit(f"nearfar: there is no {command}; in a build folder, the command is at the top")
    offer_lapack()
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(command, ["nearfar", *sys.argv[1:]])


if __name__ == "__main__":
    main()
