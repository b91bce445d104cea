"""The graph readers."""

import gzip
import io
from itertools import pairwise

import numpy as np
import pytest

import nearfar as nf

INF = np.inf
ROADS = {("a", "b"): 1.5, ("b", "c"): 2.0, ("c", "a"): 4.0, ("a", "d"): 7.0, ("d", "b"): 0.0}
NUMBERED = {("1", "2"): 1.5, ("2", "3"): 2.0, ("3", "1"): 4.0, ("1", "4"): 7.0, ("4", "2"): 0.0}
MATRIX = [[0, 1.5, INF], [2.5, 0, 3], [4, INF, 0]]
MARKET = "%%MatrixMarket matrix "


@pytest.fixture
def read(tmp_path):
    def load(content, **options):
        if isinstance(content, np.ndarray):
            np.save(buffer := io.BytesIO(), content)
            content = buffer.getvalue()
        path = tmp_path / "graph"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return nf.load(path, content="graph", **options)

    return load


def edges_of(loaded):
    graph, names = loaded.data, loaded.names.tolist()
    assert graph.shape == (len(names), len(names))
    sources = np.repeat(np.arange(len(names)), np.diff(graph.offsets))
    weights = np.ones(len(sources)) if graph.weights is None else graph.weights
    listed = zip(sources, graph.targets, weights.tolist(), strict=True)
    edges = {(names[source], names[target]): weight for source, target, weight in listed}
    assert len(edges) == len(sources)
    return edges


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("head", "form"),
    [
        (MARKET + "coordinate real general\n90 90 500\n", "{} {} {}"),
        (MARKET + "coordinate real general\n90 90 500\n", "{} {} {}\r"),
        ("p sp 90 500\n", "a {} {} {}"),
        ("from,to,weight\n", '{},"{}",{}'),
    ],
)
def test_plain_and_odd_lines_in_turn(read, head, form, dtype):
    rng = np.random.default_rng(0)
    ends = (divmod(pair, 90) for pair in rng.permutation(8100)[:500].tolist())
    texts = ["1", "-2.5", "0.1234567890123456789", "+3", "1E-3", ".5", "7.25 ", "123456789"]
    edges = {(str(a + 1), str(b + 1)): str(rng.choice(texts)) for a, b in ends}
    found = edges_of(read(head + lines(form, edges), dtype=dtype))
    assert found == {pair: dtype(text) for pair, text in edges.items()}


def lines(form, edges=ROADS):
    return "".join(
        form.format(*ends, weight, at=at) + "\n" for at, (ends, weight) in enumerate(edges.items())
    )


@pytest.mark.parametrize("edges", [ROADS, NUMBERED])
@pytest.mark.parametrize(
    ("head", "form"),
    [
        ("", "{} {} {}"),
        ("", "  {}\t{}   {}  "),
        ("", "{} {}\t{}"),
        ("", "{},{},{}\r"),
        ("", '"{}"; "{}"; {};'),
        ("", "{} {} {} # a remark"),
        ("# roads\n% more, with a comma\n\n", "{} {} {}"),
        ("Roads of the shire\n\n", "{} {} {}"),
        ("\ufeffhere,there,km\n", "{},{},{}"),
        ("Roads\nExported,2024\nhere,there,km\n", "{},{},{}"),
        ("Target,Source,Type,Weight\n", "{1},{0},road,{2}"),
        ("id,km,to,from\n", "{at},{2},{1},{0}"),
        ("id,from,to,km\n", "{at},{},{},{}"),
        (",u,v,km\n", "{at},{},{},{}"),
        ('"from" "to" "km"\n', '"{at}" "{}" "{}" {}'),
        ("from,to,year,distance\n", "{},{},2024,{}"),
        ("source,target,id,cost\n", "{},{},{at},{}"),
        ("u,v,key,length\n", "{},{},0,{}"),
        ("id,start,end,km\n", "{at},{},{},{}"),
        ("Source,Target,Type,km\n", "{},{},Directed,{}"),
        (",0,1,2\n", "{at},{},{},{}"),
        ("# networkx\n", "{} {} {{'weight': {}}}"),
        ("", "{},{},{{'kind': 'a, b', 'weight': np.float64({}), 'lanes': 2}}"),
        ("# target source weight\n", "{1} {0} {2}"),
    ],
)
def test_edge_lists_as_people_write_them(read, head, form, edges):
    assert edges_of(read(head + lines(form, edges))) == edges


