"""The jobs as their definitions read, in plain Python and NumPy."""

import math
from collections import defaultdict

import numpy as np


def z_normalized(series):
    series = np.asarray(series, dtype=np.float64)
    deviation = series.std(axis=0)
    return (series - series.mean(axis=0)) / np.where(deviation > 0, deviation, 1)


def align(
    x, y, cost="squared", root=True, radius=None, penalty=0, open_ends=False, channels_first=False
):
    """The distance and the path. Sums are in float64; the root is taken in the working type."""
    dtype = np.float32 if x.dtype == y.dtype == np.float32 else np.float64
    x, y = (x.T, y.T) if channels_first else (x, y)
    x, y = (np.reshape(series, (len(series), -1)).tolist() for series in (x, y))
    n, m, power = len(x), len(y), 2 if cost == "squared" else 1
    below, above = (n, m) if radius is None else (radius + max(0, n - m), radius + max(0, m - n))

    sums = defaultdict(lambda: math.inf)
    for j in range(-1, m if open_ends else 0):
        sums[-1, j] = 0

    def ways_into(i, j):
        return [
            (sums[i - 1, j - 1], (i - 1, j - 1)),
            (sums[i - 1, j] + penalty, (i - 1, j)),
            (sums[i, j - 1] + penalty, (i, j - 1)),
        ]

    for i in range(n):
        for j in range(max(0, i - below), min(m, i + above + 1)):
            cell = sum(abs(a - b) ** power for a, b in zip(x[i], y[j], strict=True))
            sums[i, j] = min(ways_into(i, j))[0] + cell

    at = min(((n - 1, j) for j in range(m)), key=sums.get) if open_ends else (n - 1, m - 1)
    total, path = dtype(sums[at]), []
    while at[0] >= 0:
        path.append(at)
        at = min(ways_into(*at), key=lambda way: way[0])[1]  # the first of equals
    return (np.sqrt(total) if root and power == 2 else total), np.array(path[::-1])


def distances(X, Y, **measure):
    return np.array([[align(x, y, **measure)[0] for y in Y] for x in X])


def neighbors(matrix, k, skip_diagonal):
    if skip_diagonal:
        matrix = matrix.copy()
        np.fill_diagonal(matrix, np.inf)
    indices = np.argsort(matrix, axis=1, kind="stable")[:, :k]
    return indices, np.take_along_axis(matrix, indices, axis=1)


def sample(matrix, count, threshold, rule, start):
    picks, won_by = list(start), [np.inf] * len(start)
    while count is None or len(picks) < count:
        nearest = matrix[picks].min(axis=0).astype(np.float64)
        live = np.full(len(matrix), True) if threshold is None else nearest >= threshold
        live[picks] = False
        if not live.any():
            break
        scores = matrix[picks[-1]] if rule == "chain" else nearest
        picks.append(int(np.argmax(np.where(live, scores, -1))))
        won_by.append(scores[picks[-1]])
    return np.array(picks), np.array(won_by, dtype=matrix.dtype)
