"""The commands' results, options and errors."""

import math
import re

import numpy as np
import pytest

NAMED = "name,label,t0,t1,t2\nlow,a,0,1,0\nnear,a,0,1,1\nhigh,b,5,6,5\nodd,a,5,6,7\n"


@pytest.fixture
def walks(cli):
    rng = np.random.default_rng(1)
    first, second = rng.normal(size=(4, 9)).cumsum(1), rng.normal(size=(3, 12)).cumsum(1)
    cli.write("a.npy", first)
    cli.write("b.npy", second)
    return first, second


@pytest.mark.parametrize(
    ("flags", "measure"),
    [
        ("", {}),
        ("--cost absolute", {"cost": "absolute"}),
        ("--no-root", {"root": False}),
        ("--radius=0", {"radius": 0}),
        ("--penalty 0.5 --threads 1", {"penalty": 0.5}),
        ("--open_ends", {"open_ends": True}),
    ],
)
def test_measure_options(cli, walks, flags, measure):
    wanted = [[cli.dtw(x, y, **measure) for y in walks[1]] for x in walks[0]]
    np.testing.assert_allclose(cli.array("distances", "a.npy", "b.npy", *flags.split()), wanted)


def test_euclidean_of_normalized_series_condensed(cli, walks):
    z = (walks[0] - walks[0].mean(1, keepdims=True)) / walks[0].std(1, keepdims=True)
    wanted = np.linalg.norm(z[:, None] - z, axis=2)[np.triu_indices(4, 1)]
    done = cli("distances", "a.npy", "--metric", "euclidean", "--normalize", "z", "--condensed")
    np.testing.assert_allclose([float(line) for line in done.stdout.splitlines()], wanted)


@pytest.mark.usefixtures("walks")
def test_precision(cli):
    cli.write("single.npy", np.ones((2, 3), np.float32))
    assert cli.array("distances", "single.npy").dtype == np.float32
    assert cli.array("distances", "single.npy", "a.npy").dtype == np.float64
    assert cli.array("distances", "single.npy", "--precision", "double").dtype == np.float64
    assert cli.array("distances", "a.npy", "--precision", "single").dtype == np.float32


def test_dtw_and_align(cli):
    cli.write("x.txt", "0\n3\n1\n4\n1\n5\n2\n")
    cli.write("y.csv", "2,0,0,5,1\n")
    assert cli("dtw", "x.txt", "y.csv", "--cost", "absolute").stdout == "9\n"
    assert float(cli("dtw", "x.txt", "y.csv").stdout) == math.sqrt(13)
    assert cli("dtw", "x.txt", "y.csv", "--precision", "single").stdout == "3.6055512\n"
    cli.write("query.txt", "1 2 3\n")
    cli.write("long.txt", "9 1 2 3 9\n")
    done = cli("align", "query.txt", "long.txt", "--open-ends")
    assert done.stdout == "i,j\n0,1\n1,2\n2,3\n"
    assert "distance: 0\n" in done.stderr


def test_align_keeps_row_numbers(cli):
    cli.write("x.csv", "date,v\n2024-01-01,1\n2024-01-02,\n2024-01-03,5\n")
    path = cli.table("align", "x.csv", "x.csv", "--drop-missing")
    assert (path["i"], path["row_i"], path["row_j"]) == (["0", "1"], ["0", "2"], ["0", "2"])


def test_neighbors_carry_names_and_labels(cli):
    done = cli("neighbors", cli.write("a.csv", NAMED), "-k2", "--no-root", "--radius", 0)
    assert done.stdout.splitlines()[:3] == [
        "query,rank,neighbor,distance,name,label,neighbor_name,neighbor_label,vote",
        "0,0,1,1,low,a,near,a,a",
        "0,1,2,75,low,a,high,b,a",
    ]
    assert "1-NN error: 2 of 4 (0.5000), leaving one out" in done.stderr


def test_a_matrix_has_a_header_only_with_names(cli):
    assert cli("distances", cli.write("a.csv", "0,0,0\n3,0,4\n"), "--radius", 0).stdout == (
        "0,5\n5,0\n"
    )
    matrix = cli.table("distances", cli.write("b.csv", NAMED))
    assert list(matrix) == ["low", "near", "high", "odd", "name", "label"]
    assert matrix["name"] == ["low", "near", "high", "odd"]


def test_sample(cli):
    cli.write("a.npy", np.array([[0], [0], [1], [1]]))
    assert cli("sample", "a.npy", "--count", 4).stdout == "index,distance\n0,inf\n2,1\n1,0\n3,0\n"
    assert cli.table("sample", "a.npy", "--count", 3, "--start", "3,1")["index"] == ["3", "1", "0"]
    assert "--count is 9, but there are only 4" in cli("sample", "a.npy", "--count", 9).stderr


@pytest.mark.parametrize(
    "flags",
    ["--count 6", "--count 6 --rule chain", "--threshold 3", "--count 6 --start 0,1"],
)
@pytest.mark.parametrize("order", "CF")
def test_least_distance_between_picks(cli, flags, order):
    series = np.asarray(np.random.default_rng(2).normal(size=(30, 6, 2)), order=order)
    done = cli("sample", cli.write("a.npy", series), *flags.split())
    picks = [int(line.split(",")[0]) for line in done.stdout.splitlines()[1:]]
    least = min(cli.dtw(series[i], series[j]) for i in picks for j in picks if i < j)
    assert float(done.stderr.split("least distance between picks: ")[1]) == pytest.approx(least)


