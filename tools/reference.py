"""A hook of MkDocs: adds the README, the changelog, and the reference, which comes from the source.

`./dev manual` builds the site. NEARFAR_BUILD must hold the command and the Python package.
"""

import importlib
import inspect
import os
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("NEARFAR_BUILD", ROOT / "build"))
MODULES = ("nearfar", "nearfar.barcodes", "nearfar.estimators", "nearfar.distributed")


def _code(language: str, text: str) -> str:
    return f"```{language}\n{text.strip(chr(10))}\n```\n"


def _call(name: str, thing: Any) -> str:
    """Types are left to the editor."""
    signature = inspect.signature(thing)
    parts = [part.replace(annotation=part.empty) for part in signature.parameters.values()]
    bare = signature.replace(parameters=parts, return_annotation=signature.empty)
    return textwrap.fill(
        f"{name}{bare}".replace("(self, ", "(").replace("(self)", "()"),
        90,
        subsequent_indent="    ",
    )


def _python_entry(name: str, thing: Any) -> Iterator[str]:
    yield f"### `{name}`\n"
    if inspect.isfunction(thing) or hasattr(thing, "get_params"):
        yield _code("python", _call(name, thing))
    yield _code("text", inspect.getdoc(thing) or "")
    for member, method in inspect.getmembers(thing, inspect.isfunction):
        if inspect.isclass(thing) and member[0] != "_" and method.__module__.startswith("nearfar"):
            text = textwrap.indent(inspect.getdoc(method) or "", "    ")
            yield _code("text", f"{_call(f'.{member}', method)}\n{text}")


def _python() -> Iterator[str]:
    sys.path.insert(0, str(BUILD / "python"))
    yield "# Python reference\n"
    for module in map(importlib.import_module, MODULES):
        yield f"## {module.__name__}\n"
        yield _code("text", inspect.getdoc(module) or "")
        for name in sorted(module.__all__, key=lambda name: (name[0].isupper(), name)):
            if callable(thing := getattr(module, name)):
                yield from _python_entry(name, thing)


def _c() -> Iterator[str]:
    """A header's declarations are parted by empty lines, each with its comment."""
    yield "# C reference\n\nInclude `nearfar/nearfar.h`.\n"
    for header in sorted((ROOT / "include" / "nearfar").glob("*.h")):
        body = re.search(
            r'extern "C" \{\n#endif\n(.*)#ifdef __cplusplus\n\}', header.read_text(), re.S
        )
        if not body:
            continue
        yield f"## {header.name}\n"
        for part in body[1].strip().split("\n\n"):
            calls = re.findall(r"^NF_API [^(]*?(\w+)\(", part, re.MULTILINE)
            if names := calls or re.findall(r"^typedef (?:struct|enum) (\w+)", part, re.MULTILINE):
                yield f"### {', '.join(f'`{name}`' for name in names)}\n"
            yield _code("c", part)


def _help(*command: str) -> str:
    return subprocess.check_output([BUILD / "nearfar", *command, "--help"], text=True)


def _command() -> Iterator[str]:
    yield "# Command reference\n"
    yield _code("text", overview := _help())
    listing = overview.split("\n\n")[2]
    for command in re.findall(r"^  ([a-z-]+(?: [a-z]+)?)  ", listing, re.MULTILINE):
        if command != "compat":
            yield f"## nearfar {command}\n"
            yield _code("text", _help(*command.split()))
        for part in ("design", "check", "simulate") if command == "barcodes" else ():
            yield f"### nearfar {command} {part}\n"
            yield _code("text", _help(command, part))


def _from_root(name: str) -> str:
    return (ROOT / name).read_text().replace("](docs/", "](")


def on_page_markdown(markdown: str, **_: Any) -> str:
    """The site has no source files, so links to them become their paths."""
    return re.sub(
        r"\[[^]]+\]\((?:\.\./)?((?:include|examples|LICENSE)[\w/.]*)\)", r"`\1`", markdown
    )


def on_files(files: Files, config: Any) -> Files:
    pages = {
        "index.md": _from_root("README.md"),
        "CHANGELOG.md": _from_root("CHANGELOG.md"),
        "reference/python.md": "\n".join(_python()),
        "reference/c.md": "\n".join(_c()),
        "reference/command.md": "\n".join(_command()),
    }
    for path, text in pages.items():
        files.append(File.generated(config, path, content=text))
    return files
