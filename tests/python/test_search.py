"""Search and the distance profile against the plain reference."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearfar as nf
import search_reference as reference
from search_reference import assert_matches, assert_profile, assert_same_matches
from support import assert_same, seeded, walk

each_normalization = pytest.mark.parametrize("normalize", ["z", "mean", None])


def rough(length, seed):
    """A walk with all that upsets running sums and transforms, in stretches of an eighth."""
    series, part = walk(length, seed), length // 8
    series[part : 2 * part] += 1e9
    series[2 * part : 3 * part] *= 1e-9
    series[3 * part : 4 * part] = 0.3
    series[4 * part : 5 * part] *= 1e7
    series[[5 * part + 9, 6 * part, 6 * part + 1, 7 * part]] = 1e12, np.nan, -np.inf, 9.97e36
    return series


@each_normalization
@pytest.mark.parametrize(
    ("m", "length", "channels"),
    [
        (4, 20_000, None),
        (17, 17, None),
        (31, 9000, 3),
        (128, 12_001, None),
        (200, 3000, 1),
        (1025, 3000, None),
        (9000, 9100, None),
        (70_000, 70_010, None),
    ],
)
def test_euclidean(device, normalize, m, length, channels):
    query, series = walk(m, 1, channels), walk(length, 2, channels)
    wanted, options = reference.profile(query, series, normalize), {"normalize": normalize}
    assert_profile(nf.distance_profile(query, series, device=device, **options), wanted)
    for choice in (
        {},
        {"k": 10},
        {"k": 40, "exclusion": 0},
        {"k": length, "exclusion": 3},
        {"max_distance": np.quantile(wanted, 0.1) * 1.0001},
        {"max_distance": np.quantile(wanted, 0.1) * 1.0001, "k": 3},
        {"max_distance": np.inf},
        {"max_distance": wanted.min() / 2},
        {"k": 5, "exclusion": 2**70},
    ):
        found = nf.search(query, series, device=device, **options, **choice)
        assert_matches(found, wanted, m, **choice)


@each_normalization
@pytest.mark.parametrize(
    ("m", "radius", "channels"),
    [(5, 1, None), (24, None, None), (40, 0, None), (33, 4, 2), (130, 7, None), (9, 500, None)],
)
def test_dtw(device, normalize, m, radius, channels):
    query, series = walk(m, 3, channels), walk(4000, 4, channels)
    series[[100, 3000]] = np.nan
    measure = {"normalize": normalize, "metric": "dtw", "radius": radius}
    wanted = reference.profile(query, series, **measure)
    for choice in {"k": 10}, {"max_distance": np.sort(wanted)[200] * 1.0001, "exclusion": 1}:
        found = nf.search(query, series, device=device, **measure, **choice)
        assert_matches(found, wanted, m, **choice)


@each_normalization
@pytest.mark.parametrize("m", [12, 150])
def test_rough_data(device, normalize, m):
    series, options = rough(8000, seed=5), {"normalize": normalize, "device": device}
    for at, unit in (300, 1), (1300, 1), (2300, 1e-9), (4300, 1e7):
        query = series[at : at + m] + 0.1 * unit * walk(m, 6)
        wanted = reference.profile(query, series, normalize)
        assert_profile(nf.distance_profile(query, series, **options), wanted)
        assert_matches(nf.search(query, series, k=4, **options), wanted, m, k=4)
    warping = {"metric": "dtw", "radius": 2}
    wanted = reference.profile(query, series, normalize, **warping)
    assert_matches(nf.search(query, series, k=4, **options, **warping), wanted, m, k=4)


@seeded
@given(data=st.data(), seed=st.integers(0, 2**32), m=st.integers(1, 12))
def test_ties_go_to_the_lowest_position(device, data, seed, m):
    """Small whole numbers are summed exactly, so the reference has the same ties."""
    rng = np.random.default_rng(seed)
    query, series = rng.integers(0, 3, m), rng.integers(0, 3, m + rng.integers(0, 3000))
    measure = data.draw(st.sampled_from([{}, {"metric": "dtw", "radius": 2}]))
    choice = {
        "k": data.draw(st.none() | st.integers(1, 400)),
        "max_distance": data.draw(st.none() | st.integers(0, 3)),
        "exclusion": data.draw(st.none() | st.integers(0, 50)),
        "query_at": data.draw(st.none() | st.integers(0, len(series) - m)),
    }
    found = nf.search(query, series, normalize=None, device=device, **measure, **choice)
    assert_matches(found, reference.profile(query, series, None, **measure), m, **choice)


@each_normalization
def test_many_chunks(device, normalize):
    """A low memory limit cuts the series up. Matches bar each other across the cuts."""
    query, series = walk(8, 1), walk(300_000, 2)
    wanted = reference.profile(query, series, normalize)
    options = {"normalize": normalize, "device": device, "memory_limit": 2e6, "threads": 2}
    assert_profile(nf.distance_profile(query, series, **options), wanted)
    limit = np.quantile(wanted, 0.01)
    for choice in {"k": 30}, {"k": 30, "exclusion": 20_000}, {"max_distance": limit}:
        assert_matches(nf.search(query, series, **options, **choice), wanted, 8, **choice)


def test_query_at_bars_the_querys_own_place(device):
    series = walk(5000)
    query = series[1000:1064]
    found = nf.search(query, series, k=5, query_at=1000, device=device)
    with_itself = nf.search(query, series, k=6, device=device)
    assert with_itself.positions[0] == 1000
    assert_same(found.positions, with_itself.positions[1:])
    assert_same(found.distances, with_itself.distances[1:])


@pytest.mark.parametrize("channels", [None, 2])
@pytest.mark.parametrize(
    "options",
    [{"k": 3}, {"max_distance": 9, "normalize": "mean"}, {"k": 2, "metric": "dtw", "radius": 3}],
)
def test_search_many_is_each_search(device, channels, options):
    series = walk(6000, 99, channels)
    lengths = [50] * 11 + [1, 300, 50, 7, 300, 6000]
    queries = [walk(m, seed, channels) for seed, m in enumerate(lengths)]
    for collection in queries, np.stack(queries[:11]):
        found = nf.search_many(collection, series, device=device, **options)
        assert type(found) is list
        for matches, query in zip(found, collection, strict=True):
            alone = nf.search(query, series, channels_first=False, device="cpu", **options)
            assert_same_matches(matches, alone)


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x.astype(np.float32),
        lambda x: (10 * x).astype(np.int16),
        lambda x: x.astype(">f8"),
        lambda x: x[::-2],
        lambda x: x[:, 1],
        np.asfortranarray,
        np.ndarray.tolist,
    ],
)
def test_any_input_is_read_as_float64(device, form):
    given = form(walk(40, 1, 2)), form(walk(3000, 2, 2))
    plain = [np.array(x, np.float64, order="C") for x in given]
    assert_same_matches(nf.search(*given, k=5, device=device), nf.search(*plain, k=5))
    assert_profile(nf.distance_profile(*given, device=device), reference.profile(*plain))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_mapped_file_is_not_copied(device, dtype, tmp_path):
    walk(2_000_000).astype(dtype).tofile(tmp_path / "series")
    series = np.memmap(tmp_path / "series", dtype, mode="r")
    tracemalloc.start()
    try:
        found = nf.search(series[-100:], series, memory_limit=4e6, threads=2, device=device)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert found.positions.tolist() == [len(series) - 100]
    assert peak < 100_000


def test_the_published_robot_dog(shared_data, device):
    folder = shared_data / "series"
    query, series = np.loadtxt(folder / "carpet_query.txt"), np.loadtxt(folder / "robot_dog.txt")
    found = nf.search(query, series, k=2, device=device)
    assert found.positions.tolist() == [7479, 6999]
    assert found.distances[0] == pytest.approx(3.9545, abs=5e-5)
    assert nf.distance_profile(query, series, device=device).argmin() == 7479
    warped = nf.search(query, series, metric="dtw", radius=5, device=device)
    assert warped.positions.tolist() == [6999]
    assert warped.distances[0] == pytest.approx(2.21235, abs=5e-6)


@pytest.mark.parametrize("name", ["co2", "ec2_network_in_257a54", "rogue_agent_key_updown"])
def test_real_recordings_with_gaps_spikes_and_zeros(shared_data, device, name):
    path = shared_data / "series" / f"{name}.csv"
    series = np.genfromtxt(path, delimiter=",", skip_header=1, usecols=1)
    query = walk(48)
    wanted = reference.profile(query, series)
    assert_profile(nf.distance_profile(query, series, device=device), wanted)
    assert_matches(nf.search(query, series, k=3, device=device), wanted, 48, k=3)
