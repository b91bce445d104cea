"""Inputs on which other search tools go wrong, and bad ones."""

import math

import numpy as np
import pytest

import nearfar as nf
import search_reference as reference
from search_reference import assert_matches, assert_profile, assert_same_matches
from support import assert_same, walk

M, PLACE = 100, 12_345


@pytest.fixture(params=[{}, {"metric": "dtw", "radius": 5}], ids=["euclidean", "dtw"])
def options(request, device):
    return {**request.param, "device": device}


@pytest.fixture
def series():
    return walk(30_000)


@pytest.fixture
def query(series):
    return series[PLACE : PLACE + M] + 0.1 * np.random.default_rng(1).standard_normal(M)


@pytest.mark.parametrize("normalize", ["z", "mean", None])
@pytest.mark.parametrize("place", [0, PLACE, 30_000 - M])
def test_a_slice_is_found_at_exactly_0(options, series, normalize, place):
    series += 1e6
    query = series[place : place + M]
    found = nf.search(query, series, max_distance=0, normalize=normalize, **options)
    assert (found.positions.tolist(), found.distances.tolist()) == ([place], [0])


@pytest.mark.parametrize("normalize", ["z", "mean", None])
@pytest.mark.parametrize(("scale", "offset"), [(1, 1e9), (1e-9, 0), (1e-200, 0), (1e200, 0)])
def test_offset_and_scale_move_no_match(options, query, series, normalize, scale, offset):
    options.update(k=5, normalize=normalize)
    wanted = nf.search(query, series, **options)
    found = nf.search(query * scale + offset, series * scale + offset, **options)
    assert wanted.positions[0] == PLACE
    assert_same(found.positions, wanted.positions)
    unit = 1 if normalize == "z" else scale
    np.testing.assert_allclose(found.distances / unit, wanted.distances, rtol=1e-5)


@pytest.mark.parametrize("value", [1e12, 9.97e36, 1e308, np.nan, np.inf])
@pytest.mark.parametrize("at", [0, PLACE - 1, PLACE + 700])
def test_a_spike_changes_only_its_own_windows(options, query, series, value, at):
    """The wide exclusion lets the best match bar the spike's windows."""
    options.update(k=5, exclusion=800)
    spiked = series.copy()
    spiked[at] = value
    assert_same_matches(nf.search(query, spiked, **options), nf.search(query, series, **options))


@pytest.mark.parametrize("value", [1e12, 9.97e36, np.nan])
def test_the_profile_round_a_spike(device, query, series, value):
    series = series[:5000]
    wanted = reference.profile(query, series)
    series[2000] = value
    wanted[2001 - M : 2001] = reference.profile(query, series[2001 - M : 2000 + M])
    assert np.isinf(wanted).sum() == (M if np.isnan(value) else 0)
    assert_profile(nf.distance_profile(query, series, device=device), wanted)


def test_a_flat_run_with_one_last_bit_off(options):
    series, query = np.full(1000, 0.3), np.full(M, 7.0)
    series[500] = 0.1 + 0.2
    wanted = np.zeros(1001 - M)
    wanted[501 - M : 501] = math.sqrt(M)
    found = nf.search(query, series, k=1000, exclusion=0, **options)
    assert_same(found.positions, np.argsort(wanted, kind="stable"))
    assert_same(found.distances, np.sort(wanted))
    assert_profile(nf.distance_profile(query, series, device=options["device"]), wanted)


def test_a_constant_window_is_root_m_from_any_other(options):
    found = nf.search(walk(M), np.full(200_000, 0.1), k=3, **options)
    assert (found.positions.tolist(), found.distances.tolist()) == ([0, 26, 52], [10] * 3)


def test_identical_copies_come_in_order(options, query, series):
    places = [7, 4090, PLACE, 20_001, 29_900]
    for place in places:
        series[place : place + M] = series[PLACE : PLACE + M]
    found = nf.search(query, series, k=5, **options)
    assert found.positions.tolist() == places
    assert len(set(found.distances)) == 1


def test_a_pattern_that_repeats_throughout(options):
    found = nf.search(walk(M, 1), np.tile(walk(40), 5000), k=50, **options)
    assert_same(found.positions, found.positions[0] % 40 + 40 * np.arange(50))
    assert len(set(found.distances)) == 1


def test_a_printed_distance_as_the_limit_includes_its_match(options, query, series):
    best = nf.search(query, series, k=12, **options)
    for count, distance in enumerate(best.distances.tolist(), 1):
        found = nf.search(query, series, max_distance=float(str(distance)), **options)
        assert_same(found.positions, best.positions[:count])
        found = nf.search(query, series, max_distance=math.nextafter(distance, 0), **options)
        assert_same(found.positions, best.positions[: count - 1])


def test_300_matches(device, query, series):
    found = nf.search(query, series, k=300, device=device)
    assert len(found.positions) == 300
    assert_matches(found, reference.profile(query, series), M, k=300)


