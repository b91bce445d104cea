"""Delimited text, as people save it."""

import numpy as np
import pytest

SERIES = [[0.5, -1234.25, 3], [1.5, 2, -3.5], [0.25, 7, 12000]]
PLAIN = "0.5,-1234.25,3\n1.5,2,-3.5\n0.25,7,12000\n"
LINES = PLAIN.splitlines()
HEADED = "a,b,c\n" + PLAIN
EUROPEAN = PLAIN.replace(",", ";").replace(".", ",")


def prefixed(*cells):
    return "".join(f"{cell}{line}\n" for cell, line in zip(cells, LINES, strict=True))


SAME = {
    "plain": PLAIN,
    "header": HEADED,
    "no final line end": PLAIN.strip(),
    "CRLF": HEADED.replace("\n", "\r\n"),
    "CR": HEADED.replace("\n", "\r"),
    "BOM": PLAIN.encode("utf-8-sig"),
    "UTF-16": HEADED.encode("utf-16"),
    "UTF-16 big-endian": b"\xfe\xff" + PLAIN.encode("utf-16-be"),
    "UTF-32": HEADED.encode("utf-32"),
    "tabs": HEADED.replace(",", "\t"),
    "bars": HEADED.replace(",", "|"),
    "blanks": "  " + HEADED.replace(",", " \t ").replace("\n", "  \n "),
    "padding": HEADED.replace(",", " ,\t"),
    "semicolons": HEADED.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "decimal commas and blanks": EUROPEAN.replace(";", " "),
    "decimal commas in quotes": "".join(
        '"' + line.replace(";", '","') + '"\n' for line in EUROPEAN.splitlines()
    ),
    "thousands commas": PLAIN.replace("-1234.25", '"-1,234.25"').replace("12000", '"12,000"'),
    "thousands points": EUROPEAN.replace("1234", "1.234").replace("12000", "12.000"),
    "thousands spaces": EUROPEAN.replace("1234", "1\u202f234").replace("12000", "12 000"),
    "signs and exponents": "+.5,\u22121234.25,3.\n15E-1,2e+00,-3.5\n0.25,7,1.2D4\n",
    "trailing separators": HEADED.replace("\n", ",\n"),
    "empty first column": prefixed(",", ",", ","),
    "empty rows": "\n" + HEADED.replace("\n", "\n,,\n \n"),
    "comments": "# made today\n" + PLAIN.replace("\n", "\n#1,2,3\n"),
    "title": "Walks of 2024\n\n" + HEADED,
    "title without header": "Walks of the second try\n" + PLAIN,
    "title over blanks": "Run 5 of the 12\n" + PLAIN.replace(",", " "),
    "export details": "Rate,100\nBy,me\n" + HEADED,
    "Excel's first line": "sep=;\n" + EUROPEAN,
    "units": "a,b,c\nmm,mm,s\n" + PLAIN,
    "pandas": ",0,1,2\n" + prefixed("0,", "1,", "2,"),
    "pandas without index": "0,1,2\n0.5,-1234.25,3.0\n1.5,2.0,-3.5\n0.25,7.0,12000.0\n",
    "R write.csv": '"","V1","V2","V3"\n' + prefixed('"1",', '"2",', '"3",'),
    "R write.table": ('"V1","V2","V3"\n' + prefixed('"1",', '"2",', '"3",')).replace(",", " "),
    "NumPy's header": "# id,a,b,c\n" + prefixed("7,", "8,", "9,"),
    "label over numbers": "Label,0,1,2\n" + prefixed("1,", "1,", "2,"),
    "names": prefixed('"#1",', '"b, ""x""\ny",', "1 Jan 2024,"),
}


@pytest.mark.parametrize("name", SAME)
def test_ordinary_files_read_alike(cli, name):
    cli.assert_reads(cli.write("a.csv", SAME[name]), SERIES)


