"""PCA. The single-machine driver runs on the client, and the workers make its passes."""

from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from .. import _core, _pca
from .._call import Call
from .._frames import headings_of
from .._options import RunOptions
from .._pca import PrincipalComponents, Solver
from ._arrays import Blocks, DaskArray, cut, meta_like, stack, stand_in, working_type
from ._chunks import Parts, add, on_host, renumbered, step
from ._cluster import Cluster, Future, Keywords, for_client, for_tasks
from ._remote import RemoteTable, as_table

_Vector = NDArray[np.float64] | None
_MODEL = ("components", "variances", "variance_ratios", "mean", "scale")


def pca(
    X: Any,
    *,
    k: int | None = None,
    retain: float | None = None,
    center: bool = True,
    scale: bool = False,
    whiten: bool = False,
    solver: Solver = "auto",
    **options: Unpack[RunOptions],
) -> PrincipalComponents:
    """`nearfar.pca`. `scores` is a Dask array, held by the workers; the rest are NumPy arrays.

    The client's CPU solves the eigenproblem, whose size is the table's shorter side.
    """
    with Cluster(options) as cluster:
        x = as_table(X)
        here = {**for_client(options), "progress": cluster.progress}
        corner = stand_in(x)[:2, :2]
        _pca.pca(
            corner, retain=retain, center=center, scale=scale, whiten=whiten, solver=solver, **here
        )
        table, call = _Table(cluster, x), Call(here)
        coded = ("auto", "direct", "jacobi").index(solver)
        terms = k, float(retain or 0), center, scale, whiten, coded
        found = Parts(call.run(_core.remote_pca, table, call.series("X", stand_in(x)), terms))
        parts = {name: found[name] for name in _MODEL}
        model = PrincipalComponents(
            scores=None, **parts, whiten=bool(whiten), columns=headings_of(X)
        )
        rows = table.rows()
        scores = rows.map(_project, model=model)
        cluster.wait(scores, "chunks")
        meta = meta_like([x], 2, working_type(x))
        return replace(model, scores=stack(scores, rows.sizes, meta, len(model.variances)))


class _Table(RemoteTable):
    """Cut across its longer side, so that summaries have the size of the shorter."""

    def __init__(self, cluster: Cluster, array: DaskArray) -> None:
        self._cluster, self._array = cluster, array
        self._wide = array.shape[0] < array.shape[1]
        self._blocks: Blocks

    def _cut(self, axis: int) -> Blocks:
        chunks = cut(self._array, axis, threads=self._cluster.all_threads)
        return Blocks.of(self._cluster, chunks, axis)

    def rows(self) -> Blocks:
        return self._cut(0) if self._wide else self._blocks

    def _pass(self, name: str, vectors: tuple[_Vector, ...], last: Any = None) -> list[Future]:
        blocks = self._blocks
        spans = zip(blocks.firsts, blocks.sizes, strict=True)
        places = [
            slice(first, first + size) if self._wide else slice(None) for first, size in spans
        ]
        columns = [[None if all_ is None else all_[at] for at in places] for all_ in vectors]
        futures = blocks.map(_pass, *columns, name=name, last=last, wide=self._wide)
        if self._cluster.progress or name == "tally":  # which finds the bad values
            self._cluster.wait(futures, "chunks")
        return futures

    def first_row(self, *_: _Vector) -> Any:
        """The first question, once the driver has checked the arguments."""
        self._blocks = self._cut(int(self._wide))
        asked = self._blocks if self._wide else self._blocks.only([0])
        return tuple(self._cluster.gather(asked.map(_first_row)))

    def tally(self, *vectors: _Vector) -> Any:
        futures = self._pass("tally", vectors[:3])
        if self._wide:
            return tuple(self._cluster.gather(futures))
        return self._cluster.reduce(_merge_tallies, futures)

    def _square(self, name: str, merge: Any, vectors: tuple[_Vector, ...]) -> Any:
        transposes = np.ones(1) if self._wide else None
        return self._cluster.reduce(merge, self._pass(name, vectors[:3], transposes))

    def gram(self, *vectors: _Vector) -> Any:
        return self._square("gram", add, vectors)

    def triangle(self, *vectors: _Vector) -> Any:
        options = for_client(for_tasks(self._cluster.options))
        return self._square("triangle", partial(_merge_triangles, options), vectors)

    def combine(self, shift: _Vector, factor: _Vector, low: _Vector, weights: Any) -> Any:
        futures = self._pass("combine", (shift, factor, low), weights.reshape(-1, len(self._array)))
        return np.concatenate(self._cluster.gather(futures), axis=1)


def _first_row(chunk: Any, first: int, options: Keywords) -> NDArray[np.float64]:
    return on_host(chunk[0]).astype(np.float64)


def _pass(
    chunk: Any, first: int, *vectors: _Vector, name: str, last: Any, wide: bool, options: Keywords
) -> NDArray[np.float64]:
    with renumbered(columns=wide, X=("X", first)):
        return step(name, options, chunk, *vectors, last)["sum"]


def _merge_tallies(*parts: NDArray[np.float64]) -> NDArray[np.float64]:
    """A column's tally is its sum, its sum of squares and its largest size."""
    with np.errstate(over="ignore", invalid="ignore"):  # the driver names the column
        total = add(*parts)
    total[:, 2] = np.max([part[:, 2] for part in parts], axis=0)
    return total


def _merge_triangles(options: Keywords, *parts: NDArray[np.float64]) -> NDArray[np.float64]:
    return step("triangle", options, np.concatenate(parts))["sum"]


def _project(chunk: Any, first: int, model: PrincipalComponents, options: Keywords) -> Any:
    return model.transform(chunk, **options)
