"""Inputs and helpers that the tests of the package share."""

import subprocess
import sys
import textwrap

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from nearfar._host import BFLOAT16

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
dtypes = st.sampled_from([np.float32, np.float64])


def walks(count, length, dtype=np.float64, seed=0, channels=None):
    shape = (count, length) if channels is None else (count, length, channels)
    return np.random.default_rng(seed).standard_normal(shape).cumsum(axis=1).astype(dtype)


def walk(length, seed=0, channels=None):
    return walks(1, length, seed=seed, channels=channels)[0]


def ragged_walks(count, longest, dtype=np.float64, seed=0, channels=None):
    lengths = np.random.default_rng(seed).integers(1, longest + 1, count)
    full = walks(count, longest, dtype, seed, channels)
    return [series[:length] for series, length in zip(full, lengths, strict=True)]


def bfloat16(X):
    """X cut to bfloat16, as the package views that type; and the same values in float32."""
    bits = X.astype(np.float32).view(np.uint32) >> 16
    return bits.astype(np.uint16).view(BFLOAT16), (bits << 16).view(np.float32)


def turned(X):
    """The collection with its channels first."""
    if isinstance(X, list):
        return [series.T for series in X]
    return X.swapaxes(1, 2) if X.ndim == 3 else X


def padded(X):
    """The list as one array, with NaN after each series."""
    full = np.full((len(X), max(map(len, X)), *X[0].shape[1:]), np.nan, X[0].dtype)
    for row, series in zip(full, X, strict=True):
        row[: len(series)] = series
    return full


@st.composite
def measures(draw, symmetric=False):
    """Options under which small whole numbers are summed exactly."""
    options = {
        "cost": draw(st.sampled_from(["squared", "absolute"])),
        "root": draw(st.booleans()),
        "penalty": draw(st.sampled_from([0, 0, 0.5, 3])),
        "channels_first": False,  # `collections` makes series of fewer samples than channels
    }
    extent = draw(st.sampled_from(["whole", "band"] + ([] if symmetric else ["open"])))
    if extent == "band":
        options["radius"] = draw(st.integers(0, 8))
    elif extent == "open":
        options["open_ends"] = True
    return options


@st.composite
def collections(draw, count, longest=12, groups=1):
    """Collections of one type and channel count. Few distinct values make many ties."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    dtype, channels = draw(dtypes), draw(st.sampled_from([(), (), (1,), (3,)]))
    spread = draw(st.sampled_from([1, 2, 9]))

    def series(length):
        return rng.integers(-spread, spread + 1, (length, *channels)).astype(dtype)

    def collection():
        size, length = draw(count), draw(st.integers(1, longest))
        if draw(st.booleans()):
            return [series(rng.integers(1, length + 1)) for _ in range(size)]
        return np.stack([series(length) for _ in range(size)])

    return [collection() for _ in range(groups)]


def assert_same(found, wanted):
    """Equal in shape, type and value."""
    np.testing.assert_array_equal(found, wanted, strict=True)


def run_python(source, *arguments):
    """Runs `source` in a fresh process, and returns its output. The timeout only ends a hang."""
    process = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(source), *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout
