"""Writes what comes from the library's option tables: Python's typed keywords, and the reference.

Build, and then run `.venv/bin/python tools/options.py [BUILD]`. A test fails while they are stale.
"""

import ast
import ctypes
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Literal, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "python" / "nearfar"
MARK = "# tools/options.py writes the rest of this file from the library's tables.\n"
REFERENCE_HEAD = """<!-- tools/options.py writes this page from the library's option tables. -->
# Options

These are keywords in Python, and members of the structs in C. Unless a row says otherwise, the
command spells them with hyphens, as in `--n-init`; `nearfar COMMAND --help` lists the flags of each
command. An option without a default may be left out, or be `None`.
"""

# Each table's C struct, its module, and the functions that take its rows as keywords.
TABLES = {
    "measure": ("nf_measure", "", ()),
    "distances": ("nf_distances_options", "_dtw", ("distances",)),
    "neighbors": ("nf_neighbors_options", "_dtw", ("neighbors",)),
    "pairs": ("nf_pairs_options", "_pairs", ("pairs",)),
    "sample": ("nf_sample_options", "_sample", ("sample", "sample_many")),
    "search": ("nf_search_options", "_search", ("search", "search_many")),
    "profile": ("nf_profile_options", "_search", ("distance_profile",)),
    "matrix_profile": ("nf_matrix_profile_options", "_matrix_profile", ("matrix_profile",)),
    "motifs": ("nf_motifs_options", "_matrix_profile", ("motifs",)),
    "discords": ("nf_discords_options", "_matrix_profile", ("discords",)),
    "kmeans_options": ("nf_kmeans_options", "_kmeans", ("kmeans",)),
    "kmeans_series": ("nf_kmeans_series_options", "_kmeans", ("kmeans",)),
    "kmedoids": ("nf_kmedoids_options", "_medoids", ("kmedoids",)),
    "silhouette": ("nf_silhouette_options", "_medoids", ("silhouette",)),
    "paths": ("nf_paths_options", "_paths", ("shortest_paths",)),
    "pca": ("nf_pca_options", "_pca", ("pca",)),
    "solver": ("nf_solver_options", "_linalg", ("eigh", "svd")),
    "embed": ("nf_embed_options", "_embed", ("embed",)),
    "design": ("nf_design_options", "_barcodes", ("design",)),
    "review": ("nf_review_options", "_barcodes", ("check",)),
    "simulate": ("nf_simulate_options", "_barcodes", ("simulate",)),
    "demux": ("nf_demux_options", "_barcodes", ("demux", "demux_files")),
    "load": ("nf_load_options", "_load", ("load",)),
}
# Python converts these itself, from more types than the table's.
ADAPTED = {"init", "columns", "ignore_columns", "label_column", "id_column", "time_column"}
ADAPTED |= {"weight_column", "names", "decimal", "missing_values", "content", "mmap"}
ADAPTED |= {"flanks", "gc", "avoid"}
# The command has no flag for these, as SECTIONS in cli/flags/options.c says.
FLAGLESS = {"geodesics", "max_k", "content", "file_prefix", "mmap"}

LONGEST_LINE = 100

SWITCH, TRISTATE, CHOICE, WHOLE, SEED, REAL, TEXT = range(7)
NUMBERS = {WHOLE: "whole", SEED: "whole, 0 or more", REAL: "real"}


class _Row(ctypes.Structure):
    """nf_option of src/core/options.h."""

    _fields_ = (
        *(("name", c_char_p), ("member", c_char_p), ("offset", c_size_t), ("size", c_size_t)),
        *(("kind", c_int), ("placeholder", c_char_p), ("choices", POINTER(c_char_p))),
        *(("least", c_double), ("most", c_double), ("range", c_char_p), ("help", c_char_p)),
        *(("off_name", c_char_p), ("off_help", c_char_p), ("has_offset", c_size_t)),
        ("why_no_other", c_char_p),
    )


class _Table(ctypes.Structure):
    _fields_ = (
        *(("name", c_char_p), ("defaults", c_void_p), ("size", c_size_t), ("first_size", c_size_t)),
        *(("rows", POINTER(_Row)), ("count", c_size_t), ("measure_offset", c_size_t)),
    )


class Option(NamedTuple):
    name: str
    member: str
    annotation: str
    default: str
    values: str
    help: str


def _source(value: object) -> str:
    return repr(value).replace("'", '"')


def _describe(row: _Row, defaults: int, has_default: bool) -> Option:
    kind = c_double if row.kind == REAL else ctypes.c_int32 if row.size == 4 else ctypes.c_int64
    number = kind.from_address(defaults + row.offset).value
    default: object = bool(number) if row.kind == SWITCH else number
    annotation = {SWITCH: "bool", TRISTATE: "bool", REAL: "float", TEXT: "str"}.get(row.kind, "int")
    values = "true or false" if annotation == "bool" else (row.range or b"any").decode()
    takes_none, meaning = not has_default, row.help.decode()
    if row.kind == CHOICE:
        words: list[str | None] = []
        while (word := row.choices[len(words)]) is not None:
            words.append(None if word in (b"", b"none") else word.decode())
        default, takes_none = words[int(number)], None in words
        annotation = f"Literal{_source([word for word in words if word])}"
        values = ", ".join(f"`{word}`" for word in words if word)
    elif row.placeholder:
        placeholder = row.placeholder.decode()
        values = f"`{placeholder}`" if row.kind == TEXT else f"{NUMBERS[row.kind]}, {values}"
        values = values.removesuffix(", any").removesuffix(", a number")
        if len(placeholder) == 1:
            meaning = re.sub(rf"\b{placeholder}\b", f"`{row.name.decode()}`", meaning)
    annotation += " | str" * (row.name == b"radius") + " | None" * takes_none
    default = _source(default if has_default else None)
    return Option(row.name.decode(), row.member.decode(), annotation, default, values, meaning)