@pytest.mark.parametrize("form", ["{};{};{}", "{} {} {}"])
def test_decimal_commas(read, form):
    assert edges_of(read(lines(form).replace(".", ","))) == ROADS


@pytest.mark.parametrize("edges", [ROADS, NUMBERED])
@pytest.mark.parametrize(
    ("head", "form"),
    [
        ("", "{} {}"),
        ("", "{},{}"),
        ("source,target\n", "{},{}"),
        ("Source,Target,Type\n", "{},{},Directed"),
        ("from,to,id\n", "{},{},{at}"),
        (",0,1\n", "{at},{},{}"),
        ("", "{} {} {{}}"),
    ],
)
def test_edges_without_weights(read, head, form, edges):
    loaded = read(head + lines(form, edges))
    assert loaded.data.weights is None
    assert edges_of(loaded) == dict.fromkeys(edges, 1)


def test_nodes_keep_their_names(read):
    loaded = read('NAN,007,1\n007,7,2\n7,"New York, NY",3\nNA,NAN,4\nZ\xfcrich,inf,5\n')
    assert loaded.names.tolist() == ["NAN", "007", "7", "New York, NY", "NA", "Z\xfcrich", "inf"]
    assert read("007 7\n7 08\n08 9\n").names.tolist() == ["007", "7", "08", "9"]
    assert read("a b\nb c\nc 7\n7 8\n").names.tolist() == list("abc78")


def test_numbered_nodes_rise_whatever_their_spelling(read):
    loaded = read("10 2 1\n2.0 900000000000000001 2\n0 1.0e+01 3\n2 0 4\n")
    assert loaded.names.tolist() == ["0", "2", "10", "900000000000000001"]
    assert edges_of(loaded)["0", "10"] == 3


def test_many_nodes(read):
    pairs = np.random.default_rng(0).integers(0, 9000, (20_000, 2)).tolist()
    loaded = read("".join(f"node{a} node{b}\n" for a, b in pairs))
    assert edges_of(loaded) == {(f"node{a}", f"node{b}"): 1 for a, b in pairs}


@pytest.mark.parametrize(
    "text",
    [
        "1 2 5\n1 2 3\n2 1 0\n1 2 4\n",
        MARKET + "coordinate real general\n2 2 4\n1 2 5\n1 2 3\n2 1 0\n1 2 4\n",
        "c a remark\np sp 2 4\na 1 2 5\nc another\na 1 2 3\na 2 1 0\na 1 2 4\n",
    ],
)
def test_the_lightest_of_repeated_arcs_counts(read, text):
    for content in text, text.replace("\n", "\r\n"), gzip.compress(text.encode()):
        assert edges_of(read(content)) == {("1", "2"): 3, ("2", "1"): 0}
    assert read(text, precision="single").data.weights.dtype == np.float32


def test_choosing_columns(read):
    text = "line,here,there,km,minutes\n" + lines("L{at},{},{},{},{at}")
    with pytest.raises(ValueError, match=r"\(km\) or column 4 \(minutes\) may weigh"):
        read(text, columns="here,there")
    assert edges_of(read(text, columns="here,there", weight_column="km")) == ROADS
    back = read(text, columns=["there", "here"], weight_column="minutes")
    assert edges_of(back) == {(b, a): at for at, (a, b) in enumerate(ROADS)}
    assert read(text, columns="1,2", weight_column="none").data.weights is None


