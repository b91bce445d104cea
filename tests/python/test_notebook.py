"""Frames of all shapes in, results as frames, reprs, help and plots."""

import gc
import inspect
import pickle
import subprocess
import sys
import tracemalloc
import weakref

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, walk, walks

X = walks(20, 6)
WORDS = [f"doc {at}" for at in range(20)]


@pytest.fixture
def pd(peer):
    return peer("pandas")


@pytest.fixture(params=["pandas", "polars", "pyarrow"])
def of_columns(request, peer):
    module = peer(request.param)
    return module.table if request.param == "pyarrow" else module.DataFrame


def test_a_column_of_embeddings(of_columns):
    vectors = X.astype(np.float32)
    frame = of_columns({"text": WORDS, "vector": list(vectors)})
    found, wanted = (nf.neighbors(one, metric="cosine") for one in (frame, vectors))
    assert_same(found.distances, wanted.distances)
    assert found.to_frame("pandas").neighbor_name.tolist() == [
        WORDS[at] for at in wanted.indices[:, 0]
    ]
    assert_same(nf.pca(frame["vector"]).scores, nf.pca(vectors).scores)
    both = of_columns({"tokens": np.arange(20) ** 2, "vector": list(vectors)})
    with pytest.raises(ValueError, match="lists in column 'vector', and numbers in 'tokens'"):
        nf.kmeans(both, 2)
    assert_same(nf.kmeans(both, 2, columns="vector").labels, nf.kmeans(vectors, 2).labels)


def test_columns_of_lists_are_ragged_channels(of_columns):
    series = [walks(length, 2, seed=length) for length in (5, 9, 7)]
    cells = {name: [*(one[:, at].tolist() for one in series), None] for at, name in enumerate("xy")}
    assert_same(nf.distances(of_columns(cells), drop_missing=True), nf.distances(series))
    with pytest.raises(ValueError, match=r"row 3, column 0 \(x\): the value is missing"):
        nf.distances(of_columns(cells))


def test_a_dict_of_series(pd):
    series = {"a": walk(9), "b": pd.Series(walk(7, seed=1)), 3: [1, 2, 4]}
    found = nf.sample(series, count=3)
    assert_same(found.indices, nf.sample(list(series.values()), count=3).indices)
    assert found.to_frame().name.tolist() == [list(series)[at] for at in found.indices]


def test_the_index_is_no_data_and_comes_back(pd):
    frame = pd.DataFrame(X, pd.Index(np.arange(20) ** 2.5, name="mass"), list("abcdef"))
    frame.iloc[4, 1] = np.nan
    found = nf.kmeans(frame, 2, columns=[0, 1, -1], drop_missing=True, weights=np.arange(20))
    wanted = nf.kmeans(np.delete(X, 4, 0)[:, [0, 1, 5]], 2, weights=np.delete(np.arange(20), 4))
    assert_same(found.labels, wanted.labels)
    assert (
        frame.join(found.to_frame().cluster).cluster.isna().tolist()
        == (np.arange(20) == 4).tolist()
    )


def test_new_rows_need_only_the_columns_of_the_fit(of_columns):
    fitted, more = (
        of_columns({"a": X[:, 0], "b": X[:, 1]}),
        {"c": X[:, 2], "b": X[:, 1], "a": X[:, 0]},
    )
    assert_same(nf.pca(fitted).transform(of_columns(more)), nf.pca(fitted).transform(X[:, :2]))
    assert_same(nf.kmeans(fitted, 3).assign(of_columns(more)), nf.kmeans(fitted, 3).labels)


def test_numbers_as_text_are_not_left_out_in_silence(of_columns):
    frame = of_columns({"a": X[:, 0], "price": [*map(str, X[1:, 1]), "?"], "b": X[:, 2]})
    with pytest.raises(ValueError, match=r"column 1 \(price\) holds numbers as text"):
        nf.pca(frame)
    assert nf.pca(frame, ignore_columns="price").columns == ("a", "b")


def test_the_nodes_of_edges_go_by_name(of_columns):
    edges = of_columns({"from": [10, 2, 10], "to": [2, 1, 1], "km": [3.0, 4, 9]})
    found = nf.shortest_paths(edges, sources=[10], predecessors=True)
    assert (found.nodes, found.distances.tolist()) == ([1, 2, 10], [[7, 3, 0]])
    assert found.path(10, 1).tolist() == [10, 2, 1]
    with pytest.raises(ValueError, match="sources has 0, which is no node"):
        nf.shortest_paths(edges, sources=[0])
    with pytest.raises(ValueError, match="graph, row 1: the weight is missing"):
        nf.shortest_paths(of_columns({"from": ["a", "b"], "to": ["b", "c"], "km": [1.0, None]}))


