"""Other ways to search: STUMPY and SciPy on the CPU, and the FFT method in CuPy on the GPU."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness import Bench, WrongResult, median_time, peer_module

FEW_MATCHES = 20  # for more, sorting is faster than a pass for each


def take_greedily(profile: NDArray[np.float64], k: int, reach: int) -> NDArray[np.int64]:
    """The positions of up to k best matches, each of which bars those within `reach`."""
    if k <= FEW_MATCHES:
        left = profile.copy()
        best: list[int] = []
        while len(best) < k and np.isfinite(left[at := int(left.argmin())]):
            best.append(at)
            left[max(0, at - reach) : at + reach + 1] = np.inf
        return np.array(best)
    most = k * (2 * reach + 1)
    ranked = np.argpartition(profile, most)[:most] if most < len(profile) else None
    ranked = profile.argsort() if ranked is None else ranked[profile[ranked].argsort()]
    if reach == 0:
        return ranked
    barred, positions = np.zeros(len(profile), bool), []
    for some in np.array_split(ranked, 1 + len(ranked) // 1024):
        for position in some[~barred[some]].tolist():
            if not barred[position]:
                positions.append(position)
                barred[max(0, position - reach) : position + reach + 1] = True
    return np.array(positions[:k])


def window_statistics(series: NDArray[np.float64], length: int) -> tuple[Any, Any]:
    """From running sums over short stretches, as STUMPY's own take many seconds."""
    means, deviations, stretch = [], [], max(1 << 14, length)
    for first in range(0, len(series) - length + 1, stretch):
        part = series[first : first + stretch + length - 1] - series[first]
        sums, squares = (np.concatenate([[0], terms.cumsum()]) for terms in (part, part**2))
        mean = (sums[length:] - sums[:-length]) / length
        means.append(series[first] + mean)
        deviations.append(np.sqrt((squares[length:] - squares[:-length]) / length - mean**2))
    return np.concatenate(means), np.concatenate(deviations)


Profile = Callable[[Any], Any]


def _by_stumpy(series: Any, means: Any, deviations: Any) -> Profile:
    known = {"M_T": means, "Σ_T": deviations, "T_subseq_isconstant": deviations == 0}
    return lambda query: peer_module("stumpy").mass(query, series, **known)


def _by_scipy(series: Any, _: Any, deviations: Any) -> Profile:
    def profile(query: Any) -> Any:
        shape = (query - query.mean())[::-1] / query.std()
        signal = peer_module("scipy.signal")
        convolve = signal.oaconvolve if len(query) * len(deviations) > 10**6 else np.convolve
        products = convolve(series, shape, "valid")
        return np.sqrt(np.maximum(0, 2 * (len(query) - products / deviations)))

    return profile


# By module. Each takes the series, and its windows' means and deviations.
PROFILES = {"stumpy": _by_stumpy, "scipy.signal": _by_scipy}


def profile_times(bench: Bench, query: Any, series: Any) -> dict[str, tuple[float, Any]]:
    """The milliseconds and the profile, by peer."""
    found = {}
    for name, module in {"STUMPY": "stumpy", "SciPy": "scipy.signal"}.items():
        if not bench.with_peers or not peer_module(module):
            continue
        profile = PROFILES[module](series, *window_statistics(series, len(query)))
        with peer_module("scipy.fft").set_workers(bench.threads):
            profile(query)  # compiling may take so long as to be the only run
            seconds, distances = median_time(functools.partial(profile, query), repeats=3)
        found[name] = 1000 * seconds, distances
    return found


@functools.cache
def _cupy_distances() -> Any:
    import cupy

    return cupy.ElementwiseKernel(
        "float64 product, float64 sum0, float64 sum1, float64 squares0, float64 squares1, int64 m",
        "float64 distance",
        """const double mean = (sum1 - sum0) / m;
           const double deviation = sqrt((squares1 - squares0) / m - mean * mean);
           distance = deviation > 0 ? sqrt(fmax(2 * (m - product / deviation), 0.0)) : 1e300;""",
        "profile_from_sums",
    )


def cupy_fft(bench: Bench, query: Any, series: Any, best: int) -> float:
    """The milliseconds for the best match alone, by one FFT and running sums, as in GPU-ED."""
    import cupy

    length, total = len(query), len(series)

    def nearest() -> int:
        shape = (query - query.mean()) / query.std()
        spectrum = cupy.fft.rfft(series)
        spectrum *= cupy.fft.rfft(shape[::-1], total)
        products = cupy.fft.irfft(spectrum, total)[length - 1 :]
        sums, squares = cupy.zeros((2, total + 1))
        cupy.cumsum(series, out=sums[1:])
        cupy.cumsum(series * series, out=squares[1:])
        ends = sums[:-length], sums[length:], squares[:-length], squares[length:]
        return int(_cupy_distances()(products, *ends, length).argmin())

    seconds, position = median_time(nearest, bench.repeats)
    # Its running sums lose digits, so it may prefer another place. That must not be a better one.
    windows = cupy.stack([query, *(series[at : at + length] for at in (position, best))]).get()
    shapes = (windows - windows.mean(axis=1, keepdims=True)) / windows.std(axis=1, keepdims=True)
    theirs, ours = np.linalg.norm(shapes[1:] - shapes[0], axis=1)
    if theirs < ours * (1 - 1e-9):
        raise WrongResult(f"CuPy finds a better match, at {position}")
    return 1000 * seconds