@pytest.mark.parametrize("choice", [{"k": 10}, {"k": 10**6}, {"max_distance": 150}])
def test_a_long_query_whose_matches_fill_the_series(device, choice):
    query, series = walk(10_000, 1), walk(60_000, 2)
    found = nf.search(query, series, device=device, **choice)
    profile = nf.distance_profile(query, series, device=device)
    assert_matches(found, profile, len(query), **choice)


@pytest.mark.parametrize("normalize", ["z", "mean", None])
@pytest.mark.parametrize("m", [1, 2, 3])
def test_the_shortest_queries(device, normalize, m):
    """Many windows tie but for rounding, so the order is checked on the distances returned."""
    query, series = walk(m, 1), walk(500).round(1)
    wanted, options = reference.profile(query, series, normalize), {"normalize": normalize}
    assert_profile(nf.distance_profile(query, series, device=device, **options), wanted)
    every = nf.search(query, series, k=500, exclusion=0, device=device, **options)
    measured = every.distances[np.argsort(every.positions)]
    np.testing.assert_allclose(measured, wanted, rtol=1e-12, atol=1e-12)
    assert_matches(nf.search(query, series, k=20, device=device, **options), measured, m, k=20)


@pytest.mark.parametrize("length", [620_574, 620_576])
def test_a_length_with_a_large_prime_factor(device, length):
    series = walk(length)
    assert nf.search(series[-M:], series, device=device).positions.tolist() == [length - M]


@pytest.mark.gpu
def test_positions_past_2_to_the_31():
    """tests/unit has this for the CPU. Untouched zeros take no memory."""
    query, series = [1, 4, 2, 8, 5, 7], np.zeros(2**31 + 5_000_000, np.int8)
    places = [2**31 - 3, len(series) - len(query)]
    for place in places:
        series[place : place + len(query)] = query
    assert nf.search(query, series, k=2, device="cuda").positions.tolist() == places


@pytest.mark.gpu
@pytest.mark.parametrize("m", [300, 14_000])
@pytest.mark.parametrize("choice", [{}, {"normalize": None}, {"query_at": PLACE}], ids=str)
def test_a_chunk_of_over_2_to_the_25_windows(m, choice):
    """Only there does the filter tell each page its best window. The copies of the query lie at
    the edges of pages, and beside a gap, a spike and a flat stretch."""
    series = walk(36_000_000)
    query = series[PLACE : PLACE + m].copy()
    places = [2**20 - 1, 2**21, 5_000_001, 6_000_001, 7_000_000, len(series) - m]
    series[5_000_000], series[6_000_000], series[6_900_000:7_000_000] = np.nan, 1e12, 0.3
    for seed, place in enumerate(places):
        series[place : place + m] = query + 0.01 * walk(m, seed + 1)
    cupy = pytest.importorskip("cupy")
    resident, options = cupy.asarray(series), {"k": 20, **choice}
    wanted = nf.search(query, series, device="cpu", **options)
    assert set(places) < set(wanted.positions.tolist())
    found = [nf.search(query, resident, **options)]
    if "query_at" not in choice:
        found.append(nf.search_many([-query, query], resident, **options)[1])
    for matches in found:
        assert matches.positions.tolist() == wanted.positions.tolist()
        assert matches.distances.tolist() == wanted.distances.tolist()


def test_a_series_of_gaps_has_no_match(options):
    series = walk(3000)
    series[:: M - 1] = np.nan
    found = nf.search(walk(M), series, max_distance=np.inf, **options)
    assert_same_matches(found, nf.Matches(np.empty(0, np.int64), np.empty(0)))


def search_one_of_many(query, series, **options):
    return nf.search_many([query], series, **options)


@pytest.mark.parametrize("job", [nf.search, search_one_of_many, nf.distance_profile])
@pytest.mark.parametrize(
    ("query", "series", "error", "words"),
    [
        ([], [1, 2], ValueError, "quer.* empty"),
        ([1], [], ValueError, "series"),
        ([1, 2, 3], [1, 2], ValueError, "quer.*3.*series.*2"),
        ([1, np.nan, 2], [1, 2, 3], ValueError, "quer.*NaN at position 1"),
        ([-np.inf, 1], [1, 2, 3], ValueError, "quer.*infinity at position 0"),
        (np.ones((2, 2)), np.ones((5, 3)), ValueError, "channels"),
        ([1], np.ones((5, 3, 2)), ValueError, "series"),
        ([1], 5, ValueError, "series"),
        (5, [1], ValueError, "quer"),
        ([1], [1j, 2], TypeError, "series must hold real numbers"),
    ],
)
def test_bad_inputs(device, job, query, series, error, words):
    with pytest.raises(error, match=words):
        job(query, series, device=device)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"k": 0}, ValueError, "k must be 1 or more"),
        ({"k": 1.5}, TypeError, "k must be a whole number"),
        ({"max_distance": -1}, ValueError, "max_distance must be 0 or more"),
        ({"max_distance": np.nan}, ValueError, "max_distance must be 0 or more"),
        ({"max_distance": "1"}, TypeError, "max_distance must be a number"),
        ({"exclusion": -1}, ValueError, "exclusion must be 0 or more"),
        ({"normalize": True}, ValueError, "normalize must be None, 'z' or 'mean'"),
        ({"metric": "cosine"}, ValueError, "metric must be 'dtw' or 'euclidean'"),
        ({"radius": 2}, ValueError, 'radius needs `metric="dtw"`'),
        ({"metric": "dtw", "radius": -1}, ValueError, "radius must be 0 or more"),
        ({"query_at": -1}, ValueError, "query_at must be 0 or more"),
        ({"query_at": 3}, ValueError, "query_at is 3, but the last window is at 2"),
        ({"cost": "absolute"}, TypeError, r"search\(\) got an unexpected keyword argument 'cost'"),
        ({"memory_limit": 10}, MemoryError, "memory limit"),
    ],
)
def test_bad_options(device, options, error, words):
    with pytest.raises(error, match=words):
        nf.search([1, 2], [1, 2, 3, 4], device=device, **options)


