"""Peers on the GPU that take PyTorch's tensors. Each call waits for its result."""

from collections.abc import Callable
from functools import partial
from typing import Any

from harness import Bench, peer_module

Calls = dict[str, Callable[[], object]]
BLOCK = 2**28  # distances at a time


def _finished(call: Callable[..., object], *tensors: Any) -> None:
    call(*tensors)
    peer_module("torch").cuda.synchronize()


def on_tensors(bench: Bench, peers: dict[str, tuple[str, Any]], *arrays: Any) -> Calls:
    """A peer is its module's name, and a function of that module and the arrays."""
    if not bench.with_peers or not (torch := peer_module("torch")):
        return {}
    tensors = [torch.from_dlpack(array) for array in arrays]
    return {
        name: partial(_finished, call, module, *tensors)
        for name, (needed, call) in peers.items()
        if (module := peer_module(needed))
    }


def neighbors(bench: Bench, X: Any, Y: Any, k: int) -> Calls:
    """In float32, so that they are right but for near ties."""

    def by_products(torch: Any, X: Any, Y: Any) -> None:
        norms = torch.linalg.vector_norm(Y, dim=1).square()
        for block in X.split(BLOCK // len(Y)):
            torch.addmm(norms, block, Y.T, alpha=-2).topk(k, largest=False)

    peers: dict[str, tuple[str, Any]] = {}
    if k <= 64:  # its kernels are compiled for k, and suit short lists
        peers["FlashLib"] = "flashlib", lambda flashlib, X, Y: flashlib.flash_knn(X, Y, k)
    if len(X) * len(Y) <= 1e10:
        peers["PyTorch"] = "torch", by_products
    return on_tensors(bench, peers, X, Y)


def farthest_points(bench: Bench, clouds: Any, count: int) -> Calls:
    def select(module: Any, points: Any) -> None:
        valid = points.new_ones(points.shape[:2], dtype=peer_module("torch").bool)
        module.farthest_point_sampling(points, valid, count, random_start=False)

    return on_tensors(bench, {"torch-fps": ("torch_fps", select)}, clouds)


def pca(bench: Bench, X: Any, k: int) -> Calls:
    def analyse(torch: Any, table: Any) -> None:
        centred = table - table.mean(dim=0)
        vectors = torch.linalg.eigh(centred.T @ centred).eigenvectors
        torch.mm(centred, vectors[:, -k:])

    return on_tensors(bench, {"PyTorch": ("torch", analyse)}, X)


def floyd_warshall(bench: Bench, graph: Any) -> Calls:
    def relax(torch: Any, weights: Any) -> None:
        lengths = weights.clone()
        for via in range(len(lengths)):
            torch.minimum(lengths, lengths[:, via, None] + lengths[via], out=lengths)

    return on_tensors(bench, {"a PyTorch loop": ("torch", relax)}, graph)


def stack(bench: Bench, job: str, A: Any) -> Calls:
    peer = "torch", lambda torch, A: getattr(torch.linalg, job)(A)
    return on_tensors(bench, {"PyTorch": peer}, A)


def soft_dtw(bench: Bench, x: Any, y: Any, with_gradient: bool) -> Calls:
    def step(module: Any, *batches: Any) -> None:
        x, y = (
            batch.reshape(*batch.shape[:2], -1).requires_grad_(with_gradient) for batch in batches
        )
        losses = module.SoftDTW(1.0)(x, y)
        if with_gradient:
            losses.sum().backward()

    return on_tensors(bench, {"pysdtw": ("pysdtw", step)}, x, y)
