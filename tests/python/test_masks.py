"""A masked or null value is a gap where there can be one, and otherwise an error."""

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, walk, walks

TABLE = np.ma.array(walks(12, 4))
TABLE[7, 3] = np.ma.masked


@pytest.mark.parametrize("form", [lambda X: X, list, tuple])
@pytest.mark.parametrize(
    "job",
    [
        nf.pca,
        nf.svd,
        nf.distances,
        lambda X: nf.kmeans(X, 2),
        lambda X: nf.kmeans(TABLE.data, 12, init=X),
        lambda X: nf.assign(TABLE.data, X),
        lambda X: nf.pca(TABLE.data).transform(X),
        lambda X: nf.dtw(X, TABLE.data),
        lambda X: nf.distances([X, TABLE.data]),
        lambda X: nf.search(X, TABLE.data),
    ],
)
def test_masked_rows_are_refused(job, form):
    with pytest.raises(ValueError, match=r"masked value at \[(7, )?3\]"):
        job(form(TABLE))


def test_a_masked_dask_array_is_refused_on_one_machine(peer):
    with pytest.raises(ValueError, match=r"masked value at \[7, 3\]"):
        nf.pca(peer("dask.array").from_array(TABLE, chunks=3))


@pytest.mark.parametrize("form", [lambda X: X, list])
@pytest.mark.parametrize("dtype", [np.int16, np.float32])
def test_a_masked_entry_is_no_edge(device, form, dtype):
    weights = np.array([[0, 4, 1], [1, 0, 2], [1, 1, 0]], dtype)
    found = nf.shortest_paths(form(np.ma.masked_equal(weights, 1)), device=device)
    assert_same(found.distances, nf.shortest_paths(weights, missing=1).distances)
    assert found.distances[0].tolist() == [0, 4, 6]
    assert weights[0, 2] == 1


def gapped(peer, form, values, gaps):
    cells = [None if gap else value for value, gap in zip(values.tolist(), gaps, strict=True)]
    match form:
        case "masked":
            return np.ma.array(values, mask=gaps)
        case "masked rows":
            return list(np.ma.array(values, mask=gaps)[:, None])
        case "None":
            return cells
        case "pandas objects":
            pd = peer("pandas")
            return pd.Series([pd.NA if cell is None else cell for cell in cells])
        case "pandas column":
            return peer("pandas").Series(cells, dtype="Int64")
        case "pandas":
            return peer("pandas").DataFrame({"level": cells}, dtype="Int64")
        case "polars":
            return peer("polars").DataFrame({"level": cells})
        case "arrow":
            return peer("pyarrow").table({"level": cells})


@pytest.mark.parametrize(
    "form",
    [
        "masked",
        "masked rows",
        "None",
        "pandas objects",
        "pandas column",
        "pandas",
        "polars",
        "arrow",
    ],
)
def test_a_missing_value_in_a_searched_series_is_a_gap(peer, form):
    values, gaps = (100 * walk(60)).astype(int), np.isin(np.arange(60), [22, 59])
    series, plain, query = (
        gapped(peer, form, values, gaps),
        np.where(gaps, np.nan, values),
        values[20:26],
    )
    assert_same(nf.distance_profile(query, series), nf.distance_profile(query, plain))
    wanted = nf.search(query, plain, k=3).positions
    assert 20 not in wanted
    assert_same(nf.search(query, series, k=3).positions, wanted)
    assert_same(nf.search_many([query], series, k=3)[0].positions, wanted)


def test_nulls_in_columns_of_several_types(peer):
    pd = peer("pandas")
    frame = pd.DataFrame({"a": [1.0, 2, 4, 3], "b": pd.array([True, None, False, True])})
    assert np.isinf(nf.distance_profile(frame[2:], frame)).tolist() == [True, True, False]
    with pytest.raises(ValueError, match=r"row 1, column 1 \(b\): the value is missing"):
        nf.kmeans(frame, 2)
