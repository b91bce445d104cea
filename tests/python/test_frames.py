"""Data frames: times are never computed on, and columns are matched by name."""

import copy
import datetime
import pickle

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, walk, walks

X = walks(30, 3) * [1, 10, 100]
NAMES = ["mass", "height", "age"]


@pytest.fixture(params=["pandas", "polars", "pyarrow"])
def of_columns(request, peer):
    module = peer(request.param)
    return module.table if request.param == "pyarrow" else module.DataFrame


@pytest.fixture
def frame(of_columns):
    def make(values, names=NAMES, order=slice(None)):
        return of_columns(dict(list(zip(names, np.transpose(values), strict=True))[order]))

    return make


BACKWARDS = slice(None, None, -1)
OF_TWO = {
    "transform": lambda A, B: nf.pca(A).transform(B),
    "assign": lambda A, B: nf.assign(B, nf.kmeans(A, 4).centers),
    "assign to a result": lambda A, B: nf.assign(B, nf.kmeans(A, 4)),
    "assign to a frame": nf.assign,
    "assign under DTW": lambda A, B: nf.assign(B, nf.kmeans(A, 4, metric="dtw"), metric="dtw"),
    "assign channels": lambda A, B: nf.assign(
        [B[:9], B[20:]], nf.kmeans([A[:9], A[20:]], 2, metric="dtw").centers, metric="dtw"
    ),
    "init": lambda A, B: np.asarray(nf.kmeans(A, 3, init=B[:3]).centers),
    "init under DTW": lambda A, B: nf.kmeans(A, 3, init=B[:3], metric="dtw").inertia,
    "distances": nf.distances,
    "neighbors": lambda A, B: nf.neighbors(A, B, k=2, metric="euclidean").distances,
    "list": lambda A, B: nf.distances([A, B[:9]]),
    "two lists": lambda A, B: nf.distances([A], [B[:9]]),
    "dtw": lambda A, B: nf.dtw(A, B[:9]),
    "align": lambda A, B: nf.align(A, B[:9]).path,
    "search": lambda A, B: nf.search(B[5:12], A, k=2).distances,
    "search_many": lambda A, B: nf.search_many([B[5:12]], A, k=2)[0].distances,
    "distance_profile": lambda A, B: nf.distance_profile(B[5:12], A),
}
jobs = pytest.mark.parametrize("job", OF_TWO.values(), ids=OF_TWO)


@jobs
def test_columns_are_matched_by_name(frame, job):
    found = job(frame(X), frame(X, order=BACKWARDS))
    np.testing.assert_allclose(found, job(X, X), 1e-12, 1e-5)


@jobs
def test_other_names_are_refused_and_shown_as_text(frame, job):
    with pytest.raises(ValueError, match=r"'year\\x1b\[2J'") as caught:
        job(frame(X), frame(X, ["mass", "height", "year\x1b[2J"]))
    assert "'age'" in str(caught.value)
    assert str(caught.value).isprintable()


@jobs
def test_an_input_without_names_goes_by_position(peer, frame, job):
    for bare in X, peer("pandas").DataFrame(X), peer("polars").DataFrame(X):
        np.testing.assert_allclose(job(frame(X), bare), job(X, X), 1e-12, 1e-5)
        np.testing.assert_allclose(job(bare, frame(X)), job(X, X), 1e-12, 1e-5)


def test_numbers_as_names(peer):
    for names in [2020, 2021, 2022], None:
        table = peer("pandas").DataFrame(X, columns=names)
        assert_same(nf.pca(table).transform(table.iloc[:, ::-1]), nf.pca(table).transform(table))


def test_one_column_has_any_name(frame):
    assert nf.dtw(frame(X[:, :1], ["a"]), frame(X[:9, :1], ["b"])) == nf.dtw(X[:, 0], X[:9, 0])


def test_repeated_names_must_be_in_one_order(peer):
    table = peer("pandas").DataFrame(X, columns=["a", "b", "a"])
    assert nf.dtw(table, table) == 0
    with pytest.raises(ValueError, match="repeat column 'a'"):
        nf.dtw(table, table.iloc[:, [1, 0, 2]])


