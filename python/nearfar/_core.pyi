"""The C extension. Jobs take the keyword options and the address of a CUDA stream first.

An array is a native, aligned NumPy array, or a DLPack capsule and its GPU. A collection pairs
one with its int64 offsets, or with None. python/extension names each job's arguments.
"""

from collections.abc import Callable, Mapping
from typing import Any, NewType, TypeAlias, TypeVar, TypeVarTuple

import numpy as np
from numpy.typing import NDArray

_Arguments = TypeVarTuple("_Arguments")
_Value = TypeVar("_Value")

Result = NewType("Result", object)
_Job: TypeAlias = Callable[[Mapping[str, object], int, *_Arguments], _Value]
_Array: TypeAlias = object
_Collection: TypeAlias = tuple[object, object] | None
_Place: TypeAlias = Callable[[str, str, tuple[int, ...]], object]
_Summary: TypeAlias = tuple[float, int, bool]
_Model: TypeAlias = tuple[_Array, _Array, _Array, _Array]  # components, mean, scale, variances
_RowMap: TypeAlias = tuple[int, _Array, _Array]  # an nf_metric, mean, scale

def version() -> str: ...
def warn(lines: str, /) -> None: ...
def result_array(result: Result, name: str, /) -> dict[str, Any] | None: ...
def result_texts(
    result: Result, name: str, piece: int = 0, pieces: int = 1, /
) -> list[str] | None: ...

ascii_array: _Job[bytes, int, NDArray[np.str_] | None]
result_ascii: _Job[Result, str, int, int, NDArray[np.str_] | None]
require_memory: _Job[float, str, None]
info: _Job[dict[str, Any]]
info_host: _Job[dict[str, Any]]
dtw: _Job[_Array, _Array, float]
align: _Job[_Array, _Array, tuple[bytearray, float, float | None]]
align_costs: _Job[_Array, tuple[bytearray, float, float | None]]
soft_dtw: _Job[_Collection, _Collection, _Array, _Array, _Array, None]
locate: _Job[_Collection, _Collection, _Array, _Array, _Array, None]
best_radius: _Job[_Collection, _Array, Result]
kmedoids: _Job[_Collection, int, Result]
silhouette: _Job[_Collection, _Array, Result]
distances: _Job[_Collection, _Collection, _Array, None]
neighbors: _Job[_Collection, _Collection, _Array, _Array, None]
tree: _Job[_Collection, Result]
neighbors_by_tree: _Job[_Collection, _Collection, _Array, _Array, _Array, float, None]
embed: _Job[_Collection, _Place, Result]
pairs: _Job[_Collection, _Collection, Result]
sample: _Job[_Collection, _Array, Result]
sample_many: _Job[_Collection, _Array, _Array, _Array, None]
search: _Job[_Array, _Array, int | None, Result]
search_many: _Job[_Collection, _Array, Result]
distance_profile: _Job[_Array, _Array, _Array, None]
_Known: TypeAlias = tuple[_Array, _Array]  # distances and indices, or None twice
matrix_profile: _Job[_Array, int, _Array, *_Known, Result]
motifs: _Job[_Array, int, *_Known, Result]
discords: _Job[_Array, int, *_Known, Result]
load: _Job[bytes, Result]
load_frame: _Job[object, str, int, int, bytes | None, str, _Array, bool, bool, str, Result]
check_junction: _Job[bytes, int, int, None]
barring_hole: _Job[_Array, _Array, int, int, tuple[int, int]]
barring_pause: _Job[_Array, _Array, int, tuple[int, int]]
refuse_hole: _Job[str, int, int, str, int, None]
find_holes: _Job[bytes, int, Result]
kmeans: _Job[_Array, int, _Array, _Array, *_RowMap, _Array, _Array, _Summary]
kmeans_series: _Job[_Collection, int, _Collection, _Array, _Array, tuple[Result, _Summary]]
assign: _Job[_Array, _Array, *_RowMap, _Array, _Array, _Array, None]
column_scales: _Job[_Array, _Array, _Array, _Array, None]
shortest_paths: _Job[_Array, _Array, _Array, _Array, _Array, _Array, _Array, str]
route: _Job[_Array, int, int, Result]
eigh: _Job[_Array, _Array, _Array, None]
svd: _Job[_Array, _Array, _Array, _Array, None]
pca: _Job[_Array, _Place, bool, Result]
transform: _Job[_Array, _Array, *_Model, None]
inverse_transform: _Job[_Array, _Array, *_Model, None]

_Kit: TypeAlias = tuple[tuple[str, ...], tuple[str, ...], str | None]  # sequences, names, flanks
load_member: _Job[bytes, int, Callable[[memoryview], None], Result]
load_kit: _Job[bytes, str | None, Result]
load_pore_model: _Job[bytes, Result]
barcodes_design: _Job[int, int, _Kit | None, _Array, Result]
barcodes_check: _Job[_Kit, _Array, Result]
barcodes_simulate: _Job[_Kit, _Array, int, Result]
demux: _Job[tuple[_Array, ...], _Kit, _Array, Result]
reason_names: _Job[list[str]]

# src/distributed/partial.h describes these.
_Chunk: TypeAlias = tuple[_Array, _Array, _Array, _Array]  # an nf_kmeans_chunk or nf_pca_chunk
partial_neighbors: _Job[_Collection, _Collection, _Array, _Array, None]
partial_search: _Job[_Array, _Array, int, int, Result]
partial_matches: _Job[_Array, _Array, int, int, bool, Result]
partial_matrix_profile: _Job[_Array, int, _Array, int, int, Result]
partial_merge_profiles: _Job[*_Known, *_Known, Result]
partial_extent: _Job[_Array, Result]
partial_weights: _Job[_Array, float, Result]
partial_scales: _Job[_Array, _Array, Result]
partial_map: _Job[_Array, *_RowMap, _Array, None]
partial_uniforms: _Job[int, int, int, Result]
partial_sums: _Job[*_Chunk, _Array, Result]
partial_errors: _Job[*_Chunk, _Array, _Array, _Array, Result]
partial_farthest: _Job[*_Chunk, _Array, float, Result]
partial_lower: _Job[*_Chunk, _Array, Result]
partial_sample: _Job[_Array, _Array, _Array, int, _Array, int, Result]
partial_gains: _Job[*_Chunk, int, Result]
partial_moments: _Job[*_Chunk, Result]
partial_square: _Job[*_Chunk, bool, bool, Result]
partial_combine: _Job[*_Chunk, _Array, Result]
remote_kmeans: _Job[object, _Array, int, _Array, *_RowMap, _Array, _Summary]
remote_pca: _Job[object, _Array, Result]