@pytest.mark.parametrize("isa", ["baseline", ""])
def test_samples_of_the_least_size(device, isa, monkeypatch):
    monkeypatch.setenv("NEARFAR_ISA", isa)
    series = np.sin(np.pi * np.arange(1416)) * 1e-310
    assert 0 < abs(series).max() < 1e-322
    wanted = nf.search(series[80:85] * 2.0**1000, series * 2.0**1000, max_distance=0)
    found = nf.search(series[80:85], series, max_distance=0, device=device)
    assert 80 in found.positions
    assert list(found.positions) == list(wanted.positions)


@pytest.mark.gpu
@pytest.mark.parametrize(
    "kind", ["walk", "gaps and spikes", "periodic", "planted", "a spike at the end"]
)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 10},
        {"k": 32, "exclusion": 9000},
        {"k": 5, "max_distance": 4, "normalize": "mean"},
        {"k": 7, "memory_limit": 20_000_000},
    ],
)
def test_shortlists_on_the_gpu(kind, options, ran):
    series = walk(700_001)
    queries = [
        series[at * 5000 :][: M + at // 9] + 0.01 * np.cos(np.arange(M + at // 9))
        for at in range(11)
    ]
    if kind == "gaps and spikes":
        series[50_000:90_000], series[::100_003], series[300_000:330_000] = np.nan, 1e12, 7
    if kind == "a spike at the end":  # few enough ill-conditioned windows for a shortlist
        series[-1], series[-M - 1 : -1] = 1e12, queries[0]
    if kind == "periodic":
        series = np.resize(series[:131], len(series))
    if kind == "planted":
        for at in (0, 8192 - 30, 8192 + M, len(series) - M):
            series[at : at + M] = queries[0]
    found = nf.search_many(queries, series, device="cuda", **options)
    if kind in ("walk", "planted") and "exclusion" not in options:
        assert "shortlists of windows" in ran()
    for got, wanted in zip(
        found, nf.search_many(queries, series, device="cpu", **options), strict=True
    ):
        assert_same_matches(got, wanted)


@pytest.mark.gpu
@pytest.mark.parametrize("normalize", ["z", "mean", None])
@pytest.mark.parametrize("length", [5, 16, 100, 101])
def test_short_queries_amid_drift_on_the_gpu(length, normalize):
    series = walk(400_001) + 300 * np.sin(np.arange(400_001) / 200) ** 9
    series[::9001], series[70_000:70_300], series[200_000:200_500] = 1e9, np.nan, 3
    queries = [series[at:][:length] + 0.01 * np.cos(np.arange(length)) for at in (5, 9002, 70_300)]
    options = {"normalize": normalize}
    found, wanted = (
        nf.search_many(queries, series, k=10, device=device, **options)
        for device in ("cuda", "cpu")
    )
    for ours, theirs in zip(found, wanted, strict=True):
        assert_same_matches(ours, theirs)
    np.testing.assert_allclose(
        nf.distance_profile(queries[1], series, device="cuda", **options),
        nf.distance_profile(queries[1], series, device="cpu", **options),
        rtol=2e-6,
        atol=2e-6,
    )


@pytest.mark.gpu
@pytest.mark.parametrize("normalize", ["z", "mean", None])
@pytest.mark.parametrize(
    ("length", "radius", "channels"), [(7, 1, 1), (100, None, 1), (256, 13, 1), (601, 30, 2)]
)
@pytest.mark.parametrize("kind", ["walk", "gaps and spikes", "periodic"])
def test_lb_keogh_on_the_gpu_drops_no_match(kind, length, radius, channels, normalize, ran):
    series = np.random.default_rng(3).normal(size=(30_011, channels)).cumsum(axis=0)
    query = series[-length:] + np.cos(np.arange(length) / 9)[:, None]
    if kind == "gaps and spikes":
        series[5000:6000], series[::7001], series[9000:10_000] = np.nan, 1e12, 7
    if kind == "periodic":
        series = np.resize(series[:131], series.shape)
    options = {"metric": "dtw", "radius": radius, "normalize": normalize, "k": 5}
    found = nf.search(query, series, device="cuda", **options)
    assert "LB_Keogh on pages" in ran()
    assert_same_matches(found, nf.search(query, series, device="cpu", **options))