@pytest.mark.parametrize(
    ("head", "form", "said", "options"),
    [
        ("from,to,time\n", "{},{},{}", r"\(time\) may weigh the edges", {"weight_column": "time"}),
        ("id,x,y,km\n", "{at},{},{},{}", r"not lead from column 0 \(id\)", {"columns": "x,y"}),
    ],
)
def test_a_column_that_tables_set_aside_is_not_used_unasked(read, head, form, said, options):
    with pytest.raises(ValueError, match=said):
        read(head + lines(form))
    assert edges_of(read(head + lines(form), **options)) == ROADS


def test_numbered_headings_above_names(read):
    assert edges_of(read("0,1,2\n" + lines("{},{},{}"))) == ROADS


def test_attributes_from_networkx(read):
    text = lines("{} {} {{'km': {}}}")
    with pytest.raises(ValueError, match="no edge has the attribute 'weight'; name another"):
        read(text)
    assert edges_of(read(text, weight_column="none")) == dict.fromkeys(ROADS, 1)
    assert edges_of(read("a b {'weight': 3}\nb c {}\n")) == {("a", "b"): 3, ("b", "c"): 1}
    assert edges_of(read(text, weight_column="km")) == ROADS
    with pytest.raises(ValueError, match=r"line 5: .* the file seems cut off"):
        read(text[:-3], weight_column="km")


def test_dropping_edges(read):
    assert edges_of(read("a,b,1\nb,c,NA\n,c,2\nc,d,3\n", drop_missing=True)) == {
        ("a", "b"): 1,
        ("c", "d"): 3,
    }


CHAIN = {("a", "b"): 1, ("b", "c"): 1}


@pytest.mark.parametrize(
    ("text", "asked", "options", "edges"),
    [
        ("person,friend\na,b\nb,c\n", "may head the columns", {"header": True}, CHAIN),
        ('"V1","V2"\n"a","b"\n"b","c"\n', "may head the columns", {"header": True}, CHAIN),
        ("u v\na b\n", "may head the columns", {"header": False}, {("u", "v"): 1, ("a", "b"): 1}),
        (
            "from to\nto me\n",
            "a header, or an edge",
            {"header": False},
            {("from", "to"): 1, ("to", "me"): 1},
        ),
        (
            "4 3\n7 8\n8 9\n9 6\n",
            "may count the nodes",
            {"header": True},
            dict.fromkeys(pairwise("7896"), 1),
        ),
        (
            "4 3\n1 2\n2 3\n3 4\n",
            "may count the nodes",
            {"skip_rows": 1},
            dict.fromkeys(pairwise("1234"), 1),
        ),
        (
            "5 5 4\n1 2 5\n2 3 5\n3 4 5\n4 5 5\n",
            "may count the nodes",
            {"skip_rows": 1},
            dict.fromkeys(pairwise("12345"), 5),
        ),
        (
            "from,to\n#a,#b\nc,#a\n",
            "line 2: .* a comment or a row",
            {"comment": "none"},
            {("#a", "#b"): 1, ("c", "#a"): 1},
        ),
        ("a b 1\n#c d 2\nb c 1\n", "line 2: .* a comment or a row", {"comment": "#"}, CHAIN),
        ("from,to\n#a,#b\n", 'give `comment="none"`', {"comment": "none"}, {("#a", "#b"): 1}),
        (
            "from,to,took\na,b,00:15\nb,c,01:30\n",
            "may weigh the edges",
            {"weight_column": "none"},
            CHAIN,
        ),
        (
            "from,to,took\na,b,2h 30m\nb,c,1h 5m\n",
            "may weigh the edges",
            {"weight_column": "none"},
            CHAIN,
        ),
        ("% bip unweighted\na b\nb c\n", "bipartite", {"kind": "edges"}, CHAIN),
        (
            "a,b,1\nb,c,1\nc,d,MM\n",
            "not a number",
            {"missing_values": "MM", "drop_missing": True},
            CHAIN,
        ),
    ],
)
def test_an_ambiguous_list_is_asked_about(read, text, asked, options, edges):
    with pytest.raises(ValueError, match=asked):
        read(text)
    assert edges_of(read(text, **options)) == edges


