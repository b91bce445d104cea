"""--plot: each figure is parsed as XML, and what it draws is compared with the data."""

import os
import re
import resource
from xml.etree import ElementTree

import numpy as np
import pytest

SVG = "{http://www.w3.org/2000/svg}"
BLUE, ORANGE, RED, BLACK = "#0072b2", "#e69f00", "#d55e00", "#222222"
SHAPES = "svg title rect text path g circle polygon linearGradient stop"
NUMBER = r"-?(?:\d+\.?\d*|\.\d+)"


class Figure:
    def __init__(self, path):
        assert path.stat().st_size < 2_000_000
        self.root = ElementTree.parse(path).getroot()
        for element in self.root.iter():
            assert element.tag.removeprefix(SVG) in SHAPES.split()
            for name, value in element.attrib.items():
                assert not re.search(r"href|^on", name)
                assert not re.search(r"nan|inf|url\((?!#)", value), (name, value[:80])
        self.texts = [element.text for element in self.root.iter(SVG + "text")]
        self.title = self.root.find(SVG + "title").text
        self.thinned = " ".join(text for text in self.texts if text.startswith("Thinned"))

    def lines(self, colour):
        """The points of each line of data."""
        found = []
        for path in self.root.iter(SVG + "path"):
            if path.get("stroke") == colour and "l0 0" in path.get("d"):
                pieces = [re.findall(NUMBER, piece) for piece in path.get("d").split("M")[1:]]
                found.append([np.float64(piece).reshape(-1, 2).cumsum(0)[1:] for piece in pieces])
        return found

    def markers(self, colour):
        """Where those of the first panel lie, but for a shift that their shape sets."""
        group = next(each for each in self.root.iter(SVG + "g") if each.get("fill") == colour)
        data = "".join(path.get("d") for path in group)
        unit = float(re.search(NUMBER, group.get("transform"))[0])
        return unit * np.float64(re.findall(r"M(\d+) (\d+)", data))

    def cells(self):
        """A heat map's colours."""
        (group,) = (each for each in self.root.iter(SVG + "g") if each.get("shape-rendering"))
        found = {}
        for path in group:
            x = y = 0
            for dx, dy, run in np.int64(re.findall(r"m(-?\d+) (\d+)h(\d+)", path.get("d"))):
                found |= {(y + dy, x + dx + at): path.get("stroke") for at in range(run)}
                x, y = x + dx + run, y + dy
        rows, columns = max(found)
        return np.array([[found[i, j] for j in range(columns + 1)] for i in range(rows + 1)])


@pytest.fixture
def plot(cli):
    def run(*arguments, **options):
        cli(*arguments, "--plot", "figure.svg", "-o", "result.npy", **options)
        return Figure(cli.folder / "figure.svg")

    return run


def greenness(cells):
    """It rises along the colour scale."""
    return np.vectorize(lambda colour: int(colour[3:5], 16))(cells)


def assert_in_step(drawn, values, pixels=0.3):
    slope, start = np.polyfit(values, drawn, 1)
    np.testing.assert_allclose(drawn, start + slope * np.asarray(values), atol=pixels)
    assert np.ptp(drawn) > 20


def walks(count, length, *channels):
    return np.random.default_rng(0).normal(size=(count, length, *channels)).cumsum(axis=1)


def labelled(names, labels, X):
    quoted = [text.replace('"', '""') for text in (*names, *labels)]
    rows = [
        f'"{quoted[at]}","{quoted[len(X) + at]}",' + ",".join(map(str, row))
        for at, row in enumerate(X)
    ]
    return "\n".join(["name,label," + ",".join(f"t{at}" for at in range(X.shape[1])), *rows, ""])


