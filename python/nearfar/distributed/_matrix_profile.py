"""The matrix profile. The series is small beside its pairs, so each worker gets all of it, and
sweeps a share of the tiles. The shares' nearest neighbours are then merged."""

from functools import partial, reduce
from typing import Any

import dask.array as da
from numpy.typing import NDArray

from .. import _core, _matrix_profile
from .._call import Call
from .._matrix_profile import MatrixProfile, join_of
from .._series import SeriesReader
from ._chunks import Parts, step
from ._cluster import Cluster, Keywords, for_client
from ._signatures import called_like

_Lists = tuple[NDArray[Any], NDArray[Any]]  # distances and indices

_PAIRS_PER_PART = 2e12  # so that progress moves, and a lost worker costs little


@called_like(_matrix_profile.matrix_profile, "matrix_profile")
def matrix_profile(
    series: Any, m: int, other: Any, channels_first: Any, terms: Keywords, options: Keywords
) -> MatrixProfile:
    """`nearfar.matrix_profile`. The series pass through the client, and `distances` and `indices`
    are NumPy arrays."""
    with Cluster(options) as cluster:
        reader = SeriesReader(channels_first, options)

        def read(name: str, data: Any) -> Any:
            whole = data.compute() if isinstance(data, da.Array) else data
            return (
                None if data is None and name == "other" else reader.series(name, whole, gaps=True)
            )

        join = join_of(
            read("series", series), read("other", other), reader, terms, for_client(options)
        )
        pairs = join.series.size * (join.series if join.other is None else join.other).size
        homes = list(cluster.threads)
        homes *= 1 + int(pairs / _PAIRS_PER_PART / len(homes))
        held = cluster.submit(partial(tuple, (join.series, join.other)), priority=1)
        task = partial(_sweep, m=m, parts=len(homes), terms=terms)
        shares = cluster.map(task, homes, [held] * len(homes), range(len(homes)))
        cluster.wait(shares, "parts")
        distances, indices = cluster.reduce(_merge, shares)
        return MatrixProfile(distances, indices, int(m), join)


def _sweep(
    both: tuple[Any, Any], part: int, m: int, parts: int, terms: Keywords, options: Keywords
) -> _Lists:
    call = Call(options)
    series, other = both
    inputs = (
        call.series("series", series),
        m,
        None if other is None else call.series("other", other),
    )
    found = Parts(call.run(_core.partial_matrix_profile, *inputs, part, parts, **terms))
    return found["distances"], found["indices"]


def _merge_two(one: _Lists, other: _Lists) -> _Lists:
    merged = step(_core.partial_merge_profiles, {}, *one, *other)
    return merged["distances"], merged["indices"]


def _merge(*shares: _Lists) -> _Lists:
    return reduce(_merge_two, shares)
