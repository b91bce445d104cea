"""Results as frames, with the columns that the command writes."""

from collections import Counter
from functools import singledispatch
from importlib import import_module
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np

from ._dtw import Alignment, Neighbors
from ._embed import Embedding
from ._gpu import on_host
from ._kits import BLANK, FOREIGN, Calls, Kit, Review, Simulation
from ._kmeans import Clustering
from ._labels import voters
from ._matrix_profile import Discords, MatrixProfile, Motif, Motifs
from ._medoids import Medoids, Silhouette
from ._pairs import Pairs
from ._paths import Paths
from ._pca import PrincipalComponents
from ._reading import Reading
from ._results import Result, sources_of
from ._sample import Selection
from ._search import Matches

Columns = list[tuple[str, Any]]
_UNKNOWN = Reading(None)


class Inputs(NamedTuple):
    first: Reading
    last: Reading  # the second, if there is one
    member: int | None  # of the first


def inputs_of(result: Result) -> Inputs:
    sources = [source for source in sources_of(result) if source.name != "init"]
    readings = [source.reading or _UNKNOWN for source in sources] or [_UNKNOWN]
    return Inputs(readings[0], readings[-1], sources[0].member if sources else None)


def _carried(reading: Reading, picks: Any = None, prefix: str = "") -> Columns:
    return [
        (prefix + heading, cells if picks is None else cells[picks])
        for heading, cells in reading.columns
    ]


def _numbered(start: str, matrix: Any) -> Columns:
    return [(f"{start}{at}", cells) for at, cells in enumerate(on_host(matrix).T)]


@singledispatch
def columns_of(result: Result, inputs: Inputs) -> Columns:
    raise NotImplementedError


@columns_of.register
def _(result: Alignment, inputs: Inputs) -> Columns:
    columns = list(zip("ij", on_host(result.path).T, strict=True))
    for (side, samples), reading in zip(columns[:], inputs[:2], strict=True):
        for heading, cells in ("row", reading.rows), ("time", reading.times):
            columns += (
                [] if cells is None else [(f"{heading}_{side}", cells[samples + result.offset])]
            )
    return columns


@columns_of.register
def _(result: Neighbors, inputs: Inputs) -> Columns:
    neighbors, distances = on_host(result.indices).ravel(), on_host(result.distances).ravel()
    queries, ranks = np.divmod(np.arange(len(neighbors)), result.indices.shape[1])
    own = [("query", queries), ("rank", ranks), ("neighbor", neighbors), ("distance", distances)]
    own += _carried(inputs.first, queries) + _carried(inputs.last, neighbors, "neighbor_")
    if result.starts is not None:
        own += [("start", on_host(result.starts).ravel()), ("end", on_host(result.ends).ravel())]
    labels, lists = inputs.last.column("label"), on_host(result.indices)
    if labels is None or lists.shape[1] == 1:
        return own
    classes = np.unique(np.asarray(labels).astype(str), return_inverse=True)[1]
    winners = lists[np.arange(len(lists)), voters(classes[lists])]
    return [*own, ("vote", labels[winners[queries]])]


@columns_of.register
def _(result: Pairs, inputs: Inputs) -> Columns:
    first, second = on_host(result.first), on_host(result.second)
    own = [("first", first), ("second", second), ("distance", on_host(result.distances))]
    return own + _carried(inputs.first, first, "first_") + _carried(inputs.last, second, "second_")


@columns_of.register
def _(result: Selection, inputs: Inputs) -> Columns:
    picks, distances = on_host(result.indices), on_host(result.distances)
    if picks.ndim == 1:
        return [("index", picks), ("distance", distances), *_carried(inputs.first, picks)]
    made = picks >= 0
    clouds = made.nonzero()[0]
    own = [("cloud", clouds), ("index", picks[made]), ("distance", distances[made])]
    return own + _carried(inputs.first, clouds)


@columns_of.register
def _(result: Matches, inputs: Inputs) -> Columns:
    own = [("position", on_host(result.positions)), ("distance", on_host(result.distances))]
    own += [] if inputs.last.times is None else [("time", inputs.last.times)]
    if inputs.member is None:
        return own
    queries = np.full(len(result.positions), inputs.member)
    return [("query", queries), *own, *_carried(inputs.first, queries)]


