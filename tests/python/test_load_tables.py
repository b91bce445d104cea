"""Reading tables: an observation a row."""

import numpy as np
import pytest

import nearfar as nf

BIRDS = """species,id,bill,mass,count,year
gull,7,39.5,3750,2,2007
tern,8,NA,3800,1,2007
gull,9,40.25,3250,,2008
skua,10,41,4000,0.5,2009
"""
VALUES = [[1.5, 2, 3], [4, 5.5, 6]]


@pytest.fixture
def read(tmp_path):
    def load(content, **options):
        path = tmp_path / "table.npy"
        if isinstance(content, str):
            path.write_text(content)
        else:
            np.save(path, content)
        return nf.load(path, content="table", **options)

    return load


def test_text_and_years_are_carried(read):
    table = read(BIRDS, weight_column="count", drop_missing=True)
    assert table.data.tolist() == [[39.5, 3750], [41, 4000]]
    assert table.columns == ["bill", "mass"]
    assert table.weights.tolist() == [2, 0.5]
    assert table.rows.tolist() == [0, 3]
    assert {heading: cells.tolist() for heading, cells in table.carried.items()} == {
        "species": ["gull", "skua"],
        "id": ["7", "10"],
        "count": ["2", "0.5"],
        "year": ["2007", "2009"],
    }
    assert "2 rows of 2 columns" in table.summary
    assert "weights from column count" in table.summary


def test_a_missing_weight_alone_drops_its_row(read):
    table = read(BIRDS, columns="mass", weight_column="count", drop_missing=True)
    assert table.data.tolist() == [[3750], [3800], [4000]]
    assert table.weights.tolist() == [2, 1, 0.5]


@pytest.mark.parametrize(
    "text",
    [
        "2 3\n1.5 2 3 4 5.5 6\n",
        "2 3\r\n1.5 2 3\r\n4 5.5 6",
        "2 3\n1.5\n2\n3\n4\n5.5\n6\n",
        "2 3\n1.5 2\n3 4\n5.5 6\n",
    ],
)
def test_the_shape_may_come_first(read, text):
    assert read(text).data.tolist() == VALUES
    assert read(text, columns="0,2", dtype="float32").data.tolist() == [[1.5, 3], [4, 6]]


def test_a_first_row_that_could_be_the_shape(read):
    assert read("3 2\n1.5 2\n3 4.5\n").data.shape == (3, 2)
    with pytest.raises(ValueError, match="may be the table's shape or a row"):
        read("2 2\n1 2\n3 4\n")
    assert read("2 2\n1 2\n3 4\n", header=True).data.tolist() == [[1, 2], [3, 4]]
    assert read("2 2\n1 2\n3 4\n", header=False).data.shape == (3, 2)
    assert read("2 3 1.5 2 3 4 5.5 6", kind="shaped").data.tolist() == VALUES


def test_one_column_is_not_a_series(read):
    for content in "1.5\n2\n3\n", np.array([1.5, 2, 3]):
        assert read(content).data.tolist() == [[1.5], [2], [3]]


def test_npy_takes_the_same_options(read):
    table = read(np.array([*VALUES, [np.nan, 1, 1]]), weight_column=1, drop_missing=True)
    assert table.data.tolist() == [[1.5, 3], [4, 6]]
    assert table.weights.tolist() == [2, 5.5]


def test_observations_in_columns(read):
    table = read("gene,x,y,z\na,1.5,2,3\nb,4,5.5,6\n", layout="columns")
    assert table.data.T.tolist() == VALUES
    assert table.names.tolist() == ["x", "y", "z"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (BIRDS, {}, r"line 3, column 2 \(bill\): the value is missing; `drop_missing`"),
        (BIRDS, {"weight_column": "count"}, "line 4, .*the weight is missing"),
        (BIRDS, {"weight_column": "species"}, "line 2, .*not 'gull'"),
        (BIRDS, {"weight_column": "w"}, "has no column 'w'"),
        ("x,w\n1.5,1\n2.5,-1\n", {"weight_column": "w"}, "line 3, .*not '-1'"),
        ("1.5,2.5,3.5\n1.5,2.5,\n", {}, "line 2, column 2: the value is missing"),
        ("1.5,2.5,3.5\n1.5,2.5\n", {}, "line 2, column 2: the value is missing"),
        ("1.5,2.5\n1.5,inf\n", {}, "line 2, column 1: the value is infinite"),
        (np.array([[1, 2], [np.nan, 3]]), {}, "row 1, column 0: .*`drop_missing`"),
        (np.zeros((2, 2, 2)), {}, "no table"),
        ("@data\n1,2,3\n1,2\n", {}, "differ in length"),
        ("2 3\n1.5 2 3 4 5.5\n", {}, "shape 2 x 3, but holds 5 values"),
        ("2 3\n1.5 2 3 4 5.5 6 7\n", {}, "shape 2 x 3, but holds 7 values"),
        ("900000000000 900000000000\n1.5 2 3\n", {}, "but holds 3 values"),
        ("2 3\n1.5 2 3\n4 x 6\n", {}, "line 3, value 4: 'x' is not a number"),
        ("1.5 2\n", {"kind": "shaped"}, "must start with its numbers of rows and columns"),
        ("1.5 2\n", {"kind": "edges"}, "applies to a graph"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_faults_are_named(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


def test_texts_of_many_rows_stay_with_their_rows(tmp_path):
    """Enough for the passes over them to be cut into pieces."""
    names = [f"n{at}" + "x" * (at % 37) for at in range(40_000)]
    labels = ["" if at % 1000 == 999 else f"kind{at % 7}" for at in range(len(names))]
    lines = [f"{name},{at}.5,1.25,{labels[at]}" for at, name in enumerate(names)]
    path = tmp_path / "long.csv"
    path.write_text("\n".join(["name,x,y,label", *lines, ""]))
    found = nf.load(path, content="table", threads=3)
    assert (found.names.tolist(), found.labels.tolist()) == (names, labels)
    for row in 30_000, 9000:
        lines[row] = "Total,1,1,all"
    path.write_text("\n".join(["name,x,y,label", *lines, ""]))
    with pytest.raises(ValueError, match=r"line 9002.*may be a total"):
        nf.load(path, content="table", threads=3)