ON_SERIES = [
    "distances a",
    "distances a --condensed",
    "neighbors a a --normalize z",
    "pairs a a --max-distance 9",
    "sample a --count 3 --threshold 0",
    "kmeans a -k 1 --metric dtw",
    "assign a a --metric dtw",
]
ON_TABLES = ["kmeans a -k 1", "assign a a", "pca a -k 1"]
ON_ONE_SERIES = ["align b b --radius 2", "dtw b b", "search b b", "search b b --profile"]
AWKWARD = {
    "one value": np.ones((1, 1)),
    "one row": walks(1, 5),
    "constant": np.full((4, 3), 7.0),
    "offset": 1e15 + np.arange(12.0).reshape(4, 3) / 8,
    "huge": walks(4, 3) * 1e130,
    "tiny": walks(4, 3) * 1e-110,
    "float32": np.asfortranarray(walks(30, 7), np.float32),
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_every_command_draws_awkward_data(cli, plot, kind):
    X = AWKWARD[kind]
    cli.write("a", X)
    cli.write("b", X[0])
    mapping = ["embed a --neighbors 2 --clusters 2", "embed a --neighbors 2 --dims 1"]
    for line in ON_SERIES + ON_TABLES + ON_ONE_SERIES + mapping * (len(X) > 2):
        figure = plot(*line.split())
        assert figure.title in figure.texts
        assert not any(re.search(r"nan|inf\b", text) for text in figure.texts), line


def test_values_at_the_ends_of_the_range(cli, plot):
    cli.write("q.npy", np.float64([0, 1, 0]))
    for series in [1.7e308, -1.7e308, 0, 1, 0], [5e-324, 0, 1e-323, 0], [np.inf, np.nan, -np.inf]:
        for more in [], ["--profile"]:
            assert "position" in plot("search", "q.npy", cli.write("s", np.r_[series]), *more).texts


def test_channels_and_ragged_series(cli, plot):
    lines = [
        ":".join(",".join(map(str, c)) for c in x[: 3 + at].T)
        for at, x in enumerate(walks(9, 12, 8))
    ]
    cli.write("a", "@data\n" + "\n".join(lines) + "\n")
    for line in *ON_SERIES[2:], "embed a --neighbors 3 --clusters 2":
        figure = plot(*line.split())
        assert "channel 5" in figure.texts
        assert "first 6 of 8 channels" in figure.thinned


NAMES = [
    "<script>&amp;",
    "]]><!--",
    "a\"b'c",
    "%s%n",
    "日本語",
    "x\x01\x7f\uffff\u202ey",
    "w" * 5000,
]
SHOWN = [*NAMES[:5], "x\ufffd\ufffd\ufffd\ufffdy"]


def test_names_stay_text(cli, plot):
    cli.write("a", labelled(NAMES, NAMES, walks(len(NAMES), 4)))
    for line in *ON_SERIES, *ON_TABLES, "embed a --neighbors 3":
        figure = plot(*line.split())
        assert max(map(len, figure.texts)) < 120
        if line.startswith(("distances", "pca", "embed")):
            assert all(any(text.startswith(name) for text in figure.texts) for name in SHOWN), line
            assert any(re.match(r"w+…w+", text) for text in figure.texts)
    edges = "from,to\n" + "".join(f"{a},{b}\n" for a, b in [("<a>", "&b"), ("&b", "c>")])
    for more in [], ["--from", "<a>", "--to", "c>"]:
        assert {"<a>", "&b", "c>"} <= set(plot("paths", cli.write("g.csv", edges), *more).texts)


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        (b"a\xffb", "a\ufffdb"),
        (b"\xc0\xbc<", "\ufffd<"),
        (b"\xed\xa0\x80", "\ufffd"),
        (b"\xf4\x90\x80\x80", "\ufffd"),
        (b"\xf8\x90\x80\x80", "\ufffd"),
        (b"a\x80\xe2\x82", "a\ufffd\ufffd"),
        (b"\x1b\n\xf0\x9f\x90\xa7", "\ufffd 🐧"),
    ],
)
def test_a_file_name_may_hold_any_bytes(cli, plot, name, shown):
    cli.write(os.fsdecode(name), walks(2, 3))
    assert plot("distances", os.fsdecode(name), "-q").title.endswith(f" in {shown}")


@pytest.mark.parametrize("more", [[], ["--condensed"]])
def test_a_heat_map_is_in_order_of_label(cli, plot, more):
    X = np.float64([[0], [30], [1], [20], [5]])
    figure = plot(
        "distances", cli.write("a", labelled("vwxyz", ["2", "10", "2", "10", "2"], X)), *more
    )
    assert [text for text in figure.texts if text in set("vwxyz")][:5] == list("vxzwy")
    order = X[[0, 2, 4, 1, 3], 0]
    wanted, shades = abs(order[:, None] - order).ravel(), greenness(figure.cells()).ravel()
    assert (np.sign(shades[:, None] - shades) == np.sign(wanted[:, None] - wanted)).all()
    assert {"2 (3)", "10 (2)"} <= set(figure.texts)
    assert not figure.thinned


