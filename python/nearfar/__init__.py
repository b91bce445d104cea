"""What is near and what is far in data, exactly, on the CPU or the GPU.

A series has shape (length,) or (length, channels). A collection has shape (n, length) or
(n, length, channels), or is a list of series of any lengths. NaN at the end of a series is padding.
With `channels_first=True`, channels come before time, as in aeon; left out, an array with more
channels than samples is refused. A table has shape (n, d). Frames are matched by column name.

A call computes in float32 if all its inputs are float32, and otherwise in float64; a search always
does in float64. Under the metrics euclidean, cosine and dot, float16 and bfloat16 count as float32.
CuPy and PyTorch GPU arrays are read in place, and results return as the same kind of array.
Indices start at 0, and ties go to the lowest index.

`Options` describes the keywords that choose the measure, and `RunOptions` those of every call.
"""

from . import _core
from ._dtw import Alignment, Neighbors, align, distances, dtw, neighbors
from ._embed import Embedding, embed
from ._frames import NamedArray
from ._info import info
from ._kmeans import Clustering, assign, kmeans
from ._linalg import eigh, svd
from ._load import Dataset, SparseGraph, load
from ._options import Options, RunOptions
from ._pairs import Pairs, pairs
from ._paths import Paths, shortest_paths
from ._pca import PrincipalComponents, pca
from ._ragged import Ragged
from ._sample import Selection, sample, sample_many
from ._search import Matches, distance_profile, search, search_many

__version__ = _core.version()

__all__ = [
    "Alignment",
    "Clustering",
    "Dataset",
    "Embedding",
    "Matches",
    "NamedArray",
    "Neighbors",
    "Options",
    "Pairs",
    "Paths",
    "PrincipalComponents",
    "Ragged",
    "RunOptions",
    "Selection",
    "SparseGraph",
    "align",
    "assign",
    "distance_profile",
    "distances",
    "dtw",
    "eigh",
    "embed",
    "info",
    "kmeans",
    "load",
    "neighbors",
    "pairs",
    "pca",
    "sample",
    "sample_many",
    "search",
    "search_many",
    "shortest_paths",
    "svd",
]

# Pickles then name nearfar.Neighbors and the like, whichever private module defines them.
for _public in map(globals().get, __all__):
    if isinstance(_public, type):
        _public.__module__ = __name__
