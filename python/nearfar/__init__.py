"""What is near and what is far in data, exactly, on the CPU or the GPU.

A series has shape (length,) or (length, channels). A collection has shape (n, length) or
(n, length, channels), or is a list of series of any lengths. NaN at the end of a series is padding.
With `channels_first=True`, channels come before time, as in aeon; left out, an array with more
channels than samples is refused. A table has shape (n, d).

Data frames are read as files are, and matched by column name. Results have `to_frame` and `plot`.

A call computes in float32 if all its inputs are float32, and otherwise in float64; a search always
does in float64. Under the metrics euclidean, cosine and dot, float16 and bfloat16 count as float32.
CuPy and PyTorch GPU arrays are read in place, and results return as the same kind of array.
Indices start at 0, and ties go to the lowest index.

"""

from . import (
    _core,
    _dtw,
    _embed,
    _kmeans,
    _linalg,
    _medoids,
    _pairs,
    _paths,
    _pca,
    _sample,
    _search,
)
from . import _matrix_profile as _profile
from . import barcodes as barcodes
from ._calls import public as _public
from ._dataset import Dataset, SparseGraph
from ._dtw import Alignment, Neighbors
from ._embed import Embedding
from ._frames import NamedArray
from ._info import info
from ._kmeans import Clustering
from ._linalg import eigh
from ._load import load
from ._matrix_profile import Discords, MatrixProfile, Motif, Motifs
from ._medoids import Medoids, Silhouette
from ._options import InputOptions, Options, RunOptions
from ._pairs import Pairs
from ._paths import Paths
from ._pca import PrincipalComponents
from ._ragged import Ragged
from ._sample import Selection
from ._search import Matches

__version__ = _core.version()

_EUCLIDEAN = {"metric": "euclidean"}
align = _public(_dtw.align, x="series", y="series")
assign = _public(_kmeans.assign, _EUCLIDEAN, X="rows", centers="rows")
best_radius = _public(_dtw.best_radius, X="collection")
discords = _public(_profile.discords, series="recording")
distance_profile = _public(_search.distance_profile, query="series", series="recording")
distances = _public(_dtw.distances, X="collection", Y="collection")
dtw = _public(_dtw.dtw, x="series", y="series")
embed = _public(_embed.embed, X="collection")
kmeans = _public(_kmeans.kmeans, _EUCLIDEAN, X="rows", init="rows")
kmedoids = _public(_medoids.kmedoids, X="collection")
matrix_profile = _public(_profile.matrix_profile, series="recording", other="recording")
motifs = _public(_profile.motifs, series="recording")
neighbors = _public(_dtw.neighbors, X="collection", Y="collection")
pairs = _public(_pairs.pairs, X="collection", Y="collection")
pca = _public(_pca.pca, X="table")
sample = _public(_sample.sample, X="collection")
sample_many = _public(_sample.sample_many, _EUCLIDEAN, clouds="collection")
search = _public(_search.search, query="series", series="recording")
search_many = _public(_search.search_many, queries="collection", series="recording")
shortest_paths = _public(_paths.shortest_paths, graph="graph")
silhouette = _public(_medoids.silhouette, X="collection")
svd = _public(_linalg.svd, A="table")

__all__ = [
    "Alignment",
    "Clustering",
    "Dataset",
    "Discords",
    "Embedding",
    "InputOptions",
    "Matches",
    "MatrixProfile",
    "Medoids",
    "Motif",
    "Motifs",
    "NamedArray",
    "Neighbors",
    "Options",
    "Pairs",
    "Paths",
    "PrincipalComponents",
    "Ragged",
    "RunOptions",
    "Selection",
    "Silhouette",
    "SparseGraph",
    "align",
    "assign",
    "barcodes",
    "best_radius",
    "discords",
    "distance_profile",
    "distances",
    "dtw",
    "eigh",
    "embed",
    "info",
    "kmeans",
    "kmedoids",
    "load",
    "matrix_profile",
    "motifs",
    "neighbors",
    "pairs",
    "pca",
    "sample",
    "sample_many",
    "search",
    "search_many",
    "shortest_paths",
    "silhouette",
    "svd",
]

# Pickles then name nearfar.Neighbors and the like, whichever private module defines them.
for _named in map(globals().get, __all__):
    if isinstance(_named, type):
        _named.__module__ = __name__
