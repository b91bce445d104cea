"""Times nearfar beside its peers, the ceiling and the target. `./dev bench` starts this."""

import argparse
import os
import sys
from fnmatch import fnmatch
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import page

ROOT = Path(__file__).resolve().parent.parent
JOBS = (
    "dtw",
    "measures",
    "neighbors",
    "vectors",
    "pairs",
    "sample",
    "barcodes",
    "clouds",
    "search",
    "profile",
    "kmeans",
    "cosine",
    "paths",
    "pca",
    "embed",
    "io",
    "estimators",
    "distributed",
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"{', '.join(JOBS)}; default: all")
    parser.add_argument("--device", choices=("cpu", "cuda"), help="only this device's rows")
    parser.add_argument(
        "--rows",
        metavar="PATTERNS",
        help="only rows whose name holds one of these, as in 'f32-177,ragged*absolute'",
    )
    parser.add_argument(
        "--cliffs", action="store_true", help="sweep awkward shapes, in place of the rows"
    )
    parser.add_argument("--page", action="store_true", help="only the rows of the benchmark page")
    parser.add_argument(
        "--record", type=Path, metavar="FILE", help="add the figures to this file, for page.py"
    )
    parser.add_argument("--list", action="store_true", help="name the rows, and run none")
    parser.add_argument("--no-peers", action="store_true", help="time nearfar alone")
    parser.add_argument(
        "--save",
        type=Path,
        metavar="FILE",
        help="record each row's result and figure, without peers",
    )
    parser.add_argument(
        "--compare", type=Path, metavar="FILE", help="set each row beside what --save recorded"
    )
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--repeats", type=int, default=5, help="timed runs a row; default: 5")
    arguments = parser.parse_args()
    for job in arguments.jobs:
        if job not in JOBS:
            parser.error(f"there is no job {job}; choose from {', '.join(JOBS)}")
    if arguments.threads < 1 or arguments.repeats < 1:
        parser.error("--threads and --repeats must be 1 or more")
    if arguments.compare and not arguments.compare.is_file():
        parser.error(f"there is no file {arguments.compare}")
    if arguments.save or arguments.compare:
        if arguments.cliffs:
            parser.error("--save and --compare take the rows, not --cliffs")
        arguments.no_peers = True
    return arguments


def rows_of(job: str, device: str | None) -> list[Any]:
    rows = import_module(f"{job}_rows").rows() if find_spec(f"{job}_rows") else []
    return [row for row in rows if device in (None, row.device)]


def shapes_of(job: str) -> list[Any]:
    return list(import_module(f"{job}_cliffs").shapes()) if find_spec(f"{job}_cliffs") else []


def main() -> int:
    arguments = parse_arguments()
    build = Path(os.environ.get("NEARFAR_BUILD", ROOT / "build")).resolve()
    data = Path(os.environ.get("NEARFAR_DATA", ROOT.parent / "shared" / "data")).resolve()
    sys.path[:0] = [str(build / "python"), str(ROOT / "tools")]
    # The peers read these as they are imported.
    os.environ["OMP_NUM_THREADS"] = os.environ["NUMBA_NUM_THREADS"] = str(arguments.threads)

    from cliffs import sweep
    from harness import Bench, run_rows

    patterns = (arguments.rows or "").split(",")
    rows = [
        row
        for job in arguments.jobs or JOBS
        for row in (shapes_of(job) if arguments.cliffs else rows_of(job, arguments.device))
        if any(fnmatch(row.name, f"*{pattern}*") for pattern in patterns)
    ]
    if arguments.page and not arguments.cliffs:
        by_name = {row.name: row for row in rows}
        rows = [by_name[name] for name in page.row_names() if name in by_name]
    if not rows:
        sys.exit("no row matches; --list names them")
    if arguments.list:
        print(*(row.name for row in rows), sep="\n")
        return 0
    bench = Bench(
        build, data, arguments.threads, arguments.repeats, not arguments.no_peers, arguments.record
    )
    if arguments.cliffs:
        return sweep(bench, rows, with_gpu=arguments.device != "cpu")
    return run_rows(bench, rows, arguments.save, arguments.compare)


if __name__ == "__main__":
    sys.exit(main())
