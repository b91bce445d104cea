"""Makes up the data of the demo and the benchmarks. It needs only the standard library."""

import argparse
import math
import operator
import random
import struct
from array import array
from collections.abc import Callable
from datetime import datetime, timedelta
from itertools import accumulate, product
from pathlib import Path
from string import ascii_uppercase

BASES = 24
KMER = 6
SIGNAL_LENGTH = 177


def write_signals(path: Path, count: int, names: Path | None = None) -> None:
    """Nanopore-like signals of random barcodes as int16 .npy, and the barcodes, one a line.

    The pore is invented: each 6-mer holds a level, set mostly by its middle bases, for a while.
    The sensor lags, by as much as leaves the signals about as far apart as real ones.

    """
    rng = random.Random(0)
    pull = [[rng.gauss(0, weight) for _ in range(4)] for weight in (8, 20, 55, 45, 20, 8)]
    levels = [
        round(520 + rng.gauss(0, 15) + sum(pull[at][kmer >> 2 * at & 3] for at in range(KMER)))
        for kmer in range(4**KMER)
    ]
    steps = BASES - KMER + 1
    edges = [round(at * SIGNAL_LENGTH / steps + rng.uniform(-2, 2)) for at in range(1, steps)]
    hold = operator.itemgetter(*(sum(at >= edge for edge in edges) for at in range(SIGNAL_LENGTH)))
    noise = [round(rng.gauss(0, 3)) for _ in range(1 << 16)]

    barcodes = [rng.getrandbits(2 * BASES) for _ in range(count)]
    values = array("h")
    for barcode in barcodes:
        held = hold([levels[(barcode >> 2 * at) % 4**KMER] for at in range(steps)])
        currents = accumulate(held, lambda last, level: last + (level - last) * 2 // 7)
        first = rng.randrange(len(noise) - SIGNAL_LENGTH)
        values.extend(map(operator.add, currents, noise[first : first + SIGNAL_LENGTH]))

    header = f"{{'descr': '<i2', 'fortran_order': False, 'shape': ({count}, {SIGNAL_LENGTH})}}"
    padded = header.ljust(117).encode() + b"\n"
    path.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(padded)) + padded + values.tobytes())
    if names:
        spelled = ("".join("ACGT"[code >> 2 * at & 3] for at in range(BASES)) for code in barcodes)
        names.write_text("".join(f"{barcode}\n" for barcode in spelled))


def pore_levels() -> list[float]:
    """An invented pore: the picoamperes of each 6-mer, set mostly by its middle bases."""
    rng = random.Random(7)
    pull = [rng.sample([-1.5, -0.5, 0.5, 1.5], 4) for _ in range(KMER)]
    weights = (1, 3, 8, 6, 3, 1)
    return [
        90 + rng.gauss(0, 3) + sum(weights[at] * pull[at][base] for at, base in enumerate(kmer))
        for kmer in product(range(4), repeat=KMER)
    ]


def write_pore_model(path: Path) -> None:
    kmers = map("".join, product("ACGT", repeat=KMER))
    rows = (f"{kmer}\t{level:.3f}\n" for kmer, level in zip(kmers, pore_levels(), strict=True))
    path.write_text("kmer\tlevel_mean\n" + "".join(rows))


def write_shapes(path: Path, count: int, seed: int) -> None:
    """A labelled set in the UCR layout: noisy plateaus, rises and falls, anywhere in a series."""
    rng = random.Random(seed)
    ends = {"plateau": (1, 1), "rise": (0, 1), "fall": (1, 0)}
    lines = []
    for _ in range(count):
        label = rng.choice(sorted(ends))
        low, high = ends[label]
        first, width = rng.randrange(5, 60), rng.randrange(30, 64)
        series = [rng.gauss(0, 0.1) for _ in range(128)]
        for at in range(width):
            series[first + at] += low + (high - low) * at / width
        lines.append("\t".join([label, *(f"{value:.3f}" for value in series)]) + "\n")
    path.write_text("".join(lines))


