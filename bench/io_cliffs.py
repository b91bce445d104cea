"""Files that are not one block of numbers. The peers bring them into the same form."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import nearfar as nf
from cliffs import Calls, Shape, peer_module
from harness import Bench

ROWS, NODES = 10**6, 200_000
Reader = Callable[[Any, Path], Any]


def _long_by_polars(polars: Any, path: Path) -> Any:
    return polars.read_csv(path).sort("id", "time")["value"].to_numpy().sum()


def _edges_by_polars(polars: Any, path: Path) -> Any:
    frame = polars.read_csv(path)
    names = polars.concat([frame["from"], frame["to"]]).cast(polars.Categorical)
    ends = np.split(names.to_physical().to_numpy(), 2)
    return peer_module("scipy.sparse").csr_array((frame["weight"].to_numpy(), ends)).data.sum()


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


def shapes() -> list[Shape]:
    banner = f"%%MatrixMarket matrix coordinate real general\n{NODES} {NODES} {ROWS}"
    works = {
        "long-layout": ("id,time,value", "s{},{},{:.4f}", "polars", _long_by_polars),
        "named-edges": ("from,to,weight", "n{},n{},{:.4f}", "polars", _edges_by_polars),
        "matrix-market": (banner, "{} {} {:.4f}", "scipy.io", _market_by_scipy),
    }
    return [Shape(f"io-{name}", partial(_file, *work)) for name, work in works.items()]
