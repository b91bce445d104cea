"""Barcodes: how well designed kits read in simulation, demux, and the rule pack."""

import functools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import nearfar as nf
from harness import Bench, Figure, Row, Unavailable, WrongResult, median_time, require_equal, timed
from make_data import pore_levels
from second_simulator import misread, whole_reads

MODELS = {"r9": "template_median68pA.model", "r10": "r10.4.1_9mer_levels.txt.gz"}
LABELS = {"618f68a6": 0, "63c20e8e": 0, "9bfcf22c": 1, "5ce8d6ab": 1, "424bfd6b": 2, "177c3867": 2}
CHECKED_READS = 400_000


def _published(bench: Bench, name: str) -> Path:
    if not (path := bench.data / "nanopore" / name).exists():
        raise Unavailable(f"NEARFAR_DATA has no nanopore/{name}")
    return path


@functools.cache
def _levels(bench: Bench, model: str) -> NDArray[np.float64]:
    """The rows that only take time make do with the demo's pore."""
    if model == "any" and not (bench.data / "nanopore" / MODELS["r9"]).exists():
        return np.array(pore_levels())
    return nf.barcodes.load_pore_model(_published(bench, MODELS.get(model, MODELS["r9"])))


@functools.cache
def _designed(
    bench: Bench, model: str, count: int, length: int, device: str = "cpu"
) -> tuple[float, nf.barcodes.Kit]:
    options: Any = {"pore_model": _levels(bench, model), "device": device, "threads": bench.threads}
    nf.barcodes.design(8, length, **options)
    return timed(lambda: nf.barcodes.design(count, length, **options))


def _design_time(shape: tuple[str, int, int], device: str, target: float, bench: Bench) -> Figure:
    seconds, kit = _designed(bench, *shape, *[device] * (device != "cpu"))
    require_equal("the distinct barcodes", len(set(kit.sequences)), shape[1])
    note = f"least distance {kit.least_distance:.2f}, least edit distance {kit.least_edit}"
    return Figure(seconds, "s", target=target, note=note)


def _checked(bench: Bench, kit: Any, model: str) -> tuple[float, float]:
    review = nf.barcodes.check(kit, pore_model=_levels(bench, model), reads=CHECKED_READS)
    return review.error, review.random_error


def _checked_apart(bench: Bench, kit: Any, model: str) -> tuple[float, float]:
    if not find_spec("numba"):
        raise Unavailable("Numba is missing")
    sequences = (nf.barcodes.load_kit(kit) if isinstance(kit, Path) else kit).sequences
    letters = np.random.default_rng(0).choice(list("ACGT"), (len(sequences), len(sequences[0])))
    levels = _levels(bench, model)
    return misread(sequences, levels), misread(list(map("".join, letters)), levels)


_Judge = Callable[[Bench, Any, str], tuple[float, float]]


def _design_error(shape: tuple[str, int, int], judge: _Judge, bench: Bench) -> Figure:
    error, random_error = judge(bench, _designed(bench, *shape)[1], shape[0])
    return Figure(100 * error, "%", {"a random kit": 100 * random_error}, target=25 * random_error)


def _beside_native(judge: _Judge, bench: Bench) -> Figure:
    native, _ = judge(bench, _published(bench, "native_96.fasta"), "r9")
    error, _ = judge(bench, _designed(bench, "r9", 384, 24)[1], "r9")
    return Figure(100 * error, "%", {"the native 96": 100 * native}, target=100 * native)