def _timed(heading: str, reading: Reading, positions: Any) -> Columns:
    """A position of -1 has no time."""
    if reading.times is None:
        return []
    times, is_known = reading.times[np.maximum(positions, 0)], positions >= 0
    if is_known.all():
        return [(heading, times)]
    if isinstance(times, np.ndarray):
        times = times.astype(object)
        times[~is_known] = None
        return [(heading, times)]
    cells = {"time": nw.maybe_reset_index(times), "is_known": is_known}
    frame = nw.from_dict(cells, backend=times.implementation)
    return [(heading, frame.select(nw.when(nw.col("is_known")).then(nw.col("time")))["time"])]


def _with_neighbors(inputs: Inputs, positions: Any, distances: Any, neighbors: Any) -> Columns:
    neighbors = on_host(neighbors).ravel()
    return [
        ("position", positions),
        ("distance", on_host(distances).ravel()),
        ("neighbor", neighbors),
        *_timed("time", inputs.first, positions),
        *_timed("neighbor_time", inputs.last, neighbors),
    ]


@columns_of.register
def _(result: MatrixProfile, inputs: Inputs) -> Columns:
    windows, k = (*result.indices.shape, 1)[:2]
    positions, ranks = np.divmod(np.arange(windows * k), k)
    first, *rest = _with_neighbors(inputs, positions, result.distances, result.indices)
    return [first, *[("rank", ranks)] * (k > 1), *rest]


@columns_of.register
def _(result: Discords, inputs: Inputs) -> Columns:
    return _with_neighbors(inputs, on_host(result.positions), result.distances, result.neighbors)


@columns_of.register
def _(result: Motif, inputs: Inputs) -> Columns:
    positions = on_host(result.positions)
    own = [("position", positions), ("distance", on_host(result.distances))]
    return own + _timed("time", inputs.first, positions)


@columns_of.register
def _(result: Motifs, inputs: Inputs) -> Columns:
    positions = np.concatenate([np.zeros(0, np.int64), *(on_host(one.positions) for one in result)])
    distances = np.concatenate([np.zeros(0), *(on_host(one.distances) for one in result)])
    numbers = np.arange(len(result)).repeat([len(one.positions) for one in result])
    return [("motif", numbers), *columns_of(Motif(positions, distances, 0, None), inputs)]


@columns_of.register
def _(result: Clustering, inputs: Inputs) -> Columns:
    return [("cluster", on_host(result.labels)), *_carried(inputs.first)]


@columns_of.register
def _(result: Medoids, inputs: Inputs) -> Columns:
    labels = on_host(result.labels)
    own = [("cluster", labels), ("medoid", on_host(result.medoids)[labels])]
    return own + _carried(inputs.first)


@columns_of.register
def _(result: Silhouette, inputs: Inputs) -> Columns:
    return [("silhouette", on_host(result.values)), *_carried(inputs.first)]


@columns_of.register
def _(result: PrincipalComponents, inputs: Inputs) -> Columns:
    return _numbered("pc", result.scores) + _carried(inputs.first)


@columns_of.register
def _(result: Embedding, inputs: Inputs) -> Columns:
    clusters = [] if result.labels is None else [("cluster", on_host(result.labels))]
    return _numbered("dim", result.coordinates) + clusters + _carried(inputs.first)


@columns_of.register
def _(result: Paths, inputs: Inputs) -> Columns:
    distances, names = on_host(result.distances), result.nodes
    ends = range(distances.shape[1]) if result.targets is None else result.targets
    headings = [str(names[node] if names else node) for node in ends]
    return [*zip(headings, distances.T, strict=True), *_carried(inputs.first, result.sources)]


def _texts(items: Any) -> Any:
    return np.array(items, object)


