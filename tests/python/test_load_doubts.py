"""Files that could be misread: each gives the right values, a warning or an error."""

import warnings

import numpy as np
import pytest

import nearfar as nf

FRACTIONS = "".join(f"{row}.5,{row}.25\n" for row in range(12))
TS = "@problemName p\n@univariate true\n"


@pytest.fixture
def read(tmp_path):
    def load(data, **options):
        path = tmp_path / "data.npy"
        if isinstance(data, str):
            path.write_text(data)
        else:
            np.save(path, data)
        return nf.load(path, **options)

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        yield load


@pytest.mark.parametrize("error", ["#NV", "#WERT!", "#¡VALOR!", "#SPILL!", "#NOM?", "########"])
def test_a_spreadsheet_error_is_no_comment(read, error):
    with pytest.raises(ValueError, match="line 3, column 0"):
        read(f"a;b\n1,5;2\n{error};3\n2,5;4\n")


def test_comments_stay_comments(read):
    assert read("x y\n#run 1\n1.5 2\n#run 2\n#NA is gone\n#TODO! it\n3 4\n").data.shape == (2, 2)
    assert read("a,b\n1.5,2\n# see, 2024\n########\n#Really?\n3,4\n").data.shape == (2, 2)


def test_names_that_start_with_a_hash(read):
    table = read("order,a,b\n#1001,1.5,2\n#1002,2.5,3\n#1003,1,1\n")
    assert table.names.tolist() == ["#1001", "#1002", "#1003"]
    header = "@relation r\n@attribute n string\n@attribute a real\n@attribute b real\n@data\n"
    assert read(header + "#1,2,3\n# remark\nb,5,6\n").data.tolist() == [[2, 3], [5, 6]]


@pytest.mark.parametrize(
    ("text", "options", "warning"),
    [
        ("a,b\n#7,2\n1.5,2\n2,3\n4,5\n", {}, "line 2: '#7,2' is skipped as a comment"),
        ("a,b\n1.5,2\n,\n3,5\n", {"layout": "columns"}, "line 3: ',' is skipped as empty"),
        ("0,1\n" + FRACTIONS, {}, "line 1: '0,1' is read as data"),
        ("0\n" + "0.5\n1.5\n" * 6, {"content": "series"}, "line 1: '0' is read as data"),
        ("gene,0,1,2,3\nx,5,2,9,1\ny,7,0,3,8\n", {"label_column": "none"}, "is read as data"),
        ("country,2020,2021\nx,5.5,2.5\ny,7.5,3.5\n", {}, "is read as data"),
        ("x,,\ny,1.5,2\nz,3,4\n", {}, "line 1: 'x,,' is skipped as a title"),
        ("a,b\n1.5,.\n2.5,.\n3.5,7\n", {"content": "table"}, r"\(b\) is set aside as text"),
        ("a,b\n1.5,2.5\n9.5,4.5\n5.5,\n", {"layout": "columns"}, r"\(b\) ends in missing"),
        (TS + "@data\n1,2,3\n1,2,?\n", {}, "line 5: the series ends in missing values"),
        ("s,400,402,404,406,408,410,412,414\n" + "x" + ",0.5" * 8 + "\n", {}, "read as data"),
        ("id,time,v\na,23:59,1\na,00:00,2\n", {"layout": "long"}, "line 3.*it has no dates"),
        ("id,date,v\na,2.2020,1\na,1.2021,2\n", {"layout": "long"}, "plain numbers"),
        (TS + "@data\n1,2,3\n1,2,3\n1,2", {}, "may be cut off"),
        (",,a,b\nu,100,1.5,2\nu,200,3,4.5\n", {}, "column 1 is computed on"),
        (np.zeros((3, 1, 50)), {}, "swap the last two axes"),
    ],
)
def test_a_doubtful_reading_warns(read, text, options, warning):
    with pytest.warns(UserWarning, match=warning):
        read(text, **options)


