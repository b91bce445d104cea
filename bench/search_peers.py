"""Other ways to search: STUMPY on the CPU, and the FFT method in CuPy on the GPU."""

import functools
import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness import Bench, WrongResult, median_time


def take_greedily(profile: NDArray[np.float64], k: int, length: int) -> NDArray[np.int64]:
    """The positions of the k best matches, under the default exclusion."""
    left, reach, positions = profile.copy(), -(-length // 4), []
    for _ in range(k):
        positions.append(int(left.argmin()))
        left[max(0, positions[-1] - reach) : positions[-1] + reach + 1] = np.inf
    return np.array(positions)


@functools.cache
def _stumpy() -> Any:
    try:
        return importlib.import_module("stumpy")
    except ImportError as error:
        print(f"The peer stumpy is left out: {error}")
        return None


def _window_statistics(series: NDArray[np.float64], length: int) -> tuple[Any, Any]:
    """From running sums over short stretches, as STUMPY's own take many seconds."""
    means, deviations, stretch = [], [], 1 << 14
    for first in range(0, len(series) - length + 1, stretch):
        part = series[first : first + stretch + length - 1] - series[first]
        sums, squares = (np.concatenate([[0], terms.cumsum()]) for terms in (part, part**2))
        mean = (sums[length:] - sums[:-length]) / length
        means.append(series[first] + mean)
        deviations.append(np.sqrt((squares[length:] - squares[:-length]) / length - mean**2))
    return np.concatenate(means), np.concatenate(deviations)


def stumpy_mass(bench: Bench, query: Any, series: Any) -> tuple[float, Any] | None:
    """The milliseconds and the profile. It is handed all three of its window statistics."""
    if not bench.with_peers or _stumpy() is None:
        return None
    import scipy.fft

    means, deviations = _window_statistics(series, len(query))
    known = {"M_T": means, "Σ_T": deviations, "T_subseq_isconstant": deviations == 0}
    with scipy.fft.set_workers(bench.threads):
        # The warm-up that compiles it may take so long as to be the only run.
        _stumpy().mass(query, series[: len(query)], **{key: known[key][:1] for key in known})
        seconds, profile = median_time(lambda: _stumpy().mass(query, series, **known), repeats=3)
    return 1000 * seconds, profile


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
