"""nearfar search and GPU-ED."""

import csv
import json
import subprocess

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view


def profile(query, series, normalize="z"):
    """The definition, for one channel."""

    def standard(windows):
        if normalize == "none":
            return windows
        windows = windows - windows[..., :1]
        windows = windows - windows.mean(-1, keepdims=True)
        spread = windows.std(-1, keepdims=True) if normalize == "z" else 1
        return windows / np.where(spread == 0, 1, spread)

    gaps = standard(sliding_window_view(series, len(query))) - standard(query)
    return np.nan_to_num(np.sqrt((gaps**2).sum(-1)), nan=np.inf)


def best(distances, k, exclusion, own=None):
    distances, found = distances.copy(), [] if own is None else [own]
    while len(found) < k + (own is not None):
        if found:
            distances[max(0, found[-1] - exclusion) : found[-1] + exclusion + 1] = np.inf
        found.append(int(distances.argmin()))
    return found[-k:]


def positions(table):
    return list(map(int, table["position"]))


@pytest.fixture
def walk(cli):
    series = np.random.default_rng(1).normal(size=3000).cumsum()
    cli.write("walk.npy", series)
    cli.write("query.npy", series[700:740] + 0.1 * np.sin(np.arange(40)))
    return series, np.load(cli.folder / "query.npy")


@pytest.fixture
def dog(shared_data):
    return [shared_data / "series" / name for name in ("carpet_query.txt", "robot_dog.txt")]


def test_robot_dog(cli, dog, device):
    found = cli.table("search", *dog, "-k", 2, "--device", device)
    assert positions(found) == [7479, 6999]
    assert float(found["distance"][0]) == pytest.approx(3.9545, abs=5e-5)
    warped = cli.table("search", *dog, "--metric", "dtw", "--radius", 5, "--device", device)
    assert positions(warped) == [6999]
    assert float(warped["distance"][0]) == pytest.approx(2.21235, abs=5e-6)


def test_robot_dog_through_the_link(cli, dog, build_dir, device):
    query, series = map(np.loadtxt, dog)
    files = cli.write("q.bin", query.tobytes()), cli.write("s.bin", series.tobytes())
    link = build_dir / "libexec/nearfar/GPU-ED"
    arguments = [link, *files, str(len(query)), str(len(series)), "--device", device]
    done = subprocess.run(arguments, cwd=cli.folder, capture_output=True, text=True, check=True)
    assert done.stdout == "distance: 3.9545\nlocation: 7479\n"
    assert f"on {device}" in done.stderr


@pytest.mark.parametrize(
    ("name", "start", "uneven"),
    [
        ("nyc_taxi.csv", 5904, False),
        ("co2.csv", 1500, False),
        ("ec2_network_in_257a54.csv", 1600, True),
        ("rogue_agent_key_updown.csv", 0, True),
    ],
)
def test_real_recordings(cli, shared_data, device, name, start, uneven):
    path = shared_data / "series" / name
    times, cells = zip(*list(csv.reader(path.read_text().splitlines()))[1:], strict=True)
    series = np.array([float(cell or "nan") for cell in cells])
    distances = profile(series[start : start + 48], series)
    options = ["--query-at", times[start], "--length", 48, "-k", 5, "--device", device]
    found = cli.table("search", path, *options)
    assert positions(found) == best(distances, 5, 12, start)
    assert found["time"] == [times[at] for at in positions(found)]
    np.testing.assert_allclose(np.array(found["distance"], float), distances[positions(found)])
    assert ("uneven time steps" in cli("search", path, *options).stderr) == uneven


@pytest.mark.parametrize("normalize", ["z", "mean", "none"])
def test_options(cli, walk, device, normalize):
    distances = profile(walk[1], walk[0], normalize)
    search = ["search", "query.npy", "walk.npy", "--normalize", normalize, "--device", device]
    found = cli.table(*search, "-k", 6, "--exclusion", 3)
    assert positions(found) == best(distances, 6, 3)
    assert cli.table(*search, "--exclusion", 3, "--max-distance", found["distance"][-1]) == found
    assert cli.table(*search, "--max-distance", 0) == {"position": [], "distance": []}
    np.testing.assert_allclose(cli.array(*search, "--profile"), distances, rtol=1e-6, atol=1e-6)


