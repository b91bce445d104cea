"""A made-up pore, and reads from a simulator that shares nothing with the library's."""

import itertools

import numpy as np

FRONT, REAR = "ATTGCTAAGGTTAA", "CAGCACCT"
ADAPTER = "AATGTACTTCGTTCAGTTACGT"
K = 5
KMERS = ["".join(kmer) for kmer in itertools.product("ACGT", repeat=K)]
_rng = np.random.default_rng(0)
_pulls = _rng.normal(size=(K, 4)) * np.array([[2], [5], [10], [6], [2]])
LEVELS = (90 + sum(np.ix_(*_pulls)).ravel() + _rng.normal(0, 3, 4**K)).round(3)
_LEVEL_OF = dict(zip(KMERS, LEVELS, strict=True))
MODEL_TEXT = "".join(f"{kmer}\t{level}\n" for kmer, level in _LEVEL_OF.items())


def turned(bases):
    return bases[::-1].translate(str.maketrans("ACGT", "TGCA"))


def random_bases(rng, count):
    return "".join(rng.choice(list("ACGT"), count))


def levels_of(bases):
    return np.array([_LEVEL_OF[bases[at : at + K]] for at in range(len(bases) - K + 1)])


def read_of(rng, first, last=None, insert=300):
    """A read with these barcodes at its ends, and the samples where the one at each end starts."""
    head = ADAPTER + (FRONT + first + REAR if first else "")
    tail = turned(FRONT + last + REAR) if last else ""
    levels = levels_of(head + random_bases(rng, insert) + tail)
    dwells = 1 + rng.poisson(8, len(levels))
    current = np.repeat(levels + rng.normal(0, 1.2, len(levels)), dwells)
    edges = dwells.cumsum()
    starts = edges[len(ADAPTER + FRONT) - K], edges[-max(1, len(tail) - len(REAR) + 1)]
    return (current + rng.normal(0, 1.5, len(current))).astype(np.float32), starts
