"""Files that are not one block of numbers. The peers bring them into the same form."""

import subprocess
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import nearfar as nf
from cliffs import Calls, Shape
from harness import Bench, peer_module

ROWS, NODES = 10**6, 200_000
Reader = Callable[[Any, Path], Any]


def _long_by_polars(polars: Any, path: Path) -> Any:
    return polars.read_csv(path).sort("id", "time")["value"].to_numpy().sum()


def _edges_by_polars(polars: Any, path: Path) -> Any:
    frame = polars.read_csv(path)
    names = polars.concat([frame["from"], frame["to"]]).cast(polars.Categorical)
    ends = np.split(names.to_physical().to_numpy(), 2)
    return peer_module("scipy.sparse").csr_array((frame["weight"].to_numpy(), ends)).data.sum()


def _numbered_by_polars(polars: Any, path: Path) -> Any:
    *ends, weights = (column.to_numpy() for column in polars.read_csv(path))
    return peer_module("scipy.sparse").csr_array((weights, ends)).data.sum()


def _market_by_scipy(io: Any, path: Path) -> Any:
    return io.mmread(path).tocsr().data.sum()


def _file(head: str, form: str, peer: str, read: Reader, bench: Bench) -> Calls:
    """The sums of the values are compared."""
    rng, is_long = np.random.default_rng(1), head.startswith("id")
    pairs: Iterable[int] = range(ROWS) if is_long else rng.choice(NODES**2, ROWS, replace=False)
    ends = np.array(np.divmod(np.asarray(pairs), 100 if is_long else NODES)) + 1
    folder = TemporaryDirectory()  # it lasts as long as the calls
    lines = map(form.format, *ends.tolist(), rng.random(ROWS).tolist())
    Path(folder.name, "file").write_text("\n".join([head, *lines, ""]))
    options: Any = {"layout": "long"} if is_long else {"content": "graph"}

    def ours(_: str) -> Any:
        data: Any = nf.load(Path(folder.name, "file"), threads=bench.threads, **options).data
        return (data if is_long else data.weights).sum()

    module = peer_module(peer)
    return Calls(ours, {peer: partial(read, module, Path(folder.name, "file"))} if module else {})


def _table(suffix: str, texts: int, bench: Bench, columns: list[str] | None = None) -> Calls:
    """500,000 rows of 10 numbers. Polars gives them as an array too."""
    pandas, polars, rng = peer_module("pandas"), peer_module("polars"), np.random.default_rng(1)
    frame = pandas.DataFrame(rng.standard_normal((500_000, 10)).round(6)).add_prefix("x")
    for name in ["name", "label"][:texts]:
        frame[name] = np.char.add(
            "s", rng.integers(0, 10**6 if name == "name" else 9, len(frame)).astype(str)
        )
    folder = TemporaryDirectory()

    def path() -> Path:
        return Path(folder.name, f"table.{suffix}")

    if suffix == "parquet":
        frame.to_parquet(path())
    else:
        write_csv = peer_module("pyarrow.csv").write_csv
        with peer_module("pyarrow").output_stream(path()) as file:
            write_csv(peer_module("pyarrow").table(frame), file)

    def by_polars() -> Any:
        read = polars.read_parquet if suffix == "parquet" else polars.read_csv
        return read(path(), columns=columns)[:, :10].to_numpy(order="c")[-1]

    return Calls(
        lambda _: np.asarray(nf.load(path(), columns=columns, threads=bench.threads).data)[-1],
        {"polars": by_polars} if polars else {},
    )


def _numpy_file(name: str, bench: Bench) -> Calls:
    """As NumPy saves them by default."""
    folder, X = TemporaryDirectory(), np.random.default_rng(1).standard_normal((40_000, 250))
    options: Any = {"threads": bench.threads}
    read: Callable[[Path], Any]
    if name.endswith(".txt"):
        np.savetxt(Path(folder.name, name), X.ravel()[:ROWS])
        options["content"] = "series"
        peer, read = "polars", lambda path: peer_module("polars").read_csv(path, has_header=False)
    elif name.endswith(".npz"):
        np.savez(Path(folder.name, name), X=X)
        peer, read = "NumPy", lambda path: np.load(path)["X"]
    else:
        np.save(Path(folder.name, name), X.astype(np.float16))
        peer, read = "NumPy", lambda path: np.load(path).astype(float)
    return Calls(
        lambda _: np.asarray(nf.load(Path(folder.name, name), **options).data)[-1],
        {peer: lambda: np.asarray(read(Path(folder.name, name)))[-1]}
        if peer_module(peer.lower())
        else {},
    )