@pytest.mark.parametrize(
    ("content", "options", "said"),
    [
        ("", "", "a.csv is empty"),
        ("a,b\n", "", "a.csv holds no numbers"),
        (b"\x89ABC\0\0\0", "", "neither text nor a .npy file"),
        (b"PK\3\4\x14\0", "", "zip archive"),
        (HEADED.replace("7", "seven"), "", "a.csv, line 4, column 1 (b): 'seven' is not a number"),
        (PLAIN.replace("-1234.25", "x"), "", "line 1, column 1: 'x' is not a number; if the line"),
        ("a,b\n1,5%\n2,6%\n", "", "line 2, column 1 (b): '5%' is not a number"),
        ("(1.5)\n2\n3\n", "", "line 1, column 0: '(1.5)' is not a number"),
        (HEADED.replace("7", "NA"), "", "line 4, column 1 (b): the value is missing; --drop-m"),
        ("#N/A,1,2\n3,4,5\n", "", "line 1, column 0: the value is missing"),
        ("n,v\np,\nq,2\nr,3\n", "", "line 2, column 1 (v): the value is missing"),
        (HEADED.replace("7", "-inf"), "", "line 4, column 1 (b): the value is infinite"),
        (HEADED.replace("7", "1e39"), "--precision single", "too large for float32"),
        (HEADED.replace("7", "7,8"), "", "line 4: the row has 4 cells, but the header has 3"),
        (HEADED.replace("7", '"7'), "", "line 4, column 1 (b): '\"7' opens a quote that never"),
        (PLAIN[:-7], "", "line 3: the last row is short and has no line end"),
        ("1,234\t2,345\n3,456\t4,567\n", "", "line 2: the mark in '4,567' may be a decimal mark"),
        ("v\n1,5\n2,5\n", "", 'give --separator "," for the first, or --separator blanks'),
        ("1.5;2.5\n3.5;4,5\n", "", "line 2, column 1: '4,5' has another decimal mark"),
        ("land,2001,2002,2003\np,5,3,9\nq,4,8,1\n", "", "give --header or --no-header"),
        (HEADED, "--no-header", "line 1, column 0: 'a' is not a number"),
        ("time my value\n0 1.5\n1 2.5\n", "", "line 1: the header has 3 cells"),
        (prefixed("1,", "2,", "1,"), "", "first column holds a few whole numbers"),
        ("0.5,1.5,1\n2.5,3.5,2\n1.5,0.5,1\n", "", "give --label-column -1 to set it aside"),
        (prefixed("0,", "1,", "2,"), "", "first column numbers the rows"),
        ("Time (s),a,b\n0,1,2\n1,3,4\n", "", "has times in column 0 (Time (s))"),
        ("2024-01-01,1,2\n2024-01-02,3,4\n", "", "give --layout columns or --layout long if"),
        ("date,v\n2024-01-01,x\n2024-01-02,1\n2024-01-03,2\n", "--layout columns", "line 2, col"),
        ("date,v\n2024-01-01,1\n2024-01-02,2\nTotal,3\n", "--layout columns", "or a total below"),
        (HEADED, "--columns a,d", "--columns: a.csv has no column 'd'; it has columns 0 to 2"),
        (HEADED, "--label-column 3", "--label-column: a.csv has no column '3'"),
        (HEADED, "--ignore-columns 0-2", "no column of numbers left"),
        ("1,2,3,9\n1,2,8\n", "--label-column -1", "line 2: the row ends before column 3"),
        ("a,b\n1,NA\nNA,2\n", "--drop-missing", "leaves none"),
        (HEADED, "--layout long", "--layout long needs --id-column"),
        ("id,time,v\np,1,1\np,1,2\n", "--layout long", "line 3, column 1 (time): the series 'p'"),
        ("id,label,v\np,a,1\np,b,2\n", "--layout long", "another label"),
        ("id,date,v\np,01/02/2024,1\n", "--layout long", "'01/02/2024' is neither a number nor"),
    ],
)
def test_errors_name_the_place_and_the_option(cli, content, options, said):
    assert said in cli.error("distances", cli.write("a.csv", content), *options.split())