def test_a_table_that_lacks_a_column_is_no_shorter_series(frame):
    with pytest.raises(ValueError, match="only X has column 'age'"):
        nf.neighbors(frame(X), frame(X[:, :2], NAMES[:2]))
    holed = X.copy()
    holed[4, 2] = np.nan
    with pytest.raises(ValueError, match=r"X, row 4, column 2 \(age\): the value is missing"):
        nf.neighbors(frame(holed))
    assert_same(nf.distances(frame(holed, ["t0", "t1", "t2"])), nf.distances(holed))


@pytest.mark.parametrize("pattern", ["t{}", "2024-01-{:02}", "{}.5"])
def test_sample_times_are_no_channels(frame, pattern):
    A, B, times = walks(4, 10), walks(5, 12, seed=1), [pattern.format(at) for at in range(1, 30)]
    for first in 0, 3, 15:
        later = frame(B, times[first : first + 12])
        assert_same(nf.distances(frame(A, times[:10]), later), nf.distances(A, B))
    order = np.random.default_rng(0).permutation(10)
    shuffled = frame(A[:, order], [times[at] for at in order])
    assert_same(nf.distances(frame(A, times[:10]), shuffled), nf.distances(A))
    assert_same(nf.distances(shuffled, frame(A, times[:10])), nf.distances(A))
    with pytest.raises(ValueError, match="differ"):
        nf.distances(shuffled, frame(B, times[:12]))


def test_numbered_features_must_agree(frame):
    with pytest.raises(ValueError, match="only Y has column 'x4', and only X has column 'x3'"):
        nf.neighbors(frame(X, ["x1", "x2", "x3"]), frame(X, ["x1", "x2", "x4"]), metric="euclidean")


def test_centres_keep_their_names_only_while_they_hold(frame):
    found = nf.kmeans(frame(X), 4)
    centers, stored = found.centers, pickle.dumps(found)
    assert b"nearfar._" not in stored
    kept = (
        centers[1:],
        centers[[0, 2]],
        centers.copy(),
        centers.astype("f4"),
        copy.deepcopy(centers),
    )
    for same in (*kept, pickle.loads(stored).centers):
        assert same.headings == tuple(NAMES)
    for other in (
        centers[:, ::-1],
        centers.T,
        np.roll(centers, 1, 1),
        centers @ np.eye(3),
        centers[0],
    ):
        assert getattr(other, "headings", None) is None
    assert type(centers.sum()) is np.float64
    assert type(nf.kmeans(X, 4).centers) is np.ndarray


START = datetime.datetime(2024, 1, 1)
TIMES = {
    "datetime": lambda at: START + datetime.timedelta(at),
    "zoned": lambda at: START.replace(tzinfo=datetime.UTC) + datetime.timedelta(at),
    "date": lambda at: START.date() + datetime.timedelta(at),
    "time": lambda at: datetime.time(minute=at),
    "duration": datetime.timedelta,
}


@pytest.mark.parametrize("time", TIMES.values(), ids=TIMES)
def test_times_are_never_computed_on(of_columns, time):
    table = of_columns({"when": [time(at) for at in range(30)], "level": walk(30)})
    level = walk(30)
    assert_same(nf.pca(table).scores, nf.pca(level[:, None]).scores)
    assert_same(nf.kmeans(table, 2).labels, nf.kmeans(level[:, None], 2).labels)
    assert (
        nf.dtw(table, level[:9])
        == nf.distances([table, table[:9]])[0, 1]
        == nf.dtw(level, level[:9])
    )
    assert nf.search(level[4:9], table).positions.tolist() == [4]
    with pytest.raises(ValueError, match=r"has times in column 0 \(when\).*layout"):
        nf.distances(table)
    with pytest.raises(ValueError, match=r"\(when\) holds dates, times or durations"):
        nf.pca(table, columns=["when", "level"])


@pytest.mark.parametrize("count", [2, 3, 5])
def test_a_frame_of_edges_is_no_matrix(frame, count):
    edges = np.array([[1, 2, 5], [2, 3, 4], [3, 1, 7], [1, 3, 2], [2, 1, 9]])[:count]
    if count == 3:
        with pytest.raises(ValueError, match="may be a matrix or a list of edges"):
            nf.shortest_paths(frame(edges, "uvw"))
    found = nf.shortest_paths(frame(edges, "uvw"), kind="edges" if count == 3 else None)
    assert found.distances[0, 1] == 5


