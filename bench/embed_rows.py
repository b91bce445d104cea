"""Maps of collections under DTW, and DTW k-means."""

import warnings
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

import barycenter_rows
import nearfar as nf
from harness import Bench, Figure, Row, WrongResult, median_time, timed
from machine import resident
from pins import on_host
from workloads import DTYPES, random_walks

NEIGHBORS = 10
KINDS = 5
PEER_SERIES = 400
GPU_SECONDS = 4
CPU_SPEED_UP = 25


def recordings(shape: str, count: int, length: int, dtype: str) -> NDArray[Any]:
    """Walks make one graph. Kinds are noisy copies of five walks, and make five parts."""
    walks = random_walks(count, length, dtype, seed=1)
    if shape == "walks":
        return walks
    kinds = random_walks(KINDS, length, dtype, seed=2)[np.arange(count) % KINDS]
    noise = np.random.default_rng(3).standard_normal(walks.shape)
    return np.asarray(kinds + 0.15 * walks + 0.1 * noise, dtype)


def _peer_map(bench: Bench, X: NDArray[Any]) -> tuple[float, Any] | None:
    """dtaidistance is timed on a part of the series, at the better of its settings."""
    if not (bench.with_peers and find_spec("dtaidistance") and find_spec("sklearn")):
        return None
    dtw, manifold = import_module("dtaidistance.dtw"), import_module("sklearn.manifold")
    isomap = manifold.Isomap(n_neighbors=NEIGHBORS, metric="precomputed", n_jobs=bench.threads)
    part, distances = X[:PEER_SERIES], nf.distances(X)
    measuring = min(
        timed(partial(dtw.distance_matrix_fast, part, parallel=True, use_pruning=pruning))[0]
        for pruning in (False, True)
    )
    scaling, coordinates = timed(lambda: isomap.fit_transform(distances))
    return measuring * comb(len(X), 2) / comb(len(part), 2) + scaling, coordinates


@dataclass(frozen=True)
class Map:
    device: str
    precision: str
    count: int
    length: int
    shape: str

    def row(self) -> Row:
        name = f"embed-{self.device}-{self.precision}-{self.count}x{self.length}-{self.shape}"
        return Row(name, self.device, self.measure)

    def measure(self, bench: Bench) -> Figure:
        X = recordings(self.shape, self.count, self.length, DTYPES[self.precision])
        data = resident(self.device, X)
        options: Any = {"neighbors": NEIGHBORS, "device": self.device, "threads": bench.threads}
        with warnings.catch_warnings(action="ignore"):
            seconds, found = median_time(lambda: nf.embed(data, **options), bench.repeats)
            self._check(nf.embed(data, geodesics=True, **options), found)
            peer = _peer_map(bench, X) if self.device == "cpu" else None
        if peer is None:
            return Figure(seconds, "s", target=GPU_SECONDS if self.count == 20_000 else None)
        if not np.allclose(np.abs(found.coordinates), np.abs(peer[1]), atol=1e-6):
            raise WrongResult("the map differs from scikit-learn's")
        peers = {"dtaidistance + Isomap": peer[0]}
        return Figure(seconds, "s", peers, target=peer[0] / CPU_SPEED_UP)

    @staticmethod
    def _check(whole: nf.Embedding, found: nf.Embedding) -> None:
        """That the map holds eigenvectors of the centred, squared geodesics."""
        coordinates, geodesics = on_host(found.coordinates).astype(float), on_host(whole.geodesics)
        bands = np.array_split(geodesics, 40)
        images = np.vstack([-0.5 * band.astype(float) ** 2 @ coordinates for band in bands])
        wanted = coordinates * on_host(found.eigenvalues)
        if not np.abs(images - images.mean(axis=0) - wanted).max() < 1e-4 * np.abs(wanted).max():
            raise WrongResult("the coordinates are not eigenvectors")


def rows() -> list[Row]:
    sizes = [("cuda", "f32", 20_000, 256), ("cuda", "f64", 2000, 128), ("cpu", "f64", 2000, 128)]
    maps = [Map(*size, shape).row() for size in sizes for shape in ("walks", "kinds")]
    return maps + barycenter_rows.rows()
