"""nearfar's jobs over Dask arrays, on the current `dask.distributed` client.

Each function takes what its namesake in `nearfar` takes, and returns the same class. Outputs with
a row for each row of the input are Dask arrays, and the others NumPy arrays. `device`, `threads`
and `memory_limit` hold for each task; by default a worker's tasks share its threads.
"""

try:
    import dask.array
    import distributed
except ImportError as error:
    raise ImportError(
        f"nearfar.distributed needs Dask, but: {error}. "
        "Install it with: pip install 'dask[array,distributed]'"
    ) from error

from ._clouds import sample_many
from ._demux import demux
from ._distances import distances
from ._kmeans import kmeans
from ._matrix_profile import matrix_profile
from ._neighbors import neighbors
from ._pairs import pairs
from ._paths import shortest_paths
from ._pca import pca
from ._sample import sample
from ._search import search

del dask, distributed

__all__ = [
    "demux",
    "distances",
    "kmeans",
    "matrix_profile",
    "neighbors",
    "pairs",
    "pca",
    "sample",
    "sample_many",
    "search",
    "shortest_paths",
]