def test_many_queries(cli, walk):
    cuts = {"a": walk[0][100:130], "b": walk[0][2000:2050]}
    cli.write("many.txt", "".join(f"{n},{','.join(map(str, q))}\n" for n, q in cuts.items()))
    found = cli.table("search", "many.txt", "walk.npy", "--many", "-k", 2)
    assert found["query"] == ["0", "0", "1", "1"]
    assert found["name"] == ["a", "a", "b", "b"]
    wanted = [best(profile(q, walk[0]), 2, -(-len(q) // 4)) for q in cuts.values()]
    assert positions(found) == wanted[0] + wanted[1]


def test_profile_in_pieces(cli):
    series = np.random.default_rng(2).integers(0, 9, 1_100_000)
    text = "time,v\n" + "".join(f"{2 * at},{value}\n" for at, value in enumerate(series.tolist()))
    search = ["search", cli.write("q.txt", "1\n5\n"), "-", "--profile", "--normalize", "none"]
    wanted = profile(np.array([1.0, 5]), series, "none")
    np.testing.assert_allclose(cli.array(*search, input=text.encode()), wanted, atol=1e-5)
    cli(*search, "-o", "all.csv", input=text.encode())
    rows = np.loadtxt(cli.folder / "all.csv", delimiter=",", skiprows=1)
    order = np.arange(len(wanted))
    np.testing.assert_allclose(rows, np.c_[order, wanted, 2 * order], atol=1e-5, rtol=0)
    cli(*search, "-o", "all.json", input=b"time,v\n7,1\n8,5\n9,\n")
    written = json.loads((cli.folder / "all.json").read_text())
    assert written == {"position": [0, 1], "distance": [0, None], "time": ["7", "8"]}


def test_position_or_time(cli):
    cli.write("s.csv", "time,v\n" + "".join(f"{t},{t * t % 7}\n" for t in range(5, 25)))
    search = ["search", "s.csv", "--length", 3, "--query-at"]
    for place, position in [("4", 4), ("position=6", 6), ("time=6", 1), ("6.0", 1), ("21", 16)]:
        assert f"query: positions {position} to" in cli(*search, place).stderr
    assert "the nearest is '6'" in cli.error(*search, "6.25")
    assert "only 2 samples from position 18" in cli.error(*search, "position=18")
    assert "only 20 samples" in cli.error(*search, "position=21")


@pytest.mark.parametrize(
    ("times", "number", "position"),
    [
        (range(5, 25), 6, 1),
        (range(9000, 0, -1), 2000, 7000),
        (np.arange(9000) / 4, 2000, 8000),
        (np.arange(9000) / 4, 3000, None),
        (range(9000), 5000, None),
        (range(1, 9000, 2), 100, None),
    ],
)
def test_a_number_that_is_a_position_and_a_time_asks(cli, times, number, position):
    cli.write("s.csv", "time,v\n" + "".join(f"{t},{at % 7}.5\n" for at, t in enumerate(times)))
    line = "search", "s.csv", "--time-column", "time", "--length", 3, "--query-at", number
    if position is None:
        assert f"query: positions {number} to" in cli(*line).stderr
    else:
        assert f"at position {position}; give --query-at position={number} or" in cli.error(*line)


def test_a_bare_query_needs_no_columns(cli):
    cli.write("s.csv", "a,b\n9,1\n8,4\n9,2\n7,8\n")
    for query, given in [(cli.write("q.txt", "4,2,8\n"), None), ("-", b"4\n2\n8\n")]:
        assert positions(cli.table("search", query, "s.csv", "--columns", "b", input=given)) == [1]
    assert "q.txt has 1 channel, but s.csv has 2" in cli.error("search", "q.txt", "s.csv")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("", "q.txt is empty"),
        ("1\nnan\n2\n", "q.txt has a gap or NaN at position 1"),
        ("1\n2\n\n3\n", "q.txt has a gap or NaN at position 2"),
        ("1,inf,3\n", "q.txt has an infinite value at position 1"),
        ("1\n2\n3\n4\n5\n", "the query in q.txt has 5 samples, but s.txt has only 4"),
    ],
)
def test_bad_queries(cli, query, message):
    files = cli.write("q.txt", query), cli.write("s.txt", "1\n3\n2\n4\n")
    assert message in cli.error("search", *files)
    assert message in cli.error("search", *files, "--profile", "-o", "out.csv")
    assert sorted(path.name for path in cli.folder.iterdir()) == ["q.txt", "s.txt"]


@pytest.mark.parametrize(
    "arguments",
    [
        "s",
        "s --query-at 1",
        "q s --query-at 1 --length 2",
        "q s --radius 2",
        "q s --drop-missing",
        "q s --layout rows",
        "q s --profile -k 2",
        "q s --penalty 1",
    ],
)
def test_wrong_usage(cli, arguments):
    assert "--" in cli.error("search", *arguments.split(), status=2)


def test_gpu_ed_reads_only_what_it_is_told(cli, walk):
    series, query = walk
    run = ["compat", "GPU-ED", cli.write("q", query.tobytes()), cli.write("s", series.tobytes())]
    distances = profile(query[:30], series[:600])
    wanted = f"distance: {distances.min():g}\nlocation: {distances.argmin()}\n"
    assert cli(*run, 30, 600).stdout == wanted
    assert "s holds 3000 values, but 3001 are needed" in cli.error(*run, 40, 3001)
    assert "q holds 40 values, but 41 are needed" in cli.error(*run, 41, 3000)
    assert "more than N" in cli.error(*run, 40, 39, status=2)
    assert "N is missing" in cli.error(*run, 40, status=2)
    piped = cli.error(*run[:3], "-", 40, 10**6, input=series.tobytes() * 100)
    assert "standard input holds 300000 values" in piped
    cli.write("q", np.array([1, np.nan]).tobytes())
    assert "q has a gap or NaN at position 1" in cli.error(*run, 2, 3000)
