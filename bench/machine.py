"""Ceilings, and arrays on the GPU."""

import functools
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any
from unittest import mock

import numpy as np

import nearfar as nf
from harness import Bench, Unavailable


def cpu_ceiling(bench: Bench, dtype: str, cost: str) -> float:
    """GCUPS of a register-only loop of the DTW kernel's instructions."""
    return _loop_rate(bench, "dtw", dtype, cost)


def minplus_ceiling(bench: Bench, dtype: str) -> float:
    """10^9 relaxations a second of a register-only loop of additions and minima."""
    return _loop_rate(bench, "minplus", dtype)


def _loop_rate(bench: Bench, *kernel: str) -> float:
    program = bench.build / "nearfar-ceiling"
    if not program.exists():
        raise Unavailable(f"there is no {program}")
    output = subprocess.check_output([program, *kernel, str(bench.threads)], text=True)
    return float(output.split()[0])


@functools.cache
def gpu_ceiling() -> float | None:
    """float32 GCUPS at three instructions a cell, on 128 lanes a multiprocessor."""
    query = ["nvidia-smi", "--id=0", "--query-gpu=clocks.max.sm", "--format=csv,noheader,nounits"]
    try:
        megahertz = float(subprocess.check_output(query, text=True))
    except (OSError, ValueError, subprocess.CalledProcessError):
        print("The GPU's ceiling is unknown, as nvidia-smi does not give its clock")
        return None
    return float(nf.info()["gpus"][0]["multiprocessors"]) * 128 * megahertz / 1000 / 3


def resident(device: str, data: Any) -> Any:
    """The data in the memory of `device`; on a GPU, a list of series becomes one Ragged."""
    if device == "cpu":
        return data
    if isinstance(data, list):
        offsets = np.cumsum([0, *map(len, data)])
        return nf.Ragged(resident(device, np.concatenate(data)), offsets)
    if find_spec("cupy"):
        import cupy

        return cupy.asarray(data)
    if find_spec("torch"):
        import torch

        return torch.from_numpy(data).cuda()
    raise Unavailable("data on the GPU needs CuPy or PyTorch")


@contextmanager
def other_kernels(device: str) -> Iterator[None]:
    """The CPU checks a GPU with its best kernels, and itself with the baseline ones."""
    with mock.patch.dict(os.environ, {"NEARFAR_ISA": "baseline"} if device == "cpu" else {}):
        yield


def array_library(device: str) -> Any:
    """NumPy or CuPy."""
    if device == "cpu":
        return np
    if not find_spec("cupy"):
        raise Unavailable("making the data on the GPU needs CuPy")
    import cupy

    return cupy
