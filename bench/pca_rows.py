"""`pca`, `eigh` and `svd` on normal data. Each figure is a time, but for the memory."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import gpu_peers
import nearfar as nf
import pca_peers
from harness import Bench, Figure, Row, WrongResult, add_peers, median_time, sizes_from
from machine import resident
from pins import on_host

TOLERANCE = 1e-11


def normal(rows: int, columns: int) -> NDArray[np.float64]:
    return np.random.default_rng(0).standard_normal((rows, columns))


def require_small(what: str, error: Any, size: float = 1) -> None:
    worst = float(np.abs(error).max()) / size
    if not worst <= TOLERANCE:
        raise WrongResult(f"{what} is off by {worst:.1e}")


def require_orthonormal(what: str, rows: NDArray[np.float64]) -> None:
    require_small(f"the orthogonality of {what}", rows @ rows.T - np.eye(len(rows)))


def aim_at_half(figure: Figure) -> None:
    if figure.peers:
        figure.target = min(figure.peers.values()) / 2


def measure_eigh(n: int, target: float | None, bench: Bench) -> Figure:
    X = normal(2 * n, n)
    A = X.T @ X
    on_gpu = resident("cuda", A)
    seconds, found = median_time(lambda: nf.eigh(on_gpu, solver="jacobi"), bench.repeats)
    w, V = map(on_host, found)
    require_small("A V - V w", A @ V - V * w, w[-1])
    require_orthonormal("V", V.T)
    figure = Figure(1e3 * seconds, "ms", target=target)
    add_peers(bench, figure, pca_peers.jacobi_eigh(on_gpu))
    return figure


def measure_svd(n: int, bench: Bench) -> Figure:
    X = normal(2 * n, n)
    A = X.T @ X
    seconds, (U, s, Vt) = median_time(
        lambda: nf.svd(A, solver="jacobi", device="cpu", threads=bench.threads), bench.repeats
    )
    require_small("U s Vt - A", (U * s) @ Vt - A, s[0])
    require_orthonormal("U", U.T)
    require_orthonormal("Vt", Vt)
    figure = Figure(1e3 * seconds, "ms")
    add_peers(bench, figure, pca_peers.jacobi_svd(A))
    aim_at_half(figure)
    return figure


def check_pca(X: NDArray[np.float64], found: nf.PrincipalComponents) -> None:
    mean = X.mean(axis=0)
    covariance = (X.T @ X - len(X) * np.outer(mean, mean)) / (len(X) - 1)
    components, variances = on_host(found.components), on_host(found.variances)
    wanted = np.linalg.eigvalsh(covariance)[::-1][: len(variances)]
    require_small("a variance", variances / wanted - 1)
    require_small("a component", components @ covariance - wanted[:, None] * components, wanted[0])
    require_orthonormal("the components", components)
    some = slice(None, None, len(X) // 100)
    require_small("a score", on_host(found.scores[some]) - (X[some] - mean) @ components.T)


@dataclass(frozen=True)
class Analysis:
    """Without `k`, it retains 0.9 of the variance, from host memory."""

    device: str
    rows: int
    columns: int
    k: int | None
    target: float | None = None
    solver: Any = "auto"

    def row(self) -> Row:
        kept = f"k{self.k}" if self.k else f"host-{self.solver}"
        return Row(
            f"pca-{self.device}-{self.rows}x{self.columns}-{kept}", self.device, self.measure
        )

    def measure(self, bench: Bench) -> Figure:
        X = normal(self.rows, self.columns)
        data = resident(self.device, X) if self.k else X
        options: Any = {"solver": self.solver, "device": self.device, "threads": bench.threads}
        options |= {"k": self.k} if self.k else {"retain": 0.9}
        seconds, found = median_time(lambda: nf.pca(data, **options), bench.repeats)
        check_pca(X, found)
        figure = Figure(1e3 * seconds, "ms", target=self.target)
        if self.k and self.device == "cuda":
            add_peers(bench, figure, gpu_peers.pca(bench, data, self.k))
        elif self.k:
            add_peers(bench, figure, pca_peers.scikit_pca(X, self.k))
            aim_at_half(figure)
        return figure


def measure_memory(bench: Bench) -> Figure:
    extra, table = sizes_from(bench, "pca_memory.py", bench.threads)
    return Figure(extra / 1e6, "MB", target=table / 1e7, note="beside the table and the scores")


def measure_leading(
    device: str, rows: int, columns: int, target: float | None, bench: Bench
) -> Figure:
    """32 components of float32, whose variances fall as 1 / j. A target holds for 16 cores."""
    X = np.random.default_rng(0).standard_normal((rows, columns), np.float32)
    X /= np.sqrt(np.arange(1, columns + 1, dtype=np.float32))
    held = resident(device, X)
    seconds, found = median_time(
        lambda: nf.pca(held, k=32, device=device, threads=bench.threads), bench.repeats
    )
    components, variances = on_host(found.components), on_host(found.variances)
    images = on_host(found.scores).T @ X / (rows - 1)
    if not np.abs(images - variances[:, None] * components).max() <= 1e-5 * variances[0]:
        raise WrongResult("a component is no eigenvector")
    figure = Figure(
        1e3 * seconds, "ms", target=target if device == "cuda" or bench.threads >= 16 else None
    )
    peers = gpu_peers.pca(bench, held, 32) if device == "cuda" else pca_peers.scikit_pca(X, 32)
    add_peers(bench, figure, peers)
    if target is None and device == "cpu":
        aim_at_half(figure)
    return figure


def measure_stack(
    job: str, device: str, count: int, n: int, target: float | None, bench: Bench
) -> Figure:
    A = normal(count * n, n).reshape(count, n, n)
    A = A + A.mT if job == "eigh" else A
    held, solve = resident(device, A), getattr(nf, job)
    seconds, found = median_time(
        lambda: solve(held, device=device, threads=bench.threads), bench.repeats
    )
    parts = [on_host(part) for part in found]
    left, values, right = (parts[1], parts[0], parts[1].mT) if job == "eigh" else parts
    require_small("the product", left * values[:, None] @ right - A, n)
    figure = Figure(1e3 * seconds, "ms", target=target)
    if device == "cpu":
        add_peers(bench, figure, {"NumPy": partial(getattr(np.linalg, job), A)})
        figure.target = figure.peers["NumPy"] / 4 if figure.peers and n <= 32 else None
    elif count <= 10_000:  # cuSOLVER refuses far more
        add_peers(bench, figure, gpu_peers.stack(bench, job, held))
    return figure


def rows() -> list[Row]:
    jacobi_targets = {512: 10, 1000: None, 1024: 25, 2048: 136.5}
    analyses = [
        Analysis("cuda", 1000, 1000, None, target=25),
        Analysis("cuda", 1000, 1000, None, target=60, solver="jacobi"),
        Analysis("cuda", 1_000_000, 128, 32, target=3.5),
        Analysis("cuda", 100_000, 1024, 32, target=15.6),
        Analysis("cpu", 1_000_000, 128, 32),
    ]
    stacks = [
        ("cuda", 1000, 64, 15),
        ("cuda", 10_000, 16, 1.5),
        ("cuda", 1_000_000, 3, None),
        *(
            ("cpu", count, n, None)
            for count, n in ((1_000_000, 3), (10_000, 8), (10_000, 16), (1000, 32), (1000, 64))
        ),
    ]
    return [
        *(
            Row(
                f"{job}-{device}-stack-{n}",
                device,
                partial(measure_stack, job, device, count, n, target),
            )
            for job in ("eigh", "svd")
            for device, count, n, target in stacks
        ),
        *(
            Row(f"eigh-cuda-jacobi-{n}", "cuda", partial(measure_eigh, n, target))
            for n, target in jacobi_targets.items()
        ),
        *(analysis.row() for analysis in analyses),
        *(
            Row(
                f"pca-{device}-leading-{n}x{d}",
                device,
                partial(measure_leading, device, n, d, target),
            )
            for device, n, d, target in [
                ("cuda", 32_000, 6000, 25),
                ("cuda", 10_000, 4000, None),
                ("cuda", 100_000, 768, None),
                ("cpu", 10_000, 4000, 200),
                ("cpu", 100_000, 768, None),
            ]
        ),
        Row("svd-cpu-jacobi-512", "cpu", partial(measure_svd, 512)),
        Row("pca-cpu-1000000x128-memory", "cpu", measure_memory),
    ]
