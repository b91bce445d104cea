"""The formats of a searched series. Most files here span several blocks of the reader."""

import gzip
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

COUNT = 200_000
VALUES = np.random.default_rng(3).integers(1, 1 << 20, COUNT) / 8
VALUES[np.random.default_rng(4).integers(3, COUNT - 1, COUNT // 10)] = np.nan
CELLS = ["" if np.isnan(value) else repr(value) for value in VALUES.tolist()]
PAIRS = np.c_[VALUES, np.arange(COUNT)]


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def read(cli, *arguments, channels=1, **options):
    """The size of each sample, as its distance from 0; gaps are infinite."""
    cli.write("zero.npy", np.zeros((1, 1, channels)))
    search = [
        "search",
        "zero.npy",
        *arguments,
        "--profile",
        "--normalize",
        "none",
        "--no-channels-first",
    ]
    return cli.array(*search, "--threads", 2, **options)


def assert_same(found, wanted):
    np.testing.assert_allclose(found, np.nan_to_num(wanted, nan=np.inf), rtol=1e-6, atol=1e-6)


def timed():
    return "timestamp,value\r\n" + "".join(f"{at}.5,{cell}\r\n" for at, cell in enumerate(CELLS))


FORMATS = {
    "column": lambda: ("\n".join(CELLS) + "\n\n\n", []),
    "returns": lambda: ("\ufeff# note\rv\r" + "\r".join(CELLS), []),
    "utf16": lambda: (timed().encode("utf-16"), []),
    "times": lambda: (timed(), []),
    "quotes": lambda: ("a,b\n" + "".join(f'"x\ny\nz",{cell}\n' for cell in CELLS), []),
    "commas": lambda: ("a;b\n" + "".join(f"{c};{c}\n" for c in CELLS).replace(".", ","), ["a"]),
    "row": lambda: ("name," + ",".join(CELLS) + "\n", []),
    "row of blanks": lambda: ("  ".join(cell or "NaN" for cell in CELLS) + " \n", []),
    "npy": lambda: (npy(VALUES), []),
    "npy row": lambda: (npy(VALUES[None].astype(">f4")), []),
    "npy table": lambda: (npy(PAIRS), ["0"]),
    "npy fortran": lambda: (npy(np.asfortranarray(PAIRS[:, ::-1])), ["1"]),
}


@pytest.mark.parametrize("name", FORMATS)
def test_formats_keep_positions(cli, name):
    content, columns = FORMATS[name]()
    content = content.encode() if isinstance(content, str) else content
    options = ["--columns", *columns] if columns else []
    packed = gzip.compress(content[:999], 1) + gzip.compress(content[999:], 1)
    if name == "npy table":
        options = ["--ignore-columns", "1"]
    for data in content, packed:
        assert_same(read(cli, cli.write("s", data), *options), VALUES)
        assert_same(read(cli, "-", *options, input=data), VALUES)


@pytest.mark.parametrize("bits", [32, 64])
def test_raw(cli, bits):
    raw, flag = PAIRS.astype(f"float{bits}").tobytes(), ["--raw", f"float{bits}"]
    assert_same(read(cli, cli.write(f"s.f{bits}", raw)), PAIRS.ravel())
    assert_same(read(cli, cli.write(f"s.f{bits}.gz", gzip.compress(raw, 1))), PAIRS.ravel())
    assert_same(read(cli, "-", *flag, "--channels", 2, channels=2, input=raw), PAIRS.mean(1))
    search = ["search", cli.write("q.bin", raw[:bits]), cli.write("s.bin", raw)]
    assert cli.table(*search, *flag)["position"] == ["0"]
    assert "s.bin is neither text nor a .npy file; if it holds raw" in cli.error(*search)
    cli.write("s.bin", raw[:-1])
    assert "s.bin ends in part of a number" in cli.error(*search, *flag)
    assert "input ends in part of a number" in cli.error(*search[:2], "-", *flag, input=raw[:-1])
    cli.write("s.bin", "1.5\n2.5\n")
    assert "s.bin is text, not raw" in cli.error(*search, *flag)


@pytest.mark.parametrize("route", ["file", "gzip", "pipe"])
def test_times_of_matches(cli, route):
    text = timed().encode()
    path = (
        "-"
        if route == "pipe"
        else cli.write("s", gzip.compress(text, 1) if route == "gzip" else text)
    )
    start = next(at for at in range(190_000, COUNT) if all(CELLS[at : at + 8]))
    options = {"input": text} if route == "pipe" else {}
    own = cli.table("search", path, "--query-at", f"{start}.50", "--length", 8, "-k", 30, **options)
    cli.write("q.npy", VALUES[start : start + 8])
    found = cli.table("search", "q.npy", path, "-k", 31, **options)
    assert found["position"] == [str(start), *own["position"]]
    assert found["time"] == [f"{position}.5" for position in found["position"]]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("v\n\n1\nNA\n\n2\n", [np.nan, 1, np.nan, np.nan, 2]),
        ("1\r\r\n2\r\r\n3\r\r\n", [1, 2, 3]),
        ("1\n# pause\n\n2\n3", [1, np.nan, 2, 3]),
        ("time,v\n1,5\n\n,\n3,6\n", [5, np.nan, 6]),
        ("time,v\n" + "1,\n" * 600 + "2,7\n", [np.nan] * 600 + [7]),
        ("1.5,,3\n", [1.5, np.nan, 3]),
        (",0,1,2\n0,4.5,5.5,6.5\n", [4.5, 5.5, 6.5]),
    ],
    ids=range(7),
)
def test_small_files(cli, text, wanted):
    assert_same(read(cli, cli.write("s.csv", text)), wanted)


