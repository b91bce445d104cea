"""The results of nearfar.barcodes."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ._results import Result

BLANK, FOREIGN = -1, -2  # NF_BLANK_READ and NF_FOREIGN_READ


@dataclass(frozen=True, eq=False, repr=False)
class Kit(Result):
    """What `design` made. From `load_kit`, all but the first three are None.

    sequences, names  lists of str
    flanks            those that it is made for; None if its file does not say
    least_distance    between two barcodes' expected signals, in squared deviations of the model
    least_edit        the least edit distance, also to reverse complements
    forward, reverse  each barcode between its flanks, and the reverse complement of that
    levels            (barcodes, k-mers): the forward strand's expected signals, in deviations
    arrangement       Dorado's TOML file; None if the kept names are not numbered from 1

    `to_frame` gives the plate sheet.
    """

    sequences: list[str]
    names: list[str]
    flanks: str | None = None
    least_distance: float | None = None
    least_edit: int | None = None
    forward: list[str] | None = field(default=None, repr=False)
    reverse: list[str] | None = field(default=None, repr=False)
    levels: NDArray[np.float32] | None = field(default=None, repr=False)
    arrangement: str | None = field(default=None, repr=False)

    @property
    def fasta(self) -> str:
        """The text of the kit's file."""
        records = zip(names_of(self), self.sequences, strict=True)
        note = "" if self.flanks in (None, "native") else f" flanks={self.flanks}"
        return "".join(f">{name}{note}\n{sequence}\n" for name, sequence in records)


def names_of(kit: Kit) -> list[str]:
    """Bare sequences are numbered as in a file."""
    return kit.names or [f"BC{at + 1:02}" for at in range(len(kit.sequences))]


@dataclass(frozen=True, eq=False, repr=False)
class Review(Result):
    """What `check` found. Arrays and lists have an item for each barcode, but for the last two.

    error, random_error           the share of misread reads, with this kit and with a random one
    nearest, distances            the nearest barcode by expected signal
    edit_nearest, edit_distances  the nearest by edits, also to reverse complements and its own
    min_edit                      the least edit distance that was asked for, or else the default
    broken                        the constraints that it breaks, by their keywords
    errors                        its simulated reads that fit another barcode best
    names                         the barcodes' names
    random_distances              `distances` of the random kit
    closest_pair, closest_levels  the two nearest barcodes, and their expected signals
    """

    error: float
    random_error: float
    nearest: NDArray[np.int64]
    distances: NDArray[np.float64]
    edit_nearest: NDArray[np.int64]
    edit_distances: NDArray[np.int64]
    min_edit: int
    broken: list[list[str]]
    errors: NDArray[np.int64]
    names: list[str] = field(repr=False)
    random_distances: NDArray[np.float64] = field(repr=False)
    closest_pair: NDArray[np.int64]
    closest_levels: NDArray[np.float64] = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Result):
    """What `simulate` made.

    signals   a list of reads, in picoamperes
    barcodes  each read's index in the kit; -1 for none, and -2 for one from outside the kit
    names     the kit's
    """

    signals: list[NDArray[np.float32]]
    barcodes: NDArray[np.int64]
    names: list[str] = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Calls(Result):
    """What `demux` found, with an item for each read.

    barcodes      the index in the kit, or -1
    scores        the log-odds of the best barcode over one from outside the kit
    margins       its log-odds over the runner-up
    starts, ends  the samples that the barcode spans, or -1
    reasons       "" for a read with a barcode; or else "too_short", "damaged", "no_barcode",
                  "other_barcode", "ambiguous" or "ends_disagree"
    read_ids      from `demux_files`; otherwise None
    names         the kit's, with an item for each barcode
    """

    barcodes: NDArray[np.int64]
    scores: NDArray[np.float64]
    margins: NDArray[np.float64]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    reasons: NDArray[np.object_]
    read_ids: NDArray[np.object_] | None
    names: list[str] = field(repr=False)

    @property
    def counts(self) -> NDArray[np.int64]:
        """The reads of each barcode."""
        return np.bincount(self.barcodes[self.barcodes >= 0], minlength=len(self.names))
