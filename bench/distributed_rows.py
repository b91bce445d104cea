"""Neighbours and k-means on local clusters of one-thread worker processes."""

import contextlib
import logging
import os
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import nearfar as nf
from harness import Bench, Figure, Row, Unavailable, require_equal, timed
from workloads import random_walks

LENGTH, K, CHUNKS, SECONDS, LEAST_SPEED_UP = 177, 5, 8, 20, 1.7


def _chunk(count: int, seed: int) -> Any:
    return random_walks(count // CHUNKS, LENGTH, "float32", seed)


def _walks(count: int) -> Any:
    return np.concatenate([_chunk(count, seed) for seed in range(CHUNKS)])


def _on_one_thread(X: Any) -> tuple[float, nf.Neighbors]:
    return timed(lambda: nf.neighbors(X, k=K, device="cpu", threads=1))


def _count_for(seconds: float) -> int:
    """So many series take one thread about this long."""
    count = 64 * CHUNKS
    while (taken := _on_one_thread(_walks(count))[0]) < seconds / 16:
        count *= 2
    return int(count * (seconds / taken) ** 0.5) // CHUNKS * CHUNKS


@contextlib.contextmanager
def _held(
    bench: Bench, workers: int, make: Any, shape: tuple[int, int]
) -> Iterator[tuple[Any, Any]]:
    """`nearfar.distributed`, and an array whose chunks the workers made by make(seed)."""
    try:
        import dask
        import dask.array as da
        import distributed

        import nearfar.distributed
    except ImportError as error:
        raise Unavailable(str(error)) from None
    with (
        distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            env={"PYTHONPATH": str(bench.build / "python")},
            silence_logs=logging.ERROR,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        made = [dask.delayed(make)(seed) for seed in range(CHUNKS)]
        chunks = client.persist(da.concatenate([da.from_delayed(one, shape, "f4") for one in made]))
        nearfar.distributed.pca(chunks[:, :2], device="cpu")  # the workers load nearfar
        yield nearfar.distributed, chunks


def _on_workers(bench: Bench, workers: int, count: int) -> tuple[float, Any]:
    """The seconds from chunks on the workers to the neighbours there, and their indices."""
    with _held(bench, workers, partial(_chunk, count), (count // CHUNKS, LENGTH)) as (nfd, chunks):
        seconds, found = timed(lambda: nfd.neighbors(chunks, k=K, device="cpu"))
        return seconds, found.indices.compute()


def _two_workers(bench: Bench) -> Figure:
    if len(os.sched_getaffinity(0)) < 2:
        raise Unavailable("it needs two CPUs")
    count = _count_for(SECONDS)
    (one, wanted), (two, found) = (_on_workers(bench, workers, count) for workers in (1, 2))
    X = _walks(count)
    require_equal("neighbours on two workers", found, wanted)
    some = np.arange(0, len(X), len(X) // 20)
    require_equal("neighbours", found[some], nf.neighbors(X[some], X, k=K + 1).indices[:, 1:])
    note = f"{len(X):,} series"
    return Figure(two, "s", {"one worker": one}, target=one / LEAST_SPEED_UP, note=note)


def _overhead(bench: Bench) -> Figure:
    X = _walks(_count_for(SECONDS / 4))
    (alone, wanted), (seconds, found) = _on_one_thread(X), _on_workers(bench, 1, len(X))
    require_equal("neighbours", found, wanted.indices)
    return Figure(seconds, "s", {"the plain call": alone}, note=f"{len(X):,} series")


def _points(rows: int, seed: int) -> Any:
    return np.random.default_rng(seed).standard_normal((rows, 32), np.float32)


def _kmeans_overhead(count: int, bench: Bench) -> Figure:
    """20 iterations, with k 256."""
    make = partial(_points, count // CHUNKS)
    X = np.concatenate([make(seed) for seed in range(CHUNKS)])
    options: Any = {"init": X[:256], "max_iter": 20, "tol": 0, "device": "cpu"}
    alone, wanted = timed(lambda: nf.kmeans(X, 256, threads=1, **options))
    with _held(bench, 1, make, (count // CHUNKS, 32)) as (nfd, chunks):
        seconds, found = timed(lambda: nfd.kmeans(chunks, 256, **options))
    require_equal("the centres", found.centers, wanted.centers)
    return Figure(seconds, "s", {"the plain call": alone}, target=1.5 * alone)


def rows() -> list[Row]:
    return [
        Row("distributed-neighbors-two-workers", "cpu", _two_workers),
        Row("distributed-neighbors-one-worker", "cpu", _overhead),
        *(
            Row(f"distributed-kmeans-{count}", "cpu", partial(_kmeans_overhead, count))
            for count in (400_000, 4_000_000)
        ),
    ]
