"""The peers' calls for the PCA rows, by name. A peer that is not installed is left out."""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import nearfar as nf
from harness import peer_module

Calls = dict[str, Callable[[], object]]


def jacobi_eigh(A: Any) -> Calls:
    """cuSOLVER's syevj at its default tolerance, with its workspace made beforehand."""
    cupy, path = peer_module("cupy"), nf.info()["cusolver"]
    if not cupy or not path:
        return {}
    library = ctypes.CDLL(path)
    handle, settings, size = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_int()
    n, with_vectors, lower_half = len(A), 1, 0
    V, w, info = cupy.empty_like(A), cupy.empty(n), cupy.zeros(1, "int32")

    def call(name: str, *arguments: Any) -> None:
        passed = [
            ctypes.c_void_p(it.data.ptr) if isinstance(it, cupy.ndarray) else it for it in arguments
        ]
        if status := getattr(library, f"cusolverDn{name}")(*passed):
            raise RuntimeError(f"cusolverDn{name} failed with status {status}")

    call("Create", ctypes.byref(handle))
    call("CreateSyevjInfo", ctypes.byref(settings))
    problem = handle, with_vectors, lower_half, n, V, n, w
    call("Dsyevj_bufferSize", *problem, ctypes.byref(size), settings)
    work = cupy.empty(size.value)

    def solve() -> None:
        V[...] = A
        call("Dsyevj", *problem, work, size, info, settings)
        if info.item():
            raise RuntimeError("syevj did not converge")

    return {"syevj": solve}


def jacobi_svd(A: NDArray[np.float64]) -> Calls:
    lapack = peer_module("scipy.linalg.lapack")
    return {"dgejsv": lambda: lapack.dgejsv(A)} if lapack else {}


def scikit_pca(X: NDArray[Any], k: int) -> Calls:
    """By its fastest solver for the shape, of those that are not approximate."""
    module = peer_module("sklearn.decomposition")
    solver = "covariance_eigh" if X.shape[1] < 2000 else "arpack"
    return (
        {"scikit-learn": lambda: module.PCA(k, svd_solver=solver).fit_transform(X)}
        if module
        else {}
    )
