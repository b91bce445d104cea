"""A second simulator of reads, and a second judge of kits, which share no code with the library's.

Dwells are geometric, a k-mer may be skipped, and all errors are normal. The judge misses events of
under three samples, splits long ones, and gives a read to the barcode whose levels explain its
events best, by Viterbi in floats.
"""

import functools
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

ADAPTER, FRONT, REAR = "AATGTACTTCGTTCAGTTACGT", "ATTGCTAAGGTTAA", "CAGCACCT"
MEAN_DWELL, SKIPPED, VISIT_ERROR, SAMPLE_ERROR = 9, 0.03, 0.15, 0.15
STAY_COST, SKIP_COST, LONG_DWELL = 1.8, 1.3, 16

Floats = NDArray[np.float32]


def _bases(text: str) -> NDArray[np.int64]:
    return np.array(["ACGT".index(letter) for letter in text])


def _scaled(model: NDArray[np.float64]) -> tuple[Floats, int]:
    return ((model - model.mean()) / model.std()).astype(np.float32), len(model).bit_length() // 2


def _levels(bases: NDArray[np.int64], model: Floats, k: int) -> Floats:
    kmers = np.lib.stride_tricks.sliding_window_view(bases, k, axis=-1) @ 4 ** np.arange(k)[::-1]
    return np.asarray(model[kmers])


def _visits(levels: Floats, rng: np.random.Generator) -> tuple[Floats, NDArray[np.int64]]:
    dwells = rng.geometric(1 / MEAN_DWELL, levels.shape) * (rng.random(levels.shape) > SKIPPED)
    return levels + VISIT_ERROR * rng.standard_normal(levels.shape, np.float32), dwells


def _best_fit(events: Floats, weights: Floats, expected: Floats) -> int:
    """`expected` is (states, barcodes). An event stays in a state, or moves on by one or more."""
    stay, skip = np.float32(STAY_COST), np.float32(SKIP_COST)
    costs = np.full(expected.shape, np.float32(1e9))
    arrive = np.zeros(expected.shape[1], np.float32)
    for seen in range(len(events) + 1):
        event, weight = events[seen % len(events)], weights[seen % len(events)]
        arrive[:] = 1e9 if seen else 0
        for state in range(len(expected)):
            own, levels = costs[state], expected[state]
            for at in range(len(own)):
                last, gap = own[at], event - levels[at]
                own[at] = min(last + stay, arrive[at]) + weight * gap * gap
                arrive[at] = min(last, arrive[at] + skip)
    return int(arrive.argmin())


@functools.cache
def _compiled() -> Any:
    import numba

    return numba.njit(fastmath=True)(_best_fit)


def misread(sequences: Sequence[str], model: NDArray[np.float64], reads: int = 200_000) -> float:
    """The share of reads that fit another barcode best, over both strands."""
    rng, (scaled, k) = np.random.default_rng(0), _scaled(model)
    forward = np.array([_bases(FRONT[1 - k :] + one + REAR[: k - 1]) for one in sequences])
    truth, wrong = np.arange(reads // 2) % len(sequences), 0
    for bases in forward, 3 - forward[:, ::-1]:
        expected = _levels(bases, scaled, k)
        visited, dwells = _visits(expected[truth], rng)
        parts = (dwells > 2).astype(int) + (dwells > LONG_DWELL)
        hiss = SAMPLE_ERROR**2 / np.repeat(dwells / np.maximum(parts, 1), parts.ravel())
        events = (np.repeat(visited, parts.ravel()) + rng.normal(0, np.sqrt(hiss))).astype(
            np.float32
        )
        weights, by_state = (0.5 / (VISIT_ERROR**2 + hiss)).astype(np.float32), expected.T.copy()
        for index, (first, end) in zip(
            truth, pairwise([0, *parts.sum(axis=1).cumsum()]), strict=True
        ):
            wrong += _compiled()(events[first:end], weights[first:end], by_state) != index
    return wrong / reads


def whole_reads(
    sequences: Sequence[str], model: NDArray[np.float64], count: int, kind: str = "kit"
) -> tuple[list[Floats], NDArray[np.int64]]:
    """Reads with a barcode of the "kit", a "foreign" one, or "blank"; and its index, or -1."""
    rng, (scaled, k) = np.random.default_rng(0), _scaled(model)
    truth = rng.integers(len(sequences), size=count) if kind == "kit" else np.full(count, -1)
    signals = []
    for index in truth:
        own = _bases(sequences[index]) if index >= 0 else rng.integers(4, size=len(sequences[0]))
        tag = np.concatenate([_bases(FRONT), own, _bases(REAR)])[: 0 if kind == "blank" else None]
        insert = rng.integers(4, size=rng.integers(200, 1500))
        second = 3 - tag[::-1][: None if rng.random() < 0.5 else 0]
        bases = np.concatenate([_bases(ADAPTER), tag, insert, second])
        stall = np.full(rng.integers(100, 1500), rng.normal(0, 0.5))
        current = np.concatenate([stall, np.repeat(*_visits(_levels(bases, scaled, k), rng))])
        current += SAMPLE_ERROR * rng.standard_normal(len(current))
        signals.append((rng.uniform(80, 100) + rng.uniform(11, 15) * current).astype(np.float32))
    return signals, truth
