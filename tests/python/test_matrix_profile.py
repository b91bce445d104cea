"""The matrix profile, motifs and discords, against what `search` gives for each window."""

import pickle
import tracemalloc

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, run_python, walk

each_normalization = pytest.mark.parametrize("normalize", ["z", "mean", None])


def noise(length, seed=0):
    return np.random.default_rng(seed).normal(size=length)


def changed(series, *stretches):
    for place, value in stretches:
        series[place] = value
    return series


HARD = {
    "offset": lambda n: walk(n) + 1e9,
    "burst": lambda n: noise(n) * np.where(np.arange(n) // 40 == 9, 1e9, 1),
    "spikes": lambda n: changed(noise(n), ([50, 700, 701], [1e12, -9.97e36, 1e200])),
    "steps": lambda n: noise(n) + 1e7 * (np.arange(n) // 170),
    "gaps": lambda n: changed(walk(n), (slice(300, 420), np.nan), ([0, 800], np.inf)),
    "flat": lambda n: changed(walk(n), (slice(100, 500), 0.3), (slice(-200, None), -2)),
    "mostly zeros": lambda n: noise(n) * (np.arange(n) % 400 < 30),  # of both signs
    "repeats": lambda n: np.resize(noise(37), n),
    "few values": lambda n: np.float64(noise(n) > 1.8),
    "ramp": lambda n: np.arange(n) * 0.1,
    "tiny": lambda n: walk(n) * 1e-200,
    "channels": lambda n: changed(walk(n, channels=3), ((slice(90, 200), 1), 0), (600, np.nan)),
}


def neighbors_by_search(series, m, row, k=1, other=None, exclusion=None, side=None, **options):
    """Positions and distances, padded as the profile's are."""
    query, found = series[row : row + m], [(-1, np.inf)] * k
    zone = -1 if other is not None else -(-m // 4) if exclusion is None else exclusion
    if np.isfinite(query).all():
        searched = series if other is None else other
        most = len(searched) if side else k + 2 * zone + 2
        all_ = nf.search(query, searched, k=most, exclusion=0, device="cpu", **options)
        lags = all_.positions - row
        kept = {None: abs(lags), "left": -lags, "right": lags}[side] > zone
        found[:0] = zip(all_.positions[kept][:k], all_.distances[kept][:k], strict=True)
    return [list(part) for part in zip(*found[:k], strict=True)]


def assert_as_search(profile, series, rows=40, **options):
    windows = len(series) - profile.m + 1
    indices, distances = (a.reshape(windows, -1) for a in (profile.indices, profile.distances))
    for row in np.linspace(0, windows - 1, rows, dtype=int).tolist():
        wanted = neighbors_by_search(series, profile.m, row, **options)
        assert [indices[row].tolist(), distances[row].tolist()] == wanted, row


def assert_same_profile(found, wanted):
    assert_same(found.indices, wanted.indices)
    assert_same(found.distances, wanted.distances)


@each_normalization
@pytest.mark.parametrize("kind", HARD)
def test_each_window_has_the_neighbor_that_search_finds(device, kind, normalize):
    series = HARD[kind](1500)
    profile = nf.matrix_profile(series, 24, normalize=normalize, device=device)
    assert_as_search(profile, series, normalize=normalize)
    assert_same_profile(profile, nf.matrix_profile(series, 24, normalize=normalize, threads=1))


@pytest.mark.parametrize("kind", ["burst", "gaps", "repeats", "flat", "channels"])
@pytest.mark.parametrize(
    "options",
    [{"k": 4}, {"side": "left"}, {"side": "right", "k": 2}, {"exclusion": 0}, {"exclusion": 700}],
    ids=str,
)
def test_the_options(device, kind, options):
    series = HARD[kind](1200)
    profile = nf.matrix_profile(series, 17, device=device, **options)
    assert profile.indices.shape == ((1184, options["k"]) if "k" in options else (1184,))
    assert_as_search(profile, series, 15, **options)


@each_normalization
def test_a_join_of_two_series_bars_nothing(device, normalize):
    series = HARD["gaps"](900)
    other = np.concatenate([walk(2000, seed=1), series])
    profile = nf.matrix_profile(series, 30, other, k=2, normalize=normalize, device=device)
    assert (profile.indices[500, 0], profile.distances[500, 0]) == (2500, 0)
    assert_as_search(profile, series, other=other, k=2, normalize=normalize)


@pytest.mark.parametrize(("length", "m"), [(40_000, 256), (12_000, 3000), (30_000, 3)])
def test_many_tiles_after_a_burst(device, length, m):
    series = walk(length) + 1e9
    series[5000:5100] += 1e9 * noise(100)
    assert_as_search(nf.matrix_profile(series, m, device=device), series, 25)


@each_normalization
@pytest.mark.parametrize("options", [{}, {"k": 3}, {"side": "left"}], ids=str)
def test_windows_that_differ_by_rounding_alone(ran, normalize, options):
    at = np.arange(1000)
    lines = np.interp(at, [0, 300, 500, 999], [5, 1, 1e4, 1e4 + 3])
    series = np.concatenate([lines, changed(np.sin(at * np.pi / 25), (600, np.nan)), lines + 0.1])
    profile = nf.matrix_profile(series, 40, normalize=normalize, device="cpu", **options)
    assert "runs of ties" in ran()
    assert_as_search(profile, series, 120, normalize=normalize, **options)


def test_copies_are_not_measured_against_each_other(ran):
    series = noise(9000) * (np.arange(9000) < 100)
    assert_as_search(nf.matrix_profile(series, 90, normalize="mean"), series, normalize="mean")
    assert "matrix profile copies" in ran()


def test_other_types_and_layouts_give_the_same():
    series = walk(400, channels=2).astype(np.float32)
    wanted = nf.matrix_profile(series.astype(np.float64), 9)
    assert_same_profile(nf.matrix_profile(series.T, 9, channels_first=True), wanted)
    masked = np.ma.masked_array(walk(400), np.arange(400) == 100)
    assert_same_profile(nf.matrix_profile(masked, 9), nf.matrix_profile(masked.filled(np.nan), 9))


@pytest.mark.gpu
def test_gpu_arrays_come_back(peer):
    cupy, series = peer("cupy"), walk(3000)
    found = nf.matrix_profile(cupy.asarray(series[:-3]), 20).append(cupy.asarray(series[-3:]))
    assert_same(found.indices.get(), nf.matrix_profile(series, 20).indices)
    for given in (found,), (cupy.asarray(series), 20):
        assert_same(nf.discords(*given).positions.get(), nf.discords(series, 20).positions)
        assert_same(nf.motifs(*given)[1].positions.get(), nf.motifs(series, 20)[1].positions)


def test_the_taxi_rides_have_stumpys_answers(shared_data, device):
    taxi = nf.load(shared_data / "series" / "nyc_taxi.csv", content="series")
    profile = nf.matrix_profile(taxi, 48, device=device)
    assert profile.distances.sum() == pytest.approx(7559.82745, abs=1e-5)
    for given in (profile,), (taxi, 48):
        motif, odd = (
            nf.motifs(*given, device=device)[0],
            nf.discords(*given, count=5, device=device),
        )
        assert motif.positions[:2].tolist() == [1932, 2604]
        assert motif.distances[1] == pytest.approx(0.288864302, abs=1e-9)
        assert odd.positions.tolist() == [10098, 5953, 10025, 8795, 110]
        assert odd.distances[0] == pytest.approx(4.550440, abs=1e-6)


# ---- Motifs and discords ----


def beats(length):
    time = np.arange(length)
    return np.sin(time / 9 + np.sin(time / 700)) ** 5 + 0.02 * noise(length)


def greedy_discords(profile, count, side=None):
    distances, found = np.where(profile.indices < 0, -1, profile.distances), []
    in_order = distances[::-1] if side == "right" else distances
    matched = np.flatnonzero(in_order >= 0)
    in_order[matched[: min(4 * profile.m, len(matched) // 2) if side else 0]] = -1
    while len(found) < count and distances.max() >= 0:
        found.append(at := int(distances.argmax()))
        distances[max(0, at - profile.m) : at + profile.m + 1] = -1
    return found


@pytest.mark.parametrize("side", [None, "left", "right"])
@pytest.mark.parametrize("kind", HARD)
def test_discords_are_the_peaks_of_the_profile(device, kind, side):
    series = HARD[kind](4000)
    profile = nf.matrix_profile(series, 32, side=side, device=device)
    wanted = greedy_discords(profile, 5, side)
    for found in (
        nf.discords(series, 32, count=5, side=side, device=device),
        nf.discords(profile, count=5),
    ):
        assert found.positions.tolist() == wanted
        assert_same(found.distances, profile.distances[wanted])
        assert_same(found.neighbors, profile.indices[wanted])


@pytest.mark.parametrize("gap", [0, 500])
@pytest.mark.parametrize("side", ["left", "right"])
def test_a_window_without_a_past_is_no_discord(device, side, gap):
    series = np.sin(np.arange(3000) / 8) + 0.02 * noise(3000)
    series[1500:1510], series[:gap] = 0, np.nan
    series = series if side == "left" else series[::-1]
    for given in (series, 50), (nf.matrix_profile(series, 50, side=side),):
        usual, cold = (
            nf.discords(*given, side=side, warmup=warmup, device=device).positions[0]
            for warmup in (None, 0)
        )
        assert 1440 < usual < 1510
        assert (cold if side == "left" else 2950 - cold) < gap + 50
    assert 200 + gap < nf.discords(series, 50, side=side, device=device).warmup < 250 + gap
    assert len(nf.discords(series, 50, side=side, warmup=10**9).positions) == 0


def test_discords_prune(device, ran):
    series = beats(100_000)
    series[41_000:41_020] = 0.5
    found = nf.discords(series, 128, device=device)
    assert "discord pruning" in ran()
    assert 41_000 - 128 < found.positions[0] < 41_020
    assert found.positions.tolist() == greedy_discords(nf.matrix_profile(series, 128), 3)


@each_normalization
def test_motifs_prune(ran, normalize):
    series = beats(60_000)
    series[[7000, 30_000]] = np.nan, 50
    found = nf.motifs(series, 700, count=2, normalize=normalize, device="cpu")
    assert "motif pruning" in ran()
    wanted = nf.motifs(nf.matrix_profile(series, 700, normalize=normalize), count=2)
    assert [one.positions.tolist() for one in found] == [one.positions.tolist() for one in wanted]


def test_motifs_are_the_planted_shapes(device):
    series, shapes = noise(6000), 30 * walk(100, channels=2).T
    places = [[4000, 900, 2500, 5200], [300, 3100]]
    for shape, starts, rough in zip(shapes, places, ([0, 0, 1, 2], [1, 1]), strict=True):
        for start, size in zip(starts, rough, strict=True):
            series[start : start + 100] = shape + 5 * size * noise(100, start)
    found = nf.motifs(series, 100, count=5, max_distance=2, exclusion=200, device=device)
    assert found[0].positions.tolist() == [900, 4000, 2500, 5200]
    assert abs(found[1].positions - [300, 3100]).max() < 100
    assert len(found) == 2
    matches = nf.search(series[900:1000], series, k=4, exclusion=200)
    assert_same(found[0].distances, matches.distances)


@each_normalization
@pytest.mark.parametrize("kind", HARD)
def test_motifs_are_those_of_the_profile(device, kind, normalize):
    series, options = HARD[kind](5000), {"normalize": normalize, "device": device}
    found = nf.motifs(series, 40, count=4, **options)
    wanted = nf.motifs(nf.matrix_profile(series, 40, **options), count=4)
    assert len(found) == len(wanted) == 4
    for ours, theirs in zip(found, wanted, strict=True):
        assert_same(ours.positions, theirs.positions)
        assert_same(ours.distances, theirs.distances)


# ---- A series that grows ----


@pytest.mark.parametrize("kind", ["burst", "gaps", "repeats", "channels"])
@pytest.mark.parametrize(
    "options", [{}, {"k": 3, "normalize": None}, {"side": "left"}, {"side": "right"}], ids=str
)
def test_appending_gives_the_profile_of_the_whole(device, kind, options):
    series = HARD[kind](1000)
    first = nf.matrix_profile(series[:340], 20, device=device, **options)
    before = first.distances.copy()
    grown = first.append(series[340]).append(series[341:345]).append(series[:0])
    grown = pickle.loads(pickle.dumps(grown)).append(series[345:-1]).append(series[-1])
    assert_same_profile(grown, nf.matrix_profile(series, 20, **options))
    assert_same(grown.series, series)
    assert_same(first.distances, before)


def test_a_profile_keeps_its_own_series():
    series, other = walk(300), walk(200, seed=1)
    wanted = nf.matrix_profile(series, 10, other)
    first = nf.matrix_profile(series[:-2], 10, other)
    series[:100] = other[:] = 0
    assert_same_profile(first.append(series[-2:]), wanted)


# ---- Running ----


@pytest.mark.parametrize("job", [nf.matrix_profile, nf.motifs, nf.discords])
@pytest.mark.parametrize(
    ("series", "m", "message"),
    [
        (walk(50), 2, "too short: m is 2"),
        (walk(50), 51, "too long: m is 51, and series has only 50"),
        (walk(50), 45, "too long.*no two windows more than 12 apart"),
        (np.where(np.arange(50) % 7, 1, np.nan), 7, "every window of series holds NaN"),
        ([], 3, "series"),
    ],
)
def test_a_window_that_cannot_be(job, series, m, message):
    with pytest.raises(ValueError, match=message):
        job(series, m)


def test_options_that_do_not_fit():
    series = walk(100)
    left = nf.matrix_profile(series, 8, side="left", normalize=None)
    for call, message in (
        (lambda: nf.matrix_profile(series, 8, series, side="left"), "side is for one series"),
        (lambda: nf.matrix_profile(series, 8, walk(50, channels=2)), "the channels differ"),
        (lambda: nf.motifs(left), "without `other` or `side`"),
        (lambda: nf.discords(left, 9), "made with m=8, not 9"),
        (lambda: nf.discords(left, side="right"), "made with side='left'"),
        (lambda: left.append(np.zeros((4, 2))), "values has 2 channels, and the series 1"),
    ):
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(TypeError, match="m, the length of a window, is needed"):
        nf.motifs(series)
    with pytest.raises(MemoryError, match="matrix profile"):
        nf.matrix_profile(series, 8, k=10**12)


def test_memory_is_linear(device):
    series = walk(50_000)
    tracemalloc.start()
    profile = nf.matrix_profile(series, 500, k=2, device=device, memory_limit=30_000_000, threads=2)
    assert tracemalloc.get_traced_memory()[1] < 3 * series.nbytes
    tracemalloc.stop()
    assert_as_search(profile, series, 3, k=2)


@pytest.mark.parametrize("job", [nf.matrix_profile, nf.motifs, nf.discords])
def test_progress_can_cancel(device, job):
    seen = []

    def watch(done, total, unit):
        seen.append(done)
        if unit == "pairs" and done > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        job(noise(1 << (22 if device == "cuda" else 20)), 100, device=device, progress=watch)
    assert seen[-1] > 0


def test_ctrl_c_stops_it():
    output = run_python(
        """
        import signal
        import nearfar as nf, numpy as np

        series = np.random.default_rng(0).normal(size=1 << 22)  # many minutes of work
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        try:
            nf.matrix_profile(series, 64, device="cpu", threads=1)
        except KeyboardInterrupt:
            print("stopped")
        """
    )
    assert output == "stopped\n"
