"""Runs clang-tidy on each C and C++ compilation of a finished build: tidy.py PROGRAM BUILD.

A pass is remembered until the object file is rebuilt, which the build does for any change in the
source, its headers or its flags.
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

SETTINGS = Path(__file__).resolve().parent.parent / ".clang-tidy"


def check(program: str, compilation: dict[str, str]) -> bool:
    flags = shlex.split(compilation["command"])[1:]
    object_file = Path(compilation["directory"], flags[flags.index("-o") + 1])
    stamp = object_file.with_suffix(".tidy")
    changed = max(path.stat().st_mtime for path in (object_file, SETTINGS))
    if stamp.exists() and stamp.stat().st_mtime > changed:
        return True
    flags.remove(compilation["file"])
    process = subprocess.run(
        [program, "--quiet", compilation["file"], "--", *flags, "-Wno-unknown-warning-option"],
        cwd=compilation["directory"],
        capture_output=True,
        text=True,
        check=False,
    )
    if process.returncode == 0:
        stamp.touch()
    else:
        print(process.stdout or process.stderr, flush=True)
    return process.returncode == 0


def main() -> int:
    program, build = sys.argv[1:]
    compilations = [
        compilation
        for compilation in json.loads(Path(build, "compile_commands.json").read_text())
        if compilation["file"].endswith((".c", ".cpp"))
    ]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(partial(check, program), compilations))
    print(f"{sum(passed)} of {len(passed)} compilations are clean")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
