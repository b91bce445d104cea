"""The sweep over awkward shapes: each on every device and beside its peers, from host memory."""

import functools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import nearfar as nf
from harness import Bench, WrongResult, describe_machine, median_time, record, timed
from machine import other_kernels
from results import figure_text

AUTO_SLACK = 1.5
_LEAST_BATCH_SECONDS = 0.002
_REST_SECONDS = 0.15  # OpenBLAS's threads spin for about 0.1 s after a peer's call


@dataclass(frozen=True)
class Calls:
    """`ours` takes the device. All give arrays, equal within `tolerance` of the largest entry."""

    ours: Callable[[str], Any]
    peers: dict[str, Callable[[], Any]] = field(default_factory=dict)
    tolerance: float = 1e-6


@dataclass(frozen=True)
class Shape:
    name: str
    prepare: Callable[[Bench], Calls]


def _seconds_a_call(call: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    """Calls too short for the clock are timed in batches, and long ones once."""
    call()
    seconds, result = timed(call)
    if seconds > 0.3:
        return seconds, result
    count = 1 + int(_LEAST_BATCH_SECONDS / seconds)
    return median_time(lambda: [call() for _ in range(count)], repeats)[0] / count, result


def _require_alike(name: str, found: Any, wanted: Any, tolerance: float) -> None:
    found, wanted = np.ravel(found), np.ravel(wanted)
    scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
    if found.shape != wanted.shape or not np.allclose(found, wanted, 0, tolerance * scale):
        raise WrongResult(f"{name} gives {found[:4]}, and the baseline kernels {wanted[:4]}")


def _measure(bench: Bench, calls: Calls, devices: Sequence[str]) -> dict[str, float]:
    contenders: dict[str, Callable[[], Any]] = {
        device: functools.partial(calls.ours, device) for device in devices
    }
    if bench.with_peers:
        contenders |= calls.peers
        time.sleep(_REST_SECONDS)
    seconds = {}
    with other_kernels("cpu"):
        wanted = calls.ours("cpu")
    for name, call in contenders.items():
        seconds[name], result = _seconds_a_call(call, bench.repeats)
        _require_alike(name, result, wanted, calls.tolerance)
    return seconds


def _print_line(name: str, *cells: str) -> None:
    print("{:<44}{:>9}{:>9}{:>9}  {}".format(name, *cells).rstrip(), flush=True)


def _report(name: str, seconds: dict[str, float]) -> bool:
    """Whether the shape is a cliff."""
    ours = {device: seconds.pop(device, None) for device in ("cpu", "cuda", "auto")}
    best = min(value for value in ours.values() if value)
    default = ours["auto"] or best
    remarks, cliffs = [], []
    if seconds:
        peer = min(seconds, key=seconds.__getitem__)
        times = figure_text(seconds[peer] / default)
        remarks.append(f"{times} times {peer} ({figure_text(seconds[peer] * 1e3)})")
        if seconds[peer] < default:
            cliffs.append("SLOWER than a peer")
    if default > AUTO_SLACK * best:
        cliffs.append(f"AUTO takes {figure_text(default / best)} times the faster device's time")
    cells = [figure_text(value and value * 1e3) for value in ours.values()]
    _print_line(name, *cells, "; ".join(remarks + cliffs))
    return bool(cliffs)


def sweep(bench: Bench, shapes: Sequence[Shape], with_gpu: bool) -> int:
    """Returns the exit status: 1 if a result was wrong. A cliff is 0."""
    describe_machine(bench, with_gpu)
    devices = ("cpu", "cuda", "auto") if with_gpu and nf.info()["gpus"] else ("cpu",)
    print()
    _print_line("shape, in ms", "cpu", "cuda", "auto", "")
    cliffs = failed = 0
    for shape in shapes:
        try:
            seconds = _measure(bench, shape.prepare(bench), devices)
            peers = {name: 1e3 * time for name, time in seconds.items()}
            ours = {device: peers.pop(device) for device in devices}
            record(bench, "shapes", shape.name, {**ours, "peers": peers})
            cliffs += _report(shape.name, seconds)
        except Exception as error:  # a peer's too, which should not end the run
            print(f"{shape.name:<44}FAILED: {error!r}", flush=True)
            failed += 1
    print(f"\n{len(shapes)} shapes: {cliffs} cliffs; {failed} failed")
    return int(failed > 0)
