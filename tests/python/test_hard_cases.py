"""Inputs that other tools get wrong."""

import math
import re

import numpy as np
import pytest

import nearfar as nf
import reference
from support import assert_same, run_python, walks


@pytest.mark.parametrize(
    ("x", "y", "measure", "wanted"),
    [
        ([0, 3, 1, 4, 1, 5, 2], [2, 0, 0, 5, 1], {"cost": "absolute"}, 9),
        ([0, 3, 1, 4, 1, 5, 2], [2, 0, 0, 5, 1], {}, math.sqrt(13)),
        ([0, 3, 1, 4, 1, 5, 2], [2, 0, 0, 5, 1], {"root": False}, 13),
        ([0, 1, 0, 0], [0, 0, 1, 0], {"radius": 0}, math.sqrt(2)),
        ([0, 1, 0, 0], [0, 0, 1, 0], {"radius": 1}, 0),
        ([0, 0, 0, 0, 0, 5], [0, 5, 5], {"radius": 0}, 5),
        ([0, 0, 0, 0, 0, 5], [0, 5, 5], {"radius": 1}, 0),
        ([0], [0, 0, 0], {"penalty": 1}, math.sqrt(2)),
        ([30000, -30000], [-30000, 30000], {"cost": "absolute"}, 120000),
    ],
)
@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.float64])
def test_known_distances_through_every_job(device, x, y, measure, wanted, dtype):
    x, y = np.array(x, dtype), np.array(y, dtype)
    wanted = float(np.float32(wanted)) if dtype == np.float32 else wanted
    options = {"device": device, **measure}
    for first, second in (x, y), (y, x):
        assert nf.dtw(first, second, **options) == wanted
        assert nf.align(first, second, **options).distance == wanted
        assert nf.distances([first, second], **options).tolist() == [[0, wanted], [wanted, 0]]
        assert nf.neighbors([first], [second], **options).distances.tolist() == [[wanted]]
        assert nf.sample([first, second], count=2, **options).distances[1] == wanted


def test_open_ends_find_the_stretch(device):
    x, y = [1, 2, 3], [9, 1, 2, 3, 9]
    assert nf.dtw(x, y, open_ends=True, device=device) == 0
    assert nf.align(x, y, open_ends=True, device=device).path.tolist() == [[0, 1], [1, 2], [2, 3]]


def test_open_ends_leave_normalising_to_search(device):
    y = walks(1, 300)[0]
    x, options = y[100:140], {"open_ends": True, "normalize": "z", "device": device}
    for job, inputs in (nf.dtw, (x, y)), (nf.align, (x, y)), (nf.neighbors, ([x], [y])):
        with pytest.raises(ValueError, match="use search"):
            job(*inputs, **options)
    found = nf.search(x, y, metric="dtw", device=device)
    assert (found.positions[0], found.distances[0]) == (100, 0)


@pytest.mark.parametrize(
    ("job", "options"), [(nf.distances, {}), (nf.neighbors, {}), (nf.sample, {"count": 900})]
)
def test_bad_series_are_named_before_any_work(device, job, options):
    def refuse_work(done, total, unit):
        assert done == 0

    options = {"device": device, "progress": refuse_work, **options}
    X = walks(1000, 2000)
    X[900, 17] = np.nan
    with pytest.raises(ValueError, match="X: series 900 has NaN at position 17"):
        job(X, **options)
    with pytest.raises(ValueError, match="X: series 900 is empty"):
        job([*X[:900], X[900, :0], *X[901:]], **options)


def test_a_band_on_long_series(device):
    x, y = np.round(walks(2, 12_000))
    assert nf.dtw(x, y, radius=20, device=device) == reference.align(x, y, radius=20)[0]


def test_a_band_costs_only_its_cells():
    """Outside the band lie 10^14 cells, so the child would not end in time."""
    output = run_python("""
        import nearfar as nf, numpy as np
        x = (np.arange(10_000_000) % 100).astype(np.float32)
        print(nf.dtw(x, x + 1, radius=20, cost="absolute", device="cpu"))
    """)
    assert float(output) == 2 * 100_000  # in each period, only 0 and 100 lack their like


def test_a_path_of_100000_samples_takes_under_a_gigabyte(tmp_path):
    x, y = pair = np.random.default_rng(0).integers(0, 20, (2, 100_000)).astype(np.float32)
    np.save(tmp_path / "pair.npy", pair)
    output = run_python(
        """
        import sys, nearfar as nf, numpy as np
        found = nf.align(*np.load(sys.argv[1]), cost="absolute")
        np.save(sys.argv[2], found.path)
        print(found.distance, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
        """,
        tmp_path / "pair.npy",
        tmp_path / "path.npy",
    )
    distance, kilobytes = map(float, output.split())
    path = np.load(tmp_path / "path.npy")
    assert kilobytes * 1024 < 1e9
    assert path[[0, -1]].tolist() == [[0, 0], [99_999, 99_999]]
    assert np.unique(np.diff(path, axis=0), axis=0).tolist() == [[0, 1], [1, 0], [1, 1]]
    assert np.abs(x[path[:, 0]] - y[path[:, 1]]).sum(dtype=np.float64) == distance
    assert nf.dtw(x, y, cost="absolute") == distance


def test_a_condensed_matrix_past_2_to_the_31_is_right_or_refused(device):
    n = 70_000
    X = np.random.default_rng(0).permutation(n).astype(np.float32)[:, None]
    try:
        flat = nf.distances(X, condensed=True, cost="absolute", device=device)
    except MemoryError as error:
        if not re.search(r"9\.8 GB|9\.13 GiB", str(error)):
            raise
        pytest.skip(f"refused with the size, so the values are unchecked: {error}")
    assert flat.shape == (n * (n - 1) // 2,)
    for i in [*range(0, n, 499), 45_401, 45_402, n - 2]:  # entry 2^31 lies near row 45,400
        first = i * n - i * (i + 1) // 2
        assert_same(flat[first : first + n - 1 - i], np.abs(X[i + 1 :, 0] - X[i, 0]))


def test_a_result_too_large_is_refused_with_its_size(device):
    X = np.zeros((10_000_000, 1), np.float32)
    with pytest.raises(MemoryError, match=r"200\.0 TB .* the distances"):
        nf.distances(X, condensed=True, device=device)
    with pytest.raises(MemoryError, match=r"80\.0 TB .* the neighbours"):
        nf.neighbors(X, k=1_000_000, device=device)


@pytest.mark.parametrize("rule", [None, "chain", "maxmin"])
def test_duplicates_are_picked_once_each(device, rule):
    picks = nf.sample([[0], [0], [1], [1]], count=4, rule=rule, device=device)
    assert picks.indices.tolist() == [0, 2, 1, 3]


@pytest.mark.parametrize("rule", ["chain", "maxmin"])
def test_all_are_picked_if_all_are_far_apart(device, rule):
    X = np.arange(300.0)[:, None] * 2
    assert sorted(nf.sample(X, threshold=2, rule=rule, device=device).indices) == list(range(300))


def test_copies_of_the_first_pick_do_not_shift_indices(device):
    X = [[5], [0], [0], [9], [0], [2]]
    assert nf.sample(X, threshold=1, start=2, device=device).indices.tolist() == [2, 3, 5, 0]
