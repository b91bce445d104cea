"""Parquet, Feather, Excel and .npz, through their usual packages."""

import csv
import datetime
import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, BinaryIO, TextIO

_SIGNATURES = {b"PAR1": "Parquet", b"ARROW1": "Feather", b"PK\3\4": "zip"}
_PIECE = 1 << 18  # bytes that stay in the cache between their checksum and their copy


def format_of(path: str) -> str | None:
    """By its content. None for what the library reads, or refuses, by itself."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        start = file.read(8)
        found = next((name for mark, name in _SIGNATURES.items() if start.startswith(mark)), None)
        if found == "Parquet":  # which a heading could start with too
            file.seek(-4, os.SEEK_END)
            is_text = all(byte >= 9 for byte in start) and file.read() != b"PAR1"
            return None if is_text else found
    if found != "zip":
        return found if not found or b"\0" in start else None
    import zipfile

    with reading(path, "zip"), zipfile.ZipFile(path) as archive:
        names = archive.namelist()
    if "xl/workbook.xml" in names:
        return "Excel"
    return ".npz" if names and all(name.endswith(".npy") for name in names) else None


def needed(module: str, extra: str, what: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError:
        package = module.partition(".")[0]
        raise ModuleNotFoundError(
            f"{what} needs {package}: pip install 'nearfar[{extra}]'"
        ) from None


@contextmanager
def reading(path: str, form: str) -> Iterator[None]:
    """The packages raise errors of many kinds for a damaged file."""
    try:
        yield
    except (ModuleNotFoundError, MemoryError, PermissionError):
        raise
    except Exception as error:
        raise ValueError(f"{path} is a damaged {form} file: {error}") from None


@contextmanager
def text_copy(name: str) -> Iterator[str]:
    """The path of a file in memory. Errors about it give `name`."""
    file = os.memfd_create("nearfar")
    path = f"/proc/self/fd/{file}"
    try:
        yield path
    except ValueError as error:
        raise ValueError(str(error).replace(path, name)) from None
    finally:
        os.close(file)


def read_arrow(path: str, form: str) -> Any:
    """A table. The index that pandas stored comes first, under the headings that its CSV has."""
    reader = needed(f"pyarrow.{form.lower()}", "parquet", f"reading {form}")
    with open(path, "rb"), reading(path, form):  # a file object would be read from other threads
        file = importlib.import_module("pyarrow").OSFile(path)
        if form == "Parquet":  # with a buffer, pages are decoded while they are in the cache
            table = reader.ParquetFile(file, buffer_size=1 << 18).read()
        else:
            table = reader.read_table(file)
    stored = (table.schema.pandas_metadata or {}).get("index_columns", [])
    index = [name for name in stored if isinstance(name, str) and name in table.column_names]
    if not index:
        return table
    table = table.select(index + [name for name in table.column_names if name not in index])
    return table.rename_columns(
        ["" if name.startswith("__index_level_") else name for name in table.column_names]
    )


def _choose(path: str, what: str, names: list[str], wanted: str | None) -> str:
    if wanted in names or (wanted is None and len(names) == 1):
        return wanted or names[0]
    listed = ", ".join(map(repr, names[:12])) + ", ..." * (len(names) > 12)
    if wanted is None:
        problem = f"the {what}s {listed}; choose one with `part`" if names else "no cells"
        raise ValueError(f"{path} has {problem}")
    raise ValueError(f"`part`: {path} has no {what} {wanted!r}, but {listed}")


@contextmanager
def open_array(path: str, part: str | None) -> Iterator[tuple[IO[bytes], int]]:
    """An array of a .npz file, as a .npy file; and its size."""
    import zipfile

    with reading(path, ".npz"):
        archive = zipfile.ZipFile(path)
    with archive:
        names = [name.removesuffix(".npy") for name in archive.namelist()]
        if part is None and {"format", "shape", "data"} <= set(names):
            raise ValueError(
                f"{path} is a sparse matrix of SciPy's; read it with scipy.sparse.load_npz, or "
                "save it with scipy.io.mmwrite"
            )
        entry = archive.getinfo(_choose(path, "array", names, part) + ".npy")
        with reading(path, ".npz"):
            member = archive.open(entry)
        with member:
            yield member, entry.file_size


def unpack_array(path: str, member: IO[bytes], to: memoryview) -> None:
    """`to` is released, since a traceback would outlive its memory."""
    with to, reading(path, ".npz"):
        for at in range(0, len(to), _PIECE):
            to[at : at + _PIECE] = member.read(_PIECE)


def write_array(path: str, part: str | None, to: BinaryIO) -> None:
    import shutil

    with open_array(path, part) as (member, _), reading(path, ".npz"):
        shutil.copyfileobj(member, to)


def _cell(value: Any) -> Any:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date()
    return value


def _unsaved_formula(openpyxl: Any, file: BinaryIO, title: str, values: list[list[Any]]) -> Any:
    """The first, if none has a value. Programs other than spreadsheets write them so."""
    sheet = openpyxl.load_workbook(file, read_only=True)[title]
    sheet.reset_dimensions()
    formulas = [cell for row in sheet.rows for cell in row if cell.data_type == "f"]
    is_saved = any(values[cell.row - 1][cell.column - 1] is not None for cell in formulas)
    return None if is_saved or not formulas else formulas[0].coordinate


def write_sheet(path: str, part: str | None, to: TextIO) -> None:
    """A sheet as CSV, with a line for each of its rows, and the values of its formulas."""
    openpyxl = needed("openpyxl", "excel", "reading Excel")
    with open(path, "rb") as file:
        with reading(path, "Excel"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs write them wrong
            filled = [
                sheet.title
                for sheet in book.worksheets
                if any(cell is not None for row in sheet.values for cell in row)
            ]
        sheet = book[_choose(path, "sheet", filled, part)]
        with reading(path, "Excel"):
            rows = [list(map(_cell, row)) for row in sheet.values]
            has_gaps = any(cell is None for row in rows for cell in row)
            unsaved = has_gaps and _unsaved_formula(openpyxl, file, sheet.title, rows)
    if unsaved:
        raise ValueError(
            f"{path} has formulas without their values, first in {unsaved}; open it in a "
            "spreadsheet, and save it"
        )
    for row in rows:
        while row and row[-1] is None:
            row.pop()
    width = max(map(len, rows))
    plain, quoting = csv.writer(to), csv.writer(to, quoting=csv.QUOTE_NONNUMERIC)
    for row in rows:
        seems_comment = len(row) > 1 and str(row[0]).lstrip().startswith(("#", "%"))
        (quoting if seems_comment else plain).writerow(row and row + [None] * (width - len(row)))


def _with_one_list(path: str, table: Any, part: str | None) -> Any:
    """The command cannot tell a list's numbers from others, so it gets only one of the two."""
    from ._reading import read
    from ._table import LISTS, Table

    names = table.column_names
    lists = [
        name for name, kind in zip(names, Table(path, table).types, strict=True) if kind == LISTS
    ]
    if not lists:
        return table
    others = table.drop_columns(lists)
    try:
        found = read(path, others, "table", {"drop_missing": True}) if others.num_columns else None
    except ValueError:
        found = None  # it has no numbers, or the command will stop at the same doubt
    numbers = (found.headings or others.column_names) if found else []
    if part is None and len(lists) + len(numbers) > 1:
        other = [*lists, *numbers][1]
        raise ValueError(
            f"{path} has lists in column {lists[0]!r}, and more numbers in {other!r}; choose one "
            "column of lists with `part`, or read the file in Python"
        )
    chosen = _choose(path, "list column", lists, part)
    return table.drop_columns([name for name in [*lists, *numbers] if name != chosen])