@pytest.mark.parametrize("names", [list("abc"), [7, 8, 9], None])
def test_a_square_frame_is_in_the_order_of_its_index(peer, names):
    weights = np.array([[0, 1, 9], [5, 0, 2], [3, 8, 0]])
    graph = peer("pandas").DataFrame(weights, names, names)
    for given in graph, graph.iloc[:, [2, 0, 1]]:
        assert_same(nf.shortest_paths(given).distances, nf.shortest_paths(weights).distances)
    with pytest.raises(ValueError, match=r"do not name its rows|a matrix or a list of edges"):
        nf.shortest_paths(graph.set_axis(list("abz"), axis=1))


def test_an_unknown_keyword_is_shown_as_text():
    with pytest.raises(TypeError, match=r"'a\\x1b'"):
        nf.distances(X, **{"a\x1b": 1})


def test_rows_of_a_frame_are_matched_by_name(peer):
    table = peer("pandas").DataFrame(X, columns=NAMES)
    turned = table[NAMES[::-1]]
    rows = [turned.iloc[4], turned.iloc[7]]
    fitted = nf.pca(table, k=2)
    assert_same(fitted.transform(rows), fitted.transform(X[[4, 7]]))
    assert nf.neighbors(rows, table, metric="euclidean").indices.ravel().tolist() == [4, 7]
    with pytest.raises(ValueError, match="different orders"):
        fitted.transform([table.iloc[0], turned.iloc[0]])


def test_numbered_features_are_no_times_without_warping(frame):
    first, second = frame(X, ["x1", "x2", "x3"]), frame(X, ["x2", "x3", "x4"])
    with pytest.raises(ValueError, match="'x1'"):
        nf.neighbors(first, second, metric="euclidean")


def test_three_edges_under_default_labels(peer):
    with pytest.raises(ValueError, match="list of edges"):
        nf.shortest_paths(peer("pandas").DataFrame([[1, 2, 5], [2, 3, 1], [3, 1, 2.0]]))


@pytest.mark.parametrize("ids", [[7, -1, 7, -1, 7], ["b", "a", "b", "a", "b"]])
@pytest.mark.parametrize("unit", [None, "D"])
def test_ids_and_times_of_a_long_frame(peer, ids, unit):
    pd, times = peer("pandas"), [30, 4, 10, 30, 4]
    frame = pd.DataFrame({"id": ids, "time": pd.to_datetime(times, unit=unit) if unit else times})
    frame["value"] = [3.0, 5, 2, 9, 1]
    assert_same(nf.distances(frame, layout="long"), nf.distances([[1, 2, 3], [5, 9]]))
    with pytest.raises(ValueError, match="the id is missing"):
        nf.distances(frame.assign(id=frame.id.where(frame.index != 3)), layout="long")


@pytest.mark.parametrize(
    "times",
    [
        np.array([-(2**62), -1, 0, 2**62, 2**62 + 1]),
        np.array([-2.5, -1e-300, 0, 0.25, 3]),
        np.array([-2.5, -1, 0, 0.25, 3], np.float32),
        np.array(["1960", "1969", "1970", "2024", "2025"], "M8[us]"),
    ],
)
def test_a_long_frame_of_numbers_is_put_in_order(of_columns, times):
    ids, steps = np.array([-(2**63), 0, 70])[np.arange(15) // 5], np.arange(15) % 5
    order = [0, 5, 10, *np.random.default_rng(0).permutation(np.flatnonzero(steps))]
    values = np.where(np.arange(15) == 7, np.nan, walk(15))

    def read(steps):
        columns = {"id": ids[order], "time": times[steps[order]], "x": values[order]}
        return nf.distances(of_columns(columns), layout="long", drop_missing=True)

    assert_same(read(steps), nf.distances([row[row == row] for row in values.reshape(3, 5)]))
    with pytest.raises(ValueError, match=f"the series '{-(2**63)}' has this time twice"):
        read(np.minimum(steps, 3))


def test_a_route_by_name_leaves_the_names_out_of_a_pickle(of_columns):
    edges = of_columns({"from": ["a", "b"], "to": ["b", "c"]})
    found = nf.shortest_paths(edges, predecessors=True)
    size = len(pickle.dumps(found))
    found.nodes.clear()
    assert found.path("a", "c").tolist() == ["a", "b", "c"]
    assert len(pickle.dumps(found)) == size
