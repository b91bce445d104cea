"""A frame, a file of any format, and what `load` gives, all have the result of the same CSV."""

import io
import os
import sys

import numpy as np
import pytest

import nearfar as nf

pd = pytest.importorskip("pandas")
KINDS = ["pandas", "polars", "pyarrow"]
rng = np.random.default_rng(0)

SHOPS = pd.DataFrame(
    {
        "shop_id": np.arange(100, 130),
        "name": [f"shop {at}" for at in range(30)],
        "cluster": rng.choice(["north", "south, far", "東"], 30),
        "staff": rng.integers(1, 40, 30),
        "sales": rng.normal(500, 90, 30).round(2),
        "rent": rng.normal(50, 9, 30).round(2),
        "year": rng.integers(2001, 2020, 30),
    }
)
HOLED = SHOPS.assign(sales=SHOPS.sales.where(SHOPS.index % 7 != 2))
WALKS = pd.DataFrame(rng.normal(size=(12, 9)).cumsum(1).round(3)).add_prefix("t")
WALKS.insert(0, "label", list("abc") * 4)
WALKS.insert(0, "name", [f"w{at}" for at in range(12)])
DAYS = pd.date_range("2024-01-01", periods=200)
LOAD = pd.DataFrame({"date": DAYS, "watts": rng.normal(size=200).cumsum().round(3)})
WIDE = LOAD[:40].assign(b=rng.normal(size=40).round(3), c=rng.normal(size=40).round(3))
LONG = pd.DataFrame(
    {
        "id": np.repeat([7, 3, 5, 9], [8, 5, 9, 6]),
        "time": DAYS[:28],
        "x": rng.normal(size=28).round(3),
        "y": rng.normal(size=28).round(3),
        "label": np.repeat(list("uvuv"), [8, 5, 9, 6]),
    }
).sample(frac=1, random_state=0, ignore_index=True)
ROADS = pd.DataFrame(
    {"from": ["Bath", "York", "Bath"], "to": ["York", "Hull", "Hull"], "km": [370, 60, 450]}
)

# The command, its table, what that holds, and the options for reading and for the job.
CASES = {
    "pca": ("pca", SHOPS, "table", {}, {"k": 2, "scale": True}),
    "chosen": ("pca", SHOPS, "table", {"columns": "rent,staff"}, {"k": 1}),
    "dropped": ("kmeans", HOLED, "table", {"drop_missing": True}, {"k": 3}),
    "weighted": ("kmeans", SHOPS, "table", {"weight_column": "staff"}, {"k": 3}),
    "neighbors": ("neighbors", WALKS, "collection", {}, {"k": 2}),
    "votes": ("neighbors", WALKS, "collection", {}, {"k": 5, "open_ends": True}),
    "kmedoids": ("kmedoids", WALKS, "collection", {}, {"k": 3, "metric": "twe"}),
    "silhouette": ("silhouette", WALKS, "collection", {}, {"radius": "20%"}),
    "pairs": ("pairs", WALKS, "collection", {}, {"max_distance": 5}),
    "embed": ("embed", WALKS, "collection", {}, {"neighbors": 5, "clusters": 2}),
    "columns": ("sample", WIDE, "collection", {"layout": "columns"}, {"count": 3}),
    "long": ("neighbors", LONG, "collection", {"layout": "long"}, {"k": 1}),
    "edges": ("paths", ROADS, "graph", {}, {}),
}
cases = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def as_kind(table, kind):
    if kind == "pandas":
        return table
    arrow = pytest.importorskip("pyarrow").table(table.reset_index(drop=True))
    return arrow if kind == "pyarrow" else pytest.importorskip("polars").from_arrow(arrow)


def flags(options):
    for name, value in options.items():
        yield "-k" if name == "k" else f"--{name.replace('_', '-')}"
        yield from () if value is True else (str(value),)


def job_of(command):
    return nf.shortest_paths if command == "paths" else getattr(nf, command)


def written(cli, command, name, *options):
    output = cli(command, name, *options, env=WITH_PYTHON).stdout
    return pd.read_csv(io.StringIO(output))


def assert_like(found, wanted):
    found = found if isinstance(found, pd.DataFrame) else found.to_pandas()
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(found.to_csv(index=False))), wanted, check_dtype=False
    )


