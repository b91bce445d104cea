"""The C extension. Jobs take the keyword options and the address of a CUDA stream first.

An array is a native, aligned NumPy array, or a DLPack capsule and its GPU. A collection pairs
one with its int64 offsets, or with None.
"""

from collections.abc import Callable, Mapping
from typing import Any, NewType, TypeAlias

Result = NewType("Result", object)
_Options: TypeAlias = Mapping[str, object]
_Collection: TypeAlias = tuple[object, object] | None
_Place: TypeAlias = Callable[[str, str, tuple[int, ...]], object]
_Summary: TypeAlias = tuple[float, int, bool]

def version() -> str: ...
def result_array(result: Result, name: str, /) -> dict[str, Any] | None: ...
def result_ascii(
    result: Result, name: str, piece: int = 0, pieces: int = 1, /
) -> tuple[bytearray, int] | None: ...
def result_texts(
    result: Result, name: str, piece: int = 0, pieces: int = 1, /
) -> list[str] | None: ...
def require_memory(options: _Options, stream: int, size: float, what: str, /) -> None: ...
def info(options: _Options, stream: int, /) -> dict[str, Any]: ...
def info_host(options: _Options, stream: int, /) -> dict[str, Any]: ...
def dtw(options: _Options, stream: int, x: object, y: object, /) -> float: ...
def align(options: _Options, stream: int, x: object, y: object, /) -> tuple[bytearray, float]: ...
def distances(
    options: _Options, stream: int, X: _Collection, Y: _Collection, distances: object, /
) -> None: ...
def neighbors(
    options: _Options,
    stream: int,
    X: _Collection,
    Y: _Collection,
    indices: object,
    distances: object,
    /,
) -> None: ...
def embed(options: _Options, stream: int, X: _Collection, place: _Place, /) -> Result: ...
def sample(options: _Options, stream: int, X: _Collection, start: object, /) -> Result: ...
def search(
    options: _Options, stream: int, query: object, series: object, query_at: int | None, /
) -> Result: ...
def search_many(
    options: _Options, stream: int, queries: _Collection, series: object, /
) -> Result: ...
def distance_profile(
    options: _Options, stream: int, query: object, series: object, distances: object, /
) -> None: ...
def load(options: _Options, stream: int, path: bytes, /) -> Result: ...
def kmeans(
    options: _Options,
    stream: int,
    X: object,
    k: int,
    start: object,
    weights: object,
    labels: object,
    centers: object,
    /,
) -> _Summary: ...
def kmeans_series(
    options: _Options,
    stream: int,
    X: _Collection,
    k: int,
    start: _Collection,
    weights: object,
    labels: object,
    /,
) -> tuple[Result, _Summary]: ...
def assign(
    options: _Options, stream: int, X: object, centers: object, labels: object, /
) -> None: ...
def shortest_paths(
    options: _Options,
    stream: int,
    weights: object,
    offsets: object,
    targets: object,
    sources: object,
    distances: object,
    predecessors: object,
    /,
) -> str: ...
def route(options: _Options, stream: int, row: object, source: int, target: int, /) -> Result: ...
def eigh(options: _Options, stream: int, A: object, w: object, V: object, /) -> None: ...
def svd(options: _Options, stream: int, A: object, U: object, s: object, Vt: object, /) -> None: ...
def pca(options: _Options, stream: int, X: object, place: _Place, /) -> Result: ...
def transform(
    options: _Options, stream: int, X: object, scores: object, /, *model: object
) -> None: ...
def inverse_transform(
    options: _Options, stream: int, scores: object, X: object, /, *model: object
) -> None: ...

# src/distributed/partial.h describes these.
def partial_neighbors(
    options: _Options,
    stream: int,
    X: _Collection,
    Y: _Collection,
    indices: object,
    distances: object,
    /,
) -> None: ...
def partial_search(
    options: _Options, stream: int, query: object, part: object, first: int, query_at: int, /
) -> Result: ...
def partial_matches(
    options: _Options,
    stream: int,
    positions: object,
    distances: object,
    k: int,
    exclusion: int,
    is_final: bool,
    /,
) -> Result: ...
def partial_extent(options: _Options, stream: int, X: object, /) -> Result: ...
def partial_weights(
    options: _Options, stream: int, weights: object, heaviest: float, /
) -> Result: ...
def partial_uniforms(
    options: _Options, stream: int, seed: int, first: int, count: int, /
) -> Result: ...
def partial_sums(
    options: _Options, stream: int, X: object, weights: object, plan: object, centers: object, /
) -> Result: ...
def partial_errors(
    options: _Options,
    stream: int,
    X: object,
    weights: object,
    plan: object,
    centers: object,
    common_center: object,
    unit: object,
    /,
) -> Result: ...
def partial_farthest(
    options: _Options,
    stream: int,
    X: object,
    weights: object,
    plan: object,
    centers: object,
    clusters: object,
    too_far: float,
    /,
) -> Result: ...
def partial_seeding(
    options: _Options,
    stream: int,
    X: object,
    weights: object,
    plan: object,
    points: object,
    closest: object,
    passed: object,
    /,
) -> Result: ...
def partial_moments(
    options: _Options, stream: int, X: object, shift: object, factor: object, low: object, /
) -> Result: ...
def partial_square(
    options: _Options,
    stream: int,
    X: object,
    shift: object,
    factor: object,
    low: object,
    is_transposed: bool,
    by_qr: bool,
    /,
) -> Result: ...
def partial_combine(
    options: _Options,
    stream: int,
    X: object,
    shift: object,
    factor: object,
    low: object,
    weights: object,
    /,
) -> Result: ...
def remote_kmeans(
    options: _Options,
    stream: int,
    table: object,
    shape: object,
    k: int,
    start: object,
    centers: object,
    /,
) -> _Summary: ...
def remote_pca(options: _Options, stream: int, table: object, shape: object, /) -> Result: ...