@pytest.mark.parametrize(
    "text",
    [
        "a b\nb c\n",
        "from,to,since\na,b,2024-01-31\nb,c,2023-05-06\n",
        '"","V1","V2"\n"1","a","b"\n"2","b","c"\n',
        "% asym\na b\nb c\n",
    ],
)
def test_a_plain_list_is_not(read, text):
    assert edges_of(read(text)) == CHAIN


def test_a_first_edge_that_looks_like_a_header(read):
    assert edges_of(read("u v\nv w\n")) == {("u", "v"): 1, ("v", "w"): 1}


@pytest.mark.parametrize(
    "text",
    [
        "Source,Target,Type\na,b,Undirected\nb,c,undirected\n",
        "% sym unweighted\n% 2 3 3\na b\nb c\n",
        "# Undirected graph: roads.txt\n# Nodes: 3 Edges: 2\na\tb\nb\tc\n",
    ],
)
def test_a_file_may_declare_that_it_is_undirected(read, text):
    both = CHAIN | {("b", "a"): 1, ("c", "b"): 1}
    assert edges_of(read(text)) == both
    assert edges_of(read(text, directed=True)) == CHAIN
    assert edges_of(read("a b\nb c\n", directed=False)) == both


def test_edges_of_both_kinds(read):
    loaded = read("Source,Target,Type,Weight\na,b,Undirected,2\nb,c,Directed,3\n")
    assert edges_of(loaded) == {("a", "b"): 2, ("b", "a"): 2, ("b", "c"): 3}
    with pytest.raises(ValueError, match="is a matrix; give `directed=False` when"):
        read(np.array(MATRIX), directed=False)


def test_a_real_hermitian_matrix_is_symmetric(read):
    loaded = read(MARKET + "coordinate real hermitian\n2 2 1\n2 1 5\n")
    assert edges_of(loaded) == {("2", "1"): 5, ("1", "2"): 5}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0 1.5 inf\n2.5 0 3\n4 inf 0\n", None),
        ("0,1.5,\n2.5,0,3\n4,NA,0\n", None),
        ("x,y,z\n0,1.5,inf\n2.5,0,3\n4,inf,0\n", "xyz"),
        (",x,y,z\nx,0,1.5,inf\ny,2.5,0,3\nz,4,inf,0\n", "xyz"),
        ("city;x;y;z\nx;0;1,5;inf\ny;2,5;0;3\nz;4;inf;0\n", "xyz"),
        (",u,v,w\nu,0,1.5,inf\nv,2.5,0,3\nw,4,inf,0\n", "uvw"),
        ("x y z\nx 0 1.5 inf\ny 2.5 0 3\nz 4 inf 0\n", "xyz"),
        ("x 0 1.5 inf\ny 2.5 0 3\nz 4 inf 0\n", "xyz"),
        ("x,y,z,name\n0,1.5,inf,x\n2.5,0,3,y\n4,inf,0,z\n", "xyz"),
        ("7,5,9,name\n0,1.5,inf,7\n2.5,0,3,5\n4,inf,0,9\n", "759"),
        (",7,5,9\n7,0,1.5,inf\n5,2.5,0,3\n9,4,inf,0\n", "759"),
        (",x,y,z\n0,0,1.5,inf\n1,2.5,0,3\n2,4,inf,0\n", "xyz"),
        (",0,1,2\nx,0,1.5,inf\ny,2.5,0,3\nz,4,inf,0\n", "xyz"),
        ("Fares\n\n,NAN,id,z\nNAN,0,1.5,inf\nid,2.5,0,3\nz,4,inf,0\n", ["NAN", "id", "z"]),
    ],
)
def test_matrices(read, text, names):
    loaded = read(text)
    np.testing.assert_array_equal(np.where(np.isnan(loaded.data), INF, loaded.data), MATRIX)
    assert (names and list(names)) == (None if loaded.names is None else loaded.names.tolist())


