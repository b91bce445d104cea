"""Output formats, names in them, and progress."""

import csv
import json
import os
import pty
import select
import signal
import subprocess
import time
import tty
from decimal import Decimal

import numpy as np
import pytest


@pytest.fixture
def small(cli):
    return cli.write("a.csv", "name,x,y,z\np,0,0,0\nq,3,0,4\n")


@pytest.fixture
def slow(cli):
    """Hours of work for one thread."""
    cli.write("slow.npy", np.random.default_rng(0).normal(size=(4000, 2000)).astype(np.float16))
    return [cli.path, "distances", "slow.npy", "--device", "cpu", "--threads", "1"]


@pytest.mark.parametrize("threads", [1, 3])
def test_threads_write_many_cells_in_order(cli, threads):
    points = np.random.default_rng(0).normal(size=(301, 2))
    names = [f'{at}, "{"n" * 400}"' for at in range(301)]  # a block overflows a thread's buffer
    with open(cli.folder / "p.csv", "w", newline="") as file:
        csv.writer(file).writerows([["name", "x", "y"], *zip(names, *points.T, strict=True)])
    options = ["p.csv", "--metric", "euclidean", "--threads", threads]
    for name in ("m.npy", "m.json"):
        cli("distances", *options, "-o", name)
    wanted = np.load(cli.folder / "m.npy")
    assert json.loads((cli.folder / "m.json").read_text())["distances"] == wanted.tolist()
    _, *rows = csv.reader(cli("neighbors", *options, "-k", 40).stdout.splitlines())
    cli("neighbors", *options, "-k", 40, "-o", "n.json")
    columns = json.loads((cli.folder / "n.json").read_text())
    assert columns["distance"] == np.sort(wanted)[:, 1:41].ravel().tolist()
    assert rows == [list(map(str, row)) for row in zip(*columns.values(), strict=True)]


def test_formats(cli, small):
    for name in ("o.csv", "o.TSV", "o.json", "o.npy"):
        assert cli("sample", small, "--count", 2, "--radius", 0, "-o", name).stdout == ""
    assert (cli.folder / "o.csv").read_text() == "index,distance,name\n0,inf,p\n1,5,q\n"
    assert (cli.folder / "o.TSV").read_text() == "index\tdistance\tname\n0\tinf\tp\n1\t5\tq\n"
    assert json.loads((cli.folder / "o.json").read_text()) == {
        "index": [0, 1],
        "distance": [None, 5],
        "name": ["p", "q"],
    }
    assert np.load(cli.folder / "o.npy").tolist() == [[0, np.inf], [1, 5]]


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        (
            "distances a.csv",
            {"distances": [[0, 5], [5, 0]], "columns": ["p", "q"], "name": ["p", "q"]},
        ),
        ("distances a.csv --condensed", {"distances": [5]}),
        ("dtw a.csv a.csv --no-channels-first", {"distance": 0}),
        ("align a.csv a.csv --no-channels-first", {"i": [0, 1], "j": [0, 1]}),
    ],
)
@pytest.mark.usefixtures("small")
def test_json_and_npy_agree(cli, line, wanted):
    cli(*line.split(), "--radius", 0, "-o", "o.json")
    assert json.loads((cli.folder / "o.json").read_text()) == wanted
    numbers = [[0, 0], [1, 1]] if "i" in wanted else next(iter(wanted.values()))
    assert cli.array(*line.split(), "--radius", 0).tolist() == numbers


@pytest.mark.parametrize(("dtype", "bits"), [(np.float32, np.uint32), (np.float64, np.uint64)])
def test_numbers_have_the_fewest_digits(cli, dtype, bits):
    rng, limits = np.random.default_rng(3), np.finfo(dtype)
    powers = np.ldexp(dtype(1), np.arange(limits.minexp - limits.nmant, limits.maxexp - 1))
    values = np.concatenate(
        [
            rng.integers(0, int(np.array(limits.max / 4, dtype).view(bits)), 3000, bits).view(
                dtype
            ),
            (10 ** rng.uniform(-16, 18, 20000)).astype(dtype),
            (rng.integers(0, 10**6, 3000) / 10.0 ** rng.integers(-3, 9, 3000)).astype(dtype),
            powers,
            np.nextafter(powers, dtype(0)),
        ]
    )
    cli.write("values.npy", values[:, None])
    cli.write("zero.npy", np.zeros((1, 1), dtype))
    printed = cli("distances", "values.npy", "zero.npy", "--cost", "absolute").stdout.split()
    wanted = [Decimal(np.format_float_scientific(value)) for value in values]
    assert [Decimal(text) for text in printed] == wanted


def test_names_stay_text(cli):
    names = ["=1+1", "@SUM(A1)", "-2+3", "-1", 'a "b", c', "back\\slash\x01", "é中"]
    cli.write("a.npy", np.arange(7.0)[:, None])
    cli.write("names.txt", "\n".join(names))
    line = ["neighbors", "a.npy", "--names", "names.txt"]
    assert cli.table(*line)["name"] == ["'" + name for name in names[:3]] + names[3:]
    cli(*line, "-o", "o.json")
    assert json.loads((cli.folder / "o.json").read_bytes())["name"] == names
    cli(*line, "-o", "o.tsv")
    rows = csv.reader((cli.folder / "o.tsv").read_bytes().decode().splitlines(), delimiter="\t")
    assert [row[4] for row in rows][4:] == names[3:]


