"""Past a limit, a file is refused in bounded memory; and a cut one is an error."""

import gzip
import resource
import subprocess
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parent.parent / "samples"
MEGABYTE = 10**6


def refusal(cli, *arguments, megabytes=100, **options):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * MEGABYTE,) * 2)

    line = [*arguments, "--device", "cpu", "--threads", 1]
    return cli.error(*line, preexec_fn=limit_memory, **options)


def test_a_line_without_end(cli):
    with (
        Path("/dev/zero").open("rb") as zeros,
        subprocess.Popen(["tr", "\\0", "7"], stdin=zeros, stdout=subprocess.PIPE) as digits,
    ):
        said = refusal(cli, "distances", "-", stdin=digits.stdout, megabytes=500)
        digits.kill()
    assert "standard input has a line of over 256.0 MB" in said


def test_endless_binary_input(cli):
    assert "neither text nor a .npy file" in refusal(cli, "distances", "/dev/zero")


@pytest.mark.parametrize("rows_before", [0, 600])
def test_too_many_columns(cli, rows_before):
    cli.write("a.csv", "1.5,2.5\n" * rows_before + "1," * 2**24 + "1\n")
    said = refusal(cli, "distances", "a.csv")
    assert f"line {rows_before + 1}: the row has over 16777216 cells" in said


def test_gzip_that_unpacks_to_far_more(cli):
    cli.write("a.gz", gzip.compress(b"0,0\n" * MEGABYTE) * 2500)
    assert "unpacks to over 100 times" in refusal(cli, "distances", "a.gz", megabytes=500)


@pytest.mark.parametrize(
    "content",
    [
        "1," * 50_000 + "1\n" + "1\n" * 50_000,
        "1,1\n" * 50_000 + "1," * 50_000 + "1\n",
        "@attribute a real\n" * 5000 + "@data\n" + "{}\n" * 100_000,
    ],
    ids=["long row first", "long row last", "sparse ARFF"],
)
def test_rows_that_would_be_filled_up_to_far_more(cli, content):
    said = refusal(cli, "distances", cli.write("a", content))
    assert "over 100 cells for each byte" in said


def npy_claiming(shape):
    header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header + bytes(8)


@pytest.mark.parametrize(
    ("command", "content", "said"),
    [
        ("distances", npy_claiming((2**32, 2**32)), "is cut off"),
        ("distances", npy_claiming((2**53, 2**8, 1)), "is cut off"),
        (
            "search --query-at 0 --length 4 --no-channels-first",
            npy_claiming((2, 2**40)),
            "impossible shape",
        ),
        ("distances", "@dimensions 9000000000\n@data\n1,2\n", "not 9000000000"),
        ("pca -k 1", "4294967296 4294967296\n1 2 3\n", "but holds 3 values"),
        ("paths", "p sp 2000000000 1\na 1 2 3\n", "claims 2000000000 nodes"),
        (
            "paths",
            "%%MatrixMarket matrix array real general\n2000000000 2000000000\n1\n",
            "cut off",
        ),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "npy",
)
def test_claimed_sizes_get_no_memory(cli, command, content, said):
    assert said in refusal(cli, *command.split(), cli.write("a", content))


@pytest.mark.parametrize(
    "name",
    [
        "text/packed.csv.GZ",
        "text/unicode_text.txt",
        "text/excel_windows.csv",
        "npy/float64.npy",
        "ts/plain.ts",
        "ts/stamped.ts",
        "arff/flat.arff",
        "arff/sparse.arff",
        "arff/relational.arff",
        "records/ring.mtx",
        "records/ring.GR",
    ],
)
def test_a_file_that_is_cut_within_a_row(cli, name):
    content = (SAMPLES / name).read_bytes()
    cli.write("a", content[: -18 if name == "text/unicode_text.txt" else -9])
    said = cli.error("paths" if name.startswith("records") else "distances", "a")
    assert "cut off" in said or "should be (time,value)" in said
