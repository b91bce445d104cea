"""The commands under cosine and dot, and on float16."""

import numpy as np
import pytest

import nearfar as nf

WORDS = "word,a,b\neast,1,0\nfar east,90,1\nnorth,0,2\nfar north,1,80\n"
HALVES = np.random.default_rng(0).normal(size=(60, 9)).astype(np.float16)


@pytest.mark.parametrize(("metric", "wanted"), [("cosine", "1032"), ("dot", "1331")])
def test_neighbors(cli, device, metric, wanted):
    arguments = "neighbors", cli.write("words.csv", WORDS), "--metric", metric, "--device", device
    assert "".join(cli.table(*arguments, "--plot", "near.svg")["neighbor"]) == wanted


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "dot"])
def test_float16_counts_as_float32(cli, metric):
    found = cli.array("distances", cli.write("halves.npy", HALVES), "--metric", metric)
    np.testing.assert_array_equal(found, nf.distances(HALVES, metric=metric), strict=True)
    wide = cli.array("distances", "halves.npy", "--metric", metric, "--precision", "double")
    assert wide.dtype == cli.array("distances", "halves.npy").dtype == np.float64


@pytest.mark.parametrize("form", ["csv", "json", "npy"])
def test_centres_record_cosine(cli, device, form):
    table, centers = cli.write("halves.npy", HALVES), f"centers.{form}"
    flags = "--metric", "cosine", "--centers", centers, "--plot", "fit.svg", "--device", device
    labels = cli.array("kmeans", table, "-k", 5, *flags)
    np.testing.assert_array_equal(labels, nf.kmeans(HALVES, 5, metric="cosine").labels)
    assert "Cosine distance" in (cli.folder / "fit.svg").read_text()
    assert "measure: cosine" in cli("assign", table, centers).stderr
    np.testing.assert_array_equal(cli.array("assign", table, centers), labels)
    assert "the sum of 1 - cos" in cli("kmeans", table, "--init", centers).stderr
    assert "cannot be combined" in cli.error(
        "kmeans", table, "--init", centers, "--scale", status=2
    )


def test_errors(cli):
    words = cli.write("words.csv", WORDS + "nowhere,0,0\n")
    cosine = "--metric", "cosine"
    assert "words.csv: series 4 is all zeros" in cli.error("neighbors", words, *cosine)
    assert "words.csv: row 4 is all zeros" in cli.error("kmeans", words, "-k", 2, *cosine)
    assert "--radius does not apply" in cli.error(
        "distances", words, *cosine, "--radius", 1, status=2
    )
    assert "use --metric cosine" in cli.error("embed", words, "--metric", "dot", status=2)
    assert "--plot draws" in cli.error(
        "dtw", words, words, "--metric", "dot", "--plot", "p.svg", status=2
    )
    assert "dtw|euclidean|cosine" in cli.error("kmeans", words, "--metric", "", status=2)
    cli("kmeans", words, "-k", 2, "--scale", "--centers", "scaled.csv")
    assert "takes no --metric cosine" in cli.error("assign", words, "scaled.csv", *cosine)


def test_the_summary_claims_no_option_that_euclidean_ignores(cli):
    arguments = "neighbors", cli.write("words.csv", WORDS), "--metric", "euclidean"
    plain, opened = cli(*arguments), cli(*arguments, "--open-ends")
    assert opened.stdout == plain.stdout
    assert "--open-ends has no effect" in opened.stderr
    assert "open ends" not in opened.stderr
    assert "radius" not in cli(*arguments, "--radius", 1).stderr
