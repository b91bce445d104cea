"""Anything array-like gives what the plain float64 array gives."""

import array
from collections import deque
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import nearfar as nf
from support import assert_same

X = np.random.default_rng(0).integers(0, 100, (6, 9)).astype(np.float64)


def unaligned(values):
    records = np.zeros(values.shape, [("pad", "u1"), ("value", "f8")])
    records["value"] = values
    return records["value"]


def read_only(values):
    return np.frombuffer(values.tobytes()).reshape(values.shape)


def array_of_series(values):
    objects = np.empty(len(values), object)
    objects[:] = list(values)
    return objects


class Convertible:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values


FORMS = {
    "fortran": np.asfortranarray,
    "strided": lambda values: values.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "reversed": lambda values: values[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "read-only": read_only,
    "one channel": lambda values: values[:, :, None],
    "lists": np.ndarray.tolist,
    "tuple of arrays": tuple,
    "deque": deque,
    "array module": lambda values: [array.array("d", row) for row in values],
    "mixed list": lambda values: [
        values[0, :, None],
        values[1].astype(">i2"),
        *values[2:].tolist(),
    ],
    "array of series": array_of_series,
    "objects": lambda values: values.astype(object),
    "fractions": lambda values: [[Fraction(value) for value in row] for row in values],
    "decimals": lambda values: [[Decimal(value) for value in row] for row in values],
    "nothing masked": lambda values: np.ma.masked_array(values, mask=False),
    "__array__": Convertible,
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(device, form):
    given = FORMS[form](X)
    assert_same(nf.distances(given, device=device), nf.distances(X))
    if form != "__array__":
        assert nf.dtw(given[0], given[1], device=device) == nf.dtw(X[0], X[1])


@pytest.mark.parametrize("code", [*"bhilqBHILQeg", ">i2", ">u8", ">f2", ">f8"])
def test_number_types_are_computed_as_float64(device, code):
    assert_same(nf.distances(X.astype(code), device=device), nf.distances(X))


def test_swapped_float32_stays_float32(device):
    assert_same(nf.distances(X.astype(">f4"), device=device), nf.distances(X.astype("f4")))


def test_booleans_and_huge_integers(device):
    assert nf.dtw([True, True], [False], cost="absolute", device=device) == 2
    assert (
        nf.dtw(np.uint64([2**64 - 1]), [-(2**70)], cost="absolute", device=device) == 65 * 2.0**64
    )


def test_lists_of_points_are_read_as_a_whole():
    points = [[0, 1.5], (3, 5.5), [2**70, 0]]
    assert_same(nf.distances(points, radius=0), nf.distances(np.array(points, float), radius=0))
    with pytest.raises(TypeError, match="series 1"):
        nf.distances([[0, 1.5], [3, "4"]])


def test_broadcast_rows_and_memoryviews(device):
    repeated = np.broadcast_to(X[0], X.shape)
    assert_same(nf.distances(repeated, memoryview(X), device=device), nf.distances([X[0]] * 6, X))


@pytest.mark.parametrize("channels", [(), (2,)])
def test_ragged_is_a_list_without_the_copy(device, channels):
    values = np.random.default_rng(0).random((20, *channels), np.float32)
    wanted = nf.distances([values[1:4], values[4:5], values[5:19]])
    assert_same(nf.distances(nf.Ragged(values, [1, 4, 5, 19]), device=device), wanted)


def test_inputs_are_left_alone(device):
    values = X.copy()
    nf.distances(values, normalize="z", device=device)
    nf.sample(values, count=3, normalize="z", device=device)
    assert_same(values, X)


def test_numpy_scalars_as_options(device):
    found = nf.neighbors(X, k=np.int8(2), radius=np.uint64(1), root=np.False_, device=device)
    assert_same(found.distances, nf.neighbors(X, k=2, radius=1, root=False).distances)
    assert nf.dtw(X[0], X[1], radius=10**30, device=device) == nf.dtw(X[0], X[1])
