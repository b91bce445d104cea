"""nearfar pairs, and nearfar sample --many."""

import numpy as np

import nearfar as nf

TOWNS = "name,x,y\nAsh,0,0\nBirch,9,9\nCedar,3,4\nDale,9,9\n"


def test_pairs_carry_names(cli, device):
    line = "pairs", cli.write("a.csv", TOWNS), "--metric", "euclidean", "--device", device
    assert cli(*line, "--max-distance", 5).stdout == (
        "first,second,distance,first_name,second_name\n0,2,5,Ash,Cedar\n1,3,0,Birch,Dale\n"
    )
    assert cli(*line, "--max-distance", -1).stdout.count("\n") == 1
    assert "needs --max-distance" in cli.error(*line, status=2)


def test_a_printed_distance_keeps_its_pair(cli):
    X, Y = np.random.default_rng(0).normal(size=(2, 30, 8)).astype(np.float32)
    line = "pairs", cli.write("a.npy", X), cli.write("b.npy", Y), "--max-distance"
    found, wanted = cli.table(*line, 1.7), nf.pairs(X, Y, max_distance=1.7)
    assert list(map(int, found["second"])) == wanted.second.tolist()
    assert len(wanted.second) > 5
    for rank, printed in enumerate(sorted(found["distance"], key=float)[:6], 1):
        assert len(cli.table(*line, printed)["first"]) == rank


def test_pairs_are_plotted_even_if_there_is_none(cli):
    for limit, text in (5, "5 to Cedar"), (-1, "No pair lies within -1"):
        cli(
            "pairs",
            cli.write("a.csv", TOWNS),
            "--radius",
            0,
            "--max-distance",
            limit,
            "--plot",
            "p.svg",
        )
        assert text in (cli.folder / "p.svg").read_text()


def test_many_clouds(cli, device):
    clouds = np.random.default_rng(0).normal(size=(3, 40, 3)).astype(np.float32)
    line = "sample", cli.write("a.npy", clouds), "--many", "--device", device
    found = cli.table(*line, "--count", 5)
    assert found["cloud"] == [str(cloud) for cloud in range(3) for _ in range(5)]
    assert (
        list(map(int, found["index"])) == nf.sample_many(clouds, count=5).indices.ravel().tolist()
    )
    done = cli(*line, "--count", 50)
    assert done.stdout.count("\n") == 1 + 3 * 40
    assert "cloud 0 of a.npy has only 40 points" in done.stderr
    assert "--many needs --count" in cli.error(*line, "--threshold", 1, status=2)


def test_clouds_in_a_long_table(cli):
    table = "scan,x,y\n" + "".join(
        f"{scan},{x},{x * x % 7}\n" for scan in "ab" for x in (3, 0, 9, 1)
    )
    line = "sample", cli.write("a.csv", table), "--many", "--count", 2, "--id-column", "scan"
    assert "--layout long" in cli.error(*line)
    found = cli.table(*line, "--layout", "long")
    assert (found["name"], found["index"]) == (["a", "a", "b", "b"], ["0", "2", "0", "2"])