@pytest.mark.parametrize("diagonal", ["0", ""])
def test_a_symmetric_matrix_does_not_name_itself(read, diagonal):
    loaded = read("D,5,3,2\n5,D,2,8\n3,2,D,1\n2,8,1,D\n".replace("D", diagonal))
    assert loaded.names is None
    assert loaded.data[0, 1:].tolist() == [5, 3, 2]


@pytest.mark.parametrize("header", ["0,1,2", "1,2,3", "10,20,30"])
def test_a_square_under_numbers_could_be_either(read, header):
    text = f"{header}\n0,5,9\n5,0,2\n9,2,0\n"
    with pytest.raises(ValueError, match="may be a matrix or a list of edges"):
        read(text)
    loaded = read(text, kind="matrix")
    assert loaded.data.tolist() == [[0, 5, 9], [5, 0, 2], [9, 2, 0]]
    assert loaded.names.tolist() == header.split(",")
    assert len(edges_of(read(text, kind="edges"))) == 4
    assert len(edges_of(read(text.replace("9,2,0", "9,2,1")))) == 4


def test_a_square_that_could_be_either(read):
    text = "0 1 5\n1 2 3\n2 0 4\n"
    with pytest.raises(ValueError, match="may be a matrix or a list of edges"):
        read(text)
    assert read(text, kind="matrix").data.tolist() == [[0, 1, 5], [1, 2, 3], [2, 0, 4]]
    wanted = {("0", "1"): 5, ("1", "2"): 3, ("2", "0"): 4}
    assert edges_of(read(text, kind="edges")) == wanted
    assert edges_of(read("from to km\n" + text)) == wanted
    assert edges_of(read("a b 1\nb c 2\nc a 3\n"))["c", "a"] == 3


def test_npy(read):
    square = np.asfortranarray(MATRIX, dtype=np.float32)
    np.testing.assert_array_equal(read(square).data, square, strict=True)
    edges = np.array([[*map(int, ends), weight] for ends, weight in NUMBERED.items()])
    assert edges_of(read(edges)) == NUMBERED
    large = np.array([[2**24, 2**24 + 1]])
    assert edges_of(read(large, precision="single")) == {("16777216", "16777217"): 1}


@pytest.mark.parametrize("sparse", [True, False])
@pytest.mark.parametrize("field", ["real", "integer"])
@pytest.mark.parametrize(
    ("symmetry", "sign"), [("general", 0), ("symmetric", 1), ("skew-symmetric", -1)]
)
def test_matrix_market_as_scipy_writes_it(read, sparse, field, symmetry, sign):
    scipy_io, scipy_sparse = map(pytest.importorskip, ("scipy.io", "scipy.sparse"))
    matrix = np.random.default_rng(0).integers(0, 4, (6, 6))
    matrix = matrix + sign * matrix.T
    matrix = matrix / 8 if field == "real" else matrix
    given = scipy_sparse.coo_array(matrix) if sparse else matrix
    scipy_io.mmwrite(buffer := io.BytesIO(), given, "a remark", symmetry=symmetry)
    assert field in buffer.getvalue().decode()
    loaded = read(buffer.getvalue())
    assert loaded.names.tolist() == list("123456")
    np.testing.assert_array_equal(
        loaded.data.to_scipy().toarray() if sparse else loaded.data, matrix
    )


def test_headings_in_a_comment_name_no_column(read):
    loaded = read("a,b,#,source,target\nb,c\n", kind="edges")
    assert edges_of(loaded) == {("a", "b"): 1, ("b", "c"): 1}


