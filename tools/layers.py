"""Checks the structure that docs/architecture.md describes, and prints each breach."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

SUFFIXES = {".c", ".h", ".cpp", ".cu", ".cuh"}

# A part may include those before it, but no job includes another.
ORDER = ["core", "simd", "cuda", "data"]
ORDER += [
    f"engines/{name}" for name in ("topk", "linalg", "nearest", "windows", "elastic", "pairs")
]
ORDER += ["jobs", "distributed"]

# What the command and the Python package may include beside the public API.
SHARED = ["/options.h", "/message.h", "/partial.h", "/kept_tree.h"]
SHARED += ["/io/frame.h", "/io/holes.h", "/io/text/json.h", "/core/texts.h"]


def part_of(path: str) -> str:
    folders = path.split("/")
    return "/".join(folders[: 2 if folders[0] in ("engines", "jobs") else 1])


def may_include(own: str, other: str) -> bool:
    if own == other:
        return True
    if own == "io":
        return other == "core"
    layers = ["jobs" if part.startswith("jobs/") else part for part in (own, other)]
    return set(layers) <= set(ORDER) and ORDER.index(layers[0]) > ORDER.index(layers[1])


def sources(root: Path, *folders: str) -> dict[str, str]:
    paths = sorted(path for folder in folders for path in (root / folder).rglob("*"))
    return {str(p.relative_to(root)): p.read_text() for p in paths if p.suffix in SUFFIXES}


def includes(text: str) -> list[str]:
    return re.findall(r'^#include "([^"]+)"', text, re.MULTILINE)


def breaches(root: Path) -> Iterator[str]:
    headers = "".join(sources(root, "include").values())
    public = set(re.findall(r"(?<!define )NF_API [^(;]*?(\w+)\(", headers))
    homes = defaultdict(list)
    for name, text in sources(root, "src").items():
        own = part_of(name.removeprefix("src/"))
        for header in includes(text):
            if (root / "src" / header).exists() and not may_include(own, part_of(header)):
                yield f"{name}: {own} may not include {header}"
        defined = set(re.findall(r"^\w[^(;\n]*?(\w+)\([^;{]*\{", text, re.MULTILINE))
        if own.startswith("engines/"):
            yield from (f"{name}: {call} is a public call" for call in sorted(defined & public))
        for pair in re.findall(r"^(?:struct (nf_\w+) \{|(?:typedef .*|\}) (nf_\w+);)", text, re.M):
            homes["".join(pair)].append(name)
    for kind, names in homes.items():
        if len({part_of(name.removeprefix("src/")) for name in names} - {"simd"}) > 1:
            yield f"{kind} has several meanings: {', '.join(names)}"
    for name, text in sources(root, "cli", "python").items():
        for header in includes(text):
            if "src/" in header and not header.endswith(tuple(SHARED)):
                yield f"{name}: {header} is private"


if __name__ == "__main__":
    found = list(breaches(Path(sys.argv[1] if len(sys.argv) > 1 else ".")))
    sys.exit("\n".join(found) or None)
