"""Subsequence search. A chunk takes the windows that start in it, and passes on those that may be
matches whatever its neighbours hold. The greedy choice is then made once, among all of those."""

import operator
from functools import partial
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from .. import _core, _search
from .._call import Call
from .._origins import Origin, taken_from
from .._ragged import readable
from .._search import Matches
from .._series import SeriesReader
from ._arrays import DaskArray, as_dask, cut, firsts, pieces, stand_in
from ._chunks import Parts, on_host, step
from ._cluster import Cluster, Keywords, for_client, for_tasks
from ._signatures import called_like

_NOT_GIVEN = -1


class _Candidates(NamedTuple):
    positions: NDArray[np.int64]
    distances: NDArray[np.float64]
    rule: NDArray[np.int64]  # k and the exclusion, with their defaults filled in


@called_like(_search.search, "search")
def search(
    query: Any, series: Any, query_at: Any, channels_first: Any, terms: Keywords, options: Keywords
) -> Matches:
    """`nearfar.search`. `positions` and `distances` are NumPy arrays. The series is read once."""
    with Cluster(options) as cluster:
        reader = SeriesReader(channels_first, options)
        recording = reader.by_name("series", series, as_dask("series", series, gaps=True))
        recording = reader.channels_last("series", recording) if recording.ndim == 2 else recording
        given = query.compute() if isinstance(query, da.Array) else query
        pattern = reader.unpadded(on_host(reader.series("query", given)), single=True)
        _check_arguments(pattern, recording, query_at, terms | for_client(options))
        own = _NOT_GIVEN if query_at is None else operator.index(query_at)
        chunks = cut(recording, threads=cluster.all_threads)
        # Not held by the workers, so that a series larger than their memory streams through.
        found = cluster.compute(_tasks(chunks, pattern, own, terms | for_tasks(options)))
        if cluster.progress:
            cluster.wait(found, "chunks")
        found = list(cluster.tree(partial(_merge, False), found))
        matches = cluster.submit(partial(_merge, True), *found).result()
        return Matches(matches.positions, matches.distances)


def _check_arguments(query: Any, series: DaskArray, query_at: Any, options: Keywords) -> None:
    """On one window; or on all, if they are refused before any work."""
    whole, options = stand_in(series), options | {"channels_first": False}
    if query.ndim == 0 or whole.ndim == 0:
        _search.search(query, whole, **options)
    is_index = hasattr(query_at, "__index__") and not isinstance(query_at, bool)
    if query_at is not None and not (is_index and 0 <= query_at <= len(whole) - len(query)):
        _search.search(query, whole, query_at=query_at, **options)
    # A window of NaN is never measured.
    window = whole[: len(query)]
    _search.search(query, window + np.nan if window.dtype.kind in "fiu" else window, **options)


def _tasks(chunks: DaskArray, query: Any, query_at: int, options: Keywords) -> list[Any]:
    overlap, sizes = len(query) - 1, chunks.chunks[0]
    parts = pieces(chunks)
    heads = [dask.delayed(_head)(piece, overlap) for piece in parts]
    pattern, tasks = dask.delayed(query), []
    for at, first in enumerate(firsts(sizes)):
        if first + overlap >= len(chunks):
            break
        end, reach = at + 1, 0
        while end < len(sizes) and reach < overlap:
            end, reach = end + 1, reach + sizes[end]
        task = partial(_search_chunk, first=first, query_at=query_at, options=options)
        tasks.append(dask.delayed(task, pure=False)(pattern, parts[at], *heads[at + 1 : end]))
    return tasks


def _head(chunk: Any, samples: int) -> Any:
    return chunk[:samples].copy()


def _search_chunk(
    query: Any, chunk: Any, *heads: Any, first: int, query_at: int, options: Keywords
) -> _Candidates:
    join = np.ma.concatenate if any(map(np.ma.isMA, (chunk, *heads))) else np.concatenate
    part = join([chunk, *heads])[: len(chunk) + len(query) - 1] if heads else chunk
    call = Call(options)
    with taken_from(series=Origin("series", first)):
        inputs = (
            call.series("query", query),
            call.series("series", readable("series", part, gaps=True)[0]),
        )
    found = Parts(call.run(_core.partial_search, *inputs, first, query_at))
    return _Candidates(*(found[name] for name in _Candidates._fields))


def _merge(is_final: bool, *parts: _Candidates) -> _Candidates:
    positions = np.concatenate([part.positions for part in parts])
    distances = np.concatenate([part.distances for part in parts])
    k, exclusion = parts[0].rule.tolist()
    found = step(_core.partial_matches, {}, positions, distances, k, exclusion, is_final)
    return _Candidates(found["positions"], found["distances"], parts[0].rule)
