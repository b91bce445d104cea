"""Files of centres and components: what nearfar writes, it reads back."""

import csv
import gzip
import io
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import nearfar as nf

FORMATS = ["csv", "tsv", "txt", "json", "npy"]
RNG = np.random.default_rng(0)
OLD, NEW = (RNG.normal(size=(count, 3)) * [1, 1000, 0.01] + [5, 0, 9] for count in (60, 25))
HEADINGS = [
    ["x", "y", "z"],
    ["400", "500", "600"],
    ["0", "1", "2"],
    ["-log10p", "=a,b", 'é "😀"'],
    ["c", "c", "1-2"],
]


def text(headings, rows):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([headings, *np.asarray(rows, object)])
    return out.getvalue()


def notes_of(path):
    if path.suffix == ".json":
        return json.loads(path.read_bytes())
    return json.loads(path.read_bytes().splitlines()[-1].removeprefix(b"#"))


def rows_of(path, key):
    """As a program that knows nothing of the notes reads them."""
    if path.suffix == ".json":
        return np.array(json.loads(path.read_bytes())[key])
    if path.suffix == ".npy":
        return np.load(path)
    return np.loadtxt(path, delimiter="\t" if path.suffix == ".tsv" else ",", skiprows=1)


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("headings", HEADINGS)
@pytest.mark.parametrize("scale", [[], ["--scale"]])
def test_centres_give_the_same_labels(cli, form, headings, scale):
    path, old = cli.folder / f"c.{form}", cli.write("old.csv", text(headings, OLD))
    labels = cli.array("kmeans", old, "--header", "-k", 4, *scale, "--centers", path)
    assert (cli.array("assign", old, path, "--header") == labels).all()
    assert (cli.array("kmeans", old, "--header", "--init", path, "--max-iter", 0) == labels).all()

    gaps = (NEW[:, None] - rows_of(path, "centers")) / (OLD.std(axis=0) if scale else 1)
    wanted = (gaps**2).sum(axis=2).argmin(axis=1)
    moved = text([headings[2], "more", *headings[:2]], np.c_[NEW[:, 2], NEW[:, 1], NEW[:, :2]])
    line = "assign", "--header"
    piped = gzip.compress(path.read_bytes())
    assert (cli.array(*line, cli.write("new.csv", moved), "-", input=piped) == wanted).all()
    assert (cli.array(*line, "-", path, input=moved.encode()) == wanted).all()
    assert (cli.array("assign", cli.write("new.npy", NEW), path) == wanted).all()


def test_unscaled_centres_are_a_header_and_rows(cli):
    cli("kmeans", cli.write("t.csv", "x,y\n0.5,1\n1.5,2\n"), "-k", 1, "--centers", "c.csv")
    assert (cli.folder / "c.csv").read_text() == "x,y\n1,1.5\n"


@pytest.mark.parametrize("form", FORMATS)
def test_a_first_centre_that_counts_is_no_header(cli, form):
    table = cli.write("t.npy", np.array([[0, 1, 2], [0, 1, 2], [9.5, 9, 8.5]]))
    start = cli.write("start.npy", np.array([[0, 1, 2], [9, 9, 9]]))
    cli("kmeans", table, "--init", start, "--centers", f"c.{form}")
    assert cli.array("assign", table, f"c.{form}").tolist() == [0, 0, 1]


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("first", ["year", "id"])
def test_the_centres_choose_the_columns(cli, form, first):
    table = cli.write("t.csv", f"{first},x,y\n2001,0.5,\n2001,9.5,1\n2020,0.5,7\n2020,9.5,1\n")
    line = "kmeans", table, "-k", 2, "--n-init", 9, "--centers", f"c.{form}"
    wanted = cli(*line, "--columns", f"{first},x").stdout
    assert wanted.split()[1] == wanted.split()[2]
    assert cli("assign", table, f"c.{form}").stdout == wanted
    assert cli("assign", table, f"c.{form}", "--columns", f"{first},x").stdout == wanted
    assert cli("kmeans", table, "--init", f"c.{form}").stdout == wanted
    lacking = cli.write("lacking.csv", "x,y\n0.5,1.5\n")
    assert f"lacking.csv has no column '{first}'" in cli.error("assign", lacking, f"c.{form}")


def test_a_start_in_another_order_gives_centres_in_the_tables(cli):
    cli("kmeans", cli.write("a.csv", text("xyz", OLD)), "-k", 3, "--scale", "--centers", "a.json")
    moved = cli.write("b.csv", text("zyx", OLD[:, ::-1]))
    cli("kmeans", moved, "--init", "a.json", "--max-iter", 0, "--centers", "b.json")
    first, second = notes_of(cli.folder / "a.json"), notes_of(cli.folder / "b.json")
    for key in "columns", "mean", "scale":
        assert second[key] == first[key][::-1]
    np.testing.assert_allclose(second["centers"], np.fliplr(first["centers"]))