@pytest.mark.usefixtures("walks")
def test_quiet(cli):
    assert cli("sample", "a.npy", "--count", 2, "--quiet").stderr == ""


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("", "a command is missing"),
        ("distance a", "no command 'distance'"),
        ("distances", "an input is missing"),
        ("sample a b --count 1", "'b' is one input too many"),
        ("distances a --count 3", "distances has no option --count"),
        ("distances a --radius", "--radius needs a value"),
        ("distances a --radius --quiet", "--radius needs a value"),
        ("distances a --radius=", "--radius needs a value"),
        ("distances a --missing 0", "distances has no option --missing"),
        ("distances a -qx", "distances has no option -qx"),
        ("neighbors a -k=0", "-k must be a whole number of 1 or more, not '0'"),
        ("kmeans a -k 2 --n_init 0", "--n_init must be a whole number"),
        ("sample -- -a --count", "'--count' is one input too many"),
        ("distances a --radius -1", "--radius must be a whole number of 0 or more, not '-1'"),
        ("distances a --radius 1.5", "--radius must be a whole number"),
        ("distances a --penalty -1", "--penalty must be finite, and 0 or more"),
        ("distances a --penalty nan", "--penalty must be a finite number"),
        ("distances a --cost abs", "--cost must be squared|absolute|euclidean|cosine, not 'abs'"),
        ("distances a --condensed=1", "--condensed takes no value"),
        ("distances a b --condensed", "--condensed takes one input"),
        ("distances a --open-ends --radius 1", "--open-ends cannot be combined with --radius"),
        (
            "distances a --open-ends --normalize z",
            "--open-ends cannot be combined with --normalize",
        ),
        ("distances a --open-ends --condensed", "--condensed cannot take --open-ends"),
        ("embed a --open-ends", "embed cannot take --open-ends"),
        ("dtw a b --metric msm --penalty 1", "--penalty does not apply to the metric msm"),
        ("search a b --radius 1", "--radius needs --metric dtw"),
        ("distances a --decimal x", "--decimal must be . or ,"),
        ("distances a --device gpu", "--device must be auto, cpu, cuda or cuda:N"),
        ("distances a -o a.xlsx", "must end in .csv, .tsv, .json, .npy or .parquet"),
        ("distances a --separator comma", "--separator must be"),
        ("distances - -", "standard input can be read only once"),
        ("neighbors a -k 0", "-k must be a whole number of 1 or more"),
        ("sample a", "sample needs --count or --threshold"),
        ("sample a --count 2 --start 1,x", "--start must be indices"),
        ("sample a --count 2 --open-ends", "sample cannot take --open-ends"),
        ("compat nothing", "no drop-in 'nothing'"),
    ],
)
def test_wrong_usage(cli, line, said):
    assert said in cli.error(*line.split(), status=2)


@pytest.mark.usefixtures("walks")
@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("distances gone.csv", "cannot read gone.csv: No such file"),
        ("distances a.npy nan.npy", "nan.npy: series 1 has NaN at position 1"),
        ("distances a.npy b.npy --metric euclidean", "series 0 of b.npy has 12"),
        ("neighbors a.npy -k 4", "-k is 4, but a.npy has only 3 other series"),
        ("sample a.npy --count 2 --start 7", "--start holds 7, but a.npy has series 0 to 3"),
        ("distances huge.npy", "or use --precision double"),
        ("distances many.npy", "TB of memory is needed for the distances"),
        ("distances a.npy --device cuda:999", "cannot use cuda:999"),
    ],
)
def test_errors_name_the_file_and_flag(cli, line, said):
    cli.write("nan.npy", np.array([[0, 0, 0], [0, np.nan, 0]]))
    cli.write("huge.npy", np.float32([[1e30], [-1e30]]))
    cli.write("many.npy", np.zeros((1_000_000, 1), np.int8))
    assert said in cli.error(*line.split())


def test_help_version_and_info(cli):
    version = re.fullmatch(r"nearfar (\d+\.\d+\.\d+)\n", cli("--version").stdout)[1]
    assert cli("info", "--threads", 3).stdout.startswith(f"version: {version}\nisa: ")
    assert re.search(r"\nlapack: \S", cli("info").stdout)
    overview = cli("--help").stdout
    on_series = "distances", "neighbors", "sample", "align", "dtw"
    on_tables = "kmeans", "assign", "pca", "transform"
    for name in (*on_series, *on_tables, "paths", "embed", "info", "compat"):
        assert f"\n  {name} " in overview
        assert cli(name, "--help").stdout.startswith(f"Usage: nearfar {name}")
    assert re.search(r"-k N .*\(default: 1\)", cli("neighbors", "-h").stdout)


def test_a_printed_distance_serves_as_the_threshold(cli):
    rows = cli.write("a.npy", np.float32([[0], [0.7]]))
    picks = cli("sample", rows, "--count", 2, "--cost", "absolute").stdout
    assert picks.splitlines()[-1] == "1,0.7"
    assert cli("sample", rows, "--threshold", 0.7, "--cost", "absolute").stdout == picks