@pytest.mark.parametrize(
    ("times", "warning"),
    [
        ("2024-01-01 2024-02-01 2024-03-01", None),
        ("20240227 20240305 20240312", None),
        ("10:00 10:05 12:05", "from 5 min to 2 h, first at position 2 (12:05)"),
        ("2023-12-31T23:59:59 2024-01-01T00:00:00 2024-01-01T01:00:01+01:00", None),
        ("1/2/2024 1/3/2024 1/4/2024", None),
    ],
)
def test_time_steps(cli, times, warning):
    cli.write("s.csv", "date,v\n" + "".join(f"{time},1.5\n" for time in times.split()))
    told = cli("search", "s.csv", "--query-at", 0, "--length", 1, "-q").stderr
    assert warning in told if warning else told == ""


SAMPLES = [1, 5, 2, 9, 1, 5, 3]


def rows(form):
    return "".join(form.format(at=at + 1, v=value) + "\n" for at, value in enumerate(SAMPLES))


@pytest.mark.parametrize(
    "text",
    [
        "date,load\n,-\n" + rows("2024-03-0{at},{v}"),
        "time,load\n,\n" + rows("{at},{v}"),
        "time,load\ns,kW\n" + rows("{at},{v}"),
        "Price,Close\nTicker,ZZZ\nDate,\n" + rows("2024-03-0{at},{v}"),
        "Year M D Index\n" + rows("2001 1 {at} {v}.5"),
        "#YY MM DD WSPD\n#yr mo dy m/s\n" + rows("2024 01 0{at} {v}"),
        "agency\tsite_no\tdatetime\tflow\n" + rows("AG\t0123\t2024-01-0{at}\t{v}"),
        "Ozone,Month,Day\n" + rows("{v},5,{at}"),
        "t,x\n" + rows("0.{at},{v}"),
    ],
)
def test_what_is_no_sample_and_no_channel(cli, text):
    done = cli(
        "search", cli.write("s.csv", text), "--query-at", 0, "--length", 2, "--normalize", "none"
    )
    assert done.stdout.splitlines()[1].split(",")[:2] == ["4", "0"]
    assert "7 samples;" in done.stderr
    assert "warning" not in done.stderr


