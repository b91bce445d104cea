"""What the pip-installed command starts for the formats that only Python packages read or write.

    read PATH [PART]   the file as CSV or .npy, on standard output; of another format, nothing
    write              from columns on standard input (cli/output/write_parquet.c) to Parquet

A failure's reason goes to standard error. So does "text HEADING", for each column that is text by
its type.
"""

import io
import sys
from typing import Any, BinaryIO

import numpy as np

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


if __name__ == "__main__":
    try:
        _read(*sys.argv[2:]) if sys.argv[1] == "read" else _write()
    except (ValueError, OSError, MemoryError, ModuleNotFoundError) as error:
        sys.exit(str(error) or "out of memory")
