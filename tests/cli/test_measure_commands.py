"""The elastic measures, votes, medoids and the choice of k, through the command."""

from xml.etree import ElementTree

import numpy as np
import pytest

import nearfar as nf

rng = np.random.default_rng(0)
X = rng.normal(size=(12, 20, 2)).cumsum(axis=1)
BLOBS = rng.normal(size=(60, 3)) + 30 * (np.arange(60) % 4)[:, None]
LABELLED = "label,t0\n" + "".join(f"{label},{at}\n" for at, label in enumerate("abbca"))


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (
            "--metric twe:nu=0.1,lmbda=2",
            {"metric": "twe", "metric_params": {"nu": 0.1, "lmbda": 2}},
        ),
        (
            "--metric erp:g=-1 --radius 12%",
            {"metric": "erp", "metric_params": {"g": -1}, "radius": 3},
        ),
        (
            "--metric wdtw:g=0.2 --derivative",
            {"metric": "wdtw", "metric_params": {"g": 0.2}, "derivative": True},
        ),
        ("--metric lcss --itakura 2", {"metric": "lcss", "itakura": 2}),
        ("--metric adtw:warp_penalty=3", {"penalty": 3, "root": False}),
        ("--metric soft-dtw", {"metric": "soft-dtw"}),
        ("--cost cosine --step asymmetric", {"cost": "cosine", "step": "asymmetric"}),
    ],
)
def test_the_flags_of_a_measure(cli, flags, options):
    found = cli.array("distances", cli.write("a.npy", X), *flags.split())
    np.testing.assert_array_equal(found, nf.distances(X, **options))


def test_given_costs(cli):
    done = cli("align", "--costs", cli.write("c.csv", "1,5,5\n5,2,2\n"), "--step", "symmetric2")
    assert done.stdout == "i,j\n0,0\n1,1\n1,2\n"
    assert "distance: 7\nnormalised distance: 1.4\n" in done.stderr


def test_neighbours_vote_and_a_tie_goes_to_the_nearest(cli):
    known, new = cli.write("a.csv", LABELLED), cli.write("b.csv", "label,t0\nb,0.1\nc,3.2\n")
    run = "neighbors", new, known, "--layout", "rows", "-k", 3
    assert cli.table(*run)["vote"] == ["b"] * 3 + ["c"] * 3
    assert "1-NN error: 1 of 2 (0.5000)\n3-NN error: 0 of 2" in cli(*run).stderr


def test_the_radius_is_chosen_from_the_known_series(cli, shared_data):
    test, train = (shared_data / f"ucr/GunPoint_{part}.ts" for part in ("TEST", "TRAIN"))
    radius = nf.best_radius(nf.load(train))
    done = cli("neighbors", test, train, "--radius", "auto")
    assert f"radius {radius} has the fewest errors" in done.stderr
    assert done.stdout == cli("neighbors", test, train, "--radius", radius).stdout


@pytest.mark.parametrize(
    "run", ["kmeans", "kmeans --scale", "kmeans --metric dtw", "kmedoids --metric msm"]
)
def test_a_range_of_k(cli, run):
    run = *run.split(), cli.write("a.npy", BLOBS)
    done = cli(*run, "-k", "2-6")
    assert [line[:5] for line in done.stderr.splitlines() if "the best" in line] == ["k = 4"]
    assert done.stdout == cli(*run, "-k", 4).stdout


@pytest.mark.parametrize("output", ["c.csv", "c.npy"])
def test_the_silhouette_of_a_clustering(cli, output):
    matrix = nf.distances(X)
    cli("kmedoids", cli.write("d.npy", matrix), "-k", 3, "--metric", "precomputed", "-o", output)
    wanted = nf.silhouette(X, nf.kmedoids(X, 3).labels).values
    np.testing.assert_array_equal(cli.array("silhouette", cli.write("a.npy", X), output), wanted)


@pytest.mark.parametrize("run", ["kmedoids a.npy -k 3", "silhouette a.npy c.csv"])
def test_the_plots(cli, run):
    cli.write("a.npy", X), cli.write("c.csv", "cluster\n" + "-1\n5\n7\n" * 4)
    cli(*run.split(), "--plot", "p.svg")
    picture = ElementTree.parse(cli.folder / "p.svg").getroot()
    assert "cluster" in "".join(picture.itertext())


def test_centres_keep_a_share(cli):
    data = cli.write("a.npy", X)
    fit = cli("kmeans", data, "-k", 3, "--metric", "dtw", "--radius", "5%", "--centers", "c.csv")
    again = cli("assign", data, "c.csv")
    assert again.stdout == fit.stdout
    assert "radius 5%" in again.stderr


def test_a_share_of_the_query(cli):
    run = (
        "search",
        cli.write("q.npy", X[0]),
        cli.write("s.npy", np.vstack(X[1:])),
        "--metric",
        "dtw",
    )
    assert cli(*run, "--radius", "10%").stdout == cli(*run, "--radius", 2).stdout


@pytest.mark.parametrize(
    ("run", "status", "said"),
    [
        ("distances a.npy --radius 120%", 2, "--radius must be from 0% to 100%"),
        ("distances a.npy --radius auto", 2, "is for nearfar neighbors"),
        ("distances a.npy --metric twe:c=1", 2, "twe has no parameter 'c'"),
        ("distances a.npy --metric erp --step symmetric2", 2, "--step does not apply"),
        ("neighbors a.npy --radius auto", 1, "needs labels"),
        ("kmedoids a.npy -k 5-3", 2, "must rise from 2"),
        ("kmedoids a.npy -k 2-13", 1, "only 12 series"),
        ("kmedoids a.npy -k 2 --metric soft-dtw", 2, "can be negative"),
        ("kmeans a.npy -k 2 --metric twe", 2, "nearfar kmedoids"),
        ("search a.npy a.npy --metric lcss", 2, "lower bounds"),
        ("silhouette a.npy", 1, "has no labels"),
        ("align a.npy a.npy --costs", 2, "takes one input"),
    ],
)
def test_what_is_refused(cli, run, status, said):
    cli.write("a.npy", X)
    assert said in cli(*run.split(), status=status).stderr


def test_clusters_in_another_order_are_refused(cli):
    cli.write("a.csv", "name,x,y\np,0,1\nq,5,5\nr,0,2\n")
    cli.write("c.csv", "cluster,name\n0,p\n0,r\n1,q\n")
    assert "row 1 has the name 'q' in a.csv, but 'r'" in cli.error("silhouette", "a.csv", "c.csv")
