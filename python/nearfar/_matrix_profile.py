"""The matrix profile, motifs and discords."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._call import Array, Call, Indices, Reals, result_array
from ._calls import new_samples
from ._frames import headings_of
from ._gpu import gpu_of, on_host
from ._options import InputOptions, RunOptions, keywords_of
from ._results import Result, set_sources
from ._series import SeriesReader

_MOST_SHOWN = 5


@dataclass(frozen=True, eq=False)
class Join:
    """What a profile was made from. The series are copies on the host, with channels last."""

    series: NDArray[Any]
    other: NDArray[Any] | None
    reader: SeriesReader
    terms: Mapping[str, object]
    options: Mapping[str, object]

    @property
    def has_motifs(self) -> bool:
        return self.other is None and not self.terms["side"]


@dataclass(frozen=True, eq=False, repr=False)
class MatrixProfile(Result):
    """For each window of `m` samples, the `distances` (float64) and `indices` (int64) of its
    nearest neighbours: of shape (windows,), or (windows, k) for k above 1. They are infinity and -1
    where there is none."""

    distances: Reals
    indices: Indices
    m: int
    _join: Join = field(repr=False)

    @property
    def series(self) -> NDArray[Any]:
        """A copy of the samples, with channels last, that cannot be written."""
        samples = self._join.series.view()
        samples.flags.writeable = False
        named: NDArray[Any] = self._join.reader.columns.attach(samples)
        return named

    def append(self, values: Any, **options: Unpack[RunOptions]) -> "MatrixProfile":
        """The profile of the series with `values` added at its end. This one stays as it is.

        `values` are one sample, or several in the layout of the series. A new sample takes time in
        proportion to the length of the series. The device and threads are those of the first call.

        >>> matrix_profile([0, 1, 0, 5, 5, 1], 3).append([2, 1]).indices.tolist()[0]
        5
        """
        join = self._join
        values, sources = new_samples(self, values, join.reader.channels_first)
        join = replace(join, series=np.concatenate([join.series, _in_layout(join, values)]))
        call = Call({**join.options, **options})
        other = None if join.other is None else call.series("other", join.other)
        inputs = call.series("series", join.series), self.m, other, *_known(call, self)
        result = call.run(_core.matrix_profile, *inputs, **join.terms)
        distances, indices = _delivered(call, self, result, "distances", "indices")
        longer = MatrixProfile(distances, indices, self.m, join)
        set_sources(longer, sources)
        return longer


@dataclass(frozen=True, eq=False, repr=False)
class Motif(Result):
    """Windows of `m` samples that are alike: their `positions`, the closest pair first, and their
    `distances` from the first."""

    positions: Indices
    distances: Reals
    m: int
    _normalize: object = field(repr=False)


class Motifs(list[Motif], Result):
    """A list of motifs, the closest first, with one frame and one plot of them all."""

    def _shown(self) -> list[tuple[str, str]]:
        def summary(one: Motif) -> str:
            pair, distance = one.positions[:2].tolist(), float(one.distances[1])
            return f"{len(one.positions)} positions; the pair {pair} at distance {distance:.6g}"

        rows = [(str(at), summary(one)) for at, one in enumerate(self[:_MOST_SHOWN])]
        return rows + [("...", f"{len(self)} in all")] * (len(self) > _MOST_SHOWN)

    def __repr__(self) -> str:
        rows = [f"{name}: {text}" for name, text in self._shown()] or ["none"]
        return "\n  ".join(["Motifs(", *rows]) + "\n)"


@dataclass(frozen=True, eq=False, repr=False)
class Discords(Result):
    """Farthest first: the windows' `positions`, their `distances` to their nearest neighbours, and
    the positions of those `neighbors`. A window has `m` samples, and the first `warmup` windows,
    or under side="right" the last, were left out."""

    positions: Indices
    distances: Reals
    neighbors: Indices
    m: int
    _normalize: object = field(repr=False)
    warmup: int


def matrix_profile(
    series: Any,
    m: int,
    other: Any = None,
    *,
    k: int = 1,
    exclusion: int | None = None,
    normalize: Literal["z", "mean"] | None = "z",
    side: Literal["left", "right"] | None = None,
    channels_first: bool | None = None,
    **options: Unpack[InputOptions],
) -> MatrixProfile:
    """The nearest neighbour of each window of `m` samples: in `series` itself, or in `other`.

    Distances, gaps, constant windows and channels are those of `search`, bit for bit.

    k=1
        The neighbours of each window, nearest first. They may overlap each other.
    exclusion=None
        Windows at most this far apart are no neighbours. By default, ceil(m / 4). Not with `other`.
    normalize="z"
        Brings each window to mean 0 and deviation 1. "mean" only centres it.
    side=None
        "left" takes only earlier windows as neighbours, and "right" only later ones.
    channels_first=None
        True for the shape (channels, length). Left out, more channels than samples are refused.

    >>> matrix_profile([0, 1, 0, 5, 5, 1, 2, 1], 3).indices.tolist()[0]
    5
    """
    call, reader = Call(options), SeriesReader(channels_first, options)
    terms = keywords_of("matrix_profile", locals())
    recording = reader.series("series", series, gaps=True)
    second = None if other is None else reader.series("other", other, gaps=True)
    inputs = (
        call.series("series", recording),
        m,
        None if second is None else call.series("other", second),
    )
    result = call.run(_core.matrix_profile, *inputs, None, None, **terms)
    distances, indices = _delivered(call, None, result, "distances", "indices")
    return MatrixProfile(
        distances, indices, int(m), join_of(recording, second, reader, terms, options)
    )


def motifs(
    series: Any,
    m: int | None = None,
    *,
    count: int = 3,
    matches: int = 10,
    max_distance: float | None = None,
    exclusion: int | None = None,
    normalize: Literal["z", "mean"] | None = "z",
    channels_first: bool | None = None,
    **options: Unpack[InputOptions],
) -> Motifs:
    """What repeats: up to `count` motifs of `m` samples, the closest first.

    A motif's first two `positions` are the closest pair of windows that is left. Further matches of
    the first follow, up to `matches` positions in all, and within `max_distance` if it is given.
    `distances` are from the first. Each position bars those at most `exclusion` from it.

    A `MatrixProfile` may stand for `series` and `m`. See `matrix_profile` for the other keywords.

    >>> motifs([0, 1, 0, 5, 5, 1, 2, 1], 3, matches=2)[0].positions.tolist()
    [0, 5]
    """
    terms = keywords_of("motifs", locals())
    if isinstance(series, MatrixProfile) and not series._join.has_motifs:
        raise ValueError("motifs needs a profile of one series, made without `other` or `side`")
    found, window = _extremes(_core.motifs, series, m, channels_first, terms, options)
    positions, distances = _delivered(*found, "positions", "distances")
    spans = pairwise(result_array(found[-1], "offsets").tolist())
    return Motifs(
        Motif(positions[first:end], distances[first:end], *window) for first, end in spans
    )


def discords(
    series: Any,
    m: int | None = None,
    *,
    count: int = 3,
    exclusion: int | None = None,
    normalize: Literal["z", "mean"] | None = "z",
    side: Literal["left", "right"] | None = None,
    warmup: int | None = None,
    channels_first: bool | None = None,
    **options: Unpack[InputOptions],
) -> Discords:
    """What is odd: the `count` windows of `m` samples farthest from their nearest neighbours.

    They are taken greedily, more than m apart. The answer is exact, and usually takes a small part
    of the time of the whole profile. A window that has a gap, or no neighbour, is no discord.

    warmup=None
        So many first windows are no discords; under side="right", last ones. With a `side` it is
        about 4 m by default, as those have too few neighbours to choose from; otherwise 0.

    A `MatrixProfile` may stand for `series` and `m`. See `matrix_profile` for the other keywords.

    >>> discords([0, 1, 2] * 5 + [9] + [0, 1, 2] * 5, 3, count=1, normalize=None).positions.tolist()
    [13]
    """
    terms = keywords_of("discords", locals())
    found, window = _extremes(_core.discords, series, m, channels_first, terms, options)
    positions, distances, neighbors = _delivered(*found, "positions", "distances", "neighbors")
    used = int(result_array(found[-1], "warmup")[0])
    return Discords(positions, distances, neighbors, *window, used)


def join_of(
    series: Any,
    other: Any,
    reader: SeriesReader,
    terms: Mapping[str, object],
    options: Mapping[str, object],
) -> Join:
    kept = {name: value for name, value in options.items() if name != "progress"}
    second = None if other is None else np.array(on_host(other))
    return Join(np.array(on_host(series)), second, reader, terms, kept)


def _in_layout(join: Join, values: Any) -> NDArray[Any]:
    reader, channels = copy.copy(join.reader), join.series.shape[1:]
    reader.channels_first = bool(reader.channels_first)  # few samples leave no doubt here
    if channels and headings_of([values]):  # a frame's row, which goes by name
        values, reader.channels_first = [values], False
    samples = on_host(
        reader.series("values", [values] if np.isscalar(values) else values, gaps=True)
    )
    if samples.size == 0:
        return join.series[:0]
    if samples.ndim < 2 and samples.size == np.prod(channels):
        return samples.reshape(1, *channels)
    if samples.shape[1:] == channels or {samples.shape[1:], channels} == {(), (1,)}:
        return samples.reshape(-1, *channels)
    raise ValueError(
        f"values has {np.prod(samples.shape[1:], dtype=int)} channels, "
        f"and the series {np.prod(channels, dtype=int)}"
    )


def _known(call: Call, profile: MatrixProfile) -> tuple[object, object]:
    distances = call.series("distances", on_host(profile.distances))
    return distances, call.series("indices", on_host(profile.indices))


def _delivered(
    call: Call, like: MatrixProfile | None, result: "_core.Result", *names: str
) -> list[Array]:
    """Parts of the result, as the kind of array that came in."""
    gpu = None if like is None else gpu_of(like.distances)
    return [(gpu.upload if gpu else call.deliver)(result_array(result, name)) for name in names]


def _extremes(
    job: Any,
    series: Any,
    m: int | None,
    channels_first: bool | None,
    terms: dict[str, object],
    options: RunOptions,
) -> tuple[tuple[Call, MatrixProfile | None, "_core.Result"], tuple[int, object]]:
    """What `_delivered` takes; and the windows' length and normalisation."""
    if not isinstance(series, MatrixProfile):
        if m is None:
            raise TypeError("m, the length of a window, is needed unless a MatrixProfile is given")
        call = Call(options)
        recording = SeriesReader(channels_first, options).series("series", series, gaps=True)
        result = call.run(job, call.series("series", recording), m, None, None, **terms)
        return (call, None, result), (int(m), terms["normalize"])

    join = series._join
    own = {name: join.terms[name] for name in terms.keys() & join.terms.keys()}
    given = {**terms, "m": m}
    for name, value in {**own, "m": series.m}.items():
        if given[name] not in (value, "z" if name == "normalize" else None):
            raise ValueError(f"the profile was made with {name}={value!r}, not {given[name]!r}")
    call = Call({**join.options, **options})
    inputs = call.series("series", join.series), series.m, *_known(call, series)
    return (call, series, call.run(job, *inputs, **terms | own)), (series.m, own["normalize"])
