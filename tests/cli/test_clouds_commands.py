"""nearfar pairs, and nearfar sample --many."""

import numpy as np

import nearfar as nf

TOWNS = "name,x,y\nAsh,0,0\nBirch,9,9\nCedar,3,4\nDale,9,9\n"


def test_pairs_carry_names(cli, device):
    line = "pairs", cli.write("a.csv", TOWNS), "--metric", "euclidean", "--device", device
    assert cli(*line, "--max-distance", 5).stdout == (
        "first,second,distance,first_name,second_name\n0,2,5,Ash,Cedar\n1,3,0,Birch,Dale\n"
    )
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
    for table, limit, text in (TOWNS, 5, "5 to Cedar"), (TOWNS[:-9], 1, "No pair lies within 1"):
        line = "pairs", cli.write("a.csv", table), "--radius", 0, "--max-distance", limit
        cli(*line, "--plot", "p.svg")
        assert text in (cli.folder / "p.svg").read_text()


def test_many_clouds(cli, device):
    clouds = np.random.default_rng(0).normal(size=(3, 40, 3)).astype(np.float32)
    line = "sample", cli.write("a.npy", clouds), "--many", "--device", device
    found = cli.table(*line, "--count", 5)
    assert found["cloud"] == [str(cloud) for cloud in range(3) for _ in range(5)]
    assert (
        list(map(int, found["index"])) == nf.sample_many(clouds, count=5).indices.ravel().tolist()
    )
    done = cli(*line, "--count", 10**11)
    assert done.stdout.count("\n") == 1 + 3 * 40
    assert "no cloud of a.npy has over 40 points" in done.stderr
    assert "--many needs --count" in cli.error(*line, "--threshold", 1, status=2)


def test_clouds_in_a_long_table(cli):
    table = "scan,x,y\n" + "".join(
        f"{scan},{x},{x * x % 7}\n" for scan in "ab" for x in (3, 0, 9, 1)
    )
    line = "sample", cli.write("a.csv", table), "--many", "--count", 2, "--id-column", "scan"
    assert "--layout long" in cli.error(*line)
    found = cli.table(*line, "--layout", "long")
    assert (found["name"], found["index"]) == (["a", "a", "b", "b"], ["0", "2", "0", "2"])


def test_points_keep_the_files_order_and_name_their_rows(cli):
    table = "scan,x,y,time\na,0,0,3\nb,5,5,1\na,7,,2\na,9,9,1\nb,6,6,1\na,1,1,1\n"
    long = "--layout", "long", "--id-column", "scan", "--drop-missing"
    found = cli.table("sample", cli.write("a.csv", table), "--many", "--count", 2, *long)
    assert (found["index"], found["row"]) == (["0", "1", "0", "1"], ["0", "3", "1", "4"])


def test_an_error_names_the_row_before_others_were_dropped(cli):
    table = cli.write("a.csv", "name,a,b\nu,1,2\nq,,2\nv,0,0\nw,3,1\n")
    for job in ("pairs", table, "--max-distance", 1), ("kmeans", table, "-k", 2):
        assert "was row 2 before" in cli.error(*job, "--metric", "cosine", "--drop-missing")


def test_only_dot_takes_a_negative_limit(cli):
    line = "pairs", cli.write("a.csv", TOWNS), "--max-distance=-100", "--metric"
    assert "--max-distance is -100" in cli.error(*line, "euclidean")
    assert cli.table(*line, "dot")["first_name"] == ["Birch"]
