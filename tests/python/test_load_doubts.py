"""Files that could be misread: each gives the right values, or an error that names the option."""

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


TABLE = [[1.5, 2], [2.5, 7], [4, 1], [3, 5]]
COLUMNS = {"layout": "columns", "content": "collection"}


def rows(form, *cells):
    """The rows of TABLE, each with its cell if there are any."""
    return "".join(
        form.format(a=a, b=b, at=at, x=cells[at] if cells else "") + "\n"
        for at, (a, b) in enumerate(TABLE)
    )


def column(*cells):
    return "".join(f"{cell}\n" for cell in cells)


SERIES = {"content": "series"}
READINGS = [512, 515, 509, 520, 498, 503, 511, 530, 507, 501, 516, 522]
ANSWERS = [3, 1, 5, 2, 4, 4, 1, 2, 5, 3, 2, 4]
R_INDEX = '"X","a","b"\n' + rows("{x},{a},{b}", 1, 2, 3, 4)
NAMED = "name,a,b\n" + rows("{x},{a},{b}", *"pqrs")


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n#7,2\n" + rows("{a},{b}"),
        "age,income\n" + rows("{a},{b}"),
        "Distance,Time\n" + rows("{a},{b}"),
        "Id,b\n" + rows("{a},{b}"),
        "Index,b\n" + rows("{a},{b}"),
        "time,a,b\n" + rows("{x},{a},{b}", 0, 0.5, 0, 0.5),
        "time,a,b\n" + rows("{x},{a},{b}", 1700000900, 1700000000, 1700000007, 1600000000),
        "year,a,b\n" + rows("{x},{a},{b}", 2009, 2007, 2008, 2007),
        "Year,Month,a,b\n" + rows("2001,{x},{a},{b}", 1, 2, 3, 4),
        "site_id,a,b,class\n" + rows("{at}7,{a},{b},{x}", 1, 2, 2, 1),
        ",,a,b\n" + rows("u,{at}00,{a},{b}"),
        '"","X","a","b"\n' + rows('"{x}",{x},{a},{b}', 1, 2, 5, 6),
        '"","X.1","X","a","b"\n' + rows('"{x}",{x},{x},{a},{b}', 1, 2, 3, 4),
        '"","X","b"\n' + rows('"{x}",{a},{b}', 1, 2, 3, 4),
        "...1,a,b\n" + rows("{x},{a},{b}", 1, 2, 3, 4),
        "probe,1,2\nside,l,r\n" + rows("{at},{a},{b}"),
        "probe,A,B\nside,l,r\n" + rows("{x},{a},{b}", 7, 3, 9, 4),
        "probe,A,A\nside,l,r\nrun,,\n" + rows("{x},{a},{b}", 7, 3, 9, 4),
        "a,b\nkg,m/s\n" + rows("{a},{b}"),
        '4711,"HILL TOP",XX,1.0\nDate,Sun,Rain\n' + rows("2024-01-1{at},{a},{b}"),
        "% Anomalies\n%\n% From 120 stations\n% Year, A, B\n" + rows(" 200{at} {a} {b}"),
        "%fat,% water\n" + rows("{a},{b}"),
    ],
)
def test_the_file_proves_its_reading(read, text):
    assert read(text, content="table").data.tolist() == TABLE


