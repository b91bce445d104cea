"""Subsequence search as its definition reads, in NumPy and long double."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from support import assert_same


def _normalized(windows, normalize):
    if normalize is None:
        return windows
    windows = windows - windows[:, :1]
    windows = windows - windows.mean(axis=1, keepdims=True)
    if normalize == "mean":
        return windows
    deviations = np.sqrt((windows**2).mean(axis=1, keepdims=True))
    return windows / np.where(deviations == 0, 1, deviations)


def _warped_sums(query, windows, radius):
    m = len(query)
    above = np.full((m + 1, len(windows)), np.inf, windows.dtype)
    above[0] = 0
    for i in range(m):
        row = np.full_like(above, np.inf)
        for j in range(max(0, i - radius), min(m, i + radius + 1)):
            best = np.minimum(above[j], np.minimum(above[j + 1], row[j]))
            row[j + 1] = best + (query[i] - windows[:, j]) ** 2
        above = row
    return above[m]


def _channel_profile(query, series, normalize, metric, radius):
    m, finite = len(query), np.isfinite(series)
    raw = sliding_window_view(np.where(finite, series, 0), m)
    shape, windows = _normalized(query[None], normalize)[0], _normalized(raw, normalize)
    if metric == "dtw":
        sums = _warped_sums(shape, windows, m if radius is None else radius)
    else:
        sums = ((windows - shape) ** 2).sum(axis=1)
    if normalize == "z":
        flat, flat_query = (raw == raw[:, :1]).all(axis=1), (query == query[0]).all()
        sums[flat | flat_query] = m
        sums[flat & flat_query] = 0
    sums[~sliding_window_view(finite, m).all(axis=1)] = np.inf
    return np.sqrt(sums)


def profile(query, series, normalize="z", metric="euclidean", radius=None):
    query, series = (np.asarray(x, np.longdouble).reshape(len(x), -1).T for x in (query, series))
    channels = zip(query, series, strict=True)
    each = [_channel_profile(*pair, normalize, metric, radius) for pair in channels]
    return np.mean(each, axis=0).astype(np.float64)


def take_greedily(distances, m, k=None, max_distance=None, exclusion=None, query_at=None):
    reach = -(-m // 4) if exclusion is None else exclusion
    most = k or (1 if max_distance is None else len(distances))
    live = np.isfinite(distances) & (
        distances <= (np.inf if max_distance is None else max_distance)
    )

    def bar(position):
        live[max(0, position - reach) : position + reach + 1] = False

    if query_at is not None:
        bar(query_at)
    positions = []
    for position in np.argsort(distances, kind="stable").tolist():
        if len(positions) == most:
            break
        if live[position]:
            positions.append(position)
            bar(position)
    return np.array(positions, np.int64)


def assert_matches(found, distances, m, unit=1, **choice):
    """`distances` must have no near ties that rounding could turn."""
    positions = take_greedily(distances, m, **choice)
    assert_same(found.positions, positions)
    assert found.distances.dtype == np.float64
    np.testing.assert_allclose(found.distances, distances[positions], rtol=1e-9, atol=1e-11 * unit)


def assert_profile(found, wanted):
    assert (found.dtype, found.shape) == (np.float64, wanted.shape)
    finite = np.isfinite(wanted)
    assert_same(found[~finite], wanted[~finite])
    errors = np.abs(found[finite] - wanted[finite]) / np.maximum(1, wanted[finite])
    assert errors.max(initial=0) <= 1e-6


def assert_same_matches(found, wanted):
    assert_same(found.positions, wanted.positions)
    assert_same(found.distances, wanted.distances)
