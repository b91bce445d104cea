"""Clusters and chunked arrays for the tests of nearfar.distributed."""

import contextlib
import dataclasses
import logging

import numpy as np
import pytest

import nearfar as nf
from support import assert_same

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")
nd = pytest.importorskip("nearfar.distributed")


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


def rng():
    return np.random.default_rng(1)


def local(value):
    return value.compute() if isinstance(value, da.Array) else value


def both(job, *inputs, **options):
    """The result on the cluster, and on this machine."""
    found = getattr(nd, job)(*inputs, **options)
    inputs = [data.compute(scheduler="sync") if hasattr(data, "dask") else data for data in inputs]
    return found, getattr(nf, job)(*inputs, **{key: local(v) for key, v in options.items()})


def assert_agree(job, *inputs, rounded=(), **options):
    found, wanted = both(job, *inputs, **options)
    assert type(found) is type(wanted)
    for name in (field.name for field in dataclasses.fields(wanted)):
        if name in rounded:
            assert getattr(found, name) == pytest.approx(getattr(wanted, name), rel=1e-12)
        else:
            assert_same(local(getattr(found, name)), getattr(wanted, name))
    return found