@pytest.mark.parametrize(
    ("text", "asked", "options"),
    [
        (NAMED + "Total,11,15\n", "line 6: .*`skip_footer=1`", {"skip_footer": 1}),
        (NAMED + "Summe,11,15\n", "line 6, .*the sum of those above", {"skip_footer": 1}),
        (NAMED + "Mean,2.75,3.75\nMedian,2.75,3.5\n", "`skip_footer=2`", {"skip_footer": 2}),
        (NAMED + "\na: in kg\n\nAn office, 2001-2024\n", "`skip_footer=3`", {"skip_footer": 3}),
        (
            NAMED + "t,-9999,3\n",
            "line 6, .*`missing_values=-9999`",
            {"missing_values": -9999, "drop_missing": True},
        ),
        (
            NAMED + "t,3,999.9\n",
            "999.9 lies far",
            {"missing_values": [999.9], "drop_missing": True},
        ),
        (
            NAMED + "t,3,***\n",
            "`missing_values`",
            {"missing_values": "MM,***", "drop_missing": True},
        ),
        (NAMED + "#t,3,4\n", "line 6: .* a comment or a row", {"comment": "#"}),
        (NAMED + "// t\n", "a note or", {"comment": "//"}),
        (
            "a,b\n" + "9,.\n" * 5 + rows("{a},{b}"),
            "a number among words",
            {"missing_values": ".", "drop_missing": True},
        ),
        (
            "n,a,b\nt,ND,LOD\n" + rows("{x},{a},{b}", *"pqrs"),
            "line 2: .* may belong",
            {"missing_values": "ND,LOD", "drop_missing": True},
        ),
        (
            "n,a,b\nkind,x,y\n" + rows("{x},{a},{b}", *"pqrs"),
            "line 2: .* may belong",
            {"header": True},
        ),
        ("x,,\n" + rows("{x},{a},{b}", *"pqrs"), "may be a title", {"skip_rows": 1}),
        (
            "country,2020,2021\n" + rows("{x},{a},{b}", *"pqrs"),
            "headings or data",
            {"header": True},
        ),
        (
            "a,b,Time\n" + rows("{a},{b},{x}", 10.2, 10.4, 99.1, 99.7),
            r"\(Time\) is no data, but",
            {"ignore_columns": "Time"},
        ),
        (
            "a,b,target\n" + rows("{a},{b},{x}", 0.2, 7.5, 1, 3),
            r"\(target\) is no data, but",
            {"label_column": "target"},
        ),
        (
            "Index,a,b\n" + rows("{x},{a},{b}", 45, 52, 45, 31),
            r"\(Index\) is no data, but",
            {"columns": "a,b"},
        ),
    ],
)
def test_an_ambiguous_table_is_asked_about(read, text, asked, options):
    with pytest.raises(ValueError, match=asked):
        read(text, content="table")
    assert read(text, content="table", **options).data.tolist() == TABLE


@pytest.mark.parametrize(
    ("text", "options", "asked", "answer", "shape"),
    [
        (NAMED + "Total,11,15\n", {}, "or a total", {"skip_footer": 0}, (5, 2)),
        (NAMED + "t,-9999,3\n", {}, "lies far", {"missing_values": "none"}, (5, 2)),
        (
            NAMED + "t,-9999,3\n",
            {"missing_values": "MM"},
            "lies far",
            {"missing_values": "MM,none"},
            (5, 2),
        ),
        (NAMED + "#t,3,4\n", {}, "a comment or a row", {"comment": "none"}, (5, 2)),
        ("a,b\n1.5,2\n,\n3,5\n", COLUMNS, "line 3, .* is missing", {"drop_missing": True}, (2, 2)),
        ("0,1\n" + FRACTIONS, {}, "headings or data", {"header": False}, (13, 2)),
        (
            "0\n" + "0.5\n1.5\n" * 6,
            {"content": "series"},
            "headings or data",
            {"header": True},
            (12,),
        ),
        (column(0, *READINGS), SERIES, "headings or data", {"header": True}, (12,)),
        (column("q", *ANSWERS, 99), SERIES, "99 lies far", {"missing_values": "none"}, (13,)),
        (R_INDEX, {"content": "table"}, "numbers the rows", {"ignore_columns": "X"}, (4, 2)),
        (R_INDEX, {}, "numbers the rows", {"columns": "X,a,b"}, (4, 3)),
        ("gene,0,1,2,3\nx,5,2,9,1\ny,7,0,3,8\n", {}, "headings or data", {"header": True}, (2, 4)),
        (
            "s,400,402,404,406\nx" + ",0.5" * 4 + "\n",
            {},
            "headings or data",
            {"header": True},
            (1, 4),
        ),
        ("1,5\n2,5\n", {"content": "table"}, "its commas may", {"separator": ","}, (2, 2)),
        ("1,5\n2,5\n", {"content": "series"}, "its commas may", {"decimal": ","}, (2,)),
        ("1.5\n2\n3\n", {}, "has one column", COLUMNS, (1, 3)),
        (
            "id,time,v\na,23:59,1\na,00:00,2\n",
            {"layout": "long"},
            "line 3.*it has no dates",
            {"ignore_columns": "time"},
            (1, 2),
        ),
        (
            "id,date,v\na,2.2020,1\na,1.2021,2\n",
            {"layout": "long"},
            "plain numbers",
            {"ignore_columns": "date"},
            (1, 2),
        ),
        (np.zeros((3, 1, 50)), {}, "`channels_first=True`", {"channels_first": True}, (3, 50, 1)),
        (np.zeros((3, 1, 50)), {}, "`channels_first=False`", {"channels_first": False}, (3, 1, 50)),
    ],
)
def test_the_option_that_is_named_settles_it(read, text, options, asked, answer, shape):
    with pytest.raises(ValueError, match=asked):
        read(text, **options)
    assert read(text, **options | answer).data.shape == shape


