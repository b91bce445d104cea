"""What this machine offers."""

from typing import Any, Unpack

from . import _core
from ._call import Call
from ._options import RunOptions


def info(**options: Unpack[RunOptions]) -> dict[str, Any]:
    """Describes the library and the machine.

    version      of the library
    isa          the instruction set in use, which NEARFAR_ISA caps
    threads      how many a call uses
    gpus         a dict for each: name, memory (bytes), capability (major, minor), multiprocessors
    gpu_problem  why no GPU is usable, or None
    lapack       the file that solver="direct" would load for the CPU, or None
    cusolver     the same for the GPU
    zlib, fast_float
                 True: every build reads gzip, and has the fast parser of numbers
    """
    return Call(options).run(_core.info)


def info_host() -> dict[str, Any]:
    """`threads` and `lapack`, without starting the GPU's driver."""
    return Call({}).run(_core.info_host)