@pytest.mark.parametrize(
    ("content", "options", "series"),
    [
        ("1,234\t2,345\n", "--decimal ,", [[1.234, 2.345]]),
        ("1,234\t2,345\n", "--decimal .", [[1234, 2345]]),
        ("v\n1,5\n2,5\n", "--separator blanks --layout rows", [[1.5], [2.5]]),
        ("1,5\n2,05\n3\n", "--layout rows", [[1.5], [2.05], [3]]),
        ("1:2\n3:4\n", "--separator :", [[1, 2], [3, 4]]),
        (PLAIN, "--header", SERIES[1:]),
        ("0,1,2\n0.5,1.5,2.5\n", "--no-header", [[0, 1, 2], [0.5, 1.5, 2.5]]),
        ("1,2,3\n4,NaN,?\n5,6,\n7,8,9,10\n", "", [[1, 2, 3], [4], [5, 6], [7, 8, 9, 10]]),
        ("1,2,3\n" * 600 + "4,5,6,7\n", "", [[1, 2, 3]] * 600 + [[4, 5, 6, 7]]),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_options_and_ragged_rows(cli, content, options, series):
    cli.assert_reads(cli.write("a.csv", content), series, *options.split())


@pytest.mark.parametrize(
    ("content", "options", "same_as"),
    [
        (HEADED, "--columns A,-1", "0.5 3\n1.5 -3.5\n0.25 12000\n"),
        (HEADED, "--columns 0-2 --ignore-columns b", "0.5 3\n1.5 -3.5\n0.25 12000\n"),
        (HEADED, "--columns b-c", "-1234.25 3\n2 -3.5\n7 12000\n"),
        ("year,a\n1,2\n3,5\n", "--columns year,a", "1 2\n3 5\n"),
        (prefixed("1,", "2,", "1,"), "--label-column 0", PLAIN),
        (
            prefixed("1,", "2,", "1,"),
            "--label-column none",
            "w,a,b,c\n" + prefixed(*["1,", "2,", "1,"]),
        ),
        ("time,a,b\n0,1,4\n1,2,5\n2,3,\n", "--layout columns", "1 2 3\n4 5\n"),
        ("time,a,b\n0,1,4\n1,NA,5\n2,3,7\n", "--layout columns --drop-missing", "1 3\n4 7\n"),
        (
            "k,t,v\n2,10,5\n1,1,7\n2,9,6\n",
            "--layout long --id-column k --time-column t",
            "6 5\n7\n",
        ),
        (
            "id,time,v\np,2024-03-01T01:00+02:00,1\np,2024-02-29 23:30:00.5Z,3\n"
            "p,2024-02-29 23:30:00.25,2\nq,2024-01-01,9\n",
            "--layout long",
            "1 2 3\n9\n",
        ),
    ],
)
def test_columns_and_layouts(cli, content, options, same_as):
    found = cli.array("distances", cli.write("a.csv", content), *options.split())
    np.testing.assert_array_equal(found, cli.array("distances", cli.write("b.csv", same_as)))


def test_the_summary_says_what_was_read(cli):
    cli.write("a.csv", "Title\nid,note,x,y,label\n7,p,1,2,a\n8,q,NA,3,b\n9,r,4,5,b\n")
    done = cli("sample", "a.csv", "--count", 2, "--drop-missing")
    assert done.stderr.splitlines()[0] == (
        "a.csv: 2 series of 2 samples, float64; columns x, y; labels from column label; "
        "set aside id, note; header; lines skipped above the data: 1; "
        "rows dropped for missing cells: 1"
    )
    assert done.stdout.splitlines()[0] == "index,distance,name,label,row,note"
    assert done.stdout.splitlines()[2].endswith(",9,b,2,r")


def test_ucr_files_have_labels_first(cli):
    cli.write("A_TRAIN.txt", "  1.0e+00  0.5  0.5\n -1.0e+00  5.5  5.5\n")
    cli.write("A_TEST.tsv", "-1\t5.1\tNaN\n1\t5.2\t5.3\n")
    done = cli("neighbors", "A_TEST.tsv", "A_TRAIN.txt")
    assert done.stdout.splitlines()[1].endswith(",-1,-1")
    assert "1-NN error: 1 of 2" in done.stderr
    assert "give --label-column 0 or" in cli.error("distances", cli.write("X_TEST.csv", PLAIN))
    cli.assert_reads("X_TEST.csv", SERIES, "--label-column", "none")


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("utf-8", "café €"),
        ("utf-16", "Łódź"),
        ("cp1252", "café €"),
        ("cp1250", "Łódź"),
        ("cp932", "表ソ"),
        ("utf-16be", "café"),
    ],
)
def test_names_come_out_as_utf8(cli, encoding, name):
    cli.write("a.csv", f'name,x,y\n{name},1,2\n"say ""hi""",3,5\n'.encode(encoding))
    line = ["sample", "a.csv", "--count", 2]
    if encoding not in ("utf-8", "utf-16"):
        assert "--encoding" in cli.error(*line)
        line += ["--encoding", encoding]
    assert cli.table(*line)["name"] == [name, 'say "hi"']


