"""Other k-means. Each takes the table, the start and the most iterations, and says how many ran."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from harness import Bench, median_time, peer_module

TORCH_BLOCK = 2**28  # distances at a time


def _scikit_learn(algorithm: str, X: Any, start: Any, iterations: int) -> int:
    model = peer_module("sklearn.cluster").KMeans(
        len(start), init=start, n_init=1, max_iter=iterations, tol=0, algorithm=algorithm
    )
    return int(model.fit(X).n_iter_)


def _faiss(X: Any, start: Any, iterations: int) -> int:
    model = peer_module("faiss").Kmeans(
        X.shape[1], len(start), niter=iterations, max_points_per_centroid=len(X)
    )
    model.train(X, init_centroids=start)
    return len(model.obj)


def _flash_kmeans(X: Any, start: Any, iterations: int) -> int:
    *_, ran = peer_module("flash_kmeans").batch_kmeans_Euclid(
        X[None], len(start), max_iters=iterations, tol=0.0, init_centroids=start.clone()
    )
    peer_module("torch").cuda.synchronize()
    return int(ran)


def _plain_torch(X: Any, centers: Any, iterations: int) -> int:
    torch = peer_module("torch")
    blocks = X.split(TORCH_BLOCK // len(centers))
    for _ in range(iterations):
        norms = centers.square().sum(1)
        labels = torch.cat(
            [torch.addmm(norms, block, centers.T, alpha=-2).argmin(1) for block in blocks]
        )
        counts = torch.bincount(labels, minlength=len(centers))[:, None]
        sums = torch.zeros_like(centers).index_add_(0, labels, X)
        centers = torch.where(counts > 0, sums / counts, centers)
    torch.cuda.synchronize()
    return iterations


_PEERS: dict[str, list[tuple[str, str, Callable[[Any, Any, int], int]]]] = {
    "cpu": [
        ("scikit-learn", "sklearn.cluster", functools.partial(_scikit_learn, "lloyd")),
        ("scikit-learn's Elkan", "sklearn.cluster", functools.partial(_scikit_learn, "elkan")),
        ("faiss", "faiss", _faiss),
    ],
    "cuda": [("flash-kmeans", "flash_kmeans", _flash_kmeans), ("PyTorch", "torch", _plain_torch)],
}


def iteration_times(
    bench: Bench, device: str, X: Any, start: Any, iterations: int
) -> dict[str, float]:
    """Milliseconds an iteration, by peer."""
    if not bench.with_peers or (device == "cuda" and not peer_module("torch")):
        return {}
    if device == "cuda":
        X, start = map(peer_module("torch").from_dlpack, (X, start))
    times = {}
    for name, module, fit in _PEERS[device]:
        if peer_module(module):
            call = functools.partial(fit, X, start, iterations)
            seconds, ran = median_time(call, min(3, bench.repeats))
            times[name] = 1000 * seconds / ran
    return times


def start_times(bench: Bench, X: Any, k: int) -> dict[str, float]:
    """Milliseconds for the greedy k-means++ start."""
    if not bench.with_peers or not isinstance(X, np.ndarray) or not peer_module("sklearn.cluster"):
        return {}
    choose = peer_module("sklearn.cluster").kmeans_plusplus
    seconds, _ = median_time(lambda: choose(X, k, random_state=0), min(3, bench.repeats))
    return {"scikit-learn": 1000 * seconds}
