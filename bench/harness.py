"""What a row of the benchmark is, and how it is timed, checked and printed."""

import functools
import importlib
import os
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar
from unittest import mock

import numpy as np

import nearfar as nf
import pins
import results
from results import figure_text

_Value = TypeVar("_Value")
# While rows are saved or compared: of what the row in progress has timed.
_digests: list[str] | None = None


class WrongResult(Exception):
    pass


class Unavailable(Exception):
    """The row cannot run on this machine."""


@dataclass(frozen=True)
class Bench:
    build: Path
    data: Path
    threads: int
    repeats: int
    with_peers: bool
    record: Path | None = None


@dataclass
class Figure:
    """`target` is a least value for a rate, and a greatest one otherwise."""

    value: float
    unit: str
    peers: dict[str, float] = field(default_factory=dict)
    ceiling: float | None = None
    target: float | None = None
    note: str = ""

    @property
    def is_rate(self) -> bool:
        return self.unit in results.RATES

    def verdict(self) -> str:
        if self.target is None:
            return ""
        met = self.value >= self.target if self.is_rate else self.value <= self.target
        return "met" if met else "MISSED"


@dataclass(frozen=True)
class Row:
    name: str
    device: str
    measure: Callable[[Bench], Figure]


def without_wgmma(row: Row) -> Row:
    """A row of times on the tensor-core loop of other GPUs, within 1.7 times Hopper's own."""

    def measure(bench: Bench) -> Figure:
        alone = replace(bench, with_peers=False)
        usual = row.measure(alone).value
        with mock.patch.dict(os.environ, NEARFAR_NO_WGMMA="1"):
            figure = row.measure(alone)
        note = f"{figure.value / usual:.2f} times the default"
        return Figure(figure.value, figure.unit, target=1.7 * usual, note=note)

    return Row(f"{row.name}-mma", row.device, measure)


def median_time(call: Callable[[], _Value], repeats: int) -> tuple[float, _Value]:
    """The median seconds after a warm-up, and the last result. Slow calls are repeated less."""
    seconds, result = timed(call)
    if _digests is not None:
        _digests.append(pins.digest_of(result))
    if seconds > 10:  # start-up is lost in that
        return seconds, result
    times: list[float] = []
    while len(times) < repeats and sum(times) < 2:
        del result  # so that allocators can hand out the same memory again
        seconds, result = timed(call)
        times.append(seconds)
    return statistics.median(times), result


def timed(call: Callable[[], _Value]) -> tuple[float, _Value]:
    started = time.perf_counter()
    result = call()
    return time.perf_counter() - started, result


