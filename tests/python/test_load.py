"""How load passes options in and results out. The readers have tests of their own."""

import _thread
import gc
import os
import signal
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, walks


@pytest.fixture
def write(tmp_path):
    def write(text, name="table.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def test_labels_names_and_summary(write):
    table = write("a,b,kind\n1,2,7\n3,4,8\n")
    loaded = nf.load(table, label_column="kind", names=write("één\ntwee\n", "names.txt"))
    assert_same(loaded.data, np.array([[1.0, 2], [3, 4]]))
    assert loaded.labels.tolist() == ["7", "8"]
    assert loaded.names.tolist() == ["één", "twee"]
    assert loaded.rows is None
    assert "kind" in loaded.summary


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"columns": "a,2"}, [[1, 3], [4, 6]]),
        ({"columns": ["a", -1]}, [[1, 3], [4, 6]]),
        ({"columns": np.arange(2)}, [[1, 2], [4, 5]]),
        ({"ignore_columns": 0}, [[2, 3], [5, 6]]),
        ({"label_column": -1}, [[1, 2], [4, 5]]),
        ({"layout": "columns"}, [[1, 4], [2, 5], [3, 6]]),
        ({"content": "series", "columns": "b"}, [2, 5]),
    ],
    ids=str,
)
def test_columns_and_layouts(write, options, wanted):
    assert nf.load(write("a,b,c\n1,2,3\n4,5,6\n"), **options).data.tolist() == wanted


def test_two_files_are_matched_by_name(write):
    def load(text, **options):
        return nf.load(write(text), **options).data

    first, second = load("a,b\n1.5,20\n7,3\n"), load("b,a\n3,7\n20,1.5\n")
    assert nf.neighbors(first, second).indices.tolist() == [[1], [0]]
    with pytest.raises(ValueError, match="'c'"):
        nf.neighbors(first, load("c,a\n3,7\n20,1.5\n"))
    for more in "", "q,3,5,1\n":
        rows = "p,1,0,9\np,2,1,7\nq,1,4,4\nq,2,3,2\n" + more
        first = load("id,time,a,b\n" + rows, layout="long")
        swapped = "".join(f"{r[:3]},{r[6]},{r[4]}\n" for r in rows.split())
        second = load("id,time,b,a\n" + swapped, layout="long")
        assert nf.distances(first, second).diagonal().tolist() == [0, 0]


@pytest.mark.parametrize("order", ["by series", "by time", "backwards", "shuffled"])
def test_long_rows_in_any_order(write, order):
    values = np.arange(60).reshape(5, 12)
    turned = {"by time": values.T, "backwards": values[:, ::-1]}.get(order, values).ravel()
    cells = np.random.default_rng(0).permutation(60) if order == "shuffled" else turned
    rows = "".join(f"sensor number {v // 12},{v % 12},{v}\n" for v in cells)
    loaded = nf.load(write("id,time,v\n" + rows), layout="long")
    assert loaded.data[np.argsort(loaded.names)].tolist() == values.tolist()


def test_guesses_can_be_overridden(write):
    table = write("1;2\n1,5;2,5\n")
    loaded = nf.load(table, header=True, separator=";", decimal=",")
    assert loaded.data.tolist() == [[1.5, 2.5]]


def test_dropped_rows_and_carried_columns(write):
    table = write("name,town,a,b\np,x,1,2\nq,y,NA,3\nr,z,4,5\n")
    loaded = nf.load(table, drop_missing=True)
    assert loaded.rows.tolist() == [0, 2]
    assert loaded.carried["town"].tolist() == ["x", "z"]


def test_ragged_series_come_as_a_list_that_outlives_the_dataset(write):
    table = write("id,t,v\na,2,5\nb,1,7\na,1,4\n")
    data = nf.load(table, layout="long", id_column="id", time_column="t").data
    gc.collect()
    assert [series.tolist() for series in data] == [[4, 5], [7]]


@pytest.mark.parametrize("options", [{"dtype": np.float32}, {"precision": "single"}])
def test_precision(write, options):
    assert_same(nf.load(write("0.1,0.2\n"), **options).data, np.float32([[0.1, 0.2]]))


def test_an_array_can_be_saved_over_its_own_file(tmp_path):
    path, X = tmp_path / "walks.npy", np.asfortranarray(walks(12_500, 400))
    np.save(path, X)
    np.save(path, nf.load(path).data[:10_000])
    assert_same(np.load(path), X[:10_000])


