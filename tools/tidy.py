"""Runs clang-tidy on each C and C++ compilation of a finished build: tidy.py PROGRAM BUILD.

A pass is remembered until the object file is rebuilt, which the build does for any change in the
source, its headers or its flags.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

SETTINGS = Path(__file__).resolve().parent.parent / ".clang-tidy"
GCC_ONLY = {"-fschedule-insns", "-fsched-pressure"}
# A SIMD template is checked once for each instruction set, and so still in both precisions.
REPEATED = re.compile(r"simd_(AVX2|AVX512|NEON)_64\.dir|simd_BASELINE_32\.dir")


def check(program: str, compilation: dict[str, str]) -> list[str]:
    """The findings, without the analyzer's long trails."""
    flags = shlex.split(compilation["command"])[1:]
    object_file = Path(compilation["directory"], flags[flags.index("-o") + 1])
    stamp = object_file.with_suffix(".tidy")
    changed = max(path.stat().st_mtime for path in (object_file, SETTINGS))
    if stamp.exists() and stamp.stat().st_mtime > changed:
        return []
    flags = [flag for flag in flags if flag != compilation["file"] and flag not in GCC_ONLY]
    process = subprocess.run(
        [program, "--quiet", compilation["file"], "--", *flags, "-Wno-unknown-warning-option"],
        cwd=compilation["directory"],
        capture_output=True,
        text=True,
        check=False,
    )
    if process.returncode == 0:
        stamp.touch()
        return []
    findings = [line for line in process.stdout.splitlines() if ": error: " in line]
    return findings or [f"{compilation['file']}: {process.stdout}{process.stderr}"]


def main() -> int:
    program, build = sys.argv[1:]
    compilations = [
        compilation
        for compilation in json.loads(Path(build, "compile_commands.json").read_text())
        if compilation["file"].endswith((".c", ".cpp"))
        and not REPEATED.search(compilation["command"])
    ]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        reports = list(pool.map(partial(check, program), compilations))
    # A header's finding comes once for each file and instruction set that includes it.
    findings = sorted({finding for report in reports for finding in report})
    print(*findings, f"{reports.count([])} of {len(reports)} compilations are clean", sep="\n")
    if findings:
        print(f"For the reasoning, run {program} -p {build} FILE")
    return 0 if reports and not findings else 1


if __name__ == "__main__":
    sys.exit(main())
