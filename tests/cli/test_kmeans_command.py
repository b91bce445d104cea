"""nearfar kmeans and nearfar assign."""

import json

import numpy as np
import pytest

# Scaled, the shops split by share; in their own units, by sales.
SHOPS = """shop,share,sales,year,visits
a,0.125,1000,2020,1
b,0.125,2000,2021,3
c,0.875,1100,2020,1
d,0.875,1900,2021,1
"""
USED = ("--columns", "share,sales")


def groups(table):
    members = {}
    for cluster, shop in zip(table["cluster"], table["shop"], strict=True):
        members[cluster] = members.get(cluster, "") + shop
    return sorted(members.values())


@pytest.fixture
def shops(cli):
    return cli.write("shops.csv", SHOPS)


def test_clusters_come_with_their_rows_text(cli, shops, device):
    table = cli.table("kmeans", shops, "-k", 2, "--device", device)
    assert list(table) == ["cluster", "shop", "year"]
    assert groups(table) == ["ac", "bd"]
    summary = cli("kmeans", shops, "-k", 2, *USED).stderr
    assert "4 rows of 2 columns" in summary
    assert "inertia: 10000.5625\nsizes: 2, 2\n" in summary


def test_scaled_centres_are_in_the_inputs_units(cli, shops):
    table = cli.table(
        "kmeans", shops, "-k", 2, *USED, "--scale", "--n-init", 9, "--centers", "c.csv"
    )
    assert groups(table) == ["ab", "cd"]
    assert (cli.folder / "c.csv").read_text().startswith("share,sales\n")
    centers = np.loadtxt(cli.folder / "c.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(sorted(centers.tolist()), [[0.125, 1500], [0.875, 1500]])
    again = cli("kmeans", shops, *USED, "--scale", "--init", "c.csv", "--max-iter", 0)
    assert [line[0] for line in again.stdout.splitlines()[1:]] == table["cluster"]
    assert float(again.stderr.split("inertia: ")[1].split(",")[0]) == pytest.approx(4)


def test_scaling_survives_extremes_and_ignores_rows_without_weight(cli):
    rows = [[0, 0, 0.1, 1], [1e-200, 1e200, 0.1, 1], [1e-199, 1e201, 0.1, 2], [1e-190, 0, 7, 0]]
    table = cli.write("t.npy", np.array(rows))
    flags = "--scale", "--weight-column", -1, "--centers", "c.npy"
    labels = cli.array("kmeans", table, "-k", 2, *flags)
    assert (labels.dtype, labels.shape) == (np.int64, (4,))
    wanted = [[0.5e-200, 0.5e200, 0.1], [1e-199, 1e201, 0.1]]
    np.testing.assert_allclose(np.load(cli.folder / "c.npy")[labels[[0, 2]]], wanted)


def test_weights(cli, shops):
    cli("kmeans", shops, "-k", 1, "--weight-column", "visits", "--centers", "c.json")
    written = json.loads((cli.folder / "c.json").read_text())
    assert written == {"centers": [[0.375, 10000 / 6]], "columns": ["share", "sales"]}


def test_flags_reach_the_library(cli):
    import nearfar as nf

    X = np.random.default_rng(0).normal(size=(400, 3)).astype(np.float32)
    table = cli.write("t.npy", np.asfortranarray(X))
    options = {"init": "random", "n_init": 3, "max_iter": 7, "tol": 0.01, "seed": 5}
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    labels = cli.array("kmeans", table, "-k", 9, *flags, "--refine", "--centers", "c.npy")
    wanted = nf.kmeans(X, 9, refine=True, **options)
    np.testing.assert_array_equal(labels, wanted.labels)
    np.testing.assert_array_equal(np.load(cli.folder / "c.npy"), wanted.centers, strict=True)
    assert "still moving" in cli("kmeans", table, "-k", 9, "--max-iter", 1, "-q").stderr


def test_dropped_rows_are_traceable(cli):
    table = cli.write("t.csv", "x,y\n0,0.5\nNA,1\n9,9.5\n")
    assert "line 3, column 0 (x): the value is missing; --drop-missing" in cli.error(
        "kmeans", table, "-k", 2
    )
    assert cli.table("kmeans", table, "-k", 2, "--drop-missing")["row"] == ["0", "2"]


def test_assign_matches_columns_by_heading(cli, shops):
    for centers in "sales,share\n2000,0\n1000,0\n", "0.5,2000\n0.5,1000\n":
        found = cli.table("assign", shops, cli.write("c.csv", centers), *USED)
        assert found["cluster"] == list("1010")
    years = cli.write("c.csv", "share,year\n0.5,2020\n0.5,2021\n")
    assert cli.table("assign", shops, years, "--columns", "share,year")["cluster"] == list("0101")


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("", 2, "kmeans needs -k"),
        ("-k 5", 1, "-k is 5, but shops.csv has only 4 rows"),
        ("-k 3 --init two.csv", 1, "--init has 2 rows, but -k is 3"),
        ("--init two.csv --n-init 2", 2, "--n-init cannot be combined"),
        ("--init two.csv --columns 1", 1, "two.csv has 3 columns, but shops.csv has 1"),
        ("--init other.csv", 1, "other.csv has no columns 'share', 'sales'"),
        ("-k 2 --init kmeans++", 1, "kmeans++"),
        ("--init two.csv --centers two.csv", 2, "--centers two.csv would overwrite an input"),
        ("-k 2 --centers shops.csv", 2, "--centers shops.csv would overwrite an input"),
        ("-k 2 --centers a.csv -o ./a.csv", 2, "must be different files"),
        ("-k 2 --centers -", 2, "must be different files"),
        ("-k 2 --centers a.xlsx", 2, "--centers must end in"),
        ("-k 2 --weight-column shop", 1, "line 2, column 0 (shop): a weight is a finite number"),
    ],
)
def test_faults_are_named(cli, shops, flags, status, message):
    cli.write("two.csv", "0.5,1000.5,1.5\n0.5,2000.5,1.5\n")
    cli.write("other.csv", "x,y,z\n0.5,1000,1\n")
    assert message in cli.error("kmeans", shops, *flags.split(), status=status)
    assert (cli.folder / shops).read_text() == SHOPS


