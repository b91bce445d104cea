"""Results have the same bits on every instruction set, thread count and device."""

import functools
import os
from unittest import mock

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, ragged_walks, walk, walks

ISAS = ["baseline", "neon", "avx2", "avx512"]
WORKLOADS = {
    "plain": (walks, None, {}),
    "absolute-z": (walks, None, {"cost": "absolute", "normalize": "z"}),
    "band-penalty": (walks, None, {"radius": 6, "penalty": 0.1}),
    "ragged": (ragged_walks, None, {"root": False}),
    "ragged-band-channels": (ragged_walks, 3, {"radius": 2, "normalize": "z"}),
    "open": (ragged_walks, None, {"open_ends": True, "penalty": 0.7}),
    "euclidean": (walks, 2, {"metric": "euclidean"}),
}


def answers(workload, dtype, **run):
    make, channels, measure = WORKLOADS[workload]
    X = make(70, 45, dtype, channels=channels)
    x, y = walks(2, 1300, dtype, channels=channels)
    options = {**measure, **run}
    nearest, path = nf.neighbors(X, k=3, **options), nf.align(x, y, **options)
    found = [nf.distances(X, **options), nearest.indices, nearest.distances]
    found += [nf.dtw(x, y, **options), path.distance, path.path]
    for rule in () if "open_ends" in measure else ("chain", "maxmin"):
        picks = nf.sample(X, count=25, rule=rule, **options)
        found += [picks.indices, picks.distances]
    return found


@functools.cache
def baseline_answers(workload, dtype):
    with mock.patch.dict(os.environ, NEARFAR_ISA="baseline"):
        assert nf.info()["isa"] == "baseline"
        return answers(workload, dtype, device="cpu", threads=1)


def matches(**run):
    found = []
    for m, channels in (7, None), (100, 2), (700, None):
        query, series = walk(m, 1, channels), walk(40_000, 2, channels)
        series[[500, 9000]], series[20_000:22_000] = 1e12, 0.3
        for normalize in "z", "mean", None:
            for measure in {}, {"metric": "dtw", "radius": 3}:
                best = nf.search(query, series, k=8, normalize=normalize, **measure, **run)
                found += [best.positions, best.distances]
    return found


@functools.cache
def baseline_matches():
    with mock.patch.dict(os.environ, NEARFAR_ISA="baseline"):
        return matches(device="cpu", threads=1)


def check(**run):
    for pair in zip(matches(**run), baseline_matches(), strict=True):
        assert_same(*pair)
    for workload in WORKLOADS:
        for dtype in np.float32, np.float64:
            wanted = baseline_answers(workload, dtype)
            for pair in zip(answers(workload, dtype, **run), wanted, strict=True):
                assert_same(*pair)


@pytest.mark.parametrize("isa", ISAS[1:])
def test_instruction_sets(isa, monkeypatch):
    monkeypatch.setenv("NEARFAR_ISA", isa)
    if nf.info()["isa"] != isa:
        pytest.skip(f"this CPU has no {isa}")
    check(device="cpu", threads=1)


@pytest.mark.parametrize("threads", [2, 7])
def test_threads_and_devices(device, threads):
    check(device=device, threads=threads)


def test_an_unknown_instruction_set_is_an_error(monkeypatch):
    monkeypatch.setenv("NEARFAR_ISA", "sse9")
    with pytest.raises(ValueError, match=r"NEARFAR_ISA .* 'sse9'"):
        nf.dtw([1], [2])
    monkeypatch.delenv("NEARFAR_ISA")
    assert nf.dtw([1], [2]) == 1