def test_a_thinned_heat_map_keeps_an_outlier_and_shows_missing_paths(cli, plot):
    X = np.zeros((1000, 1))
    X[700] = 1
    figure = plot("distances", cli.write("a", X))
    shades = greenness(figure.cells())
    assert np.flatnonzero(shades[0] > shades.min()).tolist() == [700 // 3]
    assert "3 \u00d7 3" in figure.thinned
    figure = plot("paths", cli.write("g.csv", "from,to\na,b\nb,c\n"))
    assert ((figure.cells() == "#e4e4e4") == np.tri(3, k=-1)).all()
    assert "no path" in figure.texts


def test_dots_lie_at_the_scores_and_the_scree_goes_on(cli, plot):
    figure = plot("pca", cli.write("a", walks(50, 6)), "-k", 2)
    scores = np.load(cli.folder / "result.npy")
    for axis in 0, 1:
        assert_in_step(figure.markers(BLUE)[:, axis], scores[:, axis])
    ((total,),) = figure.lines(BLACK)
    assert_in_step(total[:, 1], np.linalg.eigvalsh(np.cov(walks(50, 6).T))[::-1].cumsum())
    assert "left out" in figure.texts


def test_ticks_name_their_places(cli, plot):
    X = np.float64([[1e9, -0.3], [1e9 + 4, 0.2]])
    figure = plot("kmeans", cli.write("a", X), "-k", 1)
    places = {each.text: each for each in figure.root.iter(SVG + "text")}
    assert "column 0 \u2212 1000000000" in places
    dots = figure.markers(BLUE)
    np.testing.assert_allclose(float(places["4.0"].get("x")), dots[1, 0], atol=1)
    np.testing.assert_allclose(float(places["\u22120.3"].get("y")), dots[0, 1] + 8, atol=1)


def test_thinned_dots_keep_an_outlier_and_a_rare_class(cli, plot):
    X = np.random.default_rng(0).normal(size=(60_000, 2))
    X[12_345] = 50, 0
    labels = np.zeros(len(X))
    labels[[7, 31_001]] = 1
    figure = plot("pca", cli.write("a", np.c_[X, labels]), "-k", 2, "--label-column", 2)
    assert len(figure.markers(ORANGE)) == 2
    across = np.sort(figure.markers(BLUE)[:, 0])
    assert 5000 < len(across) <= 10_100
    assert across[-1] - across[-2] > 200
    assert "of 60,000 points" in figure.thinned


def test_a_query_is_drawn_with_its_neighbour(cli, plot):
    X = walks(6, 9)
    figure = plot("neighbors", cli.write("q", X[:1]), cli.write("a", X[1:]))
    nearest = X[1 + int(np.load(cli.folder / "result.npy")[0, 2])]
    drawn = [figure.lines(colour)[0][0][:, 1] for colour in (BLACK, RED)]
    assert_in_step(np.concatenate(drawn), np.r_[X[0], nearest])


def test_the_warping_path_is_drawn(cli, plot):
    x, y = (
        cli.write("x", np.float64([0, 1, 5, 5, 5, 2])),
        cli.write("y", np.float64([0, 0, 1, 5, 2])),
    )
    ((drawn,),) = plot("align", x, y).lines(BLACK)
    for axis in 0, 1:
        assert_in_step(drawn[:, axis], np.load(cli.folder / "result.npy")[:, axis])


def test_a_piped_recording_keeps_its_peak_gap_and_match(cli, plot):
    series = np.sin(np.arange(2_000_000) / 3)
    series[1_500_000], series[200_000:300_000] = 4, np.nan
    query = cli.write("q.npy", series[1_499_990:1_500_010])
    figure = plot("search", query, "-", "--raw", "float64", input=series.tobytes())
    (before, after), mean = figure.lines("#555555")
    assert len(mean) == 2
    assert np.ptp(np.concatenate(mean)[:, 1]) < 1 < 50 < np.ptp(before[:, 1])  # and no solid bar
    left, width = before[0, 0], after[-1, 0] - before[0, 0]
    places = [before[-1, 0], after[0, 0], after[after[:, 1].argmin(), 0]]
    np.testing.assert_allclose((np.array(places) - left) / width, [0.1, 0.15, 0.75], atol=0.003)
    mark = next(each for each in figure.root.iter(SVG + "rect") if each.get("fill") == RED)
    assert abs(float(mark.get("x")) - places[2]) < 3
    np.testing.assert_allclose(figure.lines(RED)[0][0], figure.lines(BLACK)[0][0])
    assert "lowest and highest" in figure.thinned


def test_a_spike_runs_off_the_scale_and_times_show(cli, plot):
    values = walks(1, 1000)[0]
    values[400] = 9e36
    rows = "".join(f"<{at}>,{value}\n" for at, value in enumerate(values))
    figure = plot("search", cli.write("s.csv", "time,v\n" + rows), "--query-at", 5, "--length", 9)
    assert "Triangles mark values off the scale, such as 9e+36." in figure.texts
    assert "<200>" in figure.texts
    assert len(np.unique(figure.lines("#555555")[0][0][:, 1])) > 100


@pytest.mark.parametrize(
    ("first", "step", "spelling", "tick", "position"),
    [
        ("2024-03-01T07:31", 60, "{}", "2024-03-01 12:00", 269),
        ("2024-03-01T07:30", 1800, "{}+02:00", "2024-03-11", 465),
        ("2023-02-17", 86400, "{:.10}", "2024-01", 318),
        ("1970-01-01T07:31:07", 1, "{:%H:%M:%S}", "07:34", 173),
        ("2024-03-20", 86400, "{:%d/%m/%Y}", "2025-01", 287),
    ],
)
def test_ticks_stand_at_round_times(cli, plot, first, step, spelling, tick, position):
    times = np.datetime64(first, "s") + step * np.arange(1001)
    cells = [spelling.format(time.item() if "%" in spelling else str(time)) for time in times]
    rows = "".join(
        f"{cell},{value}\n" for cell, value in zip(cells, walks(1, 1001)[0], strict=True)
    )
    figure = plot("search", cli.write("s.csv", "time,v\n" + rows), "--query-at", 5, "--length", 9)
    places = {each.text: float(each.get("x", 0)) for each in figure.root.iter(SVG + "text")}
    each_sample = (places["800"] - places["200"]) / 600
    assert places[tick] == pytest.approx(places["200"] + (position - 200) * each_sample, abs=0.5)


def test_ranks_do_not_collide(cli, plot):
    series = walks(1, 50_000)[0]
    series[20_000:20_100] = np.resize(series[:10], 100)
    figure = plot(
        "search", cli.write("q.npy", series[:10] + 1), cli.write("s.npy", series[100:]), "-k", 10
    )
    top = min(
        float(each.get("y")) for each in figure.root.iter(SVG + "rect") if each.get("fill") == RED
    )
    ranks = [
        each
        for each in figure.root.iter(SVG + "text")
        if each.text.isdigit() and top - 16 < float(each.get("y")) < top
    ]
    assert len({each.get("y") for each in ranks}) == len(ranks) == 2
    assert "a label that would cover" in figure.thinned


@pytest.mark.parametrize(
    ("command", "names"), [("matrix-profile", "MD"), ("motifs", "M"), ("discords", "D")]
)
def test_a_matrix_profile_under_its_recording(cli, plot, command, names):
    series = cli.write("s.npy", walks(1, 600)[0])
    figure = plot(command, series, "--length", 20)
    enlarged = [text.split()[0] for text in figure.texts if re.fullmatch(r"[MD]\d at \d+", text)]
    assert enlarged == [f"{name}{at}" for name in names for at in range(3)]
    distances = cli.array("matrix-profile", series, "--length", 20)[:, 1]
    assert_in_step(-figure.lines(BLACK)[0][0][:, 1], distances)


def test_noise_stays_under_the_limit(cli, plot):
    rng = np.random.default_rng(0)
    noise = rng.uniform(size=(160, 900, 2)) + np.arange(900)[:, None] % 2 * 9
    for X, k in (noise, 8), (noise[..., 0], 20):
        figure = plot("neighbors", cli.write("a", X), "-k", k, "--radius", 0)
        assert "neighbours are shown" in figure.thinned or k == 8
    assert plot("paths", cli.write("g", 1 + rng.uniform(size=(340, 340)))).cells().shape == (
        340,
        340,
    )
    table = np.c_[rng.uniform(size=(30_000, 2)), np.arange(30_000)]
    figure = plot("kmeans", cli.write("t", table), "-k", 300, "--max-iter", 0, "--label-column", 2)
    assert "and 29,958 more" in figure.texts


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--plot map.png", 2, "--plot must end in .svg, not .png"),
        ("--plot none/map.svg", 1, "cannot write none/map.svg: No such file"),
        ("--plot input.svg", 2, "--plot input.svg would overwrite an input"),
        ("--plot -", 2, "--plot and --output must be different files"),
        ("--plot out -o ./out", 2, "--plot and --output must be different files"),
        ("--plot out --centers out", 2, "--plot and --centers must be different files"),
    ],
)
def test_a_bad_path_is_refused_before_reading(cli, flags, status, message):
    cli.write("input.svg", "1,2\n3,oops\n")
    assert message in cli.error("kmeans", "input.svg", "-k", 1, *flags.split(), status=status)
    assert os.listdir(cli.folder) == ["input.svg"]