@pytest.mark.parametrize(
    ("text", "options", "error"),
    [
        ("a,b\n" + "1.5,ND\n" * 300 + "1.5,2\n" * 2000, {}, r"line 2, column 1 \(b\): 'ND'"),
        ("a,b\n1.5,#DIV/0!\n2,#DIV/0!\n3,4\n", {}, "line 2, column 1"),
        ("a;b\n" + "1;2\n" * 600 + "1.500;2\n", {}, "line 602: the mark in '1.500'"),
        (np.array([[2**53 + 1, 1], [2**53, 2]]), {"label_column": 0}, "not kept exactly"),
    ],
)
def test_a_misreading_is_refused(read, text, options, error):
    with pytest.raises(ValueError, match=error):
        read(text, **options)


def test_a_named_time_column_settles_the_order(read):
    series = read("id,time,v\na,23:59,1\na,00:00,2\n", layout="long", time_column="time")
    assert series.data.tolist() == [[2, 1]]


@pytest.mark.parametrize(
    "text",
    [
        '"10","20"\n1.5,2\n3,4.5\n5,6\n',
        "a b\n7 1.5 2\n3 3 4.5\n9 5 6\n",
        "a\tb\n7\t1.5\t2\n3\t3\t4.5\n9\t5\t6\n",
        "#,a,b\n1,1.5,2\n2,3,4.5\n2,5,6\n",
        "Unnamed: 0.1,Unnamed: 0,a,b\n0,0,1.5,2\n1,1,3,4.5\n2,2,5,6\n",
        "# time, a, b\n10 1.5 2\n20 3 4.5\n30 5 6\n",
    ],
)
def test_headers_and_index_columns(read, text):
    assert read(text, content="table").data.tolist() == [[1.5, 2], [3, 4.5], [5, 6]]


def test_wavelengths_above_a_shuffled_index(read):
    assert read(",400,410,420\n7,1,2,3\n2,4,5,6\n5,7,8,9\n").names.tolist() == ["7", "2", "5"]


def test_a_row_of_missing_cells_keeps_its_number(read):
    table = read("name,a,b\n,,\nx,1.5,2\n,,\ny,3,4\nz,5,NA\nw,6,7\n", drop_missing=True)
    assert table.rows.tolist() == [1, 3, 5]
    assert table.names.tolist() == ["x", "y", "w"]
    with pytest.raises(ValueError, match="line 4, column 1"):
        read("a,b\n1.5,2\n,\n3,inf\n", content="table", drop_missing=True)


def test_ts_as_aeon_writes_it(read):
    assert read(TS + "@targetlabel false\n@data\n1,2:\n3,4:\n").data.tolist() == [[1, 2], [3, 4]]
    assert read(TS + "@classLabel true 1 2\n@data\n1,2:1.0\n").labels.tolist() == ["1"]


def test_arff_labels_by_name(read):
    flat = "@relation r\n@attribute a real\n@attribute class {x,y}\n@attribute fold {1,2}\n"
    with pytest.warns(UserWarning, match="the one named class"):
        assert read(flat + "@data\n1,y,2\n").labels.tolist() == ["2"]
    bags = (
        "@relation r\n@attribute bag relational\n@attribute t real\n@end bag\n"
        "@attribute k {p,q}\n@attribute class {x,y}\n@data\n'1',q,x\n"
    )
    assert read(bags, label_column="k").labels.tolist() == ["q"]
    assert read(bags).labels.tolist() == ["x"]


def test_a_padded_array_has_shorter_series(read):
    with pytest.warns(UserWarning, match="row 0: the row ends in missing cells"):
        series = read(np.array([[1, 2, np.nan], [1, 2, 3]])).data
    assert [one.tolist() for one in series] == [[1, 2], [1, 2, 3]]


def test_single_precision_spares_the_labels(read):
    table = read(np.array([[1234567891, 1, 2]]), label_column=0, precision="single")
    assert table.labels.tolist() == ["1234567891"]
    assert table.data.dtype == np.float32
