"""Farthest-point selection in each cloud of a batch. A task takes a chunk of whole clouds."""

import warnings
from operator import itemgetter
from typing import Any

from numpy.typing import ArrayLike

from .. import _sample
from .._options import Options
from .._origins import Origin, taken_from
from .._sample import Selection
from .._series import SeriesReader
from ._arrays import Blocks, cut, meta_like, stack
from ._cluster import Cluster, Keywords
from ._series import Collection
from ._signatures import called_like


@called_like(_sample.sample_many, "sample")
def sample_many(
    clouds: Any, start: ArrayLike, channels_first: bool | None, terms: Keywords, options: Options
) -> Selection:
    """`nearfar.sample_many`. `indices` and `distances` are Dask arrays."""
    with Cluster(options) as cluster:
        reader = SeriesReader(channels_first, {"metric": "euclidean", **options})
        batch = Collection.of("clouds", clouds, reader)
        blocks = Blocks.of(cluster, cut(batch.array, threads=cluster.all_threads))
        picks = _sample._first_picks(start, batch.series_shape[0])
        done = blocks.map(_select, terms={**terms, "start": picks})
        cluster.wait(done, "chunks")
        indices, distances, notes = (
            [cluster.submit(itemgetter(part), chunk) for chunk in done] for part in range(3)
        )
        dtypes, shortfalls = zip(*cluster.gather(notes), strict=True)
        if any(shortfalls):
            message = f"count is {terms['count']}, but a cloud has fewer points; -1 fills the rest"
            warnings.warn(message, stacklevel=3)
        return Selection(
            stack(indices, blocks.sizes, meta_like([batch.array], 2, "int64"), terms["count"]),
            stack(distances, blocks.sizes, meta_like([batch.array], 2, dtypes[0]), terms["count"]),
        )


def _select(chunk: Any, first: int, options: Keywords, terms: Keywords) -> tuple[Any, ...]:
    with taken_from(clouds=Origin("clouds", first)):
        picks = _sample.sample_many(chunk, channels_first=False, **terms, **options)
    is_short = terms["threshold"] is None and bool((picks.indices[:, -1] < 0).any())
    return picks.indices, picks.distances, (str(picks.distances.dtype), is_short)
