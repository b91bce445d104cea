"""Selects from 1,000,000 x 177 on the given device; prints the peak memory and the data's size."""

import sys
from pathlib import Path

import numpy as np

import nearfar as nf


def main() -> None:
    X = np.random.default_rng(0).random((1_000_000, 177), dtype=np.float32)
    # Normalising makes the library hold a copy. Memory does not grow with the picks.
    picks = nf.sample(X, count=3, threshold=1, normalize="z", device=sys.argv[1])
    first, second, _ = picks.indices
    if picks.distances[1] != nf.dtw(X[first], X[second], normalize="z", device="cpu"):
        sys.exit("the second pick has a wrong distance")
    # Unlike getrusage's peak, this one is not inherited from the parent process.
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    print(1024 * int(peak), X.nbytes)


if __name__ == "__main__":
    main()
