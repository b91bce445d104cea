"""Raw reads from files, through the converter (_raw_formats.py).

It speaks in frames, to this module and to the command (cli/input/raw_reads.h): a header, a text,
and float32 picoamperes.
"""

import os
import struct
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._formats import needed

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

REACH = 9216  # NF_DEMUX_REACH
READ, FILE_DONE, DAMAGE = range(3)
HEADER = struct.Struct("=iiqq")  # the kind, the text's bytes, the read's length, the samples sent
_PACKAGES = {".pod5": "pod5", ".blow5": "pyslow5", ".slow5": "pyslow5"}


class Read(NamedTuple):
    id: str
    length: int
    ends: NDArray[np.float32]  # all of it, or the first and the last REACH samples


def list_files(paths: Paths, warn: Callable[[str], object]) -> list[str]:
    """Each file once, with those in folders at any depth. `warn` is told of any left out."""
    found: dict[Path, str] = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not path.exists():
            raise FileNotFoundError(f"there is no {path}")
        files = _files_to_read(path, warn) if path.is_dir() else [path]
        for file in files:
            if file.suffix.lower() not in _PACKAGES:
                raise ValueError(f"{file} does not end in .pod5, .blow5 or .slow5{_advice(file)}")
            found.setdefault(file.resolve(), str(file))
    return list(found.values())


def _files_to_read(folder: Path, warn: Callable[[str], object]) -> list[Path]:
    every = list(_files_in(folder))
    files = [file for file in every if file.suffix.lower() in _PACKAGES]
    others = [file for file in every if _advice(file)]
    if not files:
        advice = _advice(others[0]) if others else ""
        raise ValueError(f"{folder} holds no .pod5, .blow5 or .slow5 file{advice}")
    for advice, count in Counter(map(_advice, others)).items():
        first = next(file for file in others if _advice(file) == advice)
        more = f", with {count - 1} more like it" * (count > 1)
        warn(f"{first} is left out{more}{advice}")
    return files


def _files_in(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    visited = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        is_new = (real := os.path.realpath(parent)) not in visited
        visited.add(real)
        folders[:] = sorted(name for name in folders if is_new and name[0] != ".")
        yield from (Path(parent, name) for name in sorted(names) if is_new and name[0] != ".")


def _advice(file: Path) -> str:
    """For raw reads in a form that is not read."""
    suffixes = [suffix.lower() for suffix in file.suffixes]
    if suffixes[-1:] == [".fast5"]:
        return "; convert FAST5 with: pod5 convert fast5"
    is_packed = file.suffix.lower() in (".gz", ".bz2", ".xz", ".zst", ".zip", ".tar")
    return "; unpack it first" if is_packed and {*suffixes} & {*_PACKAGES, ".fast5"} else ""


def package_for(suffix: str) -> Any:
    return needed(_PACKAGES[suffix], "nanopore", suffix[1:].upper())


def frames(stream: IO[bytes]) -> Iterator[tuple[int, Read]]:
    while len(header := stream.read(HEADER.size)) == HEADER.size:
        kind, size, length, count = HEADER.unpack(header)
        text = os.fsdecode(stream.read(size))
        yield kind, Read(text, length, np.frombuffer(stream.read(4 * count), np.float32))


def read_ends(paths: Paths, warn: Callable[[str], object]) -> Generator[Read, None, None]:
    """The reads in order. `warn` is told of each damaged file."""
    import subprocess
    import tempfile

    files = list_files(paths, warn)
    for suffix in {Path(file).suffix.lower() for file in files}:
        if not find_spec(_PACKAGES[suffix]):
            package_for(suffix)  # which names the extra
    if not files:
        return
    command = [sys.executable, "-P", "-m", "nearfar._convert", "read-raw"]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    with tempfile.TemporaryFile() as names, tempfile.TemporaryFile() as errors:
        names.write(b"".join(os.fsencode(file) + b"\0" for file in files))
        names.seek(0)
        with subprocess.Popen(
            command, stdin=names, stdout=subprocess.PIPE, stderr=errors, env=environment
        ) as converter:
            assert converter.stdout
            for kind, read in frames(converter.stdout):
                if kind == READ:
                    yield read
                elif kind == DAMAGE:
                    warn(read.id)
        if converter.returncode != 0:
            errors.seek(0)
            lines = errors.read().decode(errors="replace").splitlines()
            raise OSError(lines[-1] if lines else "the reader of the files was stopped")