@pytest.mark.parametrize("text", ["age,income\n31,500\n45,720\n", "3,10\n4,5\n", "3,-1\n4,5\n"])
def test_pairs_that_cannot_be_fractions(read, text):
    assert read(text, content="table").data.shape == (2, 2)


@pytest.mark.parametrize(
    "values",
    [
        [0, *ANSWERS],
        range(0, 300, 10),
        [0, *READINGS, 0],
        [1, 2, 3, 99],
        [*ANSWERS, 27, 99],
    ],
)
def test_counts_may_start_with_0_and_reach_99(read, values):
    assert read(column(*values), content="table").data.ravel().tolist() == list(values)


def test_99_is_data_in_a_table_of_its_neighbours(read):
    pixels = zip([*ANSWERS, 99], [*READINGS, 100], strict=True)
    table = read("a,b\n" + "".join(f"{a},{b}\n" for a, b in pixels), content="table")
    assert table.data[-1].tolist() == [99, 100]


@pytest.mark.parametrize("precision", ["single", "double"])
@pytest.mark.parametrize("row", [0, 127, 128, 999])
def test_the_least_fill_value_is_found_among_small_numbers(read, row, precision):
    lines = ["0.5,-1.25\n"] * 1000
    lines[row] = "0.5,-99\n"
    with pytest.raises(ValueError, match=f"line {row + 2}, .*-99 lies far"):
        read("a,b\n" + "".join(lines), content="table", precision=precision)


def test_a_fill_value_among_its_like_is_data(read):
    assert read("a,b\n999,-99\n1020,-120\n870,-85.5\n", content="table").data.shape == (3, 2)


def test_missing_values_in_every_format(read):
    arff = "@relation r\n" + "".join(f"@attribute t{at} real\n" for at in range(3)) + "@data\n"
    for content in (
        TS + "@data\n1,2,-1\n3,4,x\n",
        arff + "1,2,-1\n3,4,x\n",
        np.array([[1, 2, -1], [3, 4, -1]]),
    ):
        assert read(content, missing_values=[-1, "x"]).data.tolist() == [[1, 2], [3, 4]]


def test_the_headings_of_a_comment_are_not_its_units(read):
    text = "#YY MM DD WSPD GST\n#yr mo dy m/s m/s\n2024 01 01 3.0 4.0\n2024 01 02 5.0 MM\n"
    table = read(text, content="table", missing_values="MM", drop_missing=True)
    assert (table.columns, list(table.carried)) == (["WSPD", "GST"], ["YY", "MM", "DD"])


@pytest.mark.parametrize(
    ("text", "options", "error"),
    [
        (
            "a,b\n" + "1.5,ND\n" * 300 + "1.5,2\n" * 2000,
            {},
            r"line 302, column 1 \(b\): '2' is a number among words",
        ),
        (TS + "@data\n1,2,3\n1,2,3\n1,2", {}, "line 6: .* seems cut off"),
        ("id,date,v\na,2024-02-29,1\na,2023-02-29,2\n", {"layout": "long"}, "line 3, .*calendar"),
        ("id,date,v\na,2024-02-01 25:00,1\n", {"layout": "long"}, "line 2, .*calendar"),
        ("id,date,v\na,2024-01-39 10:00:00,1\n", {"layout": "long"}, "line 2, .*calendar"),
        ("a,b\n1.5,#DIV/0!\n2,#DIV/0!\n3,4\n", {}, "line 2, column 1"),
        ("a;b\n" + "1;2\n" * 600 + "1.500;2\n", {}, "line 602: the mark in '1.500'"),
        (np.array([[2**53 + 1, 1], [2**53, 2]]), {"label_column": 0}, "not kept exactly"),
    ],
)
def test_a_misreading_is_refused(read, text, options, error):
    with pytest.raises(ValueError, match=error):
        read(text, **options)


def test_a_date_is_no_data_where_the_values_have_units(read):
    rows = "".join(f"20240101 {hour:02}:00,0.{hour}V\n" for hour in range(24))
    with pytest.raises(ValueError, match="holds no numbers"):
        read("time,volts\n" + rows, content="series")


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
    with pytest.raises(ValueError, match="the attribute named class, or the last"):
        read(flat + "@data\n1,y,2\n")
    assert read(flat + "@data\n1,y,2\n", label_column="class").labels.tolist() == ["y"]
    bags = (
        "@relation r\n@attribute bag relational\n@attribute t real\n@end bag\n"
        "@attribute k {p,q}\n@attribute class {x,y}\n@data\n'1',q,x\n"
    )
    assert read(bags, label_column="k").labels.tolist() == ["q"]
    assert read(bags).labels.tolist() == ["x"]


