"""nearfar paths. The graph readers have tests of their own."""

import gzip
import json

import numpy as np
import pytest

INF = np.inf
ROADS = 'from,to,km\nNAN,007,1.5\n007,"Rye, NY",2\nNAN,"Rye, NY",5\nNAN,007,9\nfar,NAN,4\n'
NAMES = ["NAN", "007", "Rye, NY", "far"]
DISTANCES = [[0, 1.5, 3.5, INF], [INF, 0, 2, INF], [INF, INF, 0, INF], [4, 5.5, 7.5, 0]]


def summary_of(done):
    return dict(line.split(": ", 1) for line in done.stderr.splitlines() if ": " in line)


@pytest.fixture
def roads(cli):
    return cli.write("roads.csv", ROADS)


@pytest.mark.parametrize("method", ["auto", "floyd-warshall", "dijkstra"])
def test_the_matrix_has_names(cli, roads, device, method):
    table = cli.table("paths", roads, "--method", method, "--device", device)
    assert table.pop("name") == list(table) == NAMES
    assert np.float64(list(table.values())).T.tolist() == DISTANCES


def test_the_summary(cli, roads):
    done = cli("paths", roads)
    assert "\n4 nodes, 4 edges; by " in done.stderr
    summary = summary_of(done)
    assert summary["reachable pairs"] == "6 of 12"
    assert (summary["diameter"], summary["mean distance"]) == ("7.5", "4")


def test_formats_and_reading_the_matrix_back(cli, roads):
    single = cli.array("paths", roads, "--precision", "single")
    np.testing.assert_array_equal(single, np.float32(DISTANCES), strict=True)
    cli("paths", roads, "-o", "d.json")
    written = json.loads((cli.folder / "d.json").read_text())
    assert written["columns"] == written["name"] == NAMES
    assert written["distances"][0] == [0, 1.5, 3.5, None]
    matrix = cli("paths", roads).stdout
    assert cli("paths", "-", input=gzip.compress(matrix.encode())).stdout == matrix


def test_a_route(cli, roads):
    route = cli("paths", roads, "--from", "far", "--to", "Rye, NY")
    assert route.stdout == 'node,distance\nfar,0\nNAN,4\n007,5.5\n"Rye, NY",7.5\n'
    assert "7.5, over 3 edges" in route.stderr
    assert cli("paths", roads, "--from", "007", "--to", "007").stdout == "node,distance\n007,0\n"
    back = "--from", "Rye, NY", "--to", "far"
    assert "no route from Rye, NY to far" in cli.error("paths", roads, *back)
    hops = cli.table("paths", roads, *back, "--undirected", "--unweighted")
    assert hops == {"node": ["Rye, NY", "NAN", "far"], "distance": ["0", "1", "2"]}


def test_sources(cli, roads):
    assert cli.array("paths", roads, "--sources", "far,007").tolist() == [
        DISTANCES[3],
        DISTANCES[1],
    ]
    assert cli.table("paths", roads, "--sources", "Rye, NY")["name"] == ["Rye, NY"]


def test_zeros_in_a_matrix_need_a_meaning(cli):
    graph = cli.write("m.npy", np.float64([[0, 0, 5], [9, 0, 1], [9, 9, 0]]))
    assert "--missing 0 if" in cli.error("paths", graph)
    assert cli("paths", graph, "--missing", "inf").stdout == "0,0,1\n9,0,1\n9,9,0\n"
    assert cli("paths", graph, "--missing", 9).stdout == "0,0,1\ninf,0,1\ninf,inf,0\n"
    route = cli.table("paths", graph, "--missing", 0, "--from", 0, "--to", 1)
    assert route == {"node": ["0", "2", "1"], "distance": ["0", "5", "14"]}
    assert "has no node '3'; its first is '0'" in cli.error("paths", graph, "--sources", 3)


def test_a_negative_cycle_is_named_by_its_own_node(cli):
    graph = cli.write("g.txt", "10 20 1\n20 30 1\n30 30 -1\n30 40 1\n")
    assert cli.error("paths", graph).endswith("g.txt has a negative cycle through node 30")


def test_a_route_needs_no_matrix(cli):
    graph = cli.write("big.gr", "p sp 1000000 2\na 1 1000000 2\na 1000000 7 3\n")
    assert "8.0 TB" in cli.error("paths", graph)
    assert cli("paths", graph, "--from", 1, "--to", 7).stdout.endswith("1000000,2\n7,5\n")


@pytest.mark.parametrize(
    ("text", "flags", "status", "message"),
    [
        (ROADS, "--from NAN", 2, "--from and --to go together"),
        (ROADS, "--from NAN --to 7", 1, "--to: g has no node '7'"),
        (ROADS, "--from NAN --to far --sources far", 2, "cannot be combined"),
        (ROADS, "--missing none", 2, "--missing must be a number"),
        (ROADS, "--missing 0", 1, "--missing is for dense graphs"),
        (ROADS, "--weight-column miles", 1, "--weight-column: g has no column 'miles'"),
        ("0 1 5\n1 2 3\n2 0 4\n", "", 1, "give --kind matrix or --kind edges"),
        ("a b road\nb c rail\nc a road\n", "", 1, "or give --weight-column none"),
    ],
)
def test_faults_are_named(cli, text, flags, status, message):
    assert message in cli.error("paths", cli.write("g", text), *flags.split(), status=status)


@pytest.mark.parametrize(
    ("name", "flags", "pairs", "longest", "total"),
    [
        ("USAir97.mtx", [], 109_892, 0.9623, 24821.6488),
        ("netscience.mtx", [], 152_274, 9.333331, 465700.91805),
        ("flights-airport.csv", ["--unweighted"], 91_810, 5, 214_077),
        ("flights-airport.csv", ["--weight-column", "count"], 91_810, 4835, 45_738_574),
    ],
)
def test_real_graphs(cli, shared_data, name, flags, pairs, longest, total):
    summary = summary_of(cli("paths", shared_data / "graphs" / name, *flags, "-o", "d.npy"))
    assert summary["reachable pairs"].startswith(f"{pairs} of ")
    assert float(summary["diameter"]) == pytest.approx(longest, rel=1e-9)
    assert float(summary["mean distance"]) == pytest.approx(total / pairs, rel=1e-9)
    distances = np.load(cli.folder / "d.npy")
    assert distances[np.isfinite(distances)].sum() == pytest.approx(total, rel=1e-9)


def test_targets_and_a_limit(cli):
    cli.write("line.csv", "from,to,km\na,b,0.1\nb,c,2\nc,d,4\n")
    done = cli("paths", "line.csv", "--sources", "a,b", "--targets", "d,b", "--max-distance", 6)
    assert done.stdout == "d,b,name\ninf,0.1,a\n6,0,b\n"
    assert "reachable pairs: 2 of 3" in done.stderr
    single = cli.array("paths", "line.csv", "--precision", "single", "--max-distance", 0.1)
    assert single[0, 1] == np.float32(0.1)
    far = ("--from", "a", "--to", "d", "--max-distance", 6)
    assert "no route from a to d within --max-distance" in cli.error("paths", "line.csv", *far)
    assert "--targets: line.csv has no node 'z'" in cli.error("paths", "line.csv", "--targets", "z")
