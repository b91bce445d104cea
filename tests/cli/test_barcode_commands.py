"""nearfar barcodes, and nearfar demux."""

import io
import os
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import nearfar as nf
from barcode_support import LEVELS, MODEL_TEXT

MODEL = ("--pore-model", "pore.txt")
KIT = nf.barcodes.design(12, 24, pore_model=LEVELS, rounds=3)
FROM_PIP = {**os.environ, "NEARFAR_INTERPRETER": sys.executable}


@pytest.fixture(autouse=True)
def files(cli):
    cli.write("pore.txt", MODEL_TEXT)
    cli.write("kit.fasta", KIT.fasta)


def assert_is_frame(text, result, peer):
    pandas = peer("pandas")
    found = pandas.read_csv(io.StringIO(text), dtype={"reason": str, "broken": str})
    found = found.fillna({"start": -1, "end": -1, "reason": "", "broken": ""})
    pandas.testing.assert_frame_equal(found, result.to_frame(), check_dtype=False)


def test_design_writes_what_python_gives(cli, peer):
    outputs = ("--plate", "plate.csv", "--arrangement", "kit.toml")
    options = ("--count", 100, "--length", 24, "--keep", "kit.fasta", "--rounds", 2, "--seed", 5)
    done = cli("barcodes", "design", *options, "--gc", "0.3-0.7", *MODEL, *outputs)
    kit = nf.barcodes.design(100, 24, pore_model=LEVELS, keep=KIT, rounds=2, seed=5, gc=(0.3, 0.7))
    assert done.stdout == kit.fasta
    assert (cli.folder / "kit.toml").read_text() == kit.arrangement
    assert_is_frame(plate := (cli.folder / "plate.csv").read_text(), kit, peer)
    assert [row[:5] for row in plate.splitlines()[96:98]] == ["1,H12", "2,A1,"]


def test_a_kit_is_written_as_its_name_says(cli):
    options = ("barcodes", "design", "--count", 4, "--length", 12, "--rounds", 1, *MODEL)
    cli(*options, "-o", "new.csv", "--plate", "plate.csv")
    assert (cli.folder / "new.csv").read_text() == (cli.folder / "plate.csv").read_text()
    assert cli(*options, "--keep", "new.csv").stdout == cli(*options).stdout
    assert "holds no text" in cli.error(*options, "-o", "new.npy", status=2)


@pytest.mark.parametrize("name", ["new.json", "new.tsv", "new.parquet"])
def test_a_written_kit_reads_back(cli, peer, name):
    if name.endswith("parquet"):
        peer("pyarrow")
    cli.write("old.fasta", '>é"\\1\nACGTCAGTCAGT\n')
    options = ("barcodes", "design", "--count", 4, "--length", 12, "--rounds", 1, *MODEL)
    first = (*options, "--keep", "old.fasta", "--flanks", "rapid")
    cli(*first, "-o", name, env=FROM_PIP)
    fasta = cli(*first).stdout
    assert cli(*options, "--keep", name, env=FROM_PIP).stdout == fasta
    assert nf.barcodes.load_kit(cli.folder / name).fasta == fasta


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('{"barcode": ["ACGTAC", "TTGA', "is cut off"),
        ('{"BC01": "ACGTAC"}', 'needs "barcode"'),
        ('[{"barcode": "ACGTAC"}]', 'needs "barcode"'),
        ('{"barcode": ["ACGTAC"], "Names": ["a", "b"]}', "of one length"),
        ('{"barcode": ["ACGTAC", 7]}', "lists of texts"),
        ('{"barcode": ["ACGTAC"], "name": ["a", "b"]}', "of one length"),
        ('{"barcode": ["ACGTAC",\n"ACXTAC"]}', "line 2: 'ACXTAC' is not made of"),
    ],
)
def test_json_that_is_no_kit(cli, text, error):
    assert error in cli.error("barcodes", "check", cli.write("kit.json", text), *MODEL)


def test_a_failed_design_names_its_flag_and_writes_nothing(cli):
    options = ("barcodes", "design", "--count", 300, "--length", 6, *MODEL)
    said = cli.error(*options, "--min-edit", 3, "-o", "kit.fasta", "--plate", "plate.csv")
    assert "of 300 barcodes of 6 bases: --min-edit 3 binds" in said
    assert "would overwrite" in cli.error(*options, "-o", "pore.txt", status=2)
    assert sorted(os.listdir(cli.folder)) == ["kit.fasta", "pore.txt"]
    assert (cli.folder / "kit.fasta").read_text() == KIT.fasta


