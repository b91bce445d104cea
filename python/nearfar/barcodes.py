"""Nanopore barcodes: designing and checking a kit, and sorting raw reads by it.

A kit is the path of a FASTA file or a table, a list of sequences without their flanks, a dict of
them by name, a frame, or a `Kit`. `pore_model` is the path of a table of k-mer levels, or what
`load_pore_model` returned. `flanks` is "native", "rapid", "FRONT,REAR" or such a pair; by default
the kit's own, or else "native".
"""

from . import _barcodes
from ._barcodes import load_kit, load_pore_model
from ._calls import public as _public
from ._kits import Calls, Kit, Review, Simulation

check = _public(_barcodes.check)
demux = _public(_barcodes.demux, signals="collection")
demux_files = _public(_barcodes.demux_files)
design = _public(_barcodes.design)
simulate = _public(_barcodes.simulate)

__all__ = [
    "Calls",
    "Kit",
    "Review",
    "Simulation",
    "check",
    "demux",
    "demux_files",
    "design",
    "load_kit",
    "load_pore_model",
    "simulate",
]

for _named in map(globals().get, __all__):
    _named.__module__ = __name__  # which pickles then name