@functools.cache
def _sorted(bench: Bench, simulator: str, kind: str) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The true barcodes of simulated reads, and those that are called."""
    kit, levels = nf.barcodes.load_kit(_published(bench, "native_96.fasta")), _levels(bench, "r9")
    if simulator == "second":
        signals, truth = whole_reads(kit.sequences, levels, 10_000, kind)
    else:
        shares: Any = {} if kind == "kit" else {kind: 1}
        made = nf.barcodes.simulate(kit, 20_000, pore_model=levels, seed=1, **shares)
        signals, truth = made.signals, made.barcodes
    return truth, nf.barcodes.demux(signals, kit, pore_model=levels).barcodes


def _right(simulator: str, bench: Bench) -> Figure:
    truth, called = _sorted(bench, simulator, "kit")
    return Figure(100 * np.mean(called == truth), "% ok", target=98)


def _wrong(simulator: str, kind: str, target: float, bench: Bench) -> Figure:
    truth, called = _sorted(bench, simulator, kind)
    wrong = (called >= 0) & (called != truth)
    return Figure(100 * wrong.mean(), "%", target=target, note=f"{wrong.sum()} of {len(wrong):,}")


def _need_readers() -> None:
    if not find_spec("pyslow5") or not find_spec("pod5"):
        raise Unavailable("pod5 or pyslow5 is missing")


def _real_reads(bench: Bench) -> Figure:
    _need_readers()
    reads, kit = _published(bench, "r9_native_52.blow5"), _published(bench, "native_96.fasta")
    calls = nf.barcodes.demux_files(reads, kit, pore_model=_levels(bench, "r9"))
    assert calls.read_ids is not None
    found = {name[:8]: called for name, called in zip(calls.read_ids, calls.barcodes, strict=True)}
    require_equal("the labelled reads", [found[name] for name in LABELS], list(LABELS.values()))
    if calls.barcodes.max() >= 12:
        raise WrongResult("a read is outside NB01 to NB12")
    refused = np.count_nonzero(calls.reasons == "ends_disagree")
    note = f"of 52; the 6 labelled are right; not counted: {refused} whose ends disagree"
    return Figure(float(calls.counts.sum()), "found", target=26, note=note)


def _quick_kit(bench: Bench, count: int) -> nf.barcodes.Kit:
    return nf.barcodes.design(count, 24, pore_model=_levels(bench, "any"), rounds=5)


def _demux_rate(count: int, device: str, target: float | None, bench: Bench) -> Figure:
    kit, levels = _quick_kit(bench, count), _levels(bench, "any")
    reads, threads = (100_000, bench.threads) if device == "cuda" else (4000, 1)
    made = nf.barcodes.simulate(kit, reads, pore_model=levels, insert=1000)
    options: Any = {"pore_model": levels, "device": device, "threads": threads}
    seconds, calls = median_time(
        lambda: nf.barcodes.demux(made.signals, kit, **options), bench.repeats
    )
    if (right := np.mean(calls.barcodes == made.barcodes)) < 0.9:
        raise WrongResult(f"only {right:.1%} of the reads are right")
    note = f"{right:.1%} right, on {threads} thread{'s' * (threads > 1)}"
    return Figure(reads / seconds, "/s", target=target, note=note)


def _memory_of(process: int) -> int:
    """With its children's, and each shared page once."""
    try:
        own = Path(f"/proc/{process}/smaps_rollup").read_text().split("\nPss:")[1].split()[0]
        tasks = Path(f"/proc/{process}/task").glob("*/children")
        children = [int(child) for task in tasks for child in task.read_text().split()]
    except (OSError, IndexError):
        return 0
    return 1024 * int(own) + sum(map(_memory_of, children))


def _command_on_file(suffix: str, bench: Bench) -> Figure:
    _need_readers()
    reads = 60_000
    environment = {"PYTHONPATH": str(bench.build / "python"), "NEARFAR_INTERPRETER": sys.executable}
    model = ["--pore-model", str(_published(bench, MODELS["r9"]))]
    kit, command = str(_published(bench, "native_96.fasta")), str(bench.build / "nearfar")
    with tempfile.TemporaryDirectory() as folder:
        options: Any = {
            "cwd": folder,
            "env": os.environ | environment,
            "stderr": subprocess.DEVNULL,
        }
        making = ["barcodes", "simulate", kit, "--reads", str(reads), "--insert", "2500"]
        subprocess.run([command, *making, *model, "-o", f"a.{suffix}"], check=True, **options)
        sorting = ["demux", f"a.{suffix}", "--kit", kit, "--threads", str(bench.threads)]
        peak, started = 0, time.perf_counter()
        with subprocess.Popen([command, *sorting, *model, "-o", "calls.csv"], **options) as process:
            while process.poll() is None:
                peak = max(peak, _memory_of(process.pid))
                time.sleep(0.1)
        seconds = time.perf_counter() - started
        require_equal("the rows", Path(folder, "calls.csv").read_text().count("\n"), reads + 1)
        size = Path(folder, f"a.{suffix}").stat().st_size
    note = f"a file of {size / 1e9:.1f} GB, at {reads / seconds:,.0f} reads a second"
    return Figure(peak / 1e6, "MB", target=1000, note=note)


