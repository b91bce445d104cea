""".npy, .ts, folders, names, gzip and standard input."""

import gzip
import io

import numpy as np
import pytest

VALUES = np.array([[1, 0, 1], [0, 0, 1]])
TS = (
    "# about\n@problemName T\n@univariate false\n@dimensions 2\n@equalLength false\n"
    "@classLabel true up down\n@data\n1,2,3:4,5,6:up\n1.5,2,?:3,-4,?:down\n"
)
STAMPED = (
    "@timeStamps true\n@data\n(0,1),(1,2),(5,3):(0,4),(1.0,5),(5,6)\n"
    "(9:00, 1.5), (9:01, 2) : (9:00,3),(9:01,-4)\n"
)
TS_SERIES = [[[1, 4], [2, 5], [3, 6]], [[1.5, 3], [2, -4]]]


def npy_bytes(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    "code", ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "e", "f", "d", "g"]
)
def test_npy_types(cli, order, code):
    dtype = np.dtype(order + code)
    values = (VALUES * {"b": 1, "u": 200, "i": -100, "f": -0.375}[dtype.kind]).astype(dtype)
    cli.assert_reads(cli.write("a.npy", values), values.astype(float))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("dtype", [np.int16, np.float64])
def test_npy_versions_in_fortran_order(cli, version, dtype):
    values = np.asfortranarray(np.arange(24, dtype=dtype).reshape(2, 4, 3) ** 2)
    cli.assert_reads(cli.write("a.npy", npy_bytes(values, version)), values)


def test_npy_shapes_and_table_options(cli):
    cli.assert_reads(cli.write("a.npy", np.arange(3.0)), [[0, 1, 2]])
    values = np.array([[1, 0.5, 2.5], [2, np.nan, 1], [-1, 4, 8]])
    cli.write("a.npy", values)
    picks = cli.table("sample", "a.npy", "--count", 2, "--label-column", 0, "--drop-missing")
    assert (picks["label"], picks["row"]) == (["1", "-1"], ["0", "2"])
    cli.write("rows.npy", values[::2].T.copy())
    np.testing.assert_array_equal(
        cli.array("distances", "rows.npy", "--layout", "columns"),
        cli.array("distances", "a.npy", "--drop-missing"),
    )


def test_a_mapped_npy(cli):
    values = np.random.default_rng(0).normal(size=(100_000, 1))
    cli.write("zero.npy", np.zeros((1, 1)))
    found = cli.array("distances", cli.write("a.npy", values), "zero.npy", "--cost", "absolute")
    np.testing.assert_array_equal(found, abs(values))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (npy_bytes(VALUES)[:-1], "is cut off: its header promises 48 bytes"),
        (npy_bytes(VALUES)[:40], "damaged .npy header"),
        (npy_bytes(VALUES) * 2, "more than one array"),
        (npy_bytes(VALUES).replace(b"(2, 3), }" + b" " * 20, b"(" + b"9" * 26 + b")}"), "shape"),
        (npy_bytes(VALUES).replace(b"NUMPY\1", b"NUMPY\4"), "version 4"),
        (npy_bytes(VALUES * 1j), "complex numbers"),
        (npy_bytes(VALUES.astype(object)), "pickled Python objects"),
        (npy_bytes(np.zeros(2, [("a", "f4")])), "holds records"),
        (npy_bytes(np.zeros((0, 3))), "is empty"),
        (npy_bytes(np.zeros((1, 1, 1, 1))), "4 dimensions"),
        (npy_bytes(np.array([[1e300]])), "value 0 is too large for float32"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_npy_errors(cli, content, said):
    error = cli.error("distances", cli.write("a.npy", content), "--precision", "single")
    assert "a.npy" in error
    assert said in error


def test_ts(cli):
    cli.assert_reads(cli.write("a.ts", TS), TS_SERIES)
    cli.assert_reads(cli.write("b", TS.upper().replace("\n", " \r\n")), TS_SERIES)
    cli.assert_reads(cli.write("c.ts", STAMPED), TS_SERIES)
    cli.assert_reads("a.ts", TS_SERIES[:1], "--drop-missing")
    assert cli.table("distances", "a.ts")["label"] == ["up", "down"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (TS.replace("5,6", "x,6"), "line 8, channel 1, position 1: 'x' is not a finite"),
        (TS.replace("5,6", "?,6"), "line 8, channel 1, position 1: the value is missing"),
        (TS.replace("5,6", "5"), "line 8: channel 1 has 2 samples, and channel 0 has 3"),
        (TS.replace(":4,5,6", ""), "line 8: the series has 1 channels, not 2"),
        (TS[:-3], "line 9: the label 'do' is not among"),
        (TS.replace("@equalLength false", "@equalLength true\n@seriesLength 4"), "all have 4"),
        (TS.replace("@data\n", ""), "line 7: '1,2,3:4,5,6:up' comes before @data"),
        ("Walks\n" + TS, "line 1: 'Walks' comes before @data, but is no tag or comment"),
        (TS.split("1,2,3", maxsplit=1)[0], "holds no series"),
        (STAMPED.replace("(5,6)", "(4,6)"), "channel 1, position 2: the time '4' is not that of"),
        (STAMPED.replace("(1,2)", "(0.0,2)"), "position 1: the time '0.0' is not later than"),
        (STAMPED.replace("(1,2)", "(1,2"), "position 1: '(1,2,(5,3):"),
        (STAMPED.replace(",(5,6)", ""), "line 3: channel 1 has 2 samples"),
        (STAMPED[:-3], "line 4, channel 1, position 1: '(9:01,-' should be (time,value)"),
    ],
    ids=lambda value: value[-25:],
)
def test_ts_errors(cli, content, said):
    assert said in cli.error("distances", cli.write("a.ts", content))