@pytest.mark.parametrize(
    ("rows", "mmap", "mapped"),
    [
        (4000, None, False),
        (4000, True, True),
        (4000, False, False),
        (100, None, False),
        (100, True, True),
    ],
)
def test_an_array_is_mapped_only_on_request(tmp_path, rows, mmap, mapped):
    path, X = tmp_path / "walks.npy", np.arange(rows * 1000.0).reshape(rows, -1)
    np.save(path, X)
    data = nf.load(path, mmap=mmap).data
    assert (str(path) in Path("/proc/self/maps").read_text()) == mapped
    assert_same(data, X)
    data[0] = -1
    assert_same(np.load(path), X)


@pytest.mark.parametrize("change", ["cut", "rewritten"])
def test_a_file_that_changes_while_it_is_read(tmp_path, change):
    path = tmp_path / "table.csv.txt"
    row = b"1 000.5;2 000.25\n"  # grouped digits are slow to read, so that progress is reported
    path.write_bytes(row * 5_000_000)

    def meddle(*_):
        with path.open("r+b") as file:
            file.truncate(1000) if change == "cut" else file.write(row.replace(b"1", b"7"))

    with pytest.raises(OSError, match="changed while it was being read"):
        nf.load(path, progress=meddle, threads=1)


@pytest.mark.parametrize("note", ["x", "é"])
def test_one_long_text_does_not_widen_the_others(write, note):
    rows = [f"r{at},ok,{at % 7}.5\n" for at in range(20_000)]
    rows[5] = f"r5,{note * 2000},1.5\n"
    path = write("name,note,a\n" + "".join(rows))
    tracemalloc.start()
    loaded = nf.load(path, content="table")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * path.stat().st_size
    assert loaded.carried["note"][4:6].tolist() == ["ok", note * 2000]
    assert loaded.names.dtype == "U6"


def test_carried_columns_that_share_a_heading_are_all_kept(write):
    carried = nf.load(write("c,c,a\np,q,1.5\n"), content="table").carried
    assert {heading: cells.tolist() for heading, cells in carried.items()} == {
        "c": ["p"],
        "c.1": ["q"],
    }


def test_a_long_layout_of_many_shuffled_rows(tmp_path):
    rows = np.random.default_rng(0).permutation(150_000).tolist()
    path = tmp_path / "long.csv"
    path.write_text("id,time,value\n" + "".join(f"s{at % 3},{at},{at}\n" for at in rows))
    loaded = nf.load(path, layout="long")
    wanted = [np.arange(int(name[1]), len(rows), 3.0) for name in loaded.names]
    assert_same(loaded.data, np.array(wanted))


def test_ctrl_c_ends_a_wait_for_input(tmp_path, request):
    # A run in the background starts with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    os.mkfifo(path := tmp_path / "pipe")
    with open(os.open(path, os.O_RDWR), "wb"):
        threading.Timer(0.1, _thread.interrupt_main).start()
        with pytest.raises(KeyboardInterrupt):
            nf.load(path)


@pytest.mark.parametrize("form", ["{}", '"{}"'])
def test_numbers_of_every_length(tmp_path, form):
    rng = np.random.default_rng(0)
    digits = ["".join(map(str, row)) for row in rng.integers(0, 10, (20, 30))]
    texts = [
        f"{sign}{some[:before]}{('.' + some)[:after]}{exponent}"
        for some, sign, exponent in zip(
            digits, ["", "-"] * 10, ["", "", "", "E-3"] * 5, strict=True
        )
        for before in range(1, 11)
        for after in range(20)
    ]
    path = tmp_path / "numbers.csv"
    path.write_text("x,y\n" + "".join(f"{form.format(text)},0.5\n" for text in texts))
    assert nf.load(path).data[:, 0].tolist() == [float(text) for text in texts]


def test_errors(write, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.csv"):
        nf.load(tmp_path / "absent.csv")
    table = write("a,b\n1,2\n3,4\n5,oops\n")
    with pytest.raises(ValueError, match=r"table\.csv.*line 4"):
        nf.load(table)
    with pytest.raises(ValueError, match="layout must be"):
        nf.load(table, layout="wide")
    with pytest.raises(ValueError, match="dtype must be"):
        nf.load(table, dtype=int)
    with pytest.raises(TypeError, match="columns takes"):
        nf.load(table, columns=[0.5])
    with pytest.raises(TypeError, match="unexpected keyword argument 'radius'"):
        nf.load(table, radius=1)