@pytest.mark.parametrize("form", ["csv", "json", "npy"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_moves_no_label(cli, form, dtype):
    table = cli.write("t.npy", dtype(RNG.integers(0, 30, (20_000, 2)) * 0.1 + 10_000))
    flags = "-k", 40, "--init", "random", "--max-iter", 0, "--scale", "--centers", f"c.{form}"
    labels = cli.array("kmeans", table, *flags)
    assert (cli.array("assign", table, f"c.{form}") == labels).all()


@pytest.mark.parametrize(
    "centers",
    [
        "name;y;x\nlow;0,5;0,5\nhigh;0,5;9,5\n",
        ",x,y\n0,0.5,0.5\n1,9.5,0.5\n",
        "id,x,y\n100,0.5,0.5\n0,9.5,0.5\n",
        "# made by hand\n0.5 0.5\n9.5 0.5\n",
        '{"more": {"a": [null]}, "columns": ["\\u0079", "x"], "centers": [[0, 0], [0, 9]]}',
    ],
)
def test_centres_from_other_programs(cli, centers):
    table = cli.write("t.csv", "id,x,y\n0,0.5,7.5\n100,8.5,0.5\n")
    assert cli.array("assign", table, cli.write("c", centers)).tolist() == [0, 1]


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("long", [False, True])
def test_dtw_centres_bring_their_measure(cli, form, long):
    walks = RNG.normal(size=(20, 6, 2)).cumsum(axis=1)
    if long:
        rows = [[f"s{n}", *sample] for n, walk in enumerate(walks) for sample in walk]
        old = text(["id", "x", "y"], rows)
        new = text(["id", "y", "more", "x"], [[name, y, y, x] for name, x, y in rows])
    else:
        old = text([f"t{at}" for at in range(6)], walks[..., 0])
        new = text([f"t{at}" for at in range(6)][::-1], walks[:, ::-1, 0])
    layout, name = ["--layout", "long"] * long, f"c.{form}"
    measure = "--metric", "dtw", "--radius", 1, "--penalty", 0.25, "--normalize", "z"
    wanted = cli("kmeans", cli.write("old.csv", old), *layout, *measure, "-k", 4, "--centers", name)
    written = (cli.folder / name).read_bytes()
    for table in "old.csv", cli.write("new.csv", new):
        done = cli("assign", table, "-", *layout, input=written)
        assert done.stdout == wanted.stdout
        assert "radius 1, penalty 0.25, z-normalised" in done.stderr
        again = cli("kmeans", table, *layout, "--init", name, "--max-iter", 0)
        assert again.stdout == wanted.stdout
    said = cli("assign", "old.csv", name, *layout, "--radius", 3, "--normalize", "none").stderr
    assert "radius 3, penalty 0.25, not normalised" in said


def test_times_choose_columns_only_if_they_were_chosen(cli):
    short = cli.write("short.csv", text(["t0", "t1"], OLD[:, :2]))
    longer = cli.write("longer.csv", text(["t0", "t1", "t2"], OLD))
    for table, flags, length in (short, [], 3), (longer, ["--columns", "t0,t1"], 2):
        cli("kmeans", table, *flags, "--metric", "dtw", "-k", 2, "--centers", "c.csv")
        assert f"60 series of {length} samples" in cli("assign", longer, "c.csv").stderr


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("options", [{}, {"scale": True, "whiten": True}, {"center": False}])
def test_transform(cli, form, options):
    flags = [f"--{name}" if value else f"--no-{name}" for name, value in options.items()]
    path, old = cli.folder / f"p.{form}", cli.write("old.csv", text("xyz", OLD))
    scores = cli.array("pca", old, "-k", 2, *flags, "--components", path)
    np.testing.assert_array_equal(cli.array("transform", old, path), scores)
    fit = nf.pca(OLD, k=2, **options)
    np.testing.assert_allclose(rows_of(path, "components"), fit.components, atol=1e-12)
    assert notes_of(path)["version"] == 2

    new = cli.write("new.csv", text(["z", "y", "x", "kind"], [[*x[::-1], "w"] for x in NEW]))
    found = cli.table("transform", new, "-", "--plot", "p.svg", input=path.read_bytes())
    assert list(found) == ["pc0", "pc1", "kind"]
    np.testing.assert_allclose(np.float64([found["pc0"], found["pc1"]]).T, fit.transform(NEW))
    assert "Scores of new.csv" in (cli.folder / "p.svg").read_text()


def test_pipes_by_name(cli):
    table = cli.write("t.csv", text("xyz", OLD))
    wanted = cli("pca", table, "-k", 2, "--components", "p.csv").stdout

    def through_pipes(*contents, status):
        pipes = [os.pipe() for _ in contents]
        for (_, writer), content in zip(pipes, contents, strict=True):
            os.write(writer, content)
            os.close(writer)
        readers = [reader for reader, _ in pipes]
        done = cli("transform", *(f"/dev/fd/{x}" for x in readers), pass_fds=readers, status=status)
        for reader in readers:
            os.close(reader)
        assert "/proc" not in done.stderr
        return done

    components = (cli.folder / "p.csv").read_bytes()
    assert through_pipes(text("xyz", OLD).encode(), components, status=0).stdout == wanted
    assert "line 3" in through_pipes(b"x,y,z\n0.5,1,2\n0.5,,2\n", components, status=1).stderr


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"version": 2', '"version": 3', "needs a later nearfar"),
        ('"components"', '"centers"', "centres go to nearfar assign"),
        ('"mean": [', '"mean": [1, ', '"mean" is missing or wrong'),
        ('"scale": [1,', '"scale": [0,', '"scale" is missing or wrong'),
        ('"scale"', '"scales"', '"scale" is missing or wrong'),
        ("false", "no", '"whiten" is missing or wrong'),
        ("]}", "]", "line of notes"),
        ("]}\n", "]}\n1,2,3\n", "line of notes"),
        ('"', '""', "line of notes"),
        ("x,y,z\n", "x,y,z\n0.5,0.5,0.5\n0.5,,0.5\n", "p.csv, line 3, column 1 (y)"),
        ("x,y,z", "x,y,w", "t.csv has no column 'w'"),
    ],
)
def test_a_changed_file_is_refused(cli, old, new, said):
    table = cli.write("t.csv", text("xyz", OLD))
    written = cli("pca", table, "-k", 2, "--components", "-", "-o", "scores.csv").stdout
    assert said in cli.error("transform", table, cli.write("p.csv", written.replace(old, new)))