def test_a_folder_in_natural_order(cli):
    cli.write("in/s10.txt", "5\r\n6\r\n7")
    cli.write("in/s2.csv", "time,value\n0,1.5\n1,2.5\n")
    cli.write("in/s1.npy", np.float32([0.5, 1, 4]))
    cli.write("in/s03.txt", "8, 9, 10\n")
    cli.write("in/.hidden", "words")
    cli.write("in/deeper/s4.txt", "1\n")
    cli.assert_reads("in", [[0.5, 1, 4], [1.5, 2.5], [8, 9, 10], [5, 6, 7]])
    assert cli.table("distances", "in/")["name"] == ["s1.npy", "s2.csv", "s03.txt", "s10.txt"]


def test_a_folder_of_many_files_reports_its_first_fault(cli):
    series = [[[index, 1], [2, -index - 0.5], [0.5, 3]] for index in range(300)]
    for index, values in enumerate(series):
        cli.write(f"in/{index}.txt", "".join(f"{x} {y}\n" for x, y in values))
    cli.assert_reads("in", series, "--threads", 4)
    cli.write("in/7.txt", "1\n2\n")
    assert "0.txt has 2 and 7.txt has 1" in cli.error("distances", "in")
    for index in (140, 150, 299):
        cli.write(f"in/{index}.txt", "1\n2\nx\n")
    assert "in/140.txt, line 3, column 0: 'x'" in cli.error("distances", "in", "--threads", 4)


def test_one_series_is_needed(cli):
    assert "a.ts holds 2 series, but one" in cli.error("dtw", cli.write("a.ts", TS), "a.ts")
    assert "is a folder" in cli.error("dtw", ".", "a.ts")
    cli.write("one.ts", TS.rsplit("1.5", 1)[0])
    cli.write("one.csv", "time,x,y\n0,1,4\n1,2,5\n2,3,8\n")
    assert cli("dtw", "one.ts", "one.csv").stdout == "2\n"


@pytest.mark.parametrize("names", ["ACGT\r\nTT\r\nGG\r\n\r\n", ">1\nAC\nGT\n\n>2 x\nTT\n>3\nGG"])
def test_names_follow_their_rows(cli, names):
    cli.write("a.csv", "1,2,3\n4,NA,6\n7,8,9\n")
    cli.write("names", names)
    picks = cli.table("sample", "a.csv", "--count", 2, "--names", "names", "--drop-missing")
    assert picks["name"] == ["ACGT", "GG"]


@pytest.mark.parametrize(
    ("names", "said"),
    [
        ("a\n", "--names: names has 1 names, but a.npy has 2 series"),
        ("a\n\nb\n", "names, line 2: the name is missing"),
        (">a\n>b\nAC\n", "names, line 1: the record has no sequence"),
    ],
)
def test_names_errors(cli, names, said):
    cli.write("names", names)
    assert said in cli.error("distances", cli.write("a.npy", VALUES), "--names", "names")