def test_a_padded_array_has_shorter_series(read):
    series = read(np.array([[1, 2, np.nan], [1, 2, 3]])).data
    assert [one.tolist() for one in series] == [[1, 2], [1, 2, 3]]


def test_single_precision_spares_the_labels(read):
    table = read(np.array([[1234567891, 1, 2]]), label_column=0, precision="single")
    assert table.labels.tolist() == ["1234567891"]
    assert table.data.dtype == np.float32


def lines(text):
    return text.replace(" / ", "\n") + "\n"


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (
            "district,votes_yes,votes_no / a,117,1116 / b,585,1395 / c,234,1209",
            "votes_yes votes_no",
        ),
        ("obs,pred / 10,11.5 / 14,13.2 / 10,8.1 / 20,22", "obs pred"),
        ("obs,pred / 1,11.5 / 2,13.2 / 3,8.1 / 4,22", "pred"),
        ("date,mm,temp / 2024-01-01,0,3.5 / 2024-01-02,14,4.5 / 2024-01-03,3,2", "mm temp"),
        ("date,H,A / 2024-01-01,1,3 / 2024-01-02,4,0 / 2024-01-03,0,2 / 2024-01-04,1,1", "H A"),
        ("date,d,h / 2024-01-01,1,3 / 2024-01-02,4,0 / 2024-01-03,0,2", "d h"),
        ("year,M,F / 2001,3,4 / 2002,7,1 / 2003,2,2 / 2004,9,5", "M F"),
        ("year,M,D,x / 2001,1,30,4 / 2001,1,31,1 / 2001,2,1,2 / 2001,2,2,5 / 2001,2,3,1", "x"),
        ("year,quarter,gdp / 2001,3,4.5 / 2001,4,1 / 2002,1,2", "gdp"),
        ("X,Y / 1,4.5 / 2,1 / 3,2", "X Y"),
        ("x,a / 1,4.5 / 2,1 / 3,2", "x a"),
        ("X,a / 1,4.5 / 3,1 / 4,2", "X a"),
        ("a,X,b / 4.5,1,7 / 1,2,3 / 2,3,8", "a X b"),
        ("PassengerId,CustomerID,Paid / 1,7,4.5 / 2,9,1 / 3,2,2", "Paid"),
    ],
)
def test_a_heading_needs_values_that_fit(read, text, columns):
    assert list(read(lines(text), content="table").columns) == columns.split()


ROWS = "p,1.5,2 / q,2.5,7 / r,4,1 / s,3,5"
LEVELS = [3.5, 1.2, 4.1, 1.7, 5.3, 9.2, 2.6, 6.4]
DAYS = range(15, 7, -1)


def recording(header, firsts):
    rows = (f"{first},{level}" for first, level in zip(firsts, LEVELS, strict=True))
    return " / ".join([header, *rows])


@pytest.mark.parametrize(
    ("text", "content", "option"),
    [
        ("target,actual / 1170,3.5 / 5850,2 / 2340,1", "table", "ignore_columns"),
        (f"name,a,b / % change,1.5,2 / {ROWS}", "table", "comment"),
        (f"name,a,b / {ROWS} / # of cases,1.5,2", "table", "comment"),
        ("400,500,600 / " + " / ".join(f"0.{n},1.5,2.5" for n in range(12)), "table", "header"),
        ("450,532,650 / " + " / ".join(f"0.{n},1.5,2.5" for n in range(12)), "table", "header"),
        (f"name,a,b / Total,11,15 / {ROWS}", "table", "skip_footer"),
        (f"name,a,b / {ROWS} / North Total,11,15 / t,1,1", "table", "skip_footer"),
        (f"name,a,b / {ROWS} / Mean,2.75,3.75 / SD,1.04,2.75", "table", "skip_footer=2"),
        ("a,b / 1.5,2 / 2.5,7 / 4,1 / 3,5 / 11,15", "table", "skip_footer=1"),
        ("date,x / 2024-01-01,1 / 2024-01-02,5 / 2024-01-03,2 / ,8", "series", "skip_footer=1"),
        (
            recording("date,n,x", (f"2024-01-0{n},{n + 70}" for n in range(1, 9))),
            "series",
            "columns",
        ),
        (recording("Date,Close", (f"01/{day:02}/2024" for day in DAYS)), "series", "backwards"),
        (recording("Date,Close", (f"{day}.01.2024" for day in DAYS)), "series", "backwards"),
        (recording("Date,Close", (f'"Jan {day}, 2024"' for day in DAYS)), "series", "backwards"),
        (recording("YY,MM,DD,x", (f"2024,1,{day}" for day in DAYS)), "series", "backwards"),
        ("age,height,weight / 30,170,70 / 40,180, / 50,160,60", "collection", "missing"),
        ("wave,wind / 1.2,5 / 99.00,6 / 0.8,4 / 1.1,7", "table", "missing_values=99"),
        ("income,age / 51000,5 / -666666666,6 / 62000,4", "table", "missing_values=-666666666"),
        ("edge,node_a,node_b / 1,10,20 / 2,20,30 / 3,30,40 / 4,40,10", "graph", "`columns`"),
        ("road,city1,city2,km / A1,x,y,5 / A2,y,z,2", "graph", "`columns`"),
        ("X,from,to / 1,a,b / 2,b,c / 3,c,a", "graph", "weight_column"),
        ("dst_node,src_node,w / a,b,1 / b,c,2", "graph", "`columns`"),
    ],
)
def test_what_may_be_no_data_is_asked_about(read, text, content, option):
    with pytest.raises(ValueError, match=option):
        read(lines(text), content=content)