def _edge_frame(names: bool, bench: Bench) -> Calls:
    """Paths from one node. The peer takes numbered nodes as positions."""
    pandas, rng = peer_module("pandas"), np.random.default_rng(1)
    ends = np.divmod(rng.choice(NODES**2, ROWS, replace=False), NODES)
    frame = pandas.DataFrame({"from": ends[0], "to": ends[1], "weight": rng.random(ROWS)})
    if names:
        frame[["from", "to"]] = "n" + frame[["from", "to"]].astype(str)
    source = frame["from"][0]

    def ours(device: str) -> Any:
        found = nf.shortest_paths(frame, sources=[source], device=device, threads=bench.threads)
        return found.distances[np.isfinite(found.distances)].sum()

    def by_scipy() -> Any:
        both = pandas.concat([frame["from"], frame["to"]])
        nodes = pandas.factorize(both)[0] if names else both.to_numpy()
        parts = frame["weight"], np.split(nodes, 2)
        graph = peer_module("scipy.sparse").csr_array(parts, (NODES, NODES))
        found = peer_module("scipy.sparse.csgraph").dijkstra(graph, indices=nodes[0])
        return found[np.isfinite(found)].sum()

    return Calls(ours, {"SciPy": by_scipy})


def _long_frame(bench: Bench) -> Calls:
    ids, times = np.divmod(np.arange(2_000_000), 100)
    values = np.random.default_rng(1).standard_normal(len(ids))
    frame = peer_module("pandas").DataFrame({"id": ids, "time": times, "value": values})
    options: Any = {"count": 2, "metric": "euclidean", "threads": bench.threads}

    def pivoted() -> Any:
        table = frame.pivot(index="id", columns="time", values="value").to_numpy()
        return nf.sample(table, device="cpu", **options).indices

    return Calls(
        lambda device: nf.sample(frame, layout="long", device=device, **options).indices,
        {"pandas' pivot": pivoted},
    )


def _writing(bench: Bench) -> Calls:
    """The whole command, which writes 4,000,000 distances. Polars only writes them."""
    X, polars, folder = (
        np.random.default_rng(1).random((2000, 2)),
        peer_module("polars"),
        TemporaryDirectory(),
    )
    np.save(Path(folder.name, "X.npy"), X)
    matrix = nf.distances(X, metric="euclidean", device="cpu")

    def ours(device: str) -> int:
        flags = ["--metric", "euclidean", "--device", device, "--threads", str(bench.threads)]
        line = [str(bench.build / "nearfar"), "distances", "X.npy", "-q", "-o", "ours.csv", *flags]
        subprocess.run(line, cwd=folder.name, check=True)
        return Path(folder.name, "ours.csv").stat().st_size

    def by_polars() -> int:
        polars.from_numpy(matrix).write_csv(Path(folder.name, "theirs.csv"))
        return Path(folder.name, "theirs.csv").stat().st_size

    return Calls(ours, {"polars": by_polars} if polars else {}, 0.01)


def shapes() -> list[Shape]:
    banner = f"%%MatrixMarket matrix coordinate real general\n{NODES} {NODES} {ROWS}"
    works = {
        "long-layout": ("id,time,value", "s{},{},{:.4f}", "polars", _long_by_polars),
        "named-edges": ("from,to,weight", "n{},n{},{:.4f}", "polars", _edges_by_polars),
        "numbered-edges": ("from,to,weight", "{},{},{:.4f}", "polars", _numbered_by_polars),
        "matrix-market": (banner, "{} {} {:.4f}", "scipy.io", _market_by_scipy),
    }
    prepare: dict[str, Callable[[Bench], Calls]] = {
        **{name: partial(_file, *work) for name, work in works.items()},
        "two-columns-of-text": partial(_table, "csv", 2),
        "gzip": partial(_table, "csv.gz", 0),
        "parquet": partial(_table, "parquet", 0),
        "parquet-two-columns": partial(_table, "parquet", 0, columns=["x0", "x3"]),
        "savetxt": partial(_numpy_file, "x.txt"),
        "npz": partial(_numpy_file, "x.npz"),
        "npy-float16": partial(_numpy_file, "x.npy"),
        "frame-of-numbered-edges": partial(_edge_frame, False),
        "frame-of-named-edges": partial(_edge_frame, True),
        "long-frame": _long_frame,
        "command-writes-csv": _writing,
    }
    return [Shape(f"io-{name}", make) for name, make in prepare.items()]