def test_a_plot_that_fails_leaves_earlier_files_whole(cli):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    earlier = cli.write("map.svg", "earlier"), cli.write("out.csv", "earlier")
    line = "pca", cli.write("a", walks(3, 3)), "-k", 1, "--plot", "map.svg", "-o", "out.csv"
    assert "cannot write map.svg" in cli.error(*line, preexec_fn=fill_disk)
    assert [(cli.folder / name).read_text() for name in earlier] == ["earlier"] * 2


def test_a_plot_changes_no_result_and_can_be_piped(cli):
    line = (
        "kmeans",
        cli.write("a", walks(20, 5)),
        "-k",
        3,
        "--scale",
        "--centers",
        "-",
        "-o",
        "l.csv",
    )
    assert cli(*line, "--plot", "a.svg").stdout == cli(*line).stdout
    assert cli(*line[:5], *line[7:], "--plot", "-").stdout == (cli.folder / "a.svg").read_text()


def test_a_label_has_one_colour_in_both_files(cli, plot):
    cli.write("few.csv", "label,x,y\nb,1,2\nc,3,4\n")
    cli.write("all.csv", "label,x,y\na,0,1\nb,1,2\nc,3,4\n")
    boxes = plot("distances", "few.csv", "all.csv").root.iter(SVG + "rect")
    below = [box.get("fill") for box in boxes if box.get("height") in ("8", "8.0")]
    assert below[1:3] == [BLUE, ORANGE]


