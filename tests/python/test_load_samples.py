"""The files in tests/samples, which hold the same few values in many ways."""

import gzip
import locale
import subprocess
from pathlib import Path

import numpy as np
import pytest

import nearfar as nf

SAMPLES = Path(__file__).parent.parent / "samples"
WALKS = [[0.5, -1234.25, 3], [1.5, 2, -3.5], [0.25, 7, 12000]]
RING = [[0, 0.5, 2.5, 3.75], [10.25, 0, 2, 3.25], [8.25, 8.75, 0, 1.25], [7, 7.5, 9.5, 0]]
OPTIONS = {
    "wide.csv": {"layout": "columns"},
    "long.csv": {"layout": "long"},
    "german_latin1.CSV": {"encoding": "latin1"},
    "shaped.txt": {"content": "table"},
}


def samples(*readers):
    paths = [path for reader in readers for path in sorted((SAMPLES / reader).iterdir())]
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


@samples("text", "npy", "ts", "arff")
def test_collections(path, tmp_path):
    options = OPTIONS.get(path.name, {})
    assert nf.load(path, **options).data.tolist() == WALKS
    if path.suffix != ".GZ":
        packed = tmp_path / f"{path.name}.gz"
        packed.write_bytes(gzip.compress(path.read_bytes()))
        assert nf.load(packed, **options).data.tolist() == WALKS


@samples("edges", "records")
def test_graphs(path):
    assert nf.shortest_paths(nf.load(path, content="graph")).distances.tolist() == RING


@samples("names")
def test_a_folder_with_names(path):
    read = nf.load(SAMPLES / "folder", names=path)
    assert (read.data.tolist(), read.names.tolist()) == (WALKS, ["ACGT", "TT", "GG"])


def test_git_has_left_the_line_ends_alone():
    assert b"\r\n" in (SAMPLES / "text/excel_windows.csv").read_bytes()
    assert b"\n" not in (SAMPLES / "text/old_mac.csv").read_bytes()


@pytest.mark.parametrize("name", ["Walks_TRAIN.tsv", "walks_test.txt"])
def test_labels_come_first_in_any_letter_case(name):
    assert nf.load(SAMPLES / "text" / name).labels.tolist() == ["1", "-1", "1"]


def test_a_name_in_small_letters_does_not_make_data_into_labels(tmp_path):
    np.savetxt(tmp_path / "x_train.csv", WALKS, delimiter=",")
    assert nf.load(tmp_path / "x_train.csv").data.tolist() == WALKS


@pytest.fixture
def turkish(tmp_path, monkeypatch):
    """A locale with a decimal comma, in which I is not the capital of i."""
    if not Path("/usr/share/i18n/locales/tr_TR").exists():
        pytest.skip("Debian's package locales is not installed")
    subprocess.run(["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", tmp_path / "tr"], check=True)
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    before = locale.setlocale(locale.LC_ALL)
    locale.setlocale(locale.LC_ALL, "tr")
    yield
    locale.setlocale(locale.LC_ALL, before)


@pytest.mark.usefixtures("turkish")
def test_the_locale_changes_nothing(tmp_path):
    assert locale.localeconv()["decimal_point"] == ","
    (tmp_path / "a.csv").write_bytes(b"ID,WIND,RAIN\np,0.1000000000000000055511151231257827,2\n")
    assert nf.load(tmp_path / "a.csv", columns="wind", layout="long").data.tolist() == [[0.1]]
    labels = nf.load(SAMPLES / "npy/float64.npy", label_column=0).labels
    assert labels.tolist() == ["0.5", "1.5", "0.25"]
