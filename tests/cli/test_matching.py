"""Two inputs with headers are matched by name, and each summary names its measure."""

import numpy as np
import pytest

RNG = np.random.default_rng(0)
FIRST, SECOND = RNG.normal(size=(6, 3)), RNG.normal(size=(12, 3))
LINES = ["distances", "neighbors", "dtw", "align", "search", "assign"]
LONG_LINES = ["distances", "neighbors", "search --many"]


def text(headings, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [headings, *rows])


def long_text(headings, rows):
    return text(["id", *headings], [[f"s{at // 3}", *row] for at, row in enumerate(rows)])


@pytest.mark.parametrize("line", LINES)
@pytest.mark.parametrize("headings", [["a", "b", "c"], ["t0", "t1", "t2"]])
def test_columns_in_another_order(cli, line, headings):
    cli.write("a.csv", text(headings, FIRST))
    cli.write("b.csv", text(headings, SECOND))
    cli.write("moved.csv", text(np.roll(headings, 1), np.roll(SECOND, 1, axis=1)))
    cli.write("renamed.csv", text(["p", "q", headings[2]], SECOND))
    wanted = cli.array(line, "a.csv", "b.csv")
    np.testing.assert_allclose(cli.array(line, "a.csv", "moved.csv"), wanted, rtol=1e-13)
    said = cli.error(line, "a.csv", "renamed.csv")
    assert "a.csv has no columns 'p', 'q', which renamed.csv has" in said
    assert f"renamed.csv has no columns '{headings[0]}', '{headings[1]}'" in said
    assert "--by-position" in said
    assert (cli.array(line, "a.csv", "renamed.csv", "--by-position") == wanted).all()
    assert (cli.array(line, "a.csv", cli.write("b.npy", SECOND)) == wanted).all()


@pytest.mark.parametrize("line", LONG_LINES)
def test_channels_of_the_long_layout(cli, line):
    second = text if "search" in line else long_text
    cli.write("a.csv", long_text("xyz", FIRST))
    cli.write("b.csv", second("xyz", SECOND))
    cli.write("moved.csv", second("zxy", np.roll(SECOND, 1, axis=1)))
    cli.write("renamed.csv", second("xyw", SECOND))
    line = *line.split(), "--layout", "long", "a.csv"
    np.testing.assert_allclose(cli.array(*line, "moved.csv"), cli.array(*line, "b.csv"), rtol=1e-13)
    assert "has no column 'w'" in cli.error(*line, "renamed.csv")


@pytest.mark.parametrize("line", ["dtw", "align", "search"])
def test_one_channel_goes_by_any_name(cli, line):
    named = cli.write("a.csv", text(["pattern"], FIRST[:, :1]))
    series = cli.write("b.csv", text(["watts"], SECOND[:, :1]))
    bare = cli.write("a.npy", FIRST[:, 0])
    assert cli(line, named, series).stdout == cli(line, bare, series).stdout


@pytest.mark.parametrize(
    ("first", "second", "are_times"),
    [
        ("t0 t1 t2", "t0 t1 t2 t3 t4", True),
        ("2001 2002 2003", "2011 2012 2013", True),
        ("2001 2002 2003", "2002 2003 2004", True),
        ("2020-01-31 2020-02-01", "V1 V2 V3", True),
        ("0 1 2", "a b c", True),
        ("t0 t1 t2", "t2 t1 t0 t3", False),
        ("x1 x2 x3", "x1 x2 x4", False),
        ("a b", "a b c", False),
        ("x1 y1", "x2 y2", False),
    ],
)
def test_times_of_samples_are_no_names(cli, first, second, are_times):
    for name, headings in ("a", first.split()), ("b", second.split()):
        rows = RNG.normal(size=(3, len(headings)))
        cli.write(f"{name}.csv", text(headings, rows))
        cli.write(f"{name}.npy", rows)
    line = "distances", "a.csv", "b.csv", "--header"
    if are_times:
        assert cli(*line).stdout == cli("distances", "a.npy", "b.npy").stdout
    else:
        assert "has no column" in cli.error(*line)


def test_short_rows_cannot_be_put_in_order(cli):
    cli.write("a.csv", "a,b,c\n0.5,1,2\n")
    cli.write("b.csv", "c,b,a\n0.5,1,2\n0.5,1,\n")
    assert "rows that end early" in cli.error("distances", "a.csv", "b.csv", "--layout", "rows")


def test_numbered_features_are_no_times_without_warping(cli):
    cli.write("a.csv", text(["x1", "x2", "x3"], FIRST))
    cli.write("b.csv", text(["x2", "x3", "x4"], SECOND))
    assert "no column 'x1'" in cli.error("neighbors", "a.csv", "b.csv", "--metric", "euclidean")


@pytest.mark.parametrize("line", ["neighbors --metric euclidean", "assign"])
def test_many_headings_in_another_order(cli, line):
    headings, rows = np.array([f"g{at}" for at in range(50_000)]), RNG.random((3, 50_000)).round(2)
    order = RNG.permutation(len(headings))
    cli.write("a.csv", text(headings, rows))
    cli.write("b.csv", text(headings[order], rows[::-1, order]))
    found = cli.table(*line.split(), "a.csv", "b.csv")
    assert found.get("neighbor", found.get("cluster")) == ["2", "1", "0"]


@pytest.mark.parametrize(
    ("line", "measure"),
    [
        ("distances a", "DTW, squared cost with root, no band, not normalised"),
        ("neighbors a --metric euclidean --no-root", "Euclidean, squared cost without root, not"),
        ("sample a --count 2 --radius 1 --normalize z", "root, radius 1, z-normalised"),
        ("dtw a a --cost absolute --penalty 0.5", "DTW, absolute cost, no band, penalty 0.5, not"),
        ("align a a --open-ends", "no band, open ends, not normalised"),
        ("embed a --neighbors 11", "DTW, squared cost with root, no band, not normalised"),
        ("search a a", "Euclidean, squared cost with root, z-normalised"),
        ("search a a --metric dtw --radius 2 --normalize mean", "radius 2, means removed"),
        ("kmeans a -k 2 --scale", "Euclidean, on scaled columns"),
        ("assign a a", "Euclidean, on unscaled columns"),
        ("assign a a --metric dtw --radius 1", "DTW, squared cost without root, radius 1, not"),
        ("paths roads", "the sum of weights"),
        ("paths roads --unweighted", "the number of edges"),
    ],
)
def test_the_summary_names_the_measure(cli, line, measure):
    cli.write("a", SECOND)
    cli.write("roads", "from,to,weight\np,q,1.5\n")
    (said,) = (x for x in cli(*line.split()).stderr.splitlines() if x.startswith("measure: "))
    assert measure in said