def write_table(path: str, form: str, part: str | None, to: BinaryIO) -> list[str]:
    """A table of Parquet or Feather as CSV, in which a column of lists becomes several. Returns
    the headings of the columns of text, which the CSV does not tell from numbers."""
    from ._table import LISTS, WORDS, Table

    table = _with_one_list(path, read_arrow(path, form), part)
    arrow, compute = importlib.import_module("pyarrow"), importlib.import_module("pyarrow.compute")
    names, columns, texts = [], [], []
    for name, column, kind in zip(
        table.column_names, table.columns, Table(path, table).types, strict=True
    ):
        parts = {name: column}
        if kind == LISTS:
            width = compute.max(compute.list_value_length(column)).as_py() or 0
            padded = compute.list_slice(column, 0, width, return_fixed_size_list=True)
            parts = {f"{name}_{at}": compute.list_element(padded, at) for at in range(width)}
        elif kind == WORDS:
            texts.append(name)
            if hasattr(column.type, "value_field"):
                parts = {name: compute.binary_join(column, " ")}
        for heading, cells in parts.items():
            names.append(heading)
            columns.append(_printable(arrow, cells, f"{path}: column {name!r}"))
    importlib.import_module("pyarrow.csv").write_csv(arrow.table(columns, names=names), to)
    return texts


def _printable(arrow: Any, cells: Any, place: str) -> Any:
    kind = cells.type
    if arrow.types.is_floating(kind) or arrow.types.is_boolean(kind):
        return cells.cast(arrow.float64())  # whose digits read back as the same number
    if arrow.types.is_timestamp(kind):
        coarser = [arrow.date32()] * (kind.tz is None) + [arrow.timestamp("s", kind.tz)]
        rounded = (cells.cast(unit, safe=False) for unit in coarser)
        return next((times for times in rounded if times.cast(kind).equals(cells)), cells)
    if arrow.types.is_duration(kind):
        spans = cells.to_pylist()
        return arrow.array([None if span is None else str(span) for span in spans], arrow.string())
    if arrow.types.is_nested(kind):
        raise ValueError(f"{place} holds {kind}, which the command cannot read")
    return cells.cast(arrow.string()) if "view" in str(kind) else cells