@pytest.mark.parametrize("content", [b"1,0,1\n0,0,1\n", npy_bytes(VALUES)], ids=["text", "npy"])
def test_standard_input_and_gzip(cli, content):
    cli.assert_reads("-", VALUES, input=content)
    packed = gzip.compress(content[:7]) + gzip.compress(content[7:])
    said = cli.error("distances", cli.write("cut.gz", packed[:-5]))
    assert "cut.gz is a damaged gzip file: it is cut off" in said
    cli.assert_reads(cli.write("a.gz", packed), VALUES)
    cli.assert_reads("-", VALUES, input=packed)
    cli.assert_reads(cli.write("padded.gz", packed + bytes(100)), VALUES)
    assert "other data follows" in cli.error("distances", cli.write("a.gz", packed + b"1,1,1\n"))


@pytest.mark.parametrize("mapped", [False, True])
def test_channels_first(cli, mapped):
    values = np.random.default_rng(1).normal(size=(3, 2, 20_000 if mapped else 5))
    cli.write("a.npy", values)
    cli.write("b.npy", values.swapaxes(1, 2).copy())
    assert "give --channels-first if" in cli.error("distances", "a.npy")
    found = cli.array("distances", "a.npy", "--channels-first", "--radius", 1)
    np.testing.assert_array_equal(found, cli.array("distances", "b.npy", "--radius", 1))
    for name, series in ("query.npy", values[0, :, 2:5]), ("series.npy", values[0]):
        cli.write(name, series)
    assert "give --channels-first if" in cli.error("search", "query.npy", "series.npy")
    assert cli.table("search", "query.npy", "series.npy", "--channels-first")["position"] == ["2"]


def test_a_series_with_a_row_for_each_channel(cli):
    cli.write("a.csv", "0,1,0,0\n5,5,7,5\n")
    cli.write("b.csv", "0,0,1,0\n5,5,5,7\n")
    assert "a.csv would have 4 channels of 2 samples" in cli.error("dtw", "a.csv", "b.csv")
    assert float(cli("dtw", "a.csv", "b.csv", "--channels-first").stdout) == 2
    assert float(cli("dtw", "a.csv", "b.csv", "--no-channels-first").stdout) == pytest.approx(
        10**0.5
    )


@pytest.mark.parametrize("order", "CF")
def test_padding_with_channels(cli, order):
    values = np.array([[[1, 4], [2, 5], [3, 6]], [[1.5, 3], [2, -4], [np.nan] * 2]], order=order)
    cli.assert_reads(cli.write("a.npy", values), TS_SERIES)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ('{"box":[0.5,1.5,2.5],"end":true}', "JSON"),
        ("[[1, 2], [3, 4]]", "JSON"),
        ("[1.5, 2, 3, 4]", "JSON"),
        ('<?xml version="1.0"?>\n<graphml>\n<node id="1"/>', "GraphML"),
        ("*Vertices 3\n*Edges\n1 2\n2 3\n", "a Pajek network"),
        ("graph [\n  node [ id 1 ]\n]\n", "GML"),
        (">read 1\nACGTACGT\n", "FASTA"),
        ("@read 1\nACGT\n+\n1111\n", "FASTQ"),
        (b"PAR1\x15\0\x15", "Parquet"),
        (b"\x89HDF\r\n\x1a\n\0\0", "HDF5"),
        (b"\x8bPOD\r\n\x1a\n\0\0", "POD5"),
    ],
    ids=lambda value: value[:8] if isinstance(value, str) else "",
)
def test_foreign_formats_are_named(cli, content, name):
    cli.write("a", content)
    for job in "distances", "pca -k 1", "paths", "search --query-at 0 --length 2":
        assert f"a is {name}" in cli.error(*job.split(), "a")


@pytest.mark.parametrize("header", ["PAR1,PAR2,x", "[a],[b],[c]", ">50,<50,x", "graph,b,c"])
def test_a_heading_is_no_signature(cli, header):
    cli.assert_reads(cli.write("a.csv", f"{header}\n1,0,1\n0,0,1\n"), VALUES)


@pytest.mark.parametrize("suffix", ["csv", "npy"])
def test_centres_with_notes_are_an_input_like_any(cli, suffix):
    cli.write("a.csv", "a,b\n1,10\n3,30\n")
    cli("kmeans", "a.csv", "-k", 1, "--scale", "--centers", f"c.{suffix}")
    cli.assert_reads(f"c.{suffix}", [[2, 20]])


def test_series_in_single_rows_are_matched_by_name(cli):
    cli.write("a.csv", "a,b,c\n1.5,2,9\n")
    cli.write("b.csv", "c,b,a\n9,2,1.5\n")
    assert cli("dtw", "a.csv", "b.csv").stdout == "0\n"