def wanted_of(cli, case):
    command, table, _, reading, options = case
    table.to_csv(cli.folder / "a.csv", index=False)
    return written(cli, command, "a.csv", *flags(reading | options))


WITH_PYTHON = os.environ | {"NEARFAR_INTERPRETER": sys.executable}


@cases
@pytest.mark.parametrize("kind", KINDS)
def test_a_frame(cli, case, kind):
    command, table, _, reading, options = case
    given = as_kind(table, kind)
    found = job_of(command)(given, **reading, **options).to_frame()
    assert type(found) is type(given)
    assert_like(found, wanted_of(cli, case))


def save(table, path):
    pytest.importorskip("openpyxl" if path.suffix == ".xlsx" else "pyarrow")
    if path.suffix == ".feather":
        table.to_feather(path)
    else:
        getattr(table, {".csv": "to_csv", ".xlsx": "to_excel"}.get(path.suffix, "to_parquet"))(
            path, index=False
        )


@cases
@pytest.mark.parametrize("name", ["b.csv", "b.parquet", "b.feather", "b.xlsx"])
def test_what_load_gives(cli, case, name):
    command, table, content, reading, options = case
    save(table, cli.folder / name)
    loaded = nf.load(cli.folder / name, content=content, **reading)
    assert loaded.summary.startswith(str(cli.folder / name))
    assert_like(job_of(command)(loaded, **options).to_frame(), wanted_of(cli, case))


@pytest.mark.parametrize(
    ("case", "name"),
    [("dropped", "b.parquet"), ("long", "b.parquet"), ("edges", "b.feather"), ("pca", "b.xlsx")],
)
def test_the_command_reads_and_writes_other_formats(cli, case, name):
    command, table, _, reading, options = CASES[case]
    save(table, cli.folder / name)
    done = cli(command, name, *flags(reading | options), "-o", "out.parquet", env=WITH_PYTHON)
    assert done.stderr.startswith(f"{name}: ")
    assert_like(pd.read_parquet(cli.folder / "out.parquet"), wanted_of(cli, CASES[case]))


def test_matches_have_their_times(cli):
    LOAD.to_csv(cli.folder / "load.csv", index=False)
    LOAD.set_index("date").to_parquet(cli.folder / "load.parquet")
    query = LOAD.watts.to_numpy()[50:60] + rng.normal(size=10) / 9
    cli.write("query.npy", query)
    wanted = written(cli, "search", "query.npy", "load.csv", "-k", 3)
    assert_like(written(cli, "search", "query.npy", "load.parquet", "-k", 3), wanted)
    loaded = nf.load(cli.folder / "load.csv", content="series")
    for series in LOAD, LOAD.set_index("date"), LOAD.set_index("date").watts, loaded:
        assert_like(nf.search(query, series, k=3).to_frame(), wanted)
    assert_like(nf.search(query, as_kind(LOAD, "polars"), k=3).to_frame().to_pandas(), wanted)


def test_several_sheets_or_arrays_need_a_choice(cli):
    X = rng.normal(size=(9, 3))
    np.savez_compressed(cli.folder / "a.npz", X=X, y=np.arange(9))
    with pd.ExcelWriter(cli.folder / "a.xlsx") as book:
        SHOPS.to_excel(book, sheet_name="shops", startrow=2, index=False)
        ROADS.to_excel(book, sheet_name="roads", index=False)
    assert "arrays 'X', 'y'; choose one with --part" in cli.error(
        "pca", "a.npz", "-k", 1, env=WITH_PYTHON
    )
    with pytest.raises(ValueError, match="sheets 'shops', 'roads'; choose one with `part`"):
        nf.load(cli.folder / "a.xlsx")
    np.testing.assert_array_equal(nf.load(cli.folder / "a.npz", part="X").data, X)
    assert_like(nf.pca(X, k=1).to_frame(), written(cli, "pca", "a.npz", "--part", "X", "-k", 1))
    assert nf.load(cli.folder / "a.xlsx", part="shops", content="table").data.shape == (30, 3)


@pytest.mark.parametrize("name", ["a.parquet", "a.feather", "a.xlsx"])
def test_a_damaged_file_is_named(cli, name):
    save(SHOPS, path := cli.folder / name)
    path.write_bytes(path.read_bytes()[:700])
    assert f"{name} is a damaged" in cli.error("pca", name, "-k", 1, env=WITH_PYTHON)
    with pytest.raises(ValueError, match=f"{name} is a damaged"):
        nf.load(path)