def test_penguins(cli, shared_data):
    flags = "-k", 3, "--scale", "--drop-missing", "--n-init", 20
    table = cli.table("kmeans", shared_data / "tables/penguins.csv", *flags)
    assert sorted(map(table["cluster"].count, "012")) == [87, 123, 132]
    gentoos = {a for a, b in zip(table["cluster"], table["species"], strict=True) if b == "Gentoo"}
    assert len(gentoos) == 1


def test_airports_in_single_precision(cli, shared_data, device):
    flags = "-k", 50, "--precision", "single", "--centers", "c.npy", "--device", device
    table = cli.table("kmeans", shared_data / "tables/airports.csv", *flags)
    lines = (shared_data / "tables/airports.csv").read_text().splitlines()[1:]
    places = np.float32([line.split(",")[-2:] for line in lines])
    gaps = places[:, None] - np.load(cli.folder / "c.npy").astype(np.float64)
    assert list(map(int, table["cluster"])) == (gaps**2).sum(axis=2).argmin(axis=1).tolist()
    assert table["iata"] == [line.split(",")[0] for line in lines]


def test_a_seed_has_64_bits(cli):
    table = cli.write("x.npy", np.random.default_rng(0).normal(size=(40, 3)))
    line = "kmeans", table, "-k", 5, "--seed"
    assert cli(*line, 2**64 - 1).stdout != cli(*line, 2**63 - 1).stdout
    for wrong in -1, 2**64:
        assert "from 0 to 2^64 - 1" in cli.error(*line, wrong, status=2)
