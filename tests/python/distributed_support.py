"""Clusters and chunked arrays for the tests of nearfar.distributed."""

import contextlib
import logging

import numpy as np
import pytest

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")


@contextlib.contextmanager
def local_client(workers):
    """One-thread worker processes that listen on loopback alone."""
    with (
        distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=None,
            silence_logs=logging.CRITICAL,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def chunked(array, *sizes, across=-1):
    """Chunks of these many rows, and one of the rest. `across` cuts the other axes."""
    rows = (*sizes, len(array) - sum(sizes))
    return da.from_array(array, chunks=(rows, *[across] * (array.ndim - 1)))


def objects(series):
    return np.fromiter(series, object, len(series))