@functools.cache
def peer_module(name: str) -> Any:
    """None if it is not installed."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return importlib.import_module(name)
    except ImportError as error:
        print(f"The peer {name} is left out: {error}")
        return None


def add_peers(bench: Bench, figure: Figure, peers: Mapping[str, Callable[[], object]]) -> None:
    """To a figure that is a time."""
    for name, call in peers.items() if bench.with_peers else ():
        try:
            seconds = median_time(call, min(3, bench.repeats))[0]
        except Exception as error:
            print(f"The peer {name} is left out: {error!r:.200}")
            continue
        figure.peers[name] = seconds * {"s": 1, "ms": 1e3}[figure.unit]


def require_equal(what: str, found: Any, wanted: Any) -> None:
    if not np.array_equal(found, wanted):
        raise WrongResult(f"{what}: {np.ravel(found)[:6]} against {np.ravel(wanted)[:6]}")


def _print_line(*cells: str) -> None:
    print("{:<38}{:>9} {:<6}{:>8}{:>8}  {:<8}{}".format(*cells).rstrip(), flush=True)


def _print_figure(name: str, figure: Figure, verdict: str, remark: str) -> None:
    remarks = [remark] if remark else []
    if figure.ceiling:
        remarks.append(f"{figure.value / figure.ceiling:.0%} of the ceiling")
    if figure.peers:
        ratios = [figure.value / peer for peer in figure.peers.values()]
        times = min(ratios) if figure.is_rate else 1 / max(ratios)
        peers = ", ".join(f"{peer} {figure_text(value)}" for peer, value in figure.peers.items())
        remarks.append(f"{figure_text(times)} times the fastest of {peers}")
    numbers = (
        figure_text(figure.value),
        figure.unit,
        figure_text(figure.ceiling),
        figure_text(figure.target),
    )
    _print_line(name, *numbers, verdict, "; ".join(remarks))


def _processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.split(":")[1].strip() for line in lines if "model name" in line), "CPU")


def record(bench: Bench, part: str, name: str, entry: dict[str, Any]) -> None:
    if bench.record:
        info = nf.info()
        machine = {"cpu": _processor(), "isa": info["isa"], "threads": bench.threads}
        machine["gpu"] = info["gpus"][0]["name"] if info["gpus"] else None
        results.record(bench.record, machine, part, name, entry)


def describe_machine(bench: Bench, with_gpu: bool) -> None:
    info = nf.info()
    print(f"nearfar {info['version']} on {_processor()}, {info['isa']}, {bench.threads} threads")
    if with_gpu and info["gpus"]:
        print(f"GPU: {info['gpus'][0]['name']}; the targets are those of an H100")
    elif with_gpu:
        print(f"The GPU rows are left out: {info['gpu_problem']}")


def _measure_pinned(bench: Bench, row: Row) -> tuple[Figure, pins.Pin]:
    global _digests  # noqa: PLW0603
    _digests = []
    figure = row.measure(bench)
    return figure, pins.Pin(figure.value, "".join(digest[:16] for digest in _digests))


def run_rows(bench: Bench, rows: Sequence[Row], save: Path | None, compare: Path | None) -> int:
    """Returns the exit status: 1 if a result was wrong or has changed, or if nothing ran.

    A missed target is 0, and so is a figure that got worse.
    """
    saved = pins.load(compare) if compare else None
    describe_machine(bench, any(row.device == "cuda" for row in rows))
    if not nf.info()["gpus"]:
        rows = [row for row in rows if row.device == "cpu"]
    print()
    _print_line("row", "nearfar", "", "ceiling", "target", "", "")
    verdicts, found = [], {}
    for row in rows:
        try:
            if save or compare:
                figure, found[row.name] = _measure_pinned(bench, row)
            else:
                figure = row.measure(bench)
        except Unavailable as reason:
            print(f"{row.name:<38}not run: {reason}", flush=True)
            continue
        except Exception as error:  # a peer's too, which should not end the run
            print(f"{row.name:<38}FAILED: {error!r}", flush=True)
            verdicts.append("FAILED")
            continue
        verdict, remark = figure.verdict(), figure.note
        if saved is not None:
            verdict, remark = pins.compare(
                saved.get(row.name), found[row.name], row.device, figure.is_rate
            )
        _print_figure(row.name, figure, verdict, remark)
        entry = {"value": figure.value, "unit": figure.unit, "peers": figure.peers}
        record(bench, "rows", row.name, entry)
        verdicts.append(verdict)
        if save:
            pins.save(save, found)
    met, missed, failed, changed, worse = map(
        verdicts.count, ("met", "MISSED", "FAILED", "CHANGED", "WORSE")
    )
    if saved is None:
        print(f"\n{met} targets met, {missed} missed; {failed} rows failed")
    else:
        print(f"\n{len(verdicts)} rows: {changed} changed bits, {worse} got worse; {failed} failed")
    return int(failed + changed > 0 or not verdicts)


def sizes_from(bench: Bench, script: str, *arguments: object, **settings: str) -> list[int]:
    """What a script of this folder prints in a fresh process, whose memory is its own."""
    process = subprocess.run(
        [sys.executable, Path(__file__).with_name(script), *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": str(bench.build / "python"), **settings},
        capture_output=True,
        text=True,
        check=False,
    )
    if process.returncode != 0:
        raise WrongResult(f"exit status {process.returncode}: {process.stderr[-300:]}")
    return [int(size) for size in process.stdout.split()]
