"""The C extension. Jobs take the keyword options and the address of a CUDA stream first.

An array is a native, aligned NumPy array, or a DLPack capsule of GPU memory. A collection pairs
one with its int64 offsets, or with None.
"""

from collections.abc import Callable, Mapping
from typing import Any, NewType, TypeAlias

Result = NewType("Result", object)
_Options: TypeAlias = dict[str, Any]
_Collection: TypeAlias = tuple[object, object]
_SearchTerms: TypeAlias = tuple[int | None, float | None, int | None, str | None, str, int | None]
"""k, max_distance, exclusion, normalize, metric and radius."""
_KmeansTerms: TypeAlias = tuple[int, str | None, int, int, float, int, bool]
"""k, init, n_init, max_iter, tol, seed and refine."""
_PcaTerms: TypeAlias = tuple[int | None, float | None, bool, bool, bool, str]
"""k, retain, center, scale, whiten and solver."""

def version() -> str: ...
def require_memory(size: float, what: str, /) -> None: ...
def result_array(result: Result, name: str, /) -> dict[str, Any] | None: ...
def result_ascii(
    result: Result, name: str, piece: int = 0, pieces: int = 1, /
) -> tuple[bytearray, int] | None: ...
def result_texts(
    result: Result, name: str, piece: int = 0, pieces: int = 1, /
) -> list[str] | None: ...
def info(options: _Options, stream: int, /) -> dict[str, Any]: ...
def dtw(options: Mapping[str, object], stream: int, x: object, y: object, /) -> float: ...
def align(options: _Options, stream: int, x: object, y: object, /) -> tuple[bytearray, float]: ...
def distances(
    options: _Options,
    stream: int,
    X: _Collection,
    Y: _Collection | None,
    condensed: bool,
    distances: object,
    /,
) -> None: ...
def neighbors(
    options: _Options,
    stream: int,
    X: _Collection,
    Y: _Collection | None,
    k: int,
    indices: object,
    distances: object,
    /,
) -> None: ...
def embed(
    options: _Options,
    stream: int,
    X: _Collection,
    terms: tuple[int, int, int | None, int | None, int, bool],
    place: Callable[[str, str, tuple[int, ...]], object],
    /,
) -> None: ...
def sample(
    options: _Options,
    stream: int,
    X: _Collection,
    count: int | None,
    threshold: float | None,
    rule: str | None,
    start: object,
    /,
) -> Result: ...
def search(
    options: _Options,
    stream: int,
    query: object,
    series: object,
    terms: _SearchTerms,
    query_at: int | None,
    /,
) -> Result: ...
def search_many(
    options: _Options, stream: int, queries: _Collection, series: object, terms: _SearchTerms, /
) -> Result: ...
def distance_profile(
    options: _Options,
    stream: int,
    query: object,
    series: object,
    normalize: str | None,
    distances: object,
    /,
) -> None: ...
def partial(options: _Options, stream: int, step: str, arrays: tuple[object, ...], /) -> Result: ...
def partial_neighbors(
    options: _Options,
    stream: int,
    X: _Collection,
    Y: _Collection | None,
    indices: object,
    distances: object,
    /,
) -> None: ...
def partial_search(
    options: _Options,
    stream: int,
    query: object,
    part: object,
    first: int,
    terms: tuple[int, bool, float, int, int, int, int, int],
    /,
) -> Result: ...
def remote_kmeans(
    options: _Options,
    stream: int,
    table: object,
    stand_in: object,
    terms: tuple[int, bool, int, int, float, int, bool],
    start: object,
    centers: object,
    /,
) -> tuple[float, int, bool]: ...
def remote_pca(
    options: _Options,
    stream: int,
    table: object,
    stand_in: object,
    terms: tuple[int | None, float, bool, bool, bool, int],
    /,
) -> Result: ...
def load(
    options: _Options,
    stream: int,
    path: bytes,
    columns: str | None,
    ignore_columns: str | None,
    label_column: str | None,
    id_column: str | None,
    time_column: str | None,
    names: str | None,
    file_prefix: str | None,
    separator: str | None,
    decimal: str | None,
    precision: str | None,
    header: bool | None,
    layout: str | None,
    content: str,
    drop_missing: bool,
    weight_column: str | None,
    kind: str | None,
    encoding: str | None,
    missing_values: str | None,
    comment: str | None,
    skip_rows: int | None,
    skip_footer: int | None,
    channels_first: bool | None,
    directed: bool | None,
    mmap: bool | None,
    /,
) -> Result: ...
def kmeans(
    options: _Options,
    stream: int,
    X: object,
    terms: _KmeansTerms,
    start: object,
    weights: object,
    labels: object,
    centers: object,
    /,
) -> tuple[float, int, bool]: ...
def kmeans_series(
    options: _Options,
    stream: int,
    X: _Collection,
    terms: _KmeansTerms,
    passes: int | None,
    start: _Collection | None,
    weights: object,
    labels: object,
    /,
) -> tuple[Result, tuple[float, int, bool]]: ...
def assign(
    options: _Options, stream: int, X: object, centers: object, labels: object, /
) -> None: ...
def shortest_paths(
    options: _Options,
    stream: int,
    graph: tuple[object, object, object],
    terms: tuple[bool, str, bool, float | None],
    sources: object,
    distances: object,
    predecessors: object,
    /,
) -> str: ...
def route(options: _Options, stream: int, row: object, source: int, target: int, /) -> Result: ...
def eigh(options: _Options, stream: int, solver: str, arrays: tuple[object, ...], /) -> None: ...
def svd(options: _Options, stream: int, solver: str, arrays: tuple[object, ...], /) -> None: ...
def pca(
    options: _Options,
    stream: int,
    X: object,
    terms: _PcaTerms,
    place: Callable[[str, str, tuple[int, ...]], object],
    /,
) -> None: ...
def pca_transform(
    options: _Options, stream: int, back: bool, whiten: bool, arrays: tuple[object, ...], /
) -> None: ...