def write_recordings(path: Path, count: int) -> None:
    """Five kinds of event, each at its own time, pace and size, as a labelled .ts file."""
    rng = random.Random(6)

    def bump(time: float, middle: float, width: float) -> float:
        return math.exp(-(((time - middle) / width) ** 2))

    kinds: dict[str, Callable[[float], float]] = {
        "pulse": lambda t: bump(t, 0.5, 0.12),
        "echo": lambda t: bump(t, 0.33, 0.08) + 0.8 * bump(t, 0.67, 0.08),
        "swing": lambda t: bump(t, 0.38, 0.1) - 0.7 * bump(t, 0.62, 0.1),
        "dip": lambda t: -0.9 * bump(t, 0.5, 0.14),
        "step": lambda t: 0.4 + 0.4 * math.tanh((t - 0.5) * 12),
    }
    lines = [f"@classLabel true {' '.join(kinds)}\n@data\n"]
    for label in list(kinds) * (count // len(kinds)):
        other, blend = kinds[rng.choice(list(kinds))], 0.5 * rng.random() ** 3
        pace, size = math.exp(rng.gauss(0, 0.2)), rng.gauss(1, 0.1)
        times = ((at / 63) ** pace for at in range(64))
        values = (size * ((1 - blend) * kinds[label](t) + blend * other(t)) for t in times)
        lines.append(",".join(f"{v + rng.gauss(0, 0.02):.3f}" for v in values) + f":{label}\n")
    path.write_text("".join(lines))


def write_recording(path: Path, pattern_path: Path) -> None:
    """A meter read each second, with a large offset, a spike and a gap, and a pattern.

    The pattern is in it at 01:00, 07:30 and 21:15, at different sizes.
    """
    rng = random.Random(3)
    pattern = [math.sin(at * at / 500) * math.exp(-at / 90) for at in range(128)]
    values = [1e9 + level for level in accumulate(rng.gauss(0, 0.2) for _ in range(86_400))]
    for first, size in (3600, 80), (27_000, 30), (76_500, 12):
        for at, value in enumerate(pattern, first):
            values[at] += size * value
    cells = [f"{value:.2f}" for value in values]
    cells[20_000], cells[50_000:50_060] = "9.97e36", [""] * 60
    times = (datetime(2024, 3, 1) + timedelta(seconds=at) for at in range(len(cells)))
    rows = (f"{time},{cell}\n" for time, cell in zip(times, cells, strict=True))
    path.write_text("timestamp,reading\n" + "".join(rows))
    pattern_path.write_text("".join(f"{value:.4f}\n" for value in pattern))


def write_fruit(path: Path) -> None:
    """A table of three kinds of fruit, whose columns have very different scales."""
    rng = random.Random(4)
    kinds = {"plum": (45, 0.11, 3.4), "apple": (75, 0.13, 3.6), "lemon": (60, 0.025, 2.2)}
    rows = ["kind,width_mm,mass_g,sugar,acidity_ph\n"]
    for kind in sorted(kinds) * 200:
        width, sugar, acidity = (rng.gauss(mean, mean / 20) for mean in kinds[kind])
        mass = width**3 * rng.gauss(5e-4, 2e-5)
        rows.append(f"{kind},{width:.1f},{mass:.0f},{sugar:.3f},{acidity:.2f}\n")
    path.write_text("".join(rows))


def write_streets(path: Path) -> None:
    """An edge list: the minutes between the crossings A1 to Z26 of a grid of streets."""
    rng = random.Random(5)
    rows = ["from,to,minutes\n"]
    for x, y in product(range(len(ascii_uppercase)), repeat=2):
        for east, north in (x + 1, y), (x, y + 1):
            if max(east, north) < len(ascii_uppercase):
                ends = f"{ascii_uppercase[x]}{y + 1},{ascii_uppercase[east]}{north + 1}"
                rows.append(f"{ends},{rng.randint(1, 9)}\n")
    path.write_text("".join(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    write_signals(folder / "signals.npy", 5000, folder / "barcodes.txt")
    write_pore_model(folder / "pore.model")
    write_shapes(folder / "shapes_TRAIN.tsv", 30, seed=1)
    write_shapes(folder / "shapes_TEST.tsv", 300, seed=2)
    write_recording(folder / "meter.csv", folder / "pattern.txt")
    write_recordings(folder / "recordings.ts", 600)
    write_fruit(folder / "fruit.csv")
    write_streets(folder / "streets.csv")


if __name__ == "__main__":
    main()
