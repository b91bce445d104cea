"""Sorting a run's raw reads. A task takes a file, which the workers must be able to open."""

import os
import warnings
from itertools import cycle, islice
from typing import Any

from .. import _barcodes
from .._barcodes import KitLike, PoreModel, as_kit, as_levels, joined, sort_files
from .._kits import Calls
from .._options import RunOptions
from .._reads import Paths, list_files
from ._cluster import Cluster, Keywords, for_client
from ._signatures import called_like


@called_like(_barcodes.demux_files, "demux")
def demux(
    paths: Paths, kit: KitLike, pore_model: PoreModel, terms: Keywords, options: RunOptions
) -> Calls:
    """`nearfar.barcodes.demux_files`. The results are NumPy arrays, in the files' order."""
    with Cluster(options) as cluster:
        files = [os.path.abspath(file) for file in list_files(paths, warnings.warn)]
        terms = {**terms, "kit": as_kit(kit), "pore_model": as_levels(pore_model)}
        none = _barcodes.demux_files([], **terms, **for_client({**options, "progress": False}))
        homes = list(islice(cycle(cluster.threads), len(files)))
        done = cluster.map(_sort_file, homes, files, terms=terms)
        cluster.wait(done, "files")
        parts = cluster.gather(done)
    for _, faults in parts:
        for fault in faults:
            warnings.warn(fault, stacklevel=3)
    return joined([none, *(calls for calls, _ in parts)])


def _sort_file(path: str, options: Any, terms: Keywords) -> tuple[Calls, list[str]]:
    faults: list[str] = []
    return sort_files(path, faults.append, terms | options), faults
