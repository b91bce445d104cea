"""Awkward shapes for `pairs`. The numbers of pairs are compared; the peers' come unsorted."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import nearfar as nf
from cliffs import Calls, Shape
from harness import Bench, peer_module


def _within(count: int, width: int, reach: float, bench: Bench) -> Calls:
    X = np.random.default_rng(1).standard_normal((count, width))
    peers: dict[str, Callable[[], Any]] = {}
    if width <= 8 and (scipy := peer_module("scipy.spatial")):
        peers["SciPy"] = lambda: len(scipy.KDTree(X).query_pairs(reach, output_type="ndarray"))
    elif sklearn := peer_module("sklearn.neighbors"):
        peers["scikit-learn"] = lambda: sklearn.radius_neighbors_graph(X, reach).nnz // 2
    options: Any = {"max_distance": reach, "metric": "euclidean", "threads": bench.threads}
    return Calls(lambda device: len(nf.pairs(X, device=device, **options).first), peers)


def shapes() -> list[Shape]:
    works = {
        "tiny": (100, 2, 0.2),
        "width-2-few": (200_000, 2, 0.01),
        "width-2-many": (20_000, 2, 0.5),
        "width-6": (50_000, 6, 0.5),
        "width-768": (3000, 768, 36.0),
    }
    return [Shape(f"pairs-{name}", partial(_within, *work)) for name, work in works.items()]