@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
def test_an_array_of_many_pieces_is_unpacked_and_checked(tmp_path, write):
    X = rng.normal(size=(5000, 30))
    write(path := tmp_path / "a.npz", X=X)
    np.testing.assert_array_equal(nf.load(path).data, X)
    damaged = bytearray(path.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    path.write_bytes(damaged)
    with pytest.raises(ValueError, match=r"a\.npz is a damaged \.npz file"):
        nf.load(path)


@pytest.mark.parametrize("last", ["plain", "Zürich", None, "a\0b", "long" * 999])
def test_the_texts_of_parquet_come_back(tmp_path, last):
    names = [f"n{row}" for row in range(99)] + [last]
    save(pd.DataFrame({"name": names, "x": rng.normal(size=100)}), path := tmp_path / "a.parquet")
    assert nf.load(path, content="table").names.tolist() == [name or "" for name in names]


def test_the_command_alone_names_the_remedy(cli):
    save(SHOPS, cli.folder / "a.parquet")
    save(SHOPS, cli.folder / "a.csv")
    assert "is Parquet; save the data as CSV or .npy, or" in cli.error("pca", "a.parquet", "-k", 1)
    assert "nearfar[parquet]" in cli.error("pca", "a.csv", "-k", 1, "-o", "b.parquet", status=2)
    assert not (cli.folder / "b.parquet").exists()


def test_the_command_takes_one_column_of_lists(cli):
    lists = [[1.0, 2, 4], [0.0, 5], [3.0, 3, 1]]
    table = pd.DataFrame(
        {"doc": list("abc"), "emb": lists, "tags": [["x", "y"]] * 3, "tokens": [70, 9, 55]}
    )
    save(table, cli.folder / "a.parquet")
    assert "choose one column of lists with --part" in cli.error(
        "neighbors", "a.parquet", env=WITH_PYTHON
    )
    found = written(cli, "neighbors", "a.parquet", "--part", "emb")
    np.testing.assert_allclose(found.distance, nf.neighbors(lists).distances[:, 0])
    assert found.name.tolist() == list("abc")


def test_no_row_is_lost_as_a_comment(cli):
    table = pd.DataFrame({"name": [101, 102, "#3", 104], "a": [1, 4, 2, 9], "b": [1.5, 2, 30, 40]})
    save(table, cli.folder / "a.csv")
    save(table, cli.folder / "a.xlsx")
    assert "may be a comment or a row" in cli.error("kmeans", "a.csv", "-k", 2)
    assert nf.load(cli.folder / "a.xlsx", content="table").data.shape == (4, 2)


def test_what_a_package_cannot_give_is_named(cli):
    save(pd.DataFrame({"a": [1, 2], "b": ["=A2*2", "=A3*2"], "c": [3, 4]}), cli.folder / "a.xlsx")
    with pytest.raises(ValueError, match="formulas without their values, first in B2"):
        nf.load(cli.folder / "a.xlsx")
    sparse = pytest.importorskip("scipy.sparse")
    sparse.save_npz(cli.folder / "a.npz", sparse.eye_array(3).tocsr())
    with pytest.raises(ValueError, match="sparse matrix of SciPy's"):
        nf.load(cli.folder / "a.npz", content="graph")
    save(SHOPS, path := cli.folder / "a.feather")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "is a damaged Feather" in cli.error("pca", "a.feather", "-k", 1, env=WITH_PYTHON)


def test_a_list_is_given_once(cli):
    save(ROADS, cli.folder / "a.csv")
    for flag in "--targets", "--missing-values":
        assert "is given twice" in cli.error("paths", "a.csv", flag, "a", flag, "b", status=2)


def test_digits_that_are_text_stay_text(cli):
    save(
        pd.DataFrame({"zip": ["02139", "94110", "60637"], "a": [1.5, 2, 9]}),
        cli.folder / "a.parquet",
    )
    assert "'zip' holds numbers as text" in cli.error(
        "kmeans", "a.parquet", "-k", 2, env=WITH_PYTHON
    )
    done = cli("kmeans", "a.parquet", "-k", 2, "--ignore-columns", "zip", env=WITH_PYTHON)
    assert "1 column" in done.stderr