@pytest.mark.parametrize(
    ("text", "asked", "options", "gaps"),
    [
        ("v\n\n" + rows("{v}"), "line 2: the empty row may be a gap", ["--skip-rows", 2], 0),
        ("v\n\n" + rows("{v}"), "give --skip-rows 0 if it is", ["--skip-rows", 0], 1),
        ("v\nERR\n" + rows("{v}"), "line 2: 'ERR' may belong to", ["--missing-values", "ERR"], 1),
        ("v\n-9999\n" + rows("{v}"), "-9999 lies far", ["--missing-values", -9999], 1),
        (rows("{at} {v}"), "column 0 rises as a time does", ["--time-column", 0], 0),
        ("v,height\n" + rows("{v},12.5"), "(height) never changes", ["--columns", "v"], 0),
        ("time,v\n" + rows("-{at},{v}"), "run backwards", ["--time-column", "time"], 0),
        ("time,v\n" + rows("{at},{v}") + "Total,26\n", "a total below", ["--skip-footer", 1], 0),
        ("time,v\n" + rows("{at},{v}") + "\nv: in kW\n", "a note or", ["--skip-footer", 2], 0),
    ],
)
def test_an_ambiguous_series_is_asked_about(cli, text, asked, options, gaps):
    cli.write("s.csv", text)
    assert asked in cli.error("search", "s.csv", "--query-at", 2, "--length", 2)
    assert_same(read(cli, "s.csv", *options), [np.nan] * gaps + SAMPLES)


def test_blanks_do_not_show_which_cell_is_missing(cli):
    cli.write("s.txt", "time a b\n1 5 7\n2 8\n3 6 9\n")
    said = cli.error("search", "s.txt", "--query-at", 0, "--length", 1)
    assert "line 3: the row ends before column 2 (b)" in said


def test_skipped_lines_and_codes_in_a_long_file(cli):
    body = timed().replace(",\r", ",-1\r", 1000).replace(",\r", ",MM\r")
    cli.write("s", ("7 é\r\n8\r\n" + body + "// end\r\n1,2,3\r\n\r\n4\r\n").encode("cp1252"))
    options = ["--skip-rows", 2, "--skip-footer", 3, "--comment", "//", "--encoding", "cp1252"]
    assert_same(read(cli, "s", *options, "--missing-values", "MM,-1.0"), VALUES)
    assert_same(
        read(cli, cli.write("s", npy(np.nan_to_num(VALUES, nan=-1))), "--missing-values", -1),
        VALUES,
    )


def test_faults_far_into_a_file(cli):
    query = cli.write("q.txt", "1\n2\n")
    for content, message in [
        (timed() + "9,x\r\n", f"s, line {COUNT + 2}, column 1 (value): 'x' is not a number"),
        (",".join([*CELLS, "x"]), f"s, line 1, column {COUNT}: 'x' is not a number"),
        (",".join(CELLS) + "\n1,2\n", "more rows follow"),
        (gzip.compress(timed().encode(), 1)[:-9], "s is a damaged gzip file"),
        (gzip.compress(npy(VALUES)[:-8], 1), "s is cut off"),
        (gzip.compress(npy(VALUES) * 2, 1), "s has more than one array"),
    ]:
        assert message in cli.error("search", query, cli.write("s", content))


def test_memory_does_not_grow_with_the_file(cli):
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    walk = np.random.default_rng(5).normal(size=1 << 20).cumsum().tobytes()
    peaks = []
    for copies, more in (16, []), (40, ["--plot", "s.svg"]):
        with (cli.folder / "s.f64").open("wb") as file:
            file.writelines([walk] * copies)
        search = [cli.path, "search", "s.f64", "--query-at", "9", "--length", "64", "--device=cpu"]
        done = subprocess.run(
            [sys.executable, "-c", script, *search, *more],
            cwd=cli.folder,
            capture_output=True,
            check=True,
        )
        peaks.append(int(done.stdout.split()[-1]))
    (cli.folder / "s.f64").unlink()
    assert peaks[1] - peaks[0] < 50_000


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parents[1] / "samples/stream").iterdir()), ids=lambda p: p.name
)
def test_the_sample_files(cli, path):
    line = ["search", cli.write("q.txt", "0\n0\n"), path, "--normalize", "none", "--profile"]
    squares = [26, 31.25, np.inf, np.inf, 80, 73]
    np.testing.assert_allclose(cli.array(*line), np.sqrt(squares), rtol=1e-15)