def test_no_heading_label_or_time_becomes_a_formula(cli):
    formulas = ["=A1", "+A1", "-1+A1", "-1e", "-", "@A1", '=HYPERLINK("x";1)']
    safe = ["-1", "+2.5", "-1,5", "-1e-3", "a=b", "a;=A1"]
    with (cli.folder / "a.csv").open("w", newline="") as file:
        rows = [[text, text, at % 5, at * at + 0.5] for at, text in enumerate(formulas + safe)]
        csv.writer(file).writerows([["label", "time", "=x", "y"], *rows])
    wanted = ["'" + text for text in formulas] + safe
    found = cli.table("kmeans", "a.csv", "-k", 2, "--centers", "c.csv")
    assert found["label"] == found["time"] == wanted
    assert (cli.folder / "c.csv").read_text().startswith("'=x,y\n")
    cli.write("q.txt", "0.5,1\n1,5.5\n")
    assert cli.table("search", "q.txt", "a.csv", "--profile")["time"] == wanted[:-1]


def test_headings_stay_distinct(cli):
    cli.write("a.csv", "name,index,x,y\np,7,0,0\nq,8,3,4\n")
    picks = cli.table("sample", "a.csv", "--count", 2)
    assert (picks["index"], picks["input_index"]) == (["0", "1"], ["7", "8"])


def test_many_columns_of_one_heading(cli):
    count = 1200
    cli.write("a.csv", "x,y,input_c_2" + ",c" * count + ("\n0.5,1.5" + ",w" * (count + 1)) * 2)
    header = cli("kmeans", "a.csv", "-k", 1).stdout.splitlines()[0].split(",")
    assert header[:6] == ["cluster", "input_c_2", "c", "input_c", "input_input_c_2", "input_c_3"]
    assert len(set(header)) == count + 2
    assert header[-1] == f"input_c_{count - 1}"


def test_the_spelling_of_numbers(cli):
    wanted = ["0", "0.0001", "0.00125", "0.5", "12.25", "100", "1500000", "9000000000000000"]
    wanted += ["9.5e-5", "1e16", "1.25e300"]
    cli.write("a.npy", np.float64(wanted)[:, None])
    cli.write("zero.npy", np.zeros((1, 1)))
    assert cli("distances", "a.npy", "zero.npy", "--cost", "absolute").stdout.split() == wanted


HOSTILE = "a\x1b[2Jb\x9bc\u202ed\x07é"
SHOWN = "a\\x1b[2Jb\\u009bc\\u202ed\\x07é"


def on_a_terminal(cli, *line):
    screen, terminal = pty.openpty()
    tty.setraw(terminal)
    cli(*line, stdout=terminal)
    shown = os.read(screen, 4096).decode()
    os.close(screen)
    os.close(terminal)
    return shown


def test_control_characters_reach_files_but_no_terminal(cli):
    line = "neighbors", cli.write("a.csv", f"name,x,y\n{HOSTILE},0.5,0\nq,3,4.5\n")
    assert cli.table(*line)["name"][0] == HOSTILE
    assert on_a_terminal(cli, *line) == cli(*line).stdout.replace(HOSTILE, SHOWN)
    (cli.folder / "out.json").symlink_to("/dev/stdout")
    shown = on_a_terminal(cli, *line, "-o", "out.json")
    assert shown.replace("\n", "").isprintable()
    assert json.loads(shown) == json.loads(cli(*line, "-o", "out.json").stdout)


@pytest.mark.parametrize(
    ("line", "status"),
    [
        (["distances", f"{HOSTILE}.csv"], 0),
        (["distances", f"{HOSTILE}.gone"], 1),
        (["distances", "other.csv", f"{HOSTILE}.csv"], 1),
        (["distances", f"--{HOSTILE}"], 2),
        (["paths", "roads.csv", "--from", HOSTILE, "--to", "b"], 0),
        (["paths", "roads.csv", "--from", "b", "--to", "nowhere"], 1),
    ],
)
def test_messages_show_control_characters_as_text(cli, line, status):
    cli.write(f"{HOSTILE}.csv", f"{HOSTILE},y\n0.5,1.5\n")
    cli.write("other.csv", "x,y\n0.5,1.5\n")
    cli.write("roads.csv", f"from,to,weight\n{HOSTILE},b,1.5\n")
    said = cli(*line, status=status).stderr
    assert SHOWN in said
    assert said.replace("\n", "").isprintable()


def test_an_unwritable_path_is_found_before_reading(cli):
    assert "cannot write no/o.csv" in cli.error("distances", "gone.csv", "-o", "no/o.csv")


def test_replacing_keeps_the_link_and_mode(cli, small):
    target = cli.folder / cli.write("target.csv", "earlier")
    target.chmod(0o600)
    (cli.folder / "link.csv").symlink_to("target.csv")
    cli("distances", small, "-o", "link.csv")
    assert target.read_text().startswith("p,q,name\n")
    assert target.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("line", ["distances a.csv", "info", "--help"])
@pytest.mark.usefixtures("small")
def test_a_failure_of_standard_output_is_reported(cli, line):
    with (cli.folder / cli.write("read-only", "")).open() as closed_for_writing:
        said = cli.error(*line.split(), stdout=closed_for_writing)
    assert "cannot write to standard output" in said


def test_progress_on_a_terminal_and_ctrl_c(cli, slow):
    cli.write("o.csv", "earlier")
    screen, terminal = pty.openpty()
    with subprocess.Popen([*slow, "-o", "o.csv"], cwd=cli.folder, stderr=terminal) as process:
        shown, deadline = b"", time.monotonic() + 60
        while b" pairs" not in shown and time.monotonic() < deadline:
            shown += os.read(screen, 4096) if select.select([screen], [], [], 1)[0] else b""
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 130
    os.close(screen)
    os.close(terminal)
    assert b"% of 7998000 pairs" in shown
    assert (cli.folder / "o.csv").read_text() == "earlier"
