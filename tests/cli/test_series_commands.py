"""nearfar embed, and kmeans and assign under --metric dtw."""

import json

import numpy as np
import pytest

import nearfar as nf

RNG = np.random.default_rng(0)
WALKS = RNG.normal(size=(30, 12, 2)).cumsum(axis=1)
COLLECTIONS = {
    "plain": list(WALKS[..., 0]),
    "channels": list(WALKS),
    "ragged": [walk[: 5 + at % 8, 0] for at, walk in enumerate(WALKS)],
    "ragged channels": [walk[: 5 + at % 8] for at, walk in enumerate(WALKS)],
}
LABELS = [f"kind{at % 3}" for at in range(len(WALKS))]
NAMES = [f"walk{at}" for at in range(len(WALKS))]


def write(cli, series):
    """The arguments that read the series, with their labels and names."""
    lines = [
        ":".join([*(",".join(map(repr, c.tolist())) for c in x.reshape(len(x), -1).T), label])
        for x, label in zip(series, LABELS, strict=True)
    ]
    text = "\n".join(["@classLabel true kind0 kind1 kind2", "@data", *lines, ""])
    return cli.write("walks.ts", text), "--names", cli.write("names.txt", "\n".join(NAMES))


@pytest.mark.parametrize("kind", COLLECTIONS)
def test_embed_gives_the_librarys_map_with_names(cli, kind, device):
    flags = "--dims", 3, "--neighbors", 6, "--clusters", 4, "--seed", 5, "--radius", 2
    table = cli.table("embed", *write(cli, COLLECTIONS[kind]), *flags, "--device", device)
    options = {"dims": 3, "neighbors": 6, "clusters": 4, "seed": 5, "radius": 2}
    wanted = nf.embed(COLLECTIONS[kind], device=device, **options)
    assert list(table) == ["dim0", "dim1", "dim2", "cluster", "name", "label"]
    found = np.float64([table[f"dim{at}"] for at in range(3)]).T
    np.testing.assert_allclose(found, wanted.coordinates, atol=1e-9)
    assert list(map(int, table["cluster"])) == wanted.labels.tolist()
    assert (table["name"], table["label"]) == (NAMES, LABELS)


def test_embed_in_other_formats_and_with_landmarks(cli):
    X = np.float32(WALKS[..., 0])
    wanted = nf.embed(X, landmarks=12, clusters=2)
    line = "embed", cli.write("a.npy", X), "--landmarks", 12
    np.testing.assert_allclose(cli.array(*line), wanted.coordinates, atol=1e-5, strict=True)
    both = cli.array(*line, "--clusters", 2)
    np.testing.assert_allclose(both, np.c_[wanted.coordinates, wanted.labels], atol=1e-5)
    assert "landmarks: 12\n" in cli(*line, "--clusters", 2, "-o", "a.json").stderr
    assert list(json.loads((cli.folder / "a.json").read_text())) == [
        "coordinates",
        "columns",
        "cluster",
    ]


@pytest.mark.parametrize("kind", COLLECTIONS)
def test_dtw_centres_make_a_round_trip(cli, kind, device):
    source = *write(cli, COLLECTIONS[kind]), "--metric", "dtw", "--radius", 3, "--device", device
    wanted = nf.kmeans(COLLECTIONS[kind], 4, metric="dtw", radius=3, seed=2, n_init=2, passes=3)
    for name in ["c.csv", "c.tsv"] + ["c.npy"] * ("ragged" not in kind):
        flags = "-k", 4, "--seed", 2, "--n-init", 2, "--passes", 3, "--centers", name
        table = cli.table("kmeans", *source, *flags)
        assert table == {"cluster": list(map(str, wanted.labels)), "name": NAMES, "label": LABELS}
        assert cli.table("assign", source[0], name, *source[1:]) == table
        written = (cli.folder / name).read_bytes()
        if name != "c.npy":
            assert cli.table("assign", source[0], "-", *source[1:], input=written) == table
        again = "--init", name, "--max-iter", 0, "--centers", f"again-{name}"
        done = cli("kmeans", *source, *again)
        assert f"inertia: {wanted.inertia!r}\n" in done.stderr
        assert "warning" not in done.stderr
        assert (cli.folder / f"again-{name}").read_bytes() == written
    if "ragged" not in kind:
        np.testing.assert_array_equal(np.load(cli.folder / "c.npy"), wanted.centers)


def test_centres_of_several_lengths_are_written_long(cli):
    rows = cli.write("a.csv", "0,0,2\n9,9,9\n")
    start = cli.write("start.ts", "@data\n0,2\n9\n")
    line = "kmeans", rows, "--metric", "dtw", "--init", start, "-o", "l.csv", "--centers"
    assert cli(*line, "c.csv").stdout == ""
    assert (cli.folder / "c.csv").read_text().startswith("id,time,channel0\n0,0,0\n0,1,2\n1,0,9\n#")
    assert cli.table("assign", rows, "c.csv", "--metric", "dtw")["cluster"] == ["0", "1"]
    assert "which a .npy file cannot hold" in cli.error(*line, "c.npy")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("embed a.npy --open-ends", 2, "not symmetric"),
        ("embed a.npy --dims 0", 2, "--dims must be a whole number of 1 or more"),
        ("embed a.npy --neighbors 30", 1, "--neighbors"),
        ("embed a.npy --clusters 31", 1, "--clusters"),
        ("embed a.npy --landmarks 1", 1, "--landmarks"),
        ("kmeans a.npy -k 2 --radius 1", 2, "--radius needs --metric dtw"),
        ("assign a.npy a.npy --normalize z", 2, "--normalize needs --metric dtw"),
        ("kmeans a.npy -k 2 --metric dtw --scale", 2, "use --normalize z"),
        ("kmeans a.npy -k 2 --metric dtw --refine", 2, "--refine needs means"),
        ("kmeans a.npy -k 31 --metric dtw", 1, "-k is 31, but a.npy has only 30 series"),
        ("kmeans a.npy -k 3 --metric dtw --init a.npy", 1, "--init has 30 series, but -k is 3"),
        ("assign a.npy b.npy --metric dtw", 1, "b.npy has 2 channels, but a.npy has 1"),
    ],
)
def test_faults_are_named(cli, line, status, message):
    cli.write("a.npy", WALKS[..., 0])
    cli.write("b.npy", WALKS)
    assert message in cli.error(*line.split(), status=status)


def test_a_metric_with_parameters(cli):
    cli.write("x.txt", "1\n2\n2\n5\n")
    cli.write("y.txt", "1\n2\n4\n")
    line = "dtw", "x.txt", "y.txt", "--metric"
    done = cli(*line, "msm:c=0.5")
    assert done.stdout.split()[-1] == "1.5"
    assert "measure: msm, c=0.5, no band" in done.stderr
    assert cli(*line, "msm").stdout.split()[-1] == "2"
    for metric, said in (
        ("msm:c=-1", "0 or more"),
        ("msm:c", "0 or more"),
        ("dtw:c=1", "no parameter"),
    ):
        assert said in cli.error(*line, metric, status=2)