def test_a_profile_keeps_its_best_match_on_the_scale(cli, plot):
    series = np.random.default_rng(0).normal(size=20_000)
    series[9000:9004] += 500
    cli.write("long.npy", series)
    cli.write("short.npy", series[9000:9004])
    figure = plot("search", "short.npy", "long.npy", "--profile", "--normalize", "none")
    assert not any("l4-7h-8z" in path.get("d") for path in figure.root.iter(SVG + "path"))


def test_open_ends_show_the_stretch_of_the_match(cli, plot):
    series = np.random.default_rng(0).normal(size=5000).cumsum()
    cli.write("long.npy", series)
    cli.write("short.npy", series[3000:3040])
    ((query,),) = plot("align", "short.npy", "long.npy", "--open-ends").lines(BLUE)
    assert np.ptp(query[:, 0]) > 200


def test_a_plot_names_msm_and_draws_its_band(cli, plot):
    files = cli.write("a.npy", walks(1, 20)), cli.write("b.npy", walks(1, 18))
    texts = plot("align", *files, "--metric", "msm:c=0.5", "--radius", 3).texts
    assert texts[1].startswith("msm, c=0.5, radius 3; distance")
    assert "band" in texts


def test_a_band_given_as_a_share_is_drawn_as_computed(cli, plot):
    assert 8.8 * 375 / 100 > 33  # but for rounding, it is 33
    files = cli.write("a.npy", walks(1, 375)), cli.write("b.npy", walks(1, 370))
    share, same, wider = (
        plot("align", *files, "--radius", radius).root.find(f".//{SVG}polygon").get("points")
        for radius in ("8.8%", 33, 34)
    )
    assert share == same != wider