def test_days_that_would_reorder_a_long_file(read):
    text = lines("id,day,x / a,2,1 / a,1,9 / a,7,4")
    with pytest.raises(ValueError, match="time_column"):
        read(text, layout="long")
    assert read(text, layout="long", time_column="day").data.ravel().tolist() == [9, 1, 4]


@pytest.mark.parametrize(
    "text",
    [
        "time,ratio / s,1 / 0,1 / 1,5 / 2,2",
        ",0 / 0,1 / 1,5 / 2,2",
        "Price,Close / Ticker,7203 / Date, / 2024-01-01,1 / 2024-01-02,5 / 2024-01-03,2",
        "TIMESTAMP,RECORD,T / 2024-01-01,7,1 / 2024-01-02,8,5 / 2024-01-03,9,2",
        "#YY MM DD WSPD / #yr mo dy m/s / 2024 01 01 1 / 2024 01 02 5 / 2024 01 03 2",
    ],
)
def test_a_series_among_its_trimmings(read, text):
    assert read(lines(text), content="series").data.tolist() == [1, 5, 2]


def headed(header, values):
    return "".join(",".join(map(str, row)) + "\n" for row in [header, *values.tolist()])


COUNTS = np.random.default_rng(0).integers(0, 20, (50, 10))


@pytest.mark.parametrize(
    ("years", "values"),
    [
        (range(2015, 2025), COUNTS),
        (range(2015, 2025), 300 * COUNTS),
        (range(2024, 2014, -1), COUNTS),
        ([2000, 2005, 2020], COUNTS[:, :3]),
        ([2021, 2019, 2020], COUNTS[:, :3]),
        ([1500, 1600, 1700, 1820], COUNTS[:, :4]),
        (range(1750, 1760), COUNTS),
        ([2023, 2024], COUNTS[:5, :2] + 0.5),
        ([2023, 2024], np.array([[3, 4], [9, 2]])),
    ],
)
def test_years_above_numbers_are_asked_about(read, years, values):
    with pytest.raises(ValueError, match="headings or data"):
        read(headed(years, values), content="table", separator=",")
    assert (
        read(headed(years, values), content="table", header=True, separator=",").data.tolist()
        == values.tolist()
    )


@pytest.mark.parametrize(
    ("first", "values"),
    [
        ([2047, 2048, 2049], 2040 + COUNTS[:, :3]),
        ([2000, 2001], np.array([[3000, 3001], [4000, 4001]])),
        ([1850, 2100], COUNTS[:, :2]),
        ([1510, 1490, 1500], 300 * COUNTS[:, :3]),
        ([1510, 1490, 1510], COUNTS[:, :3]),
    ],
)
def test_readings_near_years_are_data(read, first, values):
    found = read(headed(first, values), content="table", label_column="none", separator=",")
    assert found.data.tolist() == [first, *values.tolist()]


def test_a_cut_file_of_pairs_is_called_so(read):
    with pytest.raises(ValueError, match=r"line 4.*cut off"):
        read("x,y\n1,2\n3,4\n4", content="table")
    with pytest.raises(ValueError, match="its commas may"):
        read("price, net\n1,2\n3\n4,5\n4", content="table")