@pytest.mark.parametrize(
    "content",
    [
        '{"centers": [[1, 2], [3]]}',
        '{"centers": [[1, null]]}',
        '{"centers": [[1, 2]], "columns": ["x"]}',
        '{"centers": [[1, 2]',
        '{"centers": []}',
        '{"a": ' + "[" * 100_000,
        '{"a": "\\u12"}',
        '{"id": [0, 0], "time": [0, 2], "channel0": [1, 2]}',
        '{"id": [0], "time": [0], "channel0": [1], "channel5": [1]}',
    ],
    ids=range(9),
)
def test_bad_json_is_refused(cli, content):
    metric = ["--metric", "dtw"] * ("id" in content)
    said = cli.error(
        "assign", cli.write("t.npy", OLD[:, :2]), cli.write("c.json", content), *metric
    )
    assert "c.json is damaged" in said or "c.json is not valid JSON" in said


@pytest.fixture
def version1(cli):
    shutil.copytree(Path(__file__).parent / "version1", cli.folder, dirs_exist_ok=True)


@pytest.mark.usefixtures("version1")
@pytest.mark.parametrize(
    ("line", "labels"),
    [
        ("spectra.csv spectra-centers.csv", "1100"),
        ("spectra.csv spectra-centers.json", "1100"),
        ("spectra.csv spectra-centers.npy", "1100"),
        ("genes.csv genes-centers.tsv", "1100"),
        ("bare.csv bare-centers.csv --no-header --label-column none", "0011"),
        ("tracks.csv tracks-centers.csv --layout long --metric dtw", "110"),
        ("tracks.csv tracks-centers.json --layout long --metric dtw", "110"),
    ],
)
def test_centres_of_version_1_open(cli, line, labels):
    table, centers, *flags = line.split()
    assert cli.table("assign", table, centers, *flags)["cluster"] == list(labels)
    assert cli.table("kmeans", table, "--init", centers, *flags)["cluster"] == list(labels)


@pytest.mark.usefixtures("version1")
def test_version_1_asks_where_it_lacks_something(cli):
    for form in "csv", "json", "npy":
        said = cli.error("transform", "spectra.csv", f"spectra-components.{form}")
        assert "lacks the means" in said
        assert "nearfar pca --components" in said
    other = cli.write("other.csv", "name,400,500,700\na,0.5,1.5,2.5\nb,1.5,0.5,2.5\n")
    assert "a header or a centre" in cli.error("assign", other, "spectra-centers.csv", "--header")
    for form in "csv", "json":
        assert "give --metric dtw" in cli.error("assign", "genes.csv", f"tracks-centers.{form}")


def test_penguins_keep_their_clusters(cli, shared_data):
    table = shared_data / "tables/penguins.csv"
    wanted = cli("kmeans", table, "-k", 3, "--scale", "--drop-missing", "--centers", "c.csv")
    assert cli.table("assign", table, "c.csv", "--drop-missing")["cluster"] == [
        line[0] for line in wanted.stdout.splitlines()[1:]
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r"])
def test_scales_follow_columns_that_were_moved(cli, line_end):
    cli.write("a.csv", "a,b\n0,0\n10,1000\n")
    cli.write("new.csv", "a,b\n10,400\n0,600\n")
    cli.table("kmeans", "a.csv", "-k", 2, "--scale", "--centers", "c.csv")
    *rows, notes = (cli.folder / "c.csv").read_text().splitlines()
    moved = [",".join(row.split(",")[::-1]) for row in rows]
    cli.write("moved.csv", line_end.join([*moved, notes, ""]))
    assert cli.table("assign", "new.csv", "moved.csv") == cli.table("assign", "new.csv", "c.csv")
