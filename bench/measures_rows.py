"""The elastic measures beside DTW, soft-DTW as a loss, audio, k-medoids and the silhouette."""

from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

import gpu_peers
import measures_peers
import nearfar as nf
from harness import (
    Bench,
    Figure,
    Row,
    Unavailable,
    WrongResult,
    add_peers,
    median_time,
    require_equal,
    sizes_from,
    timed,
)
from machine import other_kernels, resident
from pins import on_host
from workloads import random_walks

LENGTH = 256
GPU_TARGETS = {"msm": 1800, "twe": 1800, "erp": 3500, "lcss": 3500, "wdtw": 3500, "soft-dtw": None}


def _require_close(what: str, found: Any, wanted: Any, tolerance: float) -> None:
    if np.abs(found - wanted).max() > tolerance * np.abs(wanted).max():
        raise WrongResult(f"{what}: {np.ravel(found)[:6]} against {np.ravel(wanted)[:6]}")


def matrix(device: str, metric: str, bench: Bench) -> Figure:
    on_gpu = device == "cuda"
    counts = (1024, 2048) if on_gpu else (32 * bench.threads, 256)
    dtype = "float32" if on_gpu else "float64"
    X, Y = (random_walks(count, LENGTH, dtype, seed) for seed, count in enumerate(counts))
    options: Any = {"metric": metric, "threads": bench.threads}
    data = resident(device, X), resident(device, Y)
    seconds, found = median_time(
        lambda: nf.distances(*data, device=device, **options), bench.repeats
    )
    with other_kernels(device):
        wanted = nf.distances(X[:2], Y[:16], device="cpu", **options)
    rounding = 1e-5 * (on_gpu and metric == "soft-dtw")
    _require_close(metric, on_host(found)[:2, :16], wanted, rounding)
    figure = Figure(len(X) * len(Y) * LENGTH**2 / seconds / 1e9, "GCUPS")
    if on_gpu:
        figure.target = GPU_TARGETS[metric]
    elif bench.with_peers:
        some = X[: 4 * bench.threads], Y[:32]
        for name, theirs in measures_peers.matrices(metric, bench.threads).items():
            seconds = median_time(partial(theirs, *some), 3)[0]
            figure.peers[name] = len(some[0]) * len(some[1]) * LENGTH**2 / seconds / 1e9
        figure.target = 20 * max(figure.peers.values()) if figure.peers else None
    return figure


def loss(shape: tuple[int, int, int], with_gradient: bool, target: float, bench: Bench) -> Figure:
    if not find_spec("torch"):
        raise Unavailable("the loss needs PyTorch")
    import torch

    from nearfar.torch import soft_dtw

    count, length, channels = shape
    x, y = (
        torch.from_numpy(random_walks(count, length, "float32", seed, channels)).cuda()
        for seed in (0, 1)
    )

    def step(x: Any, y: Any) -> Any:
        x, y = (batch.detach().requires_grad_(with_gradient) for batch in (x, y))
        losses = soft_dtw(x, y)
        if with_gradient:
            losses.sum().backward()
        torch.cuda.synchronize()
        return y.grad if with_gradient else losses

    seconds, found = median_time(lambda: step(x, y), 4 * bench.repeats)
    wanted = step(x[-2:].double().cpu(), y[-2:].double().cpu())
    _require_close("the loss", on_host(found[-2:]), wanted.numpy(), 0.05 if with_gradient else 1e-5)
    figure = Figure(1000 * seconds, "ms", target=target)
    add_peers(bench, figure, gpu_peers.soft_dtw(bench, x, y, with_gradient))
    return figure


def audio(bench: Bench) -> Figure:
    x, y = np.abs(random_walks(2, 20_000, "float64", seed=0, channels=12))
    seconds, found = median_time(
        lambda: nf.align(x, y, cost="cosine", threads=bench.threads), bench.repeats
    )
    figure = Figure(seconds, "s")
    if bench.with_peers and find_spec("librosa"):
        from librosa.sequence import dtw

        dtw(x[:99].T, y[:99].T, metric="cosine")  # compiles it
        seconds, (_, path) = timed(lambda: dtw(x.T, y.T, metric="cosine"))
        require_equal("the path", found.path, path[::-1])
        figure.peers, figure.target = {"librosa": seconds}, seconds / 10
    return figure


def audio_memory(bench: Bench) -> Figure:
    added, whole = sizes_from(bench, "measures_memory.py")
    return Figure(whole / 1e6, "MB", target=100, note=f"{added / 1e6:.0f} MB of it for align")


def medoids(k: int, bench: Bench) -> Figure:
    """The losses are means over the same ten seeds."""
    X = random_walks(8000, 32, "float64", seed=0)
    given = nf.distances(X, radius=3, threads=bench.threads, device="cpu")
    runs = [
        timed(partial(nf.kmedoids, given, k, precomputed=True, seed=seed, threads=bench.threads))
        for seed in range(10)
    ]
    inertia = np.mean([found.inertia for _, found in runs])
    first = runs[0][1]
    _require_close("the inertia", first.inertia, given[first.medoids].min(axis=0).sum(), 1e-12)
    figure = Figure(float(np.median([seconds for seconds, _ in runs])), "s")
    figure.note = f"loss {inertia:.1f}"
    if bench.with_peers and find_spec("kmedoids"):
        from kmedoids import fasterpam

        theirs = [
            timed(partial(fasterpam, given, k, random_state=seed, n_cpu=bench.threads))
            for seed in range(10)
        ]
        figure.peers = {"FasterPAM": float(np.median([seconds for seconds, _ in theirs]))}
        figure.target = figure.peers["FasterPAM"] / 2
        figure.note += f", against {np.mean([found.loss for _, found in theirs]):.1f}"
    return figure


def silhouette(device: str, count: int, metric: str, bench: Bench) -> Figure:
    X, labels = random_walks(count, LENGTH, "float32", seed=0), np.arange(count) ** 2 % 17
    data = resident(device, X)
    options: Any = {"metric": metric, "device": device, "threads": bench.threads}
    usual, all_pairs = median_time(lambda: nf.distances(data, **options), bench.repeats)
    seconds, found = median_time(lambda: nf.silhouette(data, labels, **options), bench.repeats)
    wanted = nf.silhouette(all_pairs, labels, precomputed=True, device="cpu")
    require_equal("the silhouettes", on_host(found.values), on_host(wanted.values))
    return Figure(seconds, "s", target=1.2 * usual, note=f"{seconds / usual:.2f} times distances")


def rows() -> list[Row]:
    found = [
        Row(f"measures-{device}-{metric}", device, partial(matrix, device, metric))
        for device in ("cpu", "cuda")
        for metric in GPU_TARGETS
    ]
    for shape, targets in [((1024, 256, 1), (0.3, 1.0)), ((32, 1024, 64), (1.5, 4.0))]:
        for with_gradient, target in zip((False, True), targets, strict=True):
            name = f"loss-cuda-{'x'.join(map(str, shape))}{'-gradient' * with_gradient}"
            found.append(Row(name, "cuda", partial(loss, shape, with_gradient, target)))
    found += [Row("align-cpu-audio", "cpu", audio), Row("align-cpu-memory", "cpu", audio_memory)]
    found += [Row(f"kmedoids-cpu-8000-k{k}", "cpu", partial(medoids, k)) for k in (10, 100)]
    sizes = [("cpu", 600, "dtw"), ("cpu", 8000, "euclidean"), ("cuda", 8000, "dtw")]
    return found + [
        Row(f"silhouette-{device}-{metric}", device, partial(silhouette, device, count, metric))
        for device, count, metric in sizes
    ]