def test_check(cli, peer):
    cli.write("poor.fasta", KIT.fasta + f">a<b\n{KIT.sequences[0][:-4]}GGGG\n")
    done = cli("barcodes", "check", "poor.fasta", *MODEL, "--reads", 500, "--plot", "kit.svg")
    review = nf.barcodes.check(cli.folder / "poor.fasta", pore_model=LEVELS, reads=500)
    assert_is_frame(done.stdout, review, peer)
    assert "close in signal: BC01 and a<b" in done.stderr
    assert "--max-run is broken by 1 barcode\n" in done.stderr
    assert "a<b" in ElementTree.parse(cli.folder / "kit.svg").getroot().itertext()


def simulate(cli, name, **options):
    shares = ("--foreign", 0.1, "--blank", 0.1, "--insert", 200, "--truth", "truth.csv")
    cli("barcodes", "simulate", "kit.fasta", *MODEL, "--reads", 80, *shares, "-o", name, **options)
    shares = {"foreign": 0.1, "blank": 0.1, "insert": 200}
    return nf.barcodes.simulate(KIT, 80, pore_model=LEVELS, **shares)


def test_the_stand_alone_command_sorts_an_array(cli, peer):
    made = simulate(cli, "reads.npy")
    assert_is_frame((cli.folder / "truth.csv").read_text(), made, peer)
    outputs = ("--counts", "counts.csv", "--plot", "reads.svg")
    done = cli("demux", "reads.npy", "--kit", "kit.fasta", *MODEL, *outputs)
    calls = nf.barcodes.demux(made.signals, KIT, pore_model=LEVELS)
    assert_is_frame(done.stdout, calls, peer)
    counts = np.loadtxt(cli.folder / "counts.csv", int, delimiter=",", skiprows=1, usecols=1)
    assert counts.tolist() == calls.counts.tolist()
    assert f"{counts[2]}  BC03\n" in done.stderr
    assert f"{counts.sum()} of 80 reads" in done.stderr
    assert "BC12" in ElementTree.parse(cli.folder / "reads.svg").getroot().itertext()
    cli.write("other.txt", "ACGTTGCAACGTTGCAACGTTGCA\n")
    assert "few reads have" in cli("demux", "reads.npy", "--kit", "other.txt", *MODEL).stderr


def test_the_stand_alone_command_names_the_format_and_the_remedy(cli):
    remedy = "which needs the command of `pip install 'nearfar[nanopore]'`"
    cli.write("a.pod5", b"\x8bPOD\r\n\x1a\n\0")
    assert f"a.pod5 is POD5, {remedy}" in cli.error("demux", "a.pod5", "--kit", "kit.fasta", *MODEL)
    making = ("barcodes", "simulate", "kit.fasta", *MODEL, "--reads", 1)
    assert f"b.blow5 is BLOW5, {remedy}" in cli.error(*making, "-o", "b.blow5")


@pytest.mark.parametrize("name", ["reads.pod5", "reads.blow5"])
def test_raw_files(cli, peer, name):
    peer("pod5"), peer("pyslow5")
    made = simulate(cli, name, env=FROM_PIP)
    cli.write(f"cut-{name}", (cli.folder / name).read_bytes()[:30])
    done = cli("demux", ".", "--kit", "kit.fasta", *MODEL, env=FROM_PIP)
    assert f"warning: cut-{name} is damaged" in done.stderr
    truth = (cli.folder / "truth.csv").read_text().splitlines()
    rows = zip(done.stdout.splitlines(), truth, strict=True)
    assert sum(row.split(",")[:2] == wanted.split(",")[:2] for row, wanted in rows) > 78
    assert (made.barcodes >= 0).sum() > 50


def test_a_missing_package_is_named(cli):
    cli.write("hidden/pyslow5.py", "raise ModuleNotFoundError")
    hiding = FROM_PIP | {"PYTHONPATH": f"{cli.folder / 'hidden'}:{FROM_PIP['PYTHONPATH']}"}
    making = ("barcodes", "simulate", "kit.fasta", *MODEL, "--reads", 500, "-o", "b.blow5")
    sorting = ("demux", cli.write("a.blow5", b""), "--kit", "kit.fasta", *MODEL)
    for command in making, sorting:
        said = cli.error(*command, env=hiding)
        assert "BLOW5 needs pyslow5: pip install 'nearfar[nanopore]'" in said
    assert not (cli.folder / "b.blow5").exists()


def test_pack(cli):
    cli.write("line.npy", np.array([[1.0], [0], [2], [3], [4]]))
    options = ("sample", "line.npy", "--threshold", 2, "--rule", "pack")
    assert cli.table(*options)["index"] == ["1", "2", "4"]
    assert cli.table(*options, "--start", 0)["index"][0] == "0"


def test_the_help_of_demux_lists_the_formats_that_it_writes(cli):
    (line,) = (line for line in cli("demux", "--help").stdout.splitlines() if "--output" in line)
    assert "write .csv or .tsv," in line
    arguments = "demux", "reads.npy", "--kit", "kit.fasta", *MODEL, "-o", "calls.json"
    assert "must end in .csv or .tsv" in cli(*arguments, status=2).stderr