PACKING: Any = {"cost": "absolute", "normalize": "z"}


@functools.cache
def _packed(bench: Bench) -> tuple[float, int, NDArray[np.float32]]:
    if not (simulator := bench.data.parent / "make_signals.py").exists():
        raise Unavailable(f"there is no {simulator}")
    with tempfile.TemporaryDirectory() as folder:
        path, model = Path(folder, "signals.npy"), _published(bench, MODELS["r9"])
        subprocess.run([sys.executable, simulator, model, path, "--count", "10000"], check=True)
        X = np.load(path).astype(np.float32)
    options = PACKING | {"device": "cpu", "threads": bench.threads}
    seconds, picks = timed(lambda: nf.sample(X, threshold=52.1, rule="pack", **options))
    if nf.distances(X[picks.indices], condensed=True, **options).min() < 52.1:
        raise WrongResult("two picks are nearer than the threshold")
    return seconds, len(picks.indices), X


def _pack_picks(bench: Bench) -> Figure:
    _, count, X = _packed(bench)
    chained = len(nf.sample(X, threshold=52.1, **PACKING).indices)
    return Figure(count, "found", {"the chain rule": chained}, target=740)


def _pack_time(bench: Bench) -> Figure:
    seconds, _, X = _packed(bench)
    options = PACKING | {"device": "cpu", "threads": bench.threads}
    all_pairs, _ = timed(lambda: nf.distances(X, condensed=True, **options))
    note = f"{seconds:.1f} s, and {all_pairs:.1f} s for the distances"
    return Figure(seconds / all_pairs, "x", target=3, note=note)


def rows() -> list[Row]:
    part = functools.partial
    cpu: dict[str, Callable[[Bench], Figure]] = {}
    for shape, seconds in (("r9", 384, 24), 10), (("r9", 1000, 30), 60), (("r10", 1000, 30), 60):
        name = "design-{}-{}x{}".format(*shape)
        cpu[f"{name}-time"] = part(_design_time, shape, "cpu", seconds)
        cpu[f"{name}-error"] = part(_design_error, shape, _checked)
        cpu[f"{name}-second"] = part(_design_error, shape, _checked_apart)
    cpu["design-native-error"] = part(_beside_native, _checked)
    cpu["design-native-second"] = part(_beside_native, _checked_apart)
    for simulator, ending in ("own", ""), ("second", "-second"):
        cpu[f"demux-right{ending}"] = part(_right, simulator)
        cpu[f"demux-wrong{ending}"] = part(_wrong, simulator, "kit", 0.1)
        cpu[f"demux-foreign{ending}"] = part(_wrong, simulator, "foreign", 1)
        cpu[f"demux-blank{ending}"] = part(_wrong, simulator, "blank", 0.3)
    cpu["demux-real"] = _real_reads
    cpu["demux-96"] = part(_demux_rate, 96, "cpu", 2500)
    cpu["demux-1000"] = part(_demux_rate, 1000, "cpu", None)
    cpu |= {f"memory-{suffix}": part(_command_on_file, suffix) for suffix in ("pod5", "blow5")}
    cpu |= {"pack-picks": _pack_picks, "pack-time": _pack_time}
    cuda: dict[str, Callable[[Bench], Figure]] = {
        "design-r9-384x24-time": part(_design_time, ("r9", 384, 24), "cuda", 10),
        "design-10000x30": part(_design_time, ("any", 10_000, 30), "cuda", 60),
        "demux-1000": part(_demux_rate, 1000, "cuda", 100_000),
    }
    return [
        Row(f"barcodes-{device}-{name}", device, measure)
        for device, own in (("cpu", cpu), ("cuda", cuda))
        for name, measure in own.items()
    ]
