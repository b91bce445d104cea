"""Weka's ARFF: flat, sparse and relational."""

import re

import numpy as np
import pytest

import nearfar as nf

HEAD = (
    "@relation r\n@attribute id string\n@attribute a numeric\n@attribute b real\n"
    "@attribute kind {x, 'y z'}\n@data\n"
)
BAGS = (
    "@relation r\n@attribute id string\n@attribute bag relational\n@attribute t0 numeric\n"
    "@attribute t1 numeric\n@end bag\n@attribute kind {1,2}\n@data\n"
)


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "a.arff").write_text(text)
        return nf.load(tmp_path / "a.arff", **options)

    return load


def test_quotes_escapes_and_comments(load):
    rows = "'a\\'b\\\\\\n',1,'2',x\n\"5%, {c}\" , 3 ,4, \"y z\" % so\n% none\n'\"\"',5,6,?\n"
    read = load(HEAD + rows)
    assert read.names.tolist() == ["a'b\\\n", "5%, {c}", '""']
    assert read.labels.tolist() == ["x", "y z", "?"]
    assert read.data.tolist() == [[1, 2], [3, 4], [5, 6]]


def test_what_a_sparse_row_leaves_out_is_zero_or_the_first_choice(load):
    read = load(HEAD + "{0 p, 2 5}\n{1 -1,3 'y z'}\n{}\nq,7,8,x\n")
    assert read.data.tolist() == [[0, 5], [-1, 0], [0, 0], [7, 8]]
    assert read.labels.tolist() == ["x", "y z", "x", "x"]


def test_weights_in_braces_weigh_a_table(load):
    text = HEAD + "p,1,2,x, {5}\nq,?,2,x\n{1 3}, {0.5}\nr,4,4,x\n"
    table = load(text, content="table", drop_missing=True)
    assert table.data.tolist() == [[1, 2], [3, 0], [4, 4]]
    assert table.weights.tolist() == [5, 0.5, 1]
    assert load(HEAD + "p,1,2,x\n", content="table").weights is None


def test_a_measured_time_is_data(load):
    head = "@relation r\n@attribute time real\n@attribute a real\n@data\n"
    assert load(head + "9.5,1\n7.25,2\n30,4\n8,3\n", content="table").columns == ["time", "a"]
    assert load(head + "0,1\n0.5,2\n1,4\n1.5,3\n", content="table").columns == ["a"]


def test_the_options_of_tables_apply(load):
    text = HEAD + "p,1,2,x\n\nq,?,4,x\nr,5,6,'y z'\n"
    with pytest.raises(ValueError, match=r"line 9, column 1 \(a\): the value is missing; .?drop_m"):
        load(text, content="table")
    read = load(text, content="table", drop_missing=True, dtype=np.float32)
    assert (read.rows.tolist(), read.columns, read.data.dtype) == ([0, 2], ["a", "b"], np.float32)
    assert load(text, columns="b", layout="columns").data.tolist() == [[2, 4, 6]]
    assert load(text, columns="b", label_column="id", layout="rows").labels.tolist() == list("pqr")


def test_a_relational_attribute_has_a_row_for_each_channel(load):
    text = BAGS + "p,'1,2\\n3,4',1\nq,\"5,?\\n6,?\",2\nr,'{1 7}\\n8,9\\n',1\n"
    read = load(text)
    assert [s.tolist() for s in read.data] == [[[1, 3], [2, 4]], [[5, 6]], [[0, 8], [7, 9]]]
    assert (read.names.tolist(), read.labels.tolist()) == (list("pqr"), list("121"))
    assert load(text, drop_missing=True).names.tolist() == ["p", "r"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            HEAD + "p,1,2",
            "line 7: the row has fewer values than there are attributes; the file may",
        ),
        (HEAD + "p,1,,x\n", "line 7: the row has fewer values"),
        (HEAD + "p,1,2,x,3\n", "line 7: the row has more values than the 4 attributes"),
        (HEAD + "p,1,two,x\n", "line 7, column 2 (b): 'two' is not a number"),
        (HEAD + "p,1,2,X\n", "line 7, column 3: 'X' is not among the values of kind"),
        (HEAD + "p,1,2,'y\n", "line 7: a quote never closes"),
        (HEAD + "{1 2, 2", "line 7: a sparse row should be"),
        (HEAD + "{2 1, 1 2}\n", "line 7: the indices must rise, from 0 to 3, but one is 1"),
        (HEAD + "{4 1}\n", "but one is 4"),
        ("Walks\n" + HEAD + "p,1,2,x\n", "line 1: 'Walks' should be @attribute"),
        (HEAD, "has a header and no data"),
        (HEAD.replace("@data\n", ""), "has no @data line"),
        (HEAD.replace("@data", "p,1,2,x"), "line 6: 'p' should be @attribute or @data"),
        (HEAD.replace("real", "float"), "line 4: '@attribute b float' should be"),
        (BAGS.replace("@end bag\n", ""), "line 6: a relational attribute must hold numbers"),
        (BAGS + "p,'1,2\\n3,x',1\n", "line 9, channel 1, position 1: 'x' is not a finite"),
        (BAGS + "p,'1,2\\n3,4',1\nq,'1,2',1\n", "line 10: the series has 1 channels, not 2"),
        (BAGS + "p,'',1\n", "line 9: the series is empty"),
    ],
    ids=lambda value: value[-20:],
)
def test_errors(load, text, said):
    with pytest.raises(ValueError, match=re.escape(said)):
        load(text)


def test_it_is_no_graph(load):
    with pytest.raises(ValueError, match="is ARFF, which holds no graph"):
        load(HEAD + "p,1,2,x\n", content="graph")
