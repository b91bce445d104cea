"""Aligns two recordings of 20,000 x 12; prints how far that raised the peak memory."""

from pathlib import Path

import numpy as np

import nearfar as nf


def peak() -> int:
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def main() -> None:
    x, y = np.random.default_rng(0).random((2, 20_000, 12))
    before = peak()
    nf.align(x, y, cost="cosine")
    print(peak() - before, peak())


if __name__ == "__main__":
    main()