def read_tables(build: Path) -> dict[str, list[Option]]:
    library = ctypes.CDLL(str(build / "libnearfar.so"))
    has_value = library.nf_option_has_value
    has_value.argtypes, has_value.restype = (POINTER(_Row), c_void_p), c_bool
    tables = {name: _Table.in_dll(library, f"nf_{name}_table") for name in TABLES}
    return {
        name: [
            _describe(row, table.defaults, has_value(row, table.defaults))
            for row in table.rows[: table.count]
            if row.help
        ]
        for name, table in tables.items()
    }


def _typed_keywords(tables: dict[str, list[Option]]) -> str:
    text = "class Options(InputOptions, total=False):\n"
    text += '    """Keywords that say how series are compared, and `InputOptions`.\n\n'
    for option in tables["measure"]:
        meaning = textwrap.indent(textwrap.fill(option.help, 92), " " * 8)
        text += f"    {option.name}={option.default}\n{meaning}\n"
    text += "    metric_params=None\n        the metric's own, such as {'c': 0.5} for msm\n"
    text += '    """\n\n    metric_params: dict[str, float] | None\n'
    for option in tables["measure"]:
        annotation = option.annotation.replace('"soft-dtw"', '"soft-dtw", "precomputed"')
        line = f"    {option.name}: {annotation}"
        if len(line) > LONGEST_LINE:  # as the formatter would break it
            words = annotation.removeprefix("Literal[").removesuffix("]").split(", ")
            line = (
                f"    {option.name}: Literal[\n"
                + "".join(f"        {w},\n" for w in words)
                + "    ]"
            )
        text += line + "\n"
    names = {name: " ".join(row.name for row in rows) for name, rows in tables.items()}
    text += "\n\n_KEYWORDS = {\n"
    for name, keywords in list(names.items())[1:]:
        lines = textwrap.wrap(keywords, 72, drop_whitespace=False)
        text += f'    "{name}": ' + "\n    ".join(map(_source, lines)) + ",\n"
    return text + "}\n"


def _meaning(source: str) -> object:
    """Equal for equal annotations and values, however they are spelt."""
    return eval(source, {"Literal": Literal})


def _with_keyword(text: str, function: str, option: Option) -> str:
    """Adds the option to a function's signature, or brings its type and default up to date."""
    (found,) = (
        f for f in ast.parse(text).body if isinstance(f, ast.FunctionDef) and f.name == function
    )
    lines, wanted = text.splitlines(True), f"{option.name}: {option.annotation} = {option.default}"

    def place(line: int | None, column: int | None) -> int:
        return sum(map(len, lines[: (line or 0) - 1])) + (column or 0)

    for given, default in zip(found.args.kwonlyargs, found.args.kw_defaults, strict=True):
        if given.arg != option.name or not (default and given.annotation):
            continue
        spelt = f"{ast.unparse(given.annotation)}, {ast.unparse(default)}"
        if option.name in ADAPTED or _meaning(spelt) == _meaning(
            f"{option.annotation}, {option.default}"
        ):
            return text
        start, end = (
            place(given.lineno, given.col_offset),
            place(default.end_lineno, default.end_col_offset),
        )
        return text[:start] + wanted + text[end:]
    start = text.index("**options", place(found.lineno, 0))
    return f"{text[:start]}{wanted}, {text[start:]}"


def _reference(tables: dict[str, list[Option]]) -> str:
    text = REFERENCE_HEAD
    for name, (struct, _, functions) in TABLES.items():
        users = (
            ", ".join(f"`{function}`" for function in functions) or "every job that compares series"
        )
        text += f"\n## `{struct}`\n\nFor {users}.\n\n"
        text += "| Option | Values | Default | Meaning |\n|---|---|---|---|\n"
        for option in tables[name]:
            title = f"`{option.name}`" + f"; in C, `{option.member}`" * (
                option.member != option.name
            )
            default = "" if option.default == "None" else option.default.strip('"')
            default = default.lower() if default in ("True", "False") else default
            meaning = option.help + "; not in the command" * (option.name in FLAGLESS)
            cells = (cell.replace("|", "\\|") for cell in (title, option.values, default, meaning))
            text += f"| {' | '.join(cells)} |\n"
    return text


def _formatted(path: Path, text: str) -> str:
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(path)]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def stale_files(tables: dict[str, list[Option]]) -> Iterator[tuple[Path, str]]:
    """Each file that differs from the tables, with the text that it should have."""
    shared = PACKAGE / "_options.py"
    texts = {
        ROOT / "docs" / "options.md": _reference(tables),
        shared: shared.read_text().partition(MARK)[0] + MARK + _typed_keywords(tables),
    }
    for name, (_, module, functions) in TABLES.items():
        path = PACKAGE / f"{module}.py"
        for function in functions:
            for option in tables[name]:
                texts[path] = _with_keyword(texts.get(path) or path.read_text(), function, option)
    for path, text in texts.items():
        if not path.exists() or text != path.read_text():
            yield path, text


if __name__ == "__main__":
    for path, text in stale_files(
        read_tables(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "build")
    ):
        path.write_text(_formatted(path, text) if path.suffix == ".py" else text)
        print(path.relative_to(ROOT))