def test_a_banner_below_a_title_does_not_make_the_size_an_edge(read):
    with pytest.raises(ValueError, match="line 1: 'Roads' should be '%%MatrixMarket"):
        read(f"Roads\n{MARKET}coordinate real symmetric\n3 3 1\n2 1 5\n")


def test_a_pattern_keeps_its_lone_nodes(tmp_path):
    path = tmp_path / "lone.mtx"
    path.write_text(
        "%MatrixMarket MATRIX Coordinate Pattern Symmetric\n%\n\n200000 200000 1\n3 1\n"
    )
    loaded = nf.load(path)
    assert loaded.data.shape == (200_000, 200_000)
    assert edges_of(loaded) == {("3", "1"): 1, ("1", "3"): 1}
    with pytest.raises(ValueError, match="holds a graph"):
        nf.load(path, content="table")


def test_a_loaded_graph_goes_into_shortest_paths(read, device):
    wanted = [[0, 1.5, 3.5, 7], [6, 0, 2, 13], [4, 5.5, 0, 11], [6, 0, 2, 0]]
    loaded = read(lines("{} {} {}"))
    for graph in loaded, loaded.data:
        assert nf.shortest_paths(graph, device=device).distances.tolist() == wanted
    hops = nf.shortest_paths(read(lines("{} {}")), device=device).distances
    assert hops[0].tolist() == [0, 1, 2, 1]
    dense = nf.shortest_paths(read(np.array(MATRIX)), device=device).distances
    assert dense[0].tolist() == [0, 1.5, 4.5]


def test_names_from_a_file(read, tmp_path):
    (tmp_path / "names").write_text("x\ny\n")
    assert edges_of(read("p sp 2 1\na 2 1 5\n", names=tmp_path / "names")) == {("y", "x"): 5}


def test_a_last_line_needs_no_end(read):
    assert edges_of(read("p sp 2 1\na 2 1 5")) == {("2", "1"): 5}