def test_a_byte_order_mark_overrides_the_encoding(cli):
    cli.write("a.csv", "name,x,y\ncafé,1,2\n".encode("utf-8-sig"))
    assert cli.table("sample", "a.csv", "--count", 1, "--encoding", "cp1250")["name"] == ["café"]


@pytest.mark.parametrize("job", ["distances", "paths", "search --query-at 0 --length 2"])
@pytest.mark.parametrize(
    ("cell", "options", "said"),
    [
        (b"\xe9", "", "line 100002: the text is not UTF-8; give its --encoding"),
        (b"\x81", "--encoding cp1252", "line 100002: the text is not cp1252; give its --encoding"),
        (b"a\0", "", "line 100002: a NUL byte"),
        (b"a", "--encoding klingon", "--encoding: 'klingon' is not among"),
    ],
)
def test_bytes_that_are_no_text_far_into_a_file(cli, job, cell, options, said):
    cli.write("a.csv", b"from,to,km\n" + b"p,q,1.5\nq,p,2.5\n" * 50_000 + cell + b",q,1\n")
    assert said in cli.error(*job.split(), "a.csv", *options.split())


@pytest.mark.parametrize("threads", [1, 3])
def test_a_file_of_many_chunks(cli, threads):
    values = np.random.default_rng(4).normal(size=(40_000, 2))
    rows = [f'"row\r\n{at}",{x!r},{y!r}\r\n' for at, (x, y) in enumerate(values.tolist())]
    rows[::1000] = [f"# note\r\n\r\n{row}" for row in rows[::1000]]
    cli.write("zero.npy", np.zeros((1, 2)))
    line = ["neighbors", "a.csv", "zero.npy", "--cost", "absolute", "--threads", threads]
    cli.write("a.csv", "".join(rows))
    found = cli.table(*line)
    assert found["name"] == [f"row\r\n{at}" for at in range(len(values))]
    np.testing.assert_array_equal(np.array(found["distance"], float), np.abs(values).sum(1))

    rows[25_001] = rows[39_001] = "p,1,two\r\n"
    cli.write("a.csv", "".join(rows))
    assert f"line {2 * 25_001 + 2 * 26 + 1}, column 2: 'two'" in cli.error(*line)


def test_numbers_are_rounded_once(cli):
    rng = np.random.default_rng(5)
    texts = [f"{value:.{rng.integers(22)}e}" for value in 10 ** rng.uniform(-320, 300, 2000)]
    texts += [f"{value:.{rng.integers(1, 20)}f}" for value in rng.uniform(0, 1000, 2000)]
    texts += [f"{value:.{rng.integers(12, 19)}e}" for value in 10 ** rng.uniform(-12, 20, 20000)]
    texts += [f"{value:.6E}" for value in 10 ** rng.uniform(-24, 9, 2000)]
    texts += [
        "9007199254740993." + "0" * 900 + "1",
        "0." + "0" * 30 + "7",
        "1e-999",
        "1" + "0" * 400 + "e-999",
    ]
    cli.write("zero.npy", np.zeros((1, 1)))
    line = ["distances", "a.txt", "zero.npy", "--cost", "absolute", "--layout", "rows"]
    cli.write("a.txt", "\n".join(texts))
    assert cli.array(*line).ravel().tolist() == [float(text) for text in texts]

    # Just above a tie between two floats: by way of a double, these would round down.
    cli.write("a.txt", "1.00000005960464478\n16777217.000000001\n")
    assert cli.array(*line, "--precision", "single").ravel().tolist() == [1 + 2**-23, 16777218]


def test_a_missing_end_is_padding_only_among_several_series(cli):
    rows = cli.write("a.csv", "1.5,2,3\n4,5.5,nan\n7,8,9.5\n1,2.5,NA\n")
    assert "4 series of 2 to 3 samples" in cli("distances", rows).stderr
    series = cli.write("c.csv", "1.5,2,nan\n")
    assert "line 1, column 2: the value is missing" in cli("align", series, series, status=1).stderr


def test_a_leading_shape(cli):
    cli.write("a.txt", "2 3\n0.5 1.5 2.5 3.5 4.5 5.5\n")
    cli.assert_reads("a.txt", [[0.5, 1.5, 2.5], [3.5, 4.5, 5.5]])
    cli.assert_reads(cli.write("b.txt", "1 2\n3 4\n"), [[1, 2], [3, 4]])