def test_the_layout_of_arrays_does_not_turn_a_frame(pd):
    long = pd.DataFrame({"id": np.arange(20) // 10, "x": X[:, 0], "y": X[:, 1]})
    series = X[:, :2].reshape(2, 10, 2)
    found = nf.distances(long, series.swapaxes(1, 2), layout="long", channels_first=True)
    assert_same(found, nf.distances(series, series))


def test_reading_options_need_a_frame():
    with pytest.raises(TypeError, match="drop_missing applies to data frames"):
        nf.pca(X, drop_missing=True)


def test_the_only_large_copy_of_a_frame_is_the_librarys(pd):
    columns = {f"x{at}": walk(400_000, seed=at) for at in range(12)}
    frame = pd.DataFrame(columns | {"count": np.arange(400_000) % 7, "kind": "a"})
    nf.assign(frame[:9], np.zeros((2, 13)))  # imports
    tracemalloc.start()
    nf.assign(frame, np.zeros((2, 13)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.35 * 13 * 8 * 400_000


def test_a_result_keeps_no_input_alive_for_long(pd):
    series = pd.Series(walk(1000), pd.date_range("2024", periods=1000))
    found, known = nf.search(walk(9), series), weakref.ref(series)
    del series
    for _ in range(9):
        nf.pca(X)
    gc.collect()
    assert known() is None
    assert found.to_frame().time[0] == pd.Timestamp("2024") + pd.Timedelta(days=found.positions[0])
    assert b"pandas" not in pickle.dumps(found)


RESULTS = {
    "align": lambda: nf.align(X[0], X[1]),
    "neighbors": lambda: nf.neighbors(X, k=2),
    "pairs": lambda: nf.pairs(X, max_distance=3),
    "no pairs": lambda: nf.pairs(X, max_distance=0),
    "sample": lambda: nf.sample(X, count=4),
    "sample_many": lambda: nf.sample_many([X, X[:2]], count=3),
    "search": lambda: nf.search(walk(9), walk(5000, seed=1), k=3),
    "search_many": lambda: nf.search_many([walk(9), walk(5)], walk(500, seed=1), k=3)[1],
    "matrix profile": lambda: nf.matrix_profile(walk(3000), 30, k=2),
    "join": lambda: nf.matrix_profile(walk(300), 9, walk(200, seed=1)),
    "motifs": lambda: nf.motifs(walk(900), 30),
    "no motifs": lambda: nf.motifs(walk(900), 30, max_distance=0),
    "motif": lambda: nf.motifs(nf.matrix_profile(walk(900), 30))[1],
    "discords": lambda: nf.discords(walk(900, channels=2), 30, count=9),
    "kmeans": lambda: nf.kmeans(walks(3000, 5), 3, scale=True),
    "one column": lambda: nf.kmeans(X[:, :1], 2),
    "kmeans of series": lambda: nf.kmeans([walks(n, 2) for n in (5, 6, 7)], 2, metric="dtw"),
    "given costs": lambda: nf.align(costs=X, step="symmetric2"),
    "no matches": lambda: nf.align(X[0], X[1] + 99, metric="lcss"),
    "open ends": lambda: nf.neighbors(X[:, :3], X, k=2, open_ends=True),
    "kmedoids": lambda: nf.kmedoids(X, 2, max_k=4, normalize="z"),
    "medoids of rows": lambda: nf.kmedoids(X, 3, metric="cosine"),
    "given distances": lambda: nf.kmedoids(nf.distances(X), 3, metric="precomputed"),
    "silhouette": lambda: nf.silhouette(walks(2500, 3), np.arange(2500) % 3),
    "pca": lambda: nf.pca(X),
    "one component": lambda: nf.pca(X, k=1),
    "embed": lambda: nf.embed(X, clusters=2),
    "paths": lambda: nf.shortest_paths(np.abs(X[:6]), sources=[2, 4]),
}
pytestmark = pytest.mark.filterwarnings("ignore:count is 3")
results = pytest.mark.parametrize("job", RESULTS.values(), ids=RESULTS)


@results
def test_every_result_is_short_and_has_a_frame(peer, job):
    found = job()
    assert repr(found).startswith(f"{type(found).__name__}(")
    assert len(repr(found)) < 400
    frames = [found.to_frame(kind) for kind in ("pandas", "polars", "pyarrow") if peer(kind)]
    assert frames[0].to_dict("list") == frames[1].to_dict(as_series=False) == frames[2].to_pydict()


@pytest.fixture
def plt(peer):
    peer("matplotlib").use("agg")
    yield (pyplot := peer("matplotlib.pyplot"))
    pyplot.close("all")


@results
def test_every_result_has_a_plot(plt, job):
    ax = job().plot()
    ax.figure.canvas.draw()
    assert ax.has_data()
    assert ax.get_title()


def test_a_plot_marks_the_matches_at_their_times(plt, pd):
    series = pd.Series(walk(900), pd.date_range("2024", periods=900, freq="h"))
    found, own = nf.search(series[100:124], series, k=2), plt.subplots()[1]
    assert pickle.loads(pickle.dumps(found)).plot(series).patches
    assert found.plot(ax=own) is own
    days = plt.matplotlib.dates.date2num(series.index[[100, 123]])
    np.testing.assert_allclose(own.patches[0].get_bbox().intervalx, days)
    with pytest.raises(ValueError, match="gone; pass it to plot"):
        pickle.loads(pickle.dumps(found)).plot()


HOURS = np.arange("2024-01-01", "2024-01-21", dtype="datetime64[h]").astype("datetime64[us]")


def test_a_profile_hands_its_times_on(of_columns):
    x = np.where(np.arange(480) == 3, np.nan, walk(480))
    columns = {"time": HOURS, "x": x, "y": walk(480, seed=1)}
    start, more, last = (
        of_columns({name: columns[name][part] for name in order})
        for part, order in (
            (slice(400), columns),
            (slice(400, -1), ["y", "time", "x"]),
            (slice(-1, None), columns),
        )
    )
    profile = nf.matrix_profile(start, 24).append(more).append(last)
    whole = of_columns(columns)
    assert type(profile.to_frame()) is type(whole)
    for found, wanted in (
        (profile, nf.matrix_profile(whole, 24)),
        (nf.discords(profile), nf.discords(whole, 24)),
        (nf.motifs(profile), nf.motifs(whole, 24)),
    ):
        frame = found.to_frame("pandas")
        assert frame.equals(wanted.to_frame("pandas"))
        assert (frame.time == HOURS[frame.position]).all()
    frame = profile.to_frame("pandas")
    assert frame.neighbor_time.isna().tolist() == [at < 4 for at in range(457)]
    assert (frame.neighbor_time[4:] == HOURS[frame.neighbor[4:]]).all()
    assert "time" not in profile.append([1, 2]).to_frame("pandas")


def test_the_discords_of_a_join_have_both_series_times(pd, plt):
    series = pd.Series(walk(480), HOURS)
    profile = nf.matrix_profile(series[-60:], 24, series[:-60])
    found = nf.discords(profile)
    frame = found.to_frame()
    assert (frame.time == HOURS[-60:][found.positions]).all()
    assert (frame.neighbor_time == HOURS[found.neighbors]).all()
    window, neighbor = (line.get_ydata() for line in found.plot(profile).figure.axes[2].lines)
    assert np.linalg.norm(window - neighbor) == pytest.approx(found.distances[0])


def test_appended_times_must_follow(pd):
    series = pd.Series(walk(480), HOURS)
    profile = nf.matrix_profile(series[:400], 24)
    with pytest.raises(ValueError, match="has reached 2024-01-17 15:00"):
        profile.append(series[399:])
    with (
        pytest.warns(UserWarning, match="uneven"),
        pytest.raises(ValueError, match="lacks 10 rows"),
    ):
        profile.append(series[410:])


def test_series_that_take_turns_are_not_one_recording(of_columns):
    frame = of_columns({"time": HOURS.repeat(2), "id": np.array(["a", "b"] * 480), "x": walk(960)})
    with pytest.raises(ValueError, match=r"column 1 \(id\) seems to tell several series apart"):
        nf.discords(frame, 24)
    with pytest.warns(UserWarning, match="uneven"):
        assert len(nf.discords(frame, 24, columns="x").positions) == 3


def test_an_index_in_another_order_is_refused(pd):
    frame, turned = pd.DataFrame(X), pd.Series(np.arange(20) % 3 + 1)[::-1]
    with pytest.raises(ValueError, match="labels has the index of X in another order"):
        nf.silhouette(frame, turned)
    with pytest.raises(ValueError, match="weights has the index of X in another order"):
        nf.kmeans(frame, 2, weights=turned)


def test_a_row_is_appended_by_name(pd):
    frame = pd.DataFrame(walks(60, 2), columns=["a", "b"])
    first = nf.matrix_profile(frame[:-1], 9)
    assert_same(np.asarray(first.append(frame[["b", "a"]].iloc[-1]).series), frame.to_numpy())
    with pytest.raises(ValueError, match="only values has column 'c'"):
        first.append(pd.Series({"a": 1, "c": 2}))


def test_the_plot_of_a_profile_marks_and_enlarges_its_extremes(plt, pd):
    series = pd.Series(walk(480), HOURS)
    profile, (own, beside) = nf.matrix_profile(series, 24), plt.subplots(2)[1]
    assert profile.plot(ax=own, motifs=1, discords=2) is own
    below, *tiles = (ax for ax in own.figure.axes if ax not in (own, beside))
    assert_same(below.lines[0].get_ydata(), profile.distances)
    starts = [*nf.discords(profile, count=2).positions, *nf.motifs(profile)[0].positions[:2]]
    marked = [patch.get_bbox().x0 for patch in below.patches]
    np.testing.assert_allclose(marked, plt.matplotlib.dates.date2num(HOURS[starts]), rtol=1e-12)
    assert [tile.get_title()[:2] for tile in tiles] == ["M0", "D0", "D1"]
    window, neighbor = (line.get_ydata() for line in tiles[1].lines)
    assert np.linalg.norm(window - neighbor) == pytest.approx(profile.distances.max())


@pytest.mark.filterwarnings("ignore:.*uneven time steps")
def test_no_line_bridges_a_pause(plt, pd):
    series = pd.Series(walk(200), np.concatenate([HOURS[:100], HOURS[-100:]]))
    drawn = nf.search(walk(9), series).plot().lines[0].get_ydata()
    assert np.flatnonzero(np.isnan(drawn)).tolist() == [100]


def test_labels_may_be_a_column(of_columns):
    kinds, values = np.array(list("abcd") * 5), X.copy()
    values[4, 1] = np.nan
    frame = of_columns(
        {"label": WORDS[:2] * 10, "kind": kinds} | dict(zip("uvwxyz", values.T, strict=True))
    )
    kept, options = np.arange(20) != 4, {"drop_missing": True}
    wanted = nf.silhouette(X[kept], kinds[kept]).values
    assert_same(nf.silhouette(frame, "kind", **options).values, wanted)
    assert_same(nf.silhouette(frame, kinds, **options).values, wanted)
    assert nf.best_radius(frame, **options) == nf.best_radius(X[kept], np.arange(20)[kept] % 2)
    with pytest.raises(ValueError, match="sort"):
        nf.silhouette(frame, "sort", **options)
    with pytest.raises(ValueError, match="X has no labels"):
        nf.best_radius(X)


def test_the_slopes_of_a_path_have_their_samples_times(pd):
    x = pd.Series(walk(9), pd.date_range("2024", periods=9))
    assert nf.align(x, x, derivative=True).to_frame().time_i.tolist() == x.index[1:-1].tolist()


def test_the_plots_of_a_range_and_of_silhouettes(plt):
    found = nf.kmedoids(X, 2, max_k=4)
    line = found.plot(scores=True).lines[0]
    assert dict(line.get_xydata().tolist()) == found.silhouettes
    scored = nf.silhouette(X, np.array(list("ba") * 10))
    ax = scored.plot()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["a", "b"]
    assert_same(ax.patches[0].get_data().values, np.sort(scored.values[1::2])[::-1])


def test_users_text_stays_text(plt, pd):
    frame = pd.DataFrame(
        {"<b>$a": X[:, 0], r"$\nosuch$": X[:, 1], "label": [r"$\x$", "_b\x1b"] * 10}
    )
    found = nf.kmeans(frame, 2)
    assert "<b>" not in found._repr_html_()
    assert "&lt;b&gt;" in found._repr_html_()
    ax = found.plot(color="label")
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [r"\$\x\$", r"_b\x1b"]


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        ({"window": 3}, "`radius`"),
        ({"normalize": True}, "normalize='z'"),
        ({"radius": 0.1}, "'10%'"),
    ],
)
def test_keywords_of_other_libraries_get_a_hint(options, hint):
    for job in nf.dtw, nf.search:
        with pytest.raises((TypeError, ValueError), match=hint):
            job(X[0], X[1], **options)


def test_help_lists_each_option_in_place():
    for job, listed, absent in (
        (nf.neighbors, {"k", "radius", "layout", "device"}, {"kind", "options"}),
        (nf.pca, {"scale", "columns", "threads"}, {"radius", "layout"}),
    ):
        names = inspect.signature(job).parameters.keys()
        assert names >= listed
        assert names.isdisjoint(absent)
        assert "\nmemory_limit=None\n" in job.__doc__
    assert inspect.signature(nf.kmeans).parameters["metric"].default == "euclidean"
    assert pickle.loads(pickle.dumps(nf.kmeans)) is nf.kmeans


def test_importing_brings_no_extra():
    code = "import sys, nearfar; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    extras = "narwhals pandas polars pyarrow matplotlib openpyxl scipy sklearn dask torch pod5"
    assert "nearfar" in loaded
    assert loaded.isdisjoint(extras.split())


@pytest.mark.parametrize("kind", ["pandas", "polars", "pyarrow"])
def test_times_keep_their_zone(pd, peer, kind):
    peer(kind)
    when = pd.date_range("2024-01-01", periods=4, tz="Asia/Tokyo")
    frame = pd.DataFrame(
        {"when": when, "kind": pd.Categorical(list("aabb")), "a": [1.0, 2, 30, 40]}
    )
    found = nf.kmeans(frame, 2).to_frame(kind)
    found = found if kind == "pandas" else found.to_pandas()
    assert found.when.tolist() == when.tolist()
    assert kind != "pandas" or found.kind.dtype == "category"


def test_shuffled_times_are_refused_and_gaps_are_told(pd):
    series = pd.Series(walks(1, 200)[0], pd.date_range("2024-01-01", periods=200, freq="h"))
    for given in series, series.to_frame("x"):
        with pytest.raises(ValueError, match="are out of order; sort the rows"):
            nf.dtw(given, given.sample(frac=1, random_state=0))
        with pytest.warns(
            UserWarning, match="uneven time steps, .* first at position 50"
        ) as caught:
            nf.search(X[0], given.drop(given.index[50:60]))
        assert caught[0].filename == __file__


def test_a_node_that_is_a_position_and_a_name(pd):
    matrix = pd.DataFrame([[0, 1, 5], [1, 0, 2], [5, 2, 0]], [1, 2, 3], [1, 2, 3])
    with pytest.raises(ValueError, match="one node's position and another's name"):
        nf.shortest_paths(matrix, sources=[1])
    assert nf.shortest_paths(matrix, sources=["1"]).distances.tolist() == [[0, 1, 3]]
    edges = pd.DataFrame({"source": [10, 20], "target": [20, 30], "weight": [0.5, 2]})
    paths = nf.shortest_paths(edges.set_index(["source", "target"]), predecessors=True)
    assert paths.nodes == paths.path(10, 30).tolist() == [10, 20, 30]


def test_rows_tags_and_groups(pd):
    shops = pd.DataFrame({"shop": list("abcd"), "staff": [2, 3, 20, 22], "sales": [1.0, 2, 9, 9]})
    fit = nf.kmeans(shops[1:], 2)
    assert fit.to_frame().columns.tolist() == ["cluster", "shop"]
    assert fit.assign(shops.iloc[3]).tolist() == [fit.labels[2]]
    tagged = pd.DataFrame({"tags": [[], ["a", "b"]] * 10, "vector": list(X)})
    assert_same(nf.neighbors(tagged).indices, nf.neighbors(X).indices)
    with pytest.raises(TypeError, match="group-by; pass the frame itself"):
        nf.neighbors(shops.groupby("shop"))
    with pytest.raises(TypeError, match="give `k`"):
        nf.pca(X, n_components=2)


def test_colours_follow_their_rows(plt, pd):
    frame = pd.DataFrame(walks(30, 3), columns=list("abc"))
    frame.loc[4, "a"] = np.nan
    found = nf.pca(frame, k=2, drop_missing=True)
    for color in "c", frame.c, frame.c[::-1], frame.c.to_numpy():
        assert_same(found.plot(color=color).collections[0].get_array().data, frame.c.drop(4).values)
