"""Bucket pruning in sample, and sample_many, against the definition."""

import numpy as np
import pytest

import nearfar as nf
import reference
from support import assert_same, padded, turned

EUCLIDEAN = {"metric": "euclidean"}


def cloud(kind, count, width=3, dtype=np.float32, seed=0):
    rng = np.random.default_rng(seed)
    points = rng.standard_normal((count, width))
    return {
        "normal": points,
        "lattice": rng.integers(0, 6, points.shape),
        "copies": points[rng.integers(0, 40, count) % count]
        + 1e-7 * rng.standard_normal(points.shape),
        "offset": points + 1e6,
        "outlier": np.vstack([points[1:], np.full(width, 1e12)]),
        "tiny": points * 1e-30,
        "equal": np.ones_like(points),
    }[kind].astype(dtype)


def assert_rows_are_samples(found, clouds, count, **options):
    assert found.indices.shape == found.distances.shape == (len(clouds), count)
    for indices, distances, points in zip(found.indices, found.distances, clouds, strict=True):
        alone = nf.sample(points, count=min(count, len(points)), **{**EUCLIDEAN, **options})
        picked = len(alone.indices)
        assert_same(indices[:picked], alone.indices)
        assert_same(distances[:picked], alone.distances)
        assert (indices[picked:] == -1).all()
        assert np.isnan(distances[picked:]).all()


@pytest.mark.parametrize(
    "kind", ["normal", "lattice", "copies", "offset", "outlier", "tiny", "equal"]
)
@pytest.mark.parametrize("cost", ["squared", "absolute"])
@pytest.mark.parametrize("width", [3, 4])
def test_bucket_pruning_keeps_the_picks(device, ran, kind, cost, width):
    X = cloud(kind, 1500, width)
    in_registers = device == "cuda" and width == 3
    matrix = nf.distances(X, cost=cost, device="cpu", **EUCLIDEAN)
    near = float(np.quantile(matrix, 0.01, method="lower"))
    for rule, count, threshold in (
        ("maxmin", 1500, None),
        ("maxmin", None, near),
        ("chain", 400, near),
    ):
        request = {"count": count, "threshold": threshold, "rule": rule, "start": [9, 700, 3]}
        found = nf.sample(X, cost=cost, device=device, **request, **EUCLIDEAN)
        method = "clouds in registers" if in_registers else "bucket pruning"
        assert (method in ran()) == (device == "cpu" or rule == "maxmin")
        indices, distances = reference.sample(matrix, **request)
        assert_same(found.indices, indices)
        assert_same(found.distances, distances)


def test_a_large_cloud_is_pruned(device, ran):
    X = cloud("normal", 300_000)
    found = nf.sample(X, count=3000, device=device, **EUCLIDEAN)
    assert "bucket pruning" in ran()
    for at in 1, 77, 2999:
        apart = nf.neighbors(X, X[found.indices[:at]], device="cpu", **EUCLIDEAN).distances
        assert (found.indices[at], found.distances[at]) == (apart.argmax(), apart.max())


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16, np.int16])
@pytest.mark.parametrize("width", [1, 3, 6])
def test_a_batch_is_pruned_at_once(device, ran, dtype, width):
    clouds = np.stack([cloud("lattice", 900, width, dtype, seed) for seed in range(7)])
    found = nf.sample_many(clouds, count=200, device=device)
    in_registers = device == "cuda" and width <= 3 and found.distances.dtype == np.float32
    assert ran() == {"clouds in registers" if in_registers else "bucket pruning"}
    assert_rows_are_samples(found, clouds, 200)


@pytest.mark.parametrize(
    "options",
    [
        {"start": [4, 2]},
        {"threshold": 1.5},
        {"threshold": 1.5, "rule": "maxmin", "cost": "absolute"},
        {"root": False},
        {"normalize": "z"},
        {"metric": "dtw"},
        {"metric": "cosine"},
    ],
    ids=str,
)
@pytest.mark.parametrize("width", [4, 130])
def test_a_list_takes_the_options_of_sample(device, options, width):
    clouds = [cloud("normal", count, width, seed=count) for count in (300, 131, 1000)]
    found = nf.sample_many(clouds, count=60, device=device, **options)
    assert_rows_are_samples(found, clouds, 60, **options)


def test_layouts(device):
    clouds = [cloud("tiny", count, seed=count) for count in (50, 20, 35)]
    for given, channels_first in (padded(clouds), None), (turned(clouds), True):
        found = nf.sample_many(given, count=15, channels_first=channels_first, device=device)
        assert_rows_are_samples(found, clouds, 15)
    strided = cloud("normal", 4000, 6).reshape(4, 1000, 6)[::-1, ::3, ::2]
    assert_rows_are_samples(nf.sample_many(strided, count=30, device=device), strided, 30)


def test_a_short_cloud_is_padded_with_a_warning(device):
    clouds = [cloud("normal", count) for count in (30, 5)]
    with pytest.warns(UserWarning, match="count is 8, but cloud 1 of clouds has only 5 points"):
        found = nf.sample_many(clouds, count=8, device=device)
    assert_rows_are_samples(found, clouds, 8)


def test_bad_requests(device):
    clouds = cloud("normal", 60).reshape(3, 20, 3)
    holed = clouds.copy()
    holed[2, 7, 1] = np.nan
    for given, options, error, message in [
        (clouds, {"count": None}, ValueError, "sample_many needs count"),
        (clouds, {"count": 2.5}, TypeError, "count must be a whole number"),
        (clouds, {"start": 20}, ValueError, "but cloud 0 of clouds has points 0 to 19"),
        (clouds[0], {}, ValueError, r"shape \(batch, points, dimensions\)"),
        (clouds[0].tolist(), {}, ValueError, "sample takes a single cloud"),
        (holed, {}, ValueError, "cloud 2 of clouds has NaN in row 7, column 1"),
        (clouds * np.float32(1e30), {}, ValueError, "of cloud 0 of clouds to another overflows"),
    ]:
        with pytest.raises(error, match=message):
            nf.sample_many(given, device=device, **{"count": 4, **options})


def test_a_batch_can_be_cancelled(device):
    def stop(done, total, unit):
        raise KeyError(unit)

    with pytest.raises(KeyError, match="picks"):
        nf.sample_many(
            cloud("normal", 2_000_000).reshape(2, -1, 3), count=10**6, device=device, progress=stop
        )


@pytest.mark.gpu
def test_clouds_on_the_gpu_give_picks_there():
    cupy = pytest.importorskip("cupy")
    clouds = cloud("normal", 40_000).reshape(8, -1, 3)
    found, wanted = (nf.sample_many(given, count=500) for given in (cupy.asarray(clouds), clouds))
    assert_same(found.indices.get(), wanted.indices)
    assert_same(found.distances.get(), wanted.distances)
