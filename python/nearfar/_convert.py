"""What the pip-installed command starts for the formats that only Python packages read or write.

    read PATH [PART]   the file as CSV or .npy, on standard output; of another format, nothing
    write              from columns on standard input (cli/output/write_parquet.c) to Parquet
    read-raw           from paths of raw reads that each end in a zero byte, to frames (_reads.py)
    write-raw SUFFIX   from frames of whole reads to such a file

A failure's reason goes to standard error. So does "text HEADING", for each column that is text by
its type.
"""

import io
import sys
from collections.abc import Callable
from typing import Any, BinaryIO

import numpy as np

from . import _raw_formats
from ._formats import format_of, needed, write_array, write_sheet, write_table


def _read(path: str, part: str | None = None) -> None:
    form, to = format_of(path), sys.stdout.buffer
    if form == ".npz":
        write_array(path, part, to)
    elif form == "Excel":
        with io.TextIOWrapper(to, "utf-8", newline="") as text:
            write_sheet(path, part, text)
    elif form:
        for heading in write_table(path, form, part, to):
            print("text", heading, file=sys.stderr)


def _text(source: BinaryIO) -> bytes:
    return source.read(int(source.readline()))


def _write() -> None:
    arrow = needed("pyarrow", "parquet", "writing Parquet")
    parquet = needed("pyarrow.parquet", "parquet", "writing Parquet")
    source, names = sys.stdin.buffer, []
    columns: list[Any] = []
    while kind := source.readline().decode().strip():
        names.append(_text(source).decode(errors="replace"))
        cells = _text(source)
        if kind == "text":
            texts = cells.decode(errors="replace").split("\0")[:-1]
            columns.append(arrow.array(texts, arrow.string()))
        else:
            columns.append(np.frombuffer(cells, kind))
    if names:  # without columns, the command only asks whether this would work
        parquet.write_table(arrow.table(columns, names=names), sys.stdout.buffer)


_ACTIONS: dict[str, Callable[..., None]] = {
    "read": _read,
    "write": _write,
    "read-raw": _raw_formats.read_files,
    "write-raw": _raw_formats.write_file,
}

if __name__ == "__main__":
    try:
        _ACTIONS[sys.argv[1]](*sys.argv[2:])
    except (ValueError, OSError, MemoryError, ModuleNotFoundError) as error:
        sys.exit(str(error) or "out of memory")