@columns_of.register
def _(result: Kit, inputs: Inputs) -> Columns:
    plates, places = np.divmod(np.arange(len(result.names)), 96)
    wells = [f"{'ABCDEFGH'[place % 8]}{place // 8 + 1}" for place in places]
    texts = {"well": wells, "name": result.names, "barcode": result.sequences}
    strands = {"forward": result.forward, "reverse": result.reverse}
    strands["flanks"] = [result.flanks] * len(wells) if result.flanks else None
    own = [(heading, _texts(cells)) for heading, cells in (texts | strands).items() if cells]
    return [("plate", plates + 1), *own]


@columns_of.register
def _(result: Review, inputs: Inputs) -> Columns:
    names = _texts(result.names)
    return [
        *(("barcode", names), ("nearest", names[result.nearest]), ("distance", result.distances)),
        *(("edit_nearest", names[result.edit_nearest]), ("edit_distance", result.edit_distances)),
        *(("errors", result.errors), ("broken", _texts(list(map(" ".join, result.broken))))),
    ]


def _reads(result: Simulation | Calls, ids: Any) -> Columns:
    names = _texts([*result.names, "unclassified"])[np.maximum(result.barcodes, -1)]
    return [("read_id", np.arange(len(names)) if ids is None else ids), ("barcode", names)]


@columns_of.register
def _(result: Simulation, inputs: Inputs) -> Columns:
    kinds = [result.barcodes == BLANK, result.barcodes == FOREIGN]
    return [
        *_reads(result, None),
        ("reason", np.select(kinds, ["no_barcode", "other_barcode"], "")),
    ]


@columns_of.register
def _(result: Calls, inputs: Inputs) -> Columns:
    ids = inputs.first.column("name") if result.read_ids is None else result.read_ids
    own = [("score", result.scores), ("margin", result.margins), ("start", result.starts)]
    return [*_reads(result, ids), *own, ("end", result.ends), ("reason", result.reasons)]


_BY_ROW = (Clustering, Medoids, Silhouette, PrincipalComponents, Embedding)


def _distinct(headings: list[str]) -> list[str]:
    """As in the command, the second c becomes input_c, and the third input_c_2."""
    while len(set(headings)) < len(headings):
        seen: Counter[str] = Counter()
        for at, heading in enumerate(headings[:]):
            repeat = seen[heading]
            seen[heading] += 1
            if repeat:
                headings[at] = f"input_{heading}" + f"_{repeat}" * (repeat > 1)
    return headings


def _in_kind(cells: Any, kind: str) -> Any:
    if isinstance(cells, nw.Series):
        if cells.implementation.value == kind:
            native = cells.to_native()
            return native.array if kind == "pandas" else native
        if getattr(cells.dtype, "time_zone", None):
            return cells.to_list()
        cells = cells.to_numpy()
    if cells.dtype.kind not in "OU":
        return np.ascontiguousarray(cells)
    items = cells.tolist()
    if kind == "pandas":
        return items
    items = [None if item != item else item for item in items]  # pandas's missing text is NaN
    is_mixed = len(set(map(type, items)) - {type(None)}) > 1
    return [None if item is None else str(item) for item in items] if is_mixed else items


def to_frame(result: Result, kind: str | None) -> Any:
    inputs = inputs_of(result)
    kind = kind or inputs.first.kind or inputs.last.kind or "pandas"
    if kind not in ("pandas", "polars", "pyarrow"):
        raise ValueError(f"kind must be 'pandas', 'polars' or 'pyarrow', not {kind!r}")
    try:
        library = import_module(kind)
    except ModuleNotFoundError:
        raise ModuleNotFoundError(
            f"to_frame needs {kind}; install it, or give another kind"
        ) from None
    headings, cells = zip(*columns_of(result, inputs), strict=True)
    columns = dict(
        zip(_distinct(list(headings)), (_in_kind(one, kind) for one in cells), strict=True)
    )
    frame = library.table(columns) if kind == "pyarrow" else library.DataFrame(columns)
    if kind == "pandas" and isinstance(result, _BY_ROW) and inputs.first.index is not None:
        frame.index = inputs.first.index  # so that its columns can be assigned to the input
        if (
            frame.index.names == [None]
            and "index" in frame
            and frame["index"].eq(frame.index).all()
        ):
            del frame["index"]
        frame.index = frame.index.set_names([None] * frame.index.nlevels)  # they are columns too
    return frame