GENERAL = MARKET + "coordinate real general\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# nothing\n", "is empty"),
        ("source,target\n", "has a header and no data"),
        ("a b 1\nb c 2\nc d 3\nd e", "line 4: 'd e' has 2 cells.*cut off"),
        ("a b\nb c 2\nc d 3\nd e 4\n", "line 1: 'a b' may be a title, .*`skip_rows=1`"),
        ("a b\nb c 2\nc d\nd e\n", "line 2: .* has 3 cells"),
        ("a,b,1\nb,c,\nc,d,3\n", "line 2: the weight is missing; `drop_missing`"),
        ("a,b,1\nb,c,far\nc,d,3\n", "line 2: the weight 'far' is not a number"),
        ("a,b,far\nb,c,1\nc,d,3\n", "line 1: this is a header, or an edge with a faulty weight"),
        ("1 2 far\n2 3 1\n3 4 3\n4 5 1\n5 1 1\n", "line 1: the weight 'far'"),
        ("a,b,1\nb,c,1e999\n", "line 2: .* is infinite"),
        ('a,b,1\nb,c,2\nc,"d,3\n', "line 3: a quote"),
        ("0 1 2 3 4\n1 0 5 6 7\n2 5 0 1 1\n", "no square matrix.* 3 rows of 5"),
        (",w,x,y,z\nw,0,1,2,3\nx,1,0,5,6\n", "no square matrix"),
        (",x,y,z\nx,0,1,2\ny,1,0,5\n", "no square matrix"),
        ("0 1 2 3\n" * 7, "no square matrix.*give `kind="),
        ("0.5 1.5 2\n1.5 0.5 3\n", "no square matrix"),
        ("0 1 2 3\n1 0 5\n2 5 0 1\n3 1 1 0\n", "line 2, column 3: the row has fewer than 4"),
        ("0 1 2 3\n1 0 5 1\n2 5 0 1\n3 1", "line 4: .*cut off"),
        ("0 1 2 3\n1 0 5 1\n2 5 x 1\n3 1 1 0\n", "line 3, column 2: 'x' is not a number"),
        (",x,y,z\nx,0,1,2\nz,1,0,5\ny,1,1,0\n", "line 3: the row is named 'z', but its column 'y'"),
        ("x,y,x\n0,1,2.5\n1.5,0,5\n1,1,0\n", "two nodes are named 'x'"),
        (GENERAL.replace("Market", " Market") + "9 9 1\n1 2 5\n", "line 1: .* should be"),
        (GENERAL, "cut off before its size"),
        (GENERAL + "3 3 2\n1 2 1\n", "cut off: it promises 2 entries, and holds 1"),
        (GENERAL + "3 3 1\n1 2 1\n2 3 1\n", "too long"),
        (GENERAL + "3 3 2\n1 2 1\n2 3", "line 4: .*cut off"),
        (GENERAL + "3 4 1\n1 2 1\n", "3 x 4"),
        (GENERAL + "3 3 1\n0 2 1\n", "line 3: '0' is not one of the nodes 1 to 3"),
        (GENERAL + "3 3 1\n1 2 nan\n", "line 3: the weight 'nan'"),
        (GENERAL + "3 3 900000000000000\n1 2 1\n", "cut off"),
        (GENERAL + "2000000000 2000000000 1\n1 2 1\n", "claims 2000000000 nodes"),
        (GENERAL + "9000000000 9000000000 1\n1 2 1\n", "not 9000000000"),
        (MARKET + "array real general\n2000000000 2000000000\n1\n", "cut off"),
        (MARKET + "coordinate complex hermitian\n2 2 1\n2 1 1 1\n", "complex"),
        (GENERAL.replace(" ", "\xa0") + "2 2 1\n2 1 1\n", "line 1: .* should be"),
        (MARKET + "array pattern general\n1 1\n", "a pattern cannot"),
        (MARKET + "coordinate real\n2 2 1\n2 1 1\n", "line 1: .* should be"),
        (MARKET + "coordinate real skew-symmetric\n2 2 1\n1 1 3\n", "line 3: .*no diagonal"),
        ("p sp 3 2\na 1 2 1\n", "cut off: it promises 2 arcs"),
        ("p sp 2000000000 1\na 1 2 1\n", "claims 2000000000 nodes"),
        ("p sp 3 1\na 1 4 1\n", "line 2: '4' is not one"),
        ("p sp 3 1\ne 1 2\n", "line 2: .* should be 'a FROM TO WEIGHT'"),
        ("p max 3 1\na 1 2 1\n", "should be 'p sp NODES ARCS'"),
        (gzip.compress(lines("{} {} {}").encode())[:-9], "cut off"),
        (np.zeros((5, 4)), "must have the shape"),
        (np.full((4, 3), 0.5), "row 0, column 0 is not the number of a node"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "bytes",
)
def test_faults_are_named(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize("form", ["general", "symmetric", "DIMACS"])
@pytest.mark.parametrize("odd", [None, 1, 17_000])
def test_threads_take_plain_arcs_up_to_an_odd_line(read, form, odd):
    count, (prefix, comment) = 30_000, ("a ", "c") if form == "DIMACS" else ("", "%")
    lines = [f"{prefix}{at + 2} {at // 2 + 1} {at}.5\n" for at in range(count)]
    if odd:
        lines[odd] = f"{comment} note\n\n" + lines[odd].replace(" ", "  ")
    banner = f"%%MatrixMarket matrix coordinate real {form}\n{count + 1}"
    head = f"{'p sp' if form == 'DIMACS' else banner} {count + 1} {count}\n"
    graph = read(head + "".join(lines), threads=2).data
    sources = np.repeat(np.arange(count + 1), np.diff(graph.offsets))
    down = sources > graph.targets
    assert len(down) == count * (1 + (form == "symmetric"))
    found = [sources[down], graph.targets[down], graph.weights[down]]
    rows = np.arange(count)
    np.testing.assert_array_equal(found, [rows + 1, rows // 2, rows + 0.5])
    lines[20_000] = f"{prefix}0 1 2\n"
    line = head.count("\n") + 20_001 + 2 * bool(odd)
    with pytest.raises(ValueError, match=f"line {line}: '0' is not one of the nodes"):
        read(head + "".join(lines), threads=2)


@pytest.mark.parametrize("separator", [",", "\t", " "])
@pytest.mark.parametrize("odd", ["7", "007", "x", "99999999", "123456789012"])
def test_numbered_edges_and_an_odd_node_among_them(tmp_path, separator, odd):
    rows = [(str(at), str(at * 7 % 30011), at / 8) for at in range(30000)]
    rows[20000] = (odd, "0", 0.5)
    path = tmp_path / "edges.txt"
    path.write_text("".join(separator.join(map(str, row)) + "\r\n" for row in rows))
    found = nf.load(path, content="graph")
    assert edges_of(found) == {row[:2]: row[2] for row in rows}
    as_met = list(dict.fromkeys(node for row in rows for node in row[:2]))
    assert found.names.tolist() == (as_met if odd in ("007", "x") else sorted(as_met, key=int))


@pytest.mark.parametrize("nodes", [int, str, "category"])
@pytest.mark.parametrize("odd", [7, -1, 2**40, 2**62])
def test_a_long_frame_of_edges_reads_as_its_file(tmp_path, nodes, odd):
    pd = pytest.importorskip("pandas")
    ends = np.random.default_rng(0).integers(0, 999, (140_000, 2)) ** 3
    ends[135_000, 0] = odd
    frame = pd.DataFrame(ends, columns=["from", "to"]).astype(nodes)
    frame["km"] = np.arange(len(frame)) % 977 / 8
    frame.loc[139_000, "km"] = np.nan
    frame.to_csv(tmp_path / "edges.csv", index=False)
    frame.to_parquet(tmp_path / "edges.parquet")
    options = {"content": "graph", "drop_missing": True, "missing_values": 0.5}
    wanted = nf.load(tmp_path / "edges.csv", **options)
    found = nf.load(tmp_path / "edges.parquet", **options)
    assert found.names.astype(str).tolist() == wanted.names.tolist()
    for part in ("offsets", "targets", "weights"):
        np.testing.assert_array_equal(getattr(found.data, part), getattr(wanted.data, part))
    with pytest.raises(ValueError, match="row 139000: the weight is missing"):
        nf.shortest_paths(frame, sources=[8])


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_square_frame_whose_first_column_names_it(tmp_path, library):
    path = tmp_path / "roads.csv"
    path.write_text("town,a,b,c,d\na,0,1,,9\nb,1,0,2,\nc,,2,0,3\nd,9,,3,0\n")
    found = nf.shortest_paths(pytest.importorskip(library).read_csv(path), sources=["a"])
    assert (found.nodes, found.distances.tolist()) == (list("abcd"), [[0, 1, 3, 6]])


@pytest.mark.parametrize("separator", [",", "\t", ";"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("place", [3, 2000])
def test_a_comment_after_a_number(read, separator, weighted, place):
    rows = [separator.join(map(str, [at, at + 1, 2][: 2 + weighted])) for at in range(3000)]
    rows[place] += " # a bridge"
    wanted = {(str(at), str(at + 1)): 1 + weighted for at in range(3000)}
    assert edges_of(read("\n".join(rows))) == wanted


def test_a_comment_after_a_name_is_asked_about(read):
    text = "from,to\na,b\nb,c # old\nc,Pier #4\n"
    with pytest.raises(ValueError, match="line 3: 'c # old' may be a name"):
        read(text)
    assert read(text, comment="#").names.tolist() == ["a", "b", "c", "Pier"]
    assert read(text, comment="none").names.tolist() == ["a", "b", "c # old", "c", "Pier #4"]
    assert read(text.replace(" # old", "")).names.tolist() == ["a", "b", "c", "Pier #4"]
